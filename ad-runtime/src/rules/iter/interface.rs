//! Iterators as the arguments and results of twins.
//!
//! A twin is generic over what its caller has for `impl Iterator<Item = T>`, and iterations that
//! into a [`Stream`] whose items have the shadow of `T`. It returns one whose source it can name.

use std::marker::PhantomData;

use super::adapt::{Adapt, Adapted, Converting, Made};
use super::source::{Converted, Late, Slot, Source};
use super::{Iterate, Stream, Streaming};
use crate::rules::support::*;

/// What generated signatures and bodies name.
pub mod handover {
    pub use super::super::adapt::Made;
    pub use super::super::relay::{Relay, Relayed, assert_received};
    pub use super::super::source::Source;
    pub use super::{Parked, Yields, give, hide, receive, spill};
}

/// The shadow of a `V` whose items convert to the shadow `E`.
pub trait Yields<V: IntoIterator, E: Shadow, M>: Shadow {
    type Source: Source<Shadow = E>;
    type Items: Iterator<Item = (V::Item, Self::Source)>;
    type Back: Pullback<Seed = (), Inputs = Self::Cot>;

    fn items(self, value: V, cx: Cx<M>) -> (Self::Items, Self::Back);
}

impl<S: Iterate<V, M, Item: Coerce<E>>, V: IntoIterator, E: Shadow, M> Yields<V, E, M> for S {
    type Source = Converted<S::Source, E>;
    type Items = Adapted<S::Items, Converting<E>>;
    type Back = <S as Iterate<V, M>>::Back;

    #[inline]
    fn items(self, value: V, cx: Cx<M>) -> (Self::Items, Self::Back) {
        let (items, back) = self.iterate(value, cx);
        (Adapted(items, Converting(PhantomData)), back)
    }
}

/// The caller's shadow in a slot, so that the twin's pullback need not name its cotangent.
pub struct Parked<S>(pub(super) At<S>);

impl<S: Shadow> Accept<S> for Parked<S> {
    type Back = Wrote<S>;

    #[inline]
    fn accept(shadow: S, ws: &Workspace) -> (Self, Wrote<S>) {
        let slot = At::holding(shadow, ws);
        (Self(slot), Wrote(slot))
    }
}

/// Opens an argument, inside a `Deferred`.
#[inline]
pub fn receive<E: Shadow, V: IntoIterator, S: Yields<V, E, M>, M: Mode>(
    value: V,
    Parked(slot): Parked<S>,
    cx: Cx<M>,
) -> Stream<S::Items> {
    let (items, back) = slot.get(&cx).items(value, cx);
    cx.defer(move |ws| slot.deposit(back.pull(ws, ()), ws));
    Stream(items)
}

/// The step that gives each item a slot.
#[derive(Clone)]
pub struct Spilling<M>(Cx<M>);

impl<V, S: Source, M> Adapt<(V, S)> for Spilling<M> {
    type Output = (V, Made<S::Shadow>);
    const PURE: bool = false;

    #[inline]
    fn apply(&mut self, (value, source): (V, S)) -> Self::Output {
        (value, Late(Slot(source.spill(&self.0))))
    }
}

/// The items of `stream`, with a source that can be named.
#[inline]
pub fn spill<I, M>(stream: Stream<I>, cx: Cx<M>) -> Adapted<I, Spilling<M>> {
    Adapted(stream.0, Spilling(cx))
}

/// Hides the type of a borrowed iterator, which would grow with each recursive call.
#[inline]
pub fn hide<T>(items: &mut impl Iterator<Item = T>) -> Stream<&mut dyn Iterator<Item = T>> {
    Stream(items)
}

type Given<I, P, B, M> = (Stream<Adapted<I, Spilling<M>>>, Streaming, Then<P, B>);

/// Turns the result of a body into that of its twin.
#[inline]
pub fn give<E: Shadow, V: IntoIterator, S: Yields<V, E, M>, P, M: Mode>(
    (value, shadow, pullback): (V, S, P),
    cx: Cx<M>,
) -> Given<S::Items, P, S::Back, M> {
    let (items, back) = shadow.items(value, cx);
    let stream = Stream(spill(Stream(items), cx));
    (stream, Streaming, Then(pullback, back))
}
