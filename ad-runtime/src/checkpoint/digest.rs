//! Telling whether two runs of a segment ended with the same floats.
//!
//! `(&Watched(&value)).__absorb(shadow, &mut digest)` picks a way by the priority of methods.

use std::hash::{DefaultHasher, Hasher};

use crate::shadow::{No, Shadow};
use crate::tangent::Flatten;
use crate::tangent::hidden::Reader;

#[derive(Default)]
pub struct Ending(DefaultHasher);

impl Ending {
    pub(super) fn digest(&self) -> u64 {
        self.0.finish()
    }
}

impl Reader for Ending {
    fn floats(&mut self, floats: &[f64]) {
        // The signs of NaN and of some zeros are up to the optimiser.
        let bits = |float: f64| {
            if float.is_nan() {
                1
            } else {
                (float + 0.0).to_bits()
            }
        };
        floats
            .iter()
            .for_each(|&float| self.0.write_u64(bits(float)));
    }

    fn extent(&mut self, extent: usize) {
        self.0.write_usize(extent);
    }
}

/// A variable that a segment changes, or its result.
pub struct Watched<'a, T>(pub &'a T);

impl<T: Flatten> Watched<'_, T> {
    pub fn __absorb(&self, _: impl Shadow, ending: &mut Ending) {
        self.0.__read(ending);
    }
}

/// A `Result` whose error is foreign.
pub trait WatchedResult {
    fn __absorb(&self, shadow: impl Shadow, ending: &mut Ending);
}

impl<T: Flatten, E> WatchedResult for Watched<'_, Result<T, E>> {
    fn __absorb(&self, _: impl Shadow, ending: &mut Ending) {
        self.0.as_ref().ok().__read(ending);
    }
}

/// Anything else, which must be a constant.
pub trait WatchedForeign {
    fn __absorb<S: Shadow<Activity: NeedsNoCheck>>(&self, _: S, _: &mut Ending) {}
}

impl<T> WatchedForeign for &Watched<'_, T> {}

#[diagnostic::on_unimplemented(
    message = "checkpointed code changes or returns this differentiated value, whose floats cannot \
               be listed",
    label = "the second run is compared with the first here",
    note = "hold the floats in a type that is `Differentiable`, apart from anything that is not"
)]
pub trait NeedsNoCheck {}

impl NeedsNoCheck for No {}
