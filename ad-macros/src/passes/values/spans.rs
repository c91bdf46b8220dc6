//! Keeps a slice once for a whole nest of loops, rather than a piece for each run of the innermost.
//!
//! The forward pass notes the lowest and highest index that it reads, and keeps all between. That
//! is right for any indices. It is done only where they leave no large gaps, as in `x[j]` and
//! `a[i * n + j]` for `j` in `0..n`, so that a copy never costs more than the reads did.
//!
//! ```text
//! fn(x: &[f64], n: usize) -> f64 {
//!     let mut y = 1.0;
//!     for _ in 0..n {
//!         for j in 0..n { y *= x[j]; }
//!     }
//!     y
//! }
//!
//! - kept8 = keep(v9, borrow8, ahead(tie(_, 0), 0), length1)
//! + cover(hull8, ahead(tie(_, 0), 0), length1)
//! + span8 = keep_span(hull8, v9, borrow8)
//! ```

use std::collections::{BTreeMap, HashMap};

use super::keeping::{read_window, when_measured};
use crate::analysis::subscripts::{
    DEEPEST, Operator, Term, affine, invariant, operation, unguarded,
};
use crate::analysis::windows::{Window, windows};
use crate::derivative::{Derivative, Expr, Intrinsic, Local, OfLoop, OfSlice, Statement};
use crate::ir::{Direction, Graph, InstructionId, LoopId, Op, Sequence, ValueId};

/// The nest that keeps a span, and the first load from it.
#[derive(Clone, Copy)]
struct Span(LoopId, InstructionId);

impl Span {
    fn local(self, role: OfSlice) -> Local {
        Local::Slice(self.0, self.1, role)
    }

    fn cover(self, start: Expr, length: Expr) -> Statement {
        let hull = Expr::Place(self.local(OfSlice::Hull));
        Statement::Do(Intrinsic::Cover.of([hull, start, length]))
    }

    fn read(self, start: Expr) -> Expr {
        Intrinsic::ReadSpan.of([self.local(OfSlice::Span).into(), start])
    }
}

pub fn run(derivative: &mut Derivative) -> bool {
    let graph = derivative.graph.clone();
    let loops = derivative.working_loops().into_iter();
    let windows: Vec<_> = loops.flat_map(|id| windows(derivative, id)).collect();
    let window_of: HashMap<InstructionId, &Window> = (windows.iter())
        .flat_map(|window| window.accesses.iter().map(move |access| (access.0, window)))
        .collect();
    // Loads whose subscripts have other terms may lie far away.
    let mut spans = BTreeMap::new();
    for (load, instruction) in graph.instructions.iter() {
        let (&Op::LoadElement { handle, index }, Some(result)) =
            (&instruction.op, instruction.result)
        else {
            continue;
        };
        let window = window_of.get(&load).copied();
        if window.is_none_or(|window| window.first_access() == load)
            && let Some(sequence) = graph.sequence(handle)
            && let Some(nest) = nest_of(derivative, load, sequence, window)
        {
            let span = *spans
                .entry((nest, handle, terms(&graph, nest, index, DEEPEST)))
                .or_insert_with(|| keep(derivative, Span(nest, load), handle, sequence));
            match window {
                Some(window) => {
                    when_measured(derivative, window, |start, length| {
                        span.cover(start, length)
                    });
                    read_window(derivative, window, span.read(window.start(&graph)));
                }
                None => read_element(derivative, span, load, index, Local::Value(result)),
            }
        }
    }
    !spans.is_empty()
}

fn keep(derivative: &mut Derivative, span: Span, handle: ValueId, sequence: &Sequence) -> Span {
    let [slice, hull, kept] =
        [OfSlice::Borrow, OfSlice::Hull, OfSlice::Span].map(|it| span.local(it));
    derivative.declare_saved(kept, Intrinsic::EmptySpan.of([]));
    derivative.borrow(span.0, sequence, slice, kept);
    let copy = Intrinsic::KeepSpan.of([hull, Local::Value(handle), slice].map(Expr::from));
    let is_covered = Intrinsic::IsCovered.of([hull.into()]);
    let copy = Statement::when(is_covered, vec![Statement::Set(kept, copy)]);
    let frame = &mut derivative.loops[span.0].frame;
    (frame.setup).push(Statement::Declare(hull, Intrinsic::EmptyHull.of([])));
    frame.finish.push(Statement::Serving(kept, vec![copy]));
    span
}

fn read_element(
    derivative: &mut Derivative,
    span: Span,
    load: InstructionId,
    index: ValueId,
    result: Local,
) {
    let graph = derivative.graph.clone();
    let if_read = |statement| {
        let serving = Statement::Serving(result, vec![statement]);
        Statement::Serving(span.local(OfSlice::Span), vec![serving])
    };
    let is_rising = |&id: &LoopId| {
        (graph.loops[id].range).is_some_and(|range| range.direction == Direction::Up)
            && affine(&graph, id, index).is_some()
    };
    let level = graph.blocks[graph.instructions[load].block].level;
    let (rising_in, index) = (level.filter(is_rising), Expr::value(&graph, index));
    let note = match rising_in {
        // The last index bounds the others, so no iteration has to wait for a minimum.
        Some(id) => {
            let (end, count) = (
                Local::Slice(id, load, OfSlice::End),
                Local::Loop(id, OfLoop::Count),
            );
            let hull = Expr::Place(span.local(OfSlice::Hull));
            let cover = Intrinsic::CoverUpTo.of([hull, end.into(), count.into()]);
            let frame = &mut derivative.loops[id].frame;
            frame.setup.push(Statement::Declare(end, Expr::Index(0)));
            frame.finish.insert(0, if_read(Statement::Do(cover)));
            Statement::Set(end, index.clone().plus(1))
        }
        None => span.cover(index.clone(), Expr::Index(1)),
    };
    derivative.steps[load].forward.push(if_read(note));
    derivative.recompute(
        result,
        Intrinsic::Element.of([span.read(index), Expr::Index(0)]),
    );
}

/// The outermost loop that can keep what a load reads.
fn nest_of(
    derivative: &Derivative,
    load: InstructionId,
    sequence: &Sequence,
    window: Option<&Window>,
) -> Option<LoopId> {
    let graph = &derivative.graph;
    let instruction = &graph.instructions[load];
    let (handle, index) = instruction.op.element()?;
    let encloses = |&id: &LoopId| {
        derivative.order(id).is_some()
            && !graph.loops[id].has_exit
            && graph.is_from_outside(id, handle)
            && graph.leaves_alone(id, sequence)
    };
    (graph.loops_around(instruction.block).take_while(encloses))
        // A window alone serves its own loop.
        .skip(usize::from(window.is_some()))
        .filter(|&id| is_dense(derivative, id, load, index))
        .last()
}

/// A subscript as a sum: each counter with its factors, and the other terms but small numbers.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Terms {
    counters: Vec<(LoopId, Vec<Term>)>,
    fixed: Vec<Term>,
}

fn is_small(term: &Term) -> bool {
    matches!(term, Term::Integer(0..256))
}

fn terms(graph: &Graph, nest: LoopId, index: ValueId, depth: usize) -> Option<Terms> {
    let (mut sum, index) = (Terms::default(), unguarded(graph, index));
    if let Some(term) = invariant(graph, nest, index) {
        sum.fixed.extend((!is_small(&term)).then_some(term));
        return Some(sum);
    }
    if let Op::Counter(id) = graph.definition(index)?.op {
        sum.counters.push((id, Vec::new()));
        return Some(sum);
    }
    let inner = |operand| terms(graph, nest, operand, depth.checked_sub(1)?);
    match operation(graph, index)? {
        (Operator::Add | Operator::Sub, operands) => {
            for &operand in operands {
                let part = inner(operand)?;
                sum.counters.extend(part.counters);
                sum.fixed.extend(part.fixed);
            }
        }
        (Operator::Mul, operands) => {
            let (factor, other) = (0..2).find_map(|side| {
                Some((invariant(graph, nest, operands[side])?, operands[1 - side]))
            })?;
            sum = inner(other)?;
            for (_, factors) in &mut sum.counters {
                factors.push(factor.clone());
                factors.sort_unstable();
            }
        }
        _ => return None,
    }
    Some(sum)
}

/// Whether the indices of a load, over all the iterations of `nest`, fill most of their range.
fn is_dense(derivative: &Derivative, nest: LoopId, load: InstructionId, index: ValueId) -> bool {
    let graph = &derivative.graph;
    let Some(Terms { mut counters, .. }) = terms(graph, nest, index, DEEPEST) else {
        return false;
    };
    counters.sort_by_key(|counter| counter.1.len());
    let Some(((coarsest, stride), finer)) = counters.split_last() else {
        return true;
    };
    let mut strides = Vec::new();
    for (id, factors) in finer {
        match width(graph, nest, *id) {
            Some(width) if *factors == strides => strides.push(width),
            _ => return false,
        }
        strides.sort_unstable();
    }
    // Runs that share an end lie within the longest.
    let is_steady = |value| invariant(graph, nest, value).is_some();
    let shares_an_end = (graph.loops[*coarsest].range)
        .is_some_and(|range| is_steady(range.start) || range.end.is_some_and(is_steady));
    let rows_are_whole = (graph.loops_around(graph.instructions[load].block))
        .take_while(|id| id != coarsest)
        .all(|id| derivative.always(graph.loops[id].preheader));
    *stride == strides && shares_an_end && rows_are_whole
}

/// `n`, if a loop runs over all or nearly all of `0..n`.
fn width(graph: &Graph, nest: LoopId, id: LoopId) -> Option<Term> {
    let range = graph.loops[id].range?;
    let is_few = |value| invariant(graph, nest, value).is_some_and(|term| is_small(&term));
    let end = match operation(graph, range.end?) {
        Some((Operator::Sub, &[whole, less])) if is_few(less) => whole,
        _ => range.end?,
    };
    invariant(graph, nest, end).filter(|_| is_few(range.start))
}
