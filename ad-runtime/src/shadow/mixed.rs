//! The shadow of a short tuple with foreign parts, or of a container of such tuples.
//!
//! A [`Probe`] looks here when a type has no canonical shadow. It tries tuples with one foreign
//! part before those with two, by the priority of methods.

use super::{Answer, Inert, Mut, Outcome, Probe, Seq, Shadow, Shadowed};
use crate::number::Mode;
use crate::workspace::Lane;

/// A tuple, inside any number of containers.
pub trait AroundTuple {
    type Tuple;
    /// The shadow of the whole, if the tuple has `S`.
    type Shadow<S: Shadow>: Shadow;
}

macro_rules! around {
    ($([$($generics:tt)*] $value:ty => $shadow:ty;)*) => {$(
        impl<T: AroundTuple, $($generics)*> AroundTuple for $value {
            type Tuple = T::Tuple;
            type Shadow<S: Shadow> = $shadow;
        }
    )*};
}

around! {
    [] &T => T::Shadow<S>;
    [] &mut T => Mut<T::Shadow<S>>;
    [] &[T] => Seq<T::Shadow<S>>;
    [] &mut [T] => Mut<Seq<T::Shadow<S>>>;
    [] Vec<T> => Seq<T::Shadow<S>>;
    [const N: usize] [T; N] => [T::Shadow<S>; N];
    [] Option<T> => Outcome<T::Shadow<S>>;

}

macro_rules! tuples {
    ($(($($part:ident)*))*) => {$(
        impl<$($part),*> AroundTuple for ($($part,)*) {
            type Tuple = Self;
            type Shadow<S: Shadow> = S;
        }
    )*};
}
tuples!((A B) (A B C) (A B C D));

/// A tuple that has a shadow at all but `COUNT` positions, which are the bits of `FOREIGN`.
pub trait Mixed<M, const COUNT: usize, const FOREIGN: u8> {
    type Shadow: Shadow;
}

macro_rules! mixed {
    (
        $($count:literal $foreign:literal [$($own:ident)*] [$($other:ident)*] $tuple:ty => $shadow:ty;)*
    ) => {$(
        impl<M: Mode, $($own: Shadowed<M>,)* $($other),*> Mixed<M, $count, $foreign> for $tuple {
            type Shadow = $shadow;
        }
    )*};
}

mixed! {
    1 0b01 [A] [B] (A, B) => (A::Shadow, Inert);
    1 0b10 [B] [A] (A, B) => (Inert, B::Shadow);
    1 0b001 [A B] [C] (A, B, C) => (A::Shadow, B::Shadow, Inert);
    1 0b010 [A C] [B] (A, B, C) => (A::Shadow, Inert, C::Shadow);
    1 0b100 [B C] [A] (A, B, C) => (Inert, B::Shadow, C::Shadow);
    2 0b011 [A] [B C] (A, B, C) => (A::Shadow, Inert, Inert);
    2 0b101 [B] [A C] (A, B, C) => (Inert, B::Shadow, Inert);
    2 0b110 [C] [A B] (A, B, C) => (Inert, Inert, C::Shadow);
    1 0b0001 [A B C] [D] (A, B, C, D) => (A::Shadow, B::Shadow, C::Shadow, Inert);
    1 0b0010 [A B D] [C] (A, B, C, D) => (A::Shadow, B::Shadow, Inert, D::Shadow);
    1 0b0100 [A C D] [B] (A, B, C, D) => (A::Shadow, Inert, C::Shadow, D::Shadow);
    1 0b1000 [B C D] [A] (A, B, C, D) => (Inert, B::Shadow, C::Shadow, D::Shadow);
}

/// `F` if it is active, since what looks foreign may be a closure, a stream or another such tuple.
type UnlessActive<F, S> = <<F as Shadow>::Activity as Answer>::Choose<F, S>;

macro_rules! probes {
    ($($name:ident $count:literal $probe:ty: $($foreign:literal)*;)*) => {$(
        pub trait $name<S: Shadow, const FOREIGN: u8> {
            #[inline]
            fn __settle<F: Shadow>(&self, _: Lane<UnlessActive<F, S>>, _: Lane<F>) {}
        }

        $(
            impl<T: AroundTuple<Tuple: Mixed<M, $count, $foreign, Shadow = S>>, S: Shadow, M>
                $name<T::Shadow<S>, $foreign> for $probe
            {
            }
        )*
    )*};
}

probes! {
    ProbeOneForeign 1 Probe<T, M>: 0b0001 0b0010 0b0100 0b1000;
    ProbeTwoForeign 2 &Probe<T, M>: 0b011 0b101 0b110;
}
