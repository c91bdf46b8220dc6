//! The option `find_nan`: blames the step whose reverse code is the first to spoil finite
//! cotangents.
//!
//! The runtime's `NanSearch` gathers what the steps see.

use crate::derivative::{Code, Derivative, Expr, Intrinsic, Local, Statement};
use crate::ir::Instruction;

pub fn run(derivative: &mut Derivative) {
    let graph = derivative.graph.clone();
    for (id, instruction) in graph.instructions.iter() {
        if derivative.is_live(id) {
            watch(instruction, &mut derivative.steps[id].reverse);
        }
    }
    // The search of the function around a closure covers it too.
    if graph.depth == 0 {
        let begin = Statement::Let(Local::Search, Intrinsic::BeginSearch.of([]));
        derivative.reverse.insert(0, begin);
        let cotangents = derivative.cotangents.clone();
        derivative.cotangents = Intrinsic::EndSearch.of([Local::Search.into(), cotangents]);
    }
}

fn watch(instruction: &Instruction, code: &mut Code) {
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for statement in code.iter() {
        match *statement {
            Statement::Add(value, _) => before.push(Local::Adjoint(value)),
            Statement::Let(adjoint @ Local::Adjoint(_), _) => after.push(adjoint),
            _ => {}
        }
        statement.expr().into_iter().for_each(|expr| {
            expr.visit(&mut |operand| {
                if let &Expr::Local(adjoint @ Local::Adjoint(_))
                | &Expr::Place(adjoint @ Local::Adjoint(_)) = operand
                {
                    before.push(adjoint);
                }
            });
        });
    }
    before.sort_unstable();
    before.dedup();
    after.extend(&before);
    let are_finite = |adjoints: Vec<Local>| {
        let each = (adjoints.into_iter()).map(|adjoint| Intrinsic::IsFinite.of([adjoint.into()]));
        let arena = (instruction.op.has_pullback()).then(|| Intrinsic::IsArenaFinite.of([]));
        Intrinsic::And.of([Expr::Bool(true)].into_iter().chain(each).chain(arena))
    };
    let span = instruction.span.unwrap();
    let (text, file) = (span.source_text().unwrap_or_default(), span.file());
    let step = format!("`{text}` at {file}:{}:{}", span.line(), span.column());
    let is_spoilt = Intrinsic::Not.of([are_finite(after)]);
    code.insert(0, Statement::Let(Local::WasFinite, are_finite(before)));
    code.push(Statement::when(
        Intrinsic::And.of([Local::WasFinite.into(), is_spoilt]),
        vec![Statement::Do(Intrinsic::Blame.of([Expr::Text(step)]))],
    ));
}
