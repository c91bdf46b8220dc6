//! Products and quotients of motions, and the arithmetic of points and quaternions.

use na::{Isometry, OPoint, Quaternion, Rotation, Translation, Unit};

use super::super::common::*;
use super::super::operators::*;
use super::{Made, MadeBy, Posed, Single};
use crate::protocol::{Evaluate, Operator, op};
use crate::rules::grid::direct::{FromLeft, Scaled, Summed, Weight};
use crate::rules::grid::{Pose, rotations};
use crate::shadow::Cot;

linear_operators!([T: Float + na::Scalar, const D: usize] OPoint<T, Const<D>>);
linear_operators!([T: Float] Quaternion<T>);

fn add_hamilton<M: Mode>(out: Sink<M>, a: Operand<M>, b: Operand<M>) {
    out.add(1.0, rotations::quaternion_product(out.ws, a, b).place);
}

by_value_and_reference! {
    [T: Float] Quaternion<T>, Mul, Quaternion<T>, (Grid<M>, Grid<M>),
        |operands, call| operated::<O, _, _, _, _, M>(
            operands, call, |a, _| a.shape(), add_hamilton
        );
    [T: Float + na::Scalar, R: Dim, C: Dim, S: RawStorage<T, R, C>, const D: usize]
    Matrix<T, R, C, S>, Mul, OPoint<T, Const<D>>, (Grid<M>, Grid<M>),
        |operands, call| product::<O, _, _, M>(operands, call);
    [T: Float + na::Scalar, R: Dim, C: Dim, S: RawStorage<T, R, C>, const D: usize]
    Matrix<T, R, C, S>, Mul, Rotation<T, D>, (Grid<M>, Grid<M>),
        |operands, call| product::<O, _, _, M>(operands, call);
}

assigning_rules! {
    [T: Float] Quaternion<T>, MulAssign, Quaternion<T>, (Grid<M>, Grid<M>),
        |operands, call| overwritten::<O, _, _, _, M>(operands, call, add_hamilton);
}

operator_rules! {
    [V: Single] Unit<V>, Neg, (), (Grid<M>, Ignored) => Negated<M, Y::Extent>,
        |operands, call| negated::<O, _, _, M>(operands.0, call);
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn times<'a, M: Mode>(ws: &'a Workspace, a: Pose<'a, M>, b: Pose<'a, M>) -> Pose<'a, M> {
    a.after(ws, b)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn over<'a, M: Mode>(ws: &'a Workspace, a: Pose<'a, M>, b: Pose<'a, M>) -> Pose<'a, M> {
    a.after(ws, b.inverse(ws))
}

/// nalgebra decides which pairs have an operator, and what it gives.
macro_rules! motions {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        motions!(@ [$($generics)*] $type, Mul MulAssign times);
        motions!(@ [$($generics)*] $type, Div DivAssign over);
    )*};
    (@ [$($generics:tt)*] $type:ty, $op:ident $assign:ident $rule:ident) => {
        motions!(@@ [$($generics)*] $type, $op $rule);
        motions!(@@ ['l, $($generics)*] &'l $type, $op $rule);

        impl<$($generics)*, B: Posed, M: Mode> Operator<op::$assign, B, (), M> for &mut $type
        where
            $type: std::ops::$assign<B>,
        {
            type Takes = (taken_for!(pose $type), B::Shadow<M>);
            type Shadow = <$type as Made>::Shadow<M>;
            type Pullback = MadeBy<$type, (cotangent_for!(pose $type), Cot<B::Shadow<M>>), M>;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn __operate(
                self, right: B, call: Call<M, Self::Takes>
            ) -> ((), Self::Shadow, Self::Pullback) {
                let replay = Replay::begin(&call.cx);
                let places = places_of!(
                    $type, call, a = &*self, pose; b = &right, pose; |ws| $rule(ws, a, b)
                );
                op::$assign::evaluate(&mut *self, right);
                ((), Made::__shadow(&*self, &call.cx, places), replay)
            }
        }
    };
    (@@ [$($generics:tt)*] $type:ty, $op:ident $rule:ident) => {
        impl<$($generics)*, B: Posed, Y: Made, M: Mode> Operator<op::$op, B, Y, M> for $type
        where
            op::$op: Evaluate<Self, B, Output = Y>,
        {
            type Takes = (taken_for!(pose Self), B::Shadow<M>);
            type Shadow = Y::Shadow<M>;
            type Pullback = MadeBy<Y, (cotangent_for!(pose Self), Cot<B::Shadow<M>>), M>;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn __operate(
                self, right: B, call: Call<M, Self::Takes>
            ) -> (Y, Self::Shadow, Self::Pullback) {
                let replay = Replay::begin(&call.cx);
                let places =
                    places_of!(Y, call, a = &self, pose; b = &right, pose; |ws| $rule(ws, a, b));
                let value = op::$op::evaluate(self, right);
                let shadow = value.__shadow(&call.cx, places);
                (value, shadow, replay)
            }
        }
    };
}

motions! {
    [T: Float] na::UnitQuaternion<T>;
    [T: Float] na::UnitComplex<T>;
    [T: Float + na::Scalar, const D: usize] Rotation<T, D>;
    [T: Float, const D: usize] Translation<T, D>;
    [T: Float, R: Single, const D: usize] Isometry<T, R, D>;
    [T: Entry, R: Single, const D: usize] na::Similarity<T, R, D>;
}
