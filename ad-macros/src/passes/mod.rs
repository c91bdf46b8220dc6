//! The eliminations. Each one improves the [`Plan`], and any can be left out.

mod carried_adjoints;
mod counted_loops;
mod entry_block;
mod forward_order;
mod fusion;
mod idle_turns;
mod induction;
mod inline_literals;
mod known_slots;
mod lasting_inputs;
mod no_pullback;
mod recompute_branches;
mod replay;
mod single_predecessor;
mod single_use;
mod sole_exit;
mod spans;
mod steady_perturbations;
mod unique_successors;
mod unmasked;
mod wide_loops;
mod windows;

use crate::analysis::plan::Plan;
use crate::analysis::saved;
use crate::ir::{Graph, verify};

type Pass = fn(&mut Graph, &mut Plan);

/// In order. `fusion` is valid only in a joint entry.
pub const PASSES: &[(&str, Pass)] = &[
    ("no_pullback", no_pullback::run),
    ("known_slots", known_slots::run),
    ("entry_block", entry_block::run),
    ("sole_exit", sole_exit::run),
    ("single_predecessor", single_predecessor::run),
    ("induction", induction::run),
    ("inline_literals", inline_literals::run),
    ("fusion", fusion::run),
    ("counted_loops", counted_loops::run),
    ("windows", windows::run),
    ("spans", spans::run),
    ("replay", replay::run),
    ("recompute_branches", recompute_branches::run),
    ("unique_successors", unique_successors::run),
    ("single_use", single_use::run),
    ("forward_order", forward_order::run),
    ("carried_adjoints", carried_adjoints::run),
    ("unmasked", unmasked::run),
    ("idle_turns", idle_turns::run),
    ("lasting_inputs", lasting_inputs::run),
    ("wide_loops", wide_loops::run),
    ("steady_perturbations", steady_perturbations::run),
];

/// Runs the passes that `enabled` names, and checks the graph after each.
pub fn optimise(graph: &mut Graph, enabled: &dyn Fn(&str) -> bool) -> Result<Plan, String> {
    verify(graph)?;
    let mut plan = Plan::plain(graph);
    for (name, pass) in PASSES.iter().filter(|pass| enabled(pass.0)) {
        let moved = plan.hoisted.len();
        pass(graph, &mut plan);
        if plan.hoisted.len() != moved {
            verify(graph).map_err(|fault| format!("after {name}, {fault}"))?;
        }
    }
    saved::find_needs(graph, &mut plan);
    Ok(plan)
}
