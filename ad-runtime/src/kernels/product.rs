//! The matrix product, sent to the kernel that suits its shape.

use super::layout::mismatch;
use super::{Strided, View, ViewMut, blocked, panels, strong_product};

/// Whether plain loops finish the product before a vector kernel has started.
#[inline]
pub fn is_small_product(a: View, b: View) -> bool {
    a.count() * b.cols() <= 256
}

fn check_shapes(dest: ViewMut, a: View, b: View) {
    if a.cols() != b.rows() {
        mismatch(a.shape(), b.shape());
    }
    if dest.shape() != (a.rows(), b.cols()) {
        mismatch(dest.shape(), (a.rows(), b.cols()));
    }
}

/// `dest += factor * a * b`.
pub fn add_product(dest: ViewMut, factor: f64, a: View, b: View) {
    check_shapes(dest, a, b);
    if is_small_product(a, b) {
        by_loops(dest, factor, a, b, |a, b| a * b);
    } else if dest.rows() == 1 || (dest.cols() > 1 && dest.layout().strides().1 == 1) {
        by_columns(dest.transposed(), factor, b.transposed(), a.transposed());
    } else {
        by_columns(dest, factor, a, b);
    }
}

/// [`add_product`] with [strong](strong_product) zeros, which is slow on large matrices.
pub fn add_strong_product(dest: ViewMut, factor: f64, a: View, b: View) {
    check_shapes(dest, a, b);
    by_loops(dest, factor, a, b, strong_product);
}

fn by_columns(dest: ViewMut, factor: f64, a: View, b: View) {
    // Packing an operand pays once each entry is used a few times.
    if dest.cols() > 2 && a.cols() > 2 {
        return blocked::add_product(dest, factor, a, b);
    }
    let step = |view: View| view.layout().strides().0;
    for col in 0..dest.cols() {
        let (rows, inner) = (dest.layout().rows_of(col), b.layout().rows_of(col));
        let y = dest.column(col).row_range(rows.clone());
        let x = b.column(col).row_range(inner.clone());
        let a = a.row_range(rows).column_range(inner);
        if step(a) == 1 && step(y.view()) == 1 {
            panels::add_columns(y, factor, a, x);
        } else if step(a.transposed()) == 1 && step(x) == 1 {
            panels::add_dots(y, factor, a.transposed(), x);
        } else {
            by_loops(y, factor, a, x, |a, b| a * b);
        }
    }
}

/// The shapes must have been checked.
#[inline]
fn by_loops(dest: ViewMut, factor: f64, a: View, b: View, multiply: impl Fn(f64, f64) -> f64) {
    for col in 0..dest.cols() {
        let wanted = dest.layout().rows_of(col);
        for inner in b.layout().rows_of(col) {
            let present = a.layout().rows_of(inner);
            // SAFETY: each index comes from the shape of a view that it is used on, and they agree.
            unsafe {
                let weight = multiply(factor, *b.pointer(inner, col));
                for row in wanted.start.max(present.start)..wanted.end.min(present.end) {
                    *dest.pointer(row, col) += multiply(*a.pointer(row, inner), weight);
                }
            }
        }
    }
}
