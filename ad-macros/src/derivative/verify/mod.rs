//! Checks what every pass promises, so that a fault of ours is an error and not a wrong gradient.
//!
//! One walk takes the forward code and then the reverse code in the order of their text, and
//! checks:
//!
//! - that a local is defined before it is used;
//! - that the reverse code pops what the forward code pushed, newest first (`stack.rs`);
//! - that no pointer into the workspace is used after code that may have moved it (`pointers.rs`).

mod pointers;
mod stack;
#[cfg(test)]
mod tests;

use super::{
    Code, Derivative, Expr, Form, Intrinsic, Local, LocalMap, OfLoop, Reversal, Statement,
};
use crate::ir::{Effects, Kind, LoopId, Op, ValueId};
use pointers::Pointers;
use stack::{Item, Stack};

type Checked = Result<(), String>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Reverse code may read a recomputed or grouped local without a statement that fetches it.
    Floating,
    Scheduled,
}

/// Describes the first broken promise.
pub fn verify(derivative: &Derivative, stage: Stage) -> Checked {
    let mut verifier = Verifier {
        derivative,
        stage,
        is_reversing: false,
        defined: LocalMap::default(),
        before_batches: LocalMap::default(),
        scoped: Vec::new(),
        stack: Stack::new(&derivative.graph),
        pointers: Pointers::default(),
    };
    // Variables are assigned in several places, and rustc checks that one of them comes first.
    for (id, value) in derivative.graph.values.iter() {
        if !matches!(value.kind, Kind::Defined(_) | Kind::Literal(_)) {
            verifier.defined.insert(Local::Value(id), ());
        }
    }
    verifier.code(&derivative.prologue)?;
    verifier.code(&derivative.forward)?;
    let captures = derivative.record(None);
    verifier.read_all(&captures)?;

    (verifier.defined, verifier.is_reversing) = (LocalMap::default(), true);
    for local in captures.into_iter().chain([Local::Seed]) {
        verifier.define(local);
    }
    if derivative.tally.is_some() {
        verifier.define(Local::Pace);
    }
    verifier.decisions(None)?;
    verifier.code(&derivative.reverse)?;
    verifier.expr(&derivative.cotangents)?;
    verifier.stack.expect_empty()
}

/// Such a step pushes nothing, so its reverse may come out of turn.
fn only_finds_a_part(op: &Op) -> bool {
    matches!(op, Op::Access(access, _) if !access.may_call())
}

struct Verifier<'d> {
    derivative: &'d Derivative,
    stage: Stage,
    is_reversing: bool,
    defined: LocalMap<()>,
    /// Those that were defined before the latest loop that is reversed in batches.
    before_batches: LocalMap<()>,
    /// The locals that are defined until their scopes end, innermost last.
    scoped: Vec<Local>,
    stack: Stack,
    pointers: Pointers,
}

impl Verifier<'_> {
    fn define(&mut self, local: Local) {
        if self.defined.insert(local, ()).is_none() {
            self.scoped.push(local);
        }
        self.pointers.define(local);
    }

    fn read(&mut self, local: Local) -> Checked {
        if self.defined.contains(local) {
            return self.pointers.read(local);
        }
        if self.is_reversing && self.stage == Stage::Floating {
            if let Some(expr) = self.derivative.definition(local) {
                self.expr(expr)?;
                self.define(local);
                return Ok(());
            }
            if let Some(block) = self.derivative.group_of(local) {
                return self.read(Local::Group(block));
            }
        }
        Err(format!("{local} is used where it is not defined"))
    }

    fn read_all(&mut self, locals: &[Local]) -> Checked {
        locals.iter().try_for_each(|&local| self.read(local))
    }

    fn in_scope(&mut self, check: impl FnOnce(&mut Self) -> Checked) -> Checked {
        let outer = self.scoped.len();
        check(self)?;
        for local in self.scoped.drain(outer..) {
            *self.defined.entry(local) = None;
        }
        Ok(())
    }

    fn code(&mut self, code: &Code) -> Checked {
        for statement in code {
            self.statement(statement)?;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Checked {
        let (derivative, graph) = (self.derivative, &*self.derivative.graph);
        if let Some(expr) = statement.expr() {
            self.expr(expr)?;
        }
        match *statement {
            Statement::User(_) | Statement::Break(_) => self.pointers.run_user_code(),
            Statement::End(_) | Statement::Do(_) | Statement::Nothing => {}
            Statement::Control(ref control) => {
                self.pointers.run_user_code();
                if let Form::Loop(id) = control.form {
                    return self.in_scope(|this| this.forward_loop(id));
                }
                for (code, _) in &control.regions {
                    self.in_scope(|this| this.code(code))?;
                    self.pointers.run_user_code();
                }
            }
            Statement::Operation(id, pullback) => {
                let instruction = &graph.instructions[id];
                for value in instruction.op.reached() {
                    self.read_value(value)?;
                }
                self.pointers.run(graph.effects(instruction));
                self.pointers.run_user_code();
                for local in instruction
                    .result
                    .map(Local::Value)
                    .into_iter()
                    .chain(pullback)
                {
                    self.defined.insert(local, ());
                }
                if pullback.is_some() && !only_finds_a_part(&instruction.op) {
                    self.stack.push(Item::Callee(id));
                }
            }
            Statement::Forward(id) => self.code(&derivative.steps[id].forward)?,
            Statement::Reverse(id) => self.code(&derivative.steps[id].reverse)?,
            Statement::ReverseLoop(id) => self.in_scope(|this| this.reverse_loop(id))?,
            Statement::ReverseIteration(id) => {
                self.in_scope(|this| this.fused_pullback(id))?;
            }
            Statement::ReverseBatch(id, _) => self.batch(id)?,
            Statement::Declare(local, _) | Statement::Let(local, _) => self.define(local),
            Statement::Split(count, _) => {
                (0..count).for_each(|index| self.define(Local::Cotangent(index)));
            }
            Statement::Set(local, _) => drop(self.defined.insert(local, ())),
            Statement::Add(value, _) => self.read(Local::Adjoint(value))?,
            Statement::Push(local) => {
                self.read_all(&self.contents(local))?;
                self.pointers.run(Effects::PUSH);
                self.stack.push(Item::Local(local));
            }
            Statement::Pop(local) => {
                self.stack.pop(Item::Local(local))?;
                (self.contents(local).into_iter()).for_each(|field| self.define(field));
            }
            Statement::Write(id, _) => {
                self.read_all(&derivative.record(Some(id)))?;
                self.read(Local::Loop(id, OfLoop::Count))?;
                self.stack.write(id)?;
            }
            Statement::Read(id, _) => {
                self.stack.read(id)?;
                (derivative.record(Some(id)).into_iter()).for_each(|field| self.define(field));
            }
            Statement::Pack(block) => derivative.group(block).try_for_each(|it| self.read(it))?,
            Statement::Unpack(block) => {
                self.read(Local::Group(block))?;
                derivative.group(block).for_each(|local| self.define(local));
            }
            Statement::If(_, ref yes, ref no) => {
                self.in_scope(|this| this.code(yes))?;
                self.in_scope(|this| this.code(no))?;
            }
            Statement::Serving(_, ref code) => self.code(code)?,
        }
        Ok(())
    }

    fn read_value(&mut self, value: ValueId) -> Checked {
        match self.derivative.graph.values[value].kind {
            Kind::Literal(_) => Ok(()),
            _ => self.read(Local::Value(value)),
        }
    }

    /// The locals that a push or a pop moves.
    fn contents(&self, local: Local) -> Vec<Local> {
        match local {
            Local::Loop(id, OfLoop::Record) => self.derivative.record(Some(id)),
            other => vec![other],
        }
    }

    fn expr(&mut self, expr: &Expr) -> Checked {
        if let Expr::Apply(Intrinsic::Hasten, operands) = expr {
            return self.in_scope(|this| {
                this.define(Local::Pace);
                operands.iter().try_for_each(|operand| this.expr(operand))
            });
        }
        for operand in expr.operands() {
            self.expr(operand)?;
        }
        match expr {
            &Expr::Local(local) | &Expr::Place(local) => self.read(local)?,
            Expr::User(_) => self.pointers.run_user_code(),
            Expr::Block(code, value) => self.in_scope(|this| {
                this.code(code)?;
                this.expr(value)
            })?,
            Expr::Apply(intrinsic, operands) => {
                match *intrinsic {
                    Intrinsic::Lock(pinned) => self.pointers.lock(pinned),
                    Intrinsic::Unlock(pinned) => self.pointers.unlock(pinned)?,
                    other => self.pointers.run(other.effects()),
                }
                let instructions = &self.derivative.graph.instructions;
                if !matches!(operands[..], [Expr::Local(Local::Pullback(id)), ..]
                    if only_finds_a_part(&instructions[id].op))
                {
                    self.stack.apply(*intrinsic, operands)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Checks one iteration. The next one reads the same pointers, after all that this one did.
    fn iteration(&mut self, check: impl FnOnce(&mut Self) -> Checked) -> Checked {
        let start = self.pointers.begin_iteration();
        self.in_scope(check)?;
        if !self.is_reversing {
            // The iterator, and the drops at the end of the body.
            self.pointers.run_user_code();
        }
        let defined = &self.defined;
        (self.pointers).end_iteration(start, |pointer| defined.contains(pointer))
    }

    /// Takes the floating flags first to last, as scheduling will, which keeps the recursion
    /// shallow.
    fn decisions(&mut self, level: Option<LoopId>) -> Checked {
        let derivative = self.derivative;
        let flags = derivative.graph.blocks_of(level).map(Local::Ran);
        let mut floating = flags.filter(|&flag| derivative.recomputed.contains(flag));
        floating.try_for_each(|flag| self.read(flag))
    }

    fn pullback(&mut self, id: LoopId) -> Checked {
        self.decisions(Some(id))?;
        self.code(&self.derivative.loops[id].pullback)
    }

    fn fused_pullback(&mut self, id: LoopId) -> Checked {
        let outer = std::mem::replace(&mut self.is_reversing, true);
        self.pullback(id)?;
        self.is_reversing = outer;
        self.stack.expect_empty()
    }

    /// The locals in sight are the latest iteration's, so the reverse may read only its record.
    fn batch(&mut self, id: LoopId) -> Checked {
        let record = self.derivative.record(Some(id));
        self.read_all(&record)?;
        self.pointers.run(Effects::PUSH);
        let in_sight = std::mem::replace(&mut self.defined, self.before_batches.clone());
        self.in_scope(|this| {
            let iteration = Local::Loop(id, OfLoop::Iteration);
            (record.into_iter().chain([iteration])).for_each(|local| this.define(local));
            this.fused_pullback(id)
        })?;
        self.defined = in_sight;
        Ok(())
    }

    fn forward_loop(&mut self, id: LoopId) -> Checked {
        let looping = &self.derivative.loops[id];
        let frame = &looping.frame;
        self.code(&frame.setup)?;
        if let Some((_, iterator)) = &looping.header {
            self.expr(iterator)?;
        }
        if (frame.epilogue.iter()).any(|it| matches!(it, Statement::ReverseBatch(..))) {
            self.before_batches = self.defined.clone();
        }
        self.stack.begin_loop();
        let parts = [
            &frame.prologue,
            &looping.body,
            &frame.epilogue,
            &looping.latch,
        ];
        self.iteration(|this| parts.iter().try_for_each(|code| this.code(code)))?;
        self.stack.end_loop(id);
        self.code(&frame.finish)
    }

    fn reverse_loop(&mut self, id: LoopId) -> Checked {
        let looping = &self.derivative.loops[id];
        let Reversal::Loop(frame, order) = &looping.reversal else {
            return Err(format!("{id} has no reverse loop to run"));
        };
        self.read(Local::Loop(id, OfLoop::Count))?;
        self.code(&frame.setup)?;
        self.define(Local::Loop(id, OfLoop::Iteration));
        self.stack.begin_reverse_loop(id, order)?;
        self.iteration(|this| {
            this.code(&frame.prologue)?;
            this.pullback(id)?;
            this.code(&frame.epilogue)
        })?;
        self.stack.end_reverse_loop(id)?;
        self.code(&frame.finish)
    }
}
