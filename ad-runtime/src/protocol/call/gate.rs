//! Choosing between a function and its twin when only the type checker knows if an argument is
//! active.
//!
//! `self.name.len()` mentions an active value and is a call on a constant. Generated code spells
//! out both calls, and a *gate* ([`Yes`] or [`No`]) keeps one. The other branch starts with a call
//! that returns `!`, so the borrow checker ignores it, and ends in one that returns any type.
//!
//! In the twin's branch the receiver must be replaced by a dummy when the gate is `No`, which
//! means passing it through a function, which means knowing whether to borrow or move it. Each
//! twin `_derivative_of_name` therefore comes with a `_derivative_for_name` that returns one of the
//! markers below.

use std::marker::PhantomData;

use super::Finish;
use crate::protocol::pullback::Nothing;
use crate::shadow::{Answer, Inert, No, Shadow, Yes};
use crate::workspace::Cx;

#[inline]
pub fn gate<S: Shadow>(_: S) -> S::Activity {
    S::Activity::SELF
}

macro_rules! taken {
    ($is:ident $enter:ident $leave:ident) => {
        #[inline]
        pub fn $is(self) -> bool {
            true
        }

        #[inline]
        pub fn $enter(self) {}

        #[inline]
        pub fn $leave<T>(self, result: T) -> T {
            result
        }
    };
}

macro_rules! dead {
    ($is:ident $enter:ident $leave:ident) => {
        #[inline]
        pub fn $is(self) -> bool {
            false
        }

        #[inline]
        pub fn $enter(self) -> ! {
            unreachable!()
        }

        #[inline]
        pub fn $leave<T, Any>(self, _: T) -> Any {
            unreachable!()
        }
    };
}

impl Yes {
    dead!(is_plain enter_plain leave_plain);
    taken!(is_twin enter_twin leave_twin);

    #[inline]
    pub fn peek<T, D>(self, receiver: T, _: D) -> T {
        receiver
    }
}

impl No {
    taken!(is_plain enter_plain leave_plain);
    dead!(is_twin enter_twin leave_twin);

    #[inline]
    pub fn peek<T, D>(self, _: T, dummy: D) -> D {
        dummy
    }
}

/// The result of a call on constants, in the form of a twin's.
#[inline]
pub fn plain<Y, S: Shadow>(value: Y, _: S) -> (Y, Inert, Nothing<(), S::Cot>) {
    (value, Inert::CONSTANT, Nothing::NEW)
}

/// A receiver whose `_derivative_for_name` is looked up. Generated code gives this type alone a
/// method of that name with a bound that fails, so that rustc shows its message if there is no
/// other.
pub struct Asked<T>(pub T);

impl<T> std::ops::Deref for Asked<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

/// The bound that fails there.
#[diagnostic::on_unimplemented(
    message = "this method is given a differentiated value, but has no derivative",
    label = "the receiver or an argument depends on a differentiated parameter",
    note = "if the method is yours, put `#[differentiate]` on its `impl` block, and on its trait; \
            otherwise restate it under `#[differentiate(foreign)]`, in this module",
    note = "if the argument is a parameter that never varies, leave it out of `wrt(..)`",
    note = "the types of nalgebra, ndarray and num-complex need ad-runtime's feature of that name"
)]
pub trait HasDerivative {}

/// The same for the methods that fill a cache.
#[diagnostic::on_unimplemented(
    message = "a cache cannot keep the derivative of a differentiated value",
    label = "what this caches depends on a differentiated parameter",
    note = "leave the method that fills the cache in an `impl` block without the attribute, and \
            restate it under `#[differentiate(foreign)]` with a body that computes the value"
)]
pub trait Uncached {}

/// What a dummy's twin returns.
pub struct Skipped<Y>(PhantomData<Y>);

impl<Y> Skipped<Y> {
    pub const NEW: Self = Self(PhantomData);
}

#[diagnostic::do_not_recommend]
impl<Site, M, Y> Finish<Site, M> for Skipped<Y> {
    type Value = Y;
    type Shadow = Inert;
    type Pullback = Nothing<(), ()>;

    fn finish(self, _: Cx<M>) -> (Y, Inert, Self::Pullback) {
        unreachable!("a call on constants goes to the original")
    }
}

/// The twin takes `&self`, or `self` of a `Copy` type.
#[derive(Clone, Copy, Default)]
pub struct ByShared;

/// The twin takes `&mut self`.
#[derive(Clone, Copy, Default)]
pub struct ByUnique;

/// The twin takes `self`.
#[derive(Clone, Copy, Default)]
pub struct ByValue;

impl ByShared {
    taken!(is_shared enter_shared leave_shared);
    dead!(is_unique enter_unique leave_unique);
    dead!(is_value enter_value leave_value);
}

impl ByUnique {
    dead!(is_shared enter_shared leave_shared);
    taken!(is_unique enter_unique leave_unique);
    dead!(is_value enter_value leave_value);
}

impl ByValue {
    dead!(is_shared enter_shared leave_shared);
    dead!(is_unique enter_unique leave_unique);
    taken!(is_value enter_value leave_value);
}

/// Passes a receiver on as a method call would, reborrowing a `&mut` rather than moving it.
pub trait Receive {
    #[inline]
    fn __shared(&self) -> &Self {
        self
    }

    #[inline]
    fn __unique(&mut self) -> &mut Self {
        self
    }
}

impl<T: ?Sized> Receive for T {}

/// Apart from [`Receive`], so that an unsized place such as `x[1..]` is borrowed instead.
pub trait ReceiveValue: Sized {
    #[inline]
    fn __value(self) -> Self {
        self
    }
}

impl<T> ReceiveValue for T {}
