//! Functions of the elements, and the operators.
//!
//! An operator may consume its operands, and only its result shows how that is laid out. So what
//! the statements need is saved first, and they run last.

use super::axes::walk;
use super::slots::perturbs;
use super::term::Saved;
use super::{Array, ArrayMut, Axes, Block, Holder, Slots, Term};
use crate::number::{Number, Rule};
use crate::rules::float::rule;
use crate::rules::grid::{Factor, Replay};
use crate::rules::support::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
}

/// An operand of an array's operator.
#[diagnostic::on_unimplemented(
    message = "this operator has no derivative for an array and `{Self}`"
)]
pub trait Side<M: Mode> {
    type Takes: Copy;

    fn __term(&self, taken: Self::Takes, ws: &Workspace) -> Term<'_, M>;

    /// The block of an array that is given up, in whose slots the result may go on.
    #[inline]
    fn __given_up(_: Self::Takes) -> Option<Block<M>> {
        None
    }
}

impl<T: Float, M: Mode> Side<M> for T {
    type Takes = Factor<M>;

    #[inline]
    fn __term(&self, factor: Factor<M>, _: &Workspace) -> Term<'_, M> {
        Term::scalar(factor, self)
    }
}

/// What the statements of an operator need from its operands.
struct Pending<M: Mode> {
    operation: Operation,
    slots: [Slots<M>; 2],
    numbers: [Option<Saved<M::Number>>; 2],
}

impl<M: Mode> Pending<M> {
    /// `None` if both are constants, or if their shapes will make the operator panic.
    #[inline(never)]
    fn new(ws: &Workspace, operation: Operation, terms: [Term<M>; 2]) -> Option<Self> {
        let [a, b] = &terms;
        if !a.varies() && !b.varies() {
            return None;
        }
        let numbers = match operation {
            Operation::Add | Operation::Sub => [None, None],
            Operation::Mul => save_factors(ws, [a, b]),
            // Its rule would save and invert the divisor once for each element of the result.
            Operation::Div if !perturbs::<M>() => {
                let one = M::Number::constant(1.0);
                [None, Some(b.save_mapped(ws, |number| one / number))]
            }
            Operation::Div | Operation::Rem => {
                let layout = common_layout([a, b])?;
                [a, b].map(|term| Some(term.save_as(ws, layout.clone())))
            }
        };
        Some(Self {
            operation,
            slots: terms.map(|term| term.slots),
            numbers,
        })
    }

    /// Writes `out`, whose slots are new, or else are those of the operand `reused`.
    #[inline(never)]
    fn finish(self, ws: &Workspace, out: &Term<M>, reused: Option<usize>) {
        let (slots, sign) = (self.slots.each_ref(), [1.0, -1.0]);
        match (self.operation, self.numbers) {
            (Operation::Add | Operation::Sub, _) => {
                let subtracts = usize::from(self.operation == Operation::Sub);
                for side in (0..2).filter(|&side| Some(side) != reused) {
                    out.slots.add(ws, sign[side * subtracts], slots[side]);
                }
            }
            (Operation::Div, [Some(a), Some(b)]) => {
                apply::<rule::div, M, 2>(ws, out, slots, [a, b], reused);
            }
            (Operation::Div, [_, Some(inverses)]) if slots[1].varies() => {
                divide(ws, out, slots, &inverses, reused);
            }
            (Operation::Rem, [Some(a), Some(b)]) => {
                apply::<rule::rem, M, 2>(ws, out, slots, [a, b], reused);
            }
            (_, factors) => multiply(ws, &out.slots, slots, factors, reused),
        }
    }
}

/// A layout without gaps for the shape that the terms broadcast to, like that of the largest.
fn common_layout<M: Mode, const K: usize>(terms: [&Term<M>; K]) -> Option<Axes> {
    let largest = terms.iter().max_by_key(|term| term.axes().count())?.axes();
    let widen = |axes: Axes, term: &&Term<M>| axes.broadcast_with(term.axes());
    Some(terms.iter().try_fold(largest.clone(), widen)?.packed())
}

fn save_factors<M: Mode>(ws: &Workspace, [a, b]: [&Term<M>; 2]) -> [Option<Saved<M::Number>>; 2] {
    // A square has one partial, which takes one copy and one sweep.
    if !perturbs::<M>() && a.is_same_as(b) {
        let twice = a.save_mapped(ws, |number| number + number);
        return [None, Some(twice)];
    }
    [(a, b), (b, a)].map(|(own, other)| (perturbs::<M>() || other.varies()).then(|| own.save(ws)))
}

/// `out += a * b`, or `out = a * b` if its slots are those of the operand `reused`.
fn multiply<M: Mode>(
    ws: &Workspace,
    out: &Slots<M>,
    slots: [&Slots<M>; 2],
    [a, b]: [Option<Saved<M::Number>>; 2],
    reused: Option<usize>,
) {
    if let (Some(a), Some(b), true) = (&a, &b, perturbs::<M>()) {
        let (left, right) = (a.reader(ws), b.reader(ws));
        // An axis that both repeat counts too, if `out` adds it up.
        let whole = slots[0].axes.broadcast_with(&slots[1].axes);
        let arrays = [&out.axes, &a.axes, &b.axes, &whole.unwrap_or_default()];
        walk(arrays, |[to, a, b, _]| match reused {
            Some(_) => out.at(to).set(Real::of(left(a) * right(b)), ws),
            None => out.perturb(ws, to, left(a) * right(b)),
        });
    }
    defer_partials(ws, out, slots, [b, a], reused);
}

/// The reverse of `out = a / b` at first order. The adjoints of `out` over `b` go to `a` as they
/// are, and to `b` times `-out`. What is deferred last runs first.
fn divide<M: Mode>(
    ws: &Workspace,
    out: &Term<M>,
    [a, b]: [&Slots<M>; 2],
    inverses: &Saved<M::Number>,
    reused: Option<usize>,
) {
    let negated = out.save_mapped(ws, |quotient| -quotient);
    match reused {
        Some(1) => out.slots.defer_rescaled(ws, &negated),
        _ => out.slots.defer_weighted(ws, b, &negated),
    }
    if reused != Some(0) {
        out.slots.add(ws, 1.0, a);
    }
    out.slots.defer_rescaled(ws, inverses);
}

fn defer_partials<M: Mode, const K: usize>(
    ws: &Workspace,
    out: &Slots<M>,
    slots: [&Slots<M>; K],
    partials: [Option<Saved<M::Number>>; K],
    reused: Option<usize>,
) {
    // The other operands must see the adjoints of `out` before this changes them.
    if let Some(partials) = reused.and_then(|operand| partials[operand].as_ref()) {
        out.defer_rescaled(ws, partials);
    }
    for operand in (0..K).filter(|&operand| Some(operand) != reused) {
        if let Some(partials) = &partials[operand] {
            out.defer_weighted(ws, slots[operand], partials);
        }
    }
}

/// `out += a * b`, element by element.
pub fn add_products<M: Mode>(ws: &Workspace, out: &Slots<M>, terms: [&Term<M>; 2]) {
    let slots = terms.map(|term| &term.slots);
    multiply(ws, out, slots, save_factors(ws, terms), None);
}

/// `out = R(operands)`, whose numbers have one layout.
fn apply<R: Rule<K>, M: Mode, const K: usize>(
    ws: &Workspace,
    out: &Term<M>,
    slots: [&Slots<M>; K],
    operands: [Saved<M::Number>; K],
    reused: Option<usize>,
) {
    let (layout, all) = (
        &operands[0].axes,
        operands.each_ref().map(|saved| saved.read(ws)),
    );
    let keep = |number: &dyn Fn() -> _| Saved::new(number(), layout.clone());
    let (count, at) = (all[0].len(), |index: usize| {
        all.map(|numbers| numbers[index])
    });
    let mut results = out.for_now().save_as(ws, layout.clone());
    if perturbs::<M>() {
        let values = results.read(ws);
        let varying = (0..K)
            .map(|operand| u8::from(slots[operand].varies()) << operand)
            .sum();
        let lift = |index: usize| {
            M::Number::lift_varying::<R, K>(values[index].value(), at(index), varying)
        };
        results = keep(&|| ws.store.keep(count, lift));
        out.slots.set_perturbations(ws, &results);
    }
    let results = results.read(ws);
    let partials = std::array::from_fn(|operand| {
        let partial = |index| R::partial(operand, at(index), results[index]);
        (M::RECORDS && slots[operand].varies()).then(|| keep(&|| ws.store.keep(count, partial)))
    });
    defer_partials(ws, &out.slots, slots, partials, reused);
}

/// The shadow of `value`, a new array that holds `R(operands)`.
pub fn mapped<R: Rule<K>, M: Mode, const K: usize>(
    ws: &Workspace,
    value: &impl Array<Element: Float>,
    operands: [Term<M>; K],
) -> Block<M> {
    Block::defined(ws, value, operands.iter().any(Term::varies), |out| {
        let numbers = operands
            .each_ref()
            .map(|term| term.for_now().save_as(ws, out.axes.clone()));
        let slots = operands.each_ref().map(|term| &term.slots);
        apply::<R, M, K>(ws, &Term::passing(out.clone(), value), slots, numbers, None);
    })
}

/// The rule of an operator whose result is an array. `evaluate` is the operator.
#[inline]
#[track_caller]
pub fn operated<A: Side<M>, B: Side<M>, Y: Array<Element: Float>, M: Mode>(
    operation: Operation,
    (a, b): (A, B),
    Call { cx, shadows }: Call<M, (A::Takes, B::Takes)>,
    evaluate: impl FnOnce(A, B) -> Y,
) -> (Y, Block<M>, Replay<((), ())>) {
    let (ws, replay) = (&*cx, Replay::begin(&cx));
    let pending = Pending::new(
        ws,
        operation,
        [a.__term(shadows.0, ws), b.__term(shadows.1, ws)],
    );
    let value = evaluate(a, b);
    let blocks = [A::__given_up(shadows.0), B::__given_up(shadows.1)];
    let block = pending.map_or(Block::CONSTANT, |pending| {
        pending.into_new(ws, Term::constant(&value), blocks)
    });
    (value, block, replay)
}

impl<M: Mode> Pending<M> {
    /// The block of `result`, which is one of those that were given up if it fits.
    #[inline(never)]
    fn into_new(
        self,
        ws: &Workspace,
        mut result: Term<M>,
        given_up: [Option<Block<M>>; 2],
    ) -> Block<M> {
        let sides = if self.operation == Operation::Sub {
            1
        } else {
            2
        };
        let reused = (0..sides).find_map(|side| {
            let block = given_up[side].filter(|block| block.holder() == Holder::Owner)?;
            (block.varies() && self.slots[side].axes == *result.axes()).then_some((side, block))
        });
        let block;
        (block, result.slots) = match reused {
            Some((side, block)) => (block.with_lasting(false), self.slots[side].clone()),
            None => Block::fresh(ws, &result.axes().packed()),
        };
        self.finish(ws, &result, reused.map(|(side, _)| side));
        block
    }
}

/// The rule of an assigning operator.
#[inline]
#[track_caller]
pub fn assigned<A: ArrayMut<Element: Float> + ?Sized, B: Side<M>, M: Mode>(
    operation: Operation,
    (a, b): (&mut A, B),
    Call { cx, shadows }: Call<M, (Block<M>, B::Takes)>,
    evaluate: impl FnOnce(&mut A, B),
) -> ((), Block<M>, Replay<((), ())>) {
    let (ws, replay, old) = (&*cx, Replay::begin(&cx), shadows.0.with_lasting(false));
    let other = b.__term(shadows.1, ws);
    let new = if old.varies() || other.varies() {
        old.opened(ws, a)
    } else {
        old
    };
    if other.varies() && !new.varies() {
        written_into_constant();
    }
    let own = if old.varies() { new } else { old }.slots(ws, a.__shape());
    let pending = Pending::new(ws, operation, [Term::passing(own, &*a), other]);
    evaluate(a, b);
    if let Some(pending) = pending {
        let out = Term::passing(new.slots(ws, a.__shape()), &*a);
        pending.finish(ws, &out, old.varies().then_some(0));
    }
    ((), new, replay)
}
