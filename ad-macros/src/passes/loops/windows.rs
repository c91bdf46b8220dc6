//! Reaches the adjoints of `x[i + k]` through one slice, taken before the reverse loop, so that the
//! loop has no null test or bounds check and can be vectorised.
//!
//! ```text
//! fn(x: &[f64]) -> f64 {
//!     let mut y = 0.0;
//!     for i in 1..x.len() { y = x[i - 1] - y; }
//!     y
//! }
//!
//! - on_element_add(v8, v7, d9)
//! + on_window_add(adjoints7, iteration0, d9)
//! ```

use crate::analysis::windows::{Window, windows};
use crate::derivative::{Derivative, Expr, Intrinsic, Local, OfLoop, OfSlice, Pinned};
use crate::derivative::{Statement, rewrite_exprs};

pub fn run(derivative: &mut Derivative) -> bool {
    let mut changed = false;
    for id in derivative.working_loops() {
        // A fused loop's windows are open while it runs forwards, when the arena must not move.
        let is_fused = derivative.is_fused(id);
        if is_fused && !(derivative.is_counted(id) && derivative.graph.is_scalar(id)) {
            continue;
        }
        let mut windows = windows(derivative, id);
        windows.retain(|window| window.accesses.iter().any(|it| derivative.is_live(it.0)));
        if let (Some(first), true) = (windows.first(), is_fused) {
            derivative.lock(id, Pinned::Adjoints, first.local(OfSlice::Adjoints));
        }
        for window in &windows {
            open(derivative, window);
            changed = true;
        }
    }
    changed
}

fn open(derivative: &mut Derivative, window: &Window) {
    let (id, adjoints) = (window.of, window.local(OfSlice::Adjoints));
    let (mut start, mut count) = (window.start(&derivative.graph), OfLoop::Count);
    if derivative.is_fused(id) {
        count = OfLoop::Length;
        let has_iterations = Expr::is_positive(Local::Loop(id, count));
        start = Intrinsic::If.of([has_iterations, start, Expr::Index(0)]);
    }
    let length = Expr::from(Local::Loop(id, count)).plus(window.overhang());
    let find = Intrinsic::Adjoints.of([Local::Value(window.handle).into(), start, length]);
    (derivative.pullback_frame(id).setup).push(Statement::Let(adjoints, find));

    for &(access, offset) in &window.accesses {
        let position = derivative.position(id).plus(offset);
        rewrite_exprs(&mut derivative.steps[access].reverse, &mut |expr| {
            if let Expr::Apply(intrinsic, operands) = expr
                && let Intrinsic::OnElement(action) = *intrinsic
            {
                *intrinsic = Intrinsic::OnWindow(action);
                (operands[0], operands[1]) = (adjoints.into(), position.clone());
            }
        });
    }
}
