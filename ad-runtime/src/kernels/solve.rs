//! Triangular solves, halved until nearly all the work is in products.

use super::layout::mismatch;
use super::{Band, Strided, View, ViewMut, add_product};

/// What stands on the diagonal of a triangular factor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pivots {
    Stored,
    /// Ones, whatever is stored there.
    Unit,
}

const LEAF: usize = 8;
/// Up to this many multiplications, twice over, plain loops are quickest.
const BY_COLUMNS: usize = 256;

/// Replaces `x` by `inverse(a) * x`. The band of `a` says which triangle it is.
pub fn solve_triangular(a: View, pivots: Pivots, x: ViewMut) {
    if a.shape() != (x.rows(), x.rows()) {
        mismatch(a.shape(), x.shape());
    }
    let (size, band) = (a.rows(), a.layout().band());
    let is_lower = band.and(Band::LOWER) == band;
    assert!(is_lower || band.and(Band::UPPER) == band);
    if size * size * x.cols() <= BY_COLUMNS {
        return substitute_by_columns(a, pivots, is_lower, x);
    }
    if size <= LEAF {
        return pulp::Arch::new().dispatch(
            #[inline(always)]
            || substitute(a, pivots, is_lower, x),
        );
    }
    let middle = (size / 2).next_multiple_of(LEAF);
    let (first, second) = if is_lower {
        (0..middle, middle..size)
    } else {
        (middle..size, 0..middle)
    };
    let (known, unknown) = (x.row_range(first.clone()), x.row_range(second.clone()));
    solve_triangular(
        a.row_range(first.clone()).column_range(first.clone()),
        pivots,
        known,
    );
    add_product(
        unknown,
        -1.0,
        a.row_range(second.clone()).column_range(first),
        known.view(),
    );
    solve_triangular(
        a.row_range(second.clone()).column_range(second),
        pivots,
        unknown,
    );
}

fn substitute_by_columns(a: View, pivots: Pivots, is_lower: bool, x: ViewMut) {
    assert!(x.layout().is_whole());
    let size = a.rows();
    for col in 0..x.cols() {
        for step in 0..size {
            let (row, later) = if is_lower {
                (step, step + 1..size)
            } else {
                (size - 1 - step, 0..size - 1 - step)
            };
            // SAFETY: the rows and columns are within the shapes.
            unsafe {
                let solved = x.pointer(row, col);
                if *solved == 0.0 {
                    continue;
                }
                if pivots == Pivots::Stored {
                    *solved /= *a.pointer(row, row);
                }
                let solved = *solved;
                later.for_each(|later| *x.pointer(later, col) -= solved * *a.pointer(later, row));
            }
        }
    }
}

/// Solves at most `LEAF` rows, `LEAF` columns at a time. The local arrays are ordered as for a lower
/// triangle, and hold `x` by rows, so that each step works on a whole row at once.
#[inline(always)]
fn substitute(a: View, pivots: Pivots, is_lower: bool, x: ViewMut) {
    assert!(x.layout().is_whole());
    let size = a.rows();
    let index = |step: usize| if is_lower { step } else { size - 1 - step };
    let mut columns = [[0.0; LEAF]; LEAF];
    for (step, column) in columns.iter_mut().enumerate().take(size) {
        (step..size).for_each(|later| column[later] = a.get(index(later), index(step)));
        if pivots == Pivots::Unit {
            column[step] = 1.0;
        }
    }
    for first in (0..x.cols()).step_by(LEAF) {
        let (mut rows, width) = ([[0.0; LEAF]; LEAF], LEAF.min(x.cols() - first));
        let entry = |step: usize, col: usize| x.pointer(index(step), first + col);
        for (step, row) in rows.iter_mut().enumerate().take(size) {
            // SAFETY: the row and the column are within the shape.
            (0..width).for_each(|col| row[col] = unsafe { *entry(step, col) });
        }
        for (step, column) in columns.iter().enumerate().take(size) {
            let mut solved = rows[step];
            for entry in &mut solved {
                *entry = if *entry == 0.0 {
                    0.0
                } else {
                    *entry / column[step]
                };
            }
            // SAFETY: as above.
            (0..width).for_each(|col| unsafe { *entry(step, col) = solved[col] });
            for later in step + 1..size {
                for (rest, solved) in rows[later].iter_mut().zip(solved) {
                    *rest -= if solved == 0.0 {
                        0.0
                    } else {
                        solved * column[later]
                    };
                }
            }
        }
    }
}
