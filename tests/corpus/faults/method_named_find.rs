//! A method named `find` computes with its closure.
#![forbid(unsafe_code)]
use ad_runtime::*;

struct Bisection {
    low: f64,
    high: f64,
}

#[differentiate]
impl Bisection {
    #[differentiate(wrt(g))]
    fn find(&self, g: impl Fn(f64) -> f64) -> f64 {
        let (a, b) = (g(self.low), g(self.high));
        self.low - a * (self.high - self.low) / (b - a)
    }
}

#[differentiate]
fn f(x: &[f64]) -> f64 {
    let solver = Bisection {
        low: 0.0,
        high: 2.0,
    };
    solver.find(|t| t * t - x[1])
}

pub fn check() {
    let x = [0.7, 1.3, -0.4, 2.1];
    let (y, g) = f::value_and_grad(&x);
    assert_eq!(y, f(&x));
    ad_runtime::check_gradient(|x| f(x), &x[..], &g).assert_within(1e-6);
}
