//! The product of two matrices that fit the caches as they lie, in tiles that fit the registers.

use std::mem::MaybeUninit;

use pulp::{Arch, Simd, WithSimd};

use super::panels::load;
use super::product::add_banded_product;
use super::{Layout, Strided, View, ViewMut};

/// The longest side, beyond which packing the operands pays.
pub(super) const LONGEST: usize = 128;
/// The widest vector, and so the fewest rows.
const LANES: usize = 8;
/// The tallest tile.
const HEIGHT: usize = 4 * LANES;

/// Whether [`add_product`] can take these.
#[inline]
pub(super) fn applies(dest: ViewMut, a: View, b: View) -> bool {
    (LANES..=LONGEST).contains(&dest.rows())
        && (2..=LONGEST).contains(&dest.cols())
        && a.cols() <= LONGEST
        && dest.layout().strides().0 == 1
        && [dest.layout(), a.layout(), b.layout()]
            .iter()
            .all(|layout| layout.is_whole())
}

/// `dest += factor * a * b`, with [strong](super::strong_product) zeros.
pub(super) fn add_product(dest: ViewMut, factor: f64, a: View, b: View) {
    assert!(applies(dest, a, b) && dest.shape() == (a.rows(), b.cols()) && a.cols() == b.rows());
    Arch::new().dispatch(Product { dest, factor, a, b });
}

#[derive(Clone, Copy)]
struct Product<'a> {
    dest: ViewMut<'a>,
    factor: f64,
    a: View<'a>,
    b: View<'a>,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (rows, lanes, mut done) = (self.dest.rows(), S::F64_LANES, 0);
        while const { S::REGISTER_COUNT >= 32 } && rows - done >= 4 * lanes {
            done = self.add_rows::<S, 4>(simd, done);
        }
        while rows - done >= 2 * lanes {
            done = self.add_rows::<S, 2>(simd, done);
        }
        while done < rows {
            done = self.add_rows::<S, 1>(simd, done);
        }
    }
}

impl Product<'_> {
    /// Does `VECTORS` of rows after those `done`, and says how many are done then. The last vector
    /// reaches back over some that are.
    #[inline(always)]
    fn add_rows<S: Simd, const VECTORS: usize>(self, simd: S, done: usize) -> usize {
        let (height, depth, cols) = (VECTORS * S::F64_LANES, self.a.cols(), self.dest.cols());
        let first = done.min(self.dest.rows() - height);
        let mut strip = Self {
            dest: self.dest.row_range(first..first + height),
            a: self.a.row_range(first..first + height),
            ..self
        };
        let mut copy = [MaybeUninit::<f64>::uninit(); HEIGHT * LONGEST];
        if self.a.layout().strides().0 != 1 {
            for (inner, column) in copy.chunks_exact_mut(height).take(depth).enumerate() {
                for (row, entry) in column.iter_mut().enumerate() {
                    // SAFETY: the entry is within the shape.
                    entry.write(unsafe { *strip.a.pointer(row, inner) });
                }
            }
            // SAFETY: that many columns were just written.
            strip.a =
                unsafe { View::from_raw(copy.as_ptr().cast(), Layout::packed((height, depth))) };
        }
        for four in 0..cols / 4 {
            strip.add_tile::<S, VECTORS, 4>(simd, done - first, 4 * four);
        }
        for col in cols - cols % 4..cols {
            strip.add_tile::<S, VECTORS, 1>(simd, done - first, col);
        }
        first + height
    }

    /// Does `WIDTH` columns from `first`, except for the rows that are `done`. The strip is
    /// `VECTORS` tall, and its columns have no gaps.
    #[inline(always)]
    fn add_tile<S: Simd, const VECTORS: usize, const WIDTH: usize>(
        &self,
        simd: S,
        done: usize,
        first: usize,
    ) {
        let (&Self { dest, factor, a, b }, zero) = (self, simd.splat_f64s(0.0));
        let mut sums = [[zero; VECTORS]; WIDTH];
        for inner in 0..a.cols() {
            for (col, sums) in sums.iter_mut().enumerate() {
                // SAFETY: the entry is within the shape.
                let weight = simd.splat_f64s(unsafe { *b.pointer(inner, first + col) });
                for (part, sum) in sums.iter_mut().enumerate() {
                    // SAFETY: the column holds `VECTORS` vectors.
                    let entries =
                        unsafe { load::<S>(a.pointer(0, inner).add(part * S::F64_LANES)) };
                    *sum = simd.mul_add_e_f64s(entries, weight, *sum);
                }
            }
        }
        let mut total = zero;
        for sums in &mut sums {
            let mut subtotal = zero;
            for sum in sums {
                *sum = simd.mul_f64s(*sum, simd.splat_f64s(factor));
                subtotal = simd.add_f64s(subtotal, *sum);
            }
            total = simd.add_f64s(total, subtotal);
        }
        if simd.reduce_sum_f64s(total).is_nan() {
            return self.add_slowly(done, first..first + WIDTH);
        }
        for (col, sums) in sums.into_iter().enumerate() {
            let column = dest.pointer(0, first + col);
            if VECTORS == 1 && done > 0 {
                for (row, sum) in pulp::bytemuck::cast_slice::<_, f64>(&sums)
                    .iter()
                    .enumerate()
                    .skip(done)
                {
                    // SAFETY: the entry is within the shape.
                    unsafe { *column.add(row) += sum };
                }
                continue;
            }
            for (part, sum) in sums.into_iter().enumerate() {
                // SAFETY: the column holds `VECTORS` vectors.
                unsafe {
                    let at = column.add(part * S::F64_LANES);
                    at.cast::<S::f64s>()
                        .write_unaligned(simd.add_f64s(load::<S>(at), sum));
                }
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn add_slowly(self, done: usize, cols: std::ops::Range<usize>) {
        let rows = done..self.dest.rows();
        let dest = self.dest.row_range(rows.clone()).column_range(cols.clone());
        add_banded_product(
            dest,
            self.factor,
            self.a.row_range(rows),
            self.b.column_range(cols),
        );
    }
}
