//! Automatic differentiation of ordinary Rust, at compile time.

// Lets rules be written with the macros, whose output names this crate.
extern crate self as ad_runtime;

#[macro_use]
mod tuples;

mod check;
mod checkpoint;
mod entry;
mod explanation;
#[cfg(feature = "_matrices")]
mod kernels;
#[cfg(feature = "nalgebra")]
pub mod matrix;
mod number;
mod protocol;
mod rules;
mod shadow;
pub mod solvers;
pub mod special;
mod tangent;
mod workspace;

pub use ad_macros::Differentiable;
pub use ad_macros::{differentiable, differentiable_fn, differentiate};
pub use check::{GradientCheck, check_gradient};
pub use checkpoint::{Checkpointed, checkpointed};
pub use entry::{DifferentiableFn, Jacobian};
pub use explanation::{Explanation, Saved};
pub use rules::identity::stop_gradient;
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
    pub use crate::rules::array::repeat_array;
    pub use crate::rules::float::{Float, on_numbers, rule};
    pub use crate::rules::iter::{Stream, Streaming, advance, gathering, into_stream};
    pub use crate::rules::prelude as rules;
    pub use crate::shadow::*;
    pub use crate::tangent::hidden::*;
    pub use crate::workspace::*;
}

/// Compiles and runs the code in the README and the manual.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident $path:literal,)*) => {$(
            #[doc = include_str!(concat!("../../", $path))]
            mod $name {}
        )*};
    }

    pages! {
        readme "README.md",
        architecture "docs/architecture.md",
        types "docs/types.md",

    }
}
