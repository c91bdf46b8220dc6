//! What an iterator's method learns from its receiver's shadow, and how a user's own iterator,
//! whose `next` has a twin, becomes a stream.

use super::adapt::Made;
use super::source::{Late, Slot};
use super::{IntoStream, Streaming, Tracked};
use crate::rules::support::*;

/// `No` for a constant iterator, `Yes` for a stream, and [`State`] for a user's own.
#[derive(Clone, Copy)]
pub struct Flow<A>(pub(super) A);

/// The slot of a user's iterator.
#[derive(Clone, Copy)]
pub struct State<S, M>(At<S>, Cx<M>);

impl<S: Shadow<Activity = G>, G: Flows<S, Kind = A>, A> Accept<S> for Flow<A> {
    type Back = G::Back;

    #[inline]
    fn accept(shadow: S, ws: &Workspace) -> (Self, G::Back) {
        let (kind, back) = G::flow(shadow, ws);
        (Self(kind), back)
    }
}

/// Chooses by the activity of `S`.
pub trait Flows<S: Shadow> {
    type Kind;
    type Back: Pullback<Seed = (), Inputs = S::Cot>;

    fn flow(shadow: S, ws: &Workspace) -> (Self::Kind, Self::Back);
}

impl<S: Shadow> Flows<S> for No {
    type Kind = No;
    type Back = Nothing<(), S::Cot>;

    #[inline]
    fn flow(_: S, _: &Workspace) -> (No, Self::Back) {
        (No, Nothing::NEW)
    }
}

impl<S: Iterating> Flows<S> for Yes {
    type Kind = S::Kind;
    type Back = S::Back;

    #[inline]
    fn flow(shadow: S, ws: &Workspace) -> (S::Kind, S::Back) {
        shadow.by_value(ws)
    }
}

/// The active shadow of an iterator.
#[diagnostic::on_unimplemented(
    message = "this iterator holds differentiated values, but its items have no derivative",
    note = "`collect` it into a `Vec` where it is made, and iterate over that"
)]
pub trait Iterating: Shadow {
    type Kind;
    type Back: Pullback<Seed = (), Inputs = Self::Cot>;

    fn by_value(self, ws: &Workspace) -> (Self::Kind, Self::Back);
    fn in_place(slot: At<Self>, ws: &Workspace) -> Self::Kind;
}

impl Iterating for Streaming {
    type Kind = Yes;
    type Back = Same<()>;

    #[inline]
    fn by_value(self, _: &Workspace) -> (Yes, Same<()>) {
        (Yes, Same::NEW)
    }

    #[inline]
    fn in_place(_: At<Self>, _: &Workspace) -> Yes {
        Yes
    }
}

macro_rules! through_pointer {
    ($($pointer:ident)*) => {$(
        impl<S: Iterating> Iterating for $pointer<S> {
            type Kind = S::Kind;
            type Back = Same<()>;

            #[inline]
            fn by_value(self, ws: &Workspace) -> (S::Kind, Same<()>) {
                (S::in_place(self.place(), ws), Same::NEW)
            }

            #[inline]
            fn in_place(slot: At<Self>, ws: &Workspace) -> S::Kind {
                S::in_place(slot.get(ws).place(), ws)
            }
        }
    )*};
}
through_pointer!(Mut Boxed);

impl<S: Record> Iterating for S {
    type Kind = State<S, S::Mode>;
    type Back = Wrote<S>;

    #[inline]
    fn by_value(self, ws: &Workspace) -> (Self::Kind, Wrote<S>) {
        let slot = At::holding(self, ws);
        (Self::in_place(slot, ws), Wrote(slot))
    }

    #[inline]
    fn in_place(slot: At<S>, ws: &Workspace) -> Self::Kind {
        // SAFETY: a shadow is accepted only under a context of its own mode, and this is a copy of
        // that.
        State(slot, unsafe { ws.context() })
    }
}

/// An iterator with a [`NextTwin`] in some mode.
pub trait OwnIterator: Iterator {}

impl<I: OwnIterator> OwnIterator for &mut I {}

pub type Stepped<V, E> = (Option<V>, Outcome<E>, Recorded<Cot<Outcome<E>>, ((),)>);

/// The twin of a user's `Iterator::next`.
pub trait NextTwin<M: Mode>: OwnIterator {
    type State: Shadow;
    /// The shadow of an item.
    type Yield: Shadow;

    fn __step(&mut self, call: Call<M, (Mut<Self::State>,)>) -> Stepped<Self::Item, Self::Yield>;
}

impl<I: NextTwin<M>, M: Mode> NextTwin<M> for &mut I {
    type State = I::State;
    type Yield = I::Yield;

    #[inline]
    fn __step(&mut self, call: Call<M, (Mut<I::State>,)>) -> Stepped<I::Item, I::Yield> {
        I::__step(self, call)
    }
}

/// It is not `Clone`, since two would share the state's slot.
pub struct Stepping<I, S, M>(I, State<S, M>);

impl<I: NextTwin<M>, M: Mode> Iterator for Stepping<I, I::State, M> {
    type Item = (I::Item, Made<I::Yield>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let State(state, cx) = self.1;
        let (value, shadow, pullback) = self.0.__step(Call {
            cx,
            shadows: (state.borrow(),),
        });
        let slot = At::holding(shadow.0, &cx);
        cx.defer(move |ws| pullback.pull(ws, (slot.withdraw(ws), ())).0);
        Some((value?, Late(Slot(slot))))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<I: NextTwin<M, State = S>, S: Shadow, M: Mode> Tracked<State<S, M>> for I {
    type Source = Made<I::Yield>;
    type Items = Stepping<I, S, M>;

    #[inline]
    fn __items(self, flow: Flow<State<S, M>>) -> Self::Items {
        Stepping(self, flow.0)
    }
}

impl<I: OwnIterator + NextTwin<M>, S: Iterating<Kind = State<I::State, M>>, M: Mode>
    IntoStream<S, M> for I
{
    type Source = Made<I::Yield>;
    type Items = Stepping<I, I::State, M>;
    type Back = S::Back;

    #[inline]
    fn __stream(self, shadow: S, cx: Cx<M>) -> (Self::Items, S::Back) {
        let (state, back) = shadow.by_value(&cx);
        (Stepping(self, state), back)
    }
}
