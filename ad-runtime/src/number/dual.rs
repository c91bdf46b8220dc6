//! A number and its derivative along one direction.

use std::marker::PhantomData;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::ties::{ByConvention, Draw, Ties, count_broken_tie, count_still_tie, is_pole};
use super::{Cotangent, Number, Rule, factors};
use crate::inlined;

/// `base + slope * e`, where `e * e = 0`. Its words are those of `base`, then those of `slope`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dual<N, T = ByConvention> {
    pub base: N,
    pub slope: N,
    ties: PhantomData<T>,
}

impl<N> Dual<N> {
    #[inline]
    pub const fn new(base: N, slope: N) -> Self {
        Self::of(base, slope)
    }
}

impl<N, T> Dual<N, T> {
    #[inline(always)]
    const fn of(base: N, slope: N) -> Self {
        Self {
            base,
            slope,
            ties: PhantomData,
        }
    }
}

/// About the slope that a trial gives the result at a [pole](is_pole). It is too small to matter,
/// unless it comes back in a cotangent and meets the same pole.
const FAINT: f64 = 1e-100;

/// In a trial, any number for the limit of a vanishing cotangent times a pole. Otherwise 0.
#[inline]
fn trial_limit(cotangent: f64, slope: f64, partial: f64) -> f64 {
    match cotangent == 0.0 && slope != 0.0 && partial.is_infinite() {
        true => Draw::Fresh.amount(),
        false => 0.0,
    }
}

/// Whether a zero may have met an infinity in `plain`, so that its products need care. One test
/// then serves them all.
#[inline]
pub(super) fn is_spoilt(plain: impl Number) -> bool {
    let is_spoilt = plain.has_nan();
    if is_spoilt {
        std::hint::cold_path();
    }
    is_spoilt
}

impl<N: Number, T: Ties> Dual<N, T> {
    /// Not a closure in `lift_varying`, which would be compiled again for each rule.
    #[inline(always)]
    fn bases<const K: usize>(operands: [Self; K]) -> [N; K] {
        inlined::map(operands, |operand| operand.base)
    }

    #[inline]
    fn plain_product(self, other: Self) -> Self {
        Self::of(
            self.base * other.base,
            self.slope * other.base + other.slope * self.base,
        )
    }

    #[inline(always)]
    fn careful_scale(self, partial: Self) -> Self {
        let slope = self.slope.scale(partial.base) + self.base.select(partial.slope);
        Self::of(self.base.scale(partial.base), slope)
    }
}

impl<N: Number, T: Ties> Add for Dual<N, T> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::of(self.base + other.base, self.slope + other.slope)
    }
}

impl<N: Number, T: Ties> Sub for Dual<N, T> {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::of(self.base - other.base, self.slope - other.slope)
    }
}

impl<N: Number, T: Ties> Neg for Dual<N, T> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::of(-self.base, -self.slope)
    }
}

impl<N: Number, T: Ties> Mul for Dual<N, T> {
    type Output = Self;

    #[inline]
    #[expect(clippy::suspicious_arithmetic_impl, reason = "the product rule adds")]
    fn mul(self, other: Self) -> Self {
        let mut product = self.plain_product(other);
        if is_spoilt(product.slope) {
            product.slope = self.slope.scale(other.base) + other.slope.scale(self.base);
        }
        product
    }
}

impl<N: Number, T: Ties> Div for Dual<N, T> {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        let quotient = self.base / other.base;
        let rise = self.slope - other.slope.select(quotient);
        Self::of(quotient, rise.select(N::constant(1.0) / other.base))
    }
}

impl<N: Number, T: Ties> Cotangent for Dual<N, T> {
    const ZERO: Self = Self::of(N::ZERO, N::ZERO);

    #[inline]
    fn accumulate(&mut self, other: Self) {
        *self = *self + other;
    }

    fn all_finite(self) -> bool {
        self.base.all_finite() && self.slope.all_finite()
    }

    #[inline]
    fn has_nan(&self) -> bool {
        self.base.has_nan() | self.slope.has_nan()
    }
}

impl<N: Number, T: Ties> Number for Dual<N, T> {
    type Perturbation = (N::Perturbation, N);
    const UNPERTURBED: Self::Perturbation = (N::UNPERTURBED, N::ZERO);
    type IfPerturbed<U: Copy + 'static> = (U,);
    const WORDS: usize = 2 * N::WORDS;
    const LEANS: bool = T::BY_DIRECTION || N::LEANS;

    #[inline]
    fn order() -> usize {
        N::order() + 1
    }

    #[inline]
    fn join(value: f64, (inner, slope): Self::Perturbation) -> Self {
        Self::of(N::join(value, inner), slope)
    }

    #[inline]
    fn entering(direction: f64) -> Self::Perturbation {
        (N::UNPERTURBED, N::constant(direction))
    }

    #[inline]
    fn perturbation(self) -> Self::Perturbation {
        (self.base.perturbation(), self.slope)
    }

    #[inline]
    fn value(self) -> f64 {
        self.base.value()
    }

    #[inline]
    fn lean(self) -> f64 {
        if !T::BY_DIRECTION {
            return self.base.lean();
        }
        if self.slope.value() != 0.0 {
            count_broken_tie();
        }
        self.slope.value()
    }

    #[inline]
    fn waver(draw: Draw) -> f64 {
        if !T::BY_DIRECTION {
            return N::waver(draw);
        }
        count_still_tie();
        draw.amount()
    }

    #[inline]
    fn word(self, index: usize) -> f64 {
        match index.checked_sub(N::WORDS) {
            None => self.base.word(index),
            Some(index) => self.slope.word(index),
        }
    }

    #[inline]
    fn from_words(word: &impl Fn(usize) -> f64, first: usize) -> Self {
        Self::of(
            N::from_words(word, first),
            N::from_words(word, first + N::WORDS),
        )
    }

    #[inline]
    fn scale(self, partial: Self) -> Self {
        let product = self.plain_product(partial);
        if is_spoilt(product) {
            self.careful_scale(partial)
        } else {
            product
        }
    }

    #[inline]
    fn select(self, partial: Self) -> Self {
        let product = self.plain_product(partial);
        match is_spoilt(product) {
            false => product,
            true if partial.is_zero() => Self::constant(0.0),
            true if T::BY_DIRECTION
                && let limit = trial_limit(self.value(), self.slope.value(), partial.value())
                && limit != 0.0 =>
            {
                Self::constant(limit)
            }
            true => self.careful_scale(partial),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lift_varying<R: Rule<K>, const K: usize>(
        value: f64,
        operands: [Self; K],
        varying: u8,
    ) -> Self {
        let bases = Self::bases(operands);
        let base = N::lift_varying::<R, K>(value, bases, varying);
        let is_varying = |index: usize| varying >> index & 1 == 1;
        let (mut terms, mut slope) = ([(N::ZERO, N::ZERO); K], N::ZERO);
        for index in 0..K {
            if is_varying(index) {
                let partial = if T::BY_DIRECTION && R::HAS_KINK {
                    // The bases alone do not know which way they lean.
                    R::partial(index, operands, Self::of(base, N::ZERO)).base
                } else {
                    R::partial(index, bases, base)
                };
                terms[index] = (operands[index].slope, partial);
                if R::HAS_DEGREES {
                    terms[index] = factors::<R, N, K>(index, bases, base, terms[index]);
                }
                slope.accumulate(terms[index].0 * terms[index].1);
            }
        }
        if !R::HAS_UNIT_PARTIALS && is_spoilt(slope) {
            slope = N::ZERO;
            for index in 0..K {
                if is_varying(index) {
                    let (step, partial) = terms[index];
                    slope.accumulate(step.select(partial));
                    if T::BY_DIRECTION && is_pole::<R, K>(value, partial.value()) && step.is_zero()
                    {
                        slope.accumulate(N::constant(FAINT * Self::waver(Draw::Fresh)));
                    }
                }
            }
        }
        Self::of(base, slope)
    }
}
