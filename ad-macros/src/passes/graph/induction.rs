//! A variable that goes up by one in each iteration is a second counter, of which the reverse pass
//! needs only the first value.
//!
//! To the loop around, a whole run of that loop is one larger step, so the same goes for a nest.
//!
//! ```text
//! fn(x: &[f64], n: usize) -> f64 {
//!     let (mut y, mut m) = (0.0, 3);
//!     for _ in 0..n { y = x[m] - y; m += 1; }
//!     y
//! }
//!
//! - write (v8) to run0
//! + confirm_same(v8, ahead(tie(_, 3), count0))
//! ```

use std::collections::HashMap;

use super::append;
use crate::analysis::dominance::Dominators;
use crate::ir::{BlockId, Direction, Graph, Instruction, InstructionId, LoopId, Op, Range};
use crate::ir::{Repr, Ty, Value, ValueId, VariableId};

/// The one place where an iteration moves a variable on.
struct Step {
    variable: VariableId,
    increment: InstructionId,
    /// The block of the increment, or the one that enters the loop around it.
    block: BlockId,
    /// The step is the product of their lengths.
    ranges: Vec<Range>,
}

pub fn run(graph: &mut Graph) -> bool {
    let mut steps: HashMap<LoopId, Vec<Step>> = HashMap::new();
    for (id, instruction) in graph.instructions.iter() {
        if let Op::Increment(variable) = instruction.op
            && let Some(level) = graph.blocks[instruction.block].level
        {
            steps.entry(level).or_default().push(Step {
                variable,
                increment: id,
                block: instruction.block,
                ranges: Vec::new(),
            });
        }
    }
    let (dominators, mut changed) = (Dominators::new(graph), false);
    // Inner loops come later.
    for id in graph.loops.ids().rev() {
        let range = graph.loops[id].range;
        let Some(range) = range.filter(|range| range.direction == Direction::Up) else {
            continue;
        };
        for mut step in steps.remove(&id).unwrap_or_default() {
            if !is_regular(graph, &dominators, id, &step) {
                continue;
            }
            changed |= rewrite_reads(graph, &dominators, id, &step);
            let looping = &graph.loops[id];
            if let (Some(outer), false) = (graph.blocks[looping.preheader].level, looping.has_exit)
            {
                step.block = looping.preheader;
                step.ranges.push(range);
                steps.entry(outer).or_default().push(step);
            }
        }
    }
    changed
}

/// Whether each iteration that goes round takes this step and no other, always of the same size.
fn is_regular(graph: &Graph, dominators: &Dominators, id: LoopId, step: &Step) -> bool {
    let is_steady = |range: &Range| {
        range.end.is_some_and(|end| graph.is_from_outside(id, end))
            && graph.is_from_outside(id, range.start)
    };
    let takes_step =
        |&end: &BlockId| !graph.goes_round(id, end) || dominators.dominates(step.block, end);
    graph.changes_in(id, step.variable).len() == 1
        && step.ranges.iter().all(is_steady)
        && graph.loops[id].ends.iter().all(takes_step)
}

fn rewrite_reads(graph: &mut Graph, dominators: &Dominators, id: LoopId, step: &Step) -> bool {
    let is_read = |instruction: &Instruction| {
        graph.blocks[instruction.block].level == Some(id)
            && matches!(instruction.op, Op::Read { variable, declared, .. }
                if variable == step.variable && !graph.loops[id].contains(declared))
    };
    let (mut reads, mut is_later) = (Vec::new(), false);
    for (position, instruction) in graph.instructions_in(id) {
        is_later |= position == step.increment;
        // On the way out of the loop, a later read may come without the step.
        if is_read(instruction)
            && (!is_later || dominators.dominates(step.block, instruction.block))
        {
            reads.push((position, is_later));
        }
    }
    let Some(&(first, _)) = reads.first() else {
        return false;
    };
    let initial =
        known_value(graph, id, step.variable).unwrap_or_else(|| read_before(graph, id, first));
    for (read, has_stepped) in reads {
        graph.instructions[read].op = Op::Induction {
            of: id,
            initial,
            offset: u8::from(has_stepped),
            ranges: step.ranges.clone(),
        };
    }
    true
}

/// The literal that the variable was declared with, if it still holds that when the loop starts.
fn known_value(graph: &Graph, id: LoopId, variable: VariableId) -> Option<ValueId> {
    let (literal, looping) = (*graph.initial_literals.get(&variable)?, &graph.loops[id]);
    let declared = graph.changes_in(id, variable).first()?.declared;
    let is_untouched = (graph.changes_of(variable, BlockId::ENTRY..looping.first)).is_empty()
        && graph.blocks[declared].level == graph.blocks[looping.preheader].level;
    is_untouched.then_some(literal)
}

/// Adds a copy of the instruction `read` before the loop.
fn read_before(graph: &mut Graph, id: LoopId, read: InstructionId) -> ValueId {
    let mut copy = graph.instructions[read].clone();
    let original = copy.result.expect("a read has a result");
    let value = graph.values.push(Value {
        repr: Repr::Constant,
        ty: Ty::Int,
        ..graph.values[original].clone()
    });
    copy.result = Some(value);
    append(graph, graph.loops[id].preheader, copy);
    value
}
