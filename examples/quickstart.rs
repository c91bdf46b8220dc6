//! Fits a damped oscillation to noisy samples, checks the gradient, and shows what it costs.
//!
//! Run it with `cargo run --release --example quickstart`.

use std::hint::black_box;
use std::time::Instant;

use ad_runtime::differentiate;

/// `w` is the amplitude, the decay rate, the frequency and the offset.
#[differentiate]
fn oscillation(w: &[f64], t: f64) -> f64 {
    w[0] * (-w[1] * t).exp() * (w[2] * t).cos() + w[3]
}

#[differentiate(wrt(w))]
fn loss(w: &[f64], samples: &[(f64, f64)]) -> f64 {
    let errors = samples
        .iter()
        .map(|&(t, y)| (oscillation(w, t) - y).powi(2));
    errors.sum::<f64>() / samples.len() as f64
}

const TRUTH: [f64; 4] = [2.0, 0.6, 3.0, 0.5];
const START: [f64; 4] = [1.0, 1.0, 2.5, 0.0];

fn main() {
    let samples = samples();

    println!("The gradient at the start, beside finite differences:");
    for (i, partial) in loss::grad(&START, &samples).iter().enumerate() {
        println!("  w[{i}]  {partial:12.8}  {:12.8}", difference(i, &samples));
    }

    let w = fit(&samples);
    println!("The fit, beside the parameters that made the samples:");
    for (i, truth) in TRUTH.iter().enumerate() {
        println!("  w[{i}]  {:12.4}  {truth:12.4}", w[i]);
    }
    let (before, after) = (loss(&START, &samples), loss(&w, &samples));
    println!("The loss fell from {before:.5} to {after:.5}.");

    let mut gradient = [0.0; 4];
    let plain = microseconds(|| loss(black_box(&w), &samples));
    let both = microseconds(|| loss::value_and_grad_into(black_box(&w), &samples, &mut gradient));
    println!(
        "The loss takes {plain:.1} us, and {both:.1} us with its gradient: {:.2} times as long.",
        both / plain
    );
}

/// Gradient descent.
fn fit(samples: &[(f64, f64)]) -> [f64; 4] {
    let (mut w, mut gradient) = (START, [0.0; 4]);
    for _ in 0..500 {
        loss::value_and_grad_into(&w, samples, &mut gradient);
        for (w, slope) in w.iter_mut().zip(gradient) {
            *w -= 0.4 * slope;
        }
    }
    w
}

fn samples() -> Vec<(f64, f64)> {
    let sample = |i: i32| {
        let (t, noise) = (f64::from(i) / 200.0, 0.05 * f64::from(i * i).sin());
        (t, oscillation(&TRUTH, t) + noise)
    };
    (0..1000).map(sample).collect()
}

fn difference(i: usize, samples: &[(f64, f64)]) -> f64 {
    let at = |step: f64| {
        let mut w = START;
        w[i] += step;
        loss(&w, samples)
    };
    (at(1e-6) - at(-1e-6)) / 2e-6
}

/// The best of many runs.
fn microseconds(mut run: impl FnMut() -> f64) -> f64 {
    let time = |_| {
        let start = Instant::now();
        black_box(run());
        start.elapsed().as_secs_f64() * 1e6
    };
    (0..200).map(time).fold(f64::INFINITY, f64::min)
}

#[test]
fn the_gradient_is_right_and_the_fit_finds_the_truth() {
    let samples = samples();
    let (gradient, w) = (loss::grad(&START, &samples), fit(&samples));
    for i in 0..4 {
        assert!((gradient[i] - difference(i, &samples)).abs() < 1e-8);
        assert!((w[i] - TRUTH[i]).abs() < 0.02, "{w:?}");
    }
}
