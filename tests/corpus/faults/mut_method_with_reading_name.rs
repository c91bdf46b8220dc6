//! A method named `get` changes its receiver.
#![forbid(unsafe_code)]
use ad_runtime::*;

#[derive(Differentiable)]
struct Average {
    level: f64,
}

#[differentiate]
impl Average {
    fn get(&mut self, sample: f64) -> f64 {
        self.level = 0.9 * self.level + 0.1 * sample;
        self.level
    }
}

#[differentiate]
fn f(x: &[f64]) -> f64 {
    let mut average = Average { level: x[0] };
    let mut s = 0.0;
    for &v in x {
        s += average.get(v).powi(2);
    }
    s
}

pub fn check() {
    let x = [0.7, 1.3, -0.4, 2.1];
    let (y, g) = f::value_and_grad(&x);
    assert_eq!(y, f(&x));
    ad_runtime::check_gradient(|x| f(x), &x[..], &g).assert_within(1e-6);
}
