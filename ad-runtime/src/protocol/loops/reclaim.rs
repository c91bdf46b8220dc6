//! Reusing the arena in a long loop or a recursion, whose steps allocate buffers and drop them.
//!
//! Pullbacks keep the addresses that they saw. So the reverse pass undoes each compaction when it
//! gets there: the adjoints go back to where their blocks lay, and the dropped blocks start at
//! zero.

use crate::number::Mode;
use crate::rare::rarely;
use crate::shadow::Shadow;
use crate::workspace::{Cx, Lane, Move, Scope, StoreMark, Workspace};

/// Fewer new words than this are not worth a compaction.
const PATIENCE: usize = 8192;

/// Watches the arena's growth during one run of a loop.
pub struct Reclaimer {
    floor: usize,
    due: usize,
    iterations: usize,
    store: StoreMark,
    /// The arena's count of holds, before the latest item was pulled.
    holds: usize,
    /// The rest of an iteration that has taken its item from an iterator, in forward mode.
    scope: Option<Scope>,
}

/// What lies on the stack above the moves of a compaction.
#[derive(Clone, Copy)]
struct Receipt {
    floor: usize,
    end: usize,
    moves: usize,
    /// How many iterations had ended at the compaction before, or zero.
    previous: usize,
}

/// Waiting in proportion to what is in use keeps the cost of all scans linear.
#[inline]
fn due_after(used: usize) -> usize {
    used + PATIENCE.max(2 * used)
}

impl Reclaimer {
    #[inline]
    pub fn new(ws: &Workspace) -> Self {
        let floor = ws.arena.used();
        Self {
            floor,
            due: due_after(floor),
            iterations: 0,
            store: ws.store.mark(),
            holds: ws.arena.holds(),
            scope: None,
        }
    }

    /// Leaves alone what an iterator has allocated since the arena had `used` words, if it may keep
    /// those addresses from one iteration to the next, where nothing can update them.
    #[inline]
    pub fn spare_since<M: Mode>(&mut self, used: usize, cx: Cx<M>) {
        if cx.arena.used() != used && (M::RECORDS || cx.arena.holds() != self.holds) {
            self.floor = cx.arena.used();
        }
        // The next item may bury what this iteration drops, so that cannot wait for a compaction.
        if !M::RECORDS {
            self.scope = Some(Scope::open(&cx.arena));
        }
    }

    /// Ends an iteration. `shadows` are those that the loop assigns and that live outside the
    /// arena.
    ///
    /// `latest` is for a loop whose reverse is yet to come, and counts the iterations up to the
    /// last compaction. That reverse must call [`restore_arena`] before each iteration.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn end_turn<S: Shadow, M: Mode>(
        &mut self,
        has_allocated: bool,
        shadows: S,
        latest: Option<&mut usize>,
        cx: Cx<M>,
    ) -> S {
        self.iterations += 1;
        if !M::RECORDS {
            self.holds = cx.arena.holds();
        }
        // With no reverse pass to come, the store holds only what the iteration's rules worked in.
        if !M::RECORDS && cx.store.mark() != self.store {
            cx.store.forget_since(self.store);
        }
        if !M::RECORDS
            && let Some(scope) = self.scope.take()
        {
            scope.close(&cx.arena, S::WORDS, |at| shadows.store(&cx, at));
        }
        if cx.arena.used() < self.due {
            return shadows;
        }
        std::hint::cold_path();
        // Where LLVM sees that no iteration allocates, this removes the test above too.
        if !has_allocated {
            return shadows;
        }
        // The first iteration gives buffers from before the loop their slots, which stay. If LLVM
        // saw this test, it would peel a short loop and not unroll it.
        let is_first = std::hint::black_box(self.iterations) == 1;
        // While the records take more room, a compaction could not even halve the memory.
        if is_first || cx.arena.used() <= cx.stack.used() {
            self.due = due_after(cx.arena.used());
            return shadows;
        }
        let previous = latest.map(|latest| std::mem::replace(latest, self.iterations));
        let shadows = compact(self.floor, shadows, previous.filter(|_| M::RECORDS), &cx);
        self.due = due_after(cx.arena.used());
        shadows
    }

    /// In forward mode, ends a turn of a rule that consumes an iterator. The rule must be done with
    /// the item, and keep no address from after its first turn began.
    #[inline]
    pub(crate) fn end_item<M: Mode>(&mut self, cx: Cx<M>) {
        if const { !M::RECORDS } {
            if cx.arena.holds() != self.holds {
                self.floor = cx.arena.used();
            }
            self.end_turn(true, (), None, cx);
        }
    }
}

/// Watches the growth during one call of a recursive function, in forward mode.
#[derive(Clone, Copy)]
pub struct CallReclaimer {
    floor: usize,
    store: StoreMark,
}

impl CallReclaimer {
    #[inline]
    pub fn new(ws: &Workspace) -> Self {
        Self {
            floor: ws.arena.used(),
            store: ws.store.mark(),
        }
    }

    /// Ends the call, whose result has this shadow.
    #[inline]
    pub fn end<S: Shadow, M: Mode>(self, shadow: S, cx: Cx<M>) -> S {
        if const { M::RECORDS } {
            return shadow;
        }
        if cx.store.mark() != self.store {
            cx.store.forget_since(self.store);
        }
        if cx.arena.used() < self.floor + PATIENCE {
            return shadow;
        }
        std::hint::cold_path();
        // The margins of all the callers multiply, so each is narrow. A large result that is handed
        // up must not be scanned at each level.
        let margin = (self.floor / 4).max(2 * cx.arena.survivors.get());
        if cx.arena.used() < self.floor + margin {
            return shadow;
        }
        let shadow = compact(self.floor, shadow, None, &cx);
        cx.arena.survivors.set(cx.arena.used() - self.floor);
        shadow
    }
}

#[inline]
fn compact<S: Shadow>(floor: usize, shadows: S, previous: Option<usize>, ws: &Workspace) -> S {
    rarely(move || {
        shadows.store(ws, ws.arena.allocate(S::WORDS));
        compact_above(floor.max(ws.arena.pinned()), previous, ws);
        S::load(ws, ws.arena.end().back(S::WORDS))
    })
}

fn compact_above(floor: usize, previous: Option<usize>, ws: &Workspace) {
    let end = ws.arena.used();
    let record = |moves: &[Move]| {
        if let Some(previous) = previous {
            moves.iter().for_each(|&run| ws.stack.push(run));
            ws.stack.push(Receipt {
                floor: floor.min(end),
                end,
                moves: moves.len(),
                previous,
            });
        }
    };
    if floor < end {
        ws.arena
            .compact(floor, std::slice::from_ref(&(0..floor)), record);
    } else {
        record(&[]);
    }
}

/// Undoes the compaction that followed the iteration with this index, if there was one.
///
/// # Safety
///
/// `latest` must be the loop's, and everything pushed after that iteration must have been popped.
#[inline]
pub unsafe fn restore_arena(latest: &mut usize, iteration: usize, ws: &Workspace) {
    if *latest == iteration + 1 {
        // SAFETY: by the caller's promise.
        *latest = rarely(move || unsafe { undo(ws) });
    }
}

#[cold]
unsafe fn undo(ws: &Workspace) -> usize {
    // SAFETY: the caller promises that what `compact_above` pushed is on top.
    let receipt = unsafe { ws.stack.pop(Lane::<Receipt>::NEW) };
    let Receipt { floor, mut end, .. } = receipt;
    if floor == end {
        return receipt.previous;
    }
    // Inside a fused loop the forward pass goes on afterwards, and must find no stale address.
    ws.arena.allocate(end.saturating_sub(ws.arena.used()));
    ws.arena.sever(floor);
    for _ in 0..receipt.moves {
        // SAFETY: as above.
        let Move { from, to, len } = unsafe { ws.stack.pop(Lane::NEW) };
        ws.arena.copy_within(to..to + len, from);
        ws.arena.clear(from + len..end);
        end = from;
    }
    ws.arena.clear(floor..end);
    receipt.previous
}
