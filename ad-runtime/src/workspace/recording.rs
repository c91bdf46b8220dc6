//! A copy of a finished forward pass, so that one pass can be reversed for many seeds.

use std::cell::Cell;
use std::mem::MaybeUninit;

use super::{Progress, Workspace};

/// The store is only added to in reverse, so it needs no copy.
pub(crate) struct Recording {
    progress: Progress,
    arena: Vec<f64>,
    starts: Vec<usize>,
    stack: Vec<MaybeUninit<f64>>,
}

impl Recording {
    pub(crate) fn of(ws: &Workspace) -> Self {
        let blocks = 0..ws.arena.block_count();
        Self {
            progress: ws.progress(),
            arena: ws.arena.all().iter().map(Cell::get).collect(),
            starts: blocks.map(|block| ws.arena.extent(block).start).collect(),
            stack: ws.stack.to_words(),
        }
    }

    /// Puts `ws` back as it was, after which the same pullback may run again.
    pub(crate) fn restore(&self, ws: &Workspace) {
        ws.forget_records_since(&self.progress);
        ws.stack.overwrite(&self.stack);
        // Reversing never shortens the arena, nor adds blocks to it.
        let words = 0..self.arena.len();
        ws.arena.redivide(words, self.starts.iter().copied());
        (ws.arena.all().iter().zip(&self.arena)).for_each(|(cell, &word)| cell.set(word));
    }
}
