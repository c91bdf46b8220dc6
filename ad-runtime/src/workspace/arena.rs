//! The adjoints of everything that is reached through a pointer, and the shadows stored there.

use std::cell::Cell;
use std::ops::Range;

use super::Progress;
use super::buffer::{Buffer, MARGIN, Use};
use crate::inlined;
use crate::rare::rarely;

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

    pub(super) fn index(self) -> Option<usize> {
        (!self.is_null()).then_some(self.0)
    }

    /// The word that stores the address of `index`.
    #[inline]
    pub(super) fn word_of(index: usize) -> f64 {
        f64::from_bits((index ^ Self::NULL.0) as u64)
    }

    #[inline]
    pub(crate) fn stored_in(word: f64) -> Self {
        Self(word.to_bits() as usize ^ Self::NULL.0)
    }

    /// The index that `word` stores, if it is an address.
    #[inline]
    pub(super) fn index_in(word: f64) -> Option<usize> {
        usize::try_from(word.to_bits() ^ Self::NULL.0 as u64).ok()
    }
}

/// Neighbouring words of the arena, which one test of their address has made available.
pub type Slot = [Cell<f64>];

/// Words that start at zero. A word of zero bits reads as `0.0`, as `0` and as [`Address::NULL`],
/// so fresh memory holds the shadow of a constant. Reading at null gives zero, and writing there
/// does nothing.
///
/// Blocks fill the buffer from its start, and the list of where they begin fills it from its end.
pub struct Arena {
    pub(super) buffer: Buffer,
    len: Cell<usize>,
    /// The word that holds the start of the newest block.
    limit: Cell<usize>,
    pinned: Cell<usize>,
    /// Sinks to the lowest word below it in which a new address is stored.
    pub(super) fence: Cell<usize>,
    /// How many [scopes](super::Scope) have been opened and not closed.
    pub(super) scopes: Cell<usize>,
    holds: Cell<usize>,
    /// How many of a call's words survived the latest compaction at the end of one.
    pub(crate) survivors: Cell<usize>,
}

impl Arena {
    #[inline]
    pub(super) fn new() -> Self {
        Self {
            buffer: Buffer::new(Use::Arena),
            len: Cell::new(0),
            limit: Cell::new(0),
            pinned: Cell::new(0),
            fence: Cell::new(0),
            scopes: Cell::new(0),
            holds: Cell::new(0),
            survivors: Cell::new(0),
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
        let start = self.reserve(words);
        // SAFETY: the buffer has room for these words.
        unsafe { self.buffer.start().add(start.0).write_bytes(0, words) };
        start
    }

    /// Allocates words that hold whatever an earlier call left there.
    #[inline]
    pub fn reserve(&self, words: usize) -> Address {
        let start = self.len.get();
        if words >= self.limit.get() - start {
            rarely(move || self.grow(words));
        }
        // SAFETY: the buffer has room for `words` more, and for the block's start.
        unsafe { self.begin_block(start) };
        self.len.set(start + words);
        Address(start)
    }

    /// # Safety
    ///
    /// The word before the limit must be free.
    #[inline]
    unsafe fn begin_block(&self, start: usize) {
        self.limit.set(self.limit.get() - 1);
        let word = self.buffer.start().wrapping_add(self.limit.get());
        // SAFETY: by the caller's promise.
        unsafe { word.write(f64::from_bits(start as u64)) };
    }

    #[cold]
    fn grow(&self, words: usize) {
        let (old, len, blocks) = (self.buffer.start(), self.len.get(), self.block_count());
        let needed = (len + blocks + 1).checked_add(words);
        self.buffer
            .retire(needed.expect("the adjoints do not fit in memory"));
        let (new, old_limit) = (
            self.buffer.start(),
            self.limit.replace(self.buffer.capacity() - blocks),
        );
        // SAFETY: the retired memory is still valid, and the new is larger.
        unsafe {
            new.copy_from_nonoverlapping(old, len);
            (new.add(self.limit.get())).copy_from_nonoverlapping(old.add(old_limit), blocks);
        }
    }

    #[inline]
    pub(crate) fn all(&self) -> &[Cell<f64>] {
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
        let starts = match words {
            0 => return None,
            1..=MARGIN => self.len.get(),
            _ => self.len.get().saturating_sub(words - 1),
        };
        // SAFETY: the words end within the margin, and the whole buffer is initialised.
        (at.0 < starts).then(|| unsafe {
            std::hint::assert_unchecked(!self.buffer.start().add(at.0).is_null());
            std::slice::from_raw_parts(self.buffer.start().add(at.0).cast(), words)
        })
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
        self.cell(at).map_or(0.0, inlined::take)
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
        Address::stored_in(self.get(at))
    }

    #[inline]
    pub fn set_address(&self, at: Address, address: Address) {
        if at.0 < self.fence.get() && self.get_address(at) != address {
            self.fence.set(at.0);
        }
        self.set(at, Address::word_of(address.0));
    }
}

/// What compaction and checkpoints need. Blocks are numbered from the oldest.
impl Arena {
    /// Keeps every block so far where it is, for a pullback that will read shadows from the arena,
    /// or a value that holds addresses out of sight.
    #[inline]
    pub fn pin(&self) {
        self.pinned.set(self.pinned.get().max(self.len.get()));
    }

    /// The same for the blocks up to the one that holds `at`.
    #[inline]
    pub(crate) fn pin_block(&self, at: Address) {
        if at.0 >= self.pinned.get() {
            rarely(move || self.pinned.set(self.extent(self.block_at(at.0)).end));
        }
    }

    /// Tells whoever is pulling an item that the iterator holds on to a new address, out of sight.
    #[inline]
    pub(crate) fn hold(&self) {
        self.holds.set(self.holds.get().wrapping_add(1));
    }

    /// Changes with each [`hold`](Self::hold).
    #[inline]
    pub(crate) fn holds(&self) -> usize {
        self.holds.get()
    }

    /// Keeps later blocks where they are too.
    #[inline]
    pub fn pin_all(&self) {
        self.pin_below(usize::MAX);
    }

    #[inline]
    pub(crate) fn pin_below(&self, index: usize) {
        self.pinned.set(index);
    }

    pub(crate) fn pinned(&self) -> usize {
        self.pinned.get()
    }

    pub(crate) fn block_count(&self) -> usize {
        self.buffer.capacity() - self.limit.get()
    }

    pub(super) fn capacity(&self) -> usize {
        self.buffer.capacity()
    }

    /// Where each block starts, newest first.
    pub(super) fn starts(&self) -> &[Cell<u64>] {
        // SAFETY: `begin_block` wrote these words, and they are not freed before the arena is.
        unsafe {
            let newest = self.buffer.start().add(self.limit.get());
            std::slice::from_raw_parts(newest.cast(), self.block_count())
        }
    }

    /// How many blocks start before `index`.
    pub(crate) fn blocks_below(&self, index: usize) -> usize {
        let starts = self.starts();
        starts.len() - starts.partition_point(|start| start.get() as usize >= index)
    }

    /// The block that holds `index`, or for the end, the newest.
    pub(super) fn block_at(&self, index: usize) -> usize {
        self.blocks_below(index + 1) - 1
    }

    pub(crate) fn extent(&self, block: usize) -> Range<usize> {
        let starts = self.starts();
        let position = starts.len() - 1 - block;
        let start = |position: usize| starts[position].get() as usize;
        start(position)..position.checked_sub(1).map_or(self.len.get(), start)
    }

    /// Ends the arena with `words`, which are in use now, and divides them into blocks anew.
    pub(super) fn redivide(&self, words: Range<usize>, starts: impl Iterator<Item = usize>) {
        assert!(words.end <= self.len.get());
        self.limit
            .set(self.buffer.capacity() - self.blocks_below(words.start));
        self.len.set(words.end);
        for start in starts {
            assert!(self.limit.get() > words.end);
            // SAFETY: that was just checked.
            unsafe { self.begin_block(start) };
        }
    }

    /// Drops the blocks from `floor` on.
    pub(crate) fn truncate(&self, floor: usize) {
        self.redivide(floor..floor, std::iter::empty());
    }

    /// Goes back to the length at `entry`, after a checkpoint has used `floor..reach` for its
    /// second runs. Inside a fused loop the forward pass goes on, and may still hold addresses
    /// there.
    pub(crate) fn resume(&self, floor: usize, reach: usize, entry: &Progress) {
        assert!(self.capacity() == entry.capacity);
        self.truncate(floor);
        self.allocate(0);
        assert!(entry.arena <= self.limit.get());
        // These words were in use at `entry`, and the buffer is the same, so they are initialised.
        self.len.set(entry.arena);
        self.clear(floor..reach.clamp(floor, entry.arena));
        self.pinned.set(entry.pinned);
    }

    pub(crate) fn clear(&self, words: Range<usize>) {
        self.all()[words].iter().for_each(|word| word.set(0.0));
    }

    /// Copies `words` to `to`. The two may overlap.
    pub(crate) fn copy_within(&self, words: Range<usize>, to: usize) {
        let (to, from) = (&self.all()[to..][..words.len()], &self.all()[words]);
        // SAFETY: both are in bounds, and are cells.
        unsafe { to.as_ptr().cast_mut().copy_from(from.as_ptr(), from.len()) };
    }
}
