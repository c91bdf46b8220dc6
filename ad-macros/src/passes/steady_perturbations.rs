//! Borrows the perturbations of a slice before a loop in which the arena cannot move. `jvp` and `hvp`
//! then need not look up the arena, and test for a constant, at every element.

use crate::analysis::plan::Plan;
use crate::ir::Graph;

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    for id in graph.loops.ids() {
        if !graph.is_innermost(id) || !graph.is_scalar(id) {
            continue;
        }
        let accesses = graph
            .instructions_in(id)
            .filter_map(|found| found.1.op.element());
        let mut handles: Vec<_> = accesses.map(|(handle, _)| handle).collect();
        handles.retain(|&handle| graph.is_from_outside(id, handle));
        handles.sort_unstable();
        handles.dedup();
        plan.loops[id].steady_handles = handles;
    }
}
