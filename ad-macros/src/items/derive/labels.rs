//! A field whose type is an enum of plain names. It holds no float, so it needs no derive.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Fields, Generics, Item, Type, Variant};

use crate::declarations::{self, Namespace};
use crate::types;

/// If `ty` seems to be such an enum without the derive, an item that compiles only if it is one.
pub fn confirmation(ty: &Type, generics: &Generics) -> Option<TokenStream> {
    let name = types::name(ty).filter(|_| !types::is_primitive(ty))?;
    if generics.type_params().any(|it| it.ident == *name) || declarations::is_derived(name) {
        return None;
    }
    let Item::Enum(declared) = declarations::find(Namespace::Types, name)? else {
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
