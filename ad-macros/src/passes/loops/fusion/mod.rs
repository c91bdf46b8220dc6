//! Reverses each iteration of a sum as soon as it has run, so that the loop saves nothing.
//!
//! That needs the sum's cotangent before the result exists. In a joint derivative the result's is
//! one, so it is known for a sum that reaches the result through additions, and factors that are
//! known before the loop. The same goes for a sum in an iteration that reaches a fused one.
//!
//! ```text
//! fn(x: &[f64]) -> f64 {
//!     let mut total = 0.0;
//!     for v in x { total += v.sin(); }
//!     0.5 * total
//! }
//!
//! - write (partial13x0) to run0
//! + let d2 = scale(one, 0.5)
//! + reverse the iteration:
//! ```

mod independence;
mod seeds;
mod stencils;

use std::collections::BTreeMap;

use crate::analysis::iterations::{live_in, outer_sources, sums};
use crate::derivative::rewrite_exprs;
use crate::derivative::{Code, Derivative, Expr, Intrinsic, Local, OfLoop, Reversal, Statement};
use crate::differentiate::zero_adjoint;
use crate::ir::{LoopId, ValueId};
use independence::is_self_contained;

/// Each candidate costs a search of the code after it, so only the last loops of a function are
/// tried.
const MOST_CANDIDATES: usize = 64;

/// For each loop to fuse, the cotangents of its sums. A loop inside another also has those of the
/// outer.
type Fusions = BTreeMap<LoopId, BTreeMap<ValueId, Expr>>;

/// The joint derivative, if any loop can be fused.
pub fn fused(split: &Derivative) -> Option<Derivative> {
    let fusions = fusions(split);
    if fusions.is_empty() {
        return None;
    }
    let mut joint = split.clone();
    let mut handovers: BTreeMap<_, _> = (fusions.into_iter())
        .map(|(id, seeds)| (id, fuse(&mut joint, id, seeds)))
        .collect();
    for statement in joint.pullbacks_mut().flatten() {
        if let Statement::If(_, block, _) = statement
            && let Some(Statement::ReverseLoop(id)) = block.first()
            && let Some(handover) = handovers.remove(id)
        {
            block.splice(..1, handover);
        }
    }
    Some(joint)
}

fn fusions(derivative: &Derivative) -> Fusions {
    let (graph, mut fusions) = (&derivative.graph, Fusions::new());
    if !(graph.exit).is_some_and(|exit| graph.values[exit.0].ty.is_float()) {
        return fusions;
    }
    let loops = derivative.working_loops();
    let outer = |id: LoopId| graph.blocks[graph.loops[id].preheader].level;
    // Whether a loop can be fused depends on whether the later ones are.
    let mut pending = Vec::from_iter(loops.iter().filter(|&&id| outer(id).is_none()));
    for _ in 0..MOST_CANDIDATES {
        let Some(&id) = pending.pop() else { break };
        let is_own = |&sum: &ValueId| outer(id).is_none_or(|it| !graph.is_from_outside(it, sum));
        let seed = |sum| Some((sum, seeds::cotangent(derivative, id, sum)?));
        if let Some(sums) = sums(derivative, id)
            && let Some(seeds) = sums.into_iter().filter(is_own).map(seed).collect()
            && is_self_contained(derivative, id, &|other| fusions.contains_key(&other))
        {
            fusions.insert(id, seeds);
            let inner = loops.iter().filter(|&&inner| outer(inner) == Some(id));
            pending.extend(inner.filter(|&&it| !stencils::is_faster_on_vectors(derivative, it)));
        }
    }
    fusions
}

/// Returns all that is left for the reverse code: to hand on what the iterations have gathered.
fn fuse(derivative: &mut Derivative, id: LoopId, seeds: BTreeMap<ValueId, Expr>) -> Code {
    let (graph, local) = (derivative.graph.clone(), |role| Local::Loop(id, role));
    let (sources, gathered) = (outer_sources(derivative, id), local(OfLoop::Gathered));
    let spills = spills(derivative, id, &seeds);
    let nothing = sources.iter().map(|_| Intrinsic::NoCotangent.of([]));
    derivative.declare_saved(gathered, Intrinsic::Tuple.of(nothing));
    let looping = &mut derivative.loops[id];
    looping.reversal = Reversal::Fused;
    // No later reverse loop has to undo a compaction.
    rewrite_exprs(&mut looping.latch, &mut |expr| {
        if matches!(expr, Expr::Place(Local::Loop(_, OfLoop::Compaction))) {
            *expr = Intrinsic::None.of([]);
        }
    });

    let frame = &mut looping.frame;
    (frame.setup).extend(sources.iter().map(|&source| zero_adjoint(&graph, source)));
    let seed = |(sum, cotangent)| Statement::Let(Local::Adjoint(sum), cotangent);
    frame.setup.extend(seeds.into_iter().map(seed));
    let iteration = Statement::Let(local(OfLoop::Iteration), local(OfLoop::Count).into());
    frame.prologue.push(iteration);

    let mut reverse = vec![Statement::ReverseIteration(id)];
    if !graph.is_innermost(id) || !graph.is_scalar(id) {
        // The sizes are read anew in each iteration, which lets LLVM see when nothing was added.
        let [mark, used, grew] =
            [OfLoop::StoreMark, OfLoop::StoreUsed, OfLoop::StoreGrew].map(local);
        frame
            .setup
            .push(Statement::Let(mark, Intrinsic::StoreMark.of([])));
        frame.prologue.extend([
            Statement::Let(local(OfLoop::StackMark), Intrinsic::StackMark.of([])),
            Statement::Let(used, Intrinsic::StoreUsed.of([])),
        ]);
        let has_grown = Intrinsic::Differs.of([Intrinsic::StoreUsed.of([]), used.into()]);
        let forget = Statement::Do(Intrinsic::ForgetStore.of([mark.into()]));
        reverse.insert(0, Statement::Let(grew, has_grown));
        reverse.push(Statement::when(grew.into(), vec![forget]));
    }
    let push = (frame.epilogue.iter()).position(|it| matches!(it, Statement::Push(_)));
    let push = push.expect("an iteration that is reversed pushes its record");
    frame.epilogue.splice(push..=push, reverse);

    let adjoints = sources.iter().map(|&source| Local::Adjoint(source).into());
    frame.finish.extend(spills);
    (frame.finish).push(Statement::Set(gathered, Intrinsic::Tuple.of(adjoints)));
    let add =
        |(index, source)| Statement::Add(source, Intrinsic::Field(index).of([gathered.into()]));
    sources.into_iter().enumerate().map(add).collect()
}

/// Ends the live range of each sum with its loop. Otherwise it lasts through the calls of the
/// reverse pass, and LLVM keeps it in memory even while the loop adds to it.
fn spills(derivative: &Derivative, id: LoopId, seeds: &BTreeMap<ValueId, Expr>) -> Code {
    let (graph, looping) = (&derivative.graph, &derivative.graph.loops[id]);
    // At an exit the name may be hidden, and an inner loop may be too short to repay it.
    if looping.has_exit || graph.blocks[looping.preheader].level.is_some() {
        return Vec::new();
    }
    let spill = |&sum: &ValueId| {
        let update = live_in(derivative, id).find(|update| update.result == Some(sum))?;
        let variable = Expr::Temporary(update.value.clone());
        Some(Statement::Do(Intrinsic::Spill.of([variable])))
    };
    seeds.keys().filter_map(spill).collect()
}
