//! The passes that make the reverse of a loop faster, or move it into the forward loop.

pub mod batches;
pub mod carried_adjoints;
pub mod forward_order;
pub mod fusion;
pub mod idle_iterations;
pub mod lasting_inputs;
pub mod single_adds;
pub mod steady_elements;
pub mod steady_perturbations;
pub mod unmasked;
pub mod wide_loops;
pub mod windows;

use crate::analysis::windows::Window;
use crate::derivative::{Derivative, Expr, Intrinsic, Local, OfSlice};
use crate::ir::{Graph, InstructionId, LoopId, VariableId, Within};

/// The window through which the reverse of an element operation reaches its adjoint.
fn adjoints_of(derivative: &Derivative, access: InstructionId) -> Option<Local> {
    let mut found = None;
    derivative.each_operation(access, |intrinsic, operands| {
        if let Intrinsic::OnWindow(_) | Intrinsic::AddSingly | Intrinsic::Carry(_) = intrinsic
            && let Expr::Local(window) | Expr::Place(window) = operands[0]
        {
            found = Some(window);
        }
    });
    found
}

/// Whether the reverse loop holds a pointer to a window's adjoints.
fn is_open(derivative: &Derivative, window: &Window) -> bool {
    let adjoints = Some(window.local(OfSlice::Adjoints));
    (window.accesses.iter()).any(|access| adjoints_of(derivative, access.0) == adjoints)
}

/// The loads and stores of a slice's floats in a loop.
fn accesses(graph: &Graph, id: LoopId) -> impl Iterator<Item = InstructionId> {
    let all = graph.instructions_in(id);
    all.filter_map(|(access, it)| it.op.element().map(|_| access))
}

fn is_store(graph: &Graph, access: InstructionId) -> bool {
    graph.instructions[access].result.is_none()
}

/// The variable and the field that an element operation's slice belongs to, unless an iteration may
/// borrow it anew.
fn variable(graph: &Graph, access: InstructionId) -> Option<(VariableId, Within)> {
    let instruction = &graph.instructions[access];
    let level = graph.blocks[instruction.block].level?;
    let sequence = graph.sequence(instruction.op.element()?.0)?;
    let (variable, declared) = sequence.variable?;
    (!graph.loops[level].contains(declared)).then_some((variable, sequence.within))
}
