//! Code that no derivative flows through saves nothing and has no reverse.
//!
//! In `if norm(x) > 1.0 { .. }` the call is active and its result reaches only a comparison, so the
//! plain `norm` runs. Likewise a loop that is left before anything in the turn needs reversing, as
//! `while` is by its condition, does not record that turn.

use crate::analysis::plan::Plan;
use crate::analysis::useful::{has_reverse, useful_values};
use crate::ir::{Graph, Terminator};

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    plan.useful = useful_values(graph);
    plan.live = graph
        .instructions
        .map(|instruction| has_reverse(graph, instruction, &plan.useful));
    for (id, looping) in graph.loops.iter() {
        let mut after_work = std::collections::HashSet::new();
        for block in looping.blocks() {
            if plan.has_work(graph, block)
                || graph.blocks[block]
                    .predecessors
                    .iter()
                    .any(|earlier| after_work.contains(earlier))
            {
                after_work.insert(block);
            }
        }
        let leaves = |&end: &_| !matches!(graph.blocks[end].terminator, Terminator::Repeat(repeated, _) if repeated == id);
        plan.loops[id].idle_exits = looping
            .ends
            .iter()
            .copied()
            .filter(leaves)
            .filter(|end| !after_work.contains(end))
            .collect();
    }
}
