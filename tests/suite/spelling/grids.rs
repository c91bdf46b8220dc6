//! A stencil saves nothing for each cell, however its grid is indexed.

#![allow(
    clippy::needless_range_loop,
    reason = "these are the spellings under test"
)]

use std::cell::Cell;
use std::ops::{Index, IndexMut};

use ad_runtime::{Differentiable, Explanation, differentiate};
use nalgebra::{DMatrix, DVector};

use crate::items::check_all_modes;
use crate::support::wave;

const WIDTH: usize = 4;
const HEIGHT: usize = 3;
const KERNEL: [[f64; 3]; 3] = [[0.1, 0.2, 0.3], [0.4, -1.5, 0.6], [0.7, 0.8, 0.9]];

fn point() -> Vec<f64> {
    wave((WIDTH + 2) * HEIGHT)
}

/// The cells are two loops deep. A speculative loop's general copy is left out.
#[track_caller]
fn assert_saves_nothing_for_a_cell(explanation: &Explanation) {
    let deep = explanation.saved().iter().filter(|it| it.loop_depth() > 1);
    let mut reasons = deep.map(|saved| saved.reason());
    assert!(reasons.all(|it| it.starts_with("only if")), "{explanation}");
}

#[derive(Clone, Differentiable)]
struct Grid {
    width: usize,
    cells: Vec<f64>,
}

#[differentiate]
impl Grid {
    fn new(cells: &[f64]) -> Self {
        Self {
            width: WIDTH + 2,
            cells: cells.to_vec(),
        }
    }

    fn offset(&self, row: usize, column: usize) -> usize {
        debug_assert!(column < self.width);
        row * self.width + column
    }

    fn get(&self, row: usize, column: usize) -> f64 {
        self.cells[self.offset(row, column)]
    }

    fn set(&mut self, row: usize, column: usize, value: f64) {
        let at = self.offset(row, column);
        self.cells[at] = value;
    }

    fn square(&mut self, at: usize) {
        let value = self.cells[at] * self.cells[at];
        self.cells[at] = value;
    }

    fn norm(&self) -> f64 {
        self.cells.iter().fold(0.0, |sum, y| 0.9 * sum + y * y)
    }
}

#[differentiate]
impl Index<(usize, usize)> for Grid {
    type Output = f64;

    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.cells[row * self.width + column]
    }
}

#[differentiate]
impl IndexMut<(usize, usize)> for Grid {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f64 {
        &mut self.cells[row * self.width + column]
    }
}

fn at(row: usize, column: usize) -> usize {
    row * (WIDTH + 2) + column
}

#[differentiate]
fn slope(cells: &[f64], here: usize) -> f64 {
    cells[here + 1] - cells[here - 1]
}

macro_rules! stencils {
    ($($test:ident |$x:ident, $old:ident, $new:ident, $i:ident, $j:ident| $cell:block)*) => {$(
        #[test]
        fn $test() {
            #[differentiate]
            fn f($x: &[f64]) -> f64 {
                let $old = Grid::new($x);
                let mut $new = $old.clone();
                for $i in 1..HEIGHT - 1 {
                    for $j in 1..WIDTH + 1 $cell
                }
                $new.norm()
            }
            check_all_modes!(f, point());
            assert_saves_nothing_for_a_cell(&f::explain());
        }
    )*};
}

stencils! {
    by_constants |x, old, new, i, j| {
        new.cells[i * (WIDTH + 2) + j] = (1.0 / 3.0) * x[(i - 1) * (WIDTH + 2) + j] * x[j];
    }
    by_fields |x, old, new, i, j| {
        new.cells[i * new.width + j] = old.cells[i * old.width + j - 1] * x[i * old.width + j];
    }
    by_functions |x, old, new, i, j| {
        new.cells[at(i, j)] = x[at(i + 1, j)] * slope(&old.cells, at(i, j));
    }
    by_methods |x, old, new, i, j| {
        new.set(i, j, old.get(i - 1, j) * old.get(i, j + 1));
    }
    by_index |x, old, new, i, j| {
        new[(i, j)] += old[(i - 1, j)] * old[(i, j + 1)];
    }
    by_a_list |x, old, new, i, j| {
        for other in [(i - 1, j), (i, j + 1)] {
            new[(i, j)] += old[other] * old[(i, j)];
        }
        for other in [at(i + 1, j), at(i, j - 1)] {
            new[(i, j)] -= x[other];
        }
    }
    by_a_kernel |x, old, new, i, j| {
        for a in 0..3 {
            for b in 0..=2 {
                new[(i, j)] += KERNEL[a][b] * x[(i + a - 1) * (WIDTH + 2) + j + b - 1].powi(2);
            }
        }
    }
}

#[test]
fn by_rows_and_closures() {
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let rows: Vec<Vec<f64>> = x.chunks(WIDTH + 2).map(<[f64]>::to_vec).collect();
        let (at, mut total) = (0, 1.0);
        let flat = |i, j| at + i * (WIDTH + 2) + j;
        for i in 0..HEIGHT {
            // The first row has no cell to visit, and no row above it.
            for j in 0..i {
                total += rows[i - 1][j] * rows[(i + 1).min(HEIGHT - 1)][j] * x[flat(i, j)];
            }
        }
        total.sin()
    }
    check_all_modes!(f, point());
    assert_saves_nothing_for_a_cell(&f::explain());
}

#[test]
fn by_the_entries_of_matrices() {
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let old = DMatrix::from_column_slice(HEIGHT, WIDTH + 2, x).transpose();
        let weights = DMatrix::from_fn(WIDTH + 2, HEIGHT, |i, j| (i * j) as f64 + 0.5);
        let (mut new, mut sums) = (old.clone(), DVector::zeros(WIDTH + 2));
        for j in 1..old.ncols() {
            for i in 1..old.nrows() {
                new[(i, j)] += weights[(i, j)] * old[(i - 1, j)] * old[(i, j - 1)];
                sums[i] += old[(i, j)] * old[i];
            }
        }
        (new.transpose() * sums).norm()
    }
    check_all_modes!(f, point());
    assert_saves_nothing_for_a_cell(&f::explain());
}

#[test]
fn a_matrix_is_factorised_in_place() {
    #[differentiate]
    fn factorise(a: &mut DMatrix<f64>) {
        for k in 0..a.nrows() {
            for i in k + 1..a.nrows() {
                a[(i, k)] /= a[(k, k)];
                for j in k + 1..a.ncols() {
                    a[(i, j)] -= a[(i, k)] * a[(k, j)];
                }
            }
        }
    }
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let original = DMatrix::from_row_slice(3, 3, x) + DMatrix::identity(3, 3) * 4.0;
        let mut factors = original.transpose();
        factorise(&mut factors);
        factors.dot(&original)
    }
    check_all_modes!(f, wave(9));
}

#[test]
fn an_element_may_be_the_same_throughout_the_innermost_loop() {
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let (n, mut y, mut z) = (x.len() / 2, vec![0.5; 2], x.to_vec());
        for i in 0..2 {
            for j in 0..n {
                y[i] += x[i * n + j] * x[j] * x[i + 1];
            }
            // These read what they add to, and the last has no iteration to find its element in.
            for j in 0..n {
                z[i] += z[j] * x[j] * 0.1;
            }
            for j in n..n {
                y[j] += x[3 * n + i];
            }
        }
        let mut total = y[0] * y[1] * 1e-3;
        for j in 0..n {
            total += z[j] * z[1] * x[0];
        }
        total
    }
    // The longer one runs on vectors.
    for length in [6, 140] {
        check_all_modes!(f, wave(length));
    }
}

#[test]
fn a_range_of_a_row_is_that_row_s_for_as_long_as_it_is_kept() {
    #[differentiate]
    fn filtered<const L: usize>(rows: &[[f64; L]; 2], taps: &[f64]) -> f64 {
        let mut total = 0.0_f64;
        for t in 0..L - 1 {
            for row in rows {
                let window = taps.iter().zip(&row[t..t + 2]);
                total = total.sin() + window.map(|(w, s)| w * s).sum::<f64>();
            }
        }
        total
    }
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let mut first = [[x[0], x[1], x[2]], [x[3], x[4], 0.5]];
        let second = [[x[4] * x[0], 1.0, x[1]], [x[2], x[2] * x[3], x[0]]];
        let listed = vec![first[1], second[0]];
        let (mut rows, mut kept, mut total) = (&first, Vec::new(), filtered(&first, x));
        for _ in 0..2 {
            for (row, other) in rows.iter().zip(&listed).rev() {
                kept.extend([&row[1..], &other[..2]]);
                total += row[0] * other[2];
            }
            rows = &second;
        }
        total += (kept.iter()).fold(0.0, |sum, part| 0.7 * sum + part[0] * part[1].exp());
        for step in 0..2 {
            first[step][1] *= total;
            for row in &first {
                total = total.cos() + row[step..][1];
            }
        }
        total
    }
    check_all_modes!(f, wave(5));
}

#[derive(Differentiable)]
struct Pair {
    both: [f64; 2],
}

#[differentiate]
impl Pair {
    fn replace_lower(&mut self, value: f64) {
        let at = if self.both[0] < self.both[1] { 0 } else { 1 };
        self.both[at] = value;
    }

    fn replace_higher(&mut self, value: f64) {
        self.both[(self.both[0] < self.both[1]) as usize] = value;
    }
}

#[test]
fn a_setter_may_choose_its_element_by_what_it_overwrites() {
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let (mut pair, mut total) = (Pair { both: [0.1, 0.2] }, 0.0);
        for &value in x {
            pair.replace_lower(value * 1.3);
            total += pair.both[0] * pair.both[1].exp();
            pair.replace_higher(value * 0.7);
            total += pair.both[0].exp() * pair.both[1];
        }
        total
    }
    check_all_modes!(f, point());
}

thread_local! {
    static CALLS: Cell<usize> = const { Cell::new(0) };
}

fn next_position() -> usize {
    CALLS.replace(CALLS.get() + 1) % 3
}

#[test]
fn each_argument_runs_once_and_in_order() {
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        CALLS.set(0);
        let (first, second) = (Grid::new(x), Grid::new(&x[1..]));
        let (mut grid, mut new, mut total) = (&first, first.clone(), 0.0);
        for j in 0..2 {
            new[(next_position(), j)] *= first.get(next_position(), next_position());
            new.square(j);
            for other in [at(next_position(), j), at(next_position(), j)] {
                total += x[other] * x[next_position()];
            }
            total *= grid.get(j, {
                grid = &second;
                1
            });
        }
        total + new.norm() + grid.norm()
    }
    check_all_modes!(f, point());
}

const STRIDE: usize = 3;

fn strided(row: usize, column: usize) -> usize {
    row * STRIDE + column
}

#[test]
fn the_names_of_an_accessor_keep_their_meanings() {
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        const STRIDE: usize = 1;
        let mut total = 0.0;
        for row in 0..2 {
            for column in 0..2 {
                total += x[strided(column, row)] * x[at(column, row) + STRIDE];
            }
        }
        total
    }
    check_all_modes!(f, point());
}

#[test]
fn a_counter_keeps_its_type_where_nothing_else_gives_it() {
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let mut total = 0.0;
        for j in 0..4 {
            for b in 0..3 {
                total += x[j + b] * x[j] * ((b << 40) as f64).ln_1p();
            }
        }
        total
    }
    check_all_modes!(f, point());
}

#[test]
fn the_size_of_a_kernel_may_be_a_constant() {
    const fn side() -> usize {
        3
    }

    #[differentiate]
    fn named(x: &[f64]) -> f64 {
        let mut blurred = vec![0.0; 4 * HEIGHT];
        for i in 0..x.len() / (WIDTH + 2) {
            for j in 0..4 {
                for b in 0..=WIDTH - 2 {
                    blurred[4 * i + j] += KERNEL[1][b] * x[i * (WIDTH + 2) + j + b];
                }
            }
        }
        blurred.iter().map(|v| v.sin()).sum()
    }
    check_all_modes!(named, point());
    assert_saves_nothing_for_a_cell(&named::explain());

    #[differentiate]
    fn computed(x: &[f64]) -> f64 {
        const COMPUTED: usize = side();
        let mut total = 0.0;
        for j in 0..4 {
            for b in 0..COMPUTED {
                total += x[j + b] * x[j];
            }
        }
        total
    }
    check_all_modes!(computed, point());
}

#[test]
fn a_loop_over_a_constant_table_is_counted() {
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        for (a, weights) in KERNEL.iter().enumerate() {
            for (b, weight) in weights.iter().enumerate() {
                y = weight * x[3 * a + b] - y;
            }
        }
        y.sin()
    }
    check_all_modes!(f, point());
    assert_saves_nothing_for_a_cell(&f::explain());
}

/// What the macro finds under this name is not what rustc compiles.
mod impostor {
    use ad_runtime::differentiate;

    /*
    fn shifted(position: usize) -> usize {
        position + 1
    }
    */
    extern "C" fn shifted(position: usize) -> usize {
        position + 2
    }

    #[test]
    #[should_panic = "cannot differentiate `shifted`"]
    fn is_noticed() {
        #[differentiate]
        fn f(x: &[f64]) -> f64 {
            (0..2).map(|i| x[shifted(i)]).sum()
        }
        f::grad(&[1.0; 4]);
    }
}
