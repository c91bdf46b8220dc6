//! nalgebra's `stack!`, as a matrix of constants that the blocks are then copied into.

use proc_macro2::{TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::{Expr, Macro};

use super::list;
use crate::names;

const CONSTANT: &str = "__constant";

/// Whether this is the call that [`expansion`] leaves.
pub fn is_expanded(call: &Macro) -> bool {
    let mut tokens = call.tokens.clone().into_iter();
    tokens.any(
        |token| matches!(token, TokenTree::Ident(name) if name.to_string().starts_with(CONSTANT)),
    )
}

/// `None` unless the rows are lists of one length.
pub fn expansion(call: &Macro) -> Option<TokenStream> {
    let rows = rows_of(call)?;
    let (path, span) = (&call.path, call.bang_token.span);
    let name = |kind: &str, (i, j): (usize, usize)| names::local(&format!("{kind}_{i}_{j}"));
    let is_block = |&(i, j): &(usize, usize)| !matches!(rows[i][j], Expr::Lit(_));
    let (height, width) = (rows.len(), rows[0].len());
    let blocks: Vec<_> = (0..height)
        .flat_map(|i| (0..width).map(move |j| (i, j)))
        .filter(is_block)
        .collect();

    let bindings = blocks.iter().map(|&at| {
        let (block, constant, value) = (name("block", at), name(CONSTANT, at), &rows[at.0][at.1]);
        quote_spanned! {span=>
            let #block = &(#value);
            let #constant = ::ad_runtime::stop_gradient(#block);
        }
    });
    let constants = (0..height).map(|i| {
        let cells = (0..width).map(|j| match name(CONSTANT, (i, j)) {
            constant if is_block(&(i, j)) => quote!(#constant),
            _ => quote!(0),
        });
        quote!(#(#cells),*)
    });
    let whole = names::local("stacked");
    let copies = blocks.iter().map(|&at| {
        let first = |test: &dyn Fn(usize, usize) -> bool| {
            let found = blocks.iter().find(|at| test(at.0, at.1));
            found.map(|&at| name(CONSTANT, at))
        };
        let above = (0..at.0).filter_map(|row| first(&|i, _| i == row));
        let before = (0..at.1).filter_map(|col| first(&|_, j| j == col));
        let (block, constant) = (name("block", at), name(CONSTANT, at));
        let corner = quote_spanned!(span=> (0 #(+ #above.nrows())*, 0 #(+ #before.ncols())*));
        quote_spanned!(span=> #whole.view_mut(#corner, #constant.shape()).copy_from(#block);)
    });
    Some(quote_spanned!(span=>
        { #(#bindings)* let mut #whole = #path![#(#constants);*]; #(#copies)* #whole }
    ))
}

/// The entries of one of nalgebra's macros, if there are some, and as many in each row.
pub fn rows_of(call: &Macro) -> Option<Vec<Vec<Expr>>> {
    let tokens: Vec<_> = call.tokens.clone().into_iter().collect();
    let rows = tokens
        .split(|token| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ';'))
        .filter(|row| !row.is_empty());
    let rows: Vec<_> = rows
        .map(|row| list(row.iter().cloned().collect()))
        .collect::<Option<_>>()?;
    let width = rows.first()?.len();
    rows.iter().all(|row| row.len() == width).then_some(rows)
}
