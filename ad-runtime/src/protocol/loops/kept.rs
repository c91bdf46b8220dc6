//! The floats of a slice that a reverse loop reads again.
//!
//! Values and perturbations are kept apart, so that each is copied only if it must be: those of a
//! lasting slice stay where they are, and all the perturbations of a constant are one zero.

use crate::number::{Mode, Number};
use crate::optional::Optional;
use crate::shadow::{Real, Scalar, Seq, Shadow};
use crate::workspace::{Cx, Kept, Store};

/// Calling `memcpy` takes longer than copying so few.
const FEW: usize = 16;

/// Where the words of each element's perturbation start.
#[derive(Clone, Copy)]
struct Strided {
    first: *const f64,
    stride: usize,
}

#[derive(Clone, Copy)]
pub struct KeptFloats<N: Number> {
    values: Kept<f64>,
    perturbations: N::IfPerturbed<Strided>,
}

impl<N: Number> KeptFloats<N> {
    #[inline]
    pub fn none() -> Self {
        let (first, stride) = (std::ptr::null(), 0);
        Self {
            values: Kept::EMPTY,
            perturbations: Optional::of(Strided { first, stride }),
        }
    }

    /// # Safety
    ///
    /// As for [`Kept::read`].
    #[inline]
    pub unsafe fn read(self, store: &Store) -> Numbers<'_, N> {
        Numbers {
            // SAFETY: by the caller's promise.
            values: unsafe { self.values.read(store) },
            perturbations: self.perturbations,
        }
    }
}

/// What was kept, while its workspace is borrowed.
#[derive(Clone, Copy)]
pub struct Numbers<'w, N: Number> {
    values: &'w [f64],
    perturbations: N::IfPerturbed<Strided>,
}

impl<N: Number> Numbers<'_, N> {
    #[inline]
    pub fn none() -> Self {
        Self {
            values: &[],
            perturbations: KeptFloats::<N>::none().perturbations,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn at(self, index: usize) -> N {
        let value = self.values[index];
        let Some(Strided { first, stride }) = self.perturbations.get() else {
            return N::constant(value);
        };
        let word = |word: usize| match word {
            0 => value,
            // SAFETY: there is a perturbation for each value.
            _ => unsafe { first.add(index * stride + word - 1).read() },
        };
        N::from_words(&word, 0)
    }

    /// As [`Adjoints::reaching`](super::Adjoints::reaching).
    ///
    /// # Safety
    ///
    /// There must be a number at `index`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[must_use]
    pub unsafe fn reaching(self, index: usize) -> Self {
        // SAFETY: by the caller's promise.
        unsafe { std::hint::assert_unchecked(index < self.values.len()) };
        self
    }

    #[inline]
    #[must_use]
    pub fn prefix(self, len: usize) -> Self {
        let values = &self.values[..len];
        Self { values, ..self }
    }

    #[inline]
    #[must_use]
    pub(super) fn after(mut self, skipped: usize) -> Self {
        self.values = &self.values[skipped..];
        if let Some(Strided { first, stride }) = self.perturbations.get() {
            let first = first.wrapping_add(skipped * stride);
            self.perturbations = Optional::of(Strided { first, stride });
        }
        self
    }
}

impl<M: Mode> Seq<Real<M>> {
    /// Keeps `len` of the user's `values` from `start`. Out of bounds there are none: the user's
    /// code is about to panic.
    #[inline]
    pub fn keep<T: Scalar>(
        self,
        values: &[T],
        start: usize,
        len: usize,
        cx: Cx<M>,
    ) -> KeptFloats<M::Number> {
        let values = values.get(start..).and_then(|rest| rest.get(..len));
        let (Some(values), true) = (values, M::RECORDS) else {
            return KeptFloats::none();
        };
        let mut kept = KeptFloats::none();
        kept.values = match T::as_wide(values) {
            // SAFETY: a lasting sequence stays alive and unchanged until the reverse pass ends.
            Some(floats) if self.is_lasting() => unsafe { Kept::borrow(floats) },
            Some(floats) if len > FEW => cx.store.copy(floats),
            _ => cx.store.keep(len, |index| values[index].wide()),
        };
        if const { M::Number::WORDS > 1 } {
            let slots = self.slice(start..start + len);
            kept.perturbations = Optional::of(slots.keep_perturbations(cx));
        }
        kept
    }

    #[inline]
    fn keep_perturbations(self, cx: Cx<M>) -> Strided {
        let (len, slot, words) = (self.slots(), Real::<M>::WORDS, M::Number::WORDS - 1);
        let Some(slots) = cx.arena.window(self.start, len * slot) else {
            let first = cx.store.scratch(words).as_ptr().cast();
            return Strided { first, stride: 0 };
        };
        if self.is_lasting() && len > FEW {
            // The pointer outlives any growth of the arena, which leaves the old words as they are.
            cx.arena.pin_block(self.start);
            let first = slots[Real::<M>::ADJOINT_WORDS..].as_ptr().cast();
            return Strided {
                first,
                stride: slot,
            };
        }
        let first = cx.store.reserve::<f64>(len * words).as_ptr();
        for (element, slot) in slots.chunks_exact(slot).enumerate() {
            for (index, word) in slot[Real::<M>::ADJOINT_WORDS..].iter().enumerate() {
                // SAFETY: there is room for the words of each element.
                unsafe { first.add(element * words + index).write(word.get()) };
            }
        }
        Strided {
            first,
            stride: words,
        }
    }
}
