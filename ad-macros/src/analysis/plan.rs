//! How the reverse pass will work. It starts as the plain translation, and each pass improves it.

use std::collections::{BTreeSet, HashSet};

use crate::ir::{Arithmetic, BlockId, Graph, InstructionId, LoopId, Table, ValueId};

pub struct Plan {
    /// The instructions that have reverse code.
    pub live: Table<InstructionId, bool>,
    /// The values whose cotangents may not be zero.
    pub useful: Table<ValueId, bool>,
    /// The instructions that were moved out of a loop, and whose user's code stayed in it.
    pub hoisted: HashSet<InstructionId>,
    pub visits: Table<BlockId, Visit>,
    /// The values that the reverse pass computes again rather than have them saved.
    pub repeated: Table<ValueId, bool>,
    /// Whether a value may also be computed from others that are saved anyway.
    pub shares_saves: bool,
    /// The instructions whose cotangents need no test for zero.
    pub unmasked: HashSet<InstructionId>,
    /// What fused loops read from values whose memory outlasts each turn's reverse.
    pub lasting_parts: HashSet<ValueId>,
    pub spans: Vec<Span>,
    pub loops: Table<LoopId, LoopPlan>,
    /// Filled in last, by [`saved`](super::saved).
    pub needs: Needs,
}

/// How the reverse pass learns whether a block ran, in this call or this turn of its loop.
#[derive(Clone, PartialEq, Eq)]
pub enum Visit {
    /// From a flag that the forward pass sets: the block stack.
    Recorded,
    Always,
    /// Exactly when this earlier block did.
    Like(BlockId),
    /// When the branch ran and took none of its other arms.
    Otherwise {
        branch: BlockId,
        others: Vec<BlockId>,
    },
    /// By deciding the branches that lead to it again.
    Decided,
}

#[derive(Default, Clone)]
pub struct LoopPlan {
    /// The blocks that leave the loop before anything in the turn needs reversing. Such a turn
    /// is neither recorded nor counted.
    pub idle_exits: Vec<BlockId>,
    /// Whether the number of turns follows from the range, and need not be counted.
    pub turns_from_range: bool,
    pub windows: Vec<Window>,
    /// The slices whose perturbations are found once, before the forward loop.
    pub steady_handles: Vec<ValueId>,
    pub records: Records,
    /// Whether the reverse pass takes the turns first to last.
    pub forwards: bool,
    /// Set if each turn is reversed as soon as it has run.
    pub fused: Option<Vec<Seed>>,
    /// If there are any, a fused turn is reversed only if one of these blocks ran.
    pub reversed_after: Vec<BlockId>,
    /// The shadows and handles from before a fused loop whose memory outlasts each turn's reverse.
    pub lasting: Vec<ValueId>,
    /// Set if the reverse loop may run on wider vectors, to the values that all its turns add to.
    pub wide: Option<Vec<ValueId>>,
}

/// How a loop's records get on the stack.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub enum Records {
    #[default]
    Pushed,
    /// Reserved at once. Nothing else is pushed while the loop runs.
    OnTop,
    /// Reserved at once, under what the turns push, and found again by a mark.
    Marked,
}

/// Loads from one slice, whose values are kept together when the loop `nest` ends.
pub struct Span {
    pub nest: LoopId,
    pub handle: ValueId,
    /// Describes the indices. Loads with another description may lie far away.
    pub shape: String,
    pub loads: Vec<InstructionId>,
}

/// Neighbouring floats of a slice, of which a loop visits one more each turn.
#[derive(Clone)]
pub struct Window {
    pub handle: ValueId,
    /// The lowest of the indices.
    pub first: ValueId,
    /// Each load or store, and how far past `first` it is.
    pub accesses: Vec<(InstructionId, usize)>,
    /// Whether adjoints wait in registers until no later turn adds to them.
    pub carried: bool,
}

/// A sum whose cotangent is known in advance: one, with these operations applied.
#[derive(Clone)]
pub struct Seed {
    pub sum: ValueId,
    pub factors: Vec<(Arithmetic, Option<ValueId>)>,
}

/// Something that the forward pass computes and the reverse pass reads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Datum {
    Value(ValueId),
    /// The partial of a float method, by the position of the operand.
    Partial(InstructionId, usize),
    Pullback(InstructionId),
}

#[derive(Default)]
pub struct Needs {
    pub saved: BTreeSet<Datum>,
    /// The constants that generated code keeps a copy of, saved or not.
    pub tracked: HashSet<ValueId>,
    /// The blocks whose visits the reverse pass asks about.
    pub asked: BTreeSet<BlockId>,
    /// The windows whose values are kept, by loop and position.
    pub kept: BTreeSet<(LoopId, usize)>,
    /// The spans that are read, by position.
    pub spans: BTreeSet<usize>,
}

impl Window {
    /// How many more elements than turns it spans.
    pub fn overhang(&self) -> usize {
        self.accesses
            .iter()
            .map(|access| access.1)
            .max()
            .unwrap_or(0)
    }
}

impl Plan {
    pub fn plain(graph: &Graph) -> Self {
        let useful = graph
            .values
            .map(|value| value.repr != crate::ir::Repr::Constant);
        Self {
            live: graph
                .instructions
                .map(|instruction| super::useful::has_reverse(graph, instruction, &useful)),
            useful,
            hoisted: HashSet::new(),
            visits: graph.blocks.map(|_| Visit::Recorded),
            repeated: graph.values.map(|_| false),
            shares_saves: false,
            unmasked: HashSet::new(),
            lasting_parts: HashSet::new(),
            spans: Vec::new(),
            loops: graph.loops.map(|_| LoopPlan::default()),
            needs: Needs::default(),
        }
    }

    pub fn always(&self, block: BlockId) -> bool {
        self.visits[block] == Visit::Always
    }

    /// The blocks that end a turn of the loop (or the call) with a record.
    pub fn ends(&self, graph: &Graph, level: Option<LoopId>) -> Vec<BlockId> {
        match level {
            Some(id) => graph.loops[id]
                .ends
                .iter()
                .copied()
                .filter(|end| !self.loops[id].idle_exits.contains(end))
                .collect(),
            None => graph.exit.iter().map(|exit| exit.1).collect(),
        }
    }

    pub fn loop_has_work(&self, graph: &Graph, id: LoopId) -> bool {
        graph
            .instructions_in(id)
            .any(|(instruction, _)| self.live[instruction])
    }

    /// Whether the block, or the loop that it enters, has reverse code.
    pub fn has_work(&self, graph: &Graph, block: BlockId) -> bool {
        graph.blocks[block]
            .instructions
            .iter()
            .any(|&instruction| self.live[instruction])
            || graph
                .entered_by(block)
                .is_some_and(|id| self.loop_has_work(graph, id))
    }

    /// The window of an element operation: its loop, its position there, and the access's offset.
    pub fn window_of(
        &self,
        graph: &Graph,
        instruction: InstructionId,
    ) -> Option<(LoopId, usize, usize)> {
        let id = graph.blocks[graph.instructions[instruction].block].level?;
        self.loops[id]
            .windows
            .iter()
            .enumerate()
            .find_map(|(position, window)| {
                window
                    .accesses
                    .iter()
                    .find(|access| access.0 == instruction)
                    .map(|access| (id, position, access.1))
            })
    }

    /// The position of the span that holds the value of a load.
    pub fn span_of(&self, load: InstructionId) -> Option<usize> {
        self.spans
            .iter()
            .position(|span| span.loads.contains(&load))
    }

    /// The span that a window's values are read from, if they are not kept by themselves.
    pub fn span_of_window(&self, id: LoopId, position: usize) -> Option<usize> {
        self.span_of(self.loops[id].windows[position].accesses[0].0)
    }

    /// The values from before a loop that its turns add cotangents to.
    pub fn outer_sources(&self, graph: &Graph, id: LoopId) -> Vec<ValueId> {
        let live = graph.instructions_in(id).filter(|found| self.live[found.0]);
        let mut values: Vec<_> = live.flat_map(|found| found.1.op.sources()).collect();
        values.retain(|&value| graph.is_active(value) && graph.is_from_outside(id, value));
        values.sort_unstable();
        values.dedup();
        values
    }

    /// The variable from before a loop that it adds to, if that is all it changes.
    pub fn sole_sum(&self, graph: &Graph, id: LoopId) -> Option<ValueId> {
        let live = graph.instructions_in(id).filter(|found| self.live[found.0]);
        let mut changed = live
            .map(|found| found.1.result)
            .filter(|result| result.is_none_or(|result| graph.is_from_outside(id, result)));
        let sum = changed.next()?;
        sum.filter(|_| changed.all(|other| other == sum))
    }

    /// Whether the partials of a float method are computed in the reverse pass.
    pub fn repeats_partials(&self, graph: &Graph, instruction: InstructionId) -> bool {
        graph.instructions[instruction]
            .result
            .is_some_and(|result| self.repeated[result])
    }

    /// Moves an instruction to the end of an earlier block.
    pub fn hoist(&mut self, graph: &mut Graph, id: InstructionId, to: BlockId) {
        let from = std::mem::replace(&mut graph.instructions[id].block, to);
        graph.blocks[from].instructions.retain(|&other| other != id);
        graph.blocks[to].instructions.push(id);
        if let Some(result) = graph.instructions[id].result {
            graph.values[result].block = to;
        }
        self.hoisted.insert(id);
    }
}
