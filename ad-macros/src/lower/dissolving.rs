//! Takes a `let` out of the body, once its value stands in the statements that used its name.

use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Local, Stmt};

use super::syntax::terms_mut;

/// Its function rewrites the statements after a `let`, or gives `None` and leaves them alone.
pub struct Dissolve<F>(pub F);

impl<F: Fn(&Local, &mut [Stmt]) -> Option<()>> VisitMut for Dissolve<F> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        let mut position = 0;
        while position < block.stmts.len() {
            let (before, rest) = block.stmts.split_at_mut(position + 1);
            self.visit_stmt_mut(&mut before[position]);
            match &before[position] {
                Stmt::Local(local) if local.attrs.is_empty() && self.0(local, rest).is_some() => {
                    block.stmts.remove(position);
                }
                _ => position += 1,
            }
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        for expr in terms_mut(expr) {
            visit_mut::visit_expr_mut(self, expr);
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}
