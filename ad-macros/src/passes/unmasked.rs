//! Drops the test for a zero cotangent where a partial that is not finite would spoil the result.
//!
//! A product that only goes through sums and products into a fused sum is such a place: if a
//! factor is infinite, so is the function's value, and there is no gradient to protect.

use crate::analysis::plan::Plan;
use crate::ir::{Arithmetic, Graph, Kind, Op, ValueId};

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    for id in graph.loops.ids() {
        let Some(seeds) = &plan.loops[id].fused else {
            continue;
        };
        // Whether a value reaches a sum in every turn that computes it, and in no other way.
        let mut spoils = graph.values.map(|_| None::<bool>);
        seeds.iter().for_each(|seed| spoils[seed.sum] = Some(true));
        let body: Vec<_> = graph
            .instructions_in(id)
            .filter(|found| plan.live[found.0])
            .collect();
        for (position, instruction) in body.into_iter().rev() {
            let result_spoils = instruction
                .result
                .is_some_and(|result| spoils[result] == Some(true));
            let passes_on = result_spoils && keeps_infinities(graph, &instruction.op);
            if passes_on {
                plan.unmasked.insert(position);
            }
            for source in instruction.op.sources() {
                let is_certain = graph.values[source].block == instruction.block
                    && graph.definition(source).is_some();
                spoils[source] = Some(passes_on && is_certain && spoils[source] != Some(false));
            }
        }
    }
}

/// Whether the result is not finite whenever an operand or a partial is not.
fn keeps_infinities(graph: &Graph, op: &Op) -> bool {
    let is_positive = |exponent: ValueId| matches!(&graph.values[exponent].kind, Kind::Literal(tokens) if tokens.to_string().parse::<u16>().is_ok_and(|number| number > 0));
    match op {
        Op::Arithmetic(kind, _) => *kind != Arithmetic::Div,
        Op::Rule(name, operands, _) => name == "powi" && is_positive(operands[1]),
        op => matches!(op, Op::Accumulate(..) | Op::Copy(_)),
    }
}
