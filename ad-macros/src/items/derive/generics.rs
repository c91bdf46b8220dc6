//! Which bounds a generic type's impls need, and which parameters its tangent keeps.
//!
//! Bounds go on *leaves*: the parts of field types that depend on a generic parameter, such as `T`
//! or `Vector3<T>`. A part that mentions the deriving type is split further, since a bound on it
//! would be circular.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{GenericParam, Lifetime, Type};

use super::model::Model;
use crate::types::mentions;

/// What to do with a part such as `View<'a, T>`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Borrowing {
    IsLeaf,
    /// A bound on it would hide that its tangent is that of `View<'static, T>`.
    IsSplit,
}

/// Types have no `==` without a feature of syn's that is slow to compile.
pub fn same_type(a: &Type, b: &Type) -> bool {
    a.to_token_stream().to_string() == b.to_token_stream().to_string()
}

/// The name of a type or const parameter.
fn name_of(parameter: &GenericParam) -> Option<&Ident> {
    match parameter {
        GenericParam::Type(parameter) => Some(&parameter.ident),
        GenericParam::Const(parameter) => Some(&parameter.ident),
        GenericParam::Lifetime(_) => None,
    }
}

/// A part of a field's type that is not looked into.
pub enum Part {
    Leaf,
    /// The deriving type itself.
    Recursion,
}

struct Parts<'a, F> {
    model: &'a Model,
    borrowing: Borrowing,
    found: F,
}

impl<F: FnMut(Part, &mut Type)> VisitMut for Parts<'_, F> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let model = self.model;
        if !model.is_generic(ty) {
            return;
        }
        let Type::Path(path) = ty else {
            return visit_mut::visit_type_mut(self, ty);
        };
        // A lone `N` among generic arguments parses as a type.
        if model
            .generics
            .const_params()
            .any(|parameter| path.path.is_ident(&parameter.ident))
        {
            return;
        }
        if same_type(ty, &model.ty) {
            return (self.found)(Part::Recursion, ty);
        }
        let borrows = !same_type(ty, &model.without_lifetimes(ty));
        if mentions(ty, &model.name) || (borrows && self.borrowing == Borrowing::IsSplit) {
            visit_mut::visit_type_mut(self, ty);
        } else {
            (self.found)(Part::Leaf, ty);
        }
    }
}

struct MakeStatic<'a>(&'a Model);

impl VisitMut for MakeStatic<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if self
            .0
            .generics
            .lifetimes()
            .any(|declared| declared.lifetime == *lifetime)
        {
            *lifetime = Lifetime::new("'static", lifetime.span());
        }
    }
}

/// The generics of the tangent: those of the type, less lifetimes and what only skipped fields use.
/// Each list has a comma after every item.
pub struct TangentGenerics {
    pub parameters: TokenStream,
    pub arguments: TokenStream,
    pub bounds: TokenStream,
}

impl Model {
    /// Whether `ty` mentions a type or const parameter.
    pub fn is_generic(&self, ty: &Type) -> bool {
        (self.generics.params.iter().filter_map(name_of)).any(|name| mentions(ty, name))
    }

    pub fn without_lifetimes(&self, ty: &Type) -> Type {
        let mut ty = ty.clone();
        MakeStatic(self).visit_type_mut(&mut ty);
        ty
    }

    /// `ty`, after `found` has seen and perhaps replaced each of its generic parts.
    pub fn map_parts(
        &self,
        ty: &Type,
        borrowing: Borrowing,
        found: impl FnMut(Part, &mut Type),
    ) -> Type {
        let mut ty = ty.clone();
        Parts {
            model: self,
            borrowing,
            found,
        }
        .visit_type_mut(&mut ty);
        ty
    }

    /// The distinct leaves of the active fields.
    pub fn leaves(&self, borrowing: Borrowing) -> Vec<Type> {
        let mut leaves = Vec::new();
        for field in self.active_fields() {
            self.map_parts(&field.ty, borrowing, |part, ty| {
                if matches!(part, Part::Leaf) && !leaves.iter().any(|leaf| same_type(leaf, ty)) {
                    leaves.push(ty.clone());
                }
            });
        }
        leaves
    }

    fn in_tangent(&self, name: &Ident) -> bool {
        self.active_fields().any(|field| mentions(&field.ty, name))
    }

    /// The predicates under which the type's leaves meet `bound`.
    pub fn leaves_with(&self, bound: &TokenStream) -> TokenStream {
        let (own, leaves) = (self.bounds(), self.leaves(Borrowing::IsSplit));
        quote!(#own #(#leaves: #bound,)*)
    }

    /// The same, and those under which it has a tangent.
    pub fn bounds_with(&self, bound: &TokenStream) -> TokenStream {
        let leaves = self.leaves_with(bound);
        let names = self
            .generics
            .type_params()
            .map(|parameter| &parameter.ident);
        let kept = names.filter(|name| self.in_tangent(name));
        quote!(#leaves #(#kept: 'static,)*)
    }

    pub fn tangent_generics(&self) -> TangentGenerics {
        let names = || self.generics.params.iter().filter_map(name_of);
        let is_dropped = |name: &Ident| !self.in_tangent(name);
        let survives =
            |bound: &TokenStream| !names().any(|name| is_dropped(name) && mentions(bound, name));

        let mut generics = self.generics.clone();
        MakeStatic(self).visit_generics_mut(&mut generics);
        let (mut parameters, mut bounds) = (Vec::new(), Vec::new());
        for parameter in &generics.params {
            match parameter {
                GenericParam::Type(syn::TypeParam {
                    ident, bounds: own, ..
                }) if !is_dropped(ident) => {
                    parameters.push(quote!(#ident));
                    bounds.push(quote!(#ident: 'static));
                    bounds.extend(own.iter().map(|bound| quote!(#ident: #bound)));
                }
                GenericParam::Const(syn::ConstParam { ident, ty, .. }) if !is_dropped(ident) => {
                    parameters.push(quote!(const #ident: #ty));
                }
                _ => {}
            }
        }
        let predicates = generics
            .where_clause
            .iter()
            .flat_map(|clause| &clause.predicates);
        bounds.extend(predicates.map(ToTokens::to_token_stream));
        bounds.retain(survives);
        let leaves = self.leaves(Borrowing::IsSplit);
        let arguments = names().filter(|name| !is_dropped(name));
        TangentGenerics {
            parameters: quote!(#(#parameters,)*),
            arguments: quote!(#(#arguments,)*),
            bounds: quote!(#(#bounds,)* #(#leaves: ::ad_runtime::Differentiable,)*),
        }
    }
}
