//! A number whose perturbation is a multiple of one node of the thread's [`Linearisation`].
//!
//! A function of one varying operand only changes the multiple. It takes two different nodes to
//! make a new one, and whether that happens never depends on a value.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::linearisation::{self, Term};
use super::range::factors;
use super::ties::{ByConvention, Ties, count_broken_tie, is_pole};
use super::{Cotangent, Number, Rule};

#[derive(Clone, Copy, Debug)]
pub struct Linear<T = ByConvention> {
    value: f64,
    term: Term,
    ties: std::marker::PhantomData<T>,
}

impl<T> Linear<T> {
    #[inline(always)]
    const fn of(value: f64, term: Term) -> Self {
        Self {
            value,
            term,
            ties: std::marker::PhantomData,
        }
    }
}

impl<T> Add for Linear<T> {
    type Output = Self;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add(self, other: Self) -> Self {
        Self::of(self.value + other.value, self.term + other.term)
    }
}

impl<T> Sub for Linear<T> {
    type Output = Self;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl<T> Neg for Linear<T> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::of(-self.value, self.term.with_factor(-self.term.factor))
    }
}

impl<T> Mul for Linear<T> {
    type Output = Self;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn mul(self, other: Self) -> Self {
        let term = self.term.times(other.value) + other.term.times(self.value);
        Self::of(self.value * other.value, term)
    }
}

impl<T> Div for Linear<T> {
    type Output = Self;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn div(self, other: Self) -> Self {
        let quotient = self.value / other.value;
        let rise = self.term + other.term.times(-quotient);
        Self::of(quotient, rise.times(1.0 / other.value))
    }
}

impl<T: Ties> Cotangent for Linear<T> {
    const ZERO: Self = Self::of(f64::ZERO, Term::CONSTANT);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn accumulate(&mut self, other: Self) {
        *self = *self + other;
    }

    fn all_finite(self) -> bool {
        self.value.is_finite() && self.term.factor.is_finite()
    }

    #[inline]
    fn has_nan(&self) -> bool {
        self.value.is_nan()
    }
}

impl<T: Ties> Number for Linear<T> {
    type Perturbation = Term;
    const UNPERTURBED: Term = Term::CONSTANT;
    type IfPerturbed<U: Copy + 'static> = (U,);
    const WORDS: usize = 3;
    const LEANS: bool = T::BY_DIRECTION;
    const HAS_PLANES: bool = false;
    const MAY_GIVE_UP: bool = true;

    #[inline]
    fn join(value: f64, term: Term) -> Self {
        Self::of(value, term)
    }

    /// `direction` is the number of an input, from 1.
    #[inline]
    fn entering(direction: f64) -> Term {
        Term::input(direction)
    }

    #[inline]
    fn leaving(self, _: usize) -> f64 {
        linearisation::ticket(self.term)
    }

    #[inline]
    fn leaving_all(numbers: impl Iterator<Item = Self>, _: usize) -> impl Iterator<Item = f64> {
        linearisation::tickets(numbers.map(|number| number.term)).map(f64::from)
    }

    #[inline]
    fn perturbation(self) -> Term {
        self.term
    }

    #[inline]
    fn value(self) -> f64 {
        self.value
    }

    #[inline]
    fn word(self, index: usize) -> f64 {
        match index {
            0 => self.value,
            1 => self.term.factor,
            _ => self.term.node_word(),
        }
    }

    #[inline]
    fn from_words(word: &impl Fn(usize) -> f64, first: usize) -> Self {
        let value = word(first);
        Self::of(value, Term::from_words(word(first + 1), word(first + 2)))
    }

    /// It has no direction, so whoever sees a tie broken can trust only the structure of the run.
    #[inline]
    fn lean(self) -> f64 {
        if T::BY_DIRECTION && !self.term.is_constant() {
            count_broken_tie();
        }
        0.0
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scale(self, partial: Self) -> Self {
        Self::of(self.value.scale(partial.value), (self * partial).term)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn select(self, partial: Self) -> Self {
        Self::of(self.value.select(partial.value), (self * partial).term)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lift_varying<R: Rule<K>, const K: usize>(
        value: f64,
        operands: [Self; K],
        varying: u8,
    ) -> Self {
        let (mut values, mut sum) = ([0.0; K], Term::CONSTANT);
        for index in 0..K {
            values[index] = operands[index].value;
        }
        // An iterator would keep the operands in memory, in a long function.
        for index in 0..K {
            let term = operands[index].term;
            if varying >> index & 1 == 0 {
                continue;
            }
            let partial = match T::BY_DIRECTION && R::HAS_KINK {
                true => R::partial(index, operands, Self::constant(value)).value,
                false => R::partial(index, values, value),
            };
            if T::BY_DIRECTION && is_pole::<R, K>(value, partial) && !term.is_constant() {
                count_broken_tie();
            }
            let (step, partial) =
                factors::<R, f64, K>(index, values, value, (term.factor, partial));
            sum = sum
                + match R::HAS_UNIT_PARTIALS {
                    true => term.with_factor(step * partial),
                    false => term.with_factor(step).times(partial),
                };
        }
        Self::of(value, sum)
    }
}
