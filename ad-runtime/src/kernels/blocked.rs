//! The product of two large matrices, in tiles that fit the registers.
//!
//! Both operands are first packed into slivers as tall as a tile's side, which makes the inner loop
//! blind to strides. Each sliver knows which steps its band leaves in, and the rest are skipped.

use std::cell::Cell;
use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::panels::load;
use super::{Strided, View, ViewMut};

/// A tile is this wide, and as many `VECTORS` tall as leave a quarter of the registers free.
const COLUMNS: usize = 6;
/// The length of a sliver, so that one of each operand fits the first-level cache.
const DEPTH: usize = 256;
/// How many rows of `a` and columns of `b` are packed at once.
const HEIGHT: usize = 96;
const BREADTH: usize = 264;

thread_local! {
    static PACKED: Cell<Vec<f64>> = const { Cell::new(Vec::new()) };
}

/// `dest += factor * a * b`.
pub(super) fn add_product(dest: ViewMut, factor: f64, a: View, b: View) {
    assert!(dest.shape() == (a.rows(), b.cols()) && a.cols() == b.rows());
    let mut buffer = PACKED.try_with(Cell::take).unwrap_or_default();
    Arch::new().dispatch(Product {
        dest,
        factor,
        a,
        b,
        buffer: &mut buffer,
    });
    let _ = PACKED.try_with(|packed| packed.set(buffer));
}

struct Product<'a> {
    dest: ViewMut<'a>,
    factor: f64,
    a: View<'a>,
    b: View<'a>,
    buffer: &'a mut Vec<f64>,
}

#[inline(always)]
fn pieces(len: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len)
        .step_by(size)
        .map(move |start| start..len.min(start + size))
}

/// The columns in which any of `rows` has an entry.
#[inline(always)]
fn columns_of(view: View, rows: &Range<usize>) -> Range<usize> {
    let layout = view.transposed().layout();
    layout.rows_of(rows.start).start..layout.rows_of(rows.end - 1).end
}

/// Copies each `height` rows of `view` into a sliver, column after column, padded with zeros.
#[inline(always)]
fn pack(view: View, height: usize, slivers: &mut [f64]) {
    let slivers = slivers.chunks_exact_mut(height * view.cols());
    for (rows, sliver) in pieces(view.rows(), height).zip(slivers) {
        let (used, source) = (columns_of(view, &rows), view.row_range(rows));
        let step = source.layout().strides().0;
        for col in used {
            let packed = &mut sliver[col * height..][..height];
            let (start, present) = (source.pointer(0, col), source.layout().rows_of(col));
            // SAFETY: it is only given rows that are present, of a column within the shape.
            let entry = |row: usize| unsafe { *start.add(row * step) };
            if present.len() == height && step == 1 {
                // SAFETY: the column is all there, with no gaps.
                packed.copy_from_slice(unsafe { std::slice::from_raw_parts(start, height) });
            } else if present.len() == height {
                (0..height).for_each(|row| packed[row] = entry(row));
            } else {
                packed.fill(0.0);
                present.for_each(|row| packed[row] = entry(row));
            }
        }
    }
}

/// Adds the product of two slivers to a tile.
#[inline(always)]
fn add_tile<S: Simd, const VECTORS: usize>(
    simd: S,
    tile: ViewMut,
    factor: f64,
    a: &[f64],
    b: &[f64],
) {
    let height = VECTORS * S::F64_LANES;
    let mut sums = [[simd.splat_f64s(0.0); VECTORS]; COLUMNS];
    for (a, b) in a.chunks_exact(height).zip(b.chunks_exact(COLUMNS)) {
        for col in 0..COLUMNS {
            let weight = simd.splat_f64s(b[col]);
            for (part, sum) in sums[col].iter_mut().enumerate() {
                // SAFETY: the chunk holds `VECTORS` vectors.
                let entries = unsafe { load::<S>(a.as_ptr().add(part * S::F64_LANES)) };
                *sum = simd.mul_add_e_f64s(entries, weight, *sum);
            }
        }
    }
    let layout = tile.layout();
    if layout.shape() == (height, COLUMNS) && layout.strides().0 == 1 && layout.is_whole() {
        for (col, sums) in sums.into_iter().enumerate() {
            for (part, sum) in sums.into_iter().enumerate() {
                let at = tile.pointer(part * S::F64_LANES, col);
                // SAFETY: the tile is full, and its columns have no gaps.
                unsafe {
                    let total = simd.mul_add_e_f64s(sum, simd.splat_f64s(factor), load::<S>(at));
                    at.cast::<S::f64s>().write_unaligned(total);
                }
            }
        }
    } else {
        // A copy, so that taking its address does not force the sums out of the registers.
        let spilled = sums;
        let sums: &[f64] = pulp::bytemuck::cast_slice(spilled.as_flattened());
        for col in 0..tile.cols() {
            let rows = layout.rows_of(col);
            for (row, sum) in rows.clone().zip(&sums[col * height..][rows]) {
                // SAFETY: the entry is within the shape.
                unsafe { *tile.pointer(row, col) += factor * sum };
            }
        }
    }
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if const { S::REGISTER_COUNT >= 32 } && self.a.rows() >= HEIGHT {
            self.run::<S, 4>(simd);
        } else {
            self.run::<S, 2>(simd);
        }
    }
}

impl Product<'_> {
    #[inline(always)]
    fn run<S: Simd, const VECTORS: usize>(self, simd: S) {
        let Self {
            dest,
            factor,
            a,
            b,
            buffer,
        } = self;
        let height = VECTORS * S::F64_LANES;
        let depth = DEPTH.min(a.cols());
        let left_len = HEIGHT.min(a.rows()).next_multiple_of(height) * depth;
        let right_len = BREADTH.min(b.cols()).next_multiple_of(COLUMNS) * depth;
        const LINE: usize = 64;
        buffer.resize(buffer.len().max(left_len + right_len + LINE / 8), 0.0);
        let skip = buffer.as_ptr().align_offset(LINE).min(LINE / 8);
        let (left, right) = buffer[skip..].split_at_mut(left_len);

        for cols in pieces(b.cols(), BREADTH) {
            for inner in pieces(a.cols(), DEPTH) {
                let b = b
                    .column_range(cols.clone())
                    .row_range(inner.clone())
                    .transposed();
                pack(b, COLUMNS, right);
                for rows in pieces(a.rows(), HEIGHT) {
                    let a = a.row_range(rows.clone()).column_range(inner.clone());
                    pack(a, height, left);
                    let dest = dest.row_range(rows).column_range(cols.clone());
                    add_tiles::<S, VECTORS>(simd, dest, factor, (a, left), (b, right));
                }
            }
        }
    }
}

/// Each operand comes with its slivers, and `b` is transposed.
#[inline(always)]
fn add_tiles<S: Simd, const VECTORS: usize>(
    simd: S,
    dest: ViewMut,
    factor: f64,
    (a, left): (View, &[f64]),
    (b, right): (View, &[f64]),
) {
    let (height, depth) = (VECTORS * S::F64_LANES, a.cols());
    for (cols, right) in pieces(dest.cols(), COLUMNS).zip(right.chunks(COLUMNS * depth)) {
        let (wanted, in_b) = (
            columns_of(dest.view().transposed(), &cols),
            columns_of(b, &cols),
        );
        for (rows, left) in pieces(dest.rows(), height).zip(left.chunks(height * depth)) {
            let in_a = columns_of(a, &rows);
            let (first, last) = (in_a.start.max(in_b.start), in_a.end.min(in_b.end));
            if first < last && rows.start < wanted.end && wanted.start < rows.end {
                let tile = dest.block((rows.start, cols.start), (rows.len(), cols.len()));
                let left = &left[first * height..last * height];
                add_tile::<S, VECTORS>(
                    simd,
                    tile,
                    factor,
                    left,
                    &right[first * COLUMNS..last * COLUMNS],
                );
            }
        }
    }
}
