//! Arrays that are built by `from_fn`, or read at literal positions.

use ad_runtime::{Differentiable, differentiate};

use super::check_all_modes;

const POINT: [f64; 4] = [0.9, -0.6, 1.3, 0.2];

#[differentiate]
fn blend<const N: usize>(a: &[f64; N], weight: f64) -> [f64; N] {
    std::array::from_fn(|i| a[i] * weight + a[N - 1 - i].sin())
}

#[differentiate]
fn built(x: &[f64]) -> f64 {
    let (mut array, index) = (1.0, 2);
    let running: [f64; 3] = std::array::from_fn(|_| {
        array *= x[index];
        array
    });
    let capped: [f64; 2] = core::array::from_fn(|i: usize| {
        if x[i] < 0.0 {
            return x[i] * x[3];
        }
        running[i]
    });
    let none: [f64; 0] = std::array::from_fn(|i| x[i]);
    blend(&running, x[0])[0] * blend(&capped, array)[1] + none.iter().sum::<f64>()
}

#[test]
fn from_fn_keeps_its_order_and_its_early_returns() {
    check_all_modes!(built, POINT);
}

#[test]
fn from_fn_of_floats_calls_no_closure() {
    let explanation = blend::explain().to_string();
    assert!(
        explanation.contains("for v") && !explanation.contains("closure"),
        "{explanation}"
    );
}

#[differentiate]
fn turn(v: &mut [f64; 3], grid: [[f64; 2]; 2]) {
    v[0] *= v[2] * grid[1][0];
    v[1] = v[0].exp() - grid[0][1];
}

#[differentiate]
fn by_literals(x: &[f64]) -> f64 {
    let (mut v, fixed) = ([x[0], x[1], x[2]], [2.0, 3.0]);
    turn(&mut v, [[x[1], x[3]], [x[0], fixed[1]]]);
    let [first, .., last] = v;
    let middle = &mut v[1];
    *middle *= last;
    first * v[1] * fixed[0]
}

#[test]
fn a_literal_position_reads_writes_and_borrows() {
    check_all_modes!(by_literals, POINT);
}

#[derive(Clone, Copy, Differentiable)]
struct Mat<const R: usize, const C: usize>([[f64; C]; R]);

type Square = Mat<2, 2>;

#[differentiate]
impl<const R: usize, const C: usize> Mat<R, C> {
    fn zeros() -> Self {
        Mat([[0.0; C]; R])
    }

    fn transpose(&self) -> Mat<C, R> {
        Mat(std::array::from_fn(|c| {
            std::array::from_fn(|r| self.0[r][c])
        }))
    }
}

#[differentiate]
impl Mat<2, 2> {
    fn trace(&self) -> f64 {
        self.0[0][0] + self.0[1][1]
    }
}

#[differentiate]
impl<const R: usize, const C: usize> std::ops::Add for Mat<R, C> {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        for index in 0..R * C {
            self.0[index / C][index % C] += other.0[index / C][index % C];
        }
        self
    }
}

#[differentiate]
fn product<const R: usize, const K: usize>(a: Mat<R, K>, b: &Mat<K, R>) -> Mat<R, R> {
    let mut out = Mat::<R, R>::zeros();
    for r in 0..R {
        for c in 0..R {
            out.0[r][c] = (0..K).map(|k| a.0[r][k] * b.0[k][c]).sum();
        }
    }
    out
}

#[differentiate]
fn sized_by_parameters(x: &[f64]) -> f64 {
    const WIDTH: usize = 2;
    let row: Mat<1, WIDTH> = Mat([[x[0], x[1]]]);
    let mut square: Square = Mat([[x[2], 1.0], [x[3], x[0]]]);
    let mut total = product(row, &row.transpose()).0[0][0];
    for _ in 0..2 {
        let (old, blank) = (square, Square::zeros());
        let turned = old.transpose() + old + blank;
        for i in 0..2 {
            square.0[i][0] = (turned.0[i][1] * old.0[1 - i][i] + blank.0[i][i]).sin();
        }
        total *= product(square, &turned).trace();
    }
    total
}

#[test]
fn a_struct_may_be_sized_by_const_parameters() {
    check_all_modes!(sized_by_parameters, POINT);
}

#[test]
fn a_loop_over_the_arrays_of_such_structs_saves_no_entry() {
    let explanation = product::explain();
    let depths = explanation.saved().iter().map(|saved| saved.loop_depth());
    assert!(depths.max() < Some(3), "{explanation}");
}
