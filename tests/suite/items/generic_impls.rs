//! Annotated traits whose impls are generic, or whose methods pass `Self` and associated types.

use ad_runtime::{Differentiable, differentiate};
use num_traits::Float;

use super::check_all_modes;

const POINT: [f64; 3] = [0.9, -0.6, 1.3];

#[differentiate]
trait Effect {
    fn tick(&mut self, input: f64) -> f64;

    fn twice(&mut self, input: f64) -> f64 {
        let once = self.tick(input);
        self.tick(once)
    }

    fn then<Next: Effect>(self, next: Next) -> Chain<Self, Next>
    where
        Self: Sized,
    {
        Chain(self, next)
    }
}

#[derive(Differentiable)]
struct Chain<A, B>(A, B);

#[differentiate]
impl<A: Effect, B: Effect> Effect for Chain<A, B> {
    fn tick(&mut self, input: f64) -> f64 {
        self.1.tick(self.0.tick(input))
    }
}

#[derive(Differentiable)]
struct Echo<T>(T);

#[differentiate]
impl<T: Float> Effect for Echo<T> {
    fn tick(&mut self, input: f64) -> f64 {
        self.0 = self.0.sin() * T::from(input).unwrap();
        input + self.0.to_f64().unwrap()
    }
}

#[differentiate]
fn chained(x: &[f64]) -> f64 {
    let mut chain = Echo(x[0]).then(Echo(x[1])).then(Echo(0.5));
    let first = chain.tick(x[2]);
    let hidden: &mut dyn Effect = &mut chain;
    first * hidden.twice(first)
}

#[test]
fn an_impl_may_be_generic_over_what_self_holds() {
    check_all_modes!(chained, POINT);
}

#[differentiate]
trait Moments {
    type Summary;

    fn product(&self, other: &Self) -> f64;
    fn summary(&self) -> Self::Summary;
    fn score(&self, summary: Self::Summary) -> f64;

    fn length(&self) -> f64 {
        self.product(self).sqrt()
    }

    fn rating(&self) -> f64 {
        self.score(self.summary()) / self.length()
    }
}

#[differentiate]
impl Moments for [f64] {
    type Summary = (f64, f64);

    fn product(&self, other: &[f64]) -> f64 {
        self.iter().zip(other).map(|(a, b)| a * b).sum()
    }

    fn summary(&self) -> (f64, f64) {
        (self[0].exp(), self[1])
    }

    fn score(&self, summary: (f64, f64)) -> f64 {
        summary.0 * summary.1 * self[2]
    }
}

#[differentiate]
fn rated(x: &[f64]) -> f64 {
    x.rating() * x.to_vec().length()
}

#[test]
fn a_provided_method_may_pass_self_and_associated_types_on() {
    check_all_modes!(rated, POINT);
}

#[differentiate]
trait Gain<Unit> {
    fn apply<F: Fn(f64) -> f64>(&self, unit: Unit, f: F) -> f64;
}

#[derive(Differentiable)]
struct Hiding(f64);

#[differentiate]
impl Gain<u8> for Hiding {
    fn apply<F: Fn(f64) -> f64>(&self, _: u8, f: F) -> f64 {
        f(self.0)
    }
}

impl Hiding {
    fn apply<F: Fn(f64) -> f64>(&self, _: u8, f: F) -> f64 {
        2.0 * f(self.0)
    }
}

#[differentiate]
impl Effect for Hiding {
    fn tick(&mut self, input: f64) -> f64 {
        self.0 * input
    }
}

impl Hiding {
    fn twice(&mut self, input: f64) -> f64 {
        2.0 * self.0 * input
    }
}

#[differentiate]
fn calls_hidden_provided(x: f64) -> f64 {
    Hiding(x).twice(1.0)
}

#[test]
#[should_panic(expected = "hides the differentiated function of a trait")]
fn a_plain_method_cannot_hide_a_provided_one() {
    calls_hidden_provided::grad(1.0);
}

#[differentiate]
fn calls_hidden(x: f64) -> f64 {
    Hiding(x).apply(0, |t: f64| t * t)
}

#[test]
#[should_panic(expected = "hides the differentiated function of a trait")]
fn a_plain_generic_method_cannot_hide_a_twin() {
    calls_hidden::grad(1.0);
}
