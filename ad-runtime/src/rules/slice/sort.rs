//! Sorting, which orders stand-ins for the elements and then moves them and their slots alike.

use std::cmp::Ordering;
use std::mem::ManuallyDrop;

use crate::rules::support::*;

/// The index of a `T`, in a type that the standard library sorts as it does `T`.
///
/// Its algorithm, and so the order of ties, depends on the size of the element, on whether that is
/// `Copy`, and on whether it holds a cell. The field that is never written lends all three.
#[derive(Clone, Copy)]
union StandIn<T> {
    index: u32,
    _like: ManuallyDrop<T>,
}

impl<T> StandIn<T> {
    #[inline]
    fn index(&self) -> usize {
        // SAFETY: it is the only field that is ever written.
        unsafe { self.index as usize }
    }

    #[inline]
    fn of<'a>(&self, values: &'a [T]) -> &'a T {
        &values[self.index()]
    }
}

/// Lets `arrange` reorder stand-ins for `values`, and applies that order.
fn reorder<T, E: Shadow>(
    values: &mut [T],
    seq: Seq<E>,
    ws: &Workspace,
    arrange: impl FnOnce(&mut [StandIn<T>], &[T]),
) -> Gathered<E> {
    let len = u32::try_from(values.len())
        .expect("the derivative of a sort needs fewer than 2^32 elements");
    let mut stand_ins: Vec<_> = (0..len).map(|index| StandIn { index }).collect();
    arrange(&mut stand_ins, values);
    let mut order: Vec<usize> = stand_ins.iter().map(StandIn::index).collect();
    let gathered = seq.gather(&order, ws);
    for start in 0..order.len() {
        // Walks one cycle of the permutation, and marks each position that it settles.
        let mut position = start;
        loop {
            let next = std::mem::replace(&mut order[position], position);
            if next == start || next == position {
                break;
            }
            values.swap(position, next);
            position = next;
        }
    }
    gathered
}

/// The elements below the selected one, that one, and those above it.
type Split<'a, T> = (&'a mut [T], &'a mut T, &'a mut [T]);
type SplitSlots<E> = (Mut<Seq<E>>, Mut<E>, Mut<Seq<E>>);
type Selected<E> = Then<ToReceiver<Gathered<E>, 3>, Nothing<((), (), ()), ()>>;

/// Reorders `values`, and splits them around `index`.
fn select<'a, T, E: Shadow>(
    values: &'a mut [T],
    index: usize,
    shadow: SliceMut<E>,
    ws: &Workspace,
    arrange: impl FnOnce(&mut [StandIn<T>], &[T]),
) -> (Split<'a, T>, SplitSlots<E>, Selected<E>) {
    let len = values.len();
    let seq = shadow.0.open(len, ws);
    let gathered = reorder(values, seq, ws, arrange);
    let (below, rest) = values.split_at_mut(index);
    let (middle, above) = rest.split_at_mut(1);
    let slots = (
        seq.part_mut(0..index, ws),
        seq.at(index).borrow(),
        seq.part_mut(index + 1..len, ws),
    );
    let pullback = Then(ToReceiver(gathered), Nothing::NEW);
    ((below, &mut middle[0], above), slots, pullback)
}

macro_rules! sorts {
    (
        $($name:ident $([$($generics:tt)*])? ($($argument:ident: $type:ty)?)
            $([$($bounds:tt)*])? $arity:literal, |$order:ident, $values:ident| $arrange:expr;)*
    ) => {
        #[rules(SliceSorting)]
        impl<T> [T] {
            $(
                fn $name<$($($generics)*,)? M: Mode, E: Shadow>(
                    &mut self,
                    $(mut $argument: $type,)?
                    call: Call<M, (SliceMut<E>, $(decider!($argument),)?)>,
                ) -> ((), Inert, ToReceiver<Gathered<E>, $arity>) $(where $($bounds)*)? {
                    let seq = call.shadows.0.0.get(&call.cx);
                    let gathered = reorder(self, seq, &call.cx, |$order, $values| $arrange);
                    ((), Inert::CONSTANT, ToReceiver(gathered))
                }
            )*

            fn select_nth_unstable_by<M: Mode, E: Shadow>(
                &mut self,
                index: usize,
                mut compare: impl FnMut(&T, &T) -> Ordering,
                call: Call<M, (SliceMut<E>, Ignored, Inert)>,
            ) -> (Split<'_, T>, SplitSlots<E>, Selected<E>) {
                select(self, index, call.shadows.0, &call.cx, |order, all| {
                    order.select_nth_unstable_by(index, |a, b| compare(a.of(all), b.of(all)));
                })
            }

            fn select_nth_unstable_by_key<K: Ord, M: Mode, E: Shadow>(
                &mut self,
                index: usize,
                mut key: impl FnMut(&T) -> K,
                call: Call<M, (SliceMut<E>, Ignored, Inert)>,
            ) -> (Split<'_, T>, SplitSlots<E>, Selected<E>) {
                select(self, index, call.shadows.0, &call.cx, |order, all| {
                    order.select_nth_unstable_by_key(index, |a| key(a.of(all)));
                })
            }
        }
    };
}

macro_rules! decider {
    ($argument:ident) => {
        Inert
    };
}

sorts! {
    sort() [T: Ord] 1, |order, all| order.sort_by_key(|a| a.of(all));
    sort_unstable() [T: Ord] 1, |order, all| order.sort_unstable_by_key(|a| a.of(all));
    sort_by(compare: impl FnMut(&T, &T) -> Ordering) 2,
        |order, all| order.sort_by(|a, b| compare(a.of(all), b.of(all)));
    sort_unstable_by(compare: impl FnMut(&T, &T) -> Ordering) 2,
        |order, all| order.sort_unstable_by(|a, b| compare(a.of(all), b.of(all)));
    sort_by_key[K: Ord](key: impl FnMut(&T) -> K) 2,
        |order, all| order.sort_by_key(|a| key(a.of(all)));
    sort_unstable_by_key[K: Ord](key: impl FnMut(&T) -> K) 2,
        |order, all| order.sort_unstable_by_key(|a| key(a.of(all)));
    sort_by_cached_key[K: Ord](key: impl FnMut(&T) -> K) 2,
        |order, all| order.sort_by_cached_key(|a| key(a.of(all)));
}
