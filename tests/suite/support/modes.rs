//! Checks a function of six floats in every mode, against the plain call and its differences.

use super::{assert_close, finite_differences};

pub const POINTS: [[f64; 6]; 2] = [
    [0.9, -0.6, 1.3, 0.2, 0.7, -0.4],
    [-1.1, 0.4, 0.75, 1.6, -0.3, 0.55],
];
const DIRECTION: [f64; 6] = [0.3, -0.8, 0.5, 1.1, -0.2, 0.7];

pub struct Case {
    pub plain: fn(&[f64]) -> f64,
    pub value_and_grad: fn(&[f64]) -> (f64, Vec<f64>),
    pub jvp: fn(&[f64], &[f64]) -> (f64, f64),
    pub hvp: fn(&[f64], &[f64]) -> Vec<f64>,
}

fn along(gradient: &[f64]) -> f64 {
    gradient.iter().zip(DIRECTION).map(|(g, d)| g * d).sum()
}

impl Case {
    #[track_caller]
    pub fn check(&self) {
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
                $crate::support::Case {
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

pub(crate) use check;
