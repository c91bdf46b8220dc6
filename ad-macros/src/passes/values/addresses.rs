//! Where a slice differs from one record to the next, its element is saved as one address, in place
//! of the slice's handle and an index. A window is opened from an address too.
//!
//! ```text
//! fn(x: &[f64], i: usize) -> f64 { x[i] }
//!
//! - on_element_add(v3, v2, d4)
//! + on_element_add(address2, 0, d4)
//! ```

use crate::derivative::{Derivative, Expr, Intrinsic, Local, Reversal, Statement, rewrite_exprs};
use crate::ir::{InstructionId, Kind, ValueId};

pub fn run(derivative: &mut Derivative) -> bool {
    let (graph, mut changed) = (derivative.graph.clone(), false);
    for (id, instruction) in graph.instructions.iter() {
        let level = graph.blocks[instruction.block].level;
        let Some((handle, index)) = instruction.op.element() else {
            continue;
        };
        let Kind::Defined(found) = graph.values[handle].kind else {
            continue;
        };
        if Local::Value(handle).level(&graph) != level
            || level.is_some_and(|level| derivative.order(level).is_none())
            || !reads(derivative, id, handle)
        {
            continue;
        }
        // An index that is at hand anyway counts from the first element, which all of them share.
        let is_saved =
            derivative.is_saved(Local::Value(index)) && Local::Value(index).level(&graph) == level;
        let (home, at, from) = match is_saved {
            true => (id, Expr::value(&graph, index), Some(Expr::Index(0))),
            false => (found, Expr::Index(0), None),
        };
        let address = Local::Address(home);
        save_address(derivative, home, handle, at);
        rewrite_exprs(&mut derivative.steps[id].reverse, &mut |expr| {
            if let Expr::Apply(Intrinsic::OnElement(_), operands) = expr {
                operands[0] = address.into();
                operands[1] = from.clone().unwrap_or_else(|| operands[1].clone());
            }
        });
        changed = true;
    }
    changed | open_windows_by_address(derivative)
}

/// The forward pass has shown that the window fits, so the slice's length need not be saved.
fn open_windows_by_address(derivative: &mut Derivative) -> bool {
    let (graph, mut handles) = (derivative.graph.clone(), Vec::new());
    for looping in derivative.loops.values_mut() {
        let Reversal::Loop(frame, _) = &mut looping.reversal else {
            continue;
        };
        rewrite_exprs(&mut frame.setup, &mut |expr| {
            if let Expr::Apply(Intrinsic::Adjoints, operands) = expr
                && let Expr::Local(Local::Value(handle)) = operands[0]
                && let Kind::Defined(found) = graph.values[handle].kind
            {
                operands[0] = Local::Address(found).into();
                handles.push((handle, found));
            }
        });
    }
    for &(handle, found) in &handles {
        save_address(derivative, found, handle, Expr::Index(0));
    }
    !handles.is_empty()
}

fn save_address(derivative: &mut Derivative, home: InstructionId, handle: ValueId, at: Expr) {
    let address = Local::Address(home);
    if !derivative.is_saved(address) {
        let element = Intrinsic::AddressOf.of([Local::Value(handle).into(), at]);
        (derivative.steps[home].forward).push(Statement::Set(address, element));
        derivative.save(address);
    }
}

/// Whether the reverse of an instruction still finds an element by its handle.
fn reads(derivative: &Derivative, id: InstructionId, handle: ValueId) -> bool {
    let mut is_read = false;
    for expr in derivative.steps[id]
        .reverse
        .iter()
        .filter_map(Statement::expr)
    {
        expr.visit(&mut |part| {
            is_read |= matches!(part, Expr::Apply(Intrinsic::OnElement(_), operands)
                if matches!(operands[0], Expr::Local(Local::Value(read)) if read == handle));
        });
    }
    is_read
}
