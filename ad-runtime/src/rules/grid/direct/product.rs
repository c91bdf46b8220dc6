//! The first-order reverse of a product of small matrices.

use super::{Extent, Flipped, Handle, Numbers};
use crate::kernels::{Strided, View, add_small_product, add_strong_product};
use crate::number::{Mode, Number};
use crate::rules::grid::{Operand, Place};
use crate::workspace::Workspace;

/// Defers the reverse of `result += factor * a * b`, whose shapes must agree and have no bands.
/// A result whose extent is fixed must have no gaps.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn defer_small_product<M: Mode, A: Extent, B: Extent, Y: Extent>(
    ws: &Workspace,
    (result, extent): (Place<M>, Y),
    factor: f64,
    (a, a_extent): (Operand<M>, A),
    (b, b_extent): (Operand<M>, B),
) {
    assert!(M::Number::WORDS == 1);
    // Each gradient is summed down the columns of its first factor, so `a` is saved by rows.
    let a_rows = if b.varies() {
        Some(Numbers::of(ws, Flipped(a_extent), a.transposed()))
    } else {
        None
    };
    let b_columns = if a.varies() {
        Some(Numbers::of(ws, b_extent, b))
    } else {
        None
    };
    let (result, a, b) = (result.handle(), a.place.handle(), b.place.handle());
    ws.defer(move |ws| {
        let result = if Y::IS_FIXED {
            result.packed(extent)
        } else {
            result
        };
        let Some(seeds) = result.cells(ws, extent) else {
            return;
        };
        let seeds = seeds.view().view();
        if let Some(saved) = b_columns {
            // SAFETY: they were saved with this extent.
            add_product(
                ws,
                (a, a_extent),
                factor,
                seeds,
                unsafe { saved.view(b_extent) }.transposed(),
            );
        }
        if let Some(saved) = a_rows {
            // SAFETY: as above.
            add_product(
                ws,
                (b, b_extent),
                factor,
                unsafe { saved.view(Flipped(a_extent)) },
                seeds,
            );
        }
    });
}

/// Unrolled for fixed extents, where the columns have no gaps.
#[cfg_attr(not(debug_assertions), inline(always))]
fn add_product<M: Mode, E: Extent>(
    ws: &Workspace,
    (mut dest, extent): (Handle<M>, E),
    factor: f64,
    a: View,
    b: View,
) {
    if const { E::IS_FIXED } && dest.strides[0] == 1 {
        // As a literal, the step lets the sums vectorise.
        dest.strides[0] = 1;
        if let Some(adjoints) = dest.cells(ws, extent) {
            add_small_product(adjoints.view(), factor, a, b);
        }
    } else if let Some(adjoints) = dest.cells(ws, extent) {
        add_strong_product(
            adjoints.view().detached(),
            factor,
            a.detached(),
            b.detached(),
        );
    }
}
