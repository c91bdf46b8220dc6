//! The squared error of a polynomial against the sign function, at evenly spaced points.

use ad_runtime::differentiate;
use serde::Deserialize;
use serde_json::Value;

use super::{require, unknown};
use crate::runs::{Error, Outcome, Runs};

#[differentiate(wrt(x))]
fn misfit(x: &[f64], n: usize) -> f64 {
    let mut total = 0.0;
    for i in 0..n {
        let t = -1.0 + 2.0 * i as f64 / (n - 1) as f64;
        let mut residual = if t == 0.0 { 0.0 } else { t.signum() };
        let mut power = 1.0;
        for &coefficient in x {
            residual -= coefficient * power;
            power *= t;
        }
        total += residual * residual;
    }
    total / 2.0
}

#[derive(Deserialize)]
struct Input {
    x: Vec<f64>,
    n: usize,
    #[serde(flatten)]
    runs: Runs,
}

pub fn evaluate(function: &str, input: &Value) -> Result<Outcome, Error> {
    let Input { x, n, runs } = Input::deserialize(input)?;
    require(n >= 2, "`n` should be at least 2")?;
    match function {
        "primal" => Ok(runs.measure(|| misfit(&x, n))),
        "gradient" => Ok(runs.measure(|| misfit::grad(&x, n))),
        _ => unknown(function),
    }
}
