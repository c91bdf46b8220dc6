//! Parameters and results that are known by their bounds to be iterators, slices or floats.
//!
//! The runtime's `rules/iter/interface.rs` has the rest.

use std::borrow::Cow;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Expr, FnArg, GenericArgument, Ident, PathArguments, ReturnType, Type, TypeParamBound,
    parse_quote,
};

use super::scope::Scope;
use super::shadow_type::ShadowType;
use super::signature::Signature;
use super::{lifetimes, twin};
use crate::declarations::{self, Namespace};
use crate::names;
use crate::types::{self, Container};

pub const ITERATORS: &[&str] = &[
    "Iterator",
    "IntoIterator",
    "DoubleEndedIterator",
    "ExactSizeIterator",
];

/// The item of a type that is known only to be an iterator, or a `&mut` to one.
pub fn item(ty: &Type, scope: &Scope) -> Option<Type> {
    if scope.is_virtual || types::is_shared_reference(ty) {
        return None;
    }
    bound_item(types::referent(ty), scope)
}

/// Restates a result such as `slice::Iter<'_, f64>` as an `impl Iterator`, since a twin's iterator
/// has another type. rustc checks the item.
pub fn hide_standard_iterator(output: &mut ReturnType) {
    let ReturnType::Type(_, ty) = output else {
        return;
    };
    let Type::Path(path) = types::bare(ty) else {
        return;
    };
    let last = path.path.segments.last().expect("a path has a segment");
    let PathArguments::AngleBracketed(given) = &last.arguments else {
        return;
    };
    let (lifetime, element) = match &Vec::from_iter(&given.args)[..] {
        [
            GenericArgument::Lifetime(lifetime),
            GenericArgument::Type(ty),
        ] => (lifetime.clone(), ty),
        [GenericArgument::Type(ty)] => (parse_quote!('_), ty),
        _ => return,
    };
    let (item, rest) = match last.ident.to_string().as_str() {
        "Iter" => (
            quote!(&#lifetime #element),
            quote!(::core::clone::Clone + #lifetime),
        ),
        "IterMut" => (quote!(&#lifetime mut #element), quote!(#lifetime)),
        "Windows" | "Chunks" | "ChunksExact" => (quote!(&#lifetime [#element]), quote!(#lifetime)),
        _ => return,
    };
    let is_own = path.path.segments.iter().all(|it| it.ident != "slice")
        && declarations::find(Namespace::Types, &last.ident).is_some();
    if !is_own && may_hold_floats(element) {
        **ty = parse_quote! {
            impl ::core::iter::DoubleEndedIterator<Item = #item> + ::core::iter::ExactSizeIterator + #rest
        };
    }
}

/// The item that the bounds of `ty` give it.
pub fn bound_item(ty: &Type, scope: &Scope) -> Option<Type> {
    let bounds = scope.bounds_of(ty);
    let item = bounds.into_iter().find_map(item_binding)?;
    (!types::contains_impl_trait(item)).then(|| scope.resolve(item))
}

fn item_binding(bound: &TypeParamBound) -> Option<&Type> {
    arguments_of(bound, ITERATORS).find_map(|argument| match argument {
        GenericArgument::AssocType(binding) if binding.ident == "Item" => Some(&binding.ty),
        _ => None,
    })
}

/// The generic arguments of `bound`, if it is one of `traits`.
fn arguments_of<'a>(
    bound: &'a TypeParamBound,
    traits: &[&str],
) -> impl Iterator<Item = &'a GenericArgument> + use<'a> {
    let last = match bound {
        TypeParamBound::Trait(bound) => bound.path.segments.last(),
        _ => None,
    };
    let arguments = last.and_then(|last| match &last.arguments {
        PathArguments::AngleBracketed(arguments) if types::is_any(&last.ident, traits) => {
            Some(&arguments.args)
        }
        _ => None,
    });
    arguments.into_iter().flatten()
}

/// What the twin turns a parameter into at once: `&[T]` if it is `AsRef<[T]>` and may hold floats,
/// and the float if it is `impl Into<f64>`.
pub fn converted(ty: &Type, scope: &Scope) -> Option<Type> {
    let bounds = scope.bounds_of(types::referent(ty));
    let target = |of| {
        bounds
            .iter()
            .flat_map(|bound| arguments_of(bound, of))
            .next()
    };
    if let (Some(GenericArgument::Type(float)), Type::ImplTrait(_)) = (target(&["Into"]), ty) {
        let is_float = matches!(scope.shape(float, &mut Vec::new()), ShadowType::Real);
        return (is_float && !scope.is_virtual).then(|| float.clone());
    }
    match target(&["AsRef"])? {
        GenericArgument::Type(slice @ Type::Slice(_))
            if may_hold_floats(slice) && !scope.is_virtual && !types::is_unique_reference(ty) =>
        {
            Some(scope.resolve(&parse_quote!(&#slice)))
        }
        _ => None,
    }
}

/// `body` without the `.into()` of the floats that are [converted] already, whose target rustc
/// could no longer infer.
pub fn without_conversions<'a>(signature: &Signature, body: &'a Block) -> Cow<'a, Block> {
    struct Remover<'a>(Vec<&'a Ident>);

    impl VisitMut for Remover<'_> {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            match expr {
                Expr::MethodCall(call)
                    if call.method == "into"
                        && matches!(
                            &*call.receiver,
                            Expr::Path(path) if self.0.iter().any(|name| path.path.is_ident(*name))
                        ) =>
                {
                    *expr = Expr::clone(&call.receiver);
                }
                _ => visit_mut::visit_expr_mut(self, expr),
            }
        }
    }

    let floats = signature.inputs.iter().filter(|input| {
        input
            .converted
            .as_ref()
            .is_some_and(|ty| types::reference(ty).is_none())
    });
    let (mut remover, mut body) = (
        Remover(floats.map(|input| &input.name).collect()),
        Cow::Borrowed(body),
    );
    if !remover.0.is_empty() {
        remover.visit_block_mut(body.to_mut());
    }
    body
}

/// Whether the spelling of `item` leaves open that it holds a float.
pub fn may_hold_floats(item: &Type) -> bool {
    types::contains(item, |ty| {
        let is_discrete = types::is_primitive(ty) && !types::is_float(ty)
            || types::name(ty).is_some_and(|name| name == "String");
        matches!(ty, Type::Path(_)) && !is_discrete && Container::of(ty).is_none()
    })
}

/// Leaves a result such as `0..self.n` the plain iterator that it is, which is faster to loop over.
pub fn keep_counting_plain(signature: &mut Signature, body: &Block) {
    let walks = ["iter", "into_iter", "keys", "values", "windows", "chunks"]
        .iter()
        .any(|name| types::mentions(body, &format_ident!("{name}")));
    let item = item(&signature.output, &signature.scope);
    if !walks && item.is_some_and(|item| !may_hold_floats(&item)) {
        signature.result = ShadowType::Inert;
    }
}

/// The shape of the items of a parameter or a result, if it is an iterator.
fn item_shape(shape: &ShadowType) -> Option<&ShadowType> {
    match shape {
        ShadowType::Stream(item) => Some(item),
        ShadowType::Mut(target) => item_shape(target),
        _ => None,
    }
}

pub fn takes_any(signature: &Signature) -> bool {
    let mut inputs = signature.inputs.iter();
    inputs.any(|input| item_shape(&input.shape).is_some())
}

/// What the bounds of `ty` promise of an iterator besides its items.
pub fn abilities(ty: &Type, scope: &Scope) -> TokenStream {
    let bounds = scope.bounds_of(types::referent(ty));
    let bounds = quote!(#(#bounds)*);
    let promised = [
        (
            "DoubleEndedIterator",
            quote!(+ ::core::iter::DoubleEndedIterator),
        ),
        (
            "ExactSizeIterator",
            quote!(+ ::core::iter::ExactSizeIterator),
        ),
        ("Clone", quote!(+ ::core::clone::Clone)),
    ];
    let is_promised = |name: &str| types::mentions(&bounds, &format_ident!("{name}"));
    let promised = promised.into_iter().filter(|(name, _)| is_promised(name));
    promised.map(|(_, bound)| bound).collect()
}

/// The shadows that the twin's `Call` holds. A bound on an iterator's shadow has to name the
/// iterator's type, so that gets a name in `declared`.
pub fn declare_arguments(signature: &Signature, declared: &mut syn::Signature) -> TokenStream {
    let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
    let mut shadows = Vec::new();
    for (position, input) in signature.inputs.iter().enumerate() {
        let (Some(item), FnArg::Typed(parameter)) =
            (item_shape(&input.shape), &mut declared.inputs[position])
        else {
            shadows.push(input.shape.shadow(&mode));
            continue;
        };
        let mut ty = types::referent(&input.ty).clone();
        if let Type::ImplTrait(hidden) = types::bare(&ty) {
            let name = format_ident!("__I{position}");
            let bounds = hidden.bounds.iter().filter(|bound| {
                !matches!(
                    bound, TypeParamBound::Lifetime(lifetime) if lifetimes::is_elided(lifetime)
                )
            });
            let generic = parse_quote!(#name: #(#bounds)+*);
            declared.generics.params.push(generic);
            ty = parse_quote!(#name);
        }
        if let Some(reference) = types::reference(&input.ty) {
            let lifetime = reference.lifetime.clone().unwrap_or_else(|| {
                let lifetime = lifetimes::generated("s", position);
                declared.generics.params.insert(0, parse_quote!(#lifetime));
                lifetime
            });
            ty = parse_quote!(&#lifetime mut #ty);
        }
        let (shadow, abilities) = (item.shadow(&mode), abilities(&input.ty, &signature.scope));
        // With a bound in the form `Items: ..`, rustc would not work out the shadow of a struct.
        let items = (!abilities.is_empty()).then(|| {
            let item = self::item(&input.ty, &signature.scope);
            let source = quote!(impl #runtime::handover::Source<Shadow = #shadow>);
            quote!(Items = impl ::core::iter::Iterator<Item = (#item, #source)> #abilities)
        });
        shadows.push(quote! {
            #runtime::handover::Parked<impl #runtime::handover::Yields<#ty, #shadow, #mode, #items>>
        });
        *parameter.ty = ty;
    }
    quote!((#(#shadows,)*))
}

/// The type of the twin's value, if the result is an iterator.
pub fn declare_result(signature: &Signature) -> Option<TokenStream> {
    let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
    let (ShadowType::Stream(shape), Type::ImplTrait(hidden)) =
        (&signature.result, types::bare(&signature.output))
    else {
        return None;
    };
    let (keyword, shadow) = (hidden.impl_token, shape.shadow(&mode));
    let item = item(&signature.output, &signature.scope)?;
    let abilities = abilities(&signature.output, &signature.scope);
    let captures = hidden.bounds.iter().filter_map(|bound| match bound {
        TypeParamBound::Lifetime(lifetime) => Some(quote!(+ #lifetime)),
        TypeParamBound::PreciseCapture(listed) => {
            let listed = listed.params.iter();
            Some(quote!(+ use<#(#listed,)* #mode>))
        }
        _ => None,
    });
    Some(quote! {
        #runtime::Stream<
            #keyword ::core::iter::Iterator<Item = (
                #item, #runtime::handover::Made<#shadow>
            )> #abilities #(#captures)*
        >
    })
}

/// `body`, between the opening of the iterators that it takes and the handing over of its result.
pub fn around(signature: &Signature, body: TokenStream) -> TokenStream {
    let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
    let [call, cx, opened, value, shadow, pullback] =
        ["call", "cx", "opened", "value", "shadow", "pullback"].map(names::local);
    let body = match item_shape(&signature.result).map(|item| item.shadow(&mode)) {
        Some(item) => quote!({
            let #cx = unsafe { #call.context() };
            #runtime::handover::give::<#item, _, _, _, _>(#body, #cx)
        }),
        None => body,
    };
    let borrows: Vec<_> = (signature.inputs.iter())
        .filter_map(|input| {
            let (name, ty) = (&input.name, input.converted.as_ref()?);
            let can_repeat = ["Copy", "Clone"]
                .iter()
                .any(|bound| types::mentions(&input.ty, &format_ident!("{bound}")));
            let conversion = match ty {
                Type::Reference(_) => quote!(#runtime::steady_slice(&#name)),
                _ if can_repeat => quote!(#runtime::steady_float(#name)),
                _ => quote!(::core::convert::Into::into(#name)),
            };
            Some(quote!(let #name: #ty = #conversion;))
        })
        .collect();
    let body = if borrows.is_empty() {
        body
    } else {
        quote!({ #(#borrows)* #body })
    };
    if !takes_any(signature) {
        return body;
    }
    let (mut openings, mut shadows) = (Vec::new(), Vec::new());
    for (input, index) in signature.inputs.iter().zip((0..).map(syn::Index::from)) {
        let Some(item) = item_shape(&input.shape).map(|item| item.shadow(&mode)) else {
            shadows.push(quote!(#call.shadows.#index));
            continue;
        };
        let (name, own): (&Ident, _) = (&input.name, input.shape.shadow(&mode));
        let stream =
            quote!(#runtime::handover::receive::<#item, _, _, _>(#name, #call.shadows.#index, #cx));
        openings.push(if !types::is_unique_reference(&input.ty) {
            quote!(let mut #name = #stream;)
        } else if abilities(&input.ty, &signature.scope).is_empty() {
            quote! {
                let mut #name = #runtime::handover::spill(#stream, #cx);
                let mut #name = &mut #runtime::handover::hide(&mut #name);
            }
        } else {
            quote!(let mut #name = &mut #stream;)
        });
        shadows.push(quote!(<#own as #runtime::Shadow>::CONSTANT));
    }
    quote!({
        let #cx = unsafe { #call.context() };
        let #opened = #runtime::Deferred::begin(&#cx);
        #(#openings)*
        let #call = #runtime::Call::new(#cx, (#(#shadows,)*));
        let (#value, #shadow, #pullback) = #body;
        (#value, #shadow, #runtime::Prepared(#opened, #pullback))
    })
}
