//! The functions that have no complex derivative, as maps from two reals to two.

use std::marker::PhantomData;

use ad_macros::rules;
use num_complex::Complex;
use num_traits::Signed;

use super::shadow::{ComplexShadow, Operand, Planar};
use crate::number::{Mode, Rule, side};
use crate::protocol::{Call, Ignored, Pace, Pullback, only_computes};
use crate::rules::float::{Decided, decided, on_numbers as n, rule, scalar_rules};
use crate::shadow::Float;
use crate::shadow::Real;
use crate::workspace::Workspace;

scalar_rules! {
    zero(_a, _b) -> _ = 0.0, [N::constant(0.0), N::constant(0.0)];
    first(a, _b) -> _ = a, [N::constant(1.0), N::constant(0.0)];
    second(_a, b) -> _ = b, [N::constant(0.0), N::constant(1.0)];
    minus_second(_a, b) -> _ = -b, [N::constant(0.0), N::constant(-1.0)];
    norm_sqr(a, b) -> _ = a * a + b * b, [a + a, b + b];
    l1_norm(a, b) -> _ = a.abs() + b.abs(), [N::constant(side(a)), N::constant(side(b))], HAS_KINK;
    arg(a, b) -> y = b.atan2(a), [
        rule::atan2::partial(1, [b, a], y), rule::atan2::partial(0, [b, a], y)
    ];
    polar_re(r, angle) -> _ = r * angle.cos(), [n::cos(angle), -r * n::sin(angle)];
    polar_im(r, angle) -> _ = r * angle.sin(), [n::sin(angle), r * n::cos(angle)];
    cosine(angle, _b) -> _ = angle.cos(), [-n::sin(angle), N::constant(0.0)];
    sine(angle, _b) -> _ = angle.sin(), [n::cos(angle), N::constant(0.0)];
}

/// A 2 x 2 Jacobian, from arguments whose shadows are `S` to a result whose shadow is `Y`.
#[derive(Clone, Copy)]
pub struct Block<M: Mode, S, Y>([[M::Number; 2]; 2], PhantomData<(S, Y)>);

impl<M: Mode, S: Planar<M>, Y: Planar<M>> Pullback for Block<M, S, Y> {
    type Seed = Y::Cot;
    type Inputs = S::Cot;
    only_computes!(; M::Number: [0, 0, 4]);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, _: &Workspace, seed: Y::Cot, pace: Pace) -> S::Cot {
        let ([a, b], [top, bottom]) = (Y::split_cot(seed), self.0);
        S::join_cot(
            [0, 1].map(|column| pace.select(a, top[column]) + pace.select(b, bottom[column])),
        )
    }
}

/// The twin of a function whose two coordinates have the rules `A` and `B`.
#[inline]
fn linearise<A: Rule<2>, B: Rule<2>, V: Operand, M: Mode, S: Planar<M>, Y: Planar<M>>(
    value: V,
    arguments: &impl Operand,
    call: Call<M, S>,
) -> (V, Y, Block<M, S, Y>) {
    let (point, [a, b]) = (call.shadows.point(arguments), value.coordinates());
    let operands = [point.re, point.im];
    let a = crate::rules::float::linearise::<A, _, M, 2>(a, operands);
    let b = crate::rules::float::linearise::<B, _, M, 2>(b, operands);
    (
        value,
        Y::join([a.1, b.1]),
        Block([a.2.0, b.2.0], PhantomData),
    )
}

type Reals<M> = (Real<M>, Real<M>);

macro_rules! functions {
    (methods { $($method:ident $(if $bound:ident)? -> $result:ty, $shadow:ty, $a:ty, $b:ty;)* }
     questions { $($question:ident)* }
     constructors { $($constructor:ident($($x:ident),+), $takes:ty, $re:ty, $im:ty;)* }) => {
        #[rules(PlanarRules)]
        impl<T: Float + num_traits::Float> Complex<T> {
            $(fn $method<M: Mode>(
                &self,
                call: Call<M, (ComplexShadow<M>,)>,
            ) -> ($result, $shadow, Block<M, (ComplexShadow<M>,), $shadow>)
            $(where T: $bound)? {
                linearise::<$a, $b, _, _, _, _>(self.$method(), self, call)
            })*

            $(fn $question<M: Mode>(&self, _: Call<M, (Ignored,)>) -> Decided<bool>
            where T: num_traits::float::FloatCore {
                decided(self.$question())
            })*

            $(fn $constructor<M: Mode>(
                $($x: T,)+
                call: Call<M, $takes>,
            ) -> (Complex<T>, ComplexShadow<M>, Block<M, $takes, ComplexShadow<M>>) {
                linearise::<$re, $im, _, _, _, _>(Complex::$constructor($($x),+), &($($x),+), call)
            })*
        }
    };
}

functions! {
    methods {
        norm -> T, Real<M>, rule::hypot, zero;
        norm_sqr -> T, Real<M>, norm_sqr, zero;
        l1_norm if Signed -> T, Real<M>, l1_norm, zero;
        arg -> T, Real<M>, arg, zero;
        to_polar -> (T, T), Reals<M>, rule::hypot, arg;
        conj -> Complex<T>, ComplexShadow<M>, first, minus_second;
    }
    questions { is_nan is_finite is_infinite is_normal }
    constructors {
        new(re, im), Reals<M>, first, second;
        from(re), (Real<M>,), first, zero;
        from_polar(r, angle), Reals<M>, polar_re, polar_im;
        cis(angle), (Real<M>,), cosine, sine;
    }
}
