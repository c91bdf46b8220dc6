//! One line for each rule, checked in every mode against finite differences.

use crate::support::{assert_close, finite_differences};

pub struct Case {
    pub plain: fn(&[f64]) -> f64,
    pub value_and_grad: fn(&[f64]) -> (f64, Vec<f64>),
    pub jvp: fn(&[f64], &[f64]) -> (f64, f64),
    pub hvp: fn(&[f64], &[f64]) -> Vec<f64>,
}

impl Case {
    #[track_caller]
    pub fn check(&self, x: &[f64]) {
        let direction = &[0.7, -0.4, 0.9, 0.3][..x.len()];
        let along = |gradient: &[f64]| {
            gradient
                .iter()
                .zip(direction)
                .map(|(g, d)| g * d)
                .sum::<f64>()
        };
        // The extra entry keeps the scale of the comparison from vanishing with the derivative.
        let close = |got: &[f64], want: &[f64]| {
            assert_close(&[got, &[1e-2]].concat(), &[want, &[1e-2]].concat(), 1e-8);
        };

        let (value, gradient) = (self.value_and_grad)(x);
        assert_eq!(value.to_bits(), (self.plain)(x).to_bits());
        close(&gradient, &finite_differences(self.plain, x));

        let (forward_value, slope) = (self.jvp)(x, direction);
        assert_eq!(forward_value.to_bits(), value.to_bits());
        assert_close(&[slope, 1e-2], &[along(&gradient), 1e-2], 1e-13);

        let curvature = finite_differences(|x| along(&(self.value_and_grad)(x).1), x);
        close(&(self.hvp)(x, direction), &curvature);
    }
}

/// The function `$body` of the slice `$x`, with its derivatives.
macro_rules! case {
    (|$x:ident| $body:expr) => {{
        #[ad_runtime::differentiate]
        fn function($x: &[f64]) -> f64 {
            $body
        }
        super::table::Case {
            plain: function,
            value_and_grad: function::value_and_grad,
            jvp: function::jvp,
            hvp: function::hvp,
        }
    }};
}

/// A test for each `name: expression, points;`.
macro_rules! rules {
    (|$x:ident| $($name:ident: $body:expr, $($point:expr),+;)*) => {$(
        #[test]
        fn $name() {
            let case = case!(|$x| $body);
            $(case.check(&$point);)+
        }
    )*};
}
