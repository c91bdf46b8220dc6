//! The long blocks of machine-written code, whose own data need not be declared for the whole
//! function.
//!
//! rustc looks at every type still to be inferred after each expression. With all the locals
//! declared at the start, checking a function would take time in proportion to the square of its
//! length.

use std::collections::HashSet;

use super::{BlockId, Graph, Kind, Node, Op, Region, Repr, ValueId};

const SHORTEST: usize = 128;

#[derive(Default)]
pub struct Enclosed {
    /// Each lies between two ends of blocks in one pair of braces.
    blocks: HashSet<BlockId>,
    /// The values that a block other than their own reads.
    shared: HashSet<ValueId>,
}

impl Enclosed {
    pub fn find(graph: &Graph) -> Self {
        let mut enclosed = Self::default();
        enclosed.search(graph, &graph.body);
        if enclosed.blocks.is_empty() {
            return enclosed;
        }
        for (_, instruction) in graph.instructions.iter() {
            let read = match instruction.op {
                Op::AssertConstant(input) => input.value().into_iter().collect(),
                ref op => op.reached(),
            };
            let is_foreign = |&value: &ValueId| graph.values[value].block != instruction.block;
            enclosed.shared.extend(read.into_iter().filter(is_foreign));
        }
        enclosed
    }

    fn search(&mut self, graph: &Graph, region: &Region) {
        let ended = region.nodes.iter().filter_map(|node| match node {
            Node::Leave(block) => Some(*block),
            _ => None,
        });
        self.blocks.extend(ended.skip(1).filter(|&block| {
            let block = &graph.blocks[block];
            block.level.is_none() && block.instructions.len() >= SHORTEST
        }));
        for inner in region.nodes.iter().flat_map(Node::regions) {
            self.search(graph, inner);
        }
    }

    pub fn contains(&self, block: BlockId) -> bool {
        self.blocks.contains(&block)
    }

    /// Whether a value is a shadow that no other block reads.
    pub fn is_private(&self, graph: &Graph, id: ValueId) -> bool {
        let value = &graph.values[id];
        value.repr == Repr::Shadow
            && matches!(value.kind, Kind::Defined(_))
            && !self.shared.contains(&id)
    }
}
