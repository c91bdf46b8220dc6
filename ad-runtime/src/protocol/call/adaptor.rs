//! What a rule's parameter can ask for when it is generic over the shadow it gets.
//!
//! A parameter that names a shadow outright, such as `Real<M>`, needs no adaptor.

use crate::protocol::convert::{Accept, Coerce, Read, Repoint};
use crate::protocol::pullback::{Nothing, Pullback, Same, Then};
use crate::shadow::{At, Boxed, Fixed, Inert, Lasting, Lost, Mut, Seq, Shadow, Value};
use crate::workspace::Workspace;

/// The shadow exactly as the caller has it.
pub struct Raw<S>(pub S);

impl<S: Shadow> Accept<S> for Raw<S> {
    type Back = Same<S::Cot>;

    #[inline]
    fn accept(shadow: S, _: &Workspace) -> (Self, Self::Back) {
        (Self(shadow), Same::NEW)
    }
}

/// Nothing, for an argument that the result does not vary with. Its cotangent is `()`.
pub struct Ignored;

impl<S: Shadow> Accept<S> for Ignored {
    type Back = Nothing<(), S::Cot>;

    #[inline]
    fn accept(_: S, _: &Workspace) -> (Self, Self::Back) {
        (Self, Nothing::NEW)
    }
}

/// The shadow of the value itself, read through every pointer: what `self` and `&self` want.
pub struct Val<S>(pub S);

pub trait Peel: Shadow {
    type Core: Shadow;
    type Back: Pullback<Seed = <Self::Core as Shadow>::Cot, Inputs = Self::Cot>;

    fn peel(self, ws: &Workspace) -> (Self::Core, Self::Back);
}

/// Implements [`Peel`] for a shadow that is no pointer.
macro_rules! peel_to_self {
    ([$($generics:tt)*] $shadow:ty) => {
        impl<$($generics)*> $crate::protocol::Peel for $shadow {
            type Core = Self;
            type Back = $crate::protocol::Same<$crate::shadow::Cot<Self>>;

            #[inline]
            fn peel(self, _: &$crate::workspace::Workspace) -> (Self, Self::Back) {
                (self, $crate::protocol::Same::NEW)
            }
        }
    };
}
pub(crate) use peel_to_self;

peel_to_self!([S: Value] S);
peel_to_self!([L: Lasting] Fixed<L>);
peel_to_self!([] Lost);

macro_rules! peel_pointer {
    ($($pointer:ident)*) => {$(
        impl<S: Peel> Peel for $pointer<S> {
            type Core = S::Core;
            type Back = Then<Read<S>, S::Back>;

            #[inline]
            fn peel(self, ws: &Workspace) -> (S::Core, Self::Back) {
                let (core, back) = self.place().get(ws).peel(ws);
                (core, Then(Read(self.place()), back))
            }
        }
    )*};
}
peel_pointer!(Mut Boxed);

impl<S: Peel<Core = T>, T: Shadow> Accept<S> for Val<T> {
    type Back = S::Back;

    #[inline]
    fn accept(shadow: S, ws: &Workspace) -> (Self, Self::Back) {
        let (core, back) = shadow.peel(ws);
        (Self(core), back)
    }
}

/// Names the shadow of the elements of a sequence, an array, a constant or a pointer to one.
#[diagnostic::on_unimplemented(
    message = "this differentiated value is not a slice, an array or a `Vec`"
)]
pub trait Elements: Shadow {
    type Element: Shadow;
}

impl<E: Shadow> Elements for Seq<E> {
    type Element = E;
}

impl<E: Shadow, const N: usize> Elements for [E; N] {
    type Element = E;
}

impl<L: Lasting> Elements for Fixed<L> {
    type Element = Inert;
}

impl<S: Elements> Elements for Mut<S> {
    type Element = S::Element;
}

impl<S: Elements> Elements for Boxed<S> {
    type Element = S::Element;
}

/// A sequence to read. Its cotangent is `()`.
pub struct Slice<E>(pub Seq<E>);

impl<S: Elements<Element = E> + Coerce<Seq<E>>, E: Shadow> Accept<S> for Slice<E> {
    type Back = <S as Coerce<Seq<E>>>::Back;

    #[inline]
    fn accept(shadow: S, ws: &Workspace) -> (Self, Self::Back) {
        let (seq, back) = shadow.coerce(ws);
        (Self(seq), back)
    }
}

/// A sequence to change: the slot of its [`Seq`], which the rule [opens](At::open).
pub struct SliceMut<E>(pub At<Seq<E>>);

impl<S: Elements<Element = E> + Coerce<Mut<Seq<E>>>, E: Shadow> Accept<S> for SliceMut<E> {
    type Back = <S as Coerce<Mut<Seq<E>>>>::Back;

    #[inline]
    fn accept(shadow: S, ws: &Workspace) -> (Self, Self::Back) {
        let (pointer, back): (Mut<Seq<E>>, _) = shadow.coerce(ws);
        (Self(pointer.place()), back)
    }
}

/// The slot of the value itself, through every pointer: what `&mut self` wants.
pub struct ValMut<S>(pub At<S>);

impl<S: Peel<Core = T> + Repoint<T>, T: Shadow> Accept<Mut<S>> for ValMut<T> {
    type Back = Same<()>;

    #[inline]
    fn accept(pointer: Mut<S>, ws: &Workspace) -> (Self, Same<()>) {
        (Self(S::repoint(pointer.place(), ws)), Same::NEW)
    }
}

impl<L: Lasting> Accept<Fixed<L>> for ValMut<Inert> {
    type Back = Same<()>;

    #[inline]
    fn accept(_: Fixed<L>, _: &Workspace) -> (Self, Same<()>) {
        (Self(At::CONSTANT), Same::NEW)
    }
}
