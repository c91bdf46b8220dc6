//! A named constant in a pattern has no derivative.
#![forbid(unsafe_code)]
use ad_runtime::*;

const ZERO: f64 = 0.0;

#[differentiate]
fn f(x: &[f64]) -> f64 {
    match x[0] {
        ZERO => ZERO + x[1],
        _ => x[1],
    }
}

pub fn check() {
    let x = [0.0, 1.3];
    let (y, g) = f::value_and_grad(&x);
    assert_eq!(y, f(&x));
    ad_runtime::check_gradient(|x| f(x), &x[..], &g).assert_within(1e-6);
}
