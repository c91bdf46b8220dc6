//! A variable that goes up by one each turn is a second counter: after `out[m] = ..; m += 1;` the
//! reverse pass needs only the first `m`.

use proc_macro2::TokenStream;

use crate::analysis::plan::Plan;
use crate::ir::{
    Direction, Graph, Instruction, InstructionId, Kind, LoopId, Op, Repr, Ty, Value, ValueId,
    VariableId,
};

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    for id in graph
        .loops
        .ids()
        .filter(|&id| {
            graph.loops[id]
                .range
                .is_some_and(|range| range.direction == Direction::Up)
        })
        .collect::<Vec<_>>()
    {
        let own: Vec<_> = graph
            .instructions_in(id)
            .filter(|(_, instruction)| graph.blocks[instruction.block].level == Some(id))
            .map(|found| found.0)
            .collect();
        for &increment in &own {
            let Instruction {
                op: Op::Increment(variable),
                block,
                ..
            } = graph.instructions[increment]
            else {
                continue;
            };
            if plan.always(block) && graph.changes_in(id, variable).count() == 1 {
                rewrite_reads(graph, plan, id, variable, increment, &own);
            }
        }
    }
}

fn rewrite_reads(
    graph: &mut Graph,
    plan: &mut Plan,
    id: LoopId,
    counter: VariableId,
    increment: InstructionId,
    own: &[InstructionId],
) {
    let mut initial = None;
    for &read in own {
        match graph.instructions[read].op {
            Op::Read {
                variable, declared, ..
            } if variable == counter && !graph.loops[id].contains(declared) => {
                let first = *initial.get_or_insert_with(|| read_before(graph, plan, id, read));
                graph.instructions[read].op = Op::Induction {
                    of: id,
                    initial: first,
                    offset: u8::from(read > increment),
                };
            }
            _ => {}
        }
    }
}

/// Adds a copy of the instruction `read` before the loop.
fn read_before(graph: &mut Graph, plan: &mut Plan, id: LoopId, read: InstructionId) -> ValueId {
    let (block, span) = (graph.loops[id].preheader, graph.instructions[read].span);
    let Op::Read {
        variable,
        declared,
        expression,
        ..
    } = &graph.instructions[read].op
    else {
        unreachable!("the caller matched it")
    };
    let op = Op::Read {
        variable: *variable,
        declared: *declared,
        source: None,
        expression: expression.clone(),
    };
    let kind = Kind::Defined(graph.instructions.next_id());
    let value = graph.values.push(Value {
        repr: Repr::Constant,
        ty: Ty::Int,
        kind,
        block,
        span,
    });
    let copy = graph.instructions.push(Instruction {
        op,
        result: Some(value),
        code: TokenStream::new(),
        value: TokenStream::new(),
        block,
        span,
    });
    plan.live.push(false);
    plan.useful.push(false);
    plan.repeated.push(false);
    plan.hoist(graph, copy, block);
    value
}
