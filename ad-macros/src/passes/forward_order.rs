//! Reverses the turns of a loop from first to last when none depends on another, which is the
//! order that vectorises and prefetches best.

use crate::analysis::plan::{Plan, Records};
use crate::ir::{Direction, Graph, InstructionId, LoopId, Op, VariableId};

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    for id in graph.loops.ids() {
        let goes_up = graph.loops[id]
            .range
            .is_some_and(|range| range.direction == Direction::Up);
        plan.loops[id].forwards = goes_up
            && plan.loops[id].records == Records::OnTop
            && only_sums(graph, plan, id)
            && stores_stay_apart(graph, plan, id);
    }
}

/// Whether the loop only adds to the variables outside it that it changes, and never reads those.
pub fn only_sums(graph: &Graph, plan: &Plan, id: LoopId) -> bool {
    let live = || {
        graph
            .instructions_in(id)
            .filter(|found| plan.live[found.0])
            .map(|found| found.1)
    };
    let is_outside = |value: &_| !graph.loops[id].contains(graph.values[*value].block);
    live().all(|instruction| match instruction.result.filter(is_outside) {
        Some(sum) => {
            matches!(instruction.op, Op::Accumulate(..))
                && live().all(|other| !other.op.sources().contains(&sum))
        }
        None => true,
    })
}

/// Whether each element that the loop writes is touched by that turn alone.
fn stores_stay_apart(graph: &Graph, plan: &Plan, id: LoopId) -> bool {
    let accesses: Vec<_> = graph
        .instructions_in(id)
        .filter(|found| found.1.op.element().is_some())
        .map(|found| found.0)
        .collect();
    accesses
        .iter()
        .filter(|&&store| graph.instructions[store].result.is_none())
        .all(|&store| {
            let mut same_slice = accesses.iter().filter(|&&other| {
                variable(graph, other).is_none() || variable(graph, other) == variable(graph, store)
            });
            position(graph, plan, store).is_some()
                && same_slice
                    .all(|&other| position(graph, plan, other) == position(graph, plan, store))
        })
}

/// The variable that an element operation's slice belongs to, unless a turn may borrow it anew.
pub fn variable(graph: &Graph, access: InstructionId) -> Option<VariableId> {
    let instruction = &graph.instructions[access];
    let level = graph.blocks[instruction.block].level?;
    let (variable, declared) = graph.sequence(instruction.op.element()?.0)?.variable?;
    (!graph.loops[level].contains(declared)).then_some(variable)
}

fn position(graph: &Graph, plan: &Plan, access: InstructionId) -> Option<(String, String, i64)> {
    let (id, ..) = plan.window_of(graph, access)?;
    let (handle, index) = graph.instructions[access].op.element()?;
    let sequence = graph.sequence(handle)?;
    let position = crate::analysis::affine::affine(graph, id, index)?;
    Some((
        format!("{} {:?}", sequence.place, sequence.indices),
        position.base,
        position.offset,
    ))
}
