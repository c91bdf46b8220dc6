//! Literals, named constants and the lengths of arrays are written into the pullback, never saved.
//! So is a choice between them, as in `if up { 1.0 } else { -1.0 }`, and arithmetic on them alone.
//!
//! ```text
//! fn(x: f64, n: usize) -> f64 {
//!     let mut y = x;
//!     for _ in 0..n { y *= 0.5; }
//!     y
//! }
//!
//! - write (v7) to run0
//! - let d8 = mul(d9, v7)
//! + let d8 = mul(d9, 0.5)
//! ```

use super::recomputing::Recomputer;
use crate::derivative::{Derivative, Expr, Intrinsic, Local};
use crate::ir::{Kind, Op, Repr};

pub fn run(derivative: &mut Derivative) -> bool {
    let (graph, mut recomputer) = (derivative.graph.clone(), Recomputer::new(derivative));
    // No other value is recomputed yet.
    let is_constant = |within: &Derivative, of| within.recomputed.contains(Local::Value(of));
    for (id, value) in graph.values.iter() {
        if let Kind::Literal(_) = value.kind {
            (recomputer.derivative).recompute(Local::Value(id), Expr::Literal(id));
            recomputer.has_changed = true;
        } else if let Some(Op::Length(_)) = graph.definition(id).map(|it| &it.op) {
            let length = Intrinsic::FixedLength.of([Expr::TypeOf(Local::Value(id))]);
            recomputer.derivative.recompute(Local::Value(id), length);
            recomputer.has_changed = true;
        } else if value.repr == Repr::Constant {
            recomputer.operation(id, &is_constant);
            recomputer.merge(id, &is_constant);
        }
    }
    recomputer.has_changed
}
