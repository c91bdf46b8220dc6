//! The shadow of a `Vec` or slice.

use std::marker::PhantomData;
use std::ops::Range;

use super::pointer::written_into_constant;
use super::{Answer, At, Concrete, Shadow, Sharing, Value, no_cotangent};
use crate::inlined;
use crate::rare::rarely;
use crate::workspace::{Address, Workspace};

/// A run of slots in the arena, one for each element.
///
/// A null `Seq` stands for a constant of any length. Any other has exactly the value's length.
/// The word before an owned block holds its [`Room`].
#[derive(Clone, Copy)]
pub struct Seq<E> {
    pub start: Address,
    /// Twice the length, plus one if the elements are [lasting](super::Lasting).
    len_and_lasting: usize,
    element: PhantomData<fn() -> E>,
}

/// How many slots a block has before its first element, and from that on.
#[derive(Clone, Copy)]
pub struct Room {
    pub before: usize,
    pub capacity: usize,
}

/// The bits of a header that hold the capacity. The rest, but for the one that marks an address,
/// count as much of the room before as they can.
const CAPACITY_BITS: u32 = 40;
const MOST_BEFORE: usize = (1 << (63 - CAPACITY_BITS)) - 1;

impl<E: Shadow> Seq<E> {
    #[inline]
    pub const fn new(start: Address, len: usize) -> Self {
        Self {
            start,
            len_and_lasting: len << 1,
            element: PhantomData,
        }
    }

    /// A new block of `len` constants.
    #[inline]
    pub fn fresh(len: usize, ws: &Workspace) -> Self {
        Self::with_capacity(len, len, ws)
    }

    #[inline]
    pub fn with_capacity(len: usize, capacity: usize, ws: &Workspace) -> Self {
        if E::WORDS == 0 {
            return Self::CONSTANT;
        }
        let header = ws
            .arena
            .allocate(capacity.saturating_mul(E::WORDS).saturating_add(1));
        ws.arena.set_count(header, capacity);
        Self::new(header.offset(1), len)
    }

    /// The capacity of the block that this owns.
    #[inline]
    pub fn capacity(self, ws: &Workspace) -> usize {
        if self.is_null() {
            0
        } else {
            self.room(ws).capacity
        }
    }

    /// This must own a block.
    #[inline]
    pub fn room(self, ws: &Workspace) -> Room {
        let header = ws.arena.get(self.start.back(1)).to_bits();
        Room {
            before: (header >> CAPACITY_BITS) as usize,
            capacity: (header & ((1 << CAPACITY_BITS) - 1)) as usize,
        }
    }

    #[inline]
    pub fn set_room(self, room: Room, ws: &Workspace) {
        let before = room.before.min(MOST_BEFORE) as u64;
        let header = before << CAPACITY_BITS | room.capacity as u64;
        ws.arena.set(self.start.back(1), f64::from_bits(header));
    }

    #[inline]
    pub fn is_null(self) -> bool {
        self.start.is_null()
    }

    /// How many slots there are: the value's length, unless this is null.
    #[inline]
    pub fn slots(self) -> usize {
        self.len_and_lasting >> 1
    }

    #[inline]
    pub fn is_lasting(self) -> bool {
        self.len_and_lasting & 1 == 1
    }

    #[inline]
    pub fn at(self, index: usize) -> At<E> {
        At::new(self.start.offset(index.wrapping_mul(E::WORDS)))
    }

    /// The shadow of an element. That of a constant lasts as long as the sequence does.
    #[inline]
    pub fn get(self, index: usize, ws: &Workspace) -> E {
        if self.is_null() {
            E::CONSTANT.with_lasting(self.is_lasting())
        } else {
            self.at(index).get(ws)
        }
    }

    #[inline]
    #[must_use]
    pub fn slice(self, range: Range<usize>) -> Self {
        Self::new(self.at(range.start).0, range.len()).with_lasting(self.is_lasting())
    }

    /// Copies the shadows of `source`'s first `len` elements here, without duplicating what they
    /// own. The reverse is [`return_to`](Self::return_to).
    #[inline]
    pub fn copy_from(self, source: Self, len: usize, ws: &Workspace) {
        if !E::HAS_DATA {
            return;
        }
        if E::IS_REAL
            && !ws.records()
            && let Some(from) = ws.arena.window(source.start, len * E::WORDS)
            && let Some(to) = ws.arena.window(self.start, len * E::WORDS)
        {
            // No word is an adjoint, which lets the loop vectorise.
            return to
                .iter()
                .zip(from)
                .for_each(|(to, from)| to.set(from.get()));
        }
        (0..len).for_each(|index| self.at(index).set(source.at(index).get(ws), ws));
    }

    /// Moves the adjoints of the first `len` elements to `source`, which must not overlap them.
    #[inline]
    pub fn return_to(self, source: Self, len: usize, ws: &Workspace) {
        if E::HAS_DATA {
            (0..len).for_each(|index| source.at(index).deposit(self.at(index).withdraw(ws), ws));
            return;
        }
        // Every word is an adjoint, which lets the loop vectorise.
        let words = len * E::WORDS;
        match (
            ws.arena.window(self.start, words),
            ws.arena.window(source.start, words),
        ) {
            (Some(from), Some(to)) => {
                for index in 0..words {
                    to[index].set(to[index].get() + inlined::take(&from[index]));
                }
            }
            (Some(from), None) => from.iter().for_each(|from| from.set(0.0)),
            (None, _) => {}
        }
    }
}

impl<E: Shadow> At<Seq<E>> {
    /// The sequence here, ready to be written: a constant one, of `len` elements, gets its slots.
    #[inline]
    pub fn open(self, len: usize, ws: &Workspace) -> Seq<E> {
        let seq = self.get(ws);
        if seq.is_null() && !self.0.is_null() {
            // A result would come back through memory, which the usual path would then use too.
            rarely(move || self.set(Seq::fresh(len, ws), ws));
            return self.get(ws);
        }
        seq
    }

    /// As [`open`](Self::open), for a caller that is certain to write.
    #[inline]
    #[track_caller]
    pub fn open_to_write(self, len: usize, ws: &Workspace) -> Seq<E> {
        if E::WORDS > 0 && self.0.is_null() {
            written_into_constant();
        }
        self.open(len, ws)
    }
}

impl<E: Shadow> Shadow for Seq<E> {
    type Cot = ();
    type Activity = E::Activity;
    const CONSTANT: Self = Self::new(Address::NULL, 0);
    const WORDS: usize = 2 * E::Activity::YES as usize;
    const LENDS_MUTABLY: bool = E::LENDS_MUTABLY;
    no_cotangent!();

    #[inline]
    fn load(ws: &Workspace, at: Address) -> Self {
        let Some([start, len]) = ws.arena.slot(at, Self::WORDS) else {
            return Self::CONSTANT;
        };
        Self {
            start: Address::stored_in(start.get()),
            len_and_lasting: len.get().to_bits() as usize,
            element: PhantomData,
        }
    }

    #[inline]
    fn store(self, ws: &Workspace, at: Address) {
        if E::Activity::YES {
            ws.arena.set_address(at, self.start);
            ws.arena.set_count(at.offset(1), self.len_and_lasting);
        }
    }

    fn duplicate(self, sharing: Sharing, ws: &Workspace) -> Self {
        if self.is_null() {
            return Self::CONSTANT;
        } else if sharing.is_everything() {
            return self;
        }
        let (copy, sharing) = (Self::fresh(self.slots(), ws), sharing.part(0));
        if E::HAS_DATA {
            for index in 0..self.slots() {
                copy.at(index)
                    .set(self.at(index).get(ws).duplicate(sharing, ws), ws);
            }
        }
        ws.defer(move |ws| copy.return_to(self, self.slots(), ws));
        copy
    }

    #[inline]
    fn with_lasting(mut self, lasting: bool) -> Self {
        self.len_and_lasting = self.len_and_lasting & !1 | usize::from(lasting);
        self
    }
}

impl<E: Shadow> Value for Seq<E> {}
impl<E: Shadow> Concrete for Seq<E> {}
