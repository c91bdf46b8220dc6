//! A method that only borrows its receiver shared neither changes it nor takes its memory, so loops
//! around the call and before it may go on relying on both.
//!
//! The method's declaration or its name proposes that. A shared borrow across the call proves it.

use syn::{Expr, ExprMethodCall, Ident};

use crate::declarations;
use crate::ir::Ty;
use crate::lower::syntax::{self, bare, place_base};
use crate::lower::{Lowerer, vocabulary};
use crate::types;

/// A wrong guess refuses a sound program, so none is made where the method may well be the user's.
fn is_named_to_share(method: &Ident, receiver: &Ty) -> bool {
    let name = method.to_string();
    let is_of_library = match receiver.peeled() {
        _ if name == "clone" => true,
        Ty::Struct(_) => false,
        _ if vocabulary::shares_matrix(&name) => declarations::imports_matrices(method),
        _ => vocabulary::shares_sequence(&name),
    };
    is_of_library && declarations::all_share_self(method)
}

impl Lowerer<'_> {
    /// The place to borrow across `call`, if the method is likely to share it. It has no subscript,
    /// so that naming it again runs nothing.
    pub fn shared_by<'e>(&mut self, call: &'e ExprMethodCall, receiver: &Ty) -> Option<&'e Expr> {
        let root = self.root_variable(&call.receiver)?;
        let (name, is_writable) = (call.method.to_string(), self.variables[root].is_writable());
        let is_proposed = match self.declared_signature(receiver, &call.method) {
            Some(signature) => {
                types::shares_self(&signature) && !vocabulary::changes_receiver(&name)
            }
            // Many a library normalises in place.
            None if name == "normalize" && is_writable => false,
            None => is_named_to_share(&call.method, receiver),
        };
        let (mut whole, mut operands) = (&*call.receiver, Vec::from_iter(&call.args));
        for part in std::iter::successors(Some(whole), |part| place_base(part)) {
            if let Expr::Index(index) = bare(part) {
                whole = &index.expr;
                operands.push(&index.index);
            }
        }
        // Another field of an array's element may be borrowed mutably meanwhile.
        let may_overlap = is_writable
            && !std::ptr::eq(whole, &*call.receiver)
            && !matches!(bare(&call.receiver), Expr::Index(_))
            && !matches!(self.type_of(whole).peeled(), Ty::Vec(_));
        (is_proposed
            && !may_overlap
            && syntax::is_place(whole)
            && !matches!(self.variables[root].ty, Ty::Shared(_) | Ty::Float(_))
            && !self.any_changes(operands, &[root]))
        .then_some(whole)
    }
}
