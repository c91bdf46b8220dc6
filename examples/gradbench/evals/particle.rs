//! Steering a charged particle to the origin. The force on it is a gradient, so the gradient of
//! where it lands is a nested derivative.

use ad_runtime::differentiate;
use serde::Deserialize;
use serde_json::Value;

use super::{INNER_FORWARD, require, unknown};
use crate::descent::argmin;
use crate::runs::{Error, Outcome, Runs};

const TIME_STEP: f64 = 0.1;

#[differentiate]
fn potential(x: f64, y: f64, w: f64) -> f64 {
    1.0 / (x - 10.0).hypot(y - (10.0 - w)) + 1.0 / (x - 10.0).hypot(y)
}

/// The squared distance from the origin at which the particle crosses the x axis.
#[differentiate]
fn miss(w: f64) -> f64 {
    let (mut x, mut y, mut vx, mut vy): (f64, f64, f64, f64) = (0.0, 8.0, 0.75, 0.0);
    for _ in 0..1_000_000 {
        if y + TIME_STEP * vy <= 0.0 {
            return (x - y / vy * vx).powi(2);
        }
        let (slope_x, slope_y, _) = potential::grad(x, y, w);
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
    let slope: fn(f64) -> f64 = match function {
        "rr" => |w| miss::grad(w),
        "fr" => |w| miss::jvp(w, &1.0).1,
        "rf" | "ff" => return Err(INNER_FORWARD.into()),
        _ => return unknown(function),
    };
    require(
        miss(w).is_finite(),
        "with this `w` the particle never lands",
    )?;
    Ok(runs.measure(|| argmin(|[w]| miss(w), |[w]| [slope(w)], [w])[0]))
}
