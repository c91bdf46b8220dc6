//! Local closures, held chains and `flat_map`, which are written out in place where that means the same.

use ad_runtime::{Differentiable, differentiate};

crate::support::check!(
    reads_a_grid,
    builds_a_struct,
    moves_copies,
    takes_the_type_of_a_later_subscript,
    keeps_what_it_moved,
    changes_what_it_captures,
    sees_its_own_variables,
    returns_early,
    nests_two_loops,
    hides_no_variable,
    maps_by_name,
    holds_a_chain,
    draws_in_order
);

#[differentiate]
fn reads_a_grid(x: &[f64]) -> f64 {
    let at = |r: usize, c: usize| x[r * 2 + c];
    let gap = |r: usize| (at(r, 1) - at(r, 0)).sin();
    let length = |v: &[f64]| -> f64 { v.iter().map(|t| t * t).sum() };
    (0..2).map(|r| gap(r) * at(r, r)).sum::<f64>() * length(&[x[0], 1.0]) * length(x)
}

#[derive(Differentiable)]
struct Vertex {
    across: f64,
    up: f64,
}

#[differentiate]
fn builds_a_struct(x: &[f64]) -> f64 {
    let vertex = |i: usize| Vertex {
        across: x[i],
        up: x[i + 1].sin(),
    };
    let (a, b) = (vertex(0), vertex(1));
    a.across * b.up - a.up * b.across
}

#[differentiate]
fn moves_copies(x: &[f64]) -> f64 {
    let (stride, gain) = (1, x[0].cos());
    let pair = move |i| [x[stride * i] * gain, x[i + 1]];
    let ([a, b], [c, d]) = (pair(0_usize), pair(1));
    a * d - b * f64::sin(c)
}

#[differentiate]
fn takes_the_type_of_a_later_subscript(x: &[f64]) -> f64 {
    let table = [0.5_f64, -1.5, 2.0, 0.25, 1.0];
    let weight = |i, j| -> f64 { table[2 * i + j] };
    let mut total = weight(x.len() % 2, x.len() % 2);
    for i in 0..2 {
        let j = 1 - i;
        total += weight(j, i).abs() * x[1] * total;
    }
    total
}

#[differentiate]
fn keeps_what_it_moved(x: &[f64]) -> f64 {
    let (mut gain, mut sum) = (x[0], x[1]);
    let scaled = move |i: usize| x[i] * gain;
    let mut running = move |i: usize| -> f64 {
        sum += x[i];
        sum * sum
    };
    gain *= x[2];
    scaled(1) * scaled(2) + running(0) * running(2) + gain * sum
}

#[differentiate]
fn changes_what_it_captures(x: &[f64]) -> f64 {
    let mut level = x[0];
    let mut feed = |input: f64| {
        level = level * input + 0.5;
        level
    };
    let first = feed(x[1]);
    let second = feed(first);
    feed(second * x[2]) * level
}

#[differentiate]
fn sees_its_own_variables(x: &[f64]) -> f64 {
    let rate = x[0];
    let scaled = |t: f64| t * rate;
    let rate = x[1];
    scaled(rate) + scaled(x[2])
}

#[differentiate]
fn returns_early(x: &[f64]) -> f64 {
    let clipped = |t: f64| -> f64 {
        if t > 0.5 {
            return x[0];
        }
        t * t
    };
    clipped(x[1]) * clipped(x[2]) + clipped(0.25) * clipped(1.0)
}

#[differentiate]
fn nests_two_loops(x: &[f64]) -> f64 {
    let pairs: f64 = (0..x.len())
        .flat_map(|i| (0..i).map(move |j| (i, j)))
        .filter(|&(i, j)| i + j != 3)
        .map(|(i, j)| (x[i] * x[j]).sin())
        .sum();
    let gaps: Vec<f64> = x
        .chunks(3)
        .flat_map(|row| row.windows(2))
        .map(|w| w[1] * w[0])
        .collect();
    pairs * gaps[0] + gaps[gaps.len() - 1]
}

#[differentiate]
fn hides_no_variable(x: &[f64]) -> f64 {
    let i = 2;
    (0..2)
        .flat_map(|i| x.iter().skip(i))
        .map(|t| t * x[i])
        .sum()
}

#[test]
fn neither_is_recorded_as_a_call() {
    for explanation in [reads_a_grid::explain(), nests_two_loops::explain()] {
        let is_call = |saved: &ad_runtime::Saved| saved.reason().contains("call");
        let in_loops = explanation
            .saved()
            .iter()
            .filter(|saved| saved.loop_depth() > 0);
        assert!(
            in_loops.filter(|saved| is_call(saved)).count() <= 1,
            "{explanation}"
        );
    }
}

#[differentiate]
fn maps_by_name(x: &[f64]) -> f64 {
    let product = |i: usize| x[i] * x[i + 1];
    let [a, b] = [0, 2].map(product);
    a * b * (0..3).map(product).sum::<f64>()
}

#[differentiate]
fn holds_a_chain(x: &[f64]) -> f64 {
    let mut total = x[0];
    let squares = x.iter().map(|t| t * t);
    total *= 0.5 * squares.sum::<f64>();
    let pairs = x.iter().zip(&x[1..]);
    for (a, b) in pairs {
        total += a * b;
    }
    total
}

/// The range is read before `count` changes.
#[differentiate]
fn draws_in_order(x: &[f64]) -> f64 {
    let mut count = 2;
    let terms = (0..count).map(|i| x[i] * x[i]);
    let scale = x[std::mem::replace(&mut count, 5)] * terms.sum::<f64>();
    scale * x[count]
}

#[test]
fn a_held_chain_is_a_loop() {
    let explanation = holds_a_chain::explain();
    let is_call = |reason: &str| reason.starts_with("the pullback of a call");
    assert!(!explanation.saved().iter().any(|it| is_call(it.reason())));
}
