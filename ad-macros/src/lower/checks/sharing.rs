//! A method that only borrows its receiver shared neither changes it nor takes its memory, so loops
//! around the call and before it may go on relying on both.
//!
//! The method's declaration or its name proposes that. A shared borrow across the call proves it.

use syn::{Expr, ExprMethodCall};

use crate::declarations;
use crate::ir::Ty;
use crate::lower::syntax::{self, bare, place_base};
use crate::lower::{Lowerer, vocabulary};
use crate::types;

impl Lowerer<'_> {
    /// The place to borrow across `call`, if the method is likely to share it. It has no subscript,
    /// so that naming it again runs nothing.
    pub fn shared_by<'e>(&self, call: &'e ExprMethodCall, receiver: &Ty) -> Option<&'e Expr> {
        let root = self.root_variable(&call.receiver)?;
        let name = call.method.to_string();
        let is_proposed = match self.declared_signature(receiver, &call.method) {
            Some(signature) => {
                types::shares_self(&signature) && !vocabulary::changes_receiver(&name)
            }
            None => {
                vocabulary::shares_receiver(&name) && declarations::all_share_self(&call.method)
            }
        };
        let (mut whole, mut operands) = (&*call.receiver, Vec::from_iter(&call.args));
        for part in std::iter::successors(Some(whole), |part| place_base(part)) {
            if let Expr::Index(index) = bare(part) {
                whole = &index.expr;
                operands.push(&index.index);
            }
        }
        (is_proposed
            && syntax::is_place(whole)
            && !matches!(self.variables[root].ty, Ty::Shared(_) | Ty::Float(_))
            && !self.any_changes(operands, &[root]))
        .then_some(whole)
    }
}
