//! Code that follows the notation of a paper, and a model with more methods than its objective needs.

#![allow(
    non_snake_case,
    non_upper_case_globals,
    reason = "they are the subject"
)]

use std::slice;

use ad_runtime::{Differentiable, differentiate};
use num_complex::Complex64;

crate::support::check!(lower_case_constants, capitalised_functions, filter_gain);

const k1: f64 = 0.5;
const n1: f64 = 2.0;
const s0: f64 = 1.5;
const t1: f64 = -0.25;
const d2: f64 = 0.75;

#[differentiate]
fn lower_case_constants(x: &[f64]) -> f64 {
    x.iter().map(|v| (n1 * v + t1).sin() * s0).sum::<f64>() * (k1 * x[0] + d2)
}

#[differentiate]
fn Tv_bent(x: f64) -> f64 {
    x * x.cos()
}

#[differentiate]
fn twice(x: f64, function: impl Fn(f64) -> f64) -> f64 {
    function(function(x))
}

#[differentiate]
fn capitalised_functions(x: &[f64]) -> f64 {
    let held = Tv_bent;
    twice(x[0], Tv_bent) * held(x[1])
}

#[derive(Differentiable)]
struct Filter {
    poles: Vec<Complex64>,
    taps: Vec<f64>,
    gain: f64,
}

#[differentiate]
impl Filter {
    fn poles(&self) -> slice::Iter<'_, Complex64> {
        self.poles.iter()
    }

    fn taps_mut(&mut self) -> slice::IterMut<'_, f64> {
        self.taps.iter_mut()
    }

    fn pairs(&self) -> slice::Windows<'_, f64> {
        self.taps.windows(2)
    }
}

#[differentiate]
fn filter_gain(x: &[f64]) -> f64 {
    let mut filter = Filter {
        poles: vec![Complex64::new(x[0], x[1]), Complex64::new(x[2], 1.0)],
        taps: x[3..].to_vec(),
        gain: x[0],
    };
    for tap in filter.taps_mut() {
        *tap *= x[1];
    }
    let poles: f64 = filter.poles().rev().map(|pole| pole.norm()).product();
    filter.gain * poles + filter.pairs().map(|pair| pair[0] * pair[1]).sum::<f64>()
}
