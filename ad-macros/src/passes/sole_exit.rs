//! The block that returns has run whenever the reverse pass does, and so has every block on all
//! the paths to it. The same holds for the ends of a loop's turn.

use crate::analysis::dominance::Dominators;
use crate::analysis::plan::{Plan, Visit};
use crate::ir::Graph;

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    let dominators = Dominators::new(graph);
    for level in graph.loops.ids().map(Some).chain([None]) {
        let Some(last) = dominators.common(plan.ends(graph, level)) else {
            continue;
        };
        let within = |block: &_| level.is_none_or(|id| graph.loops[id].contains(*block));
        for block in dominators
            .chain(last)
            .take_while(within)
            .filter(|&block| graph.blocks[block].level == level)
        {
            plan.visits[block] = Visit::Always;
        }
    }
}
