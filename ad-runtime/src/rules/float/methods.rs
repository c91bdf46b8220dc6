//! The derivative of each float method. A new one needs a line in the table at the bottom.

use std::f64::consts::{LN_2, LN_10, PI};

use ad_macros::rules;

use super::partials::{
    angle_degrees, c, clamping, direction, inverse, over_squares, share, signing,
};
use super::{Partials, Ranged, linearise, linearise_in_range, scalar_rules};
use crate::inlined;
use crate::number::Draw::{Fresh, Opposite};
use crate::number::{Cotangent, Mode, Number, Rule, factors, side};
use crate::protocol::{Call, Ignored, Nothing, Pace, Pullback, only_computes};
use crate::shadow::{Float, Inert, Lost, Real};
use crate::workspace::Workspace;

/// Declares the rule and the twin of each method, and a function of the same name on numbers.
macro_rules! float_methods {
    ($(
        $name:ident($x:ident $(, $more:ident)*) -> $y:pat_param, [$($partial:expr),+]
        $(, $property:ident)? $(where degrees = $degrees:expr)?;
    )*) => {
        /// One type for each function, named as it is.
        pub mod rule {
            use super::*;

            scalar_rules! {
                add(a, b) -> _ = a + b, [c(1.0), c(1.0)], HAS_UNIT_PARTIALS;
                sub(a, b) -> _ = a - b, [c(1.0), c(-1.0)], HAS_UNIT_PARTIALS;
                mul(a, b) -> _ = a * b, [b, a], IS_PRODUCT;
                div(a, b) -> y = a / b, [inverse(b), -y / b], IS_QUOTIENT
                    where degrees = [None, Some(-1.0)];
                rem(a, b) -> y = a % b, [c(1.0), c(((y.value() - a.value()) / b.value()).round())];
                fdim(a, b) -> _ = (a - b).max(0.0), [
                    share(a, b, f64::gt, Fresh), -share(a, b, f64::gt, Fresh)
                ], HAS_KINK;
                neg(x) -> _ = -x, [c(-1.0)], HAS_UNIT_PARTIALS;
                powi(x, n) -> _ = x.powi(n as i32), [
                    if n.value() == 0.0 { c(0.0) } else {
                        n * N::apply::<powi, 2>([x, n - c(1.0)])
                    },
                    c(0.0)
                ], IS_INTEGER_POWER where degrees = [(n < 0.0).then_some(n), None];
                // As `RealField::clamp`, which returns where the bounds are crossed or NaN.
                clamp(
                    x, low, high
                ) -> _ = if x < low { low } else if x > high { high } else { x }, [
                    clamping(0, x, low, high), clamping(1, x, low, high), clamping(2, x, low, high)
                ], HAS_KINK;
                recip(x) -> y = x.recip(), [-y * y] where degrees = [Some(-1.0)];
                $(
                    $name($x $(, $more)*) -> $y = $x.$name($($more),*), [$($partial),+]
                    $(, $property)? $(where degrees = $degrees)?;
                )*
            }
        }

        /// The same functions on numbers, for writing partials.
        pub mod on_numbers {
            use super::{Number, rule};

            pub use super::super::partials::inverse as recip;

            $(
                #[inline]
                pub fn $name<N: Number>($x: N $(, $more: N)*) -> N {
                    N::apply::<rule::$name, _>([$x $(, $more)*])
                }
            )*
        }

        #[rules(FloatRules)]
        impl<T: Float> T {$(
            fn $name<M: Mode>(
                &self,
                $($more: T,)*
                call: Call<M, (Real<M>, $(per_operand!($more Real<M>),)*)>,
            ) -> (
                T, Real<M>, linearised!($name, [stringify!($x) $(, stringify!($more))*].len())
            ) {
                let operands = [*self $(, $more)*];
                let shadows: [Real<M>; _] = call.shadows.into();
                let value = T::__evaluate(
                    operands,
                    |[$x $(, $more)*]| $x.$name($($more),*),
                    |[$x $(, $more)*]| $x.$name($($more),*),
                );
                let numbers = inlined::from_fn(|index| shadows[index].number(&operands[index]));
                linearised!($name(value, numbers))
            }
        )*}
    };
}

/// The type of a method's pullback, or the call that makes its twin.
macro_rules! linearised {
    (powf $($rest:tt)*) => { linearised!(@in_range powf $($rest)*) };
    (atan2 $($rest:tt)*) => { linearised!(@in_range atan2 $($rest)*) };
    (@in_range $name:ident, $count:expr) => { Ranged<M::Number> };
    (@in_range $name:ident $arguments:tt) => { linearise_in_range::<rule::$name, T, M> $arguments };
    ($name:ident, $count:expr) => { Partials<M::Number, { $count }> };
    ($name:ident $arguments:tt) => { linearise::<rule::$name, T, M, _> $arguments };
}

macro_rules! per_operand {
    ($operand:ident $type:ty) => {
        $type
    };
}

/// The pullback of `sin_cos`.
#[derive(Clone, Copy)]
pub struct Turned<N>(N, N);

impl<N: Number> Pullback for Turned<N> {
    type Seed = (N, N);
    type Inputs = (N,);
    only_computes!(; N: [0, 2, 0]);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, _: &Workspace, seed: (N, N), pace: Pace) -> (N,) {
        (pace.scale(seed.0, self.1) - pace.scale(seed.1, self.0),)
    }
}

/// The pullback of `powi`, whose exponent has no cotangent. It keeps two factors of the partial,
/// which may be out of range.
#[derive(Clone, Copy)]
pub struct Powered<N>(N, N);

impl<N: Number> Pullback for Powered<N> {
    type Seed = N;
    type Inputs = (N, ());
    only_computes!(; N: [1, 0, 1]);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, _: &Workspace, seed: N, pace: Pace) -> (N, ()) {
        (
            pace.select(pace.times(seed, self.0), self.1),
            Cotangent::ZERO,
        )
    }
}

/// The pullback of `recip`. It keeps the result, whose square may be out of range.
#[derive(Clone, Copy)]
pub struct Inverted<N>(N);

impl<N: Number> Pullback for Inverted<N> {
    type Seed = N;
    type Inputs = (N,);
    only_computes!(; N: [0, 0, 2]);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, _: &Workspace, seed: N, pace: Pace) -> (N,) {
        (-pace.select(pace.select(seed, self.0), self.0),)
    }
}

/// The twin of `recip`.
#[inline]
pub fn invert<T: Float, M: Mode>(x: T, shadow: Real<M>) -> (T, Real<M>, Inverted<M::Number>) {
    let value = T::__evaluate([x], |[x]| x.recip(), |[x]| x.recip());
    let result = M::Number::lift::<rule::recip, 1>(value.wide(), [shadow.number(&x)]);
    (value, Real::of(result), Inverted(result))
}

/// The methods that the table cannot describe.
#[rules(FloatSpecialCases)]
impl<T: Float> T {
    fn powi<M: Mode>(
        &self,
        n: i32,
        call: Call<M, (Real<M>, Inert)>,
    ) -> (T, Real<M>, Powered<M::Number>) {
        let value = T::__evaluate([*self], |[x]| x.powi(n), |[x]| x.powi(n));
        let operands = [call.shadows.0.number(self), c(n.into())];
        let (value, shadow, Partials([slope, _])) =
            linearise::<rule::powi, T, M, 2>(value, operands);
        let (first, second) =
            factors::<rule::powi, _, 2>(0, operands, shadow.number(&value), (c(1.0), slope));
        (value, shadow, Powered(first, second))
    }

    fn clamp<M: Mode>(
        &self,
        low: T,
        high: T,
        call: Call<M, (Real<M>, Real<M>, Real<M>)>,
    ) -> (T, Real<M>, Partials<M::Number, 3>) {
        let (x, lower, upper) = call.shadows;
        let numbers = [x.number(self), lower.number(&low), upper.number(&high)];
        let value = <rule::clamp as Rule<3>>::value(inlined::map(numbers, Number::value));
        linearise::<rule::clamp, T, M, 3>(T::__narrow(value), numbers)
    }

    fn recip<M: Mode>(&self, call: Call<M, (Real<M>,)>) -> (T, Real<M>, Inverted<M::Number>) {
        invert(*self, call.shadows.0)
    }

    fn sin_cos<M: Mode>(
        &self,
        call: Call<M, (Real<M>,)>,
    ) -> ((T, T), (Real<M>, Real<M>), Turned<M::Number>) {
        let x = [call.shadows.0.number(self)];
        let sine = T::__evaluate([*self], |[x]| x.sin(), |[x]| x.sin());
        let cosine = T::__evaluate([*self], |[x]| x.cos(), |[x]| x.cos());
        let numbers = (
            M::Number::lift::<rule::sin, 1>(sine.wide(), x),
            M::Number::lift::<rule::cos, 1>(cosine.wide(), x),
        );
        (
            (sine, cosine),
            (Real::of(numbers.0), Real::of(numbers.1)),
            Turned(numbers.0, numbers.1),
        )
    }

    fn to_string<M: Mode>(&self, _: Call<M, (Ignored,)>) -> (String, Lost, Nothing<(), ((),)>)
    where
        T: ToString,
    {
        (self.to_string(), Lost, Nothing::NEW)
    }
}

use on_numbers as n;

float_methods! {
    sin(x) -> _, [n::cos(x)], HAS_BOUNDED_PARTIALS;
    cos(x) -> _, [-n::sin(x)], HAS_BOUNDED_PARTIALS;
    tan(x) -> y, [c::<N>(1.0) + y * y];
    asin(x) -> _, [inverse(n::sqrt((c::<N>(1.0) - x) * (c::<N>(1.0) + x)))];
    acos(x) -> _, [-inverse(n::sqrt((c::<N>(1.0) - x) * (c::<N>(1.0) + x)))];
    atan(x) -> _, [inverse(c::<N>(1.0) + x * x)] where degrees = [angle_degrees(x, 1.0)[0]];
    atan2(a, b) -> _, [over_squares(b, [a, b]), -over_squares(a, [a, b])]
        where degrees = angle_degrees(a, b);
    sinh(x) -> _, [n::cosh(x)];
    cosh(x) -> _, [n::sinh(x)];
    // Far out, `1 - y * y` has no digits left.
    tanh(x) -> y, [if x.value().abs() < 4.0 {
        c::<N>(1.0) - y * y
    } else {
        let decay = n::exp(c::<N>(-2.0) * n::abs(x));
        c::<N>(4.0) * decay / ((c::<N>(1.0) + decay) * (c::<N>(1.0) + decay))
    }];
    asinh(x) -> _, [inverse(n::hypot(x, c(1.0)))];
    acosh(x) -> _, [inverse(n::sqrt(x - c(1.0)) * n::sqrt(x + c(1.0)))];
    atanh(x) -> _, [inverse((c::<N>(1.0) - x) * (c::<N>(1.0) + x))];
    exp(x) -> y, [y];
    exp2(x) -> y, [y * c(LN_2)];
    exp_m1(x) -> y, [if x.value() > -1.0 { y + c(1.0) } else { n::exp(x) }];
    ln(x) -> _, [inverse(x)];
    ln_1p(x) -> _, [inverse(c::<N>(1.0) + x)];
    log2(x) -> _, [inverse(x * c(LN_2))];
    log10(x) -> _, [inverse(x * c(LN_10))];
    log(x, base) -> y, [inverse(x * n::ln(base)), -y / (base * n::ln(base))];
    // Adding zero turns the root of -0.0 into 0.0.
    sqrt(x) -> y, [c::<N>(0.5) / (y + c(0.0))], IS_SQUARE_ROOT;
    cbrt(x) -> y, [inverse(c::<N>(3.0) * y * y)];
    hypot(a, b) -> y, [direction(a, b, y), direction(b, a, y)], HAS_KINK;
    powf(x, p) -> y, [
        if p.is_zero() { c(0.0) } else { p.select(n::powf(x, p - c(1.0))) },
        if x.value() == 0.0 { c(0.0) } else { y.scale(n::ln(x)) }
    ], IS_POWER where degrees = [Some(p), None];
    mul_add(a, b, addend) -> _, [b, a, c(1.0)];
    abs(x) -> _, [c(side(x))], HAS_KINK;
    copysign(x, model) -> _, [signing(x, model), c(0.0)], HAS_KINK;
    max(a, b) -> _, [share(a, b, f64::gt, Fresh), share(b, a, f64::gt, Opposite)], HAS_KINK;
    min(a, b) -> _, [share(a, b, f64::lt, Fresh), share(b, a, f64::lt, Opposite)], HAS_KINK;
    midpoint(a, b) -> _, [c(0.5), c(0.5)];
    rem_euclid(a, b) -> y, [c(1.0), c(((y.value() - a.value()) / b.value()).round())];
    div_euclid(a, b) -> _, [c(0.0), c(0.0)];
    fract(x) -> _, [c(1.0)];
    floor(x) -> _, [c(0.0)];
    ceil(x) -> _, [c(0.0)];
    round(x) -> _, [c(0.0)];
    round_ties_even(x) -> _, [c(0.0)];
    trunc(x) -> _, [c(0.0)];
    signum(x) -> _, [c(0.0)];
    next_up(x) -> _, [c(1.0)];
    next_down(x) -> _, [c(1.0)];
    to_degrees(x) -> _, [c(180.0 / PI)];
    to_radians(x) -> _, [c(PI / 180.0)];
}
