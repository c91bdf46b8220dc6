//! A derivative taken inside a differentiated function.

use std::cell::Cell;

use ad_runtime::differentiate;

use crate::support::{assert_close, finite_differences, wave};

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

#[differentiate]
fn along_a_moving_direction(x: &[f64]) -> f64 {
    let (value, slope) = potential::jvp(&x[..2], 2, x[2], &[x[1] * x[2], 1.0], &x[0]);
    value * slope
}

#[test]
fn an_inner_jvp_is_differentiable_in_its_point_and_its_direction() {
    let x = [0.9, -0.6, 1.3];
    let gradient = along_a_moving_direction::grad(&x);
    assert_close(
        &gradient,
        &finite_differences(along_a_moving_direction, &x),
        1e-8,
    );
    let (_, slope) = along_a_moving_direction::jvp(&x, &[0.0, 1.0, 0.0]);
    assert_close(&[slope], &gradient[1..2], 1e-12);
}

#[differentiate(wrt(q))]
fn counted(q: &[f64], runs: &Cell<usize>) -> f64 {
    runs.set(runs.get() + 1);
    q.windows(2).map(|pair| (pair[0] * pair[1]).sin()).sum()
}

#[differentiate(wrt(q))]
fn steepness(q: &[f64], runs: &Cell<usize>) -> f64 {
    counted::grad(q, runs).iter().map(|g| g * g).sum()
}

#[differentiate]
fn steepness_on_a_local(q: &[f64]) -> f64 {
    steepness(q, &Cell::new(0))
}

#[test]
fn an_inner_gradient_costs_one_more_run_whatever_its_size() {
    let (q, runs) = (wave(30), Cell::new(0));
    let gradient = steepness::grad(&q, &runs);
    assert_eq!(runs.take(), 2);
    steepness::jvp(&q, &runs, &q);
    assert_eq!(runs.take(), 2);
    assert_close(
        &gradient,
        &finite_differences(steepness_on_a_local, &q),
        1e-8,
    );
    // A constant that is gone by the reverse pass leaves only the whole Hessian.
    assert_close(&steepness_on_a_local::grad(&q), &gradient, 1e-12);
}

mod own {
    #[ad_runtime::differentiate]
    pub fn jvp(x: f64) -> f64 {
        x * x
    }
}

#[differentiate]
fn calls_a_namesake(x: f64) -> f64 {
    own::jvp(x)
}

#[test]
fn a_function_may_have_the_name_of_an_entry_point() {
    assert_eq!(calls_a_namesake::grad(3.0), 6.0);
}
