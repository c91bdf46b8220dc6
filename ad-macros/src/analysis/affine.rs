//! Indices that move with a loop's counter.

use quote::ToTokens;
use syn::BinOp;

use crate::ir::{Graph, Kind, LoopId, Op, Pure, ValueId};

/// `counter + base + offset`, where `base` describes terms that the loop does not change.
pub struct Affine {
    pub base: String,
    pub offset: i64,
}

pub fn affine(graph: &Graph, id: LoopId, index: ValueId) -> Option<Affine> {
    match &graph.definition(index)?.op {
        Op::Counter(of) if *of == id => Some(Affine {
            base: String::new(),
            offset: 0,
        }),
        Op::Induction {
            of,
            initial,
            offset,
            ranges,
        } if *of == id && ranges.is_empty() => Some(Affine {
            base: format!("~{initial}"),
            offset: (*offset).into(),
        }),
        Op::Pure(Pure::Binary(op @ (BinOp::Add(_) | BinOp::Sub(_))), operands) => {
            let adds = matches!(op, BinOp::Add(_));
            let (mut moving, fixed) = match (affine(graph, id, operands[0]), adds) {
                (Some(moving), _) => (moving, operands[1]),
                (None, true) => (affine(graph, id, operands[1])?, operands[0]),
                (None, false) => return None,
            };
            let term = invariant(graph, id, fixed)?;
            match term.parse::<i32>() {
                Ok(number) => moving.offset += i64::from(if adds { number } else { -number }),
                Err(_) => moving.base += &format!("{}{term}", op.to_token_stream()),
            }
            Some(moving)
        }
        _ => None,
    }
}

/// Describes a value that is the same in every turn. Equal descriptions mean equal values.
pub fn invariant(graph: &Graph, id: LoopId, value: ValueId) -> Option<String> {
    match (
        &graph.values[value].kind,
        graph.definition(value).map(|definition| &definition.op),
    ) {
        (Kind::Literal(tokens), _) => Some(tokens.to_string()),
        _ if !graph.loops[id].contains(graph.values[value].block) => Some(value.to_string()),
        (_, Some(Op::Pure(pure, operands))) => {
            let operands: Vec<_> = operands
                .iter()
                .map(|&operand| invariant(graph, id, operand).map(|text| text.to_token_stream()))
                .collect::<Option<_>>()?;
            Some(
                format!("({})", pure.apply(&operands.iter().collect::<Vec<_>>()))
                    .replace(['"', '\\'], ""),
            )
        }
        _ => None,
    }
}
