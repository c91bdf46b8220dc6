//! Times that can be compared on a noisy machine: contenders take turns, and each keeps its best
//! round.

use std::hint::black_box;
use std::time::{Duration, Instant};

const ROUNDS: usize = 15;
const ROUND: Duration = Duration::from_millis(10);

/// Runs one round, and gives the mean seconds of a call.
pub type Contender<'a> = Box<dyn FnMut() -> f64 + 'a>;

pub fn contender<'a, T>(mut call: impl FnMut() -> T + 'a) -> Contender<'a> {
    Box::new(move || {
        let (start, mut calls) = (Instant::now(), 0);
        while start.elapsed() < ROUND {
            let batch = calls + 1;
            (0..batch).for_each(|_| drop(black_box(call())));
            calls += batch;
        }
        start.elapsed().as_secs_f64() / f64::from(calls)
    })
}

pub fn best_seconds<const N: usize>(mut contenders: [Contender; N]) -> [f64; N] {
    let mut best = [f64::INFINITY; N];
    for _ in 0..ROUNDS {
        for (best, round) in best.iter_mut().zip(&mut contenders) {
            *best = best.min(round());
        }
    }
    best
}

pub fn geometric_mean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}
