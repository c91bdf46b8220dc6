//! Sums whose iterations are reversed some dozens at a time.

use ad_runtime::differentiate;
use nalgebra::Vector3;

use crate::support::{assert_close, finite_differences, heap, wave};

/// Checks the gradient and its slope on either side of a batch's end, and that memory is bounded.
macro_rules! check_batches {
    ($function:ident) => {
        let (x, direction) = (wave(4), [0.3, -0.2, 0.5, 0.1]);
        for count in [0, 1, 31, 32, 33, 64, 100] {
            let samples = wave(count);
            let want = finite_differences(|x| $function(x, &samples), &x);
            assert_close(&$function::grad(&x, &samples), &want, 1e-6);
            let slope = |x: &[f64]| $function::jvp(x, &samples, &direction).1;
            let want = finite_differences(slope, &x);
            assert_close(&$function::hvp(&x, &samples, &direction), &want, 1e-6);
        }
        let samples = wave(100_000);
        let first = heap::first_call(|| $function::grad(&x, &samples));
        assert!(first.bytes < 1_000_000, "{first:?}");
    };
}

#[test]
fn small_matrices_wait_in_the_records() {
    #[differentiate(wrt(x))]
    fn projected(x: &[f64], samples: &[f64]) -> f64 {
        let axis = Vector3::new(x[0], x[1], x[2]);
        let mut total = 0.0;
        for &at in samples {
            let p = axis.cross(&Vector3::new(at, 1.0, at * at)) + axis;
            total += (p * (x[3] / (p.z + 9.0)) - axis).norm_squared();
        }
        total
    }
    check_batches!(projected);
}

#[test]
fn each_iteration_takes_its_own_branch_and_element() {
    #[differentiate(wrt(x))]
    fn misfit(x: &[f64], samples: &[f64]) -> f64 {
        let mut total = 0.0;
        for (i, &at) in samples.iter().enumerate() {
            let weight = if at > 0.0 {
                x[i % 4].sin()
            } else {
                x[0] * x[1]
            };
            let residual = (weight * at + x[2]) / (2.0 + x[3] * x[3]) - at;
            total += (residual * residual + 1.0).sqrt();
        }
        total
    }
    check_batches!(misfit);
}

#[test]
fn some_iterations_allocate_and_keep_a_copy() {
    #[differentiate]
    fn squares(terms: &[f64]) -> f64 {
        terms.iter().map(|term| term * term).sum()
    }

    #[differentiate(wrt(k))]
    fn spread(k: f64, at: f64) -> f64 {
        if at < 0.8 {
            return k * at;
        }
        let terms: [f64; 20] = std::array::from_fn(|i| (k * i as f64 + at).sin());
        squares(&terms[1..])
    }

    #[differentiate(wrt(x))]
    fn misfit(x: &[f64], samples: &[f64]) -> f64 {
        let mut total = 0.0;
        for &at in samples {
            let residual = (spread(x[0], at) * x[1] + x[2]) / (2.0 + x[3] * x[3]);
            total += (residual * residual + 1.0).sqrt();
        }
        total
    }
    check_batches!(misfit);
}

#[test]
fn a_stencil_keeps_its_order() {
    #[differentiate]
    fn bending(x: &[f64]) -> f64 {
        let mut total = 0.0;
        for i in 1..x.len() {
            let (rise, middle) = (x[i] - x[i - 1], 0.5 * (x[i] + x[i - 1]));
            total += (1.0 + rise * rise).sqrt() / (2.0 + middle).exp();
        }
        total
    }
    let x = wave(70);
    assert_close(&bending::grad(&x), &finite_differences(bending, &x), 1e-6);
}
