//! Computing a value again in the reverse pass, in place of saving it.

use std::rc::Rc;

use crate::analysis::exactness::inexact_values;
use crate::derivative::expressions::{cheap_operands, operation, rule_named};
use crate::derivative::{Derivative, Expr, Intrinsic, Local, rewrite_exprs};
use crate::ir::{Arithmetic, BlockId, Graph, Kind, Op, Repr, Table, ValueId, Width};

/// Each block that reads the end of a chain computes all of it, so a long one is cut by a save.
const LONGEST_CHAIN: usize = 64;

/// Whether the reverse pass may read an operand.
type AtHand<'f> = &'f dyn Fn(&Derivative, ValueId) -> bool;

pub struct Recomputer<'d> {
    pub derivative: &'d mut Derivative,
    pub has_changed: bool,
    graph: Rc<Graph>,
    inexact: Table<ValueId, bool>,
}

impl<'d> Recomputer<'d> {
    pub fn new(derivative: &'d mut Derivative) -> Self {
        Self {
            graph: derivative.graph.clone(),
            inexact: inexact_values(&derivative.graph),
            derivative,
            has_changed: false,
        }
    }

    /// Recomputes a value, if its operation is cheap and each of its operands is at hand.
    pub fn operation(&mut self, value: ValueId, at_hand: AtHand) {
        let graph = &self.graph.clone();
        let is_possible = cheap_operands(graph, value)
            .is_some_and(|operands| operands.iter().all(|&of| at_hand(self.derivative, of)));
        let operand = |of| Expr::value(graph, of);
        let (true, &Kind::Defined(id)) = (is_possible, &graph.values[value].kind) else {
            return;
        };
        if !self.recompute(value, operation(graph, value, &operand)) {
            return;
        }
        if let Op::Arithmetic(Arithmetic::Div, operands) = &graph.instructions[id].op {
            // Its own reverse has the reciprocal anyway, and so divides only once.
            let [dividend, divisor] = [0, 1].map(|it| operand(operands[it]));
            let inverse = Intrinsic::Evaluate.of([rule_named("recip"), divisor]);
            rewrite_exprs(&mut self.derivative.steps[id].reverse, &mut |expr| {
                if matches!(*expr, Expr::Local(Local::Value(it)) if it == value) {
                    *expr = Intrinsic::Mul.of([dividend.clone(), inverse.clone()]);
                }
            });
        } else if let Op::Rule(rule, operands, _) = &graph.instructions[id].op {
            let mut arguments = vec![Expr::Rule(rule.clone()), operand(value)];
            arguments.extend(
                operands
                    .iter()
                    .map(|&of| operand(of).into_number(graph, of)),
            );
            for index in 0..operands.len() {
                let partial = Intrinsic::Partial(index).of(arguments.clone());
                self.derivative
                    .recompute(Local::Partial(id, index), partial);
            }
        }
    }

    /// Recomputes the value of a branch, if what each arm gives is at hand.
    pub fn merge(&mut self, value: ValueId, at_hand: AtHand) {
        let graph = &self.graph.clone();
        let level = graph.blocks[graph.values[value].block].level;
        let is_possible = |&(block, choice): &(BlockId, ValueId)| {
            graph.blocks[block].level == level
                && graph.values[choice].ty.is_primitive()
                && graph.values[choice].repr != Repr::Shadow
                && at_hand(self.derivative, choice)
        };
        let choose = |otherwise, &(block, choice): &(BlockId, ValueId)| {
            let ran = Local::Ran(block).into();
            Intrinsic::If.of([ran, Expr::value(graph, choice), otherwise])
        };
        if let Some(Op::Merge { choices, .. }) = graph.definition(value).map(|merge| &merge.op)
            && let Some(((_, first), others)) = choices.split_first()
            && choices.iter().all(is_possible)
        {
            self.recompute(
                value,
                others.iter().fold(Expr::value(graph, *first), choose),
            );
        }
    }

    fn recompute(&mut self, value: ValueId, expr: Expr) -> bool {
        let local = Local::Value(value);
        let is_allowed = self.derivative.is_saved(local)
            && (self.graph.values[value].ty.is_float() || !self.inexact[value])
            && self.derivative.depth(&expr) < LONGEST_CHAIN;
        if is_allowed {
            self.derivative.recompute(local, expr);
            self.has_changed = true;
        }
        is_allowed
    }
}

/// Recomputes each cheap value in a loop whose operands cost its iterations no record.
pub fn spread(derivative: &mut Derivative, is_candidate: impl Fn(ValueId) -> bool) -> bool {
    let (graph, mut recomputer) = (derivative.graph.clone(), Recomputer::new(derivative));
    for (id, value) in graph.values.iter() {
        if let Some(level) = graph.blocks[value.block].level
            && recomputer.derivative.order(level).is_some()
            && is_candidate(id)
        {
            let is_free = |derivative: &Derivative, of| derivative.is_free_in(level, of);
            recomputer.operation(id, &is_free);
            if value.ty.width().is_none_or(|width| width == Width::Double) {
                recomputer.merge(id, &is_free);
            }
        }
    }
    recomputer.has_changed
}
