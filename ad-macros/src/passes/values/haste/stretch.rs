//! One try of a stretch of steps. It works on copies of the adjoints, and its deposits wait until
//! the results have passed the test.

use std::collections::BTreeSet;

use super::steps::{Masks, Role, Tally, role, set_pace, uses_arena};
use crate::derivative::{Code, Derivative, Expr, Intrinsic, Local, Statement};
use crate::ir::{InstructionId, ValueId};

/// Results come back as one tuple, and more would hardly stay in registers.
const MOST_RESULTS: usize = 16;

/// The code that replaces these steps, none of which is a barrier, if they have enough guards.
pub fn hastened(
    derivative: &mut Derivative,
    steps: &[InstructionId],
    masks: Masks,
) -> Option<Code> {
    let has_guards = |&id: &InstructionId| Tally::of(derivative, &[id]).has_guards();
    let first = steps.iter().position(has_guards)?;
    let end = steps.iter().rposition(has_guards)? + 1;
    let (before, tried, after) = (&steps[..first], &steps[first..end], &steps[end..]);
    let plan = Plan::of(derivative, tried);
    if plan.results.len() > MOST_RESULTS {
        let (one, other) = steps.split_at(first.midpoint(end));
        let mut half =
            |steps| hastened(derivative, steps, masks).unwrap_or_else(|| as_they_are(steps));
        return (end - first > 1).then(|| [half(one), half(other)].concat());
    }
    let tally = Tally::of(derivative, &plan.computing);
    let can_repeat = !plan.computing.iter().any(|&id| uses_arena(derivative, id));
    let code =
        (can_repeat && tally.may_repay()).then(|| plan.code(derivative, tally.with(masks)))?;
    Some([as_they_are(before), code, as_they_are(after)].concat())
}

fn as_they_are(steps: &[InstructionId]) -> Code {
    steps.iter().copied().map(Statement::Reverse).collect()
}

/// A deposit for its own place in the code, and for after it. A later step with an effect may take
/// it from the arena, but then the code is not hastened.
///
/// One into a local, or into an array that is shared, can always wait.
fn in_either_place(derivative: &Derivative, id: InstructionId) -> Option<[Statement; 2]> {
    let is_hastened = Expr::from(Local::IsHastened);
    let [Statement::Do(Expr::Apply(deposit, operands))] = &derivative.steps[id].reverse[..] else {
        return None;
    };
    match (deposit, &operands[..]) {
        (Intrinsic::OnEntry(_) | Intrinsic::Carry(_) | Intrinsic::Gather, _) => None,
        (Intrinsic::PullInto, [path, root, seed]) => {
            let early = Intrinsic::PullEarly.of([&is_hastened, path, seed].map(Expr::clone));
            let late = Intrinsic::PullLate.of([&is_hastened, path, root, seed].map(Expr::clone));
            Some([early, late].map(Statement::Do))
        }
        _ => {
            let conditions = [Intrinsic::Not.of([is_hastened.clone()]), is_hastened];
            Some(conditions.map(|it| Statement::when(it, vec![Statement::Reverse(id)])))
        }
    }
}

#[derive(Default)]
struct Plan {
    computing: Vec<InstructionId>,
    /// The code of the try, and of what follows it.
    inside: Code,
    afterwards: Code,
    /// The adjoints from before the try that it changes.
    copied: BTreeSet<ValueId>,
    /// Those that it defines.
    defined: BTreeSet<ValueId>,
    /// Those of either kind that are read after it.
    results: BTreeSet<ValueId>,
}

impl Plan {
    fn of(derivative: &Derivative, steps: &[InstructionId]) -> Self {
        let (graph, mut plan) = (&derivative.graph, Self::default());
        // What the later steps of the try read, and whether one of them may have an effect.
        let (mut read, mut is_open) = (BTreeSet::new(), false);
        let mut spent = BTreeSet::new();
        for &id in steps.iter().rev() {
            let (instruction, step) = (&graph.instructions[id], Statement::Reverse(id));
            let is_needed = || instruction.op.sources().iter().any(|it| read.contains(it));
            if role(derivative, id) == Role::Computes || is_needed() {
                plan.computing.push(id);
                plan.inside.push(step);
                plan.note_changes(derivative, id);
                is_open |= Tally::of(derivative, &[id]).is_open();
                read.extend(instruction.result);
                spent.extend(
                    instruction
                        .result
                        .filter(|&it| graph.definition(it).is_some()),
                );
            } else if is_open && let Some([early, late]) = in_either_place(derivative, id) {
                plan.inside.push(early);
                plan.afterwards.push(late);
                read.extend(instruction.result);
            } else {
                plan.afterwards.push(step);
            }
        }
        plan.computing.reverse();
        plan.inside.reverse();
        plan.afterwards.reverse();
        plan.copied = &plan.copied - &plan.defined;
        plan.results = &(&plan.copied | &plan.defined) - &spent;
        plan
    }

    fn note_changes(&mut self, derivative: &Derivative, id: InstructionId) {
        for statement in &derivative.steps[id].reverse {
            match *statement {
                Statement::Add(value, _) => self.copied.insert(value),
                Statement::Let(Local::Adjoint(value), _) => self.defined.insert(value),
                _ => continue,
            };
        }
        derivative.each_operation(id, |_, operands| {
            for operand in operands {
                if let Expr::Place(Local::Adjoint(value)) = *operand {
                    self.copied.insert(value);
                }
            }
        });
    }

    fn code(self, derivative: &mut Derivative, tally: Tally) -> Code {
        let adjoint = |&value: &ValueId| Expr::from(Local::Adjoint(value));
        let copy = |value: &ValueId| Statement::Declare(Local::Adjoint(*value), adjoint(value));
        let inside = self.copied.iter().map(copy).chain(self.inside).collect();
        let results = Intrinsic::Tuple.of(self.results.iter().map(adjoint));
        let run = [
            Local::IsHastened.into(),
            Expr::Block(inside, Box::new(results)),
        ];
        let mut code = vec![
            Statement::Let(
                Local::IsHastened,
                Intrinsic::IsHastened.of([tally.expr(derivative)]),
            ),
            Statement::Split(self.results.len(), Intrinsic::Hasten.of(run)),
        ];
        for (index, &value) in self.results.iter().enumerate() {
            let (adjoint, result) = (Local::Adjoint(value), Local::Cotangent(index).into());
            code.push(match self.defined.contains(&value) {
                true => Statement::Let(adjoint, result),
                false => Statement::Set(adjoint, result),
            });
        }
        code.extend(self.afterwards);
        self.computing
            .into_iter()
            .for_each(|id| set_pace(derivative, id));
        code
    }
}
