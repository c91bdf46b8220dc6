//! The first block of a function or of an iteration always runs, so it is never recorded. A
//! function of one block therefore saves no flag at all.
//!
//! ```text
//! fn(x: f64, n: usize) -> f64 {
//!     let mut y = x;
//!     for _ in 0..n { y = x - y; }
//!     y
//! }
//!
//! - write (ran1) to run0
//! - read (ran1) from run0
//! - if ran1:
//! ```

use crate::derivative::Derivative;
use crate::ir::BlockId;

pub fn run(derivative: &mut Derivative) -> bool {
    derivative.mark_always(BlockId::ENTRY);
    for (_, looping) in derivative.graph.clone().loops.iter() {
        derivative.mark_always(looping.first);
    }
    true
}
