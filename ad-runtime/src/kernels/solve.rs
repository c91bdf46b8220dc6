//! Triangular solves, halved until nearly all the work is in products.

use super::layout::mismatch;
use super::medium::LONGEST;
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
    if size <= LONGEST && x.cols() > LONGEST {
        let panels = (0..x.cols()).step_by(LONGEST);
        return panels.for_each(|first| {
            solve_triangular(
                a,
                pivots,
                x.column_range(first..x.cols().min(first + LONGEST)),
            )
        });
    }
    if size <= LEAF && x.cols() >= 4 && substitute(a, pivots, is_lower, x) {
        return;
    }
    if size <= LEAF || size * size * x.cols() <= BY_COLUMNS {
        return substitute_by_columns(a, pivots, is_lower, x);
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

/// Solves at most `LEAF` rows in registers, by the pivots' reciprocals. It declines a triangle that
/// is not finite or nearly singular, where zeros would not stay zero.
fn substitute(a: View, pivots: Pivots, is_lower: bool, x: ViewMut) -> bool {
    match a.rows() {
        0..=4 => substitute_padded::<4>(a, pivots, is_lower, x),
        _ => substitute_padded::<LEAF>(a, pivots, is_lower, x),
    }
}

/// The local arrays are ordered as for a lower triangle, and go on as the identity up to `N` rows.
fn substitute_padded<const N: usize>(a: View, pivots: Pivots, is_lower: bool, x: ViewMut) -> bool {
    assert!(x.layout().is_whole() && x.rows() == a.rows());
    let size = a.rows();
    let index = |step: usize| if is_lower { step } else { size - 1 - step };
    let (mut columns, mut reciprocals, mut is_regular) = ([[0.0; N]; N], [1.0; N], true);
    for (step, column) in columns.iter_mut().enumerate().take(size) {
        for (later, entry) in column.iter_mut().enumerate().take(size).skip(step + 1) {
            // SAFETY: the matrix is square, and the entry is within it.
            *entry = unsafe { *a.pointer(index(later), index(step)) };
            is_regular &= entry.is_finite();
        }
        if pivots == Pivots::Stored {
            reciprocals[step] = a.get(index(step), index(step)).recip();
            is_regular &= reciprocals[step].is_normal();
        }
    }
    if !is_regular {
        return false;
    }
    for col in 0..x.cols() {
        let mut entries = [0.0; N];
        for (step, entry) in entries
            .iter_mut()
            .enumerate()
            .filter(|&(step, _)| step < size)
        {
            // SAFETY: the entry is within the shape.
            *entry = unsafe { *x.pointer(index(step), col) };
        }
        for step in 0..N {
            let solved = entries[step] * reciprocals[step];
            for later in step + 1..N {
                entries[later] -= solved * columns[step][later];
            }
            if step < size {
                // SAFETY: as above.
                unsafe { *x.pointer(index(step), col) = solved };
            }
        }
    }
    true
}
