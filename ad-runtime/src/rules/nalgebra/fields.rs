//! The rest of simba's scalar traits: what `ComplexField` provides, `select`, and the `simd_` names
//! that a float has for its own methods.

use ad_macros::rules;

use super::scalars::{FieldRules, nothing};
use crate::number::{Mode, Number, Rule};
use crate::protocol::{Call, Ignored, Nothing, Pace, Pullback, only_computes};
use crate::rules::float::{
    FloatRules, FloatSpecialCases, Inverted, Partials, Powered, Ranged, Turned, linearise,
    on_numbers as n, rule,
};
use crate::shadow::{Float, Inert, Outcome, Real, Shadow};
use crate::workspace::Workspace;

type Unary<T, M> = (T, Real<M>, Partials<<M as Mode>::Number, 1>);
type Binary<T, M> = (T, Real<M>, Partials<<M as Mode>::Number, 2>);
type InRange<T, M> = (T, Real<M>, Ranged<<M as Mode>::Number>);
type Ternary<T, M> = (T, Real<M>, Partials<<M as Mode>::Number, 3>);
type Pair<T, M> = ((T, T), (Real<M>, Real<M>), Forked<<M as Mode>::Number>);

/// The slope of `sinh(x) / x`, or with a `sign` of -1 that of `sin(x) / x`. Near zero their
/// quotients cancel, so this sums the series of `2k sign^k x^(2k - 1) / (2k + 1)!`.
fn cardinal_slope<N: Number>(x: N, sign: f64) -> N {
    let step = N::constant(sign) * x * x;
    let series = (1..12).rev().fold(N::constant(1.0), |rest, k| {
        let ratio = 1.0 / f64::from(2 * k * (2 * k + 3));
        N::constant(1.0) + N::constant(ratio) * step * rest
    });
    N::constant(sign / 3.0) * x * series
}

crate::rules::float::scalar_rules! {
    sinc(x) -> y = if x == 0.0 { 1.0 } else { x.sin() / x },
        [if x.value().abs() < 1.0 { cardinal_slope(x, -1.0) } else { (n::cos(x) - y) / x }];
    sinhc(x) -> y = if x == 0.0 { 1.0 } else { x.sinh() / x },
        [if x.value().abs() < 1.0 { cardinal_slope(x, 1.0) } else { (n::cosh(x) - y) / x }];
    cosc(x) -> y = if x == 0.0 { 1.0 } else { x.cos() / x }, [-(n::sin(x) + y) / x];
    coshc(x) -> y = if x == 0.0 { 1.0 } else { x.cosh() / x }, [(n::sinh(x) - y) / x];
}

/// The pullback of a function from one float to two.
#[derive(Clone, Copy)]
pub struct Forked<N>([Partials<N, 1>; 2]);

impl<N: Number> Pullback for Forked<N> {
    type Seed = (N, N);
    type Inputs = (N,);
    only_computes!(; N: [0, 0, 2]);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, ws: &Workspace, seed: (N, N), pace: Pace) -> (N,) {
        (self.0[0].pull_at(ws, seed.0, pace).0 + self.0[1].pull_at(ws, seed.1, pace).0,)
    }
}

#[derive(Clone, Copy)]
pub struct IfSome<N>(Option<Partials<N, 1>>);

impl<N: Number> Pullback for IfSome<N> {
    type Seed = (N, ());
    type Inputs = (N,);
    only_computes!(; N: [0, 0, 1]);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, ws: &Workspace, (seed, ()): (N, ()), pace: Pace) -> (N,) {
        self.0
            .map_or((N::ZERO,), |slope| slope.pull_at(ws, seed, pace))
    }
}

/// Sends the seed of `select` to the operand that it chose.
#[derive(Clone, Copy)]
pub struct Selected<N>(bool, std::marker::PhantomData<N>);

impl<N: Number> Pullback for Selected<N> {
    type Seed = N;
    type Inputs = (N, (), N);
    only_computes!();

    #[inline]
    fn pull(self, _: &Workspace, seed: N) -> (N, (), N) {
        match self.0 {
            true => (seed, (), N::ZERO),
            false => (N::ZERO, (), seed),
        }
    }
}

#[inline]
fn unary<R: Rule<1>, T: Float, M: Mode>(value: T, x: T, call: &Call<M, (Real<M>,)>) -> Unary<T, M> {
    linearise::<R, T, M, 1>(value, [call.shadows.0.number(&x)])
}

#[inline]
fn pair<T, M: Mode>(a: Unary<T, M>, b: Unary<T, M>) -> Pair<T, M> {
    ((a.0, b.0), (a.1, b.1), Forked([a.2, b.2]))
}

#[inline]
fn again<M: Mode>(call: &Call<M, (Real<M>,)>) -> Call<M, (Real<M>,)> {
    Call {
        cx: call.cx,
        shadows: call.shadows,
    }
}

macro_rules! cardinals {
    ($($name:ident $numerator:ident),*) => {
        #[rules(CardinalRules)]
        impl<T: Float> T {$(
            fn $name<M: Mode>(&self, call: Call<M, (Real<M>,)>) -> Unary<T, M> {
                let single = |[x]: [f32; 1]| if x == 0.0 { 1.0 } else { x.$numerator() / x };
                unary::<$name, T, M>(T::__evaluate([*self], $name::value, single), *self, &call)
            }
        )*}
    };
}
cardinals!(sinc sin, sinhc sinh, cosc cos, coshc cosh);

#[rules(ProvidedFieldRules)]
impl<T: Float> T {
    fn argument<M: Mode>(&self, call: Call<M, (Real<M>,)>) -> Unary<T, M> {
        let angle = if self.wide() >= 0.0 {
            0.0
        } else {
            std::f64::consts::PI
        };
        unary::<nothing, T, M>(T::__narrow(angle), *self, &call)
    }

    fn to_polar<M: Mode>(&self, call: Call<M, (Real<M>,)>) -> Pair<T, M> {
        pair(
            self._derivative_of_modulus(again(&call)),
            self._derivative_of_argument(call),
        )
    }

    fn to_exp<M: Mode>(&self, call: Call<M, (Real<M>,)>) -> Pair<T, M> {
        let sign = if self.wide() >= 0.0 { 1.0 } else { -1.0 };
        let size = unary::<rule::abs, T, M>(T::__narrow(sign * self.wide()), *self, &call);
        pair(
            size,
            unary::<nothing, T, M>(T::__narrow(sign), *self, &call),
        )
    }

    fn sinh_cosh<M: Mode>(&self, call: Call<M, (Real<M>,)>) -> Pair<T, M> {
        pair(
            self._derivative_of_sinh(again(&call)),
            self._derivative_of_cosh(call),
        )
    }

    fn powc<M: Mode>(&self, power: T, call: Call<M, (Real<M>, Real<M>)>) -> InRange<T, M> {
        self._derivative_of_powf(power, call)
    }

    fn try_sqrt<M: Mode>(
        &self,
        call: Call<M, (Real<M>,)>,
    ) -> (Option<T>, Outcome<Real<M>>, IfSome<M::Number>) {
        if self.wide() >= 0.0 {
            let (root, shadow, slope) = self._derivative_of_sqrt(call);
            return (Some(root), Outcome::success(shadow), IfSome(Some(slope)));
        }
        (None, Outcome::CONSTANT, IfSome(None))
    }

    fn select<M: Mode>(
        &self,
        condition: bool,
        other: T,
        call: Call<M, (Real<M>, Inert, Real<M>)>,
    ) -> (T, Real<M>, Selected<M::Number>) {
        let (value, shadow) = match condition {
            true => (*self, call.shadows.0),
            false => (other, call.shadows.2),
        };
        (value, shadow, Selected(condition, std::marker::PhantomData))
    }
}

/// Each row has a trait, the signature of its methods, and each method with the twin that it is.
macro_rules! simd {
    ($($rules:ident $parameters:tt $shadows:tt -> $result:ty: $($name:ident $twin:ident),*;)*) => {$(
        simd!(@ $rules $parameters $shadows $result: $($name $parameters $twin)*);
    )*};
    (
        @ $rules:ident $all:tt $shadows:tt $result:ty:
        $($name:ident ($($argument:ident: $type:ty),*) $twin:ident)*
    ) => {
        #[rules($rules)]
        impl<T: Float> T {$(
            fn $name<M: Mode>(&self, $($argument: $type,)* call: Call<M, $shadows>) -> $result {
                self.$twin($($argument,)* call)
            }
        )*}
    };
}

simd! {
    SimdUnary () (Real<M>,) -> Unary<T, M>:
        simd_abs _derivative_of_abs, simd_acos _derivative_of_acos,
        simd_acosh _derivative_of_acosh, simd_argument _derivative_of_argument,
        simd_asin _derivative_of_asin, simd_asinh _derivative_of_asinh,
        simd_atan _derivative_of_atan, simd_atanh _derivative_of_atanh,
        simd_cbrt _derivative_of_cbrt, simd_ceil _derivative_of_ceil,
        simd_conjugate _derivative_of_conjugate, simd_cos _derivative_of_cos,
        simd_cosc _derivative_of_cosc, simd_cosh _derivative_of_cosh,
        simd_coshc _derivative_of_coshc, simd_exp _derivative_of_exp,
        simd_exp2 _derivative_of_exp2, simd_exp_m1 _derivative_of_exp_m1,
        simd_floor _derivative_of_floor, simd_fract _derivative_of_fract,
        simd_imaginary _derivative_of_imaginary, simd_ln _derivative_of_ln,
        simd_ln_1p _derivative_of_ln_1p, simd_log10 _derivative_of_log10,
        simd_log2 _derivative_of_log2, simd_modulus _derivative_of_modulus,
        simd_modulus_squared _derivative_of_modulus_squared, simd_norm1 _derivative_of_norm1,
        simd_real _derivative_of_real, simd_round _derivative_of_round,
        simd_signum _derivative_of_signum, simd_sin _derivative_of_sin,
        simd_sinc _derivative_of_sinc, simd_sinh _derivative_of_sinh,
        simd_sinhc _derivative_of_sinhc, simd_sqrt _derivative_of_sqrt,
        simd_tan _derivative_of_tan, simd_tanh _derivative_of_tanh,
        simd_trunc _derivative_of_trunc;
    SimdBinary (a: T) (Real<M>, Real<M>) -> Binary<T, M>:
        simd_copysign _derivative_of_copysign,
        simd_hypot _derivative_of_hypot, simd_log _derivative_of_log,
        simd_scale _derivative_of_scale, simd_unscale _derivative_of_unscale;
    SimdInRange (a: T) (Real<M>, Real<M>) -> InRange<T, M>:
        simd_atan2 _derivative_of_atan2,
        simd_powc _derivative_of_powc, simd_powf _derivative_of_powf;
    SimdTernary (a: T, b: T) (Real<M>, Real<M>, Real<M>) -> Ternary<T, M>:
        simd_clamp _derivative_of_clamp, simd_mul_add _derivative_of_mul_add;
    SimdPairs () (Real<M>,) -> Pair<T, M>:
        simd_sinh_cosh _derivative_of_sinh_cosh, simd_to_exp _derivative_of_to_exp,
        simd_to_polar _derivative_of_to_polar;
    SimdPowi (power: i32) (Real<M>, Inert) -> (T, Real<M>, Powered<M::Number>):
        simd_powi _derivative_of_powi;
    SimdRecip () (Real<M>,) -> (T, Real<M>, Inverted<M::Number>):
        simd_recip _derivative_of_recip;
    SimdSinCos () (Real<M>,) -> ((T, T), (Real<M>, Real<M>), Turned<M::Number>):
        simd_sin_cos _derivative_of_sin_cos;
}

macro_rules! simd_choices {
    ($($name:ident $rule:ident $keeps:ident),*; $($question:ident $method:ident),*) => {
        #[rules(SimdChoices)]
        impl<T: Float> T {
            $(fn $name<M: Mode>(
                &self, other: T, call: Call<M, (Real<M>, Real<M>)>
            ) -> Binary<T, M> {
                let value = if self.wide().$keeps(&other.wide()) { *self } else { other };
                let operands = [call.shadows.0.number(self), call.shadows.1.number(&other)];
                linearise::<rule::$rule, T, M, 2>(value, operands)
            })*

            $(fn $question<M: Mode>(
                &self, other: T, _: Call<M, (Ignored, Ignored)>
            ) -> (bool, Inert, Nothing<(), ((), ())>) {
                (self.wide().$method(&other.wide()), Inert::CONSTANT, Nothing::NEW)
            })*
        }
    };
}
simd_choices!(
    simd_max max ge, simd_min min le;
    simd_lt lt, simd_le le, simd_gt gt, simd_ge ge, simd_eq eq, simd_ne ne
);

pub mod prelude {
    pub use super::{
        CardinalRules as _, ProvidedFieldRules as _, SimdBinary as _, SimdChoices as _,
        SimdInRange as _, SimdPairs as _, SimdPowi as _, SimdRecip as _, SimdSinCos as _,
        SimdTernary as _, SimdUnary as _,
    };
}
