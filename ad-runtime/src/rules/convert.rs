//! `From` and `TryFrom`. A rule for `from` or `try_from` also serves `into` or `try_into`.

use crate::protocol::only_computes;
use std::array::TryFromSliceError;
use std::marker::PhantomData;

use super::array::Array;
use super::clone::Owned;
use super::support::*;
use crate::protocol::Finish;

const FROM: u64 = key("from");
const TRY_FROM: u64 = key("try_from");

/// Says how the conversions take their receiver. It stands apart from them because the receiver
/// may be an unsized place, as in `x[..3].try_into()`, which they only see once it is borrowed.
pub trait ByValueRules {
    #[inline]
    fn _derivative_for_into(&self) -> ByValue {
        ByValue
    }

    #[inline]
    fn _derivative_for_try_into(&self) -> ByValue {
        ByValue
    }

    #[inline]
    fn _derivative_for_into_iter(&self) -> ByValue {
        ByValue
    }
}

impl<T: ?Sized> ByValueRules for T {}

pub trait IntoRules: Sized {
    #[inline]
    fn _derivative_of_into<Y, C>(self, call: C) -> Converting<Self, Y, C> {
        Converting(self, call, PhantomData)
    }
}

/// A call of `into`, whose rule is looked for where the call stands, so that an error points there.
pub struct Converting<T, Y, C>(T, C, PhantomData<Y>);

#[diagnostic::do_not_recommend]
impl<Site, M, T, Y, C> Finish<Site, M> for Converting<T, Y, C>
where
    Y: Function<FROM, (T,), C, Y, Value = Y>,
{
    type Value = Y;
    type Shadow = Y::Shadow;
    type Pullback = Y::Pullback;

    #[inline]
    #[track_caller]
    fn finish(self, _: Cx<M>) -> (Y, Y::Shadow, Y::Pullback) {
        Y::call((self.0,), self.1)
    }
}

impl<T> IntoRules for T {}

/// The bound that a twin adds to `P: Into<Y>`. Method lookup meets a bound's methods first.
#[diagnostic::on_unimplemented(
    message = "the conversion from `{Self}` to `{Y}` has no derivative",
    note = "put `#[differentiate]` on its `From` impl, or leave the parameter out of `wrt(..)`"
)]
pub trait Converts<Y: Shadowed<M>, M: Mode>: Shadowed<M> + Sized {
    type Back: Pullback<Seed = Cot<Y::Shadow>, Inputs = (Cot<Self::Shadow>,)>;

    fn _derivative_of_into(self, call: Call<M, (Self::Shadow,)>) -> (Y, Y::Shadow, Self::Back);
}

#[diagnostic::do_not_recommend]
impl<T: Shadowed<M>, Y: FromRule<T, M, (T::Shadow,)>, M: Mode> Converts<Y, M> for T {
    type Back = Y::Back;

    #[inline]
    fn _derivative_of_into(self, call: Call<M, (T::Shadow,)>) -> (Y, Y::Shadow, Y::Back) {
        Y::__from(self, call)
    }
}

/// The rule of `From<T>` between canonical shadows, which generic code can name.
pub trait FromRule<T, M: Mode, Takes: Shadow>: Shadowed<M> + Sized {
    type Back: Pullback<Seed = Cot<Self::Shadow>, Inputs = Takes::Cot>;

    fn __from(value: T, call: Call<M, Takes>) -> (Self, Self::Shadow, Self::Back);
}

impl<T: Shadowed<M, Shadow = S>, S: Shadow, M: Mode> FromRule<T, M, (S,)> for T {
    type Back = Unchanged<S>;

    #[inline]
    fn __from(value: T, call: Call<M, (S,)>) -> (T, S, Unchanged<S>) {
        (value, call.shadows.0, ToReceiver(Same::NEW))
    }
}

/// `try_into` from a sequence to an array. It names the result's shadow before the target is
/// inferred, since the `unwrap` that usually follows must know whether it is active.
pub trait TryIntoRules: Sized {
    type __Takes<E>;
    type __Shadow<E: Shadow, const N: usize>: Shadow;

    #[inline]
    #[track_caller]
    fn _derivative_of_try_into<Y, Error, M, E: Shadow, const N: usize>(
        self,
        call: Call<M, (Self::__Takes<E>,)>,
    ) -> (Result<Y, Error>, Self::__Shadow<E, N>, Y::Pullback)
    where
        Y: TryFrom<Self, Error = Error>,
        Y: Function<
                TRY_FROM,
                (Self,),
                Call<M, (Self::__Takes<E>,)>,
                Result<Y, Error>,
                Value = Result<Y, Error>,
                Shadow = Self::__Shadow<E, N>,
            >,
    {
        Y::call((self,), call)
    }
}

macro_rules! try_into {
    ($($source:ty, $takes:ident => $shadow:ty;)*) => {$(
        impl<T> TryIntoRules for $source {
            type __Takes<E> = $takes<E>;
            type __Shadow<E: Shadow, const N: usize> = $shadow;
        }
    )*};
}

try_into! {
    &[T], Slice => Outcome<[E; N]>;
    &mut [T], SliceMut => Outcome<Mut<[E; N]>>;
    Vec<T>, Slice => Outcome<[E; N], Seq<E>>;
}

type Unchanged<S> = ToReceiver<Same<Cot<S>>, 1>;

#[rules]
impl<T> T {
    fn from<M: Mode, S: Shadow>(value: T, call: Call<M, (Owned<S>,)>) -> (T, S, Unchanged<S>) {
        (value, call.shadows.0.0, ToReceiver(Same::NEW))
    }
}

#[rules]
impl f64 {
    fn from<M: Mode>(value: f32, call: Call<M, (Real<M>,)>) -> (f64, Real<M>, Unchanged<Real<M>>) {
        (value.into(), call.shadows.0, ToReceiver(Same::NEW))
    }
}

#[rules]
impl<T> Option<T> {
    fn from<M: Mode, S: Value>(
        value: T,
        call: Call<M, (Owned<S>,)>,
    ) -> (Option<T>, Outcome<S>, ToReceiver<Wrapped<Same<S::Cot>>, 1>) {
        (
            Some(value),
            Outcome::success(call.shadows.0.0),
            ToReceiver(Wrapped(Same::NEW)),
        )
    }
}

/// The twin of a user's `impl From<Self> for Y`, where the orphan rule keeps `Y` from having it.
pub trait IntoForeign<Y, M> {
    type Takes;
    type Shadow: Shadow;
    type Pullback: Pullback<Seed = Cot<Self::Shadow>>;

    fn __convert(self, call: Call<M, Self::Takes>) -> (Y, Self::Shadow, Self::Pullback);
}

macro_rules! from_derived {
    ($([$($generics:tt)*] $target:ty;)*) => {$(
        #[rules]
        impl<$($generics)*> $target {
            fn from<M: Mode, S: Derived + IntoForeign<$target, M, Takes = Takes>, Takes>(
                value: S,
                call: Call<M, Takes>,
            ) -> ($target, S::Shadow, S::Pullback) {
                value.__convert(call)
            }
        }
    )*};
}

from_derived! {
    [] f32;
    [] f64;
    [T] Vec<T>;
    [T, const N: usize] [T; N];
    [A, B] (A, B);
    [A, B, C] (A, B, C);
}

/// Conversions that move the elements, and so keep their block.
macro_rules! moves {
    ($([$($generics:tt)*] $source:ty => $target:ty;)*) => {$(
        #[rules]
        impl<$($generics)*> $target {
            fn from<M: Mode, E: Shadow>(
                value: $source, call: Call<M, (Slice<E>,)>
            ) -> ($target, Seq<E>, Outer<(), 1>) {
                (value.into(), call.shadows.0.0.with_lasting(false), no_flow())
            }
        }
    )*};
}
pub(super) use moves;

moves! {
    [T, const N: usize] [T; N] => Vec<T>;
    [T] Box<[T]> => Vec<T>;
    [T] Vec<T> => std::rc::Rc<[T]>;
    [T] Vec<T> => std::sync::Arc<[T]>;
}

macro_rules! boxes {
    ($([$($generics:tt)*] $source:ty;)*) => {$(
        #[rules]
        impl<$($generics)*> Box<[T]> {
            fn from<M: Mode, E: Shadow>(
                value: $source,
                call: Call<M, (Slice<E>,)>,
            ) -> (Box<[T]>, Boxed<Seq<E>>, Outer<(), 1>) {
                (value.into(), call.shadows.0.0.boxed(&call.cx), no_flow())
            }
        }
    )*};
}
boxes!([T] Vec<T>; [T, const N: usize] [T; N];);

macro_rules! clones {
    ($([$($generics:tt)*] $source:ty;)*) => {$(
        #[rules]
        impl<T: FaithfulClone, $($generics)*> Vec<T> {
            fn from<M: Mode, E: Shadow>(
                source: $source,
                call: Call<M, (Slice<E>,)>,
            ) -> (Vec<T>, Seq<E>, ToReceiver<Copied<E>, 1>) {
                super::slice::SliceCopies::_derivative_of_to_vec(&source[..], call)
            }
        }
    )*};
}
clones!([] &[T]; [] &mut [T]; [const N: usize] &[T; N];);

#[rules]
impl<T: FaithfulClone> Box<[T]> {
    fn from<M: Mode, E: Shadow>(
        source: &[T],
        call: Call<M, (Slice<E>,)>,
    ) -> (Box<[T]>, Boxed<Seq<E>>, ToReceiver<Copied<E>, 1>) {
        let cx = call.cx;
        let (value, seq, pullback) = super::slice::SliceCopies::_derivative_of_to_vec(source, call);
        (value.into(), seq.boxed(&cx), pullback)
    }
}

/// Converts between the cotangents of an array and a tuple.
#[derive(Clone, Copy)]
pub struct Reshaped<D, R>(std::marker::PhantomData<(D, R)>);

impl<D: Cotangent + Into<R>, R: Cotangent> Pullback for Reshaped<D, R> {
    type Seed = D;
    type Inputs = (R,);
    only_computes!();

    #[inline]
    fn pull(self, _: &Workspace, seed: D) -> (R,) {
        (seed.into(),)
    }
}

macro_rules! same {
    ($position:tt $type:ty) => {
        $type
    };
}

macro_rules! tuples {
    ($($len:literal: $($position:literal)*;)*) => {$(
        #[rules]
        impl<T> ($(same!($position T),)*) {
            fn from<M: Mode, E: Shadow>(
                value: [T; $len],
                call: Call<M, (Array<E, $len>,)>,
            ) -> (
                ($(same!($position T),)*),
                ($(same!($position E),)*),
                Reshaped<($(same!($position E::Cot),)*), [E::Cot; $len]>
            ) {
                (value.into(), call.shadows.0.0.into(), Reshaped(std::marker::PhantomData))
            }
        }

        #[rules]
        impl<T: Shadowed<M, Shadow = E>, M: Mode, E: Shadow> [T; $len] {
            fn from(
                value: ($(same!($position T),)*),
                call: Call<M, (($(same!($position E),)*),)>,
            ) -> ([T; $len], [E; $len], Reshaped<[E::Cot; $len], ($(same!($position E::Cot),)*)>) {
                (value.into(), call.shadows.0.into(), Reshaped(std::marker::PhantomData))
            }
        }
    )*};
}
tuples!(2: 0 1; 3: 0 1 2; 4: 0 1 2 3;);

/// The slots of a sequence as an array, if it has the length.
#[inline]
fn as_array<E: Shadow, const N: usize>(seq: Seq<E>, len: usize) -> At<[E; N]> {
    At::new(seq.at_some((len == N).then_some(0)).0)
}

macro_rules! array_from_slice {
    ($([$($generics:tt)*] $source:ty => $target:ty;)*) => {$(
        #[rules]
        impl<$($generics)*, const N: usize> $target {
            fn try_from<M: Mode, E: Shadow>(
                source: $source,
                call: Call<M, (Slice<E>,)>,
            ) -> (
                Result<$target, TryFromSliceError>,
                Outcome<[E; N]>,
                ToReceiver<Wrapped<Read<[E; N]>>, 1>
            ) {
                let slot = as_array(call.shadows.0.0, source.len());
                (
                    source.try_into(),
                    Outcome::success(slot.get(&call.cx)),
                    ToReceiver(Wrapped(Read(slot)))
                )
            }
        }
    )*};
}

array_from_slice! {
    [T: Copy] &[T] => [T; N];
    [T: Copy] &mut [T] => [T; N];
    ['a, T] &'a [T] => &'a [T; N];
}

#[rules]
impl<'a, T, const N: usize> &'a mut [T; N] {
    fn try_from<M: Mode, E: Shadow>(
        source: &'a mut [T],
        call: Call<M, (SliceMut<E>,)>,
    ) -> (
        Result<&'a mut [T; N], TryFromSliceError>,
        Outcome<Mut<[E; N]>>,
        Outer<((), ()), 1>,
    ) {
        let slot = as_array(call.shadows.0.0.open(source.len(), &call.cx), source.len());
        (
            source.try_into(),
            Outcome::success(slot.borrow()),
            no_flow(),
        )
    }
}

#[rules]
impl<T, const N: usize> [T; N] {
    fn try_from<M: Mode, E: Shadow>(
        source: Vec<T>,
        call: Call<M, (Slice<E>,)>,
    ) -> (
        Result<[T; N], Vec<T>>,
        Outcome<[E; N], Seq<E>>,
        ToReceiver<Wrapped<Read<[E; N]>>, 1>,
    ) {
        let (seq, len) = (call.shadows.0.0, source.len());
        let slot = as_array(seq, len);
        let shadow = Outcome(
            slot.get(&call.cx),
            if len == N { Seq::CONSTANT } else { seq },
        );
        (source.try_into(), shadow, ToReceiver(Wrapped(Read(slot))))
    }
}
