//! Cuts a long chain of operators or method calls, as algebra systems write, into statements.
//!
//! `a + b + c + ..` is a tree as deep as it is long, and everything that walks it recurses. So
//! before anything else does, it becomes `{ let t = a + ..; let t = t + ..; t + .. }`. The item
//! that is emitted gets its own chains back.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, Pat, Stmt, parse_quote_spanned};

use super::substitute::Parenthesise;

/// A chain of at most this many links is left as it is.
const LONGEST: usize = 48;
const LINKS_IN_A_STATEMENT: usize = 16;
const PREFIX: &str = "__chain";

/// The chains that were cut, as they were written.
#[derive(Default)]
pub struct LongChains(Vec<TokenStream>);

/// What `expr` applies its operator or its method to.
fn start_of(expr: &mut Expr) -> Option<&mut Expr> {
    match expr {
        Expr::MethodCall(call) => Some(&mut call.receiver),
        // A `let` would take a link of `a && let b = c` out of its condition.
        Expr::Binary(binary) if matches!(binary.op, BinOp::And(_)) => None,
        Expr::Binary(binary) => Some(&mut binary.left),
        _ => None,
    }
}

fn is_long(mut expr: &mut Expr) -> bool {
    for _ in 0..=LONGEST {
        match start_of(expr) {
            Some(start) => expr = start,
            None => return false,
        }
    }
    true
}

fn nothing() -> Expr {
    Expr::Verbatim(TokenStream::new())
}

impl LongChains {
    fn cut(&mut self, mut chain: Expr) -> Expr {
        let mut links = Vec::new();
        while let Some(start) = start_of(&mut chain) {
            let start = std::mem::replace(start, nothing());
            links.push(std::mem::replace(&mut chain, start));
        }
        links.push(chain);
        let mut written = TokenStream::new();
        for link in links.iter_mut().rev() {
            visit_mut::visit_expr_mut(self, link);
            Parenthesise.visit_expr_mut(link);
            let mut link = link.clone();
            self.restorer().visit_expr_mut(&mut link);
            link.to_tokens(&mut written);
        }
        let number = self.0.len();
        self.0.push(written);

        let mut value = links.pop().expect("pushed above");
        let (mut statements, mut length) = (Vec::<Stmt>::new(), 0);
        while let Some(mut link) = links.pop() {
            let span = span_of_link(&link);
            if length >= LINKS_IN_A_STATEMENT && !borrows_its_start(&link) {
                let name = format_ident!(
                    "{PREFIX}{number}",
                    span = Span::mixed_site().located_at(span)
                );
                statements.push(parse_quote_spanned!(span=> let #name = #value;));
                (value, length) = (parse_quote_spanned!(span=> #name), 0);
            }
            *start_of(&mut link).expect("it had one") = value;
            (value, length) = (link, length + 1);
        }
        parse_quote_spanned!(value.span()=> { #(#statements)* #value })
    }

    /// A visitor that puts the chains back.
    pub fn restorer(&self) -> impl VisitMut {
        Restorer(&self.0)
    }
}

fn span_of_link(link: &Expr) -> Span {
    match link {
        Expr::MethodCall(call) => call.method.span(),
        Expr::Binary(binary) => binary.op.span(),
        other => other.span(),
    }
}

/// `place += ..` needs its place, and not a copy.
fn borrows_its_start(link: &Expr) -> bool {
    matches!(link, Expr::Binary(binary) if binary.op.to_token_stream().to_string().ends_with('='))
}

impl VisitMut for LongChains {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if is_long(expr) {
            *expr = self.cut(std::mem::replace(expr, nothing()));
        } else {
            visit_mut::visit_expr_mut(self, expr);
        }
    }
}

struct Restorer<'a>(&'a [TokenStream]);

impl VisitMut for Restorer<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match first_variable(expr)
            .and_then(|name| name.to_string().strip_prefix(PREFIX)?.parse().ok())
        {
            Some::<usize>(number) if number < self.0.len() => {
                *expr = Expr::Verbatim(self.0[number].clone())
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }
}

fn first_variable(expr: &Expr) -> Option<&Ident> {
    let Expr::Block(block) = expr else {
        return None;
    };
    match block.block.stmts.first()? {
        Stmt::Local(syn::Local {
            pat: Pat::Ident(binding),
            ..
        }) => Some(&binding.ident),
        _ => None,
    }
}
