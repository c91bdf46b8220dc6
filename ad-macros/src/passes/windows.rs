//! Reaches the adjoints of `x[i + k]` through one slice, taken before the reverse loop, so that the
//! loop has no null test or bounds check and can be vectorised.

use std::collections::BTreeMap;

use crate::analysis::affine::affine;
use crate::analysis::plan::{Plan, Window};
use crate::ir::{Direction, Graph, LoopId};

/// Accesses further apart than this get windows of their own.
const WIDEST: i64 = 8;

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    for (id, looping) in graph.loops.iter() {
        let covers_a_run = looping
            .range
            .is_some_and(|range| range.direction == Direction::Up || !looping.has_exit);
        // A fused loop's windows are open while it runs forwards, when the arena must not move.
        let is_safe = plan.loops[id].fused.is_none()
            || (plan.loops[id].turns_from_range && graph.is_scalar(id));
        if covers_a_run && is_safe {
            plan.loops[id].windows = windows(graph, plan, id);
        }
    }
}

fn windows(graph: &Graph, plan: &Plan, id: LoopId) -> Vec<Window> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (access, instruction) in graph.instructions_in(id) {
        let runs_each_turn =
            graph.blocks[instruction.block].level == Some(id) && plan.always(instruction.block);
        if let Some((handle, index)) = instruction.op.element().filter(|_| runs_each_turn)
            && !graph.loops[id].contains(graph.values[handle].block)
            && let Some(position) = affine(graph, id, index)
        {
            groups.entry((handle, position.base)).or_default().push((
                position.offset,
                access,
                index,
            ));
        }
    }
    let mut windows: Vec<Window> = Vec::new();
    for ((handle, _), mut group) in groups {
        group.sort_unstable();
        let mut lowest = None;
        for (offset, access, first) in group {
            if lowest.is_none_or(|lowest| offset - lowest > WIDEST) {
                lowest = Some(offset);
                windows.push(Window {
                    handle,
                    first,
                    accesses: Vec::new(),
                    carried: false,
                });
            }
            let past_first =
                usize::try_from(offset - lowest.unwrap_or(offset)).expect("sorted above");
            windows
                .last_mut()
                .expect("pushed above")
                .accesses
                .push((access, past_first));
        }
    }
    windows
}
