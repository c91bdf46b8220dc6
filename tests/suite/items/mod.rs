//! The places where the attribute goes.

mod borrowed_items;
mod closures;
mod functions;
mod generic_impls;
mod generics;
mod higher_functions;
mod idioms;
mod iterators;
mod modules;
mod operators;
mod order;
mod reassigned_references;
mod small_arrays;
mod traits;
mod turbofish;

/// Checks the gradient of a function of a slice against finite differences, and its forward and
/// second derivatives against the gradient.
macro_rules! check_all_modes {
    ($function:ident, $x:expr) => {{
        use $crate::support::{assert_close, finite_differences, wave};
        let x: &[f64] = &$x;
        let direction = wave(x.len());
        let along = |g: Vec<f64>| -> f64 { g.iter().zip(&direction).map(|(g, d)| g * d).sum() };
        let (value, gradient) = $function::value_and_grad(x);
        assert_eq!(value, $function(x));
        assert_close(&gradient, &finite_differences($function, x), 1e-8);
        assert_close(
            &[$function::jvp(x, &direction).1],
            &[along(gradient)],
            1e-12,
        );
        let curvature = finite_differences(|x| along($function::grad(x)), x);
        assert_close(&$function::hvp(x, &direction), &curvature, 1e-7);
    }};
}
pub(crate) use check_all_modes;
