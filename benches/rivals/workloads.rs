//! The objectives of `tests/corpus/speed`, rewritten over a tracing number as the rivals need.

use crate::number::Number;
use crate::speed::{dense_layer, logistic, pair_potential, time_stepping};

pub trait Workload {
    fn evaluate<T: Number>(&self, x: &[T]) -> T;
}

fn sum<T: Number>(terms: impl Iterator<Item = T>) -> T {
    terms.reduce(|a, b| a + b).expect("no workload is empty")
}

pub struct Rosenbrock;

impl Workload for Rosenbrock {
    fn evaluate<T: Number>(&self, x: &[T]) -> T {
        sum(x.windows(2).map(|pair| {
            let (bend, rest) = (pair[1] - pair[0] * pair[0], pair[0] - 1.0);
            bend * bend * 100.0 + rest * rest
        }))
    }
}

pub struct Logistic(pub logistic::Data);

impl Workload for Logistic {
    fn evaluate<T: Number>(&self, x: &[T]) -> T {
        sum(self.0.rows.iter().zip(&self.0.labels).map(|(row, &label)| {
            let z = sum(x.iter().zip(row).map(|(&w, &r)| w * r));
            z.exp().ln_1p() - z * label
        }))
    }
}

pub struct LogSumExp;

impl Workload for LogSumExp {
    fn evaluate<T: Number>(&self, x: &[T]) -> T {
        let largest = x
            .iter()
            .fold(x[0], |most, &v| if v > most { v } else { most });
        largest + sum(x.iter().map(|&v| (v - largest).exp())).ln()
    }
}

pub struct DenseLayer(pub dense_layer::Data);

impl Workload for DenseLayer {
    fn evaluate<T: Number>(&self, x: &[T]) -> T {
        let (input, weights) = x.split_at(self.0.n);
        sum(weights.chunks_exact(self.0.n).map(|row| {
            let hidden = sum(row.iter().zip(input).map(|(&w, &v)| w * v)).tanh();
            hidden * hidden
        }))
    }
}

pub struct TimeStepping(pub time_stepping::Data);

impl Workload for TimeStepping {
    fn evaluate<T: Number>(&self, x: &[T]) -> T {
        let (mut u, mut next) = (x.to_vec(), x.to_vec());
        for _ in 0..self.0.steps {
            for i in 1..u.len() - 1 {
                let change = u[i - 1] - u[i] * 2.0 + u[i + 1] - u[i] * (u[i] - 1.0);
                next[i] = u[i] + change * self.0.dt;
            }
            std::mem::swap(&mut u, &mut next);
        }
        sum(u.iter().map(|&u| u * u))
    }
}

pub struct PairPotential(pub pair_potential::Data);

impl Workload for PairPotential {
    fn evaluate<T: Number>(&self, x: &[T]) -> T {
        let at = x.as_chunks::<3>().0;
        let pairs = (0..at.len()).flat_map(|i| (0..i).map(move |j| (&at[i], &at[j])));
        let distances = pairs.map(|(a, b)| sum((0..3).map(|k| a[k] - b[k]).map(|d| d * d)));
        sum(distances
            .filter(|r2| r2.plain() <= self.0.cutoff_squared)
            .map(|r2| {
                let s6 = r2.powi(-3);
                s6 * (s6 - 1.0) * 4.0
            }))
    }
}
