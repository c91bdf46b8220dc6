//! Reverses the iterations of a fused sum some dozens at a time, if each is one long chain of steps.
//!
//! A processor overlaps only so many instructions. An iteration and its reverse that wait for a
//! quotient together leave it idle, where each alone would overlap with the next. That repays the
//! records unless they hold the way back to elements of a collection.
//!
//! ```text
//! fn(a: f64, b: f64, samples: &[f64]) -> f64 {
//!     let mut total = 0.0;
//!     for at in samples {
//!         let residual = (a * at + b) / (1.0 + b * b) - at;
//!         total += (1.0 + residual * residual).sqrt();
//!     }
//!     total
//! }
//!
//! - reverse the iteration:
//! + reverse in batches:
//! ```

use super::idle_iterations::may_be_idle;
use crate::analysis::iterations::live_in;
use crate::derivative::{Derivative, Expr, Intrinsic, Local, OfLoop, OfSlice, Statement};
use crate::ir::{Arithmetic, Callee, LoopId, Op, Step};
use crate::types;

/// How many iterations are reversed together. Their records stay in the nearest cache.
const BATCH: usize = 32;

/// An iteration of fewer steps overlaps with the next as it is.
const FEWEST_STEPS: usize = 10;

/// Methods that are likely to take a square root. A wrong guess only costs time.
const ROOTS: &[&str] = &["sqrt", "norm", "normalize", "magnitude", "length"];

pub fn run(derivative: &mut Derivative) -> bool {
    let mut loops = derivative.working_loops();
    loops.retain(|&id| can_wait(derivative, id) && is_one_long_chain(derivative, id));
    for &id in &loops {
        batch(derivative, id);
    }
    !loops.is_empty()
}

/// Whether the loop knows its last iteration, leaves every record on the stack, and may be reversed
/// in any order.
fn can_wait(derivative: &Derivative, id: LoopId) -> bool {
    let (graph, looping) = (&derivative.graph, &derivative.graph.loops[id]);
    let is_within = |other: LoopId| looping.contains(graph.loops[other].first);
    let mut fused = graph.loops.ids().filter(|&it| derivative.is_fused(it));
    // A stencil's adjoints are carried from each iteration to the next.
    let carries =
        |it: &Statement| matches!(it, Statement::Declare(Local::Slice(.., OfSlice::Carry), _));
    derivative.is_fused(id)
        && !derivative.loops[id].frame.setup.iter().any(carries)
        && derivative.is_counted(id)
        && graph.blocks[looping.preheader].level.is_none()
        && !may_be_idle(derivative, id)
        && fused.all(|other| other == id || !is_within(other))
}

fn is_one_long_chain(derivative: &Derivative, id: LoopId) -> bool {
    let steps = Vec::from_iter(live_in(derivative, id).map(|it| &it.op));
    let is_slow = |op: &&Op| match op {
        Op::Arithmetic(kind, _) => *kind == Arithmetic::Div,
        Op::Operate { operator, .. } => operator == "Div",
        Op::Rule(name, ..) => name == "sqrt",
        Op::Call(call) => {
            matches!(&call.callee, Callee::Method { name, .. } if types::is_any(name, ROOTS))
        }
        _ => false,
    };
    let finds_an_element = |op: &&Op| match op {
        Op::Access(access, _) => {
            (access.steps.iter()).any(|it| matches!(it, Step::Subscript { .. }))
        }
        _ => false,
    };
    // A step on values of unknown types is likely to stand for several.
    let untyped = steps
        .iter()
        .filter(|op| matches!(op, Op::Call(_) | Op::Operate { .. }));
    steps.len() + untyped.count() >= FEWEST_STEPS
        && steps.iter().any(is_slow)
        && !steps.iter().any(finds_an_element)
}

fn batch(derivative: &mut Derivative, id: LoopId) {
    let [count, length, reversed] =
        [OfLoop::Count, OfLoop::Length, OfLoop::Reversed].map(|role| Local::Loop(id, role));
    let frame = &mut derivative.loops[id].frame;
    (frame.setup).push(Statement::Declare(reversed, Expr::Index(0)));
    let is_reached = |end: Expr| Intrinsic::Less.of([end, Expr::from(count).plus(2)]);
    let ends = [Expr::from(reversed).plus(BATCH), length.into()].map(is_reached);
    // An iteration that has taken room in the store or the arena is about to give it back.
    let has_grown = frame.epilogue.iter().filter_map(|it| match *it {
        Statement::Let(grew @ Local::Loop(_, OfLoop::StoreGrew | OfLoop::ArenaGrew), _) => {
            Some(grew.into())
        }
        _ => None,
    });
    let is_due = Intrinsic::Or.of(ends.into_iter().chain(has_grown));
    for statement in &mut frame.epilogue {
        if let Statement::ReverseIteration(_) = statement {
            *statement = Statement::ReverseBatch(id, is_due.clone());
        }
    }
}
