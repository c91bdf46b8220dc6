//! Finding the blocks of the arena that are still in use, and sliding them together.
//!
//! No types are needed. An address is stored with the bits of a tiny negative subnormal, so any
//! word of that form is taken for one. If it was a derivative after all, a block is kept in vain,
//! and the derivative moves by less than 1e-310.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ops::Range;

use super::arena::{Address, Arena};

/// Words that a compaction has slid down.
#[derive(Clone, Copy)]
pub struct Move {
    pub from: usize,
    pub to: usize,
    pub len: usize,
}

/// What a compaction works in, kept so that a warm one allocates nothing.
#[derive(Default)]
struct Census {
    /// For each block above the floor, where it goes if it is in use.
    destinations: Vec<Option<usize>>,
    unscanned: Vec<usize>,
    moves: Vec<Move>,
}

thread_local! {
    static CENSUS: RefCell<Census> = RefCell::default();
}

pub(super) fn release() {
    let _ = CENSUS.try_with(RefCell::take);
}

impl Arena {
    /// Visits each of `words` that is an address between `floor` and the end, with its index.
    #[inline]
    fn addresses(
        &self,
        words: Range<usize>,
        floor: usize,
        mut visit: impl FnMut(&Cell<f64>, usize),
    ) {
        let targets = floor..=self.used();
        let mut look_at = |words: &[Cell<f64>]| {
            for word in words {
                if let Some(index) = Address::index_in(word.get()).filter(|it| targets.contains(it))
                {
                    visit(word, index);
                }
            }
        };
        // Before the reverse pass, most words are adjoints that are still zero.
        let (runs, rest) = self.all()[words].as_chunks::<16>();
        for run in runs {
            if run.iter().fold(0, |bits, word| bits | word.get().to_bits()) != 0 {
                look_at(run);
            }
        }
        look_at(rest);
    }

    /// Calls `found` with each block from `floor` on that these words point into.
    fn scan(&self, words: Range<usize>, floor: usize, mut found: impl FnMut(usize)) {
        self.addresses(words, floor, |_, index| {
            found(self.block_at(index));
            // A `Vec` without capacity points just past its block, which is the one word `0`.
            if index > floor && self.all()[index - 1].get().to_bits() == 0 {
                let before = self.block_at(index - 1);
                if self.extent(before).len() == 1 {
                    found(before);
                }
            }
        });
    }

    /// The blocks below `floor` that can be reached from `roots`, through any others.
    pub fn reachable_below(&self, floor: usize, roots: &[Address]) -> Vec<Range<usize>> {
        let roots = roots.iter().filter_map(|root| root.index());
        let mut seen: BTreeSet<_> = roots.map(|index| self.block_at(index)).collect();
        let mut unscanned: Vec<_> = seen.iter().copied().collect();
        while let Some(block) = unscanned.pop() {
            self.scan(self.extent(block), 0, |block| {
                unscanned.extend(seen.insert(block).then_some(block));
            });
        }
        let extents = seen.into_iter().map(|block| self.extent(block));
        extents.filter(|extent| extent.start < floor).collect()
    }

    /// Drops the blocks from `floor` on that neither `roots` nor the newest block can reach, and
    /// slides the rest down. The roots lie below the floor and do not overlap.
    pub fn compact<T>(
        &self,
        floor: usize,
        roots: &[Range<usize>],
        report: impl FnOnce(&[Move]) -> T,
    ) -> T {
        let mut census = CENSUS.try_with(RefCell::take).unwrap_or_default();
        let first = self.blocks_below(floor);
        census.mark(self, floor, roots);
        census.plan(self, floor);

        let survivors = census.moves.iter().map(|run| run.from..run.from + run.len);
        for words in roots.iter().cloned().chain(survivors) {
            self.addresses(words, floor, |word, index| {
                let block = self.block_at(index);
                let start = census.destinations[block - first].expect("it was marked");
                word.set(Address::word_of(start + index - self.extent(block).start));
            });
        }
        let end = census.moves.last().map_or(floor, |run| run.to + run.len);
        for run in &census.moves {
            self.copy_within(run.from..run.from + run.len, run.to);
        }
        self.redivide(floor..end, census.destinations.iter().flatten().copied());

        let answer = report(&census.moves);
        let _ = CENSUS.try_with(|kept| kept.replace(census));
        answer
    }

    /// Makes constants of the shadows below `floor` that point above it.
    pub fn sever(&self, floor: usize) {
        self.addresses(0..floor, floor, |word, _| word.set(0.0));
    }
}

impl Census {
    fn mark(&mut self, arena: &Arena, floor: usize, roots: &[Range<usize>]) {
        let (first, newest) = (arena.blocks_below(floor), arena.block_count() - 1);
        self.destinations.clear();
        self.destinations.resize(newest + 1 - first, None);
        self.reach(newest, first);
        for words in roots {
            arena.scan(words.clone(), floor, |block| self.reach(block, first));
        }
        while let Some(block) = self.unscanned.pop() {
            arena.scan(arena.extent(block), floor, |block| self.reach(block, first));
        }
    }

    fn reach(&mut self, block: usize, first: usize) {
        if self.destinations[block - first].replace(0).is_none() {
            self.unscanned.push(block);
        }
    }

    fn plan(&mut self, arena: &Arena, floor: usize) {
        self.moves.clear();
        let mut to = floor;
        for (block, destination) in (arena.blocks_below(floor)..).zip(&mut self.destinations) {
            let Some(destination) = destination else {
                continue;
            };
            let extent = arena.extent(block);
            let (from, len) = (extent.start, extent.len());
            match self.moves.last_mut() {
                Some(run) if run.from + run.len == from => run.len += len,
                _ => self.moves.push(Move { from, to, len }),
            }
            (*destination, to) = (to, to + len);
        }
    }
}
