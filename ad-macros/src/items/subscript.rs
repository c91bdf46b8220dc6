//! A subscript runs the twin of an `Index` or `IndexMut` impl for its shadow, and then the impl.

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Block, Error, Expr, Ident};

use crate::lower::is_compound_assignment;
use crate::types;

/// Refuses each expression that plainly would change `self` again the second time.
pub fn refuse_repeated_changes(body: &Block) -> Vec<Error> {
    let mut finder = Finder {
        this: Ident::new("self", proc_macro2::Span::call_site()),
        conditions: 0,
        errors: Vec::new(),
    };
    finder.visit_block(body);
    finder.errors
}

struct Finder {
    this: Ident,
    /// How many are around this point. Under one, a push may only fill up to the index.
    conditions: usize,
    errors: Vec<Error>,
}

impl Visit<'_> for Finder {
    fn visit_expr(&mut self, expr: &Expr) {
        let of_self = |part: &Expr| types::mentions(part, &self.this);
        let accumulates = match expr {
            Expr::Binary(update) => is_compound_assignment(update.op) && of_self(&update.left),
            Expr::Assign(assign) => {
                let place = assign.left.to_token_stream().to_string();
                of_self(&assign.left) && assign.right.to_token_stream().to_string().contains(&place)
            }
            Expr::MethodCall(call) if call.method == "set" => call.args.iter().any(of_self),
            Expr::MethodCall(call) => {
                let adds =
                    types::is_any(&call.method, &["push", "push_back", "fetch_add", "update"]);
                adds && self.conditions == 0 && of_self(&call.receiver)
            }
            _ => false,
        };
        if accumulates {
            let message = "a differentiated subscript runs this impl more than once, which would \
                           repeat this change; make it a method";
            self.errors.push(Error::new_spanned(expr, message));
        }
        let is_condition = matches!(expr, Expr::If(_) | Expr::Match(_) | Expr::While(_));
        self.conditions += usize::from(is_condition);
        visit::visit_expr(self, expr);
        self.conditions -= usize::from(is_condition);
    }
}
