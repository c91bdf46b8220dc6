//! `NameTangent` as a differentiated value, for what an inner derivative takes and gives.
//!
//! It borrows the shadow of `Name`. That is sound where each field's tangent has the field's own
//! shadow, which the impls ask only of a program that uses them.

use proc_macro2::{Span, TokenStream};
use quote::quote;

use super::model::{Field, Model, Side};
use super::shadow::access;
use crate::names;
use crate::types::mentions;

/// Nothing for a generic type, whose tangent does not say what it is the tangent of; where a
/// skipped field moves the positions of the others; or where the bounds would be circular.
pub fn impls(model: &Model) -> TokenStream {
    let fits = |field: &Field| {
        *field.member_of(Side::Tangent) == field.member && !mentions(&field.ty, &model.name)
    };
    if !model.generics.params.is_empty() || !model.active_fields().all(fits) {
        return TokenStream::new();
    }
    let runtime = names::runtime(Span::call_site());
    let [shadow, direction, life, ws] = ["shadow", "direction", "life", "ws"].map(names::local);
    let arms = model.variants.iter().map(|variant| {
        let pattern = model.pattern(Side::Tangent, variant, "field");
        let statements = variant.active_fields().map(|field| {
            let (ty, access) = (&field.ty, access(model, field));
            let (value, step) = (field.binding("field"), field.binding("tangent"));
            let steps = model.tangent_pattern_for(variant, field);
            quote! {
                let #step = match #direction {
                    ::core::option::Option::Some(#steps) => ::core::option::Option::Some(#step),
                    _ => ::core::option::Option::None,
                };
                #shadow #access =
                    <#ty as #runtime::SharesShadow<__M, _>>::enter(#value, #step, #life, #ws);
            }
        });
        quote!(#pattern => { #(#statements)* })
    });
    let types = Vec::from_iter(model.active_fields().map(|field| &field.ty));
    let (ty, tangent) = (&model.ty, model.tangent_name());
    quote! {
        ::ad_runtime::__own_tangent!(
            #tangent of #ty
            where [#(#types: #runtime::SharesShadow<__M, #runtime::ShadowOf<#types, __M>>,)*]
            |this, #direction, #life, #ws| {
                let mut #shadow: #runtime::ShadowOf<#ty, __M> = #runtime::Shadow::CONSTANT;
                match this { #(#arms)* }
                #shadow
            }
        );
    }
}
