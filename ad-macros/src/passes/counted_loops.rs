//! A loop over a range or a slice records at most its number of turns: the counter follows from
//! that, and so does every index computed from counters and from what the loop does not change.

use super::replay::spread;
use crate::analysis::plan::Plan;
use crate::ir::{Graph, Op};

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    for (id, looping) in graph.loops.iter() {
        plan.loops[id].turns_from_range =
            !looping.has_exit && looping.range.is_some_and(|range| range.end.is_some());
    }
    for (_, instruction) in graph.instructions.iter() {
        if let (Op::Counter(id) | Op::Induction { of: id, .. }, Some(counter)) =
            (&instruction.op, instruction.result)
        {
            plan.repeated[counter] = plan.loops[*id].fused.is_none();
        }
    }
    spread(graph, plan, |value| !graph.is_active(value));
}
