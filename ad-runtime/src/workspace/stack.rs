//! Values saved by the forward pass, in the order that the reverse pass wants them back.

use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::buffer::{Buffer, Use};

/// A name for a type that only inference knows, such as that of a loop's records.
pub struct Lane<T>(pub PhantomData<fn(T) -> T>);

impl<T> Lane<T> {
    pub const NEW: Self = Self(PhantomData);

    /// Passes `value` through, having told the type checker that it is a `T`.
    #[inline]
    pub fn tie(self, value: T) -> T {
        value
    }
}

impl<T> Clone for Lane<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Lane<T> {}

/// A height of the stack.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark(usize);

impl Mark {
    pub const BOTTOM: Self = Self(0);
}

pub struct Stack {
    pub(super) buffer: Buffer,
    /// In words.
    height: Cell<usize>,
}

/// A record at any address. Unlike `read_unaligned`, it costs a debug build no functions for each
/// type.
#[repr(C, packed)]
struct Unaligned<T>(T);

impl<T> Unaligned<T> {
    const WORDS: usize = size_of::<T>().div_ceil(size_of::<f64>());
}

/// The record of a block that may not have run: a `MaybeUninit` that needs no calls to use.
#[derive(Clone, Copy)]
pub union Perhaps<T: Copy> {
    pub record: T,
    pub nothing: (),
}

#[inline]
const fn run_words(size: usize, count: usize) -> usize {
    size.saturating_mul(count).div_ceil(size_of::<f64>())
}

impl Stack {
    #[inline]
    pub(super) fn new() -> Self {
        Self {
            buffer: Buffer::new(Use::Stack),
            height: Cell::new(0),
        }
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        Mark(self.height.get())
    }

    pub(super) fn copy_to(&self, words: &mut Vec<MaybeUninit<f64>>) {
        // SAFETY: the buffer has this many words, and nothing writes to it meanwhile.
        unsafe { std::slice::from_raw_parts(self.buffer.start().cast(), self.used()) }
            .clone_into(words);
    }

    pub(super) fn overwrite(&self, words: &[MaybeUninit<f64>]) {
        self.height.set(0);
        let room = self.raise(words.len()).cast::<MaybeUninit<f64>>();
        // SAFETY: `raise` made room for them.
        unsafe { room.copy_from_nonoverlapping(words.as_ptr(), words.len()) };
    }

    /// How many words are on the stack.
    #[inline]
    pub fn used(&self) -> usize {
        self.height.get()
    }

    #[inline]
    fn raise(&self, words: usize) -> *mut f64 {
        let height = self.height.get();
        if words > self.buffer.capacity() - height {
            self.buffer.grow(height.saturating_add(words));
        }
        self.height.set(height + words);
        self.buffer.start().wrapping_add(height)
    }

    #[inline]
    fn lower(&self, words: usize) -> *mut f64 {
        let height = self.height.get() - words;
        self.height.set(height);
        self.buffer.start().wrapping_add(height)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn push<T: Copy>(&self, value: T) {
        if Unaligned::<T>::WORDS > 0 {
            // SAFETY: `raise` made room for it.
            unsafe { (*(self.raise(Unaligned::<T>::WORDS) as *mut Unaligned<T>)).0 = value };
        }
    }

    /// # Safety
    ///
    /// The value on top must be a `T`.
    #[inline]
    pub unsafe fn pop<T: Copy>(&self, _: Lane<T>) -> T {
        // SAFETY: by the caller's promise.
        unsafe { (*(self.lower(Unaligned::<T>::WORDS) as *const Unaligned<T>)).0 }
    }

    /// Makes room for the records of a whole counted loop at once.
    #[inline]
    pub fn push_run<T: Copy>(&self, lane: Lane<T>, count: usize) -> Run<T> {
        Run(self.raise(run_words(const { size_of::<T>() }, count)), lane)
    }

    /// Takes back a run, which stays readable until the next push.
    #[inline]
    pub fn pop_run<T: Copy>(&self, lane: Lane<T>, count: usize) -> Run<T> {
        Run(self.lower(run_words(const { size_of::<T>() }, count)), lane)
    }

    /// The run that was pushed at `mark`, wherever later pushes have moved it to.
    #[inline]
    pub fn run_at<T: Copy>(&self, lane: Lane<T>, mark: Mark) -> Run<T> {
        Run(self.buffer.start().wrapping_add(mark.0), lane)
    }

    /// Puts back everything that was popped since `mark`.
    ///
    /// # Safety
    ///
    /// Nothing may have been pushed since.
    #[inline]
    pub(crate) unsafe fn rewind(&self, mark: Mark) {
        self.height.set(mark.0);
    }

    /// Drops everything that was pushed since `mark`.
    #[inline]
    pub fn forget_since(&self, mark: Mark) {
        self.height.set(mark.0.min(self.height.get()));
    }
}

/// The records of a counted loop, reached without a check each.
#[derive(Clone, Copy)]
pub struct Run<T>(*mut f64, Lane<T>);

impl<T: Copy> Run<T> {
    #[inline]
    fn slot(self, index: usize) -> *mut Unaligned<T> {
        (self.0 as *mut u8).wrapping_add(index * const { size_of::<T>() }) as _
    }

    /// # Safety
    ///
    /// `index` must be below the run's count, and nothing may have been pushed since it was made.
    #[inline]
    pub unsafe fn write(self, index: usize, record: T) {
        // SAFETY: by the caller's promise.
        unsafe { (*self.slot(index)).0 = record }
    }

    /// # Safety
    ///
    /// As for [`write`](Self::write), and the record must have been written.
    #[inline]
    pub unsafe fn read(self, index: usize) -> T {
        // SAFETY: by the caller's promise.
        unsafe { (*self.slot(index)).0 }
    }
}
