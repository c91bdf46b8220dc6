//! The place `v[a..b]`, which gets a slot only if a `&mut` must point to it.

use super::{Advance, Held, Project, Spot, Stay, Writable};
use crate::shadow::{At, Mut, Seq, Shadow};
use crate::workspace::Workspace;

/// Part of a sequence that lies in the arena.
#[derive(Clone, Copy)]
pub struct Subslice<E>(pub(in crate::protocol) Seq<E>);

impl<E: Shadow> Spot for Subslice<E> {
    type Cot = ();
    type Shadow = Seq<E>;
    type Read = Stay<()>;
    type Receiver = Mut<Seq<E>>;

    #[inline]
    fn read(self, _: &Workspace) -> (Seq<E>, Stay<()>) {
        (self.0, Stay::NEW)
    }

    #[inline]
    fn receiver(self, ws: &Workspace) -> Mut<Seq<E>> {
        self.slot(ws).borrow()
    }
}

impl<E: Shadow> Writable for Subslice<E> {
    #[inline]
    fn slot(self, ws: &Workspace) -> At<Seq<E>> {
        match self.0.is_null() {
            true => At::CONSTANT,
            false => At::holding(self.0, ws),
        }
    }
}

/// A part of a [`Seq`], as a part of a place that can be written.
pub trait InPlace {
    type Spot: Spot<Cot = ()>;

    fn in_place(self) -> Self::Spot;
}

impl<E: Shadow> InPlace for At<E> {
    type Spot = Self;

    #[inline]
    fn in_place(self) -> Self {
        self
    }
}

impl<E: Shadow> InPlace for Held<Seq<E>> {
    type Spot = Subslice<E>;

    #[inline]
    fn in_place(self) -> Subslice<E> {
        Subslice(self.0)
    }
}

impl<K, E: Shadow> Advance<K> for Subslice<E>
where
    Seq<E>: Project<K, Step = Stay<()>, Part: InPlace>,
{
    type Part = <<Seq<E> as Project<K>>::Part as InPlace>::Spot;
    type Step = Stay<()>;
    type Through = <Seq<E> as Project<K>>::Through;

    #[inline]
    fn advance(self, key: K, ws: &Workspace) -> (Self::Part, Stay<()>) {
        (self.0.project(key, ws).0.in_place(), Stay::NEW)
    }
}
