//! `+ - * /` on matrices, and their assigning forms.
//!
//! An operator may consume its operands, so the statements come before the value.

use super::common::*;
use crate::number::Number;
use crate::protocol::{Evaluate, Operator, op};
use crate::rules::grid::direct::{
    Copied, Extent, FromLeft, Outer, Scaled, Summed, Weight, defer_small_product,
};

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

/// Whether an operator is given a matrix whose memory it may go on in, as nalgebra does.
#[inline]
fn is_given_up<A: Dense>(a: &A) -> bool {
    !A::IS_REFERENCE && a.__keeping() == Keeping::Heap
}

/// The rule of `a + SIGN * b`.
#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
pub(super) fn sum<O: Evaluate<A, B, Output = Y>, A: Dense, B, Y: Dense, M: Mode, const SIGN: i8>(
    (a, b): (A, B),
    call: Call<M, (Grid<M>, Grid<M>)>,
) -> (Y, Grid<M>, Summed<M, Y::Extent, SIGN>) {
    let (replaces, value) = (is_given_up(&a), O::evaluate(a, b));
    let (grid, pullback) = Summed::rule(&call.cx, &value, call.shadows, replaces);
    (value, grid, pullback)
}

/// The rule of `a += SIGN * b`.
#[inline]
#[track_caller]
pub(super) fn accumulated<
    O: for<'a> Evaluate<&'a mut A, B>,
    A: Dense,
    B,
    M: Mode,
    const SIGN: i8,
>(
    (a, b): (&mut A, B),
    call: Call<M, (Grid<M>, Grid<M>)>,
) -> ((), Grid<M>, Summed<M, A::Extent, SIGN>) {
    O::evaluate(a, b);
    let (grid, pullback) = Summed::rule(&call.cx, a, call.shadows, true);
    ((), grid, pullback)
}

/// The rule of `a` times `b` to the `POWER`, for a scalar `b`. `evaluate` is the operator.
#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
pub(super) fn scaled<A: Dense, B: Float, Y: Dense, M: Mode, const POWER: i8>(
    ws: &Workspace,
    (a, b): (A, B),
    shadows: (Grid<M>, Weight<M>),
    evaluate: impl FnOnce(A, B) -> Y,
) -> (Y, Grid<M>, Scaled<M, A::Extent, POWER>) {
    let (place, pullback) = Scaled::rule(ws, (&a, &b), shadows, is_given_up(&a));
    let value = evaluate(a, b);
    let grid = Grid::new(place, value.__keeping());
    (value, grid, pullback)
}

/// The same, assigned to `a`.
#[inline]
#[track_caller]
pub(super) fn rescaled<
    O: for<'a> Evaluate<&'a mut A, B>,
    A: Dense,
    B: Float,
    M: Mode,
    const POWER: i8,
>(
    (a, b): (&mut A, B),
    Call {
        cx,
        shadows: (grid, weight),
    }: Call<M, (Grid<M>, Weight<M>)>,
) -> ((), Grid<M>, Scaled<M, A::Extent, POWER>) {
    let (place, pullback) = Scaled::rule(&cx, (&*a, &b), (grid.with_lasting(false), weight), true);
    O::evaluate(a, b);
    ((), Grid::new(place, a.__keeping()), pullback)
}

pub(super) type Negated<M, E> = Copied<M, E, ((), ()), -1>;

#[inline]
pub(super) fn negated<O: Evaluate<A, (), Output = Y>, A: Dense, Y: Dense, M: Mode>(
    a: A,
    call: Call<M, (Grid<M>, Ignored)>,
) -> (Y, Grid<M>, Negated<M, Y::Extent>) {
    let source = call.shadows.0.with(&a).place;
    Copied::rule(&call.cx, O::evaluate(a, ()), source)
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
            let place = grid.successor(ws, a);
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

/// Declares the rules of operators: `[generics] Left, Op, Right, (what it takes), |operands, call|
/// rule`. Within the rule, `O` is the operator. A pullback other than a `Replay` is named after a
/// `=>`.
macro_rules! operator_rules {
    (
        $([$($generics:tt)*] $left:ty, $op:ident, $right:ty, $takes:ty $(=> $pullback:ty)?, |$operands:ident, $call:ident| $rule:expr;)*
    ) => {$(
        impl<'l, 'r, $($generics)*, Y: Dense, M: Mode> Operator<op::$op, $right, Y, M> for $left
        where
            op::$op: Evaluate<Self, $right, Output = Y>,
        {
            type Takes = $takes;
            type Shadow = Grid<M>;
            type Pullback = first_of!($($pullback,)? Replay<((), ())>);

            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn __operate(
                self, right: $right, $call: Call<M, $takes>
            ) -> (Y, Grid<M>, Self::Pullback) {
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
    (
        $([$($generics:tt)*] $left:ty, $op:ident, $right:ty, $takes:ty $(=> $pullback:ty)?, |$operands:ident, $call:ident| $rule:expr;)*
    ) => {$(
        impl<'r, $($generics)*, M: Mode> Operator<op::$op, $right, (), M> for &mut $left
        where
            $left: std::ops::$op<$right>,
        {
            type Takes = $takes;
            type Shadow = Grid<M>;
            type Pullback = first_of!($($pullback,)? Replay<((), ())>);

            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn __operate(
                self, right: $right, $call: Call<M, $takes>
            ) -> ((), Grid<M>, Self::Pullback) {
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
            [$($generics)*, B: Dense] $type, AddAssign, B, (Grid<M>, Grid<M>)
                => Summed<M, <$type as Dense>::Extent, 1>,
                |operands, call| accumulated::<O, _, _, M, 1>(operands, call);
            [$($generics)*, B: Dense] $type, SubAssign, B, (Grid<M>, Grid<M>)
                => Summed<M, <$type as Dense>::Extent, -1>,
                |operands, call| accumulated::<O, _, _, M, -1>(operands, call);
            [$($generics)*, B: Float] $type, MulAssign, B, (Grid<M>, Weight<M>)
                => Scaled<M, <$type as Dense>::Extent, 1>,
                |operands, call| rescaled::<O, _, _, M, 1>(operands, call);
            [$($generics)*, B: Float] $type, DivAssign, B, (Grid<M>, Weight<M>)
                => Scaled<M, <$type as Dense>::Extent, -1>,
                |operands, call| rescaled::<O, _, _, M, -1>(operands, call);
        }
    };
    (@ [$($generics:tt)*] $type:ty) => {
        operator_rules! {
            [$($generics)*, B: Dense] $type, Add, B, (Grid<M>, Grid<M>) => Summed<M, Y::Extent, 1>,
                |operands, call| sum::<O, _, _, _, M, 1>(operands, call);
            [$($generics)*, B: Dense] $type, Sub, B, (Grid<M>, Grid<M>) => Summed<M, Y::Extent, -1>,
                |operands, call| sum::<O, _, _, _, M, -1>(operands, call);
            [$($generics)*, B: Float] $type, Mul, B, (Grid<M>, Weight<M>)
                => Scaled<M, <$type as Dense>::Extent, 1>,
                |operands, call| scaled(&call.cx, operands, call.shadows, O::evaluate);
            [$($generics)*, B: Float] $type, Div, B, (Grid<M>, Weight<M>)
                => Scaled<M, <$type as Dense>::Extent, -1>,
                |operands, call| scaled(&call.cx, operands, call.shadows, O::evaluate);
            [$($generics)*, A: Float] A, Mul, $type, (Weight<M>, Grid<M>)
                => FromLeft<M, <$type as Dense>::Extent>, |operands, call| {
                let (operands, shadows) =
                    ((operands.1, operands.0), (call.shadows.1, call.shadows.0));
                let (value, grid, pullback) =
                    scaled(&call.cx, operands, shadows, |b, a| O::evaluate(a, b));
                (value, grid, FromLeft(pullback))
            };
            [$($generics)*] $type, Neg, (), (Grid<M>, Ignored) => Negated<M, Y::Extent>,
                |operands, call| negated::<O, _, _, M>(operands.0, call);
        }
    };
}
pub(crate) use linear_operators;

/// The rule of `a * b`, for two matrices.
#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
pub(super) fn product<O: Evaluate<A, B, Output: Dense>, A: Dense, B: Dense, M: Mode>(
    operands: (A, B),
    call: Call<M, (Grid<M>, Grid<M>)>,
) -> Operated<O::Output, M> {
    if const { M::Number::WORDS > 1 || !A::Extent::IS_FIXED || !B::Extent::IS_FIXED } {
        return multiplied::<O, _, _, M>(operands, call, |out, a, b| out.add_product(1.0, a, b));
    }
    let (ws, replay) = (&*call.cx, Replay::begin(&call.cx));
    let (a, b) = (
        call.shadows.0.with(&operands.0),
        call.shadows.1.with(&operands.1),
    );
    let (left, right) = (operands.0.__extent(), operands.1.__extent());
    let mut place = Place::constant(Outer(left, right).get());
    if a.varies() || b.varies() {
        place = Place::fresh(ws, place.shape());
        defer_small_product(ws, (place, Outer(left, right)), 1.0, (a, left), (b, right));
    }
    let value = O::evaluate(operands.0, operands.1);
    let grid = Grid::new(place, value.__keeping());
    (value, grid, replay)
}

/// The rule of a product, given its statements, where each entry of `a` multiplies one row of `b`.
#[inline]
#[track_caller]
pub fn multiplied<O: Evaluate<A, B, Output: Dense>, A: Dense, B: Dense, M: Mode>(
    operands: (A, B),
    mut call: Call<M, (Grid<M>, Grid<M>)>,
    define: impl FnOnce(Sink<M>, Operand<M>, Operand<M>),
) -> Operated<O::Output, M> {
    let (cx, replay) = (call.cx, Replay::begin(&call.cx));
    let outer = call
        .shadows
        .0
        .as_outer_product(&cx, &operands.0, &operands.1);
    if let Some((constant, _)) = outer {
        call.shadows.0 = constant;
    }
    let (value, mut grid, _) =
        operated::<O, _, _, _, _, M>(operands, call, |a, b| (a.rows(), b.cols()), define);
    if let Some((_, seeds)) = outer {
        let place = if grid.varies() {
            grid.place(seeds.shape())
        } else {
            Place::fresh(&cx, seeds.shape())
        };
        Sink::new(&cx, place).add(1.0, seeds);
        grid = Grid::new(place, value.__keeping());
    }
    (value, grid, replay)
}

/// Declares one operator for two types, by value and by reference.
macro_rules! by_value_and_reference {
    (
        $([$($generics:tt)*] $left:ty, $op:ident, $right:ty, $takes:ty, |$operands:ident, $call:ident| $rule:expr;)*
    ) => {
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
    Matrix<T, R, C, S>, Mul, Matrix<T, R2, C2, S2>, (Grid<M>, Grid<M>),
        |operands, call| product::<O, _, _, M>(operands, call);
}

assigning_rules! {
    [T: Float, R: Dim, C: Dim, S: RawStorage<T, R, C>, R2: Dim, C2: Dim, S2: RawStorage<T, R2, C2>]
    Matrix<T, R, C, S>, MulAssign, Matrix<T, R2, C2, S2>, (Grid<M>, Grid<M>),
        |operands, call| overwritten::<O, _, _, _, M>(
            operands, call, |out, a, b| out.add_product(1.0, a, b)
        );
    [T: Float, R: Dim, C: Dim, S: RawStorage<T, R, C>, R2: Dim, C2: Dim, S2: RawStorage<T, R2, C2>]
    Matrix<T, R, C, S>, MulAssign, &'r Matrix<T, R2, C2, S2>, (Grid<M>, Grid<M>),
        |operands, call| overwritten::<O, _, _, _, M>(
            operands, call, |out, a, b| out.add_product(1.0, a, b)
        );
}
