//! From a type as it is declared to what lowering knows of it, and the check of its witness.

use std::rc::Rc;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Ident, Item, Type};

use super::declared::DEEPEST;
use crate::declarations::Namespace;
use crate::ir::{Record, Ty};
use crate::lower::Lowerer;
use crate::types::{self, Container};

/// Reads one declared type.
pub(super) struct Reader<'l, 's> {
    pub lowerer: &'l Lowerer<'s>,
    /// The structs that it may name, whose witnesses are at hand. The first is `Self`.
    pub known: &'l [&'l Rc<Record>],
}

impl Reader<'_, '_> {
    /// The type of `witness`, which is declared as `ty`.
    pub fn checked(&self, ty: &Type, witness: &TokenStream) -> Ty {
        let (ty, outline) = self.read(ty, witness, DEEPEST);
        if outline.to_string() != "_" {
            let check =
                quote!(let _: ::core::marker::PhantomData<#outline> = __rt::type_of(&#witness););
            self.lowerer.declared.check(check);
        }
        ty
    }

    /// Also gives as much of the type as can be named anywhere.
    fn read(&self, ty: &Type, witness: &TokenStream, depth: usize) -> (Ty, TokenStream) {
        let around = |ty, step: TokenStream, wrap: fn(Box<Ty>) -> Ty| {
            let (inner, outline) = self.read(ty, &step, depth);
            (wrap(Box::new(inner)), outline)
        };
        let element = quote!(#witness[0_usize]);
        match (Container::of(ty), types::bare(ty)) {
            (Some(Container::Vec(ty)), _) => {
                let (ty, outline) = around(ty, element, Ty::Vec);
                (ty, quote!(::std::vec::Vec<#outline>))
            }
            (Some(Container::Option(ty)), _) => {
                let (ty, outline) = around(ty, quote!(#witness.unwrap()), Ty::Option);
                (ty, quote!(::core::option::Option<#outline>))
            }
            (_, Type::Slice(slice)) => {
                let (ty, outline) = around(&slice.elem, element, Ty::Slice);
                (ty, quote!([#outline]))
            }
            (_, Type::Array(array)) => {
                let (ty, outline) = around(&array.elem, element, Ty::Array);
                (ty, quote!([#outline; _]))
            }
            (_, Type::Reference(to)) => {
                let mutability = to.mutability;
                let wrap = mutability.map_or(Ty::Shared as fn(_) -> _, |_| Ty::Unique);
                let (ty, outline) = around(&to.elem, quote!((*#witness)), wrap);
                (ty, quote!(&#mutability #outline))
            }
            (_, Type::Tuple(tuple)) => {
                let parts = std::iter::zip(&tuple.elems, (0..).map(syn::Index::from));
                let (parts, outlines): (_, Vec<_>) = parts
                    .map(|(ty, index)| self.read(ty, &quote!(#witness.#index), depth))
                    .unzip();
                (Ty::Tuple(parts), quote!((#(#outlines,)*)))
            }
            (_, ty) if let Some(name) = last_name(ty) => self.named(name, witness, depth),
            _ => (Ty::Unknown, quote!(_)),
        }
    }

    fn named(&self, name: &Ident, witness: &TokenStream, depth: usize) -> (Ty, TokenStream) {
        let lowerer = self.lowerer;
        let is_meant = |record: &&&Rc<Record>| {
            name == "Self" || record.item.ident == *name && !is_sized_by_use(&record.item)
        };
        if types::is_primitive(&syn::parse_quote!(#name)) {
            return (lowerer.named_type(name), quote!(::core::primitive::#name));
        } else if let Some(&record) = self.known.iter().find(is_meant) {
            // A witness of its own would grow with each step of a formula.
            let own = &record.witness;
            lowerer.declared.check(quote!(let _ = [#own, #witness];));
            return (Ty::Struct(Rc::clone(record)), quote!(_));
        }
        match lowerer.declaration(Namespace::Types, name).as_deref() {
            Some(Item::Type(alias)) if depth > 0 && alias.generics.params.is_empty() => {
                self.read(&alias.ty, witness, depth - 1)
            }
            Some(Item::Struct(item)) if item.generics.type_params().next().is_none() => {
                let record = Record {
                    item: item.clone(),
                    witness: witness.clone(),
                    holds_floats: lowerer.holds_floats(name, DEEPEST),
                };
                (Ty::Struct(Rc::new(record)), quote!(_))
            }
            _ => (Ty::Unknown, quote!(_)),
        }
    }
}

/// The name of a type that has no generic arguments but lifetimes.
pub fn plain_name(ty: &Type) -> Option<&Ident> {
    let Type::Path(path) = ty else { return None };
    let is_lifetime = |it| matches!(it, &syn::GenericArgument::Lifetime(_));
    let is_plain = match &path.path.segments.first()?.arguments {
        syn::PathArguments::AngleBracketed(given) => given.args.iter().all(is_lifetime),
        other => other.is_none(),
    };
    last_name(ty).filter(|_| is_plain)
}

/// The name of a type that is not written as a path, whatever its generic arguments are.
pub(super) fn last_name(ty: &Type) -> Option<&Ident> {
    let Type::Path(path) = ty else { return None };
    let segment = path.path.segments.first()?;
    (path.qself.is_none() && path.path.segments.len() == 1).then_some(&segment.ident)
}

/// Whether the struct's name alone leaves its type open.
pub(super) fn is_sized_by_use(item: &syn::ItemStruct) -> bool {
    item.generics.const_params().next().is_some()
}
