//! Calls of twins. The runtime's `protocol::{call, gate}` explain the pieces.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;

use super::names::spelled;
use super::{Emitter, path_call};
use crate::derivative::Local;
use crate::ir::{Call, Callee, Hidden, InstructionId, Passing};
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
        // A function's parameters are known without a gate, which then sees what is left active.
        let fitting = match &call.callee {
            Callee::Free(path, _) => {
                let is_constant = |position| path_call::is_constant(path, position, here);
                self.lend(call, None, &is_constant, &mut passed_shadows)
            }
            _ => None,
        };
        let fitted_shadows = passed_shadows.clone();
        let shadows = quote_spanned!(here=> (#(#passed_shadows,)*));

        let (mut prelude, plain, twin);
        let (mut hidden, mut asking, mut lending, mut coercion) = (None, None, None, None);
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
                let kind = match call.gated {
                    true => quote_spanned!(here=> BESIDE_PLAIN),
                    false => quote_spanned!(here=> ALONE),
                };
                prelude = quote_spanned!(here=> let #site = __rt::MethodSite::#kind;);
                plain = match by_path {
                    Some(path) => quote!(#path(#(#arguments),*)),
                    None => quote!(#receiver.#name #generics(#(#rest),*)),
                };
                hidden = may_be_hidden.map(|how| (receiver.clone(), name.to_string(), how));
                let is_direct =
                    *passing == Passing::Direct || (*passing == Passing::Standard && !call.gated);
                let is_chosen = is_direct || matches!(passing, Passing::Shared | Passing::Unique);
                let asks = !is_chosen || *is_lent || !offered.is_empty() || !call.given.is_empty();
                self.explain_missing(name, if asks { Lookup::How } else { Lookup::Twin });
                let how = self.local("how".into());
                let dummy = (asks || !is_direct)
                    .then(|| self.dummy(name, turbofish, rest.len(), *result_infers));
                if let (true, Some(dummy)) = (asks, &dummy) {
                    let answer = self.how(receiver, name, dummy);
                    asking = Some((
                        quote_spanned!(here=> let #how = #answer;),
                        quote_spanned!(here=> #how.about(&#passed);),
                    ));
                }
                let is_constant = |position| {
                    let index = syn::Index::from(position);
                    quote_spanned!(here=> #how.constants().#index)
                };
                for &position in offered {
                    let (shadow, is_constant) =
                        (&mut passed_shadows[position], is_constant(position));
                    *shadow = quote_spanned!(here=> #is_constant.offer(#shadow));
                }
                lending = self.lend(
                    call,
                    is_lent.then_some(receiver),
                    &is_constant,
                    &mut passed_shadows,
                );
                let receiver = match dummy.filter(|_| !is_direct) {
                    Some(dummy) => self.gated_receiver(receiver, *passing, &dummy),
                    None => receiver.clone(),
                };
                let receiver = match (name == "to_owned" && rest.is_empty(), is_direct) {
                    (true, true) => {
                        quote_spanned!(here=> __rt::Original(#receiver.__shared()).__to_copy())
                    }
                    (true, false) => quote_spanned!(here=> __rt::Original(#receiver).__to_copy()),
                    (false, _) => receiver,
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
                twin = path_call::twin((&call.callee, &function), &arguments, &passed, here);
            }
        }

        let (lending, returned) = match lending {
            Some((statements, first)) => (statements, quote!(__rt::Then(#first, #back))),
            None => (TokenStream::new(), quote!(#back)),
        };
        let (ask, about) = asking.unwrap_or_default();
        let mut twin = quote_spanned!(here=> {
            #ask
            #lending
            let (#passed, #back) = __rt::pass((#(#passed_shadows,)*), #cx);
            #about
            __rt::finish(#site, #twin, #returned, #cx)
        });
        if let Some((receiver, name, how)) = hidden {
            let probe = match how {
                Hidden::BehindReference => quote_spanned!(here=> __can_be_hidden),
                Hidden::Anywhere => quote_spanned!(here=> __is_float),
            };
            let (hides, users) = (self.local("hides".into()), self.local("users".into()));
            twin = quote_spanned!(here=> {
                let #hides = __rt::ReceiverType::of(#gate.peek(&#receiver, &())).#probe();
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
        if call.gated && matches!(call.callee, Callee::Method { .. }) {
            tied_plain = quote_spanned!(here=> #site.tie(#plain));
        }
        if call.gated && is_tied {
            prelude.extend(quote!(let #lane = __rt::Lane::NEW;));
            (tied_plain, twin) = (
                quote!(#lane.tie(#tied_plain)),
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
        let fitting = fitting.map(|(statements, first)| {
            twin = quote_spanned!(here=> __rt::after(#first, #twin));
            statements
        });
        if pullback.is_none() {
            // The twin is still named, so that a function without a derivative is refused.
            twin = quote_spanned!(here=> if false {
                __rt::without_pullback(#twin)
            } else {
                (#plain, __rt::Shadow::CONSTANT, ())
            });
        }
        // The first active shadow decides, so a receiver whose type is still open goes last.
        let inputs = call.arguments.iter().map(|argument| argument.1);
        let mut deciders: Vec<_> = inputs.zip(fitted_shadows).rev().collect();
        deciders.sort_by_key(|(input, _)| {
            input
                .value()
                .is_none_or(|value| self.graph.values[value].repr != crate::ir::Repr::Number)
        });
        let deciders = deciders.into_iter().map(|(_, shadow)| shadow);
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
        quote_spanned!(here=> { #inference #fitting let #gate = #is_open; #prelude #twin })
    }

    /// The statements that fit the arguments' shadows to what the twin says that it takes, and the
    /// pullback that undoes that. A `temporary` receiver may get a slot, and what
    /// a closure was given may become a constant.
    fn lend(
        &self,
        call: &Call,
        temporary: Option<&TokenStream>,
        is_constant: &dyn Fn(usize) -> TokenStream,
        shadows: &mut [TokenStream],
    ) -> Option<(TokenStream, TokenStream)> {
        if temporary.is_none() && call.given.is_empty() {
            return None;
        }
        let (cx, here) = (self.cx(), self.here());
        let [how, changes, lane] =
            ["how", "changes", "canonical"].map(|name| self.local(name.into()));
        let (mut statements, mut pullbacks) = (TokenStream::new(), Vec::new());
        for (position, shadow) in shadows.iter_mut().enumerate() {
            let given = call.given.iter().find(|given| given.0 == position);
            let fitted = match (temporary.filter(|_| position == 0), given) {
                (Some(receiver), _) => quote_spanned!(here=> {
                    let (#changes, #lane) = (#how.changes_receiver(), __rt::Lane::NEW);
                    (&#changes.probe(&#receiver, #cx))
                        .__settle(#lane, __rt::Lane::<__rt::Inert>::NEW);
                    #changes.lend(#shadow, #lane, &#cx)
                }),
                (None, Some((_, parameters))) => {
                    let frame = spelled("frame", self.graph.depth - 1);
                    let frame = names::local(&frame);
                    let is_active = quote_spanned!(here=> #frame.has_active(#parameters));
                    let is_constant = is_constant(position);
                    quote_spanned!(here=> #is_constant.pass_on(#shadow, #is_active))
                }
                (None, None) => {
                    pullbacks.push(quote!(__rt::unchanged(#shadow)));
                    continue;
                }
            };
            let [lent, returned] =
                ["lent", "returned"].map(|name| self.local(format!("{name}{position}")));
            statements.extend(quote_spanned!(here=> let (#lent, #returned) = #fitted;));
            *shadow = quote!(#lent);
            pullbacks.push(quote!(#returned));
        }
        let pullback = quote_spanned!(here=> __rt::Each((#(#pullbacks,)*)));
        Some((statements, pullback))
    }

    /// The receiver as the twin takes it, or `dummy` if the gate is closed.
    fn gated_receiver(
        &self,
        receiver: &TokenStream,
        passing: Passing,
        dummy: &Ident,
    ) -> TokenStream {
        let ([gate, how], here) = (["gate", "how"].map(|it| self.local(it.into())), self.here());
        match passing {
            Passing::Shared => quote_spanned!(here=> #gate.peek(#receiver.__shared(), #dummy)),
            Passing::Unique => quote_spanned!(here=> #gate.peek(#receiver.__unique(), #dummy)),
            _ => quote_spanned!(here=> (if #how.is_shared() {
                #how.enter_shared();
                #how.leave_shared(#gate.peek(#receiver.__shared(), #dummy))
            } else if #how.is_unique() {
                #how.enter_unique();
                #how.leave_unique(#receiver.__unique())
            } else {
                #how.enter_value();
                #how.leave_value(#receiver.__value())
            })),
        }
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
        let missing = match lookup {
            Lookup::How => format_ident!("DerivativeOf_{}", name.unraw()),
            Lookup::Twin => format_ident!("TwinOf_{}", name.unraw()),
        };
        self.shared
            .items
            .entry(missing.to_string())
            .or_insert_with(|| {
                let advice = if name == "get_or_init" || name == "get_or_try_init" {
                    quote!(Uncached)
                } else {
                    quote!(HasDerivative)
                };
                // rustc does not suggest implementing a trait whose `self` has its type written.
                quote! {
                    trait #missing: Sized { fn #method(self: Self) {} }
                    impl<T> #missing for &mut #receiver where #receiver: ::ad_runtime::#advice {}
                }
            });
    }
}
