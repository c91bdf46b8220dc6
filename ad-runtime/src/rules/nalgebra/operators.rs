//! `+ - * /` on matrices, and their assigning forms.
//!
//! An operator may consume its operands, so the statements come before the value.

use super::common::*;
use crate::protocol::{Evaluate, Operator, op};

/// What an operator's rule returns.
pub(super) type Operated<Y, M> = (Y, Grid<M>, Replay<((), ())>);

/// The rule of an operator whose result is a new matrix, given its shape and its statements.
#[inline]
#[track_caller]
pub fn operated<O: Evaluate<A, B, Output: Dense>, A, B, SA, SB, M: Mode>(
    operands: (A, B),
    call: Call<M, (SA, SB)>,
    shape: impl FnOnce(Operand<M>, Operand<M>) -> (usize, usize),
    define: impl FnOnce(Sink<M>, Operand<M>, Operand<M>),
) -> Operated<O::Output, M>
where
    SA: for<'a> Bind<'a, A, Bound = Operand<'a, M>>,
    SB: for<'a> Bind<'a, B, Bound = Operand<'a, M>>,
{
    let (ws, replay) = (&*call.cx, Replay::begin(&call.cx));
    let (a, b) = (
        call.shadows.0.bind(&operands.0),
        call.shadows.1.bind(&operands.1),
    );
    let mut place = Place::constant((0, 0));
    if a.varies() || b.varies() {
        place = Place::fresh(ws, shape(a, b));
        define(Sink::new(ws, place), a, b);
    }
    let value = O::evaluate(operands.0, operands.1);
    let grid = Grid::new(place, value.__keeping());
    (value, grid, replay)
}

/// The rule of `a + sign * b`.
#[inline]
#[track_caller]
pub(super) fn sum<O: Evaluate<A, B, Output: Dense>, A: Dense, B: Dense, M: Mode>(
    (a, b): (A, B),
    call: Call<M, (Grid<M>, Grid<M>)>,
    sign: f64,
) -> Operated<O::Output, M> {
    let (ws, replay) = (&*call.cx, Replay::begin(&call.cx));
    let (left, right) = (call.shadows.0.with(&a).place, call.shadows.1.with(&b).place);
    // Like nalgebra, go on in the left operand's memory when it is given up.
    let is_given_up = !A::IS_REFERENCE && a.__keeping() == Keeping::Heap;
    let value = O::evaluate(a, b);
    let is_shared =
        call.shadows.0.is_frozen() && value.__keeping() == Keeping::Inline && !right.varies();
    if is_shared && left.varies() {
        return (value, call.shadows.0, replay);
    }
    if is_given_up && left.varies() {
        Sink::new(ws, left).add(sign, right);
        let grid = Grid::new(left, value.__keeping());
        return (value, grid, replay);
    }
    replay.matrix(ws, value, left.varies() || right.varies(), |out| {
        out.add(1.0, left);
        out.add(sign, right);
    })
}

/// The rule of an assigning operator, given the statements of its result.
#[inline]
#[track_caller]
pub(super) fn overwritten<O: for<'a> Evaluate<&'a mut A, B>, A: Dense, B, SB, M: Mode>(
    (a, b): (&mut A, B),
    call: Call<M, (Grid<M>, SB)>,
    define: impl FnOnce(Sink<M>, Operand<M>, Operand<M>),
) -> Operated<(), M>
where
    SB: for<'a> Bind<'a, B, Bound = Operand<'a, M>>,
{
    let (ws, replay) = (&*call.cx, Replay::begin(&call.cx));
    let (mut grid, other) = (call.shadows.0.with_lasting(false), call.shadows.1.bind(&b));
    let old = grid.with(&*a);
    if old.varies() || other.varies() {
        if a.__keeping() == Keeping::Borrowed {
            let place = grid.opened(ws, a).place(old.shape());
            Sink::new(ws, place).replace(|new| define(new, old, other));
        } else {
            let place = Place::fresh(ws, old.shape());
            define(Sink::new(ws, place), old, other);
            grid = Grid::new(place, a.__keeping());
        }
    }
    O::evaluate(a, b);
    ((), grid, replay)
}

/// The rule of `a += sign * b`.
#[inline]
#[track_caller]
pub(super) fn accumulated<O: for<'a> Evaluate<&'a mut A, B>, A: Dense, B: Dense, M: Mode>(
    (a, b): (&mut A, B),
    call: Call<M, (Grid<M>, Grid<M>)>,
    sign: f64,
) -> Operated<(), M> {
    let (ws, replay) = (&*call.cx, Replay::begin(&call.cx));
    let (mut grid, term) = (
        call.shadows.0.with_lasting(false),
        call.shadows.1.with(&b).place,
    );
    O::evaluate(a, b);
    if term.varies() {
        grid = grid.opened(ws, a);
        Sink::new(ws, grid.place(term.shape())).add(sign, term);
    }
    ((), grid, replay)
}

/// Declares the rules of operators: `[generics] Left, Op, Right, (what it takes), |operands, call| rule`.
/// Within the rule, `O` is the operator.
macro_rules! operator_rules {
    ($([$($generics:tt)*] $left:ty, $op:ident, $right:ty, $takes:ty, |$operands:ident, $call:ident| $rule:expr;)*) => {$(
        impl<'l, 'r, $($generics)*, Y: Dense, M: Mode> Operator<op::$op, $right, Y, M> for $left
        where
            op::$op: Evaluate<Self, $right, Output = Y>,
        {
            type Takes = $takes;
            type Shadow = Grid<M>;
            type Pullback = Replay<((), ())>;

            #[inline]
            #[track_caller]
            fn __operate(self, right: $right, $call: Call<M, $takes>) -> (Y, Grid<M>, Self::Pullback) {
                type O = op::$op;
                let $operands = (self, right);
                $rule
            }
        }
    )*};
}
pub(crate) use operator_rules;

/// The same for assigning operators, where `Left` is what the `&mut` points to.
macro_rules! assigning_rules {
    ($([$($generics:tt)*] $left:ty, $op:ident, $right:ty, $takes:ty, |$operands:ident, $call:ident| $rule:expr;)*) => {$(
        impl<'r, $($generics)*, M: Mode> Operator<op::$op, $right, (), M> for &mut $left
        where
            $left: std::ops::$op<$right>,
        {
            type Takes = $takes;
            type Shadow = Grid<M>;
            type Pullback = Replay<((), ())>;

            #[inline]
            #[track_caller]
            fn __operate(self, right: $right, $call: Call<M, $takes>) -> ((), Grid<M>, Self::Pullback) {
                type O = op::$op;
                let $operands = (self, right);
                $rule
            }
        }
    )*};
}
pub(crate) use assigning_rules;

/// The rules of a type that adds, scales and negates entry by entry.
macro_rules! linear_operators {
    ([$($generics:tt)*] $type:ty) => {
        linear_operators!(@ [$($generics)*] $type);
        linear_operators!(@ [$($generics)*] &'l $type);
        assigning_rules! {
            [$($generics)*, B: Dense] $type, AddAssign, B, (Grid<M>, Grid<M>),
                |operands, call| accumulated::<O, _, _, M>(operands, call, 1.0);
            [$($generics)*, B: Dense] $type, SubAssign, B, (Grid<M>, Grid<M>),
                |operands, call| accumulated::<O, _, _, M>(operands, call, -1.0);
            [$($generics)*, B: Float] $type, MulAssign, B, (Grid<M>, Factor<M>),
                |operands, call| overwritten::<O, _, _, _, M>(operands, call, |out, a, b| out.add_multiple(b, a));
            [$($generics)*, B: Float] $type, DivAssign, B, (Grid<M>, Factor<M>),
                |operands, call| overwritten::<O, _, _, _, M>(operands, call, add_quotient);
        }
    };
    (@ [$($generics:tt)*] $type:ty) => {
        operator_rules! {
            [$($generics)*, B: Dense] $type, Add, B, (Grid<M>, Grid<M>),
                |operands, call| sum::<O, _, _, M>(operands, call, 1.0);
            [$($generics)*, B: Dense] $type, Sub, B, (Grid<M>, Grid<M>),
                |operands, call| sum::<O, _, _, M>(operands, call, -1.0);
            [$($generics)*, B: Float] $type, Mul, B, (Grid<M>, Factor<M>), |operands, call| {
                operated::<O, _, _, _, _, M>(operands, call, |a, _| a.shape(), |out, a, b| out.add_multiple(b, a))
            };
            [$($generics)*, A: Float] A, Mul, $type, (Factor<M>, Grid<M>), |operands, call| {
                operated::<O, _, _, _, _, M>(operands, call, |_, b| b.shape(), |out, a, b| out.add_multiple(a, b))
            };
            [$($generics)*, B: Float] $type, Div, B, (Grid<M>, Factor<M>),
                |operands, call| operated::<O, _, _, _, _, M>(operands, call, |a, _| a.shape(), add_quotient);
            [$($generics)*] $type, Neg, (), (Grid<M>, Ignored), |operands, call| {
                let source = call.shadows.0.with(&operands.0).place;
                let value = O::evaluate(operands.0, ());
                Replay::begin(&call.cx).matrix(&call.cx, value, source.varies(), |out| out.add(-1.0, source))
            };
        }
    };
}
pub(crate) use linear_operators;

/// The rule of `a * b`, for two matrices.
#[inline]
#[track_caller]
pub(super) fn product<O: Evaluate<A, B, Output: Dense>, A: Dense, B: Dense, M: Mode>(
    operands: (A, B),
    call: Call<M, (Grid<M>, Grid<M>)>,
) -> Operated<O::Output, M> {
    let shape = |a: Operand<M>, b: Operand<M>| (a.rows(), b.cols());
    operated::<O, _, _, _, _, M>(operands, call, shape, |out, a, b| {
        out.add_product(1.0, a, b)
    })
}

/// Declares one operator for two types, by value and by reference.
macro_rules! by_value_and_reference {
    ($([$($generics:tt)*] $left:ty, $op:ident, $right:ty, $takes:ty, |$operands:ident, $call:ident| $rule:expr;)*) => {
        operator_rules! {$(
            [$($generics)*] $left, $op, $right, $takes, |$operands, $call| $rule;
            [$($generics)*] &'l $left, $op, $right, $takes, |$operands, $call| $rule;
            [$($generics)*] $left, $op, &'r $right, $takes, |$operands, $call| $rule;
            [$($generics)*] &'l $left, $op, &'r $right, $takes, |$operands, $call| $rule;
        )*}
    };
}
pub(crate) use by_value_and_reference;

linear_operators!([T: Float, R: Dim, C: Dim, S: RawStorage<T, R, C>] Matrix<T, R, C, S>);

by_value_and_reference! {
    [T: Float, R: Dim, C: Dim, S: RawStorage<T, R, C>, R2: Dim, C2: Dim, S2: RawStorage<T, R2, C2>]
    Matrix<T, R, C, S>, Mul, Matrix<T, R2, C2, S2>, (Grid<M>, Grid<M>), |operands, call| product::<O, _, _, M>(operands, call);
}

assigning_rules! {
    [T: Float, R: Dim, C: Dim, S: RawStorage<T, R, C>, R2: Dim, C2: Dim, S2: RawStorage<T, R2, C2>]
    Matrix<T, R, C, S>, MulAssign, Matrix<T, R2, C2, S2>, (Grid<M>, Grid<M>),
        |operands, call| overwritten::<O, _, _, _, M>(operands, call, |out, a, b| out.add_product(1.0, a, b));
    [T: Float, R: Dim, C: Dim, S: RawStorage<T, R, C>, R2: Dim, C2: Dim, S2: RawStorage<T, R2, C2>]
    Matrix<T, R, C, S>, MulAssign, &'r Matrix<T, R2, C2, S2>, (Grid<M>, Grid<M>),
        |operands, call| overwritten::<O, _, _, _, M>(operands, call, |out, a, b| out.add_product(1.0, a, b));
}
