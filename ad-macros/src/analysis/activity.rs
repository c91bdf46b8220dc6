//! The backward half of activity analysis: which active values reach the result.

use crate::ir::{Access, End, Graph, Input, Instruction, Op, Repr, Table, Ty, ValueId};

/// Whether `instruction` needs reverse code, if these values are useful.
pub fn has_reverse(
    graph: &Graph,
    instruction: &Instruction,
    useful: &Table<ValueId, bool>,
) -> bool {
    let result = instruction.result.filter(|&result| graph.is_active(result));
    let is_useful = result.is_some_and(|result| useful[result]);
    let is_assignment = result.is_some_and(|result| graph.definition(result).is_none());
    match &instruction.op {
        Op::Settle(_)
        | Op::SettleIfWritten(_)
        | Op::Declare(_)
        | Op::Closure(_)
        | Op::Callable(_)
        | Op::Lose
        | Op::CopyEntries { .. }
        | Op::Blank(Some(_)) => false,
        Op::Blank(None) | Op::BlankArray | Op::Convert(Input::Inert | Input::Lasting(_)) => {
            is_useful && is_assignment && has_cotangent(graph, result)
        }
        Op::Recast(..) => is_useful && has_cotangent(graph, result),
        Op::Call(call) if call.reads_only => is_useful,
        Op::Access(access, end) if is_pointer_arithmetic(graph, access, *end, result) => false,
        // Converting an array to a slice moves its cotangent to the arena.
        Op::Convert(_) | Op::Fill(..)
            if result.is_some_and(|result| graph.values[result].repr == Repr::Shadow) =>
        {
            true
        }
        op => op.has_effect() || is_useful,
    }
}

fn has_cotangent(graph: &Graph, value: Option<ValueId>) -> bool {
    value.is_some_and(|value| match &graph.values[value].ty {
        Ty::Unique(_) => false,
        ty => !matches!(ty.peeled(), Ty::Slice(_) | Ty::Vec(_)) && !ty.is_discrete(),
    })
}

/// Whether a path only finds adjoints that stay in the arena.
fn is_pointer_arithmetic(
    graph: &Graph,
    access: &Access,
    end: End,
    result: Option<ValueId>,
) -> bool {
    !access.may_call() && (matches!(end, End::Borrow | End::Slot) || !has_cotangent(graph, result))
}

pub fn useful_values(graph: &Graph) -> Table<ValueId, bool> {
    let mut useful = graph.values.map(|_| false);
    if let Some((result, _)) = graph.exit {
        useful[result] = true;
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (_, instruction) in graph.instructions.iter().rev() {
            if !has_reverse(graph, instruction, &useful)
                && !instruction.result.is_some_and(|result| useful[result])
            {
                continue;
            }
            for source in instruction
                .op
                .sources()
                .into_iter()
                .chain(instruction.op.pointer())
            {
                changed |= graph.values[source].repr != Repr::Constant
                    && !std::mem::replace(&mut useful[source], true);
            }
        }
    }
    useful
}
