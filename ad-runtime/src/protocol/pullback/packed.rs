//! Naming the pullback of a user's operator, for the associated type of its rule.
//!
//! That pullback is a closure, whose type cannot be written. A [`Packed`] holds its bytes, and the
//! operator's *tag* gets the type back from the twin's signature. Unlike a
//! [`Recorded`](crate::protocol::Recorded) pullback, it is inlined.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::{Pace, Pullback, Tally, only_computes};
use crate::number::{Cotangent, Mode};
use crate::shadow::{At, Shadow};
use crate::workspace::{Cx, Lane, Workspace};

/// Room for a pullback of up to `K` numbers. A larger one goes on the stack.
#[derive(Clone, Copy)]
pub struct Parcel<M: Mode, const K: usize>([MaybeUninit<M::Number>; K]);

impl<M: Mode, const K: usize> Parcel<M, K> {
    /// # Safety
    ///
    /// The parcel must have been packed with a `P`, and it must be that pullback's iteration.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn pull<P: Pullback>(
        self,
        lane: Lane<P>,
        ws: &Workspace,
        seed: P::Seed,
        pace: Pace,
    ) -> P::Inputs {
        // SAFETY: by the caller's promise, it is where `Packed::new` put it.
        let pullback = unsafe {
            if size_of::<P>() <= size_of::<Self>() {
                self.0.as_ptr().cast::<P>().read_unaligned()
            } else {
                ws.stack.pop(lane)
            }
        };
        pullback.pull_at(ws, seed, pace)
    }
}

/// The tag of one twin, whose pullback takes a `D` to an `R`.
pub trait Unpack<M: Mode, D, R>: 'static {
    /// # Safety
    ///
    /// The parcel must hold the pullback of this tag's twin, and it must be that pullback's
    /// iteration.
    unsafe fn pull<const K: usize>(parcel: Parcel<M, K>, ws: &Workspace, seed: D, pace: Pace) -> R;

    fn tally(tally: Tally) -> Tally;
}

pub struct Packed<Tag, M: Mode, D, R, const K: usize>(Parcel<M, K>, PhantomData<(Tag, D, R)>);

impl<Tag, M: Mode, D, R, const K: usize> Clone for Packed<Tag, M, D, R, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Tag, M: Mode, D, R, const K: usize> Copy for Packed<Tag, M, D, R, K> {}

impl<Tag, M: Mode, D, R, const K: usize> Packed<Tag, M, D, R, K> {
    /// # Safety
    ///
    /// `pullback` must be that of the tag's twin.
    #[inline]
    pub unsafe fn new<P: Pullback>(pullback: P, cx: Cx<M>) -> Self {
        let mut room = [MaybeUninit::uninit(); K];
        if size_of::<P>() <= size_of::<Parcel<M, K>>() {
            // SAFETY: it fits.
            unsafe { room.as_mut_ptr().cast::<P>().write_unaligned(pullback) };
        } else {
            cx.push(Lane::NEW, pullback);
        }
        Self(Parcel(room), PhantomData)
    }
}

impl<Tag: Unpack<M, D, R>, M: Mode, D: Cotangent, R: Cotangent, const K: usize> Pullback
    for Packed<Tag, M, D, R, K>
{
    type Seed = D;
    type Inputs = R;
    only_computes!(Tag);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, ws: &Workspace, seed: D, pace: Pace) -> R {
        // SAFETY: by the promise made to `new`, and pullbacks run newest first.
        unsafe { Tag::pull(self.0, ws, seed, pace) }
    }
}

/// The type of the pullback of a twin with one parameter.
#[inline]
pub fn pullback_of1<A, C, Y, S, P>(_: impl FnOnce(A, C) -> (Y, S, P)) -> Lane<P> {
    Lane::NEW
}

/// The type of the pullback of a twin with two parameters.
#[inline]
pub fn pullback_of2<A, B, C, Y, S, P>(_: impl FnOnce(A, B, C) -> (Y, S, P)) -> Lane<P> {
    Lane::NEW
}

/// The pullback of a unary operator, whose rule has `()` for a right operand.
#[derive(Clone, Copy)]
pub struct Unary<P>(pub P);

impl<P: Pullback<Inputs = (C,)>, C: Cotangent> Pullback for Unary<P> {
    type Seed = P::Seed;
    type Inputs = (C, ());
    only_computes!(P);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, ws: &Workspace, seed: P::Seed, pace: Pace) -> (C, ()) {
        (self.0.pull_at(ws, seed, pace).0, ())
    }
}

/// The pullback of `a += b`, whose twin changed `a` in this slot.
#[derive(Clone, Copy)]
pub struct Spilled<S, P>(pub At<S>, pub P);

impl<S: Shadow, P: Pullback<Seed = (), Inputs = ((), C)>, C: Cotangent> Pullback for Spilled<S, P> {
    type Seed = S::Cot;
    type Inputs = (S::Cot, C);

    #[inline]
    fn pull(self, ws: &Workspace, seed: S::Cot) -> (S::Cot, C) {
        self.0.deposit(seed, ws);
        let ((), right) = self.1.pull(ws, ());
        (self.0.withdraw(ws), right)
    }
}
