//! Functions and expressions long enough to be cut into several blocks and scopes.

use ad_runtime::differentiate;

use crate::support::{assert_close, finite_differences};

macro_rules! long_functions {
    ($($i:literal)*) => {
        #[differentiate]
        fn long_sum(x: &[f64]) -> f64 {
            x[0] $(+ x[$i % 3] * x[$i % 2] - x[$i % 4].sin())*
        }

        #[differentiate]
        fn long_chain(x: &[f64]) -> f64 {
            x[0]$(.mul_add(0.9, x[$i % 4]).sin())*
        }

        #[differentiate]
        fn long_body(x: &[f64]) -> f64 {
            let (a, mut b, mut w) = (x[0], x[1], [0.0; 3]);
            $(
                let a = (0.5 * a + x[$i % 4]).sin();
                w[$i % 3] = a * w[$i % 2] + b.cos();
                b += a * a;
            )*
            a * b + w[1]
        }
    };
}
long_functions!(
    2 3 5 7 11 13 17 19 23 29 31 37 41 43 47 53 59 61 67 71 73 79 83 89 97 101 103 107 109 113
    4 6 8 12 14 18 20 24 30 32
);

const X: &[f64] = &[0.9, -0.6, 1.3, 0.25];

#[test]
fn a_long_sum_keeps_its_value_and_gradient() {
    assert!(long_sum::explain().blocks() > 1);
    let (value, gradient) = long_sum::value_and_grad(X);
    assert_eq!(value, long_sum(X));
    assert_close(&gradient, &finite_differences(long_sum, X), 1e-8);
}

#[test]
fn a_long_chain_keeps_its_value_and_gradient() {
    let (value, gradient) = long_chain::value_and_grad(X);
    assert_eq!(value, long_chain(X));
    assert_close(&gradient, &finite_differences(long_chain, X), 1e-8);
}

macro_rules! nested_sums {
    ($name:ident $x:ident [$($body:tt)*]) => {
        #[differentiate]
        fn $name($x: &[f64]) -> f64 {
            $($body)*
        }
    };
    ($name:ident $x:ident [$($body:tt)*] $item:ident $($rest:ident)*) => {
        nested_sums!($name $x [$x[..1].iter().map(|$item| $item * $($body)*).sum::<f64>()] $($rest)*);
    };
}
// This would not finish compiling if each level doubled the work.
nested_sums!(power x [1.0] a b c d e f g h i j k l m n o p q r s t u v w y);

#[test]
fn sums_nest_deeply() {
    assert_eq!(power::value_and_grad(&[1.0]), (1.0, vec![24.0]));
}

#[test]
fn a_long_body_keeps_its_value_and_gradient() {
    let explanation = long_body::explain();
    assert!(explanation.blocks() > 1 && explanation.block_stack_pushes() == 0);
    let (value, gradient) = long_body::value_and_grad(X);
    assert_eq!(value, long_body(X));
    assert_close(&gradient, &finite_differences(long_body, X), 1e-8);
}

/// A `let` may take over a temporary's binding, but not another variable's.
#[test]
fn a_copy_leaves_its_source_in_scope() {
    #[differentiate]
    fn copied(x: f64) -> f64 {
        let mut t1 = x * x;
        let before = t1;
        t1 *= x;
        before + t1
    }
    assert_eq!(copied::value_and_grad(2.0), (12.0, 16.0));
}
