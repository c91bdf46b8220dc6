//! The working memory of one call of an entry point.
//!
//! It has three parts: the [`Arena`] of adjoints, the [`Stack`] of saved values, and the [`Store`]
//! of saved slices. Each takes its buffer from a per-thread pool when first used, so scalar code
//! never touches the heap and a warm call allocates nothing.

mod access;
mod arena;
mod buffer;
mod compaction;
#[cfg(feature = "_arrays")]
mod lent;
mod lock;
mod owned;
mod recording;
mod scope;
mod spare;
mod stack;
mod store;
#[cfg(feature = "rayon")]
pub(crate) mod worker;

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;

pub use access::{Generated, Names};
pub use arena::{Address, Arena, Slot};
pub use buffer::release_workspace;
pub use compaction::Move;
#[cfg(feature = "_arrays")]
pub(crate) use lent::Lent;
pub use lock::Pinned;
pub use owned::Belongings;
pub(crate) use recording::Recording;
pub(crate) use scope::Scope;
pub use spare::Spare;
pub use stack::{Lane, Mark, Perhaps, Run, Stack};
pub use store::{Kept, Store, StoreMark};

use crate::number::Mode;

/// What a twin records in and a pullback reads.
pub struct Workspace {
    pub arena: Arena,
    pub stack: Stack,
    pub store: Store,
    pub owned: Belongings,
    /// Which direction's derivative is being read out, in a mode that has several, or which word
    /// of the adjoints is being seeded.
    pub(crate) direction: Cell<usize>,
    pub(crate) missing_rule: Cell<MissingRule>,
    records: bool,
    /// Whether an active value has been written into text that may leave its function.
    has_made_text: Cell<bool>,
    /// Whether an active value has gone into an error that has no shadow to carry its derivative.
    pub(crate) has_reported: Cell<bool>,
    #[cfg(feature = "_arrays")]
    pub(crate) lent: Lent,
    /// How many items of parallel steps share the threads with the one that runs here.
    #[cfg(feature = "rayon")]
    ways: Cell<usize>,
    /// The newest entry in a list of the blocks that may be lazy zeros.
    #[cfg(all(feature = "rayon", feature = "_matrices"))]
    pub(crate) lazy_zeros: Cell<Address>,
}

/// What becomes of a run that needs a custom rule which the user has not given.
#[derive(Clone, Copy)]
pub(crate) enum MissingRule {
    Fatal,
    /// The caller can try another mode.
    Tolerated,
    Met(&'static str),
}

/// How far each part of a workspace was filled.
pub(crate) struct Progress {
    pub(crate) arena: usize,
    capacity: usize,
    pub(crate) pinned: usize,
    stack: Mark,
    store: StoreMark,
    owned: usize,
}

impl Workspace {
    /// Pullbacks trust what they find on the stack, so only a driver, which is `unsafe`, lends one.
    #[inline]
    pub(crate) fn new<M: Mode>() -> Self {
        Self {
            arena: Arena::new(),
            stack: Stack::new(),
            store: Store::new(),
            owned: Belongings::default(),
            direction: Cell::new(0),
            missing_rule: Cell::new(MissingRule::Fatal),
            records: M::RECORDS,
            has_made_text: Cell::new(false),
            has_reported: Cell::new(false),
            #[cfg(feature = "_arrays")]
            lent: Lent::default(),
            #[cfg(feature = "rayon")]
            ways: Cell::new(1),
            #[cfg(all(feature = "rayon", feature = "_matrices"))]
            lazy_zeros: Cell::new(Address::NULL),
        }
    }

    /// [`Mode::RECORDS`], for code that does not know the mode.
    #[inline]
    pub fn records(&self) -> bool {
        self.records
    }

    #[inline]
    pub fn note_text(&self) {
        self.has_made_text.set(true);
    }

    #[inline]
    pub(crate) fn has_made_text(&self) -> bool {
        self.has_made_text.get()
    }

    /// About how many words are in use.
    #[inline]
    pub(crate) fn words(&self) -> usize {
        self.arena.used() + self.stack.used() + self.store.used()
    }

    pub(crate) fn progress(&self) -> Progress {
        Progress {
            arena: self.arena.used(),
            capacity: self.arena.capacity(),
            pinned: self.arena.pinned(),
            stack: self.stack.mark(),
            store: self.store.mark(),
            owned: self.owned.count(),
        }
    }

    /// Drops everything that was saved since `progress`, whose pullbacks must not run any more.
    pub(crate) fn forget_records_since(&self, progress: &Progress) {
        self.stack.forget_since(progress.stack);
        self.store.forget_since(progress.store);
        self.owned.truncate(progress.owned);
    }

    /// The capability to run forward passes here.
    ///
    /// # Safety
    ///
    /// The context must not be used after the workspace moves or drops. The pullbacks made under
    /// it must run on this workspace, at most once each, newest first and with none left out,
    /// while everything marked as lasting is still alive and unchanged.
    #[inline]
    pub unsafe fn context<M: Mode>(&self) -> Cx<M> {
        Cx(NonNull::from(self), PhantomData)
    }
}

/// A workspace and a mode. It has no lifetime, so that twins keep the elision rules of their
/// originals and iterators can hold it; [`Workspace::context`] states the conditions.
pub struct Cx<M>(NonNull<Workspace>, PhantomData<M>);

impl<M> Clone for Cx<M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M> Copy for Cx<M> {}

impl<M> Deref for Cx<M> {
    type Target = Workspace;

    #[inline]
    fn deref(&self) -> &Workspace {
        // SAFETY: whoever made the context promised not to let it outlive the workspace.
        unsafe { self.0.as_ref() }
    }
}

impl<M> Cx<M> {
    /// # Safety
    ///
    /// Twins may run only in the mode that the workspace was made for.
    #[inline]
    pub unsafe fn in_mode<N>(self) -> Cx<N> {
        Cx(self.0, PhantomData)
    }
}

impl<M: Mode> Cx<M> {
    /// Saves `value` for the reverse pass, if there will be one.
    #[inline]
    pub fn push<T: Copy>(self, _: Lane<T>, value: T) {
        if M::RECORDS {
            self.stack.push(value);
        }
    }

    #[inline]
    pub fn push_run<T: Copy>(self, lane: Lane<T>, count: usize) -> Run<T> {
        self.stack
            .push_run(lane, if M::RECORDS { count } else { 0 })
    }

    /// # Safety
    ///
    /// As for [`Run::write`].
    #[inline]
    pub unsafe fn write_run<T: Copy>(self, run: Run<T>, index: usize, record: T) {
        if M::RECORDS {
            // SAFETY: by the caller's promise.
            unsafe { run.write(index, record) };
        }
    }
}
