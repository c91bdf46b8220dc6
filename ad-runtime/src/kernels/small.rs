//! The product of two small matrices, where setting up a vector kernel would cost more than running
//! it.

use std::ops::Range;

use super::product::{add_banded_product, check_shapes};
use super::{Strided, View, ViewMut};

/// `dest += factor * a * b`, with [strong](super::strong_product) zeros. No view may have a band.
/// Where it is inlined with constant shapes, it unrolls.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn add_small_product(dest: ViewMut, factor: f64, a: View, b: View) {
    check_shapes(dest, a, b);
    let rows = dest.rows();
    for col in 0..dest.cols() {
        for four in 0..rows / 4 {
            add_rows::<4>(dest, factor, a, b, (4 * four, col));
        }
        if rows & 2 != 0 {
            add_rows::<2>(dest, factor, a, b, (rows & !3, col));
        }
        if rows & 1 != 0 {
            add_rows::<1>(dest, factor, a, b, (rows - 1, col));
        }
    }
}

/// `H` entries of a column, summed in registers. The shapes must agree, and hold those entries.
#[cfg_attr(not(debug_assertions), inline(always))]
fn add_rows<const H: usize>(
    dest: ViewMut,
    factor: f64,
    a: View,
    b: View,
    (first, col): (usize, usize),
) {
    let mut sums = [-0.0; H];
    for inner in 0..a.cols() {
        for (row, sum) in sums.iter_mut().enumerate() {
            // SAFETY: both entries are within their shapes.
            *sum += unsafe { *a.pointer(first + row, inner) * *b.pointer(inner, col) };
        }
    }
    let mut has_nan = false;
    for sum in &mut sums {
        *sum *= factor;
        has_nan |= sum.is_nan();
    }
    if has_nan {
        return add_rows_slowly(
            dest.detached(),
            factor,
            a.detached(),
            b.detached(),
            (first..first + H, col),
        );
    }
    for (row, sum) in sums.into_iter().enumerate() {
        // SAFETY: as above.
        unsafe { *dest.pointer(first + row, col) += sum };
    }
}

#[cold]
#[inline(never)]
fn add_rows_slowly(
    dest: ViewMut,
    factor: f64,
    a: View,
    b: View,
    (rows, col): (Range<usize>, usize),
) {
    add_banded_product(
        dest.column(col).row_range(rows.clone()),
        factor,
        a.row_range(rows),
        b.column(col),
    );
}
