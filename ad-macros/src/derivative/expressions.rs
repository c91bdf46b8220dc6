//! Expressions that compute a value of the source again.

use proc_macro2::{Ident, Span};

use super::{Expr, Intrinsic, Local};
use crate::ir::{Arithmetic, Graph, Limits, Op, Pure, Range, Repr, ValueId, Width};

pub fn rule_of(kind: Arithmetic) -> Expr {
    let name = match kind {
        Arithmetic::Add => "add",
        Arithmetic::Sub => "sub",
        Arithmetic::Mul => "mul",
        Arithmetic::Div => "div",
        Arithmetic::Neg => "neg",
    };
    rule_named(name)
}

pub fn rule_named(name: &str) -> Expr {
    Expr::Rule(Ident::new(name, Span::call_site()))
}

/// The subscripts of an entry.
pub fn subscripts(graph: &Graph, indices: &[ValueId]) -> Expr {
    Intrinsic::Subscripts.of(indices.iter().map(|&index| Expr::value(graph, index)))
}

/// What generated code keeps of `value`, a primitive that the user's code has as `user`.
pub fn copy_of(graph: &Graph, value: ValueId, user: Expr) -> Expr {
    if graph.values[value].ty.peeled().is_float() {
        Intrinsic::Number.of([user])
    } else {
        Intrinsic::Copied.of([user])
    }
}

/// `first`, with the type of the counter `value`.
fn typed(graph: &Graph, value: ValueId, first: ValueId) -> Expr {
    Intrinsic::Tie.of([Expr::TypeOf(Local::Value(value)), Expr::value(graph, first)])
}

/// The length of a range, if its end is known.
pub fn length(graph: &Graph, range: &Range) -> Option<Expr> {
    let end = Expr::value(graph, range.end?);
    let count = match range.limits {
        Limits::HalfOpen => Intrinsic::Until,
        Limits::Closed => Intrinsic::UpTo,
    };
    Some(count.of([typed(graph, range.counter, range.start), end]))
}

/// A counter or an induction variable, `position` steps from the start of its loop's range.
pub fn counter(graph: &Graph, value: ValueId, position: Expr) -> Expr {
    let (first, steps) = match graph.definition(value).map(|definition| &definition.op) {
        Some(&Op::Counter(of)) => {
            let range = graph.loops[of].range.expect("it has a counter");
            (range.start, position)
        }
        Some(Op::Induction {
            initial,
            offset,
            ranges,
            ..
        }) => {
            let lengths = ranges.iter().filter_map(|range| length(graph, range));
            let times = |steps, length| Intrinsic::Mul.of([steps, length]);
            (
                *initial,
                lengths.fold(position.plus((*offset).into()), times),
            )
        }
        _ => unreachable!("{value} is no counter"),
    };
    Intrinsic::Ahead.of([typed(graph, value, first), steps])
}

/// The values from which `value` is computed, if that is cheap. It is computed again in `f64`, so
/// an operation with a kink must have that width.
pub fn cheap_operands(graph: &Graph, value: ValueId) -> Option<&[ValueId]> {
    let is_double = |&value: &ValueId| graph.values[value].ty.width() == Some(Width::Double);
    let is_float = |&value: &ValueId| graph.values[value].ty.is_float();
    match &graph.definition(value)?.op {
        Op::Arithmetic(_, operands) => Some(operands),
        Op::Rule(name, operands, _) if name == "powi" => Some(operands),
        Op::Rule(name, operands, _) if is_double(&value) && is_cheap(name) => Some(operands),
        Op::Pure(pure, operands) if pure.is_arithmetic_on(&graph.values[value].ty) => {
            Some(operands)
        }
        Op::Pure(_, operands) => {
            let is_exact = operands.iter().any(is_double) || !operands.iter().any(is_float);
            (is_exact && (is_double(&value) || !is_float(&value))).then_some(operands)
        }
        Op::Copy(source) if graph.values[value].repr == Repr::Number => {
            Some(std::slice::from_ref(source))
        }
        _ => None,
    }
}

/// Whether a float method and its partials cost about as much as saving them.
fn is_cheap(name: &Ident) -> bool {
    matches!(
        name.to_string().as_str(),
        "abs" | "max" | "min" | "clamp" | "powi" | "recip" | "midpoint" | "copysign" | "signum"
    )
}

/// The operation that defines `value`, a primitive, on whatever `operand` gives.
pub fn operation(graph: &Graph, value: ValueId, operand: &dyn Fn(ValueId) -> Expr) -> Expr {
    let number = |&of: &ValueId| operand(of).into_number(graph, of);
    let evaluate = |rule: Expr, operands: &[ValueId]| {
        Intrinsic::Evaluate.of([rule].into_iter().chain(operands.iter().map(number)))
    };
    match graph.definition(value).map(|definition| &definition.op) {
        Some(Op::Arithmetic(kind, operands)) => match kind {
            Arithmetic::Add => Intrinsic::Add.of(operands.iter().map(number)),
            Arithmetic::Sub => Intrinsic::Sub.of(operands.iter().map(number)),
            Arithmetic::Mul => Intrinsic::Mul.of(operands.iter().map(number)),
            Arithmetic::Div | Arithmetic::Neg => evaluate(rule_of(*kind), operands),
        },
        Some(Op::Rule(rule, operands, _)) => evaluate(Expr::Rule(rule.clone()), operands),
        Some(Op::Pure(pure, operands)) => {
            let plain = |&of: &ValueId| match graph.values[of].ty.is_float() {
                true => Intrinsic::Float.of([operand(of)]),
                false => operand(of),
            };
            let expr = Expr::Pure(Box::new(pure.clone()), operands.iter().map(plain).collect());
            if matches!(pure, Pure::Cast(_)) && graph.values[value].ty.is_float() {
                return Intrinsic::Number.of([expr]);
            }
            expr
        }
        Some(&Op::Copy(source)) => operand(source),
        _ => unreachable!("{value} is not the result of an operation on primitives"),
    }
}
