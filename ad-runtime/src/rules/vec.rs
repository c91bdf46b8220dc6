//! The methods that a `Vec` has beyond those of a slice and of a `VecDeque`.

use super::growable::keep;
use super::support::*;

queries!(VecQueries [T] Vec<T> {
    fn capacity(&)() -> usize;
    fn reserve(&mut)(additional: usize) -> ();
    fn reserve_exact(&mut)(additional: usize) -> ();
    fn shrink_to_fit(&mut)() -> ();
});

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

    fn remove<M: Mode, E: Shadow>(
        &mut self,
        index: usize,
        call: Call<M, (SliceMut<E>, Ignored)>,
    ) -> (T, E, ToReceiver<Removed<E>, 2>) {
        let (len, value) = (self.len(), self.remove(index));
        let (shadow, removed) = call.shadows.0.0.remove(len, index, &call.cx);
        (value, shadow, ToReceiver(removed))
    }

    fn swap_remove<M: Mode, E: Shadow>(
        &mut self,
        index: usize,
        call: Call<M, (SliceMut<E>, Ignored)>,
    ) -> (T, E, ToReceiver<Removed<E, Shifted<E>>, 2>) {
        let (len, value) = (self.len(), self.swap_remove(index));
        let (shadow, removed) = call.shadows.0.0.swap_remove(len, index, &call.cx);
        (value, shadow, ToReceiver(removed))
    }

    fn extend_from_within<M: Mode, E: Shadow>(
        &mut self,
        range: impl std::ops::RangeBounds<usize>,
        call: Call<M, (SliceMut<E>, Ignored)>,
    ) -> ((), Inert, ToReceiver<Then<Grown<E>, Copied<E>>, 2>)
    where
        T: FaithfulClone,
    {
        let (start, source, ws) = (self.len(), resolve(&range, self.len()), &*call.cx);
        self.extend_from_within(range);
        check_clones(&self[source.clone()], &self[start..]);
        let (seq, grown) = call.shadows.0.0.lengthen(self.len(), 0, ws);
        let copied = seq.slice(start..self.len()).clone_from(
            seq.slice(source.clone()),
            source.len(),
            T::SHARING,
            ws,
        );
        ((), Inert::CONSTANT, ToReceiver(Then(grown, copied)))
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
        let copied =
            seq.slice(start..self.len())
                .clone_from(call.shadows.1, source.len(), T::SHARING, ws);
        ((), Inert::CONSTANT, ToReceiver(Then(grown, copied)))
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
            ToReceiver(seq.spread(0..len, call.shadows.0.0, T::SHARING, &call.cx)),
        )
    }
}
