//! The arguments of a call, and what a callee may do with them.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::Expr;

use super::closure::Arguments;
use super::facts::{Fact, Key};
use super::operand::{Expect, Operand};
use super::syntax::{self, as_name, bare, is_capitalised, last_segment, span_of};
use super::variables::Origin;
use super::{Lowerer, vocabulary};
use crate::ir::{Access, End, Extent, Input, Op, Root, Ty, VariableId};

/// A closure written as an argument, perhaps behind a `&`.
pub fn as_closure(argument: &Expr) -> Option<(&syn::ExprClosure, TokenStream)> {
    match bare(argument) {
        Expr::Closure(closure) => Some((closure, TokenStream::new())),
        Expr::Reference(reference) => match (bare(&reference.expr), reference.mutability) {
            (Expr::Closure(closure), mutability) => Some((closure, quote!(&#mutability))),
            _ => None,
        },
        _ => None,
    }
}

impl Lowerer<'_> {
    /// Lowers a call's arguments. Once one is active, the others may meet active values: closures
    /// and functions need their derivatives, and a `&mut` temporary needs a slot.
    pub(super) fn arguments(
        &mut self,
        exprs: &[&Expr],
        receiver_is_active: bool,
        callee: &Ident,
        shadows: &Arguments,
    ) -> Vec<Operand> {
        let lower = |(index, &expr): (usize, &&Expr)| {
            if as_closure(expr).is_some() {
                return Operand::constant(expr.to_token_stream(), Ty::Unknown, span_of(expr));
            }
            let operand = self.expr(expr, &Expect::any());
            self.protect(
                operand,
                exprs[index + 1..]
                    .iter()
                    .copied()
                    .filter(|later| as_closure(later).is_none()),
            )
        };
        let mut operands: Vec<_> = exprs.iter().enumerate().map(lower).collect();
        for (closure, _) in exprs.iter().filter_map(|expr| as_closure(expr)) {
            self.enter_site(Key::of_site(closure.inputs_begin.span));
        }
        let is_active = receiver_is_active
            || operands.iter().any(|operand| self.is_active(operand))
            || exprs
                .iter()
                .any(|expr| as_closure(expr).is_some() && self.mentions_active(expr));
        let decides = matches!(shadows, Arguments::Inferred(_))
            && vocabulary::takes_decision(&callee.to_string());
        for (operand, &expr) in operands.iter_mut().zip(exprs) {
            match as_closure(expr) {
                Some((closure, _)) if decides && self.only_observes(&closure.body) => {
                    self.note_changes_by(expr)
                }
                Some((closure, _)) if decides && is_active => {
                    self.refuse(closure, "cannot differentiate a closure that both decides and changes something; use a `for` loop");
                }
                Some((closure, borrow)) if is_active => {
                    let lowered = self.closure(closure, shadows);
                    let tokens = &lowered.tokens;
                    *operand = Operand {
                        tokens: quote!(#borrow #tokens),
                        ..lowered
                    };
                }
                Some(_) => self.note_changes_by(expr),
                None if is_active && !decides && !self.is_active(operand) => {
                    self.ready_constant(expr, operand)
                }
                None => {}
            }
            // A closure cannot stand in a branch that gives it no signature.
            operand.surely_active |=
                as_closure(expr).is_some() && matches!(shadows, Arguments::Inferred(_));
        }
        operands
    }

    /// Prepares a constant argument for a callee that has active ones.
    fn ready_constant(&mut self, expr: &Expr, operand: &mut Operand) {
        let inner = if let Expr::Reference(reference) = bare(expr) {
            &reference.expr
        } else {
            expr
        };
        if let Some(id) = as_name(inner).and_then(|name| self.resolve(name)) {
            if self.variables[id].origin == Origin::Closure {
                self.facts.learn(self.variables[id].key, Fact::Escapes);
            }
            return;
        }
        match bare(expr) {
            Expr::Reference(reference)
                if reference.mutability.is_some()
                    && syntax::place_base(inner).is_none()
                    && self.lenders(inner).is_empty() =>
            {
                let (tokens, span) = (&operand.tokens, operand.span);
                let slot = self.slot_for(
                    Input::Inert,
                    &Operand::constant(quote!(*#tokens), Ty::Unknown, span),
                );
                let access = Access {
                    root: Root::Slot(slot),
                    steps: Vec::new(),
                };
                operand.value =
                    Some(self.shadow(Op::Access(access, End::Borrow), Ty::Unknown, span));
            }
            Expr::Path(path) if !is_capitalised(last_segment(&path.path)) => {
                let name = last_segment(&path.path);
                if let (Ty::Float(_), Some(arity)) = (
                    self.qualifier_type(path),
                    vocabulary::float_method_arity(&name.to_string()),
                ) {
                    let wrapped = self.wrapped_in_closure(expr, arity + 1);
                    *operand = self.expr_as_closure(&wrapped, &Arguments::Canonical(None));
                } else if path.qself.is_none()
                    && !path.path.is_ident("self")
                    && path
                        .path
                        .segments
                        .iter()
                        .all(|segment| !is_capitalised(&segment.ident))
                {
                    *operand = self.traced(
                        Op::Callable(path.path.clone()),
                        Ty::Unknown,
                        &Expect::any(),
                        name.span(),
                    );
                }
            }
            _ => {}
        }
    }

    /// Lets a free function's `wrt` decide whether a variable passed as `&mut name` becomes active.
    /// Returns the other lenders.
    pub(super) fn leave_to_callee(
        &mut self,
        function: &syn::Path,
        arguments: &[&Expr],
        site: Key,
        mut lenders: Vec<VariableId>,
    ) -> Vec<VariableId> {
        // The variable's declaration has to name the function too.
        if self.is_declared_in_body(function) {
            return lenders;
        }
        for (position, argument) in arguments.iter().enumerate() {
            if let Expr::Reference(reference) = bare(argument)
                && let Some(id) = as_name(&reference.expr).and_then(|name| self.resolve(name))
                && let Some(found) = lenders.iter().position(|&lender| lender == id)
                && self.variables[id].origin == Origin::Local
                && self.variables[id].lenders.is_empty()
                && !matches!(self.variables[id].ty, Ty::Unique(_))
            {
                lenders.remove(found);
                let key = self.variables[id].key;
                self.facts
                    .learn_borrower(key, Key::of_site(span_of(argument)), function, position);
                self.facts.learn_active_from(site, key);
                self.note_change(id, Extent::Anything);
                self.activate(id);
            }
        }
        lenders
    }

    pub(super) fn reporting_if<T>(
        &mut self,
        reports: bool,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.reporting;
        self.reporting |= reports;
        let result = inside(self);
        self.reporting = outer;
        result
    }
}
