//! Does not reverse a turn of a fused sum that added nothing, as when a pair lies beyond a cutoff.
//!
//! Such a loop changes nothing outside it but its sums, so every cotangent of that turn is zero.

use crate::analysis::plan::Plan;
use crate::ir::{BlockId, Graph};

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    for (id, looping) in graph.loops.iter() {
        let Some(seeds) = &plan.loops[id].fused else {
            continue;
        };
        let at_this_level = |block: BlockId| {
            let inner = graph.loops_around(block).take_while(|&inner| inner != id);
            inner
                .last()
                .map_or(block, |inner| graph.loops[inner].preheader)
        };
        let mut adding: Vec<_> = graph
            .instructions_in(id)
            .filter(|(position, add)| {
                plan.live[*position] && seeds.iter().any(|seed| Some(seed.sum) == add.result)
            })
            .map(|(_, add)| at_this_level(add.block))
            .collect();
        adding.dedup();
        // A value may leave with a `break`.
        if !looping.has_exit && !adding.iter().any(|&block| plan.always(block)) {
            plan.loops[id].reversed_after = adding;
        }
    }
}
