//! The compiler behind `ad-runtime`. Use the macros through that crate.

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
