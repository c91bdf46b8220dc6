//! Drops the test for a zero cotangent where a partial that is not finite would spoil the result.
//!
//! A product that only goes through sums and products into a fused sum is such a place: if a
//! factor is infinite, so is the function's value, and there is no gradient to protect.
//!
//! ```text
//! fn(x: &[f64]) -> f64 {
//!     let mut total = 0.0;
//!     for v in x { total += v * v; }
//!     total
//! }
//!
//! - d8 += scale(d9, v8)
//! + d8 += mul(d9, v8)
//! ```

use std::collections::HashMap;

use crate::analysis::iterations::sums;
use crate::derivative::{Derivative, Expr, Intrinsic, rewrite_exprs};
use crate::ir::{Arithmetic, Graph, Kind, Op, ValueId};

pub fn run(derivative: &mut Derivative) -> bool {
    let (graph, mut changed) = (derivative.graph.clone(), false);
    for id in graph.loops.ids() {
        if !derivative.is_fused(id) {
            continue;
        }
        // Whether a value reaches a sum in every iteration that computes it, and in no other way.
        let sums = sums(derivative, id).into_iter().flatten();
        let mut spoils: HashMap<ValueId, bool> = sums.map(|sum| (sum, true)).collect();
        let body = graph.instructions_in(id);
        let body: Vec<_> = body.filter(|found| derivative.is_live(found.0)).collect();
        for (step, instruction) in body.into_iter().rev() {
            let passes_on = instruction.result.and_then(|it| spoils.get(&it)) == Some(&true)
                && keeps_infinities(&graph, &instruction.op);
            if passes_on {
                rewrite_exprs(&mut derivative.steps[step].reverse, &mut |expr| {
                    if let Expr::Apply(product @ (Intrinsic::Scale | Intrinsic::Select), _) = expr {
                        (*product, changed) = (Intrinsic::Mul, true);
                    }
                });
            }
            for source in instruction.op.sources() {
                let is_certain = graph
                    .definition(source)
                    .is_some_and(|it| it.block == instruction.block);
                *spoils.entry(source).or_insert(true) &= passes_on && is_certain;
            }
        }
    }
    changed
}

/// Whether the result is not finite whenever an operand or a partial is not.
fn keeps_infinities(graph: &Graph, op: &Op) -> bool {
    let is_positive = |exponent: ValueId| match &graph.values[exponent].kind {
        Kind::Literal(tokens) => matches!(tokens.to_string().parse::<u16>(), Ok(1..)),
        _ => false,
    };
    match op {
        Op::Arithmetic(kind, _) => *kind != Arithmetic::Div,
        Op::Rule(name, operands, _) => name == "powi" && is_positive(operands[1]),
        op => matches!(op, Op::Accumulate(..) | Op::Copy(_)),
    }
}
