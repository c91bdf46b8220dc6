//! The variables of generated code.

use std::fmt::{self, Display, Formatter};

use crate::ir::{BlockId, Effects, Graph, InstructionId, Kind, LoopId, Repr, ValueId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Local {
    /// A value's number, shadow, slot or handle, or the copy of a constant.
    Value(ValueId),
    /// The partial of a float method, by the position of the operand.
    Partial(InstructionId, usize),
    Pullback(InstructionId),
    /// Where the adjoint of an element lies, or that of a handle's first.
    Address(InstructionId),
    /// Whether the block ran, in this call or this iteration of its loop.
    Ran(BlockId),
    /// What is saved of a block that may not run, as a union that is read only if it did.
    Group(BlockId),
    Loop(LoopId, OfLoop),
    /// Belongs to the part of a slice that a loop works on, which its first access names.
    Slice(LoopId, InstructionId, OfSlice),
    /// A pointer to the perturbations of a handle's slice.
    Perturbations(ValueId),
    Adjoint(ValueId),
    /// One of the cotangents that a pullback has just returned.
    Cotangent(usize),
    /// The cotangent of the function's result.
    Seed,
    /// Whether products have their guards, in this run of the code.
    Pace,
    /// Whether a stretch is tried without them.
    IsHastened,
    /// What `find_nan` has seen in the whole pullback.
    Search,
    /// What `find_nan` saw before a step.
    WasFinite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OfLoop {
    /// All that is saved of one iteration, as a tuple.
    Record,
    /// How many iterations have ended.
    Count,
    /// The length of the range.
    Length,
    /// How many iterations came before the one that is being reversed.
    Iteration,
    /// A pointer to the room for all the records.
    Run,
    /// The height of the stack under that room.
    Base,
    /// The iteration after which the arena was last compacted.
    Compaction,
    Reclaimer,
    /// The size of the arena when the iteration began.
    ArenaUsed,
    ArenaGrew,
    /// The cotangents that a fused loop has gathered for values from before it.
    Gathered,
    /// How many iterations of a fused loop have been reversed, where that is done in batches.
    Reversed,
    /// The height of the stack when the iteration began.
    StackMark,
    /// The end of the store when the loop began.
    StoreMark,
    /// The size of the store when the iteration began.
    StoreUsed,
    StoreGrew,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OfSlice {
    /// A pointer to the adjoints of a window.
    Adjoints,
    /// The adjoints of a window that wait in registers.
    Carry,
    /// What the iterations have for the adjoint of one element.
    Total,
    /// The adjoint of one element, to which each iteration adds.
    Seed,
    /// A shared borrow of the user's slice.
    Borrow,
    /// The values of a window, as the forward pass leaves them.
    Kept,
    /// The values of a window, as the reverse loop reads them.
    Values,
    /// The lowest and highest index that a nest has read.
    Hull,
    /// The values between those.
    Span,
    /// One past the index that a load has last read, or zero.
    End,
}

impl Local {
    /// The block that gives it its value, or that enters its loop.
    pub fn home(self, graph: &Graph) -> BlockId {
        match self {
            Self::Value(id) | Self::Adjoint(id) | Self::Perturbations(id) => {
                let value = &graph.values[id];
                let is_made_on_entry = value.repr == Repr::Slot && graph.definition(id).is_none();
                if is_made_on_entry {
                    BlockId::ENTRY
                } else {
                    value.block
                }
            }
            Self::Partial(id, _) | Self::Pullback(id) | Self::Address(id) => {
                graph.instructions[id].block
            }
            Self::Ran(block) | Self::Group(block) => block,
            Self::Loop(id, OfLoop::Record | OfLoop::Iteration) => graph.loops[id].first,
            Self::Loop(id, _) | Self::Slice(id, ..) => graph.loops[id].preheader,
            Self::Cotangent(_) | Self::Seed | Self::Search | Self::WasFinite => BlockId::ENTRY,
            Self::Pace | Self::IsHastened => BlockId::ENTRY,
        }
    }

    /// The loop of which each iteration has its own.
    pub fn level(self, graph: &Graph) -> Option<LoopId> {
        graph.blocks[self.home(graph)].level
    }

    /// Whether it has a value only if its block ran. The others are declared with one.
    pub fn needs_its_block(self, graph: &Graph) -> bool {
        match self {
            Self::Value(id) => !matches!(graph.values[id].kind, Kind::Literal(_)),
            other => matches!(
                other,
                Self::Partial(..) | Self::Pullback(_) | Self::Address(_)
            ),
        }
    }

    /// If it points into the workspace, the effect that makes it dangle.
    pub fn invalidated_by(self) -> Option<Effects> {
        match self {
            Self::Loop(_, OfLoop::Run) => Some(Effects::PUSH),
            Self::Slice(.., OfSlice::Adjoints) | Self::Perturbations(_) => Some(Effects::ALLOCATE),
            _ => None,
        }
    }

    /// A row and a column that no other local has.
    fn key(self) -> (usize, usize) {
        let (row, column) = match self {
            Self::Value(id) => (0, id.0),
            Self::Adjoint(id) => (1, id.0),
            Self::Perturbations(id) => (2, id.0),
            Self::Pullback(id) => (3, id.0),
            Self::Ran(id) => (4, id.0),
            Self::Group(id) => (5, id.0),
            Self::Seed => (6, 0),
            Self::Search => (6, 1),
            Self::WasFinite => (6, 2),
            Self::Pace => (6, 3),
            Self::IsHastened => (6, 4),
            Self::Cotangent(index) => return (7, index),
            Self::Address(id) => (8, id.0),
            // Three families share the rows from here on.
            Self::Partial(id, index) => (9 + 3 * index, id.0),
            Self::Loop(id, role) => (10 + 3 * role as usize, id.0),
            Self::Slice(_, id, role) => (11 + 3 * role as usize, id.0),
        };
        (row, column as usize)
    }
}

impl Display for Local {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let lower = |role: &dyn fmt::Debug| format!("{role:?}").to_lowercase();
        match self {
            Self::Value(id) => write!(f, "{id}"),
            Self::Partial(id, index) => write!(f, "partial{}x{index}", id.0),
            Self::Pullback(id) => write!(f, "pullback{}", id.0),
            Self::Address(id) => write!(f, "address{}", id.0),
            Self::Ran(id) => write!(f, "ran{}", id.0),
            Self::Group(id) => write!(f, "group{}", id.0),
            Self::Loop(id, role) => write!(f, "{}{}", lower(role), id.0),
            Self::Slice(_, id, role) => write!(f, "{}{}", lower(role), id.0),
            Self::Perturbations(id) => write!(f, "perturbations{}", id.0),
            Self::Adjoint(id) => write!(f, "d{}", id.0),
            Self::Cotangent(index) => write!(f, "cotangent{index}"),
            other => f.write_str(&lower(other)),
        }
    }
}

/// A map without hashing, which is slow in the unoptimised build that a macro gets.
#[derive(Clone)]
pub struct LocalMap<T>(Vec<Vec<Option<T>>>);

impl<T> Default for LocalMap<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> LocalMap<T> {
    pub fn get(&self, local: Local) -> Option<&T> {
        let (row, column) = local.key();
        self.0.get(row)?.get(column)?.as_ref()
    }

    pub fn contains(&self, local: Local) -> bool {
        self.get(local).is_some()
    }

    pub fn entry(&mut self, local: Local) -> &mut Option<T> {
        let (row, column) = local.key();
        if row >= self.0.len() {
            self.0.resize_with(row + 1, Vec::new);
        }
        let row = &mut self.0[row];
        if column >= row.len() {
            row.resize_with(column + 1, || None);
        }
        &mut row[column]
    }

    /// Returns what was there before.
    pub fn insert(&mut self, local: Local, item: T) -> Option<T> {
        self.entry(local).replace(item)
    }
}
