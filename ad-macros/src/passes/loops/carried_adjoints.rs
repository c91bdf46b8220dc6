//! Keeps the adjoints of a stencil's neighbours in registers, and adds each to memory once.
//!
//! Adding to `dx[i]` and `dx[i + 1]` in one iteration makes every load wait for the last one's
//! store.
//!
//! ```text
//! fn(x: &[f64]) -> f64 {
//!     let mut total = 0.0;
//!     for i in 1..x.len() { total += x[i] - x[i - 1]; }
//!     total
//! }
//!
//! - on_window_add(adjoints9, add(iteration0, 1), d7)
//! + carry1(carry9, d7)
//! + on_window_add(adjoints9, iteration0, shift(carry9))
//! ```

use std::collections::HashSet;

use super::{accesses, is_open, is_store, variable};
use crate::analysis::windows::{Window, windows};
use crate::derivative::{Action, Derivative, Expr, Intrinsic, Local, OfLoop, OfSlice, Order};
use crate::derivative::{Statement, rewrite_exprs};
use crate::ir::Direction;

pub fn run(derivative: &mut Derivative) -> bool {
    let (graph, mut changed) = (derivative.graph.clone(), false);
    for id in derivative.working_loops() {
        let goes_up = (graph.loops[id].range).is_some_and(|it| it.direction == Direction::Up);
        if !goes_up || matches!(derivative.order(id), Some(Order::Backwards)) {
            continue;
        }
        let stores = accesses(&graph, id).filter(|&access| is_store(&graph, access));
        let written: HashSet<_> = stores.map(|store| variable(&graph, store)).collect();
        for window in windows(derivative, id) {
            let read = variable(&graph, window.first_access());
            let is_only_read = !written.contains(&None) && !written.contains(&read);
            if is_only_read && window.accesses.len() > 1 && is_open(derivative, &window) {
                carry(derivative, &window);
                changed = true;
            }
        }
    }
    changed
}

fn carry(derivative: &mut Derivative, window: &Window) {
    let [adjoints, carry] = [OfSlice::Adjoints, OfSlice::Carry].map(|role| window.local(role));
    for &(load, offset) in &window.accesses {
        rewrite_exprs(&mut derivative.steps[load].reverse, &mut |expr| {
            if let Expr::Apply(Intrinsic::OnWindow(Action::Add), operands) = expr {
                let term = operands.pop();
                *expr = Intrinsic::Carry(offset).of([Expr::Place(carry)].into_iter().chain(term));
            }
        });
    }
    let add = |index: Expr, term: Expr| {
        Statement::Do(Intrinsic::OnWindow(Action::Add).of([adjoints.into(), index, term]))
    };
    let [iteration, count] =
        [OfLoop::Iteration, OfLoop::Count].map(|it| Local::Loop(window.of, it));
    let (overhang, frame) = (window.overhang(), derivative.pullback_frame(window.of));
    (frame.setup).push(Statement::Declare(
        carry,
        Intrinsic::Noughts(overhang + 1).of([]),
    ));
    (frame.epilogue).push(add(
        iteration.into(),
        Intrinsic::Shift.of([Expr::Place(carry)]),
    ));
    frame.finish.extend((0..overhang).map(|index| {
        let waiting = Intrinsic::Carried(index).of([carry.into()]);
        add(Expr::from(count).plus(index), waiting)
    }));
}
