//! The part of a slice that a whole nest of loops reads, kept once when the nest has ended.

use super::{KeptFloats, Numbers};
use crate::number::{Mode, Number};
use crate::shadow::{Real, Scalar, Seq};
use crate::workspace::{Cx, Store};

/// The lowest index read so far, and one past the highest.
#[derive(Clone, Copy)]
pub struct Hull(usize, usize);

impl Hull {
    pub const EMPTY: Self = Self(usize::MAX, 0);

    #[inline]
    pub fn cover(&mut self, start: usize, len: usize) {
        *self = Self(self.0.min(start), self.1.max(start.saturating_add(len)));
    }

    /// Covers the `len` indices before `end`, or as many as there are.
    #[inline]
    pub fn cover_up_to(&mut self, end: usize, len: usize) {
        if end > 0 {
            self.cover(end.saturating_sub(len), len.min(end));
        }
    }

    #[inline]
    pub fn is_some(self) -> bool {
        self.0 < self.1
    }

    #[inline]
    pub fn keep<M: Mode, T: Scalar>(
        self,
        handle: Seq<Real<M>>,
        values: &[T],
        cx: Cx<M>,
    ) -> Span<M::Number> {
        Span(self.0, handle.keep(values, self.0, self.1 - self.0, cx))
    }
}

/// The index of the first number that was kept, and the numbers.
#[derive(Clone, Copy)]
pub struct Span<N: Number>(usize, KeptFloats<N>);

impl<N: Number> Span<N> {
    #[inline]
    pub fn none() -> Self {
        Self(0, KeptFloats::none())
    }

    /// The numbers from the slice's index `start` on.
    ///
    /// # Safety
    ///
    /// As for [`KeptFloats::read`].
    #[inline]
    pub unsafe fn read(self, start: usize, store: &Store) -> Numbers<'_, N> {
        // SAFETY: by the caller's promise.
        unsafe { self.1.read(store) }.after(start - self.0)
    }
}
