//! Arithmetic and the methods of `f64` and `f32`.

mod arithmetic;
mod declare;
mod discrete;
mod known_real;
mod methods;
#[cfg(feature = "num-traits")]
mod num_traits;
mod partials;

pub(crate) use declare::scalar_rules;
#[cfg(feature = "num-complex")]
pub use discrete::{Decided, decided};
pub use discrete::{DoubleBits, FloatComparisons, FloatQuestions, SingleBits};
pub use known_real::KnownReal;
pub use methods::{FloatRules, FloatSpecialCases, on_numbers, rule};
#[cfg(feature = "_matrices")]
pub use methods::{Inverted, Powered, Turned};
#[cfg(feature = "num-traits")]
pub use num_traits::NumTraitsRules;

use crate::number::{Mode, Number, Rule, factors};
use crate::protocol::{Pace, Pullback, only_computes};
use crate::shadow::{Real, Scalar};
use crate::workspace::Workspace;

/// The pullback of a scalar function: one partial for each operand.
#[derive(Clone, Copy)]
pub struct Partials<N, const K: usize>(pub [N; K]);

macro_rules! partials {
    ($($count:literal: $($index:literal $number:ident)*;)*) => {$(
        impl<N: Number> Pullback for Partials<N, $count> {
            type Seed = N;
            type Inputs = ($($number,)*);
            only_computes!(; N: [0, 0, $count]);

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn pull_at(self, _: &Workspace, seed: N, pace: Pace) -> Self::Inputs {
                ($(pace.select(seed, self.0[$index]),)*)
            }
        }
    )*};
}
partials!(1: 0 N; 2: 0 N 1 N; 3: 0 N 1 N 2 N;);

/// The twin of a scalar function with rule `R`, once its plain `value` is known.
#[inline]
pub fn linearise<R: Rule<K>, T: Scalar, M: Mode, const K: usize>(
    value: T,
    operands: [M::Number; K],
) -> (T, Real<M>, Partials<M::Number, K>) {
    let result = M::Number::lift::<R, K>(value.wide(), operands);
    let mut partials = operands;
    for (index, partial) in partials.iter_mut().enumerate() {
        *partial = R::partial(index, operands, result);
    }
    (value, Real::of(result), Partials(partials))
}

/// The pullback of a function of two floats. It keeps two factors of each partial, which may be out
/// of range.
#[derive(Clone, Copy)]
pub struct Ranged<N>([(N, N); 2]);

impl<N: Number> Pullback for Ranged<N> {
    type Seed = N;
    type Inputs = (N, N);
    only_computes!(; N: [2, 0, 2]);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, _: &Workspace, seed: N, pace: Pace) -> (N, N) {
        let [(a, b), (c, d)] = self.0;
        (
            pace.select(pace.times(seed, a), b),
            pace.select(pace.times(seed, c), d),
        )
    }
}

/// [`linearise`] for such a function.
#[inline]
pub fn linearise_in_range<R: Rule<2>, T: Scalar, M: Mode>(
    value: T,
    operands: [M::Number; 2],
) -> (T, Real<M>, Ranged<M::Number>) {
    let (value, shadow, Partials([by_first, by_second])) = linearise::<R, T, M, 2>(value, operands);
    let (result, one) = (shadow.number(&value), M::Number::constant(1.0));
    let pairs = [
        factors::<R, _, 2>(0, operands, result, (one, by_first)),
        factors::<R, _, 2>(1, operands, result, (one, by_second)),
    ];
    (value, shadow, Ranged(pairs))
}
