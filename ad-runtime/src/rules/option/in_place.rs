//! Borrowing the payload of an `Option`, and changing it where it is.

use std::ops::{Deref, DerefMut};

use super::{Cases, Unchanged};
use crate::rules::clone::{Duplicated, Unborrow, check_clone, duplicate};
use crate::rules::mem::{Taken, take};
use crate::rules::support::*;

/// The slot of the payload.
#[inline]
fn payload<A: Shadow>(ValMut(slot): ValMut<Outcome<A>>) -> At<A> {
    Halves::slots(slot).0
}

/// A pointer whose target is differentiated as the pointer itself is, or as the box's contents.
pub trait Transparent: Deref {}

impl<T> Transparent for Vec<T> {}
impl<T: ?Sized> Transparent for Box<T> {}
impl<T: ?Sized> Transparent for &T {}
impl<T: ?Sized> Transparent for &mut T {}
impl<T: ?Sized> Transparent for std::rc::Rc<T> {}
impl Transparent for String {}

/// The reverse of a step `P` on the payload.
#[derive(Clone, Copy)]
pub struct OnPayload<P>(P);

impl<P: Pullback> Pullback for OnPayload<P> {
    type Seed = (P::Seed, ());
    type Inputs = ((P::Inputs, ()),);

    #[inline]
    fn pull(self, ws: &Workspace, (seed, ()): Self::Seed) -> Self::Inputs {
        ((self.0.pull(ws, seed), ()),)
    }
}

#[rules(OptionInPlace)]
impl<T> Option<T> {
    fn as_ref<M: Mode, A: Shadow>(
        &self,
        call: Call<M, (Cases<A>,)>,
    ) -> (Option<&T>, Outcome<A>, Unchanged<A, Inert, 1>) {
        (
            self.as_ref(),
            Outcome::success(call.shadows.0.0),
            ToReceiver(Same::NEW),
        )
    }

    fn as_mut<M: Mode, A: Shadow>(
        &mut self,
        call: Call<M, (ValMut<Outcome<A>>,)>,
    ) -> (Option<&mut T>, Outcome<Mut<A>>, Outer<((), ()), 1>) {
        (
            self.as_mut(),
            Outcome::success(payload(call.shadows.0).borrow()),
            no_flow(),
        )
    }

    fn as_deref<M: Mode, A: Peel>(
        &self,
        call: Call<M, (Cases<A>,)>,
    ) -> (Option<&T::Target>, Outcome<A::Core>, OnPayload<A::Back>)
    where
        T: Transparent,
    {
        let (target, back) = call.shadows.0.0.peel(&call.cx);
        (self.as_deref(), Outcome::success(target), OnPayload(back))
    }

    fn as_deref_mut<M: Mode, A: Peel + Repoint<A::Core>>(
        &mut self,
        call: Call<M, (ValMut<Outcome<A>>,)>,
    ) -> (
        Option<&mut T::Target>,
        Outcome<Mut<A::Core>>,
        Outer<((), ()), 1>,
    )
    where
        T: Transparent + DerefMut,
    {
        let target = if self.is_some() {
            A::repoint(payload(call.shadows.0), &call.cx)
        } else {
            At::CONSTANT
        };
        (
            self.as_deref_mut(),
            Outcome::success(target.borrow()),
            no_flow(),
        )
    }

    fn take<M: Mode, A: Shadow>(
        &mut self,
        call: Call<M, (ValMut<Outcome<A>>,)>,
    ) -> (Option<T>, Outcome<A>, Taken<Outcome<A>>) {
        let (old, taken) = take(call.shadows.0.0, &call.cx);
        (self.take(), old, taken)
    }

    fn replace<M: Mode, A: Shadow>(
        &mut self,
        value: T,
        call: Call<M, (ValMut<Outcome<A>>, A)>,
    ) -> (Option<T>, Outcome<A>, ToLast<Wrapped<Replaced<A>>, 2>) {
        let (old, replaced) = payload(call.shadows.0).replace(call.shadows.1, &call.cx);
        (
            self.replace(value),
            Outcome::success(old),
            ToLast(Wrapped(replaced)),
        )
    }

    fn insert<M: Mode, A: Shadow>(
        &mut self,
        value: T,
        call: Call<M, (ValMut<Outcome<A>>, A)>,
    ) -> (&mut T, Mut<A>, ToLast<Wrote<A>, 2>) {
        let slot = payload(call.shadows.0);
        slot.set(call.shadows.1, &call.cx);
        (self.insert(value), slot.borrow(), ToLast(Wrote(slot)))
    }

    fn get_or_insert<M: Mode, A: Shadow>(
        &mut self,
        value: T,
        call: Call<M, (ValMut<Outcome<A>>, A)>,
    ) -> (&mut T, Mut<A>, ToLast<Option<Wrote<A>>, 2>) {
        let slot = payload(call.shadows.0);
        let wrote = self.is_none().then(|| {
            slot.set(call.shadows.1, &call.cx);
            Wrote(slot)
        });
        (self.get_or_insert(value), slot.borrow(), ToLast(wrote))
    }

    fn get_or_insert_with<M: Mode, A: Shadow, R: Coerce<A>>(
        &mut self,
        make: impl FnOnce() -> T,
        call: Call<M, (ValMut<Outcome<A>>, Callback<(), R, M>)>,
    ) -> (&mut T, Mut<A>, ToReceiver<Deferred, 2>) {
        let (slot, deferred) = (payload(call.shadows.0), Deferred::begin(&call.cx));
        let value = self.get_or_insert_with(|| call.shadows.1.make_into(slot, call.cx, make));
        (value, slot.borrow(), ToReceiver(deferred))
    }
}

#[rules(OptionOfReference)]
impl<T> Option<&T> {
    fn copied<M: Mode, A: Unborrow>(
        self,
        call: Call<M, (Cases<A>,)>,
    ) -> (Option<T>, Outcome<A::Owned>, OnPayload<A::Back>)
    where
        T: Copy,
    {
        let (copy, back) = call.shadows.0.0.unborrow(&call.cx);
        (
            self.copied(),
            Outcome::success(copy.with_lasting(false)),
            OnPayload(back),
        )
    }

    fn cloned<M: Mode, A: Unborrow>(
        self,
        call: Call<M, (Cases<A>,)>,
    ) -> (
        Option<T>,
        Outcome<A::Owned>,
        OnPayload<Then<A::Back, Duplicated<A::Owned>>>,
    )
    where
        T: FaithfulClone,
    {
        let value = self.cloned();
        if let (Some(original), Some(copy)) = (self, &value) {
            check_clone(original, copy);
        }
        let (owned, back) = call.shadows.0.0.unborrow(&call.cx);
        let (copy, duplicated) = duplicate(owned, T::SHARING, &call.cx);
        (
            value,
            Outcome::success(copy),
            OnPayload(Then(back, duplicated)),
        )
    }
}
