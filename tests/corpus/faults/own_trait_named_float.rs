//! A trait named `Float` has an `ln` of its own.
#![forbid(unsafe_code)]
use ad_runtime::*;

trait Float {
    fn ln(self) -> Self;
}
impl Float for f64 {
    fn ln(self) -> f64 {
        f64::ln(self + 0.5)
    }
}

#[differentiate]
fn f(x: &[f64]) -> f64 {
    Float::ln(x[0]) * x[1]
}

pub fn check() {
    let x = [0.7, 1.3, -0.4, 2.1];
    let (y, g) = f::value_and_grad(&x);
    assert_eq!(y, f(&x));
    ad_runtime::check_gradient(|x| f(x), &x[..], &g).assert_within(1e-6);
}
