//! An adjoint that gets one term, in the block that defines its value, is that term. It needs no
//! zero to start from, and rustc need not be told its type.
//!
//! ```text
//! fn(x: f64) -> f64 { x.sin().cos() }
//!
//! - let mut d2 = nought
//! - d2 += select(d3, partial2x0)
//! + let d2 = select(d3, partial2x0)
//! ```

use crate::derivative::{Derivative, Expr, Local, Statement};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Terms {
    None,
    One,
    Several,
}

pub fn run(derivative: &mut Derivative) -> bool {
    let graph = derivative.graph.clone();
    let mut terms = graph.values.map(|_| Terms::None);
    for (id, instruction) in graph.instructions.iter() {
        for statement in &derivative.steps[id].reverse {
            if let Statement::Add(value, _) = *statement {
                let is_near = graph
                    .definition(value)
                    .is_some_and(|it| it.block == instruction.block);
                let is_sole = is_near && terms[value] == Terms::None;
                terms[value] = if is_sole { Terms::One } else { Terms::Several };
            }
            for operand in statement.expr().map_or(&[][..], Expr::operands) {
                if let Expr::Place(Local::Adjoint(value)) = *operand {
                    terms[value] = Terms::Several;
                }
            }
        }
    }
    if let Some((result, _)) = graph.exit {
        terms[result] = Terms::Several;
    }

    let mut changed = false;
    for step in derivative.steps.values_mut() {
        for statement in &mut step.reverse {
            if let Statement::Add(value, term) = statement
                && terms[*value] == Terms::One
            {
                let term = std::mem::replace(term, Expr::Bool(false));
                (*statement, changed) = (Statement::Let(Local::Adjoint(*value), term), true);
            }
        }
    }
    for code in derivative.pullbacks_mut() {
        code.retain(|statement| match *statement {
            Statement::Declare(Local::Adjoint(value), _) => terms[value] != Terms::One,
            _ => true,
        });
    }
    changed
}
