//! An `unsafe` block that only skips a bounds check. The twin keeps the check, and needs no
//! `unsafe`.

use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprMethodCall, ExprUnsafe, UnOp, parse_quote_spanned};

use crate::lower::Lowerer;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::syntax::{as_name, bare};

impl Lowerer<'_> {
    pub fn unsafe_block(&mut self, block: &ExprUnsafe, expect: &Expect) -> Operand {
        let mut body = block.block.clone();
        let mut checked = Checked {
            lowerer: self,
            may_rebind: body.stmts.len() > 1,
            found: false,
        };
        checked.visit_block_mut(&mut body);
        if !checked.found {
            return self.refuse(
                block,
                "cannot differentiate an `unsafe` block that uses a differentiated value; move it \
                 into a function with `#[differentiate(derivative = ..)]` or `#[differentiate(vjp \
                 = ..)]`",
            );
        }
        // rustc refuses whatever else in the block needed `unsafe`.
        self.made_up(quote!(#body), expect)
    }
}

struct Checked<'l, 's> {
    lowerer: &'l Lowerer<'s>,
    /// Whether a name in the block may mean something else than it does before it.
    may_rebind: bool,
    found: bool,
}

impl Checked<'_, '_> {
    /// The place that `expr` borrows, if it is a call of `get_unchecked` or `get_unchecked_mut`.
    fn place(&self, expr: &Expr) -> Option<Expr> {
        let Expr::MethodCall(ExprMethodCall {
            receiver,
            method,
            args,
            ..
        }) = bare(expr)
        else {
            return None;
        };
        if (method != "get_unchecked" && method != "get_unchecked_mut") || args.len() != 1 {
            return None;
        }
        let variable = as_name(receiver).and_then(|name| self.lowerer.resolve(name));
        let is_sequence = !self.may_rebind
            && variable.is_some_and(|id| self.lowerer.variables[id].ty.element().is_some());
        // Any other type may index itself differently from the slice that has the method.
        let whole = (!is_sequence).then(|| quote!([..]));
        let index = &args[0];
        Some(parse_quote_spanned!(method.span()=> (#receiver) #whole [#index]))
    }
}

impl VisitMut for Checked<'_, '_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let checked = match &*expr {
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => self.place(&unary.expr),
            Expr::MethodCall(call) => self.place(expr).map(|place| {
                let unique = (call.method == "get_unchecked_mut").then(|| quote!(mut));
                parse_quote_spanned!(call.method.span()=> (&#unique #place))
            }),
            _ => None,
        };
        if let Some(checked) = checked {
            (*expr, self.found) = (checked, true);
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}
