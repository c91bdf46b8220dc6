//! Pullbacks that only hand a cotangent to the right argument.

use std::marker::PhantomData;

use crate::number::Cotangent;
use crate::protocol::{Deferred, Nothing, Pace, Pullback, only_computes};
use crate::workspace::Workspace;

/// The pullback of a twin with `N` parameters, where only the first has a by-value cotangent.
#[derive(Clone, Copy)]
pub struct ToReceiver<P, const N: usize>(pub P);

/// The pullback of a twin with `N` parameters, where only the last has a by-value cotangent.
#[derive(Clone, Copy)]
pub struct ToLast<P, const N: usize>(pub P);

macro_rules! by_arity {
    ($($count:literal [$($unit:tt)*])*) => {$(
        impl<P: Pullback> Pullback for ToReceiver<P, $count> {
            type Seed = P::Seed;
            type Inputs = (P::Inputs, $($unit,)*);
            only_computes!(P);

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn pull_at(self, ws: &Workspace, seed: P::Seed, pace: Pace) -> Self::Inputs {
                (self.0.pull_at(ws, seed, pace), $($unit,)*)
            }
        }

        impl<P: Pullback> Pullback for ToLast<P, $count> {
            type Seed = P::Seed;
            type Inputs = ($($unit,)* P::Inputs,);
            only_computes!(P);

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn pull_at(self, ws: &Workspace, seed: P::Seed, pace: Pace) -> Self::Inputs {
                ($($unit,)* self.0.pull_at(ws, seed, pace),)
            }
        }
    )*};
}
by_arity!(1 [] 2 [()] 3 [() ()]);

/// The pullback of a twin with `N` parameters that only points into the arena: its result's
/// cotangent `D` is made of `()`s.
pub type Outer<D, const N: usize> = ToReceiver<Nothing<D, ()>, N>;

#[inline]
pub fn no_flow<D, const N: usize>() -> Outer<D, N> {
    ToReceiver(Nothing::NEW)
}

/// `P`, for a result that is then wrapped in `Some`, or in an `Ok` whose error is constant.
#[derive(Clone, Copy)]
pub struct Wrapped<P>(pub P);

impl<P: Pullback> Pullback for Wrapped<P> {
    type Seed = (P::Seed, ());
    type Inputs = P::Inputs;
    only_computes!(P);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, ws: &Workspace, (seed, ()): Self::Seed, pace: Pace) -> P::Inputs {
        self.0.pull_at(ws, seed, pace)
    }
}

/// The reverse of taking the payload of `Some` or `Ok`.
#[derive(Clone, Copy)]
pub struct Success<A, B>(PhantomData<(A, B)>);

impl<A, B> Success<A, B> {
    pub const NEW: Self = Self(PhantomData);
}

impl<A: Cotangent, B: Cotangent> Pullback for Success<A, B> {
    type Seed = A;
    type Inputs = (A, B);
    only_computes!();

    #[inline]
    fn pull(self, _: &Workspace, seed: A) -> (A, B) {
        (seed, B::ZERO)
    }
}

impl Pullback for Deferred {
    type Seed = ();
    type Inputs = ();

    #[inline]
    fn pull(self, ws: &Workspace, (): ()) {
        self.run(ws);
    }
}

/// A step that may not have been taken.
impl<P: Pullback> Pullback for Option<P> {
    type Seed = P::Seed;
    type Inputs = P::Inputs;
    only_computes!(P);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, ws: &Workspace, seed: P::Seed, pace: Pace) -> P::Inputs {
        self.map_or(P::Inputs::ZERO, |pullback| pullback.pull_at(ws, seed, pace))
    }
}

/// The pullback of step `A`, which stays within the arena, followed by step `B`.
#[derive(Clone, Copy)]
pub struct Prepared<A, B>(pub A, pub B);

impl<A: Pullback<Seed = (), Inputs = ()>, B: Pullback> Pullback for Prepared<A, B> {
    type Seed = B::Seed;
    type Inputs = B::Inputs;

    #[inline]
    fn pull(self, ws: &Workspace, seed: B::Seed) -> B::Inputs {
        let inputs = self.1.pull(ws, seed);
        self.0.pull(ws, ());
        inputs
    }
}
