//! The block that returns has run whenever the reverse pass does, and so has every block after the
//! first that is on all the paths to it. The same holds for the ends of an iteration.
//!
//! ```text
//! fn(x: f64) -> f64 {
//!     let mut y = x;
//!     while y < 9.0 { y += y; }
//!     y
//! }
//!
//! - push (ran2)
//! - pop (ran2)
//! - if ran2:
//! ```

use crate::analysis::dominance::Dominators;
use crate::derivative::Derivative;
use crate::ir::BlockId;

pub fn run(derivative: &mut Derivative) -> bool {
    let graph = derivative.graph.clone();
    let (dominators, mut changed) = (Dominators::new(&graph), false);
    for level in graph.loops.ids().map(Some).chain([None]) {
        let Some(last) = dominators.common(derivative.ends(level)) else {
            continue;
        };
        let first = level.map_or(BlockId::ENTRY, |id| graph.loops[id].first);
        for block in dominators.chain(last).take_while(|&block| block > first) {
            if graph.blocks[block].level == level {
                derivative.mark_always(block);
                changed = true;
            }
        }
    }
    changed
}
