//! Conversions between shadows, which mirror the coercions between values.
//!
//! The target is inferred from a callee's signature or a variable's shadow. A constant converts to
//! any shadow of a value. An active shadow converts part by part, through pointers, from array to
//! slice and to `dyn`; never to a constant, which is how a derivative's loss becomes a compile
//! error.

use std::any::{Any, TypeId};
use std::marker::PhantomData;

use super::pullback::{Deferred, Nothing, Pace, Pullback, Same, Then, only_computes};
use crate::inlined;
use crate::shadow::{
    At, Boxed, Concrete, Cot, Fixed, Lasting, Leaf, Mut, No, Opaque, Outcome, Seq, Shadow, Value,
    Yes,
};
use crate::workspace::Workspace;

/// What a parameter asks for: a shadow, or one of those in `adaptor`.
#[diagnostic::on_unimplemented(
    message = "this differentiated value has no derivative in the form that is needed here",
    note = "an iterator cannot be boxed or given a written type; `collect` it first",
    note = "for a `Deref` impl of yours, put `#[differentiate]` on it or name the field"
)]
pub trait Accept<S: Shadow>: Sized {
    type Back: Pullback<Inputs = S::Cot>;

    fn accept(shadow: S, ws: &Workspace) -> (Self, Self::Back);
}

impl<S: Shadow, T: Shadow> Accept<S> for T
where
    S::Activity: Route<S, T>,
{
    type Back = <S::Activity as Route<S, T>>::Back;

    #[inline]
    fn accept(shadow: S, ws: &Workspace) -> (T, Self::Back) {
        <S::Activity as Route<S, T>>::route(shadow, ws)
    }
}

/// [`Accept`] for a shadow, with the type of its cotangent spelled out for generic code.
pub trait Coerce<T: Shadow>: Shadow {
    type Back: Pullback<Seed = T::Cot, Inputs = Self::Cot>;

    fn coerce(self, ws: &Workspace) -> (T, Self::Back);
}

impl<S: Shadow, T: Shadow> Coerce<T> for S
where
    S::Activity: Route<S, T>,
{
    type Back = <S::Activity as Route<S, T>>::Back;

    #[inline]
    fn coerce(self, ws: &Workspace) -> (T, Self::Back) {
        <S::Activity as Route<S, T>>::route(self, ws)
    }
}

pub trait Route<S: Shadow, T: Shadow> {
    type Back: Pullback<Seed = T::Cot, Inputs = S::Cot>;

    fn route(shadow: S, ws: &Workspace) -> (T, Self::Back);
}

impl<S: Shadow, T: FromConstant<S>> Route<S, T> for No {
    type Back = Nothing<T::Cot, S::Cot>;

    #[inline]
    fn route(shadow: S, _: &Workspace) -> (T, Self::Back) {
        (T::CONSTANT.with_lasting(shadow.lasts()), Nothing::NEW)
    }
}

impl<S: Convert<T>, T: Shadow> Route<S, T> for Yes {
    type Back = S::Back;

    #[inline]
    fn route(shadow: S, ws: &Workspace) -> (T, Self::Back) {
        shadow.convert(ws)
    }
}

#[diagnostic::on_unimplemented(
    message = "a constant is used where a differentiated value may be written or passed",
    label = "this is a constant",
    note = "name a `&mut` parameter in `wrt(..)` or `scratch(..)`; write a closure in the \
            differentiated function itself; put `#[differentiate]` on a function"
)]
pub trait FromConstant<S>: Shadow {}

#[diagnostic::do_not_recommend]
impl<S, T: Value> FromConstant<S> for T {}
impl<S, L: Lasting> FromConstant<S> for Fixed<L> {}
impl<S, T: Shadow> FromConstant<S> for Boxed<T> {}
impl<S, T: Shadow> FromConstant<S> for At<T> {}
impl<S, T: Shadow<Activity: NeverWritten>> FromConstant<S> for Mut<T> {}

#[diagnostic::on_unimplemented(
    message = "a differentiated value may be written through this `&mut` to a constant",
    label = "what this points to is a constant",
    note = "name the parameter in `wrt(..)` or `scratch(..)`, or do not skip the field"
)]
pub trait NeverWritten {}

impl NeverWritten for No {}

#[diagnostic::on_unimplemented(
    message = "a differentiated value reaches a place that is a constant, and would lose its \
               derivative",
    label = "depends on a differentiated parameter",
    note = "name the parameter in `wrt(..)`, derive `Differentiable` for the type, or do not skip \
            the field; a cell, a lock or a map's key cannot keep a derivative"
)]
pub trait IsConstant {}

#[diagnostic::do_not_recommend]
impl IsConstant for No {}

#[diagnostic::on_unimplemented(
    message = "this differentiated value cannot be carried into the type that is expected here",
    label = "depends on a differentiated parameter",
    note = "no part of it may go to a parameter outside `wrt(..)`, a skipped field or a type that \
            does not derive `Differentiable`; its bits or text can be printed and compared, but \
            not passed on"
)]
pub trait Convert<T: Shadow>: Shadow {
    type Back: Pullback<Seed = T::Cot, Inputs = Self::Cot>;

    fn convert(self, ws: &Workspace) -> (T, Self::Back);
}

/// Never holds: it is here for the message of [`IsConstant`].
impl<S: Shadow<Activity: IsConstant>, L: Lasting> Convert<Fixed<L>> for S {
    type Back = Nothing<(), S::Cot>;

    fn convert(self, _: &Workspace) -> (Fixed<L>, Self::Back) {
        (Fixed::CONSTANT, Nothing::NEW)
    }
}

#[diagnostic::do_not_recommend]
impl<S: Leaf> Convert<S> for S {
    type Back = Same<S::Cot>;

    #[inline]
    fn convert(self, _: &Workspace) -> (S, Self::Back) {
        (self, Same::NEW)
    }
}

/// The reverse of reading a slot.
#[derive(Clone, Copy)]
pub struct Read<S>(pub At<S>);

impl<S: Shadow> Pullback for Read<S> {
    type Seed = S::Cot;
    type Inputs = ();

    #[inline]
    fn pull(self, ws: &Workspace, seed: S::Cot) {
        self.0.deposit(seed, ws);
    }
}

/// The reverse of writing a slot.
#[derive(Clone, Copy)]
pub struct Wrote<S>(pub At<S>);

impl<S: Shadow> Pullback for Wrote<S> {
    type Seed = ();
    type Inputs = S::Cot;

    #[inline]
    fn pull(self, ws: &Workspace, (): ()) -> S::Cot {
        self.0.withdraw(ws)
    }
}

#[diagnostic::do_not_recommend]
impl<S: Concrete> Convert<Opaque> for S {
    type Back = Wrote<S>;

    #[inline]
    fn convert(self, ws: &Workspace) -> (Opaque, Wrote<S>) {
        let slot = At::holding(self, ws);
        (Opaque::hide(slot), Wrote(slot))
    }
}

macro_rules! read_through {
    ($($pointer:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<S: Coerce<T>, T: Value> Convert<T> for $pointer<S> {
            type Back = Then<Read<S>, S::Back>;

            #[inline]
            fn convert(self, ws: &Workspace) -> (T, Self::Back) {
                let (shadow, back) = self.place().get(ws).coerce(ws);
                (shadow, Then(Read(self.place()), back))
            }
        }
    )*};
}
read_through!(Mut Boxed At);

#[diagnostic::do_not_recommend]
impl<S: Value + Coerce<T>, T: Shadow> Convert<At<T>> for S {
    type Back = Then<S::Back, Wrote<T>>;

    #[inline]
    fn convert(self, ws: &Workspace) -> (At<T>, Self::Back) {
        let (shadow, back) = self.coerce(ws);
        let slot = At::holding(shadow, ws);
        (slot, Then(back, Wrote(slot)))
    }
}

/// It may point to a shared reference, which can change while its target is borrowed.
#[diagnostic::do_not_recommend]
impl<S: Coerce<At<T>>, T: Shadow> Convert<At<T>> for Mut<S> {
    type Back = Then<Read<S>, S::Back>;

    #[inline]
    fn convert(self, ws: &Workspace) -> (At<T>, Self::Back) {
        let (slot, back) = self.place().get(ws).coerce(ws);
        (slot, Then(Read(self.place()), back))
    }
}

macro_rules! keep_address {
    ($($pointer:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<S: Coerce<At<T>>, T: Shadow> Convert<At<T>> for $pointer<S> {
            type Back = Relaid<S, T>;

            #[inline]
            fn convert(self, ws: &Workspace) -> (At<T>, Self::Back) {
                if same_type::<S, T>() {
                    return (At::new(self.0), Relaid(PhantomData));
                }
                let (deferred, from) = (Deferred::begin(ws), self.place());
                let (slot, back) = from.get(ws).coerce(ws);
                ws.defer(move |ws| from.deposit(back.pull(ws, ()), ws));
                if ws.records() {
                    ws.stack.push(deferred);
                }
                (slot, Relaid(PhantomData))
            }
        }
    )*};
}
keep_address!(Boxed At);

#[diagnostic::do_not_recommend]
impl<S: Repoint<T>, T: Shadow> Convert<Mut<T>> for Mut<S> {
    type Back = Same<()>;

    #[inline]
    fn convert(self, ws: &Workspace) -> (Mut<T>, Same<()>) {
        (S::repoint(self.place(), ws).borrow(), Same::NEW)
    }
}

/// The coercions of `&mut`, which must keep pointing at the same adjoints.
#[diagnostic::on_unimplemented(
    message = "this `&mut` to a differentiated value cannot be carried into the type that is \
               expected here",
    note = "if the callee treats it as a constant, name the parameter in its `wrt(..)` or \
            `scratch(..)`"
)]
pub trait Repoint<T: Shadow>: Shadow {
    fn repoint(place: At<Self>, ws: &Workspace) -> At<T>;
}

impl<S: Shadow> Repoint<S> for S {
    #[inline]
    fn repoint(place: At<S>, _: &Workspace) -> At<S> {
        place
    }
}

impl<E: Shadow, const N: usize> Repoint<Seq<E>> for [E; N] {
    #[inline]
    fn repoint(place: At<Self>, ws: &Workspace) -> At<Seq<E>> {
        if place.0.is_null() {
            At::CONSTANT
        } else {
            At::holding(Seq::new(place.0, N), ws)
        }
    }
}

impl<S: Concrete> Repoint<Opaque> for S {
    #[inline]
    fn repoint(place: At<S>, ws: &Workspace) -> At<Opaque> {
        At::holding(Opaque::hide(place), ws)
    }
}

impl<S: Repoint<T>, T: Value> Repoint<T> for Mut<S> {
    #[inline]
    fn repoint(place: At<Self>, ws: &Workspace) -> At<T> {
        S::repoint(place.get(ws).place(), ws)
    }
}

impl<S: Repoint<T>, T: Value> Repoint<T> for Boxed<S> {
    #[inline]
    fn repoint(place: At<Self>, ws: &Workspace) -> At<T> {
        S::repoint(place.open(ws), ws)
    }
}

#[diagnostic::do_not_recommend]
impl<S: Coerce<T>, T: Shadow> Convert<Boxed<T>> for Boxed<S> {
    type Back = Maybe<Then<Then<Read<S>, S::Back>, Wrote<T>>>;

    #[inline]
    fn convert(self, ws: &Workspace) -> (Boxed<T>, Self::Back) {
        if same_type::<S, T>() {
            return (Boxed::new(self.0), Maybe(None));
        }
        let (contents, back) = self.place().get(ws).coerce(ws);
        let slot = At::holding(contents, ws);
        (
            Boxed::new(slot.0),
            Maybe(Some(Then(Then(Read(self.place()), back), Wrote(slot)))),
        )
    }
}

/// A pullback within the arena that may not be needed.
#[derive(Clone, Copy)]
pub struct Maybe<P>(Option<P>);

impl<P: Pullback<Seed = (), Inputs = ()>> Pullback for Maybe<P> {
    type Seed = ();
    type Inputs = ();

    #[inline]
    fn pull(self, ws: &Workspace, (): ()) {
        if let Some(pullback) = self.0 {
            pullback.pull(ws, ());
        }
    }
}

#[inline]
fn same_type<A: 'static, B: 'static>() -> bool {
    TypeId::of::<A>() == TypeId::of::<B>()
}

#[diagnostic::do_not_recommend]
impl<S: Coerce<T>, T: Shadow> Convert<Seq<T>> for Seq<S> {
    type Back = Relaid<S, T>;

    #[inline]
    fn convert(self, ws: &Workspace) -> (Seq<T>, Self::Back) {
        if same_type::<S, T>() {
            let seq = Seq::new(self.start, self.slots()).with_lasting(self.is_lasting());
            return (seq, Relaid(PhantomData));
        }
        let deferred = Deferred::begin(ws);
        let seq = if self.is_null() {
            Seq::CONSTANT
        } else {
            Seq::fresh(self.slots(), ws)
        };
        for index in 0..seq.slots() {
            let (from, to) = (self.at(index), seq.at(index));
            let (element, back) = from.get(ws).coerce(ws);
            to.set(element, ws);
            ws.defer(move |ws| from.deposit(back.pull(ws, to.withdraw(ws)), ws));
        }
        if ws.records() {
            ws.stack.push(deferred);
        }
        (seq, Relaid(PhantomData))
    }
}

/// The reverse of converting what lies in the arena, which is nothing when the types agree.
#[derive(Clone, Copy)]
pub struct Relaid<S, T>(PhantomData<(S, T)>);

impl<S: Shadow, T: Shadow> Pullback for Relaid<S, T> {
    type Seed = ();
    type Inputs = ();
    only_computes!(=> same_type::<S, T>());

    #[inline]
    fn pull(self, ws: &Workspace, (): ()) {
        if !same_type::<S, T>() {
            // SAFETY: pullbacks run newest first, so what `convert` pushed is on top.
            unsafe { ws.stack.pop(crate::workspace::Lane::<Deferred>::NEW) }.run(ws);
        }
    }
}

/// The pullbacks of several conversions made side by side.
#[derive(Clone, Copy)]
pub struct Each<P>(pub P);

#[diagnostic::do_not_recommend]
impl<S: Coerce<T>, T: Shadow, const N: usize> Convert<[T; N]> for [S; N] {
    type Back = Each<[S::Back; N]>;

    #[inline]
    fn convert(self, ws: &Workspace) -> ([T; N], Self::Back) {
        // `map` would copy a large shadow several times, even to change nothing.
        if let Some(&same) = (&self as &dyn Any).downcast_ref() {
            return (
                same,
                Each(inlined::from_fn(|index| self[index].coerce(ws).1)),
            );
        }
        let mut parts = [T::CONSTANT; N];
        let convert = |index: usize| {
            let (part, back) = self[index].coerce(ws);
            parts[index] = part;
            back
        };
        let backs = inlined::from_fn(convert);
        (parts, Each(backs))
    }
}

impl<P: Pullback, const N: usize> Pullback for Each<[P; N]> {
    type Seed = [P::Seed; N];
    type Inputs = [P::Inputs; N];
    only_computes!(P);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, ws: &Workspace, seed: Self::Seed, pace: Pace) -> Self::Inputs {
        let mut inputs = <Self::Inputs as crate::number::Cotangent>::ZERO;
        for index in (0..N).rev() {
            inputs[index] = self.0[index].pull_at(ws, seed[index], pace);
        }
        inputs
    }
}

#[diagnostic::do_not_recommend]
impl<S: Coerce<T>, T: Shadow, const N: usize> Convert<Seq<T>> for [S; N] {
    type Back = Then<Each<[S::Back; N]>, Wrote<[T; N]>>;

    #[inline]
    fn convert(self, ws: &Workspace) -> (Seq<T>, Self::Back) {
        let (parts, back): ([T; N], _) = self.convert(ws);
        let seq = Seq::<T>::fresh(N, ws);
        parts.store(ws, seq.start);
        (seq, Then(back, Wrote(At::new(seq.start))))
    }
}

#[diagnostic::do_not_recommend]
impl<A: Coerce<C>, B: Coerce<D>, C: Shadow, D: Shadow> Convert<Outcome<C, D>> for Outcome<A, B> {
    type Back = Each<(A::Back, B::Back)>;

    #[inline]
    fn convert(self, ws: &Workspace) -> (Outcome<C, D>, Self::Back) {
        let (success, failure) = (self.0.coerce(ws), self.1.coerce(ws));
        (Outcome(success.0, failure.0), Each((success.1, failure.1)))
    }
}

macro_rules! last_first {
    () => {};
    ($first:expr $(, $rest:expr)*) => { last_first!($($rest),*); $first; };
}

macro_rules! tuple_convert {
    ($($part:ident $other:ident $index:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple")]
        #[diagnostic::do_not_recommend]
        impl<$($part: Coerce<$other>, $other: Shadow),*> Convert<($($other,)*)> for ($($part,)*) {
            type Back = Each<($($part::Back,)*)>;

            #[inline]
            fn convert(self, ws: &Workspace) -> (($($other,)*), Self::Back) {
                let parts = ($(self.$index.coerce(ws),)*);
                (($(parts.$index.0,)*), Each(($(parts.$index.1,)*)))
            }
        }

        #[allow(unused_variables, unused_mut, reason = "the empty tuple")]
        impl<$($part: Pullback),*> Pullback for Each<($($part,)*)> {
            type Seed = ($($part::Seed,)*);
            type Inputs = ($($part::Inputs,)*);
            only_computes!($($part),*);

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn pull_at(self, ws: &Workspace, seed: Self::Seed, pace: Pace) -> Self::Inputs {
                let mut inputs = <Self::Inputs as crate::number::Cotangent>::ZERO;
                last_first!($(inputs.$index = self.0.$index.pull_at(ws, seed.$index, pace)),*);
                inputs
            }
        }
    };
}
for_each_tuple!(tuple_convert);

/// Converts `shadow` to the inferred type, for an assignment or a return.
#[inline]
pub fn coerce<S: Coerce<T>, T: Shadow>(shadow: S, ws: &Workspace) -> (T, S::Back) {
    shadow.coerce(ws)
}

/// A zero cotangent for the shadow type that `lane` names.
#[inline]
pub fn zero<S: Shadow>(_: crate::workspace::Lane<S>) -> Cot<S> {
    crate::number::Cotangent::ZERO
}
