//! A block that can only be reached from one other, and cannot be avoided from there, ran exactly
//! when that one did. The way between them may branch and loop: this covers the code after an
//! inner `if` or `for`.

use crate::analysis::dominance::{Dominators, must_pass};
use crate::analysis::plan::{Plan, Visit};
use crate::ir::Graph;

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    let dominators = Dominators::new(graph);
    for (id, block) in graph
        .blocks
        .iter()
        .filter(|&(id, _)| plan.visits[id] == Visit::Recorded)
        .collect::<Vec<_>>()
    {
        let earlier = dominators
            .chain(id)
            .skip(1)
            .find(|&earlier| graph.blocks[earlier].level == block.level);
        if let Some(earlier) =
            earlier.filter(|&earlier| must_pass(graph, earlier, id, &plan.ends(graph, block.level)))
        {
            plan.visits[id] = Visit::Like(earlier);
        }
    }
}
