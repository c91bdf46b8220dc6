//! A saddle point, by a descent that differentiates through an ascent.

use ad_runtime::{differentiate, stop_gradient};
use serde::Deserialize;
use serde_json::Value;

use super::{INNER_FORWARD, unknown};
use crate::descent::{Rate, argmin};
use crate::runs::{Error, Outcome, Runs};

#[differentiate]
fn payoff(x: [f64; 2], y: [f64; 2]) -> f64 {
    (x[0] * x[0] + x[1] * x[1]) - (y[0] * y[0] + y[1] * y[1])
}

#[differentiate(wrt(x))]
fn best_reply(x: [f64; 2], start: [f64; 2]) -> [f64; 2] {
    let (mut y, mut rate) = (start, Rate::START);
    loop {
        let (value, (_, slope)) = payoff::value_and_grad(x, y);
        if rate.is_finished(stop_gradient(slope[0].hypot(slope[1]))) {
            return y;
        }
        let trial = [y[0] + rate.size * slope[0], y[1] + rate.size * slope[1]];
        if payoff(x, trial) > value {
            y = trial;
            rate.succeed();
        } else {
            rate.fail();
        }
    }
}

#[differentiate(wrt(x))]
fn worst_case(x: [f64; 2], start: [f64; 2]) -> f64 {
    payoff(x, best_reply(x, start))
}

#[derive(Deserialize)]
struct Input {
    start: [f64; 2],
    #[serde(flatten)]
    runs: Runs,
}

pub fn evaluate(function: &str, input: &Value) -> Result<Outcome, Error> {
    let Input { start, runs } = Input::deserialize(input)?;
    let gradient: fn([f64; 2], [f64; 2]) -> [f64; 2] = match function {
        "rr" => |x, start| worst_case::grad(x, start),
        "fr" => |x, start| [[1.0, 0.0], [0.0, 1.0]].map(|axis| worst_case::jvp(x, start, &axis).1),
        "rf" | "ff" => return Err(INNER_FORWARD.into()),
        _ => return unknown(function),
    };
    Ok(runs.measure(|| {
        let x = argmin(|x| worst_case(x, start), |x| gradient(x, start), start);
        [x, best_reply(x, start)].concat()
    }))
}
