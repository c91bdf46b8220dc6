//! A home for the twin of a method in a trait's impl, which cannot hold methods of its own.
//!
//! The twin goes in a private trait with one impl, so that `self` and `Self` keep their meaning.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{FnArg, GenericParam, Generics, ItemImpl, Pat, Path, Type};

use super::signature;
use super::twin::{Pullback, Twin};
use crate::names;
use crate::types;

pub struct Host {
    /// The trait and its impl.
    pub items: TokenStream,
    /// The trait with its arguments, for an expression.
    bound: TokenStream,
    /// The method's own generic arguments.
    arguments: Vec<TokenStream>,
}

fn method_name() -> Ident {
    format_ident!("__twin")
}

impl Host {
    /// For a method of `block`.
    pub fn in_impl(block: &ItemImpl, twin: &mut Twin) -> Self {
        let (generics, arguments, bounds) = block.generics.split_for_impl();
        let (self_type, (declaration, definition)) = (&block.self_ty, halves(twin));
        let mentions_self = types::mentions(&twin.signature.written, &format_ident!("Self"));
        let sized = (mentions_self && is_sized(block)).then(|| quote!(: ::core::marker::Sized));
        let import = block.trait_.as_ref().map(|(path, _)| import(path));
        let items = quote! {
            #import
            trait __Twin #generics #sized #bounds { #declaration; }
            impl #generics __Twin #arguments for #self_type #bounds { #[inline] #definition }
        };
        Self::new(items, &block.generics, twin)
    }

    /// For a provided method of the trait `name`.
    pub fn in_trait(name: &Ident, generics: &Generics, twin: &mut Twin) -> Self {
        let (declared, arguments, bounds) = generics.split_for_impl();
        let (declaration, definition) = halves(twin);
        let mut blanket = generics.clone();
        blanket
            .params
            .push(syn::parse_quote!(__Self: #name #arguments + ?::core::marker::Sized));
        let (blanket, ..) = blanket.split_for_impl();
        let items = quote! {
            trait __Twin #declared: #name #arguments #bounds { #declaration; }
            impl #blanket __Twin #arguments for __Self #bounds { #[inline] #definition }
        };
        Self::new(items, generics, twin)
    }

    fn new(items: TokenStream, generics: &Generics, twin: &Twin) -> Self {
        let lifetimes = generics.lifetimes().map(|_| quote!('_));
        let others = signature::generic_arguments(generics);
        let bound = quote!(__Twin<#(#lifetimes,)* #(#others),*>);
        Self {
            items,
            bound,
            arguments: twin.signature.generic_arguments(),
        }
    }

    /// The path of the twin, whose generic arguments are left to inference.
    pub fn path(&self, self_type: &TokenStream) -> TokenStream {
        let (bound, name) = (&self.bound, method_name());
        quote!(<#self_type as #bound>::#name)
    }

    /// The same with those arguments.
    pub fn twin(&self, self_type: &TokenStream, mode: &TokenStream) -> TokenStream {
        let (path, arguments) = (self.path(self_type), &self.arguments);
        quote!(#path::<#(#arguments,)* #mode>)
    }
}

/// The twin's declaration and definition.
fn halves(twin: &mut Twin) -> (syn::Signature, TokenStream) {
    if twin.pullback == Pullback::Inline {
        twin.pullback = Pullback::Captures;
    }
    let mut declaration = twin.declare(&method_name());
    make_immutable(&mut declaration);
    (declaration, twin.define(&method_name()))
}

/// Takes `mut` off the parameters, for a function that only passes them on or has no body.
pub fn make_immutable(signature: &mut syn::Signature) {
    for input in &mut signature.inputs {
        match input {
            FnArg::Receiver(receiver) => receiver.mutability = None,
            FnArg::Typed(typed) => {
                if let Pat::Ident(binding) = &mut *typed.pat {
                    binding.mutability = None;
                }
            }
        }
    }
}

/// Whether nothing in the header of `block` says that `Self` may be unsized.
pub fn is_sized(block: &ItemImpl) -> bool {
    let is_relaxed = |name: &Ident| {
        let sized = format_ident!("Sized");
        let is_it = |parameter: &GenericParam| {
            matches!(
                parameter, GenericParam::Type(ty) if ty.ident == *name
            )
        };
        block.generics.params.iter().any(is_it)
            && (types::mentions(&block.generics, &sized)
                || types::mentions(&block.generics.where_clause, &sized))
    };
    !matches!(
        types::bare(&block.self_ty),
        Type::Slice(_) | Type::TraitObject(_)
    ) && !types::name(&block.self_ty).is_some_and(|name| name == "str" || is_relaxed(name))
}

/// Brings a trait's methods into scope, as they are inside its impl.
pub fn import(path: &Path) -> TokenStream {
    let path = names::importable(path);
    quote!(use #path as _;)
}
