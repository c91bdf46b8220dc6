//! Keeps a slice once for a whole nest of loops, rather than a piece for each run of the innermost.
//!
//! The forward pass notes the lowest and highest index that it reads, and keeps all between. That is
//! right for any indices. It is done only where they leave no large gaps, as in `x[j]` and
//! `a[i * n + j]` for `j` in `0..n`, so that a copy never costs more than the reads did.

use syn::BinOp;

use crate::analysis::affine::invariant;
use crate::analysis::plan::{Plan, Span};
use crate::ir::{Graph, InstructionId, Kind, LoopId, Op, Pure, ValueId};

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    for (load, instruction) in graph.instructions.iter() {
        let (&Op::LoadElement { handle, index }, Some(result)) =
            (&instruction.op, instruction.result)
        else {
            continue;
        };
        // A load through a written handle reads an item of `iter_mut`, which has the slice to itself.
        let sequence = graph.sequence(handle).filter(|found| !found.written);
        let Some(variable) = sequence.and_then(|found| found.variable) else {
            continue;
        };
        let encloses = |&id: &LoopId| {
            let looping = &graph.loops[id];
            plan.loops[id].fused.is_none()
                && !looping.has_exit
                && !looping.contains(graph.values[handle].block)
                && graph.changes_in(id, variable.0).next().is_none()
        };
        // A window alone serves its own loop.
        let nest = graph
            .loops_around(instruction.block)
            .take_while(encloses)
            .skip(usize::from(plan.window_of(graph, load).is_some()))
            .filter(|&id| is_dense(graph, plan, id, load, index))
            .last();
        let Some(nest) = nest else { continue };
        plan.repeated[result] = true;
        let shape = format!("{:?}", terms(graph, nest, index));
        let same =
            |span: &&mut Span| (span.nest, span.handle, &span.shape) == (nest, handle, &shape);
        match plan.spans.iter_mut().find(same) {
            Some(span) => span.loads.push(load),
            None => plan.spans.push(Span {
                nest,
                handle,
                shape,
                loads: vec![load],
            }),
        }
    }
}

/// An index as a sum: each counter with its factors, and the other terms but small numbers.
#[derive(Default, Debug)]
struct Terms {
    counters: Vec<(LoopId, Vec<String>)>,
    fixed: Vec<String>,
}

fn terms(graph: &Graph, nest: LoopId, index: ValueId) -> Option<Terms> {
    if let Some(term) = invariant(graph, nest, index) {
        let fixed = term.parse::<u8>().is_err().then_some(term);
        return Some(Terms {
            fixed: fixed.into_iter().collect(),
            ..Terms::default()
        });
    }
    match &graph.definition(index)?.op {
        Op::Counter(id) => Some(Terms {
            counters: vec![(*id, Vec::new())],
            ..Terms::default()
        }),
        Op::Pure(Pure::Binary(BinOp::Add(_) | BinOp::Sub(_)), operands) => {
            let (mut sum, other) = (
                terms(graph, nest, operands[0])?,
                terms(graph, nest, operands[1])?,
            );
            sum.counters.extend(other.counters);
            sum.fixed.extend(other.fixed);
            Some(sum)
        }
        Op::Pure(Pure::Binary(BinOp::Mul(_)), operands) => {
            let (factor, other) = (0..2).find_map(|side| {
                Some((invariant(graph, nest, operands[side])?, operands[1 - side]))
            })?;
            let mut product = terms(graph, nest, other)?;
            for (_, factors) in &mut product.counters {
                factors.push(factor.clone());
                factors.sort_unstable();
            }
            Some(product)
        }
        _ => None,
    }
}

/// Whether the indices of a load, over all the turns of `nest`, fill most of their range.
fn is_dense(graph: &Graph, plan: &Plan, nest: LoopId, load: InstructionId, index: ValueId) -> bool {
    let Some(Terms { mut counters, .. }) = terms(graph, nest, index) else {
        return false;
    };
    counters.sort_by_key(|counter| counter.1.len());
    let Some(((coarsest, stride), finer)) = counters.split_last() else {
        return true;
    };
    let mut strides = Vec::new();
    for (id, factors) in finer {
        match width(graph, nest, *id) {
            Some(width) if *factors == strides => strides.push(width),
            _ => return false,
        }
        strides.sort_unstable();
    }
    // Runs that share an end lie within the longest.
    let is_steady = |value| invariant(graph, nest, value).is_some();
    let shares_an_end = graph.loops[*coarsest]
        .range
        .is_some_and(|range| is_steady(range.start) || range.end.is_some_and(is_steady));
    let rows_are_whole = graph
        .loops_around(graph.instructions[load].block)
        .take_while(|id| id != coarsest)
        .all(|id| plan.always(graph.loops[id].preheader));
    *stride == strides && shares_an_end && rows_are_whole
}

/// Describes `n`, if a loop runs over all or nearly all of `0..n`.
fn width(graph: &Graph, nest: LoopId, id: LoopId) -> Option<String> {
    let range = graph.loops[id].range?;
    let is_small = |value: ValueId| matches!(&graph.values[value].kind, Kind::Literal(tokens) if tokens.to_string().trim_end_matches("_usize").parse::<u8>().is_ok());
    let end = match graph.definition(range.end?).map(|end| &end.op) {
        Some(Op::Pure(Pure::Binary(BinOp::Sub(_)), operands)) if is_small(operands[1]) => {
            operands[0]
        }
        _ => range.end?,
    };
    invariant(graph, nest, end).filter(|_| is_small(range.start))
}
