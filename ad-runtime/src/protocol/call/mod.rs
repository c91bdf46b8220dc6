//! Calling a twin: the differentiated form of a function or method.
//!
//! A twin takes the original's arguments and then a [`Call`]. It returns the original's result,
//! that result's shadow, and a pullback from its cotangent to a tuple with one cotangent for each
//! parameter. A call site does not know what the twin wants, and lets inference connect the two:
//!
//! ```text
//! let (call, back) = pass((s_a, s_b), cx);
//! let (y, s_y, pullback) = finish(site, a._derivative_of_method(b, call), back, cx);
//! ```

pub(super) mod adaptor;
pub(super) mod closure;
pub(super) mod eager;
pub(super) mod gate;
mod instance;
pub(super) mod mut_receiver;
pub(super) mod operator;
mod query;
pub(super) mod trait_object;

pub use adaptor::*;
pub use closure::*;
pub use eager::*;
pub use gate::*;
pub use instance::*;
pub use mut_receiver::*;
pub use operator::*;
pub use query::*;
pub use trait_object::*;

use std::marker::PhantomData;

use super::convert::{Accept, Each};
use super::pullback::{Nothing, Pullback, Then};
use crate::inlined;
use crate::number::Mode;
use crate::shadow::{Cot, Inert, No, Shadow, Yes};
use crate::workspace::{Cx, Lane, Workspace};

/// The last parameter of a twin. `T` has one shadow or adaptor for each parameter, `self` included.
pub struct Call<M, T> {
    pub(crate) cx: Cx<M>,
    pub shadows: T,
}

impl<M, T> Call<M, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(cx: Cx<M>, shadows: T) -> Self {
        Self { cx, shadows }
    }

    /// # Safety
    ///
    /// The twin must keep the conditions of [`Workspace::context`] for the pullbacks that it makes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn context(&self) -> Cx<M> {
        self.cx
    }
}

/// [`Accept`] for all of a call's arguments.
pub trait AcceptAll<S: Shadow>: Sized {
    type Back: Pullback<Inputs = S::Cot>;

    fn accept_all(shadows: S, ws: &Workspace) -> (Self, Self::Back);
}

impl<S: Shadow> AcceptAll<S> for Ignored {
    type Back = Nothing<(), S::Cot>;

    #[inline]
    fn accept_all(_: S, _: &Workspace) -> (Self, Self::Back) {
        (Self, Nothing::NEW)
    }
}

/// What a twin's last parameter is made from: a [`Call`], or its form for trait objects.
pub trait Passing<M, S: Shadow>: Sized {
    type Back: Pullback<Inputs = S::Cot>;

    fn pass(shadows: S, cx: Cx<M>) -> (Self, Self::Back);
}

impl<M: Mode, S: Shadow, T: AcceptAll<S>> Passing<M, S> for Call<M, T> {
    type Back = T::Back;

    #[inline]
    fn pass(shadows: S, cx: Cx<M>) -> (Self, T::Back) {
        let (shadows, back) = T::accept_all(shadows, &cx);
        (Self { cx, shadows }, back)
    }
}

#[inline]
pub fn pass<M, S: Shadow, C: Passing<M, S>>(shadows: S, cx: Cx<M>) -> (C, C::Back) {
    C::pass(shadows, cx)
}

/// What a twin returns. `Site` is [`MethodSite`] or a [`PathSite`].
#[diagnostic::on_unimplemented(
    message = "this function is given a differentiated value, but has no derivative",
    label = "an argument depends on a differentiated parameter",
    note = "if the function is yours, put `#[differentiate]` on it or on its `impl` block, which \
            for `into` is that of `From`; otherwise restate it under `#[differentiate(foreign)]`",
    note = "the types of nalgebra, ndarray and num-complex need ad-runtime's feature of that name"
)]
pub trait Finish<Site, M> {
    type Value;
    type Shadow: Shadow;
    type Pullback: Pullback<Seed = Cot<Self::Shadow>>;

    fn finish(self, cx: Cx<M>) -> (Self::Value, Self::Shadow, Self::Pullback);
}

#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
pub fn finish<Site, M, F: Finish<Site, M>, B>(
    _: Site,
    result: F,
    back: B,
    cx: Cx<M>,
) -> (F::Value, F::Shadow, Then<B, F::Pullback>) {
    let (value, shadow, pullback) = result.finish(cx);
    (value, shadow, Then(back, pullback))
}

/// A call in method syntax. `R` is the result of the plain call, if that is spelled out too.
pub struct MethodSite<R = ()>(PhantomData<R>);

/// Wraps the result of the plain call.
pub struct Returning<R>(PhantomData<R>);

impl MethodSite {
    pub const ALONE: Self = Self(PhantomData);
}

impl<R> MethodSite<Returning<R>> {
    pub const BESIDE_PLAIN: Self = Self(PhantomData);

    #[inline]
    pub fn tie(&self, plain: R) -> R {
        plain
    }
}

/// A call by path, of the function `F` that returns `R`. `A` says if an argument is active.
pub struct PathSite<A, F, R>(PhantomData<fn(A, F) -> R>);

/// A site whose twin, if it returns a plain triple, returns a `Y`. Saying so lets the original's
/// result type infer the twin's generic parameters.
pub trait Expects<Y> {}

impl<Y, R> Expects<Y> for MethodSite<R> {}
impl<A, F, R> Expects<R> for PathSite<A, F, R> {}

/// The same for a twin that surely returns the original's type, as a rule of iterators does not.
pub trait Ties<Y> {}

impl<Y> Ties<Y> for MethodSite {}
impl<R> Ties<R> for MethodSite<Returning<R>> {}
impl<A, F, R> Ties<R> for PathSite<A, F, R> {}

/// The result of a generic method's twin, whose use may be all that infers the plain call.
pub struct Tied<Y, S, P>(pub Y, pub S, pub P);

#[diagnostic::do_not_recommend]
impl<Site: Ties<Y>, M, Y, S: Shadow, P: Pullback<Seed = S::Cot>> Finish<Site, M> for Tied<Y, S, P> {
    type Value = Y;
    type Shadow = S;
    type Pullback = P;

    #[inline]
    fn finish(self, _: Cx<M>) -> (Y, S, P) {
        (self.0, self.1, self.2)
    }
}

#[diagnostic::do_not_recommend]
impl<Site: Expects<Y>, M, Y, S: Shadow, P: Pullback<Seed = S::Cot>> Finish<Site, M> for (Y, S, P) {
    type Value = Y;
    type Shadow = S;
    type Pullback = P;

    #[inline]
    fn finish(self, _: Cx<M>) -> (Y, S, P) {
        self
    }
}

/// The result of a twin whose value has a different type from the original's, as with `impl Trait`.
pub struct Untied<Y, S, P>(pub Y, pub S, pub P);

#[diagnostic::do_not_recommend]
impl<Site, M, Y, S: Shadow, P: Pullback<Seed = S::Cot>> Finish<Site, M> for Untied<Y, S, P> {
    type Value = Y;
    type Shadow = S;
    type Pullback = P;

    #[inline]
    fn finish(self, _: Cx<M>) -> (Y, S, P) {
        (self.0, self.1, self.2)
    }
}

/// The `Self` of rules for free functions.
pub struct Free;

/// Its only impl infers a generic argument that nothing else constrains.
pub trait Unspecified<T: ?Sized> {}

impl Unspecified<()> for () {}

/// The rule of a function that is called by path and has no twin of its own: one of another crate.
///
/// `Self` is the type before the `::`, or [`Free`]. `NAME` is the [`key`] of the last segment, `C`
/// is the [`Call`], and `R` is what the original returns.
#[diagnostic::on_unimplemented(
    message = "this function is given a differentiated value, but has no derivative",
    label = "an argument depends on a differentiated parameter",
    note = "if the function is yours, put `#[differentiate]` on it or on its `impl` block; \
            otherwise restate it under `#[differentiate(foreign)]`, or call it from a function \
            with a custom rule",
    note = "if the argument is a parameter that never varies, leave it out of `wrt(..)`",
    note = "the types of nalgebra, ndarray and num-complex need ad-runtime's feature of that name"
)]
pub trait Function<const NAME: u64, Args, C, R> {
    type Value;
    type Shadow: Shadow;
    type Pullback: Pullback<Seed = Cot<Self::Shadow>>;
    /// For a free function, how its `type_name` starts; anyone may write a function called `swap`.
    const ORIGINS: &'static [&'static str];
    /// How it ends, if the origins leave that open.
    const ENDING: &'static str = "";

    fn call(args: Args, call: C) -> (Self::Value, Self::Shadow, Self::Pullback);
}

/// A call by path that found no twin, and waits to learn whether it needs a rule.
pub struct Pending<T: ?Sized, const NAME: u64, Args, C, R>(Args, C, PhantomData<fn(&T) -> R>);

impl<T: ?Sized, const NAME: u64, Args, C, R> Pending<T, NAME, Args, C, R> {
    #[inline]
    pub fn new(args: Args, call: C) -> Self {
        Self(args, call, PhantomData)
    }
}

#[diagnostic::do_not_recommend]
impl<T, const NAME: u64, Args, C, F, R, M> Finish<PathSite<Yes, F, R>, M>
    for Pending<T, NAME, Args, C, R>
where
    T: Function<NAME, Args, C, R> + ?Sized,
{
    type Value = T::Value;
    type Shadow = T::Shadow;
    type Pullback = T::Pullback;

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    fn finish(self, _: Cx<M>) -> (T::Value, T::Shadow, T::Pullback) {
        let name = std::any::type_name::<F>();
        assert!(
            inlined::ends_with(name, T::ENDING)
                && (T::ORIGINS.is_empty()
                    || T::ORIGINS
                        .iter()
                        .any(|origin| inlined::starts_with(name, origin))),
            "`{name}` is given a differentiated value, but has no derivative: put #[differentiate] \
             on it"
        );
        T::call(self.0, self.1)
    }
}

#[diagnostic::do_not_recommend]
impl<T: ?Sized, const NAME: u64, Args, F, R, M> Finish<PathSite<No, F, R>, M>
    for Pending<T, NAME, Args, Call<M, Ignored>, R>
{
    type Value = R;
    type Shadow = Inert;
    type Pullback = Nothing<(), ()>;

    fn finish(self, _: Cx<M>) -> (R, Inert, Self::Pullback) {
        unreachable!("a call on constants goes to the original")
    }
}

/// `Self` is what a constructor of `T` returns, which infers the generic arguments of `T`.
pub trait Makes<T: ?Sized, How> {}

impl<T> Makes<T, ()> for T {}
impl<T> Makes<T, Option<()>> for Option<T> {}
impl<T, E> Makes<T, Result<(), ()>> for Result<T, E> {}
impl<T, U> Makes<T, ((), ())> for (T, U) {}

/// Stands in for the companion of a free function that has none, and no rule if it is `OWN`.
pub struct Unannotated<const OWN: bool>;

impl<const OWN: bool> Unannotated<OWN> {
    /// A bit for each parameter that is surely a constant.
    pub const __CONSTANT: u64 = if OWN { u64::MAX } else { 0 };
}

/// Stands in for the module that is named like a function, where there is none.
pub enum NoModule {}

/// Stands in for the companion of a free function that has none.
pub struct Plain<const NAME: u64>;

impl<const NAME: u64> Plain<NAME> {
    /// A bit for each parameter that can take an active value. A rule may take any.
    pub const __DIFFERENTIATED: u64 = if NAME == key("swap")
        || NAME == key("replace")
        || NAME == key("general_mat_mul")
        || NAME == key("general_mat_vec_mul")
    {
        u64::MAX
    } else {
        0
    };

    /// The function as an argument to another, and its shadow.
    #[inline]
    pub fn __callable<F, M>(function: F, _: Lane<M>) -> (F, Inert) {
        (function, Inert::CONSTANT)
    }
}

/// Names a method, field or variant in a constant generic argument. The macro computes the same.
pub const fn key(name: &str) -> u64 {
    let (mut hash, mut index) = (0xcbf2_9ce4_8422_2325_u64, 0);
    while index < name.len() {
        hash = (hash ^ name.as_bytes()[index] as u64).wrapping_mul(0x0100_0000_01b3);
        index += 1;
    }
    hash | 1 << 63
}

macro_rules! tuple_accept {
    ($($part:ident $other:ident $index:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple")]
        impl<$($part: Shadow, $other: Accept<$part>),*> AcceptAll<($($part,)*)> for ($($other,)*) {
            type Back = Each<($($other::Back,)*)>;

            #[inline]
            fn accept_all(shadows: ($($part,)*), ws: &Workspace) -> (Self, Self::Back) {
                let parts = ($($other::accept(shadows.$index, ws),)*);
                (($(parts.$index.0,)*), Each(($(parts.$index.1,)*)))
            }
        }
    };
}
for_each_tuple!(tuple_accept);

macro_rules! by_arity {
    ($arguments:ident $forward:ident $($type:ident $value:ident)*) => {
        /// Coerces the arguments as a call of `function` would, which also types its closures.
        #[inline]
        #[allow(clippy::too_many_arguments, reason = "one for each of the user's")]
        pub fn $arguments<Active, Func: FnOnce($($type),*) -> R, R, $($type),*>(
            _: Active,
            function: Func,
            $($value: $type),*
        ) -> (PathSite<Active, Func, R>, Func, $($type),*) {
            (PathSite(PhantomData), function, $($value),*)
        }

        impl<const NAME: u64> Plain<NAME> {
            #[inline]
            #[allow(clippy::too_many_arguments, reason = "one for each of the user's")]
            pub fn $forward<$($type,)* Last, R>(
                $($value: $type,)*
                call: Last,
            ) -> Pending<Free, NAME, ($($type,)*), Last, R> {
                Pending::new(($($value,)*), call)
            }
        }
    };
}

macro_rules! arities {
    ([$($done:tt)*] [] [] []) => {};
    (
        [$($done:tt)*] [$arguments:ident $($others:tt)*] [$forward:ident $($twins:tt)*]
        [$type:ident $value:ident $($rest:tt)*]
    ) => {
        by_arity!($arguments $forward $($done)* $type $value);
        arities!([$($done)* $type $value] [$($others)*] [$($twins)*] [$($rest)*]);
    };
}

arities!(
    []
    [
        arguments1 arguments2 arguments3 arguments4 arguments5 arguments6 arguments7 arguments8
        arguments9 arguments10 arguments11 arguments12 arguments13 arguments14 arguments15
        arguments16 arguments17 arguments18 arguments19 arguments20 arguments21 arguments22
        arguments23 arguments24
    ]
    [
        __forward1 __forward2 __forward3 __forward4 __forward5 __forward6 __forward7 __forward8
        __forward9 __forward10 __forward11 __forward12 __forward13 __forward14 __forward15
        __forward16 __forward17 __forward18 __forward19 __forward20 __forward21 __forward22
        __forward23 __forward24
    ]
    [
        A0 a0 A1 a1 A2 a2 A3 a3 A4 a4 A5 a5 A6 a6 A7 a7 A8 a8 A9 a9 A10 a10 A11 a11 A12 a12 A13 a13
        A14 a14 A15 a15 A16 a16 A17 a17 A18 a18 A19 a19 A20 a20 A21 a21 A22 a22 A23 a23
    ]
);
