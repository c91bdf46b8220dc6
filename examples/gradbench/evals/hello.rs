//! The square of a number.

use ad_runtime::differentiate;
use serde::Deserialize;
use serde_json::Value;

use super::unknown;
use crate::runs::{Error, Outcome, Runs};

#[differentiate]
fn square(x: f64) -> f64 {
    x * x
}

pub fn evaluate(function: &str, input: &Value) -> Result<Outcome, Error> {
    let (x, once) = (f64::deserialize(input)?, Runs::default());
    match function {
        "square" => Ok(once.measure(|| square(x))),
        "double" => Ok(once.measure(|| square::grad(x))),
        _ => unknown(function),
    }
}
