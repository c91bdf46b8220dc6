//! Sorting, which orders the indices and then moves the elements and their slots alike.

use std::cmp::Ordering;

use crate::rules::support::*;

/// Lets `arrange` reorder the indices of `values`, and applies that order.
fn reorder<T, E: Shadow>(
    values: &mut [T],
    seq: Seq<E>,
    ws: &Workspace,
    arrange: impl FnOnce(&mut [usize], &[T]),
) -> Gathered<E> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    arrange(&mut order, values);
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

macro_rules! sorts {
    ($($name:ident $([$($generics:tt)*])? ($($argument:ident: $type:ty)?) $([$($bounds:tt)*])? $arity:literal,
       |$order:ident, $values:ident| $arrange:expr;)*) => {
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
            ) -> (
                (&mut [T], &mut T, &mut [T]),
                (Mut<Seq<E>>, Mut<E>, Mut<Seq<E>>),
                Then<ToReceiver<Gathered<E>, 3>, Nothing<((), (), ()), ()>>,
            ) {
                let (len, ws) = (self.len(), &*call.cx);
                let seq = call.shadows.0.0.open(len, ws);
                let gathered = reorder(self, seq, ws, |order, values| {
                    order.select_nth_unstable_by(index, |&a, &b| compare(&values[a], &values[b]));
                });
                let (below, rest) = self.split_at_mut(index);
                let (middle, above) = rest.split_at_mut(1);
                let parts = (seq.part_mut(0..index, ws), seq.at(index).borrow(), seq.part_mut(index + 1..len, ws));
                ((below, &mut middle[0], above), parts, Then(ToReceiver(gathered), Nothing::NEW))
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
    sort() [T: Ord] 1, |order, values| order.sort_by_key(|&index| &values[index]);
    sort_unstable() [T: Ord] 1, |order, values| order.sort_unstable_by_key(|&index| &values[index]);
    sort_by(compare: impl FnMut(&T, &T) -> Ordering) 2,
        |order, values| order.sort_by(|&a, &b| compare(&values[a], &values[b]));
    sort_unstable_by(compare: impl FnMut(&T, &T) -> Ordering) 2,
        |order, values| order.sort_unstable_by(|&a, &b| compare(&values[a], &values[b]));
    sort_by_key[K: Ord](key: impl FnMut(&T) -> K) 2,
        |order, values| order.sort_by_key(|&index| key(&values[index]));
    sort_unstable_by_key[K: Ord](key: impl FnMut(&T) -> K) 2,
        |order, values| order.sort_unstable_by_key(|&index| key(&values[index]));
    sort_by_cached_key[K: Ord](key: impl FnMut(&T) -> K) 2,
        |order, values| order.sort_by_cached_key(|&index| key(&values[index]));
}
