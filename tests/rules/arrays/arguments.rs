//! Arrays as arguments, results and fields, with every kind of strides.

use std::panic::catch_unwind;

use ad_runtime::{Differentiable, Flatten, check_gradient, differentiate};
use ndarray::prelude::*;
use ndarray::{Data, Zip};

use super::rules::weighed;
use crate::support::assert_close;

fn sample(rows: usize, cols: usize) -> Array2<f64> {
    Array2::from_shape_fn((rows, cols), |(i, j)| ((7 * i + j * j) as f64).sin())
}

/// It reaches its argument in each way that finds slots differently.
#[differentiate(wrt(a))]
fn tour(a: ArrayView2<f64>) -> Array1<f64> {
    let mut total = a[[1, 2]] * a.fold(0.0, |total, v| total + v * v) + weighed(a.t().into_dyn());
    for row in a.rows() {
        total += row[0] * Zip::from(row).fold(0.0, |total, v| total + v.sin());
    }
    let lanes = a.map_axis(Axis(0), |lane| lane[0] * lane[2]);
    let mapped = a.mapv(f64::exp) * a.mapv(|v| v * total) + &a * &a.slice(s![1, ..;-1]);
    mapped.sum_axis(Axis(0))
        + a.t().dot(&a.column(1)) * lanes
        + a.std_axis(Axis(1), 0.0).sum()
        + a.fold_axis(Axis(0), 1.0, |so_far, v| so_far * v.cos())
}

#[test]
fn strides_do_not_show() {
    let (wide, tall) = (sample(6, 9), sample(4, 3));
    let row = wide.slice(s![1, ..4]);
    let views = [
        tall.t(),
        wide.slice(s![..;-2, 1..;2]),
        wide.slice(s![3.., ..4;-1]),
        row.broadcast((3, 4)).unwrap(),
        ArrayView::from_shape((3, 4).strides((1, 1)), wide.as_slice().unwrap()).unwrap(),
    ];
    let (seed, direction) = (array![0.3, -1.0, 0.5, 2.0], sample(4, 3).reversed_axes());
    for view in views {
        let owned = Array2::from_shape_fn((3, 4), |index| view[index]);
        let gradient = tour::vjp(view).1(seed.clone());
        let weighed = |a: &Array2<f64>| tour(a.view()).dot(&seed);
        check_gradient(weighed, &owned, &gradient).assert_within(1e-6);
        let slope = tour::jvp(view, &direction).1.dot(&seed);
        assert_close(&[slope], &[(&gradient * &direction).sum()], 1e-12);
        let jacobian = tour::jacobian(view);
        let columns = (0..12).map(|col| (0..4).map(|row| jacobian[(row, col)] * seed[row]).sum());
        assert_close(&columns.collect::<Vec<_>>(), &gradient.to_floats(), 1e-12);
    }
}

#[derive(Differentiable, Clone)]
struct Layer {
    weights: Array2<f32>,
    bias: ArcArray<f32, Ix1>,
}

#[differentiate(wrt(layer))]
fn energy<S: Data<Elem = f32>>(layer: &Layer, inputs: &ArrayBase<S, Ix2>) -> f32 {
    let hidden = (inputs.dot(&layer.weights) + &layer.bias).mapv(|v| v.max(0.0));
    0.5 * (&hidden * &hidden).sum()
}

#[test]
fn a_struct_of_single_floats_is_stepped() {
    let (inputs, bias) = (
        array![[1.0, 2.0], [-1.0, 0.5]],
        array![0.5, -3.0].into_shared(),
    );
    let weights = array![[1.0, 0.0], [0.5, 2.0]];
    let mut layer = Layer {
        weights,
        bias: bias.clone(),
    };
    let gradient = energy::grad(&layer, &inputs);
    assert_eq!(gradient.weights, array![[2.5, 1.0], [5.0, 2.0]]);
    assert_eq!(gradient.bias, array![2.5, 1.0]);
    layer.step_along(&gradient, -1.0);
    assert_eq!(
        (&layer.bias, &bias),
        (&array![-2.0, -4.0].into(), &array![0.5, -3.0].into())
    );
}

#[differentiate(wrt(a))]
fn edges(a: &Array2<f64>, other: &Array2<f64>) -> f64 {
    let roots = a.mapv(|v| v.max(0.0)).sqrt();
    (a * other).product() + a.t().dot(a).sum() + roots.sum() + a.mean().unwrap_or(0.0)
}

#[test]
fn zeros_and_empty_arrays() {
    let a = array![[0.0, -1.0], [4.0, 1.0]];
    let gradient = edges::grad(&a, &array![[1.0]]);
    assert_eq!(gradient.slice(s![.., 1]), array![-1.75, 10.75]);
    assert_eq!(gradient[[1, 0]], 10.5);
    assert_eq!(
        edges::grad(&Array2::zeros((0, 3)), &array![[1.0]]).dim(),
        (0, 3)
    );
}

#[test]
fn a_mismatch_panics_as_the_plain_call_does() {
    let (a, other) = (sample(2, 3), sample(2, 2));
    let message =
        |result: std::thread::Result<()>| *result.unwrap_err().downcast::<String>().unwrap();
    assert_eq!(
        message(catch_unwind(|| _ = edges::grad(&a, &other))),
        message(catch_unwind(|| _ = edges(&a, &other))),
    );
}

#[differentiate(wrt(a, b))]
fn weighed_product(a: &Array2<f64>, b: &Array2<f64>, weights: &Array2<f64>) -> f64 {
    (a.dot(b) * weights).sum()
}

/// These are large enough for the kernels that pack their operands.
#[test]
fn large_products_match_their_formula() {
    for (rows, inner, cols) in [(150, 7, 5), (6, 140, 9), (130, 34, 35)] {
        let (a, b, weights) = (
            sample(inner, rows).reversed_axes(),
            sample(inner, cols),
            sample(rows, cols),
        );
        let want = (weights.dot(&b.t()), a.t().dot(&weights));
        assert_close(
            &weighed_product::grad(&a, &b, &weights).to_floats(),
            &want.to_floats(),
            1e-13,
        );
    }
    // A zero cotangent stops an infinite factor.
    let (mut a, mut weights) = (sample(150, 7), sample(150, 5));
    a[[3, 3]] = f64::INFINITY;
    weights.row_mut(3).fill(0.0);
    assert!(
        weighed_product::grad(&a, &sample(7, 5), &weights)
            .1
            .iter()
            .all(|v| v.is_finite())
    );
}
