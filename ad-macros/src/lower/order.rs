//! Refuses a `+=` whose result depends on which side runs first, unless it is on primitives.
//!
//! Rust runs the right side first on primitives, and the left side first on any other type. The twin
//! cannot tell which it has, and always runs the right side first.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, ExprBinary};

use super::syntax::{as_name, bare, is_compound_assignment, names_in};
use super::{Lowerer, vocabulary};
use crate::names;

/// Whether one side plainly changes a variable that the other names.
pub fn depends_on_order(update: &ExprBinary) -> bool {
    let disturbs = |first: &Expr, second: &Expr| {
        let mut changed = Changed(Vec::new());
        changed.visit_expr(first);
        let named = || names_in(second.to_token_stream());
        changed.0.iter().any(|name| named().contains(name))
    };
    // A variable is the same place whenever it is named.
    as_name(bare(&update.left)).is_none()
        && (disturbs(&update.left, &update.right) || disturbs(&update.right, &update.left))
}

struct Changed<'e>(Vec<&'e Ident>);

impl<'e> Visit<'e> for Changed<'e> {
    fn visit_expr(&mut self, expr: &'e Expr) {
        let target = match expr {
            Expr::Assign(assign) => Some(&assign.left),
            Expr::Binary(binary) if is_compound_assignment(binary.op) => Some(&binary.left),
            Expr::Reference(borrow) if borrow.mutability.is_some() => Some(&borrow.expr),
            Expr::MethodCall(call) if vocabulary::changes_receiver(&call.method.to_string()) => {
                Some(&call.receiver)
            }
            _ => None,
        };
        self.0
            .extend(target.and_then(|target| as_name(bare(target))));
        visit::visit_expr(self, expr);
    }
}

impl Lowerer<'_> {
    /// Has rustc check that both sides of `update`, which are now places, are primitives.
    pub(super) fn require_right_side_first(
        &mut self,
        update: &ExprBinary,
        sides: [&TokenStream; 2],
    ) {
        let here = Span::call_site().located_at(update.op.span());
        let (runtime, [left, right]) = (names::runtime(here), sides);
        let code = quote_spanned!(here=> #runtime::right_side_first((&#left, &#right)););
        self.check_only(&code, here);
    }
}
