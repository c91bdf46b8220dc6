//! A loop whose first or last iterations are special is split into its edges and its interior.
//!
//! ```text
//! for i in 0..n { y[i] = if i == 0 { 0.0 } else { x[i - 1] } + x[(i + 1) % n]; }
//!
//! for i in 0..1 { as written }
//! for i in 1..n - 1 { y[i] = x[i - 1] + x[i + 1]; }
//! for i in n - 1..n { as written }
//! ```
//!
//! The interior has no branch and only plain subscripts, so it vectorises both ways. One round of
//! lowering finds the comparisons that a margin would decide, and the next splits the loop. One
//! about the counter of an outer loop is decided too: on that loop's edges the interior is empty.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::{Block, Expr, ExprMethodCall};

use super::margins::{Axis, Margins};
use crate::ir::{Limits, LoopId, Op, Repr, Ty};
use crate::lower::Lowerer;
use crate::lower::state::facts::Fact;
use crate::lower::state::operand::Operand;
use crate::names;

pub const NAME: &str = "edges";

/// A longer body is not worth compiling three times.
const MOST_INSTRUCTIONS: usize = 400;

/// How often a loop's body may be written out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Copies {
    One,
    Several,
}

/// Each copy of a closure or of an item, which a macro may hide, would be a new one. A `break`
/// would leave only its own copy.
impl Visit<'_> for Copies {
    fn visit_expr(&mut self, expr: &Expr) {
        for term in crate::lower::terms(expr) {
            match term {
                Expr::Closure(_) | Expr::Async(_) | Expr::Break(_) => *self = Self::One,
                _ => visit::visit_expr(self, term),
            }
        }
    }

    fn visit_macro(&mut self, _: &syn::Macro) {
        *self = Self::One;
    }

    fn visit_item(&mut self, _: &syn::Item) {
        *self = Self::One;
    }
}

impl Copies {
    pub fn of_body(body: &Block) -> Self {
        let mut copies = Self::Several;
        copies.visit_block(body);
        copies
    }

    /// For the closures of a chain, which are written in place.
    pub fn of_chain(consumer: &ExprMethodCall) -> Self {
        let (mut copies, mut calls) = (Self::Several, vec![consumer]);
        while let Some(call) = calls.pop() {
            for part in call.args.iter().chain([&*call.receiver]) {
                match part {
                    Expr::MethodCall(inner) => calls.push(inner),
                    Expr::Closure(closure) => copies.visit_expr(&closure.body),
                    other => copies.visit_expr(other),
                }
            }
        }
        copies
    }
}

/// A range whose ends have been evaluated.
#[derive(Clone)]
pub struct Interval {
    pub start: Operand,
    pub end: Option<Operand>,
    pub limits: Limits,
}

impl Interval {
    /// The user's code for the number of its items.
    pub fn length(&self, span: Span) -> Option<TokenStream> {
        let (start, end) = (&self.start.tokens, &self.end.as_ref()?.tokens);
        let runtime = names::runtime(span);
        Some(match self.limits {
            Limits::HalfOpen => quote!(#runtime::Counter::until(#start, #end)),
            Limits::Closed => quote!(#runtime::Counter::up_to(#start, #end)),
        })
    }
}

/// Lowers the loop over an interval. It hands its counter to `enter_iteration`.
pub type Piece<'f, 's> = &'f mut dyn FnMut(&mut Lowerer<'s>, &Interval);

impl<'s> Lowerer<'s> {
    /// Lowers the loop over `whole` along `axis`, in pieces if it has edges.
    pub fn split_at_edges(
        &mut self,
        axis: Axis,
        whole: &Interval,
        copies: Copies,
        piece: Piece<'_, 's>,
    ) {
        let (site, span, margins) = (axis.site, axis.span, axis.margins);
        self.scopes.axes.push(axis);
        if copies == Copies::One || !self.facts.holds(site, Fact::Split) {
            let id = self.builder.graph.loops.next_id();
            piece(self, whole);
            let axis = self.scopes.axes.pop().expect("pushed above");
            if !axis.wanted.is_empty() && copies == Copies::Several && self.is_worth_splitting(id) {
                self.facts.learn(site, Fact::Split);
                (axis.wanted.into_iter()).for_each(|(site, fact)| self.facts.learn(site, fact));
            }
            return;
        }
        let [low, high] = self.interior(whole, margins, span);
        let until = |start: &Operand, end: &Operand| Interval {
            start: start.clone(),
            end: Some(end.clone()),
            limits: Limits::HalfOpen,
        };
        // The types of expressions follow those of variables, which a copy may narrow.
        let types = self.types.clone();
        if margins.first > 0 {
            piece(self, &until(&whole.start, &low));
            self.types.clone_from(&types);
        }
        self.scopes.axes.last_mut().expect("pushed").is_interior = true;
        piece(self, &until(&low, &high));
        self.scopes.axes.last_mut().expect("pushed").is_interior = false;
        self.types = types;
        let rest = Interval {
            start: high,
            ..whole.clone()
        };
        piece(self, &rest);
        let axis = self.scopes.axes.pop().expect("pushed above");
        (axis.wanted.into_iter()).for_each(|(site, fact)| self.facts.learn(site, fact));
    }

    /// Whether the loop `id` is a short one of plain arithmetic.
    fn is_worth_splitting(&self, id: LoopId) -> bool {
        let graph = &self.builder.graph;
        let is_call = |op: &Op| matches!(op, Op::Call(_) | Op::Operate { .. });
        graph.loops.len() == id.0 as usize + 1
            && !graph.instructions_in(id).any(|(_, it)| is_call(&it.op))
            && graph.instructions_in(id).count() <= MOST_INSTRUCTIONS
    }

    /// Where the interior starts and ends.
    fn interior(&mut self, whole: &Interval, margins: Margins, span: Span) -> [Operand; 2] {
        let (runtime, length) = (names::runtime(span), whole.length(span));
        // The last piece keeps a closed end, so that no end need be beyond its type.
        let last = (margins.last).max(usize::from(whole.limits == Limits::Closed));
        let outer = self.axes().filter_map(|axis| axis.is_inside.as_ref());
        let last = quote!(if true #(&& #outer)* { #last } else { ::core::primitive::usize::MAX });
        let (start, first, ends) = (&whole.start.tokens, margins.first, self.temporary(span));
        let code = quote!(let #ends = #runtime::Counter::interior(#start, #length, #first, #last););
        self.builder.plain(code, span);
        [quote!(#ends.0), quote!(#ends.1)]
            .map(|end| self.computed(Op::Plain, (Repr::Constant, Ty::Int), &end, span))
    }

    /// Starts an iteration along the innermost axis, whose range is `whole`.
    pub fn enter_iteration(&mut self, counter: &Operand, whole: &Interval) {
        let axis = self.scopes.axes.last().expect("its loop has pushed it");
        let (Margins { first, last }, span) = (axis.margins, axis.span);
        let is_outer = !self.facts.holds(axis.site, Fact::Split);
        let is_inside = (is_outer && first + last > 0).then(|| {
            let (name, runtime) = (self.temporary(span), names::runtime(span));
            let (start, length, at) = (&whole.start.tokens, whole.length(span), &counter.tokens);
            let ends = quote!(#runtime::Counter::interior(#start, #length, #first, #last));
            let code = quote!(let #name = { let (low, high) = #ends; low <= #at && #at < high };);
            self.builder.plain(code, span);
            name.into_token_stream()
        });
        let axis = self.scopes.axes.last_mut().expect("as above");
        (axis.counter, axis.is_inside) = (counter.value, is_inside);
    }
}
