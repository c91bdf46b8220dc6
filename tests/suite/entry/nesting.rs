//! A gradient taken inside a differentiated function.

use ad_runtime::differentiate;

use crate::support::{assert_close, finite_differences};

#[differentiate(wrt(q, stiffness))]
fn potential(q: &[f64], power: i32, stiffness: f64) -> f64 {
    stiffness * (q[0] * q[1]).powi(power) + q[0].sin()
}

#[differentiate]
fn after_descent(x: &[f64]) -> f64 {
    let mut q = [x[0], x[1]];
    for _ in 0..3 {
        let (force, _) = potential::grad(&q, 2, x[2]);
        q = [q[0] - 0.1 * force[0], q[1] - 0.1 * force[1]];
    }
    let (energy, (_, by_stiffness)) = potential::value_and_grad(&q, 3, 0.5);
    energy * by_stiffness
}

#[test]
fn an_inner_gradient_is_differentiable() {
    let x = [0.9, -0.6, 1.3];
    let gradient = after_descent::grad(&x);
    assert_close(&gradient, &finite_differences(after_descent, &x), 1e-8);
    assert_close(
        &[after_descent::jvp(&x, &[0.0, 0.0, 1.0]).1],
        &gradient[2..],
        1e-12,
    );
}

#[differentiate]
fn sum(x: f64, y: f64) -> f64 {
    x + y
}

#[differentiate]
fn confusable(x: f64) -> f64 {
    x * sum::grad(x, 1.0).1
}

#[test]
fn the_levels_keep_their_perturbations_apart() {
    assert_eq!(confusable::grad(1.0), 1.0);
    assert_eq!(confusable::jvp(1.0, &1.0).1, 1.0);
}

#[test]
#[should_panic(expected = "derivatives stop at the second order")]
fn a_third_order_is_refused() {
    confusable::hvp(1.0, &1.0);
}
