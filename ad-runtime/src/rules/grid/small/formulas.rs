//! What makes an [`Operation`] of a [`Formula`], and of two others.

use super::operation::each_operand;
use super::{Frame, Operation, Pair, PairMut};
use crate::inlined;
use crate::number::Number;
use crate::rules::grid::formula::{Formula, cotangents};
use crate::shadow::{No, Yes};

/// The entries of all the operands, and which of them vary. Any further input is `constant`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn gathered<N: Number, const K: usize, const I: usize>(
    frame: &Frame<N, K>,
    constant: f64,
) -> ([N; I], [bool; I]) {
    let (mut numbers, mut varies, mut len) = ([N::constant(constant); I], [false; I], 0);
    each_operand!(K, |operand| {
        for &number in frame.entries(operand) {
            (numbers[len], varies[len]) = (number, frame.varies[operand]);
            len += 1;
        }
    });
    (numbers, varies)
}

/// The formula `F`. If it has one more input than the operands have entries, that is this constant.
#[derive(Clone, Copy)]
pub struct Completed<F, const I: usize, const O: usize>(pub F, pub f64);

impl<F: Formula<I, O> + Copy, const I: usize, const O: usize, const K: usize> Operation<K>
    for Completed<F, I, O>
{
    const MULTIPLIES: bool = false;
    const HAS_SLOPE: bool = false;
    type SavesOperands = Yes;
    type SavesResult = No;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, K>, [result, _]: PairMut<N>) {
        inlined::copy(result, &F::evaluate(gathered(&frame, self.1).0));
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(self, frame: Frame<N, K>, [seed, _]: Pair<N>, into: [PairMut<N>; K]) {
        let ((inputs, varies), mut seeds, mut len) = (gathered(&frame, self.1), [N::ZERO; O], 0);
        inlined::copy(&mut seeds, seed);
        let cotangents = cotangents::<F, N, I, O>(inputs, varies, seeds);
        each_operand!(K, |operand| {
            for index in 0..into[operand][0].len() {
                into[operand][0][index] = cotangents[len];
                len += 1;
            }
        });
    }
}

/// An operation whose two operands come the other way round.
#[derive(Clone, Copy, Default)]
pub struct Flipped<O>(pub O);

#[cfg_attr(not(debug_assertions), inline(always))]
fn flipped<N>(frame: Frame<N, 2>) -> Frame<N, 2> {
    Frame {
        operands: [frame.operands[1], frame.operands[0]],
        shapes: [frame.shapes[1], frame.shapes[0]],
        varies: [frame.varies[1], frame.varies[0]],
        ..frame
    }
}

impl<O: Operation<2>> Operation<2> for Flipped<O> {
    const LARGEST: usize = O::LARGEST;
    const MULTIPLIES: bool = O::MULTIPLIES;
    type SavesOperands = O::SavesOperands;
    type SavesResult = O::SavesResult;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, 2>, result: PairMut<N>) {
        self.0.evaluate(flipped(frame), result);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(self, frame: Frame<N, 2>, seed: Pair<N>, [a, b]: [PairMut<N>; 2]) {
        self.0.pull(flipped(frame), seed, [b, a]);
    }
}

/// One formula of the result of another, which has `LEN` entries.
#[derive(Clone, Copy, Default)]
pub struct Chain<First, Second, const LEN: usize>(pub First, pub Second);

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn only<'a, N, const K: usize>(
    frame: &Frame<'a, N, K>,
    operand: &'a [N],
) -> Frame<'a, N, 1> {
    Frame {
        operands: [[operand, &[]]],
        shapes: [(operand.len(), 1)],
        varies: [true],
        result: frame.result,
        result_shape: frame.result_shape,
        care: frame.care,
    }
}

impl<First: Operation<K>, Second: Operation<1>, const LEN: usize, const K: usize> Operation<K>
    for Chain<First, Second, LEN>
{
    const MULTIPLIES: bool = First::MULTIPLIES || Second::MULTIPLIES;
    const HAS_SLOPE: bool = false;
    type SavesOperands = Yes;
    type SavesResult = Second::SavesResult;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, K>, result: PairMut<N>) {
        let mut middle = [N::ZERO; LEN];
        self.0.evaluate(frame, [&mut middle, &mut []]);
        self.1.evaluate(only(&frame, &middle), result);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(self, frame: Frame<N, K>, seed: Pair<N>, into: [PairMut<N>; K]) {
        let [mut middle, mut pulled] = [[N::ZERO; LEN]; 2];
        self.0.evaluate(frame, [&mut middle, &mut []]);
        (self.1).pull(only(&frame, &middle), seed, [[&mut pulled, &mut []]]);
        self.0.pull(frame, [&pulled, &[]], into);
    }
}

/// An isometry whose translation is the first operand, and whose rotation is a formula of the
/// second.
#[derive(Clone, Copy, Default)]
pub struct Placed<Turn>(pub Turn);

impl<Turn: Operation<1>> Operation<2> for Placed<Turn> {
    const MULTIPLIES: bool = Turn::MULTIPLIES;
    const HAS_SLOPE: bool = false;
    type SavesOperands = Turn::SavesOperands;
    type SavesResult = No;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, 2>, [turn, shift]: PairMut<N>) {
        inlined::copy(shift, frame.entries(0));
        if frame.varies[1] {
            (self.0).evaluate(only(&frame, frame.entries(1)), [turn, &mut []]);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(self, frame: Frame<N, 2>, seed: Pair<N>, [shift, turn]: [PairMut<N>; 2]) {
        inlined::copy(shift[0], seed[1]);
        (self.0).pull(only(&frame, frame.entries(1)), [seed[0], &[]], [turn]);
    }
}

/// An isometry that does not turn, and whose translation is the entries of the operands.
#[derive(Clone, Copy, Default)]
pub struct Shifted;

impl<const K: usize> Operation<K> for Shifted {
    const MULTIPLIES: bool = false;
    type SavesOperands = No;
    type SavesResult = No;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, K>, [_, shift]: PairMut<N>) {
        let len = shift.len() / K;
        each_operand!(K, |operand| {
            inlined::copy(&mut shift[operand * len..][..len], frame.entries(operand));
        });
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(self, _: Frame<N, K>, [_, seed]: Pair<N>, into: [PairMut<N>; K]) {
        let len = seed.len() / K;
        each_operand!(K, |operand| {
            inlined::copy(into[operand][0], &seed[operand * len..][..len]);
        });
    }
}
