//! Where the shadow of an item comes from, and so where its cotangent goes.

use std::marker::PhantomData;

use crate::rules::clone::{Duplicated, duplicate};
use crate::rules::support::*;

/// A small locator of an item's shadow. An item that is skipped is never read, and costs nothing.
pub trait Source: Copy + 'static {
    type Shadow: Shadow;
    type Back: Pullback<Seed = Cot<Self::Shadow>, Inputs = ()>;
    /// What must enclose the pulling of an item.
    type Region: Region;
    /// The reverse of reading no item.
    const IDLE: Self::Back;

    fn read(self, ws: &Workspace) -> (Self::Shadow, Self::Back);

    /// Writes the item's shadow to `slot`, inside a `Deferred`.
    #[inline]
    fn move_to(self, slot: At<Self::Shadow>, ws: &Workspace) {
        let (shadow, back) = self.read(ws);
        slot.set(shadow.with_lasting(false), ws);
        ws.defer(move |ws| back.pull(ws, slot.withdraw(ws)));
    }

    /// Writes the item's shadow to a fresh slot, inside a `Deferred`.
    #[inline]
    fn spill(self, ws: &Workspace) -> At<Self::Shadow> {
        let slot = At::fresh(ws);
        self.move_to(slot, ws);
        slot
    }

    #[inline]
    fn converted<T>(self) -> Converted<Self, T> {
        Converted(self, PhantomData)
    }
}

/// A `Deferred`, or nothing for a stream that runs no closures.
pub trait Region: Pullback<Seed = (), Inputs = ()> {
    const DEFERS: bool;
    type Or<R: Region>: Region;

    fn open(ws: &Workspace) -> Self;
}

impl Region for Same<()> {
    const DEFERS: bool = false;
    type Or<R: Region> = R;

    #[inline]
    fn open(_: &Workspace) -> Self {
        Self::NEW
    }
}

impl Region for Deferred {
    const DEFERS: bool = true;
    type Or<R: Region> = Self;

    #[inline]
    fn open(ws: &Workspace) -> Self {
        Self::begin(ws)
    }
}

/// The reverse of pulling one item.
#[derive(Clone, Copy)]
pub struct Pulled<S: Source>(S::Region, S::Back);

impl<S: Source> Pulled<S> {
    /// Runs `pull`, which may pass over any number of items, and reads the one that it returns.
    #[inline]
    pub fn by<V>(
        ws: &Workspace,
        pull: impl FnOnce() -> Option<(V, S)>,
    ) -> (Option<V>, S::Shadow, Self) {
        let region = S::Region::open(ws);
        match pull() {
            Some((value, source)) => {
                let (shadow, back) = source.read(ws);
                (Some(value), shadow, Self(region, back))
            }
            None => (None, Shadow::CONSTANT, Self(region, S::IDLE)),
        }
    }
}

impl<S: Source> Pullback for Pulled<S> {
    type Seed = Cot<S::Shadow>;
    type Inputs = ();

    #[inline]
    fn pull(self, ws: &Workspace, seed: Self::Seed) {
        self.1.pull(ws, seed);
        self.0.pull(ws, ());
    }
}

/// A slot in the arena, which does not change while the iterator lives.
#[derive(Clone, Copy)]
pub struct Slot<E>(pub At<E>);

impl<E: Shadow> Source for Slot<E> {
    type Shadow = E;
    type Back = Read<E>;
    type Region = Same<()>;
    const IDLE: Read<E> = Read(At::CONSTANT);

    #[inline]
    fn read(self, ws: &Workspace) -> (E, Read<E>) {
        (self.0.get(ws), Read(self.0))
    }
}

/// The shadow itself, for one with no by-value cotangent: a pointer, a slice or a constant.
#[derive(Clone, Copy)]
pub struct Given<S>(pub S);

impl<S: Shadow<Cot = ()>> Source for Given<S> {
    type Shadow = S;
    type Back = Same<()>;
    type Region = Same<()>;
    const IDLE: Same<()> = Same::NEW;

    #[inline]
    fn read(self, _: &Workspace) -> (S, Same<()>) {
        (self.0, Same::NEW)
    }
}

/// A `&mut` to part of a sequence, which gets the slot that it points to when it is read.
#[derive(Clone, Copy)]
pub struct PartMut<E>(pub Seq<E>);

impl<E: Shadow> Source for PartMut<E> {
    type Shadow = Mut<Seq<E>>;
    type Back = Same<()>;
    type Region = Same<()>;
    const IDLE: Same<()> = Same::NEW;

    #[inline]
    fn read(self, ws: &Workspace) -> (Self::Shadow, Same<()>) {
        (self.0.part_mut(0..self.0.slots(), ws), Same::NEW)
    }
}

/// A source in a stream that defers pullbacks as its items are pulled.
#[derive(Clone, Copy)]
pub struct Late<S>(pub S);

impl<S: Source> Source for Late<S> {
    type Shadow = S::Shadow;
    type Back = S::Back;
    type Region = Deferred;
    const IDLE: S::Back = S::IDLE;

    #[inline]
    fn read(self, ws: &Workspace) -> (S::Shadow, S::Back) {
        self.0.read(ws)
    }
}

/// The reverse of reading a pair of sources.
#[derive(Clone, Copy)]
pub struct Pair<A, B>(A, B);

impl<A: Pullback<Inputs = ()>, B: Pullback<Inputs = ()>> Pullback for Pair<A, B> {
    type Seed = (A::Seed, B::Seed);
    type Inputs = ();

    #[inline]
    fn pull(self, ws: &Workspace, (first, second): Self::Seed) {
        self.1.pull(ws, second);
        self.0.pull(ws, first);
    }
}

impl<A: Source, B: Source> Source for (A, B) {
    type Shadow = (A::Shadow, B::Shadow);
    type Back = Pair<A::Back, B::Back>;
    type Region = <A::Region as Region>::Or<B::Region>;
    const IDLE: Self::Back = Pair(A::IDLE, B::IDLE);

    #[inline]
    fn read(self, ws: &Workspace) -> (Self::Shadow, Self::Back) {
        let (first, second) = (self.0.read(ws), self.1.read(ws));
        ((first.0, second.0), Pair(first.1, second.1))
    }
}

/// An item of either half of a `chain`.
#[derive(Clone, Copy)]
pub enum Either<A, B> {
    Left(A),
    Right(B),
}

impl<A: Pullback, B: Pullback<Seed = A::Seed, Inputs = A::Inputs>> Pullback for Either<A, B> {
    type Seed = A::Seed;
    type Inputs = A::Inputs;

    #[inline]
    fn pull(self, ws: &Workspace, seed: A::Seed) -> A::Inputs {
        match self {
            Self::Left(pullback) => pullback.pull(ws, seed),
            Self::Right(pullback) => pullback.pull(ws, seed),
        }
    }
}

impl<A: Source<Shadow = J>, B: Source, J: Join<B::Shadow>> Source for Either<A, B> {
    type Shadow = J::Joined;
    type Back = Option<Either<Then<A::Back, J::Left>, Then<B::Back, J::Right>>>;
    type Region = <A::Region as Region>::Or<B::Region>;
    const IDLE: Self::Back = None;

    #[inline]
    fn read(self, ws: &Workspace) -> (J::Joined, Self::Back) {
        match self {
            Self::Left(source) => {
                let (shadow, read) = source.read(ws);
                let (shadow, joined) = shadow.left(ws);
                (shadow, Some(Either::Left(Then(read, joined))))
            }
            Self::Right(source) => {
                let (shadow, read) = source.read(ws);
                let (shadow, joined) = J::right(shadow, ws);
                (shadow, Some(Either::Right(Then(read, joined))))
            }
        }
    }
}

/// A source whose shadow is converted to `T`.
pub struct Converted<S, T>(S, PhantomData<T>);

impl<S: Copy, T> Clone for Converted<S, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Copy, T> Copy for Converted<S, T> {}

impl<S: Source<Shadow: Coerce<T>>, T: Shadow> Source for Converted<S, T> {
    type Shadow = T;
    type Back = Then<S::Back, Option<<S::Shadow as Coerce<T>>::Back>>;
    type Region = S::Region;
    const IDLE: Self::Back = Then(S::IDLE, None);

    #[inline]
    fn read(self, ws: &Workspace) -> (T, Self::Back) {
        let (shadow, read) = self.0.read(ws);
        let (shadow, converted) = shadow.coerce(ws);
        (shadow, Then(read, Some(converted)))
    }
}

/// A copy of the item's bits.
#[derive(Clone, Copy)]
pub struct CopyOf<S>(pub S);

impl<S: Source> Source for CopyOf<S> {
    type Shadow = S::Shadow;
    type Back = S::Back;
    type Region = S::Region;
    const IDLE: S::Back = S::IDLE;

    #[inline]
    fn read(self, ws: &Workspace) -> (S::Shadow, S::Back) {
        let (shadow, back) = self.0.read(ws);
        (shadow.with_lasting(false), back)
    }
}

#[derive(Clone, Copy)]
pub struct CloneOf<S>(pub S, pub Sharing);

impl<S: Source> Source for CloneOf<S> {
    type Shadow = S::Shadow;
    type Back = Then<S::Back, Duplicated<S::Shadow>>;
    type Region = S::Region;
    const IDLE: Self::Back = Then(S::IDLE, Prepared(None, Same::NEW));

    #[inline]
    fn read(self, ws: &Workspace) -> (S::Shadow, Self::Back) {
        let (shadow, read) = self.0.read(ws);
        let (copy, duplicated) = duplicate(shadow, self.1, ws);
        (copy, Then(read, duplicated))
    }
}
