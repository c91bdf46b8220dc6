//! The methods of slices, which also serve arrays and `Vec`s. Iteration is in `iter`.

mod borrow;
mod mutate;
mod sort;

use std::borrow::Borrow;
use std::cmp::Ordering;

pub use borrow::{NestedSliceRules, SliceBorrows};
pub use mutate::SliceMutations;
pub use sort::SliceSorting;

use super::support::*;

queries!(SliceQueries [T] [T] {
    fn len(&)() -> usize;
    fn is_empty(&)() -> bool;
    fn contains(&)(value: &T) -> bool, where [T: PartialEq];
    fn starts_with(&)(other: &[T]) -> bool, where [T: PartialEq];
    fn ends_with(&)(other: &[T]) -> bool, where [T: PartialEq];
    fn is_sorted(&)() -> bool, where [T: PartialOrd];
    fn is_sorted_by(&)(compare: impl FnMut(&T, &T) -> bool) -> bool;
    fn is_sorted_by_key[K: PartialOrd](&)(key: impl FnMut(&T) -> K) -> bool;
    fn partition_point(&)(predicate: impl FnMut(&T) -> bool) -> usize;
    fn binary_search(&)(value: &T) -> Result<usize, usize>, where [T: Ord];
    fn binary_search_by(&)(compare: impl FnMut(&T) -> Ordering) -> Result<usize, usize>;
    fn binary_search_by_key[K: Ord](&)(value: &K, key: impl FnMut(&T) -> K) -> Result<usize, usize>;
});

#[rules(SliceCopies)]
impl<T> [T] {
    fn to_vec<M: Mode, E: Shadow>(
        &self,
        call: Call<M, (Slice<E>,)>,
    ) -> (Vec<T>, Seq<E>, ToReceiver<Copied<E>, 1>)
    where
        T: FaithfulClone,
    {
        let value = self.to_vec();
        check_clones(self, &value);
        let (copy, copied) = call.shadows.0.0.cloned(T::SHARING, &call.cx);
        (value, copy, ToReceiver(copied))
    }

    fn repeat<M: Mode, E: Shadow>(
        &self,
        times: usize,
        call: Call<M, (Slice<E>, Ignored)>,
    ) -> (Vec<T>, Seq<E>, ToReceiver<Deferred, 2>)
    where
        T: Copy,
    {
        let (value, ws, source) = (self.repeat(times), &*call.cx, call.shadows.0.0);
        let (seq, deferred) = (source.fresh_like(value.len(), ws), Deferred::begin(ws));
        for start in (0..seq.slots()).step_by(self.len().max(1)) {
            let copied = seq
                .slice(start..seq.slots())
                .move_from(source, self.len(), ws);
            ws.defer(move |ws| copied.pull(ws, ()));
        }
        (value, seq, ToReceiver(deferred))
    }

    fn concat<U: FaithfulClone, M: Mode, E: Elements + Coerce<Seq<E::Element>>>(
        &self,
        call: Call<M, (Slice<E>,)>,
    ) -> (Vec<U>, Seq<E::Element>, ToReceiver<Deferred, 1>)
    where
        T: Borrow<[U]>,
    {
        let (value, ws, rows) = (self.concat(), &*call.cx, call.shadows.0.0);
        let (seq, deferred) = (Seq::fresh(value.len(), ws), Deferred::begin(ws));
        let mut start = 0;
        for (index, row) in self.iter().map(Borrow::borrow).enumerate() {
            let (range, slot) = (start..start + row.len(), rows.at(index));
            start = range.end;
            check_clones(row, &value[range.clone()]);
            let (source, back) = slot.get(ws).coerce(ws);
            let copied = seq
                .slice(range)
                .clone_from(source, row.len(), U::SHARING, ws);
            ws.defer(move |ws| Then(Then(Read(slot), back), copied).pull(ws, ()));
        }
        (value, seq, ToReceiver(deferred))
    }
}
