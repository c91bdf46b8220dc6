//! The methods that make one iterator from another.

use std::iter::{
    Chain, Cycle, Enumerate, FilterMap, Flatten, Fuse, MapWhile, Peekable, Rev, Skip, SkipWhile,
    StepBy, Take, TakeWhile,
};
use std::marker::PhantomData;

use super::adapt::*;
use super::consumers::{One, one};
use super::source::Source;
use super::zip::Zipping;
use super::{Flow, ItemShadow, Iterate, Stream, Streaming, Tracked};
use crate::rules::support::*;

/// What an adaptor with `N` parameters returns, when none has a by-value cotangent.
type Lazy<I, const N: usize> = (Stream<I>, Streaming, Outer<(), N>);

#[inline]
fn lazy<I, const N: usize>(items: I) -> Lazy<I, N> {
    (Stream(items), Streaming, no_flow())
}

pub type Mapped<I, A, F, R, M> =
    Adapted<<I as Tracked<A>>::Items, Mapping<F, ItemShadow<I, A>, R, M>>;

/// The call of a method whose closure takes an item.
pub type PerItem<I, A, R, M> = Call<M, (Flow<A>, Callback<(ItemShadow<I, A>,), R, M>)>;

#[inline]
pub fn mapped<I: Tracked<A>, A, F, R, M>(
    iterator: I,
    function: F,
    call: PerItem<I, A, R, M>,
) -> Mapped<I, A, F, R, M> {
    Adapted(
        iterator.__items(call.shadows.0),
        Mapping(function, call.shadows.1, call.cx),
    )
}

#[rules(IteratorAdaptors)]
impl<I: Iterator> I {
    fn by_ref<M: Mode, S: Shadow>(
        &mut self,
        call: Call<M, (Raw<S>,)>,
    ) -> (&mut I, S, ToReceiver<Same<S::Cot>, 1>) {
        (self, call.shadows.0.0, ToReceiver(Same::NEW))
    }

    fn rev<M: Mode, A>(self, call: Call<M, (Flow<A>,)>) -> Lazy<Rev<I::Items>, 1>
    where
        I: Tracked<A, Items: DoubleEndedIterator>,
    {
        lazy(self.__items(call.shadows.0).rev())
    }

    fn skip<M: Mode, A>(
        self,
        count: usize,
        call: Call<M, (Flow<A>, Ignored)>,
    ) -> Lazy<Skip<I::Items>, 2>
    where
        I: Tracked<A>,
    {
        lazy(self.__items(call.shadows.0).skip(count))
    }

    fn take<M: Mode, A>(
        self,
        count: usize,
        call: Call<M, (Flow<A>, Ignored)>,
    ) -> Lazy<Take<I::Items>, 2>
    where
        I: Tracked<A>,
    {
        lazy(self.__items(call.shadows.0).take(count))
    }

    fn step_by<M: Mode, A>(
        self,
        step: usize,
        call: Call<M, (Flow<A>, Ignored)>,
    ) -> Lazy<StepBy<I::Items>, 2>
    where
        I: Tracked<A>,
    {
        lazy(self.__items(call.shadows.0).step_by(step))
    }

    fn fuse<M: Mode, A>(self, call: Call<M, (Flow<A>,)>) -> Lazy<Fuse<I::Items>, 1>
    where
        I: Tracked<A>,
    {
        lazy(self.__items(call.shadows.0).fuse())
    }

    fn peekable<M: Mode, A>(self, call: Call<M, (Flow<A>,)>) -> Lazy<Peekable<I::Items>, 1>
    where
        I: Tracked<A>,
    {
        lazy(self.__items(call.shadows.0).peekable())
    }

    fn cycle<M: Mode, A>(self, call: Call<M, (Flow<A>,)>) -> Lazy<Cycle<I::Items>, 1>
    where
        I: Tracked<A, Items: Clone>,
    {
        lazy(self.__items(call.shadows.0).cycle())
    }

    fn enumerate<M: Mode, A>(
        self,
        call: Call<M, (Flow<A>,)>,
    ) -> Lazy<Adapted<Enumerate<I::Items>, Enumerated>, 1>
    where
        I: Tracked<A>,
    {
        lazy(Adapted(
            self.__items(call.shadows.0).enumerate(),
            Enumerated,
        ))
    }

    fn zip<U: IntoIterator, M: Mode, A, S: Iterate<U, M>>(
        self,
        other: U,
        call: Call<M, (Flow<A>, Raw<S>)>,
    ) -> (
        Stream<Adapted<Zipping<<I as Tracked<A>>::Items, S::Items>, Zipped>>,
        Streaming,
        ToLast<S::Back, 2>,
    )
    where
        I: Tracked<A>,
    {
        let (other, back) = call.shadows.1.0.iterate(other, call.cx);
        (
            Stream(Adapted(
                Zipping(self.__items(call.shadows.0), other),
                Zipped,
            )),
            Streaming,
            ToLast(back),
        )
    }

    fn chain<U: IntoIterator<Item = I::Item>, M: Mode, A, S: Iterate<U, M>>(
        self,
        other: U,
        call: Call<M, (Flow<A>, Raw<S>)>,
    ) -> (
        Stream<Chain<Adapted<I::Items, Before<S::Source>>, Adapted<S::Items, After<I::Source>>>>,
        Streaming,
        ToLast<S::Back, 2>,
    )
    where
        I: Tracked<A>,
    {
        let (other, back) = call.shadows.1.0.iterate(other, call.cx);
        let items = Adapted(self.__items(call.shadows.0), Before(PhantomData))
            .chain(Adapted(other, After(PhantomData)));
        (Stream(items), Streaming, ToLast(back))
    }

    fn filter<P: FnMut(&I::Item) -> bool, M: Mode, A>(
        self,
        predicate: P,
        call: Call<M, (Flow<A>, Inert)>,
    ) -> Lazy<Filtered<I::Items, P>, 2>
    where
        I: Tracked<A>,
    {
        lazy(Filtered(self.__items(call.shadows.0), predicate))
    }

    fn inspect<F: FnMut(&I::Item), M: Mode, A>(
        self,
        function: F,
        call: Call<M, (Flow<A>, Inert)>,
    ) -> Lazy<Adapted<I::Items, Inspecting<F>>, 2>
    where
        I: Tracked<A>,
    {
        lazy(Adapted(self.__items(call.shadows.0), Inspecting(function)))
    }

    fn take_while<P: FnMut(&I::Item) -> bool, M: Mode, A>(
        self,
        mut predicate: P,
        call: Call<M, (Flow<A>, Inert)>,
    ) -> Lazy<TakeWhile<I::Items, impl FnMut(&(I::Item, I::Source)) -> bool>, 2>
    where
        I: Tracked<A>,
    {
        lazy(
            self.__items(call.shadows.0)
                .take_while(move |(value, _)| predicate(value)),
        )
    }

    fn skip_while<P: FnMut(&I::Item) -> bool, M: Mode, A>(
        self,
        mut predicate: P,
        call: Call<M, (Flow<A>, Inert)>,
    ) -> Lazy<SkipWhile<I::Items, impl FnMut(&(I::Item, I::Source)) -> bool>, 2>
    where
        I: Tracked<A>,
    {
        lazy(
            self.__items(call.shadows.0)
                .skip_while(move |(value, _)| predicate(value)),
        )
    }

    fn map<Y, F: FnMut(I::Item) -> Y, M: Mode, A, R: Shadow>(
        self,
        function: F,
        call: PerItem<I, A, R, M>,
    ) -> Lazy<Mapped<I, A, F, R, M>, 2>
    where
        I: Tracked<A>,
    {
        lazy(mapped(self, function, call))
    }

    fn filter_map<Y, F: FnMut(I::Item) -> Option<Y>, M: Mode, A, R: Halves>(
        self,
        function: F,
        call: PerItem<I, A, R, M>,
    ) -> Lazy<FilterMap<Mapped<I, A, F, R, M>, Payload<Y, R>>, 2>
    where
        I: Tracked<A>,
    {
        lazy(mapped(self, function, call).filter_map(payload as Payload<Y, R>))
    }

    fn map_while<Y, F: FnMut(I::Item) -> Option<Y>, M: Mode, A, R: Halves>(
        self,
        function: F,
        call: PerItem<I, A, R, M>,
    ) -> Lazy<MapWhile<Mapped<I, A, F, R, M>, Payload<Y, R>>, 2>
    where
        I: Tracked<A>,
    {
        lazy(mapped(self, function, call).map_while(payload as Payload<Y, R>))
    }

    fn scan<
        T: Shadowed<M, Shadow = B>,
        Y,
        F: FnMut(&mut T, I::Item) -> Option<Y>,
        M: Mode,
        A,
        B: Shadow,
        R: Halves,
    >(
        self,
        state: T,
        function: F,
        call: Call<M, (Flow<A>, B, Callback<(Mut<B>, ItemShadow<I, A>), R, M>)>,
    ) -> (
        Stream<
            MapWhile<Adapted<I::Items, Scanning<T, F, B, ItemShadow<I, A>, R, M>>, Payload<Y, R>>,
        >,
        Streaming,
        Recorded<(), ((), B::Cot, ())>,
    )
    where
        I: Tracked<A>,
    {
        let (cx, (flow, initial, callback)) = (call.cx, call.shadows);
        let slot = At::holding(initial, &cx);
        let scanning = Scanning {
            state,
            slot,
            function,
            callback,
            cx,
        };
        let items = Adapted(self.__items(flow), scanning).map_while(payload as Payload<Y, R>);
        (
            Stream(items),
            Streaming,
            cx.record(move |ws, ()| ((), slot.withdraw(ws), ())),
        )
    }

    fn flatten<M: Mode, A>(
        self,
        call: Call<M, (Flow<A>,)>,
    ) -> Lazy<Flatten<Adapted<I::Items, Opening<M>>>, 1>
    where
        I: Tracked<A, Item: IntoIterator>,
        ItemShadow<I, A>: Iterate<I::Item, M>,
    {
        lazy(Adapted(self.__items(call.shadows.0), Opening(call.cx)).flatten())
    }

    fn flat_map<U: IntoIterator, F: FnMut(I::Item) -> U, M: Mode, A, R: Iterate<U, M>>(
        self,
        function: F,
        call: PerItem<I, A, R, M>,
    ) -> Lazy<Flatten<Adapted<Mapped<I, A, F, R, M>, Opening<M>>>, 2>
    where
        I: Tracked<A>,
    {
        let opening = Opening(call.cx);
        lazy(Adapted(mapped(self, function, call), opening).flatten())
    }

    fn copied<M: Mode, A>(self, call: Call<M, (Flow<A>,)>) -> Lazy<Adapted<I::Items, Copies>, 1>
    where
        I: Tracked<A>,
    {
        lazy(Adapted(self.__items(call.shadows.0), Copies))
    }

    fn cloned<M: Mode, A>(self, call: Call<M, (Flow<A>,)>) -> Lazy<Adapted<I::Items, Clones>, 1>
    where
        I: Tracked<A>,
    {
        lazy(Adapted(self.__items(call.shadows.0), Clones))
    }
}

#[rules(PeekableRules)]
impl<I: Iterator<Item = (V, S)>, V, S: Source> Stream<Peekable<I>> {
    fn peek<M: Mode>(&mut self, call: Call<M, (Ignored,)>) -> One<&V, S, 1> {
        one(&call.cx, || {
            self.0.peek().map(|(value, source)| (value, *source))
        })
    }

    fn next_if<M: Mode>(
        &mut self,
        predicate: impl FnOnce(&V) -> bool,
        call: Call<M, (Ignored, Inert)>,
    ) -> One<V, S, 2> {
        one(&call.cx, || self.0.next_if(|(value, _)| predicate(value)))
    }
}
