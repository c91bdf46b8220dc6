//! Adapters that hand the result of `differentiable!` to other crates' solvers.
//!
//! Each is behind the feature named after its crate: `argmin`, `levenberg-marquardt`, `nuts-rs`.
//! The closure takes one shared reference, to a slice or to any differentiable type that is
//! `Clone`. The solver sees its floats, in the order of [`Flatten`](crate::Flatten). The closure
//! sees only valid unit vectors and rotations.

#[cfg(feature = "argmin")]
mod argmin;
#[cfg(feature = "levenberg-marquardt")]
mod chart;
#[cfg(any(feature = "argmin", feature = "nuts-rs"))]
mod flat;
#[cfg(feature = "levenberg-marquardt")]
mod least_squares;
#[cfg(feature = "nuts-rs")]
mod nuts;
#[cfg(feature = "argmin")]
mod projection;

#[cfg(feature = "argmin")]
pub use argmin::Argmin;
#[cfg(any(feature = "argmin", feature = "nuts-rs"))]
pub use flat::Failure;
#[cfg(feature = "levenberg-marquardt")]
pub use least_squares::LeastSquares;
#[cfg(feature = "nuts-rs")]
pub use nuts::LogDensity;

use std::borrow::BorrowMut;

use crate::tangent::View;
use crate::{Differentiable, Jacobian};

/// The type of an objective's parameter, which an adapter keeps a copy of.
pub trait Parameters: Differentiable + ToOwned<Owned: BorrowMut<Self>> {}

impl<T: Differentiable + ToOwned<Owned: BorrowMut<T>> + ?Sized> Parameters for T {}

/// A `differentiable!` closure from one shared reference to a float, perhaps in a `Result` or
/// `Option`.
#[diagnostic::on_unimplemented(
    message = "this solver needs a differentiable closure from one shared reference to a float",
    note = "write `differentiable!(|x: &[f64]| ..)`, and capture whatever else it needs"
)]
pub trait Objective {
    /// What the reference points to.
    type Input: Differentiable + ?Sized;
    /// The error of its `Result`, `()` for an `Option`, and otherwise `Infallible`.
    type Error;

    #[doc(hidden)]
    fn __value_and_grad(
        &self,
        at: &Self::Input,
        into: &mut View<Self::Input>,
    ) -> Result<f64, Self::Error>;

    #[doc(hidden)]
    fn __hessian(&self, at: &Self::Input) -> Result<Jacobian, Self::Error>;
}

/// A `differentiable!` closure from one shared reference to any differentiable value, perhaps in a
/// `Result` or `Option`.
#[diagnostic::on_unimplemented(
    message = "this solver needs a differentiable closure from one shared reference to its \
               residuals",
    note = "write `differentiable!(|x: &[f64]| ..)`, and capture whatever else it needs"
)]
pub trait Residuals {
    /// What the reference points to.
    type Input: Differentiable + ?Sized;

    #[doc(hidden)]
    fn __residuals(&self, at: &Self::Input) -> Option<Vec<f64>>;

    #[doc(hidden)]
    fn __jacobian(&self, at: &Self::Input) -> Option<Jacobian>;
}
