//! Keeps in a register the adjoint of an element that is the same in each iteration of an innermost
//! loop, as `y[i]` and `x[k]` are in `for j in .. { y[i] += a[j] * x[k] }`.
//!
//! What a load is owed is added up, and goes to memory after the loop. What a `+=` hands on is read
//! before it.
//!
//! ```text
//! fn(x: &[f64], k: usize) -> f64 {
//!     let mut y = 0.0;
//!     for _ in 0..k { y = x[k] - y; }
//!     y
//! }
//!
//! - on_element_add(v7, v2, d8)
//! + gather(total7, d8)
//! + on_element_add(v7, v2, total7)
//! ```

use std::collections::BTreeMap;

use super::{accesses, variable};
use crate::analysis::subscripts::invariant;
use crate::analysis::windows::at_first;
use crate::derivative::{Action, Derivative, Expr, Intrinsic, Local, OfLoop, OfSlice};
use crate::derivative::{Statement, rewrite_exprs};
use crate::ir::{InstructionId, LoopId, Op};

pub fn run(derivative: &mut Derivative) -> bool {
    let (graph, mut changed) = (derivative.graph.clone(), false);
    for id in derivative.working_loops() {
        let mut registers = BTreeMap::new();
        for access in accesses(&graph, id).filter(|_| graph.is_innermost(id)) {
            let instruction = &graph.instructions[access];
            if let Some((handle, index)) = instruction.op.element()
                && let Some(term) = invariant(&graph, id, index)
                && graph.is_from_outside(id, handle)
                && derivative.is_live(access)
                && derivative.always(instruction.block)
                && let Some(role) = role(derivative, id, access)
            {
                let register = *registers.entry((handle, term, role)).or_insert_with(|| {
                    let element = [Local::Value(handle).into(), at_first(&graph, id, index)];
                    open(derivative, id, Local::Slice(id, access, role), element)
                });
                use_register(derivative, access, register);
                changed = true;
            }
        }
    }
    changed
}

/// What the register is for, if nothing else in the loop disturbs it.
fn role(derivative: &Derivative, id: LoopId, access: InstructionId) -> Option<OfSlice> {
    let graph = &derivative.graph;
    let adds = |access| matches!(graph.instructions[access].op, Op::AccumulateElement { .. });
    if let Op::LoadElement { handle, .. } = graph.instructions[access].op {
        return (graph.leaves_alone(id, graph.sequence(handle)?)).then_some(OfSlice::Total);
    }
    let own = variable(graph, access)?;
    let is_apart =
        |other| variable(graph, other).is_some_and(|it| it.0 != own.0 || !it.1.overlaps(own.1));
    let is_alone = accesses(graph, id).all(|other| adds(other) || is_apart(other));
    (adds(access) && is_alone && graph.is_scalar(id) && !derivative.is_fused(id))
        .then_some(OfSlice::Seed)
}

fn open(derivative: &mut Derivative, id: LoopId, register: Local, element: [Expr; 2]) -> Local {
    let is_fused = derivative.is_fused(id);
    let frame = derivative.pullback_frame(id);
    if let Local::Slice(.., OfSlice::Seed) = register {
        let adjoint = Intrinsic::OnElement(Action::Get).of(element);
        frame.setup.push(Statement::Let(register, adjoint));
        return register;
    }
    let operands = element.into_iter().chain([register.into()]);
    let mut add = Statement::Do(Intrinsic::OnElement(Action::Add).of(operands));
    // Without an iteration there may be no such element.
    if is_fused {
        add = Statement::when(Expr::is_positive(Local::Loop(id, OfLoop::Count)), vec![add]);
    }
    (frame.setup).push(Statement::Declare(register, Intrinsic::Nought.of([])));
    frame.finish.push(add);
    register
}

fn use_register(derivative: &mut Derivative, access: InstructionId, register: Local) {
    rewrite_exprs(
        &mut derivative.steps[access].reverse,
        &mut |expr| match expr {
            Expr::Apply(Intrinsic::OnElement(Action::Get), _) => *expr = register.into(),
            Expr::Apply(Intrinsic::OnElement(_), operands) => {
                *expr =
                    Intrinsic::Gather.of([Expr::Place(register)].into_iter().chain(operands.pop()));
            }
            _ => {}
        },
    );
}

/// The register that has taken the place of an element's adjoint.
pub fn register_of(derivative: &Derivative, access: InstructionId) -> Option<Local> {
    let mut found = None;
    for expr in derivative.steps[access]
        .reverse
        .iter()
        .filter_map(Statement::expr)
    {
        expr.visit(&mut |part| {
            if let Expr::Local(local) | Expr::Place(local) = *part
                && let Local::Slice(.., OfSlice::Total | OfSlice::Seed) = local
            {
                found = Some(local);
            }
        });
    }
    found
}
