//! Closures that only decide, such as those of `filter` and `sort_by`. They run as they are
//! written, so they may call plain functions on active values.
//!
//! The name of the method proposes that a closure is one. rustc then checks that it changes nothing
//! and that its result holds no float, which makes that right for any method.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, ExprClosure, ExprMethodCall, ReturnType, UnOp};

use super::arguments::as_closure;
use crate::ir::Ty;
use crate::lower::checks::observing::{Observer, checked_by};
use crate::lower::infer::is_arithmetic;
use crate::lower::state::operand::Expect;
use crate::lower::syntax::{self, bare, span_of};
use crate::lower::{Lowerer, vocabulary};

/// What a callee does with a closure's result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ClosureRole {
    Computes,
    /// It is a `bool`, an `Ordering` or nothing.
    Decides,
    /// It is a key to order by.
    Ranks,
    /// It is a key that a `Vec` only compares for equality.
    Groups,
}

impl ClosureRole {
    pub fn in_method(call: &ExprMethodCall, receiver: &Ty, expect: &Expect) -> Self {
        let name = call.method.to_string();
        let mut closures = call.args.iter().filter_map(as_closure);
        match name.as_str() {
            _ if !vocabulary::takes_decision(&name) || expect.ty.is_float() => Self::Computes,
            "dedup_by_key" if matches!(receiver.peeled(), Ty::Vec(_)) => Self::Groups,
            _ if name.ends_with("_key") => Self::Ranks,
            _ if closures.any(|closure| gives_a_number(closure.0)) => Self::Computes,
            _ => Self::Decides,
        }
    }
}

fn gives_a_number(closure: &ExprClosure) -> bool {
    match &closure.output {
        ReturnType::Type(_, ty) => {
            let ty = ty.to_token_stream().to_string();
            !["bool", "Ordering", "()"]
                .iter()
                .any(|name| ty.ends_with(name))
        }
        ReturnType::Default => is_number(&closure.body),
    }
}

fn is_number(expr: &Expr) -> bool {
    let ends_in_number = |block: &syn::Block| syntax::tail(block).is_some_and(is_number);
    match bare(expr) {
        Expr::Binary(binary) => is_arithmetic(binary.op),
        Expr::Unary(unary) => matches!(unary.op, UnOp::Neg(_)),
        Expr::MethodCall(call) => {
            let name = call.method.to_string();
            vocabulary::float_method_arity(&name).is_some() || name == "sum" || name == "product"
        }
        Expr::Block(block) => ends_in_number(&block.block),
        Expr::If(branch) => ends_in_number(&branch.then_branch),
        _ => false,
    }
}

impl Lowerer<'_> {
    /// The tokens of a closure that does not compute, in a call that has an active operand.
    pub fn predicate(
        &mut self,
        closure: &ExprClosure,
        role: ClosureRole,
        receiver_is_active: bool,
    ) -> TokenStream {
        let (whole, span) = (Expr::Closure(closure.clone()), span_of(&closure.body));
        let captures_active = self.mentions_active(&whole);
        // The rules hand over no `&mut`, but the methods of a constant may.
        let parameters = closure.inputs.iter().filter(|_| !receiver_is_active);
        let Some(observer) = self.observer(&closure.body, parameters) else {
            let message = "cannot differentiate a closure that both decides and changes \
                           something; use a `for` loop";
            return self.refuse(closure, message).tokens;
        };
        let body = self.observation(observer, &closure.body.to_token_stream(), span);
        if observer == Observer::AsWritten {
            self.note_changes_by(&whole);
        }
        let check = match role {
            ClosureRole::Decides if captures_active => "decision",
            ClosureRole::Ranks if captures_active => "rank",
            _ if observer == Observer::AsWritten => return closure.to_token_stream(),
            _ => return with_body(closure, &body),
        };
        // A `return` must not get round the check.
        let body = match observer == Observer::AsWritten && syntax::jumps_out(&closure.body) {
            true => quote!((|| #body)()),
            false => body,
        };
        with_body(closure, &checked_by(check, &body, span))
    }
}

fn with_body(closure: &ExprClosure, body: &TokenStream) -> TokenStream {
    let mut closure = closure.clone();
    *closure.body = Expr::Verbatim(quote!({ #body }));
    closure.into_token_stream()
}
