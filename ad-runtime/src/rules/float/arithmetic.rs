//! `+ - * / %` on floats and references to them, where the macro does not know the types.

use std::marker::PhantomData;

use super::{Partials, linearise, rule};
use crate::number::{Mode, Number};
use crate::protocol::{
    Call, Evaluate, INERT, Ignored, Nothing, Operator, Pace, Pullback, only_computes, op,
};
use crate::shadow::{Inert, Real, Scalar};
use crate::workspace::Workspace;

/// The pullback of a sum or a difference, which saves nothing.
#[derive(Clone, Copy)]
pub struct Signs<N, const SUBTRACTS: bool>(PhantomData<N>);

impl<N: Number, const SUBTRACTS: bool> Pullback for Signs<N, SUBTRACTS> {
    type Seed = N;
    type Inputs = (N, N);
    only_computes!();

    #[inline]
    fn pull(self, _: &Workspace, seed: N) -> (N, N) {
        (seed, if SUBTRACTS { -seed } else { seed })
    }
}

#[derive(Clone, Copy)]
pub struct Factors<N>(N, N);

impl<N: Number> Pullback for Factors<N> {
    type Seed = N;
    type Inputs = (N, N);
    only_computes!(; N: [0, 2, 0]);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, _: &Workspace, seed: N, pace: Pace) -> (N, N) {
        (pace.scale(seed, self.1), pace.scale(seed, self.0))
    }
}

/// The divisor and the quotient. The reverse pass, which has no other use for the divider, inverts.
#[derive(Clone, Copy)]
pub struct Quotient<N>(N, N);

impl<N: Number> Pullback for Quotient<N> {
    type Seed = N;
    type Inputs = (N, N);
    only_computes!(; N: [0, 0, 2]);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, _: &Workspace, seed: N, pace: Pace) -> (N, N) {
        let share = pace.select(seed, N::constant(1.0) / self.0);
        (share, -pace.select(share, self.1))
    }
}

macro_rules! arithmetic {
    (
        $($name:ident $assign:ident $rule:ident $pullback:ty, |$operands:ident, $result:pat_param, $partials:pat_param| $back:expr;)*
    ) => {$(
        #[diagnostic::do_not_recommend]
        impl<A: Scalar, B: Scalar, Y: Scalar, M: Mode> Operator<op::$name, B, Y, M> for A
        where
            op::$name: Evaluate<A, B, Output = Y>,
        {
            type Takes = (Real<M>, Real<M>);
            type Shadow = Real<M>;
            type Pullback = $pullback;

            #[inline]
            fn __operate(self, right: B, call: Call<M, Self::Takes>) -> (Y, Real<M>, $pullback) {
                let $operands = [call.shadows.0.number(&self), call.shadows.1.number(&right)];
                let value = op::$name::evaluate(self, right);
                let (value, shadow, $partials) =
                    linearise::<rule::$rule, _, M, 2>(value, $operands);
                let $result = shadow.number(&value);
                (value, shadow, $back)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<A: Scalar + std::ops::$assign<B>, B: Scalar, M: Mode> Operator<op::$assign, B, (), M>
            for &mut A {
            type Takes = (Real<M>, Real<M>);
            type Shadow = Real<M>;
            type Pullback = $pullback;

            #[inline]
            fn __operate(self, right: B, call: Call<M, Self::Takes>) -> ((), Real<M>, $pullback) {
                let $operands = [call.shadows.0.number(&self), call.shadows.1.number(&right)];
                op::$assign::evaluate(&mut *self, right);
                let (value, shadow, $partials) = linearise::<rule::$rule, _, M, 2>(self, $operands);
                let $result = shadow.number(&value);
                ((), shadow, $back)
            }
        }
    )*};
}

arithmetic! {
    Add AddAssign add Signs<M::Number, false>, |operands, _, _| Signs(PhantomData);
    Sub SubAssign sub Signs<M::Number, true>, |operands, _, _| Signs(PhantomData);
    Mul MulAssign mul Factors<M::Number>, |operands, _, _| Factors(operands[0], operands[1]);
    Div DivAssign div Quotient<M::Number>, |operands, quotient, _| Quotient(operands[1], quotient);
    Rem RemAssign rem Partials<M::Number, 2>, |operands, _, partials| partials;
}

#[derive(Clone, Copy)]
pub struct Negated<N>(PhantomData<N>);

impl<N: Number> Pullback for Negated<N> {
    type Seed = N;
    type Inputs = (N, ());
    only_computes!();

    #[inline]
    fn pull(self, _: &Workspace, seed: N) -> (N, ()) {
        (-seed, ())
    }
}

#[diagnostic::do_not_recommend]
impl<A: Scalar + std::ops::Neg<Output = Y>, Y, M: Mode> Operator<op::Neg, (), Y, M> for A {
    type Takes = (Real<M>, Inert);
    type Shadow = Real<M>;
    type Pullback = Negated<M::Number>;

    #[inline]
    fn __operate(self, (): (), call: Call<M, Self::Takes>) -> (Y, Real<M>, Self::Pullback) {
        let shadow = Real::of(-call.shadows.0.number(&self));
        (-self, shadow, Negated(PhantomData))
    }
}

macro_rules! casts {
    ($($($type:ty)* => $shadow:ty, $takes:ty, $pullback:ty, |$call:pat_param| $made:expr;)*)
        => {$($(
        #[diagnostic::do_not_recommend]
        impl<M: Mode> Operator<op::Cast, (), Self, M> for $type {
            type Takes = ($takes, Inert);
            type Shadow = $shadow;
            type Pullback = $pullback;

            #[inline]
            fn __operate(self, (): (), $call: Call<M, Self::Takes>) -> (Self, $shadow, $pullback) {
                let (shadow, pullback) = $made;
                (self, shadow, pullback)
            }
        }
    )*)*};
}

#[derive(Clone, Copy)]
pub struct Unchanged<N>(PhantomData<N>);

impl<N: Number> Pullback for Unchanged<N> {
    type Seed = N;
    type Inputs = (N, ());
    only_computes!();

    #[inline]
    fn pull(self, _: &Workspace, seed: N) -> (N, ()) {
        (seed, ())
    }
}

casts! {
    f32 f64 => Real<M>, Real<M>, Unchanged<M::Number>,
        |call| (call.shadows.0, Unchanged(PhantomData));
    i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize
        => Inert, Ignored, Nothing<(), ((), ())>, |_| (INERT, Nothing::NEW);
}
