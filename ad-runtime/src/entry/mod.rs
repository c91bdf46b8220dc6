//! What the entry points (`grad`, `vjp`, `jvp` and the rest) do around a call of a twin.
//!
//! A generated method wraps each argument in its role, and hands them and the twin to a driver:
//!
//! ```text
//! gradient((Wrt::new(x, Nowhere, Returned), Lent(data)), |(x, data), call| twin(x, data, call))
//! ```

mod agreement;
mod argument;
mod closure;
mod crossing;
mod custom;
mod driver;
#[warn(missing_docs)]
mod jacobian;
mod nested;
mod repeat;
mod result;
mod signature;
mod stored;
mod sweep;

pub use jacobian::Jacobian;
pub use stored::DifferentiableFn;

/// What generated entry points use.
pub mod hidden {
    pub use super::argument::*;
    pub use super::closure::*;
    pub use super::crossing::*;
    pub use super::custom::*;
    pub use super::driver::*;
    pub use super::nested::*;
    pub use super::repeat::*;
    pub use super::result::*;
    pub use super::signature::*;
    pub use super::stored::{CalleeType, OtherCallee, answer_stored};
    pub use super::sweep::*;
}
