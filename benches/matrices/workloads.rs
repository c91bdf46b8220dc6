//! The functions that are timed.

use ad_runtime::differentiate;
use ad_runtime::matrix::LowerTriangular;
use nalgebra::{DMatrix, DVector, Isometry3, Point3, Vector3};

pub fn matrix(size: usize, phase: f64) -> DMatrix<f64> {
    DMatrix::from_fn(size, size, |i, j| {
        (phase + (31 * i + 17 * j * j) as f64).sin() / 30.0
    })
}

pub fn vector(size: usize, phase: f64) -> DVector<f64> {
    DVector::from_fn(size, |i, _| (phase + 0.37 * i as f64).sin())
}

#[differentiate(wrt(x))]
pub fn affine(x: &DVector<f64>, a: &LowerTriangular<f64>, b: &DVector<f64>) -> f64 {
    (a * x + b).norm_squared()
}

#[differentiate(wrt(x))]
pub fn constant_dense(x: &DVector<f64>, a: &DMatrix<f64>) -> f64 {
    (a * x).sum()
}

#[differentiate(wrt(x))]
pub fn constant_triangular(x: &DVector<f64>, a: &LowerTriangular<f64>) -> f64 {
    (a * x).sum()
}

#[differentiate]
pub fn active_triangular(x: &DVector<f64>, a: &LowerTriangular<f64>) -> f64 {
    (a * x).sum()
}

#[differentiate]
pub fn product(a: &DMatrix<f64>, b: &DMatrix<f64>) -> f64 {
    (a * b).sum()
}

#[differentiate]
pub fn cholesky(a: &DMatrix<f64>, b: &DVector<f64>) -> f64 {
    let factors = a
        .clone()
        .cholesky()
        .expect("the matrix is positive definite");
    factors.ln_determinant() + factors.solve(b).sum()
}

/// The same, with the log-determinant read off the factor.
#[differentiate]
pub fn cholesky_factor(a: &DMatrix<f64>, b: &DVector<f64>) -> f64 {
    let factors = a
        .clone()
        .cholesky()
        .expect("the matrix is positive definite");
    2.0 * factors.l().diagonal().map(f64::ln).sum() + factors.solve(b).sum()
}

#[differentiate]
pub fn lu_solve(a: &DMatrix<f64>, b: &DVector<f64>) -> f64 {
    a.clone()
        .lu()
        .solve(b)
        .expect("the matrix is regular")
        .sum()
}

#[differentiate]
pub fn springs(nodes: &[Vector3<f64>]) -> f64 {
    let mut energy = 0.0;
    for i in 1..nodes.len() {
        energy += ((nodes[i] - nodes[i - 1]).norm() - 1.0).powi(2) + nodes[i].dot(&nodes[i - 1]);
    }
    energy
}

#[differentiate]
pub fn chain(joints: &[Vector3<f64>]) -> f64 {
    let mut pose = Isometry3::identity();
    for joint in joints {
        pose *= Isometry3::new(Vector3::x(), *joint);
    }
    (pose * Point3::origin()).coords.norm_squared()
}

pub fn positive_definite(size: usize) -> DMatrix<f64> {
    matrix(size, 0.0) * matrix(size, 0.0).transpose() + DMatrix::identity(size, size)
}
