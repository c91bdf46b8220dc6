//! Spares a fused loop its copies of the slices that it reads.
//!
//! Each iteration is reversed as soon as it has run, and changes nothing active from before the
//! loop. So such a value outlasts the iteration's reverse, as an entry point's argument outlasts
//! the whole call's, and whoever needs it later, in any callee, can keep a pointer.
//!
//! ```text
//! fn(x: &[f64], n: usize) -> f64 {
//!     let mut total = 0.0;
//!     for _ in 0..n { total += norm(x); }
//!     total
//! }
//!
//! + let v0 = lasting(v0)
//! ```

use std::collections::{BTreeSet, HashSet};

use crate::derivative::{Derivative, Intrinsic, Local, OfSlice, Statement};
use crate::ir::{End, Graph, Kind, LoopId, Op, Repr, ValueId};

pub fn run(derivative: &mut Derivative) -> bool {
    let (graph, mut changed) = (derivative.graph.clone(), false);
    let lasting = |value| Intrinsic::Lasting.of([Local::Value(value).into()]);
    let mut parts = HashSet::new();
    for (id, looping) in graph.loops.iter() {
        let keeps_nothing = || graph.is_innermost(id) && graph.is_scalar(id);
        // A `break` could carry the mark out of the loop.
        if !derivative.is_fused(id) || looping.has_exit || keeps_nothing() {
            continue;
        }
        let mut inputs = BTreeSet::new();
        for (step, instruction) in graph.instructions_in(id) {
            let op = &instruction.op;
            let read = op.sources().into_iter().chain(op.pointer());
            inputs.extend(read.filter(|&value| is_steady(&graph, id, value)));
            let is_old = |root| graph.is_from_outside(id, root) || parts.contains(&root);
            if matches!(op, Op::Load(_) | Op::Access(_, End::Read))
                && op.reached().into_iter().any(is_old)
                && let Some(part) = instruction.result
                && parts.insert(part)
            {
                let mark = Statement::Set(Local::Value(part), lasting(part));
                derivative.steps[step].forward.push(mark);
            }
        }
        for &handle in &inputs {
            if let (Kind::Defined(found), Some(sequence)) =
                (&graph.values[handle].kind, graph.sequence(handle))
            {
                let borrow = Local::Slice(id, *found, OfSlice::Borrow);
                derivative.borrow(id, sequence, borrow, Local::Value(handle));
            }
        }
        let hide = |value| Statement::Let(Local::Value(value), lasting(value));
        (derivative.loops[id].frame.prologue).extend(inputs.into_iter().map(hide));
        changed = true;
    }
    changed
}

fn is_steady(graph: &Graph, id: LoopId, value: ValueId) -> bool {
    let is_unchanged = || (graph.sequence(value)).is_some_and(|it| graph.leaves_alone(id, it));
    graph.is_from_outside(id, value)
        && match graph.values[value].repr {
            Repr::Shadow => true,
            Repr::Handle => is_unchanged(),
            Repr::Constant | Repr::Number | Repr::Slot => false,
        }
}
