//! An annotated function is named `drop`.
#![forbid(unsafe_code)]
use ad_runtime::*;

#[derive(Differentiable)]
struct Ball {
    height: f64,
}

#[differentiate]
fn drop(ball: &mut Ball, t: f64) {
    ball.height -= 4.9 * t * t;
}

#[differentiate]
fn f(x: &[f64]) -> f64 {
    let mut ball = Ball { height: x[0] };
    drop(&mut ball, x[1]);
    ball.height
}

pub fn check() {
    let x = [0.7, 1.3, -0.4, 2.1];
    let (y, g) = f::value_and_grad(&x);
    assert_eq!(y, f(&x));
    ad_runtime::check_gradient(|x| f(x), &x[..], &g).assert_within(1e-6);
}
