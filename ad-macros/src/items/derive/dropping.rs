//! Refusing a `Drop` impl that could write floats, unseen, through a `&mut` field.

use proc_macro2::TokenStream;
use quote::quote_spanned;
use syn::{GenericArgument, PathArguments, Type};

use super::model::Model;
use crate::names;
use crate::types;

/// Whether `ty` is a `&mut`, or a named type that borrows and so may hide one.
fn may_write(ty: &Type) -> bool {
    let borrows = |argument: &GenericArgument| {
        matches!(
            argument, GenericArgument::Lifetime(lifetime) if lifetime.ident != "static"
        )
    };
    match ty {
        Type::Reference(reference) => reference.mutability.is_some(),
        Type::Path(path) => path.path.segments.iter().any(|segment| {
            matches!(
                &segment.arguments,
                PathArguments::AngleBracketed(list) if list.args.iter().any(borrows)
            )
        }),
        _ => false,
    }
}

/// A function that compiles only if the type has no `Drop` impl, when that matters.
pub fn check(model: &Model) -> Option<TokenStream> {
    model
        .fields()
        .find(|field| types::contains(&field.ty, may_write))?;
    let (ty, parameters, bounds) = (&model.ty, model.parameters(), model.bounds());
    let runtime = names::runtime(model.name.span());
    Some(quote_spanned! {model.name.span()=>
        #[allow(dead_code, unused_imports, clippy::all, clippy::pedantic)]
        fn __drops_quietly<#parameters>(_: &#ty) where #bounds {
            use #runtime::WithoutDrop as _;
            #runtime::drops_quietly(<#runtime::Dropping<#ty>>::__verdict());
        }
    })
}
