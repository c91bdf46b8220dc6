//! The methods that `Vec` and `VecDeque` share. The shadow of either is a [`Seq`] in their order.

use std::collections::{VecDeque, vec_deque};
use std::ops::RangeBounds;
use std::vec;

use super::clone::check_clone;
use super::iter::{Iterate, Located, Slots, Stream, Streaming};
use super::support::*;

/// Keeps the elements whose positions are in `kept`.
pub fn keep<E: Shadow>(place: At<Seq<E>>, kept: &[usize], ws: &Workspace) -> Gathered<E> {
    place.shorten(kept.len(), ws).gather(kept, ws)
}

macro_rules! growable {
    ($($rules:ident for $sequence:ident in $module:ident;)*) => {$(
        #[rules($rules)]
        impl<T> $sequence<T> {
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
                for index in kept + 1..len {
                    check_clone(&self[len - 1], &self[index - 1]);
                }
                let (seq, grown) = place.lengthen(len, 0, &call.cx);
                let spread = seq.spread(kept..len, shadow, T::SHARING, &call.cx);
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

            fn extend<U: IntoIterator, M: Mode, E: Shadow, S: Iterate<U, M, Item: Coerce<E>>>(
                &mut self,
                other: U,
                call: Call<M, (SliceMut<E>, Raw<S>)>,
            ) -> ((), Inert, ToLast<Then<S::Back, Deferred>, 2>)
            where
                $sequence<T>: Extend<U::Item>,
            {
                let (len, ws, (SliceMut(place), Raw(shadow))) =
                    (self.len(), &*call.cx, call.shadows);
                let (items, back) = shadow.iterate(other, call.cx);
                let deferred = Deferred::begin(ws);
                place.append(len, ws, |filling| {
                    for (value, source) in items {
                        filling.push_converted(source, ws);
                        self.extend([value]);
                    }
                });
                ((), Inert::CONSTANT, ToLast(Then(back, deferred)))
            }

            fn append<M: Mode, E: Shadow, F: Shadow>(
                &mut self,
                other: &mut $sequence<T>,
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
            ) -> ($sequence<T>, Seq<E>, ToReceiver<Copied<E>, 2>) {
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
                Stream<Located<$module::Drain<'_, T>, Slots<E>>>,
                Streaming,
                ToReceiver<Then<Copied<E>, Closed<E>>, 2>,
            ) {
                let (len, ws) = (self.len(), &*call.cx);
                let (gap, values) = (resolve(&range, len), self.drain(range));
                // The slots close the gap now; nothing can look at the vector until the values have
                // too.
                let (drained, moved) = call.shadows.0.0.get(ws).moved_out(gap.clone(), ws);
                let closed = call.shadows.0.0.close_gap(len, gap, ws);
                (
                    Stream::located(values, Slots(drained)),
                    Streaming,
                    ToReceiver(Then(moved, closed)),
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

            fn retain_mut<M: Mode, E: Shadow, R: Shadow>(
                &mut self,
                mut keeps: impl FnMut(&mut T) -> bool,
                call: Call<M, (SliceMut<E>, Callback<(Mut<E>,), R, M>)>,
            ) -> ((), Inert, ToReceiver<Then<Deferred, Gathered<E>>, 2>) {
                let (cx, (SliceMut(place), callback)) = (call.cx, call.shadows);
                let (seq, deferred) = (place.open(self.len(), &cx), Deferred::begin(&cx));
                let (mut kept, mut position) = (Vec::new(), 0);
                self.retain_mut(|value| {
                    let (is_kept, _, pullback) =
                        callback.call((seq.at(position).borrow(),), cx, || keeps(value));
                    cx.defer(move |ws| pullback.pull(ws, Cotangent::ZERO).0);
                    kept.extend(is_kept.then_some(position));
                    position += 1;
                    is_kept
                });
                ((), Inert::CONSTANT, ToReceiver(Then(deferred, keep(place, &kept, &cx))))
            }
        }
    )*};
}

growable! {
    VecGrowth for Vec in vec;
    DequeGrowth for VecDeque in vec_deque;
}
