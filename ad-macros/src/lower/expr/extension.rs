//! A `let` that keeps one temporary alive, while its operands leave others that die with it.
//!
//! Braces around the whole value would drop the first too, and braces around each operand would drop
//! the others too early. So the one that is kept gets a variable:
//!
//! ```text
//! let pair = (lock().weight, &make());
//! let mut kept0; let pair = { (lock().weight, (kept0 = make(), &kept0).1) };
//! ```

use syn::{Expr, Ident, Local, Stmt, parse_quote_spanned};

use super::order::subscripts;
use super::temporaries::{extending_operands, is_scoped_in_parts, root_of};
use crate::lower::Lowerer;
use crate::lower::call::arguments::as_closure;
use crate::lower::iter::building::variable;
use crate::lower::syntax::{self, span_of};

/// Finds the operands of `value` that call something.
fn operands(value: &mut Expr, found: &mut Vec<Expr>) {
    if let Expr::Reference(reference) = value {
        let (subscripts, root) = subscripts(&mut reference.expr);
        found.extend(
            subscripts
                .into_iter()
                .filter(|it| syntax::has_call(it))
                .map(|it| it.clone()),
        );
        operands(root, found);
    } else if let Some(parts) = extending_operands(value) {
        parts.into_iter().for_each(|part| operands(part, found));
    } else if syntax::has_call(value) && as_closure(value).is_none() {
        found.push(value.clone());
    }
}

impl Lowerer<'_> {
    /// The statements that stand for `local`, if it is of that kind.
    pub fn with_kept_temporaries(&mut self, local: &Local) -> Option<Vec<Stmt>> {
        if !is_scoped_in_parts(&local.init.as_ref()?.expr) {
            return None;
        }
        let (mut local, mut calls, mut kept) = (local.clone(), Vec::new(), Vec::new());
        let value = &mut *local.init.as_mut()?.expr;
        operands(value, &mut calls);
        let calls: Vec<_> = calls.into_iter().map(|call| self.keep(call)).collect();
        if calls.len() < 2 || !calls.iter().any(|call| self.leaves_destructors(call)) {
            return None;
        }
        self.name_kept(value, &mut kept);
        *value = parse_quote_spanned!(span_of(value)=> { #value });
        let declare = |name: Ident| parse_quote_spanned!(name.span()=> let mut #name;);
        let declarations = kept.into_iter().map(declare);
        Some(declarations.chain([Stmt::Local(local)]).collect())
    }

    fn name_kept(&self, value: &mut Expr, kept: &mut Vec<Ident>) {
        let Expr::Reference(reference) = value else {
            let parts = extending_operands(value).into_iter().flatten();
            return parts.for_each(|part| self.name_kept(part, kept));
        };
        let root = root_of(&reference.expr);
        let is_static = reference.mutability.is_none()
            && !syntax::has_call(root)
            && self.mentioned(root).is_empty();
        if is_static || matches!(syntax::bare(root), Expr::Path(_)) {
            return;
        }
        let root = subscripts(&mut reference.expr).1;
        self.name_kept(root, kept);
        let span = span_of(root);
        let name = variable(&format!("kept{}", kept.len()), span);
        let built = std::mem::replace(root, parse_quote_spanned!(span=> #name));
        *value = parse_quote_spanned!(span=> (#name = #built, #reference).1);
        kept.push(name);
    }
}
