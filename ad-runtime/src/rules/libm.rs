//! The functions of `libm`. It computes the values, so that they have the plain call's bits.

use std::f64::consts::LN_10;
use std::marker::PhantomData;

use super::float::{Partials, Ranged, linearise, linearise_in_range, rule, scalar_rules};
use crate::inlined;
use crate::number::{Mode, Number, Rule};
use crate::protocol::{Call, Free, Function, Ignored, Nothing, Pace, Pullback, key, only_computes};
use crate::shadow::{Inert, Real, Scalar, Shadow};
use crate::special::gamma::{digamma, ln_gamma};
use crate::special::normal::{erf, erfc};
use crate::workspace::Workspace;

scalar_rules! {
    exp10(x) -> y = libm::exp10(x), [y * N::constant(LN_10)];
    tgamma(x) -> y = libm::tgamma(x), [y * N::apply::<digamma, 1>([x])]
        where degrees = [near_zero(x, -1.0)];
    nextafter(x, towards) -> _ = libm::nextafter(x, towards), [N::constant(1.0), N::constant(0.0)];
    ldexp(x, n) -> _ = libm::ldexp(x, n as i32), [
        N::constant(libm::ldexp(1.0, n.value() as i32)), N::constant(0.0)
    ];
    jn(n, x) -> _ = libm::jn(n as i32, x), [N::constant(0.0), bessel_slope::<jn, N>(n, x)];
    yn(n, x) -> _ = libm::yn(n as i32, x), [N::constant(0.0), bessel_slope::<yn, N>(n, x)]
        where degrees = [None, near_zero(x, -n.abs())];
    j0(x) -> _ = libm::j0(x), [-N::apply::<j1, 1>([x])];
    y0(x) -> _ = libm::y0(x), [-N::apply::<y1, 1>([x])];
    j1(x) -> _ = libm::j1(x), [bessel_slope::<jn, N>(N::constant(1.0), x)];
    y1(x) -> _ = libm::y1(x), [bessel_slope::<yn, N>(N::constant(1.0), x)]
        where degrees = [near_zero(x, -1.0)];
}

/// The degree of a pole at zero, if `x` is so close that nothing else counts.
fn near_zero(x: f64, degree: f64) -> Option<f64> {
    (x.abs() < 1e-8).then_some(degree)
}

/// `max` or `min`, except that it returns an operand that is NaN.
pub struct Spreading<R>(PhantomData<R>);

impl<R: Rule<2>> Rule<2> for Spreading<R> {
    const HAS_KINK: bool = true;

    fn value([a, b]: [f64; 2]) -> f64 {
        if a.is_nan() || b.is_nan() {
            f64::NAN
        } else {
            R::value([a, b])
        }
    }

    fn partial<N: Number>(index: usize, operands: [N; 2], result: N) -> N {
        R::partial(
            if result.value().is_nan() {
                1 - index
            } else {
                index
            },
            operands,
            result,
        )
    }
}

fn bessel_slope<R: Rule<2>, N: Number>(order: N, x: N) -> N {
    let at = |step: f64| N::apply::<R, 2>([order + N::constant(step), x]);
    N::constant(0.5) * (at(-1.0) - at(1.0))
}

/// The rule of `libm::$name`, whose body sees the plain `$value` and the arguments' `$shadows`.
macro_rules! function {
    ($name:ident($($x:ident: $type:ty),+) -> $result:ty, $takes:ty => $shadow:ty, $pullback:ty,
     |$value:ident, $shadows:pat_param| $body:expr) => {
        #[diagnostic::do_not_recommend]
        impl<M: Mode> Function<{ key(stringify!($name)) }, ($($type,)+), Call<M, $takes>, $result>
            for Free {
            type Value = $result;
            type Shadow = $shadow;
            type Pullback = $pullback;
            // The modules between these are private, and may move.
            const ORIGINS: &'static [&'static str] = &["libm::"];
            const ENDING: &'static str = concat!("::", stringify!($name));

            #[inline]
            fn call(
                ($($x,)+): ($($type,)+), call: Call<M, $takes>
            ) -> ($result, $shadow, $pullback) {
                let ($value, $shadows) = (libm::$name($($x),+), call.shadows);
                $body
            }
        }
    };
}

macro_rules! real_for {
    ($operand:ident) => {
        Real<M>
    };
}

/// Functions from floats to a float: the two widths, and the rule that they share.
macro_rules! on_floats {
    ($arity:literal $operands:tt: $($double:ident $single:ident $rule:ty;)*) => {$(
        on_floats!(@ $arity $operands $double f64 $rule);
        on_floats!(@ $arity $operands $single f32 $rule);
    )*};
    (@ $arity:literal ($($x:ident),+) $name:ident $float:ident $rule:ty) => {
        function!($name($($x: $float),+) -> $float, ($(real_for!($x),)+)
            => Real<M>, Partials<M::Number, $arity>,
            |value, shadows| {
                let (operands, shadows): (_, [Real<M>; $arity]) = ([$($x),+], shadows.into());
                let numbers = inlined::from_fn(|index| shadows[index].number(&operands[index]));
                linearise::<$rule, _, M, $arity>(value, numbers)
            });
    };
}

on_floats! { 1 (x):
    sin sinf rule::sin; cos cosf rule::cos; tan tanf rule::tan;
    asin asinf rule::asin; acos acosf rule::acos; atan atanf rule::atan;
    sinh sinhf rule::sinh; cosh coshf rule::cosh; tanh tanhf rule::tanh;
    asinh asinhf rule::asinh; acosh acoshf rule::acosh; atanh atanhf rule::atanh;
    exp expf rule::exp; exp2 exp2f rule::exp2; exp10 exp10f exp10; expm1 expm1f rule::exp_m1;
    log logf rule::ln; log2 log2f rule::log2; log10 log10f rule::log10; log1p log1pf rule::ln_1p;
    sqrt sqrtf rule::sqrt; cbrt cbrtf rule::cbrt; fabs fabsf rule::abs;
    floor floorf rule::floor; ceil ceilf rule::ceil; trunc truncf rule::trunc; round roundf rule::round;
    rint rintf rule::round_ties_even; roundeven roundevenf rule::round_ties_even;
    erf erff erf; erfc erfcf erfc; lgamma lgammaf ln_gamma; tgamma tgammaf tgamma;
    j0 j0f j0; j1 j1f j1; y0 y0f y0; y1 y1f y1;
}

on_floats! { 2 (a, b):
    hypot hypotf rule::hypot;
    fmod fmodf rule::rem; remainder remainderf rule::rem;
    copysign copysignf rule::copysign; fdim fdimf rule::fdim; nextafter nextafterf nextafter;
    fmax fmaxf rule::max; fmaximum_num fmaximum_numf rule::max; fmaximum fmaximumf Spreading<rule::max>;
    fmin fminf rule::min; fminimum_num fminimum_numf rule::min; fminimum fminimumf Spreading<rule::min>;
}

/// The same for functions of two floats whose partials may be out of range.
macro_rules! in_range {
    ($($name:ident $float:ident $rule:ty;)*) => {$(
        function!($name(a: $float, b: $float) -> $float, (Real<M>, Real<M>,)
            => Real<M>, Ranged<M::Number>,
            |value, shadows| {
                let operands = [shadows.0.number(&a), shadows.1.number(&b)];
                linearise_in_range::<$rule, _, M>(value, operands)
            });
    )*};
}

in_range! {
    pow f64 rule::powf; powf f32 rule::powf; atan2 f64 rule::atan2; atan2f f32 rule::atan2;
}

on_floats! { 3 (a, b, addend):
    fma fmaf rule::mul_add;
}

/// The pullback of a function of one float beside integers. `Seed` and `Inputs` say where it is.
#[derive(Clone, Copy)]
pub struct Beside<P, Seed, Inputs>(P, PhantomData<(Seed, Inputs)>);

macro_rules! beside {
    (
        $($arity:literal, $seed:ty => $inputs:ty, |$s:pat_param| $float:expr, |$i:pat_param| $spread:expr;)*
    ) => {$(
        impl<N: Number> Pullback for Beside<Partials<N, $arity>, $seed, $inputs> {
            type Seed = $seed;
            type Inputs = $inputs;
            only_computes!(Partials<N, $arity>);

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn pull_at(self, ws: &Workspace, $s: $seed, pace: Pace) -> $inputs {
                let $i = self.0.pull_at(ws, $float, pace);
                $spread
            }
        }
    )*};
}

beside! {
    2, N => (N, ()), |seed| seed, |(x, _)| (x, ());
    2, N => ((), N), |seed| seed, |(_, x)| ((), x);
    2, (N, ()) => (N,), |(seed, ())| seed, |(x, _)| (x,);
    2, (N, ()) => (N, N), |(seed, ())| seed, |both| both;
    1, (N, ()) => (N,), |(seed, ())| seed, |x| x;
}

type Mixed<M, const K: usize, Seed, Inputs> =
    Beside<Partials<<M as Mode>::Number, K>, Seed, Inputs>;

fn mixed<R: Rule<K>, M: Mode, const K: usize, Seed, Inputs>(
    value: impl Scalar,
    operands: [M::Number; K],
) -> (Real<M>, Mixed<M, K, Seed, Inputs>) {
    let (_, shadow, partials) = linearise::<R, _, M, K>(value, operands);
    (shadow, Beside(partials, PhantomData))
}

/// The pullback of a function from a float to two.
#[derive(Clone, Copy)]
pub struct Both<N>(N, N);

impl<N: Number> Pullback for Both<N> {
    type Seed = (N, N);
    type Inputs = (N,);
    only_computes!(; N: [0, 0, 2]);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, _: &Workspace, seed: (N, N), pace: Pace) -> (N,) {
        (pace.select(seed.0, self.0) + pace.select(seed.1, self.1),)
    }
}

/// The functions that take or give more than floats, for one width.
macro_rules! irregular {
    ($float:ident: scale $($scale:ident)*, bessel $($bessel:ident $kind:ident)*,
     pair $($pair:ident $first:ident $second:ident)*, $frexp:ident, $lgamma:ident, $remquo:ident, $ilogb:ident) => {
        $(function!($scale(x: $float, n: i32) -> $float,
            (Real<M>, Inert) => Real<M>, Mixed<M, 2, M::Number, (M::Number, ())>,
                |value, (shadow, _)| {
                let (shadow, back) = mixed::<ldexp, M, 2, _, _>(
                    value, [shadow.number(&x), M::Number::constant(n.into())]
                );
                (value, shadow, back)
            });)*
        $(function!($bessel(n: i32, x: $float) -> $float,
            (Inert, Real<M>) => Real<M>, Mixed<M, 2, M::Number, ((), M::Number)>,
                |value, (_, shadow)| {
                let (shadow, back) = mixed::<$kind, M, 2, _, _>(
                    value, [M::Number::constant(n.into()), shadow.number(&x)]
                );
                (value, shadow, back)
            });)*
        $(function!($pair(x: $float) -> ($float, $float),
            (Real<M>,) => (Real<M>, Real<M>), Both<M::Number>, |value, (shadow,)| {
                let first = linearise::<rule::$first, _, M, 1>(value.0, [shadow.number(&x)]);
                let second = linearise::<rule::$second, _, M, 1>(value.1, [shadow.number(&x)]);
                (value, (first.1, second.1), Both(first.2.0[0], second.2.0[0]))
            });)*
        function!($frexp(x: $float) -> ($float, i32),
            (Real<M>,) => (Real<M>, Inert), Mixed<M, 2, (M::Number, ()), (M::Number,)>,
                |value, (shadow,)| {
                let operands = [shadow.number(&x), M::Number::constant(-f64::from(value.1))];
                let (shadow, back) = mixed::<ldexp, M, 2, _, _>(value.0, operands);
                (value, (shadow, Inert::CONSTANT), back)
            });
        function!($lgamma(x: $float) -> ($float, i32),
            (Real<M>,) => (Real<M>, Inert), Mixed<M, 1, (M::Number, ()), (M::Number,)>,
                |value, (shadow,)| {
                let (shadow, back) = mixed::<ln_gamma, M, 1, _, _>(value.0, [shadow.number(&x)]);
                (value, (shadow, Inert::CONSTANT), back)
            });
        function!($remquo(a: $float, b: $float) -> ($float, i32),
            (Real<M>, Real<M>) => (Real<M>, Inert), Mixed<M, 2, (M::Number, ()), (
                M::Number, M::Number
            )>,
            |value, shadows| {
                let operands = [shadows.0.number(&a), shadows.1.number(&b)];
                let (shadow, back) = mixed::<rule::rem, M, 2, _, _>(value.0, operands);
                (value, (shadow, Inert::CONSTANT), back)
            });
        function!($ilogb(x: $float) -> i32, (Ignored,) => Inert, Nothing<(), ((),)>,
            |value, _| (value, Inert::CONSTANT, Nothing::NEW));
    };
}

irregular!(f64: scale ldexp scalbn, bessel jn jn yn yn, pair sincos sin cos modf fract trunc,
    frexp, lgamma_r, remquo, ilogb);
irregular!(f32: scale ldexpf scalbnf, bessel jnf jn ynf yn, pair sincosf sin cos modff fract trunc,
    frexpf, lgammaf_r, remquof, ilogbf);
