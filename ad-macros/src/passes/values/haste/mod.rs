//! Tries reverse code with plain products, and runs it again with its guards if that gives NaN.
//!
//! Only code that leaves the arena alone can run twice. A whole pullback of that kind takes its pace
//! from its caller, so that one test serves all the callees. In any other, each stretch of such
//! steps has a test.
//!
//! ```text
//! fn(x: &[f64]) -> f64 { x[0].sin() }
//!
//! - let d3 = select(d4, partial2x0)
//! + let (cotangent0) = hasten(ishastened, { let d3 = select(d4, partial2x0, pace); tuple(d3) })
//! ```

mod steps;
mod stretch;

use crate::derivative::{Code, Derivative, Order, Statement};
use crate::ir::{InstructionId, LoopId};
use crate::passes::loops::wide_loops::all_windows;
use steps::{Masks, Role, Tally, role, set_pace};

pub fn run(derivative: &mut Derivative) -> bool {
    if let Some(steps) = steps_of_pure_pullback(derivative) {
        derivative.tally = Some(Tally::of(derivative, &steps).expr(derivative));
        steps.into_iter().for_each(|id| set_pace(derivative, id));
        return true;
    }
    let mut code = std::mem::take(&mut derivative.reverse);
    let mut changed = hasten_stretches(derivative, &mut code, None);
    derivative.reverse = code;
    for id in derivative.working_loops() {
        let mut code = std::mem::take(&mut derivative.loops[id].pullback);
        changed |= hasten_stretches(derivative, &mut code, Some(id));
        derivative.loops[id].pullback = code;
    }
    changed
}

/// All the live steps, unless the pullback surely has an effect.
fn steps_of_pure_pullback(derivative: &Derivative) -> Option<Vec<InstructionId>> {
    // The others are run by a closure of their own, or may undo a compaction.
    let is_plain = |id| {
        matches!(
            derivative.order(id),
            Some(Order::Backwards | Order::Forwards)
        ) && derivative.graph.is_scalar(id)
    };
    let all = derivative.steps.ids();
    let live = Vec::from_iter(all.filter(|&id| derivative.is_live(id)));
    (derivative.working_loops().into_iter().all(is_plain)
        && !live.iter().any(|&id| steps::uses_arena(derivative, id)))
    .then_some(live)
}

fn hasten_stretches(derivative: &mut Derivative, code: &mut Code, level: Option<LoopId>) -> bool {
    let (mut changed, mut stretch) = (false, Vec::new());
    let masks = level.map_or(Masks::Scalar, |id| masks(derivative, id));
    let all = std::mem::take(code).into_iter();
    for mut statement in all.chain([Statement::Nothing]) {
        if let Statement::Reverse(id) = statement
            && role(derivative, id) != Role::Barrier
        {
            stretch.push(id);
            continue;
        }
        let steps = std::mem::take(&mut stretch);
        match stretch::hastened(derivative, &steps, masks) {
            Some(hastened) => {
                code.extend(hastened);
                changed = true;
            }
            None => code.extend(steps.into_iter().map(Statement::Reverse)),
        }
        statement.each_inner(&mut |inner| changed |= hasten_stretches(derivative, inner, level));
        code.push(statement);
    }
    code.pop();
    changed
}

fn masks(derivative: &Derivative, id: LoopId) -> Masks {
    let goes_forwards = matches!(
        derivative.order(id),
        Some(Order::Forwards | Order::Vectorised { .. })
    );
    match goes_forwards && all_windows(derivative, id).is_some() {
        true => Masks::OnVectors,
        false => Masks::Scalar,
    }
}
