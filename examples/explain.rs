//! Shows what the eliminations take out of a gradient.
//!
//! Run it with `cargo run --example explain`.

use ad_runtime::{Explanation, differentiate};

/// Declares the same function under each list of options.
macro_rules! hinge_energy {
    ($($name:ident($($options:tt)*);)*) => {$(
        #[differentiate($($options)*)]
        fn $name(x: &[f64], k: f64) -> f64 {
            let mut total = 0.0;
            for i in 1..x.len() {
                let stretch = x[i] - x[i - 1];
                if stretch > 0.0 {
                    total += k * stretch * stretch;
                }
            }
            total.sqrt()
        }
    )*};
}

// `__without` is this repository's switch for tests and benchmarks, and no part of the interface.
hinge_energy! {
    plain(wrt(x), __without(all));
    optimised(wrt(x));
}

/// How many decisions and values the forward pass may push in each iteration of the loop.
fn per_iteration(explanation: Explanation) -> usize {
    let values = explanation.saved().iter();
    explanation.block_stack_pushes() + values.filter(|saved| saved.loop_depth() > 0).count()
}

fn main() {
    let (before, after) = (plain::explain(), optimised::explain());
    println!("Without the eliminations\n\n{before}\n\nWith them\n\n{after}\n");
    let (before, after) = (per_iteration(before), per_iteration(after));
    println!("Each iteration kept up to {before} items, and now keeps {after}.");
    let x = [0.0, 3.0, 1.0, 5.0];
    println!(
        "The value is {} either way: {}.",
        plain(&x, 1.0),
        optimised(&x, 1.0)
    );
    println!(
        "So is the gradient: {:.2?}, {:.2?}.",
        plain::grad(&x, 1.0),
        optimised::grad(&x, 1.0)
    );
}

#[test]
fn the_loop_keeps_nothing_and_the_gradient_is_the_same() {
    assert!(per_iteration(plain::explain()) > 0);
    assert_eq!(per_iteration(optimised::explain()), 0);
    let x = [0.0, 3.0, 1.0, 5.0];
    for gradient in [plain::grad(&x, 1.0), optimised::grad(&x, 1.0)] {
        ad_runtime::check_gradient(|x| plain(x, 1.0), &x[..], &gradient).assert_within(1e-8);
    }
}
