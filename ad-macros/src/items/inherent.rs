//! Finds the inherent methods of a type that hide a trait's.
//!
//! In a module that has no other trait in scope, `Type::clone` is the inherent method if there
//! is one, and otherwise a constant of ours.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::visit_mut::VisitMut;
use syn::{Generics, Lifetime};

use crate::names::{self, Blanket};

/// Declares the module `__inherent`, whose `hides` looks up one of `methods` on `instance` by its
/// key. The twins of those in `of_trait` belong to a trait's methods.
/// Unless `is_own` is `true`, only a type that derives `Differentiable` is asked.
pub fn lookup(
    [instance, is_own]: [&TokenStream; 2],
    methods: &[Ident],
    of_trait: &[&Ident],
) -> TokenStream {
    let runtime = names::runtime(Span::call_site());
    let twins: Vec<_> = methods.iter().map(names::has_inherent_twin).collect();
    let arms = methods.iter().zip(&twins).map(|(method, twin)| {
        let key = names::key(&method.unraw().to_string());
        if of_trait.contains(&method) {
            return quote!(#key => #runtime::Inherent::of(&T::#method, false));
        }
        // A generic method cannot be named without its arguments, so one with a twin is not.
        let skipped = quote!(T::#twin || !(#is_own || T::__IS_DERIVED));
        let asked = quote!(<#runtime::Unless<{ #skipped }> as #runtime::Subject<T>>::Type);
        quote!(#key => #runtime::Inherent::of(&<#asked>::#method, T::#twin))
    });
    quote! {
        #[no_implicit_prelude]
        mod __inherent {
            pub(super) struct __Asked;
            pub(super) trait __Names { type Type: ?::core::marker::Sized; }
            trait __Absent {
                const __IS_DERIVED: bool = false;
                #(const #methods: u8 = 0; const #twins: bool = false;)*
            }
            impl<T: ?::core::marker::Sized> __Absent for T {}
            type T = <__Asked as __Names>::Type;
            // The trait of an impl around the module is in scope, until another impl starts.
            impl __Asked {
                #[inline]
                pub(super) fn hides(key: u64) -> #runtime::Inherent {
                    match key { #(#arms,)* _ => #runtime::Inherent::Nothing }
                }
            }
        }
        impl __inherent::__Names for __inherent::__Asked { type Type = #instance; }
    }
}

/// Tells the runtime which methods of `family` the type hides. The module cannot name a generic
/// type, so it asks the one of `f64`s.
pub fn report(
    ty: &impl ToTokens,
    generics: &Generics,
    family: Blanket,
    of_trait: &[&Ident],
) -> Option<TokenStream> {
    if !accepts_f64(generics) {
        return None;
    }
    let mut instance: syn::Type = syn::parse2(ty.to_token_stream()).ok()?;
    Immortal.visit_type_mut(&mut instance);
    let here = Span::call_site();
    let methods: Vec<_> = family
        .methods()
        .map(|name| Ident::new(name, here))
        .collect();
    let lookup = lookup(
        [&instance.into_token_stream(), &quote!(true)],
        &methods,
        of_trait,
    );
    let types = generics.type_params().map(|parameter| &parameter.ident);
    let sizes = generics.const_params().map(|parameter| &parameter.ident);
    let (runtime, marker) = (names::runtime(here), family.marker(here));
    let ((own, _, bounds), allow) = (generics.split_for_impl(), super::twin::allow_lints());
    Some(quote! {
        #allow
        const _: () = {
            #(type #types = f64;)*
            #(const #sizes: usize = 1;)*
            #lookup
            impl #own #runtime::Hides<#marker> for #ty #bounds {
                #[inline]
                fn __hides(key: u64) -> #runtime::Inherent { __inherent::__Asked::hides(key) }
            }
        };
    })
}

/// Whether `f64` plainly meets the bounds of every type parameter, and the rest are sizes.
fn accepts_f64(generics: &Generics) -> bool {
    let is_met = |bound: &syn::TypeParamBound| {
        let name = bound.to_token_stream().to_string();
        let name = name.rsplit(' ').next().unwrap_or_default();
        matches!(name, "Float" | "RealField" | "Copy" | "Clone" | "Debug")
    };
    generics.where_clause.is_none()
        && (generics.const_params()).all(|size| size.ty.to_token_stream().to_string() == "usize")
        && (generics.type_params()).all(|parameter| parameter.bounds.iter().all(is_met))
}

struct Immortal;

impl VisitMut for Immortal {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        *lifetime = Lifetime::new("'static", lifetime.span());
    }
}
