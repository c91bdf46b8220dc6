//! The rule of an [`Operation`].
//!
//! Everything here is to end up in registers. So nothing loops over the operands, whose lengths
//! would then be found too late to unroll the loops inside, and a call that is not inlined is given
//! copies.

use std::marker::PhantomData;

use super::arguments::{Arguments, Beside, shared};
use super::listing::larger;
use super::operation::each_operand;
use super::{Care, Frame, Listed, Listing, Operation, Pair, PairMut};
use crate::number::{Cotangent, Mode, Number, on_wide_vectors};
use crate::optional::Optional;
use crate::protocol::{Call, Pace, Pullback, Then, only_computes};
use crate::rules::grid::kind::{Flag, If};
use crate::shadow::{Cot, Real};
use crate::workspace::{Cx, Lane, Workspace};

/// The pullback of [`apply`], for the arguments `A` and a result whose shadow is `Y`. That of the
/// statements is a `P`, and lies on the stack if they ran.
pub struct Applied<O: Operation<K>, A: Arguments<M, K>, Y: Listing<M>, P, M: Mode, const K: usize> {
    operation: O,
    operands: If<O::SavesOperands, A::Numbers<M::Number>>,
    result: If<O::SavesResult, Y::Cot>,
    statements: PhantomData<P>,
}

impl<O: Operation<K>, A: Arguments<M, K>, Y: Listing<M>, P, M: Mode, const K: usize> Clone
    for Applied<O, A, Y, P, M, K>
{
    fn clone(&self) -> Self {
        *self
    }
}

impl<O: Operation<K>, A: Arguments<M, K>, Y: Listing<M>, P, M: Mode, const K: usize> Copy
    for Applied<O, A, Y, P, M, K>
{
}

/// The rule of `original(values)`, which is `operation` on small matrices and `statements` on any
/// others.
#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
pub fn apply<O, A, V, W: Listed, Y, P, M: Mode, const K: usize>(
    operation: O,
    values: V,
    call: Call<M, A>,
    original: impl FnOnce(V) -> W,
    statements: impl FnOnce(V, Call<M, A::InArena>) -> (W, Y::InArena, P),
) -> (W, Y, Applied<O, A, Y, P, M, K>)
where
    O: Operation<K>,
    A: Beside<M, V, K>,
    Y: Listing<M>,
    P: Pullback,
{
    if const { Applied::<O, A, Y, P, M, K>::IS_SMALL } {
        return Applied::by_value(operation, values, call.shadows, original);
    }
    let (cx, (call, lowered)) = (call.cx, Applied::<O, A, Y, P, M, K>::lower(call));
    Applied::raise(operation, lowered, statements(values, call), cx)
}

/// Fewer products are quicker inline.
const HEAVY: usize = 100;

/// The statements of a rule whose matrices are always small.
pub fn never<V, C, R>(_: V, _: C) -> R {
    unreachable!("this rule has no statements")
}

/// What a [`Frame`] points to.
struct Inputs<A: Arguments<M, K>, Y: Listing<M>, N: Number, M: Mode, const K: usize> {
    operands: A::Numbers<N>,
    varies: [bool; K],
    result: Y::Numbers<N>,
}

impl<A: Arguments<M, K>, Y: Listing<M>, N: Number, M: Mode, const K: usize> Inputs<A, Y, N, M, K> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn frame(&mut self, care: Care) -> Frame<'_, N, K> {
        let [result, _] = Y::parts(&mut self.result);
        Frame {
            operands: A::read(&mut self.operands),
            shapes: A::SHAPES,
            varies: self.varies,
            result,
            result_shape: Y::SHAPE,
            care,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn copy(&mut self) -> Self {
        let mut copy = Self {
            operands: Cotangent::ZERO,
            varies: self.varies,
            result: Cotangent::ZERO,
        };
        copy_operands(A::parts(&mut copy.operands), A::read(&mut self.operands));
        copy_parts(
            &mut Y::parts(&mut copy.result),
            shared(Y::parts(&mut self.result)),
        );
        copy
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn copy_parts<T: Copy>(into: &mut PairMut<T>, from: Pair<T>) {
    fill(
        into,
        #[cfg_attr(not(debug_assertions), inline(always))]
        |part, index| from[part][index],
    );
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn copy_operands<T: Copy, const K: usize>(mut into: [PairMut<T>; K], from: [Pair<T>; K]) {
    each_operand!(K, |operand| copy_parts(&mut into[operand], from[operand]));
}

/// Sets each entry to `entry(part, index)`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn fill<T>([first, second]: &mut PairMut<T>, mut entry: impl FnMut(usize, usize) -> T) {
    for index in 0..first.len() {
        first[index] = entry(0, index);
    }
    for index in 0..second.len() {
        second[index] = entry(1, index);
    }
}

/// The derivatives of a float along each direction, in a mode whose perturbation is just those.
#[cfg_attr(not(debug_assertions), inline(always))]
fn slopes<M: Mode>(real: &mut Real<M>) -> &mut [f64] {
    let len = M::Number::DIRECTIONS;
    assert!(Care::has_shortcut::<M::Number>() && size_of::<Real<M>>() == len * size_of::<f64>());
    // SAFETY: the words of a number with planes are floats, and these are all that there is.
    unsafe { std::slice::from_raw_parts_mut(std::ptr::from_mut(real).cast(), len) }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn has_nan<N: Number>([first, second]: Pair<N>) -> bool {
    let mut found = false;
    for index in 0..first.len() {
        found |= first[index].has_nan();
    }
    for index in 0..second.len() {
        found |= second[index].has_nan();
    }
    found
}

impl<O: Operation<K>, A: Arguments<M, K>, Y: Listing<M>, P, M: Mode, const K: usize>
    Applied<O, A, Y, P, M, K>
{
    pub const IS_SMALL: bool = larger(A::LARGEST, Y::LARGEST) <= O::LARGEST;
    const HAS_SHORTCUT: bool = Care::has_shortcut::<M::Number>();
    /// Whether the reverse has enough products to repay a call, for the sake of wider vectors.
    const IS_HEAVY: bool = O::IS_CUBIC && A::SHAPES[0].0 * A::SHAPES[0].1 * Y::SHAPE.1 >= HEAVY;

    /// The rule, where all is small.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn by_value<V, W: Listed>(
        operation: O,
        values: V,
        mut shadows: A,
        original: impl FnOnce(V) -> W,
    ) -> (W, Y, Self)
    where
        A: Beside<M, V, K>,
    {
        let (operands, varies) = (A::floats(&values), shadows.varies());
        let (value, mut shadow) = (original(values), Y::CONSTANT);
        let mut floats = Inputs::<A, Y, f64, M, K> {
            operands,
            varies,
            result: Y::floats(&value),
        };
        if const { M::Number::WORDS > 1 && O::HAS_SLOPE && Self::HAS_SHORTCUT } {
            if !Self::write_slopes(operation, &mut floats, &mut shadows, &mut shadow) {
                let inputs = Self::join(&mut floats, &mut shadows);
                let mut careful = Self::evaluate_apart(operation, inputs);
                copy_parts(&mut shadow.reals(), shared(careful.reals()));
            }
        } else if const { M::Number::WORDS > 1 } {
            shadow = Self::evaluate(operation, Self::join(&mut floats, &mut shadows));
        }
        let mut pullback = Self::idle(operation);
        if const { M::RECORDS && O::SavesOperands::IS_SET } {
            pullback.operands = Optional::of(Self::join(&mut floats, &mut shadows).operands);
        }
        if const { M::RECORDS && O::SavesResult::IS_SET } {
            let (mut result, reals) = (Y::Cot::ZERO, shared(shadow.reals()));
            let floats = shared(Y::parts(&mut floats.result));
            fill(
                &mut Y::parts(&mut result),
                #[cfg_attr(not(debug_assertions), inline(always))]
                |part, at| reals[part][at].number(&floats[part][at]),
            );
            pullback.result = Optional::of(result);
        }
        (value, shadow, pullback)
    }

    /// Otherwise this comes before the statements.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn lower(Call { cx, shadows }: Call<M, A>) -> (Call<M, A::InArena>, A::Lowered) {
        let (shadows, lowered) = shadows.lower(&cx);
        (Call { cx, shadows }, lowered)
    }

    /// And this after them.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn raise<W>(
        operation: O,
        lowered: A::Lowered,
        (value, shadow, pullback): (W, Y::InArena, P),
        cx: Cx<M>,
    ) -> (W, Y, Self)
    where
        P: Pullback,
    {
        let (shadow, raised) = Y::raise(shadow, &cx);
        cx.push(Lane::NEW, Then(Then(lowered, pullback), raised));
        (value, shadow, Self::idle(operation))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn idle(operation: O) -> Self {
        Self {
            operation,
            operands: Optional::of(Cotangent::ZERO),
            result: Optional::of(Cotangent::ZERO),
            statements: PhantomData,
        }
    }

    /// The numbers of the operands, and the result as a constant.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn join(
        floats: &mut Inputs<A, Y, f64, M, K>,
        shadows: &mut A,
    ) -> Inputs<A, Y, M::Number, M, K> {
        let mut inputs = Inputs::<A, Y, M::Number, M, K> {
            operands: Cotangent::ZERO,
            varies: floats.varies,
            result: Cotangent::ZERO,
        };
        let (mut into, reals) = (A::parts(&mut inputs.operands), shadows.reals());
        let values = A::read(&mut floats.operands);
        each_operand!(K, |operand| fill(
            &mut into[operand],
            #[cfg_attr(not(debug_assertions), inline(always))]
            |part, at| { reals[operand][part][at].number(&values[operand][part][at]) }
        ));
        let result = shared(Y::parts(&mut floats.result));
        fill(
            &mut Y::parts(&mut inputs.result),
            #[cfg_attr(not(debug_assertions), inline(always))]
            |part, at| Number::constant(result[part][at]),
        );
        inputs
    }

    /// Writes the quick perturbations of the result, and says whether they are free of NaN. The
    /// loop over the directions vectorises.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_slopes(
        operation: O,
        floats: &mut Inputs<A, Y, f64, M, K>,
        shadows: &mut A,
        shadow: &mut Y,
    ) -> bool {
        let (frame, mut reals) = (floats.frame(Care::Quick), shadows.reals());
        let ([first, second], mut is_clean) = (shadow.reals(), true);
        for lane in 0..M::Number::DIRECTIONS {
            let (mut given, mut found) = (A::Numbers::<f64>::ZERO, Y::Numbers::<f64>::ZERO);
            let mut into = A::parts(&mut given);
            each_operand!(K, |operand| if frame.varies[operand] {
                fill(
                    &mut into[operand],
                    #[cfg_attr(not(debug_assertions), inline(always))]
                    |part, at| slopes(&mut reals[operand][part][at])[lane],
                );
            });
            operation.slope(frame, A::read(&mut given), Y::parts(&mut found));
            let found = shared(Y::parts(&mut found));
            for index in 0..first.len() {
                slopes(&mut first[index])[lane] = found[0][index];
            }
            for index in 0..second.len() {
                slopes(&mut second[index])[lane] = found[1][index];
            }
            is_clean &= !has_nan(found);
        }
        is_clean || !O::MULTIPLIES
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate(operation: O, mut inputs: Inputs<A, Y, M::Number, M, K>) -> Y {
        let (mut result, mut shadow) = (Y::Cot::ZERO, Y::CONSTANT);
        operation.evaluate(inputs.frame(Care::Forward), Y::parts(&mut result));
        let result = shared(Y::parts(&mut result));
        fill(
            &mut shadow.reals(),
            #[cfg_attr(not(debug_assertions), inline(always))]
            |part, at| Real::of(result[part][at]),
        );
        shadow
    }

    #[cold]
    #[inline(never)]
    fn evaluate_apart(operation: O, inputs: Inputs<A, Y, M::Number, M, K>) -> Y {
        Self::evaluate(operation, inputs)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn cotangents(
        operation: O,
        frame: Frame<M::Number, K>,
        seed: &mut Y::Cot,
    ) -> A::Numbers<M::Number> {
        let mut cotangents = Cotangent::ZERO;
        operation.pull(frame, shared(Y::parts(seed)), A::parts(&mut cotangents));
        cotangents
    }

    #[inline(never)]
    fn cotangents_on_vectors(
        operation: O,
        inputs: &mut Inputs<A, Y, M::Number, M, K>,
        seed: &mut Y::Cot,
    ) -> A::Numbers<M::Number> {
        on_wide_vectors(
            #[cfg_attr(not(debug_assertions), inline(always))]
            move || Self::cotangents(operation, inputs.frame(Care::Quick), seed),
        )
    }

    #[cold]
    #[inline(never)]
    fn cotangents_apart(
        operation: O,
        mut inputs: Inputs<A, Y, M::Number, M, K>,
        mut seed: Y::Cot,
    ) -> A::Numbers<M::Number> {
        Self::cotangents(operation, inputs.frame(Care::Reverse), &mut seed)
    }
}

impl<O, A, Y, P, M: Mode, const K: usize> Pullback for Applied<O, A, Y, P, M, K>
where
    O: Operation<K>,
    A: Arguments<M, K>,
    Y: Listing<M>,
    P: Pullback<Seed = Cot<Y::InArena>, Inputs = <A::Lowered as Pullback>::Seed>,
{
    type Seed = Y::Cot;
    type Inputs = A::Numbers<M::Number>;
    only_computes!(; M::Number: [0, 0, O::MULTIPLIES.into()] => Self::IS_SMALL);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, ws: &Workspace, mut seed: Y::Cot, pace: Pace) -> Self::Inputs {
        if const { !Self::IS_SMALL } {
            let lane = Lane::<Then<Then<A::Lowered, P>, Y::Raised>>::NEW;
            // SAFETY: pullbacks run newest first, so what `raise` pushed is on top.
            return unsafe { ws.stack.pop(lane) }.pull(ws, seed);
        }
        let mut inputs = Inputs::<A, Y, M::Number, M, K> {
            operands: self.operands.get().unwrap_or(Cotangent::ZERO),
            varies: [true; K],
            result: self.result.get().unwrap_or(Cotangent::ZERO),
        };
        if const { !(O::MULTIPLIES && Self::HAS_SHORTCUT) } {
            return Self::cotangents(self.operation, inputs.frame(Care::Reverse), &mut seed);
        }
        let mut cotangents = if const { Self::IS_HEAVY && M::Number::DIRECTIONS == 1 } {
            Self::cotangents_on_vectors(self.operation, &mut inputs, &mut seed)
        } else {
            Self::cotangents(self.operation, inputs.frame(Care::Quick), &mut seed)
        };
        if matches!(pace, Pace::Hasty) {
            return cotangents;
        }
        let (mut is_spoilt, found) = (false, A::read(&mut cotangents));
        each_operand!(K, |operand| is_spoilt |= has_nan(found[operand]));
        if is_spoilt {
            let mut copy = Y::Cot::ZERO;
            copy_parts(&mut Y::parts(&mut copy), shared(Y::parts(&mut seed)));
            let mut careful = Self::cotangents_apart(self.operation, inputs.copy(), copy);
            copy_operands(A::parts(&mut cotangents), A::read(&mut careful));
        }
        cotangents
    }
}
