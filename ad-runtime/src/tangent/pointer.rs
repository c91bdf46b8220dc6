//! References, `Box`, `Rc` and `Arc`.

use std::rc::Rc;
use std::sync::Arc;

use super::boundary::{Boundary, Flat, Gather, Life};
use super::flatten::Reader;
use super::{Differentiable, Flatten, View, view, view_mut};
use crate::depth::descend;
use crate::number::Mode;
use crate::shadow::{At, Boxed, Cot, Sharing};
use crate::workspace::Workspace;

/// A type with such a field can still be differentiated, so this cannot be a missing impl.
fn refuse_to_change<T: Flatten + ?Sized>(value: &T) {
    assert!(
        value.float_count() == 0,
        "cannot change the floats behind a `{}`; step or overwrite the value that owns them",
        std::any::type_name::<T>(),
    );
}

macro_rules! flatten_shared {
    ($($pointer:ty),*) => {$(
        impl<T: Flatten + ?Sized> Flatten for $pointer {
            const __HAS_FLOATS: bool = T::__HAS_FLOATS;
            const __CLONES_EXACTLY: bool = true;
            const __SHARING: Sharing = Sharing::Everything;

            #[inline]
            fn __read(&self, reader: &mut impl Reader) {
                reader.shared::<T>(self);
            }

            #[inline]
            fn __write(&mut self, _: &mut &[f64]) {
                refuse_to_change(&*self);
            }
        }
    )*};
}
flatten_shared!(&T, Rc<T>, Arc<T>);

impl<T: Flatten + ?Sized> Flatten for &mut T {
    const __HAS_FLOATS: bool = T::__HAS_FLOATS;

    #[inline]
    fn __read(&self, reader: &mut impl Reader) {
        T::__read(self, reader);
    }

    #[inline]
    fn __write(&mut self, source: &mut &[f64]) {
        T::__write(self, source);
    }
}

impl<T: Flatten + ?Sized> Flatten for Box<T> {
    const __HAS_FLOATS: bool = T::__HAS_FLOATS;
    const __CLONES_EXACTLY: bool = T::__CLONES_EXACTLY;
    const __SHARING: Sharing = Sharing::Parts(|_| T::__SHARING);

    #[inline]
    fn __read(&self, reader: &mut impl Reader) {
        descend(|| T::__read(self, reader));
    }

    #[inline]
    fn __write(&mut self, source: &mut &[f64]) {
        descend(|| T::__write(self, source));
    }
}

macro_rules! tangent_of_target {
    ($($reference:ty, |$this:ident, $direction:pat_param, $scale:pat_param| $step:expr;)*) => {$(
        impl<T: Differentiable + ?Sized> Differentiable for $reference {
            type Tangent = T::Tangent;
            type __View = View<T>;

            #[inline]
            fn zero_tangent(&self) -> T::Tangent {
                T::zero_tangent(self)
            }

            #[inline]
            fn __step(&mut self, $direction: &View<T>, $scale: f64) {
                let $this = self;
                $step;
            }

            #[inline]
            fn __reshape(&self, tangent: &mut T::Tangent) {
                T::__reshape(self, tangent);
            }

            #[inline]
            fn __fit(&self, view: &mut View<T>) {
                T::__fit(self, view);
            }
        }
    )*};
}

tangent_of_target! {
    &T, |this, _, _| refuse_to_change(&*this);
    Rc<T>, |this, _, _| refuse_to_change(&*this);
    Arc<T>, |this, _, _| refuse_to_change(&*this);
    &mut T, |this, direction, scale| T::__step(this, direction, scale);
}

macro_rules! shadow_of_target {
    ($($pointer:ty, |$life:ident| $of_target:expr;)*) => {$(
        impl<T: Boundary<M> + ?Sized, M: Mode> Boundary<M> for $pointer {
            const __FLAT: Option<Flat<T::Tangent>> = T::__FLAT;

            #[inline]
            fn __enter(
                &self, direction: Option<&View<T>>, $life: Life, ws: &Workspace
            ) -> T::Shadow {
                T::__enter(self, direction, $of_target, ws)
            }

            #[inline]
            fn __gather(cot: Cot<T::Shadow>, into: &mut View<T>, from: &mut Gather<'_>) {
                T::__gather(cot, into, from);
            }

            #[inline]
            fn __slope(shadow: T::Shadow, into: &mut View<T>, ws: &Workspace) {
                T::__slope(shadow, into, ws);
            }

            #[inline]
            fn __seed(shadow: T::Shadow, seed: &View<T>, ws: &Workspace) -> Cot<T::Shadow> {
                T::__seed(shadow, seed, ws)
            }
        }
    )*};
}

// The function may drop the last `Rc`, so its target is owned rather than borrowed.
shadow_of_target! {
    &T, |life| life.shared();
    Rc<T>, |life| life;
    Arc<T>, |life| life;
}

impl<T: Boundary<M> + ?Sized, M: Mode> Boundary<M> for &mut T {
    #[inline]
    fn __enter(&self, direction: Option<&View<T>>, life: Life, ws: &Workspace) -> Self::Shadow {
        let slot = At::fresh(ws);
        slot.set(T::__enter(self, direction, life, ws), ws);
        slot.borrow()
    }

    #[inline]
    fn __gather((): (), into: &mut View<T>, from: &mut Gather<'_>) {
        T::__gather(from.slot::<T::Shadow>().withdraw(from.ws), into, from);
    }

    #[inline]
    fn __slope(shadow: Self::Shadow, into: &mut View<T>, ws: &Workspace) {
        T::__slope(shadow.place().get(ws), into, ws);
    }

    #[inline]
    fn __seed(shadow: Self::Shadow, seed: &View<T>, ws: &Workspace) {
        let slot = shadow.place();
        slot.deposit(T::__seed(slot.get(ws), seed, ws), ws);
    }
}

impl<T: Differentiable + ?Sized> Differentiable for Box<T> {
    type Tangent = Box<T::Tangent>;
    crate::__viewed_whole!();

    fn zero_tangent(&self) -> Self::Tangent {
        descend(|| Box::new(T::zero_tangent(self)))
    }

    fn __step(&mut self, direction: &Self::Tangent, scale: f64) {
        descend(|| T::__step(self, view::<T>(direction), scale));
    }

    fn __reshape(&self, tangent: &mut Self::Tangent) {
        descend(|| T::__reshape(self, tangent));
    }
}

/// A box is laid out as a `&mut` is.
impl<T: Boundary<M> + ?Sized, M: Mode> Boundary<M> for Box<T> {
    fn __enter(
        &self,
        direction: Option<&Self::Tangent>,
        life: Life,
        ws: &Workspace,
    ) -> Self::Shadow {
        let slot = At::fresh(ws);
        let direction = direction.map(|direction| view::<T>(direction));
        slot.set(descend(|| T::__enter(self, direction, life, ws)), ws);
        Boxed::new(slot.0)
    }

    fn __gather((): (), into: &mut Self::Tangent, from: &mut Gather<'_>) {
        descend(|| <&mut T as Boundary<M>>::__gather((), view_mut::<T>(into), from));
    }

    fn __slope(shadow: Self::Shadow, into: &mut Self::Tangent, ws: &Workspace) {
        descend(|| {
            <&mut T as Boundary<M>>::__slope(shadow.place().borrow(), view_mut::<T>(into), ws)
        });
    }

    fn __seed(shadow: Self::Shadow, seed: &Self::Tangent, ws: &Workspace) {
        descend(|| <&mut T as Boundary<M>>::__seed(shadow.place().borrow(), view::<T>(seed), ws));
    }
}
