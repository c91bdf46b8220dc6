//! Spares a fused loop its copies of the slices that it reads.
//!
//! Each turn is reversed as soon as it has run, and changes nothing active from before the loop. So
//! such a value outlasts the turn's reverse, as an entry point's argument outlasts the whole call's,
//! and whoever needs it later, in any callee, can keep a pointer.

use crate::analysis::plan::Plan;
use crate::ir::{End, Graph, Op, Repr, ValueId};

pub fn run(graph: &mut Graph, plan: &mut Plan) {
    for (id, looping) in graph.loops.iter() {
        let keeps_nothing = graph.is_innermost(id) && graph.is_scalar(id);
        // A `break` could carry the mark out of the loop.
        if plan.loops[id].fused.is_none() || looping.has_exit || keeps_nothing {
            continue;
        }
        let is_steady = |&value: &ValueId| {
            let is_unchanged = || {
                let variable = graph.sequence(value).and_then(|sequence| sequence.variable);
                variable
                    .is_some_and(|(variable, _)| graph.changes_in(id, variable).next().is_none())
            };
            graph.is_from_outside(id, value)
                && match graph.values[value].repr {
                    Repr::Shadow => true,
                    Repr::Handle => is_unchanged(),
                    Repr::Constant | Repr::Number | Repr::Slot => false,
                }
        };
        let mut inputs = Vec::new();
        for (_, instruction) in graph.instructions_in(id) {
            inputs.extend(
                instruction
                    .op
                    .sources()
                    .into_iter()
                    .chain(instruction.op.pointer())
                    .filter(is_steady),
            );
            let is_part = matches!(instruction.op, Op::Load(_) | Op::Access(_, End::Read));
            let is_old = |root: ValueId| {
                graph.is_from_outside(id, root) || plan.lasting_parts.contains(&root)
            };
            if is_part && instruction.op.reached().into_iter().any(is_old) {
                plan.lasting_parts.extend(instruction.result);
            }
        }
        inputs.sort_unstable();
        inputs.dedup();
        plan.loops[id].lasting = inputs;
    }
}
