//! Runs a reverse loop on wider vectors, chosen at run time, where it would vectorise: its
//! iterations are independent, and reach slices through windows alone.
//!
//! ```text
//! fn(x: &[f64], k: f64) -> f64 {
//!     let mut total = 0.0;
//!     for v in x { total += k * v; }
//!     total.sqrt()
//! }
//!
//! - loop0 forwards:
//! + loop0 on vectors:
//! ```

use std::collections::BTreeSet;

use super::steady_elements::register_of;
use super::{accesses, adjoints_of};
use crate::analysis::iterations::{live_in, outer_sources};
use crate::derivative::{Derivative, Intrinsic, Local, OfSlice, Order, Reversal};
use crate::ir::{LoopId, Repr, ValueId};

/// Each total takes an array of partial sums.
const MOST_TOTALS: usize = 4;

pub fn run(derivative: &mut Derivative) -> bool {
    let (graph, mut changed) = (derivative.graph.clone(), false);
    for id in graph.loops.ids() {
        if !matches!(derivative.order(id), Some(Order::Forwards)) {
            continue;
        }
        let totals = Vec::from_iter(outer_sources(derivative, id));
        let are_numbers = totals
            .iter()
            .all(|&it| graph.values[it].repr == Repr::Number);
        let Some(windows) = all_windows(derivative, id) else {
            continue;
        };
        let registers = accesses(&graph, id).filter_map(|it| register_of(derivative, it));
        let gathered = BTreeSet::from_iter(
            registers.filter(|it| matches!(it, Local::Slice(.., OfSlice::Total))),
        );
        if !are_numbers || totals.len() + gathered.len() > MOST_TOTALS {
            continue;
        }
        let is_zero = |sum| Intrinsic::IsZero.of([Local::Adjoint(sum).into()]);
        let vectorised = Order::Vectorised {
            totals,
            gathered: Vec::from_iter(gathered),
            windows: Vec::from_iter(windows),
            // Beside the work, this test saves that of each product.
            is_idle: sole_sum(derivative, id).map(is_zero).map(Box::new),
        };
        if let Reversal::Loop(_, order) = &mut derivative.loops[id].reversal {
            (*order, changed) = (vectorised, true);
        }
    }
    changed
}

/// The windows of a loop's adjoints, if it reaches no element in any other way.
pub fn all_windows(derivative: &Derivative, id: LoopId) -> Option<BTreeSet<Local>> {
    let live = accesses(&derivative.graph, id).filter(|&access| derivative.is_live(access));
    let window = |access| match adjoints_of(derivative, access)? {
        Local::Slice(of, first, _) => Some(Local::Slice(of, first, OfSlice::Adjoints)),
        _ => None,
    };
    let in_memory = live.filter(|&access| register_of(derivative, access).is_none());
    in_memory.map(window).collect()
}

/// The variable from before a loop that it adds to, if that is all it changes.
fn sole_sum(derivative: &Derivative, id: LoopId) -> Option<ValueId> {
    let results = live_in(derivative, id).map(|instruction| instruction.result);
    let is_outside = |result| derivative.graph.is_from_outside(id, result);
    let mut changed = results.filter(|result| result.is_none_or(is_outside));
    let sum = changed.next()?;
    sum.filter(|_| changed.all(|other| other == sum))
}
