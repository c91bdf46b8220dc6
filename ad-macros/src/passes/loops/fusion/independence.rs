//! Whether adding a loop's cotangents early gives the same as adding them in the reverse pass.

use crate::derivative::Derivative;
use crate::ir::{BlockId, Callee, End, Graph, LoopId, Op, Repr, Ty, Value, ValueId};

/// Each exit repeats the iteration's reverse code.
const MOST_EXITS: usize = 2;

/// Whether neither the loop nor later code overwrites anything active from before it.
pub fn is_self_contained(
    derivative: &Derivative,
    id: LoopId,
    is_fused: &dyn Fn(LoopId) -> bool,
) -> bool {
    let (graph, looping) = (&derivative.graph, &derivative.graph.loops[id]);
    let overwrites = graph.arena_variables.iter().any(|&variable| {
        let later = graph.changes_of(variable, looping.first..graph.blocks.next_id());
        later.iter().any(|change| change.declared < looping.first)
    });
    let ends = derivative.ends(Some(id)).into_iter();
    let exits = ends.filter(|&end| !graph.goes_round(id, end));
    // The reverse code at an exit would read an inner loop's records before their type is known.
    let leaves_a_nest = looping.has_exit && !graph.is_innermost(id);
    let is_fused_later = |block: BlockId| {
        let mut around = graph.loops_around(block);
        around.any(|other| is_fused(other) && !graph.loops[other].contains(looping.first))
    };
    !overwrites
        && !writes_outside(graph, id)
        && !leaves_a_nest
        && graph.advances(id).next().is_none()
        && exits.count() <= MOST_EXITS
        && !may_overwrite_later(graph, id, is_fused_later)
}

/// Whether the loop writes through a pointer that it has from before it. This goes by the
/// instructions, and so does not rest on lowering's list of changes.
fn writes_outside(graph: &Graph, id: LoopId) -> bool {
    let mut is_old = graph.values.map(|it| !graph.loops[id].contains(it.block));
    graph.instructions_in(id).any(|(_, instruction)| {
        let op = &instruction.op;
        let written = match op {
            Op::Access(..) | Op::Handle(_) | Op::Copy(_) | Op::Convert(_) | Op::Tuple(_) => {
                let is_part = op.reached().into_iter().any(|value| is_old[value]);
                let is_defined = |&it: &ValueId| graph.definition(it).is_some();
                (instruction.result.filter(is_defined)).inspect(|&part| is_old[part] = is_part);
                return false;
            }
            Op::Call(call) => {
                let is_lent = |&it: &ValueId| matches!(graph.values[it].ty, Ty::Unique(_));
                return call.surrendered.iter().any(|it| is_lent(it) && is_old[*it]);
            }
            Op::Write(access, _) => access.start(),
            Op::Store(slot, _) => Some(*slot),
            Op::StoreElement { handle, .. } | Op::AccumulateElement { handle, .. } => Some(*handle),
            _ => None,
        };
        written.is_some_and(|pointer| is_old[pointer])
    })
}

/// Whether code after the loop may overwrite memory from before its end, as a callee that is given
/// a `Vec` can. Its reverse would then take away the cotangents that the loop added early.
fn may_overwrite_later(graph: &Graph, id: LoopId, is_fused: impl Fn(BlockId) -> bool) -> bool {
    let end = graph.loops[id].end;
    let can_own = |value: &Value| {
        !matches!(value.repr, Repr::Constant | Repr::Number)
            && !matches!(value.ty, Ty::Shared(_) | Ty::Float(_))
    };
    let mut is_old = graph.values.map(|it| it.block < end && can_own(it));
    for (_, later) in graph.instructions_from(end) {
        let reached = match &later.op {
            Op::Call(call) => {
                let surrendered = call.surrendered.iter().copied();
                surrendered.chain(later.op.pointer()).collect()
            }
            op => op.reached(),
        };
        // What a closure captures it may also consume.
        let captures = match &later.op {
            Op::Closure(closure) => closure.captures_active,
            Op::Call(call) => matches!(call.callee, Callee::Checkpoint(_)),
            _ => false,
        };
        if !captures && !reached.into_iter().any(|value| is_old[value]) {
            continue;
        }
        let only_reads = matches!(later.op, Op::Access(_, End::Read));
        if later.op.has_effect() && !only_reads && !is_fused(later.block) {
            return true;
        }
        if let Some(result) = later.result {
            is_old[result] = can_own(&graph.values[result]);
            // A variable could take it to an earlier line of a loop.
            if is_old[result] && graph.definition(result).is_none() {
                return true;
            }
        }
    }
    false
}
