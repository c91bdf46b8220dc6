//! The gradient checker.

use ad_runtime::{Differentiable, Flatten, check_gradient};

use super::shapes::{Layer, layer};

fn loss(layer: &Layer) -> f64 {
    layer.weights[0][0].sin() * layer.weights[1][0]
        + layer.weights[0][1].powi(3)
        + f64::from(layer.bias)
}

fn gradient_with(bias: f64, last_weight: f64) -> <Layer as Differentiable>::Tangent {
    let mut gradient = layer().zero_tangent();
    gradient.copy_from_floats(&[3.0 * 1.0_f64.cos(), 12.0, last_weight, bias]);
    gradient
}

#[test]
fn a_right_gradient_passes() {
    check_gradient(loss, &layer(), &gradient_with(1.0, 1.0_f64.sin())).assert_within(1e-9);
}

#[test]
fn the_report_names_the_worst_partial() {
    let report = check_gradient(loss, &layer(), &gradient_with(1.001, 0.0));
    assert_eq!(report.worst_partial(), Some("weights[1][0]"));
    assert_eq!(
        report.to_string(),
        "the worst of 4 partials, `weights[1][0]`, is 0.000000000e0, and finite differences give \
         8.414709848e-1 (relative error 1.0e0)"
    );
}

#[test]
#[should_panic = "not within 1e-6: the worst of 4 partials, `bias`"]
fn a_small_error_fails() {
    check_gradient(loss, &layer(), &gradient_with(1.00001, 1.0_f64.sin())).assert_within(1e-6);
}

#[test]
fn a_nan_on_either_side_fails() {
    assert_eq!(
        check_gradient(|x: &f64| *x, &1.0, &f64::NAN).error(),
        f64::INFINITY
    );
    assert_eq!(
        check_gradient(|x: &f64| x.ln(), &-1.0, &-1.0).error(),
        f64::INFINITY
    );
}

#[test]
fn the_step_suits_the_function() {
    let peak = |x: &f64| (-(x * 1e6).powi(2)).exp();
    let slope = -2e6 * (-1.0_f64).exp();
    check_gradient(peak, &1e-6, &slope).assert_within(1e-6);
    assert!(check_gradient(peak, &1e-6, &0.0).error() > 0.9);
    check_gradient(|x: &f64| x.sqrt(), &1e-10, &5e4).assert_within(1e-6);
    check_gradient(|x: &f64| x.ln(), &1e12, &1e-12).assert_within(1e-6);
}

#[test]
fn a_stationary_point_passes() {
    let valley =
        |x: &[f64]| (1.0 - x[0]).powi(2) + 100.0 * (x[1] - x[0] * x[0]).powi(2) + x[2].powi(5);
    check_gradient(valley, &[1.0, 1.0, 0.0][..], &vec![0.0; 3]).assert_within(1e-6);
}

#[test]
fn single_precision_passes_at_its_own_tolerance() {
    let wave = |x: &(f32, f32)| x.0.sin() * x.1.exp();
    let right = (0.7_f32.cos() * 1.3_f32.exp(), wave(&(0.7, 1.3)));
    check_gradient(wave, &(0.7, 1.3), &right).assert_within(1e-3);
    assert!(check_gradient(wave, &(0.7, 1.3), &(right.0 * 1.01, right.1)).error() > 1e-3);
}

#[test]
fn nothing_to_check_passes() {
    let report = check_gradient(|_: &Vec<f64>| 1.0, &vec![], &vec![]);
    assert_eq!((report.error(), report.worst_partial()), (0.0, None));
}
