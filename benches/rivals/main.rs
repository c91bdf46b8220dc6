//! One table: the time of a gradient over that of the plain function, by hand, with this project,
//! and with the crates echidna and reverse. Run it with `cargo bench --bench rivals`.
//!
//! Every contender's gradient is first checked against the hand-written one. They then take turns,
//! and each keeps its best round. echidna gets the faster of its two tapes, and recording its
//! bytecode is not counted; reverse keeps its tape's memory between calls.

#![allow(
    clippy::needless_range_loop,
    reason = "index loops are among the things measured"
)]

mod number;
mod workloads;

#[path = "../../tests/corpus/speed"]
mod speed {
    pub mod dense_layer;
    pub mod log_sum_exp;
    pub mod logistic;
    pub mod pair_potential;
    pub mod rosenbrock;
    pub mod time_stepping;
}

use std::hint::black_box;
use std::time::{Duration, Instant};

use reverse::Gradient;

use workloads::Workload;

type Contender<'a> = Box<dyn FnMut(&[f64]) -> Vec<f64> + 'a>;

macro_rules! race {
    ($name:ident, $workload:expr) => {{
        use speed::$name::{by_hand, data, objective, points};
        let data = &data();
        race(
            stringify!($name),
            &points()[0],
            |x| objective(x, black_box(data)),
            Box::new(|x| by_hand(x, black_box(data)).1),
            Box::new(|x| objective::value_and_grad(x, black_box(data)).1),
            &$workload,
        );
    }};
}

fn main() {
    println!("| workload | function | by hand | ad-runtime | echidna | reverse |");
    println!("| --- | ---: | ---: | ---: | ---: | ---: |");
    race!(rosenbrock, workloads::Rosenbrock);
    race!(logistic, workloads::Logistic(speed::logistic::data()));
    race!(log_sum_exp, workloads::LogSumExp);
    race!(
        dense_layer,
        workloads::DenseLayer(speed::dense_layer::data())
    );
    race!(
        time_stepping,
        workloads::TimeStepping(speed::time_stepping::data())
    );
    race!(
        pair_potential,
        workloads::PairPotential(speed::pair_potential::data())
    );
}

fn race(
    name: &str,
    x: &[f64],
    function: impl Fn(&[f64]) -> f64,
    by_hand: Contender,
    ours: Contender,
    workload: &impl Workload,
) {
    let (mut bytecode, _) = echidna::record(|x| workload.evaluate(x), x);
    let (mut adjoints, tape) = (Vec::new(), reverse::Tape::new());
    let mut contenders: [Contender; 5] = [
        Box::new(by_hand),
        Box::new(ours),
        Box::new(|x| echidna::grad(|x| workload.evaluate(x), x)),
        Box::new(|x| bytecode.gradient_with_buf(x, &mut adjoints)),
        Box::new(|x| {
            tape.clear();
            let x = tape.add_vars(x);
            workload.evaluate(&x).grad().wrt(&x)
        }),
    ];
    let exact = contenders[0](x);
    for (k, contender) in contenders.iter_mut().enumerate() {
        assert!(
            agree(&contender(x), &exact),
            "contender {k} is wrong on {name}"
        );
    }

    let (mut plain, mut best) = (f64::INFINITY, [f64::INFINITY; 5]);
    for _ in 0..15 {
        plain = plain.min(seconds(|| function(black_box(x))));
        for (best, contender) in best.iter_mut().zip(&mut contenders) {
            *best = best.min(seconds(|| contender(black_box(x))));
        }
    }
    let [by_hand, ours, taped, bytecode, reverse] = best.map(|time| time / plain);
    println!(
        "| {name} | {:.1} us | {by_hand:.2} | {ours:.2} | {:.1} | {reverse:.1} |",
        plain * 1e6,
        taped.min(bytecode),
    );
}

fn agree(got: &[f64], want: &[f64]) -> bool {
    let scale = want.iter().fold(0.0, |most: f64, w| most.max(w.abs()));
    let near = |(got, want): (&f64, &f64)| (got - want).abs() <= 1e-9 * scale;
    got.len() == want.len() && got.iter().zip(want).all(near)
}

/// The mean over about ten milliseconds of calls.
fn seconds<T>(mut call: impl FnMut() -> T) -> f64 {
    let (start, mut calls) = (Instant::now(), 0);
    while start.elapsed() < Duration::from_millis(10) {
        let batch = calls + 1;
        (0..batch).for_each(|_| drop(black_box(call())));
        calls += batch;
    }
    start.elapsed().as_secs_f64() / f64::from(calls)
}
