//! The machinery under matrix rules, which knows no matrix crate.
//!
//! A matrix or view has the shadow [`Grid`], a handle to slots in the arena. A rule joins it with
//! the value to make an [`Operand`], gets its own value from the original function, and describes
//! the result as a few *statements* on a [`Sink`]:
//!
//! ```text
//! // the rule of `a * b - c`
//! out.add_product(1.0, a, b);
//! out.add(-1.0, c);
//! ```
//!
//! Each statement serves every mode. It updates the perturbations now, and defers its reverse,
//! saving only what the active operands need. Underneath, a matrix of dual numbers is one matrix
//! of floats for each word ([`Planes`]), so all modes run on the same kernels.
//!
//! A matrix of fixed size has a [`Grid`] of another [`Kind`], which travels by value. The common
//! operations on it are in [`small`]. For any other, it gets slots and statements run.

mod access;
mod adaptor;
pub mod algebra;
mod block;
mod boundary;
pub mod direct;
mod factorisations;
mod factors;
mod formula;
mod gaps;
mod kind;
mod lazy_zero;
mod operand;
mod parts;
mod place;
mod planes;
mod pose;
pub mod rotations;
mod shadow;
mod sink;
pub mod small;
mod spectra;
mod speculation;
mod system;
mod ties;

pub use adaptor::{Bind, Factor, Replay, ReplayFrom, Target, bind};
pub use block::Block;
pub use factorisations::{CholeskyRule, LuFactors, LuRule, Order, Pivoted, QrRule, is_lost};
pub use factors::{Factorisation, factored};
pub(crate) use formula::formulas;
pub use formula::{Formula, Inputs};
pub use kind::{InArena, Kind, Size, Small, Stored};
#[cfg(feature = "rayon")]
pub use lazy_zero::wake_all;
pub use operand::{Dense, Keeping, Operand, Values};
pub use parts::Parts;
pub(crate) use parts::named_parts;
pub use place::Place;
pub use planes::{Planes, PlanesMut, Saved, scratch};
pub use pose::{Form, Pose, Shift, Turn};
pub use shadow::{AnyMatrix, Grid, Recast};
pub use sink::Sink;
pub use spectra::{EigenRule, SvdRule};
pub use speculation::HeapMatrix;
pub use system::{Explicit, Inverse, System, Triangle, ln_determinant_change};
pub use ties::{Groups, Mapping};
