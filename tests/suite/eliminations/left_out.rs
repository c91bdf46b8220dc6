//! Any one pass can be left out, and the gradient is the same.

#![allow(
    clippy::needless_range_loop,
    reason = "index loops are what the passes work on"
)]

use ad_runtime::differentiate;

use crate::support::{assert_close, finite_differences, wave};

#[differentiate]
fn first_square(x: &[f64]) -> f64 {
    x[0] * x[0]
}

/// A test for each name, on a function that has work for every pass.
macro_rules! without_each {
    ($($pass:ident)*) => {$(
        #[test]
        fn $pass() {
            #[differentiate(__without($pass))]
            fn f(x: &[f64]) -> f64 {
                let (n, mut m) = (x.len(), 0);
                let mut outer = vec![0.0; n * n];
                for i in 0..n {
                    let scale = if i % 2 == 0 { x[i] } else { 0.5 };
                    for j in 0..n {
                        outer[m] = scale * x[j];
                        m += 1;
                    }
                }
                let mut y = x[1] * x[1];
                while y.abs() < 3.0 {
                    if y > 1.0 {
                        y += y * (y - 0.5);
                    } else {
                        y += 0.4;
                    }
                }
                let mut total = y;
                for k in 1..n {
                    total += x[k] * x[k - 1];
                }
                for k in 0..n * n {
                    if outer[k] > 0.1 {
                        total += outer[k] * first_square(x);
                    }
                }
                total
            }
            let x = wave(5);
            assert_close(&f::grad(&x), &finite_differences(f, &x), 1e-8);
        }
    )*};
}

without_each! {
    known_slots induction copied_arrays
    no_pullback direct_adjoints entry_block sole_exit single_predecessor
    inline_literals fusion counted_loops windows spans replay recompute_branches unique_successors
    shared_indices shared_saves single_use steady_elements forward_order carried_adjoints
    single_adds unmasked idle_iterations lasting_inputs
    wide_loops steady_perturbations addresses batches haste speculation declared_types local_closures
    held_chains counting edges neighbours accessors all
}
