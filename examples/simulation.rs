//! Recovers a simulation's parameters from what it leaves, without storing its steps.
//!
//! A population spreads along a ring and grows towards a limit. Newton's method fits both rates to the
//! final state; `checkpointed` keeps each gradient's memory to the square root of the steps.

use ad_runtime::{checkpointed, differentiate};

const CELLS: usize = 32;
const STEPS: usize = 2000;
const DT: f64 = 0.001;

#[differentiate]
fn step(u: &[f64], [spread, growth]: [f64; 2]) -> Vec<f64> {
    let mut next = vec![0.0; CELLS];
    for i in 0..CELLS {
        let bend = u[(i + CELLS - 1) % CELLS] - 2.0 * u[i] + u[(i + 1) % CELLS];
        next[i] = u[i] + DT * (spread * bend + growth * u[i] * (1.0 - u[i]));
    }
    next
}

#[differentiate]
fn simulate(rates: [f64; 2]) -> Vec<f64> {
    let mut u = vec![0.0; CELLS];
    u[CELLS / 2] = 1.0;
    for _ in checkpointed(0..STEPS) {
        u = step(&u, rates);
    }
    u
}

#[differentiate(wrt(rates))]
fn misfit(rates: [f64; 2], observed: &[f64]) -> f64 {
    let u = simulate(rates);
    u.iter().zip(observed).map(|(u, o)| (u - o).powi(2)).sum()
}

fn recover(observed: &[f64]) -> [f64; 2] {
    let mut rates = [1.5, 1.0];
    for _ in 0..6 {
        let ([g0, g1], h) = (
            misfit::grad(rates, observed),
            misfit::hessian(rates, observed),
        );
        let determinant = h[(0, 0)] * h[(1, 1)] - h[(0, 1)] * h[(1, 0)];
        rates[0] -= (h[(1, 1)] * g0 - h[(0, 1)] * g1) / determinant;
        rates[1] -= (h[(0, 0)] * g1 - h[(1, 0)] * g0) / determinant;
        println!("spread {:.9}, growth {:.9}", rates[0], rates[1]);
    }
    rates
}

const TRUTH: [f64; 2] = [2.0, 0.8];

fn main() {
    recover(&simulate(TRUTH));
    println!("the truth is spread {}, growth {}", TRUTH[0], TRUTH[1]);
}

#[test]
fn the_rates_are_recovered() {
    let [spread, growth] = recover(&simulate(TRUTH));
    assert!((spread - TRUTH[0]).hypot(growth - TRUTH[1]) < 1e-8);
}
