//! What the tests share: comparisons, finite differences and a count of heap traffic.

pub mod heap;
mod numeric;

pub use numeric::{assert_close, finite_differences, wave};
