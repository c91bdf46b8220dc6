//! A stencil's row is reversed after it has run, since a fused loop does not vectorise.

use std::collections::BTreeSet;

use crate::analysis::iterations::live_in;
use crate::analysis::windows::{Window, windows};
use crate::derivative::Derivative;
use crate::derivative::expressions::cheap_operands;
use crate::ir::{LoopId, Op};
use crate::passes::loops::accesses;

/// So many adjoints must be added to, to repay the second loop. So many more hide behind each call
/// or costly function of a fused one.
const NEIGHBOURS_TO_REPAY: usize = 3;

pub fn is_faster_on_vectors(derivative: &Derivative, id: LoopId) -> bool {
    let graph = &derivative.graph;
    if !graph.is_innermost(id) {
        return false;
    }
    let mut windows = windows(derivative, id);
    for window in &mut windows {
        window.accesses.retain(|it| derivative.is_live(it.0));
    }
    let offsets = |it: &Window| BTreeSet::from_iter(it.accesses.iter().map(|it| it.1)).len();
    let in_windows: usize = windows.iter().map(|it| it.accesses.len()).sum();
    let costly = live_in(derivative, id).filter(|it| {
        matches!(it.op, Op::Rule(..) | Op::Call(_))
            && (it.result).is_none_or(|result| cheap_operands(graph, result).is_none())
    });
    let least = NEIGHBOURS_TO_REPAY * (1 + costly.count());
    windows.iter().any(|it| offsets(it) > 1)
        && windows.iter().map(offsets).sum::<usize>() >= least
        && in_windows
            == accesses(graph, id)
                .filter(|&it| derivative.is_live(it))
                .count()
}
