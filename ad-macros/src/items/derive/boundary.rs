//! How a derived type crosses an entry point.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::model::{Field, Model, Side};
use super::shadow::access;
use crate::names;

/// The view of the tangent that a pattern bound for `field`.
pub fn view(field: &Field) -> TokenStream {
    let (ty, tangent) = (&field.ty, field.binding("tangent"));
    let runtime = names::runtime(ty.span());
    quote!(#runtime::view::<#ty>(#tangent))
}

fn view_mut(field: &Field) -> TokenStream {
    let (ty, tangent) = (&field.ty, field.binding("tangent"));
    let runtime = names::runtime(ty.span());
    quote!(#runtime::view_mut::<#ty>(#tangent))
}

fn as_boundary(field: &Field) -> TokenStream {
    let (ty, runtime) = (&field.ty, names::runtime(field.ty.span()));
    quote_spanned!(ty.span()=> <#ty as #runtime::Boundary<__M>>)
}

pub fn item(model: &Model) -> TokenStream {
    let runtime = names::runtime(Span::call_site());
    let [shadow, cot, tangent, life, ws, from] =
        ["shadow", "cot", "tangent", "life", "ws", "from"].map(names::local);
    let each_field = |statement: &dyn Fn(&Field) -> TokenStream| {
        let arms = model.variants.iter().map(|variant| {
            let pattern = model.pattern(Side::Tangent, variant, "tangent");
            let statements = variant.active_fields().map(statement);
            quote!(#pattern => { #(#statements)* })
        });
        arms.collect::<TokenStream>()
    };

    let enter = model.variants.iter().map(|variant| {
        let values = model.pattern(Side::Value, variant, "field");
        let statements = variant.active_fields().map(|field| {
            let (owner, access) = (as_boundary(field), access(model, field));
            let (value, view) = (field.binding("field"), view(field));
            let tangents = model.tangent_pattern_for(variant, field);
            let direction = quote! {
                match #tangent {
                    ::core::option::Option::Some(#tangents) => ::core::option::Option::Some(#view),
                    _ => ::core::option::Option::None,
                }
            };
            quote!(#shadow #access = #owner::__enter(#value, #direction, #life, #ws);)
        });
        quote!(#values => { #(#statements)* })
    });
    let gather = each_field(&|field| {
        let (owner, access, into) = (as_boundary(field), access(model, field), view_mut(field));
        quote!(#owner::__gather(#cot #access, #into, #from);)
    });
    let slope = each_field(&|field| {
        let (owner, access, into) = (as_boundary(field), access(model, field), view_mut(field));
        quote!(#owner::__slope(#shadow #access, #into, #ws);)
    });
    let seed = each_field(&|field| {
        let (owner, access, seed) = (as_boundary(field), access(model, field), view(field));
        quote!(#cot #access = #owner::__seed(#shadow #access, #seed, #ws);)
    });

    let (ty, parameters) = (&model.ty, model.parameters());
    let bounds = model.bounds_with(&quote!(#runtime::Boundary<__M>));
    let shadow_type = quote!(#runtime::ShadowOf<Self, __M>);
    let view_type = quote!(#runtime::View<Self>);
    quote! {
        #[automatically_derived]
        impl<#parameters __M: #runtime::Mode> #runtime::Boundary<__M> for #ty where #bounds {
            #[inline]
            fn __enter(
                &self,
                #tangent: ::core::option::Option<&#view_type>,
                #life: #runtime::Life,
                #ws: &__Workspace,
            ) -> #shadow_type {
                let mut #shadow: #shadow_type = #runtime::Shadow::CONSTANT;
                match self { #(#enter)* }
                #shadow
            }

            #[inline]
            fn __gather(
                #cot: #runtime::Cot<#shadow_type>,
                #tangent: &mut #view_type,
                #from: &mut #runtime::Gather<'_>
            ) {
                match #tangent { #gather }
            }

            #[inline]
            fn __slope(
                #shadow: #shadow_type, #tangent: &mut #view_type, #ws: &__Workspace
            ) {
                match #tangent { #slope }
            }

            #[inline]
            fn __seed(
                #shadow: #shadow_type, #tangent: &#view_type, #ws: &__Workspace
            ) -> #runtime::Cot<#shadow_type> {
                let mut #cot: #runtime::Cot<#shadow_type> = #runtime::Cotangent::ZERO;
                match #tangent { #seed }
                #cot
            }
        }
    }
}
