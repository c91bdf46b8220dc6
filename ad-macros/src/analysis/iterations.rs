//! How the iterations of a loop reach the active values from before it.

use std::collections::BTreeSet;

use crate::derivative::Derivative;
use crate::ir::{Instruction, LoopId, Op, ValueId};

/// The instructions in a loop that have reverse code.
pub fn live_in(derivative: &Derivative, id: LoopId) -> impl Iterator<Item = &Instruction> {
    let all = derivative.graph.instructions_in(id);
    all.filter(|found| derivative.is_live(found.0))
        .map(|found| found.1)
}

/// The values from before a loop that its iterations add cotangents to.
pub fn outer_sources(derivative: &Derivative, id: LoopId) -> BTreeSet<ValueId> {
    let graph = &derivative.graph;
    live_in(derivative, id)
        .flat_map(|instruction| instruction.op.sources())
        .filter(|&value| graph.is_active(value) && graph.is_from_outside(id, value))
        .collect()
}

/// The active variables from before a loop that it changes, if it only adds to them and never
/// reads them.
pub fn sums(derivative: &Derivative, id: LoopId) -> Option<BTreeSet<ValueId>> {
    let (graph, mut sums) = (&derivative.graph, BTreeSet::new());
    for instruction in live_in(derivative, id) {
        let result = instruction.result;
        if let Some(sum) = result.filter(|&result| graph.is_from_outside(id, result)) {
            if !matches!(instruction.op, Op::Accumulate(..)) {
                return None;
            }
            sums.insert(sum);
        }
    }
    (sums.is_disjoint(&outer_sources(derivative, id))).then_some(sums)
}
