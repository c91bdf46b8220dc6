//! What a forward step leaves behind for the reverse pass.
//!
//! A pullback's type must not mention the types of the user's values: those may hold lifetimes,
//! and the caller's pullback contains it. So rules return the named types here, and reach for
//! [`Workspace::record`] when they want a closure.

pub(super) mod find_nan;
mod haste;
pub(super) mod packed;

pub use find_nan::*;
pub use haste::*;
pub use packed::*;

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use crate::number::{Cotangent, Mode};
use crate::workspace::{Cx, Lane, Mark, Workspace};

/// An impl has `pull`, or `pull_at` if a pace makes a difference to it.
pub trait Pullback: Copy + 'static {
    /// The cotangent of the step's result.
    type Seed: Cotangent;
    /// The cotangents of its inputs.
    type Inputs: Cotangent;

    #[inline]
    fn pull(self, ws: &Workspace, seed: Self::Seed) -> Self::Inputs {
        self.pull_at(ws, seed, Pace::Careful)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, ws: &Workspace, seed: Self::Seed, _: Pace) -> Self::Inputs {
        self.pull(ws, seed)
    }

    /// Adds its guards, if it can run twice. `only_computes!` writes this.
    #[inline(always)]
    fn tally(_: Tally) -> Tally {
        Tally::IMPURE
    }
}

/// The pullback of a step through which no derivative flows by value.
#[derive(Clone, Copy)]
pub struct Nothing<D, R>(PhantomData<(D, R)>);

impl<D, R> Nothing<D, R> {
    pub const NEW: Self = Self(PhantomData);
}

impl<D: Cotangent, R: Cotangent> Pullback for Nothing<D, R> {
    type Seed = D;
    type Inputs = R;
    only_computes!();

    #[inline]
    fn pull(self, _: &Workspace, _: D) -> R {
        R::ZERO
    }
}

/// The pullback of a step that changes nothing.
#[derive(Clone, Copy)]
pub struct Same<D>(PhantomData<D>);

impl<D> Same<D> {
    pub const NEW: Self = Self(PhantomData);
}

impl<D: Cotangent> Pullback for Same<D> {
    type Seed = D;
    type Inputs = D;
    only_computes!();

    #[inline]
    fn pull(self, _: &Workspace, seed: D) -> D {
        seed
    }
}

/// The pullback of step `A` followed by step `B`.
#[derive(Clone, Copy)]
pub struct Then<A, B>(pub A, pub B);

impl<A: Pullback, B: Pullback<Inputs = A::Seed>> Pullback for Then<A, B> {
    type Seed = B::Seed;
    type Inputs = A::Inputs;
    only_computes!(A, B);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, ws: &Workspace, seed: B::Seed, pace: Pace) -> A::Inputs {
        self.0.pull_at(ws, self.1.pull_at(ws, seed, pace), pace)
    }
}

/// A closure as a pullback. In a mode that records nothing it is left out, so that a twin does not
/// copy what the closure captures, and the closure is not compiled.
#[derive(Clone, Copy)]
pub struct Backward<D, R, F: Copy, M>(MaybeUninit<F>, PhantomData<(D, R, M)>);

#[inline]
pub fn backward<M: Mode, D, R, F>(_: Cx<M>, closure: F) -> Backward<D, R, F, M>
where
    F: FnOnce(&Workspace, D) -> R + Copy,
{
    let kept = match M::RECORDS {
        true => MaybeUninit::new(closure),
        false => MaybeUninit::uninit(),
    };
    Backward(kept, PhantomData)
}

impl<D: Cotangent, R: Cotangent, F, M: Mode> Pullback for Backward<D, R, F, M>
where
    F: FnOnce(&Workspace, D) -> R + Copy + 'static,
{
    type Seed = D;
    type Inputs = R;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull(self, ws: &Workspace, seed: D) -> R {
        if const { M::RECORDS } {
            // SAFETY: in such a mode it was kept.
            unsafe { self.0.assume_init()(ws, seed) }
        } else {
            unreachable!("only a mode that records runs pullbacks")
        }
    }
}

/// A pullback that lies on the stack, behind a function pointer that hides its type.
#[derive(Clone, Copy)]
pub struct Recorded<D, R>(unsafe fn(&Workspace, D) -> R);

impl<D, R: Cotangent> Recorded<D, R> {
    /// In place of one that has run already.
    pub(crate) const SPENT: Self = Self(|_, _| R::ZERO);
}

impl<D: Cotangent, R: Cotangent> Pullback for Recorded<D, R> {
    type Seed = D;
    type Inputs = R;

    #[inline]
    fn pull(self, ws: &Workspace, seed: D) -> R {
        // SAFETY: pullbacks run newest first, so what `record` pushed is on top.
        unsafe { (self.0)(ws, seed) }
    }
}

/// Everything that was deferred since a mark.
#[derive(Clone, Copy)]
pub struct Deferred(Mark);

impl Deferred {
    /// All that is on a worker's stack.
    #[cfg(feature = "rayon")]
    pub(crate) const EVERYTHING: Self = Self(Mark::BOTTOM);

    /// Call before deferring. Whatever is pushed from now until [`run`](Self::run)'s place in the
    /// forward pass must be a deferred action, or be popped by a later one.
    #[inline]
    pub fn begin(ws: &Workspace) -> Self {
        Self(ws.stack.mark())
    }

    #[inline]
    pub fn run(self, ws: &Workspace) {
        while ws.stack.mark() > self.0 {
            // SAFETY: `defer` pushes one of these last, and it pops what belongs to it.
            unsafe { ws.stack.pop(Lane::<Recorded<(), ()>>::NEW) }.pull(ws, ());
        }
    }
}

impl Workspace {
    /// Puts `closure` on the stack. It must capture no references.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn record<D, R, F: FnOnce(&Workspace, D) -> R + Copy>(&self, closure: F) -> Recorded<D, R> {
        unsafe fn run<D, R, F: FnOnce(&Workspace, D) -> R + Copy>(ws: &Workspace, seed: D) -> R {
            // SAFETY: by the caller's promise, the closure is on top.
            unsafe { ws.stack.pop(Lane::<F>::NEW)(ws, seed) }
        }
        if self.records() {
            self.stack.push(closure);
        }
        Recorded(run::<D, R, F>)
    }

    /// Hides the type of `pullback`.
    #[inline]
    pub fn erase<P: Pullback>(&self, pullback: P) -> Recorded<P::Seed, P::Inputs> {
        self.record(move |ws, seed| pullback.pull(ws, seed))
    }

    /// Leaves `action` for the enclosing [`Deferred`]: for rules that take a number of steps
    /// which only run time knows.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn defer(&self, action: impl FnOnce(&Workspace) + Copy) {
        if self.records() {
            self.stack.push(self.record(move |ws, ()| action(ws)));
        }
    }
}
