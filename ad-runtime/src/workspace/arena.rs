//! The adjoints of everything that is reached through a pointer, and the shadows stored there.

use std::cell::Cell;

use super::buffer::{Buffer, Use};

/// The index of a word in the arena, or null: the place of a constant, which has no adjoint.
///
/// Null is far beyond any arena and stays so when offset, so one bounds check also tests for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address(usize);

impl Address {
    pub const NULL: Self = Self(1 << (usize::BITS - 1));

    #[inline]
    pub fn is_null(self) -> bool {
        self.0 >= Self::NULL.0
    }

    #[inline]
    #[must_use]
    pub fn offset(self, words: usize) -> Self {
        Self(self.0.wrapping_add(words))
    }

    /// The address `words` before this one, which must lie in the same allocation.
    #[inline]
    #[must_use]
    pub fn back(self, words: usize) -> Self {
        Self(self.0.wrapping_sub(words))
    }
}

/// Neighbouring words of the arena, which one test of their address has made available.
pub type Slot = [Cell<f64>];

/// Words that start at zero. A word of zero bits reads as `0.0`, as `0` and as [`Address::NULL`],
/// so fresh memory holds the shadow of a constant. Reading at null gives zero, and writing there
/// does nothing.
pub struct Arena {
    buffer: Buffer,
    len: Cell<usize>,
}

impl Arena {
    #[inline]
    pub(super) fn new() -> Self {
        Self {
            buffer: Buffer::new(Use::Arena),
            len: Cell::new(0),
        }
    }

    /// How many words have been allocated.
    #[inline]
    pub fn used(&self) -> usize {
        self.len.get()
    }

    /// Where the next allocation will start.
    #[inline]
    pub fn end(&self) -> Address {
        Address(self.len.get())
    }

    #[inline]
    pub fn allocate(&self, words: usize) -> Address {
        let start = self.len.get();
        if words > self.buffer.capacity() - start {
            self.grow(words);
        }
        // SAFETY: the buffer has room for `words` more.
        unsafe { self.buffer.start().add(start).write_bytes(0, words) };
        self.len.set(start + words);
        Address(start)
    }

    #[cold]
    fn grow(&self, words: usize) {
        let (old, len) = (self.buffer.start(), self.len.get());
        self.buffer.retire(
            len.checked_add(words)
                .expect("the adjoints do not fit in memory"),
        );
        // SAFETY: the retired memory is still valid, and the new is larger.
        unsafe { self.buffer.start().copy_from_nonoverlapping(old, len) };
    }

    #[inline]
    fn all(&self) -> &[Cell<f64>] {
        // SAFETY: the first `len` words are initialised, are only ever reached as cells, and are
        // not freed before the arena is.
        unsafe { std::slice::from_raw_parts(self.buffer.start().cast(), self.len.get()) }
    }

    /// `words` words from `at`, or `None` at null. They go stale at the next allocation.
    #[inline]
    pub fn window(&self, at: Address, words: usize) -> Option<&[Cell<f64>]> {
        (!at.is_null()).then(|| &self.all()[at.0..][..words])
    }

    /// As [`window`](Self::window), but a single comparison tests both for null and for the bounds.
    #[inline]
    pub fn slot(&self, at: Address, words: usize) -> Option<&Slot> {
        debug_assert!(at.is_null() || at.0 + words <= self.len.get());
        let last = at.0.checked_add(words.checked_sub(1)?)?;
        // SAFETY: the last word is in bounds, and the first does not come after it.
        (last < self.len.get()).then(|| unsafe { self.all().get_unchecked(at.0..last + 1) })
    }

    #[inline]
    fn cell(&self, at: Address) -> Option<&Cell<f64>> {
        debug_assert!(at.is_null() || at.0 < self.len.get());
        self.all().get(at.0)
    }

    #[inline]
    pub fn get(&self, at: Address) -> f64 {
        self.cell(at).map_or(0.0, Cell::get)
    }

    #[inline]
    pub fn set(&self, at: Address, word: f64) {
        if let Some(cell) = self.cell(at) {
            cell.set(word);
        }
    }

    #[inline]
    pub fn add(&self, at: Address, term: f64) {
        if let Some(cell) = self.cell(at) {
            cell.set(cell.get() + term);
        }
    }

    #[inline]
    pub fn take(&self, at: Address) -> f64 {
        self.cell(at).map_or(0.0, Cell::take)
    }

    #[inline]
    pub fn get_count(&self, at: Address) -> usize {
        self.get(at).to_bits() as usize
    }

    #[inline]
    pub fn set_count(&self, at: Address, count: usize) {
        self.set(at, f64::from_bits(count as u64));
    }

    #[inline]
    pub fn get_address(&self, at: Address) -> Address {
        Address(self.get_count(at) ^ Address::NULL.0)
    }

    #[inline]
    pub fn set_address(&self, at: Address, address: Address) {
        self.set_count(at, address.0 ^ Address::NULL.0);
    }
}
