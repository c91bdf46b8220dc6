//! Automatic differentiation of ordinary Rust, at compile time.
//!
//! Put [`#[differentiate]`](differentiate) on a function, and on those that it passes
//! differentiated values to. Then call its gradient.
//!
//! ```
//! use ad_runtime::differentiate;
//!
//! #[differentiate(wrt(w))]
//! fn loss(w: &[f64], data: &[(f64, f64)]) -> f64 {
//!     data.iter().map(|(t, y)| (w[0] + w[1] * t - y).powi(2)).sum()
//! }
//!
//! assert_eq!(loss::grad(&[1.0, 1.0], &[(2.0, 0.0)]), [6.0, 12.0]);
//! ```
//!
//! | to | use |
//! | --- | --- |
//! | differentiate a method or an expression | [`differentiable!`] |
//! | differentiate with respect to a struct or enum | [`#[derive(Differentiable)]`](macro@Differentiable) |
//! | step along a gradient, or hand floats to a solver | [`trait@Differentiable`], [`Flatten`], [`solvers`] |
//! | keep a closure in constant data | [`DifferentiableFn`] |
//! | test a gradient | [`check_gradient`] |
//!
//! No feature is on by default. Each is named after the crate that it supports: `nalgebra` (0.35),
//! `nalgebra_v0_34`, `nalgebra_v0_33`, `ndarray` (0.17), `ndarray_v0_16`, `rayon`, `num-traits`,
//! `num-complex`, `libm`, `argmin`, `levenberg-marquardt`, `nuts-rs`, `nalgebra-sparse`, `sprs` and
//! `faer`. The manual is in the repository's `docs` folder.

#![warn(missing_docs)]
#![allow(
    clippy::type_complexity,
    reason = "a rule names a value, its shadow and its pullback, each of them generic"
)]
#![allow(
    clippy::needless_range_loop,
    reason = "in generic rules an iterator costs every user's build more than an index does"
)]

// Lets rules be written with the macros, whose output names this crate.
extern crate self as ad_runtime;

#[macro_use]
mod tuples;

mod check;
#[allow(missing_docs, reason = "exported only for generated code")]
mod checkpoint;
mod depth;
#[allow(missing_docs, reason = "exported only for generated code")]
mod entry;
mod explanation;
mod inlined;
#[cfg(feature = "_matrices")]
#[allow(missing_docs, reason = "exported only for a benchmark")]
mod kernels;
#[cfg(feature = "nalgebra")]
pub mod matrix;
#[allow(missing_docs, reason = "exported only for generated code")]
mod number;
mod optional;
#[allow(missing_docs, reason = "exported only for generated code")]
mod protocol;
mod rare;
#[allow(missing_docs, reason = "exported only for generated code")]
mod rules;
#[allow(missing_docs, reason = "exported only for generated code")]
mod shadow;
pub mod solvers;
mod sparse;
pub mod special;
mod tangent;
#[allow(missing_docs, reason = "exported only for generated code")]
mod workspace;

pub use ad_macros::Differentiable;
pub use ad_macros::{differentiable, differentiable_fn, differentiate};
pub use check::{GradientCheck, check_gradient};
pub use checkpoint::{Checkpointed, checkpointed};
pub use entry::{Block, DifferentiableFn, DifferentiableFnPtr, Jacobian};
pub use explanation::{Explanation, Saved};
// Here too, since rustc quotes its shortest path in messages.
#[doc(hidden)]
pub use protocol::{Asked, HasDerivative, Uncached};
pub use rules::identity::stop_gradient;
pub use sparse::SparseJacobian;
pub use tangent::{Contiguous, Differentiable, Flatten, NoTangent};
pub use workspace::release_workspace;

/// What generated code calls. Any release may change it.
#[doc(hidden)]
pub mod __private {
    pub use crate::checkpoint::hidden::*;
    pub use crate::entry::hidden::*;
    pub use crate::explanation::{explanation, saved};
    pub use crate::number::*;
    pub use crate::protocol::*;
    pub use crate::rules::AnyArray;
    #[cfg(feature = "_arrays")]
    pub use crate::rules::Lender;
    pub use crate::rules::array::repeat_array;
    pub use crate::rules::clone::Original;
    pub use crate::rules::collections::Table;
    pub use crate::rules::convert::{Converts, FromRule, IntoForeign};
    pub use crate::rules::float::{KnownReal, on_numbers, rule};
    #[cfg(feature = "_matrices")]
    pub use crate::rules::grid::{AnyMatrix, Size, Stored};
    pub use crate::rules::iter::{
        Folded, NextTwin, OwnIterator, Stepped, Streaming, advance, gathering, handover,
        into_stream,
    };
    pub use crate::rules::support::Prepared;
    #[cfg(not(feature = "_matrices"))]
    pub use crate::rules::without_matrices::{Size, Stored};
    pub use crate::shadow::*;
    pub use crate::tangent::hidden::*;
    pub use crate::workspace::{Address, Generated, Lane, Mark, Names, Perhaps, Pinned, Slot};

    /// The traits whose methods generated code calls. It imports them all.
    pub mod rules {
        pub use crate::entry::hidden::{JacobianRules as _, OtherCallee as _};
        pub use crate::protocol::Companion as _;
        pub use crate::protocol::decoy::Unsuspected as _;
        pub use crate::protocol::{
            CopyEarly as _, LeaveInPlace as _, NotASlice as _, NotShared as _, OfFixedLength as _,
            OfOtherTypes as _, OfPrimitives as _, OtherOwner as _, OtherReceiver as _,
            OtherResult as _, Receive as _, ReceiveValue as _, WithoutRule as _,
        };
        #[cfg(feature = "_arrays")]
        pub use crate::rules::LendsNothing as _;
        pub use crate::rules::prelude::*;
        pub use crate::shadow::{
            ProbeFailure as _, ProbeForeign as _, ProbeOneForeign as _, ProbeResult as _,
            ProbeSuccess as _, ProbeTwoForeign as _,
        };
    }

    /// For the benchmark that compares them with other crates'.
    #[cfg(feature = "_matrices")]
    pub mod kernels {
        pub use crate::kernels::*;
    }
}
