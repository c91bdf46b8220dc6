//! Growable raw memory, recycled through a per-thread pool.

use std::cell::{Cell, RefCell};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::NonNull;

use crate::rare::rarely;

type Words = Vec<MaybeUninit<f64>>;

/// Each use keeps its own spares, so that a warm call finds buffers of the size it left.
#[derive(Clone, Copy)]
pub(super) enum Use {
    Arena,
    Stack,
    Store,
}

thread_local! {
    static SPARES: RefCell<[Vec<Words>; 3]> = const { RefCell::new([const { Vec::new() }; 3]) };
}

const SMALLEST: usize = 256;

/// The words that an arena has past its capacity, so that a short slot which starts in it also ends
/// in it.
pub(super) const MARGIN: usize = 64;

/// Frees the working memory that this thread keeps between calls of entry points.
///
/// The next call allocates it again. Calls in progress and live pullbacks are not affected.
pub fn release_workspace() {
    #[cfg(feature = "rayon")]
    super::worker::release();
    let _ = SPARES.try_with(RefCell::take);
    super::compaction::release();
    crate::number::graph::release();
    super::spare::release();
}

/// Uninitialised words. Memory that has been [retired](Self::retire) stays valid until the drop.
pub(super) struct Buffer {
    start: Cell<NonNull<f64>>,
    capacity: Cell<usize>,
    /// Empty unless there is capacity, so that dropping an unused buffer is one test.
    generations: ManuallyDrop<RefCell<Generations>>,
    /// How many loops hold pointers into it.
    locks: Cell<usize>,
    purpose: Use,
}

#[derive(Default)]
struct Generations {
    current: Words,
    retired: Vec<Words>,
}

impl Buffer {
    #[inline]
    pub(super) fn new(purpose: Use) -> Self {
        Self {
            start: Cell::new(NonNull::dangling()),
            capacity: Cell::new(0),
            generations: ManuallyDrop::default(),
            locks: Cell::new(0),
            purpose,
        }
    }

    #[inline]
    pub(super) fn start(&self) -> *mut f64 {
        self.start.get().as_ptr()
    }

    #[inline]
    pub(super) fn capacity(&self) -> usize {
        self.capacity.get()
    }

    /// Until [`unlock`](Self::unlock), growing panics.
    #[inline]
    pub(super) fn lock(&self) {
        self.locks.set(self.locks.get().wrapping_add(1));
    }

    #[inline]
    pub(super) fn unlock(&self) {
        self.locks.set(self.locks.get().wrapping_sub(1));
    }

    fn assert_unlocked(&self) {
        assert!(
            self.locks.get() == 0,
            "cannot differentiate this loop: code in it that was taken for constant \
             has run a derivative"
        );
    }

    /// Makes room for `needed` words and keeps the contents. Pointers into the buffer die.
    #[inline]
    pub(super) fn grow(&self, needed: usize) {
        rarely(move || self.enlarge(needed));
    }

    fn enlarge(&self, needed: usize) {
        self.assert_unlocked();
        let current = &mut self.generations.borrow_mut().current;
        if current.is_empty() {
            *current = self.spare();
        }
        let margin = match self.purpose {
            Use::Arena => MARGIN,
            Use::Stack | Use::Store => 0,
        };
        let needed = needed.saturating_add(margin);
        if current.len() < needed {
            let words = needed.max(2 * current.len()).max(SMALLEST);
            if matches!(self.purpose, Use::Arena) {
                // It copies its own contents, and may read words that it has only reserved.
                *current = Box::new_zeroed_slice(words).into_vec();
            } else {
                current.reserve_exact(words - current.len());
                // SAFETY: the room was just reserved, and `MaybeUninit` needs no initialisation.
                unsafe { current.set_len(words) };
            }
        }
        self.start.set(
            NonNull::new(current.as_mut_ptr())
                .expect("a Vec is never null")
                .cast(),
        );
        self.capacity.set(current.len() - margin);
    }

    /// Moves on to fresh memory of at least `needed` words. Pointers into the old stay valid.
    #[cold]
    pub(super) fn retire(&self, needed: usize) {
        self.assert_unlocked();
        let capacity = self.capacity();
        if capacity > 0 {
            let Generations { current, retired } = &mut *self.generations.borrow_mut();
            retired.push(std::mem::replace(current, vec![MaybeUninit::uninit()]));
        }
        self.enlarge(needed.max(2 * capacity));
    }

    /// Frees the memory, which the drop would give to this thread's pool.
    #[cfg(feature = "rayon")]
    pub(super) fn discard(&mut self) {
        self.capacity.set(0);
        self.generations.take();
    }

    fn spare(&self) -> Words {
        let spare = SPARES.try_with(|spares| spares.borrow_mut()[self.purpose as usize].pop());
        spare.ok().flatten().unwrap_or_default()
    }

    fn recycle(&mut self) {
        let Generations {
            mut current,
            retired,
        } = self.generations.take();
        if matches!(self.purpose, Use::Store) && !retired.is_empty() {
            // The store never moves its contents, so the next call needs room for them all.
            let words = current.len() + retired.iter().map(Vec::len).sum::<usize>();
            drop((current, retired));
            current = Box::new_uninit_slice(words).into_vec();
        }
        let _ = SPARES.try_with(|spares| spares.borrow_mut()[self.purpose as usize].push(current));
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        if self.capacity() > 0 {
            self.recycle();
        }
    }
}
