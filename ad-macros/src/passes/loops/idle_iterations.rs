//! Does not reverse an iteration of a fused sum that added nothing, as when a pair lies beyond a
//! cutoff.
//!
//! Such a loop changes nothing outside it but its sums, so every cotangent of that iteration is
//! zero.
//!
//! ```text
//! fn(x: &[f64]) -> f64 {
//!     let mut total = 0.0;
//!     for v in x {
//!         let r: f64 = distance(*v);
//!         if r < 1.0 { total += r * v; }
//!     }
//!     total
//! }
//!
//! + else:
//! + forget_stack(stackmark0)
//! ```

use std::collections::BTreeSet;

use crate::analysis::iterations::live_in;
use crate::derivative::{Derivative, Intrinsic, Local, OfLoop, Statement};
use crate::ir::{BlockId, LoopId};

pub fn run(derivative: &mut Derivative) -> bool {
    let mut changed = false;
    for id in derivative.working_loops() {
        // A value may leave with a `break`.
        if !derivative.is_fused(id) || derivative.graph.loops[id].has_exit {
            continue;
        }
        if !may_be_idle(derivative, id) {
            continue;
        }
        let adding = adding_blocks(derivative, id);
        let has_added = Intrinsic::Or.of(adding.into_iter().map(|it| Local::Ran(it).into()));
        let (looping, mark) = (
            &mut derivative.loops[id],
            Local::Loop(id, OfLoop::StackMark),
        );
        let may_push = (looping.frame.prologue.iter())
            .any(|statement| matches!(*statement, Statement::Let(local, _) if local == mark));
        let forget = may_push.then(|| Statement::Do(Intrinsic::ForgetStack.of([mark.into()])));
        let reverse = std::mem::take(&mut looping.pullback);
        looping.pullback = vec![Statement::If(has_added, reverse, Vec::from_iter(forget))];
        changed = true;
    }
    changed
}

/// Whether some iterations may add to a sum, and others not.
pub fn may_be_idle(derivative: &Derivative, id: LoopId) -> bool {
    let adding = adding_blocks(derivative, id);
    !adding.is_empty() && !adding.iter().any(|&block| derivative.always(block))
}

/// The loop's own blocks that add to a sum, or enter a loop that does.
fn adding_blocks(derivative: &Derivative, id: LoopId) -> BTreeSet<BlockId> {
    let graph = &derivative.graph;
    let at_this_level = |block: BlockId| {
        let inner = graph.loops_around(block).take_while(|&inner| inner != id);
        (inner.last()).map_or(block, |inner| graph.loops[inner].preheader)
    };
    live_in(derivative, id)
        .filter(|add| add.result.is_some_and(|sum| graph.is_from_outside(id, sum)))
        .map(|add| at_this_level(add.block))
        .collect()
}
