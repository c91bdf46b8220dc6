//! Functions of another crate that are restated under `#[differentiate(foreign)]`.

use ad_runtime::differentiate;

use imported::by_its_name;

crate::support::check!(by_its_name, by_its_path);

mod imported {
    use ad_runtime::differentiate;
    use ad_workspace::plain::{dot, raised};

    #[differentiate(foreign)]
    fn raised(x: f64) -> f64 {
        x.exp2()
    }

    #[differentiate(foreign)]
    fn dot(a: [f64; 2], b: [f64; 2]) -> f64 {
        a[0] * b[0] - a[1] * b[1]
    }

    #[differentiate]
    pub fn by_its_name(x: &[f64]) -> f64 {
        x.iter().copied().map(raised).product::<f64>() * raised(x[0] * x[1])
    }

    #[test]
    #[cfg(debug_assertions)]
    #[should_panic(expected = "dot` gives [5.0]")]
    fn a_body_that_differs_from_the_real_function_panics() {
        #[differentiate]
        fn square(x: f64) -> f64 {
            dot([x, 1.0], [x, 1.0])
        }

        square::grad(2.0);
    }
}

mod plain {
    pub use ad_workspace::plain::*;

    #[ad_runtime::differentiate(foreign)]
    pub fn dot(a: [f64; 2], b: [f64; 2]) -> f64 {
        a[1] * b[1] + a[0] * b[0]
    }

    #[ad_runtime::differentiate(foreign, derivative = super::slope)]
    pub fn raised(x: f64) -> f64 {
        unreachable!("{x} goes to the real function")
    }
}

#[differentiate]
fn slope(x: f64) -> f64 {
    x.exp2() * plain::BASE.ln()
}

#[differentiate]
fn by_its_path(x: &[f64]) -> f64 {
    use plain::dot as inner;
    let product = inner([x[0], x[1]], [x[2], 0.5]);
    plain::raised(product) * x[3]
}
