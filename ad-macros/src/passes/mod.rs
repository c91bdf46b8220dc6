//! The eliminations. Each is a rewrite, the verifier runs after each, and any can be left out.
//!
//! Three work on the graph, before it is differentiated. The others work on the derivative, and only
//! ever replace a saved local by a recomputed one, or code by faster code. What that leaves unread,
//! `prune` removes at the end, and `schedule` then gives each recomputed local its place. Only
//! `haste` comes later still.
//!
//! Each file opens with a function, and with the lines of its printed derivative that go (`-`) and
//! come (`+`) when that pass is turned on. The tests hold every pass to its example.

mod blocks;
mod find_nan;
mod graph;
mod loops;
mod prune;
mod schedule;
#[cfg(test)]
pub mod tests;
mod values;

use std::collections::BTreeMap;

use crate::derivative::{self, Derivative, Stage};
use crate::differentiate::differentiate;
use crate::ir::{self, Graph};
use blocks::{entry_block, recompute_branches, single_predecessor, sole_exit, unique_successors};
use graph::{copied_arrays, induction, known_slots};
use loops::{batches, carried_adjoints, forward_order, fusion, idle_iterations, lasting_inputs};
use loops::{single_adds, steady_elements, steady_perturbations, unmasked, wide_loops, windows};
use values::{addresses, haste, shared_indices, shared_saves, single_use, spans};
use values::{counted_loops, direct_adjoints, inline_literals, no_pullback, replay};

/// A name, and a rewrite that says whether it has changed anything.
type Pass<T> = (&'static str, fn(&mut T) -> bool);

const ON_THE_GRAPH: &[Pass<Graph>] = &[
    ("known_slots", known_slots::run),
    ("induction", induction::run),
    ("copied_arrays", copied_arrays::run),
];

const BEFORE_FUSION: &[Pass<Derivative>] = &[
    ("no_pullback", no_pullback::run),
    ("direct_adjoints", direct_adjoints::run),
    ("entry_block", entry_block::run),
    ("sole_exit", sole_exit::run),
    ("single_predecessor", single_predecessor::run),
    ("inline_literals", inline_literals::run),
];

const FUSION: &str = "fusion";

const AFTER_FUSION: &[Pass<Derivative>] = &[
    ("counted_loops", counted_loops::run),
    ("windows", windows::run),
    ("spans", spans::run),
    ("replay", replay::run),
    ("recompute_branches", recompute_branches::run),
    ("unique_successors", unique_successors::run),
    ("shared_indices", shared_indices::run),
    ("shared_saves", shared_saves::run),
    ("single_use", single_use::run),
    ("steady_elements", steady_elements::run),
    ("forward_order", forward_order::run),
    ("carried_adjoints", carried_adjoints::run),
    ("single_adds", single_adds::run),
    ("unmasked", unmasked::run),
    ("idle_iterations", idle_iterations::run),
    ("lasting_inputs", lasting_inputs::run),
    ("wide_loops", wide_loops::run),
    ("steady_perturbations", steady_perturbations::run),
    ("addresses", addresses::run),
    ("batches", batches::run),
];

const AFTER_SCHEDULING: &[Pass<Derivative>] = &[("haste", haste::run)];

/// The names of the passes, in order.
pub fn names() -> impl Iterator<Item = &'static str> {
    let of = |passes: &'static [Pass<Derivative>]| passes.iter().map(|pass| pass.0);
    (ON_THE_GRAPH.iter().map(|pass| pass.0))
        .chain(of(BEFORE_FUSION))
        .chain([FUSION])
        .chain(of(AFTER_FUSION))
        .chain(of(AFTER_SCHEDULING))
}

/// What the verifier has found.
pub type Fault = String;

#[derive(Clone, Copy)]
pub enum Pipeline<'e> {
    /// The passes that the function accepts.
    Optimising(&'e dyn Fn(&str) -> bool),
    /// Leaves each step of the source reverse code of its own, and watches that.
    FindingNan,
}

pub struct Derivatives {
    /// The forward pass returns the whole reverse pass as a pullback.
    pub split: Derivative,
    /// A faster form, if there is one, for a caller that will run the pullback at once on a seed of
    /// one.
    pub joint: Option<Derivative>,
}

impl Pipeline<'_> {
    pub fn run(self, graph: Graph) -> Result<Derivatives, Fault> {
        let split = self.begin(graph)?;
        let joint = self.is_enabled(FUSION).then(|| fusion::fused(&split));
        let joint = joint.flatten().map(|joint| {
            check(&joint, Stage::Floating, FUSION)?;
            self.finish(joint)
        });
        Ok(Derivatives {
            joint: joint.transpose()?,
            split: self.finish(split)?,
        })
    }

    fn is_enabled(self, pass: &str) -> bool {
        match self {
            Self::Optimising(is_enabled) => is_enabled(pass),
            Self::FindingNan => matches!(pass, "no_pullback" | "direct_adjoints"),
        }
    }

    fn begin(self, mut graph: Graph) -> Result<Derivative, Fault> {
        let mut inner = BTreeMap::new();
        for id in graph.instructions.ids() {
            if let Some(graph) = graph.instructions[id].op.inner_graph() {
                inner.insert(id, self.finish(self.begin(std::mem::take(graph))?)?);
            }
        }
        ir::verify(&graph)?;
        (graph.changes).sort_by_key(|change| (change.variable, change.block));
        for (name, pass) in ON_THE_GRAPH {
            if self.is_enabled(name) && pass(&mut graph) {
                ir::verify(&graph).map_err(|fault| format!("after {name}, {fault}"))?;
            }
        }
        let mut derivative = differentiate(graph, inner);
        check(&derivative, Stage::Floating, "differentiation")?;
        self.rewrite(&mut derivative, Stage::Floating, BEFORE_FUSION)?;
        Ok(derivative)
    }

    fn finish(self, mut derivative: Derivative) -> Result<Derivative, Fault> {
        self.rewrite(&mut derivative, Stage::Floating, AFTER_FUSION)?;
        if let Self::FindingNan = self {
            find_nan::run(&mut derivative);
        }
        prune::run(&mut derivative);
        schedule::run(&mut derivative);
        check(&derivative, Stage::Scheduled, "scheduling")?;
        self.rewrite(&mut derivative, Stage::Scheduled, AFTER_SCHEDULING)?;
        Ok(derivative)
    }

    fn rewrite(
        self,
        derivative: &mut Derivative,
        stage: Stage,
        passes: &[Pass<Derivative>],
    ) -> Result<(), Fault> {
        for (name, pass) in passes {
            if self.is_enabled(name) && pass(derivative) {
                check(derivative, stage, name)?;
            }
        }
        Ok(())
    }
}

fn check(derivative: &Derivative, stage: Stage, after: &str) -> Result<(), Fault> {
    derivative::verify(derivative, stage).map_err(|fault| format!("after {after}, {fault}"))
}
