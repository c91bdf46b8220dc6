//! The reverses of the simplest statements, as plain loops.

use super::{Extent, Handle, Numbers, Reader, Run};
use crate::number::{Cotangent, Mode, Number};
use crate::shadow::{At, Real};
use crate::workspace::Workspace;

/// One entry of each operand.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn numbers_at<M: Mode, E: Extent, const K: usize>(
    readers: &[Reader<M, E>; K],
    row: usize,
    col: usize,
) -> [M::Number; K] {
    let mut numbers = [M::Number::ZERO; K];
    for (number, reader) in numbers.iter_mut().zip(readers) {
        *number = reader.get(row, col);
    }
    numbers
}

/// Defers `source += factor * result` on the adjoints.
#[inline]
pub fn defer_copy<M: Mode>(
    ws: &Workspace,
    extent: impl Extent,
    result: Handle<M>,
    source: Handle<M>,
    factor: f64,
) {
    ws.defer(move |ws| {
        let extent = Run::over(extent, &[result.strides, source.strides]);
        if let (Some(seeds), Some(adjoints)) = (result.cells(ws, extent), source.cells(ws, extent))
        {
            let factor = M::Number::constant(factor);
            extent
                .for_each(|row, col| adjoints.deposit(row, col, seeds.adjoint(row, col) * factor));
        }
    });
}

/// Defers `source += result * weights` on the adjoints, entry by entry.
///
/// # Safety
///
/// The weights must have been saved with this extent.
#[inline]
pub unsafe fn defer_weighted<M: Mode>(
    ws: &Workspace,
    extent: impl Extent,
    result: Handle<M>,
    source: Handle<M>,
    weights: Numbers<M::Number>,
) {
    ws.defer(move |ws| {
        let extent = Run::over(extent, &[result.strides, source.strides, weights.strides]);
        if let (Some(seeds), Some(adjoints)) = (result.cells(ws, extent), source.cells(ws, extent))
        {
            // SAFETY: by the caller's promise.
            let weight = unsafe { weights.reader(extent) };
            extent.for_each(|row, col| {
                adjoints.deposit(row, col, seeds.adjoint(row, col).select(weight(row, col)))
            });
        }
    });
}

/// Defers `scalar += result . weights` on the adjoints.
///
/// # Safety
///
/// The weights must have been saved with this extent.
#[inline]
pub unsafe fn defer_total<M: Mode>(
    ws: &Workspace,
    extent: impl Extent,
    result: Handle<M>,
    scalar: At<Real<M>>,
    weights: Numbers<M::Number>,
) {
    ws.defer(move |ws| {
        if let Some(seeds) = result.cells(ws, extent) {
            // SAFETY: by the caller's promise.
            scalar.deposit(unsafe { seeds.weighted_total(weights) }, ws);
        }
    });
}
