//! A number and its derivatives along several directions, for the columns of a dense matrix.
//!
//! Each lane is what a [`Dual`] would hold. A product needs care only where a zero may meet an
//! infinity, and the scalar factor alone can rule that out, so one test serves all the lanes.
//!
//! For a Jacobian, the user's own `*`, `/`, `sin` and `cos` do without even that. They may then give
//! NaN in place of zero, so whoever finds a NaN in the result turns to single directions.

use std::marker::PhantomData;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::range::lost_degree;
use super::ties::{ByConvention, Draw, Ties, count_broken_tie, count_still_tie, is_pole};
use super::{Cotangent, Dual, Mode, Number, Rule};
use crate::inlined;

/// Whether this processor runs bundles. One that is too old for AVX2 takes single directions.
#[inline]
pub fn carries_bundles() -> bool {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    return is_x86_feature_detected!("avx2");
    #[cfg(not(all(target_arch = "x86_64", not(debug_assertions))))]
    true
}

/// Calls `run`, with wide vector instructions if `M` has bundles, which the processor must carry.
///
/// They hold for as much as is inlined, so a large twin asks again. There is no second copy for
/// other processors.
#[inline(always)]
#[allow(clippy::extra_unused_type_parameters, reason = "only some builds ask")]
pub fn on_vectors<M: Mode, T>(run: impl FnOnce() -> T) -> T {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    if const { M::Number::DIRECTIONS > 1 } {
        assert!(carries_bundles());
        // SAFETY: the processor has the instructions.
        return unsafe { on_avx2(run) };
    }
    run()
}

/// Calls `run` with AVX2, if the processor has it.
#[inline(always)]
pub fn on_wide_vectors<T>(run: impl FnOnce() -> T) -> T {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has the instructions.
        return unsafe { on_avx2(run) };
    }
    run()
}

#[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
#[target_feature(enable = "avx2")]
fn on_avx2<T>(run: impl FnOnce() -> T) -> T {
    run()
}

#[derive(Clone, Copy, Debug)]
pub struct Bundle<const W: usize, T = ByConvention> {
    value: f64,
    slopes: [f64; W],
    ties: PhantomData<T>,
}

/// Whether it is finite and not zero, so that a product with it needs no care.
#[inline(always)]
fn is_ordinary(factor: f64) -> bool {
    (factor.to_bits() << 1).wrapping_sub(1) < (f64::INFINITY.to_bits() << 1) - 1
}

/// A loop that every build unrolls, which `from_fn` is not.
#[inline(always)]
fn lanes<const W: usize>(lane: impl Fn(usize) -> f64) -> [f64; W] {
    let (mut lanes, mut index) = ([0.0; W], 0);
    while index < W {
        lanes[index] = lane(index);
        index += 1;
    }
    lanes
}

/// Each slope times `partial`, where a zero on either side gives zero.
#[inline(always)]
fn selected<const W: usize>(slopes: [f64; W], partial: f64) -> [f64; W] {
    if is_ordinary(partial) {
        return lanes(|lane| slopes[lane] * partial);
    }
    std::hint::cold_path();
    lanes(|lane| match slopes[lane] == 0.0 || partial == 0.0 {
        true => 0.0,
        false => slopes[lane] * partial,
    })
}

impl<const W: usize, T: Ties> Bundle<W, T> {
    #[inline(always)]
    const fn of(value: f64, slopes: [f64; W]) -> Self {
        Self {
            value,
            slopes,
            ties: PhantomData,
        }
    }

    #[inline(always)]
    fn plain_product(self, other: Self) -> Self {
        let slope = |lane: usize| self.slopes[lane] * other.value + other.slopes[lane] * self.value;
        Self::of(self.value * other.value, lanes(slope))
    }

    /// Applies `operation` along each direction.
    #[cold]
    #[inline(never)]
    fn each(self, other: Self, operation: fn(Dual<f64>, Dual<f64>) -> Dual<f64>) -> Self {
        let along = |of: Self, lane: usize| Dual::new(of.value, of.slopes[lane]);
        let results: [_; W] =
            inlined::from_fn(|lane| operation(along(self, lane), along(other, lane)));
        Self::of(
            results[0].base,
            inlined::map(results, |result| result.slope),
        )
    }
}

impl<const W: usize, T: Ties> Add for Bundle<W, T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let slopes = lanes(|lane| self.slopes[lane] + other.slopes[lane]);
        Self::of(self.value + other.value, slopes)
    }
}

impl<const W: usize, T: Ties> Sub for Bundle<W, T> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        let slopes = lanes(|lane| self.slopes[lane] - other.slopes[lane]);
        Self::of(self.value - other.value, slopes)
    }
}

impl<const W: usize, T: Ties> Neg for Bundle<W, T> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::of(-self.value, lanes(|lane| -self.slopes[lane]))
    }
}

impl<const W: usize, T: Ties> Mul for Bundle<W, T> {
    type Output = Self;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn mul(self, other: Self) -> Self {
        if (self.value * other.value).is_finite() {
            return self.plain_product(other);
        }
        std::hint::cold_path();
        let term = |of: Self, lane: usize, factor| of.slopes[lane].scale(factor);
        let slopes = lanes(|lane| term(self, lane, other.value) + term(other, lane, self.value));
        Self::of(self.value * other.value, slopes)
    }
}

impl<const W: usize, T: Ties> Div for Bundle<W, T> {
    type Output = Self;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn div(self, other: Self) -> Self {
        let quotient = self.value / other.value;
        let fall = selected(other.slopes, quotient);
        let rise = lanes(|lane| self.slopes[lane] - fall[lane]);
        Self::of(quotient, selected(rise, 1.0 / other.value))
    }
}

impl<const W: usize, T: Ties> Cotangent for Bundle<W, T> {
    const ZERO: Self = Self::of(f64::ZERO, Cotangent::ZERO);

    #[inline(always)]
    fn accumulate(&mut self, other: Self) {
        *self = *self + other;
    }

    fn all_finite(self) -> bool {
        self.value.is_finite() && self.slopes.all_finite()
    }

    #[inline(always)]
    fn has_nan(&self) -> bool {
        let any = |found, slope: f64| found | slope.is_nan();
        self.slopes.into_iter().fold(self.value.is_nan(), any)
    }
}

impl<const W: usize, T: Ties> Number for Bundle<W, T> {
    type Perturbation = [f64; W];
    const UNPERTURBED: [f64; W] = Cotangent::ZERO;
    type IfPerturbed<U: Copy + 'static> = (U,);
    const WORDS: usize = 1 + W;
    const DIRECTIONS: usize = W;
    const LEANS: bool = T::BY_DIRECTION;

    #[inline(always)]
    fn join(value: f64, slopes: [f64; W]) -> Self {
        Self::of(value, slopes)
    }

    /// Its directions are axes, so `direction` is the number of the one that this float is, from 1.
    #[inline]
    fn entering(direction: f64) -> [f64; W] {
        lanes(|lane| f64::from(direction == (lane + 1) as f64))
    }

    #[inline(always)]
    fn perturbation(self) -> [f64; W] {
        self.slopes
    }

    #[inline(always)]
    fn value(self) -> f64 {
        self.value
    }

    /// Each lane would take its own side, so whoever sees a tie broken must discard the run.
    #[inline]
    fn lean(self) -> f64 {
        if T::BY_DIRECTION && self.slopes != [0.0; W] {
            count_broken_tie();
        }
        0.0
    }

    #[inline]
    fn waver(_: Draw) -> f64 {
        if T::BY_DIRECTION {
            count_still_tie();
        }
        0.0
    }

    #[inline(always)]
    fn word(self, index: usize) -> f64 {
        match index.checked_sub(1) {
            Some(lane) => self.slopes[lane],
            None => self.value,
        }
    }

    #[inline(always)]
    fn from_words(word: &impl Fn(usize) -> f64, first: usize) -> Self {
        Self::of(word(first), lanes(|lane| word(first + 1 + lane)))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scale(self, partial: Self) -> Self {
        let product = self.plain_product(partial);
        if is_ordinary(product.value) || !product.has_nan() {
            return product;
        }
        self.each(partial, Dual::scale)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn select(self, partial: Self) -> Self {
        let product = self.plain_product(partial);
        if is_ordinary(product.value) || !product.has_nan() {
            return product;
        }
        self.each(partial, Dual::select)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lift_varying<R: Rule<K>, const K: usize>(
        value: f64,
        operands: [Self; K],
        varying: u8,
    ) -> Self {
        let (values, mut sums) = (lanes(|index| operands[index].value), Self::UNPERTURBED);
        for (index, operand) in operands.iter().enumerate() {
            if varying >> index & 1 == 0 {
                continue;
            }
            let mut slopes = operand.slopes;
            let mut partial = match T::BY_DIRECTION && R::HAS_KINK {
                true => R::partial(index, operands, Self::constant(value)).value,
                false => R::partial(index, values, value),
            };
            if let Some(degree) = lost_degree::<R, K>(index, values, value, partial) {
                slopes = lanes(|lane| slopes[lane] / values[index]);
                partial = degree * value;
            }
            if T::BY_DIRECTION && !is_ordinary(partial) {
                std::hint::cold_path();
                if is_pole::<R, K>(value, partial) {
                    count_still_tie();
                }
            }
            let is_tame = R::IS_PRODUCT || R::IS_QUOTIENT || R::HAS_BOUNDED_PARTIALS;
            let terms = match !T::BY_DIRECTION && is_tame {
                true => lanes(|lane| slopes[lane] * partial),
                false => selected(slopes, partial),
            };
            sums = lanes(|lane| sums[lane] + terms[lane]);
        }
        Self::of(value, sums)
    }
}
