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

thread_local! {
    static TOTAL: Cell<Usage> = const { Cell::new(Usage::NONE) };
}

fn record(bytes: usize) {
    let total = TOTAL.get();
    TOTAL.set(Usage {
        allocations: total.allocations + 1,
        bytes: total.bytes + bytes,
    });
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every request goes to `System` unchanged, and `record` neither allocates nor unwinds.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record(layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        record(size.saturating_sub(layout.size()));
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
