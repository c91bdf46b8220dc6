//! Predicates and messages, which run as they are written and may call anything that only reads.

use ad_runtime::{Differentiable, differentiate};

use super::mix;

crate::support::check!(call_methods, call_closures);

#[derive(Differentiable)]
struct Target(f64);

impl Target {
    fn distance(&self, value: f64) -> f64 {
        (value - self.0).abs()
    }
}

#[differentiate]
fn call_methods(x: &[f64]) -> f64 {
    let (target, mut v) = (Target(x[4]), x.to_vec());
    v.sort_by(|a, b| target.distance(*a).total_cmp(&target.distance(*b)));
    assert_eq!(target.distance(v[0]), 0.0);
    mix(&v) * target.0
}

#[differentiate]
fn least(options: &[f64], cost: impl Fn(f64) -> f64) -> f64 {
    let best = options
        .iter()
        .min_by(|a, b| cost(**a).total_cmp(&cost(**b)));
    cost(*best.unwrap())
}

#[differentiate]
fn call_closures(x: &[f64]) -> f64 {
    let mut v = x.to_vec();
    let order = |a: &f64, b: &f64| (a * x[1]).total_cmp(&(b * x[1]));
    v.sort_by(order);
    least(x, |t| mix(&[t * v[0], v[1]]))
}
