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
use crate::analysis::iterations::outer_sources;
use crate::derivative::{Derivative, Local, OfSlice, Order, Reversal};
use crate::ir::{LoopId, Repr};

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
        let vectorised = Order::Vectorised {
            totals,
            gathered: Vec::from_iter(gathered),
            windows: Vec::from_iter(windows),
            seeds: seeds(derivative, id),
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

/// The adjoints of the variables and elements that a loop adds to, if that is all it changes.
fn seeds(derivative: &Derivative, id: LoopId) -> Vec<Local> {
    let (graph, mut seeds) = (&derivative.graph, BTreeSet::new());
    let steps = graph.instructions_in(id);
    for (step, instruction) in steps.filter(|found| derivative.is_live(found.0)) {
        match (instruction.result, register_of(derivative, step)) {
            (Some(sum), _) if graph.is_from_outside(id, sum) => seeds.insert(Local::Adjoint(sum)),
            (Some(_), _) => continue,
            (None, Some(register)) => seeds.insert(register),
            (None, None) => return Vec::new(),
        };
    }
    Vec::from_iter(seeds)
}
