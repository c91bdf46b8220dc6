//! A `RefCell` guard in an array expression dies with its statement.
#![forbid(unsafe_code)]
use ad_runtime::*;

#[differentiate]
fn f(x: &[f64]) -> f64 {
    let cell = std::cell::RefCell::new(vec![1.0, 2.0]);
    let pair = [cell.borrow()[0] * x[0], 1.0];
    cell.borrow_mut()[1] += 1.0;
    pair[0]
}

pub fn check() {
    let x = [0.7, 1.3, -0.4, 2.1];
    let (y, g) = f::value_and_grad(&x);
    assert_eq!(y, f(&x));
    ad_runtime::check_gradient(|x| f(x), &x[..], &g).assert_within(1e-6);
}
