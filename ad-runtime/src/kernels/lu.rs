//! Gaussian elimination that leaves the small pivots for last, which is what cofactors need.

use super::{Band, Pivots, Strided, View, ViewMut, add_product, solve_triangular};

/// A square matrix with its rows and columns exchanged, as a unit lower times an upper triangle.
#[derive(Clone, Copy)]
pub struct Lu<'a> {
    pub factors: View<'a>,
    /// Row `k` holds the row and the column that step `k` exchanged with its own.
    exchanges: View<'a>,
}

/// A pivot that falls this far below the first sends the search through every column.
const SUSPECT: f64 = 1e-3;

fn swap_rows(matrix: ViewMut, a: usize, b: usize) {
    for col in (0..matrix.cols()).filter(|_| a != b) {
        let first = matrix.get(a, col);
        matrix.set(a, col, matrix.get(b, col));
        matrix.set(b, col, first);
    }
}

/// The position and size of the largest entry.
fn largest(view: View) -> (usize, usize, f64) {
    let mut best = (0, 0, 0.0);
    view.layout().for_each(|row, col| {
        if view.get(row, col).abs() > best.2 {
            best = (row, col, view.get(row, col).abs());
        }
    });
    best
}

/// Factors `a` in place. `exchanges` needs a row for each of its rows, and two columns.
pub fn factor_lu<'a>(a: ViewMut<'a>, exchanges: ViewMut<'a>) -> Lu<'a> {
    let (size, scale) = (a.rows(), largest(a.view()).2);
    for step in 0..size {
        let rest = a.block((step, step), (size - step, size - step));
        let (row, col, _) = match largest(rest.column(0).view()) {
            (.., pivot) if pivot <= SUSPECT * scale => largest(rest.view()),
            found => found,
        };
        swap_rows(a, step, step + row);
        swap_rows(a.transposed(), step, step + col);
        exchanges.set(step, 0, (step + row) as f64);
        exchanges.set(step, 1, (step + col) as f64);

        let (pivot, later) = (rest.get(0, 0), 1..rest.rows());
        if pivot != 0.0 {
            later
                .clone()
                .for_each(|row| rest.set(row, 0, rest.get(row, 0) / pivot));
            let (below, beside) = (
                rest.row_range(later.clone()),
                rest.column_range(later.clone()),
            );
            add_product(
                below.column_range(later),
                -1.0,
                below.column(0).view(),
                beside.row(0).view(),
            );
        }
    }
    Lu {
        factors: a.view(),
        exchanges: exchanges.view(),
    }
}

impl Lu<'_> {
    fn exchange(self, step: usize, axis: usize) -> usize {
        self.exchanges.get(step, axis) as usize
    }

    pub fn determinant(self) -> f64 {
        (0..self.factors.rows()).fold(1.0, |product, step| {
            let flips = (self.exchange(step, 0) != step) != (self.exchange(step, 1) != step);
            product * self.factors.get(step, step) * if flips { -1.0 } else { 1.0 }
        })
    }

    /// The entry of the original matrix that became the pivot of `step`.
    pub fn origin(self, step: usize) -> (usize, usize) {
        let [row, col] = [0, 1].map(|axis| {
            (0..self.factors.rows()).rev().fold(step, |at, earlier| {
                match self.exchange(earlier, axis) {
                    other if at == earlier => other,
                    other if at == other => earlier,
                    _ => at,
                }
            })
        });
        (row, col)
    }

    /// Replaces `x` by `inverse(a) * x`.
    pub fn solve(self, x: ViewMut) {
        (0..x.rows()).for_each(|step| swap_rows(x, step, self.exchange(step, 0)));
        solve_triangular(self.factors.within(Band::LOWER), Pivots::Unit, x);
        solve_triangular(self.factors.within(Band::UPPER), Pivots::Stored, x);
        (0..x.rows())
            .rev()
            .for_each(|step| swap_rows(x, step, self.exchange(step, 1)));
    }
}
