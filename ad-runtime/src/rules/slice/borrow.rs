//! References to elements and parts of a slice.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};
use std::slice::{GetDisjointMutError, SliceIndex};

use crate::rules::support::*;

/// An index or a range, and the shadows of what it selects.
pub trait Selector<E: Shadow>: Clone {
    type Part: Shadow;
    type Back: Pullback<Seed = Cot<Self::Part>, Inputs = ()>;

    fn select(self, seq: Seq<E>, len: usize, ws: &Workspace) -> (Self::Part, Self::Back);
    fn select_mut(self, seq: Seq<E>, len: usize, ws: &Workspace) -> Mut<Self::Part>;
}

impl<E: Shadow> Selector<E> for usize {
    type Part = E;
    type Back = Read<E>;

    #[inline]
    fn select(self, seq: Seq<E>, len: usize, ws: &Workspace) -> (E, Read<E>) {
        let slot = self.select_mut(seq, len, ws).place();
        (slot.get(ws), Read(slot))
    }

    #[inline]
    fn select_mut(self, seq: Seq<E>, len: usize, _: &Workspace) -> Mut<E> {
        seq.at_some((self < len).then_some(self)).borrow()
    }
}

macro_rules! ranges {
    ($($range:ty),*) => {$(
        impl<E: Shadow> Selector<E> for $range {
            type Part = Seq<E>;
            type Back = Same<()>;

            #[inline]
            fn select(self, seq: Seq<E>, len: usize, _: &Workspace) -> (Seq<E>, Same<()>) {
                (seq.slice(resolve(&self, len)), Same::NEW)
            }

            #[inline]
            fn select_mut(self, seq: Seq<E>, len: usize, ws: &Workspace) -> Mut<Seq<E>> {
                seq.part_mut(resolve(&self, len), ws)
            }
        }
    )*};
}
ranges!(
    Range<usize>,
    RangeFrom<usize>,
    RangeTo<usize>,
    RangeInclusive<usize>,
    RangeToInclusive<usize>,
    RangeFull
);

/// The reverse of reading an element that comes paired with the rest of the slice.
type Split<E> = ToReceiver<Wrapped<Wrapped<Read<E>>>, 1>;

/// The slots from `start`, seen as an array; null if there are too few.
#[inline]
fn array_at<E: Shadow, const N: usize>(seq: Seq<E>, start: Option<usize>) -> At<[E; N]> {
    At::new(seq.at_some(start).0)
}

/// Whole arrays of `N` elements, and the range that is left over.
#[inline]
fn chunked<E: Shadow, const N: usize>(seq: Seq<E>, len: usize) -> (Seq<[E; N]>, Range<usize>) {
    let chunks = Seq::new(seq.start, len / N).with_lasting(seq.is_lasting());
    (chunks, len - len % N..len)
}

#[rules(SliceBorrows)]
impl<T> [T] {
    fn get<I: SliceIndex<[T]> + Selector<E>, M: Mode, E: Shadow>(
        &self,
        index: I,
        call: Call<M, (Slice<E>, Ignored)>,
    ) -> (
        Option<&I::Output>,
        Outcome<I::Part>,
        ToReceiver<Wrapped<I::Back>, 2>,
    ) {
        let (part, back) = index.clone().select(call.shadows.0.0, self.len(), &call.cx);
        (
            self.get(index),
            Outcome::success(part),
            ToReceiver(Wrapped(back)),
        )
    }

    fn get_mut<I: SliceIndex<[T]> + Selector<E>, M: Mode, E: Shadow>(
        &mut self,
        index: I,
        call: Call<M, (SliceMut<E>, Ignored)>,
    ) -> (
        Option<&mut I::Output>,
        Outcome<Mut<I::Part>>,
        Outer<((), ()), 2>,
    ) {
        let seq = call.shadows.0.0.open(self.len(), &call.cx);
        let part = index.clone().select_mut(seq, self.len(), &call.cx);
        (self.get_mut(index), Outcome::success(part), no_flow())
    }

    fn get_disjoint_mut<M: Mode, E: Shadow, const N: usize>(
        &mut self,
        indices: [usize; N],
        call: Call<M, (SliceMut<E>, Ignored)>,
    ) -> (
        Result<[&mut T; N], GetDisjointMutError>,
        Outcome<[Mut<E>; N]>,
        Outer<([(); N], ()), 2>,
    ) {
        let seq = call.shadows.0.0.open(self.len(), &call.cx);
        let parts = indices.map(|index| index.select_mut(seq, self.len(), &call.cx));
        (
            self.get_disjoint_mut(indices),
            Outcome::success(parts),
            no_flow(),
        )
    }

    fn first<M: Mode, E: Shadow>(
        &self,
        call: Call<M, (Slice<E>,)>,
    ) -> (Option<&T>, Outcome<E>, ToReceiver<Wrapped<Read<E>>, 1>) {
        let (first, back) = 0.select(call.shadows.0.0, self.len(), &call.cx);
        (
            self.first(),
            Outcome::success(first),
            ToReceiver(Wrapped(back)),
        )
    }

    fn last<M: Mode, E: Shadow>(
        &self,
        call: Call<M, (Slice<E>,)>,
    ) -> (Option<&T>, Outcome<E>, ToReceiver<Wrapped<Read<E>>, 1>) {
        let slot = call.shadows.0.0.at_some(self.len().checked_sub(1));
        (
            self.last(),
            Outcome::success(slot.get(&call.cx)),
            ToReceiver(Wrapped(Read(slot))),
        )
    }

    fn first_mut<M: Mode, E: Shadow>(
        &mut self,
        call: Call<M, (SliceMut<E>,)>,
    ) -> (Option<&mut T>, Outcome<Mut<E>>, Outer<((), ()), 1>) {
        let seq = call.shadows.0.0.open(self.len(), &call.cx);
        let first = 0.select_mut(seq, self.len(), &call.cx);
        (self.first_mut(), Outcome::success(first), no_flow())
    }

    fn last_mut<M: Mode, E: Shadow>(
        &mut self,
        call: Call<M, (SliceMut<E>,)>,
    ) -> (Option<&mut T>, Outcome<Mut<E>>, Outer<((), ()), 1>) {
        let seq = call.shadows.0.0.open(self.len(), &call.cx);
        let last = seq.at_some(self.len().checked_sub(1)).borrow();
        (self.last_mut(), Outcome::success(last), no_flow())
    }

    fn split_at<M: Mode, E: Shadow>(
        &self,
        middle: usize,
        call: Call<M, (Slice<E>, Ignored)>,
    ) -> ((&[T], &[T]), (Seq<E>, Seq<E>), Outer<((), ()), 2>) {
        let (value, seq) = (self.split_at(middle), call.shadows.0.0);
        (
            value,
            (seq.slice(0..middle), seq.slice(middle..self.len())),
            no_flow(),
        )
    }

    fn split_at_checked<M: Mode, E: Shadow>(
        &self,
        middle: usize,
        call: Call<M, (Slice<E>, Ignored)>,
    ) -> (
        Option<(&[T], &[T])>,
        Outcome<(Seq<E>, Seq<E>)>,
        Outer<(((), ()), ()), 2>,
    ) {
        let (value, seq) = (self.split_at_checked(middle), call.shadows.0.0);
        let parts = value.map_or(Shadow::CONSTANT, |_| {
            (seq.slice(0..middle), seq.slice(middle..self.len()))
        });
        (value, Outcome::success(parts), no_flow())
    }

    fn split_at_mut<M: Mode, E: Shadow>(
        &mut self,
        middle: usize,
        call: Call<M, (SliceMut<E>, Ignored)>,
    ) -> (
        (&mut [T], &mut [T]),
        (Mut<Seq<E>>, Mut<Seq<E>>),
        Outer<((), ()), 2>,
    ) {
        let (len, ws) = (self.len(), &*call.cx);
        let (value, seq) = (self.split_at_mut(middle), call.shadows.0.0.open(len, ws));
        (
            value,
            (seq.part_mut(0..middle, ws), seq.part_mut(middle..len, ws)),
            no_flow(),
        )
    }

    fn split_first<M: Mode, E: Shadow>(
        &self,
        call: Call<M, (Slice<E>,)>,
    ) -> (Option<(&T, &[T])>, Outcome<(E, Seq<E>)>, Split<E>) {
        let seq = call.shadows.0.0;
        let (first, back) = 0.select(seq, self.len(), &call.cx);
        let parts = Outcome::success((first, seq.slice(1..self.len())));
        (
            self.split_first(),
            parts,
            ToReceiver(Wrapped(Wrapped(back))),
        )
    }

    fn split_last<M: Mode, E: Shadow>(
        &self,
        call: Call<M, (Slice<E>,)>,
    ) -> (Option<(&T, &[T])>, Outcome<(E, Seq<E>)>, Split<E>) {
        let (seq, last) = (call.shadows.0.0, self.len().checked_sub(1));
        let slot = seq.at_some(last);
        let parts = Outcome::success((slot.get(&call.cx), seq.slice(0..last.unwrap_or(0))));
        (
            self.split_last(),
            parts,
            ToReceiver(Wrapped(Wrapped(Read(slot)))),
        )
    }

    fn split_first_mut<M: Mode, E: Shadow>(
        &mut self,
        call: Call<M, (SliceMut<E>,)>,
    ) -> (
        Option<(&mut T, &mut [T])>,
        Outcome<(Mut<E>, Mut<Seq<E>>)>,
        Outer<(((), ()), ()), 1>,
    ) {
        let (len, ws) = (self.len(), &*call.cx);
        let seq = call.shadows.0.0.open(len, ws);
        let parts = (0.select_mut(seq, len, ws), seq.part_mut(1..len, ws));
        (self.split_first_mut(), Outcome::success(parts), no_flow())
    }

    fn split_last_mut<M: Mode, E: Shadow>(
        &mut self,
        call: Call<M, (SliceMut<E>,)>,
    ) -> (
        Option<(&mut T, &mut [T])>,
        Outcome<(Mut<E>, Mut<Seq<E>>)>,
        Outer<(((), ()), ()), 1>,
    ) {
        let (last, ws) = (self.len().checked_sub(1), &*call.cx);
        let seq = call.shadows.0.0.open(self.len(), ws);
        let parts = (
            seq.at_some(last).borrow(),
            seq.part_mut(0..last.unwrap_or(0), ws),
        );
        (self.split_last_mut(), Outcome::success(parts), no_flow())
    }

    fn first_chunk<const N: usize, E: Shadow>(
        &self,
        call: Call<impl Mode, (Slice<E>,)>,
    ) -> (
        Option<&[T; N]>,
        Outcome<[E; N]>,
        ToReceiver<Wrapped<Read<[E; N]>>, 1>,
    ) {
        let slot = array_at(call.shadows.0.0, (N <= self.len()).then_some(0));
        (
            self.first_chunk(),
            Outcome::success(slot.get(&call.cx)),
            ToReceiver(Wrapped(Read(slot))),
        )
    }

    fn last_chunk<const N: usize, E: Shadow>(
        &self,
        call: Call<impl Mode, (Slice<E>,)>,
    ) -> (
        Option<&[T; N]>,
        Outcome<[E; N]>,
        ToReceiver<Wrapped<Read<[E; N]>>, 1>,
    ) {
        let slot = array_at(call.shadows.0.0, self.len().checked_sub(N));
        (
            self.last_chunk(),
            Outcome::success(slot.get(&call.cx)),
            ToReceiver(Wrapped(Read(slot))),
        )
    }

    fn split_first_chunk<const N: usize, E: Shadow>(
        &self,
        call: Call<impl Mode, (Slice<E>,)>,
    ) -> (
        Option<(&[T; N], &[T])>,
        Outcome<([E; N], Seq<E>)>,
        Split<[E; N]>,
    ) {
        let seq = call.shadows.0.0;
        let slot = array_at(seq, (N <= self.len()).then_some(0));
        let parts = Outcome::success((slot.get(&call.cx), seq.slice(N..self.len())));
        (
            self.split_first_chunk(),
            parts,
            ToReceiver(Wrapped(Wrapped(Read(slot)))),
        )
    }

    fn split_last_chunk<const N: usize, E: Shadow>(
        &self,
        call: Call<impl Mode, (Slice<E>,)>,
    ) -> (
        Option<(&[T], &[T; N])>,
        Outcome<(Seq<E>, [E; N])>,
        Recorded<(((), [E::Cot; N]), ()), ((),)>,
    ) {
        let (seq, start) = (call.shadows.0.0, self.len().checked_sub(N));
        let slot = array_at::<E, N>(seq, start);
        let parts = Outcome::success((seq.slice(0..start.unwrap_or(0)), slot.get(&call.cx)));
        let pullback = call
            .cx
            .record(move |ws, (((), chunk), ())| (slot.deposit(chunk, ws),));
        (self.split_last_chunk(), parts, pullback)
    }

    fn as_chunks<const N: usize, E: Shadow>(
        &self,
        call: Call<impl Mode, (Slice<E>,)>,
    ) -> ((&[[T; N]], &[T]), (Seq<[E; N]>, Seq<E>), Outer<((), ()), 1>) {
        let (value, seq) = (self.as_chunks(), call.shadows.0.0);
        let (chunks, rest) = chunked(seq, self.len());
        (value, (chunks, seq.slice(rest)), no_flow())
    }

    fn as_chunks_mut<const N: usize, E: Shadow>(
        &mut self,
        call: Call<impl Mode, (SliceMut<E>,)>,
    ) -> (
        (&mut [[T; N]], &mut [T]),
        (Mut<Seq<[E; N]>>, Mut<Seq<E>>),
        Outer<((), ()), 1>,
    ) {
        let (len, ws) = (self.len(), &*call.cx);
        let (value, seq) = (self.as_chunks_mut(), call.shadows.0.0.open(len, ws));
        let (chunks, rest) = chunked(seq, len);
        (
            value,
            (chunks.part_mut(0..len / N, ws), seq.part_mut(rest, ws)),
            no_flow(),
        )
    }

    fn as_ref<M: Mode, E: Shadow>(
        &self,
        call: Call<M, (Slice<E>,)>,
    ) -> (&[T], Seq<E>, Outer<(), 1>) {
        (self, call.shadows.0.0, no_flow())
    }

    fn as_mut<M: Mode, E: Shadow>(
        &mut self,
        call: Call<M, (SliceMut<E>,)>,
    ) -> (&mut [T], Mut<Seq<E>>, Outer<(), 1>) {
        (self, call.shadows.0.0.borrow(), no_flow())
    }
}

#[rules(NestedSliceRules)]
impl<T, const N: usize> [[T; N]] {
    fn as_flattened<M: Mode, E: Shadow>(
        &self,
        call: Call<M, (Slice<[E; N]>,)>,
    ) -> (&[T], Seq<E>, Outer<(), 1>) {
        let (value, rows) = (self.as_flattened(), call.shadows.0.0);
        let seq = Seq::new(rows.start, value.len()).with_lasting(rows.is_lasting());
        (value, seq, no_flow())
    }

    fn as_flattened_mut<M: Mode, E: Shadow>(
        &mut self,
        call: Call<M, (SliceMut<[E; N]>,)>,
    ) -> (&mut [T], Mut<Seq<E>>, Outer<(), 1>) {
        let rows = call.shadows.0.0.open(self.len(), &call.cx);
        let value = self.as_flattened_mut();
        let seq = Seq::new(rows.start, value.len()).part_mut(0..value.len(), &call.cx);
        (value, seq, no_flow())
    }
}
