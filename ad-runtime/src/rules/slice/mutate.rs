//! Overwriting and rearranging the elements of a slice.

use std::ops::RangeBounds;

use crate::rules::mem::Swapped;
use crate::rules::support::*;

#[rules(SliceMutations)]
impl<T> [T] {
    fn swap<M: Mode, E: Shadow>(
        &mut self,
        a: usize,
        b: usize,
        call: Call<M, (SliceMut<E>, Ignored, Ignored)>,
    ) -> ((), Inert, ToReceiver<Swapped<E>, 3>) {
        self.swap(a, b);
        let seq = call.shadows.0.0.get(&call.cx);
        (
            (),
            Inert::CONSTANT,
            ToReceiver(Swapped::within(seq, a, b, &call.cx)),
        )
    }

    fn swap_with_slice<M: Mode, E: Shadow>(
        &mut self,
        other: &mut [T],
        call: Call<M, (SliceMut<E>, Mut<Seq<E>>)>,
    ) -> ((), Inert, Recorded<(), ((), ())>) {
        self.swap_with_slice(other);
        let (len, ws) = (self.len(), &*call.cx);
        let a = call.shadows.0.0.open_to_write(len, ws);
        let b = call.shadows.1.place().open_to_write(len, ws);
        let pair = move |index| Swapped(a.at(index), b.at(index));
        (0..len).for_each(|index| pair(index).exchange_shadows(ws));
        let pullback = ws.record(move |ws, ()| {
            (0..len).for_each(|index| pair(index).pull(ws, ()));
            ((), ())
        });
        ((), Inert::CONSTANT, pullback)
    }

    fn reverse<M: Mode, E: Shadow>(
        &mut self,
        call: Call<M, (SliceMut<E>,)>,
    ) -> ((), Inert, Recorded<(), ((),)>) {
        self.reverse();
        let (len, seq) = (self.len(), call.shadows.0.0.get(&call.cx));
        let reverse =
            move |ws: &Workspace, ()| (seq.permute(len, ws, |slots| slots.reverse(0..len)),);
        reverse(&call.cx, ());
        ((), Inert::CONSTANT, call.cx.record(reverse))
    }

    fn rotate_left<M: Mode, E: Shadow>(
        &mut self,
        by: usize,
        call: Call<M, (SliceMut<E>, Ignored)>,
    ) -> ((), Inert, Recorded<(), ((), ())>) {
        self.rotate_left(by);
        (
            (),
            Inert::CONSTANT,
            rotate_left(call.shadows.0.0, self.len(), by, &call.cx),
        )
    }

    fn rotate_right<M: Mode, E: Shadow>(
        &mut self,
        by: usize,
        call: Call<M, (SliceMut<E>, Ignored)>,
    ) -> ((), Inert, Recorded<(), ((), ())>) {
        self.rotate_right(by);
        (
            (),
            Inert::CONSTANT,
            rotate_left(call.shadows.0.0, self.len(), self.len() - by, &call.cx),
        )
    }

    fn fill<M: Mode, E: Shadow>(
        &mut self,
        value: T,
        call: Call<M, (SliceMut<E>, E)>,
    ) -> ((), Inert, ToLast<Spread<E>, 2>)
    where
        T: FaithfulClone,
    {
        self.fill(value);
        check_repeats(self);
        let (SliceMut(place), shadow) = call.shadows;
        let seq = place.open_to_write(self.len(), &call.cx);
        (
            (),
            Inert::CONSTANT,
            ToLast(seq.spread(0..self.len(), shadow, T::SHARING, &call.cx)),
        )
    }

    fn fill_with<M: Mode, E: Shadow, R: Coerce<E>>(
        &mut self,
        mut make: impl FnMut() -> T,
        call: Call<M, (SliceMut<E>, Callback<(), R, M>)>,
    ) -> ((), Inert, ToReceiver<Deferred, 2>) {
        let (cx, (SliceMut(place), callback)) = (call.cx, call.shadows);
        let (seq, deferred) = (place.open_to_write(self.len(), &cx), Deferred::begin(&cx));
        for (index, element) in self.iter_mut().enumerate() {
            *element = callback.make_into(seq.at(index), cx, &mut make);
        }
        ((), Inert::CONSTANT, ToReceiver(deferred))
    }

    fn copy_from_slice<M: Mode, E: Shadow>(
        &mut self,
        source: &[T],
        call: Call<M, (SliceMut<E>, Seq<E>)>,
    ) -> ((), Inert, ToReceiver<Copied<E>, 2>)
    where
        T: Copy,
    {
        self.copy_from_slice(source);
        let seq = call.shadows.0.0.open_to_write(self.len(), &call.cx);
        (
            (),
            Inert::CONSTANT,
            ToReceiver(seq.move_from(call.shadows.1, self.len(), &call.cx)),
        )
    }

    fn clone_from_slice<M: Mode, E: Shadow>(
        &mut self,
        source: &[T],
        call: Call<M, (SliceMut<E>, Seq<E>)>,
    ) -> ((), Inert, ToReceiver<Copied<E>, 2>)
    where
        T: FaithfulClone,
    {
        self.clone_from_slice(source);
        check_clones(source, self);
        let seq = call.shadows.0.0.open_to_write(self.len(), &call.cx);
        (
            (),
            Inert::CONSTANT,
            ToReceiver(seq.clone_from(call.shadows.1, self.len(), T::SHARING, &call.cx)),
        )
    }

    fn copy_within<M: Mode, E: Shadow>(
        &mut self,
        from: impl RangeBounds<usize>,
        to: usize,
        call: Call<M, (SliceMut<E>, Ignored, Ignored)>,
    ) -> ((), Inert, ToReceiver<Shifted<E>, 3>)
    where
        T: Copy,
    {
        let range = resolve(&from, self.len());
        self.copy_within(from, to);
        let seq = call.shadows.0.0.get(&call.cx);
        (
            (),
            Inert::CONSTANT,
            ToReceiver(seq.shift(range, to, &call.cx)),
        )
    }
}

fn rotate_left<E: Shadow>(
    place: At<Seq<E>>,
    len: usize,
    by: usize,
    ws: &Workspace,
) -> Recorded<(), ((), ())> {
    let seq = place.get(ws);
    seq.permute(len, ws, |slots| slots.rotate_left(by));
    ws.record(move |ws, ()| {
        (
            seq.permute(len, ws, |slots| slots.rotate_left(len - by)),
            (),
        )
    })
}
