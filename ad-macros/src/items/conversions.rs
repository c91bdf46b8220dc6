//! Generic types that are bounded by `Into` a derived type, as in `fn at(p: impl Into<Point>)`.
//!
//! Such a type keeps its own shadow, and the twin asks that its conversion has a derivative.

use proc_macro2::{Span, TokenStream};
use quote::format_ident;
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, Generics, Type, TypeParamBound, WherePredicate, parse_quote};

use super::bounds;
use super::options::Options;
use super::signature::{self, Purpose, Signature};
use crate::types;
use crate::{declarations, names};

/// Whether `ty` seems to be a type of this crate that derives `Differentiable`.
pub fn is_derived(ty: &Type) -> bool {
    let Type::Path(ty) = types::bare(ty) else {
        return false;
    };
    let last = ty.path.segments.last();
    last.is_some_and(|last| declarations::is_derived(&last.ident))
}

/// The `Point` of a bound `Into<Point>`, if that is derived.
pub fn target(bound: &TypeParamBound) -> Option<&Type> {
    let last = bounds::last_segment(bound).filter(|last| last.ident == "Into")?;
    bounds::operand_and_output(last)
        .0
        .filter(|ty| is_derived(ty))
}

/// Makes a generic parameter of each such `impl Into` that is differentiated, for bounds to name.
pub fn name_sources(written: &mut syn::Signature, options: &Options) {
    struct Namer<'a>(&'a mut Generics);

    impl VisitMut for Namer<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match ty {
                Type::ImplTrait(hidden) if hidden.bounds.iter().any(|it| target(it).is_some()) => {
                    let (name, bounds) = (
                        format_ident!("__Into{}", self.0.params.len()),
                        &hidden.bounds,
                    );
                    self.0.params.push(parse_quote!(#name: #bounds));
                    *ty = parse_quote!(#name);
                }
                _ => visit_mut::visit_type_mut(self, ty),
            }
        }
    }

    for (position, input) in written.inputs.iter_mut().enumerate() {
        let purpose = signature::purpose(&signature::parts(input, position).0, options);
        if let (FnArg::Typed(typed), false) = (input, purpose == Purpose::Constant) {
            Namer(&mut written.generics).visit_type_mut(&mut typed.ty);
        }
    }
}

/// That the conversions of the function's generic types have derivatives in `mode`.
pub fn bounds(signature: &Signature, mode: &TokenStream) -> Vec<WherePredicate> {
    let (runtime, scope) = (names::runtime(Span::call_site()), &signature.scope);
    let sources = (signature.needs.iter()).filter(|ty| types::name(ty).is_some());
    let conversions = sources.flat_map(|ty| {
        let targets = scope.bounds_of(ty).into_iter().filter_map(target);
        targets.map(move |target| (ty, target))
    });
    (conversions.map(|(ty, target)| parse_quote!(#ty: #runtime::Converts<#target, #mode>)))
        .collect()
}
