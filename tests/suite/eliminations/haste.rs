//! Reverse code that is tried without guards still gives zero for a zero cotangent, and its second
//! run finds everything as the first did.
//!
//! Each function multiplies by zero the root of a square, whose slope is infinite at zero.

#![allow(
    clippy::needless_range_loop,
    reason = "index loops are what the passes work on"
)]

use ad_runtime::{Differentiable, differentiate};
use nalgebra::Vector2;

#[differentiate]
fn root_of_square(a: f64) -> f64 {
    (a * a).sqrt()
}

#[differentiate(wrt(a))]
fn weighted(a: f64, weight: f64) -> f64 {
    weight * root_of_square(a) + a * a * a + a
}

#[differentiate]
fn nested(a: f64, b: f64) -> f64 {
    weighted(a, 0.0) * weighted(b, 2.0)
}

#[test]
fn a_whole_pullback_runs_again_with_those_of_its_callees() {
    assert_eq!(nested::grad(0.0, 1.0), (4.0, 0.0));
    assert_eq!(nested::hvp(0.0, 1.0, &1.0, &0.0), (0.0, 6.0));
}

#[test]
fn a_true_nan_stays() {
    assert!(weighted::grad(0.0, 1.0).is_nan());
}

#[differentiate(wrt(x))]
fn summed(x: &[f64], weights: &[f64]) -> f64 {
    let (mut total, scale) = (0.0, 2.0 * x[0]);
    for i in 1..x.len() {
        total += weighted(x[i], weights[i]) * x[i - 1] * scale;
    }
    total
}

#[test]
fn an_iteration_that_runs_again_adds_once() {
    let (x, weights) = ([1.0, 0.0, 2.0, 1.0], [0.0, 0.0, 1.0, 1.0]);
    let expected = [12.0, 26.0, 6.0, 20.0];
    assert_eq!(summed::grad(&x, &weights), expected);
    assert_eq!(summed::vjp(&x, &weights).1(1.0), expected);
}

#[differentiate]
fn on_entries(a: [f64; 3]) -> f64 {
    let mut y = 1.0;
    for i in 0..3 {
        y = y * (1.0 + a[i]) + 0.0 * (a[i] * a[i]).sqrt();
    }
    y
}

#[test]
fn a_loop_that_runs_again_finds_its_records() {
    assert_eq!(on_entries::grad([1.0, 0.0, 2.0]), [3.0, 6.0, 2.0]);
}

#[derive(Differentiable)]
struct Cell {
    level: f64,
}

#[differentiate]
impl Cell {
    fn raise(&mut self, by: f64) -> f64 {
        self.level = self.level * by + 0.0 * root_of_square(by - 2.0);
        by
    }
}

#[differentiate]
fn reads_what_a_callee_wrote(x: &[f64]) -> f64 {
    let mut cell = Cell { level: x[0] };
    let mut y: f64 = 0.0;
    for i in 1..x.len() {
        y = y.sin() * 0.0 + cell.raise(x[i]) * cell.level * x[i];
    }
    y
}

#[test]
fn a_deposit_does_not_wait_for_a_callee_that_takes_it() {
    let gradient = reads_what_a_callee_wrote::grad(&[1.0, 2.0, 3.0]);
    assert_eq!(gradient, [54.0, 27.0, 54.0]);
}

#[differentiate]
fn squared(v: &mut [f64; 2]) -> f64 {
    v[0] *= v[0];
    v[1]
}

#[differentiate(wrt(x))]
fn reads_a_copy_of_it(x: &[f64], at: usize) -> f64 {
    let mut v = [x[0], x[1]];
    let last = squared(&mut v);
    let (copy, [first, _]) = (v, v);
    copy[at] * first * last
}

#[test]
fn nor_does_one_into_a_copy_of_what_the_callee_wrote() {
    assert_eq!(reads_a_copy_of_it::grad(&[2.0, 3.0], 0), [96.0, 16.0]);
}

#[differentiate(wrt(a))]
fn power(a: f64, n: u32) -> f64 {
    match n {
        0 => 1.0 + 0.0 * root_of_square(a - 1.0),
        _ => a * power(a, n - 1),
    }
}

#[test]
fn a_recursion_may_be_deeper_than_a_tally_looks() {
    assert_eq!(power::grad(1.0, 40), 40.0);
}

#[differentiate]
fn on_vectors(x: &[f64]) -> f64 {
    let mut v = Vector2::new(x[0], x[1]);
    for _ in 0..2 {
        let spoilt = v * (x[2] * x[2]).sqrt().recip();
        v = v * x[0] + Vector2::new(1.0, 0.0) * (0.0 * spoilt.x.min(0.0));
    }
    v.sum()
}

#[test]
fn small_matrices_share_the_test() {
    assert_eq!(on_vectors::grad(&[2.0, 3.0, 0.0]), [24.0, 4.0, 0.0]);
}
