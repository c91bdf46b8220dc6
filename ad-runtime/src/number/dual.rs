//! A number and its derivative along one direction.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::{Cotangent, Number, Rule};

/// `base + slope * e`, where `e * e = 0`. Its words are those of `base`, then those of `slope`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dual<N> {
    pub base: N,
    pub slope: N,
}

impl<N> Dual<N> {
    #[inline]
    pub const fn new(base: N, slope: N) -> Self {
        Self { base, slope }
    }
}

impl<N: Number> Add for Dual<N> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(self.base + other.base, self.slope + other.slope)
    }
}

impl<N: Number> Sub for Dual<N> {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(self.base - other.base, self.slope - other.slope)
    }
}

impl<N: Number> Neg for Dual<N> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::new(-self.base, -self.slope)
    }
}

impl<N: Number> Mul for Dual<N> {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        let slope = self.slope.scale(other.base) + other.slope.scale(self.base);
        Self::new(self.base * other.base, slope)
    }
}

impl<N: Number> Div for Dual<N> {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        let quotient = self.base / other.base;
        let rise = self.slope - other.slope.select(quotient);
        Self::new(quotient, rise.select(N::constant(1.0) / other.base))
    }
}

impl<N: Number> Cotangent for Dual<N> {
    const ZERO: Self = Self::new(N::ZERO, N::ZERO);

    #[inline]
    fn accumulate(&mut self, other: Self) {
        *self = *self + other;
    }

    fn all_finite(self) -> bool {
        self.base.all_finite() && self.slope.all_finite()
    }
}

impl<N: Number> Number for Dual<N> {
    type Perturbation = (N::Perturbation, N);
    const UNPERTURBED: Self::Perturbation = (N::UNPERTURBED, N::ZERO);
    const WORDS: usize = 2 * N::WORDS;

    #[inline]
    fn join(value: f64, (inner, slope): Self::Perturbation) -> Self {
        Self::new(N::join(value, inner), slope)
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
    fn word(self, index: usize) -> f64 {
        match index.checked_sub(N::WORDS) {
            None => self.base.word(index),
            Some(index) => self.slope.word(index),
        }
    }

    #[inline]
    fn from_words(word: &impl Fn(usize) -> f64, first: usize) -> Self {
        Self::new(
            N::from_words(word, first),
            N::from_words(word, first + N::WORDS),
        )
    }

    #[inline]
    fn scale(self, partial: Self) -> Self {
        let slope = self.slope.scale(partial.base) + self.base.select(partial.slope);
        Self::new(self.base.scale(partial.base), slope)
    }

    #[inline]
    fn lift<R: Rule<K>, const K: usize>(value: f64, operands: [Self; K]) -> Self {
        let bases = operands.map(|operand| operand.base);
        let base = N::lift::<R, K>(value, bases);
        let mut slope = N::ZERO;
        for (index, operand) in operands.iter().enumerate() {
            slope.accumulate(operand.slope.select(R::partial(index, bases, base)));
        }
        Self::new(base, slope)
    }
}
