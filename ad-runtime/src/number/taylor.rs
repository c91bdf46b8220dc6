//! A number and its first few Taylor coefficients along one direction.
//!
//! It takes no care of a zero that meets an infinity. That gives NaN, and whoever finds one turns
//! to the [graph](super::graph).

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::{Cotangent, Number, Rule};

/// One more coefficient than `N` has. Word `k` is the `k`th derivative over `k` factorial.
#[derive(Clone, Copy, Debug)]
pub struct Taylor<N> {
    lower: N,
    top: f64,
}

impl<N: Number> Taylor<N> {
    const ORDER: usize = N::WORDS;

    #[inline(always)]
    const fn new(lower: N, top: f64) -> Self {
        Self { lower, top }
    }

    /// The top coefficient of a product, less the terms in which `self` has one from `end` on.
    #[inline(always)]
    fn convolve(self, other: Self, end: usize) -> f64 {
        let (mut sum, mut k) = (f64::ZERO, 0);
        while k < end {
            sum += self.word(k) * other.word(Self::ORDER - k);
            k += 1;
        }
        sum
    }

    #[inline(always)]
    fn top_of_quotient(self, divisor: Self, lower: N) -> f64 {
        let known = Self::new(lower, 0.0).convolve(divisor, Self::ORDER);
        (self.top - known) * divisor.value().recip()
    }

    /// The top coefficient of the integral of `partial` times the derivative of `self`.
    #[inline(always)]
    fn top_of_integral(self, partial: N) -> f64 {
        let (mut sum, mut k) = (f64::ZERO, 1);
        while k <= Self::ORDER {
            sum += k as f64 / Self::ORDER as f64 * self.word(k) * partial.word(Self::ORDER - k);
            k += 1;
        }
        sum
    }
}

impl<N: Number> Add for Taylor<N> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(self.lower + other.lower, self.top + other.top)
    }
}

impl<N: Number> Sub for Taylor<N> {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(self.lower - other.lower, self.top - other.top)
    }
}

impl<N: Number> Neg for Taylor<N> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::new(-self.lower, -self.top)
    }
}

impl<N: Number> Mul for Taylor<N> {
    type Output = Self;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn mul(self, other: Self) -> Self {
        Self::new(self.lower * other.lower, self.convolve(other, Self::WORDS))
    }
}

impl<N: Number> Div for Taylor<N> {
    type Output = Self;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn div(self, other: Self) -> Self {
        let lower = self.lower / other.lower;
        Self::new(lower, self.top_of_quotient(other, lower))
    }
}

impl<N: Number> Cotangent for Taylor<N> {
    const ZERO: Self = Self::new(N::ZERO, f64::ZERO);

    #[inline]
    fn accumulate(&mut self, other: Self) {
        *self = *self + other;
    }

    fn all_finite(self) -> bool {
        self.lower.all_finite() && self.top.is_finite()
    }

    #[inline]
    fn has_nan(&self) -> bool {
        self.value().is_nan()
    }
}

impl<N: Number> Number for Taylor<N> {
    type Perturbation = (N::Perturbation, f64);
    const UNPERTURBED: Self::Perturbation = (N::UNPERTURBED, f64::ZERO);
    type IfPerturbed<U: Copy + 'static> = (U,);
    const WORDS: usize = N::WORDS + 1;
    /// Each derivative is read out as a direction would be.
    const DIRECTIONS: usize = Self::ORDER;
    const HAS_PLANES: bool = false;
    const LEANS: bool = true;

    #[inline]
    fn order() -> usize {
        Self::ORDER
    }

    #[inline]
    fn join(value: f64, (lower, top): Self::Perturbation) -> Self {
        Self::new(N::join(value, lower), top)
    }

    #[inline]
    fn entering(direction: f64) -> Self::Perturbation {
        let top = if Self::ORDER == 1 { direction } else { 0.0 };
        (N::entering(direction), top)
    }

    #[inline]
    fn leaving(self, word: usize) -> f64 {
        (2..=word).product::<usize>() as f64 * self.word(word)
    }

    #[inline]
    fn perturbation(self) -> Self::Perturbation {
        (self.lower.perturbation(), self.top)
    }

    #[inline(always)]
    fn value(self) -> f64 {
        self.lower.value()
    }

    #[inline(always)]
    fn word(self, index: usize) -> f64 {
        if index < Self::ORDER {
            self.lower.word(index)
        } else {
            self.top
        }
    }

    #[inline]
    fn from_words(word: &impl Fn(usize) -> f64, first: usize) -> Self {
        Self::new(N::from_words(word, first), word(first + Self::ORDER))
    }

    #[inline]
    fn lean(self) -> f64 {
        let mut coefficients = (1..Self::WORDS).map(|k| self.word(k));
        coefficients.find(|&term| term != 0.0).unwrap_or(0.0)
    }

    #[inline]
    fn length_at_origin(mut parts: impl Iterator<Item = Self>) -> Self {
        let is_still = parts.all(Self::is_zero);
        Self::constant(if is_still { 0.0 } else { f64::NAN })
    }

    #[inline]
    fn scale(self, partial: Self) -> Self {
        self * partial
    }

    #[inline]
    fn select(self, partial: Self) -> Self {
        self * partial
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lift_varying<R: Rule<K>, const K: usize>(
        value: f64,
        operands: [Self; K],
        varying: u8,
    ) -> Self {
        let (mut lowers, mut values) = ([N::ZERO; K], [0.0; K]);
        for index in 0..K {
            (lowers[index], values[index]) = (operands[index].lower, operands[index].value());
        }
        let lower = N::lift_varying::<R, K>(value, lowers, varying);
        let (first, last) = (operands[0], operands[K - 1]);
        if R::IS_PRODUCT && varying & 0b11 == 0b11 {
            return Self::new(lower, first.convolve(last, Self::WORDS));
        } else if R::IS_QUOTIENT && varying & 0b10 != 0 {
            return Self::new(lower, first.top_of_quotient(last, lower));
        } else if R::IS_POWER && value.is_normal() && (varying & 0b10 == 0 || last.lean() == 0.0) {
            // A division gives each lower power, which spares a call of `powf`. The recurrence of
            // `x y' = p y x'` would be shorter, but it cancels for a whole power of a small base.
            lowers[K - 1] = N::constant(last.value() - 1.0);
            let below = N::lift_varying::<R, K>(value / first.value(), lowers, 0b01);
            return Self::new(lower, last.value() * first.top_of_integral(below));
        }
        let mut top = f64::ZERO;
        for index in 0..K {
            if varying >> index & 1 == 0 {
                continue;
            }
            let operand = operands[index];
            top += if const { R::HAS_UNIT_PARTIALS || R::IS_PRODUCT || R::IS_QUOTIENT } {
                operand.top * R::partial(index, values, value)
            } else if R::HAS_KINK {
                // The lower coefficients alone may not know which way they lean.
                let partial = R::partial(index, operands, Self::new(lower, 0.0));
                operand.top_of_integral(partial.lower)
            } else {
                operand.top_of_integral(R::partial(index, lowers, lower))
            };
        }
        Self::new(lower, top)
    }
}
