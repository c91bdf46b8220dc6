//! Annotated items in a crate of their own, for the tests of calls between crates.

#[cfg(doctest)]
mod manual;

use ad_runtime::{Differentiable, differentiate};

#[differentiate]
pub fn softplus(x: f64) -> f64 {
    x.exp().ln_1p()
}

/// What a crate without the attribute offers.
pub mod plain {
    pub const BASE: f64 = 2.0;

    pub fn dot(a: [f64; 2], b: [f64; 2]) -> f64 {
        a[0] * b[0] + a[1] * b[1]
    }

    pub fn raised(x: f64) -> f64 {
        BASE.powf(x)
    }
}

pub mod vectors {
    #[ad_runtime::differentiate(wrt(values, factor))]
    pub fn scale(values: &mut [f64], factor: f64) {
        for value in values {
            *value *= factor;
        }
    }
}

#[derive(Differentiable)]
pub struct Spring {
    pub stiffness: f64,
    pub rest: f64,
}

#[differentiate]
impl Spring {
    pub fn energy(&self, length: f64) -> f64 {
        0.5 * self.stiffness * (length - self.rest).powi(2)
    }

    pub fn normalize(&mut self) {
        self.rest /= self.stiffness;
    }
}
