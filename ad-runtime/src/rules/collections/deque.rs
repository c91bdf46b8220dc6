//! `VecDeque`, whose shadow is a [`Seq`] in front-to-back order.

use std::collections::{VecDeque, vec_deque};

use crate::rules::convert::moves;
use crate::rules::iter::{Slots, SlotsMut, Walk, walk};
use crate::rules::mem::Swapped;
use crate::rules::support::*;

impl<T: Shadowed<M>, M: Mode> Shadowed<M> for VecDeque<T> {
    type Shadow = Seq<T::Shadow>;
}

impl<T> Length for VecDeque<T> {
    #[inline]
    fn length(&self) -> usize {
        self.len()
    }
}

queries!(DequeQueries [T] VecDeque<T> {
    fn len(&)() -> usize;
    fn is_empty(&)() -> bool;
    fn contains(&)(value: &T) -> bool, where [T: PartialEq];
    fn capacity(&)() -> usize;
    fn reserve(&mut)(additional: usize) -> ();
});

moves! {
    [T] Vec<T> => VecDeque<T>;
    [T, const N: usize] [T; N] => VecDeque<T>;
    [T] VecDeque<T> => Vec<T>;
}

type Found<V, E, const N: usize> = (Option<V>, Outcome<E>, ToReceiver<Wrapped<Read<E>>, N>);
type FoundMut<'a, T, E, const N: usize> = (Option<&'a mut T>, Outcome<Mut<E>>, Outer<((), ()), N>);

#[inline]
fn get<'a, T, E: Shadow, const N: usize>(
    deque: &'a VecDeque<T>,
    index: usize,
    seq: Seq<E>,
    ws: &Workspace,
) -> Found<&'a T, E, N> {
    let value = deque.get(index);
    let slot = seq.at_some(value.and(Some(index)));
    (
        value,
        Outcome::success(slot.get(ws)),
        ToReceiver(Wrapped(Read(slot))),
    )
}

#[inline]
fn get_mut<'a, T, E: Shadow, const N: usize>(
    deque: &'a mut VecDeque<T>,
    index: usize,
    place: At<Seq<E>>,
    ws: &Workspace,
) -> FoundMut<'a, T, E, N> {
    let slot = place
        .open(deque.len(), ws)
        .at_some((index < deque.len()).then_some(index));
    (
        deque.get_mut(index),
        Outcome::success(slot.borrow()),
        no_flow(),
    )
}

/// Rotates a deque of `len` to the left, by moving the fewer elements from one end to the other.
fn rotate<E: Shadow>(place: At<Seq<E>>, len: usize, by: usize, ws: &Workspace) -> Deferred {
    let deferred = Deferred::begin(ws);
    let (count, from, to) = match len - by {
        _ if place.get(ws).is_null() => return deferred,
        rest if by <= rest => (by, 0, len.saturating_sub(1)),
        rest => (rest, len - 1, 0),
    };
    for _ in 0..count {
        let (shadow, removed) = place.remove(len, from, ws);
        let inserted = place.insert(len - 1, to, shadow, ws);
        ws.defer(move |ws| removed.pull(ws, inserted.pull(ws, ())));
    }
    deferred
}

#[rules(DequeRules)]
impl<T> VecDeque<T> {
    fn get<M: Mode, E: Shadow>(
        &self,
        index: usize,
        call: Call<M, (Slice<E>, Ignored)>,
    ) -> Found<&T, E, 2> {
        get(self, index, call.shadows.0.0, &call.cx)
    }

    fn front<M: Mode, E: Shadow>(&self, call: Call<M, (Slice<E>,)>) -> Found<&T, E, 1> {
        get(self, 0, call.shadows.0.0, &call.cx)
    }

    fn back<M: Mode, E: Shadow>(&self, call: Call<M, (Slice<E>,)>) -> Found<&T, E, 1> {
        get(self, self.len().wrapping_sub(1), call.shadows.0.0, &call.cx)
    }

    fn get_mut<M: Mode, E: Shadow>(
        &mut self,
        index: usize,
        call: Call<M, (SliceMut<E>, Ignored)>,
    ) -> FoundMut<'_, T, E, 2> {
        get_mut(self, index, call.shadows.0.0, &call.cx)
    }

    fn front_mut<M: Mode, E: Shadow>(
        &mut self,
        call: Call<M, (SliceMut<E>,)>,
    ) -> FoundMut<'_, T, E, 1> {
        get_mut(self, 0, call.shadows.0.0, &call.cx)
    }

    fn back_mut<M: Mode, E: Shadow>(
        &mut self,
        call: Call<M, (SliceMut<E>,)>,
    ) -> FoundMut<'_, T, E, 1> {
        get_mut(self, self.len().wrapping_sub(1), call.shadows.0.0, &call.cx)
    }

    fn push_back<M: Mode, E: Shadow>(
        &mut self,
        value: T,
        call: Call<M, (SliceMut<E>, E)>,
    ) -> ((), Inert, ToLast<Pushed<E>, 2>) {
        let (len, (SliceMut(place), shadow)) = (self.len(), call.shadows);
        self.push_back(value);
        (
            (),
            Inert::CONSTANT,
            ToLast(place.push(len, self.capacity(), shadow, &call.cx)),
        )
    }

    fn push_front<M: Mode, E: Shadow>(
        &mut self,
        value: T,
        call: Call<M, (SliceMut<E>, E)>,
    ) -> ((), Inert, ToLast<Recorded<(), E::Cot>, 2>) {
        let inserted = call
            .shadows
            .0
            .0
            .insert(self.len(), 0, call.shadows.1, &call.cx);
        (
            self.push_front(value),
            Inert::CONSTANT,
            ToLast(call.cx.erase(inserted)),
        )
    }

    fn pop_back<M: Mode, E: Shadow>(&mut self, call: Call<M, (SliceMut<E>,)>) -> Found<T, E, 1> {
        let (shadow, read) = call.shadows.0.0.pop(self.len(), &call.cx);
        (
            self.pop_back(),
            Outcome::success(shadow),
            ToReceiver(Wrapped(read)),
        )
    }

    fn pop_front<M: Mode, E: Shadow>(
        &mut self,
        call: Call<M, (SliceMut<E>,)>,
    ) -> (
        Option<T>,
        Outcome<E>,
        ToReceiver<Wrapped<Option<Removed<E>>>, 1>,
    ) {
        let (len, value) = (self.len(), self.pop_front());
        let (shadow, pullback) = (len > 0)
            .then(|| call.shadows.0.0.remove(len, 0, &call.cx))
            .unzip();
        (
            value,
            Outcome::success(shadow.unwrap_or(E::CONSTANT)),
            ToReceiver(Wrapped(pullback)),
        )
    }

    fn remove<M: Mode, E: Shadow>(
        &mut self,
        index: usize,
        call: Call<M, (SliceMut<E>, Ignored)>,
    ) -> (
        Option<T>,
        Outcome<E>,
        ToReceiver<Wrapped<Option<Removed<E>>>, 2>,
    ) {
        let (len, value) = (self.len(), self.remove(index));
        let (shadow, removed) = (index < len)
            .then(|| call.shadows.0.0.remove(len, index, &call.cx))
            .unzip();
        (
            value,
            Outcome::success(shadow.unwrap_or(E::CONSTANT)),
            ToReceiver(Wrapped(removed)),
        )
    }

    fn swap<M: Mode, E: Shadow>(
        &mut self,
        a: usize,
        b: usize,
        call: Call<M, (Slice<E>, Ignored, Ignored)>,
    ) -> ((), Inert, ToReceiver<Swapped<E>, 3>) {
        self.swap(a, b);
        (
            (),
            Inert::CONSTANT,
            ToReceiver(Swapped::within(call.shadows.0.0, a, b, &call.cx)),
        )
    }

    fn rotate_left<M: Mode, E: Shadow>(
        &mut self,
        by: usize,
        call: Call<M, (SliceMut<E>, Ignored)>,
    ) -> ((), Inert, ToReceiver<Deferred, 2>) {
        self.rotate_left(by);
        (
            (),
            Inert::CONSTANT,
            ToReceiver(rotate(call.shadows.0.0, self.len(), by, &call.cx)),
        )
    }

    fn rotate_right<M: Mode, E: Shadow>(
        &mut self,
        by: usize,
        call: Call<M, (SliceMut<E>, Ignored)>,
    ) -> ((), Inert, ToReceiver<Deferred, 2>) {
        self.rotate_right(by);
        (
            (),
            Inert::CONSTANT,
            ToReceiver(rotate(
                call.shadows.0.0,
                self.len(),
                self.len() - by,
                &call.cx,
            )),
        )
    }

    fn make_contiguous<M: Mode, E: Shadow>(
        &mut self,
        call: Call<M, (SliceMut<E>,)>,
    ) -> (&mut [T], Mut<Seq<E>>, Outer<(), 1>) {
        (self.make_contiguous(), call.shadows.0.0.borrow(), no_flow())
    }

    fn iter<M: Mode, E: Shadow>(
        &self,
        call: Call<M, (Slice<E>,)>,
    ) -> Walk<vec_deque::Iter<'_, T>, Slots<E>, 1> {
        walk(self.iter(), Slots(call.shadows.0.0))
    }

    fn range<M: Mode, E: Shadow>(
        &self,
        range: impl std::ops::RangeBounds<usize>,
        call: Call<M, (Slice<E>, Ignored)>,
    ) -> Walk<vec_deque::Iter<'_, T>, Slots<E>, 2> {
        let (part, values) = (resolve(&range, self.len()), self.range(range));
        walk(values, Slots(call.shadows.0.0.slice(part)))
    }

    fn iter_mut<M: Mode, E: Shadow>(
        &mut self,
        call: Call<M, (SliceMut<E>,)>,
    ) -> Walk<vec_deque::IterMut<'_, T>, SlotsMut<E>, 1> {
        let seq = call.shadows.0.0.open(self.len(), &call.cx);
        walk(self.iter_mut(), SlotsMut(seq))
    }
}
