//! The first block of a function or of a loop's turn always runs, so it is never recorded. A
//! function of one block therefore has no block stack at all.

use crate::analysis::plan::{Plan, Visit};
use crate::ir::{BlockId, Graph};

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    for first in graph
        .loops
        .iter()
        .map(|(_, looping)| looping.first)
        .chain([BlockId::ENTRY])
    {
        plan.visits[first] = Visit::Always;
    }
}
