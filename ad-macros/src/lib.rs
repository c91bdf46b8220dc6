//! The compiler behind `ad-runtime`. Use the macros through that crate.

mod items;
mod names;
mod rules;

use proc_macro::TokenStream;

/// Declares the runtime's own derivative rules. Not part of the public interface.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn rules(options: TokenStream, item: TokenStream) -> TokenStream {
    rules::expand(options.into(), item.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Makes a struct or enum differentiable, and declares its tangent type, `NameTangent`.
///
/// The tangent has the same fields and variants, each holding its own tangent. A field marked
/// `#[differentiable(skip)]` is a constant of any type, and is left out.
#[proc_macro_derive(Differentiable, attributes(differentiable))]
pub fn derive_differentiable(item: TokenStream) -> TokenStream {
    items::derive::expand(item.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
