//! The control-flow graph of one function.
//!
//! Blocks hold instructions and are numbered so that every edge but a loop's back edge goes up.
//! Beside the graph stands the [`Region`] tree, the same instructions nested as the source nests
//! them, from which the forward pass is emitted. An instruction carries the user's code as tokens
//! and an [`Op`] that says what the code means for derivatives.

mod checkpoint;
mod ids;
mod instruction;
mod print;
mod structure;
mod types;
mod verify;

use std::collections::HashMap;

use proc_macro2::{Span, TokenStream};

pub use checkpoint::{Checkpoint, Kept, Lifespan};
pub use ids::{BlockId, InstructionId, LoopId, Table, ValueId, VariableId};
pub use instruction::{
    Access, Arithmetic, Call, Callee, Closure, End, Generic, Input, Instruction, Op, Passing, Pure,
    Receiver, Root, Sequence, Step, Variant,
};
pub use structure::{Arm, Header, Jump, Node, Region};
pub use types::{Ty, Width};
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
    /// Every place where one of the user's variables may change.
    pub changes: Vec<Change>,
    /// The active variables other than plain floats: those whose changes may reach the arena.
    pub arena_variables: Vec<VariableId>,
    /// The parameters that no other variable hides, whose names mean the same everywhere.
    pub unhidden_parameters: Vec<VariableId>,
    /// The integer that each of these mutable variables is declared with.
    pub initial_literals: HashMap<VariableId, ValueId>,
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
    /// Ends a turn of the loop, and if it was the last of a `for`, goes on to the block.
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
    /// The blocks that end a turn, by going round or by leaving.
    pub ends: Vec<BlockId>,
    /// Whether `break` or `return` can leave it.
    pub has_exit: bool,
    pub range: Option<Range>,
    pub span: Span,
}

/// `for counter in start..end`, or its `.rev()`.
#[derive(Clone, Copy)]
pub struct Range {
    pub counter: ValueId,
    pub start: ValueId,
    /// Known if the loop runs to it unless it is left.
    pub end: Option<ValueId>,
    pub direction: Direction,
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
    pub extent: Extent,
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

    /// The ways in which `variable` may change during a loop.
    pub fn changes_in(&self, id: LoopId, variable: VariableId) -> impl Iterator<Item = Extent> {
        let within = move |change: &&Change| {
            change.variable == variable && self.loops[id].contains(change.block)
        };
        self.changes
            .iter()
            .filter(within)
            .map(|change| change.extent)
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

    /// Whether a loop works on primitives and slices of floats alone, so that it allocates nothing
    /// in the workspace and calls no twin.
    pub fn is_scalar(&self, id: LoopId) -> bool {
        self.instructions_in(id)
            .all(|(_, instruction)| match &instruction.op {
                // Finding a slice that can be written may give it its slots.
                Op::Handle(sequence) => {
                    let is_shared = instruction
                        .result
                        .is_some_and(|handle| matches!(self.values[handle].ty, Ty::Shared(_)));
                    is_shared
                        && sequence.access.steps.is_empty()
                        && matches!(sequence.access.root, Root::Held(_))
                }
                Op::Observe | Op::Load(_) | Op::Store(..) | Op::Spill(_) | Op::Blank(Some(_)) => {
                    false
                }
                op => !op.has_pullback(),
            })
    }

    pub fn is_active(&self, value: ValueId) -> bool {
        matches!(self.values[value].repr, Repr::Number | Repr::Shadow)
    }
}
