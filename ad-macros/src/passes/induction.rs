//! A variable that goes up by one each turn is a second counter: after `out[m] = ..; m += 1;` the
//! reverse pass needs only the first `m`.
//!
//! To the loop around, a whole run of that loop is one larger step, so the same goes for a nest.

use std::collections::HashMap;

use proc_macro2::TokenStream;

use crate::analysis::plan::Plan;
use crate::ir::{
    Direction, Graph, Instruction, InstructionId, Kind, LoopId, Op, Range, Repr, Ty, Value,
    ValueId, VariableId,
};

/// The one place where a turn moves a variable on.
struct Step {
    variable: VariableId,
    /// The first instruction of the turn that sees the new value.
    seen_from: InstructionId,
    /// The step is the product of their lengths.
    ranges: Vec<Range>,
}

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    let mut steps: HashMap<LoopId, Vec<Step>> = HashMap::new();
    for (id, instruction) in graph.instructions.iter() {
        if let (&Op::Increment(variable), Some(level), true) = (
            &instruction.op,
            graph.blocks[instruction.block].level,
            plan.always(instruction.block),
        ) {
            steps.entry(level).or_default().push(Step {
                variable,
                seen_from: id,
                ranges: Vec::new(),
            });
        }
    }
    // Inner loops come later.
    for id in graph.loops.ids().rev() {
        let Some(range) = graph.loops[id]
            .range
            .filter(|range| range.direction == Direction::Up)
        else {
            continue;
        };
        for step in steps.remove(&id).unwrap_or_default() {
            let is_steady = |range: &Range| {
                range.end.is_some_and(|end| graph.is_from_outside(id, end))
                    && graph.is_from_outside(id, range.start)
            };
            if graph.changes_in(id, step.variable).count() != 1
                || !step.ranges.iter().all(is_steady)
            {
                continue;
            }
            rewrite_reads(graph, plan, id, &step);
            let looping = &graph.loops[id];
            if let (Some(outer), false, true) = (
                graph.blocks[looping.preheader].level,
                looping.has_exit,
                plan.always(looping.preheader),
            ) {
                let ranges = step.ranges.into_iter().chain([range]).collect();
                steps
                    .entry(outer)
                    .or_default()
                    .push(Step { ranges, ..step });
            }
        }
    }
}

fn rewrite_reads(graph: &mut Graph, plan: &mut Plan, id: LoopId, step: &Step) {
    let is_read = |instruction: &Instruction| {
        graph.blocks[instruction.block].level == Some(id)
            && matches!(instruction.op, Op::Read { variable, declared, .. }
                if variable == step.variable && !graph.loops[id].contains(declared))
    };
    let (mut reads, mut has_stepped) = (Vec::new(), false);
    for (position, instruction) in graph.instructions_in(id) {
        has_stepped |= position == step.seen_from;
        reads.extend(is_read(instruction).then_some((position, has_stepped)));
    }
    let Some(&(first, _)) = reads.first() else {
        return;
    };
    let initial = known_value(graph, id, step.variable)
        .unwrap_or_else(|| read_before(graph, plan, id, first));
    for (read, has_stepped) in reads {
        graph.instructions[read].op = Op::Induction {
            of: id,
            initial,
            offset: u8::from(has_stepped),
            ranges: step.ranges.clone(),
        };
    }
}

/// The literal that the variable was declared with, if it still holds that when the loop starts.
fn known_value(graph: &Graph, id: LoopId, variable: VariableId) -> Option<ValueId> {
    let (literal, looping) = (*graph.initial_literals.get(&variable)?, &graph.loops[id]);
    let is_untouched = graph
        .changes
        .iter()
        .filter(|change| change.variable == variable)
        .all(|change| {
            change.block >= looping.first
                && graph.blocks[change.declared].level == graph.blocks[looping.preheader].level
        });
    is_untouched.then_some(literal)
}

/// Adds a copy of the instruction `read` before the loop.
fn read_before(graph: &mut Graph, plan: &mut Plan, id: LoopId, read: InstructionId) -> ValueId {
    let (block, span) = (graph.loops[id].preheader, graph.instructions[read].span);
    let Op::Read {
        variable,
        declared,
        expression,
        ..
    } = &graph.instructions[read].op
    else {
        unreachable!("the caller matched it")
    };
    let (op, expression) = (
        Op::Read {
            variable: *variable,
            declared: *declared,
            source: None,
            expression: expression.clone(),
        },
        expression.clone(),
    );
    let kind = Kind::Defined(graph.instructions.next_id());
    let value = graph.values.push(Value {
        repr: Repr::Constant,
        ty: Ty::Int,
        kind,
        block,
        span,
    });
    let copy = graph.instructions.push(Instruction {
        op,
        result: Some(value),
        code: TokenStream::new(),
        value: expression,
        block,
        span,
    });
    plan.live.push(false);
    plan.useful.push(false);
    plan.repeated.push(false);
    plan.hoist(graph, copy, block);
    value
}
