//! A range of an array that lies behind a shared reference.
//!
//! The reference's slot holds the array's shadow, and may be overwritten while the range is still in
//! use. So the path leaves the slot and goes on from a copy.

use super::{Computed, Held, Locate, Project, simple_step};
use crate::protocol::convert::Read;
use crate::shadow::{Answer, At, Boxed, Mut, No, Shadow, Value, Yes};
use crate::workspace::Workspace;

/// The key that does so if `A` is `Yes`.
pub struct Detach<A>(pub A);

simple_step!(Project [S: Value, A] S, Detach<A> => Held<S>, No, |this, _, _| Held(this));
simple_step!(Locate [S: Value] S, Detach<No> => At<S>, No, |slot, _, _| slot);
simple_step!(Project [S: Shadow, A] Boxed<S>, Detach<A> => Held<Self>, No, |this, _, _| Held(this));
simple_step!(Locate [S: Shadow, A] Boxed<S>, Detach<A> => At<Self>, No, |slot, _, _| slot);
simple_step!(Project [S: Shadow] Mut<S>, Detach<No> => Held<Self>, No, |this, _, _| Held(this));
simple_step!(Locate [S: Shadow] Mut<S>, Detach<No> => At<Self>, No, |slot, _, _| slot);

impl<S: Value> Locate<Detach<Yes>> for S {
    type Part = Held<S>;
    type Step = Computed<Read<S>>;
    type Through = No;

    #[inline]
    fn locate(slot: At<S>, _: Detach<Yes>, ws: &Workspace) -> (Held<S>, Self::Step) {
        (Held(slot.get(ws)), Computed(Read(slot)))
    }
}

impl<S: Locate<Detach<Yes>>> Project<Detach<Yes>> for Mut<S> {
    type Part = S::Part;
    type Step = S::Step;
    type Through = No;

    #[inline]
    fn project(self, key: Detach<Yes>, ws: &Workspace) -> (S::Part, S::Step) {
        S::locate(self.place(), key, ws)
    }
}

impl<S: Locate<Detach<Yes>>> Locate<Detach<Yes>> for Mut<S> {
    type Part = S::Part;
    type Step = S::Step;
    type Through = No;

    #[inline]
    fn locate(slot: At<Self>, key: Detach<Yes>, ws: &Workspace) -> (S::Part, S::Step) {
        slot.get(ws).project(key, ws)
    }
}

/// Asks whether a place is a shared reference: an inherent method beats a trait's.
pub struct MaybeShared<'a, T: ?Sized>(pub &'a T);

impl<T: ?Sized> MaybeShared<'_, &T> {
    #[inline]
    pub fn __or(self, _: impl Answer) -> Yes {
        Yes
    }

    #[inline]
    pub fn __is_shared(self) -> Yes {
        Yes
    }
}

impl<T: ?Sized> MaybeShared<'_, &mut &T> {
    #[inline]
    pub fn __or(self, _: impl Answer) -> Yes {
        Yes
    }
}

pub trait NotShared: Sized {
    #[inline]
    fn __or<A: Answer>(self, answer: A) -> A {
        answer
    }

    #[inline]
    fn __is_shared(self) -> No {
        No
    }
}

impl<T: ?Sized> NotShared for MaybeShared<'_, T> {}
