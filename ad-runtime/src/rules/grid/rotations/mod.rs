//! The formulas of rotations. A quaternion's entries are `i, j, k, w`, and a matrix's go by
//! columns.
//!
//! Each is the formula of the nalgebra function that its comment names, so the two agree on entries
//! that are no rotation too. The exceptions are where nalgebra returns a constant or divides by a
//! sine that vanishes: at the identity and at a half turn. A formula that is equal on rotations,
//! and smooth, takes over there.
//!
//! In the comments, a quaternion is `(v, w)`, and `t` is an angle.

mod angles;
mod matrices;
mod plane;
mod quaternions;

pub use angles::*;
pub use matrices::*;
pub use plane::*;
pub use quaternions::*;

use crate::number::Number;

/// Below this square of an angle, four terms of a series are exact to rounding.
const SMALL: f64 = 1e-4;

#[inline]
fn c<N: Number>(value: f64) -> N {
    N::constant(value)
}

#[inline]
fn series<N: Number>(x: N, coefficients: [f64; 4]) -> N {
    let highest_first = coefficients.into_iter().rev();
    highest_first.fold(c(0.0), |sum: N, term| sum * x + c(term))
}

#[inline]
fn twice<N: Number>(x: N) -> N {
    x + x
}

#[inline]
fn half<N: Number>(x: N) -> N {
    x * c(0.5)
}

#[inline]
fn cross<N: Number>(a: [N; 3], b: [N; 3]) -> [N; 3] {
    [
        a[1] * b[2] - a[2] * b[1],
        a[2] * b[0] - a[0] * b[2],
        a[0] * b[1] - a[1] * b[0],
    ]
}

#[inline]
fn dot<N: Number>(a: [N; 3], b: [N; 3]) -> N {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
