//! A second copy of a loop, in which what the macro cannot type is taken for floats and slices.
//!
//! In `for i in 0..n { self.next[i] = self.u[i] * dt }` no type is written, so each step goes
//! through the runtime's traits, where no pass can see it. The speculative copy lowers the same loop
//! as if they were written. Guards on the real types choose between the two:
//!
//! ```text
//! if !(self.u is a slice of floats && ..) { the general loop } else { the speculative one }
//! ```
//!
//! `roles` proposes the types. `views` declares a typed variable for each place from outside the
//! loop. `guards` has the steps inside it, which must compile whatever the types turn out to be.

mod guards;
mod roles;
mod views;

use std::collections::HashMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::Expr;

use super::state::facts::{Fact, Key};
use super::state::operand::{Expect, Operand};
use super::{Lowerer, syntax, vocabulary};
use crate::ir::{
    Callee, End, Graph, Instruction, InstructionId, Kind, Op, Repr, Ty, ValueId, VariableId,
};
use crate::names;
use roles::{Role, Roles, Usage};

pub const NAME: &str = "speculation";

#[derive(Default)]
pub struct Speculation {
    copy: Option<Version>,
    /// The lanes that name the guards of the copy that is being lowered.
    guards: Vec<Ident>,
    /// The number of rows of each view that may be a matrix.
    rows: HashMap<VariableId, Operand>,
    /// What this round has found out about loops. It counts only if the round was the last.
    pub verdicts: Vec<(Key, Fact)>,
}

/// One of the two copies of a loop. The loops inside either have only one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    General,
    Speculative,
}

/// Lowers the loop that is given, which is the user's or a rewritten one.
pub type Looping<'f, 's> = &'f mut dyn FnMut(&mut Lowerer<'s>, &Expr);

impl<'s> Lowerer<'s> {
    pub fn is_speculating(&self) -> bool {
        self.speculation.copy == Some(Version::Speculative)
    }

    /// Lowers a loop, twice if that may pay. It may assign `accumulator` without naming it.
    pub fn versioned(
        &mut self,
        expr: &Expr,
        accumulator: Option<&Ident>,
        span: Span,
        lower: Looping<'_, 's>,
    ) {
        let site = Key::of_site(span);
        let is_decided = self.speculation.copy.is_some() || self.facts.holds(site, Fact::Irregular);
        if is_decided || self.source.leaves_out(NAME) || !self.builder.is_reachable() {
            return lower(self, expr);
        }
        if !self.facts.holds(site, Fact::Untyped) {
            let first = self.builder.graph.instructions.next_id();
            lower(self, expr);
            if is_untyped_arithmetic(&self.builder.graph, first) && !roles_in(expr).is_irregular {
                self.speculation.verdicts.push((site, Fact::Untyped));
            }
            return;
        }
        let mut roles = roles_in(expr);
        if let Some(name) = accumulator {
            roles.visit(&syn::parse_quote!(#name), Role::Float, Usage::Assigned);
        }
        let test = self.computed(Op::Plain, (Repr::Constant, Ty::Bool), &quote!(true), span);
        let (decision, name) = (test.value.expect("it was computed"), test.tokens.clone());
        let lower = std::cell::RefCell::new(lower);
        let mut general = |this: &mut Self| {
            this.speculation.copy = Some(Version::General);
            let first = this.builder.block();
            lower.borrow_mut()(this, expr);
            let graph = &mut this.builder.graph;
            graph.fallbacks.push(first..graph.blocks.next_id());
            Operand::unit(span)
        };
        let mut speculative = |this: &mut Self| {
            this.speculation.copy = Some(Version::Speculative);
            if !this.with_speculative_facts(|this| this.copy(expr, &roles, *lower.borrow_mut())) {
                this.speculation.verdicts.push((site, Fact::Irregular));
            }
            Operand::unit(span)
        };
        self.branch_on(test, &Expect::any(), &mut general, &mut speculative);
        self.speculation.copy = None;
        self.decide_by_guards(decision, &name);
    }

    fn with_speculative_facts<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let mut other = self.facts.speculative.take().unwrap_or_default();
        std::mem::swap(self.facts, &mut other);
        let result = inside(self);
        std::mem::swap(self.facts, &mut other);
        self.facts.speculative = Some(other);
        result
    }

    /// Lowers the speculative copy, and says whether it is fit to keep.
    fn copy(&mut self, expr: &Expr, roles: &Roles, lower: Looping<'_, 's>) -> bool {
        let errors = self.errors.len();
        let views = self.open_views(roles);
        let (expr, first) = (
            views.rewrite(expr),
            self.builder.graph.instructions.next_id(),
        );
        let expr = self.keep(expr);
        lower(self, &expr);
        let graph = &self.builder.graph;
        let is_typed = from(graph, first).all(|it| compiles_for_any_types(graph, it));
        let has_sequence = from(graph, first).any(|it| reads_an_element(&it.op));
        self.close_views(views);
        self.errors.split_off(errors).is_empty() && is_typed && has_sequence
    }

    /// Gives the branch its condition, now that the guards are known.
    fn decide_by_guards(&mut self, decision: ValueId, name: &TokenStream) {
        let (graph, guards) = (&mut self.builder.graph, &self.speculation.guards);
        let Kind::Defined(id) = graph.values[decision].kind else {
            unreachable!("the loop was reachable")
        };
        let runtime = names::runtime(Span::call_site());
        let lanes = guards.iter().map(|_| quote!(#runtime::Lane::NEW));
        graph.instructions[id].code = quote! {
            let (#(#guards,)*) = (#(#lanes,)*);
            let #name = !(true #(&& #runtime::is_met(#guards))*);
        };
        self.speculation.guards.clear();
    }
}

fn roles_in(expr: &Expr) -> Roles {
    let mut roles = Roles::default();
    roles.read(expr, Role::Open);
    roles.is_irregular |= syntax::jumps_out(expr);
    roles
}

fn from(graph: &Graph, first: InstructionId) -> impl Iterator<Item = &Instruction> + Clone {
    let ids = first.0..graph.instructions.next_id().0;
    ids.map(|id| &graph.instructions[InstructionId(id)])
}

fn reads_an_element(op: &Op) -> bool {
    op.element().is_some() || matches!(op, Op::LoadEntry { .. })
}

/// Whether the loop that starts at `first` has steps that no pass can see, and calls nothing but
/// what may be the methods of floats and of iterators.
fn is_untyped_arithmetic(graph: &Graph, first: InstructionId) -> bool {
    let outer = from(graph, first)
        .next()
        .map(|it| graph.blocks[it.block].level);
    let is_hidden = |instruction: &Instruction| {
        let is_inside = Some(graph.blocks[instruction.block].level) != outer;
        is_inside
            && match &instruction.op {
                Op::Access(access, _) => !access.only_subscripts(),
                Op::Load(slot) => graph.definition(*slot).is_none(),
                Op::Operate { .. } | Op::Advance(_) | Op::Call(_) => true,
                _ => false,
            }
    };
    from(graph, first).any(is_hidden) && from(graph, first).all(calls_no_function)
}

fn calls_no_function(instruction: &Instruction) -> bool {
    match &instruction.op {
        Op::Closure(closure) => from(&closure.graph, InstructionId(0)).all(calls_no_function),
        Op::Call(call) => matches!(&call.callee, Callee::Method { name, .. } if {
            let name = name.to_string();
            vocabulary::float_method_arity(&name).is_some()
                || vocabulary::starts_iteration(&name)
                || vocabulary::continues_iteration(&name)
                || ["len", "push", "resize", "sum", "fold", "for_each"].contains(&name.as_str())
        }),
        _ => true,
    }
}

/// Whether a step of the speculative copy is sure to compile. One that hands the shadow of a
/// supposed float to the traits would not, if the value is something else.
fn compiles_for_any_types(graph: &Graph, instruction: &Instruction) -> bool {
    let is_supposed = |value: ValueId| {
        let value = &graph.values[value];
        value.ty.is_speculative() || value.repr == Repr::Number
    };
    let is_number = |value: ValueId| graph.values[value].repr == Repr::Number;
    match &instruction.op {
        Op::Operate { .. } | Op::Advance(_) | Op::IntoStream(..) | Op::Closure(_) => false,
        Op::Access(access, End::Borrow) if access.steps.is_empty() => false,
        Op::Access(access, _) if access.only_subscripts() => true,
        Op::Convert(_) if instruction.result.is_some_and(is_number) => true,
        Op::Settle(input) | Op::AssertConstant(input) => !input
            .value()
            .into_iter()
            .chain(instruction.result)
            .any(is_supposed),
        op @ (Op::Tuple(_) | Op::Wrap(..) | Op::Put(..) | Op::Spill(_)) => {
            !op.sources().into_iter().any(is_supposed)
        }
        op => !op.has_pullback() || !op.reached().into_iter().any(is_supposed),
    }
}
