//! Value and gradient of matrix workloads, each beside its plain function.

use std::hint::black_box;

use ad_runtime::matrix::LowerTriangular;
use ad_runtime::{Differentiable, differentiate};
use criterion::{Criterion, criterion_group, criterion_main};
use nalgebra::{DMatrix, DVector, Isometry3, Point3, Vector3};

fn matrix(size: usize, phase: f64) -> DMatrix<f64> {
    DMatrix::from_fn(size, size, |i, j| {
        (phase + (31 * i + 17 * j * j) as f64).sin() / 30.0
    })
}

fn vector(size: usize, phase: f64) -> DVector<f64> {
    DVector::from_fn(size, |i, _| (phase + 0.37 * i as f64).sin())
}

/// Times `$function` and its gradient into the named tangents, and any other forms.
macro_rules! compare {
    ($criterion:ident, $function:ident($($argument:expr),*) wrt [$($tangent:ident = $primal:expr),*] $(, $name:literal: $other:expr)*) => {{
        let mut group = $criterion.benchmark_group(stringify!($function));
        $(let mut $tangent = $primal.zero_tangent();)*
        group.bench_function("function", |bencher| bencher.iter(|| $function($(black_box($argument)),*)));
        group.bench_function("gradient", |bencher| {
            bencher.iter(|| $function::value_and_grad_into($(black_box($argument),)* $(&mut $tangent),*));
        });
        $(group.bench_function($name, |bencher| bencher.iter(|| $other));)*
        group.finish();
    }};
}

#[differentiate(wrt(x))]
fn affine(x: &DVector<f64>, a: &LowerTriangular<f64>, b: &DVector<f64>) -> f64 {
    (a * x + b).norm_squared()
}

/// Two triangular products, over nalgebra's `axpy` and `dot`.
fn affine_by_hand(x: &DVector<f64>, a: &DMatrix<f64>, b: &DVector<f64>) -> (f64, DVector<f64>) {
    let mut y = b.clone();
    for j in 0..x.len() {
        y.rows_range_mut(j..)
            .axpy(x[j], &a.column(j).rows_range(j..), 1.0);
    }
    let gradient = DVector::from_fn(x.len(), |j, _| {
        2.0 * a.column(j).rows_range(j..).dot(&y.rows_range(j..))
    });
    (y.norm_squared(), gradient)
}

#[differentiate(wrt(x))]
fn constant_dense(x: &DVector<f64>, a: &DMatrix<f64>) -> f64 {
    (a * x).sum()
}

#[differentiate(wrt(x))]
fn constant_triangular(x: &DVector<f64>, a: &LowerTriangular<f64>) -> f64 {
    (a * x).sum()
}

#[differentiate]
fn active_triangular(x: &DVector<f64>, a: &LowerTriangular<f64>) -> f64 {
    (a * x).sum()
}

fn matrix_times_vector(criterion: &mut Criterion) {
    let (dense, x, b) = (matrix(1000, 0.0), vector(1000, 0.0), vector(1000, 1.0));
    let lower = LowerTriangular::new(dense.clone());
    compare!(criterion, affine(&x, &lower, &b) wrt [dx = x], "by_hand": affine_by_hand(black_box(&x), &dense, &b));
    compare!(criterion, constant_dense(&x, &dense) wrt [dx = x]);
    compare!(criterion, constant_triangular(&x, &lower) wrt [dx = x]);
    compare!(criterion, active_triangular(&x, &lower) wrt [dx = x, da = lower]);
}

#[differentiate]
fn product(a: &DMatrix<f64>, b: &DMatrix<f64>) -> f64 {
    (a * b).sum()
}

#[differentiate]
fn cholesky(a: &DMatrix<f64>, b: &DVector<f64>) -> f64 {
    let factors = a
        .clone()
        .cholesky()
        .expect("the matrix is positive definite");
    factors.ln_determinant() + factors.solve(b).sum()
}

/// The same, with the log-determinant read off the factor.
#[differentiate]
fn cholesky_factor(a: &DMatrix<f64>, b: &DVector<f64>) -> f64 {
    let factors = a
        .clone()
        .cholesky()
        .expect("the matrix is positive definite");
    2.0 * factors.l().diagonal().map(f64::ln).sum() + factors.solve(b).sum()
}

#[differentiate]
fn lu_solve(a: &DMatrix<f64>, b: &DVector<f64>) -> f64 {
    a.clone()
        .lu()
        .solve(b)
        .expect("the matrix is regular")
        .sum()
}

fn square_matrices(criterion: &mut Criterion) {
    let (a, other, b) = (matrix(256, 0.0), matrix(256, 1.0), vector(256, 0.0));
    let definite = &a * a.transpose() + DMatrix::identity(256, 256);
    compare!(criterion, product(&a, &other) wrt [da = a, db = other]);
    compare!(criterion, cholesky(&definite, &b) wrt [da = definite, db = b]);
    compare!(criterion, cholesky_factor(&definite, &b) wrt [da = definite, db = b]);
    compare!(criterion, lu_solve(&definite, &b) wrt [da = definite, db = b]);
}

#[differentiate]
fn springs(nodes: &[Vector3<f64>]) -> f64 {
    let mut energy = 0.0;
    for i in 1..nodes.len() {
        energy += ((nodes[i] - nodes[i - 1]).norm() - 1.0).powi(2) + nodes[i].dot(&nodes[i - 1]);
    }
    energy
}

#[differentiate]
fn chain(joints: &[Vector3<f64>]) -> f64 {
    let mut pose = Isometry3::identity();
    for joint in joints {
        pose *= Isometry3::new(Vector3::x(), *joint);
    }
    (pose * Point3::origin()).coords.norm_squared()
}

fn fixed_sizes(criterion: &mut Criterion) {
    let nodes: Vec<_> = (0..100)
        .map(|i| vector(3, f64::from(i)).fixed_rows::<3>(0).into_owned())
        .collect();
    compare!(criterion, springs(&nodes[..]) wrt [by_nodes = nodes]);
    compare!(criterion, chain(&nodes[..]) wrt [by_joints = nodes]);
}

criterion_group!(benches, matrix_times_vector, square_matrices, fixed_sizes);
criterion_main!(benches);
