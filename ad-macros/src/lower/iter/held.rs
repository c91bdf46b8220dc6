//! A chain that a variable holds only until the next statement stands in place of its name, where it
//! can become a loop.
//!
//! ```text
//! let terms = x.iter().map(|t| t * t);    total += w * terms.sum::<f64>();
//! total += w * x.iter().map(|t| t * t).sum::<f64>();
//! ```
//!
//! That statement does nothing before it uses the name, but to read variables that the chain cannot
//! have changed yet.

use quote::ToTokens;
use syn::{BinOp, Expr, Ident, Local, Pat, Stmt, UnOp};

use crate::lower::syntax::{self, as_name, bare};
use crate::lower::vocabulary;
use crate::types;

pub const NAME: &str = "held_chains";

pub fn move_chain(local: &Local, rest: &mut [Stmt]) -> Option<()> {
    let (Pat::Ident(binding), Some(init)) = (&local.pat, &local.init) else {
        return None;
    };
    let mut named = Vec::new();
    let is_plain = binding.by_ref.is_none() && binding.mutability.is_none();
    if !is_plain
        || !syntax::calls_method(bare(&init.expr), vocabulary::continues_iteration)
        || !is_chain(&init.expr, &mut named)
    {
        return None;
    }
    let (name, (next, later)) = (&binding.ident, rest.split_first_mut()?);
    let uses = syntax::names_in(next.to_token_stream());
    if uses.iter().filter(|it| *it == name).count() != 1
        || later.iter().any(|it| types::mentions(it, name))
    {
        return None;
    }
    let whole = match next {
        Stmt::Expr(expr, _) => expr,
        Stmt::Local(local) if local.attrs.is_empty() => &mut local.init.as_mut()?.expr,
        _ => return None,
    };
    let found = first_to_run(whole, &|expr| is_plain_read(expr, &named))?;
    (as_name(found) == Some(name)).then(|| *found = Expr::clone(&init.expr))
}

/// Whether `expr` is spelled as an iterator over variables and ranges. `named` gets those variables.
fn is_chain<'e>(expr: &'e Expr, named: &mut Vec<&'e Ident>) -> bool {
    match bare(expr) {
        Expr::MethodCall(call) => {
            let name = call.method.to_string();
            (vocabulary::starts_iteration(&name)
                || vocabulary::continues_iteration(&name)
                || name == "len")
                && call
                    .args
                    .iter()
                    .chain([&*call.receiver])
                    .all(|it| is_chain(it, named))
        }
        Expr::Range(range) => range
            .start
            .iter()
            .chain(&range.end)
            .all(|it| is_chain(it, named)),
        Expr::Binary(binary) => {
            !syntax::is_compound_assignment(binary.op)
                && is_chain(&binary.right, named)
                && is_chain(&binary.left, named)
        }
        Expr::Index(index) => is_chain(&index.expr, named) && is_chain(&index.index, named),
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Reference(syn::ExprReference { expr: inner, .. }) => is_chain(inner, named),
        Expr::Closure(closure) => closure.capture.is_none(),
        Expr::Lit(_) => true,
        other => as_name(other).map(|name| named.push(name)).is_some(),
    }
}

/// Whether `expr` is a literal, or a place without subscripts in a variable that is not `named`.
fn is_plain_read(expr: &Expr, named: &[&Ident]) -> bool {
    match bare(expr) {
        Expr::Lit(_) => true,
        Expr::Field(field) => is_plain_read(&field.base, named),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
            is_plain_read(&unary.expr, named)
        }
        other => as_name(other).is_some_and(|name| !named.contains(&name)),
    }
}

/// The part of `expr` that runs first, and once, leaving aside those that `is_idle` accepts.
fn first_to_run<'e>(
    mut expr: &'e mut Expr,
    is_idle: &dyn Fn(&Expr) -> bool,
) -> Option<&'e mut Expr> {
    loop {
        expr = match expr {
            Expr::Path(_) => return Some(expr),
            Expr::Binary(binary) => match binary.op {
                _ if !is_idle(&binary.left) => &mut binary.left,
                BinOp::And(_) | BinOp::Or(_) => return None,
                _ => &mut binary.right,
            },
            Expr::MethodCall(call) => &mut call.receiver,
            Expr::Assign(assign) => &mut assign.right,
            Expr::ForLoop(looping) => &mut looping.expr,
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Unary(syn::ExprUnary { expr, .. }) => {
                expr
            }
            _ => return None,
        };
    }
}
