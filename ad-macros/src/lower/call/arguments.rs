//! The arguments of a call, and what a callee may do with them.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, ExprMethodCall};

use super::addresses::Taker;
use super::closure::Arguments;
use super::predicate::ClosureRole;
use super::spellings;
use crate::declarations::{self, resolved};
use crate::ir::{Access, End, Input, Op, Root, Ty, VariableId};
use crate::lower::state::Destination;
use crate::lower::state::facts::{Fact, Key};
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::state::variables::Origin;
use crate::lower::syntax::{self, as_name, bare, is_capitalised, last_segment, span_of};
use crate::lower::{Lowerer, vocabulary};
use crate::names;

/// A closure written as an argument, and the `&` or `Box::new` that may go before it.
pub fn as_closure(argument: &Expr) -> Option<(&syn::ExprClosure, TokenStream)> {
    match bare(argument) {
        Expr::Closure(closure) => Some((closure, TokenStream::new())),
        Expr::Reference(reference) => match (bare(&reference.expr), reference.mutability) {
            (Expr::Closure(closure), mutability) => Some((closure, quote!(&#mutability))),
            _ => None,
        },
        _ => as_boxed_closure(argument),
    }
}

pub fn as_boxed_closure(expr: &Expr) -> Option<(&syn::ExprClosure, TokenStream)> {
    match syntax::boxed(expr)? {
        (Expr::Closure(closure), function) => Some((closure, function.to_token_stream())),
        _ => None,
    }
}

impl Lowerer<'_> {
    /// Lowers a call's arguments. Once one is active, the others may meet active values: closures
    /// and functions need their derivatives, and a `&mut` temporary needs a slot.
    pub fn arguments(
        &mut self,
        exprs: &[&Expr],
        taker: Taker,
        receiver_is_active: bool,
        role: ClosureRole,
        shadows: &Arguments,
    ) -> Vec<Operand> {
        let lower = |(index, &expr): (usize, &&Expr)| {
            if as_closure(expr).is_some() {
                return Operand::constant(expr.to_token_stream(), Ty::Unknown, span_of(expr));
            }
            let position = index + usize::from(matches!(taker, Taker::Method(..)));
            let operand = self.by_address(expr, taker, position).unwrap_or_else(|| {
                let built = self.expect_built(expr, |_| taker.pushed_type());
                self.expr(expr, &built.unwrap_or_else(|| Expect::of_typed_place(expr)))
            });
            self.protect_argument(expr, operand, &exprs[index + 1..])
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
        let decides = role != ClosureRole::Computes;
        for (operand, &expr) in operands.iter_mut().zip(exprs) {
            match as_closure(expr) {
                Some((closure, borrow)) if decides && is_active => {
                    let predicate = self.predicate(closure, role, receiver_is_active);
                    operand.tokens = match borrow.is_empty() {
                        true => predicate,
                        false => quote!(#borrow(#predicate)),
                    };
                }
                Some(_) if is_active && let Some(boxed) = self.boxed_closure(expr) => {
                    *operand = boxed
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

    /// `Box::new(|t| ..)`, left in one piece so that the place where it goes can type the closure.
    pub fn boxed_closure(&mut self, expr: &Expr) -> Option<Operand> {
        let (closure, boxing) = as_boxed_closure(expr)?;
        let lowered = self.closure(closure, &Arguments::Canonical(None));
        let tokens = &lowered.tokens;
        Some(Operand {
            tokens: quote!(#boxing(#tokens)),
            ..lowered
        })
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
            Expr::Path(path) if declarations::may_be_function(last_segment(&path.path)) => {
                let name = last_segment(&path.path);
                let of_float = vocabulary::float_method_arity(&name.to_string())
                    .filter(|_| self.qualifier_type(path).is_float());
                let of = syntax::qualifier(&path.path).map(ToString::to_string);
                let is_operator = |&arity: &usize| {
                    spellings::as_operator(
                        of.as_deref().unwrap_or_default(),
                        name,
                        &vec![expr; arity],
                    )
                    .is_some()
                };
                let of_type = || {
                    syntax::qualifier(&path.path).filter(|of| is_capitalised(of))?;
                    declarations::arity_in_annotated_block(name).filter(|&arity| arity > 0)
                };
                if let Some(arity) = of_float
                    .map(|arity| arity + 1)
                    .or((1..=2).find(is_operator))
                    .or_else(of_type)
                {
                    let wrapped = self.wrapped_in_closure(expr, arity);
                    *operand = self.expr_as_closure(&wrapped, &Arguments::Canonical(None));
                } else if path.path.segments.iter().any(|it| !it.arguments.is_none())
                    && let Some(wrapped) = self.function_as_closure(expr)
                {
                    // Nothing would infer the generic arguments of its companion's closure.
                    *operand = self.expr_as_closure(&wrapped, &Arguments::Canonical(None));
                } else if path.qself.is_none()
                    && !path.path.is_ident("self")
                    && path
                        .path
                        .segments
                        .iter()
                        .rev()
                        .skip(1)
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

    /// Lets a free function's `wrt` decide whether what an argument borrows becomes active: as it is
    /// declared, or else as rustc finds it, for `&mut name` alone. Returns the other lenders.
    pub fn leave_to_callee(
        &mut self,
        function: &syn::Path,
        arguments: &[&Expr],
        site: Key,
        mut lenders: Vec<VariableId>,
    ) -> Vec<VariableId> {
        // The variable's declaration has to name the function too. `mem::swap` takes any value.
        let is_of_mem = syntax::qualifier(function).is_some_and(|of| of == "mem");
        if self.is_declared_in_body(function) || is_of_mem {
            return lenders;
        }
        let name = function.get_ident().filter(|_| !lenders.is_empty());
        let constants = name
            .and_then(resolved::constant_parameters)
            .unwrap_or_default();
        for (position, argument) in arguments.iter().enumerate() {
            if constants.get(position) == Some(&true) {
                for id in self.lenders_of_value(argument) {
                    let found = lenders.iter().position(|&lender| lender == id);
                    found.map(|index| lenders.remove(index));
                }
                continue;
            }
            if let Some(key) = self.lend_whole(argument, site, &mut lenders) {
                let place = Key::of_site(span_of(argument));
                self.facts.learn_borrower(key, place, function, position);
            }
        }
        lenders
    }

    /// The same for a method, whose `wrt` is known only at the call. So the variable becomes
    /// active, and these are the positions at which it may still be passed as a constant.
    pub fn offer_to_method(
        &mut self,
        call: &ExprMethodCall,
        site: Key,
        lenders: &mut Vec<VariableId>,
    ) -> Vec<usize> {
        let (receiver, method, mut offered) = (&call.receiver, &call.method, Vec::new());
        for (position, argument) in (1..names::MOST_OFFERED).zip(&call.args) {
            if let Some(key) = self.lend_whole(argument, site, lenders) {
                let callee = self
                    .root_variable(receiver)
                    .map(|id| self.variables[id].key);
                let spelling = format!("{callee:?} {}", quote!(#receiver.#method #position));
                if self.facts.learn_borrowing_method(key, spelling) {
                    offered.push(position);
                }
            }
        }
        offered
    }

    /// If `argument` is `&mut name` of a local, takes that out of `lenders` and makes it active.
    fn lend_whole(
        &mut self,
        argument: &Expr,
        site: Key,
        lenders: &mut Vec<VariableId>,
    ) -> Option<Key> {
        let Expr::Reference(reference) = bare(argument) else {
            return None;
        };
        let id = self.resolve(as_name(&reference.expr)?)?;
        let (found, variable) = (
            lenders.iter().position(|&lender| lender == id)?,
            &self.variables[id],
        );
        if variable.origin != Origin::Local
            || !variable.lenders.is_empty()
            || matches!(variable.ty, Ty::Unique(_))
        {
            return None;
        }
        let key = variable.key;
        lenders.remove(found);
        self.facts.learn_active_from(site, key);
        self.activate(id);
        Some(key)
    }

    pub fn towards<T>(
        &mut self,
        destination: Destination,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.context.destination;
        self.context.destination = outer.max(destination);
        let result = inside(self);
        self.context.destination = outer;
        result
    }
}
