//! The memory of constant arrays that outlasts the reverse pass.
//!
//! A constant has no shadow to say that `data.t()` borrows from `data`. So a twin notes where its
//! lasting arrays lie, and a rule keeps a pointer to whatever lies there too.

use std::cell::Cell;
use std::ops::Range;

/// Those that were noted last. One that is forgotten costs a copy.
pub(super) type Extents = [(usize, usize); 8];

#[derive(Default)]
pub struct Lent {
    pub(super) extents: Cell<Extents>,
    /// Whether the reverse pass may run after the entry point has returned, and so after a view
    /// that was passed by value has ended.
    pub(crate) is_suspended: Cell<bool>,
}

impl Lent {
    /// # Safety
    ///
    /// These bytes must stay alive and unchanged until the reverse pass ends.
    pub(crate) unsafe fn note(&self, bytes: Range<usize>) {
        if !self.covers(&bytes) {
            let mut extents = self.extents.get();
            extents.rotate_right(1);
            extents[0] = (bytes.start, bytes.end);
            self.extents.set(extents);
        }
    }

    #[inline]
    pub(crate) fn covers(&self, bytes: &Range<usize>) -> bool {
        let holds = |&(start, end): &(usize, usize)| start <= bytes.start && bytes.end <= end;
        self.extents.get().iter().any(holds)
    }
}
