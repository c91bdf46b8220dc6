//! The numbers that partials and cotangents are computed in, and the modes built on them.
//!
//! A first-order gradient computes in `f64`, whatever the width of the user's floats. Each further
//! mode has another number, such as a [`Dual`], so one rule and one expansion serve them all.

mod bundle;
mod dual;
pub mod graph;
mod linear;
mod linearisation;
mod mode;
mod narrow;
mod range;
mod taylor;
mod ties;
mod traced;

use std::fmt::Debug;
use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::inlined;
use crate::optional::Optional;

pub use bundle::{Bundle, on_vectors};
pub(crate) use bundle::{carries_bundles, on_wide_vectors};
pub use dual::Dual;
pub use graph::{Graph, Node};
pub use linear::Linear;
pub(crate) use linearisation::Linearisation;
pub use mode::{
    Bundled, BundledSecond, First, Forward, Linearising, LinearisingSecond, Mode, Reverse, Second,
    Tangential, Tracing, is_traced, is_wide,
};
pub use narrow::give_up;
pub(crate) use narrow::{narrow_steps, one_direction, try_wide, unless_narrow};
pub(crate) use range::factors;
pub use taylor::Taylor;
pub use ties::Draw;
pub(crate) use ties::{Heading, broken_ties, on_trial, ranks, side, still_ties};
pub use traced::Traced;

/// The derivative of the result with respect to a value, as it travels backwards.
pub trait Cotangent: Copy + 'static {
    const ZERO: Self;

    fn accumulate(&mut self, other: Self);
    fn all_finite(self) -> bool;
    fn has_nan(&self) -> bool;

    /// Returns the cotangent and leaves zero: the reverse of overwriting a variable.
    #[inline]
    fn take(&mut self) -> Self {
        std::mem::replace(self, Self::ZERO)
    }
}

/// A real number with the perturbations that a mode carries beside it.
pub trait Number:
    Cotangent
    + Debug
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// Everything but the value. Zero-sized for `f64`.
    type Perturbation: Copy + 'static;
    const UNPERTURBED: Self::Perturbation;
    /// A `T`, unless the number is a plain float.
    type IfPerturbed<T: Copy + 'static>: Optional<T>;
    /// How many `f64` components the number has. Component 0 is the value.
    const WORDS: usize;
    /// The last of them are its derivatives along this many directions.
    const DIRECTIONS: usize = 1;
    /// Whether a direction breaks its ties, as it does beyond the first order.
    const LEANS: bool = false;
    /// Whether each word is a first derivative of the value, or of another word, so that a rule may
    /// add and scale the words of a matrix as planes. If not, it may only load and store them.
    const HAS_PLANES: bool = true;
    /// Whether it is [`Traced`].
    const IS_TRACED: bool = false;
    /// Whether a run on it is only a try, which ends at a step that carries one direction.
    const MAY_GIVE_UP: bool = Self::DIRECTIONS > 1;

    /// The highest derivative that the perturbation must get right.
    #[inline]
    fn order() -> usize {
        usize::from(Self::WORDS > 1)
    }

    fn join(value: f64, perturbation: Self::Perturbation) -> Self;
    /// The perturbation of an argument, from its float in the entry point's direction.
    fn entering(direction: f64) -> Self::Perturbation;
    /// The float of a result in the entry point's tangent, which is to hold this word.
    #[inline]
    fn leaving(self, word: usize) -> f64 {
        self.word(word)
    }
    /// The same for a sequence, whose iterator must do no arithmetic.
    #[inline]
    fn leaving_all(numbers: impl Iterator<Item = Self>, word: usize) -> impl Iterator<Item = f64> {
        numbers.map(move |number| number.leaving(word))
    }
    fn perturbation(self) -> Self::Perturbation;
    fn value(self) -> f64;
    fn word(self, index: usize) -> f64;
    fn from_words(word: &impl Fn(usize) -> f64, first: usize) -> Self;

    /// How fast the value moves along the direction that breaks ties. Only a tie may ask.
    #[inline]
    fn lean(self) -> f64 {
        0.0
    }

    /// What to add to a conventional partial, at a tie that does not lean. It is 0 outside the
    /// trials that `ties` describes.
    #[inline]
    fn waver(_: Draw) -> f64 {
        0.0
    }

    /// What `Heading` divides by, for a vector whose values are all zero: the speed at which it
    /// leans away from there.
    #[inline]
    fn length_at_origin(parts: impl Iterator<Item = Self>) -> Self {
        let leans = parts.filter(|_| Self::LEANS).map(Self::lean);
        Self::constant(leans.fold(0.0, f64::hypot))
    }

    /// The share of one of its entries in that length.
    #[inline]
    fn share_at_origin(self, length: Self) -> Self {
        Self::constant(self.lean() / length.value())
    }

    /// `self * partial`, except that a zero stays zero even if the partial is not finite.
    fn scale(self, partial: Self) -> Self;

    /// Like [`scale`](Self::scale), and a zero partial also stops a cotangent that is not finite:
    /// `x.max(0.0).sqrt()` must pass nothing to a negative `x`.
    fn select(self, partial: Self) -> Self;

    /// The result of rule `R`, whose plain `value` is already known.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lift<R: Rule<K>, const K: usize>(value: f64, operands: [Self; K]) -> Self {
        Self::lift_varying::<R, K>(value, operands, u8::MAX)
    }

    /// The same, where only the operands whose bits are set in `varying` can be perturbed.
    fn lift_varying<R: Rule<K>, const K: usize>(
        value: f64,
        operands: [Self; K],
        varying: u8,
    ) -> Self;

    #[inline]
    fn constant(value: f64) -> Self {
        Self::join(value, Self::UNPERTURBED)
    }

    /// The same memory, if numbers are plain floats.
    #[inline]
    fn from_plain(_: &[f64]) -> Option<&[Self]> {
        None
    }

    /// Evaluates rule `R`, so that one rule's partials can be written with other rules.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn apply<R: Rule<K>, const K: usize>(operands: [Self; K]) -> Self {
        Self::lift::<R, K>(R::value(inlined::map(operands, Self::value)), operands)
    }

    #[inline]
    fn is_zero(self) -> bool {
        (0..Self::WORDS).all(|index| self.word(index) == 0.0)
    }
}

/// `a * b` with no guard, for numbers whose words are a value and its first derivatives. A factor
/// that does not vary has no perturbation.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn quick_product<N: Number>(a: N, b: N, varies: [bool; 2]) -> N {
    if const { N::WORDS == 1 } {
        return a * b;
    }
    let (x, y) = (a.value(), b.value());
    let number = match varies {
        [_, false] => N::from_words(&|word| a.word(word) * y, 0),
        [false, true] => N::from_words(&|word| x * b.word(word), 0),
        [true, true] => N::from_words(&|word| a.word(word) * y + x * b.word(word), 0),
    };
    N::join(x * y, number.perturbation())
}

/// A scalar function of `K` reals and its partial derivatives, for every mode and order.
pub trait Rule<const K: usize> {
    /// Whether each partial is 1 or -1, so that a product with it needs no care.
    const HAS_UNIT_PARTIALS: bool = false;
    /// Whether a partial may ask which way an operand [leans](Number::lean).
    const HAS_KINK: bool = false;
    /// Whether it overrides [`degree`](Self::degree).
    const HAS_DEGREES: bool = false;
    /// Whether it is the square root, whose series at zero does not follow from its partial.
    const IS_SQUARE_ROOT: bool = false;
    /// Whether it is `*`, or `/`, whose series have recurrences of their own.
    const IS_PRODUCT: bool = false;
    const IS_QUOTIENT: bool = false;
    /// Whether its partials are finite wherever its value is.
    const HAS_BOUNDED_PARTIALS: bool = false;
    /// Whether it is `powi`, whose partial is infinite only by overflow or where its value is.
    const IS_INTEGER_POWER: bool = false;
    /// Whether it is `powf`, whose series needs no further power while its exponent stands still.
    const IS_POWER: bool = false;

    fn value(operands: [f64; K]) -> f64;

    /// The derivative with respect to `operands[index]`, where the function gave `result`.
    fn partial<N: Number>(index: usize, operands: [N; K], result: N) -> N;

    /// The partial times its operand over the result, which is `n` for an `n`th power. It is asked
    /// for only where the partial has left the range of floats.
    #[inline]
    fn degree(_index: usize, _operands: [f64; K]) -> Option<f64> {
        None
    }
}

impl Cotangent for f64 {
    // Adding to -0.0 is the identity, so the optimiser drops the first addition.
    const ZERO: f64 = -0.0;

    #[inline]
    fn accumulate(&mut self, other: f64) {
        *self += other;
    }

    fn all_finite(self) -> bool {
        self.is_finite()
    }

    #[inline(always)]
    fn has_nan(&self) -> bool {
        self.is_nan()
    }
}

impl Number for f64 {
    type Perturbation = ();
    const UNPERTURBED: () = ();
    type IfPerturbed<T: Copy + 'static> = ();
    const WORDS: usize = 1;

    #[inline]
    fn join(value: f64, (): ()) -> f64 {
        value
    }

    #[inline]
    fn entering(_: f64) {}

    #[inline]
    fn perturbation(self) {}

    #[inline]
    fn from_plain(values: &[f64]) -> Option<&[f64]> {
        Some(values)
    }

    #[inline]
    fn value(self) -> f64 {
        self
    }

    #[inline]
    fn word(self, _: usize) -> f64 {
        self
    }

    #[inline]
    fn from_words(word: &impl Fn(usize) -> f64, first: usize) -> f64 {
        word(first)
    }

    #[inline]
    fn scale(self, partial: f64) -> f64 {
        // A mask, which products with one seed share. A test for NaN would be a branch.
        if self == 0.0 { 0.0 } else { self * partial }
    }

    #[inline]
    fn select(self, partial: f64) -> f64 {
        // Two masks would lengthen a chain of rules. Nothing has to wait for this test.
        let product = self * partial;
        if product.is_nan() {
            std::hint::cold_path();
            return if self == 0.0 || partial == 0.0 {
                0.0
            } else {
                product
            };
        }
        product
    }

    #[inline]
    fn lift_varying<R: Rule<K>, const K: usize>(value: f64, _: [f64; K], _: u8) -> f64 {
        value
    }

    #[inline]
    fn is_zero(self) -> bool {
        self == 0.0
    }
}

impl<C: Cotangent, const N: usize> Cotangent for [C; N] {
    const ZERO: Self = [C::ZERO; N];

    fn all_finite(self) -> bool {
        self.into_iter().all(C::all_finite)
    }

    #[inline]
    fn has_nan(&self) -> bool {
        let mut found = false;
        for part in self {
            found |= part.has_nan();
        }
        found
    }

    #[inline]
    fn accumulate(&mut self, other: Self) {
        for index in 0..N {
            self[index].accumulate(other[index]);
        }
    }
}

macro_rules! tuple_cotangent {
    ($($part:ident $other:ident $index:tt)*) => {
        impl<$($part: Cotangent),*> Cotangent for ($($part,)*) {
            const ZERO: Self = ($($part::ZERO,)*);

            fn all_finite(self) -> bool {
                true $(&& self.$index.all_finite())*
            }

            #[inline]
            fn has_nan(&self) -> bool {
                false $(| self.$index.has_nan())*
            }

            #[inline]
            fn accumulate(&mut self, _other: Self) {
                $(self.$index.accumulate(_other.$index);)*
            }
        }
    };
}
for_each_tuple!(tuple_cotangent);
