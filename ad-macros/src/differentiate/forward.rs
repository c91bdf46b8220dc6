//! The forward code of one instruction: the user's, and then the same step on numbers or shadows.

use proc_macro2::TokenStream;

use super::Translator;
use crate::derivative::expressions::{copy_of, counter, length, rule_of, subscripts};
use crate::derivative::{Code, Expr, Intrinsic, Local, OfLoop, Statement};
use crate::ir::{Arithmetic, Graph, Instruction, InstructionId, Kind, Op, Receiver, Repr, ValueId};

/// Where an instruction stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    AsWritten,
    /// Before the loop that it was written in.
    Hoisted,
}

/// Whether an instruction's pullback goes on the stack by itself. It may be that of a recursive
/// call, and a pullback that captured it would contain its own type.
pub fn is_pushed(graph: &Graph, instruction: &Instruction) -> bool {
    graph.blocks[instruction.block].level.is_none() && instruction.op.has_effect()
}

/// Whether the reverse code of an instruction, if it has any, runs its pullback.
pub fn uses_pullback(op: &Op) -> bool {
    op.has_pullback() && !matches!(op, Op::Convert(input) if input.value().is_none())
}

/// Checks, if `local` is read at all, what a pass has concluded about the user's variables.
fn confirm_same(local: Local, both: [Expr; 2]) -> Statement {
    Statement::Serving(local, vec![Statement::Do(Intrinsic::ConfirmSame.of(both))])
}

impl Translator<'_> {
    pub(super) fn instruction(&mut self, id: InstructionId, place: Place) -> Code {
        let instruction = &self.graph.instructions[id];
        let user = || match place {
            Place::AsWritten => Expr::Temporary(instruction.value.clone()),
            Place::Hoisted => Expr::User(instruction.value.clone()),
        };
        let mut code = Vec::new();
        if !instruction.code.is_empty() {
            code.push(Statement::User(id));
        }
        let Some(result) = instruction.result else {
            self.effect(id, &instruction.value, &mut code);
            return code;
        };
        let (local, repr) = (Local::Value(result), self.graph.values[result].repr);
        match (&instruction.op, repr) {
            (Op::IntoStream(..), _) => {
                self.operation(id, &mut code);
                return code;
            }
            (Op::StoreEntry { .. } | Op::Put(..), _) => {
                code.push(Statement::Do(self.write_in_place(&instruction.op, result)));
            }
            (Op::Length(measure), _) => {
                let lane = Expr::TypeOf(local);
                let tie = Intrinsic::Tie.of([lane.clone(), Expr::User(measure.clone())]);
                code.push(Statement::Do(tie));
                code.push(Statement::Set(local, Intrinsic::FixedLength.of([lane])));
            }
            (_, Repr::Constant) => {
                let copy = self.constant(&instruction.op, result, user());
                code.push(Statement::Set(local, copy));
                if let Op::Induction { of, .. } = instruction.op {
                    let count = Local::Loop(of, OfLoop::Count).into();
                    let both = [local.into(), counter(self.graph, result, count)];
                    code.push(confirm_same(local, both));
                }
            }
            (Op::Convert(_), _) => self.operation(id, &mut code),
            (_, Repr::Number) => self.number(id, result, user(), &mut code),
            (Op::Handle(sequence), _) if place == Place::Hoisted && sequence.has_subscripts() => {
                code.push(self.hoisted_handle(id, local));
            }
            _ => self.operation(id, &mut code),
        }
        if repr != Repr::Shadow {
            self.derivative.save(local);
        }
        code
    }

    fn operand(&self, value: ValueId) -> Expr {
        Expr::value(self.graph, value)
    }

    fn as_number(&self, value: ValueId) -> Expr {
        self.operand(value).into_number(self.graph, value)
    }

    fn constant(&self, op: &Op, result: ValueId, user: Expr) -> Expr {
        match op {
            Op::CopyEntries { array, rows } => {
                let rows = rows.iter().map(|&row| self.operand(row));
                Intrinsic::CopyEntries.of([self.operand(*array), user].into_iter().chain(rows))
            }
            _ if self.graph.values[result].ty.peeled().is_float() => Intrinsic::Number.of([user]),
            Op::Counter(_) | Op::Induction { .. } => {
                Intrinsic::Tie.of([Expr::TypeOf(Local::Value(result)), user])
            }
            // It may be a reference to an integer.
            Op::Plain | Op::Read { .. } => Intrinsic::Copied.of([user]),
            _ => user,
        }
    }

    /// Changes one part of the shadow of `array`.
    fn write_in_place(&self, op: &Op, array: ValueId) -> Expr {
        let array = Expr::Place(Local::Value(array));
        match *op {
            Op::StoreEntry {
                ref indices,
                sign,
                source,
            } => {
                let (at, number) = (subscripts(self.graph, indices), self.as_number(source));
                match sign {
                    None => Intrinsic::StoreEntry.of([array, at, number]),
                    Some(sign) => {
                        Intrinsic::AddToEntry.of([array, at, super::reverse::signed(sign, number)])
                    }
                }
            }
            Op::Put(index, input) => {
                let shadow = match input.value() {
                    Some(value) if self.graph.values[value].repr == Repr::Number => {
                        Intrinsic::ShadowOf.of([self.operand(value)])
                    }
                    Some(value) => self.operand(value),
                    None => Intrinsic::Inert.of([]),
                };
                Intrinsic::PutElement.of([array, self.operand(index), shadow])
            }
            _ => unreachable!("no other operation writes a part by value"),
        }
    }

    fn number(&mut self, id: InstructionId, result: ValueId, user: Expr, code: &mut Code) {
        let (op, local) = (&self.graph.instructions[id].op, Local::Value(result));
        let number = match *op {
            Op::Arithmetic(kind, ref operands) => self.lift(rule_of(kind), user, operands),
            Op::Rule(ref rule, ref operands, _) => {
                self.lift(Expr::Rule(rule.clone()), user, operands)
            }
            Op::Copy(source) => self.operand(source),
            Op::Read {
                source: Some(source),
                ..
            }
            | Op::Merge {
                source: Some(source),
                ..
            } => Intrinsic::WithValue.of([user, self.operand(source)]),
            Op::Accumulate(Arithmetic::Add, source) => {
                Intrinsic::Add.of([local.into(), self.as_number(source)])
            }
            Op::Accumulate(_, source) => Intrinsic::Sub.of([local.into(), self.as_number(source)]),
            Op::LoadElement { handle, index } => {
                Intrinsic::LoadElement.of([self.operand(handle), self.operand(index), user])
            }
            Op::LoadEntry { ref entry, .. } => {
                // It may be a long array's, which says where the adjoints lie.
                if !matches!(self.graph.values[entry.array].kind, Kind::Assigned) {
                    self.derivative.save(Local::Value(entry.array));
                }
                let at = subscripts(self.graph, &entry.indices);
                Intrinsic::LoadEntry.of([self.operand(entry.array), at, user])
            }
            _ => Intrinsic::Nought.of([]),
        };
        code.push(Statement::Set(local, number));

        let Op::Rule(rule, operands, receiver) = op else {
            return;
        };
        let mut arguments = vec![Expr::Rule(rule.clone()), local.into()];
        arguments.extend(operands.iter().map(|&operand| self.as_number(operand)));
        if *receiver == Receiver::Uncertain {
            let named = [Expr::Text(rule.to_string())]
                .into_iter()
                .chain(arguments.clone());
            code.push(Statement::Do(Intrinsic::ConfirmRule.of(named)));
        }
        for index in (0..operands.len()).filter(|&index| self.graph.is_active(operands[index])) {
            let partial = Intrinsic::Partial(index).of(arguments.clone());
            code.push(Statement::Set(Local::Partial(id, index), partial));
            self.derivative.save(Local::Partial(id, index));
        }
    }

    fn lift(&self, rule: Expr, user: Expr, operands: &[ValueId]) -> Expr {
        let is_active = |&operand: &ValueId| u8::from(self.graph.is_active(operand));
        let varying = (operands.iter().map(is_active)).rfold(0, |higher, bit| higher << 1 | bit);
        let numbers = operands.iter().map(|&operand| self.as_number(operand));
        Intrinsic::Lift(varying).of([rule, user].into_iter().chain(numbers))
    }

    /// A subscript on the way to the slice may be out of bounds if the loop has no iteration.
    fn hoisted_handle(&self, id: InstructionId, handle: Local) -> Statement {
        let entered = self.graph.entered_by(self.graph.instructions[id].block);
        let range = entered.and_then(|entered| self.graph.loops[entered].range);
        let length = range.and_then(|range| length(self.graph, &range));
        Statement::If(
            Expr::is_positive(length.expect("checked when it was hoisted")),
            vec![Statement::Operation(id, None)],
            vec![Statement::Set(handle, Intrinsic::ConstantShadow.of([]))],
        )
    }

    fn operation(&mut self, id: InstructionId, code: &mut Code) {
        let instruction = &self.graph.instructions[id];
        let is_kept = self.derivative.is_live(id) && uses_pullback(&instruction.op);
        let pullback = is_kept.then_some(Local::Pullback(id));
        code.push(Statement::Operation(id, pullback));
        match pullback {
            Some(local) if is_pushed(self.graph, instruction) => code.push(Statement::Push(local)),
            Some(local) => self.derivative.save(local),
            None => {}
        }
    }

    /// An instruction without a result.
    fn effect(&mut self, id: InstructionId, user: &TokenStream, code: &mut Code) {
        let on_element = |intrinsic: Intrinsic, handle, index, number| {
            Statement::Do(intrinsic.of([self.operand(handle), self.operand(index), number]))
        };
        code.push(match self.graph.instructions[id].op {
            Op::StoreElement {
                handle,
                index,
                source,
            } => on_element(
                Intrinsic::StoreElement,
                handle,
                index,
                self.as_number(source),
            ),
            Op::AccumulateElement {
                handle,
                index,
                sign,
                source,
            } => {
                let term = super::reverse::signed(sign, self.as_number(source));
                on_element(Intrinsic::AddToElement, handle, index, term)
            }
            Op::Unchanged(value) => {
                let found = copy_of(self.graph, value, Expr::Temporary(user.clone()));
                let mut both = [self.operand(value), found];
                if self.graph.values[value].ty.peeled().is_float() {
                    both = both.map(|number| Intrinsic::Bits.of([number]));
                }
                confirm_same(Local::Value(value), both)
            }
            Op::Plain | Op::Hold(_) | Op::Increment(_) => return,
            _ => return self.operation(id, code),
        });
    }
}
