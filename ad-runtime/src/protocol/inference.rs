//! Functions that do nothing but tell the type checker what generated code cannot spell out.

use super::call::adaptor::Elements;
use super::convert::IsConstant;
use crate::number::Cotangent;
use crate::shadow::{At, Inert, Shadow};
use crate::workspace::{Lane, Workspace};

pub const INERT: Inert = Inert::CONSTANT;

/// A zero cotangent of whatever type is wanted, to add to and throw away.
#[inline]
pub fn nothing<C: Cotangent>() -> C {
    C::ZERO
}

#[inline]
pub fn fresh_slot<S: Shadow>(_: Lane<S>, ws: &Workspace) -> At<S> {
    At::fresh(ws)
}

#[inline]
pub fn slot_of<S>(_: Lane<S>, slot: At<S>) -> At<S> {
    slot
}

#[inline]
pub fn assert_constant<S: Shadow<Activity: IsConstant>>(_: S) {}

#[inline]
pub fn holds<S: Elements>(_: S, _: S::Element) {}

#[inline]
pub fn tie_value<Y, S, P>(_: Lane<Y>, result: (Y, S, P)) -> (Y, S, P) {
    result
}

#[inline]
pub fn without_pullback<Y, S, P>(result: (Y, S, P)) -> (Y, S, ()) {
    (result.0, result.1, ())
}

/// Stands for a value in code that never runs.
pub fn any<T>() -> T {
    unreachable!()
}
