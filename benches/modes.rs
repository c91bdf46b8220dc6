//! What the other modes cost: `jvp` over the function, `hvp` over the gradient, a Jacobian over its
//! columns, and a checkpointed gradient over one that stores every step.
//! Run it with `cargo bench --bench modes`.

#![allow(
    clippy::needless_range_loop,
    reason = "index loops are among the things measured"
)]

#[path = "support/speed.rs"]
mod speed;
#[path = "support/timing.rs"]
mod timing;

use std::hint::black_box;

use ad_runtime::{checkpointed, differentiate};

use timing::{best_seconds, contender, geometric_mean};

fn ratio<A, B>(slow: impl FnMut() -> A, fast: impl FnMut() -> B) -> f64 {
    let [slow, fast] = best_seconds([contender(slow), contender(fast)]);
    slow / fast
}

macro_rules! cases {
    ($($name:ident)*) => {[$({
        use speed::$name::{data, objective, points};
        let (data, x) = (&data(), &points()[0][..]);
        let v = &Vec::from_iter((0..x.len()).map(|i| (i as f64).cos()))[..];
        let ratios = [
            ratio(|| objective::jvp(black_box(x), data, v), || objective(black_box(x), data)),
            ratio(|| objective::hvp(black_box(x), data, v), || objective::grad(black_box(x), data)),
        ];
        println!("| `{}` | {:.2} | {:.2} |", stringify!($name), ratios[0], ratios[1]);
        ratios
    }),*]};
}

#[differentiate(wrt(peaks))]
fn spectrum(peaks: &[f64], samples: usize) -> Vec<f64> {
    let height = |t: f64| -> f64 {
        let peaks = peaks.chunks_exact(3);
        peaks
            .map(|p| p[0] * (-((t - p[1]) / p[2]).powi(2)).exp())
            .sum()
    };
    (0..samples).map(|i| height(i as f64 / 100.0)).collect()
}

fn jacobian_over_columns() -> f64 {
    let peaks = &[1.0, 2.0, 3.0, 0.5, 5.0, 2.0, 2.0, 8.0, 4.0];
    let column = |axis| {
        let unit: [f64; 9] = std::array::from_fn(|i| f64::from(i == axis));
        spectrum::jvp(black_box(peaks), 1000, &unit)
    };
    ratio(
        || spectrum::jacobian(black_box(peaks), 1000),
        || std::array::from_fn::<_, 9, _>(column),
    )
}

macro_rules! burgers {
    ($name:ident, $steps:expr) => {
        #[differentiate]
        fn $name(start: &[f64], rate: f64) -> f64 {
            let (mut u, mut next, n) = (start.to_vec(), start.to_vec(), start.len());
            for _ in $steps {
                for i in 1..n - 1 {
                    let bend = u[i - 1] - 2.0 * u[i] + u[i + 1];
                    next[i] = u[i] + rate * (bend - 0.1 * u[i] * (u[i + 1] - u[i - 1]));
                }
                std::mem::swap(&mut u, &mut next);
            }
            u.iter().map(|u| u * u).sum()
        }
    };
}
burgers!(stored, 0..40_000);
burgers!(repeated, checkpointed(0..40_000));

fn main() {
    println!("| case | jvp over function | hvp over gradient |\n| --- | ---: | ---: |");
    let all = cases!(
        affine dense_layer dynamic_dispatch kron log_sum_exp logistic pair_potential rosenbrock
        small_union time_stepping
    );
    let [jvp, hvp] = [0, 1].map(|column| geometric_mean(all.iter().map(|ratios| ratios[column])));
    println!("| geometric mean | {jvp:.2} | {hvp:.2} |");

    let cost = jacobian_over_columns();
    println!("\nA Jacobian of 1000 x 9, over one jvp for each column: {cost:.2}");

    let start = &Vec::from_iter((0..128).map(|i| (0.05 * f64::from(i)).sin()));
    assert_eq!(repeated(start, 0.01), stored(start, 0.01));
    let cost = ratio(|| repeated::grad(start, 0.01), || stored::grad(start, 0.01));
    println!("40,000 steps on 128 values, checkpointed over stored: {cost:.2}");
}
