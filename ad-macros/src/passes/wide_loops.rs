//! Runs a reverse loop on wider vectors, chosen at run time, where it would vectorise: its turns are
//! independent, and reach slices through windows alone.

use crate::analysis::plan::Plan;
use crate::ir::{Graph, Repr};

/// Each total takes an array of partial sums.
const MOST_TOTALS: usize = 4;

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    for id in graph.loops.ids() {
        let (looping, totals) = (&plan.loops[id], plan.outer_sources(graph, id));
        let is_contiguous = graph.instructions_in(id).all(|(access, instruction)| {
            instruction.op.element().is_none()
                || !plan.live[access]
                || plan.window_of(graph, access).is_some()
        });

        let vectorises = looping.forwards
            && is_contiguous
            && totals.len() <= MOST_TOTALS
            && totals
                .iter()
                .all(|&total| graph.values[total].repr == Repr::Number);
        plan.loops[id].wide = vectorises.then_some(totals);
    }
}
