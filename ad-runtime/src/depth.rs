//! Room on the stack for a walk through nested boxes.
//!
//! A function may walk a long list with a loop, but a derived impl can only recurse. Once such a
//! walk has used its share of the stack, it goes on in a thread that has a larger one.

use std::cell::Cell;
use std::panic::resume_unwind;
use std::thread;

/// How many bytes of the caller's stack a walk may use.
const BORROWED: usize = 128 << 10;
/// The same for a stack of its own, which has `MARGIN` more.
const OWN: usize = 64 << 20;
const MARGIN: usize = 2 << 20;

#[derive(Clone, Copy)]
struct Allowance {
    start: usize,
    bytes: usize,
}

thread_local! {
    static ALLOWANCE: Cell<Option<Allowance>> = const { Cell::new(None) };
}

#[inline(always)]
fn stack_position() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(&marker).addr()
}

/// Runs one level of a walk, which must not depend on the thread that it runs in.
#[inline]
pub fn descend<T>(level: impl FnOnce() -> T) -> T {
    match ALLOWANCE.get() {
        None => with_allowance(BORROWED, level),
        Some(Allowance { start, bytes }) if start.abs_diff(stack_position()) < bytes => level(),
        Some(_) => {
            let (mut level, mut result) = (Some(level), None);
            on_new_stack(&mut || result = level.take().map(|level| level()));
            result.expect("the level has run")
        }
    }
}

#[inline]
fn with_allowance<T>(bytes: usize, walk: impl FnOnce() -> T) -> T {
    struct Restore(Option<Allowance>);

    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            ALLOWANCE.set(self.0);
        }
    }

    let start = stack_position();
    let _outer = Restore(ALLOWANCE.replace(Some(Allowance { start, bytes })));
    walk()
}

#[cold]
fn on_new_stack(walk: &mut dyn FnMut()) {
    struct Lent<'a>(&'a mut dyn FnMut());

    // SAFETY: the lender does nothing until the thread has ended, and a walk only reads and builds
    // values, so nothing that it touches is used by two threads at once.
    unsafe impl Send for Lent<'_> {}

    let lent = Lent(walk);
    let outcome = thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(OWN + MARGIN);
        let run = move || with_allowance(OWN, { lent }.0);
        builder.spawn_scoped(scope, run).map(|thread| thread.join())
    });
    match outcome {
        Ok(Ok(())) => {}
        Ok(Err(panic)) => resume_unwind(panic),
        // Where there are no threads, the stack may still be large enough.
        Err(_) => with_allowance(usize::MAX, walk),
    }
}
