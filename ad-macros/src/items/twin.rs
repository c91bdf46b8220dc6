//! The differentiated form of one function: its body from the compiler, and the item around it.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Block, Error, Ident, Result, ReturnType, Type, parse_quote};

use super::long_arrays::LongArrays;
use super::options::Options;
use super::shadow_type::ShadowType;
use super::signature::{self, Input, Purpose, Signature};
use super::traits::relay;
use super::{aliases, custom, generic_operators, query, streams};
use crate::compile::{self, Compiled, Parameter, Role, Source};
use crate::emit::Inlining;
use crate::names::{self, MOST_OFFERED};
use crate::types;

/// The generic parameter that stands for the mode.
pub fn mode() -> TokenStream {
    quote!(__M)
}

/// Silences the lints that the original function already answers for.
pub fn allow_lints() -> TokenStream {
    quote! {
        #[allow(
            unused,
            arithmetic_overflow,
            unconditional_panic,
            deprecated,
            mismatched_lifetime_syntaxes,
            elided_lifetimes_in_paths,
            nonstandard_style,
            private_interfaces,
            private_bounds,
            unreachable_pub,
            unused_qualifications,
            clippy::all,
            clippy::pedantic,
            clippy::nursery,
            clippy::restriction
        )]
    }
}

/// The attributes of a function that its twins must share.
pub fn inherited(attributes: &[Attribute]) -> TokenStream {
    let shared = attributes.iter().filter(|attribute| {
        let name = attribute.path().get_ident();
        name.is_some_and(|name| types::is_any(name, &["cfg", "allow"]))
            && matches!(attribute.style, syn::AttrStyle::Outer)
    });
    quote!(#(#shared)*)
}

/// How a twin names the type of its pullback.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pullback {
    /// `impl Pullback`, which captures no lifetime.
    Inline,
    /// `impl Pullback`, in a trait, where it captures everything.
    Captures,
    /// `Recorded`, which lies on the stack.
    Erased,
}

pub struct Twin {
    pub signature: Signature,
    pub compiled: Compiled,
    pub pullback: Pullback,
    pub long_arrays: LongArrays,
    pub form: Form,
}

/// What a twin takes last, and returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Triple,
    /// The triple is wrapped, so that a method call ties its type to that of the plain call.
    Tied,
    /// That of a [query](super::query).
    Query,
}

impl Twin {
    /// If the body cannot be differentiated, the reasons go to `errors` and the twin keeps its
    /// signature, so that callers raise no further errors.
    pub fn new(
        mut signature: Signature,
        long_arrays: LongArrays,
        body: &Block,
        options: &Options,
        errors: &mut Vec<Error>,
    ) -> Self {
        streams::keep_counting_plain(&mut signature, body);
        signature.make_closures_mutable();
        let mut is_erased = signature.has_unknown_types();
        let compiled = if options.has_custom_rule() {
            custom::compile(&signature, options)
        } else {
            compile_body(&signature, &long_arrays, body, options)
        };
        let compiled = compiled.unwrap_or_else(|error| {
            errors.push(error);
            is_erased = true;
            if matches!(signature.result, ShadowType::Stream(_)) {
                signature.result = ShadowType::Inert;
            }
            refused(&signature)
        });
        let pullback = if is_erased {
            Pullback::Erased
        } else {
            Pullback::Inline
        };
        Self {
            signature,
            compiled,
            pullback,
            long_arrays,
            form: Form::Triple,
        }
    }

    /// The twin of a function that stays plain. All the parameters of `signature` are constants.
    pub fn plain(mut signature: Signature) -> Self {
        let (runtime, value) = (names::runtime(Span::call_site()), signature.plain_call());
        (signature.result, signature.scalars, signature.needs) =
            (ShadowType::Inert, Vec::new(), Vec::new());
        let body = quote!(
            (#value, <#runtime::Inert as #runtime::Shadow>::CONSTANT, #runtime::Nothing::NEW)
        );
        let compiled = Compiled::written(body, TokenStream::new());
        let mut twin = Self::erased(signature, compiled);
        if query::is_query(&twin.signature) {
            twin.form = Form::Query;
        }
        twin
    }

    /// A twin whose body does not come from the compiler.
    pub fn erased(signature: Signature, compiled: Compiled) -> Self {
        Self {
            signature,
            compiled,
            pullback: Pullback::Erased,
            long_arrays: LongArrays::default(),
            form: Form::Triple,
        }
    }

    /// The twin's signature, under `name`.
    pub fn declare(&self, name: &Ident) -> syn::Signature {
        let (runtime, mode) = (names::runtime(Span::call_site()), mode());
        let signature = self.long_arrays.apply(&self.signature);
        let Signature {
            written, result, ..
        } = &signature;
        let (arguments, result) = (signature.arguments().shadow(&mode), result.shadow(&mode));
        let (seed, inputs) = (
            quote!(#runtime::Cot<#result>),
            quote!(#runtime::Cot<#arguments>),
        );
        let pullback = match self.pullback {
            Pullback::Erased => quote!(#runtime::Recorded<#seed, #inputs>),
            Pullback::Captures => quote!(impl #runtime::Pullback<Seed = #seed, Inputs = #inputs>),
            Pullback::Inline => {
                let generics = signature::generic_arguments(&self.signature.scope.generics);
                quote!(
                    impl #runtime::Pullback<Seed = #seed, Inputs = #inputs> + use<#(#generics,)* #mode>
                )
            }
        };
        let value = streams::declare_result(&self.signature).unwrap_or_else(|| value_type(written));

        let call = names::local("call");
        let mut declared = renamed(&self.signature, name);
        let taken = streams::declare_arguments(&signature, &mut declared);
        declared
            .inputs
            .push(parse_quote!(#call: #runtime::Call<#mode, #taken>));
        declared.generics = self.signature.with_mode(declared.generics);
        declared.output = match self.wrapper() {
            Some(wrapper) => parse_quote!(-> #wrapper<#value, #result, #pullback>),
            None => parse_quote!(-> (#value, #result, #pullback)),
        };
        declared
    }

    /// The twin as a function called `name`, without attributes or visibility.
    pub fn define(&self, name: &Ident) -> TokenStream {
        self.define_with(name, &self.compiled.body)
    }

    pub fn define_with(&self, name: &Ident, body: &TokenStream) -> TokenStream {
        if self.form == Form::Query {
            return query::twin(&self.signature, name);
        }
        let (declared, body) = (self.declare(name), self.on_vectors(body));
        let [call, cx, value, shadow, pullback] =
            ["call", "cx", "value", "shadow", "pullback"].map(names::local);
        let wrapper = self.wrapper();
        let kept = match self.pullback {
            Pullback::Erased => quote!(#cx.erase(#pullback)),
            Pullback::Inline | Pullback::Captures if wrapper.is_some() => quote!(#pullback),
            Pullback::Inline | Pullback::Captures => return quote!(#declared { #body }),
        };
        quote! {
            #declared {
                let #cx = unsafe { #call.context() };
                let (#value, #shadow, #pullback) = #body;
                #wrapper(#value, #shadow, #kept)
            }
        }
    }

    /// `body`, compiled for wide vectors in the modes that carry bundles. That takes a closure,
    /// which would change when a parameter is dropped.
    fn on_vectors(&self, body: &TokenStream) -> TokenStream {
        let is_dropped_unseen = |input: &Input| {
            types::reference(&input.ty).is_some() || types::is_plain_data(&input.ty)
        };
        if self.compiled.inlining != Inlining::Seldom
            || self.pullback == Pullback::Erased
            || !self.signature.inputs.iter().all(is_dropped_unseen)
        {
            return body.clone();
        }
        let (runtime, mode) = (names::runtime(Span::call_site()), mode());
        quote!(#runtime::on_vectors::<#mode, _>(#[inline(always)] move || #body))
    }

    pub fn how(&self) -> Option<TokenStream> {
        match self.form {
            Form::Query => query::how(&self.signature),
            Form::Triple | Form::Tied => how(&self.signature),
        }
    }

    /// The struct that takes the place of the triple.
    fn wrapper(&self) -> Option<TokenStream> {
        let runtime = names::runtime(Span::call_site());
        if self.is_untied() {
            return Some(quote!(#runtime::Untied));
        }
        (self.form == Form::Tied).then(|| quote!(#runtime::Tied))
    }

    /// Lets the use of a method's result infer the method's generic parameters.
    pub fn tie_result(&mut self) {
        let Signature {
            written, output, ..
        } = &self.signature;
        let is_inferred = |name: &TokenStream| {
            syn::parse2(name.clone()).is_ok_and(|name| types::mentions(output, &name))
        };
        if written.receiver().is_some()
            && !streams::takes_any(&self.signature)
            && self.signature.generic_arguments().iter().any(is_inferred)
        {
            self.form = Form::Tied;
        }
    }

    /// Whether the value has another type than the original's.
    pub fn is_untied(&self) -> bool {
        types::contains_impl_trait(&self.signature.output)
    }
}

/// The result as written, in a form that can stand inside another type.
pub fn value_type(signature: &syn::Signature) -> TokenStream {
    let runtime = names::runtime(Span::call_site());
    match &signature.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => quote!(#runtime::Never),
        ReturnType::Type(_, ty) => ty.to_token_stream(),
    }
}

/// The original's signature under `name`, with plain names for its parameters.
pub fn renamed(signature: &Signature, name: &Ident) -> syn::Signature {
    syn::Signature {
        constness: None,
        abi: None,
        ident: name.clone(),
        inputs: signature.declared_inputs().into_iter().collect(),
        ..signature.written.clone()
    }
}

/// The method that tells a call site how the twin of `signature` takes its receiver.
pub fn how(signature: &Signature) -> Option<TokenStream> {
    how_in_trait(signature, &syn::Generics::default())
}

/// A type that tells apart the impls of a trait with these generics, if there can be several.
pub fn instance(generics: &syn::Generics) -> Option<TokenStream> {
    let names: Vec<_> = generics.type_params().map(|it| &it.ident).collect();
    (!names.is_empty()).then(|| quote!((#(::core::marker::PhantomData<#names>,)*)))
}

/// [`how`] in a trait with these generics, which only the twin's arguments can infer.
pub fn how_in_trait(signature: &Signature, generics: &syn::Generics) -> Option<TokenStream> {
    let runtime = names::runtime(Span::call_site());
    let receiver = match &signature.written.receiver()?.kind {
        syn::ReceiverKind::Reference(_, _, unique) => Some(unique.is_some()),
        syn::ReceiverKind::Typed(_, ty) => types::reference(ty).map(|to| to.mutability.is_some()),
        _ => None,
    };
    let mut marker = match receiver {
        Some(true) => quote!(#runtime::ByUnique),
        Some(false) => quote!(#runtime::ByShared),
        None => quote!(#runtime::ByValue),
    };
    let is_constant = |input: &Input| input.purpose == Purpose::Constant;
    if signature.inputs.iter().any(is_constant) {
        let changes = if receiver == Some(true) && !is_constant(&signature.inputs[0]) {
            quote!(Yes)
        } else {
            quote!(No)
        };
        let inputs = signature.inputs.iter().take(MOST_OFFERED);
        let answers = inputs.map(|input| {
            if is_constant(input) {
                quote!(Yes)
            } else {
                quote!(No)
            }
        });
        marker =
            quote!(#runtime::WithConstants<#marker, (#(#runtime::#answers,)*), #runtime::#changes>);
    }
    if let Some(instance) = instance(generics) {
        marker = quote!(#runtime::OfInstance<#marker, #instance>);
    }
    let name = names::how(signature.name());
    Some(quote!(fn #name(&self) -> #marker { ::core::default::Default::default() }))
}

pub fn parameters(signature: &Signature) -> Vec<Parameter> {
    let parameters = signature.inputs.iter().map(|input| Parameter {
        name: input.name.clone(),
        pattern: input.pattern.clone(),
        ty: input.converted.as_ref().unwrap_or(&input.ty).clone(),
        role: match input.purpose {
            Purpose::Constant => Role::Constant,
            Purpose::Wrt | Purpose::Scratch | Purpose::Out => Role::Differentiated,
        },
    });
    let mut parameters: Vec<_> = parameters.collect();
    if let Some(target) = &signature.target {
        let receiver = &mut parameters[0];
        receiver.ty = types::referent(&receiver.ty).clone();
        let own = std::mem::replace(&mut receiver.name, target.clone());
        (receiver.pattern, receiver.role) = (parse_quote!(mut #target), Role::Target(own));
    }
    parameters
}

fn compile_body(
    signature: &Signature,
    long_arrays: &LongArrays,
    body: &Block,
    options: &Options,
) -> Result<Compiled> {
    let mut parameters = parameters(signature);
    for &position in long_arrays.positions() {
        parameters[position].role = Role::Addressed;
    }
    let shadow_of = |ty: &Type| {
        if types::contains(ty, |ty| matches!(ty, Type::Infer(_) | Type::ImplTrait(_))) {
            return None;
        }
        let (scope, mut needs) = (&signature.scope, Vec::new());
        let ty = scope.resolve(ty);
        let shape = scope.shape(&ty, &mut needs);
        let spelling = |ty: &Type| ty.to_token_stream().to_string();
        let is_bounded = |need| {
            signature
                .needs
                .iter()
                .any(|ty| spelling(ty) == spelling(need))
        };
        let mut floats = scope
            .generics
            .type_params()
            .map(|parameter| &parameter.ident);
        let has_plain_float = floats.any(|name| {
            scope.is_float(name) && !signature.is_scalar(name) && types::mentions(&ty, name)
        });
        (needs.iter().all(is_bounded) && !has_plain_float).then(|| shape.shadow(&mode()))
    };
    let is_stream = matches!(signature.result, ShadowType::Stream(_));
    let mut body = streams::without_conversions(signature, body).into_owned();
    aliases::spelling_out().visit_block_mut(&mut body);
    let compiled = compile::compile(&Source {
        parameters,
        output: relay::output_within(signature),
        output_shadow: (!is_stream).then(|| signature.result.shadow(&mode())),
        has_captures: false,
        body: &body,
        self_type: signature.scope.self_type.as_ref(),
        generics: &signature.scope.generics,
        scalars: signature.scalars.clone(),
        has_generic_sequences: generic_operators::has_sequences(signature),
        shadow_of: &shadow_of,
        without: options.without.clone(),
        checkpoint: options.checkpoint,
        find_nan: options.find_nan,
    })?;
    let is_recursive = !is_stream && calls_itself(signature, &body);
    let around = |body| {
        let body = if is_recursive {
            reclaiming(&body)
        } else {
            body
        };
        relay::around(signature, streams::around(signature, body))
    };
    Ok(Compiled {
        body: around(compiled.body),
        joint: compiled.joint.map(around),
        ..compiled
    })
}

/// Whether the function seems to call itself. Only memory and speed depend on it.
fn calls_itself(signature: &Signature, body: &Block) -> bool {
    struct Search<'a> {
        name: &'a Ident,
        is_method: bool,
        is_found: bool,
    }

    impl Visit<'_> for Search<'_> {
        fn visit_path(&mut self, path: &syn::Path) {
            let mut names = path.segments.iter().map(|segment| &segment.ident);
            let first = names.find(|name| *name != "Self");
            self.is_found |= first == Some(self.name);
        }

        fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
            self.is_found |= self.is_method && call.method == *self.name;
            visit::visit_expr_method_call(self, call);
        }

        fn visit_macro(&mut self, call: &syn::Macro) {
            self.is_found |= types::mentions(&call.tokens, self.name);
        }
    }

    let (name, is_method) = (signature.name(), signature.written.receiver().is_some());
    let mut search = Search {
        name,
        is_method,
        is_found: false,
    };
    search.visit_block(body);
    search.is_found
}

/// `body`, which then gives back the memory of its temporaries. No loop is there to do that.
fn reclaiming(body: &TokenStream) -> TokenStream {
    let runtime = names::runtime(Span::call_site());
    let [call, cx, reclaimer, value, shadow, pullback] =
        ["call", "cx", "reclaimer", "value", "shadow", "pullback"].map(names::local);
    quote!({
        let #cx = unsafe { #call.context() };
        let #reclaimer = #runtime::CallReclaimer::new(&#cx);
        let (#value, #shadow, #pullback) = #body;
        (#value, #reclaimer.end(#shadow, #cx), #pullback)
    })
}

/// Stands in for a body that could not be differentiated.
fn refused(signature: &Signature) -> Compiled {
    let runtime = names::runtime(Span::call_site());
    let body = if types::contains_impl_trait(&signature.output) {
        // Only the original can say what type hides behind its result.
        let plain = signature.plain_call();
        quote!(#runtime::refused(#plain))
    } else {
        quote!(#runtime::refused(::core::unreachable!()))
    };
    Compiled::written(body, quote!(::core::unreachable!()))
}
