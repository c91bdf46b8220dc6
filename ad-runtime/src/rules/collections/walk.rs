//! Iterating over a map, which looks up each value's slot by its key.

use std::borrow::Borrow;
use std::collections::{BTreeMap, HashMap, btree_map, hash_map};
use std::hash::Hash;
use std::ops::RangeBounds;

use super::Table;
use crate::rules::iter::{Adapt, Adapted, Given, IntoStream, Slot, Stream, Streaming};
use crate::rules::support::*;

macro_rules! steps {
    (
        $($(#[$doc:meta])* $name:ident |$key:ident, $value:ident, $slot:ident| -> $output:ty = $body:expr;)*
    ) => {$(
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name<E, M>(Table<E>, Cx<M>);

        impl<K: Hash, V, E: Shadow, M> Adapt<(K, V)> for $name<E, M> {
            type Output = $output;
            const PURE: bool = true;

            #[inline]
            fn apply(&mut self, ($key, $value): (K, V)) -> $output {
                let $slot = self.0.find(&$key, &self.1);
                $body
            }
        }
    )*};
}

const KEY: Given<Inert> = Given(Inert::CONSTANT);

steps! {
    Pairs |key, value, slot| -> (
        (K, V), (Given<Inert>, Slot<E>)
    ) = ((key, value), (KEY, Slot(slot)));
    PairsMut |key, value, slot| -> ((K, V), (Given<Inert>, Given<Mut<E>>)) = (
        (key, value), (KEY, Given(slot.borrow()))
    );
    Values |key, value, slot| -> (V, Slot<E>) = (value, Slot(slot));
    ValuesMut |key, value, slot| -> (V, Given<Mut<E>>) = (value, Given(slot.borrow()));
}

type Walk<I, K, const N: usize> = (Stream<Adapted<I, K>>, Streaming, Outer<(), N>);

#[inline]
fn walk<I, K, const N: usize>(pairs: I, step: K) -> Walk<I, K, N> {
    (Stream(Adapted(pairs, step)), Streaming, no_flow())
}

macro_rules! by_value {
    ($([$($generics:tt)*] $map:ty;)*) => {$(
        impl<$($generics)*, S: Peel<Core = Table<E>>, E: Shadow, M> IntoStream<S, M> for $map {
            type Source = (Given<Inert>, Slot<E>);
            type Items = Adapted<Self::IntoIter, Pairs<E, M>>;
            type Back = S::Back;

            #[inline]
            fn __stream(self, shadow: S, cx: Cx<M>) -> (Self::Items, S::Back) {
                let (table, back) = shadow.peel(&cx);
                (Adapted(self.into_iter(), Pairs(table, cx)), back)
            }
        }
    )*};
}

macro_rules! iteration {
    ($name:ident $module:ident [$($generics:tt)*] $map:ty) => {
        by_value!([$($generics)*] $map; [$($generics)*] &$map;);

        impl<$($generics)*, S: Peel<Core = Table<E>> + Repoint<Table<E>>, E: Shadow, M> IntoStream<Mut<S>, M> for &mut $map {
            type Source = (Given<Inert>, Given<Mut<E>>);
            type Items = Adapted<Self::IntoIter, PairsMut<E, M>>;
            type Back = Same<()>;

            #[inline]
            fn __stream(self, shadow: Mut<S>, cx: Cx<M>) -> (Self::Items, Same<()>) {
                let table = S::repoint(shadow.place(), &cx).open(self.keys(), &cx);
                (Adapted(self.iter_mut(), PairsMut(table, cx)), Same::NEW)
            }
        }

        #[rules($name)]
        impl<$($generics)*> $map {
            fn iter<M: Mode, E: Shadow>(
                &self, call: Call<M, (Val<Table<E>>,)>
            ) -> Walk<$module::Iter<'_, K, V>, Pairs<E, M>, 1> {
                walk(self.iter(), Pairs(call.shadows.0.0, call.cx))
            }

            fn values<M: Mode, E: Shadow>(
                &self, call: Call<M, (Val<Table<E>>,)>
            ) -> Walk<$module::Iter<'_, K, V>, Values<E, M>, 1> {
                walk(self.iter(), Values(call.shadows.0.0, call.cx))
            }

            fn into_values<M: Mode, E: Shadow>(
                self, call: Call<M, (Val<Table<E>>,)>
            ) -> Walk<$module::IntoIter<K, V>, Values<E, M>, 1> {
                walk(self.into_iter(), Values(call.shadows.0.0, call.cx))
            }

            fn iter_mut<M: Mode, E: Shadow>(
                &mut self,
                call: Call<M, (ValMut<Table<E>>,)>,
            ) -> Walk<$module::IterMut<'_, K, V>, PairsMut<E, M>, 1> {
                let table = call.shadows.0.0.open(self.keys(), &call.cx);
                walk(self.iter_mut(), PairsMut(table, call.cx))
            }

            fn values_mut<M: Mode, E: Shadow>(
                &mut self,
                call: Call<M, (ValMut<Table<E>>,)>,
            ) -> Walk<$module::IterMut<'_, K, V>, ValuesMut<E, M>, 1> {
                let table = call.shadows.0.0.open(self.keys(), &call.cx);
                walk(self.iter_mut(), ValuesMut(table, call.cx))
            }
        }
    };
}

iteration!(HashMapIteration hash_map [K: Hash, V, H] HashMap<K, V, H>);
iteration!(TreeMapIteration btree_map [K: Hash, V] BTreeMap<K, V>);

#[rules(TreeMapRanges)]
impl<K: Hash + Ord, V> BTreeMap<K, V> {
    fn range<Q: Ord + ?Sized, M: Mode, E: Shadow>(
        &self,
        range: impl RangeBounds<Q>,
        call: Call<M, (Val<Table<E>>, Ignored)>,
    ) -> Walk<btree_map::Range<'_, K, V>, Pairs<E, M>, 2>
    where
        K: Borrow<Q>,
    {
        walk(self.range(range), Pairs(call.shadows.0.0, call.cx))
    }

    fn range_mut<Q: Ord + ?Sized, M: Mode, E: Shadow>(
        &mut self,
        range: impl RangeBounds<Q>,
        call: Call<M, (ValMut<Table<E>>, Ignored)>,
    ) -> Walk<btree_map::RangeMut<'_, K, V>, PairsMut<E, M>, 2>
    where
        K: Borrow<Q>,
    {
        let table = call.shadows.0.0.open(self.keys(), &call.cx);
        walk(self.range_mut(range), PairsMut(table, call.cx))
    }
}
