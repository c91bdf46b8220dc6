//! What a twin must know of nalgebra's generic storages and dimensions: whether a matrix is small.

use proc_macro2::Span;
use quote::format_ident;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{
    FnArg, GenericArgument, Generics, Path, PathArguments, Type, TypeParamBound, WherePredicate,
    parse_quote,
};

use super::bounds;
use super::scope::Scope;
use crate::names;
use crate::types;

const STORAGES: &[&str] = &["Storage", "StorageMut", "RawStorage", "RawStorageMut"];
/// The bounds that make a generic float an entry of a matrix.
const ENTRIES: &[&str] = &[
    "RealField",
    "ComplexField",
    "SimdRealField",
    "SimdComplexField",
    "Scalar",
];
/// How the names start that [`name_storages`] gives.
const NAMED: &str = "__Storage";

/// The type arguments of a path that ends in one of these names.
fn arguments<'a>(path: &'a Path, names: &[&str]) -> Option<Vec<&'a Type>> {
    let last = path.segments.last()?;
    let given = match &last.arguments {
        PathArguments::AngleBracketed(given) => Some(&given.args),
        _ => None,
    };
    let types = given.into_iter().flatten().filter_map(|given| match given {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    });
    types::is_any(&last.ident, names).then(|| types.collect())
}

fn bound_arguments<'a>(bound: &'a TypeParamBound, names: &[&str]) -> Option<Vec<&'a Type>> {
    match bound {
        TypeParamBound::Trait(bound) => arguments(&bound.path, names),
        _ => None,
    }
}

/// Whether one of the bounds is like `Storage<T, R, C>`.
fn is_storage<'a>(bounds: impl IntoIterator<Item = &'a TypeParamBound>) -> bool {
    let mut given = (bounds.into_iter()).filter_map(|bound| bound_arguments(bound, STORAGES));
    given.any(|given| given.len() > 1)
}

/// The rows and columns in each storage, allocator and view that is visited. Strides are
/// dimensions too, but nothing can be asked of them.
#[derive(Default)]
struct Shapes<'a>(Vec<&'a Type>);

impl<'a> Visit<'a> for Shapes<'a> {
    fn visit_path(&mut self, path: &'a Path) {
        for (names, positions) in [
            (&["Allocator"][..], 0..2),
            (STORAGES, 1..3),
            (&["MatrixView", "MatrixViewMut"], 1..3),
            (&["VectorView", "VectorViewMut"], 1..2),
        ] {
            let given = arguments(path, names).unwrap_or_default();
            self.0
                .extend(positions.filter_map(|position| given.get(position)));
        }
        visit::visit_path(self, path);
    }
}

/// Says of each `impl Storage` among the parameters that its kind is known. Behind a `&mut` it
/// becomes a generic parameter, since the shadow there must be the caller's own.
pub fn name_storages(written: &syn::Signature) -> syn::Signature {
    struct Namer<'a> {
        generics: &'a mut Generics,
        is_written: bool,
    }

    impl VisitMut for Namer<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            let is_written = self.is_written || types::is_unique_reference(ty);
            let outer = std::mem::replace(&mut self.is_written, is_written);
            visit_mut::visit_type_mut(self, ty);
            self.is_written = outer;
            let Type::ImplTrait(hidden) = ty else { return };
            if !is_storage(&hidden.bounds) {
                return;
            }
            let (runtime, bounds) = (names::runtime(Span::call_site()), &mut hidden.bounds);
            if is_written {
                let name = format_ident!("{NAMED}{}", self.generics.params.len());
                self.generics.params.push(parse_quote!(#name: #bounds));
                *ty = parse_quote!(#name);
            } else {
                bounds.push(parse_quote!(#runtime::Stored));
            }
        }
    }

    let mut named = written.clone();
    for input in &mut named.inputs {
        if let FnArg::Typed(typed) = input {
            let (generics, is_written) = (&mut named.generics, false);
            Namer {
                generics,
                is_written,
            }
            .visit_type_mut(&mut typed.ty);
        }
    }
    named
}

/// The bounds that give a kind to each matrix that a function can name.
pub fn bounds(scope: &Scope, scalars: &[Type], written: &syn::Signature) -> Vec<WherePredicate> {
    let (runtime, generics) = (names::runtime(Span::call_site()), &scope.generics);
    let parameters: Vec<Type> = (generics.type_params().map(|given| &given.ident))
        .map(|name| parse_quote!(#name))
        .collect();
    let storages = parameters
        .iter()
        .filter(|ty| is_storage(scope.bounds_of(ty)));
    let mut predicates: Vec<WherePredicate> = storages
        .map(|ty| parse_quote!(#ty: #runtime::Stored))
        .collect();

    let is_entry = |ty: &&Type| {
        (scope.bounds_of(ty).iter()).any(|bound| bound_arguments(bound, ENTRIES).is_some())
    };
    let widths: [Type; 2] = [parse_quote!(f64), parse_quote!(f32)];
    for (allocator, bound) in generic_allocators(generics) {
        for entry in scalars.iter().filter(is_entry).chain(&widths) {
            predicates.push(parse_quote!(<#allocator as #bound>::Buffer<#entry>: #runtime::Stored));
        }
    }

    let mut shapes = Shapes::default();
    shapes.visit_generics(generics);
    shapes.visit_signature(written);
    let is_dimension = |ty: &&Type| bounds::only_arranges(scope.bounds_of(ty));
    let dimensions = || {
        parameters
            .iter()
            .filter(is_dimension)
            .filter_map(types::name)
    };
    let sizes = (shapes.0.iter()).filter(|ty| dimensions().any(|name| types::mentions(ty, name)));
    predicates.extend(sizes.map(|ty| -> WherePredicate { parse_quote!(#ty: #runtime::Size) }));
    predicates
}

/// The two sides of each `DefaultAllocator: Allocator<R, C>` that hides which storage it gives.
fn generic_allocators(generics: &Generics) -> Vec<(&Type, &TypeParamBound)> {
    let is_generic = |bound: &&TypeParamBound| {
        let constants = generics.const_params().map(|given| &given.ident);
        let mut names = generics
            .type_params()
            .map(|given| &given.ident)
            .chain(constants);
        bound_arguments(bound, &["Allocator"]).is_some()
            && names.any(|name| types::mentions(bound, name))
    };
    let mut found = Vec::new();
    for predicate in generics
        .where_clause
        .iter()
        .flat_map(|clause| &clause.predicates)
    {
        if let WherePredicate::Type(predicate) = predicate
            && types::mentions(&predicate.bounded_ty, &format_ident!("DefaultAllocator"))
        {
            let bounds = predicate.bounds.iter().filter(is_generic);
            found.extend(bounds.map(|bound| (&predicate.bounded_ty, bound)));
        }
    }
    found
}
