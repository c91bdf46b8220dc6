//! `r#y` and `y` are one variable.
#![forbid(unsafe_code)]
use ad_runtime::*;

#[differentiate]
fn f(x: &[f64]) -> f64 {
    let r#y = x[0] * x[1];
    y * y + x[2]
}

pub fn check() {
    let x = [0.7, 1.3, -0.4, 2.1];
    let (y, g) = f::value_and_grad(&x);
    assert_eq!(y, f(&x));
    ad_runtime::check_gradient(|x| f(x), &x[..], &g).assert_within(1e-6);
}
