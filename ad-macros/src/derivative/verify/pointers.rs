//! Pointers into the workspace, and the code that may move it under them.
//!
//! The user's code has every effect. A pointer outlives it only under a lock, which turns a move
//! into a panic. The effects of generated code get no such excuse.

use super::Checked;
use crate::derivative::{Local, LocalMap, Pinned};
use crate::ir::Effects;

/// The stack or the arena.
#[derive(Default)]
struct Memory {
    /// How many places so far may have moved it.
    moves: usize,
    locks: usize,
}

#[derive(Default)]
pub struct Pointers {
    stack: Memory,
    arena: Memory,
    /// How many moves came before each pointer was taken.
    taken_after: LocalMap<usize>,
    /// The pointers that have been read, in order.
    reads: Vec<Local>,
}

impl Pointers {
    fn moved_by(&mut self, effect: Effects) -> &mut Memory {
        if effect == Effects::PUSH {
            &mut self.stack
        } else {
            &mut self.arena
        }
    }

    pub fn run(&mut self, effects: Effects) {
        self.stack.moves += usize::from(effects.includes(Effects::PUSH));
        self.arena.moves += usize::from(effects.includes(Effects::ALLOCATE));
    }

    pub fn run_user_code(&mut self) {
        self.stack.moves += usize::from(self.stack.locks == 0);
        self.arena.moves += usize::from(self.arena.locks == 0);
    }

    pub fn lock(&mut self, pinned: Pinned) {
        self.moved_by(pinned.moved_by()).locks += 1;
    }

    pub fn unlock(&mut self, pinned: Pinned) -> Checked {
        let locks = &mut self.moved_by(pinned.moved_by()).locks;
        *locks = (locks.checked_sub(1)).ok_or("a lock is released that was not taken")?;
        Ok(())
    }

    pub fn define(&mut self, local: Local) {
        if let Some(effect) = local.invalidated_by() {
            let moves = self.moved_by(effect).moves;
            self.taken_after.insert(local, moves);
        }
    }

    pub fn read(&mut self, local: Local) -> Checked {
        let Some(effect) = local.invalidated_by() else {
            return Ok(());
        };
        self.reads.push(local);
        let moves = self.moved_by(effect).moves;
        if self.taken_after.get(local) == Some(&moves) {
            return Ok(());
        }
        Err(format!(
            "{local} is used after code that may have moved the workspace"
        ))
    }

    pub fn begin_iteration(&self) -> usize {
        self.reads.len()
    }

    /// Reads again the pointers that the iteration has read and that outlive it.
    pub fn end_iteration(&mut self, start: usize, outlives: impl Fn(Local) -> bool) -> Checked {
        let reads = self.reads.split_off(start).into_iter();
        (reads.filter(|&pointer| outlives(pointer))).try_for_each(|pointer| self.read(pointer))
    }
}
