//! Reporting a field that is not differentiable once, rather than at each of its many uses.
//!
//! The field's type is named through a constant that compiles only if the type is differentiable.
//! If it does not, the compiler reports that, and keeps quiet about every type built on it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::Type;
use syn::spanned::Spanned;

use super::model::{Field, Model};
use crate::names;
use crate::types;

/// An expression that is `true` or an error. A type that depends on a generic parameter has none:
/// its bound is checked where the type is used.
fn proof(model: &Model, ty: &Type) -> Option<TokenStream> {
    let (runtime, fixed) = (names::runtime(ty.span()), model.without_lifetimes(ty));
    let is_certain = types::is_primitive(ty) || model.is_generic(ty);
    let check = if model.active_fields().any(Field::holds_trait_object) {
        quote_spanned!(ty.span()=> is_shadowed_field)
    } else {
        quote_spanned!(ty.span()=> is_field)
    };
    (!is_certain).then(|| quote_spanned!(ty.span()=> #runtime::#check::<#fixed>()))
}

fn through(ty: &Type, proof: &TokenStream) -> Type {
    let runtime = names::runtime(ty.span());
    syn::parse_quote_spanned!(ty.span()=> <#ty as #runtime::Choose<{ #proof }>>::Type)
}

/// `ty`, for use where the constants of [`fields`] are out of reach.
pub fn inline(model: &Model, ty: Type) -> Type {
    proof(model, &ty)
        .map(|proof| through(&ty, &proof))
        .unwrap_or(ty)
}

/// Renames the type of each active field, and returns the constants that the new names use.
pub fn fields(model: &mut Model) -> TokenStream {
    let proofs = model
        .active_fields()
        .map(|field| Some((field.position, proof(model, &field.ty)?)));
    let proofs: Vec<_> = proofs.flatten().collect();
    let mut constants = TokenStream::new();
    for field in model
        .variants
        .iter_mut()
        .flat_map(|variant| &mut variant.fields)
    {
        if let Some((position, proof)) = proofs
            .iter()
            .find(|(position, _)| *position == field.position)
        {
            let name = format_ident!("__FIELD_{position}");
            constants.extend(quote!(const #name: bool = #proof;));
            field.ty = through(&field.ty, &quote!(#name));
        }
    }
    constants
}
