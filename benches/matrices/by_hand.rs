//! The value and gradient of `affine`, written on faer.

use std::hint::black_box;

use ad_runtime::Differentiable;
use ad_runtime::matrix::LowerTriangular;
use faer::linalg::matmul::triangular::BlockStructure::{
    Rectangular, TriangularLower, TriangularUpper,
};
use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, Par};
use nalgebra::{DMatrix, DVector};

use crate::kernels::{read, write};
use crate::timing::{best_seconds, contender};
use crate::workloads::{affine, matrix, vector};

type Vector = DVector<f64>;

fn triangular(x: &Vector, a: &DMatrix<f64>, b: &Vector) -> (f64, Vector) {
    let (a, mut y, mut gradient) = (read(a), b.clone(), Vector::zeros(x.len()));
    let add = |to: &mut Vector, a, structure, x: &Vector, factor| {
        triangular::matmul(
            write(to),
            Rectangular,
            Accum::Add,
            a,
            structure,
            read(x),
            Rectangular,
            factor,
            Par::Seq,
        );
    };
    add(&mut y, a, TriangularLower, x, 1.0);
    add(&mut gradient, a.transpose(), TriangularUpper, &y, 2.0);
    (y.norm_squared(), gradient)
}

/// Each panel starts at the diagonal, so `a` must hold its zeros.
fn in_panels(x: &Vector, a: &DMatrix<f64>, b: &Vector) -> (f64, Vector) {
    const WIDTH: usize = 32;
    let (size, a, mut y, mut gradient) = (x.len(), read(a), b.clone(), Vector::zeros(x.len()));
    let panels = (0..size)
        .step_by(WIDTH)
        .map(|first| (first.., first..size.min(first + WIDTH)));
    for (rows, cols) in panels.clone() {
        let panel = a.get(rows.clone(), cols.clone());
        matmul(
            write(&mut y).get_mut(rows, ..),
            Accum::Add,
            panel,
            read(x).get(cols, ..),
            1.0,
            Par::Seq,
        );
    }
    for (rows, cols) in panels.rev() {
        let panel = a.get(rows.clone(), cols.clone()).transpose();
        matmul(
            write(&mut gradient).get_mut(cols, ..),
            Accum::Add,
            panel,
            read(&y).get(rows, ..),
            2.0,
            Par::Seq,
        );
    }
    (y.norm_squared(), gradient)
}

pub fn compare() {
    let (a, x, b) = (
        matrix(1000, 0.0).lower_triangle(),
        vector(1000, 0.0),
        vector(1000, 1.0),
    );
    let (lower, mut gradient) = (LowerTriangular::new(a.clone()), x.zero_tangent());
    let expected = affine::grad(&x, &lower, &b);
    for by_hand in [triangular, in_panels] {
        assert!((by_hand(&x, &a, &b).1 - &expected).amax() < 1e-10);
    }
    let [ours, triangular, panels] = best_seconds([
        contender(|| affine::value_and_grad_into(black_box(&x), &lower, &b, &mut gradient)),
        contender(|| triangular(black_box(&x), &a, &b)),
        contender(|| in_panels(black_box(&x), &a, &b)),
    ]);
    println!("\n| `affine`, by hand on faer | us | ours over it |\n| --- | --- | --- |");
    for (name, seconds) in [
        ("triangular product", triangular),
        ("32-column panels", panels),
    ] {
        println!("| {name} | {:.1} | {:.2} |", seconds * 1e6, ours / seconds);
    }
}
