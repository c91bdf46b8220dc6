//! Reverses the iterations of a loop from first to last when none depends on another, which is the
//! order that vectorises and prefetches best.
//!
//! ```text
//! fn(x: &[f64]) -> f64 {
//!     let mut total = 0.0;
//!     for i in 0..x.len() { total += x[i / 2]; }
//!     total.sqrt()
//! }
//!
//! - loop0 backwards:
//! + loop0 forwards:
//! ```

use std::collections::{HashMap, HashSet};

use super::steady_elements::register_of;
use super::{accesses, is_store, variable};
use crate::analysis::iterations::sums;
use crate::analysis::subscripts::affine;
use crate::analysis::windows::windows;
use crate::derivative::{Derivative, Expr, Order, Reversal, Statement};
use crate::ir::{Direction, InstructionId, LoopId};

pub fn run(derivative: &mut Derivative) -> bool {
    let mut changed = false;
    for id in derivative.working_loops() {
        let range = derivative.graph.loops[id].range;
        // Nothing is on the stack but records that can be read in any order.
        let reads_by_pointer = (derivative.loops[id].frame.epilogue.iter())
            .any(|statement| matches!(statement, Statement::Write(_, Expr::Local(_))));
        if range.is_some_and(|range| range.direction == Direction::Up)
            && reads_by_pointer
            && sums(derivative, id).is_some()
            && stores_stay_apart(derivative, id)
            && let Reversal::Loop(_, order) = &mut derivative.loops[id].reversal
        {
            (*order, changed) = (Order::Forwards, true);
        }
    }
    changed
}

/// Whether each element that the loop writes is touched by that iteration alone.
fn stores_stay_apart(derivative: &Derivative, id: LoopId) -> bool {
    let (graph, windows) = (&derivative.graph, windows(derivative, id));
    let in_windows = windows.iter().flat_map(|window| &window.accesses);
    let in_windows: HashSet<_> = in_windows.map(|access| access.0).collect();
    let element = |access: InstructionId| {
        let (handle, index) = graph.instructions[access].op.element()?;
        let subscript = affine(graph, id, index).filter(|_| in_windows.contains(&access))?;
        Some((graph.sequence(handle)?, (subscript.base, subscript.offset)))
    };
    let is_same_element = |store, other| match (element(store), element(other)) {
        (Some(store), Some(other)) => store.1 == other.1 && store.0.is_same_place(other.0),
        _ => false,
    };
    // One store stands for those to the same variable, since all must reach the same element.
    let in_memory = || accesses(graph, id).filter(|&it| register_of(derivative, it).is_none());
    let stores = in_memory().filter(|&access| is_store(graph, access));
    let stores: HashMap<_, _> = stores.map(|it| (variable(graph, it), it)).collect();
    in_memory().all(|access| match variable(graph, access) {
        None => stores.values().all(|&store| is_same_element(store, access)),
        known => (stores.get(&known)).is_none_or(|&store| is_same_element(store, access)),
    })
}
