//! What the reverse code of one step does, as far as haste goes.

use std::collections::BTreeSet;

use crate::derivative::{Action, Derivative, Expr, Intrinsic, Local, Statement, rewrite_exprs};
use crate::ir::{Callee, InstructionId, Op, Root, ValueId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It changes local adjoints, by itself or through a pullback whose type says if that is all.
    Computes,
    /// It only adds its result's adjoint somewhere, which can wait.
    Deposits,
    /// It cannot run twice, or it is not worth copying the array that it changes.
    Barrier,
}

/// Whether the step surely reads or writes adjoints in the arena.
pub fn uses_arena(derivative: &Derivative, id: InstructionId) -> bool {
    match &derivative.graph.instructions[id].op {
        Op::Access(access, _) => matches!(access.root, Root::Slot(_)),
        Op::Call(call) => matches!(call.callee, Callee::Checkpoint(_) | Callee::Value(..)),
        Op::Write(..) | Op::Load(_) | Op::Store(..) | Op::Spill(_) => true,
        Op::IntoStream(..) | Op::Advance(_) => true,
        op => op.element().is_some(),
    }
}

pub fn role(derivative: &Derivative, id: InstructionId) -> Role {
    let (graph, instruction) = (&derivative.graph, &derivative.graph.instructions[id]);
    let level = graph.blocks[instruction.block].level;
    let is_temporary = (instruction.result).is_some_and(|it| graph.definition(it).is_some());
    let is_near = |root| level.is_none_or(|level| !graph.is_from_outside(level, root));
    match &instruction.op {
        // It may pop. What comes from before the loop is likely a container.
        Op::Access(access, _) if access.may_call() => match access.held().is_some_and(is_near) {
            true => Role::Computes,
            false => Role::Barrier,
        },
        Op::Access(..) | Op::Load(_) | Op::LoadElement { .. } | Op::LoadEntry { .. } => {
            match is_temporary {
                true => Role::Deposits,
                false => Role::Barrier,
            }
        }
        Op::StoreEntry { .. } | Op::Put(..) => Role::Barrier,
        _ if uses_arena(derivative, id) => Role::Barrier,
        _ => Role::Computes,
    }
}

/// Has the step's products and pullbacks go at the pace that is in scope.
pub fn set_pace(derivative: &mut Derivative, id: InstructionId) {
    use Intrinsic::{Mul, Over, Pull, Scale, Select};
    rewrite_exprs(&mut derivative.steps[id].reverse, &mut |expr| {
        if let Expr::Apply(Mul | Scale | Select | Over | Pull, operands) = expr {
            operands.push(Local::Pace.into());
        }
    });
}

/// Whether a test would cost less than the masks of first order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Masks {
    Scalar,
    /// LLVM may vectorise the loop as it is, which a test would prevent.
    OnVectors,
}

/// The guards of some steps, and the types that may add more.
#[derive(Default)]
pub struct Tally {
    /// As the runtime's `Tally::products` takes them.
    products: [usize; 3],
    pullbacks: Vec<(Intrinsic, InstructionId)>,
    arrays: BTreeSet<ValueId>,
    has_calls: bool,
}

impl Tally {
    /// How often a step in an inner loop is taken to run.
    const REPEATS: usize = 4;

    pub fn of(derivative: &Derivative, steps: &[InstructionId]) -> Self {
        let (graph, mut tally) = (&derivative.graph, Self::default());
        let level = |&id: &InstructionId| graph.blocks[graph.instructions[id].block].level;
        let outermost = steps.iter().map(level).min().flatten();
        for &id in steps {
            let op = &graph.instructions[id].op;
            let weight = if level(&id) == outermost {
                1
            } else {
                Self::REPEATS
            };
            tally.has_calls |= matches!(op, Op::Call(_) | Op::Operate { .. });
            derivative.each_operation(id, |intrinsic, _| match intrinsic {
                Intrinsic::Mul => tally.products[0] += weight,
                Intrinsic::Scale | Intrinsic::Over => tally.products[1] += weight,
                Intrinsic::Select => tally.products[2] += weight,
                Intrinsic::Pull => tally.pullbacks.push((Intrinsic::TallyPullback, id)),
                Intrinsic::PullInto => tally.pullbacks.push((Intrinsic::TallyPath, id)),
                Intrinsic::Drain => tally.pullbacks.push((Intrinsic::TallyField, id)),
                Intrinsic::OnEntry(Action::Add) => tally.arrays.extend(op.sources()),
                _ => {}
            });
        }
        tally
    }

    pub fn has_guards(&self) -> bool {
        self.has_calls || self.products != [0; 3]
    }

    fn has_branches(&self) -> bool {
        self.has_calls || self.products[2] > 0
    }

    /// On vectors, only dual numbers have guards that are worth a test.
    pub fn with(mut self, masks: Masks) -> Self {
        if masks == Masks::OnVectors && !self.has_branches() {
            self.products = [self.products[0] + self.products[1], 0, 0];
        }
        self
    }

    /// Whether a test could cost less than the guards.
    pub fn may_repay(&self) -> bool {
        self.has_calls || self.products[1] + 2 * self.products[2] > 1
    }

    /// Whether only types can tell that the steps are pure.
    pub fn is_open(&self) -> bool {
        !self.pullbacks.is_empty()
    }

    /// The function that adds all this to the runtime's `Tally`. The forward code gets to name the
    /// types.
    pub fn expr(self, derivative: &mut Derivative) -> Expr {
        let mut terms = vec![Intrinsic::TallyProducts.of(self.products.map(Expr::Index))];
        for (term, id) in self.pullbacks {
            let (pullback, forward) = (Local::Pullback(id), &mut derivative.steps[id].forward);
            if !forward.iter().any(|it| matches!(it, Statement::Push(_))) {
                let tie = Intrinsic::Tie.of([Expr::TypeOf(pullback), pullback.into()]);
                forward.push(Statement::Do(tie));
            }
            terms.push(term.of([Expr::TypeOf(pullback)]));
        }
        let array = |array| Intrinsic::TallyArray.of([Expr::TypeOf(Local::Value(array))]);
        terms.extend(self.arrays.into_iter().map(array));
        Intrinsic::Tally.of(terms)
    }
}
