//! A group of benchmarks for each elimination: the plain function, and its gradient with the
//! elimination on and off. Where it is not a pass, a hand-written gradient stands in for off.
//!
//! `cargo bench --bench eliminations -- kron` runs one group.

#[path = "../tests/suite/eliminations/workloads.rs"]
mod workloads;

use std::hint::black_box;
use std::time::Duration;

use ad_runtime::matrix::LowerTriangular;
use criterion::{Criterion, criterion_group, criterion_main};

const X: f64 = 0.3;
const ITERATIONS: usize = 10_000;

/// A group named after the workload, with a benchmark for each `label: function(arguments)`.
macro_rules! group {
    ($criterion:ident, $name:ident: $($label:literal $function:path [$($argument:expr),*]),+) => {{
        let mut group = $criterion.benchmark_group(stringify!($name));
        $(group.bench_function($label, |b| b.iter(|| $function($(black_box($argument)),*)));)+
        group.finish();
    }};
}

macro_rules! on_and_off {
    ($criterion:ident, $name:ident $arguments:tt) => {{
        use workloads::$name::{off, on};
        group!($criterion, $name:
            "function" on $arguments,
            "on" on::value_and_grad $arguments,
            "off" off::value_and_grad $arguments
        );
    }};
}

macro_rules! beside_by_hand {
    ($criterion:ident, $name:ident, $case:ident) => {{
        use workloads::$case::{by_hand, data, objective, points};
        let (x, data) = (&points()[0][..], &data());
        group!($criterion, $name:
            "function" objective[x, data],
            "on" objective::value_and_grad[x, data],
            "by_hand" by_hand[x, data]
        );
    }};
}

fn wave(n: usize) -> Vec<f64> {
    (0..n).map(|i| (0.37 * i as f64).sin()).collect()
}

fn passes(c: &mut Criterion) {
    on_and_off!(c, single_block[X, 2.0]);
    on_and_off!(c, entry_block[X, ITERATIONS]);
    on_and_off!(c, sole_exit[X, ITERATIONS]);
    on_and_off!(c, single_predecessor[X, ITERATIONS]);
    on_and_off!(c, unique_successors[X, ITERATIONS]);
    on_and_off!(c, counted_loops[X, ITERATIONS]);
    on_and_off!(c, no_pullback[X, ITERATIONS]);
    on_and_off!(c, inline_literals[X, ITERATIONS]);
    let x = wave(ITERATIONS);
    on_and_off!(c, known_slots[&x]);
    on_and_off!(c, single_use[X, ITERATIONS]);
    let (diagonal, dense, weights) = (wave(20), wave(400), wave(160_000));
    on_and_off!(c, kron[&diagonal, &dense, &weights]);
}

fn representations(c: &mut Criterion) {
    use workloads::*;

    let survey = survey(10_000);
    group!(c, no_tangent:
        "function" no_tangent[&survey],
        "on" no_tangent::value_and_grad[&survey]
    );
    group!(c, field_assignment:
        "function" field_assignment[X, 100],
        "on" field_assignment::value_and_grad[X, 100]
    );

    beside_by_hand!(c, small_unions, small_union);
    beside_by_hand!(c, dynamic_dispatch, dynamic_dispatch);

    let (x, matrix, b) = affine_problem(1000);
    let a = LowerTriangular::new(matrix.clone());
    group!(c, constant_operands:
        "function" constant_operands[&x, &a, &b],
        "on" constant_operands::value_and_grad[&x, &a, &b],
        "by_hand" constant_operands_by_hand[&x, &matrix, &b]
    );
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .sample_size(50);
    targets = passes, representations
}
criterion_main!(benches);
