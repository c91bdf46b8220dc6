//! Changing the length of a sequence that owns its block.
//!
//! A vacated slot is left as it is. Whatever makes it part of the sequence again stores a shadow
//! there, and withdraws the adjoint in reverse, so nothing stale is ever read.

use std::marker::PhantomData;

use super::front::{Closed, Opened};
use super::routing::Prepared;
use super::slots::Shifted;
use crate::protocol::{Coerce, Pullback, Read, Wrote};
use crate::rules::iter::Source;
use crate::shadow::{At, Room, Seq, Shadow};
use crate::workspace::{Lane, Workspace};

/// The reverse of making room. If the elements moved to a larger block, both are on the stack.
#[derive(Clone, Copy)]
pub struct Grown<E>(bool, PhantomData<E>);

impl<E: Shadow> Grown<E> {
    #[cold]
    fn move_back(ws: &Workspace) {
        // SAFETY: pullbacks run newest first, so what `grow` pushed is on top.
        let (new, old) = unsafe { ws.stack.pop(Lane::<(Seq<E>, Seq<E>)>::NEW) };
        new.return_to(old, old.slots(), ws);
    }
}

impl<E: Shadow> Pullback for Grown<E> {
    type Seed = ();
    type Inputs = ();

    #[inline]
    fn pull(self, ws: &Workspace, (): ()) {
        if self.0 {
            Self::move_back(ws);
        }
    }
}

pub type Pushed<E> = Prepared<Grown<E>, Wrote<E>>;

/// How far a block may run ahead of its length on the strength of a hint.
const TRUSTED_CAPACITY: usize = 1024;

impl<E: Shadow> Seq<E> {
    /// This sequence, lengthened to `len`. The caller must write the new slots. `hint` is the
    /// length that it is likely to reach.
    #[inline]
    fn lengthened(self, len: usize, hint: usize, ws: &Workspace) -> (Self, Grown<E>) {
        if E::WORDS == 0 {
            (Self::CONSTANT, Grown(false, PhantomData))
        } else if !self.is_null() && len <= self.capacity(ws) {
            (Self::new(self.start, len), Grown(false, PhantomData))
        } else {
            self.grow(len, hint, ws)
        }
    }

    #[cold]
    fn grow(self, len: usize, hint: usize, ws: &Workspace) -> (Self, Grown<E>) {
        let capacity = len
            .max(2 * self.capacity(ws))
            .max(hint.min(TRUSTED_CAPACITY));
        self.move_to(Self::with_capacity(len, capacity, ws), ws)
    }

    /// This sequence, which owns a block, with a free slot before its first.
    #[inline]
    pub(super) fn with_room_before(self, ws: &Workspace) -> (Self, Grown<E>) {
        if self.room(ws).before > 0 {
            return (self, Grown(false, PhantomData));
        }
        std::hint::cold_path();
        // With room at both ends, pushing at each in turn does not move the elements every time.
        let len = self.slots();
        let new = Self::fresh(3 * len, ws).slice(len..2 * len);
        let room = Room {
            before: len,
            capacity: 2 * len,
        };
        new.set_room(room, ws);
        self.move_to(new, ws)
    }

    fn move_to(self, new: Self, ws: &Workspace) -> (Self, Grown<E>) {
        if !self.is_null() {
            new.copy_from(self, self.slots(), ws);
            if ws.records() {
                ws.stack.push((new, self));
            }
        }
        (new, Grown(!self.is_null(), PhantomData))
    }
}

/// The operations of a `Vec` that had `len` elements, once the value's own has succeeded.
impl<E: Shadow> At<Seq<E>> {
    /// Lengthens the sequence to `len`. The caller must write the new slots.
    #[inline]
    #[track_caller]
    pub fn lengthen(self, len: usize, hint: usize, ws: &Workspace) -> (Seq<E>, Grown<E>) {
        let (seq, grown) = self.get(ws).lengthened(len, hint, ws);
        self.set(seq, ws);
        (seq, grown)
    }

    /// Shortens the sequence to `len`, and returns it as it was.
    #[inline]
    pub fn shorten(self, len: usize, ws: &Workspace) -> Seq<E> {
        let seq = self.get(ws);
        if !seq.is_null() {
            self.set(Seq::new(seq.start, len), ws);
        }
        seq
    }

    #[inline]
    #[track_caller]
    pub fn push(self, len: usize, hint: usize, shadow: E, ws: &Workspace) -> Pushed<E> {
        let (seq, grown) = self.lengthen(len + 1, hint, ws);
        seq.at(len).set(shadow, ws);
        Prepared(grown, Wrote(seq.at(len)))
    }

    #[inline]
    pub fn pop(self, len: usize, ws: &Workspace) -> (E, Read<E>) {
        let slot = self
            .shorten(len.saturating_sub(1), ws)
            .at_some(len.checked_sub(1));
        (slot.get(ws), Read(slot))
    }

    #[inline]
    #[track_caller]
    pub fn insert(
        self,
        len: usize,
        index: usize,
        shadow: E,
        ws: &Workspace,
    ) -> Prepared<Opened<E>, Wrote<E>> {
        let (slot, opened) = self.open_gap(len, index, ws);
        slot.set(shadow, ws);
        Prepared(opened, Wrote(slot))
    }

    #[inline]
    pub fn remove(self, len: usize, index: usize, ws: &Workspace) -> (E, Removed<E>) {
        let slot = self.get(ws).at(index);
        let shadow = slot.get(ws);
        (
            shadow,
            Removed(slot, self.close_gap(len, index..index + 1, ws)),
        )
    }

    #[inline]
    pub fn swap_remove(
        self,
        len: usize,
        index: usize,
        ws: &Workspace,
    ) -> (E, Removed<E, Shifted<E>>) {
        let seq = self.shorten(len - 1, ws);
        let shadow = seq.at(index).get(ws);
        (
            shadow,
            Removed(seq.at(index), seq.shift(len - 1..len, index, ws)),
        )
    }

    /// Appends to the sequence inside a `Deferred`, by way of `fill`.
    #[inline]
    #[track_caller]
    pub fn append<Y>(
        self,
        len: usize,
        ws: &Workspace,
        fill: impl FnOnce(&mut Filling<E>) -> Y,
    ) -> Y {
        let mut filling = Filling {
            seq: self.get(ws),
            len,
            hint: 0,
        };
        let result = fill(&mut filling);
        if filling.len > len {
            self.set(filling.seq, ws);
        }
        result
    }
}

/// The reverse of taking an element out of its slot, and then filling the gap.
#[derive(Clone, Copy)]
pub struct Removed<E, P = Closed<E>>(At<E>, P);

impl<E: Shadow, P: Pullback<Seed = (), Inputs = ()>> Pullback for Removed<E, P> {
    type Seed = E::Cot;
    type Inputs = ();

    #[inline]
    fn pull(self, ws: &Workspace, seed: E::Cot) {
        self.1.pull(ws, ());
        self.0.deposit(seed, ws);
    }
}

/// A sequence that grows item by item, inside a `Deferred`.
pub struct Filling<E> {
    seq: Seq<E>,
    len: usize,
    hint: usize,
}

impl<E: Shadow> Filling<E> {
    /// An empty sequence that will reach at least `len` elements.
    #[inline]
    pub fn expecting(len: usize) -> Self {
        Self {
            seq: Seq::CONSTANT,
            len: 0,
            hint: len,
        }
    }

    /// Adds `count` slots, which the caller must write.
    #[inline]
    pub fn extend(&mut self, count: usize, ws: &Workspace) -> Seq<E> {
        let (seq, grown) = self.seq.lengthened(self.len + count, self.hint, ws);
        if grown.0 {
            ws.defer(move |ws| grown.pull(ws, ()));
        }
        (self.seq, self.len) = (seq, self.len + count);
        seq.slice(self.len - count..self.len)
    }

    #[inline]
    pub fn push(&mut self, source: impl Source<Shadow = E>, ws: &Workspace) {
        source.move_to(self.extend(1, ws).at(0), ws);
    }

    #[inline]
    pub fn push_converted(&mut self, source: impl Source<Shadow: Coerce<E>>, ws: &Workspace) {
        self.push(source.converted(), ws);
    }

    #[inline]
    pub fn finish(self) -> Seq<E> {
        self.seq
    }
}
