//! The commonest operations on matrices in the arena, as plain loops.
//!
//! A statement leaves a closure on the stack and sets up a kernel, which costs more than adding two
//! short vectors. These rules return pullbacks of named types, which inline into the caller's.

mod cells;
mod deferred;
mod extent;
mod linear;
mod product;
mod reduced;
mod scaled;

pub use cells::{Handle, Numbers, Reader};
pub use deferred::{defer_copy, defer_total, defer_weighted, numbers_at};
pub use extent::{Extent, Fixed, Run};
pub use linear::{Copied, Summed};
pub use product::defer_small_product;
pub use reduced::{Measure, Normalized, OfOne, OfTwo, WithLength};
pub use scaled::{FromLeft, Scaled, Weight};
