//! Workspaces for other threads, at first order.
//!
//! A worker's arena starts as a copy of its parent's, the *prefix*, so every address stays valid.
//! Nothing is shared while it runs. What it changes in the prefix is merged afterwards: shadows
//! after the forward pass, and adjoints after the reverse. If a shadow leads to one of the worker's
//! own blocks, these are *exported*: appended to the parent's arena, at new addresses.

use std::cell::Cell;
use std::mem::{ManuallyDrop, MaybeUninit, swap, take};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, ThreadId};

use super::{Address, Arena, Cx, Mark, MissingRule, Stack, Store, Workspace};
use crate::number::{First, Mode};

/// The memory that a worker needs only while it runs.
struct Memory {
    arena: Arena,
    stack: Stack,
    /// The adjoints of what was reversed early.
    early: Arena,
}

// SAFETY: it owns its buffers, which hold only words.
unsafe impl Send for Memory {}

/// One pool serves all threads, since a worker need not end on the thread where it began.
static SPARES: Mutex<Vec<Memory>> = Mutex::new(Vec::new());

pub(super) fn release() {
    drop(take(
        &mut *SPARES.lock().unwrap_or_else(PoisonError::into_inner),
    ));
}

impl Memory {
    fn spare() -> Self {
        let spare = SPARES.lock().unwrap_or_else(PoisonError::into_inner).pop();
        spare.unwrap_or_else(|| Self {
            arena: Arena::new(),
            stack: Stack::new(),
            early: Arena::new(),
        })
    }

    fn exchange(&mut self, ws: &mut Workspace) {
        swap(&mut self.arena, &mut ws.arena);
        swap(&mut self.stack, &mut ws.stack);
    }

    fn put_back(mut self, ws: &mut Workspace) {
        self.exchange(ws);
        self.stack.forget_since(Mark::BOTTOM);
        self.early.truncate(0);
        SPARES
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(self);
    }
}

/// A workspace that may go to another thread, unless it has belongings that may not, such as a
/// user's pullbacks.
struct Travelling {
    ws: ManuallyDrop<Box<Workspace>>,
    home: ThreadId,
}

// SAFETY: belongings that are not `Send` are used and dropped only at home, and the rest is memory
// that it owns.
unsafe impl Send for Travelling {}

impl Travelling {
    fn is_bound(&self) -> bool {
        !self.ws.owned.are_sendable()
    }

    fn is_usable(&self) -> bool {
        !self.is_bound() || self.home == thread::current().id()
    }
}

impl Drop for Travelling {
    fn drop(&mut self) {
        let is_usable = self.is_usable();
        // SAFETY: it is not used again.
        let mut ws = unsafe { ManuallyDrop::take(&mut self.ws) };
        if is_usable {
            ws.owned.truncate(0);
            // This thread's pool would gain buffers with each call, and never lend them.
            return [
                &mut ws.arena.buffer,
                &mut ws.stack.buffer,
                &mut ws.store.buffer,
            ]
            .into_iter()
            .for_each(|buffer| buffer.discard());
        }
        let (ws, home) = (ManuallyDrop::new(ws), self.home);
        // It leaks if that thread is not in this pool.
        let parcel = Mutex::new(Some(ManuallyDrop::new(Self { ws, home })));
        rayon::spawn_broadcast(move |_| {
            if thread::current().id() == home {
                let taken = parcel.lock().ok().and_then(|mut parcel| parcel.take());
                drop(taken.map(ManuallyDrop::into_inner));
            }
        });
    }
}

/// A workspace that waits for its workers, as they see it.
#[derive(Clone, Copy)]
pub struct Parent<'a> {
    words: &'a [f64],
    /// Newest first.
    starts: &'a [u64],
    missing_rule: MissingRule,
    #[cfg(feature = "_arrays")]
    lent: super::lent::Extents,
}

impl<'a> Parent<'a> {
    /// # Safety
    ///
    /// Nothing may write to the arena during `'a`.
    pub unsafe fn of(ws: &'a Workspace) -> Self {
        let (words, starts) = (ws.arena.all(), ws.arena.starts());
        // SAFETY: a cell is laid out as its contents, which by the caller's promise do not change.
        let (words, starts) = unsafe {
            (
                &*(std::ptr::from_ref(words) as *const [f64]),
                &*(std::ptr::from_ref(starts) as *const [u64]),
            )
        };
        Self {
            words,
            starts,
            missing_rule: ws.missing_rule.get(),
            #[cfg(feature = "_arrays")]
            lent: ws.lent.extents.get(),
        }
    }

    /// Makes `arena` `len` words long, in the blocks below `floor` and `later` ones.
    fn copy_to(self, arena: &Arena, floor: usize, (len, later): (usize, &[usize])) {
        let starts = self.starts.iter().rev().map(|&start| start as usize);
        arena.truncate(0);
        arena.reserve(len + self.starts.len() + later.len() + 1);
        arena.redivide(
            0..len,
            starts
                .take_while(|&start| start < floor)
                .chain(later.to_vec()),
        );
        copy(&self.words[..floor], arena.all());
    }
}

fn copy(words: &[f64], cells: &[Cell<f64>]) {
    cells
        .iter()
        .zip(words)
        .for_each(|(cell, &word)| cell.set(word));
}

/// How the addresses of a worker's own blocks change when they are exported.
#[derive(Clone, Copy)]
pub struct Relocation {
    from: usize,
    to: usize,
    len: usize,
}

impl Relocation {
    fn index(self, index: usize) -> usize {
        match index.wrapping_sub(self.from) {
            offset if offset <= self.len => self.to + offset,
            _ => index,
        }
    }

    /// Any word of the form of an address is taken for one, as in a compaction.
    fn word(self, word: f64) -> f64 {
        Address::index_in(word).map_or(word, |index| Address::word_of(self.index(index)))
    }

    pub fn address(self, address: Address) -> Address {
        let moved = |index| address.offset(self.index(index).wrapping_sub(index));
        address.index().map_or(address, moved)
    }

    fn undone(self) -> Self {
        Self {
            from: self.to,
            to: self.from,
            ..self
        }
    }
}

/// One thread's part in a parallel step.
pub struct Worker {
    home: Travelling,
    /// It holds empty buffers in place of those that the workspace has.
    memory: Memory,
    floor: usize,
}

impl Worker {
    /// `ways` is how many items share the threads with each one that it will run.
    pub fn new(parent: Parent<'_>, ways: usize) -> Self {
        let (mut ws, mut memory) = (Box::new(Workspace::new::<First>()), Memory::spare());
        let floor = parent.words.len();
        memory.exchange(&mut ws);
        parent.copy_to(&ws.arena, floor, (floor, &[]));
        ws.arena.fence.set(floor);
        ws.arena.pin_below(0);
        ws.missing_rule.set(parent.missing_rule);
        #[cfg(feature = "_arrays")]
        {
            ws.lent.extents.set(parent.lent);
            ws.lent.is_suspended.set(true);
        }
        ws.ways.set(ways);
        let (ws, home) = (ManuallyDrop::new(ws), thread::current().id());
        Self {
            home: Travelling { ws, home },
            memory,
            floor,
        }
    }

    pub fn thread(&self) -> ThreadId {
        self.home.home
    }

    /// # Safety
    ///
    /// `M` must be [`First`], and this the worker's thread. The context must not outlive the item
    /// that it is for, which must defer its whole reverse.
    #[inline]
    pub unsafe fn context<M: Mode>(&self) -> Cx<M> {
        // SAFETY: the workspace is boxed, and what is deferred there runs there.
        unsafe { self.home.ws.context() }
    }

    /// How many words the items have taken since they were last reversed.
    #[inline]
    pub fn backlog(&self) -> usize {
        self.home.ws.words() - self.floor
    }

    /// Whether no shadow in the prefix has changed, and no pullback will read one.
    #[inline]
    fn is_sealed(&self) -> bool {
        self.home.ws.arena.fence.get() == self.floor && self.home.ws.arena.pinned() == 0
    }

    /// Reverses the items so far, as if the adjoint at `total` were one, and forgets them. `reverse`
    /// runs what they deferred. The adjoints have an arena of their own, which starts at zero.
    pub fn reverse_early(&mut self, total: Address, reverse: impl FnOnce(&Workspace)) {
        if !self.is_sealed() {
            return;
        }
        let (ws, early) = (&mut **self.home.ws, &mut self.memory.early);
        if early.used() == 0 {
            early.allocate(self.floor);
        }
        early.allocate(ws.arena.used() - self.floor);
        early.set(total, 1.0);
        swap(&mut ws.arena, early);
        reverse(ws);
        swap(&mut ws.arena, early);
        early.set(total, 0.0);
        [&ws.arena, early]
            .into_iter()
            .for_each(|arena| arena.truncate(self.floor));
        ws.store.forget_since(Store::new().mark());
        ws.owned.truncate(0);
    }

    /// Ends the forward pass, on any thread.
    pub fn finish(self, parent: Parent<'_>, exports: bool) -> Report {
        let exports = exports || !self.is_sealed();
        let Self {
            mut home,
            memory,
            floor,
        } = self;
        let (arena, mut stack) = (&home.ws.arena, Vec::new());
        home.ws.stack.copy_to(&mut stack);
        let early = memory.early.all().iter().map(Cell::get).enumerate();
        let partials = early.filter(|&(_, partial)| partial != 0.0).collect();
        let changes = match stack.is_empty() && !exports {
            true => Vec::new(),
            false => differences(parent.words, arena.all(), 0).collect(),
        };
        let blocks = arena.blocks_below(floor)..arena.block_count();
        let (len, pinned) = (arena.used(), arena.pinned());
        let starts = blocks
            .filter(|_| pinned > 0)
            .map(|block| arena.extent(block).start)
            .collect();
        let exported = exports.then(|| arena.all()[floor..].iter().map(Cell::get).collect());
        memory.put_back(&mut home.ws);
        let tape = Tape {
            home,
            stack,
            floor,
            len,
            starts,
            pinned,
            exported: None,
        };
        Report {
            partials,
            changes,
            exported,
            tape,
        }
    }
}

/// A word of the parent's arena that a worker has changed.
pub struct Change {
    index: usize,
    old: f64,
    new: f64,
}

fn differences<'a>(
    old: &'a [f64],
    new: &'a [Cell<f64>],
    first: usize,
) -> impl Iterator<Item = Change> + 'a {
    let pairs = old.iter().zip(new).enumerate();
    pairs
        .filter(|(_, (old, new))| old.to_bits() != new.get().to_bits())
        .map(move |(offset, (&old, new))| Change {
            index: first + offset,
            old,
            new: new.get(),
        })
}

impl Change {
    /// Addresses and counts have the bits of subnormals, which as adjoints are negligible.
    fn is_of_adjoint(&self) -> bool {
        !(self.new.is_subnormal() || (self.new == 0.0 && self.old.is_subnormal()))
    }

    /// Several workers may have added to one adjoint. One that was withdrawn belonged to one.
    pub fn merge(&self, ws: &Workspace) {
        let word = &ws.arena.all()[self.index];
        word.set(match word.get().to_bits() == self.old.to_bits() {
            true => self.new,
            false if self.old.is_finite() => word.get() + (self.new - self.old),
            false => word.get() + self.new,
        });
    }
}

/// What a worker's forward pass leaves.
pub struct Report {
    partials: Partials,
    changes: Vec<Change>,
    exported: Option<Vec<f64>>,
    tape: Tape,
}

/// The adjoints of a worker's early reverse, by their index in the arena.
pub type Partials = Vec<(usize, f64)>;

impl Report {
    /// Brings the parent up to date. There is a tape if anything is left to reverse.
    pub fn merge(self, ws: &Workspace) -> (Relocation, Partials, Option<Tape>) {
        let mut tape = self.tape;
        let mut moved = Relocation {
            from: tape.floor,
            to: tape.floor,
            len: tape.len - tape.floor,
        };
        if let Some(words) = self.exported {
            // A `Vec` without capacity points just past its block, which must not be the last.
            moved.to = ws.arena.used();
            ws.arena.allocate(words.len() + 1);
            let cells = &ws.arena.all()[moved.to..];
            cells
                .iter()
                .zip(words)
                .for_each(|(cell, word)| cell.set(moved.word(word)));
            tape.exported = Some(moved);
        }
        for change in self.changes {
            ws.arena.all()[change.index].set(moved.word(change.new));
            // A worker of this workspace's parent must learn that a shadow has changed.
            ws.arena.fence.set(ws.arena.fence.get().min(change.index));
        }
        if tape.pinned > 0 {
            ws.arena.pin();
        }
        ws.adopt_notes_of(&tape.home.ws);
        (
            moved,
            self.partials,
            Some(tape).filter(|tape| !tape.stack.is_empty()),
        )
    }
}

/// What a worker has deferred. It may be reversed any number of times.
pub struct Tape {
    /// Its store and its belongings.
    home: Travelling,
    stack: Vec<MaybeUninit<f64>>,
    floor: usize,
    len: usize,
    /// Those of its own blocks, if a pullback may ask.
    starts: Vec<usize>,
    pinned: usize,
    exported: Option<Relocation>,
}

impl Tape {
    /// Whether only the thread that recorded it may reverse it.
    pub fn is_bound(&self) -> bool {
        self.home.is_bound()
    }

    pub fn thread(&self) -> ThreadId {
        self.home.home
    }

    /// Runs `reverse` on the parent's present adjoints, and says how they are to change.
    pub fn reverse(&mut self, parent: Parent<'_>, reverse: impl FnOnce(&Workspace)) -> Vec<Change> {
        assert!(self.home.is_usable());
        let (ws, mut memory, floor) = (&mut **self.home.ws, Memory::spare(), self.floor);
        memory.exchange(ws);
        parent.copy_to(&ws.arena, floor, (self.len, &self.starts));
        ws.arena.pin_below(self.pinned);
        ws.stack.overwrite(&self.stack);
        let exported = self
            .exported
            .map(|moved| (moved, &parent.words[moved.to..][..moved.len]));
        match exported {
            Some((moved, words)) => {
                copy(words, &ws.arena.all()[floor..]);
                (ws.arena.all().iter()).for_each(|word| word.set(moved.undone().word(word.get())));
            }
            None => ws.arena.clear(floor..self.len),
        }
        let mut progress = ws.progress();
        reverse(ws);
        progress.stack = Mark::BOTTOM;
        ws.forget_records_since(&progress);
        let own =
            exported.map(|(moved, words)| differences(words, &ws.arena.all()[floor..], moved.to));
        let changes = differences(&parent.words[..floor], ws.arena.all(), 0);
        let changes = changes
            .chain(own.into_iter().flatten())
            .filter(Change::is_of_adjoint)
            .collect();
        memory.put_back(ws);
        changes
    }
}

impl Workspace {
    #[inline]
    pub(crate) fn ways(&self) -> usize {
        self.ways.get()
    }

    /// Takes over what a worker has noted for the entry point.
    fn adopt_notes_of(&self, worker: &Self) {
        if worker.has_made_text() {
            self.note_text();
        }
        if worker.has_reported.get() {
            self.has_reported.set(true);
        }
        if let met @ MissingRule::Met(_) = worker.missing_rule.get() {
            self.missing_rule.set(met);
        }
    }
}
