//! The matrix product, sent to the kernel that suits its shape.

use super::layout::mismatch;
use super::threads::in_shares;
use super::{
    Layout, Strided, View, ViewMut, add_small_product, blocked, medium, panels, strong_product,
    vectorised,
};

/// Up to this many multiplications, a product is small.
pub const SMALL_PRODUCT: usize = 1024;

/// With a side no longer than this, matrixmultiply is as fast as our tiles, or faster.
const THIN: usize = 32;

/// Whether [`add_strong_product`] is as quick as any kernel.
#[inline]
pub fn suits_strong_product(dest: ViewMut, a: View, b: View) -> bool {
    a.count() * b.cols() <= SMALL_PRODUCT
        || medium::applies(dest, a, b)
        || medium::applies(dest.transposed(), b.transposed(), a.transposed())
}

#[inline]
pub(super) fn check_shapes(dest: ViewMut, a: View, b: View) {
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
    if suits_strong_product(dest, a, b) {
        add_strong_product(dest, factor, a, b);
    } else if dest.rows() == 1 || (dest.cols() > 1 && dest.layout().strides().1 == 1) {
        by_columns(dest.transposed(), factor, b.transposed(), a.transposed());
    } else {
        by_columns(dest, factor, a, b);
    }
}

/// [`add_product`] with [strong](strong_product) zeros, which is slow on large matrices.
pub fn add_strong_product(dest: ViewMut, factor: f64, a: View, b: View) {
    if medium::applies(dest, a, b) {
        return medium::add_product(dest, factor, a, b);
    }
    if medium::applies(dest.transposed(), b.transposed(), a.transposed()) {
        return medium::add_product(dest.transposed(), factor, b.transposed(), a.transposed());
    }
    if !(dest.layout().is_whole() && a.layout().is_whole() && b.layout().is_whole()) {
        return add_banded_product(dest, factor, a, b);
    }
    if dest.layout().strides().0 != 1 || a.layout().strides().0 != 1 {
        return add_small_product(dest, factor, a, b);
    }
    // Steps that are known let the loops vectorise.
    let by_ones = |old: Layout| {
        (
            0,
            Layout::with_strides(old.shape(), [1, old.strides().1 as u32]),
        )
    };
    vectorised(
        #[inline(always)]
        // SAFETY: the layouts are as they were.
        move || unsafe {
            add_small_product(
                dest.relaid(by_ones),
                factor,
                a.relaid(by_ones),
                b.detached(),
            )
        },
    );
}

/// The same, one term at a time.
pub(super) fn add_banded_product(dest: ViewMut, factor: f64, a: View, b: View) {
    check_shapes(dest, a, b);
    by_loops(dest, factor, a, b, strong_product);
}

fn by_columns(dest: ViewMut, factor: f64, a: View, b: View) {
    // Packing an operand pays once each entry is used a few times.
    if dest.cols() > 2 && a.cols() > 2 {
        let is_whole = [dest.layout(), a.layout(), b.layout()].map(Layout::is_whole) == [true; 3];
        let is_thin = dest.rows().min(dest.cols()).min(a.cols()) <= THIN;
        return match is_whole && is_thin && dest.layout().is_distinct() {
            true => in_shares(dest, factor, a, b, add_thin_product),
            false => in_shares(dest, factor, a, b, blocked::add_product),
        };
    }
    let step = |view: View| view.layout().strides().0;
    for col in 0..dest.cols() {
        let (rows, inner) = (dest.layout().rows_of(col), b.layout().rows_of(col));
        let y = dest.column(col).row_range(rows.clone());
        let x = b.column(col).row_range(inner.clone());
        let a = a.row_range(rows).column_range(inner);
        if step(a) == 1 && step(y.view()) == 1 {
            in_shares(y, factor, a, x, panels::add_columns);
        } else if step(a.transposed()) == 1 && step(x) == 1 {
            in_shares(y, factor, a, x, |y, factor, a, x| {
                panels::add_dots(y, factor, a.transposed(), x)
            });
        } else {
            by_loops(y, factor, a, x, |a, b| a * b);
        }
    }
}

/// No view may have a band.
fn add_thin_product(dest: ViewMut, factor: f64, a: View, b: View) {
    check_shapes(dest, a, b);
    // Its tiles are eight rows by four columns, and those at the edges cost as much as whole ones.
    let tiles = |rows: usize, cols: usize| rows.div_ceil(8) * cols.div_ceil(4);
    if tiles(dest.cols(), dest.rows()) < tiles(dest.rows(), dest.cols()) {
        return add_thin_product(dest.transposed(), factor, b.transposed(), a.transposed());
    }
    let [(a_down, a_across), (b_down, b_across), (down, across)] = [a, b, dest.view()]
        .map(|view| view.layout().strides())
        .map(|(down, across)| (down as isize, across as isize));
    let (left, right, sum) = (a.pointer(0, 0), b.pointer(0, 0), dest.pointer(0, 0));
    // SAFETY: the shapes agree, every entry is there, and those of `dest` are distinct.
    unsafe {
        matrixmultiply::dgemm(
            a.rows(),
            a.cols(),
            b.cols(),
            factor,
            left,
            a_down,
            a_across,
            right,
            b_down,
            b_across,
            1.0,
            sum,
            down,
            across,
        );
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
