//! The shadow of a float.

use super::{Concrete, Leaf, Shadow, Value, Yes};
use crate::inlined;
use crate::number::{Cotangent, Mode, Number};
use crate::workspace::{Address, Slot, Workspace};

/// `f64`, `f32`, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is differentiated here as if it were a float",
    note = "bind the value with `let` and write its type, so that the right derivative is chosen"
)]
pub trait Scalar {
    fn wide(&self) -> f64;

    /// The same memory, if these are `f64`s.
    #[inline]
    fn as_wide(_: &[Self]) -> Option<&[f64]>
    where
        Self: Sized,
    {
        None
    }
}

impl Scalar for f64 {
    #[inline]
    fn wide(&self) -> f64 {
        *self
    }

    #[inline]
    fn as_wide(values: &[f64]) -> Option<&[f64]> {
        Some(values)
    }
}

impl Scalar for f32 {
    #[inline]
    fn wide(&self) -> f64 {
        f64::from(*self)
    }
}

impl<T: Scalar> Scalar for &T {
    #[inline]
    fn wide(&self) -> f64 {
        T::wide(self)
    }
}

impl<T: Scalar> Scalar for &mut T {
    #[inline]
    fn wide(&self) -> f64 {
        T::wide(self)
    }
}

/// The perturbation of a float, which is zero-sized in a first-order reverse pass.
///
/// Its slot holds the words of the adjoint (if the mode records), then those of the perturbation.
#[derive(Clone, Copy)]
pub struct Real<M: Mode>(<M::Number as Number>::Perturbation);

impl<M: Mode> Real<M> {
    /// How many of the slot's words are the adjoint's.
    pub const ADJOINT_WORDS: usize = if M::RECORDS { M::Number::WORDS } else { 0 };

    #[inline]
    pub fn of(number: M::Number) -> Self {
        Self(number.perturbation())
    }

    /// The number that `value` and this shadow make together.
    #[inline]
    pub fn number(self, value: &impl Scalar) -> M::Number {
        M::Number::join(value.wide(), self.0)
    }

    /// One test of the address serves all the words, so that they move as vectors.
    #[inline]
    fn perturbation_at(ws: &Workspace, at: Address) -> Option<&Slot> {
        (ws.arena).slot(at.offset(Self::ADJOINT_WORDS), M::Number::WORDS - 1)
    }
}

impl<M: Mode> Shadow for Real<M> {
    type Cot = M::Number;
    type Activity = Yes;
    const CONSTANT: Self = Self(M::Number::UNPERTURBED);
    const WORDS: usize = Self::ADJOINT_WORDS + M::Number::WORDS - 1;
    const IS_REAL: bool = true;

    #[inline]
    fn load(ws: &Workspace, at: Address) -> Self {
        let Some(slot) = Self::perturbation_at(ws, at) else {
            return Self::of(M::Number::from_words(&|_| 0.0, 0));
        };
        let word = |index: usize| index.checked_sub(1).map_or(0.0, |index| slot[index].get());
        Self::of(M::Number::from_words(&word, 0))
    }

    #[inline]
    fn store(self, ws: &Workspace, at: Address) {
        if let Some(slot) = Self::perturbation_at(ws, at) {
            let number = self.number(&0.0_f64);
            for index in 1..M::Number::WORDS {
                slot[index - 1].set(number.word(index));
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add(slot: &Slot, cot: M::Number) {
        if M::RECORDS && !M::Number::HAS_PLANES {
            let sum = Self::take(slot) + cot;
            return (0..M::Number::WORDS).for_each(|index| slot[index].set(sum.word(index)));
        }
        let mut index = 0;
        while index < Self::ADJOINT_WORDS {
            slot[index].set(slot[index].get() + cot.word(index));
            index += 1;
        }
    }

    #[inline]
    fn take(slot: &Slot) -> M::Number {
        if !M::RECORDS {
            return M::Number::ZERO;
        }
        M::Number::from_words(&|index| inlined::take(&slot[index]), 0)
    }
}

impl<M: Mode> Value for Real<M> {}
impl<M: Mode> Concrete for Real<M> {}
impl<M: Mode> Leaf for Real<M> {}
