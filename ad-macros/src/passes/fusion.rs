//! Reverses each turn of a sum as soon as it has run, so that the loop saves nothing.
//!
//! That needs the sum's cotangent before the result exists. In a joint entry the result's is one,
//! so it is known for a sum that reaches the result through additions and constant factors.

use super::forward_order::only_sums;
use crate::analysis::plan::{Plan, Seed};
use crate::analysis::saved::cheap_operands;
use crate::ir::{
    Arithmetic, BlockId, Callee, Graph, Instruction, InstructionId, Kind, LoopId, Op, Repr, Ty,
    Value, ValueId,
};

/// Each exit repeats the turn's reverse code.
const MOST_EXITS: usize = 2;

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    if !graph
        .exit
        .is_some_and(|exit| graph.values[exit.0].ty.is_float())
    {
        return;
    }
    for id in graph.loops.ids().rev() {
        let preheader = graph.loops[id].preheader;
        if graph.blocks[preheader].level.is_some()
            || !plan.always(preheader)
            || !plan.loop_has_work(graph, id)
            || !is_self_contained(graph, plan, id)
        {
            continue;
        }

        let seeds: Option<Vec<_>> = sums(graph, plan, id)
            .into_iter()
            .map(|sum| {
                Some(Seed {
                    sum,
                    factors: factors(graph, plan, id, sum)?,
                })
            })
            .collect();
        for factor in seeds
            .iter()
            .flatten()
            .flat_map(|seed| &seed.factors)
            .filter_map(|factor| factor.1)
        {
            bring_forward(graph, plan, id, factor);
        }
        plan.loops[id].fused = seeds;
    }
    // A loop inside a fused one is fused too, if it adds only to the same sums.
    for id in graph.loops.ids() {
        let preheader = graph.loops[id].preheader;
        let Some(outer) = graph.blocks[preheader]
            .level
            .and_then(|outer| plan.loops[outer].fused.as_ref())
        else {
            continue;
        };
        if plan.always(preheader)
            && plan.loop_has_work(graph, id)
            && is_self_contained(graph, plan, id)
        {
            let seed = |sum| outer.iter().find(|seed| seed.sum == sum).cloned();
            plan.loops[id].fused = sums(graph, plan, id).into_iter().map(seed).collect();
        }
    }
}

/// The active variables from before the loop that it changes.
fn sums(graph: &Graph, plan: &Plan, id: LoopId) -> Vec<ValueId> {
    let mut sums: Vec<_> = graph
        .instructions_in(id)
        .filter(|found| plan.live[found.0])
        .filter_map(|found| found.1.result)
        .collect();
    sums.retain(|&sum| !graph.loops[id].contains(graph.values[sum].block));
    sums.sort_unstable();
    sums.dedup();
    sums
}

/// Whether adding the loop's cotangents early gives the same: neither it nor later code overwrites
/// anything active from before it.
fn is_self_contained(graph: &Graph, plan: &Plan, id: LoopId) -> bool {
    let looping = &graph.loops[id];
    let is_fused = |block: BlockId| {
        graph.loops_around(block).any(|around| {
            plan.loops[around].fused.is_some() && !graph.loops[around].contains(looping.first)
        })
    };
    let overwrites = graph.changes.iter().any(|change| {
        change.block >= looping.first
            && change.declared < looping.first
            && graph.arena_variables.contains(&change.variable)
    });
    let later_effect = may_overwrite_later(graph, id, is_fused);
    let is_stream = graph.instructions_in(id).any(|(_, next)| {
        matches!(next.op, Op::Advance(_)) && graph.blocks[next.block].level == Some(id)
    });
    let exits = plan.ends(graph, Some(id)).into_iter().filter(|&end| !matches!(graph.blocks[end].terminator, crate::ir::Terminator::Repeat(of, _) if of == id));
    // The reverse code at an exit would read an inner loop's records before their type is known.
    let looping = &graph.loops[id];
    let leaves_a_nest = looping.has_exit
        && (graph.loops.iter())
            .any(|(other, inner)| other != id && looping.contains(inner.preheader));
    !overwrites
        && !leaves_a_nest
        && !later_effect
        && !is_stream
        && exits.count() <= MOST_EXITS
        && only_sums(graph, plan, id)
}

/// Whether code after the loop may overwrite memory from before its end, as a callee that is given
/// a `Vec` can. Its reverse would then take away the cotangents that the loop added early.
fn may_overwrite_later(graph: &Graph, id: LoopId, is_fused: impl Fn(BlockId) -> bool) -> bool {
    let end = graph.loops[id].end;
    let can_own = |value: &Value| {
        value.repr != Repr::Constant
            && value.repr != Repr::Number
            && !matches!(value.ty, Ty::Shared(_) | Ty::Float(_))
    };
    let mut is_old = graph
        .values
        .map(|value| value.block < end && can_own(value));
    for (_, later) in graph
        .instructions
        .iter()
        .filter(|found| found.1.block >= end)
    {
        let reached = match &later.op {
            Op::Call(call) => call
                .surrendered
                .iter()
                .copied()
                .chain(later.op.pointer())
                .collect(),
            op => op.reached(),
        };
        // What a closure captures it may also consume.
        let captures = match &later.op {
            Op::Closure(closure) => closure.captures_active,
            Op::Call(call) => matches!(call.callee, Callee::Checkpoint(_)),
            _ => false,
        };
        if !captures && !reached.into_iter().any(|value| is_old[value]) {
            continue;
        }
        if later.op.has_effect() && !is_fused(later.block) {
            return true;
        }
        match later.result {
            // A variable could take it to an earlier line of a loop.
            Some(result)
                if graph.definition(result).is_none() && can_own(&graph.values[result]) =>
            {
                return true;
            }
            Some(result) => is_old[result] = can_own(&graph.values[result]),
            None => {}
        }
    }
    false
}

/// Follows a sum from the end of the loop to the result.
fn factors(
    graph: &Graph,
    plan: &Plan,
    id: LoopId,
    sum: ValueId,
) -> Option<Vec<(Arithmetic, Option<ValueId>)>> {
    let (mut factors, mut value, mut after) = (Vec::new(), sum, None::<InstructionId>);
    while value != graph.exit?.0 {
        let later = || {
            graph.instructions.iter().filter(|&(next, later)| {
                plan.live[next] && later.block >= graph.loops[id].end && Some(next) > after
            })
        };
        let mut uses = later().flat_map(|found| {
            found
                .1
                .op
                .sources()
                .into_iter()
                .filter(|&source| source == value)
                .map(move |_| found)
        });
        let (Some((position, next)), None) = (uses.next(), uses.next()) else {
            return None;
        };
        let is_overwritten = later().any(|(other, later)| {
            later.result == Some(value)
                && (other > position || !matches!(later.op, Op::Accumulate(..)))
        });
        if is_overwritten || graph.blocks[next.block].level.is_some() || !plan.always(next.block) {
            return None;
        }
        factors.extend(factor(graph, id, next, value)?);
        (value, after) = (next.result?, Some(position));
    }
    Some(factors)
}

/// What `instruction` multiplies the cotangent of its operand `value` by, if that is known early.
fn factor(
    graph: &Graph,
    id: LoopId,
    instruction: &Instruction,
    value: ValueId,
) -> Option<Option<(Arithmetic, Option<ValueId>)>> {
    let negation = Some((Arithmetic::Neg, None));
    match &instruction.op {
        Op::Read { .. }
        | Op::Copy(_)
        | Op::Merge { .. }
        | Op::Convert(_)
        | Op::Arithmetic(Arithmetic::Add, _)
        | Op::Accumulate(Arithmetic::Add, _) => Some(None),
        Op::Arithmetic(Arithmetic::Sub, operands) if operands[0] == value => Some(None),
        Op::Arithmetic(Arithmetic::Sub | Arithmetic::Neg, _) | Op::Accumulate(..) => Some(negation),
        Op::Arithmetic(kind, operands) => {
            let other = if operands[0] == value {
                operands[1]
            } else {
                operands[0]
            };
            ((operands[0] == value || *kind == Arithmetic::Mul) && is_known_early(graph, id, other))
                .then_some(Some((*kind, Some(other))))
        }
        _ => None,
    }
}

fn is_known_early(graph: &Graph, id: LoopId, value: ValueId) -> bool {
    let first = graph.loops[id].first;
    if graph.is_active(value) {
        return false;
    }
    match graph.definition(value).map(|definition| &definition.op) {
        _ if matches!(graph.values[value].kind, Kind::Literal(_))
            || graph.values[value].block < first =>
        {
            true
        }
        Some(Op::Read {
            variable, declared, ..
        }) => {
            *declared < first
                && graph.unhidden_parameters.contains(variable)
                && graph
                    .changes
                    .iter()
                    .all(|change| change.variable != *variable)
        }
        // Integer arithmetic could panic before the loop has had its turn to.
        Some(Op::Pure(pure, _)) if !matches!(pure, crate::ir::Pure::Cast(_)) => false,
        _ => cheap_operands(graph, value).is_some_and(|operands| {
            operands
                .into_iter()
                .all(|operand| is_known_early(graph, id, operand))
        }),
    }
}

fn bring_forward(graph: &mut Graph, plan: &mut Plan, id: LoopId, value: ValueId) {
    match (
        graph.values[value].kind.clone(),
        cheap_operands(graph, value),
    ) {
        _ if graph.values[value].block < graph.loops[id].first => {}
        (_, Some(operands)) => {
            plan.repeated[value] = true;
            operands
                .into_iter()
                .for_each(|operand| bring_forward(graph, plan, id, operand));
        }
        (Kind::Defined(read), None) => plan.hoist(graph, read, graph.loops[id].preheader),
        _ => plan.repeated[value] = true,
    }
}
