//! The shadow that a type has when it may hold anything, and ways to ask for it.
//!
//! A temporary's shadow follows the data flow: a constant float's is `Inert`. Where several flows
//! meet (a mutable variable, a join, a signature) they convert to the type's canonical shadow.

use std::marker::PhantomData;

use super::{Boxed, Inert, Mut, Outcome, Real, Seq, Shadow};
use super::{Float, Halves};
use crate::number::Mode;
use crate::workspace::Lane;

#[diagnostic::on_unimplemented(
    message = "`{Self}` holds or stands beside a differentiated value, but is not differentiable",
    note = "derive `Differentiable` for it, or write the type of the variable that holds it"
)]
pub trait Shadowed<M: Mode> {
    type Shadow: Shadow;
}

pub type ShadowOf<T, M> = <T as Shadowed<M>>::Shadow;

macro_rules! shadowed {
    ($([$($generics:tt)*] $value:ty => $shadow:ty;)*) => {$(
        impl<M: Mode, $($generics)*> Shadowed<M> for $value {
            type Shadow = $shadow;
        }
    )*};
}

macro_rules! discrete {
    ($($value:ty)*) => { shadowed! { $([] $value => Inert;)* } };
}

discrete!(bool char str String i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);
discrete!(std::cmp::Ordering std::convert::Infallible);

shadowed! {
    [T: ?Sized] PhantomData<T> => Inert;
    [T: Shadowed<M> + ?Sized] &T => T::Shadow;
    [T: Shadowed<M> + ?Sized] &mut T => Mut<T::Shadow>;
    [T: Shadowed<M> + ?Sized] Box<T> => Boxed<T::Shadow>;
    [T: Shadowed<M>] [T] => Seq<T::Shadow>;
    [T: Shadowed<M>] Vec<T> => Seq<T::Shadow>;
    [T: Shadowed<M>, const N: usize] [T; N] => [T::Shadow; N];
    [T: Shadowed<M>] Option<T> => Outcome<T::Shadow>;
    [T: Shadowed<M>, E: Shadowed<M>] Result<T, E> => Outcome<T::Shadow, E::Shadow>;
}

/// One impl for both widths, so that a float whose width is not inferred yet already has a shadow.
/// Coherence needs both bounds: the second rules out `&T` here, the first a derived type elsewhere.
#[diagnostic::do_not_recommend]
impl<T: Float, M: Mode> Shadowed<M> for T
where
    PhantomData<T>: Primitive,
{
    type Shadow = Real<M>;
}

pub trait Primitive {}

impl Primitive for PhantomData<f64> {}
impl Primitive for PhantomData<f32> {}

macro_rules! tuple_shadowed {
    ($($part:ident $other:ident $index:tt)*) => {
        shadowed! { [$($part: Shadowed<M>),*] ($($part,)*) => ($($part::Shadow,)*); }
    };
}
for_each_tuple!(tuple_shadowed);

/// Finds the canonical shadow of an inferred type, by the priority of methods:
/// `(&Probe::of(&value, cx)).__settle(target, fallback)` makes `target` the canonical shadow if
/// the type has one, and otherwise `fallback`.
pub struct Probe<T: ?Sized, M>(PhantomData<fn(&T) -> M>);

impl<T: ?Sized, M> Probe<T, M> {
    #[inline]
    pub fn of(_: &T, _: crate::workspace::Cx<M>) -> Self {
        Self(PhantomData)
    }
}

impl<T: Shadowed<M> + ?Sized, M: Mode> Probe<T, M> {
    #[inline]
    pub fn __settle<F>(&self, _: Lane<T::Shadow>, _: Lane<F>) {}
}

/// [`Probe::of`] for a variable that only its callees could make active, and `WRITTEN` if one can.
pub struct IfWritten<const WRITTEN: bool>;

impl IfWritten<true> {
    #[inline]
    pub fn of<T: ?Sized, M>(value: &T, cx: crate::workspace::Cx<M>) -> Probe<T, M> {
        Probe::of(value, cx)
    }
}

impl IfWritten<false> {
    #[inline]
    pub fn of<T: ?Sized, M>(_: &T, _: crate::workspace::Cx<M>) -> Probe<bool, M> {
        Probe(PhantomData)
    }
}

/// A `Result` whose error is foreign.
pub trait ProbeResult<S> {
    #[inline]
    fn __settle<F>(&self, _: Lane<Outcome<S>>, _: Lane<F>) {}
}

impl<T: Shadowed<M>, E, M: Mode> ProbeResult<T::Shadow> for Probe<Result<T, E>, M> {}

/// Stands for a `Result` whose error may not be inferred yet. It settles the shadow of the success,
/// and leaves that of the error to [`Failing`].
pub struct Succeeding<T>(PhantomData<T>);

impl<T> Succeeding<T> {
    #[inline]
    pub fn of<E>(_: &Result<T, E>) -> Self {
        Self(PhantomData)
    }
}

pub trait ProbeSuccess<S> {
    #[inline]
    fn __settle<F, B>(&self, _: Lane<Outcome<S, B>>, _: Lane<F>) {}
}

impl<T: Shadowed<M>, M: Mode> ProbeSuccess<T::Shadow> for Probe<Succeeding<T>, M> {}

/// Settles the shadow of an error to that in the fallback.
pub struct Failing;

pub trait ProbeFailure {
    #[inline]
    fn __settle<F: Halves, A>(&self, _: Lane<Outcome<A, F::Second>>, _: Lane<F>) {}
}

impl<M> ProbeFailure for Probe<Failing, M> {}

/// Takes `&mut self` only to come last.
pub trait ProbeForeign {
    #[inline]
    fn __settle<F>(&mut self, _: Lane<F>, _: Lane<F>) {}
}

impl<T: ?Sized, M> ProbeForeign for &Probe<T, M> {}

/// Tells whether a written type is differentiable: an inherent constant beats a trait's. With
/// [`WrittenForeign`] in scope, `<T as Choose<{ <Written<T>>::SHADOWED }>>::Type` is `T` if it
/// is, and otherwise a stand-in whose shadow is `Inert`. Given `SUCCEEDS` too, it sees through an
/// alias of a `Result` whose error is foreign.
pub struct Written<T: ?Sized>(PhantomData<T>);

impl<T: Shadowed<crate::number::First> + ?Sized> Written<T> {
    pub const SHADOWED: bool = true;
}

impl<T: Shadowed<crate::number::First>, E> Written<Result<T, E>> {
    pub const SUCCEEDS: bool = true;
}

pub trait WrittenForeign {
    const SHADOWED: bool = false;
    const SUCCEEDS: bool = false;
}

impl<T: ?Sized> WrittenForeign for Written<T> {}

pub trait Choose<const SHADOWED: bool, const SUCCEEDS: bool = false> {
    type Type: ?Sized;
}

impl<T, E> Choose<false, true> for Result<T, E> {
    type Type = Option<T>;
}

impl<T: ?Sized, const SUCCEEDS: bool> Choose<true, SUCCEEDS> for T {
    type Type = T;
}

impl<T: ?Sized> Choose<false> for T {
    type Type = bool;
}
