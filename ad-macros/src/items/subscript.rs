//! A subscript runs the twin of an `Index` or `IndexMut` impl for its shadow, and then the impl itself.

use syn::{Block, Error, Expr, Ident, Stmt};

use crate::lower::is_compound_assignment;
use crate::types;

/// Refuses each statement that always runs, and would change `self` again the second time.
pub fn refuse_repeated_changes(body: &Block) -> impl Iterator<Item = Error> {
    let this = Ident::new("self", proc_macro2::Span::call_site());
    body.stmts.iter().filter_map(move |statement| {
        let Stmt::Expr(expr, Some(_)) = statement else {
            return None;
        };
        let of_self = |part: &Expr| types::mentions(part, &this);
        let accumulates = match expr {
            Expr::Binary(update) => is_compound_assignment(update.op) && of_self(&update.left),
            Expr::Assign(assign) => of_self(&assign.left) && of_self(&assign.right),
            Expr::MethodCall(call) if call.method == "set" => call.args.iter().any(of_self),
            Expr::MethodCall(call) => {
                types::is_any(&call.method, &["push", "push_back", "fetch_add", "update"])
                    && of_self(&call.receiver)
            }
            _ => false,
        };
        let message = "a differentiated subscript runs this impl more than once, which would repeat \
                       this change; make it a method";
        accumulates.then(|| Error::new_spanned(expr, message))
    })
}
