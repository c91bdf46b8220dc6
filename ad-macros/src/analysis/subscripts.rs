//! Subscripts as terms, so that two of them can be compared.

use quote::ToTokens;
use syn::BinOp;

use crate::ir::{BlockId, Graph, Kind, LoopId, Op, Pure, ValueId, VariableId};

/// A subscript that is nested deeper than this is not analysed.
pub const DEEPEST: usize = 10;

/// A value that is the same in every iteration of some loop. Equal terms have equal values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Term {
    Integer(i32),
    /// Any other literal or a named constant, by its path.
    Constant(String),
    /// A value from before the loop.
    Value(ValueId),
    /// A variable or its field, as it is at the end of a block.
    Read(BlockId, VariableId, String),
    Operation(Operator, Vec<Term>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    /// By the symbol, the method or the type that is cast to.
    Other(String),
}

impl Operator {
    fn of(pure: &Pure) -> Self {
        match pure {
            Pure::Binary(BinOp::Add(_)) => Self::Add,
            Pure::Binary(BinOp::Sub(_)) => Self::Sub,
            Pure::Binary(BinOp::Mul(_)) => Self::Mul,
            Pure::Binary(op) => Self::Other(op.to_token_stream().to_string()),
            Pure::Unary(op) => Self::Other(op.to_token_stream().to_string()),
            Pure::Cast(ty) => Self::Other(ty.to_string()),
            Pure::Method(name) => Self::Other(name.to_string()),
            Pure::Index => Self::Other(String::new()),
        }
    }
}

/// The operator and the operands that define a value, if it is an operation on integers.
pub fn operation(graph: &Graph, value: ValueId) -> Option<(Operator, &[ValueId])> {
    match &graph.definition(value)?.op {
        Op::Pure(pure, operands) => Some((Operator::of(pure), operands)),
        _ => None,
    }
}

/// The integer that a subscript was, before a guard made it a `usize`.
pub fn unguarded(graph: &Graph, index: ValueId) -> ValueId {
    match graph.definition(index).map(|definition| &definition.op) {
        Some(Op::Pure(Pure::Index, operands)) => operands[0],
        _ => index,
    }
}

/// The term of a value, if it is the same in every iteration of the loop.
pub fn invariant(graph: &Graph, id: LoopId, value: ValueId) -> Option<Term> {
    fn term(graph: &Graph, id: LoopId, value: ValueId, depth: usize) -> Option<Term> {
        if let Kind::Literal(tokens) = &graph.values[value].kind {
            let text = tokens.to_string();
            let digits = text.trim_end_matches("usize").trim_end_matches('_');
            return Some(digits.parse().map_or(Term::Constant(text), Term::Integer));
        }
        if graph.is_from_outside(id, value) {
            return Some(match graph.definition(value) {
                // The reads that have left a loop stand together, at the end of the block before it.
                Some(read)
                    if let Op::Read {
                        variable,
                        expression,
                        ..
                    } = &read.op
                        && read.code.is_empty() =>
                {
                    Term::Read(read.block, *variable, expression.to_string())
                }
                _ => Term::Value(value),
            });
        }
        let ((operator, operands), depth) = (operation(graph, value)?, depth.checked_sub(1)?);
        let operands = operands.iter().map(|&of| term(graph, id, of, depth));
        Some(Term::Operation(operator, operands.collect::<Option<_>>()?))
    }
    term(graph, id, value, DEEPEST)
}

/// `iteration + base + offset`
pub struct Affine {
    pub base: Base,
    pub offset: i64,
}

/// What an affine subscript adds that the loop does not change, apart from small integers.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Base {
    /// The first value of the induction variable, or `None` for the loop's own counter.
    initial: Option<ValueId>,
    /// Each with its sign, `Add` or `Sub`, in sorted order.
    terms: Vec<(Operator, Term)>,
}

/// A subscript that goes up by one with the loop's counter.
pub fn affine(graph: &Graph, id: LoopId, index: ValueId) -> Option<Affine> {
    let (mut moving, mut base, mut offset) = (index, Base::default(), 0);
    for _ in 0..DEEPEST {
        moving = unguarded(graph, moving);
        match graph.definition(moving)?.op {
            Op::Counter(of) if of == id => {}
            Op::Induction {
                of,
                initial,
                offset: ahead,
                ref ranges,
            } if of == id && ranges.is_empty() => {
                base.initial = Some(initial);
                offset += i64::from(ahead);
            }
            _ => {
                let (sign, term);
                (moving, sign, term) = split(graph, id, moving)?;
                match (term, &sign) {
                    (Term::Integer(number), Operator::Add) => offset += i64::from(number),
                    (Term::Integer(number), _) => offset -= i64::from(number),
                    (term, _) => base.terms.push((sign, term)),
                }
                continue;
            }
        }
        base.terms.sort_unstable();
        return Some(Affine { base, offset });
    }
    None
}

/// A value as something plus or minus a term that the loop does not change.
fn split(graph: &Graph, id: LoopId, value: ValueId) -> Option<(ValueId, Operator, Term)> {
    let (sign @ (Operator::Add | Operator::Sub), &[left, right]) = operation(graph, value)? else {
        return None;
    };
    match invariant(graph, id, right) {
        Some(term) => Some((left, sign, term)),
        None if sign == Operator::Add => Some((right, sign, invariant(graph, id, left)?)),
        None => None,
    }
}
