//! Matrix workloads beside their plain functions, as a table of ratios. Run it with
//! `cargo bench --bench matrices`, and add `-- criterion` for criterion's statistics too.
//! With `RUSTFLAGS="--cfg faer"` it goes on to compare with faer and with nalgebra's kernels.

#[cfg(faer)]
mod by_hand;
#[cfg(faer)]
mod kernels;
#[allow(dead_code, reason = "it is shared with the other benchmarks")]
#[path = "../support/timing.rs"]
mod timing;
mod workloads;

use std::hint::black_box;

use ad_runtime::Differentiable;
use ad_runtime::matrix::LowerTriangular;
use criterion::Criterion;
use nalgebra::Vector3;

use timing::{best_seconds, contender};
use workloads::*;

/// Prints a row of the table.
fn compare(
    criterion: Option<&mut Criterion>,
    name: &str,
    mut function: impl FnMut() -> f64,
    mut gradient: impl FnMut() -> f64,
) {
    if let Some(criterion) = criterion {
        let mut group = criterion.benchmark_group(name);
        group.bench_function("function", |bencher| bencher.iter(&mut function));
        group.bench_function("gradient", |bencher| bencher.iter(&mut gradient));
    }
    let [function, gradient] = best_seconds([contender(function), contender(gradient)]);
    println!(
        "| `{name}` | {:.1} | {:.2} |",
        function * 1e6,
        gradient / function
    );
}

fn beside_the_function(mut criterion: Option<Criterion>) {
    macro_rules! rows {
        ($($function:ident($($argument:expr),*) wrt [$($tangent:ident = $primal:expr),*];)*) => {$(
            $(let mut $tangent = $primal.zero_tangent();)*
            compare(
                criterion.as_mut(),
                stringify!($function),
                || $function($(black_box($argument)),*),
                || $function::value_and_grad_into($(black_box($argument),)* $(&mut $tangent),*),
            );
        )*};
    }
    let (dense, x) = (matrix(1000, 0.0), vector(1000, 0.0));
    let lower = LowerTriangular::new(dense.clone());
    let (a, other, b) = (matrix(256, 0.0), matrix(256, 1.0), vector(256, 0.0));
    let definite = positive_definite(256);
    let nodes = Vec::from_iter(
        (0..100).map(|i| Vector3::from_column_slice(vector(3, f64::from(i)).as_slice())),
    );

    println!("| workload | function, us | value and gradient over it |\n| --- | --- | --- |");
    rows! {
        affine(&x, &lower, &x) wrt [dx = x];
        constant_dense(&x, &dense) wrt [dx = x];
        constant_triangular(&x, &lower) wrt [dx = x];
        active_triangular(&x, &lower) wrt [dx = x, da = lower];
        product(&a, &other) wrt [da = a, db = other];
        cholesky(&definite, &b) wrt [da = definite, db = b];
        cholesky_factor(&definite, &b) wrt [da = definite, db = b];
        lu_solve(&definite, &b) wrt [da = definite, db = b];
        springs(&nodes[..]) wrt [by_nodes = nodes];
        chain(&nodes[..]) wrt [by_joints = nodes];
    }
}

fn main() {
    let wants_statistics = std::env::args().any(|argument| argument == "criterion");
    beside_the_function(wants_statistics.then(Criterion::default));
    #[cfg(faer)]
    {
        by_hand::compare();
        kernels::compare();
    }
}
