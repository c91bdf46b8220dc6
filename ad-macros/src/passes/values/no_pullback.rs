//! Code that no derivative flows through saves nothing and has no reverse.
//!
//! In `if norm(x) > 1.0 { .. }` the call is active and its result reaches only a comparison, so the
//! plain `norm` runs. Likewise a loop that is left before anything in the iteration needs
//! reversing, as `while` is by its condition, does not record that iteration.
//!
//! ```text
//! fn(x: f64) -> f64 {
//!     if x.sin() > 0.0 { x } else { -x }
//! }
//!
//! - partial1x0 = partial0(sin, v2, v1)
//! - d1 += select(d2, partial1x0)
//! ```

use crate::analysis::activity::{has_reverse, useful_values};
use crate::derivative::{Derivative, Expr, Intrinsic, Local, Statement, Step, rewrite_exprs};
use crate::ir::{LoopId, Table, ValueId};

pub fn run(derivative: &mut Derivative) -> bool {
    let graph = derivative.graph.clone();
    let useful = useful_values(&graph);
    for (id, instruction) in graph.instructions.iter() {
        let step = &mut derivative.steps[id];
        if has_reverse(&graph, instruction, &useful) {
            rewrite_exprs(&mut step.reverse, &mut |expr| {
                zero_if_useless(expr, &useful)
            });
        } else {
            drop_reverse(step);
            derivative.stop_saving(Local::Pullback(id));
        }
    }
    (derivative.cotangents).rewrite(&mut |expr| zero_if_useless(expr, &useful));
    for code in derivative.pullbacks_mut() {
        code.retain(|it| !matches!(*it, Statement::Declare(Local::Adjoint(of), _) if !useful[of]));
    }
    derivative.remove_empty_reversals();
    for id in graph.loops.ids() {
        skip_idle_exits(derivative, id);
    }
    true
}

fn drop_reverse(step: &mut Step) {
    step.reverse.clear();
    step.forward.retain_mut(|statement| {
        if let Statement::Operation(_, pullback) = statement {
            *pullback = None;
        }
        !matches!(statement, Statement::Push(_))
    });
}

fn zero_if_useless(expr: &mut Expr, useful: &Table<ValueId, bool>) {
    *expr = match expr {
        &mut Expr::Local(Local::Adjoint(of)) if !useful[of] => Intrinsic::NoCotangent.of([]),
        &mut Expr::Place(Local::Adjoint(of)) if !useful[of] => Intrinsic::Nowhere.of([]),
        Expr::Apply(Intrinsic::Take, place) if matches!(place[0], Expr::Apply(..)) => {
            Intrinsic::NoCotangent.of([])
        }
        _ => return,
    };
}

fn skip_idle_exits(derivative: &mut Derivative, id: LoopId) {
    let (graph, looping) = (&derivative.graph, &derivative.graph.loops[id]);
    let mut after_work = std::collections::HashSet::new();
    for block in looping.blocks() {
        let mut predecessors = graph.blocks[block].predecessors.iter();
        if derivative.has_work(block) || predecessors.any(|from| after_work.contains(from)) {
            after_work.insert(block);
        }
    }
    let ends = looping.ends.iter().copied();
    let idle = ends.filter(|end| !graph.goes_round(id, *end) && !after_work.contains(end));
    derivative.loops[id].idle_exits = idle.collect();
}
