//! What `replay` and `spans` share: reading the floats of a slice again in the reverse pass.
//!
//! That is right only if the loop leaves the slice alone. The forward code holds a shared borrow of
//! it until the loop has ended, so rustc proves that.

use crate::analysis::windows::Window;
use crate::derivative::{Code, Derivative, Expr, Intrinsic, Local, OfLoop, OfSlice, Statement};

/// Has the forward code run `keep(start, length)` on a window, once its length is known, if the
/// reverse loop reads its values.
pub fn when_measured(
    derivative: &mut Derivative,
    window: &Window,
    keep: impl FnOnce(Expr, Expr) -> Statement,
) {
    let (id, start) = (window.of, window.start(&derivative.graph));
    let is_counted = derivative.is_counted(id);
    let frame = &mut derivative.loops[id].frame;
    // Before the loop if possible, so that its sums need not outlive a call, and stay in registers.
    let (code, count): (&mut Code, _) = match is_counted {
        true => (&mut frame.setup, Local::Loop(id, OfLoop::Length)),
        false => (&mut frame.finish, Local::Loop(id, OfLoop::Count)),
    };
    let keep = keep(start, Expr::from(count).plus(window.overhang()));
    let keep = Statement::when(Expr::is_positive(count), vec![keep]);
    code.push(Statement::Serving(
        window.local(OfSlice::Values),
        vec![keep],
    ));
}

/// Recomputes the loads of a window from `values`, a slice that starts at its first element.
pub fn read_window(derivative: &mut Derivative, window: &Window, values: Expr) {
    let (id, local) = (window.of, window.local(OfSlice::Values));
    let length = Expr::from(Local::Loop(id, OfLoop::Count)).plus(window.overhang());
    let open = Statement::Let(local, Intrinsic::Prefix.of([values, length]));
    derivative.pullback_frame(id).setup.push(open);
    for &(load, offset) in &window.accesses {
        let element = [local.into(), derivative.position(id).plus(offset)];
        if let Some(result) = derivative.graph.instructions[load].result {
            derivative.recompute(Local::Value(result), Intrinsic::Element.of(element));
        }
    }
}
