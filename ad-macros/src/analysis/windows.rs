//! Neighbouring floats of a slice, of which a loop visits one more in each iteration.

use std::collections::BTreeMap;

use super::subscripts::affine;
use crate::derivative::expressions::{counter, operation};
use crate::derivative::{Derivative, Expr, Local, OfSlice};
use crate::ir::{Direction, Graph, InstructionId, LoopId, Op, ValueId};

/// Accesses further apart than this get windows of their own.
const WIDEST: usize = 8;

pub struct Window {
    pub of: LoopId,
    pub handle: ValueId,
    /// The lowest of the subscripts.
    pub first: ValueId,
    /// Each load or store, and how far past `first` it is, in that order.
    pub accesses: Vec<(InstructionId, usize)>,
}

impl Window {
    pub fn first_access(&self) -> InstructionId {
        self.accesses[0].0
    }

    pub fn local(&self, role: OfSlice) -> Local {
        Local::Slice(self.of, self.first_access(), role)
    }

    /// The index of its first element, which exists if the loop has an iteration.
    pub fn start(&self, graph: &Graph) -> Expr {
        at_first(graph, self.of, self.first)
    }

    /// How many more elements than iterations it spans.
    pub fn overhang(&self) -> usize {
        self.accesses.last().map_or(0, |access| access.1)
    }
}

/// A subscript as it is in the first iteration of the loop `id`.
pub fn at_first(graph: &Graph, id: LoopId, value: ValueId) -> Expr {
    match graph.definition(value).map(|definition| &definition.op) {
        _ if graph.is_from_outside(id, value) => Expr::value(graph, value),
        Some(Op::Counter(_) | Op::Induction { .. }) => counter(graph, value, Expr::Index(0)),
        _ => operation(graph, value, &|operand| at_first(graph, id, operand)),
    }
}

/// The windows of a loop. Each of their accesses runs in every iteration that is reversed.
pub fn windows(derivative: &Derivative, id: LoopId) -> Vec<Window> {
    let (graph, looping) = (&derivative.graph, &derivative.graph.loops[id]);
    // Counting down, the place of an element in the window depends on where the loop ends.
    let starts_at_the_first = |direction| direction == Direction::Up || !looping.has_exit;
    if !(looping.range).is_some_and(|range| starts_at_the_first(range.direction)) {
        return Vec::new();
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    let blocks = graph.blocks_of(Some(id));
    for block in blocks.filter(|&block| derivative.always(block)) {
        for &access in &graph.blocks[block].instructions {
            if let Some((handle, index)) = graph.instructions[access].op.element()
                && graph.is_from_outside(id, handle)
                && let Some(subscript) = affine(graph, id, index)
            {
                let group = groups.entry((handle, subscript.base)).or_default();
                group.push((subscript.offset, access, index));
            }
        }
    }
    let mut windows = Vec::new();
    for ((handle, _), mut group) in groups {
        group.sort_unstable();
        let mut rest = &group[..];
        while let Some(&(lowest, _, first)) = rest.first() {
            let accesses: Vec<_> = rest
                .iter()
                .map_while(|&(offset, access, _)| {
                    let past_first = usize::try_from(offset - lowest).ok();
                    Some((access, past_first.filter(|&past| past <= WIDEST)?))
                })
                .collect();
            rest = &rest[accesses.len()..];
            windows.push(Window {
                of: id,
                handle,
                first,
                accesses,
            });
        }
    }
    windows
}
