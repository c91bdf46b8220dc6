//! When a block is the only way into each of its successors, the last of them ran if none of the
//! others did. An `if` and its `else` then share one recorded decision.
//!
//! ```text
//! fn(x: f64, n: usize) -> f64 {
//!     let mut y = x;
//!     for _ in 0..n {
//!         if y > 1.0 { y -= x; } else { y += x; }
//!     }
//!     y
//! }
//!
//! - ran3 = true
//! + let ran3 = not(ran2)
//! ```

use crate::derivative::{Derivative, Intrinsic, Local};
use crate::ir::Terminator;

pub fn run(derivative: &mut Derivative) -> bool {
    let (graph, mut changed) = (derivative.graph.clone(), false);
    for (branch, block) in graph.blocks.iter() {
        let arms = match &block.terminator {
            Terminator::Branch(_, arms) => &arms[..],
            Terminator::Switch(arms) => arms,
            _ => continue,
        };
        // Every other flag that the last then needs is wanted anyway.
        let is_worthwhile = (arms.iter())
            .all(|&arm| graph.blocks[arm].predecessors == [branch] && derivative.has_work(arm))
            && (derivative.always(branch) || derivative.has_work(branch));
        if let Some((&last, others)) = arms.split_last()
            && is_worthwhile
            && derivative.is_saved(Local::Ran(last))
        {
            let others = (others.iter()).map(|&arm| Intrinsic::Not.of([Local::Ran(arm).into()]));
            let ran = Intrinsic::And.of([Local::Ran(branch).into()].into_iter().chain(others));
            derivative.recompute(Local::Ran(last), ran);
            changed = true;
        }
    }
    changed
}
