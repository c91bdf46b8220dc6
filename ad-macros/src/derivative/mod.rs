//! The derivative of one function: its forward code and its reverse code.
//!
//! The forward code nests as the source does. The reverse code is flat: it takes each block of the
//! function, or of an iteration, from last to first, under the condition that the block ran.
//!
//! The code of each instruction and of each loop stands in a table, where a pass can reach it, and
//! statements refer to it. A local that the reverse code reads is either *saved*, and then travels
//! in its loop's record or in the pullback's captures, or *recomputed* from an expression.

mod code;
mod edit;
pub mod expressions;
mod intrinsic;
mod local;
#[cfg(test)]
mod print;
mod verify;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use proc_macro2::TokenStream;
use syn::Lifetime;

pub use code::{Code, Control, Expr, Form, Statement, retain, rewrite_exprs};
pub use intrinsic::{Action, Intrinsic, Pinned};
pub use local::{Local, LocalMap, OfLoop, OfSlice};
pub use verify::{Stage, verify};

use crate::ir::{BlockId, Direction, Enclosed, Graph, InstructionId, LoopId, Table, ValueId};

#[derive(Clone)]
pub struct Derivative {
    /// What was differentiated. Its nesting has moved into `forward`.
    pub graph: Rc<Graph>,
    /// Declarations, which come before `forward`.
    pub prologue: Code,
    pub forward: Code,
    /// The user's value of the result.
    pub value: TokenStream,
    pub reverse: Code,
    /// What the pullback returns: a cotangent for each parameter.
    pub cotangents: Expr,
    /// If the pullback goes at its caller's pace, the tally of its guards.
    pub tally: Option<Expr>,
    pub steps: Table<InstructionId, Step>,
    pub loops: Table<LoopId, Loop>,
    /// The saved locals, by their homes.
    pub saved: Table<BlockId, BTreeSet<Local>>,
    /// The definitions of the recomputed locals, which float until they are scheduled.
    pub recomputed: LocalMap<Recomputed>,
    pub enclosed: Rc<Enclosed>,
    /// The derivatives of closures and of checkpointed code.
    pub inner: Rc<BTreeMap<InstructionId, Derivative>>,
}

/// The code of one instruction.
#[derive(Clone, Default)]
pub struct Step {
    pub forward: Code,
    pub reverse: Code,
}

#[derive(Clone)]
pub struct Recomputed {
    pub expr: Expr,
    /// The length of the longest chain of recomputed values that ends in it.
    pub depth: usize,
}

#[derive(Clone)]
pub struct Loop {
    /// The pattern and the iterator of a `for`.
    pub header: Option<(TokenStream, Expr)>,
    pub label: Lifetime,
    /// What `continue` breaks out of.
    pub body_label: Lifetime,
    pub frame: Frame,
    pub body: Code,
    /// Follows the epilogue when the loop goes round again.
    pub latch: Code,
    /// The blocks that leave the loop without running the epilogue.
    pub idle_exits: Vec<BlockId>,
    /// The reverse of one iteration.
    pub pullback: Code,
    pub reversal: Reversal,
}

/// The code around a loop's body.
#[derive(Clone, Default)]
pub struct Frame {
    /// Before the loop.
    pub setup: Code,
    /// At the start of each iteration.
    pub prologue: Code,
    /// At the end of each iteration, however it ends.
    pub epilogue: Code,
    /// After the last iteration, however the loop ends.
    pub finish: Code,
}

/// What runs the reverse of a loop's iterations.
#[derive(Clone)]
pub enum Reversal {
    /// Nothing: no derivative flows through the loop.
    Skipped,
    /// A loop in the reverse code. Its frame runs only if there is an iteration.
    Loop(Frame, Order),
    /// The forward loop's epilogue.
    Fused,
}

#[derive(Clone)]
pub enum Order {
    Backwards,
    Forwards,
    /// Forwards, and on the widest vectors.
    Vectorised {
        /// The values to whose adjoints all the iterations add.
        totals: Vec<ValueId>,
        /// The same for elements, whose totals the loop's frame declares.
        gathered: Vec<Local>,
        /// The windows of adjoints. The loop has a copy for when none of them is a constant's.
        windows: Vec<Local>,
        /// The cotangents that all the others are multiples of, if there are such. The loop is
        /// skipped if they are all zero, and its copy needs no test of them if none is.
        seeds: Vec<Local>,
    },
}

impl Derivative {
    /// Whether an instruction has reverse code.
    pub fn is_live(&self, id: InstructionId) -> bool {
        !self.steps[id].reverse.is_empty()
    }

    /// Visits each operation of a step's reverse code.
    pub fn each_operation<'d>(
        &'d self,
        id: InstructionId,
        mut visit: impl FnMut(Intrinsic, &'d [Expr]),
    ) {
        for expr in self.steps[id].reverse.iter().filter_map(Statement::expr) {
            expr.visit(&mut |part| {
                if let Expr::Apply(intrinsic, operands) = part {
                    visit(*intrinsic, operands);
                }
            });
        }
    }

    pub fn loop_has_work(&self, id: LoopId) -> bool {
        !matches!(self.loops[id].reversal, Reversal::Skipped)
    }

    /// Whether the block, or the loop that it enters, has reverse code.
    pub fn has_work(&self, block: BlockId) -> bool {
        let mut instructions = self.graph.blocks[block].instructions.iter();
        let entered = self.graph.entered_by(block);
        entered.is_some_and(|id| self.loop_has_work(id)) || instructions.any(|&id| self.is_live(id))
    }

    pub fn is_fused(&self, id: LoopId) -> bool {
        matches!(self.loops[id].reversal, Reversal::Fused)
    }

    /// Whether the number of iterations is the length of the range, which the forward loop checks.
    pub fn is_counted(&self, id: LoopId) -> bool {
        matches!(
            self.loops[id].header,
            Some((_, Expr::Apply(Intrinsic::Exactly, _)))
        )
    }

    /// The order of a loop in the reverse code.
    pub fn order(&self, id: LoopId) -> Option<&Order> {
        match &self.loops[id].reversal {
            Reversal::Loop(_, order) => Some(order),
            Reversal::Skipped | Reversal::Fused => None,
        }
    }

    /// The loops that have reverse code, outer ones first.
    pub fn working_loops(&self) -> Vec<LoopId> {
        let all = self.loops.ids();
        all.filter(|&id| self.loop_has_work(id)).collect()
    }

    /// Whether the block is known to have run whenever its iteration, or the call, is reversed.
    pub fn always(&self, block: BlockId) -> bool {
        matches!(self.definition(Local::Ran(block)), Some(Expr::Bool(true)))
    }

    pub fn definition(&self, local: Local) -> Option<&Expr> {
        self.recomputed.get(local).map(|found| &found.expr)
    }

    pub fn is_saved(&self, local: Local) -> bool {
        self.saved[local.home(&self.graph)].contains(&local)
    }

    /// Whether the reverse of a loop can read a value at no cost to each iteration's record.
    pub fn is_free_in(&self, id: LoopId, value: ValueId) -> bool {
        self.graph.is_from_outside(id, value) || self.recomputed.contains(Local::Value(value))
    }

    /// The block in whose group a saved local travels.
    pub fn group_of(&self, local: Local) -> Option<BlockId> {
        if !local.needs_its_block(&self.graph) {
            return None;
        }
        let block = local.home(&self.graph);
        let saved = &self.saved[block];
        (saved.contains(&Local::Group(block)) && saved.contains(&local)).then_some(block)
    }

    /// What a block's group holds.
    pub fn group(&self, block: BlockId) -> impl Iterator<Item = Local> {
        let saved = self.saved[block].iter().copied();
        saved.filter(|local| local.needs_its_block(&self.graph))
    }

    /// What an iteration's record holds, or what the pullback captures.
    pub fn record(&self, level: Option<LoopId>) -> Vec<Local> {
        let mut record = Vec::new();
        for block in self.graph.blocks_of(level) {
            let saved = &self.saved[block];
            let is_grouped = saved.contains(&Local::Group(block));
            let is_loose = |local: &&Local| !is_grouped || !local.needs_its_block(&self.graph);
            record.extend(saved.iter().filter(is_loose));
        }
        record
    }

    /// The blocks that end an iteration (or the call) which is then reversed.
    pub fn ends(&self, level: Option<LoopId>) -> Vec<BlockId> {
        let Some(id) = level else {
            return self.graph.exit.iter().map(|exit| exit.1).collect();
        };
        let ends = self.graph.loops[id].ends.iter().copied();
        ends.filter(|end| !self.loops[id].idle_exits.contains(end))
            .collect()
    }

    /// How far the counter of the iteration that is being reversed is from the start of its range.
    pub fn position(&self, id: LoopId) -> Expr {
        let iteration = Local::Loop(id, OfLoop::Iteration).into();
        match self.graph.loops[id].range.map(|range| range.direction) {
            Some(Direction::Down) => {
                let length = Local::Loop(id, OfLoop::Length).into();
                Intrinsic::Sub.of([Intrinsic::Sub.of([length, Expr::Index(1)]), iteration])
            }
            _ => iteration,
        }
    }
}
