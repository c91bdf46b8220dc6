//! Finds once, before a loop, what every iteration would find again.
//!
//! That is where the adjoints of a slice lie, and the value or length of a variable that the loop
//! does not change. The iterations then record neither.
//!
//! ```text
//! fn(x: &[f64]) -> f64 {
//!     let mut y = 0.0;
//!     for i in 0..x.len() { y = x[i] - y; }
//!     y
//! }
//!
//! - write (address5) to run0
//! + pullback, with (v4, address15, pullback14):
//! ```

use std::collections::HashMap;

use super::append;
use crate::ir::{Change, Extent, Graph, Instruction, InstructionId, Kind, LoopId, Op, ValueId};

pub fn run(graph: &mut Graph) -> bool {
    let written = graph.instructions.next_id();
    // Inner loops come later, and what leaves one may leave the next too.
    for id in graph.loops.ids().rev() {
        let blocks = graph.blocks_of(Some(id));
        let own = blocks.flat_map(|block| graph.blocks[block].instructions.clone());
        let mut handles = Handles::default();
        for instruction in own.collect::<Vec<_>>() {
            if is_invariant(graph, id, &graph.instructions[instruction]) {
                let hoisted = hoist(graph, id, instruction, written);
                handles.add(graph, hoisted);
            }
        }
        handles.merge(graph, id);
    }
    graph.instructions.next_id() != written
}

/// The user's code stays in the loop, and with it a check that a variable has not changed.
/// Instructions from `written` on are not the user's.
fn hoist(graph: &mut Graph, id: LoopId, from: InstructionId, written: InstructionId) -> ValueId {
    let (moved, left) = (
        graph.instructions[from].clone(),
        &mut graph.instructions[from],
    );
    let result = left.result.take().expect("reads and handles have results");
    left.op = match left.op {
        Op::Read { .. } if from < written => Op::Unchanged(result),
        _ => Op::Plain,
    };
    append(graph, graph.loops[id].preheader, moved);
    result
}

/// The handles that have left one loop.
#[derive(Default)]
struct Handles {
    distinct: Vec<ValueId>,
    /// For each of the others, the first handle of the same slice.
    same_as: HashMap<ValueId, ValueId>,
}

impl Handles {
    fn add(&mut self, graph: &Graph, handle: ValueId) {
        let Some(sequence) = graph.sequence(handle) else {
            return;
        };
        let is_same = |&&first: &&ValueId| {
            (graph.sequence(first))
                .is_some_and(|it| it.written == sequence.written && it.is_same_place(sequence))
        };
        match self.distinct.iter().find(is_same) {
            Some(&first) => drop(self.same_as.insert(handle, first)),
            None => self.distinct.push(handle),
        }
    }

    fn merge(&self, graph: &mut Graph, id: LoopId) {
        let accesses: Vec<_> = graph.instructions_in(id).map(|found| found.0).collect();
        for access in accesses {
            if let Op::LoadElement { handle, .. }
            | Op::StoreElement { handle, .. }
            | Op::AccumulateElement { handle, .. } = &mut graph.instructions[access].op
            {
                *handle = self.same_as.get(handle).copied().unwrap_or(*handle);
            }
        }
    }
}

fn is_invariant(graph: &Graph, id: LoopId, instruction: &Instruction) -> bool {
    let is_older = |declared| !graph.loops[id].contains(declared);
    let is_of_element = |change: &Change| change.extent == Extent::Element;
    match &instruction.op {
        Op::Read {
            variable, declared, ..
        } => is_older(*declared) && graph.changes_in(id, *variable).iter().all(is_of_element),
        Op::Handle(sequence) => {
            let root = sequence.access.start();
            // A subscript on the way may be out of bounds if the loop never reaches it.
            let can_subscript = |indices: &Vec<ValueId>| {
                runs_first(graph, id, instruction)
                    && (indices.iter()).all(|&index| is_named_outside(graph, id, index))
            };
            (sequence.variable).is_some_and(|(_, declared)| is_older(declared))
                && graph
                    .changes_to(id, sequence)
                    .is_some_and(|mut all| all.all(is_of_element))
                && root.is_none_or(|root| graph.is_from_outside(id, root))
                && (!sequence.has_subscripts()
                    || sequence.indices.as_ref().is_some_and(can_subscript))
        }
        _ => false,
    }
}

/// Whether the user's own name for an index is in scope before the loop.
fn is_named_outside(graph: &Graph, id: LoopId, index: ValueId) -> bool {
    match graph.values[index].kind {
        Kind::Literal(_) => true,
        Kind::Defined(definition) => definition < graph.loops[id].first_instruction,
        _ => false,
    }
}

/// Whether the instruction runs unless the loop's range is empty, which the forward code then
/// tests.
fn runs_first(graph: &Graph, id: LoopId, instruction: &Instruction) -> bool {
    let looping = &graph.loops[id];
    let may_be_hoisted = graph.entered_by(instruction.block).is_some();
    instruction.block == looping.first
        && !may_be_hoisted
        && looping.range.is_some_and(|range| range.end.is_some())
}
