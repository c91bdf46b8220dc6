//! The cotangent of a loop's sum, computed before the loop.

use crate::analysis::dominance::must_pass;
use crate::derivative::expressions::{cheap_operands, copy_of, operation};
use crate::derivative::{Derivative, Expr, Intrinsic, Local};
use crate::ir::{Arithmetic, BlockId, Graph, Instruction, Kind, LoopId, Op, Pure, Repr, ValueId};

/// A factor that is nested deeper than this is not computed early.
const DEEPEST: usize = 8;
/// Nor is a longer product.
const MOST_FACTORS: usize = 32;

/// What an instruction does to the cotangent of its result, to give that of an operand.
enum Factor {
    One,
    MinusOne,
    Times(ValueId),
    Over(ValueId),
}

/// Follows a sum from the end of the loop to the result, or to a sum of the fused loop around it.
/// Each value on the way must be read once, by code that runs whenever the loop has, and not be
/// assigned after that.
pub fn cotangent(derivative: &Derivative, id: LoopId, sum: ValueId) -> Option<Expr> {
    let (graph, preheader) = (&derivative.graph, derivative.graph.loops[id].preheader);
    let outer = graph.blocks[preheader].level;
    let is_certain = |block: BlockId| {
        graph.blocks[block].level == outer
            && (derivative.always(block)
                || must_pass(graph, preheader, block, &derivative.ends(outer)))
    };
    let is_in_iteration = |block| outer.is_none_or(|outer| graph.loops[outer].contains(block));
    let (mut factors, mut value, mut passed) = (Vec::new(), sum, graph.values.map(|_| false));
    let later = graph.instructions_from(graph.loops[id].end);
    for (step, next) in later.take_while(|found| is_in_iteration(found.1.block)) {
        if !derivative.is_live(step) {
            continue;
        }
        let sources = next.op.sources();
        let reads = sources.iter().filter(|&&source| source == value).count();
        let assigns = |to| next.result == Some(to) && !matches!(next.op, Op::Accumulate(..));
        let touches_passed = sources.iter().chain(&next.result).any(|&it| passed[it]);
        if touches_passed || reads > 1 || assigns(value) {
            return None;
        }
        if reads == 0 {
            continue;
        }
        if !is_certain(next.block) {
            return None;
        }
        factors.push(factor(next, value)?);
        passed[value] = true;
        value = next.result.filter(|&to| !passed[to])?;
    }
    factors.retain(|factor| !matches!(factor, Factor::One));
    if factors.len() > MOST_FACTORS {
        return None;
    }
    let last = match outer {
        None if value == graph.exit?.0 => Intrinsic::One.of([]),
        Some(outer) if graph.is_from_outside(outer, value) => Local::Adjoint(value).into(),
        _ => return None,
    };
    let first = graph.loops[id].first;
    let number = |of| {
        is_known_early(graph, first, of, DEEPEST)
            .then(|| early(graph, first, of).into_number(graph, of))
    };
    (factors.iter().rev()).try_fold(last, |cotangent, factor| {
        Some(match *factor {
            Factor::One => cotangent,
            Factor::MinusOne => Intrinsic::Neg.of([cotangent]),
            Factor::Times(other) => Intrinsic::Scale.of([cotangent, number(other)?]),
            Factor::Over(other) => Intrinsic::Over.of([cotangent, number(other)?]),
        })
    })
}

fn factor(instruction: &Instruction, value: ValueId) -> Option<Factor> {
    use Arithmetic::{Add, Div, Mul, Neg, Sub};
    Some(match &instruction.op {
        Op::Read { .. } | Op::Copy(_) | Op::Merge { .. } | Op::Convert(_) => Factor::One,
        Op::Accumulate(Add, _) => Factor::One,
        Op::Accumulate(..) => Factor::MinusOne,
        Op::Arithmetic(kind, operands) => match (kind, operands[0] == value) {
            (Add, _) | (Sub, true) => Factor::One,
            (Sub | Neg, _) => Factor::MinusOne,
            (Mul, is_first) => Factor::Times(operands[usize::from(is_first)]),
            (Div, true) => Factor::Over(operands[1]),
            (Div, false) => return None,
        },
        _ => return None,
    })
}

fn is_at_hand(graph: &Graph, first: BlockId, value: ValueId) -> bool {
    matches!(graph.values[value].kind, Kind::Literal(_)) || graph.values[value].block < first
}

/// Whether a primitive can be computed before the block `first`.
fn is_known_early(graph: &Graph, first: BlockId, value: ValueId, depth: usize) -> bool {
    match graph.definition(value).map(|definition| &definition.op) {
        _ if graph.values[value].repr == Repr::Shadow || depth == 0 => false,
        None if graph.is_active(value) => false,
        _ if is_at_hand(graph, first, value) => true,
        Some(&Op::Read { variable, .. }) if !graph.is_active(value) => {
            let everywhere = BlockId::ENTRY..graph.blocks.next_id();
            graph.unhidden_parameters.contains(&variable)
                && graph.changes_of(variable, everywhere).is_empty()
        }
        Some(Op::Pure(pure, _)) if !cannot_panic(pure) => false,
        _ => cheap_operands(graph, value).is_some_and(|operands| {
            (operands.iter()).all(|&operand| is_known_early(graph, first, operand, depth - 1))
        }),
    }
}

/// Whether an operation may run before the loop has had its chance to panic. Sizes do not overflow.
fn cannot_panic(pure: &Pure) -> bool {
    matches!(
        pure,
        Pure::Cast(_) | Pure::Binary(syn::BinOp::Add(_) | syn::BinOp::Mul(_))
    )
}

fn early(graph: &Graph, first: BlockId, value: ValueId) -> Expr {
    match graph.definition(value).map(|definition| &definition.op) {
        _ if is_at_hand(graph, first, value) => Expr::value(graph, value),
        Some(Op::Read { expression, .. }) => copy_of(graph, value, Expr::User(expression.clone())),
        _ => operation(graph, value, &|operand| early(graph, first, operand)),
    }
}
