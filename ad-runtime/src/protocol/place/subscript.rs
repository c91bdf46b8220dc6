//! `base[index]` and slice patterns.

use std::marker::PhantomData;
use std::ops::{
    Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};

use super::{AutoDeref, Computed, Held, Locate, Project, Step, Subslice, simple_step};
use crate::number::Mode;
use crate::protocol::call::Call;
use crate::protocol::convert::{Coerce, Read};
use crate::protocol::pullback::{Pace, Pullback, Then, only_computes};
use crate::shadow::{At, Constant, Cot, Mut, No, Seq, Shadow};
use crate::workspace::{Cx, Workspace};

/// The key of `base[index]`. `R` is `&B`, or `&mut B` where the place is written.
pub struct Subscript<R, I, M> {
    pub base: R,
    pub index: I,
    pub cx: Cx<M>,
}

impl<R, I, M> AutoDeref for Subscript<R, I, M> {}

/// A slice, an array, a `Vec` or a pointer to one.
#[diagnostic::on_unimplemented(message = "indexing `{Self}` has no derivative")]
pub trait Length {
    fn length(&self) -> usize;
}

macro_rules! length {
    ($([$($generics:tt)*] $value:ty, $method:ident;)*) => {$(
        impl<$($generics)*> Length for $value {
            #[inline]
            fn length(&self) -> usize {
                self[..].$method()
            }
        }
    )*};
}
length!([T] [T], len; [T] Vec<T>, len; [T, const N: usize] [T; N], len;);

/// A length that was measured before the sequence was borrowed.
impl Length for usize {
    #[inline]
    fn length(&self) -> usize {
        *self
    }
}

macro_rules! through_references {
    ($($pointer:ty),*) => {$(
        impl<T: Length + ?Sized> Length for $pointer {
            #[inline]
            fn length(&self) -> usize {
                T::length(self)
            }
        }

        impl<T: IndexRule<I, M> + ?Sized, I, M: Mode> IndexRule<I, M> for $pointer {
            type Receiver = T::Receiver;
            type Shadow = T::Shadow;
            type Pullback = T::Pullback;

            #[inline]
            fn __index(
                &self, index: I, call: Call<M, (T::Receiver, Constant)>
            ) -> (T::Shadow, T::Pullback) {
                T::__index(self, index, call)
            }
        }
    )*};
}
through_references!(&T, &mut T, Box<T>);

/// The elements that `range` selects among `len`. A bad range is left for the user's own
/// expression to report.
#[inline]
pub fn resolve(range: &impl RangeBounds<usize>, len: usize) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    start.min(len)..end.min(len)
}

/// Out of bounds is null, until the user's own expression panics. Till then only a slot with data
/// is read.
#[inline]
fn element<E: Shadow>(seq: Seq<E>, index: usize) -> At<E> {
    if !E::HAS_DATA || index < seq.slots() {
        seq.at(index)
    } else {
        At::CONSTANT
    }
}

simple_step!(Project [E: Shadow, R, M] Seq<E>, Subscript<R, usize, M> => At<E>, No,
    |seq, key, _| element(seq, key.index));
simple_step!(Locate [E: Shadow, R: Length, M] Seq<E>, Subscript<R, usize, M> => At<E>, No,
    |slot, key, ws| element(slot.open(key.base.length(), ws), key.index));
simple_step!(Locate [E: Shadow, const N: usize, R, M] [E; N], Subscript<R, usize, M> => At<E>, No,
    |slot, key, _| element(Seq::new(slot.0, N), key.index));

/// An index, which takes no room in a pullback if it is written as a literal.
pub trait Ordinal: Copy + 'static {
    fn among(self, len: usize) -> usize;
}

impl Ordinal for usize {
    #[inline]
    fn among(self, _: usize) -> usize {
        self
    }
}

/// The step to an element of an array held by value.
#[derive(Clone, Copy)]
pub struct ElementStep<E, const N: usize, P>(P, PhantomData<E>);

impl<E: Shadow, const N: usize, P: Ordinal> Step for ElementStep<E, N, P> {
    type Outer = [E::Cot; N];
    type Inner = E::Cot;
    only_computes!();

    #[inline]
    fn within(self, _: &Workspace, outer: &mut Self::Outer, action: impl FnOnce(&mut E::Cot)) {
        action(&mut outer[self.0.among(N)]);
    }
}

macro_rules! array_element {
    ([$($generics:tt)*] $key:ty, |$k:ident| $position:expr => $type:ty) => {
        impl<E: Shadow, const N: usize, $($generics)*> Project<$key> for [E; N] {
            type Part = Held<E>;
            type Step = ElementStep<E, N, $type>;
            type Through = No;

            #[inline]
            fn project(self, $k: $key, _: &Workspace) -> (Held<E>, Self::Step) {
                let element = self.get($position.among(N)).copied().unwrap_or(E::CONSTANT);
                (Held(element), ElementStep($position, PhantomData))
            }
        }
    };
}
array_element!([R, M] Subscript<R, usize, M>, |key| key.index => usize);
array_element!([const I: isize] Nth<I>, |key| key => Nth<I>);

macro_rules! array_part {
    ([$($generics:tt)*] $key:ty, |$k:ident| $range:expr) => {
        impl<E: Shadow, const N: usize, $($generics)*> Project<$key> for [E; N]
        where
            Self: Coerce<Seq<E>>,
        {
            type Part = Held<Seq<E>>;
            type Step = Computed<<Self as Coerce<Seq<E>>>::Back>;
            type Through = No;

            #[inline]
            fn project(self, $k: $key, ws: &Workspace) -> (Self::Part, Self::Step) {
                let (seq, back): (Seq<E>, _) = self.coerce(ws);
                (Held(seq.slice($range)), Computed(back))
            }
        }

        simple_step!(Locate [
            E: Shadow, const N: usize, $($generics)*
        ] [E; N], $key => Subslice<E>, No,
            |slot, $k, _| Subslice(Seq::new(slot.0, N).slice($range)));
    };
}
array_part!([] Rest, |key| key.among(N));

macro_rules! ranges {
    ($($range:ty),*) => {$(
        simple_step!(Project [
            E: Shadow, R: Length, M
        ] Seq<E>, Subscript<R, $range, M> => Held<Seq<E>>, No,
            |seq, key, _| Held(seq.slice(resolve(&key.index, key.base.length()))));
        simple_step!(Locate [
            E: Shadow, R: Length, M
        ] Seq<E>, Subscript<R, $range, M> => Subslice<E>, No,
            |slot, key, ws| {
                let len = key.base.length();
                Subslice(slot.open(len, ws).slice(resolve(&key.index, len)))
            });
        array_part!([R, M] Subscript<R, $range, M>, |key| resolve(&key.index, N));
    )*};
}
ranges!(
    Range<usize>,
    RangeFrom<usize>,
    RangeTo<usize>,
    RangeInclusive<usize>,
    RangeToInclusive<usize>,
    RangeFull
);

/// The key of an element in a slice pattern, or of an array's by a literal. -1 is the last.
#[derive(Clone, Copy)]
pub struct Nth<const I: isize>;

impl<const I: isize> Ordinal for Nth<I> {
    #[inline]
    fn among(self, len: usize) -> usize {
        if I < 0 {
            len.wrapping_add_signed(I)
        } else {
            I as usize
        }
    }
}

/// The key of `rest @ ..` in a slice pattern.
#[derive(Clone, Copy)]
pub struct Rest {
    pub before: usize,
    pub after: usize,
}

impl Rest {
    #[inline]
    fn among(self, len: usize) -> Range<usize> {
        self.before..len.saturating_sub(self.after)
    }
}

/// The key that precedes a slice pattern: it gives a constant sequence of this length its slots,
/// in case the pattern binds them mutably.
pub struct Open(pub usize);

impl<const I: isize> AutoDeref for Nth<I> {}
impl AutoDeref for Rest {}
impl AutoDeref for Open {}

simple_step!(
    Project [E: Shadow, const I: isize] Seq<E>,
    Nth<I> => At<E>,
    No,
    |seq, key, _| element(seq, key.among(seq.slots()))
);
simple_step!(
    Locate [E: Shadow, const I: isize] Seq<E>,
    Nth<I> => At<E>,
    No,
    |slot, key, ws| slot.get(ws).project(key, ws).0
);
simple_step!(Locate [E: Shadow, const N: usize, const I: isize] [E; N], Nth<I> => At<E>, No,
    |slot, key, _| element(Seq::new(slot.0, N), key.among(N)));
simple_step!(Project [E: Shadow] Seq<E>, Rest => Held<Seq<E>>, No,
    |seq, key, _| Held(seq.slice(key.among(seq.slots()))));
simple_step!(Locate [E: Shadow] Seq<E>, Rest => Subslice<E>, No, |slot, key, ws| {
    let seq = slot.get(ws);
    Subslice(seq.slice(key.among(seq.slots())))
});
simple_step!(Project [E: Shadow] Seq<E>, Open => Held<Self>, No, |seq, _, _| Held(seq));
simple_step!(
    Project [E: Shadow, const N: usize] [E; N], Open => Held<Self>, No, |array, _, _| Held(array)
);
simple_step!(Locate [E: Shadow, const N: usize] [E; N], Open => At<Self>, No, |slot, _, _| slot);
simple_step!(Locate [E: Shadow] Seq<E>, Open => At<Self>, No, |slot, key, ws| {
    slot.open(key.0, ws);
    slot
});

/// The shadow of a derived type, which is indexed by that type's own impls.
pub trait Record: Shadow {
    type Mode: Mode;
}

/// The twin of an `Index` impl, less its value, which the user's expression computes.
#[diagnostic::on_unimplemented(
    message = "indexing `{Self}` has no derivative",
    note = "put `#[differentiate]` on its `Index` impl"
)]
pub trait IndexRule<I, M: Mode> {
    type Receiver: Shadow;
    type Shadow: Shadow;
    type Pullback: Pullback<Seed = Cot<Self::Shadow>, Inputs = (Cot<Self::Receiver>, ())>;

    fn __index(
        &self,
        index: I,
        call: Call<M, (Self::Receiver, Constant)>,
    ) -> (Self::Shadow, Self::Pullback);
}

/// The twin of an `IndexMut` impl, less its value.
#[diagnostic::on_unimplemented(
    message = "writing through an index of `{Self}` has no derivative",
    note = "put `#[differentiate]` on its `IndexMut` impl"
)]
pub trait IndexMutRule<I, M: Mode> {
    type Receiver: Shadow;
    type Element: Shadow;
    type Pullback: Pullback<Seed = (), Inputs = ((), ())>;

    fn __index_mut(
        &mut self,
        index: I,
        call: Call<M, (Mut<Self::Receiver>, Constant)>,
    ) -> (Mut<Self::Element>, Self::Pullback);
}

impl<T: IndexMutRule<I, M> + ?Sized, I, M: Mode> IndexMutRule<I, M> for Box<T> {
    type Receiver = T::Receiver;
    type Element = T::Element;
    type Pullback = T::Pullback;

    #[inline]
    fn __index_mut(
        &mut self,
        index: I,
        call: Call<M, (Mut<T::Receiver>, Constant)>,
    ) -> (Mut<T::Element>, T::Pullback) {
        T::__index_mut(self, index, call)
    }
}

/// Keeps the receiver's half of an index twin's pullback.
#[derive(Clone, Copy)]
pub struct OfReceiver<P>(pub P);

impl<P: Pullback<Inputs = (C, ())>, C: crate::number::Cotangent> Pullback for OfReceiver<P> {
    type Seed = P::Seed;
    type Inputs = C;
    only_computes!(P);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, ws: &Workspace, seed: P::Seed, pace: Pace) -> C {
        self.0.pull_at(ws, seed, pace).0
    }
}

impl<S, B, I, M: Mode> Project<Subscript<&B, I, M>> for S
where
    S: Record + Coerce<B::Receiver>,
    B: IndexRule<I, M> + ?Sized,
{
    type Part = Held<B::Shadow>;
    type Step = Computed<Then<<S as Coerce<B::Receiver>>::Back, OfReceiver<B::Pullback>>>;
    type Through = No;

    #[inline]
    fn project(self, key: Subscript<&B, I, M>, ws: &Workspace) -> (Self::Part, Self::Step) {
        let (receiver, back) = self.coerce(ws);
        let call = Call {
            cx: key.cx,
            shadows: (receiver, Constant::CONSTANT),
        };
        let (element, pullback) = key.base.__index(key.index, call);
        (Held(element), Computed(Then(back, OfReceiver(pullback))))
    }
}

impl<S, B, I, M: Mode> Locate<Subscript<&B, I, M>> for S
where
    S: Record + Coerce<B::Receiver>,
    B: IndexRule<I, M> + ?Sized,
{
    type Part = Held<B::Shadow>;
    type Step =
        Computed<Then<Read<S>, Then<<S as Coerce<B::Receiver>>::Back, OfReceiver<B::Pullback>>>>;
    type Through = No;

    #[inline]
    fn locate(slot: At<S>, key: Subscript<&B, I, M>, ws: &Workspace) -> (Self::Part, Self::Step) {
        let (element, Computed(pullback)) = slot.get(ws).project(key, ws);
        (element, Computed(Then(Read(slot), pullback)))
    }
}

impl<S: Record, B, I, M: Mode> Locate<Subscript<&mut B, I, M>> for S
where
    B: IndexMutRule<I, M, Receiver = S> + ?Sized,
{
    type Part = At<B::Element>;
    type Step = Computed<OfReceiver<B::Pullback>>;
    type Through = No;

    #[inline]
    fn locate(
        slot: At<S>,
        key: Subscript<&mut B, I, M>,
        _: &Workspace,
    ) -> (Self::Part, Self::Step) {
        let call = Call {
            cx: key.cx,
            shadows: (slot.borrow(), Constant::CONSTANT),
        };
        let (element, pullback) = key.base.__index_mut(key.index, call);
        (element.place(), Computed(OfReceiver(pullback)))
    }
}
