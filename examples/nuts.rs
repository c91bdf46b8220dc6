//! Samples a hierarchical model with NUTS, and summarises the posterior.
//!
//! Run it with `cargo run --release --features solvers --example nuts`.

use std::error::Error;

use ad_runtime::solvers::LogDensity;
use ad_runtime::{Differentiable, Flatten, differentiable, differentiate};
use indicatif::ProgressBar;
use nuts_rs::rand::{SeedableRng, rngs::StdRng};
use nuts_rs::{Chain, CpuMath, DiagNutsSettings, Settings};

/// What each of six laboratories measured, and its standard error.
const STUDIES: [(f64, f64); 6] = [
    (5.8, 1.0),
    (3.1, 0.8),
    (4.4, 1.5),
    (7.9, 2.0),
    (2.6, 1.2),
    (4.9, 0.6),
];
const WARM_UP: u64 = 400;

/// Laboratory `i` has the true effect `mean + spread * offsets[i]`.
#[derive(Clone, Default, Differentiable)]
struct Effects {
    mean: f64,
    log_spread: f64,
    offsets: [f64; 6],
}

#[differentiate(wrt(effects))]
fn log_posterior(effects: &Effects, studies: &[(f64, f64)]) -> f64 {
    let mut squares = (effects.mean / 10.0).powi(2) + effects.log_spread.powi(2);
    for (offset, (measured, error)) in effects.offsets.iter().zip(studies) {
        let effect = effects.mean + effects.log_spread.exp() * offset;
        squares += offset.powi(2) + ((measured - effect) / error).powi(2);
    }
    -0.5 * squares
}

fn sample(count: u64, bar: &ProgressBar) -> Result<Vec<Effects>, Box<dyn Error>> {
    let mut effects = Effects::default();
    let density = differentiable!(|effects: &Effects| log_posterior(effects, &STUDIES));
    let settings = DiagNutsSettings {
        num_tune: WARM_UP,
        ..DiagNutsSettings::default()
    };
    let math = CpuMath::new(LogDensity::new(density, &effects));
    let mut chain = settings.new_chain(0, math, &mut StdRng::seed_from_u64(1))?;
    chain.set_position(&vec![0.1; effects.float_count()])?;

    let (mut draws, mut divergences) = (Vec::new(), 0);
    bar.set_length(WARM_UP + count);
    for _ in bar.wrap_iter(0..WARM_UP + count) {
        let (position, progress) = chain.draw()?;
        if !progress.tuning {
            effects.copy_from_floats(&position);
            draws.push(effects.clone());
            divergences += usize::from(progress.diverging);
        }
    }
    bar.finish_and_clear();
    println!("{} draws, {divergences} divergences", draws.len());
    Ok(draws)
}

/// Prints one row of the summary, and returns the mean.
fn summarise(name: &str, draws: &[Effects], quantity: impl Fn(&Effects) -> f64) -> f64 {
    let mut values: Vec<f64> = draws.iter().map(quantity).collect();
    values.sort_by(f64::total_cmp);
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let deviation = (values.iter().map(|v| (v - mean).powi(2)).sum::<f64>() / count).sqrt();
    let [low, high] = [5, 95].map(|percent| values[values.len() * percent / 100]);
    println!("{name:10}{mean:8.2}{deviation:8.2}{low:8.2}{high:8.2}");
    mean
}

fn main() -> Result<(), Box<dyn Error>> {
    let draws = sample(50_000, &ProgressBar::no_length())?;
    println!("{:10}{:>8}{:>8}{:>8}{:>8}", "", "mean", "sd", "5%", "95%");
    summarise("mean", &draws, |effects| effects.mean);
    summarise("spread", &draws, |effects| effects.log_spread.exp());
    for i in 0..STUDIES.len() {
        let effect = |e: &Effects| e.mean + e.log_spread.exp() * e.offsets[i];
        summarise(&format!("effect {i}"), &draws, effect);
    }
    Ok(())
}

/// Given the spread the model is Gaussian, which leaves one dimension to integrate on a grid.
#[test]
fn the_posterior_means_agree_with_quadrature() {
    let (mut total, mut mean, mut log_spread) = (0.0, 0.0, 0.0);
    for s in (-600..600).map(|step| f64::from(step) / 100.0) {
        let (mut precision, mut pull, mut misfit) = (0.01, 0.0, s * s);
        for (measured, error) in STUDIES {
            let variance = error * error + (2.0 * s).exp();
            precision += 1.0 / variance;
            pull += measured / variance;
            misfit += measured * measured / variance + variance.ln();
        }
        let weight = (-0.5 * (misfit - pull * pull / precision + precision.ln())).exp();
        total += weight;
        mean += weight * pull / precision;
        log_spread += weight * s;
    }
    // Both have a deviation under 0.8, so 0.15 is over four standard errors of 500 effective draws.
    let draws = sample(1500, &ProgressBar::hidden()).unwrap();
    assert!((summarise("mean", &draws, |e| e.mean) - mean / total).abs() < 0.15);
    assert!((summarise("log spread", &draws, |e| e.log_spread) - log_spread / total).abs() < 0.15);
}
