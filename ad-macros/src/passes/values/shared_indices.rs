//! Subscripts that an iteration computes from a few integers are computed again from those.
//!
//! ```text
//! fn(x: &[f64], picks: &[usize]) -> f64 {
//!     let mut y = 0.0;
//!     for &k in picks { y = x[2 * k] + x[2 * k + 1] - y; }
//!     y
//! }
//!
//! - write (v12, v17) to run0
//! + write (v9) to run0
//! ```

use std::collections::{BTreeMap, BTreeSet};

use super::recomputing::Recomputer;
use crate::analysis::liveness::Liveness;
use crate::analysis::subscripts::{Operator, operation, unguarded};
use crate::derivative::{Derivative, Local};
use crate::ir::{Ty, ValueId};

/// A subscript of more integers than this is saved itself.
const MOST_ROOTS: usize = 3;

/// The saved integers from which a value follows by sums and products.
type Roots = BTreeMap<ValueId, BTreeSet<ValueId>>;

pub fn run(derivative: &mut Derivative) -> bool {
    let roots = roots(derivative);
    if roots.is_empty() {
        return false;
    }
    let liveness = Liveness::of(derivative);
    let is_read = |&value: &ValueId| liveness.is_read_in_reverse(Local::Value(value));
    // How many saves each root would take the place of.
    let mut spared = BTreeMap::<ValueId, f64>::new();
    for (_, roots) in roots.iter().filter(|found| is_read(found.0)) {
        for &root in roots {
            *spared.entry(root).or_default() += 1.0 / roots.len() as f64;
        }
    }
    let repays = |root: &ValueId| is_read(root) || spared.get(root).is_some_and(|&it| it > 1.0);
    let mut recomputer = Recomputer::new(derivative);
    for (&value, _) in roots.iter().filter(|found| found.1.iter().all(repays)) {
        recomputer.operation(value, &|_, _| true);
    }
    recomputer.has_changed
}

fn roots(derivative: &Derivative) -> Roots {
    let (graph, mut roots) = (&derivative.graph, Roots::new());
    for (id, value) in graph.values.iter() {
        if let Some(level) = graph.blocks[value.block].level
            && derivative.order(level).is_some()
            && value.ty == Ty::Int
            && derivative.is_saved(Local::Value(id))
            && let Some((operator, operands)) = operation(graph, id)
            && (!matches!(operator, Operator::Other(_)) || unguarded(graph, id) != id)
        {
            let saved = operands
                .iter()
                .filter(|&&it| !derivative.is_free_in(level, it));
            let of = |&operand| roots.get(&operand).cloned().unwrap_or([operand].into());
            let found = BTreeSet::from_iter(saved.flat_map(of));
            if found.len() <= MOST_ROOTS {
                roots.insert(id, found);
            }
        }
    }
    roots
}
