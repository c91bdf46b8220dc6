//! The classical Runge-Kutta method on `y[0]' = x[0]`, `y[i]' = x[i] y[i - 1]`, from zero.

use ad_runtime::differentiate;
use serde::Deserialize;
use serde_json::Value;

use super::{require, unknown};
use crate::runs::{Error, Outcome, Runs};

const END_TIME: f64 = 2.0;

#[differentiate]
fn slope(dy: &mut [f64], x: &[f64], y: &[f64]) {
    dy[0] = x[0];
    for i in 1..x.len() {
        dy[i] = x[i] * y[i - 1];
    }
}

#[differentiate]
fn advance(trial: &mut [f64], y: &[f64], h: f64, dy: &[f64]) {
    for i in 0..y.len() {
        trial[i] = y[i] + h * dy[i];
    }
}

#[differentiate(wrt(x))]
fn solve(x: &[f64], steps: usize) -> Vec<f64> {
    let n = x.len();
    let h = END_TIME / steps as f64;
    let mut y = vec![0.0; n];
    let mut trial = vec![0.0; n];
    let mut k1 = vec![0.0; n];
    let mut k2 = vec![0.0; n];
    let mut k3 = vec![0.0; n];
    let mut k4 = vec![0.0; n];
    for _ in 0..steps {
        slope(&mut k1, x, &y);
        advance(&mut trial, &y, h / 2.0, &k1);
        slope(&mut k2, x, &trial);
        advance(&mut trial, &y, h / 2.0, &k2);
        slope(&mut k3, x, &trial);
        advance(&mut trial, &y, h, &k3);
        slope(&mut k4, x, &trial);
        for i in 0..n {
            y[i] += h / 6.0 * (k1[i] + 2.0 * (k2[i] + k3[i]) + k4[i]);
        }
    }
    y
}

#[differentiate(wrt(x))]
fn last_component(x: &[f64], steps: usize) -> f64 {
    let y = solve(x, steps);
    y[y.len() - 1]
}

#[derive(Deserialize)]
struct Input {
    x: Vec<f64>,
    s: usize,
    #[serde(flatten)]
    runs: Runs,
}

pub fn evaluate(function: &str, input: &Value) -> Result<Outcome, Error> {
    let Input { x, s, runs } = Input::deserialize(input)?;
    require(!x.is_empty(), "`x` should not be empty")?;
    match function {
        "primal" => Ok(runs.measure(|| solve(&x, s))),
        "gradient" => Ok(runs.measure(|| last_component::grad(&x, s))),
        _ => unknown(function),
    }
}
