//! Reserves the records of a counted loop in one go, so that writing and reading them takes no check.
//!
//! Values produced once a call need no pass: they are locals, which the pullback captures.

use crate::analysis::plan::Plan;
use crate::ir::Graph;

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    for id in graph.loops.ids() {
        // Nothing else may push while the run is being written.
        let looping = &mut plan.loops[id];
        looping.reserved = looping.turns_from_range
            && looping.fused.is_none()
            && graph.is_innermost(id)
            && graph.is_scalar(id);
    }
}
