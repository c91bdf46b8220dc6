//! Reserves the records of a counted loop in one go, so that writing and reading them takes no check.
//!
//! Values produced once a call need no pass: they are locals, which the pullback captures.

use crate::analysis::plan::{Plan, Records};
use crate::ir::Graph;

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    for id in graph.loops.ids() {
        let looping = &mut plan.loops[id];
        if !looping.turns_from_range || looping.fused.is_some() {
            continue;
        }
        if graph.is_innermost(id) && graph.is_scalar(id) {
            looping.records = Records::OnTop;
        } else if graph.blocks[graph.loops[id].preheader].level.is_none() {
            // Inside another loop, saving the mark would cost what the checks did.
            looping.records = Records::Marked;
        }
    }
}
