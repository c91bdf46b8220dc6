//! Borrows the perturbations of a slice before a loop that does not allocate, and locks the arena.
//! `jvp` and `hvp` then need not look it up, and test for a constant, at every element.
//!
//! ```text
//! fn(x: &[f64]) -> f64 {
//!     let mut y = 0.0;
//!     for v in x { y = v - y; }
//!     y
//! }
//!
//! - v8 = load_element(v4, v7, ..)
//! + lock_perturbations
//! + v8 = load_element(perturbations4, v7, ..)
//! ```

use std::collections::BTreeSet;

use super::accesses;
use crate::derivative::{Derivative, Expr, Intrinsic, Local, Pinned, Statement, rewrite_exprs};

pub fn run(derivative: &mut Derivative) -> bool {
    let (graph, mut changed) = (derivative.graph.clone(), false);
    for id in graph.loops.ids() {
        if !graph.is_innermost(id) || !graph.is_scalar(id) {
            continue;
        }
        let mut handles = BTreeSet::new();
        for access in accesses(&graph, id) {
            rewrite_exprs(&mut derivative.steps[access].forward, &mut |expr| {
                use Intrinsic::{AddToElement, LoadElement, StoreElement};
                if let Expr::Apply(LoadElement | StoreElement | AddToElement, operands) = expr
                    && let Expr::Local(Local::Value(handle)) = operands[0]
                    && graph.is_from_outside(id, handle)
                {
                    operands[0] = Local::Perturbations(handle).into();
                    handles.insert(handle);
                }
            });
        }
        if let Some(&first) = handles.first() {
            derivative.lock(id, Pinned::Perturbations, Local::Perturbations(first));
            changed = true;
        }
        derivative.loops[id]
            .frame
            .setup
            .extend(handles.into_iter().map(|handle| {
                let find = Intrinsic::Perturbations.of([Local::Value(handle).into()]);
                Statement::Let(Local::Perturbations(handle), find)
            }));
    }
    changed
}
