//! rayon inside a differentiated function.
use ad_runtime::differentiate;
use rayon::prelude::*;

#[differentiate(wrt(w))]
fn over_the_data(w: f64, data: &[f64]) -> f64 {
    data.par_iter().map(|x| w * x).sum()
}

#[differentiate]
fn over_the_parameters(w: &[f64]) -> f64 {
    w.par_iter().sum()
}

#[differentiate]
fn joined(w: f64) -> f64 {
    let (a, b) = rayon::join(|| w.sin(), || w.cos());
    a * b
}

/// Constants may still be worked on in parallel.
#[differentiate(wrt(w))]
fn on_constants(w: f64, data: &[f64]) -> f64 {
    data.par_iter().sum::<f64>().max(w)
}

fn main() {}
