//! `#[derive(Differentiable)]`.
//!
//! For a type `Name` it declares the public `NameTangent` and, out of sight, a shadow that holds
//! the shadows of the fields of all variants side by side. Every impl goes field by field.
//! A type that holds trait objects has a shadow, but no tangent.

mod boundary;
mod constants;
mod dropping;
mod generics;
mod hiding;
mod model;
mod parse;
mod second;
mod shadow;
mod tangent;
mod vet;

use proc_macro2::{Span, TokenStream};
use quote::quote;

use super::inherent;
use crate::names::{self, Blanket};
use model::{Field, Model};

pub fn expand(item: TokenStream) -> syn::Result<TokenStream> {
    let mut model = Model::parse(syn::parse2(item)?)?;
    let mut beside = deref(&model).unwrap_or_default();
    beside.extend(model.confirmations.clone());
    beside.extend(
        hiding::check(&model)
            .err()
            .map(syn::Error::into_compile_error),
    );
    if model.active_fields().next().is_none() {
        let constant = constant(&model);
        return Ok(quote!(#beside #constant));
    }
    let (ty, parameters, bounds) = (&model.ty, model.parameters(), model.bounds());
    let dropping = dropping::check(&model);
    let mut checks = quote! {
        ::ad_runtime::__generated!();
        #dropping
        impl<#parameters> #ty where #bounds { #[doc(hidden)] pub const __IS_DERIVED: bool = true; }
    };
    checks.extend(inherent::report(
        &model.ty,
        &model.generics,
        Blanket::OfValues,
        &[],
    ));
    if model.active_fields().any(Field::holds_trait_object) {
        let (proofs, shadow) = (vet::fields(&mut model), shadow::items(&model));
        let floats = tangent::floats_beside_trait_objects(model);
        return Ok(quote!(#beside const _: () = { #checks #proofs #shadow #floats };));
    }
    let declaration = tangent::declaration(&model);
    let proofs = vet::fields(&mut model);
    let tangent = tangent::impls(&model);
    let shadow = shadow::items(&model);
    let boundary = boundary::item(&model);
    let second = second::impls(&model);
    Ok(quote! {
        #declaration
        #beside
        const _: () = { #checks #proofs #tangent #shadow #boundary #second };
    })
}

/// The impls for a type in which nothing can be differentiated.
fn constant(model: &Model) -> TokenStream {
    let runtime = names::runtime(Span::call_site());
    let (ty, parameters, bounds) = (&model.ty, model.parameters(), model.bounds());
    let floatless = (model.fields().next().is_none())
        .then(|| quote!(impl<#parameters> #runtime::Floatless for #ty where #bounds {}));
    quote! {
        #floatless
        impl<#parameters __M: #runtime::Mode> #runtime::Shadowed<__M> for #ty where #bounds {
            type Shadow = #runtime::Inert;
        }
        ::ad_runtime::__no_tangent!([#parameters] #ty where #bounds);
    }
}

/// Lets `wrapper.x` reach the wrapped struct's field, where the shadow has `x` as its own.
fn deref(model: &Model) -> Option<TokenStream> {
    let wrapped = model.wrapped.as_ref()?;
    let (ty, parameters, bounds) = (&model.ty, model.parameters(), model.bounds());
    Some(quote! {
        #[automatically_derived]
        impl<#parameters> ::core::ops::Deref for #ty where #bounds {
            type Target = #wrapped;

            #[inline]
            fn deref(&self) -> &#wrapped { &self.0 }
        }

        #[automatically_derived]
        impl<#parameters> ::core::ops::DerefMut for #ty where #bounds {
            #[inline]
            fn deref_mut(&mut self) -> &mut #wrapped { &mut self.0 }
        }
    })
}
