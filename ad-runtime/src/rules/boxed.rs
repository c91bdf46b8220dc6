//! `Box`, and `Rc` and `Arc` as far as they are only read.

use std::rc::Rc;
use std::sync::Arc;

use super::clone::Owned;
use super::support::*;

impl<E: Shadow> Seq<E> {
    /// The shadow of a `Box<[T]>` that owns this block.
    #[inline]
    pub fn boxed(self, ws: &Workspace) -> Boxed<Self> {
        Boxed::new(At::holding(self.with_lasting(false), ws).0)
    }
}

#[rules]
impl<T> Box<T> {
    fn new<M: Mode, S: Shadow>(
        value: T,
        call: Call<M, (Raw<S>,)>,
    ) -> (Box<T>, Boxed<S>, ToReceiver<Wrote<S>, 1>) {
        let slot = At::holding(call.shadows.0.0, &call.cx);
        (Box::new(value), Boxed::new(slot.0), ToReceiver(Wrote(slot)))
    }

    fn from<M: Mode, S: Value>(
        value: T,
        call: Call<M, (Owned<S>,)>,
    ) -> (Box<T>, Boxed<S>, ToReceiver<Wrote<S>, 1>) {
        let slot = At::holding(call.shadows.0.0, &call.cx);
        (Box::new(value), Boxed::new(slot.0), ToReceiver(Wrote(slot)))
    }
}

#[rules(BoxRules)]
impl<T: ?Sized> Box<T> {
    fn as_ref<M: Mode, S: Shadow>(
        &self,
        call: Call<M, (Owned<Boxed<S>>,)>,
    ) -> (&T, S, ToReceiver<Read<S>, 1>) {
        let slot = call.shadows.0.0.place();
        (self, slot.get(&call.cx), ToReceiver(Read(slot)))
    }

    fn as_mut<M: Mode, S: Shadow>(
        &mut self,
        call: Call<M, (ValMut<S>,)>,
    ) -> (&mut T, Mut<S>, Outer<(), 1>) {
        (self, call.shadows.0.0.borrow(), no_flow())
    }
}

#[rules(BoxedSliceRules)]
impl<T> Box<[T]> {
    fn into_vec<M: Mode, E: Shadow>(
        self,
        call: Call<M, (Slice<E>,)>,
    ) -> (Vec<T>, Seq<E>, Outer<(), 1>) {
        (
            self.into_vec(),
            call.shadows.0.0.with_lasting(false),
            no_flow(),
        )
    }
}

/// What these point to never changes, so they have its shadow, as a shared reference does.
macro_rules! shared {
    ($($pointer:ident $rules:ident),*) => {$(
        impl<T: Shadowed<M> + ?Sized, M: Mode> Shadowed<M> for $pointer<T> {
            type Shadow = T::Shadow;
        }

        #[rules]
        impl<T> $pointer<T> {
            fn new<M: Mode, S: Shadow>(
                value: T,
                call: Call<M, (Raw<S>,)>,
            ) -> ($pointer<T>, S, ToReceiver<Same<S::Cot>, 1>) {
                ($pointer::new(value), call.shadows.0.0, ToReceiver(Same::NEW))
            }

            fn from<M: Mode, S: Value>(
                value: T,
                call: Call<M, (Owned<S>,)>,
            ) -> ($pointer<T>, S, ToReceiver<Same<S::Cot>, 1>) {
                ($pointer::new(value), call.shadows.0.0, ToReceiver(Same::NEW))
            }
        }

        #[rules($rules)]
        impl<T: ?Sized> $pointer<T> {
            fn as_ref<M: Mode, S: Shadow>(
                &self, call: Call<M, (Owned<S>,)>
            ) -> (&T, S, ToReceiver<Same<S::Cot>, 1>) {
                (self, call.shadows.0.0, ToReceiver(Same::NEW))
            }
        }

        impl<T: Length + ?Sized> Length for $pointer<T> {
            #[inline]
            fn length(&self) -> usize {
                T::length(self)
            }
        }
    )*};
}
shared!(Rc RcRules, Arc ArcRules);
