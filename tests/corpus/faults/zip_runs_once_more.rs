//! The left closure of a `zip` would be out of bounds if it ran once more.
#![forbid(unsafe_code)]
use ad_runtime::*;

#[differentiate]
fn f(x: &[f64]) -> f64 {
    (0..x.len())
        .map(|i| x[i + 1] - x[i])
        .zip(&[1.0, 2.0, 3.0])
        .map(|(d, w)| d * d * w)
        .sum()
}

pub fn check() {
    let x = [0.7, 1.3, -0.4, 2.1];
    let (y, g) = f::value_and_grad(&x);
    assert_eq!(y, f(&x));
    ad_runtime::check_gradient(|x| f(x), &x[..], &g).assert_within(1e-6);
}
