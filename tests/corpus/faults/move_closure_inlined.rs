//! A `move` closure in a chain keeps the copy that it made.
#![forbid(unsafe_code)]
use ad_runtime::*;

#[differentiate]
fn f(x: &[f64]) -> f64 {
    let mut u = [x[0], x[1], x[2], x[3]];
    for (i, difference) in (1..4).map(move |i| (i, u[i] - u[i - 1])) {
        u[i] = difference;
    }
    u[3] * u[2]
}

pub fn check() {
    let x = [0.7, 1.3, -0.4, 2.1];
    let (y, g) = f::value_and_grad(&x);
    assert_eq!(y, f(&x));
    ad_runtime::check_gradient(|x| f(x), &x[..], &g).assert_within(1e-6);
}
