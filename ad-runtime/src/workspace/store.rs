//! Copies of slices that the reverse pass reads, at addresses that never change.

use std::cell::Cell;
use std::ptr::NonNull;

use super::buffer::{Buffer, Use};
use crate::number::Number;
use crate::rare::rarely;

/// Numbers that the reverse pass may read: a copy in the store, or lasting user data.
pub struct Kept<N>(NonNull<[N]>);

impl<N> Clone for Kept<N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<N> Copy for Kept<N> {}

impl<N> Kept<N> {
    pub const EMPTY: Self = Self(NonNull::slice_from_raw_parts(NonNull::dangling(), 0));

    /// Keeps `numbers` without a copy.
    ///
    /// # Safety
    ///
    /// They must stay alive and unchanged until the reverse pass ends.
    #[inline]
    pub unsafe fn borrow(numbers: &[N]) -> Self {
        Self(NonNull::from(numbers))
    }

    /// # Safety
    ///
    /// `store` must belong to the call that kept the numbers.
    #[inline]
    pub unsafe fn read(self, _store: &Store) -> &[N] {
        // SAFETY: the memory is the store's, or was promised to last as long.
        unsafe { self.0.as_ref() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct StoreMark(*mut f64, usize);

pub struct Store {
    pub(super) buffer: Buffer,
    len: Cell<usize>,
    /// The copies that [`keep_shared`](Self::keep_shared) gave last, newest first.
    recent: Cell<[Option<Kept<f64>>; 6]>,
}

impl Store {
    #[inline]
    pub(super) fn new() -> Self {
        Self {
            buffer: Buffer::new(Use::Store),
            len: Cell::new(0),
            recent: Cell::new([None; _]),
        }
    }

    /// How many words of the current buffer are in use.
    #[inline]
    pub fn used(&self) -> usize {
        self.len.get()
    }

    /// Keeps `floats`, in a recent copy if one has the same bits. A loop that applies one matrix
    /// again and again then saves it once.
    pub fn keep_shared(&self, floats: &[f64]) -> &[f64] {
        // SAFETY: the copies were kept here, and nothing writes to them.
        let read = |kept: Kept<f64>| unsafe { kept.read(self) };
        // SAFETY: any float can be read as bits, which compare as a block of memory.
        let bits = |floats: &[f64]| unsafe { &*(std::ptr::from_ref(floats) as *const [u64]) };
        let mut recent = self.recent.get();
        let found = recent
            .iter()
            .position(|kept| kept.is_some_and(|kept| bits(read(kept)) == bits(floats)));
        let kept = found
            .and_then(|age| recent[age])
            .unwrap_or_else(|| self.keep(floats.len(), |index| floats[index]));
        let age = found.unwrap_or(recent.len() - 1);
        recent[..=age].rotate_right(1);
        recent[0] = Some(kept);
        self.recent.set(recent);
        read(kept)
    }

    /// `words` zeros to work in, which stay until the call ends.
    #[inline]
    pub fn scratch(&self, words: usize) -> &[Cell<f64>] {
        if words == 0 {
            return &[];
        }
        let Kept(zeros) = self.keep(words, |_| 0.0);
        // SAFETY: the words are initialised, belong to the store, and are reached in no other way.
        unsafe { std::slice::from_raw_parts(zeros.cast().as_ptr(), words) }
    }

    #[inline]
    pub fn mark(&self) -> StoreMark {
        StoreMark(self.buffer.start(), self.len.get())
    }

    /// Reuses the room of everything kept since `mark`, which must not be read again.
    #[inline]
    pub fn forget_since(&self, mark: StoreMark) {
        self.recent.set([None; _]);
        self.len.set(if mark.0 == self.buffer.start() {
            mark.1
        } else {
            0
        });
    }

    /// Keeps `number(0), .., number(count - 1)`.
    #[inline]
    pub fn keep<N: Number>(&self, count: usize, mut number: impl FnMut(usize) -> N) -> Kept<N> {
        let start = self.reserve::<N>(count);
        for index in 0..count {
            // SAFETY: there is room for `count` numbers.
            unsafe { start.add(index).write(number(index)) };
        }
        Kept(NonNull::slice_from_raw_parts(start, count))
    }

    #[inline]
    pub fn copy<N: Number>(&self, numbers: &[N]) -> Kept<N> {
        let start = self.reserve::<N>(numbers.len());
        // SAFETY: there is room for them, and nothing else uses it.
        unsafe { start.copy_from_nonoverlapping(NonNull::from(numbers).cast(), numbers.len()) };
        Kept(NonNull::slice_from_raw_parts(start, numbers.len()))
    }

    /// Room for `count` numbers, which holds nothing yet.
    #[inline]
    pub fn reserve<N: Number>(&self, count: usize) -> NonNull<N> {
        const { assert!(align_of::<N>() <= align_of::<f64>()) };
        let words = count.saturating_mul(size_of::<N>().div_ceil(size_of::<f64>()));
        if words > self.buffer.capacity() - self.len.get() {
            rarely(move || self.buffer.retire(words));
            self.len.set(0);
        }
        let start = self.len.replace(self.len.get() + words);
        // SAFETY: the buffer has room for `count` numbers from `start`, which nothing else uses.
        unsafe { NonNull::new_unchecked(self.buffer.start().add(start)).cast() }
    }
}
