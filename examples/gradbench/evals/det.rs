//! A determinant by recursive expansion along rows.

use ad_runtime::differentiate;
use serde::Deserialize;
use serde_json::Value;

use super::{require, unknown};
use crate::runs::{Error, Outcome, Runs};

/// The determinant of the rows from `row` on, in the columns whose bits are set.
#[differentiate(wrt(a))]
fn minor(a: &[f64], n: usize, row: usize, columns: u32) -> f64 {
    if row + 1 == n {
        return a[row * n + columns.trailing_zeros() as usize];
    }
    let (mut total, mut sign, mut remaining) = (0.0, 1.0, columns);
    for _ in row..n {
        let column = remaining.trailing_zeros() as usize;
        remaining &= remaining - 1;
        total += sign * a[row * n + column] * minor(a, n, row + 1, columns & !(1 << column));
        sign = -sign;
    }
    total
}

#[derive(Deserialize)]
struct Input {
    #[serde(rename = "A")]
    a: Vec<f64>,
    ell: usize,
    #[serde(flatten)]
    runs: Runs,
}

pub fn evaluate(function: &str, input: &Value) -> Result<Outcome, Error> {
    let Input { a, ell, runs } = Input::deserialize(input)?;
    require((1..32).contains(&ell), "`ell` should be from 1 to 31")?;
    require(a.len() == ell * ell, "`A` should be `ell` x `ell`")?;
    let columns = (1 << ell) - 1;
    match function {
        "primal" => Ok(runs.measure(|| minor(&a, ell, 0, columns))),
        "gradient" => Ok(runs.measure(|| minor::grad(&a, ell, 0, columns))),
        _ => unknown(function),
    }
}
