//! `rev` and `step_by` anywhere in a chain over slices.

use ad_runtime::{Differentiable, Explanation, differentiate};

crate::support::check!(mixed);

#[differentiate]
fn convolved(history: &[f64], taps: &[f64]) -> f64 {
    history.iter().rev().zip(taps).map(|(h, t)| h * t).sum()
}

#[differentiate]
fn column(matrix: &[f64], width: usize) -> f64 {
    matrix.iter().skip(1).step_by(width).map(|v| v * v).sum()
}

#[test]
fn neither_needs_the_pullback_of_an_iterator() {
    let in_loop = |explanation: Explanation| {
        let saved = explanation.saved().iter();
        saved.filter(|saved| saved.loop_depth() > 0).count()
    };
    assert_eq!(
        [convolved::explain(), column::explain()].map(in_loop),
        [0, 1]
    );
}

#[derive(Differentiable)]
struct Filter<T> {
    taps: T,
}

#[differentiate]
fn mixed(x: &[f64]) -> f64 {
    let mut total =
        convolved(x, &x[..4]) * convolved(&x[..2], x) + column(x, 3) + convolved(&x[..0], x);
    for (i, v) in x.iter().enumerate().skip(1).rev().step_by(2) {
        total = total.sin() + v * i as f64;
    }
    for (i, (a, b)) in x.iter().zip(&x[2..]).rev().enumerate().take(4) {
        total = total.cos() + a * b.sin() * i as f64;
    }
    for (pair, last) in x.chunks(2).rev().zip(x.windows(3).step_by(2).rev()) {
        total = total.sin() + pair[0] * last[2];
    }
    let (mut y, corners) = (x.to_vec(), [x[0], x[3], total]);
    for (y, corner) in y.iter_mut().rev().step_by(3).zip(corners.into_iter().rev()) {
        *y *= corner;
    }
    let filter = Filter { taps: y };
    for (tap, v) in filter.taps.iter().rev().zip(x) {
        total += tap * v;
    }
    total
        + filter
            .taps
            .iter()
            .rev()
            .fold(0.0, |sum, tap| sum * 0.5 + tap)
}
