//! The program that `.ci/packages` builds outside the checkout. It uses each of the macros.

#![forbid(unsafe_code)]
#![deny(warnings, clippy::pedantic)]

use ad_runtime::{
    Differentiable, DifferentiableFn, Flatten, differentiable, differentiable_fn, differentiate,
};

#[derive(Clone, Differentiable)]
struct Line {
    slope: f64,
    offsets: Vec<f64>,
}

#[differentiate]
trait Model {
    fn at(&self, t: f64) -> f64;
}

#[differentiate]
impl Model for Line {
    fn at(&self, t: f64) -> f64 {
        self.slope * t + self.offsets.iter().sum::<f64>()
    }
}

type Penalty = DifferentiableFn<dyn Fn(f64) -> f64>;

#[differentiate(wrt(line))]
fn loss(line: &Line, points: &[(f64, f64)], penalty: &Penalty) -> f64 {
    let mut total = 0.0;
    for &(t, y) in points {
        if t > 0.0 {
            total += penalty(line.at(t) - y);
        }
    }
    total
}

fn main() {
    let line = Line {
        slope: 1.0,
        offsets: vec![1.0],
    };
    let penalty: Penalty = differentiable_fn!(|error: f64| error * error);
    let gradient = loss::grad(&line, &[(2.0, 0.0)], &penalty);
    assert_eq!(gradient.to_floats(), [12.0, 6.0]);
    let at_three = differentiable!(|line: &Line| line.at(3.0));
    assert_eq!(at_three.grad(&line).to_floats(), [3.0, 1.0]);
}
