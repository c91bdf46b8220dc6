//! What generated code calls where the macro knows that values are floats or integers.

use super::convert::Coerce;
use crate::inlined;
use crate::number::{Cotangent, Mode, Number, Rule, factors, quick_product};
use crate::shadow::{Real, Scalar};
use crate::workspace::Cx;

pub type Num<M> = <M as Mode>::Number;

#[inline]
pub fn constant<M: Mode>(value: &impl Scalar) -> M::Number {
    M::Number::constant(value.wide())
}

#[inline]
pub fn literal<M: Mode>(value: f64) -> M::Number {
    M::Number::constant(value)
}

/// The exponent of `powi`, as its rule takes it.
#[inline]
pub fn exponent<M: Mode>(exponent: i32) -> M::Number {
    M::Number::constant(exponent.into())
}

#[inline]
pub fn nought<M: Mode>() -> M::Number {
    M::Number::ZERO
}

/// The number for the result of a rule, whose plain value the user's code has computed.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn lift<R: Rule<K>, N: Number, const K: usize>(
    _: R,
    value: &impl Scalar,
    operands: [N; K],
    varying: u8,
) -> N {
    N::lift_varying::<R, K>(value.wide(), operands, varying)
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn apply<R: Rule<K>, N: Number, const K: usize>(_: R, operands: [N; K]) -> N {
    N::apply::<R, K>(operands)
}

#[inline]
pub fn partial<R: Rule<K>, N: Number, const K: usize>(
    _: R,
    index: usize,
    operands: [N; K],
    result: N,
) -> N {
    R::partial(index, operands, result)
}

/// `seed` times a partial that does not read the result, and may be out of the range of floats.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn through<R: Rule<K>, N: Number, const K: usize>(
    _: R,
    index: usize,
    seed: N,
    operands: [N; K],
) -> N {
    let partial = R::partial(index, operands, N::ZERO);
    if partial.value().is_normal() {
        return if N::WORDS == 1 {
            seed * partial
        } else {
            seed.select(partial)
        };
    }
    std::hint::cold_path();
    let result = N::apply::<R, K>(operands);
    let (step, factor) = factors::<R, N, K>(index, operands, result, (seed, partial));
    step.select(factor)
}

/// Checks that the method which the user's code called is the standard one. Where it is, and the
/// floats are `f64`, the optimiser removes the check.
#[inline]
#[track_caller]
pub fn confirm<R: Rule<K>, N: Number, const K: usize>(
    _: R,
    operands: [N; K],
    result: N,
    name: &str,
) {
    assert_standard(
        result.value(),
        R::value(inlined::map(operands, N::value)),
        name,
    );
}

#[inline]
#[track_caller]
pub(super) fn assert_standard(found: f64, standard: f64, name: &str) {
    // An `f32` rounds differently, and overflows sooner.
    let differs = (found - standard).abs() > 1e-3 * standard.abs() + 1e-30 && found.is_finite();
    assert!(
        found.to_bits() == standard.to_bits() || !differs,
        "`{name}` here is not the standard method of floats, and has no derivative; give it \
         another name"
    );
}

/// A variable's number holds its perturbation, and its value is the user's.
#[inline]
pub fn with_value<N: Number>(value: &impl Scalar, number: N) -> N {
    N::join(value.wide(), number.perturbation())
}

#[inline]
pub fn to_number<M: Mode, S: Coerce<Real<M>>>(
    value: &impl Scalar,
    shadow: S,
    cx: Cx<M>,
) -> (M::Number, S::Back) {
    let (real, back) = shadow.coerce(&cx);
    (real.number(value), back)
}

/// `number * literal`, without a product by the literal's slope.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn by_literal<N: Number>(number: N, literal: N) -> N {
    if const { N::WORDS == 2 && N::HAS_PLANES } && literal.value().is_normal() {
        return quick_product(number, literal, [true, false]);
    }
    number * literal
}

/// `seed / divisor`, where a zero seed gives zero.
#[inline]
pub fn over<N: Number>(seed: N, divisor: N) -> N {
    seed.scale(N::constant(1.0) / divisor)
}

/// An integer, a `bool`, a `char` or a reference to one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is taken for an integer here, so a derivative would be lost",
    note = "do not give a float the name of an integer type, and write the type of what is \
            multiplied by an integer"
)]
pub trait Discrete {
    type Value: Copy;

    fn copied(&self) -> Self::Value;
}

/// What a range can count with.
pub trait Counter: Copy {
    #[must_use]
    fn ahead(self, steps: usize) -> Self;
    fn until(self, end: Self) -> usize;

    /// The length of `self..=last`.
    #[inline]
    fn up_to(self, last: Self) -> usize {
        match last.until(self) {
            0 => self.until(last).saturating_add(1),
            _ => 0,
        }
    }

    /// The ends of what is left of `length` values from here, without the first and last few.
    #[inline]
    fn interior(self, length: usize, first: usize, last: usize) -> (Self, Self) {
        let first = first.min(length);
        let end = first.max(length.saturating_sub(last));
        (self.ahead(first), self.ahead(end))
    }
}

macro_rules! discrete {
    ($($type:ty)*) => {$(
        impl Discrete for $type {
            type Value = Self;

            #[inline]
            fn copied(&self) -> Self {
                *self
            }
        }
    )*};
}

macro_rules! counters {
    ($($type:ty)*) => {$(
        discrete!($type);

        impl Counter for $type {
            #[inline]
            fn ahead(self, steps: usize) -> Self {
                self.wrapping_add(steps as Self)
            }

            #[inline]
            fn until(self, end: Self) -> usize {
                if self < end { end.abs_diff(self) as usize } else { 0 }
            }
        }
    )*};
}
discrete!(bool char);
counters!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

impl Counter for char {
    fn ahead(self, steps: usize) -> Self {
        (self..).nth(steps).expect("the forward pass got this far")
    }

    fn until(self, end: Self) -> usize {
        (self..end).count()
    }
}

impl<T: Discrete> Discrete for &T {
    type Value = T::Value;

    #[inline]
    fn copied(&self) -> T::Value {
        T::copied(self)
    }
}

#[inline]
pub fn assert_integer(_: &impl Discrete) {}

/// Calls the closure of a `filter`, which this gives its signature.
#[inline]
pub fn decide<T>(item: &T, mut predicate: impl FnMut(&T) -> bool) -> bool {
    predicate(item)
}

/// The float that `vec.extend(..)` makes of an item, which may be a reference to it.
#[inline]
pub fn element_for<T: Copy>(_: &[T], item: impl std::borrow::Borrow<T>) -> T {
    *item.borrow()
}
