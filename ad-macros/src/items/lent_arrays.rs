//! An array that a loop lends to a function, again and again.
//!
//! If the function takes [an address](super::long_arrays), each call would copy the array's shadow
//! to the arena. Borrowing it before the loop makes one copy serve them all:
//!
//! ```text
//! for i in 0..n { total += entry(&table, i); }
//!
//! let lent = lend_array(&table);
//! for i in 0..n { total += entry(lent, i); }
//! ```

use proc_macro2::Span;
use quote::{ToTokens, format_ident};
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Ident, Pat, Stmt, Type, parse_quote};

use super::long_arrays::{Borrower, borrower, count, repeats};
use super::signature::{Purpose, Signature};
use crate::names;
use crate::types;

/// Moves such borrows out of the loops of `body`.
pub fn hoist(signature: &Signature, body: &mut Block) {
    let mut bindings = Bindings::default();
    let inputs = signature.inputs.iter();
    let lenders = inputs.clone().filter(|input| {
        let is_owned = types::reference(&input.ty).is_none()
            && matches!(&input.pattern, Pat::Ident(name) if name.mutability.is_none());
        input.purpose == Purpose::Wrt && (is_owned || types::is_shared_reference(&input.ty))
    });
    bindings.roots.extend(lenders.map(|input| Root {
        name: input.name.clone(),
        is_array: matches!(types::bare(&input.ty), Type::Array(_)),
        can_change: !types::is_shared_reference(&input.ty),
    }));
    bindings
        .names
        .extend(inputs.map(|input| input.name.clone()));
    bindings.visit_block(body);
    let Bindings {
        mut roots,
        names,
        lends,
    } = bindings;
    roots.retain(|root| names.iter().filter(|&name| *name == root.name).count() == 1);
    if lends && !roots.is_empty() {
        Hoister { roots, loans: 0 }.visit_block_mut(body);
    }
}

/// A variable that is or may hold an array.
struct Root {
    name: Ident,
    is_array: bool,
    /// Whether another use of it could conflict with a borrow.
    can_change: bool,
}

#[derive(Default)]
struct Bindings {
    roots: Vec<Root>,
    /// Every name that is bound, as often as it is.
    names: Vec<Ident>,
    /// Whether any call is given a reference to a place.
    lends: bool,
}

impl Visit<'_> for Bindings {
    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        self.names.push(pattern.ident.clone());
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        self.lends |= call.args.iter().any(|argument| lender(argument).is_some());
        visit::visit_expr_call(self, call);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        let (pattern, is_typed) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, matches!(*typed.ty, Type::Array(_))),
            pattern => (pattern, false),
        };
        if let (Pat::Ident(pattern), Some(initial)) = (pattern, &local.init)
            && (is_typed || matches!(*initial.expr, Expr::Repeat(_)))
        {
            self.roots.push(Root {
                name: pattern.ident.clone(),
                is_array: true,
                can_change: pattern.mutability.is_some(),
            });
        }
        visit::visit_local(self, local);
    }
}

/// The variable of `&variable` or `&variable.field`, and whether it is the former.
fn lender(argument: &Expr) -> Option<(&Ident, bool)> {
    let Expr::Reference(syn::ExprReference {
        mutability: None,
        expr,
        ..
    }) = argument
    else {
        return None;
    };
    let mut place = &**expr;
    while let Expr::Field(field) = place {
        place = &field.base;
    }
    match place {
        Expr::Path(path) => Some((path.path.get_ident()?, std::ptr::eq(place, &**expr))),
        _ => None,
    }
}

struct Hoister {
    roots: Vec<Root>,
    loans: usize,
}

impl VisitMut for Hoister {
    fn visit_block_mut(&mut self, block: &mut Block) {
        for mut statement in std::mem::take(&mut block.stmts) {
            for root in &self.roots {
                let mentions = count(statement.to_token_stream(), &root.name);
                if mentions == 0 || !can_lend(root, &statement) {
                    continue;
                }
                let (mut changed, loans) = (statement.clone(), &mut self.loans);
                let mut lending = Lending {
                    root,
                    loans,
                    is_repeated: false,
                    borrows: Vec::new(),
                };
                lending.visit_stmt_mut(&mut changed);
                if !root.can_change || lending.borrows.len() == mentions {
                    block.stmts.extend(lending.borrows);
                    statement = changed;
                }
            }
            self.visit_stmt_mut(&mut statement);
            block.stmts.push(statement);
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

/// Whether the variable exists before `statement`, and that is certain to be compiled.
fn can_lend(root: &Root, statement: &Stmt) -> bool {
    let mut inside = Bindings::default();
    inside.visit_stmt(statement);
    inside.lends
        && !inside.names.contains(&root.name)
        && !types::mentions(statement, &format_ident!("cfg"))
}

/// Replaces the repeated loans of one variable in a statement.
struct Lending<'a> {
    root: &'a Root,
    loans: &'a mut usize,
    is_repeated: bool,
    /// The statements that must come before it.
    borrows: Vec<Stmt>,
}

impl VisitMut for Lending<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            // It has its own copy, and may outlive the borrow.
            Expr::Closure(closure) if closure.capture.is_some() => return,
            Expr::Call(call) if self.is_repeated => {
                for position in 0..call.args.len() {
                    let lent = lender(&call.args[position]).filter(|it| *it.0 == self.root.name);
                    let Some((_, is_whole)) = lent else { continue };
                    let lend = match borrower(call, position) {
                        Some(Borrower::Array) => format_ident!("lend_array"),
                        // A field is more likely a `Vec`.
                        Some(Borrower::Slice) if is_whole && self.root.is_array => {
                            format_ident!("lend_slice")
                        }
                        _ => continue,
                    };
                    *self.loans += 1;
                    let name = names::local(&format!("lent_array{}", self.loans));
                    let argument = std::mem::replace(&mut call.args[position], parse_quote!(#name));
                    let runtime = names::runtime(Span::call_site());
                    self.borrows
                        .push(parse_quote!(let #name = #runtime::#lend(#argument);));
                }
            }
            _ => {}
        }
        let outer = self.is_repeated;
        self.is_repeated |= repeats(expr);
        visit_mut::visit_expr_mut(self, expr);
        self.is_repeated = outer;
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}
