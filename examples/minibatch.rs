//! Trains a logistic regression on minibatches, each summed across threads.
//!
//! The threads go around the entry point: each has its own working memory, and nothing is shared.
//! Run it with `cargo run --release --example minibatch`.

use ad_runtime::special::softplus;
use ad_runtime::{Differentiable, differentiate};
use rayon::prelude::*;

const FEATURES: usize = 8;
const BATCH: usize = 1024;
const PER_TASK: usize = 128;

struct Example {
    features: [f64; FEATURES],
    /// 1 or -1.
    label: f64,
}

#[differentiate(wrt(weights))]
fn loss(weights: &[f64], examples: &[Example]) -> f64 {
    let mut total = 0.0;
    for example in examples {
        let score: f64 = weights
            .iter()
            .zip(&example.features)
            .map(|(w, x)| w * x)
            .sum();
        total += softplus(-example.label * score);
    }
    total
}

fn parallel_value_and_grad(weights: &[f64], batch: &[Example]) -> (f64, Vec<f64>) {
    let parts = batch.par_chunks(PER_TASK);
    parts
        .map(|part| loss::value_and_grad(weights, part))
        .reduce(
            || (0.0, weights.zero_tangent()),
            |mut sum, part| {
                sum.step_along(&part, 1.0);
                sum
            },
        )
}

/// Returns the mean loss of the last epoch.
fn train(examples: &[Example], epochs: usize) -> f64 {
    let (mut weights, mut mean) = (vec![0.0; FEATURES], f64::NAN);
    for epoch in 1..=epochs {
        let mut total = 0.0;
        for batch in examples.chunks(BATCH) {
            let (value, gradient) = parallel_value_and_grad(&weights, batch);
            weights.step_along(&gradient, -2.0 / batch.len() as f64);
            total += value;
        }
        mean = total / examples.len() as f64;
        println!("epoch {epoch}: loss {mean:.4}");
    }
    mean
}

fn examples(count: usize) -> Vec<Example> {
    let example = |i: usize| {
        let features: [f64; FEATURES] = std::array::from_fn(|j| ((i * (j + 1)) as f64).sin());
        let label = (2.0 * features[0] - features[3] + 0.5 * features[6]).signum();
        Example { features, label }
    };
    (1..=count).map(example).collect()
}

fn main() {
    train(&examples(64 * BATCH), 8);
}

#[test]
fn the_sum_over_threads_is_the_gradient_and_training_works() {
    let (examples, weights) = (examples(4 * BATCH), [0.3; FEATURES]);
    let (_, gradient) = parallel_value_and_grad(&weights, &examples);
    ad_runtime::check_gradient(|w| loss(w, &examples), &weights[..], &gradient).assert_within(1e-6);
    assert!(train(&examples, 8) < 0.2);
}
