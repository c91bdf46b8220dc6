//! An `impl` block. What its methods become depends on the trait, if there is one.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Error, ImplItem, ItemImpl, Result, Visibility};

use super::options::Options;
use super::scope::Scope;
use super::signature;
use super::twin::{self, Twin};
use crate::names;

/// A function of the block that is differentiated.
pub struct Method {
    pub twin: Twin,
    /// The attributes that its twins share.
    pub attributes: TokenStream,
    pub visibility: Visibility,
}

pub fn expand(
    block: &mut ItemImpl,
    options: &Options,
    errors: &mut Vec<Error>,
) -> Result<TokenStream> {
    errors.extend(options.check_for_block("`impl` block").err());
    let methods = methods(block, options, errors);
    match &block.trait_ {
        None => Ok(inherent(block, &methods)),
        Some((path, _)) => Err(Error::new_spanned(
            path,
            "impls of traits cannot be differentiated yet",
        )),
    }
}

/// The options of a function inside an annotated block, or `None` if it stays plain.
pub fn options_within(
    attributes: &mut Vec<Attribute>,
    signature: &syn::Signature,
    outer: &Options,
    errors: &mut Vec<Error>,
) -> Option<Options> {
    let own = Options::take(attributes).unwrap_or_else(|error| {
        errors.push(error);
        None
    });
    if own.is_none() && signature::check_kind(signature).is_err() {
        return None;
    }
    let mut options = own.unwrap_or_default();
    options.without.extend(outer.without.iter().cloned());
    (!options.skip).then_some(options)
}

fn methods(block: &mut ItemImpl, outer: &Options, errors: &mut Vec<Error>) -> Vec<Method> {
    let (scope, mut methods) = (Scope::of_impl(block), Vec::new());
    for item in &mut block.items {
        let ImplItem::Fn(function) = item else {
            continue;
        };
        let Some(options) = options_within(&mut function.attrs, &function.sig, outer, errors)
        else {
            continue;
        };
        match super::signature_or_default(&function.sig, &options, &scope, errors) {
            Err(error) => errors.push(error),
            Ok(signature) => methods.push(Method {
                twin: Twin::new(signature, &function.block, &options, errors),
                attributes: twin::inherited(&function.attrs),
                visibility: function.vis.clone(),
            }),
        }
    }
    methods
}

/// The twins of `methods`, in an inherent `impl` block of their own.
pub fn inherent(block: &ItemImpl, methods: &[Method]) -> TokenStream {
    let twins = methods.iter().map(
        |Method {
             twin,
             attributes,
             visibility,
         }| {
            let definition = twin.define(&names::twin(twin.signature.name()));
            let items = [definition]
                .into_iter()
                .chain(twin::how(&twin.signature.written));
            quote!(#(#attributes #[doc(hidden)] #[inline] #visibility #items)*)
        },
    );
    let (generics, _, bounds) = block.generics.split_for_impl();
    let (allow, inherited, self_type) = (
        twin::allow_lints(),
        twin::inherited(&block.attrs),
        &block.self_ty,
    );
    quote! {
        #inherited
        #allow
        impl #generics #self_type #bounds { #(#twins)* }
    }
}
