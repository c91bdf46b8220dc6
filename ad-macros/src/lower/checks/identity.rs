//! Has rustc confirm that a name means the standard item, where lowering puts its own code in
//! that item's place.
//!
//! Rust refuses a name that a glob import brings into a block if it means something else around
//! that block, and accepts it if both are the same item. So the user's item and the standard one
//! are imported under one alias, which rustc quotes in its error.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote_spanned};

use crate::lower::Lowerer;
use crate::lower::state::operand::Operand;
use crate::lower::syntax::{self, last_segment};
use crate::names;

impl Lowerer<'_> {
    /// `standard` is the path of the item that `path` must name.
    pub fn confirm_standard(&mut self, path: &syn::Path, standard: &TokenStream) {
        let mut path = path.clone();
        for segment in &mut path.segments {
            segment.arguments = syn::PathArguments::None;
            // An import must not see a variable of the same name.
            let span = segment.ident.span().resolved_at(Span::mixed_site());
            if segment.ident != "$crate" {
                segment.ident.set_span(span);
            }
        }
        // An item in the body can give the name another meaning in each block.
        let is_new = self
            .checks
            .confirmed
            .insert(path.to_token_stream().to_string());
        if !is_new && !self.is_declared_in_body(&path) {
            return;
        }
        let name = last_segment(&path);
        let here = Span::call_site().located_at(name.span());
        let alias = format!(
            "only_the_standard_{}_can_be_differentiated",
            syntax::spelling(name)
        );
        let alias = Ident::new(&alias, here);
        // A module may be called `vec` too, and need not be the standard one.
        let mention = match name == "vec" {
            true => quote_spanned!(here=> let _: ::std::vec::Vec<()> = #alias![];),
            false => quote_spanned!(here=> use #alias as _;),
        };
        let code = quote_spanned! {here=> {
            use #path as #alias;
            mod standard { use super::*; pub use #standard as #alias; }
            { use standard::*; { #mention } }
        }};
        self.builder.plain(code, here);
    }

    /// The same for what stands before the last `::` of `path`.
    pub fn confirm_qualifier(&mut self, path: &syn::ExprPath, standard: &TokenStream) {
        let segments = path.path.segments.iter().take(path.path.segments.len() - 1);
        let qualifier = syn::Path {
            leading_colon: path.path.leading_colon,
            segments: segments.cloned().collect(),
        };
        self.confirm_standard(&qualifier, standard);
    }

    /// Panics unless the full name of the function `path`, called on `operands`, has this `ending`.
    /// The macro cannot import from a library that the user may have renamed.
    pub fn confirm_library_function(
        &mut self,
        path: &syn::ExprPath,
        ending: &str,
        operands: &[Operand],
    ) {
        let here = Span::call_site().located_at(last_segment(&path.path).span());
        let (runtime, function) = (names::runtime(here), self.temporary(here));
        let arguments = operands.iter().map(|operand| &operand.tokens);
        let code = quote_spanned! {here=>
            let #function = #path;
            #runtime::assert_library_function(&#function, #ending);
        };
        self.builder.plain(code, here);
        self.check_only(&quote_spanned!(here=> #function(#(#arguments),*);), here);
    }

    /// [`confirm_standard`](Self::confirm_standard) for a macro of the standard library.
    pub fn confirm_standard_macro(&mut self, call: &syn::Macro) {
        let name = last_segment(&call.path);
        self.confirm_standard(&call.path, &quote::quote!(::std::#name));
    }
}
