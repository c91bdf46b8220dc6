use ad_runtime::{Differentiable, differentiate};

#[derive(Differentiable)]
enum Heat {
    Gained(f64),
    Lost(f64),
}

use Heat::Gained as Lost;

#[differentiate]
fn variant(x: f64) -> f64 {
    match Heat::Gained(x) {
        Lost(heat) => heat,
        _ => 0.0,
    }
}

mod table {
    pub const GAIN: f64 = 7.0;
}

#[differentiate]
#[allow(non_snake_case, unused_variables)]
fn constant(GAIN: f64) -> f64 {
    use table::*;
    GAIN * GAIN
}

mod f64 {
    pub fn sin(x: f64) -> f64 {
        x
    }
}

#[differentiate]
fn module(x: f64) -> f64 {
    f64::sin(x)
}

fn main() {}
