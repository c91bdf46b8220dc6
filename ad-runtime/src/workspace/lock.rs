//! Keeps the workspace where it is while a loop holds pointers into it.
//!
//! The macro takes such pointers only where its own code moves nothing. It cannot know that of the
//! user's code in the loop, so a lock turns a move into a panic.

use super::Cx;
use super::buffer::Buffer;
use crate::number::{Mode, Number};

/// What a loop holds pointers to.
#[derive(Clone, Copy)]
pub enum Pinned {
    Records,
    Adjoints,
    Perturbations,
}

impl<M: Mode> Cx<M> {
    #[inline]
    pub fn lock(self, pinned: Pinned) {
        if let Some(buffer) = self.holding(pinned) {
            buffer.lock();
        }
    }

    #[inline]
    pub fn unlock(self, pinned: Pinned) {
        if let Some(buffer) = self.holding(pinned) {
            buffer.unlock();
        }
    }

    /// `None` if the mode has no such thing.
    #[inline]
    fn holding(&self, pinned: Pinned) -> Option<&Buffer> {
        match pinned {
            Pinned::Records if M::RECORDS => Some(&self.stack.buffer),
            Pinned::Adjoints => Some(&self.arena.buffer),
            Pinned::Perturbations if M::Number::WORDS > 1 => Some(&self.arena.buffer),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Pinned;
    use crate::number::First;
    use crate::workspace::{Cx, Lane, Workspace};

    fn with_context(run: impl FnOnce(Cx<First>)) {
        let ws = Workspace::new::<First>();
        // SAFETY: no pullback is made, and the tests keep no copy of the context.
        run(unsafe { ws.context() });
    }

    #[test]
    #[should_panic(expected = "has run a derivative")]
    fn a_locked_stack_does_not_move() {
        with_context(|cx| {
            cx.lock(Pinned::Records);
            cx.push(Lane::NEW, 1.0);
        });
    }

    #[test]
    #[should_panic(expected = "has run a derivative")]
    fn an_inner_lock_leaves_the_outer_one_in_place() {
        with_context(|cx| {
            cx.lock(Pinned::Adjoints);
            cx.lock(Pinned::Adjoints);
            cx.unlock(Pinned::Adjoints);
            cx.arena.allocate(1);
        });
    }
}
