//! How a matrix rule takes its arguments and hands back its result.
//!
//! Scalars go through slots in the arena too, so every input's cotangent is `()` and one kind of
//! pullback, which runs what the statements deferred, serves all rules.

use std::marker::PhantomData;

use super::direct::Extent;
use super::{Dense, Grid, InArena, Keeping, Kind, Operand, Place, Recast, Sink, Values};
use crate::kernels::{Layout, Strided};
use crate::number::{Cotangent, Mode};
use crate::protocol::{
    Accept, Coerce, Deferred, Ignored, Peel, Pullback, Repoint, Same, Then, Wrote,
};
use crate::shadow::{Answer, At, Float, Mut, Outcome, Real, Seq, Shadow, written_into_constant};
use crate::workspace::Workspace;

/// A scalar argument: its slot, which is null if it is known to be a constant.
#[derive(Clone, Copy)]
pub struct Factor<M: Mode>(pub(super) At<Real<M>>);

impl<S: Coerce<Real<M>>, M: Mode> Accept<S> for Factor<M> {
    type Back = Then<S::Back, Wrote<Real<M>>>;

    #[inline]
    fn accept(shadow: S, ws: &Workspace) -> (Self, Self::Back) {
        let (real, back) = shadow.coerce(ws);
        let slot = if S::Activity::YES {
            At::holding(real, ws)
        } else {
            At::CONSTANT
        };
        (Self(slot), Then(back, Wrote(slot)))
    }
}

impl<M: Mode> Factor<M> {
    #[inline]
    pub fn with<T: Float>(self, value: &T) -> Operand<'_, M> {
        let values = Values::column_of(std::slice::from_ref(value));
        Operand::new(Place::new(self.0.0, Layout::packed((1, 1))), values)
    }
}

/// A matrix to change in place: the slot of its handle.
#[derive(Clone, Copy)]
pub struct Target<M: Mode>(pub At<Grid<M>>);

impl<S, K: Kind, M: Mode> Accept<Mut<S>> for Target<M>
where
    S: Peel<Core = Grid<M, K>> + Repoint<Grid<M, K>>,
{
    type Back = Same<()>;

    #[inline]
    fn accept(pointer: Mut<S>, ws: &Workspace) -> (Self, Same<()>) {
        (Self(S::repoint(pointer.place(), ws).handle(ws)), Same::NEW)
    }
}

/// A temporary, such as the view in `a.column_mut(0).axpy(..)`.
impl<K: Kind, M: Mode> Accept<Grid<M, K>> for Target<M> {
    type Back = Recast<M, K, InArena>;

    #[inline]
    fn accept(grid: Grid<M, K>, ws: &Workspace) -> (Self, Self::Back) {
        let (grid, back) = grid.recast(ws);
        (Self(At::holding(grid, ws)), back)
    }
}

impl<M: Mode> Target<M> {
    /// The slots of `value`, ready to be written. They are null if it borrows a constant.
    #[inline]
    pub fn open(self, ws: &Workspace, value: &impl Dense) -> Place<M> {
        let blank = || match value.__keeping() {
            Keeping::Borrowed => Grid::CONSTANT,
            _ => Grid::fresh(ws, value),
        };
        self.0.open_or(ws, blank).place(value.__extent().get())
    }

    /// The same slots as a sequence, column after column, for a value that has no gaps.
    pub fn open_packed(self, ws: &Workspace, value: &impl Dense) -> Seq<Real<M>> {
        self.pack(ws, self.open(ws, value), value.__keeping())
    }

    /// The same, once it is open at `place`.
    #[inline]
    pub fn pack(self, ws: &Workspace, place: Place<M>, keeping: Keeping) -> Seq<Real<M>> {
        place.as_seq().unwrap_or_else(|| {
            assert!(
                keeping != Keeping::Borrowed,
                "cannot differentiate a mutable slice of this view"
            );
            let seq = place.to_seq(ws);
            let packed = Place::of_seq(seq, place.count()).reshaped(place.shape());
            self.0.set(Grid::new(packed, keeping), ws);
            seq
        })
    }

    /// Runs `update(sink, old contents)`, unless the matrix and all else are constants.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn update<'a>(
        self,
        ws: &'a Workspace,
        value: &'a impl Dense,
        others_vary: bool,
        update: impl FnOnce(Sink<'a, M>, Operand<'a, M>),
    ) {
        let varied = self.0.peek(ws).varies();
        if !varied && !others_vary {
            return Grid::<M>::CONSTANT.store(ws, self.0.0);
        }
        let (place, values) = (self.open(ws, value), value.__values());
        if !place.varies() {
            written_into_constant();
        }
        let old = if varied {
            Operand::new(place, values)
        } else {
            Operand::constant(values)
        };
        update(Sink::new(ws, place), old);
    }
}

/// Joins what a rule took for an argument with the argument itself.
pub trait Bind<'a, V> {
    type Bound;

    fn bind(self, value: &'a V) -> Self::Bound;
    fn varies(bound: &Self::Bound) -> bool;
}

/// Binds arguments, and says whether any of them varies.
#[inline]
pub fn bind<'a, B: Bind<'a, V>, V>(taken: B, values: &'a V) -> (bool, B::Bound) {
    let bound = taken.bind(values);
    (B::varies(&bound), bound)
}

macro_rules! bind_operand {
    ($([$($generics:tt)*] $taken:ty, $argument:ty, |$this:ident, $value:ident| $operand:expr;)*)
        => {$(
        impl<'a, M: Mode, $($generics)*> Bind<'a, $argument> for $taken {
            type Bound = Operand<'a, M>;

            #[inline]
            fn bind(self, $value: &'a $argument) -> Operand<'a, M> {
                let $this = self;
                $operand
            }

            #[inline]
            fn varies(operand: &Operand<'a, M>) -> bool {
                operand.varies()
            }
        }
    )*};
}

bind_operand! {
    [D: Dense] Grid<M>, D, |grid, value| grid.with(value);
    [T: Float] Factor<M>, T, |factor, value| factor.with(value);
    [T: Float] Seq<Real<M>>, &[T],
        |seq, slice| Operand::new(Place::of_seq(seq, slice.len()), Values::column_of(slice));
}

impl<'a, V: Clone> Bind<'a, V> for Ignored {
    type Bound = V;

    #[inline]
    fn bind(self, value: &'a V) -> V {
        value.clone()
    }

    #[inline]
    fn varies(_: &V) -> bool {
        false
    }
}

macro_rules! tuple_bind {
    ($($taken:ident $argument:ident $index:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple")]
        impl<'a, $($taken: Bind<'a, $argument>, $argument),*> Bind<'a, ($($argument,)*)>
            for ($($taken,)*) {
            type Bound = ($($taken::Bound,)*);

            #[inline]
            fn bind(self, values: &'a ($($argument,)*)) -> Self::Bound {
                ($(self.$index.bind(&values.$index),)*)
            }

            #[inline]
            fn varies(bound: &Self::Bound) -> bool {
                false $(|| $taken::varies(&bound.$index))*
            }
        }
    };
}
for_each_tuple!(tuple_bind);

/// The pullback that runs a rule's statements in reverse. `I` has a `()` for each input, and `D` is
/// the cotangent of a result that is all in the arena.
#[derive(Clone, Copy)]
pub struct Replay<I, D = ()>(Deferred, PhantomData<(I, D)>);

impl<I, D> Replay<I, D> {
    /// Call before the first statement.
    #[inline]
    pub fn begin(ws: &Workspace) -> Self {
        Self(Deferred::begin(ws), PhantomData)
    }
}

impl<I> Replay<I> {
    /// Ends a rule whose result is a matrix: `define` adds it up, unless it is a constant.
    #[inline]
    pub fn matrix<'a, Y: Dense, M: Mode>(
        self,
        ws: &'a Workspace,
        value: Y,
        varies: bool,
        define: impl FnOnce(Sink<'a, M>),
    ) -> (Y, Grid<M>, Self) {
        if !varies {
            return (value, Grid::CONSTANT, self);
        }
        let place = Place::fresh(ws, value.__values().shape());
        define(Sink::new(ws, place));
        let grid = Grid::new(place, value.__keeping());
        (value, grid, self)
    }

    /// Ends a rule whose result is a new matrix that `make` computes as an intermediate.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn made<'a, Y: Dense, M: Mode>(
        self,
        ws: &'a Workspace,
        value: Y,
        varies: bool,
        make: impl FnOnce(&'a Workspace) -> Operand<'a, M>,
    ) -> (Y, Grid<M>, Self) {
        let grid = if varies {
            Grid::new(make(ws).place, value.__keeping())
        } else {
            Grid::CONSTANT
        };
        (value, grid, self)
    }

    /// Ends a rule whose result is a float, which `define` adds up as a matrix of one entry.
    #[inline]
    pub fn scalar<'a, Y, M: Mode>(
        self,
        ws: &'a Workspace,
        value: Y,
        varies: bool,
        define: impl FnOnce(Sink<'a, M>),
    ) -> (Y, Real<M>, ReplayFrom<Real<M>, I>) {
        let mut slot = At::CONSTANT;
        if varies {
            let place = Place::fresh(ws, (1, 1));
            define(Sink::new(ws, place));
            slot = place.at(0, 0);
        }
        self.reading(ws, value, slot)
    }

    /// Ends a rule whose result has the shadow that the statements left in `slot`.
    #[inline]
    pub fn reading<Y, S: Shadow>(
        self,
        ws: &Workspace,
        value: Y,
        slot: At<S>,
    ) -> (Y, S, ReplayFrom<S, I>) {
        (value, slot.get(ws), ReplayFrom(slot, self))
    }
}

impl<I> Replay<I, ((), ())> {
    /// The whole of a rule whose result is an `Option` of a matrix.
    #[inline]
    pub fn optional<'a, Y: Dense, M: Mode>(
        ws: &'a Workspace,
        value: Option<Y>,
        varies: bool,
        define: impl FnOnce(Sink<'a, M>, Values),
    ) -> (Option<Y>, Outcome<Grid<M>>, Self) {
        let replay = Self::begin(ws);
        let Some(value) = value else {
            return (None, Outcome::CONSTANT, replay);
        };
        let (_, grid, _) =
            Replay::<()>::begin(ws).matrix(ws, &value, varies, |out| define(out, value.__values()));
        (Some(value), Outcome::success(grid), replay)
    }
}

impl<I: Cotangent, D: Cotangent> Pullback for Replay<I, D> {
    type Seed = D;
    type Inputs = I;

    #[inline]
    fn pull(self, ws: &Workspace, _: D) -> I {
        self.0.run(ws);
        I::ZERO
    }
}

/// A [`Replay`] that first puts the result's cotangent in its slot.
#[derive(Clone, Copy)]
pub struct ReplayFrom<S, I>(At<S>, Replay<I>);

impl<S: Shadow, I: Cotangent> Pullback for ReplayFrom<S, I> {
    type Seed = S::Cot;
    type Inputs = I;

    #[inline]
    fn pull(self, ws: &Workspace, seed: S::Cot) -> I {
        self.0.deposit(seed, ws);
        self.1.pull(ws, ())
    }
}
