//! Calling a closure on each element.

use std::cell::Cell;
use std::marker::PhantomData;

use super::slots::perturbs;
use super::term::Saved;
use super::{Array, Axes, Block, Slots};
use crate::number::Number;
use crate::protocol::Recorded;
use crate::rules::iter::Source;
use crate::rules::support::*;
use crate::workspace::{Kept, Lane};

/// The shadow of an element: that of a float, or of a constant.
#[diagnostic::on_unimplemented(
    message = "only an array of `f64` or `f32` can hold differentiated values"
)]
pub trait Entry<M: Mode>: Shadow {
    /// The shadow of an array of these.
    type Array: Entries<M>;

    fn seed() -> Self::Cot;
    fn number(cot: Self::Cot) -> M::Number;
    fn array(block: Block<M>) -> Self::Array;
}

impl<M: Mode> Entry<M> for Real<M> {
    type Array = Block<M>;

    #[inline]
    fn seed() -> M::Number {
        M::Number::constant(1.0)
    }

    #[inline]
    fn number(cot: M::Number) -> M::Number {
        cot
    }

    #[inline]
    fn array(block: Block<M>) -> Block<M> {
        block
    }
}

impl<L: Lasting, M: Mode> Entry<M> for Fixed<L> {
    type Array = Inert;

    #[inline]
    fn seed() {}

    #[inline]
    fn number((): ()) -> M::Number {
        M::Number::ZERO
    }

    #[inline]
    fn array(_: Block<M>) -> Inert {
        INERT
    }
}

/// The shadow of an array: a block, or that of a constant with elements of any type.
pub trait Entries<M: Mode>: Shadow<Cot = ()> {
    type Entry: Entry<M>;

    fn block(self) -> Block<M>;
}

impl<M: Mode> Entries<M> for Block<M> {
    type Entry = Real<M>;

    #[inline]
    fn block(self) -> Self {
        self
    }
}

impl<L: Lasting, M: Mode> Entries<M> for Fixed<L> {
    type Entry = Inert;

    #[inline]
    fn block(self) -> Block<M> {
        Block::CONSTANT.with_lasting(self.lasts())
    }
}

/// A [`Callback`], and whether it captures anything active.
pub struct Mapper<A, R, M, C>(pub Callback<A, R, M>, pub PhantomData<C>);

impl<S: Shadow<Activity = C>, A, R, M, C> Accept<S> for Mapper<A, R, M, C>
where
    Callback<A, R, M>: Accept<S>,
{
    type Back = <Callback<A, R, M> as Accept<S>>::Back;

    #[inline]
    fn accept(shadow: S, ws: &Workspace) -> (Self, Self::Back) {
        let (callback, back) = Callback::accept(shadow, ws);
        (Self(callback, PhantomData), back)
    }
}

/// An argument in a slot of its own, such as the start of a fold.
pub struct InSlot<T>(pub At<T>);

impl<S: Coerce<T>, T: Shadow> Accept<S> for InSlot<T> {
    type Back = Then<S::Back, Wrote<T>>;

    #[inline]
    fn accept(shadow: S, ws: &Workspace) -> (Self, Self::Back) {
        let (shadow, back) = shadow.coerce(ws);
        let slot = At::holding(shadow, ws);
        (Self(slot), Then(back, Wrote(slot)))
    }
}

/// The sources of a closure's arguments.
pub trait Sources {
    type Shadows: Shadow;
    type Back: Pullback<Seed = Cot<Self::Shadows>>;
    /// Whether each is a float or a constant.
    const ARE_PLAIN: bool;

    fn read_all(self, ws: &Workspace) -> (Self::Shadows, Self::Back);
    fn scaled(partials: Cot<Self::Shadows>, seed: f64) -> Cot<Self::Shadows>;
}

macro_rules! sources {
    ($($($source:ident $index:tt)*;)*) => {$(
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple")]
        impl<$($source: Source),*> Sources for ($($source,)*) {
            type Shadows = ($($source::Shadow,)*);
            type Back = Each<($($source::Back,)*)>;
            const ARE_PLAIN: bool =
                true $(&& ($source::Shadow::IS_REAL || !<$source::Shadow as Shadow>::Activity::YES))*;

            #[inline(always)]
            fn scaled(partials: Cot<Self::Shadows>, seed: f64) -> Cot<Self::Shadows> {
                ($(scaled::<$source::Shadow>(partials.$index, seed),)*)
            }

            #[inline]
            fn read_all(self, ws: &Workspace) -> (Self::Shadows, Self::Back) {
                let read = ($(self.$index.read(ws),)*);
                (($(read.$index.0,)*), Each(($(read.$index.1,)*)))
            }
        }
    )*};
}

sources! {
    ;
    A 0;
    A 0 B 1;
    A 0 B 1 C 2;
    A 0 B 1 C 2 D 3;
    A 0 B 1 C 2 D 3 E 4;
    A 0 B 1 C 2 D 3 E 4 F 5;
    A 0 B 1 C 2 D 3 E 4 F 5 G 6;
}

/// The cotangent `cot` of a float or a constant, times `seed`, at first order.
#[inline(always)]
fn scaled<S: Shadow>(cot: S::Cot, seed: f64) -> S::Cot {
    if !S::IS_REAL {
        return cot;
    }
    let slot = [Cell::new(-0.0)];
    S::add(&slot, cot);
    S::take(&[Cell::new(seed.select(slot[0].get()))])
}

/// The calls of one closure inside a `Deferred`, which one loop reverses. Nothing else may be
/// deferred between them.
#[must_use]
pub struct Visits<A: Sources, R, M, C = Yes> {
    cx: Cx<M>,
    callback: Callback<A::Shadows, R, M>,
    count: usize,
    captures: PhantomData<C>,
}

/// What a call leaves on the stack: a way back to its arguments, what leads there, and the slot of
/// its result.
type Record<A, Middle, R> = (<A as Sources>::Back, Middle, At<R>);

impl<A: Sources, R: Shadow, M: Mode> Visits<A, R, M> {
    #[inline]
    pub fn new(cx: Cx<M>, callback: Callback<A::Shadows, R, M>) -> Self {
        Self::of(cx, Mapper(callback, PhantomData))
    }
}

impl<A: Sources, R: Shadow, M: Mode, C: Answer> Visits<A, R, M, C> {
    /// Whether a call is only floats in and a float out, so that its partials can stand for it.
    const IS_FORMULA: bool =
        M::RECORDS && !perturbs::<M>() && !C::YES && A::ARE_PLAIN && R::IS_REAL;

    #[inline]
    pub fn of(cx: Cx<M>, Mapper(callback, captures): Mapper<A::Shadows, R, M, C>) -> Self {
        Self {
            cx,
            callback,
            count: 0,
            captures,
        }
    }

    /// Visits the closure, and writes its result to `result`, unless that is null.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn visit<Y>(&mut self, (sources, result): (A, At<R>), invoke: impl FnOnce() -> Y) -> Y {
        let (cx, callback) = (self.cx, self.callback);
        let (arguments, back) = sources.read_all(&cx);
        self.count += 1;
        if const { Self::IS_FORMULA } {
            let one = R::take(&[Cell::new(1.0)]);
            let (value, _, partials) = callback.call_and_pull((arguments, one), cx, invoke);
            cx.stack.push::<Record<A, _, R>>((back, partials, result));
            return value;
        }
        let (value, shadow, pullback) = callback.call(arguments, cx, invoke);
        shadow.store(&cx, result.0);
        if M::RECORDS {
            cx.stack.push::<Record<A, _, R>>((back, pullback, result));
        }
        value
    }

    /// Defers their reverse.
    #[inline]
    pub fn end(self) {
        let count = self.count;
        if const { Self::IS_FORMULA } {
            self.cx.defer(move |ws| {
                // Each has an address, and so fills whole words, as on the stack.
                let records = ws.stack.pop_run(Lane::NEW, count);
                for index in (0..count).rev() {
                    // SAFETY: `visit` pushed so many, and nothing is pushed meanwhile.
                    let (back, partials, result): Record<A, _, R> = unsafe { records.read(index) };
                    back.pull(ws, A::scaled(partials, ws.arena.take(result.0)));
                }
            });
        } else if const { M::RECORDS } {
            self.cx.defer(move |ws| {
                for _ in 0..count {
                    // SAFETY: `visit` pushed it last, and its pullback pops the rest of the call.
                    let (back, pullback, result): Record<A, Recorded<_, _>, R> =
                        unsafe { ws.stack.pop(Lane::NEW) };
                    back.pull(ws, pullback.pull(ws, result.withdraw(ws)));
                }
            });
        }
    }
}

/// One call on its own.
#[cfg(feature = "rayon")]
#[inline]
#[track_caller]
pub fn visit<A: Sources, R: Shadow, Y, M: Mode>(
    cx: Cx<M>,
    callback: Callback<A::Shadows, R, M>,
    slots: (A, At<R>),
    invoke: impl FnOnce() -> Y,
) -> Y {
    let mut visits = Visits::new(cx, callback);
    let value = visits.visit(slots, invoke);
    visits.end();
    value
}

/// The slots of a new array, which ndarray fills in the order of its memory.
pub struct Results<R> {
    seq: Seq<R>,
    count: usize,
}

impl<R: Shadow> Results<R> {
    #[inline]
    pub fn new(ws: &Workspace, len: usize) -> Self {
        Self {
            seq: Seq::fresh(len, ws),
            count: 0,
        }
    }

    /// How many have been taken.
    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn take(&mut self) -> At<R> {
        self.count += 1;
        self.seq.at(self.count - 1)
    }

    pub fn block<M: Mode>(self, ws: &Workspace, value: &impl Array) -> Block<M>
    where
        R: Entry<M>,
    {
        let axes = value.__axes();
        assert!(self.seq.is_null() || axes.reach().1 == self.seq.slots());
        Block::owning(ws, Seq::new(self.seq.start, self.seq.slots()), &axes)
    }
}

/// The derivatives of a closure from a float to a float that captures nothing active. Each call is
/// reversed at once, so that the reverse pass is one product.
pub struct Partials<M: Mode> {
    start: std::ptr::NonNull<M::Number>,
    len: usize,
    count: usize,
}

impl<M: Mode> Partials<M> {
    #[inline]
    pub fn new(ws: &Workspace, len: usize) -> Self {
        let len = if M::RECORDS { len } else { 0 };
        Self {
            start: ws.store.reserve(len),
            len,
            count: 0,
        }
    }

    /// Calls the closure on the float at `source`, and writes the perturbation to `result`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn visit<E: Entry<M>, R: Entry<M>, Y>(
        &mut self,
        cx: Cx<M>,
        callback: Callback<(E,), R, M>,
        (source, result): (At<E>, At<R>),
        invoke: impl FnOnce() -> Y,
    ) -> Y {
        let arguments = ((source.get(&cx),), R::seed());
        let (value, shadow, (slope,)) = callback.call_and_pull(arguments, cx, invoke);
        shadow.store(&cx, result.0);
        if M::RECORDS {
            let slope = E::number(slope);
            assert!(self.count < self.len);
            // SAFETY: there is room for `len`, in memory that never moves.
            unsafe { self.start.add(self.count).write(slope) };
            self.count += 1;
        }
        value
    }

    /// The partials, which were found in the order of the memory that `layout` fills.
    fn saved(self, layout: &Axes) -> Saved<M::Number> {
        // SAFETY: so many were written, and the store keeps them.
        let kept =
            unsafe { Kept::borrow(std::slice::from_raw_parts(self.start.as_ptr(), self.count)) };
        Saved::new(kept, layout.clone())
    }

    /// Defers the reverse of filling `out` from `source`.
    pub fn defer(self, ws: &Workspace, out: &Slots<M>, source: &Slots<M>) {
        if out.varies() {
            out.defer_weighted(ws, source, &self.saved(&out.axes));
        }
    }

    /// The same, where the results took the place of the arguments.
    pub fn defer_in_place(self, ws: &Workspace, out: &Slots<M>) {
        out.defer_rescaled(ws, &self.saved(&out.axes));
    }
}
