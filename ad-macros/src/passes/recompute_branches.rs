//! A branch in a loop whose condition can be computed again is not recorded.

use crate::analysis::plan::{Plan, Visit};
use crate::ir::{BlockId, Graph, Terminator};

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    for (id, block) in graph.blocks.iter() {
        let Some(looping) = block.level.map(|level| &graph.loops[level]) else {
            continue;
        };
        let is_decided = |&from: &BlockId| {
            let edge_is_known = match graph.blocks[from].terminator {
                Terminator::Goto(_) => true,
                Terminator::Branch(condition, _) => {
                    plan.repeated[condition] || !looping.contains(graph.values[condition].block)
                }
                _ => false,
            };
            edge_is_known && graph.blocks[from].level == block.level && is_free(plan, from)
        };
        if plan.visits[id] == Visit::Recorded && block.predecessors.iter().all(is_decided) {
            plan.visits[id] = Visit::Decided;
        }
    }
}

/// Whether the reverse pass knows if the block ran without any record.
fn is_free(plan: &Plan, block: BlockId) -> bool {
    match plan.visits[block] {
        Visit::Always | Visit::Decided => true,
        Visit::Like(other) => is_free(plan, other),
        Visit::Recorded | Visit::Otherwise { .. } => false,
    }
}
