//! A map's `Entry` and its variants, whose shadow is the map's open table.

use std::collections::{btree_map, hash_map};
use std::hash::Hash;

use super::Table;
use crate::protocol::variants_of_the_whole;
use crate::rules::support::*;

macro_rules! entries {
    ($name:ident $occupied:ident $vacant:ident $module:ident [$($bounds:tt)*]) => {
        impl<K: $($bounds)*, V> Vacancy for $module::Entry<'_, K, V> {
            #[track_caller]
            fn slot<E: Shadow>(&self, table: Table<E>, ws: &Workspace) -> (At<E>, bool) {
                match self {
                    Self::Occupied(entry) => (table.find(entry.key(), ws), false),
                    Self::Vacant(entry) => (table.claim(entry.key(), ws), true),
                }
            }
        }

        #[rules($name)]
        impl<'a, K: $($bounds)*, V> $module::Entry<'a, K, V> {
            fn or_insert<M: Mode, E: Shadow>(
                self,
                value: V,
                call: Call<M, (Val<Table<E>>, E)>,
            ) -> (&'a mut V, Mut<E>, ToLast<Option<Wrote<E>>, 2>) {
                let (slot, vacant) = self.slot(call.shadows.0.0, &call.cx);
                if vacant {
                    slot.set(call.shadows.1, &call.cx);
                }
                (self.or_insert(value), slot.borrow(), ToLast(vacant.then_some(Wrote(slot))))
            }

            fn or_default<M: Mode, E: Shadow>(
                self,
                call: Call<M, (Val<Table<E>>,)>,
            ) -> (&'a mut V, Mut<E>, ToReceiver<Then<Nothing<E::Cot, ()>, Option<Wrote<E>>>, 1>)
            where
                V: Default,
            {
                let (slot, vacant) = self.slot(call.shadows.0.0, &call.cx);
                if vacant {
                    slot.vacate(&call.cx);
                }
                (
                    self.or_default(),
                    slot.borrow(),
                    ToReceiver(Then(Nothing::NEW, vacant.then_some(Wrote(slot))))
                )
            }

            fn or_insert_with<M: Mode, E: Shadow, R: Coerce<E>>(
                self,
                make: impl FnOnce() -> V,
                call: Call<M, (Val<Table<E>>, Callback<(), R, M>)>,
            ) -> (&'a mut V, Mut<E>, ToReceiver<Deferred, 2>) {
                let ((slot, _), deferred) =
                    (self.slot(call.shadows.0.0, &call.cx), Deferred::begin(&call.cx));
                let value = self.or_insert_with(|| call.shadows.1.make_into(slot, call.cx, make));
                (value, slot.borrow(), ToReceiver(deferred))
            }

            fn and_modify<M: Mode, E: Shadow, R: Shadow<Cot = ()>>(
                self,
                modify: impl FnOnce(&mut V),
                call: Call<M, (Val<Table<E>>, Callback<(Mut<E>,), R, M>)>,
            ) -> ($module::Entry<'a, K, V>, Table<E>, Recorded<(), ((), ())>) {
                let (Val(table), callback) = call.shadows;
                let (slot, mut run) =
                    (table.find(self.key(), &call.cx), callback.at_most_once(call.cx));
                let entry = self.and_modify(|value| run.call((slot.borrow(),), || modify(value)));
                let ran = run.pullback;
                (entry, table, call.cx.record(move |ws, ()| (ran.pull(ws, ()).0, ())))
            }
        }

        #[rules($occupied)]
        impl<'a, K: $($bounds)*, V> $module::OccupiedEntry<'a, K, V> {
            fn key<M: Mode>(&self, _: Call<M, Ignored>) -> (&K, Inert, Nothing<(), ()>) {
                (self.key(), Inert::CONSTANT, Nothing::NEW)
            }

            fn get<M: Mode, E: Shadow>(
                &self, call: Call<M, (Val<Table<E>>,)>
            ) -> (&V, E, ToReceiver<Read<E>, 1>) {
                let slot = call.shadows.0.0.find(self.key(), &call.cx);
                (self.get(), slot.get(&call.cx), ToReceiver(Read(slot)))
            }

            fn get_mut<M: Mode, E: Shadow>(
                &mut self, call: Call<M, (Val<Table<E>>,)>
            ) -> (&mut V, Mut<E>, Outer<(), 1>) {
                let slot = call.shadows.0.0.find(self.key(), &call.cx);
                (self.get_mut(), slot.borrow(), no_flow())
            }

            fn into_mut<M: Mode, E: Shadow>(
                self, call: Call<M, (Val<Table<E>>,)>
            ) -> (&'a mut V, Mut<E>, Outer<(), 1>) {
                let slot = call.shadows.0.0.find(self.key(), &call.cx);
                (self.into_mut(), slot.borrow(), no_flow())
            }

            fn insert<M: Mode, E: Shadow>(
                &mut self, value: V, call: Call<M, (Val<Table<E>>, E)>
            ) -> (V, E, ToLast<Replaced<E>, 2>) {
                let (Val(table), shadow) = call.shadows;
                let (old, replaced) = table.find(self.key(), &call.cx).replace(shadow, &call.cx);
                (self.insert(value), old, ToLast(replaced))
            }

            fn remove<M: Mode, E: Shadow>(
                self, call: Call<M, (Val<Table<E>>,)>
            ) -> (V, E, ToReceiver<Read<E>, 1>) {
                let slot = call.shadows.0.0.release(self.key(), &call.cx);
                (self.remove(), slot.get(&call.cx), ToReceiver(Read(slot)))
            }
        }

        #[rules($vacant)]
        impl<'a, K: $($bounds)*, V> $module::VacantEntry<'a, K, V> {
            fn key<M: Mode>(&self, _: Call<M, Ignored>) -> (&K, Inert, Nothing<(), ()>) {
                (self.key(), Inert::CONSTANT, Nothing::NEW)
            }

            fn insert<M: Mode, E: Shadow>(
                self, value: V, call: Call<M, (Val<Table<E>>, E)>
            ) -> (&'a mut V, Mut<E>, ToLast<Wrote<E>, 2>) {
                let slot = call.shadows.0.0.claim(self.key(), &call.cx);
                slot.set(call.shadows.1, &call.cx);
                (self.insert(value), slot.borrow(), ToLast(Wrote(slot)))
            }
        }
    };
}

trait Vacancy {
    /// The slot of the entry's value, and whether it is new, so that the caller must write it.
    fn slot<E: Shadow>(&self, table: Table<E>, ws: &Workspace) -> (At<E>, bool);
}

entries!(HashEntryRules OccupiedHashRules VacantHashRules hash_map [Hash + Eq]);
entries!(TreeEntryRules OccupiedTreeRules VacantTreeRules btree_map [Hash + Ord]);
variants_of_the_whole!(Table "Occupied" "Vacant");
