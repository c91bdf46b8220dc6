//! The items that the macros are put on, and the signatures of what is generated beside them.
//!
//! Nothing here looks inside a body: that is left to [`crate::compile`].

pub mod derive;

mod aliases;
mod block;
mod bounds;
mod closure;
mod conversions;
mod custom;
mod deref;
mod entry;
mod foreign;
mod function;
mod gathering;
mod generic_operators;
mod host;
mod implied;
mod in_place;
mod inherent;
mod iterator;
mod lifetimes;
mod long_arrays;
mod long_chains;
mod module;
mod operator;
mod options;
mod query;
mod revealed;
mod root;
mod scope;
mod shadow_type;
mod signature;
mod standard;
mod storages;
mod stored;
mod streams;
mod subscript;
mod substitute;
mod traits;
mod twin;

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::visit_mut::VisitMut;
use syn::{Error, Item, Result};

use crate::configurations;
use long_chains::LongChains;
use options::Options;
use scope::Scope;
use signature::Signature;
use substitute::Parenthesise;

/// Expands `#[differentiate]`. The item is emitted whatever is wrong with it, and all errors with
/// it.
pub fn differentiate(options: TokenStream, item: TokenStream) -> TokenStream {
    // rustc reports a syntax error better than syn does.
    let Ok(mut parsed) = syn::parse2::<Item>(item.clone()) else {
        return item;
    };
    // A module hands the attribute on to its items.
    let again = |item| quote!(#[::ad_runtime::differentiate(#options)] #item);
    if !matches!(parsed, Item::Mod(_))
        && let Some(either) = configurations::each_way(&item, again)
    {
        return either;
    }
    let mut chains = LongChains::default();
    chains.visit_item_mut(&mut parsed);
    Parenthesise.visit_item_mut(&mut parsed);
    let mut errors = Vec::new();
    let options = Options::parse(options).unwrap_or_else(|error| {
        errors.push(error);
        Options::default()
    });
    if options.skip {
        let companion = query::companion(&parsed);
        return quote!(#item #companion);
    }
    if let Some(span) = options.foreign {
        return foreign::expand(parsed, &options, span);
    }
    let generated = match &mut parsed {
        Item::Fn(function) => function::expand(function, &options, &mut errors),
        Item::Impl(block) => block::expand(block, &options, &mut errors),
        Item::Trait(declaration) => Ok(traits::expand(declaration, &options, &mut errors)),
        Item::Mod(inline) => module::expand(inline, &options).map(|()| TokenStream::new()),
        other => Err(misplaced(other)),
    };
    let generated = generated.unwrap_or_else(Error::into_compile_error);
    let errors = errors.into_iter().map(Error::into_compile_error);
    chains.restorer().visit_item_mut(&mut parsed);
    quote!(#parsed #generated #(#errors)*)
}

/// Expands `differentiable!`.
pub fn differentiable(input: TokenStream) -> TokenStream {
    as_expression(input, &quote!(differentiable), closure::expand)
}

/// Expands `differentiable_fn!`.
pub fn differentiable_fn(input: TokenStream) -> TokenStream {
    as_expression(input, &quote!(differentiable_fn), stored::expand)
}

fn as_expression(
    input: TokenStream,
    name: &TokenStream,
    expand: fn(TokenStream) -> Result<TokenStream>,
) -> TokenStream {
    let again = |input| quote!({ ::ad_runtime::#name!(#input) });
    if let Some(either) = configurations::each_way(&input, again) {
        return quote!({ #either });
    }
    expand(input).unwrap_or_else(|error| {
        let errors = error.into_compile_error();
        quote!({ #errors })
    })
}

fn misplaced(item: &Item) -> Error {
    let message = match item {
        Item::Struct(_) | Item::Enum(_) => {
            "`#[differentiate]` goes on code; a type takes `#[derive(Differentiable)]`"
        }
        Item::Union(_) => {
            "a union cannot be differentiated; use an enum with `#[derive(Differentiable)]`"
        }
        _ => {
            "`#[differentiate]` goes on a function with a body, an `impl` block, a trait or an \
             inline module"
        }
    };
    Error::new(Span::call_site(), message)
}

/// The signature under `options`. If they do not fit it, the error is kept and all parameters are
/// differentiated, so that callers still find a twin.
fn signature_or_default(
    written: &syn::Signature,
    options: &Options,
    scope: &Scope,
    errors: &mut Vec<Error>,
) -> Result<Signature> {
    signature::check_kind(written)?;
    Signature::new(written, options, scope).or_else(|error| {
        errors.push(error);
        Signature::new(written, &Options::default(), scope)
    })
}

fn combine(errors: impl IntoIterator<Item = Error>) -> Result<()> {
    let combined = errors.into_iter().reduce(|mut all, error| {
        all.combine(error);
        all
    });
    combined.map_or(Ok(()), Err)
}
