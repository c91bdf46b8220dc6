//! Computes cheap values again in the reverse pass, instead of saving them each turn.
//!
//! A slice that a loop reads through a window and does not change is kept whole: as a pointer if
//! it lasts, and otherwise as one copy. Arithmetic on its elements is then replayed.

use crate::analysis::plan::Plan;
use crate::analysis::saved::cheap_operands;
use crate::ir::{Graph, LoopId, Op, Repr, Sequence, Ty, ValueId, Width};

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    for id in graph
        .loops
        .ids()
        .filter(|&id| plan.loops[id].fused.is_none())
        .collect::<Vec<_>>()
    {
        for window in plan.loops[id].windows.clone() {
            if can_keep(graph, id, window.handle) {
                let loads = window
                    .accesses
                    .iter()
                    .filter_map(|access| graph.instructions[access.0].result);
                loads.for_each(|load| plan.repeated[load] = true);
            }
        }
    }
    spread(graph, plan, |_| true);
    plan.shares_saves = true;
}

fn can_keep(graph: &Graph, id: LoopId, handle: ValueId) -> bool {
    let Some(Sequence {
        variable: Some((variable, _)),
        indices,
        ..
    }) = graph.sequence(handle)
    else {
        return false;
    };
    // A loop that can be left borrows the slice until then, and its way out may move an owner.
    let can_borrow = matches!(graph.values[handle].ty, Ty::Shared(_) | Ty::Unique(_))
        && indices.as_ref().is_some_and(Vec::is_empty);
    graph.changes_in(id, *variable).next().is_none() && (can_borrow || !graph.loops[id].has_exit)
}

/// Marks as repeated each cheap value in a loop whose operands are repeated, or come from outside.
pub fn spread(graph: &Graph, plan: &mut Plan, is_candidate: impl Fn(ValueId) -> bool) {
    let level = |value: ValueId| graph.blocks[graph.values[value].block].level;
    for value in graph.values.ids().filter(|&value| is_candidate(value)) {
        let Some(id) = level(value).filter(|&id| plan.loops[id].fused.is_none()) else {
            continue;
        };
        let is_free = |operand: ValueId| {
            plan.repeated[operand] || !graph.loops[id].contains(graph.values[operand].block)
        };
        plan.repeated[value] |= match graph.definition(value).map(|definition| &definition.op) {
            Some(Op::Merge { choices, .. }) => {
                !choices.is_empty()
                    && choices.iter().all(|&(block, choice)| {
                        is_free(choice)
                            && graph.values[choice].ty.is_primitive()
                            && graph.values[choice].repr != Repr::Shadow
                            && graph.blocks[block].level == Some(id)
                    })
                    && graph.values[value]
                        .ty
                        .width()
                        .is_none_or(|width| width == Width::Double)
            }
            _ => cheap_operands(graph, value)
                .is_some_and(|operands| operands.into_iter().all(is_free)),
        };
    }
}
