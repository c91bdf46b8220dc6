//! Calls of twins. The runtime's `protocol::{call, gate}` explain the pieces.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;

use super::{Emitter, path_call};
use crate::derivative::Local;
use crate::ir::{Call, Callee, InstructionId, Passing};
use crate::names;

/// The first method that a call looks up.
#[derive(Clone, Copy)]
enum Lookup {
    How,
    Twin,
}

fn infers_receiver(method: &Ident) -> bool {
    let names = "push push_back push_front insert extend extend_from_slice append resize \
                 or_insert get_or_insert replace unwrap_or";
    names.split(' ').any(|name| method == name)
}

impl Emitter<'_> {
    /// An expression that gives the user's value, its shadow and a pullback. If there is no local
    /// for the pullback, it runs the plain function.
    pub(super) fn call(
        &mut self,
        id: InstructionId,
        call: &Call,
        pullback: Option<Local>,
    ) -> TokenStream {
        let (cx, here) = (self.cx(), self.here());
        let [gate, site, function, passed, back] =
            ["gate", "site", "function", "call", "back"].map(|name| self.local(name.into()));
        let mut arguments: Vec<_> = call
            .arguments
            .iter()
            .map(|argument| argument.0.clone())
            .collect();
        let shadows = call.arguments.iter().map(|argument| self.input(argument.1));
        let mut passed_shadows: Vec<_> = shadows.collect();
        let shadows = quote_spanned!(here=> (#(#passed_shadows,)*));

        let (mut prelude, plain, twin);
        let (mut hidden, mut lending, mut coercion) = (None, None, None);
        match &call.callee {
            Callee::Checkpoint(checkpoint) => return self.checkpoint(id, checkpoint),
            Callee::Value(value, shadow) => {
                let shadow = self.input(*shadow);
                let ty = quote_spanned!(here=> __rt::CalleeType::of(&#value));
                let shadow = quote_spanned!(here=> #ty.__shadow(#shadow, #shadows, #cx));
                let run = quote_spanned!(here=> || (#value)(#(#arguments),*));
                return quote_spanned!(here=> __rt::Invoke::invoke(#shadow, #shadows, #cx, #run));
            }
            Callee::Method {
                name,
                turbofish,
                result_infers,
                by_path,
                passing,
                may_be_hidden,
                offered,
                is_lent,
            } => {
                let (receiver, rest) = arguments.split_first().expect("a method has a receiver");
                let generics = (!turbofish.is_empty()).then(|| quote!(::<#(#turbofish),*>));
                let twin_generics = (!turbofish.is_empty()).then(|| quote!(::<#(#turbofish,)* _>));
                prelude = quote_spanned!(here=> let #site = __rt::MethodSite;);
                plain = match by_path {
                    Some(path) => quote!(#path(#(#arguments),*)),
                    None => quote!(#receiver.#name #generics(#(#rest),*)),
                };
                hidden = may_be_hidden.then(|| (receiver.clone(), name.to_string()));
                for &position in offered {
                    let dummy = self.dummy(name, turbofish, rest.len(), *result_infers);
                    let (how, index) =
                        (self.how(receiver, name, &dummy), syn::Index::from(position));
                    let shadow = &mut passed_shadows[position];
                    *shadow = quote_spanned!(here=> #how.constants().#index.offer(#shadow));
                }
                if *is_lent {
                    let dummy = self.dummy(name, turbofish, rest.len(), *result_infers);
                    let how = self.how(receiver, name, &dummy);
                    lending = Some(self.lend(receiver, &how, &mut passed_shadows));
                }
                let receiver = if *passing == Passing::Direct
                    || (*passing == Passing::Standard && !call.gated)
                {
                    self.explain_missing(name, Lookup::Twin);
                    receiver.clone()
                } else {
                    self.gated_receiver(
                        (receiver, *passing),
                        name,
                        turbofish,
                        rest.len(),
                        *result_infers,
                    )
                };
                let name = names::twin(name);
                twin = quote_spanned!(here=> #receiver.#name #twin_generics(#(#rest,)* #passed));
            }
            Callee::Free(..) | Callee::Associated(..) => {
                let original = match &call.callee {
                    Callee::Free(path, _) => quote!(#path),
                    Callee::Associated(path, _) => quote!(#path),
                    _ => unreachable!("matched above"),
                };
                let coerce = format_ident!("arguments{}", arguments.len(), span = here);
                let held: Vec<_> = (0..arguments.len())
                    .map(|index| self.local(format!("a{index}")))
                    .collect();
                // A `let` would drop a closure that is borrowed where it is written.
                prelude = TokenStream::new();
                coercion = Some((
                    quote_spanned!(here=> __rt::#coerce(#gate, #original, #(#arguments),*)),
                    quote_spanned!(here=> (#site, #function, #(#held),*)),
                ));
                arguments = held.iter().map(|name| quote!(#name)).collect();
                plain = quote!(#function(#(#arguments),*));
                twin = path_call::twin(&call.callee, &arguments, &passed, here);
            }
        }

        let (lending, returned) = lending.unwrap_or_else(|| (TokenStream::new(), quote!(#back)));
        let mut twin = quote_spanned!(here=> {
            #lending
            let (#passed, #back) = __rt::pass((#(#passed_shadows,)*), #cx);
            __rt::finish(#site, #twin, #returned, #cx)
        });
        if let Some((receiver, name)) = hidden {
            let (hides, users) = (self.local("hides".into()), self.local("users".into()));
            twin = quote_spanned!(here=> {
                let #hides = __rt::ReceiverType::of(#gate.peek(&#receiver, &())).__can_be_hidden();
                let #users = if #hides.is_twin() {
                    #hides.enter_twin();
                    #hides.users_result(#plain)
                } else {
                    0.0
                };
                #hides.agree(#users, #twin, #name)
            });
        }
        let is_tied = matches!(
            call.callee,
            Callee::Method {
                result_infers: true,
                ..
            }
        );
        let (lane, mut tied_plain) = (self.local("result".into()), plain.clone());
        if call.gated && is_tied {
            prelude.extend(quote!(let #lane = __rt::Lane::NEW;));
            (tied_plain, twin) = (
                quote!(#lane.tie(#plain)),
                quote!(__rt::tie_value(#lane, #twin)),
            );
        }
        if call.gated {
            twin = quote_spanned!(here=> if #gate.is_plain() {
                #gate.enter_plain();
                #gate.leave_plain(__rt::plain(#tied_plain, #shadows))
            } else {
                #gate.enter_twin();
                #gate.leave_twin(#twin)
            });
        }
        if pullback.is_none() {
            // The twin is still named, so that a function without a derivative is refused.
            twin = quote_spanned!(here=> if false {
                __rt::without_pullback(#twin)
            } else {
                (#plain, __rt::Shadow::CONSTANT, ())
            });
        }
        // The first active shadow decides, so a receiver whose type is still open goes last.
        let mut deciders: Vec<_> = call
            .arguments
            .iter()
            .rev()
            .map(|argument| argument.1)
            .collect();
        deciders.sort_by_key(|input| {
            input
                .value()
                .is_none_or(|value| self.graph.values[value].repr != crate::ir::Repr::Number)
        });
        let deciders = deciders.into_iter().map(|input| self.input(input));
        // The gate must be known at once, and this call may be what infers its receiver's type.
        let infers = matches!(&call.callee, Callee::Method { name, .. } if infers_receiver(name));
        let inference = infers
            .then(|| quote_spanned!(here=> if false { __rt::No.enter_twin(); let _ = #plain; }));
        let is_open = if call.gated {
            quote_spanned!(here=> __rt::gate((#(#deciders,)*)))
        } else {
            quote!(__rt::Yes)
        };
        if let Some((coerced, held)) = coercion {
            twin = quote_spanned!(here=> match #coerced { #held => #twin });
        }
        quote_spanned!(here=> { #inference let #gate = #is_open; #prelude #twin })
    }

    /// The statements that give a temporary receiver a slot if `how` asks for one, and the pullback
    /// of the arguments with that undone.
    fn lend(
        &self,
        receiver: &TokenStream,
        how: &TokenStream,
        shadows: &mut [TokenStream],
    ) -> (TokenStream, TokenStream) {
        let (cx, here) = (self.cx(), self.here());
        let [changes, lane, lent, returned, back] =
            ["changes", "canonical", "lent", "returned", "back"]
                .map(|name| self.local(name.into()));
        let shadow = std::mem::replace(&mut shadows[0], quote!(#lent));
        let others = shadows[1..]
            .iter()
            .map(|shadow| quote!(__rt::unchanged(#shadow)));
        let statements = quote_spanned! {here=>
            let (#changes, #lane) = (#how.changes_receiver(), __rt::Lane::NEW);
            (&#changes.probe(&#receiver, #cx)).__settle(#lane, __rt::Lane::<__rt::Inert>::NEW);
            let (#lent, #returned) = #changes.lend(#shadow, #lane, &#cx);
        };
        (
            statements,
            quote_spanned!(here=> __rt::Then(__rt::Each((#returned, #(#others,)*)), #back)),
        )
    }

    /// The receiver as the twin takes it, or a dummy if the gate is closed.
    fn gated_receiver(
        &mut self,
        (receiver, passing): (&TokenStream, Passing),
        name: &Ident,
        turbofish: &[TokenStream],
        arity: usize,
        result_infers: bool,
    ) -> TokenStream {
        let (gate, mode, here) = (
            self.local("gate".into()),
            self.local("mode".into()),
            self.here(),
        );
        let is_chosen = matches!(passing, Passing::Shared | Passing::Unique);
        self.explain_missing(name, if is_chosen { Lookup::Twin } else { Lookup::How });
        let dummy = self.dummy(name, turbofish, arity, result_infers);
        match passing {
            Passing::Shared => {
                return quote_spanned!(here=> #gate.peek(#receiver.__shared(), #dummy));
            }
            Passing::Unique => {
                return quote_spanned!(here=> #gate.peek(#receiver.__unique(), #dummy));
            }
            _ => {}
        }
        let how = self.how(receiver, name, &dummy);
        quote_spanned!(here=> (match #how {
            #mode if #mode.is_shared() => {
                #mode.enter_shared();
                #mode.leave_shared(#gate.peek(#receiver.__shared(), #dummy))
            }
            #mode if #mode.is_unique() => {
                #mode.enter_unique();
                #mode.leave_unique(#receiver.__unique())
            }
            #mode => { #mode.enter_value(); #mode.leave_value(#receiver.__value()) }
        }))
    }

    /// Declares the receiver that stands in for one whose gate is closed.
    fn dummy(
        &mut self,
        name: &Ident,
        turbofish: &[TokenStream],
        arity: usize,
        result_infers: bool,
    ) -> Ident {
        let (how, twin) = (names::how(name), names::twin(name));
        let is_constant = |argument: &TokenStream| {
            let text = argument.to_string();
            text.starts_with(|c: char| c.is_ascii_digit() || c == '{')
                || (!text.contains(char::is_lowercase) && text != "T" && text != "_")
        };
        let kinds: String = turbofish
            .iter()
            .map(|argument| if is_constant(argument) { 'c' } else { 't' })
            .collect();
        let dummy = format_ident!("__Dummy_{}_{arity}{kinds}", name.unraw());
        self.shared
            .items
            .entry(dummy.to_string())
            .or_insert_with(|| {
                let generic = |(index, kind)| {
                    let name = format_ident!("G{index}");
                    if kind == 'c' {
                        quote!(const #name: usize)
                    } else {
                        quote!(#name)
                    }
                };
                let generics = kinds.chars().enumerate().map(generic);
                let arguments = (0..arity).map(|_| quote!(_: impl Sized));
                let inferred = result_infers.then(|| quote!(Y));
                let result = inferred.clone().unwrap_or_else(|| quote!(()));
                quote! {
                    struct #dummy;
                    impl #dummy {
                        fn #how(&self) -> __rt::ByShared { __rt::ByShared }
                        fn #twin<#(#generics,)* M, #inferred>(
                            self,
                            #(#arguments,)*
                            _: __rt::Call<M, __rt::Ignored>
                        ) -> __rt::Skipped<#result> {
                            __rt::Skipped::NEW
                        }
                    }
                }
            });
        dummy
    }

    /// How the twin of `name` takes its receiver, which `dummy` answers if the gate is closed.
    fn how(&self, receiver: &TokenStream, name: &Ident, dummy: &Ident) -> TokenStream {
        let (gate, how) = (self.local("gate".into()), names::how(name));
        // Only the type of the answer matters, and asking a trait object would cost a call.
        quote_spanned!(self.here()=> (if false {
            #gate.peek(__rt::Asked(&#receiver), #dummy).#how()
        } else {
            ::core::default::Default::default()
        }))
    }

    /// Declares a trait that never applies, whose message rustc shows when a method has no twin.
    fn explain_missing(&mut self, name: &Ident, lookup: Lookup) {
        let (method, receiver) = match lookup {
            Lookup::How => (names::how(name), quote!(__rt::Asked<T>)),
            Lookup::Twin => (names::twin(name), quote!(T)),
        };
        let missing = format_ident!(
            "{}_{}",
            match lookup {
                Lookup::How => "DerivativeOf",
                Lookup::Twin => "TwinOf",
            },
            name.unraw()
        );
        let message = format!(
            "the method `{}` is given a differentiated value, but has no derivative",
            name.unraw()
        );
        self.shared
            .items
            .entry(missing.to_string())
            .or_insert_with(|| {
                quote! {
                    #[diagnostic::on_unimplemented(
                        message = #message,
                        label = "the receiver or an argument depends on a differentiated parameter",
                        note = "put `#[differentiate]` on its `impl` block, or pass it \
                                `stop_gradient(value)`"
                    )]
                    trait #missing: Sized {
                        fn #method(self) {}
                    }
                    impl<T> #missing for &mut #receiver where #receiver: #missing {}
                }
            });
    }
}
