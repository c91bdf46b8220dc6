//! A macro declares an index again.
#![forbid(unsafe_code)]
use ad_runtime::*;

macro_rules! next_site {
    ($i:ident, $n:expr) => {
        let $i = ($i + 1) % $n;
    };
}

#[differentiate]
fn f(x: &[f64]) -> f64 {
    let mut s = 0.0;
    for i in 0..3 {
        next_site!(i, 4);
        s += x[i] * x[i];
    }
    s
}

pub fn check() {
    let x = [0.7, 1.3, -0.4, 2.1];
    let (y, g) = f::value_and_grad(&x);
    assert_eq!(y, f(&x));
    ad_runtime::check_gradient(|x| f(x), &x[..], &g).assert_within(1e-6);
}
