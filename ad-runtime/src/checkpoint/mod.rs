//! Checkpointing: running code again in the reverse pass, in place of saving what it computed.
//!
//! A checkpointed loop runs in segments, and a checkpointed function is one segment. Each leaves
//! copies of the user's variables ([`saved`]) and of their shadows ([`image`]), and its records
//! are thrown away. The reverse pass takes the segments from last to first: it restores the
//! copies, runs the segment again, checks that it ended as before ([`digest`]), and reverses it.

mod digest;
mod image;
mod saved;
mod segments;

/// What generated code uses.
pub mod hidden {
    pub use super::digest::*;
    pub use super::saved::*;
    pub use super::segments::*;
}

/// Marks a `for` loop whose iterations a gradient computes again rather than stores.
///
/// Memory then grows with the square root of the number of iterations. The call must stand in the
/// loop's header; outside differentiated code it changes nothing.
///
/// The reverse pass **runs each iteration a second time**, on copies of the variables that the loop
/// uses, so those must be `Clone`. Other side effects, such as printing, happen twice. If the
/// second run ends with other floats than the first, the entry point panics.
///
/// ```
/// use ad_runtime::{checkpointed, differentiate};
///
/// #[differentiate(wrt(rate))]
/// fn remaining(rate: f64, steps: u32) -> f64 {
///     let mut amount = 1.0;
///     for _ in checkpointed(0..steps) {
///         amount -= rate * amount;
///     }
///     amount
/// }
///
/// assert_eq!(remaining::grad(0.5, 3), -0.75);
/// ```
#[inline]
pub fn checkpointed<I>(iterations: I) -> Checkpointed<I::IntoIter>
where
    I: IntoIterator<IntoIter: Clone + 'static>,
{
    Checkpointed(iterations.into_iter())
}

/// What [`checkpointed`] returns. It has no adaptors, so apply those first:
/// `checkpointed((0..n).rev())`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Checkpointed<I>(I);

impl<I: Iterator> IntoIterator for Checkpointed<I> {
    type Item = I::Item;
    type IntoIter = I;

    #[inline]
    fn into_iter(self) -> I {
        self.0
    }
}
