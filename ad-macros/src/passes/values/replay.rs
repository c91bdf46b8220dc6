//! Computes cheap values again in the reverse pass, instead of saving them in each iteration.
//!
//! A slice that a loop reads through a window and does not change is kept whole: as a pointer if
//! it lasts, and otherwise as one copy. Arithmetic on its elements is then replayed.
//!
//! ```text
//! fn(x: &[f64]) -> f64 {
//!     let mut total = 0.0;
//!     for v in x { total += v * v; }
//!     total.sqrt()
//! }
//!
//! - write (v8) to run0
//! + let values11 = prefix(read_kept(kept11), count0)
//! + let v8 = element(values11, iteration0)
//! ```

use super::keeping::{read_window, when_measured};
use super::recomputing::spread;
use crate::analysis::windows::{Window, windows};
use crate::derivative::expressions::subscripts;
use crate::derivative::{Derivative, Intrinsic, Local, OfSlice, Statement};
use crate::ir::{Op, Sequence};

pub fn run(derivative: &mut Derivative) -> bool {
    let (graph, mut changed) = (derivative.graph.clone(), false);
    for id in graph.loops.ids() {
        if derivative.order(id).is_none() {
            continue;
        }
        for window in windows(derivative, id) {
            if let Some(sequence) = graph.sequence(window.handle)
                && should_keep(derivative, &window, sequence)
            {
                keep(derivative, &window, sequence);
                changed = true;
            }
        }
    }
    changed |= read_copies(derivative);
    spread(derivative, |_| true) || changed
}

/// Reads the entries of an array from the copy that was made before the loop.
fn read_copies(derivative: &mut Derivative) -> bool {
    let (graph, mut changed) = (derivative.graph.clone(), false);
    for (_, load) in graph.instructions.iter() {
        if let Op::LoadEntry { entry, copy } = &load.op
            && let (Some(copy), Some(result)) = (copy, load.result)
            && (graph.blocks[load.block].level).is_some_and(|id| derivative.order(id).is_some())
        {
            let operands = [
                Local::Value(*copy).into(),
                subscripts(&graph, &entry.indices),
            ];
            derivative.recompute(Local::Value(result), Intrinsic::ReadCopy.of(operands));
            changed = true;
        }
    }
    changed
}

fn should_keep(derivative: &Derivative, window: &Window, sequence: &Sequence) -> bool {
    let (graph, id) = (&derivative.graph, window.of);
    let first = graph.instructions[window.first_access()].result;
    // The way out of a loop may move an owner, which must not be borrowed then.
    let is_reference = graph.values[window.handle].ty.is_reference();
    first.is_some_and(|load| derivative.is_saved(Local::Value(load)))
        && graph.leaves_alone(id, sequence)
        && (!graph.loops[id].has_exit || (is_reference && !sequence.has_subscripts()))
}

fn keep(derivative: &mut Derivative, window: &Window, sequence: &Sequence) {
    let [slice, kept] = [OfSlice::Borrow, OfSlice::Kept].map(|role| window.local(role));
    derivative.declare_saved(kept, Intrinsic::NothingKept.of([]));
    derivative.borrow(window.of, sequence, slice, kept);
    when_measured(derivative, window, |start, length| {
        let handle = Local::Value(window.handle).into();
        Statement::Set(
            kept,
            Intrinsic::Keep.of([handle, slice.into(), start, length]),
        )
    });
    read_window(derivative, window, Intrinsic::ReadKept.of([kept.into()]));
}
