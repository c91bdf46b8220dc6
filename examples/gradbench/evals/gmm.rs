//! The log posterior of a Gaussian mixture, with a Wishart prior on each precision matrix.
//!
//! A component's precision is `Q^T Q`, where `Q` has `exp(q)` on its diagonal and `l` below it,
//! column by column.

use std::f64::consts::{PI, SQRT_2, TAU};

use ad_runtime::differentiate;
use serde::Deserialize;
use serde_json::{Value, json};

use super::lse::log_sum_exp;
use super::{flatten, require, rows, unknown};
use crate::runs::{Error, Outcome, Runs};

const BLOCK: usize = 256;

struct Data {
    d: usize,
    n: usize,
    /// The points, in blocks that fit the cache: all their first coordinates, then all their second.
    blocks: Vec<Vec<f64>>,
    m: f64,
    gamma: f64,
}

impl Data {
    fn new(points: &[f64], d: usize, m: f64, gamma: f64) -> Self {
        let transpose = |block: &[f64]| {
            (0..d)
                .flat_map(|j| block.iter().skip(j).step_by(d))
                .copied()
                .collect()
        };
        let blocks = points.chunks(BLOCK * d).map(transpose).collect();
        Self {
            d,
            n: points.len() / d,
            blocks,
            m,
            gamma,
        }
    }

    /// The terms that no parameter affects.
    fn normaliser(&self, components: usize) -> f64 {
        let d = self.d as f64;
        let freedom = d + self.m + 1.0;
        let gammas = (0..self.d).map(|j| libm::lgamma((freedom - j as f64) / 2.0));
        let multigamma = d * (d - 1.0) / 4.0 * PI.ln() + gammas.sum::<f64>();
        let prior = freedom * d * (self.gamma / SQRT_2).ln() - multigamma;
        components as f64 * prior - (self.n * self.d) as f64 / 2.0 * TAU.ln()
    }
}

#[differentiate]
fn sum_of_squares(values: &[f64]) -> f64 {
    values.iter().map(|v| v * v).sum()
}

/// The squared length of `Q (point - mean)` for each point. Coordinates lie one after another, so
/// that every inner loop runs over all the points.
#[differentiate(wrt(mean, diagonal, below))]
fn distances(mean: &[f64], diagonal: &[f64], below: &[f64], coordinates: &[f64]) -> Vec<f64> {
    let d = mean.len();
    let n = coordinates.len() / d;
    let mut centred = vec![0.0; d * n];
    for j in 0..d {
        let shift = mean[j];
        for p in 0..n {
            centred[j * n + p] = coordinates[j * n + p] - shift;
        }
    }
    let (mut whitened, mut squares) = (vec![0.0; n], vec![0.0; n]);
    for i in 0..d {
        whitened.fill(0.0);
        for j in 0..i + 1 {
            let entry = if j == i {
                diagonal[i]
            } else {
                below[j * d - j * (j + 1) / 2 + i - j - 1]
            };
            for p in 0..n {
                whitened[p] += entry * centred[j * n + p];
            }
        }
        for p in 0..n {
            squares[p] += whitened[p] * whitened[p];
        }
    }
    squares
}

#[differentiate(wrt(alpha, mu, q, l))]
fn log_posterior(alpha: &[f64], mu: &[f64], q: &[f64], l: &[f64], data: &Data) -> f64 {
    let (d, k) = (data.d, alpha.len());
    let (n, triangle) = (data.n, d * (d - 1) / 2);
    let diagonals: Vec<f64> = q.iter().map(|q| q.exp()).collect();
    let mut likelihood = -(n as f64) * log_sum_exp(alpha);
    for block in &data.blocks {
        let count = block.len() / d;
        let mut scores = vec![0.0; count * k];
        for c in 0..k {
            let own = c * d..(c + 1) * d;
            let offset = alpha[c] + q[own.clone()].iter().sum::<f64>();
            let below = &l[c * triangle..(c + 1) * triangle];
            let squares: Vec<f64> = distances(&mu[own.clone()], &diagonals[own], below, block);
            for p in 0..count {
                scores[p * k + c] = offset - 0.5 * squares[p];
            }
        }
        for of_point in scores.chunks_exact(k) {
            likelihood += log_sum_exp(of_point);
        }
    }

    let frobenius = sum_of_squares(&diagonals) + sum_of_squares(l);
    let prior = data.m * q.iter().sum::<f64>() - 0.5 * data.gamma * data.gamma * frobenius;
    likelihood + prior + data.normaliser(k)
}

#[derive(Deserialize)]
struct Input {
    d: usize,
    k: usize,
    n: usize,
    x: Vec<Vec<f64>>,
    m: f64,
    gamma: f64,
    alpha: Vec<f64>,
    mu: Vec<Vec<f64>>,
    q: Vec<Vec<f64>>,
    l: Vec<Vec<f64>>,
    #[serde(flatten)]
    runs: Runs,
}

pub fn evaluate(function: &str, input: &Value) -> Result<Outcome, Error> {
    let input = Input::deserialize(input)?;
    let Input {
        d,
        k,
        m,
        gamma,
        alpha,
        runs,
        ..
    } = input;
    require(d > 0 && k > 0, "`d` and `k` should be positive")?;
    require(alpha.len() == k, "`alpha` should have `k` entries")?;
    let mu = flatten("mu", &input.mu, k, d)?;
    let q = flatten("q", &input.q, k, d)?;
    let l = flatten("l", &input.l, k, d * (d - 1) / 2)?;
    let points = flatten("x", &input.x, input.n, d)?;
    let data = Data::new(&points, d, m, gamma);
    match function {
        "objective" => Ok(runs.measure(|| log_posterior(&alpha, &mu, &q, &l, &data))),
        "jacobian" => Ok(runs.measure_then(
            || log_posterior::grad(&alpha, &mu, &q, &l, &data),
            |(alpha, mu, q, l)| json!({"alpha": alpha, "mu": rows(&mu, k), "q": rows(&q, k), "l": rows(&l, k)}),
        )),
        _ => unknown(function),
    }
}
