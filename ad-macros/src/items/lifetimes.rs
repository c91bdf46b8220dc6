//! Moving a written type to a place where its lifetimes cannot be left out.
//!
//! A path can hide a lifetime (`Spline` for `Spline<'a>`), and a macro cannot tell. So paths go
//! through the elision rule of a function pointer: in `fn(&'x ()) -> Spline` it is `Spline<'x>`.

use proc_macro2::Span;
use syn::visit_mut::{self, VisitMut};
use syn::{Lifetime, ParenthesizedGenericArguments, Type, TypeFnPtr, TypeReference, parse_quote};

use super::types::{self, Container};
use crate::names;

/// Calls `rename` with each lifetime that is written or has a `&`; an elided one is `'_`.
pub fn rename(ty: &mut Type, rename: impl FnMut(&Lifetime) -> Lifetime) {
    struct Rename<F>(F);

    impl<F: FnMut(&Lifetime) -> Lifetime> VisitMut for Rename<F> {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            *lifetime = self.0(lifetime);
        }

        fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
            reference.lifetime.get_or_insert_with(|| parse_quote!('_));
            visit_mut::visit_type_reference_mut(self, reference);
        }

        // These bind lifetimes of their own.
        fn visit_type_fn_ptr_mut(&mut self, _: &mut TypeFnPtr) {}
        fn visit_parenthesized_generic_arguments_mut(
            &mut self,
            _: &mut ParenthesizedGenericArguments,
        ) {
        }
        fn visit_trait_bound_mut(&mut self, bound: &mut syn::TraitBound) {
            if bound.lifetimes.is_none() {
                visit_mut::visit_trait_bound_mut(self, bound);
            }
        }
    }

    Rename(rename).visit_type_mut(ty);
}

/// Gives `lifetime` to every path in `ty` that hides one.
pub fn fill_hidden(ty: &mut Type, lifetime: &Lifetime) {
    struct Fill<'a>(&'a Lifetime);

    impl VisitMut for Fill<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match ty {
                Type::Path(_) if types::is_primitive(ty) => {}
                Type::Path(_) | Type::Macro(_) if Container::of(ty).is_none() => {
                    let (runtime, lifetime) = (names::runtime(Span::call_site()), self.0);
                    *ty = parse_quote! {
                        #runtime::Unelided<fn(&#lifetime ()) -> ::core::marker::PhantomData<#ty>>
                    };
                }
                Type::FnPtr(_) | Type::TraitObject(_) | Type::ImplTrait(_) => {}
                _ => visit_mut::visit_type_mut(self, ty),
            }
        }
    }

    Fill(lifetime).visit_type_mut(ty);
}

/// Gives `lifetime` to everything in `ty` that leaves one out.
pub fn fill_elided(ty: &mut Type, lifetime: &Lifetime) {
    rename(ty, |written| {
        if is_elided(written) {
            lifetime
        } else {
            written
        }
        .clone()
    });
    fill_hidden(ty, lifetime);
}

/// `ty` with every lifetime `'static`.
pub fn forever(ty: &Type) -> Type {
    let (mut ty, lifetime) = (ty.clone(), parse_quote!('static));
    rename(&mut ty, |_| Lifetime::clone(&lifetime));
    fill_hidden(&mut ty, &lifetime);
    ty
}

pub fn is_elided(lifetime: &Lifetime) -> bool {
    lifetime.ident == "_"
}

pub fn generated(name: &str, index: usize) -> Lifetime {
    Lifetime::new(&format!("'__{name}{index}"), Span::call_site())
}
