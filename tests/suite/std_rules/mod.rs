//! The rules of the standard library, each reached through the macro.
//!
//! Every case is a function of six floats. Its value must have the plain call's bits, and its
//! gradient, forward derivative and Hessian-vector product must agree with finite differences.

#![allow(
    clippy::style,
    clippy::complexity,
    clippy::perf,
    reason = "each case must call the method whose rule it checks"
)]

use crate::support::{assert_close, finite_differences};

const POINTS: [[f64; 6]; 2] = [
    [0.9, -0.6, 1.3, 0.2, 0.7, -0.4],
    [-1.1, 0.4, 0.75, 1.6, -0.3, 0.55],
];
const DIRECTION: [f64; 6] = [0.3, -0.8, 0.5, 1.1, -0.2, 0.7];

struct Case {
    plain: fn(&[f64]) -> f64,
    value_and_grad: fn(&[f64]) -> (f64, Vec<f64>),
    jvp: fn(&[f64], &[f64]) -> (f64, f64),
    hvp: fn(&[f64], &[f64]) -> Vec<f64>,
}

fn along(gradient: &[f64]) -> f64 {
    gradient.iter().zip(DIRECTION).map(|(g, d)| g * d).sum()
}

impl Case {
    #[track_caller]
    fn check(&self) {
        for x in &POINTS {
            let (value, gradient) = (self.value_and_grad)(x);
            assert_eq!(value.to_bits(), (self.plain)(x).to_bits());
            assert!(gradient.iter().any(|&partial| partial != 0.0));
            assert_close(&gradient, &finite_differences(self.plain, x), 1e-6);
            assert_close(&[(self.jvp)(x, &DIRECTION).1], &[along(&gradient)], 1e-11);
            let curvature = finite_differences(|x| along(&(self.value_and_grad)(x).1), x);
            assert_close(&(self.hvp)(x, &DIRECTION), &curvature, 1e-6);
        }
    }
}

/// Makes a test of each function.
macro_rules! check {
    ($($function:ident),* $(,)?) => {
        mod agree {$(
            #[test]
            fn $function() {
                use super::$function as case;
                crate::std_rules::Case {
                    plain: case,
                    value_and_grad: |x| case::value_and_grad(x),
                    jvp: |x, direction| case::jvp(x, direction),
                    hvp: |x, direction| case::hvp(x, direction),
                }
                .check();
            }
        )*}
    };
}

/// A function that tells every position, and every pair of neighbours, from the others.
#[ad_runtime::differentiate]
fn mix(values: &[f64]) -> f64 {
    let mut total = 0.3;
    for i in 0..values.len() {
        total = 0.7 * total + (total + 0.4 * (i + 1) as f64 * values[i]).sin();
    }
    total
}

mod adaptors;
mod collections;
mod consumers;
mod guards;
mod idioms;
mod manual;
mod mixed;
mod observers;
mod options;
mod slices;
mod ties;
mod values;
mod vectors;
