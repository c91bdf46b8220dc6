//! Which blocks must run for others to.

use crate::ir::{BlockId, Graph, Table};

pub struct Dominators(Table<BlockId, BlockId>);

impl Dominators {
    /// One sweep is enough, since every edge that is not a back edge goes up.
    pub fn new(graph: &Graph) -> Self {
        let mut dominators = Self(graph.blocks.map(|_| BlockId::ENTRY));
        for (id, block) in graph.blocks.iter() {
            dominators.0[id] = dominators
                .common(block.predecessors.iter().copied())
                .unwrap_or(BlockId::ENTRY);
        }
        dominators
    }

    /// The last block that dominates all of `blocks`.
    pub fn common(&self, blocks: impl IntoIterator<Item = BlockId>) -> Option<BlockId> {
        blocks.into_iter().reduce(|mut a, mut b| {
            while a != b {
                (a, b) = (a.min(b), self.0[a.max(b)]);
            }
            a
        })
    }

    pub fn dominates(&self, earlier: BlockId, later: BlockId) -> bool {
        self.chain(later).find(|&block| block <= earlier) == Some(earlier)
    }

    /// `block` and the blocks that dominate it, last first.
    pub fn chain(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(Some(block), |&block| {
            (block != BlockId::ENTRY).then(|| self.0[block])
        })
    }
}

/// Whether every path from `from` that reaches one of `ends`, or goes beyond `through`, passes
/// `through`.
pub fn must_pass(graph: &Graph, from: BlockId, through: BlockId, ends: &[BlockId]) -> bool {
    let (mut pending, mut seen) = (vec![from], std::collections::HashSet::new());
    while let Some(block) = pending.pop() {
        if block > through || (block < through && ends.contains(&block)) {
            return false;
        }
        if block != through && seen.insert(block) {
            pending.extend(
                graph.blocks[block]
                    .terminator
                    .successors(graph)
                    .into_iter()
                    .filter(|&next| next > block),
            );
        }
    }
    true
}
