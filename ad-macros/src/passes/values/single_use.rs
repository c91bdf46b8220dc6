//! Takes the checks out of the stack's traffic, and what is made once a call off the stack.
//!
//! A call that always runs cannot be recursive, so its pullback is a local that the function's
//! captures. A counted loop reserves room for all its records at once. If it pushes nothing else,
//! it reaches them through a pointer, under a lock; otherwise it finds them again by a mark.
//!
//! ```text
//! fn(x: f64, n: usize) -> f64 {
//!     let mut y = x;
//!     for _ in 0..n { y = y.sin(); }
//!     y
//! }
//!
//! - push (partial7x0)
//! + let run0 = reserve(_, length0)
//! + lock_records
//! + write (partial7x0) to run0
//! ```

use crate::derivative::{Code, Derivative, Expr, Intrinsic, Local, OfLoop, Pinned, Statement};
use crate::ir::LoopId;

pub fn run(derivative: &mut Derivative) -> bool {
    let (graph, mut changed) = (derivative.graph.clone(), capture_pullbacks(derivative));
    for id in graph.loops.ids() {
        if !derivative.is_counted(id) || derivative.order(id).is_none() {
            continue;
        }
        if graph.is_innermost(id) && graph.is_scalar(id) {
            reserve_on_top(derivative, id);
            changed = true;
        } else if graph.blocks[graph.loops[id].preheader].level.is_none() {
            // Inside another loop, saving the mark would cost what the checks did.
            reserve_under_mark(derivative, id);
            changed = true;
        }
    }
    changed
}

fn capture_pullbacks(derivative: &mut Derivative) -> bool {
    let (graph, mut changed) = (derivative.graph.clone(), false);
    for block in graph.blocks_of(None) {
        if !derivative.always(block) {
            continue;
        }
        for &id in &graph.blocks[block].instructions {
            let step = &mut derivative.steps[id];
            if let Some(&Statement::Pop(pullback)) = step.reverse.first() {
                step.reverse.remove(0);
                step.forward.retain(|it| !matches!(it, Statement::Push(_)));
                derivative.save(pullback);
                changed = true;
            }
        }
    }
    changed
}

fn reserve_on_top(derivative: &mut Derivative, id: LoopId) {
    let run = Local::Loop(id, OfLoop::Run);
    let reserve = Statement::Let(run, room(Intrinsic::Reserve, id, OfLoop::Length));
    derivative.loops[id].frame.setup.push(reserve);
    derivative.lock(id, Pinned::Records, run);
    let release = Statement::Let(run, room(Intrinsic::Release, id, OfLoop::Count));
    derivative.pullback_frame(id).setup.push(release);
    index_records(derivative, id, [run.into(), run.into()]);
}

fn reserve_under_mark(derivative: &mut Derivative, id: LoopId) {
    let [base, record] = [OfLoop::Base, OfLoop::Record].map(|role| Local::Loop(id, role));
    let if_any = |expr| Statement::Serving(record, vec![Statement::Do(expr)]);
    derivative.declare_saved(base, Intrinsic::StackBottom.of([]));
    derivative.loops[id].frame.setup.extend([
        Statement::Set(base, Intrinsic::StackMark.of([])),
        if_any(room(Intrinsic::Reserve, id, OfLoop::Length)),
    ]);
    let release = if_any(Intrinsic::ForgetStack.of([base.into()]));
    derivative.pullback_frame(id).finish.push(release);
    let runs = [Intrinsic::RunToWrite, Intrinsic::RunToRead];
    index_records(derivative, id, runs.map(|run| room(run, id, OfLoop::Base)));
}

/// An operation on the room for a loop's records.
fn room(intrinsic: Intrinsic, id: LoopId, operand: OfLoop) -> Expr {
    let record = Expr::TypeOf(Local::Loop(id, OfLoop::Record));
    intrinsic.of([record, Local::Loop(id, operand).into()])
}

/// Turns the push and the pop of a loop's record into a write to its room and a read from there.
fn index_records(derivative: &mut Derivative, id: LoopId, [to, from]: [Expr; 2]) {
    let replace = |code: &mut Code| {
        for statement in code {
            match statement {
                Statement::Push(_) => *statement = Statement::Write(id, to.clone()),
                Statement::Pop(_) => *statement = Statement::Read(id, from.clone()),
                _ => {}
            }
        }
    };
    replace(&mut derivative.loops[id].frame.epilogue);
    replace(&mut derivative.pullback_frame(id).prologue);
}
