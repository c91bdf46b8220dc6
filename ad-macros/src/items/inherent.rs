//! Finds the inherent methods of a type that hide those of `Clone`, `Into` or `Iterator`.
//!
//! In a module that has no standard trait in scope, `Type::clone` is the inherent method if there
//! is one, and otherwise a constant of ours.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::VisitMut;
use syn::{Generics, Lifetime};

use crate::names::{self, Blanket};

/// Tells the runtime which methods of `family` the type hides. The twins of those in `of_trait`
/// belong to the trait's. The module cannot name a generic type, so it asks the one of `f64`s.
pub fn report(
    ty: &impl ToTokens,
    generics: &Generics,
    family: Blanket,
    of_trait: &[&Ident],
) -> Option<TokenStream> {
    if !accepts_f64(generics) {
        return None;
    }
    let parameters = generics.type_params().map(|parameter| &parameter.ident);
    let mut instance: syn::Type = syn::parse2(ty.to_token_stream()).ok()?;
    Immortal.visit_type_mut(&mut instance);
    let (runtime, marker) = (
        names::runtime(Span::call_site()),
        family.marker(Span::call_site()),
    );
    let methods: Vec<_> = family
        .methods()
        .map(|name| Ident::new(name, Span::call_site()))
        .collect();
    let keys = family.methods().map(names::key);
    let twins: Vec<_> = methods.iter().map(names::has_inherent_twin).collect();
    let may_have_twin = methods.iter().map(|method| !of_trait.contains(&method));
    let (own, _, bounds) = generics.split_for_impl();
    let allow = super::twin::allow_lints();
    Some(quote! {
        #allow
        const _: () = {
            #[no_implicit_prelude]
            mod __inherent {
                pub(super) struct __Asked;
                pub(super) trait __Names { type Type; }
                trait __Absent { #(const #methods: u8 = 0; const #twins: bool = false;)* }
                impl<T: ?::core::marker::Sized> __Absent for T {}
                type T = <__Asked as __Names>::Type;
                #[inline]
                pub(super) fn hides(key: u64) -> #runtime::Inherent {
                    match key {
                        #(#keys => #runtime::Inherent::of(&T::#methods, #may_have_twin && T::#twins),)*
                        _ => #runtime::Inherent::Nothing,
                    }
                }
            }
            const _: () = {
                #(type #parameters = f64;)*
                impl __inherent::__Names for __inherent::__Asked { type Type = #instance; }
            };
            impl #own #runtime::Hides<#marker> for #ty #bounds {
                #[inline]
                fn __hides(key: u64) -> #runtime::Inherent { __inherent::hides(key) }
            }
        };
    })
}

/// Whether `f64` plainly meets the bounds of every parameter.
fn accepts_f64(generics: &Generics) -> bool {
    let is_met = |bound: &syn::TypeParamBound| {
        let name = bound.to_token_stream().to_string();
        let name = name.rsplit(' ').next().unwrap_or_default();
        matches!(name, "Float" | "RealField" | "Copy" | "Clone" | "Debug")
    };
    generics.where_clause.is_none()
        && generics.const_params().next().is_none()
        && (generics.type_params()).all(|parameter| parameter.bounds.iter().all(is_met))
}

struct Immortal;

impl VisitMut for Immortal {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        *lifetime = Lifetime::new("'static", lifetime.span());
    }
}
