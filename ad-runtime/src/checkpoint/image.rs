//! The shadows that a segment starts from, as they lie in the arena.
//!
//! A second run that starts from the same words allocates the same addresses as the first.

use std::ops::Range;

use crate::workspace::{Address, Arena};

pub(super) struct Image {
    /// The blocks from before the checkpoint that the segment can reach. They never move.
    pub(super) old: Vec<Range<usize>>,
    floor: usize,
    /// The lengths of the blocks from the floor on, which earlier segments have left in use.
    young: Vec<usize>,
    /// The words of both that are not zero, which at first order are few.
    words: Vec<(usize, f64)>,
}

impl Image {
    pub(super) fn take(arena: &Arena, floor: usize, slots: &[Address]) -> Self {
        let old = arena.reachable_below(floor, slots);
        let indices = old.iter().cloned().flatten().chain(floor..arena.used());
        let words = indices.map(|index| (index, arena.all()[index].get()));
        let mut words: Vec<_> = words.filter(|word| word.1.to_bits() != 0).collect();
        words.shrink_to_fit();
        let blocks = arena.blocks_below(floor)..arena.block_count();
        Self {
            old,
            floor,
            young: blocks.map(|block| arena.extent(block).len()).collect(),
            words,
        }
    }

    /// About how many words the checkpoint takes, with the user's floats.
    pub(super) fn weight(&self) -> usize {
        const BOOKKEEPING: usize = 64;
        let old: usize = self.old.iter().map(Range::len).sum();
        old + self.young.iter().sum::<usize>() + 2 * self.words.len() + BOOKKEEPING
    }

    /// Runs `forward` on these shadows. The old blocks then get back what they hold now, which
    /// includes their adjoints; everything above them is lost.
    pub(super) fn revisit<T>(&self, arena: &Arena, forward: impl FnOnce() -> T) -> T {
        let old = || self.old.iter().flat_map(|old| &arena.all()[old.clone()]);
        let present: Vec<f64> = old().map(std::cell::Cell::take).collect();
        arena.truncate(self.floor);
        for &words in &self.young {
            arena.allocate(words);
        }
        for &(index, word) in &self.words {
            arena.all()[index].set(word);
        }
        let result = forward();
        old().zip(present).for_each(|(cell, word)| cell.set(word));
        result
    }
}
