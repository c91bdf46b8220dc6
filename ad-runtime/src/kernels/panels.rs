//! A matrix times a vector, several columns at a time.
//!
//! The product is bound by memory. Reading a panel of columns together keeps that many streams in
//! flight, and touches the vector once for them all. The rows that only some columns of a panel
//! hold, at the edge of a triangle, are done one by one.

use std::array::from_fn;
use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::{Strided, View, ViewMut};

const WIDTH: usize = 8;

/// `y += factor * a * x`. The columns of `a` and `y` must have no gaps.
pub(super) fn add_columns(y: ViewMut, factor: f64, a: View, x: View) {
    assert!(y.shape() == (a.rows(), 1) && x.shape() == (a.cols(), 1));
    assert!(a.layout().strides().0 == 1 && y.layout().strides().0 == 1);
    Arch::new().dispatch(Columns(Operands { y, factor, a, x }));
}

/// `y += factor * transpose(a) * x`. The columns of `a` and `x` must have no gaps.
pub(super) fn add_dots(y: ViewMut, factor: f64, a: View, x: View) {
    assert!(y.shape() == (a.cols(), 1) && x.shape() == (a.rows(), 1));
    assert!(a.layout().strides().0 == 1 && x.layout().strides().0 == 1);
    Arch::new().dispatch(Dots(Operands { y, factor, a, x }));
}

#[derive(Clone, Copy)]
struct Operands<'a> {
    y: ViewMut<'a>,
    factor: f64,
    a: View<'a>,
    x: View<'a>,
}

/// The rows that all `W` columns from `first` hold, cut down to whole vectors.
#[inline(always)]
fn shared_rows<S: Simd, const W: usize>(a: View, first: usize) -> Range<usize> {
    let start = a.layout().rows_of(first + W - 1).start;
    let len = a.layout().rows_of(first).end.saturating_sub(start);
    start..start + len - len % S::F64_LANES
}

/// Visits the rows of column `col` that are not `shared`.
#[inline(always)]
fn ragged_rows(a: View, col: usize, shared: &Range<usize>, mut visit: impl FnMut(usize)) {
    let rows = a.layout().rows_of(col);
    for row in rows.start..shared.start.min(rows.end) {
        visit(row);
    }
    for row in shared.end.max(rows.start)..rows.end {
        visit(row);
    }
}

/// # Safety
///
/// A vector's worth of floats from `at` must be readable.
#[inline(always)]
pub(crate) unsafe fn load<S: Simd>(at: *const f64) -> S::f64s {
    // SAFETY: by the caller's promise.
    unsafe { at.cast::<S::f64s>().read_unaligned() }
}

struct Columns<'a>(Operands<'a>);

impl Columns<'_> {
    #[inline(always)]
    fn panel<S: Simd, const W: usize>(&self, simd: S, first: usize) {
        let Operands { y, factor, a, x } = self.0;
        let weights: [f64; W] = from_fn(|k| factor * x.get(first + k, 0));
        let columns: [*const f64; W] = from_fn(|k| a.pointer(0, first + k));
        let (y, shared) = (y.pointer(0, 0), shared_rows::<S, W>(a, first));
        for k in 0..W {
            // SAFETY: the row is one of `a`, and so of `y`.
            ragged_rows(a, first + k, &shared, |row| unsafe {
                *y.add(row) += weights[k] * *columns[k].add(row);
            });
        }
        for row in shared.step_by(S::F64_LANES) {
            // SAFETY: a whole vector of rows is in `shared`, and the columns have no gaps.
            unsafe {
                let mut sum = load::<S>(y.add(row));
                for k in 0..W {
                    let entries = load::<S>(columns[k].add(row));
                    sum = simd.mul_add_e_f64s(entries, simd.splat_f64s(weights[k]), sum);
                }
                y.add(row).cast::<S::f64s>().write_unaligned(sum);
            }
        }
    }
}

impl WithSimd for Columns<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let cols = self.0.a.cols();
        for panel in 0..cols / WIDTH {
            self.panel::<S, WIDTH>(simd, panel * WIDTH);
        }
        for col in cols - cols % WIDTH..cols {
            self.panel::<S, 1>(simd, col);
        }
    }
}

struct Dots<'a>(Operands<'a>);

impl Dots<'_> {
    #[inline(always)]
    fn panel<S: Simd, const W: usize>(&self, simd: S, first: usize) {
        let Operands { y, factor, a, x } = self.0;
        let columns: [*const f64; W] = from_fn(|k| a.pointer(0, first + k));
        let (x, shared) = (x.pointer(0, 0), shared_rows::<S, W>(a, first));
        let mut sums = [simd.splat_f64s(0.0); W];
        for row in shared.clone().step_by(S::F64_LANES) {
            // SAFETY: a whole vector of rows is in `shared`, and the columns have no gaps.
            unsafe {
                let weights = load::<S>(x.add(row));
                for k in 0..W {
                    sums[k] = simd.mul_add_e_f64s(load::<S>(columns[k].add(row)), weights, sums[k]);
                }
            }
        }
        for k in 0..W {
            let mut sum = simd.reduce_sum_f64s(sums[k]);
            // SAFETY: the row is one of `a`, and so of `x`.
            ragged_rows(a, first + k, &shared, |row| unsafe {
                sum += *x.add(row) * *columns[k].add(row);
            });
            y.add(first + k, 0, factor * sum);
        }
    }
}

impl WithSimd for Dots<'_> {
    type Output = ();

    /// Goes from the last column, which a product just before this one has left in the cache.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let cols = self.0.a.cols();
        for col in cols - cols % WIDTH..cols {
            self.panel::<S, 1>(simd, col);
        }
        for panel in (0..cols / WIDTH).rev() {
            self.panel::<S, WIDTH>(simd, panel * WIDTH);
        }
    }
}
