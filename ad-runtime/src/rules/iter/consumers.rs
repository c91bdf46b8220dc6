//! The methods that pick one item of an iterator, or ask a question about them all.

use std::cmp::Ordering;

use super::adapt::{Made, payload};
use super::adaptors::{PerItem, mapped};
use super::source::{Pulled, Region, Source};
use super::{Flow, ItemShadow, Tracked};
use crate::rules::support::*;

/// What a twin with `N` parameters returns when it picks one item.
pub type One<V, S, const N: usize> = (
    Option<V>,
    Outcome<<S as Source>::Shadow>,
    ToReceiver<Wrapped<Pulled<S>>, N>,
);

#[inline]
pub fn one<V, S: Source, const N: usize>(
    ws: &Workspace,
    pull: impl FnOnce() -> Option<(V, S)>,
) -> One<V, S, N> {
    let (value, shadow, pulled) = Pulled::by(ws, pull);
    (value, Outcome::success(shadow), ToReceiver(Wrapped(pulled)))
}

/// What a twin with `N` parameters returns when its result is discrete. The closures that ran on
/// the way may still have changed active variables.
type Verdict<Y, S, const N: usize> = (Y, Inert, ToReceiver<<S as Source>::Region, N>);

#[inline]
fn verdict<Y, I: Tracked<A>, A, const N: usize>(
    iterator: I,
    flow: Flow<A>,
    ws: &Workspace,
    ask: impl FnOnce(I::Items) -> Y,
) -> Verdict<Y, I::Source, N> {
    let region = Region::open(ws);
    (
        ask(iterator.__items(flow)),
        Inert::CONSTANT,
        ToReceiver(region),
    )
}

/// The source of the items of `I`, when it is borrowed.
type Lent<'a, I, A> = <&'a mut I as Tracked<A>>::Source;

#[rules(IteratorConsumers)]
impl<I: Iterator> I {
    fn next<'a, M: Mode, A>(
        &'a mut self,
        call: Call<M, (Flow<A>,)>,
    ) -> One<I::Item, Lent<'a, I, A>, 1>
    where
        &'a mut I: Tracked<A, Item = I::Item>,
    {
        one(&call.cx, || self.__items(call.shadows.0).next())
    }

    fn next_back<'a, M: Mode, A>(
        &'a mut self,
        call: Call<M, (Flow<A>,)>,
    ) -> One<I::Item, Lent<'a, I, A>, 1>
    where
        &'a mut I: Tracked<A, Item = I::Item, Items: DoubleEndedIterator>,
    {
        one(&call.cx, || self.__items(call.shadows.0).next_back())
    }

    fn nth<'a, M: Mode, A>(
        &'a mut self,
        index: usize,
        call: Call<M, (Flow<A>, Ignored)>,
    ) -> One<I::Item, Lent<'a, I, A>, 2>
    where
        &'a mut I: Tracked<A, Item = I::Item>,
    {
        one(&call.cx, || self.__items(call.shadows.0).nth(index))
    }

    fn nth_back<'a, M: Mode, A>(
        &'a mut self,
        index: usize,
        call: Call<M, (Flow<A>, Ignored)>,
    ) -> One<I::Item, Lent<'a, I, A>, 2>
    where
        &'a mut I: Tracked<A, Item = I::Item, Items: DoubleEndedIterator>,
    {
        one(&call.cx, || self.__items(call.shadows.0).nth_back(index))
    }

    fn find<'a, M: Mode, A>(
        &'a mut self,
        mut predicate: impl FnMut(&I::Item) -> bool,
        call: Call<M, (Flow<A>, Inert)>,
    ) -> One<I::Item, Lent<'a, I, A>, 2>
    where
        &'a mut I: Tracked<A, Item = I::Item>,
    {
        one(&call.cx, || {
            self.__items(call.shadows.0)
                .find(|(value, _)| predicate(value))
        })
    }

    fn rfind<'a, M: Mode, A>(
        &'a mut self,
        mut predicate: impl FnMut(&I::Item) -> bool,
        call: Call<M, (Flow<A>, Inert)>,
    ) -> One<I::Item, Lent<'a, I, A>, 2>
    where
        &'a mut I: Tracked<A, Item = I::Item, Items: DoubleEndedIterator>,
    {
        one(&call.cx, || {
            self.__items(call.shadows.0)
                .rfind(|(value, _)| predicate(value))
        })
    }

    fn find_map<'a, Y, M: Mode, A, R: Halves>(
        &'a mut self,
        function: impl FnMut(I::Item) -> Option<Y>,
        call: PerItem<&'a mut I, A, R, M>,
    ) -> One<Y, Made<R::First>, 2>
    where
        &'a mut I: Tracked<A, Item = I::Item>,
    {
        let cx = call.cx;
        one(&cx, || mapped(self, function, call).find_map(payload))
    }

    fn last<M: Mode, A>(self, call: Call<M, (Flow<A>,)>) -> One<I::Item, I::Source, 1>
    where
        I: Tracked<A>,
    {
        one(&call.cx, || self.__items(call.shadows.0).last())
    }

    fn max_by<M: Mode, A>(
        self,
        mut compare: impl FnMut(&I::Item, &I::Item) -> Ordering,
        call: Call<M, (Flow<A>, Inert)>,
    ) -> One<I::Item, I::Source, 2>
    where
        I: Tracked<A>,
    {
        one(&call.cx, || {
            self.__items(call.shadows.0)
                .max_by(|a, b| compare(&a.0, &b.0))
        })
    }

    fn min_by<M: Mode, A>(
        self,
        mut compare: impl FnMut(&I::Item, &I::Item) -> Ordering,
        call: Call<M, (Flow<A>, Inert)>,
    ) -> One<I::Item, I::Source, 2>
    where
        I: Tracked<A>,
    {
        one(&call.cx, || {
            self.__items(call.shadows.0)
                .min_by(|a, b| compare(&a.0, &b.0))
        })
    }

    fn max_by_key<K: Ord, M: Mode, A>(
        self,
        mut key: impl FnMut(&I::Item) -> K,
        call: Call<M, (Flow<A>, Inert)>,
    ) -> One<I::Item, I::Source, 2>
    where
        I: Tracked<A>,
    {
        one(&call.cx, || {
            self.__items(call.shadows.0)
                .max_by_key(|(value, _)| key(value))
        })
    }

    fn min_by_key<K: Ord, M: Mode, A>(
        self,
        mut key: impl FnMut(&I::Item) -> K,
        call: Call<M, (Flow<A>, Inert)>,
    ) -> One<I::Item, I::Source, 2>
    where
        I: Tracked<A>,
    {
        one(&call.cx, || {
            self.__items(call.shadows.0)
                .min_by_key(|(value, _)| key(value))
        })
    }

    fn max<M: Mode, A>(self, call: Call<M, (Flow<A>,)>) -> One<I::Item, I::Source, 1>
    where
        I: Tracked<A, Item: Ord>,
    {
        one(&call.cx, || {
            self.__items(call.shadows.0).max_by(|a, b| a.0.cmp(&b.0))
        })
    }

    fn min<M: Mode, A>(self, call: Call<M, (Flow<A>,)>) -> One<I::Item, I::Source, 1>
    where
        I: Tracked<A, Item: Ord>,
    {
        one(&call.cx, || {
            self.__items(call.shadows.0).min_by(|a, b| a.0.cmp(&b.0))
        })
    }

    fn count<M: Mode, A>(self, call: Call<M, (Flow<A>,)>) -> Verdict<usize, I::Source, 1>
    where
        I: Tracked<A>,
    {
        verdict(self, call.shadows.0, &call.cx, Iterator::count)
    }

    fn is_sorted<M: Mode, A>(self, call: Call<M, (Flow<A>,)>) -> Verdict<bool, I::Source, 1>
    where
        I: Tracked<A, Item: PartialOrd>,
    {
        verdict(self, call.shadows.0, &call.cx, |items| {
            items.is_sorted_by(|a, b| a.0 <= b.0)
        })
    }

    fn any<'a, M: Mode, A>(
        &'a mut self,
        mut predicate: impl FnMut(I::Item) -> bool,
        call: Call<M, (Flow<A>, Inert)>,
    ) -> Verdict<bool, Lent<'a, I, A>, 2>
    where
        &'a mut I: Tracked<A, Item = I::Item>,
    {
        hand_to_predicate::<I::Item, ItemShadow<&'a mut I, A>>();
        verdict(self, call.shadows.0, &call.cx, |mut items| {
            items.any(|(value, _)| predicate(value))
        })
    }

    fn all<'a, M: Mode, A>(
        &'a mut self,
        mut predicate: impl FnMut(I::Item) -> bool,
        call: Call<M, (Flow<A>, Inert)>,
    ) -> Verdict<bool, Lent<'a, I, A>, 2>
    where
        &'a mut I: Tracked<A, Item = I::Item>,
    {
        hand_to_predicate::<I::Item, ItemShadow<&'a mut I, A>>();
        verdict(self, call.shadows.0, &call.cx, |mut items| {
            items.all(|(value, _)| predicate(value))
        })
    }

    fn position<'a, M: Mode, A>(
        &'a mut self,
        mut predicate: impl FnMut(I::Item) -> bool,
        call: Call<M, (Flow<A>, Inert)>,
    ) -> Verdict<Option<usize>, Lent<'a, I, A>, 2>
    where
        &'a mut I: Tracked<A, Item = I::Item>,
    {
        hand_to_predicate::<I::Item, ItemShadow<&'a mut I, A>>();
        verdict(self, call.shadows.0, &call.cx, |mut items| {
            items.position(|(value, _)| predicate(value))
        })
    }

    fn rposition<'a, M: Mode, A>(
        &'a mut self,
        mut predicate: impl FnMut(I::Item) -> bool,
        call: Call<M, (Flow<A>, Inert)>,
    ) -> Verdict<Option<usize>, Lent<'a, I, A>, 2>
    where
        &'a mut I: Tracked<A, Item = I::Item, Items: DoubleEndedIterator + ExactSizeIterator>,
    {
        hand_to_predicate::<I::Item, ItemShadow<&'a mut I, A>>();
        verdict(self, call.shadows.0, &call.cx, |mut items| {
            items.rposition(|(value, _)| predicate(value))
        })
    }

    fn len<M: Mode>(&self, _: Call<M, Ignored>) -> (usize, Inert, Nothing<(), ()>)
    where
        I: ExactSizeIterator,
    {
        (self.len(), Inert::CONSTANT, Nothing::NEW)
    }
}
