//! Which generic types keep their own shadow in a twin, rather than hide in an `Opaque`.

use quote::{format_ident, quote};
use syn::visit::{self, Visit};
use syn::{Expr, Ident, Item, Pat, ReturnType, parse_quote};

use super::bounds::Kind;
use super::options::Options;
use super::scope::Scope;
use super::signature::{Purpose, parts, purpose};
use super::{conversions, generic_operators};
use crate::declarations::{self, Namespace};
use crate::types;

/// A parameter that may be differentiated.
struct Varying {
    ty: syn::Type,
    is_stored: bool,
    is_mutable: bool,
}

/// The generic types that an `Opaque` cannot stand for: it can be a receiver, but cannot become an
/// argument or a result of the type again.
pub fn revealed(written: &syn::Signature, options: &Options, scope: &Scope) -> Vec<Ident> {
    let inputs = written
        .inputs
        .iter()
        .enumerate()
        .map(|(position, input)| parts(input, position));
    let varying = inputs.filter(|(name, ..)| purpose(name, options) != Purpose::Constant);
    let varying = Vec::from_iter(varying.map(|(name, pattern, ty)| {
        let ty = scope.resolve(&ty);
        let is_mut = matches!(pattern, Pat::Ident(it) if it.mutability.is_some());
        Varying {
            is_stored: scope.uses.stored.contains(&name),
            is_mutable: is_mut || types::is_unique_reference(&ty),
            ty,
        }
    }));
    // Its elements must keep their slots, which hiding each of them would not do.
    let is_in_mutable_container =
        |name: &Ident| (varying.iter()).any(|it| it.is_mutable && types::holds(&it.ty, name));
    let output = match &written.output {
        ReturnType::Default => None,
        ReturnType::Type(_, ty) => Some(scope.resolve(ty)),
    };
    let may_be_unsized = |name: &Ident| {
        let ty = parse_quote!(#name);
        let bounds = scope.bounds_of(&ty);
        types::mentions(&quote!(#(#bounds)*), &format_ident!("Sized"))
    };
    let names = scope
        .generics
        .type_params()
        .map(|parameter| parameter.ident.clone());
    // A closure's shadow names those of its arguments and result, and cannot be converted.
    let is_in_closure = |name: &Ident| {
        varying.iter().map(|it| scope.bounds_of(types::referent(&it.ty))).any(|bounds| {
        matches!(Kind::of(bounds), Kind::Closure(signature) if types::mentions(signature, name))
    })
    };
    let is_reused = |name: &Ident| {
        let mentioning = || varying.iter().filter(|it| types::mentions(&it.ty, name));
        types::mentions(&output, name)
            || mentioning().any(|it| it.is_stored)
            || generic_operators::has_any(&scope.bounds_of(&parse_quote!(#name)))
            || is_in_closure(name)
            || is_in_mutable_container(name)
            || mentioning().count() > 1
    };
    // A trait hides `self` as a whole, and cannot hide a part of a derived type.
    let is_a_part = |name: &Ident| {
        let is_in_self = scope
            .self_type
            .as_ref()
            .is_some_and(|ty| types::holds(ty, name));
        is_in_self || types::is_argument_in(&written.output, name)
    };
    let is_converted = |name: &Ident| {
        let ty = parse_quote!(#name);
        (scope.bounds_of(&ty).into_iter()).any(|bound| conversions::target(bound).is_some())
    };
    let is_revealed = |name: &Ident| {
        let is_kept = match scope.is_virtual {
            true => is_a_part(name),
            false => is_reused(name),
        };
        is_kept || is_converted(name)
    };
    names
        .filter(|name| !may_be_unsized(name) && is_revealed(name))
        .collect()
}

/// What a body does that its signature does not show.
#[derive(Clone, Default)]
pub struct Uses {
    /// The variables that it moves into a generic struct or enum of this crate, by a literal or by
    /// one of that type's functions.
    pub stored: Vec<Ident>,
    /// The names of the methods and functions that it calls.
    pub called: Vec<Ident>,
}

impl Uses {
    pub fn of(body: &syn::Block) -> Self {
        let mut uses = Self::default();
        uses.visit_block(body);
        uses
    }

    fn note_stored<'a>(&mut self, path: &syn::Path, parts: impl Iterator<Item = &'a Expr>) {
        let names = parts.filter_map(|part| match part {
            Expr::Path(part) => part.path.get_ident().cloned(),
            _ => None,
        });
        let is_generic = |segment: &syn::PathSegment| {
            let is_type = segment.ident.to_string().starts_with(char::is_uppercase);
            match is_type.then(|| declarations::find(Namespace::Types, &segment.ident)) {
                Some(Some(Item::Struct(item))) => item.generics.type_params().count() > 0,
                Some(Some(Item::Enum(item))) => item.generics.type_params().count() > 0,
                _ => false,
            }
        };
        let names: Vec<_> = names.collect();
        if !names.is_empty() && path.segments.iter().any(is_generic) {
            self.stored.extend(names);
        }
    }
}

impl Visit<'_> for Uses {
    fn visit_expr(&mut self, expr: &Expr) {
        for expr in crate::lower::terms(expr) {
            match expr {
                Expr::Struct(it) => self.note_stored(&it.path, it.fields.iter().map(|it| &it.expr)),
                Expr::MethodCall(call) => self.called.push(call.method.clone()),
                Expr::Call(call) if let Expr::Path(function) = &*call.func => {
                    self.note_stored(&function.path, call.args.iter());
                    let last = function.path.segments.last();
                    self.called.extend(last.map(|it| it.ident.clone()));
                }
                _ => {}
            }
            visit::visit_expr(self, expr);
        }
    }
}
