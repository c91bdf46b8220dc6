//! Steering a charged particle to the origin. The force on it is a gradient, so the gradient of
//! where it lands is a nested derivative.

use ad_runtime::differentiate;
use serde::Deserialize;
use serde_json::Value;

use super::{Mode, nested_modes, require, unknown};
use crate::descent::argmin;
use crate::runs::{Error, Outcome, Runs};

const TIME_STEP: f64 = 0.1;

#[differentiate]
fn potential(x: f64, y: f64, w: f64) -> f64 {
    1.0 / (x - 10.0).hypot(y - (10.0 - w)) + 1.0 / (x - 10.0).hypot(y)
}

#[differentiate(wrt(x, y, w))]
fn slope(x: f64, y: f64, w: f64, mode: Mode) -> (f64, f64) {
    match mode {
        Mode::Forward => (
            potential::jvp(x, y, w, &1.0, &0.0, &0.0).1,
            potential::jvp(x, y, w, &0.0, &1.0, &0.0).1,
        ),
        Mode::Reverse => {
            let (by_x, by_y, _) = potential::grad(x, y, w);
            (by_x, by_y)
        }
    }
}

/// The squared distance from the origin at which the particle crosses the x axis.
#[differentiate(wrt(w))]
fn miss(w: f64, inner: Mode) -> f64 {
    let (mut x, mut y, mut vx, mut vy): (f64, f64, f64, f64) = (0.0, 8.0, 0.75, 0.0);
    for _ in 0..1_000_000 {
        if y + TIME_STEP * vy <= 0.0 {
            return (x - y / vy * vx).powi(2);
        }
        let (slope_x, slope_y) = slope(x, y, w, inner);
        x += TIME_STEP * vx;
        y += TIME_STEP * vy;
        vx -= TIME_STEP * slope_x;
        vy -= TIME_STEP * slope_y;
    }
    f64::INFINITY
}

#[derive(Deserialize)]
struct Input {
    w: f64,
    #[serde(flatten)]
    runs: Runs,
}

pub fn evaluate(function: &str, input: &Value) -> Result<Outcome, Error> {
    let Input { w, runs } = Input::deserialize(input)?;
    let Some((outer, inner)) = nested_modes(function) else {
        return unknown(function);
    };
    let gradient = |[w]: [f64; 1]| match outer {
        Mode::Forward => [miss::jvp(w, inner, &1.0).1],
        Mode::Reverse => [miss::grad(w, inner)],
    };
    require(
        miss(w, inner).is_finite(),
        "with this `w` the particle never lands",
    )?;
    Ok(runs.measure(|| argmin(|[w]| miss(w, inner), gradient, [w])[0]))
}
