//! Moving a written type to a place where its lifetimes cannot be left out.
//!
//! A path can hide a lifetime (`Spline` for `Spline<'a>`), and a macro cannot tell. So paths go
//! through the elision rule of a function pointer: in `fn(&'x ()) -> Spline` it is `Spline<'x>`.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use syn::visit_mut::{self, VisitMut};
use syn::{Lifetime, ParenthesizedGenericArguments, Type, TypeFnPtr, TypeReference, parse_quote};

use crate::names;
use crate::types::{self, Container};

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
                    *ty = unelided(ty, self.0);
                }
                Type::FnPtr(_) | Type::TraitObject(_) | Type::ImplTrait(_) => {}
                _ => visit_mut::visit_type_mut(self, ty),
            }
        }
    }

    Fill(lifetime).visit_type_mut(ty);
}

/// `ty` as a whole, with `lifetime` for any that it hides.
pub fn unelided(ty: &Type, lifetime: &Lifetime) -> Type {
    let runtime = names::runtime(Span::call_site());
    parse_quote!(#runtime::Unelided<fn(&#lifetime ()) -> ::core::marker::PhantomData<#ty>>)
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

/// The names of the lifetimes among `tokens`.
pub fn mentioned(tokens: TokenStream) -> Vec<Ident> {
    let mut names = Vec::new();
    rewrite(tokens, &mut |name| {
        names.push(name.clone());
        name
    });
    names
}

/// What stands for the lifetime `name` under a `for<..>`, which may not shadow it.
pub fn bound_for(name: &Ident) -> Lifetime {
    Lifetime::new(
        &format!("'for_{}", name.to_string().trim_start_matches('_')),
        Span::call_site(),
    )
}

/// `tokens` as they are written under a `for<..>` of the lifetimes with these `names`.
pub fn quantified(tokens: TokenStream, names: &[Ident]) -> TokenStream {
    rewrite(tokens, &mut |name| match names.contains(&name) {
        true => bound_for(&name).ident,
        false => name,
    })
}

fn rewrite(tokens: TokenStream, rename: &mut dyn FnMut(Ident) -> Ident) -> TokenStream {
    let mut is_lifetime = false;
    let tokens = tokens.into_iter().map(|token| {
        let is_quote = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        match (std::mem::replace(&mut is_lifetime, is_quote), token) {
            (true, TokenTree::Ident(name)) => rename(name).into(),
            (_, TokenTree::Group(group)) => TokenTree::from(Group::new(
                group.delimiter(),
                rewrite(group.stream(), rename),
            )),
            (_, token) => token,
        }
    });
    tokens.collect()
}
