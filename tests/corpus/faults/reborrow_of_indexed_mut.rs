//! Passing `rows[i]` of a `Vec<&mut [f64]>` changes the row.
#![forbid(unsafe_code)]
use ad_runtime::*;

#[differentiate]
fn advance(row: &mut [f64]) -> f64 {
    row[0] *= row[1];
    row[0]
}

#[differentiate]
fn f(x: &[f64]) -> f64 {
    let mut state = x.to_vec();
    let mut rows: Vec<&mut [f64]> = state.chunks_mut(2).collect();
    let mut s = 0.0;
    for i in 0..4 {
        s += advance(rows[i % 2]);
    }
    s
}

pub fn check() {
    let x = [0.7, 1.3, -0.4, 2.1];
    let (y, g) = f::value_and_grad(&x);
    assert_eq!(y, f(&x));
    ad_runtime::check_gradient(|x| f(x), &x[..], &g).assert_within(1e-6);
}
