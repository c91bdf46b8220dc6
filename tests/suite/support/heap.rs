//! An allocator that counts for each thread, so that tests can run side by side.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// What a piece of code asked of the allocator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    /// Calls that allocated or resized a block.
    pub allocations: usize,
    /// The bytes that those calls added, whether or not they were freed later.
    pub bytes: usize,
}

impl Usage {
    pub const NONE: Usage = Usage {
        allocations: 0,
        bytes: 0,
    };
}

/// Measures `work` on this thread.
pub fn measure<T>(work: impl FnOnce() -> T) -> Usage {
    let before = TOTAL.get();
    std::hint::black_box(work());
    let after = TOTAL.get();
    Usage {
        allocations: after.allocations - before.allocations,
        bytes: after.bytes - before.bytes,
    }
}

/// Measures `work` on a new thread, whose workspace has yet to grow.
pub fn first_call<T>(work: impl FnOnce() -> T + Send) -> Usage {
    std::thread::scope(|scope| scope.spawn(|| measure(work)).join().unwrap())
}

/// Measures `work` after it has had the chance to grow the workspace.
pub fn once_warm<T>(mut work: impl FnMut() -> T) -> Usage {
    work();
    work();
    measure(work)
}

/// The most bytes that `work` holds at once, on a new thread.
pub fn peak<T>(work: impl FnOnce() -> T + Send) -> usize {
    let measure = || {
        HELD.set((0, 0));
        std::hint::black_box(work());
        HELD.get().1.unsigned_abs()
    };
    std::thread::scope(|scope| scope.spawn(measure).join().unwrap())
}

thread_local! {
    /// The bytes held now, and the most so far.
    static HELD: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
    static TOTAL: Cell<Usage> = const { Cell::new(Usage::NONE) };
}

fn record(bytes: usize) {
    let total = TOTAL.get();
    TOTAL.set(Usage {
        allocations: total.allocations + 1,
        bytes: total.bytes + bytes,
    });
}

fn resize(from: usize, to: usize) {
    let (now, most) = HELD.get();
    let now = now + to.cast_signed() - from.cast_signed();
    HELD.set((now, most.max(now)));
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every request goes to `System` unchanged, and counting neither allocates nor unwinds.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record(layout.size());
        resize(0, layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        record(size.saturating_sub(layout.size()));
        resize(layout.size(), size);
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        resize(layout.size(), 0);
        unsafe { System.dealloc(block, layout) }
    }
}
