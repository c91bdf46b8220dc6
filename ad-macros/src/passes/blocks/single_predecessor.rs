//! A block that can only be reached from one other, and cannot be avoided from there, ran exactly
//! when that one did. The way between them may branch and loop: this covers the code after an
//! inner `if` or `for`.
//!
//! ```text
//! fn(x: f64) -> f64 {
//!     let mut y = x;
//!     if y > 1.0 {
//!         y += x;
//!         if y > 2.0 { y += x; }
//!         y -= x;
//!     }
//!     y
//! }
//!
//! - ran4 = true
//! - if ran4:
//! ```

use crate::analysis::dominance::{Dominators, must_pass};
use crate::derivative::{Derivative, Local};

pub fn run(derivative: &mut Derivative) -> bool {
    let graph = derivative.graph.clone();
    let (dominators, mut changed) = (Dominators::new(&graph), false);
    for (id, block) in graph.blocks.iter() {
        let is_first = block.level.is_some_and(|of| graph.loops[of].first == id);
        if is_first || !derivative.is_saved(Local::Ran(id)) {
            continue;
        }
        let mut earlier = dominators.chain(id).skip(1);
        if let Some(earlier) = earlier.find(|&earlier| graph.blocks[earlier].level == block.level)
            && must_pass(&graph, earlier, id, &derivative.ends(block.level))
        {
            derivative.recompute(Local::Ran(id), Local::Ran(earlier).into());
            changed = true;
        }
    }
    changed
}
