//! The logarithm of a sum of exponentials, shifted so that none overflows.

use ad_runtime::differentiate;
use serde::Deserialize;
use serde_json::Value;

use super::{require, unknown};
use crate::runs::{Error, Outcome, Runs};

#[differentiate]
pub fn log_sum_exp(x: &[f64]) -> f64 {
    let mut largest = f64::NEG_INFINITY;
    for &v in x {
        if v > largest {
            largest = v;
        }
    }
    let total: f64 = x.iter().map(|v| (v - largest).exp()).sum();
    largest + total.ln()
}

#[derive(Deserialize)]
struct Input {
    x: Vec<f64>,
    #[serde(flatten)]
    runs: Runs,
}

pub fn evaluate(function: &str, input: &Value) -> Result<Outcome, Error> {
    let Input { x, runs } = Input::deserialize(input)?;
    require(!x.is_empty(), "`x` should not be empty")?;
    match function {
        "primal" => Ok(runs.measure(|| log_sum_exp(&x))),
        "gradient" => Ok(runs.measure(|| log_sum_exp::grad(&x))),
        _ => unknown(function),
    }
}
