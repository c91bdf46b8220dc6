//! The control-flow graph of one function.
//!
//! Blocks hold instructions and are numbered so that every edge but a loop's back edge goes up. An
//! instruction carries the user's code as tokens and an [`Op`] that says what the code means for
//! derivatives. The [`Region`] tree says how the source nests, and becomes the forward code. No
//! pass changes it: an instruction that it does not name runs at the end of its block.

mod checkpoint;
mod effects;
mod enclosed;
mod ids;
mod instruction;
mod print;
mod structure;
mod types;
mod verify;

use std::collections::HashMap;
use std::ops;

use proc_macro2::{Ident, Span, TokenStream};

pub use checkpoint::{Checkpoint, Kept, Lifespan};
pub use effects::Effects;
pub use enclosed::Enclosed;
pub use ids::{BlockId, InstructionId, LoopId, Table, ValueId, VariableId};
pub use instruction::{
    Access, Arithmetic, Call, Callee, Closure, End, Entry, Generic, Hidden, Input, Instruction, Op,
    Passing, Pure, Receiver, Root, Sequence, Step, Variant,
};
pub use structure::{Arm, Header, Jump, Node, Region};
pub use types::{Record, Ty, Width};
pub use verify::verify;

#[derive(Clone, Default)]
pub struct Graph {
    pub values: Table<ValueId, Value>,
    pub instructions: Table<InstructionId, Instruction>,
    pub blocks: Table<BlockId, Block>,
    pub loops: Table<LoopId, Loop>,
    pub body: Region,
    /// The shadow of each parameter.
    pub parameters: Vec<ValueId>,
    /// The shadow of the result, and the block that returns it. `None` if no path returns.
    pub exit: Option<(ValueId, BlockId)>,
    /// Every place where one of the user's variables may change. The passes sort it by variable
    /// and block.
    pub changes: Vec<Change>,
    /// The active variables other than plain floats: those whose changes may reach the arena.
    pub arena_variables: Vec<VariableId>,
    /// The parameters that no other variable hides, whose names mean the same everywhere.
    pub unhidden_parameters: Vec<VariableId>,
    /// The integer that each of these mutable variables is declared with.
    pub initial_literals: HashMap<VariableId, ValueId>,
    /// Dead code in which rustc confirms the types that declarations have proposed.
    pub checks: TokenStream,
    /// The names that stand for places of the user's until emission.
    pub aliases: Vec<(Ident, TokenStream)>,
    /// The blocks of each loop that runs only where its speculative copy cannot.
    pub fallbacks: Vec<ops::Range<BlockId>>,
    /// Sets this graph's names apart from those of the closures inside it.
    pub depth: usize,
}

#[derive(Clone)]
pub struct Value {
    pub repr: Repr,
    pub ty: Ty,
    pub kind: Kind,
    /// Where it is declared, which for a single assignment is where it is assigned.
    pub block: BlockId,
    pub span: Span,
}

/// What generated code keeps for a value, beside the user's own.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Repr {
    /// Nothing. A primitive constant is a value all the same, since a pullback may read it.
    Constant,
    /// An active float: a number, whose adjoint is a local of the pullback.
    Number,
    /// A shadow whose type rustc infers.
    Shadow,
    /// The address of a slot in the arena, which holds the shadow.
    Slot,
    /// Where the adjoints of a slice of floats lie.
    Handle,
}

#[derive(Clone)]
pub enum Kind {
    /// Assigned once, by this instruction.
    Defined(InstructionId),
    /// A variable or the result of a branch: assigned in several places, or in parts.
    Assigned,
    /// A literal or a named constant, which can be written again anywhere.
    Literal(TokenStream),
    Parameter,
    /// The slot of a variable that a closure captures, which is this value in the graph outside.
    Captured(ValueId),
}

#[derive(Clone)]
pub struct Block {
    pub instructions: Vec<InstructionId>,
    pub predecessors: Vec<BlockId>,
    pub terminator: Terminator,
    /// The innermost loop around it.
    pub level: Option<LoopId>,
    /// The decision that leads here, for `explain`.
    pub span: Span,
}

#[derive(Clone)]
pub enum Terminator {
    /// Panics, or is not finished yet.
    Diverge,
    Return,
    Goto(BlockId),
    /// The first target is taken if the condition holds.
    Branch(ValueId, [BlockId; 2]),
    /// Decided by patterns.
    Switch(Vec<BlockId>),
    /// Runs the loop. A `for` loop that ends by itself goes on to the block.
    Enter(LoopId, Option<BlockId>),
    /// Ends an iteration of the loop, and if it was the last of a `for`, goes on to the block.
    Repeat(LoopId, Option<BlockId>),
}

#[derive(Clone)]
pub struct Loop {
    /// The block that enters it.
    pub preheader: BlockId,
    pub first: BlockId,
    /// Instructions are numbered as they stand in the source; this is the first inside it.
    pub first_instruction: InstructionId,
    /// One past its last block.
    pub end: BlockId,
    /// The blocks that end an iteration, by going round or by leaving.
    pub ends: Vec<BlockId>,
    /// Whether `break` or `return` can leave it.
    pub has_exit: bool,
    pub range: Option<Range>,
    pub span: Span,
}

/// `for counter in start..end` or `start..=end`, or its `.rev()`.
#[derive(Clone, Copy)]
pub struct Range {
    pub counter: ValueId,
    pub start: ValueId,
    /// Known if the loop runs to it unless it is left.
    pub end: Option<ValueId>,
    pub limits: Limits,
    pub direction: Direction,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Limits {
    HalfOpen,
    Closed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Up,
    Down,
}

#[derive(Clone, Copy)]
pub struct Change {
    pub variable: VariableId,
    /// Where the variable is declared.
    pub declared: BlockId,
    pub block: BlockId,
    pub within: Within,
    pub extent: Extent,
}

/// Where in its variable a place lies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Within {
    Whole,
    /// The field of a struct at this position.
    Field(usize),
}

impl Within {
    pub fn overlaps(self, other: Self) -> bool {
        self == other || [self, other].contains(&Self::Whole)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// `+=` or `-=` on a primitive.
    Step,
    /// One float of a slice.
    Element,
    Anything,
}

impl Terminator {
    pub fn successors(&self, graph: &Graph) -> Vec<BlockId> {
        match self {
            Self::Diverge | Self::Return => Vec::new(),
            Self::Goto(target) => vec![*target],
            Self::Branch(_, targets) => targets.to_vec(),
            Self::Switch(targets) => targets.clone(),
            Self::Enter(id, after) | Self::Repeat(id, after) => {
                std::iter::once(graph.loops[*id].first)
                    .chain(*after)
                    .collect()
            }
        }
    }
}

impl Loop {
    pub fn contains(&self, block: BlockId) -> bool {
        self.first <= block && block < self.end
    }

    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        self.first.until(self.end)
    }
}

impl Graph {
    pub fn definition(&self, value: ValueId) -> Option<&Instruction> {
        match self.values[value].kind {
            Kind::Defined(instruction) => Some(&self.instructions[instruction]),
            _ => None,
        }
    }

    /// The slice that a handle belongs to.
    pub fn sequence(&self, handle: ValueId) -> Option<&Sequence> {
        match &self.definition(handle)?.op {
            Op::Handle(sequence) => Some(sequence),
            _ => None,
        }
    }

    /// Whether a value is at hand before a loop starts.
    pub fn is_from_outside(&self, id: LoopId, value: ValueId) -> bool {
        matches!(self.values[value].kind, Kind::Literal(_))
            || !self.loops[id].contains(self.values[value].block)
    }

    /// The loops around `block`, innermost first.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.blocks[block].level, |&id| {
            self.blocks[self.loops[id].preheader].level
        })
    }

    /// The instructions of a loop and of the loops inside it.
    pub fn instructions_in(
        &self,
        id: LoopId,
    ) -> impl Iterator<Item = (InstructionId, &Instruction)> {
        let ids = self.loops[id]
            .blocks()
            .flat_map(|block| &self.blocks[block].instructions);
        ids.map(|&id| (id, &self.instructions[id]))
    }

    /// The instructions of `first` and of all later blocks, in order.
    pub fn instructions_from(
        &self,
        first: BlockId,
    ) -> impl Iterator<Item = (InstructionId, &Instruction)> {
        let blocks = first.until(self.blocks.next_id());
        let ids = blocks.flat_map(|block| &self.blocks[block].instructions);
        ids.map(|&id| (id, &self.instructions[id]))
    }

    /// The places in `blocks` where `variable` may change.
    pub fn changes_of(&self, variable: VariableId, blocks: ops::Range<BlockId>) -> &[Change] {
        let before = |block| {
            let is_before = |change: &Change| (change.variable, change.block) < (variable, block);
            self.changes.partition_point(is_before)
        };
        &self.changes[before(blocks.start)..before(blocks.end)]
    }

    /// The places in a loop where `variable` may change.
    pub fn changes_in(&self, id: LoopId, variable: VariableId) -> &[Change] {
        self.changes_of(variable, self.loops[id].first..self.loops[id].end)
    }

    /// Those of them that may reach `sequence`, if it is a path from a variable.
    pub fn changes_to(
        &self,
        id: LoopId,
        sequence: &Sequence,
    ) -> Option<impl Iterator<Item = &Change> + use<'_>> {
        let ((variable, _), within) = (sequence.variable?, sequence.within);
        let overlaps = move |change: &&Change| change.within.overlaps(within);
        Some(self.changes_in(id, variable).iter().filter(overlaps))
    }

    /// Whether the loop surely leaves `sequence` as it is. One that was found for writing may
    /// change through an item of `iter_mut` or `chunks_mut`, which is another variable.
    pub fn leaves_alone(&self, id: LoopId, sequence: &Sequence) -> bool {
        !sequence.written
            && (self.changes_to(id, sequence)).is_some_and(|mut changes| changes.next().is_none())
    }

    pub fn entered_by(&self, block: BlockId) -> Option<LoopId> {
        match self.blocks[block].terminator {
            Terminator::Enter(id, _) => Some(id),
            _ => None,
        }
    }

    pub fn is_innermost(&self, id: LoopId) -> bool {
        self.loops[id]
            .blocks()
            .all(|block| self.blocks[block].level == Some(id))
    }

    /// The blocks of the function, or of a loop, that are in no loop inside it.
    pub fn blocks_of(&self, level: Option<LoopId>) -> impl Iterator<Item = BlockId> {
        let (first, end) = level.map_or((BlockId::ENTRY, self.blocks.next_id()), |id| {
            (self.loops[id].first, self.loops[id].end)
        });
        (first.until(end)).filter(move |&block| self.blocks[block].level == level)
    }

    /// Whether `block` ends an iteration of the loop by starting the next.
    pub fn goes_round(&self, id: LoopId, block: BlockId) -> bool {
        matches!(self.blocks[block].terminator, Terminator::Repeat(of, _) if of == id)
    }

    /// Whether a loop can have a second iteration.
    pub fn repeats(&self, id: LoopId) -> bool {
        let mut ends = self.loops[id].ends.iter();
        ends.any(|&end| self.goes_round(id, end))
    }

    /// The instructions by which a loop takes its items from an iterator that has a derivative.
    pub fn advances(&self, id: LoopId) -> impl Iterator<Item = InstructionId> {
        let own = self.blocks_of(Some(id));
        let own = own.flat_map(|block| self.blocks[block].instructions.iter().copied());
        own.filter(|&next| matches!(self.instructions[next].op, Op::Advance(_)))
    }

    pub fn is_active(&self, value: ValueId) -> bool {
        matches!(self.values[value].repr, Repr::Number | Repr::Shadow)
    }
}
