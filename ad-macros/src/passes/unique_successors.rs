//! When a block is the only way into each of its successors, the last of them ran if none of the
//! others did. An `if` and its `else` then share one recorded decision.

use crate::analysis::plan::{Plan, Visit};
use crate::ir::{Graph, Terminator};

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    for (branch, block) in graph.blocks.iter() {
        if !matches!(
            block.terminator,
            Terminator::Branch(..) | Terminator::Switch(_)
        ) {
            continue;
        }
        let mut others = block.terminator.successors(graph);
        let is_worthwhile = others
            .iter()
            .all(|&arm| graph.blocks[arm].predecessors == [branch] && plan.has_work(graph, arm))
            && (plan.always(branch) || plan.has_work(graph, branch));
        if let Some(last) = others
            .pop()
            .filter(|&last| is_worthwhile && plan.visits[last] == Visit::Recorded)
        {
            plan.visits[last] = Visit::Otherwise { branch, others };
        }
    }
}
