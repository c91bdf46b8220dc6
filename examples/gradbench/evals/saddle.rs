//! A saddle point, by a descent that differentiates through an ascent.

use ad_runtime::{differentiate, stop_gradient};
use serde::Deserialize;
use serde_json::Value;

use super::{Mode, nested_modes, unknown};
use crate::descent::{Rate, argmin};
use crate::runs::{Error, Outcome, Runs};

#[differentiate]
fn payoff(x: [f64; 2], y: [f64; 2]) -> f64 {
    (x[0] * x[0] + x[1] * x[1]) - (y[0] * y[0] + y[1] * y[1])
}

const AXES: [[f64; 2]; 2] = [[1.0, 0.0], [0.0, 1.0]];

/// The gradient of the payoff by `y`.
#[differentiate(wrt(x, y))]
fn ascent(x: [f64; 2], y: [f64; 2], mode: Mode) -> [f64; 2] {
    match mode {
        Mode::Forward => [
            payoff::jvp(x, y, &[0.0; 2], &AXES[0]).1,
            payoff::jvp(x, y, &[0.0; 2], &AXES[1]).1,
        ],
        Mode::Reverse => payoff::grad(x, y).1,
    }
}

#[differentiate(wrt(x))]
fn best_reply(x: [f64; 2], start: [f64; 2], inner: Mode) -> [f64; 2] {
    let (mut y, mut rate) = (start, Rate::START);
    loop {
        let slope = ascent(x, y, inner);
        if rate.is_finished(stop_gradient(slope[0].hypot(slope[1]))) {
            return y;
        }
        let trial = [y[0] + rate.size * slope[0], y[1] + rate.size * slope[1]];
        if payoff(x, trial) > payoff(x, y) {
            y = trial;
            rate.succeed();
        } else {
            rate.fail();
        }
    }
}

#[differentiate(wrt(x))]
fn worst_case(x: [f64; 2], start: [f64; 2], inner: Mode) -> f64 {
    payoff(x, best_reply(x, start, inner))
}

#[derive(Deserialize)]
struct Input {
    start: [f64; 2],
    #[serde(flatten)]
    runs: Runs,
}

pub fn evaluate(function: &str, input: &Value) -> Result<Outcome, Error> {
    let Input { start, runs } = Input::deserialize(input)?;
    let Some((outer, inner)) = nested_modes(function) else {
        return unknown(function);
    };
    let gradient = |x| match outer {
        Mode::Forward => AXES.map(|axis| worst_case::jvp(x, start, inner, &axis).1),
        Mode::Reverse => worst_case::grad(x, start, inner),
    };
    Ok(runs.measure(|| {
        let x = argmin(|x| worst_case(x, start, inner), gradient, start);
        [x, best_reply(x, start, inner)].concat()
    }))
}
