//! A `while` loop that counts up to a fixed limit is lowered as a `for` loop.
//!
//! ```text
//! while i < n { y += x[i]; i += 1; }
//! for i' in i..n { y += x[i']; i += 1; }
//! ```

use quote::{quote, quote_spanned};
use syn::{BinOp, Expr, ExprWhile, Ident, Stmt};

use super::edges::Copies;
use crate::ir::Ty;
use crate::lower::Lowerer;
use crate::lower::infer::is_arithmetic;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::syntax::{self, as_name, bare};
use crate::names;

pub const NAME: &str = "counting";

/// The variable that `statement` adds one to.
fn incremented(statement: &Stmt) -> Option<&Ident> {
    let Stmt::Expr(Expr::Binary(step), _) = statement else {
        return None;
    };
    let adds_one =
        matches!(step.op, BinOp::AddAssign(_)) && syntax::as_position(&step.right) == Some(1);
    as_name(&step.left).filter(|_| adds_one && step.attrs.is_empty())
}

impl Lowerer<'_> {
    /// Lowers `looping`, if it is such a loop.
    pub fn counting_loop(&mut self, looping: &ExprWhile) -> Option<Operand> {
        let (Expr::Binary(test), (step, work)) =
            (bare(&looping.cond), looping.body.stmts.split_last()?)
        else {
            return None;
        };
        let (counter, limit, span) = (as_name(&test.left)?, &test.right, looping.while_token.span);
        let until = match test.op {
            BinOp::Lt(_) => quote_spanned!(span=> ..),
            BinOp::Le(_) => quote_spanned!(span=> ..=),
            _ => return None,
        };
        let id = self.resolve(counter)?;
        let is_counted = !self.source.leaves_out(NAME)
            && self.resolve(incremented(step)?) == Some(id)
            && self.variables[id].ty == Ty::Int
            && self.is_limit(limit)
            && !self.mentioned(limit).contains(&id)
            && Copies::of_body(&looping.body) == Copies::Several;
        let rest: Expr = is_counted.then(|| syn::parse_quote!({ #(#work)* }))?;
        if syntax::jumps_out(&rest) || self.any_changes([&rest], &self.mentioned(&looping.cond)) {
            return None;
        }
        let (label, position) = (&looping.label, self.temporary(span));
        let counted = quote_spanned!(span=> #label for #position in #counter #until (#limit) {
            { let #counter = #position; #(#work)* }
            #step
        });
        let done = self.made_up(counted, &Expect::any());
        let runtime = names::runtime(span);
        (self.builder).plain(quote!(#runtime::confirm_same(#test, false);), span);
        Some(done)
    }

    /// Whether `expr` is an integer that stays the same while its variables do.
    fn is_limit(&mut self, expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Binary(sum) if is_arithmetic(sum.op) => {
                self.is_limit(&sum.left) && self.is_limit(&sum.right)
            }
            Expr::MethodCall(call) if call.method == "len" && !self.is_speculating() => {
                self.is_path(&call.receiver)
                    && self.type_of_place(&call.receiver).element().is_some()
            }
            Expr::Field(_) => self.is_path(expr) && self.type_of(expr) == Ty::Int,
            Expr::Lit(_) | Expr::Path(_) => self.type_of(expr) == Ty::Int,
            _ => false,
        }
    }
}
