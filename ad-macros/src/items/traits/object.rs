//! The shadow of `dyn Trait`.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{ItemTrait, TraitItem, TraitItemFn, TypeParamBound, parse_quote};

use crate::items::{signature, twin};
use crate::names;
use crate::types;

/// Gives `dyn Trait` its shadow, if the trait is certain to allow such a type.
pub fn shadows(declaration: &ItemTrait) -> TokenStream {
    const HARMLESS: &[&str] = &["Send", "Sync", "Unpin", "Debug", "Display", "Any", "Error"];
    let [this, sized] = ["Self", "Sized"].map(|name| format_ident!("{name}"));
    let is_harmless = |bound: &TypeParamBound| match bound {
        TypeParamBound::Trait(bound) => bound
            .path
            .segments
            .last()
            .is_some_and(|last| types::is_any(&last.ident, HARMLESS)),
        _ => true,
    };
    let is_compatible = |item: &TraitItem| {
        let TraitItem::Fn(TraitItemFn { sig, .. }) = item else {
            return false;
        };
        let is_plain =
            |ty: &syn::Type| !types::mentions(ty, &this) && !types::contains_impl_trait(ty);
        let bounds = &sig.generics.where_clause;
        if types::mentions(bounds, &this) {
            return quote!(#bounds)
                .to_string()
                .contains(&quote!(#this: #sized).to_string());
        }
        sig.receiver().is_some()
            && sig.asyncness.is_none()
            && signature::generic_arguments(&sig.generics).is_empty()
            && sig
                .inputs
                .iter()
                .all(|input| !matches!(input, syn::FnArg::Typed(typed) if !is_plain(&typed.ty)))
            && !matches!(&sig.output, syn::ReturnType::Type(_, ty) if !is_plain(ty))
    };
    let ItemTrait {
        ident,
        generics,
        supertraits,
        items,
        attrs,
        ..
    } = declaration;
    if !supertraits.iter().all(is_harmless)
        || !items.iter().all(is_compatible)
        || types::mentions(&generics.where_clause, &this)
    {
        return TokenStream::new();
    }

    let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
    let (arguments, mut generics) = (generics.split_for_impl().1, generics.clone());
    generics.params.push(parse_quote!(#mode: #runtime::Mode));
    let (generics, _, bounds) = generics.split_for_impl();
    let (send, sync) = (
        quote!(+ ::core::marker::Send),
        quote!(+ ::core::marker::Sync),
    );
    let (allow, inherited) = (twin::allow_lints(), twin::inherited(attrs));
    let impls = [quote!(), send.clone(), sync.clone(), quote!(#send #sync)].map(|markers| {
        quote! {
            #inherited
            #allow
            impl #generics #runtime::Shadowed<#mode>
                for dyn #ident #arguments #markers + '_ #bounds {
                type Shadow = #runtime::Opaque;
            }
        }
    });
    quote!(#(#impls)*)
}
