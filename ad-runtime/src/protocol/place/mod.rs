//! Following a place expression or a pattern, such as `a.b[i].c`, through shadows.
//!
//! A [`Path`] starts at a variable and takes one *key* for each field, subscript or `*`. It stands
//! on a [`Spot`]: a shadow held by value, or a slot in the arena. It remembers its [`Step`]s, so
//! that the reverse pass can reach the same part of the variable's cotangent in place.

mod binding;
mod detach;
pub(super) mod entries;
pub(super) mod field;
mod generic;
pub(super) mod subscript;
mod subslice;

pub use binding::*;
pub use detach::*;
pub use entries::*;
pub use field::*;
pub use generic::*;
pub use subscript::*;
pub use subslice::Subslice;

use std::marker::PhantomData;

use super::convert::Coerce;
use super::pullback::{Pullback, Tally, only_computes};
use crate::number::Cotangent;
use crate::shadow::{Answer, At, Boxed, Cot, Fixed, Inert, Lasting, Mut, No, Shadow, Value, Yes};
use crate::workspace::Workspace;

/// The reverse of taking a part.
pub trait Step: Copy + 'static {
    type Outer: Cotangent;
    type Inner: Cotangent;
    /// Whether it may run a pullback that gives `Outer` a cotangent.
    const PULLS_OUTWARDS: bool = false;

    /// Lets `action` add to the part's cotangent.
    fn within(self, ws: &Workspace, outer: &mut Self::Outer, action: impl FnOnce(&mut Self::Inner));

    /// As [`Pullback::tally`].
    fn tally(tally: Tally) -> Tally;
}

/// A step that stays on the same cotangent.
#[derive(Clone, Copy)]
pub struct Stay<C>(PhantomData<C>);

impl<C> Stay<C> {
    pub const NEW: Self = Self(PhantomData);
}

impl<C: Cotangent> Step for Stay<C> {
    type Outer = C;
    type Inner = C;
    only_computes!();

    #[inline]
    fn within(self, _: &Workspace, outer: &mut C, action: impl FnOnce(&mut C)) {
        action(outer);
    }
}

/// A step made of a pullback: the part was computed, rather than found in the cotangent.
#[derive(Clone, Copy)]
pub struct Computed<P>(pub P);

impl<P: Pullback> Step for Computed<P> {
    type Outer = P::Inputs;
    type Inner = P::Seed;
    const PULLS_OUTWARDS: bool = size_of::<P::Inputs>() > 0;
    only_computes!(P);

    #[inline]
    fn within(self, ws: &Workspace, outer: &mut P::Inputs, action: impl FnOnce(&mut P::Seed)) {
        let mut seed = P::Seed::ZERO;
        action(&mut seed);
        outer.accumulate(self.0.pull(ws, seed));
    }
}

#[derive(Clone, Copy)]
pub struct Steps<A, B>(A, B);

impl<A: Step, B: Step<Outer = A::Inner>> Step for Steps<A, B> {
    type Outer = A::Outer;
    type Inner = B::Inner;
    const PULLS_OUTWARDS: bool = A::PULLS_OUTWARDS || B::PULLS_OUTWARDS;
    only_computes!(A, B);

    #[inline]
    fn within(self, ws: &Workspace, outer: &mut A::Outer, action: impl FnOnce(&mut B::Inner)) {
        self.0
            .within(ws, outer, |middle| self.1.within(ws, middle, action));
    }
}

/// The reverse of a read or a borrow: adds `seed` to the root's cotangent or to the arena.
#[inline]
pub fn pull_into<S: Step>(steps: S, ws: &Workspace, root: &mut S::Outer, seed: S::Inner) {
    steps.within(ws, root, |inner| inner.accumulate(seed));
}

/// A shadow held by value.
#[derive(Clone, Copy)]
pub struct Held<S>(pub S);

pub trait Spot: Copy {
    /// The cotangent that a step to this spot ends on: `()` in the arena.
    type Cot: Cotangent;
    type Shadow: Shadow;
    type Read: Step<Outer = Self::Cot, Inner = Cot<Self::Shadow>>;
    /// The shadow for a receiver, whose twin may want to read it or to change it.
    type Receiver: Shadow<Cot = Self::Cot>;

    fn read(self, ws: &Workspace) -> (Self::Shadow, Self::Read);
    fn receiver(self, ws: &Workspace) -> Self::Receiver;
}

impl<S: Shadow> Spot for Held<S> {
    type Cot = S::Cot;
    type Shadow = S;
    type Read = Stay<S::Cot>;
    type Receiver = S;

    #[inline]
    fn read(self, _: &Workspace) -> (S, Self::Read) {
        (self.0, Stay::NEW)
    }

    #[inline]
    fn receiver(self, _: &Workspace) -> S {
        self.0
    }
}

impl<S: Shadow> Spot for At<S> {
    type Cot = ();
    type Shadow = S;
    type Read = Computed<super::convert::Read<S>>;
    type Receiver = Mut<S>;

    #[inline]
    fn read(self, ws: &Workspace) -> (S, Self::Read) {
        (self.get(ws), Computed(super::convert::Read(self)))
    }

    #[inline]
    fn receiver(self, _: &Workspace) -> Mut<S> {
        self.borrow()
    }
}

/// A spot that can be written or borrowed mutably.
#[diagnostic::on_unimplemented(
    message = "this differentiated value cannot be changed in place here",
    note = "bind it with `let mut` first; an `IndexMut` impl needs `#[differentiate]`"
)]
pub trait Writable: Spot<Cot = ()> {
    fn slot(self, ws: &Workspace) -> At<Self::Shadow>;
}

impl<S: Shadow> Writable for At<S> {
    #[inline]
    fn slot(self, _: &Workspace) -> Self {
        self
    }
}

impl<L: Lasting> Writable for Held<Fixed<L>> {
    #[inline]
    fn slot(self, _: &Workspace) -> At<Fixed<L>> {
        At::CONSTANT
    }
}

/// Taking the part that `K` names, from a shadow held by value.
#[diagnostic::on_unimplemented(
    message = "this part of a differentiated value has no derivative",
    note = "derive `Differentiable` for its type; an `Index` or `Deref` impl needs \
            `#[differentiate]`"
)]
pub trait Project<K>: Shadow {
    type Part: Spot;
    type Step: Step<Outer = Self::Cot, Inner = <Self::Part as Spot>::Cot>;
    /// Whether it went through a `&mut`, which makes a pattern bind by mutable reference.
    type Through: Answer;

    fn project(self, key: K, ws: &Workspace) -> (Self::Part, Self::Step);
}

/// Taking the part that `K` names, from a shadow in the arena.
#[diagnostic::on_unimplemented(
    message = "this part of a differentiated value has no derivative",
    note = "derive `Differentiable` for its type; an `Index` or `Deref` impl needs \
            `#[differentiate]`"
)]
pub trait Locate<K>: Shadow {
    type Part: Spot;
    type Step: Step<Outer = (), Inner = <Self::Part as Spot>::Cot>;
    type Through: Answer;

    fn locate(slot: At<Self>, key: K, ws: &Workspace) -> (Self::Part, Self::Step);
}

/// [`Project`] or [`Locate`], whichever suits the spot.
pub trait Advance<K>: Spot {
    type Part: Spot;
    type Step: Step<Outer = Self::Cot, Inner = <Self::Part as Spot>::Cot>;
    type Through: Answer;

    fn advance(self, key: K, ws: &Workspace) -> (Self::Part, Self::Step);
}

impl<K, S: Project<K>> Advance<K> for Held<S> {
    type Part = S::Part;
    type Step = S::Step;
    type Through = S::Through;

    #[inline]
    fn advance(self, key: K, ws: &Workspace) -> (S::Part, S::Step) {
        self.0.project(key, ws)
    }
}

impl<K, S: Locate<K>> Advance<K> for At<S> {
    type Part = S::Part;
    type Step = S::Step;
    type Through = S::Through;

    #[inline]
    fn advance(self, key: K, ws: &Workspace) -> (S::Part, S::Step) {
        S::locate(self, key, ws)
    }
}

/// Implements `Project` or `Locate` for a part that needs nothing in the reverse pass.
macro_rules! simple_step {
    (Project [$($generics:tt)*] $shadow:ty, $key:ty => $part:ty, $through:ty,
     |$this:ident, $k:pat_param, $ws:pat_param| $body:expr) => {
        impl<$($generics)*> $crate::protocol::Project<$key> for $shadow {
            type Part = $part;
            type Step = $crate::protocol::Stay<$crate::shadow::Cot<Self>>;
            type Through = $through;

            #[inline]
            fn project(self, $k: $key, $ws: &$crate::workspace::Workspace) -> ($part, Self::Step) {
                let $this = self;
                ($body, $crate::protocol::Stay::NEW)
            }
        }
    };
    (Locate [$($generics:tt)*] $shadow:ty, $key:ty => $part:ty, $through:ty,
     |$slot:ident, $k:pat_param, $ws:pat_param| $body:expr) => {
        impl<$($generics)*> $crate::protocol::Locate<$key> for $shadow {
            type Part = $part;
            type Step = $crate::protocol::Stay<()>;
            type Through = $through;

            #[inline]
            fn locate(
                $slot: $crate::shadow::At<Self>,
                $k: $key,
                $ws: &$crate::workspace::Workspace,
            ) -> ($part, Self::Step) {
                ($body, $crate::protocol::Stay::NEW)
            }
        }
    };
}
pub(crate) use simple_step;

simple_step!(
    Project [K, L: Lasting] Fixed<L>, K => Held<Inert>, No, |_this, _, _| Held(Inert::CONSTANT)
);
simple_step!(
    Locate [K, L: Lasting] Fixed<L>, K => Held<Inert>, No, |_slot, _, _| Held(Inert::CONSTANT)
);

/// The key of `*`. On anything but a pointer it does nothing, since `&T` has the shadow of `T`.
pub struct Star;

simple_step!(Project [S: Value] S, Star => Held<S>, No, |this, _, _| Held(this));
simple_step!(Locate [S: Value] S, Star => At<S>, No, |slot, _, _| slot);
simple_step!(Project [S: Shadow] At<S>, Star => At<S>, No, |this, _, _| this);
simple_step!(Project [S: Shadow] Mut<S>, Star => At<S>, No, |this, _, _| this.place());
simple_step!(Locate [S: Shadow] Mut<S>, Star => At<S>, No, |slot, _, ws| slot.get(ws).place());
simple_step!(Project [S: Shadow] Boxed<S>, Star => At<S>, No, |this, _, _| this.place());
simple_step!(Locate [S: Shadow] Boxed<S>, Star => At<S>, No, |slot, _, ws| slot.open(ws));

/// A key that passes through pointers, as fields and subscripts do.
pub trait AutoDeref {}

macro_rules! through_pointer {
    ($($pointer:ident $through:ty),*) => {$(
        impl<K: AutoDeref, S: Locate<K>> Project<K> for $pointer<S> {
            type Part = S::Part;
            type Step = S::Step;
            type Through = <$through as Answer>::Or<S::Through>;

            #[inline]
            fn project(self, key: K, ws: &Workspace) -> (S::Part, S::Step) {
                S::locate(self.place(), key, ws)
            }
        }

        impl<K: AutoDeref, S: Locate<K>> Locate<K> for $pointer<S> {
            type Part = S::Part;
            type Step = S::Step;
            type Through = <$through as Answer>::Or<S::Through>;

            #[inline]
            fn locate(slot: At<Self>, key: K, ws: &Workspace) -> (S::Part, S::Step) {
                S::locate(<Self as Locate<Star>>::locate(slot, Star, ws).0, key, ws)
            }
        }
    )*};
}
through_pointer!(Mut Yes, Boxed No);

/// `B` says whether a pattern that ends here binds by mutable reference.
#[derive(Clone, Copy)]
pub struct Path<W, P, B>(W, P, PhantomData<B>);

impl<W, P, B> Path<W, P, B> {
    #[inline]
    pub(in crate::protocol) fn spot(self) -> P {
        self.1
    }
}

#[inline]
pub fn root<P: Spot>(spot: P) -> Path<Stay<P::Cot>, P, No> {
    Path(Stay::NEW, spot, PhantomData)
}

type Extended<W, P, B, K> = Path<Steps<W, <P as Advance<K>>::Step>, <P as Advance<K>>::Part, B>;

#[inline]
pub fn step<W, P: Advance<K>, B: Answer, K>(
    path: Path<W, P, B>,
    key: K,
    ws: &Workspace,
) -> Extended<W, P, B::Or<P::Through>, K> {
    let (part, step) = path.1.advance(key, ws);
    Path(Steps(path.0, step), part, PhantomData)
}

#[inline]
pub fn star<W, P: Advance<Star>, B>(
    path: Path<W, P, B>,
    ws: &Workspace,
) -> Extended<W, P, No, Star> {
    let (part, step) = path.1.advance(Star, ws);
    Path(Steps(path.0, step), part, PhantomData)
}

/// Ends a path with a copy, a move or a shared borrow.
#[inline]
pub fn read<W, P: Spot, B>(path: Path<W, P, B>, ws: &Workspace) -> (P::Shadow, Steps<W, P::Read>) {
    let (shadow, step) = path.1.read(ws);
    (shadow, Steps(path.0, step))
}

/// Ends a path with a method call.
#[inline]
pub fn receiver<W, P: Spot, B>(path: Path<W, P, B>, ws: &Workspace) -> (P::Receiver, W) {
    (path.1.receiver(ws), path.0)
}

/// Ends a path with `&mut`.
#[inline]
pub fn borrow<W, P: Writable, B>(path: Path<W, P, B>, ws: &Workspace) -> (Mut<P::Shadow>, W) {
    (path.1.slot(ws).borrow(), path.0)
}

/// Ends a path with an update, which reads the slot and then writes it.
#[inline]
pub fn slot<W, P: Writable, B>(path: Path<W, P, B>, ws: &Workspace) -> (At<P::Shadow>, W) {
    (path.1.slot(ws), path.0)
}

/// Ends a path with an assignment.
#[inline]
#[track_caller]
pub fn write<W, P: Writable, B, S: Coerce<P::Shadow>>(
    path: Path<W, P, B>,
    shadow: S,
    ws: &Workspace,
) -> Assigned<W, P::Shadow, S::Back> {
    let (shadow, back) = shadow.coerce(ws);
    let slot = path.1.slot(ws);
    slot.set(shadow, ws);
    Assigned(path.0, slot, back)
}

#[derive(Clone, Copy)]
pub struct Assigned<W, S, C>(W, At<S>, C);

impl<W: Step, S: Shadow, C: Pullback<Seed = S::Cot>> Pullback for Assigned<W, S, C> {
    type Seed = ();
    type Inputs = C::Inputs;

    #[inline]
    fn pull(self, ws: &Workspace, (): ()) -> C::Inputs {
        let inputs = self.2.pull(ws, self.1.withdraw(ws));
        let mut root = W::Outer::ZERO;
        self.0.within(ws, &mut root, |_| {});
        inputs
    }
}
