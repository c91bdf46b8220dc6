//! A branch in a loop whose condition can be computed again is not recorded.
//!
//! ```text
//! fn(x: f64, n: usize) -> f64 {
//!     let mut y = x;
//!     for i in 0..n {
//!         if i % 3 == 0 { y = x - y; }
//!     }
//!     y
//! }
//!
//! - write (ran2) to run0
//! + let ran2 = { let v6 = ahead(tie(_, 0), iteration0); let v8 = v6 % 3; let v10 = v8 == 0; v10 }
//! ```

use crate::derivative::{Derivative, Expr, Intrinsic, Local};
use crate::ir::{BlockId, LoopId, Terminator};

pub fn run(derivative: &mut Derivative) -> bool {
    let (graph, mut changed) = (derivative.graph.clone(), false);
    // Whether the reverse pass knows if a block ran without any record.
    let mut is_free = graph.blocks.map(|_| false);
    for (id, block) in graph.blocks.iter() {
        let Some(level) = block.level else {
            continue;
        };
        is_free[id] = match derivative.definition(Local::Ran(id)) {
            Some(&Expr::Local(Local::Ran(other))) => is_free[other],
            Some(other) => matches!(other, Expr::Bool(_)),
            None => {
                let edges = block.predecessors.iter().map(|&from| {
                    let is_known = is_free[from] && graph.blocks[from].level == block.level;
                    edge(derivative, level, from, id).filter(|_| is_known)
                });
                let ran = edges.collect::<Option<Vec<_>>>();
                let is_decided = ran.is_some();
                if let Some(edges) = ran {
                    derivative.recompute(Local::Ran(id), Intrinsic::Or.of(edges));
                }
                changed |= is_decided;
                is_decided
            }
        };
    }
    changed
}

/// Whether the iteration went from one block to the other, if that costs no record.
fn edge(derivative: &Derivative, id: LoopId, from: BlockId, to: BlockId) -> Option<Expr> {
    let (graph, ran) = (&derivative.graph, Local::Ran(from).into());
    match graph.blocks[from].terminator {
        Terminator::Goto(_) => Some(ran),
        Terminator::Branch(condition, [yes, _]) if derivative.is_free_in(id, condition) => {
            let holds = Expr::value(graph, condition);
            let taken = if yes == to {
                holds
            } else {
                Intrinsic::Not.of([holds])
            };
            Some(Intrinsic::And.of([ran, taken]))
        }
        _ => None,
    }
}
