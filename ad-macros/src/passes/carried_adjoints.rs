//! Keeps the adjoints of a stencil's neighbours in registers, and adds each to memory once.
//!
//! Adding to `dx[i]` and `dx[i + 1]` in one turn makes every load wait for the last turn's store.

use super::forward_order::variable;
use crate::analysis::plan::Plan;
use crate::ir::Graph;

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    for id in graph.loops.ids() {
        let written: Vec<_> = graph
            .instructions_in(id)
            .filter(|(_, store)| store.op.element().is_some() && store.result.is_none())
            .map(|(store, _)| variable(graph, store))
            .collect();
        let goes_up = graph.loops[id]
            .range
            .is_some_and(|range| range.direction == crate::ir::Direction::Up);
        let in_order = plan.loops[id].forwards || (plan.loops[id].fused.is_some() && goes_up);
        for window in &mut plan.loops[id].windows {
            let is_only_read = !written.contains(&None)
                && !written.contains(&variable(graph, window.accesses[0].0));
            window.carried = in_order && is_only_read && window.accesses.len() > 1;
        }
    }
}
