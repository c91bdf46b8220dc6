//! The entry points of a companion.

mod any_order;
mod checkpoints;
mod custom_rules;
mod find_nan;
mod first_order;
mod growth;
mod jacobians;
mod long_arrays;
mod memory;
mod nesting;
mod repeated_runs;
mod robustness;
mod roots;
mod sparse;

/// Checks the gradient of `$f(x, ..)` against forward mode and finite differences, and its `hvp`
/// against differences of the gradient.
macro_rules! check_every_mode {
    ($f:ident($x:expr $(, $rest:expr)*)) => {{
        use $crate::support::{assert_close, finite_differences, wave};
        let (x, v): (&[f64], _) = ($x, wave($x.len()));
        let along = |g: Vec<f64>| g.iter().zip(&v).map(|(g, v)| g * v).sum::<f64>();
        let (value, gradient) = $f::value_and_grad(x $(, $rest)*);
        assert_eq!(value, $f(x $(, $rest)*));
        assert_close(&gradient, &finite_differences(|x| $f(x $(, $rest)*), x), 1e-6);
        assert_close(&[$f::jvp(x $(, $rest)*, &v).1], &[along(gradient)], 1e-10);
        let bend = finite_differences(|x| along($f::grad(x $(, $rest)*)), x);
        assert_close(&$f::hvp(x $(, $rest)*, &v), &bend, 1e-6);
    }};
}
use check_every_mode;
