//! A number and its derivatives along several directions, for the columns of a Jacobian.
//!
//! Matrix rules, `jvp` rules and calls through traits or stored closures carry only one direction.
//! Each says so with [`one_direction`], and a Jacobian whose first column met none goes on in
//! bundles.

use std::array::from_fn;
use std::cell::Cell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::dual::is_spoilt;
use super::range::lost_degree;
use super::{Cotangent, Dual, Mode, Number, Rule};

const WIDTH: usize = 4;

thread_local! {
    static NARROW_STEPS: Cell<u64> = const { Cell::new(0) };
}

/// Marks a step that cannot run on a [`Bundle`].
#[inline]
pub fn one_direction<M: Mode>() {
    assert!(
        M::Number::DIRECTIONS == 1,
        "a Jacobian differentiates its function several times, but the runs took different paths"
    );
    if !M::RECORDS {
        NARROW_STEPS.set(NARROW_STEPS.get().wrapping_add(1));
    }
}

/// Changes whenever forward mode on this thread passes a call of [`one_direction`].
pub fn narrow_steps() -> u64 {
    NARROW_STEPS.get()
}

#[derive(Clone, Copy, Debug)]
pub struct Bundle {
    value: f64,
    slopes: [f64; WIDTH],
}

impl Bundle {
    /// Applies `operation` along each direction.
    #[inline(always)]
    fn each(self, other: Self, operation: impl Fn(Dual<f64>, Dual<f64>) -> Dual<f64>) -> Self {
        let along = |of: Self, lane: usize| Dual::new(of.value, of.slopes[lane]);
        let results: [_; WIDTH] = from_fn(|lane| operation(along(self, lane), along(other, lane)));
        Self::join(results[0].base, results.map(|result| result.slope))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait for Bundle {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                self.each(other, Dual::$method)
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Bundle {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::join(-self.value, self.slopes.map(Neg::neg))
    }
}

impl Cotangent for Bundle {
    const ZERO: Self = Self {
        value: f64::ZERO,
        slopes: Self::UNPERTURBED,
    };

    #[inline]
    fn accumulate(&mut self, other: Self) {
        *self = *self + other;
    }

    fn all_finite(self) -> bool {
        self.value.is_finite() && self.slopes.all_finite()
    }
}

impl Number for Bundle {
    type Perturbation = [f64; WIDTH];
    const UNPERTURBED: [f64; WIDTH] = Cotangent::ZERO;
    const WORDS: usize = 1 + WIDTH;
    const DIRECTIONS: usize = WIDTH;

    #[inline]
    fn join(value: f64, slopes: [f64; WIDTH]) -> Self {
        Self { value, slopes }
    }

    /// Its directions are axes, so `direction` is the number of the one that this float is, from 1.
    #[inline]
    fn entering(direction: f64) -> [f64; WIDTH] {
        from_fn(|lane| f64::from(direction == (lane + 1) as f64))
    }

    #[inline]
    fn perturbation(self) -> [f64; WIDTH] {
        self.slopes
    }

    #[inline]
    fn value(self) -> f64 {
        self.value
    }

    #[inline]
    fn word(self, index: usize) -> f64 {
        index
            .checked_sub(1)
            .map_or(self.value, |lane| self.slopes[lane])
    }

    #[inline]
    fn from_words(word: &impl Fn(usize) -> f64, first: usize) -> Self {
        Self::join(word(first), from_fn(|lane| word(first + 1 + lane)))
    }

    #[inline]
    fn scale(self, partial: Self) -> Self {
        self.each(partial, Dual::scale)
    }

    #[inline]
    fn select(self, partial: Self) -> Self {
        self.each(partial, Dual::select)
    }

    #[inline]
    fn may_hold_nan(self) -> bool {
        let [a, b, c, d] = self.slopes;
        (self.value + ((a + c) + (b + d))).is_nan()
    }

    #[inline(always)]
    fn lift_varying<R: Rule<K>, const K: usize>(
        value: f64,
        mut operands: [Self; K],
        varying: u8,
    ) -> Self {
        let values = operands.map(|operand| operand.value);
        let mut partials = [None; K];
        for (index, partial) in partials.iter_mut().enumerate() {
            *partial = (varying >> index & 1 == 1).then(|| R::partial(index, values, value));
            if let Some(plain) = *partial
                && let Some(degree) = lost_degree::<R, K>(index, values, value, plain)
            {
                operands[index].slopes = operands[index].slopes.map(|step| step / values[index]);
                *partial = Some(degree * value);
            }
        }
        let mut slopes = weighted(&operands, &partials, f64::mul);
        if !R::HAS_UNIT_PARTIALS && is_spoilt(Self::join(f64::ZERO, slopes)) {
            slopes = weighted(&operands, &partials, f64::select);
        }
        Self::join(value, slopes)
    }
}

/// The sum of the slopes times the partials, where there are any.
#[inline(always)]
fn weighted<const K: usize>(
    operands: &[Bundle; K],
    partials: &[Option<f64>; K],
    times: impl Fn(f64, f64) -> f64,
) -> [f64; WIDTH] {
    let mut sums = Bundle::UNPERTURBED;
    for index in 0..K {
        if let Some(partial) = partials[index] {
            for (lane, sum) in sums.iter_mut().enumerate() {
                *sum += times(operands[index].slopes[lane], partial);
            }
        }
    }
    sums
}
