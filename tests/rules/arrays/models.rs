//! Small models in every mode. Between them they use each statement that the rules are written in.

#![allow(
    clippy::reversed_empty_ranges,
    reason = "in `s!`, -1 counts from the end"
)]

use ad_runtime::{Differentiable, differentiate};
use ndarray::prelude::*;
use ndarray::{Data, NdFloat, Zip};

use super::modes::further;
use super::rules::fixed;
use crate::support::{assert_close, heap};

#[differentiate(wrt(scores))]
fn log_totals<S: Data<Elem = f64>>(scores: &ArrayBase<S, Ix2>) -> Array1<f64> {
    let most = scores.iter().copied().reduce(f64::max).unwrap();
    let totals = scores.fold_axis(Axis(1), 0.0, |total, score| total + (score - most).exp());
    totals.mapv_into(|total| total.ln() + most)
}

#[differentiate(wrt(a))]
fn standardised<F: NdFloat + num_traits::FromPrimitive>(
    a: &ArrayBase<impl Data<Elem = F>, Ix2>,
) -> Array2<F> {
    (a - &a.mean_axis(Axis(0)).unwrap()) / a.std_axis(Axis(0), F::zero())
}

#[derive(Differentiable, Clone)]
struct Layer {
    weights: Array2<f64>,
    bias: Array1<f64>,
}

#[differentiate]
fn network(x: &[f64]) -> f64 {
    let mut layer = Layer {
        weights: Array2::from_shape_vec((2, 2), x[..4].to_vec()).unwrap(),
        bias: arr1(&x[4..]),
    };
    let mut hidden = fixed(4, 2) - 1.5;
    for _ in 0..2 {
        hidden = (hidden.dot(&layer.weights.slice(s![..;-1, ..])) + &layer.bias).mapv(f64::tanh);
        layer.weights *= x[1];
    }
    log_totals(&standardised(&hidden)).sum()
}

#[differentiate]
fn diffusion(x: &[f64]) -> f64 {
    let mut u = Array2::from_shape_fn((4, 4), |(i, j)| x[i] * x[j + 2]);
    let across = &u.slice(s![1..-1, ..-2]) + &u.slice(s![1..-1, 2..]);
    let change = (across - 2.0 * &u.slice(s![1..-1, 1..-1])) * x[0];
    let mut inner = u.slice_mut(s![1..-1, 1..-1]);
    inner += &change;
    let edge = u.row(1).sin();
    u.row_mut(0).assign(&edge);
    let pooled = Zip::from(u.windows((3, 3))).map_collect(|window| window[(1, 1)] * window.sum());
    pooled.into_dyn().product() + u.row(0).dot(&u.column(3))
}

#[test]
fn every_mode_agrees() {
    further!(network).check();
    further!(diffusion).check();
}

#[differentiate]
fn curvatures(u: ArrayView1<f32>) -> Array1<f32> {
    (&u.slice(s![..-2]) + &u.slice(s![2..])) * u.slice(s![1..-1])
}

#[test]
fn a_stencil_has_a_banded_jacobian() {
    let u = Array1::range(0.0, 50.0, 1.0);
    let jacobian = curvatures::sparse_jacobian(u.slice(s![..;-1]));
    assert_eq!(jacobian.nnz(), 3 * 48);
    assert_eq!([0, 1, 2].map(|col| jacobian[(0, col)]), [48.0, 96.0, 48.0]);
}

#[differentiate(wrt(w))]
fn quadratic(w: &Array1<f64>, data: &Array2<f64>) -> f64 {
    data.dot(w).dot(&w.dot(data))
}

#[test]
fn a_constant_is_not_copied() {
    let (data, w) = (fixed(200, 200), Array1::ones(200));
    let usage = heap::first_call(|| quadratic::grad(&w, &data));
    assert!(usage.bytes < data.len() * size_of::<f64>() / 4, "{usage:?}");
}

struct Sample {
    features: Array2<f64>,
}

#[differentiate(wrt(w))]
fn through_views(w: &Array1<f64>, sample: &Sample, lent: ArrayView2<f64>) -> f64 {
    let transposed = sample.features.t();
    let scores = transposed.dot(w) + sample.features.slice(s![.., ..]).dot(w);
    let by_rows: f64 = lent.rows().into_iter().map(|row| row.dot(w).sin()).sum();
    lent.dot(w).dot(&scores) + by_rows
}

#[test]
fn nor_is_a_view_of_one() {
    let (features, other, w) = (fixed(400, 400), fixed(400, 400), Array1::ones(400));
    let sample = Sample { features };
    let usage = heap::first_call(|| through_views::grad(&w, &sample, other.view()));
    assert!(
        usage.bytes < other.len() * size_of::<f64>() / 2,
        "{usage:?}"
    );
}

#[test]
fn a_pullback_outlives_a_view_that_was_passed_by_value() {
    let (sample, w) = (
        Sample {
            features: fixed(3, 3),
        },
        Array1::ones(3),
    );
    let mut other = fixed(3, 3);
    let expected = through_views::grad(&w, &sample, other.view());
    let (_, pullback) = through_views::vjp(&w, &sample, other.view());
    other.fill(f64::NAN);
    assert_eq!(pullback(1.0), expected);
}

#[test]
fn a_squared_deviation_is_curved_where_all_elements_are_equal() {
    #[differentiate]
    fn squared(x: &Array2<f64>) -> f64 {
        x.std(0.0).powi(2) + x.std_axis(Axis(1), 1.0).mapv(|s| s * s).sum()
    }
    #[differentiate]
    fn variances(x: &Array2<f64>) -> f64 {
        x.var(0.0) + x.var_axis(Axis(1), 1.0).sum()
    }
    let x = Array2::ones((2, 3));
    let (got, want) = (squared::hessian(&x), variances::hessian(&x));
    assert_close(got.as_slice(), want.as_slice(), 1e-12);
    let direction = array![[1.0, 0.0, 2.0], [0.5, 0.5, 0.5]];
    let [got, want] = [squared::hvp(&x, &direction), variances::hvp(&x, &direction)];
    assert_close(got.as_slice().unwrap(), want.as_slice().unwrap(), 1e-12);
    assert_eq!(squared::grad(&x), Array2::zeros((2, 3)));
}
