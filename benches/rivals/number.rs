//! What the rivals' tracing numbers have in common, so that a workload is written once for all.

use std::ops::{Add, Mul, Sub};

use echidna::Scalar;
use num_traits::Float;
use reverse::Var;

/// Constants stay plain floats, on the right of an operator, which is the cheapest form in both.
pub trait Number:
    Copy
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    fn plain(self) -> f64;
    fn exp(self) -> Self;
    fn ln(self) -> Self;
    fn ln_1p(self) -> Self;
    fn tanh(self) -> Self;
    fn powi(self, n: i32) -> Self;
}

macro_rules! number {
    ($type:ty, $value:path, $methods:ident $(, $borrow:tt)?) => {
        impl Number for $type {
            fn plain(self) -> f64 {
                $value(&self)
            }

            fn exp(self) -> Self {
                $methods::exp($($borrow)? self)
            }

            fn ln(self) -> Self {
                $methods::ln($($borrow)? self)
            }

            fn ln_1p(self) -> Self {
                $methods::ln_1p($($borrow)? self)
            }

            fn tanh(self) -> Self {
                $methods::tanh($($borrow)? self)
            }

            fn powi(self, n: i32) -> Self {
                $methods::powi($($borrow)? self, n)
            }
        }
    };
}

number!(echidna::Reverse<f64>, Scalar::value, Float);
number!(echidna::BReverse<f64>, Scalar::value, Float);
number!(Var<'_>, Var::val, Var, &);
