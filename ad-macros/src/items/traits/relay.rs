//! An iterator as a parameter of a trait's method, and what is left of it as a part of the result.
//!
//! The trait's twin opens it as any twin does, and passes the answer a plain iterator. The impl's
//! twin makes a stream of that again. The runtime's `rules/iter/relay.rs` connects the two.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::VisitMut;
use syn::{Type, TypeParamBound, parse_quote};

use crate::compile::Compiled;
use crate::items::scope::Scope;
use crate::items::shadow_type::ShadowType;
use crate::items::signature::{Input, Signature};
use crate::items::substitute::Substitute;
use crate::items::twin::{self, Twin};
use crate::items::{bounds, streams};
use crate::names::{self, local};
use crate::types::{self, Container};

/// The item of the parameter type `ty`, if a relay meets all that `written` asks of that type.
pub fn item(ty: &Type, written: &syn::Signature, scope: &Scope) -> Option<Type> {
    let is_met = |bound: &&TypeParamBound| {
        bounds::last_segment(bound).is_some_and(|last| {
            last.ident == "Clone" || types::is_any(&last.ident, streams::ITERATORS)
        })
    };
    let predicates = written.generics.where_clause.iter();
    let is_its_own = types::name(ty).is_none_or(|name| {
        let uses = written.inputs.iter().filter(|it| types::mentions(it, name));
        let is_on_a_part = |it: &syn::WherePredicate| {
            let is_its =
                matches!(it, syn::WherePredicate::Type(it) if types::same(&it.bounded_ty, ty));
            types::mentions(it, name) && !is_its
        };
        written.generics.type_params().any(|it| it.ident == *name)
            && uses.count() == 1
            && !predicates.flat_map(|it| &it.predicates).any(is_on_a_part)
    });
    let item = streams::bound_item(ty, scope).filter(streams::may_hold_floats)?;
    let mut needs = Vec::new();
    scope.shape(&item, &mut needs);
    let is_relayed = scope.is_virtual && is_its_own && needs.is_empty();
    (is_relayed && scope.bounds_of(ty).iter().all(is_met)).then_some(item)
}

/// The parameter that `ty` is, or is the `IntoIter` of.
pub fn owner(ty: &Type) -> Option<&Ident> {
    let of_part = types::projection(ty).filter(|(_, part)| *part == "IntoIter");
    types::name(ty).or(of_part.map(|(owner, _)| owner))
}

fn relayed(signature: &Signature) -> impl Iterator<Item = (&Input, &ShadowType)> {
    signature
        .inputs
        .iter()
        .filter_map(|input| match &input.shape {
            ShadowType::Relayed(item) => Some((input, &**item)),
            _ => None,
        })
}

/// The relayed parameter of which `ty` is what is left, with the shape of its items.
fn source<'a>(signature: &'a Signature, ty: &Type) -> Option<(&'a Input, &'a ShadowType)> {
    let name = owner(ty)?;
    relayed(signature).find(|(input, _)| types::name(&input.ty) == Some(name))
}

/// The result type, with `stream(ty, parameter, item)` for each `ty` that is left of an iterator.
fn output(signature: &Signature, stream: impl Fn(&Type, &Input, &ShadowType) -> Type) -> Type {
    let mut output = signature.output.clone();
    Substitute(|ty: &Type| source(signature, ty).map(|(input, item)| stream(ty, input, item)))
        .visit_type_mut(&mut output);
    output
}

/// `value`, a `ty`, with `convert` applied to each part that is left of an iterator.
fn converted(
    signature: &Signature,
    ty: &Type,
    value: TokenStream,
    convert: &dyn Fn(TokenStream) -> TokenStream,
) -> TokenStream {
    let part = local("part");
    match (types::bare(ty), Container::of(ty)) {
        _ if source(signature, ty).is_some() => convert(value),
        _ if !types::contains(ty, |ty| source(signature, ty).is_some()) => value,
        (Type::Tuple(tuple), _) => {
            let parts = (0..).map(syn::Index::from).zip(&tuple.elems);
            let parts =
                parts.map(|(index, ty)| converted(signature, ty, quote!(#part.#index), convert));
            quote!({ let #part = #value; (#(#parts,)*) })
        }
        (_, Some(Container::Option(payload) | Container::Result(payload, _))) => {
            let payload = converted(signature, payload, quote!(#part), convert);
            quote!(#value.map(|#part| #payload))
        }
        _ => value,
    }
}

/// The result type as the body of an impl's twin has it.
pub fn output_within(signature: &Signature) -> Type {
    let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
    output(signature, |ty, _, item| {
        let item = item.shadow(&mode);
        parse_quote!(#runtime::Stream<#runtime::handover::Relayed<#ty, #item>>)
    })
}

/// The `body` of an impl's twin, between opening the relays and returning what is left of them.
pub fn around(signature: &Signature, body: TokenStream) -> TokenStream {
    let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
    if relayed(signature).next().is_none() {
        return body;
    }
    let [call, value, shadow, pullback] = ["call", "value", "shadow", "pullback"].map(local);
    let openings = relayed(signature).map(|(Input { name, .. }, item)| {
        let item = item.shadow(&mode);
        quote!(let mut #name = #runtime::handover::Relayed::<_, #item>::open(#name);)
    });
    let inputs = (0..).map(syn::Index::from).zip(&signature.inputs);
    let shadows = inputs.map(|(index, input)| match input.shape {
        ShadowType::Relayed(_) => quote!(<#runtime::Streaming as #runtime::Shadow>::CONSTANT),
        _ => quote!(#call.shadows.#index),
    });
    let plain = converted(
        signature,
        &signature.output,
        quote!(#value),
        &|it| quote!(#it.0.0),
    );
    quote!({
        #(#openings)*
        let #call = #runtime::Call::new(unsafe { #call.context() }, (#(#shadows,)*));
        let (#value, #shadow, #pullback) = #body;
        (#plain, #shadow, #pullback)
    })
}

/// The trait's twin of a method that takes iterators. `this` is the trait, and `answer` the name of
/// the method's answer.
pub fn twin(signature: &Signature, this: &TokenStream, answer: &Ident) -> Option<TokenStream> {
    let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
    // Generic shadows could not be passed on without further bounds.
    relayed(signature)
        .next()
        .filter(|_| signature.needs.is_empty())?;
    let [call, cx, passed, back, frame, value, shadow, pullback] = [
        "call", "cx", "passed", "back", "frame", "value", "shadow", "pullback",
    ]
    .map(local);
    let inputs = (0..).map(syn::Index::from).zip(&signature.inputs);
    let (arguments, shadows): (Vec<_>, Vec<_>) = inputs
        .map(|(index, Input { name, shape, .. })| match shape {
            ShadowType::Relayed(_) => (
                quote!(#runtime::handover::Relay(#runtime::handover::spill(#name, #cx))),
                quote!(#runtime::INERT),
            ),
            _ => (quote!(#name), quote!(#call.shadows.#index)),
        })
        .unzip();
    let is_relayed = |name: &TokenStream| {
        relayed(signature).any(|(it, _)| it.ty.to_token_stream().to_string() == name.to_string())
    };
    let generics = signature.generic_arguments().into_iter();
    let generics = generics.map(|name| if is_relayed(&name) { quote!(_) } else { name });
    let (takes, gives) = (
        signature.arguments().stand_in(),
        signature.result.stand_in(),
    );
    let stream = |rest| quote!(#runtime::Stream(#rest.0));
    let result = converted(signature, &signature.output, quote!(#value), &stream);
    let name = signature.name().to_string();
    let body = quote!({
        let #cx = unsafe { #call.context() };
        let (#passed, #back): (#runtime::Virtual<#takes, #gives>, _) =
            #runtime::pass((#(#shadows,)*), #cx);
        let #value = move |#frame| #this::#answer::<#(#generics),*>(#(#arguments,)* #frame);
        let #value = unsafe { #passed.ask::<Self, _>(#name, #value) };
        let (#value, #shadow, #pullback) =
            #runtime::finish(#runtime::MethodSite::ALONE, #value, #back, #cx);
        #runtime::handover::assert_received();
        (#result, #shadow, #pullback)
    });

    let mut outer = signature.clone();
    outer.scope.is_virtual = false;
    if super::declaration::needs_sized(signature) {
        let bounds = &mut outer.written.generics.make_where_clause().predicates;
        bounds.push(parse_quote!(Self: ::core::marker::Sized));
    }
    let output = output(signature, |_, input, item| {
        let (shadow, scope) = (item.shadow(&mode), &signature.scope);
        let (item, abilities) = (
            streams::bound_item(&input.ty, scope),
            streams::abilities(&input.ty, scope),
        );
        let item = quote!((#item, #runtime::handover::Made<#shadow>));
        parse_quote!(#runtime::Stream<impl ::core::iter::Iterator<Item = #item> #abilities>)
    });
    if types::contains_impl_trait(&output) {
        (outer.written.output, outer.output) = (parse_quote!(-> #output), output);
    }
    for input in &mut outer.inputs {
        if let ShadowType::Relayed(item) = &input.shape {
            input.shape = ShadowType::Stream(item.clone());
        }
    }
    let compiled = Compiled::written(streams::around(&outer, body), TokenStream::new());
    Some(Twin::erased(outer, compiled).define(&names::twin(signature.name())))
}
