//! The rules as programs combine them: in closures, beside constants, and with types left to inference.

use std::collections::HashMap;

use ad_runtime::{Differentiable, differentiate};

use super::mix;

crate::support::check!(
    captured_receivers,
    running_best,
    paths_as_callbacks,
    statistics,
    transposes,
    beside_foreign_values,
    optional_state,
    generic_floats,
    counts_and_orders
);

#[derive(Clone, Differentiable)]
struct Ramp {
    slope: f64,
    knots: Vec<f64>,
}

#[differentiate]
impl Ramp {
    fn height(&self, i: usize) -> f64 {
        self.slope * self.knots[i]
    }

    fn steepen(&mut self, by: f64) {
        self.slope *= by;
    }
}

#[differentiate]
fn captured_receivers(x: &[f64]) -> f64 {
    let fixed = Ramp {
        slope: x[0],
        knots: x[1..].to_vec(),
    };
    let mut changing = fixed.clone();
    let heights = [0, 2].map(|i| fixed.height(i) * changing.height(i + 1));
    let mut values = x.iter().copied();
    let rows = [2, 3].map(|len| values.by_ref().take(len).collect::<Vec<_>>());
    let mut steepen = |i: usize| changing.steepen(x[i]);
    steepen(4);
    let last = x.get(9).copied().unwrap_or_else(|| values.sum());
    mix(&heights) * mix(&rows.concat()) + changing.height(0) * fixed.height(4) * last
}

#[differentiate]
fn running_best(x: &[f64]) -> f64 {
    let mut best = (0, x[0]);
    for (i, &a) in x.iter().enumerate() {
        if a > best.1 {
            best = (i, a);
        }
    }
    let (count, sum) = x
        .iter()
        .filter(|a| **a > 0.0)
        .fold((0, 0.0), |(n, s), a| (n + 1, s + a * a));
    best.1 * x[best.0 - 1] + sum / f64::from(count)
}

#[differentiate]
fn checked(a: f64) -> Result<f64, String> {
    if a > 0.0 {
        Ok(a.sqrt())
    } else {
        Err(format!("{a} is negative"))
    }
}

#[differentiate]
fn paths_as_callbacks(x: &[f64]) -> f64 {
    let rows: Vec<Vec<f64>> = x.chunks(2).map(<[f64]>::to_vec).collect();
    let roots: Vec<f64> = x
        .iter()
        .copied()
        .map(checked)
        .filter_map(Result::ok)
        .collect();
    let mixed: Vec<f64> = rows.iter().map(Vec::as_slice).map(mix).collect();
    let largest = rows
        .into_iter()
        .flatten()
        .map(f64::abs)
        .reduce(f64::max)
        .unwrap();
    mix(&roots) * mix(&mixed) + largest
}

#[differentiate]
fn statistics(x: &[f64]) -> f64 {
    let mean = x.iter().sum::<f64>() / x.len() as f64;
    let mut deviations: Vec<_> = x.iter().map(|a| (a - mean).abs()).collect();
    deviations.sort_by(|a, b| a.partial_cmp(b).unwrap());
    let (at, top) = x
        .iter()
        .enumerate()
        .max_by(|(_, a), (_, b)| a.total_cmp(b))
        .unwrap();
    let cumulative: Vec<_> = x
        .iter()
        .scan(0.0, |sum, a| {
            *sum += a * a;
            Some(*sum)
        })
        .collect();
    deviations[3] * top + cumulative[at] * cumulative.last().unwrap()
}

#[differentiate]
fn transposes(x: &[f64]) -> f64 {
    let rows: Vec<&[f64]> = x.chunks(3).collect();
    let mut columns = vec![Vec::new(); 3];
    for row in &rows {
        for (column, &a) in columns.iter_mut().zip(row.iter()) {
            column.push(a);
        }
    }
    let norms: Vec<_> = columns
        .iter()
        .map(|column| column.iter().map(|a| a * a).sum::<f64>().sqrt())
        .collect();
    mix(&norms)
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Buy,
    Sell,
}

impl Side {
    fn sign(self) -> f64 {
        if self == Self::Buy { 1.0 } else { -1.0 }
    }
}

#[differentiate]
fn beside_foreign_values(x: &[f64]) -> f64 {
    let sides = [Side::Buy, Side::Sell, Side::Sell, Side::Buy];
    let orders: Vec<_> = sides.into_iter().zip(x.iter().map(|a| a.exp())).collect();
    let (side, size) = orders.iter().find(|order| order.0 == Side::Sell).unwrap();
    orders
        .iter()
        .map(|(side, size)| side.sign() * size * size)
        .sum::<f64>()
        * side.sign()
        * size
}

#[differentiate]
fn optional_state(x: &[f64]) -> f64 {
    let mut previous = None;
    let mut total = 0.0;
    for &a in x {
        if let Some(before) = previous.replace(a) {
            total += (a - before).powi(2) * a;
        }
    }
    total * previous.unwrap_or(1.0)
}

#[differentiate]
fn spread<T: num_traits::Float + std::iter::Sum>(values: &[T]) -> T {
    let mut sorted = values.to_vec();
    sorted.sort_by(|a, b| a.partial_cmp(b).unwrap());
    let gaps: Vec<T> = sorted
        .windows(2)
        .map(|pair| (pair[1] - pair[0]).powi(2))
        .collect();
    gaps.into_iter().sum::<T>() * sorted.iter().fold(T::one(), |product, &a| product * a)
}

#[differentiate]
fn generic_floats(x: &[f64]) -> f64 {
    spread(x)
}

#[differentiate]
fn counts_and_orders(x: &[f64]) -> f64 {
    let mut counts = HashMap::new();
    for a in x {
        *counts.entry(*a > 0.0).or_insert(0_u32) += 1;
    }
    let mut order: Vec<_> = (0..x.len()).collect();
    order.sort_by(|&i, &j| x[i].total_cmp(&x[j]));
    x[order[0]] * x[order[2]] * f64::from(counts[&true])
}
