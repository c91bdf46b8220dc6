//! Adds to the adjoints of a recurrence's neighbours one by one.
//!
//! LLVM would add to `dy[i - 1]` and `dy[i]` as one vector. Each load would then overlap half of
//! the last iteration's store, which the processor cannot forward.
//!
//! ```text
//! fn(y: &mut [f64], k: f64) -> f64 {
//!     for i in 1..y.len() { y[i] = k * y[i - 1] + y[i]; }
//!     y[0]
//! }
//!
//! - on_window_add(adjoints9, iteration0, d9)
//! + add_singly(adjoints9, iteration0, d9)
//! ```

use crate::analysis::windows::windows;
use crate::derivative::{Action, Derivative, Expr, Intrinsic, Order, rewrite_exprs};

pub fn run(derivative: &mut Derivative) -> bool {
    let mut changed = false;
    for id in derivative.working_loops() {
        if !matches!(derivative.order(id), Some(Order::Backwards)) {
            continue;
        }
        let overlapping = (windows(derivative, id).into_iter()).filter(|it| it.overhang() > 0);
        for (access, _) in overlapping.flat_map(|window| window.accesses) {
            rewrite_exprs(&mut derivative.steps[access].reverse, &mut |expr| {
                if let Expr::Apply(add @ Intrinsic::OnWindow(Action::Add), _) = expr {
                    (*add, changed) = (Intrinsic::AddSingly, true);
                }
            });
        }
    }
    changed
}
