//! A cheap value of an iteration is computed from others that are saved anyway.
//!
//! ```text
//! fn(x: f64, n: usize) -> f64 {
//!     let mut y = x;
//!     for _ in 0..n { y = y * (1.0 - y); }
//!     y
//! }
//!
//! - write (v7, v9) to run0
//! + write (v7) to run0
//! + let v9 = sub(1.0, v7)
//! ```

use super::recomputing::Recomputer;
use crate::analysis::liveness::Liveness;
use crate::derivative::{Derivative, Local};

pub fn run(derivative: &mut Derivative) -> bool {
    let graph = derivative.graph.clone();
    if graph.loops.ids().all(|id| derivative.order(id).is_none()) {
        return false;
    }
    let (liveness, mut recomputer) = (Liveness::of(derivative), Recomputer::new(derivative));
    for (id, value) in graph.values.iter() {
        if let Some(level) = graph.blocks[value.block].level
            && recomputer.derivative.order(level).is_some()
        {
            recomputer.operation(id, &|derivative, operand| {
                derivative.is_free_in(level, operand)
                    || liveness.is_read_in_reverse(Local::Value(operand))
            });
        }
    }
    recomputer.has_changed
}
