//! Copies an array once before a nest of loops, so that no iteration saves the floats that it reads.
//!
//! An array that travels by value costs its size wherever it is declared, for its cotangent. So one
//! copy for each declaration is cheap. A borrowed parameter may be long, and is copied only as far
//! as the counters of the nest go.
//!
//! ```text
//! fn(a: [f64; 3]) -> f64 {
//!     let mut y = 1.0;
//!     for i in 0..3 { y = a[i] * a[i] - y; }
//!     y
//! }
//!
//! - write (v7, v8) to run0
//! + let v7 = read_copy(v14, subscripts(v6))
//! ```

use std::collections::BTreeMap;

use super::append;
use crate::ir::{Entry, Graph, Instruction, InstructionId, Kind, LoopId, Op, Repr, Ty};
use crate::ir::{Value, ValueId};

/// The loads that one copy serves, and the rows that they may reach.
#[derive(Default)]
struct Readers {
    loads: Vec<InstructionId>,
    rows: Vec<ValueId>,
}

pub fn run(graph: &mut Graph) -> bool {
    let mut copies = BTreeMap::<_, Readers>::new();
    for (load, instruction) in graph.instructions.iter() {
        if let Op::LoadEntry { entry, .. } = &instruction.op
            && let Some(nest) = nest_of(graph, instruction, entry)
            && let Some(rows) = rows(graph, nest, entry)
        {
            let readers = copies
                .entry((nest, entry.variable, entry.array))
                .or_default();
            readers.loads.push(load);
            readers.rows.extend(rows);
        }
    }
    let changed = !copies.is_empty();
    for ((nest, ..), readers) in copies {
        copy(graph, nest, readers);
    }
    changed
}

/// The outermost loop that the array is declared before, if that leaves it alone.
fn nest_of(graph: &Graph, load: &Instruction, entry: &Entry) -> Option<LoopId> {
    let around = graph.loops_around(load.block);
    let nest = (around.take_while(|&id| !graph.loops[id].contains(entry.declared))).last()?;
    graph
        .changes_in(nest, entry.variable)
        .is_empty()
        .then_some(nest)
}

/// A bound on the row that a load reaches, where the array may be long. `None` if the load may
/// touch so little of it that a copy would not pay.
fn rows(graph: &Graph, nest: LoopId, entry: &Entry) -> Option<Option<ValueId>> {
    let array = &graph.values[entry.array];
    if !matches!((&array.kind, &array.ty), (Kind::Parameter, Ty::Shared(_))) {
        return Some(None);
    }
    let is_literal = |value: ValueId| matches!(graph.values[value].kind, Kind::Literal(_));
    let bound = |&index: &ValueId| match graph.definition(index).map(|counter| &counter.op) {
        Some(&Op::Counter(id)) if !graph.is_from_outside(nest, index) => {
            let range = graph.loops[id].range.filter(|it| is_literal(it.start))?;
            range.end.filter(|&end| graph.is_from_outside(nest, end))
        }
        _ => is_literal(index).then_some(index),
    };
    let bounds: Vec<_> = entry.indices.iter().map(bound).collect::<Option<_>>()?;
    Some(Some(bounds[0]))
}

fn copy(graph: &mut Graph, nest: LoopId, Readers { loads, rows }: Readers) {
    let mut instruction = graph.instructions[loads[0]].clone();
    let Op::LoadEntry { entry, .. } = instruction.op else {
        unreachable!("only loads were gathered")
    };
    let array = entry.array;
    let value = graph.values.push(Value {
        repr: Repr::Constant,
        ty: graph.values[array].ty.unshared().clone(),
        span: syn::spanned::Spanned::span(&entry.place),
        ..graph.values[array].clone()
    });
    instruction.op = Op::CopyEntries { array, rows };
    (instruction.result, instruction.value) = (Some(value), entry.place);
    append(graph, graph.loops[nest].preheader, instruction);
    for load in loads {
        if let Op::LoadEntry { copy, .. } = &mut graph.instructions[load].op {
            *copy = Some(value);
        }
    }
}
