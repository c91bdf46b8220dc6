//! The fields that are constants without `skip`, and whose types need no derive: an enum of plain
//! names, which holds no float, and a shared reference to data, which no step could change.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Fields, Generics, Ident, Item, Type, Variant};

use crate::declarations::{self, Namespace};
use crate::names;
use crate::types::{self, Container};

/// If `ty` seems to be one of those, an item that compiles only if it is.
pub fn confirmation(ty: &Type, generics: &Generics) -> Option<TokenStream> {
    label(ty, generics).or_else(|| borrowed_data(ty, generics))
}

/// The name and the declaration of a type of this crate that lacks the derive.
fn underived<'t>(ty: &'t Type, generics: &Generics) -> Option<(&'t Ident, Item)> {
    let name = types::name(ty).filter(|_| !types::is_primitive(ty))?;
    if generics.type_params().any(|it| it.ident == *name) || declarations::is_derived(name) {
        return None;
    }
    Some((name, declarations::find(Namespace::Types, name)?))
}

fn borrowed_data(ty: &Type, generics: &Generics) -> Option<TokenStream> {
    let target = &*types::reference(ty)
        .filter(|it| it.mutability.is_none())?
        .elem;
    let element = match (Container::of(target), types::bare(target)) {
        (Some(Container::Vec(element)), _) => element,
        (_, Type::Slice(slice)) => &slice.elem,
        _ => target,
    };
    let (name, Item::Struct(_) | Item::Enum(_)) = underived(element, generics)? else {
        return None;
    };
    let runtime = names::runtime(name.span());
    Some(quote_spanned! {name.span()=>
        const _: () = {
            use #runtime::WithoutShadow as _;
            assert!(
                !<#runtime::Shadowing<#name>>::__HAS_SHADOW,
                "another type of this name lacks `Differentiable`; write this one's path"
            );
        };
    })
}

fn label(ty: &Type, generics: &Generics) -> Option<TokenStream> {
    let (name, Item::Enum(declared)) = underived(ty, generics)? else {
        return None;
    };
    let is_plain = |variant: &Variant| {
        let is_conditional = variant.attrs.iter().any(|it| it.path().is_ident("cfg"));
        matches!(variant.fields, Fields::Unit) && !is_conditional
    };
    let variants = declared.variants.iter().map(|variant| &variant.ident);
    declared
        .variants
        .iter()
        .all(is_plain)
        .then(|| quote!(const _: fn(#name) = |label| match label { #(#name::#variants => {})* };))
}
