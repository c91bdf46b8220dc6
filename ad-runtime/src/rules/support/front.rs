//! Growing and shrinking a sequence at its front, which moves the block's header.
//!
//! The header takes the last word of the slot before the first. That word may be an adjoint, so the
//! reverse puts back what it held.

use super::growth::Grown;
use super::slots::Shifted;
use crate::protocol::{Pullback, Then};
use crate::shadow::{At, Room, Seq, Shadow};
use crate::workspace::{Address, Workspace};
use std::ops::Range;

/// The reverse of moving a header: its place, and the word that it covers.
#[derive(Clone, Copy)]
pub struct Covered(Address, f64);

impl Covered {
    pub const NOTHING: Self = Self(Address::NULL, 0.0);
}

impl Pullback for Covered {
    type Seed = ();
    type Inputs = ();

    #[inline]
    fn pull(self, ws: &Workspace, (): ()) {
        ws.arena.set(self.0, self.1);
    }
}

/// The reverse of [`At::close_gap`].
pub type Closed<E> = Then<Shifted<E>, Covered>;

/// The reverse of [`At::open_gap`].
pub type Opened<E> = Then<Then<Grown<E>, Covered>, Shifted<E>>;

impl<E: Shadow> At<Seq<E>> {
    #[inline]
    fn start_at(self, seq: Seq<E>, room: Room, ws: &Workspace) -> Covered {
        let header = seq.start.back(1);
        let covered = Covered(header, ws.arena.get(header));
        seq.set_room(room, ws);
        self.set(seq, ws);
        covered
    }

    /// Drops the slots in `gap` from a sequence of `len`, by moving the shorter side.
    #[inline]
    pub fn close_gap(self, len: usize, gap: Range<usize>, ws: &Workspace) -> Closed<E> {
        let seq = self.get(ws);
        // Moving the front leaves an element, so the start never comes to lie outside its block.
        if seq.is_null() || gap.start >= len - gap.end {
            self.shorten(len - gap.len(), ws);
            return Then(seq.shift(gap.end..len, gap.start, ws), Covered::NOTHING);
        }
        let (room, shifted) = (seq.room(ws), seq.shift(0..gap.start, gap.len(), ws));
        let room = Room {
            before: room.before + gap.len(),
            capacity: room.capacity - gap.len(),
        };
        let rest = Seq::new(seq.at(gap.len()).0, len - gap.len());
        Then(shifted, self.start_at(rest, room, ws))
    }

    /// Gives a sequence of `len` a slot at `index`, by moving the shorter side. The caller must
    /// write it.
    #[inline]
    #[track_caller]
    pub fn open_gap(self, len: usize, index: usize, ws: &Workspace) -> (At<E>, Opened<E>) {
        let seq = self.get(ws);
        if seq.is_null() || index >= len - index {
            let (seq, grown) = self.lengthen(len + 1, 0, ws);
            let shifted = seq.shift(index..len, index + 1, ws);
            return (seq.at(index), Then(Then(grown, Covered::NOTHING), shifted));
        }
        let (seq, grown) = seq.with_room_before(ws);
        let room = seq.room(ws);
        let room = Room {
            before: room.before - 1,
            capacity: room.capacity + 1,
        };
        ws.arena.set(seq.start.back(1), 0.0);
        let seq = Seq::new(seq.start.back(E::WORDS), len + 1);
        let covered = self.start_at(seq, room, ws);
        let shifted = seq.shift(1..index + 1, 0, ws);
        (seq.at(index), Then(Then(grown, covered), shifted))
    }
}
