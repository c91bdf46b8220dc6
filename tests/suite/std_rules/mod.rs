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
mod deciding;
mod entries;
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
