//! The methods that a `Vec` has beyond those of a slice.

use std::ops::RangeBounds;

use super::iter::{Iterate, Located, Slots, Stream, Streaming};
use super::support::*;

queries!(VecQueries [T] Vec<T> {
    fn capacity(&)() -> usize;
    fn reserve(&mut)(additional: usize) -> ();
    fn reserve_exact(&mut)(additional: usize) -> ();
    fn shrink_to_fit(&mut)() -> ();
});

/// Keeps the elements whose positions are in `kept`.
fn keep<E: Shadow>(place: At<Seq<E>>, kept: &[usize], ws: &Workspace) -> Gathered<E> {
    place.shorten(kept.len(), ws).gather(kept, ws)
}

/// Removes each element that `same` finds equal to the last one kept.
fn dedup<T, E: Shadow>(
    values: &mut Vec<T>,
    place: At<Seq<E>>,
    ws: &Workspace,
    mut same: impl FnMut(&T, &T) -> bool,
) -> Gathered<E> {
    let (mut kept, mut positions) = (Vec::from_iter(0..values.len().min(1)), 1..);
    values.dedup_by(|next, last| {
        let (same, position) = (same(next, last), positions.next());
        kept.extend(position.filter(|_| !same));
        same
    });
    keep(place, &kept, ws)
}

/// Appends the items of `other` to the sequence at `place`, which has `len` elements, and passes
/// their values to `extend`.
#[inline]
pub fn extend<U: IntoIterator, S: Iterate<U, M, Item: Coerce<E>>, E: Shadow, M: Mode>(
    len: usize,
    other: U,
    call: Call<M, (SliceMut<E>, Raw<S>)>,
    mut extend: impl FnMut(U::Item),
) -> ToLast<Then<S::Back, Deferred>, 2> {
    let (ws, (SliceMut(place), Raw(shadow))) = (&*call.cx, call.shadows);
    let (items, back) = shadow.iterate(other, call.cx);
    let deferred = Deferred::begin(ws);
    place.append(len, ws, |filling| {
        for (value, source) in items {
            filling.push_converted(source, ws);
            extend(value);
        }
    });
    ToLast(Then(back, deferred))
}

#[rules(VecRules)]
impl<T> Vec<T> {
    fn push<M: Mode, E: Shadow>(
        &mut self,
        value: T,
        call: Call<M, (SliceMut<E>, E)>,
    ) -> ((), Inert, ToLast<Pushed<E>, 2>) {
        let (len, (SliceMut(place), shadow)) = (self.len(), call.shadows);
        self.push(value);
        (
            (),
            Inert::CONSTANT,
            ToLast(place.push(len, self.capacity(), shadow, &call.cx)),
        )
    }

    fn pop<M: Mode, E: Shadow>(
        &mut self,
        call: Call<M, (SliceMut<E>,)>,
    ) -> (Option<T>, Outcome<E>, ToReceiver<Wrapped<Read<E>>, 1>) {
        let (shadow, read) = call.shadows.0.0.pop(self.len(), &call.cx);
        (
            self.pop(),
            Outcome::success(shadow),
            ToReceiver(Wrapped(read)),
        )
    }

    fn insert<M: Mode, E: Shadow>(
        &mut self,
        index: usize,
        value: T,
        call: Call<M, (SliceMut<E>, Ignored, E)>,
    ) -> ((), Inert, Recorded<(), ((), (), E::Cot)>) {
        let (len, (SliceMut(place), _, shadow)) = (self.len(), call.shadows);
        self.insert(index, value);
        let inserted = place.insert(len, index, shadow, &call.cx);
        ((), Inert::CONSTANT, call.cx.erase(ToLast::<_, 3>(inserted)))
    }

    fn remove<M: Mode, E: Shadow>(
        &mut self,
        index: usize,
        call: Call<M, (SliceMut<E>, Ignored)>,
    ) -> (T, E, ToReceiver<Removed<E>, 2>) {
        let (len, value) = (self.len(), self.remove(index));
        let (shadow, removed) = call.shadows.0.0.remove(len, index, index + 1, &call.cx);
        (value, shadow, ToReceiver(removed))
    }

    fn swap_remove<M: Mode, E: Shadow>(
        &mut self,
        index: usize,
        call: Call<M, (SliceMut<E>, Ignored)>,
    ) -> (T, E, ToReceiver<Removed<E>, 2>) {
        let (len, value) = (self.len(), self.swap_remove(index));
        let (shadow, removed) = call.shadows.0.0.remove(len, index, len - 1, &call.cx);
        (value, shadow, ToReceiver(removed))
    }

    fn truncate<M: Mode, E: Shadow>(
        &mut self,
        len: usize,
        call: Call<M, (SliceMut<E>, Ignored)>,
    ) -> ((), Inert, Outer<(), 2>) {
        self.truncate(len);
        call.shadows.0.0.shorten(self.len(), &call.cx);
        ((), Inert::CONSTANT, no_flow())
    }

    fn clear<M: Mode, E: Shadow>(
        &mut self,
        call: Call<M, (SliceMut<E>,)>,
    ) -> ((), Inert, Outer<(), 1>) {
        self.clear();
        call.shadows.0.0.shorten(0, &call.cx);
        ((), Inert::CONSTANT, no_flow())
    }

    fn resize<M: Mode, E: Shadow>(
        &mut self,
        len: usize,
        value: T,
        call: Call<M, (SliceMut<E>, Ignored, E)>,
    ) -> ((), Inert, ToLast<Prepared<Grown<E>, Spread<E>>, 3>)
    where
        T: FaithfulClone,
    {
        let (kept, (SliceMut(place), _, shadow)) = (self.len().min(len), call.shadows);
        self.resize(len, value);
        check_repeats(&self[kept..]);
        let (seq, grown) = place.lengthen(len, 0, &call.cx);
        let spread = seq.spread(kept..len, shadow, &call.cx);
        ((), Inert::CONSTANT, ToLast(Prepared(grown, spread)))
    }

    fn resize_with<M: Mode, E: Shadow, R: Coerce<E>>(
        &mut self,
        len: usize,
        mut make: impl FnMut() -> T,
        call: Call<M, (SliceMut<E>, Ignored, Callback<(), R, M>)>,
    ) -> ((), Inert, ToReceiver<Then<Grown<E>, Deferred>, 3>) {
        let (cx, (SliceMut(place), _, callback)) = (call.cx, call.shadows);
        self.reserve(len.saturating_sub(self.len()));
        let (seq, grown) = place.lengthen(len, 0, &cx);
        let (deferred, mut index) = (Deferred::begin(&cx), self.len());
        self.resize_with(len, || {
            index += 1;
            callback.make_into(seq.at(index - 1), cx, &mut make)
        });
        ((), Inert::CONSTANT, ToReceiver(Then(grown, deferred)))
    }

    fn extend_from_slice<M: Mode, E: Shadow>(
        &mut self,
        source: &[T],
        call: Call<M, (SliceMut<E>, Seq<E>)>,
    ) -> ((), Inert, ToReceiver<Then<Grown<E>, Copied<E>>, 2>)
    where
        T: FaithfulClone,
    {
        let (start, ws) = (self.len(), &*call.cx);
        self.extend_from_slice(source);
        check_clones(source, &self[start..]);
        let (seq, grown) = call.shadows.0.0.lengthen(self.len(), self.capacity(), ws);
        let copied = seq
            .slice(start..self.len())
            .clone_from(call.shadows.1, source.len(), ws);
        ((), Inert::CONSTANT, ToReceiver(Then(grown, copied)))
    }

    fn extend<U: IntoIterator, M: Mode, E: Shadow, S: Iterate<U, M, Item: Coerce<E>>>(
        &mut self,
        other: U,
        call: Call<M, (SliceMut<E>, Raw<S>)>,
    ) -> ((), Inert, ToLast<Then<S::Back, Deferred>, 2>)
    where
        Vec<T>: Extend<U::Item>,
    {
        (
            (),
            Inert::CONSTANT,
            extend(self.len(), other, call, |value| self.extend([value])),
        )
    }

    fn append<M: Mode, E: Shadow, F: Shadow>(
        &mut self,
        other: &mut Vec<T>,
        call: Call<M, (SliceMut<E>, SliceMut<F>)>,
    ) -> ((), Inert, Recorded<(), ((), ())>)
    where
        Seq<F>: Coerce<Seq<E>> + Shadow<Cot = ()>,
    {
        let (start, ws) = (self.len(), &*call.cx);
        self.append(other);
        let (source, back) = call.shadows.1.0.shorten(0, ws).coerce(ws);
        let (seq, grown) = call.shadows.0.0.lengthen(self.len(), 0, ws);
        let moved = seq
            .slice(start..self.len())
            .move_from(source, self.len() - start, ws);
        (
            (),
            Inert::CONSTANT,
            ws.erase(ToReceiver::<_, 2>(Then(Then(back, grown), moved))),
        )
    }

    fn split_off<M: Mode, E: Shadow>(
        &mut self,
        at: usize,
        call: Call<M, (SliceMut<E>, Ignored)>,
    ) -> (Vec<T>, Seq<E>, ToReceiver<Copied<E>, 2>) {
        let (len, value) = (self.len(), self.split_off(at));
        let (tail, moved) = call
            .shadows
            .0
            .0
            .shorten(at, &call.cx)
            .moved_out(at..len, &call.cx);
        (value, tail, ToReceiver(moved))
    }

    fn drain<M: Mode, E: Shadow>(
        &mut self,
        range: impl RangeBounds<usize>,
        call: Call<M, (SliceMut<E>, Ignored)>,
    ) -> (
        Stream<Located<std::vec::Drain<'_, T>, Slots<E>>>,
        Streaming,
        ToReceiver<Then<Copied<E>, Shifted<E>>, 2>,
    ) {
        let (len, ws) = (self.len(), &*call.cx);
        let (gap, values) = (resolve(&range, len), self.drain(range));
        // The slots close the gap now; nothing can look at the vector until the values have too.
        let seq = call.shadows.0.0.shorten(len - gap.len(), ws);
        let (drained, moved) = seq.moved_out(gap.clone(), ws);
        let shifted = seq.shift(gap.end..len, gap.start, ws);
        (
            Stream::located(values, Slots(drained)),
            Streaming,
            ToReceiver(Then(moved, shifted)),
        )
    }

    fn retain<M: Mode, E: Shadow>(
        &mut self,
        mut predicate: impl FnMut(&T) -> bool,
        call: Call<M, (SliceMut<E>, Inert)>,
    ) -> ((), Inert, ToReceiver<Gathered<E>, 2>) {
        let (mut kept, mut positions) = (Vec::new(), 0..);
        self.retain(|value| {
            let (keeps, position) = (predicate(value), positions.next());
            kept.extend(position.filter(|_| keeps));
            keeps
        });
        (
            (),
            Inert::CONSTANT,
            ToReceiver(keep(call.shadows.0.0, &kept, &call.cx)),
        )
    }

    fn dedup<M: Mode, E: Shadow>(
        &mut self,
        call: Call<M, (SliceMut<E>,)>,
    ) -> ((), Inert, ToReceiver<Gathered<E>, 1>)
    where
        T: PartialEq,
    {
        (
            (),
            Inert::CONSTANT,
            ToReceiver(dedup(self, call.shadows.0.0, &call.cx, T::eq)),
        )
    }

    // These two lend their closures `&T` where the originals lend `&mut T`, so that one which
    // writes to an element, unseen, does not compile.
    fn dedup_by<M: Mode, E: Shadow>(
        &mut self,
        same: impl FnMut(&T, &T) -> bool,
        call: Call<M, (SliceMut<E>, Inert)>,
    ) -> ((), Inert, ToReceiver<Gathered<E>, 2>) {
        (
            (),
            Inert::CONSTANT,
            ToReceiver(dedup(self, call.shadows.0.0, &call.cx, same)),
        )
    }

    fn dedup_by_key<K: PartialEq, M: Mode, E: Shadow>(
        &mut self,
        mut key: impl FnMut(&T) -> K,
        call: Call<M, (SliceMut<E>, Inert)>,
    ) -> ((), Inert, ToReceiver<Gathered<E>, 2>) {
        let gathered = dedup(self, call.shadows.0.0, &call.cx, |a, b| key(a) == key(b));
        ((), Inert::CONSTANT, ToReceiver(gathered))
    }

    fn as_slice<M: Mode, E: Shadow>(
        &self,
        call: Call<M, (Slice<E>,)>,
    ) -> (&[T], Seq<E>, Outer<(), 1>) {
        (self, call.shadows.0.0, no_flow())
    }

    fn as_mut_slice<M: Mode, E: Shadow>(
        &mut self,
        call: Call<M, (SliceMut<E>,)>,
    ) -> (&mut [T], Mut<Seq<E>>, Outer<(), 1>) {
        (self, call.shadows.0.0.borrow(), no_flow())
    }

    fn into_boxed_slice<M: Mode, E: Shadow>(
        self,
        call: Call<M, (Slice<E>,)>,
    ) -> (Box<[T]>, Boxed<Seq<E>>, Outer<(), 1>) {
        (
            self.into_boxed_slice(),
            call.shadows.0.0.boxed(&call.cx),
            no_flow(),
        )
    }
}

#[rules(NestedVecRules)]
impl<T, const N: usize> Vec<[T; N]> {
    fn into_flattened<M: Mode, E: Shadow>(
        self,
        call: Call<M, (Slice<[E; N]>,)>,
    ) -> (Vec<T>, Seq<E>, Outer<(), 1>) {
        let (value, rows) = (self.into_flattened(), call.shadows.0.0);
        if rows.is_null() {
            return (value, Seq::CONSTANT, no_flow());
        }
        // The header now counts elements where it counted rows.
        call.cx
            .arena
            .set_count(rows.start.back(1), rows.capacity(&call.cx) * N);
        (value, Seq::new(rows.start, rows.slots() * N), no_flow())
    }
}

#[rules(from("alloc::vec::"))]
impl Free {
    fn from_elem<T: FaithfulClone, M: Mode, E: Shadow>(
        element: T,
        len: usize,
        call: Call<M, (Raw<E>, Ignored)>,
    ) -> (Vec<T>, Seq<E>, ToReceiver<Spread<E>, 2>) {
        let value = vec![element; len];
        check_repeats(&value);
        let seq = Seq::fresh(len, &call.cx);
        (
            value,
            seq,
            ToReceiver(seq.spread(0..len, call.shadows.0.0, &call.cx)),
        )
    }
}
