//! The names that separately generated pieces of code agree on.

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote_spanned};
use syn::ext::IdentExt;

/// How many parameters the answer of [`how`] describes: the longest tuple that has a `Default`.
pub const MOST_OFFERED: usize = 12;

/// The runtime's hidden module. Errors about what it holds are reported at `span`.
pub fn runtime(span: Span) -> TokenStream {
    quote_spanned!(span=> ::ad_runtime::__private)
}

/// A local of generated code, which no name of the user's can reach.
pub fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// The differentiated form of a method or associated function. rustc may quote the name.
pub fn twin(name: &Ident) -> Ident {
    format_ident!("_derivative_of_{}", name.unraw(), span = name.span())
}

/// Whether `path::name(..)` is taken for an entry point of a companion, which has a twin.
pub fn is_nested_entry_point(name: &Ident) -> bool {
    name == "grad" || name == "value_and_grad" || name == "jvp"
}

/// The method that says how a twin takes its receiver.
pub fn how(name: &Ident) -> Ident {
    format_ident!("_derivative_for_{}", name.unraw(), span = name.span())
}

/// The constant beside the twin of an inherent method.
pub fn has_inherent_twin(name: &Ident) -> Ident {
    format_ident!("__has_twin_{}", name.unraw())
}

/// The twin of a free function, on its companion.
pub fn forward(arity: usize, span: Span) -> Ident {
    format_ident!("__forward{}", arity, span = span)
}

/// A name as a constant generic argument: the same hash as the runtime's `key`.
pub fn key(name: &str) -> Literal {
    let hash = name.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    });
    Literal::u64_unsuffixed(hash | 1 << 63)
}

/// The key of a field: its position, or the hash of its name.
pub fn member_key(member: &syn::Member) -> Literal {
    match member {
        syn::Member::Named(name) => key(&name.unraw().to_string()),
        syn::Member::Unnamed(index) => Literal::u64_unsuffixed(index.index.into()),
    }
}
