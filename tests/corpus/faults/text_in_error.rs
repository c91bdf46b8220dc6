//! A float is parsed from the text of an error.
#![forbid(unsafe_code)]
use ad_runtime::*;

#[differentiate]
fn g(v: f64) -> Result<f64, String> {
    Err(format!("{v}"))
}

#[differentiate]
fn back(text: String) -> f64 {
    let v: f64 = text.parse().unwrap();
    v
}

#[differentiate]
fn f(x: &[f64]) -> f64 {
    match g(x[0]) {
        Ok(v) => v,
        Err(text) => back(text) * x[1],
    }
}

pub fn check() {
    let x = [0.7, 1.3, -0.4, 2.1];
    let (y, g) = f::value_and_grad(&x);
    assert_eq!(y, f(&x));
    ad_runtime::check_gradient(|x| f(x), &x[..], &g).assert_within(1e-6);
}
