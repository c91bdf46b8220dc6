//! Predicates and messages that only look, whatever the types turn out to be.

use std::fmt::Write;

use ad_runtime::{Differentiable, differentiate};

crate::support::check!(
    closure_of_own_find,
    typed_closure_of_own_filter,
    constant_searched_by_active_key,
    counting_predicate,
    messages_about_a_buffer,
);

struct Secant(f64);

#[differentiate]
impl Secant {
    #[differentiate(wrt(g))]
    fn find(&self, g: impl Fn(f64) -> f64) -> f64 {
        g(self.0) / (g(self.0 + 1.0) - g(self.0) + 9.0)
    }

    #[differentiate(wrt(g))]
    fn filter(&self, g: impl Fn(f64) -> f64) -> f64 {
        g(g(self.0))
    }
}

#[differentiate]
fn residual(t: f64, x: &[f64]) -> f64 {
    t * t * x[0] - x[1]
}

#[differentiate]
fn closure_of_own_find(x: &[f64]) -> f64 {
    let first = Secant(0.5).find(|t| t * x[2] - x[3]);
    Secant(0.25).find(|t| residual(t + first, x))
}

#[differentiate]
fn typed_closure_of_own_filter(x: &[f64]) -> f64 {
    let smoothed = Secant(0.5).filter(|t| -> f64 { residual(t, x) });
    smoothed * x[4]
}

fn is_near(knot: &f64, to: f64) -> bool {
    (knot - to).abs() < 0.5
}

#[differentiate]
fn constant_searched_by_active_key(x: &[f64]) -> f64 {
    let mut knots = vec![-1.0, 0.0, 1.0, 2.0];
    knots.sort_by_key(|knot: &f64| ((knot - x[1]).abs() * 10.0) as i64);
    knots.retain(|knot| knot.abs() < x[2] + 1.0);
    let at = knots.iter().position(|knot| is_near(knot, x[0])).unwrap();
    x[at] * x[at]
}

#[differentiate]
fn counting_predicate(x: &[f64]) -> f64 {
    let mut calls = 0_usize;
    let found = x.iter().find(|v| {
        calls += 1;
        v.abs() > 1.2
    });
    found.unwrap() * x[calls]
}

#[derive(Debug, Differentiable)]
struct Buffer(Vec<f64>);

impl Buffer {
    fn total(&self) -> f64 {
        self.0.iter().sum()
    }
}

#[differentiate]
fn messages_about_a_buffer(x: &[f64]) -> f64 {
    let (mut buffer, mut log) = (Buffer(x.to_vec()), String::new());
    buffer.0[0] *= x[1];
    assert!(buffer.0.iter().all(|v| v.is_finite()), "{buffer:?}");
    assert_ne!(buffer.total(), 0.0);
    writeln!(log, "{}", buffer.0.len()).unwrap();
    buffer.0[0] * x[2]
}
