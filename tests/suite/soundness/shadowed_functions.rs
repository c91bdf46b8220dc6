//! A plain function that hides an annotated one, whose companion stays in sight.

use ad_runtime::differentiate;

#[allow(
    unused_imports,
    reason = "the functions are hidden, which is the point"
)]
use annotated::*;

mod annotated {
    use ad_runtime::differentiate;

    use super::vendor::{restated_shape, restated_sum};

    #[differentiate]
    pub fn hidden_shape(x: f64) -> f64 {
        x * x * x
    }

    #[differentiate(skip)]
    #[allow(dead_code)]
    pub fn hidden_test(x: f64) -> bool {
        x > 0.0
    }

    #[differentiate(foreign)]
    pub fn restated_shape(x: f64) -> f64 {
        x * x * x
    }

    #[differentiate(foreign)]
    pub fn restated_sum<const N: usize>(x: [f64; N]) -> f64 {
        x.iter().sum()
    }
}

mod vendor {
    pub fn restated_shape(x: f64) -> f64 {
        x.powi(3)
    }

    pub fn restated_sum<const N: usize>(x: [f64; N]) -> f64 {
        x.into_iter().sum()
    }

    pub fn visible_shape(x: f64) -> f64 {
        x * x
    }
}

fn hidden_shape(x: f64) -> f64 {
    x * x
}

fn hidden_test(x: f64) -> bool {
    x < 0.0
}

fn restated_shape(x: f64) -> f64 {
    x * x
}

fn restated_sum<const N: usize>(x: [f64; N]) -> f64 {
    x[0]
}

#[differentiate]
fn visible_shape(x: f64) -> f64 {
    x * x * x
}

#[differentiate]
fn apply(function: impl Fn(f64) -> f64, x: f64) -> f64 {
    function(x)
}

macro_rules! refused {
    ($($name:ident |$x:ident| $body:block)*) => {$(
        #[test]
        #[should_panic(expected = "hides the differentiated function")]
        fn $name() {
            #[differentiate]
            fn caller($x: f64) -> f64 $body
            caller::grad(0.7);
        }
    )*};
}

refused! {
    over_a_glob |x| { hidden_shape(x) }
    as_an_argument |x| { apply(hidden_shape, x) }
    over_a_restated_function |x| { restated_shape(x) }
    over_a_generic_restated_function |x| { restated_sum([x, x]) }
    imported_in_the_body |x| {
        use vendor::visible_shape;
        visible_shape(x)
    }
}

#[test]
fn a_plain_test_over_a_skipped_one_decides() {
    #[differentiate]
    fn caller(x: f64) -> f64 {
        if hidden_test(x) { x } else { -x }
    }
    assert_eq!(caller::value_and_grad(0.7), (-0.7, -1.0));
}

#[test]
#[should_panic(expected = "hides the differentiated function")]
fn as_a_custom_rule() {
    #[differentiate(derivative = hidden_shape)]
    fn caller(x: f64) -> f64 {
        x * x * x / 3.0
    }
    caller::hvp(0.7, &1.0);
}
