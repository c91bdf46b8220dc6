//! Literals and named constants are written into the pullback, never saved. So is a choice between
//! them, as in `if up { 1.0 } else { -1.0 }`, and arithmetic on them alone.

use crate::analysis::plan::Plan;
use crate::ir::{Graph, Kind, Op};

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    for (id, value) in graph.values.iter() {
        let level = graph.blocks[value.block].level;
        plan.repeated[id] |= match (
            &value.kind,
            graph.definition(id).map(|definition| &definition.op),
        ) {
            (Kind::Literal(_), _) => true,
            (
                _,
                Some(Op::Merge {
                    source: None,
                    choices,
                }),
            ) => {
                !choices.is_empty()
                    && choices.iter().all(|&(block, choice)| {
                        plan.repeated[choice] && graph.blocks[block].level == level
                    })
            }
            _ => crate::analysis::saved::cheap_operands(graph, id)
                .is_some_and(|operands| operands.iter().all(|&operand| plan.repeated[operand])),
        };
    }
}
