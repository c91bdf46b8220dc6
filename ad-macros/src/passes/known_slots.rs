//! Finds once, before a loop, what every turn would find again.
//!
//! That is where the adjoints of a slice lie, and the value or length of a variable that the loop
//! does not change. The turns then record neither.

use std::collections::HashMap;

use quote::ToTokens;

use crate::analysis::plan::Plan;
use crate::ir::{Extent, Graph, Instruction, InstructionId, Kind, LoopId, Op, Root, ValueId};

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    // Inner loops come later, and what leaves one may leave the next too.
    for id in graph.loops.ids().rev() {
        let preheader = graph.loops[id].preheader;
        let own: Vec<InstructionId> = graph
            .instructions_in(id)
            .filter(|(_, instruction)| graph.blocks[instruction.block].level == Some(id))
            .map(|found| found.0)
            .collect();
        let mut handles: HashMap<String, ValueId> = HashMap::new();
        let mut renamed = HashMap::new();
        for instruction in own {
            if !is_invariant(graph, id, &graph.instructions[instruction]) {
                continue;
            }
            plan.hoist(graph, instruction, preheader);
            if let Instruction {
                op: Op::Handle(sequence),
                result: Some(handle),
                ..
            } = &graph.instructions[instruction]
            {
                let name = format!(
                    "{:?} {:?} {} {}",
                    sequence.variable,
                    sequence.indices,
                    sequence.place.to_token_stream(),
                    sequence.written
                );
                renamed.insert(*handle, *handles.entry(name).or_insert(*handle));
            }
        }
        for instruction in graph
            .instructions_in(id)
            .map(|found| found.0)
            .collect::<Vec<_>>()
        {
            if let Op::LoadElement { handle, .. }
            | Op::StoreElement { handle, .. }
            | Op::AccumulateElement { handle, .. } = &mut graph.instructions[instruction].op
            {
                *handle = renamed.get(handle).copied().unwrap_or(*handle);
            }
        }
    }
}

fn is_invariant(graph: &Graph, id: LoopId, instruction: &Instruction) -> bool {
    let looping = &graph.loops[id];
    let is_outside = |value| graph.is_from_outside(id, value);
    let is_steady = |variable| {
        graph
            .changes_in(id, variable)
            .all(|extent| extent == Extent::Element)
    };
    match &instruction.op {
        Op::Read {
            variable, declared, ..
        } => !looping.contains(*declared) && is_steady(*variable),
        Op::Handle(sequence) => {
            let root = match sequence.access.root {
                Root::Held(input) => input.value(),
                Root::Slot(slot) => Some(slot),
            };
            // A subscript on the way may be out of bounds if the loop never reaches it.
            let cannot_panic = sequence.indices.as_ref().is_some_and(Vec::is_empty);
            sequence.variable.is_some_and(|(variable, declared)| {
                !looping.contains(declared) && is_steady(variable)
            }) && root.is_none_or(is_outside)
                && (cannot_panic
                    || (runs_first(graph, id, instruction)
                        && sequence.indices.as_ref().is_some_and(|indices| {
                            indices
                                .iter()
                                .all(|&index| is_named_outside(graph, id, index))
                        })))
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

/// Whether the instruction runs unless the loop's range is empty, which emission then tests.
fn runs_first(graph: &Graph, id: LoopId, instruction: &Instruction) -> bool {
    let looping = &graph.loops[id];
    let was_hoisted = graph
        .loops
        .iter()
        .any(|(_, inner)| inner.preheader == instruction.block);
    instruction.block == looping.first
        && !was_hoisted
        && looping.range.is_some_and(|range| range.end.is_some())
}
