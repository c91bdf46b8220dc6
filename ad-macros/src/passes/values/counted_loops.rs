//! A loop over a range or a slice records at most its number of iterations: the counter follows
//! from that, and so does every index computed from counters and from what the loop does not
//! change.
//!
//! If nothing leaves the loop early, that number is the length of the range. The forward loop
//! panics unless its iterator has just so many items, since the reverse loop will pop as many
//! records.
//!
//! ```text
//! fn(x: f64, n: usize) -> f64 {
//!     let mut y = x;
//!     for i in 0..n { y = x * i as f64 - y; }
//!     y
//! }
//!
//! - push (v7)
//! + loop0 over exactly(length0, ..):
//! + let v6 = ahead(tie(_, 0), iteration0)
//! + let v7 = number(v6 as f64)
//! ```

use super::recomputing::spread;
use crate::derivative::expressions::counter;
use crate::derivative::{Derivative, Intrinsic, Local, OfLoop};
use crate::ir::Op;

pub fn run(derivative: &mut Derivative) -> bool {
    let (graph, loops) = (derivative.graph.clone(), derivative.working_loops());
    for &id in loops.iter().filter(|&&id| !graph.loops[id].has_exit) {
        let [count, length] = [OfLoop::Count, OfLoop::Length].map(|role| Local::Loop(id, role));
        if let Some(measured) = derivative.definition(length).cloned()
            && let Some((_, iterator)) = &mut derivative.loops[id].header
        {
            *iterator = Intrinsic::Exactly.of([length.into(), iterator.clone()]);
            derivative.recompute(count, measured);
        }
    }
    for (_, instruction) in graph.instructions.iter() {
        if let Op::Counter(id) | Op::Induction { of: id, .. } = instruction.op
            && let Some(value) = instruction.result
            && derivative.order(id).is_some()
        {
            let expr = counter(&graph, value, derivative.position(id));
            derivative.recompute(Local::Value(value), expr);
        }
    }
    spread(derivative, |value| !graph.is_active(value));
    !loops.is_empty()
}
