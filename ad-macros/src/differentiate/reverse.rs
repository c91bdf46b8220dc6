//! The reverse code of one instruction, which adds its result's adjoint to those of its operands.

use proc_macro2::Ident;

use super::forward::{is_pushed, uses_pullback};
use crate::derivative::expressions::rule_named;
use crate::derivative::{Action, Code, Expr, Intrinsic, Local, Statement};
use crate::ir::{
    Arithmetic, Graph, Input, Instruction, InstructionId, Kind, Op, Repr, ValueId, Variant,
};

/// Declares the adjoint of a value.
pub fn zero_adjoint(graph: &Graph, value: ValueId) -> Statement {
    let zero = match graph.values[value].repr {
        Repr::Number => Intrinsic::Nought.of([]),
        _ => Intrinsic::ZeroOf.of([Expr::TypeOf(Local::Value(value))]),
    };
    Statement::Declare(Local::Adjoint(value), zero)
}

pub fn signed(sign: Arithmetic, term: Expr) -> Expr {
    match sign {
        Arithmetic::Sub | Arithmetic::Neg => Intrinsic::Neg.of([term]),
        _ => term,
    }
}

pub fn instruction(graph: &Graph, id: InstructionId) -> Code {
    let mut reverser = Reverser {
        graph,
        id,
        instruction: &graph.instructions[id],
        code: Vec::new(),
    };
    reverser.reverse();
    reverser.code
}

fn saved(value: ValueId) -> Expr {
    Local::Value(value).into()
}

/// `seed` times the slope of `x.powi(n)`, as `(seed / x) * (n * (1 / x).powi(-n))`. Neither factor
/// underflows before the power does, and no branch keeps a loop from vectorising.
fn negative_power(seed: Expr, x: Expr, n: Expr) -> Expr {
    let (inverse, n) = (
        Intrinsic::Evaluate.of([rule_named("recip"), x]),
        Intrinsic::Exponent.of([n]),
    );
    let power = [
        rule_named("powi"),
        inverse.clone(),
        Intrinsic::Neg.of([n.clone()]),
    ];
    let factor = Intrinsic::Mul.of([n, Intrinsic::Evaluate.of(power)]);
    Intrinsic::Select.of([Intrinsic::Scale.of([seed, inverse]), factor])
}

struct Reverser<'g> {
    graph: &'g Graph,
    id: InstructionId,
    instruction: &'g Instruction,
    code: Code,
}

impl Reverser<'_> {
    fn add(&mut self, value: ValueId, term: Expr) {
        if self.graph.is_active(value) {
            self.code.push(Statement::Add(value, term));
        }
    }

    fn run(&mut self, intrinsic: Intrinsic, operands: impl IntoIterator<Item = Expr>) {
        self.code.push(Statement::Do(intrinsic.of(operands)));
    }

    /// Hands out a tuple of cotangents, one for each input.
    fn distribute(&mut self, inputs: &[Input], cotangents: Expr) {
        self.code.push(Statement::Split(inputs.len(), cotangents));
        for (index, input) in inputs.iter().enumerate() {
            if let Some(value) = input.value() {
                self.add(value, Local::Cotangent(index).into());
            }
        }
    }

    /// Hands `cotangent` to the only input, and evaluates it even if that is a constant.
    fn hand_over(&mut self, input: Option<ValueId>, cotangent: Expr) {
        let local = Local::Cotangent(0);
        self.code.push(Statement::Let(local, cotangent));
        if let Some(value) = input {
            self.add(value, local.into());
        }
    }

    /// The adjoint of a value, to be changed in place.
    fn place(&self, value: Option<ValueId>) -> Expr {
        match value.filter(|&value| self.graph.is_active(value)) {
            Some(value) => Expr::Place(Local::Adjoint(value)),
            None => Intrinsic::Nowhere.of([]),
        }
    }

    /// The cotangent of the result. An assignment also clears it.
    fn seed(&self) -> Expr {
        let Instruction { op, result, .. } = self.instruction;
        let Some(result) = result.filter(|&result| self.graph.is_active(result)) else {
            return Intrinsic::NoCotangent.of([]);
        };
        if self.graph.definition(result).is_some() || matches!(op, Op::Accumulate(..)) {
            return Local::Adjoint(result).into();
        }
        Intrinsic::Take.of([self.place(Some(result))])
    }

    fn reverse(&mut self) {
        let Instruction { op, result, .. } = self.instruction;
        let (seed, inputs, pullback) = (self.seed(), op.inputs(), Local::Pullback(self.id));
        let first = inputs.first().and_then(|input| input.value());
        if uses_pullback(op) && is_pushed(self.graph, self.instruction) {
            self.code.push(Statement::Pop(pullback));
        }
        let pulled = |seed| Intrinsic::Pull.of([pullback.into(), seed]);
        let on_element =
            |action, handle, index| Intrinsic::OnElement(action).of([saved(handle), saved(index)]);
        match *op {
            Op::Arithmetic(kind, ref operands) => self.arithmetic(kind, operands, &seed),
            Op::Rule(ref rule, ref operands, _) => self.rule(rule, operands, &seed),
            Op::Copy(source)
            | Op::Read {
                source: Some(source),
                ..
            }
            | Op::Merge {
                source: Some(source),
                ..
            } => self.hand_over(Some(source), seed),
            Op::Accumulate(sign, source) => self.accumulated(source, signed(sign, seed)),
            Op::LoadElement { handle, index } => {
                let operands = [saved(handle), saved(index), seed];
                self.run(Intrinsic::OnElement(Action::Add), operands);
            }
            Op::StoreElement {
                handle,
                index,
                source,
            } => self.hand_over(Some(source), on_element(Action::Take, handle, index)),
            Op::AccumulateElement {
                handle,
                index,
                sign,
                source,
            } => self.accumulated(source, signed(sign, on_element(Action::Get, handle, index))),
            Op::LoadEntry { ref entry, .. } => {
                let operands = self.entry(entry.array, &entry.indices).into_iter();
                self.run(Intrinsic::OnEntry(Action::Add), operands.chain([seed]));
            }
            Op::StoreEntry {
                ref indices,
                sign,
                source,
            } => {
                let entry = self.entry(result.expect("the array is the result"), indices);
                match sign {
                    None => {
                        self.hand_over(Some(source), Intrinsic::OnEntry(Action::Take).of(entry))
                    }
                    Some(sign) => {
                        let adjoint = Intrinsic::OnEntry(Action::Get).of(entry);
                        self.code.push(Statement::Let(Local::Cotangent(0), adjoint));
                        self.add(source, signed(sign, Local::Cotangent(0).into()));
                    }
                }
            }
            Op::Put(index, _) => {
                let element = Intrinsic::TakeElement.of([self.place(*result), saved(index)]);
                self.hand_over(first, element);
            }
            Op::Blank(_) | Op::BlankArray | Op::Convert(Input::Inert | Input::Lasting(_)) => {
                self.run(Intrinsic::Discard, [seed]);
            }
            Op::Convert(_) | Op::Recast(..) | Op::Write(..) | Op::IntoStream(..) => {
                self.hand_over(first, pulled(seed));
            }
            Op::Fill(..) => {
                let part = Intrinsic::Drain.of([pullback.into(), self.place(*result)]);
                self.hand_over(first, part);
            }
            Op::Tuple(_) => self.distribute(&inputs, seed),
            Op::Wrap(Variant::Success, input) => self.distribute(&[input, Input::Inert], seed),
            Op::Wrap(Variant::Failure, input) => self.distribute(&[Input::Inert, input], seed),
            Op::Access(ref access, _) => {
                let root = self.place(access.held());
                self.run(Intrinsic::PullInto, [pullback.into(), root, seed]);
            }
            Op::Load(slot) => self.run(Intrinsic::Deposit, [saved(slot), seed]),
            Op::Store(slot, source) => {
                self.hand_over(Some(source), Intrinsic::Withdraw.of([saved(slot)]));
            }
            Op::Spill(_) => self.hand_over(first, Intrinsic::Withdraw.of(result.map(saved))),
            Op::Operate { .. } | Op::Call(_) => self.distribute(&inputs, pulled(seed)),
            Op::Advance(_) => self.code.push(Statement::Do(pulled(seed))),
            _ => {}
        }
    }

    /// The shadow of an array, its adjoint, and the subscripts of an entry.
    fn entry(&self, array: ValueId, indices: &[ValueId]) -> [Expr; 3] {
        let shadow = match self.graph.values[array].kind {
            // A variable's travels by value, so only its type matters.
            Kind::Assigned => {
                let ty = Expr::TypeOf(Local::Value(array));
                Intrinsic::Tie.of([ty, Intrinsic::ConstantShadow.of([])])
            }
            _ => saved(array),
        };
        let at = Intrinsic::Subscripts.of(indices.iter().map(|&index| saved(index)));
        [shadow, self.place(Some(array)), at]
    }

    fn accumulated(&mut self, source: ValueId, term: Expr) {
        if self.graph.is_active(source) {
            self.add(source, term);
        } else {
            self.code.push(Statement::Nothing);
        }
    }

    fn rule(&mut self, rule: &Ident, operands: &[ValueId], seed: &Expr) {
        let result = self.instruction.result.map(saved);
        let times_result = |seed| Intrinsic::Select.of([seed].into_iter().chain(result.clone()));
        for (index, &operand) in operands.iter().enumerate() {
            let term = match rule.to_string().as_str() {
                "exp" => times_result(seed.clone()),
                // The result's square may be out of range where this product is not.
                "recip" => Intrinsic::Neg.of([times_result(times_result(seed.clone()))]),
                "powi" if index == 0 && self.is_negative_literal(operands[1]) => {
                    negative_power(seed.clone(), saved(operands[0]), saved(operands[1]))
                }
                name if self.may_underflow(name, index, operands) => {
                    let numbers = operands
                        .iter()
                        .map(|&of| saved(of).into_number(self.graph, of));
                    let first = [Expr::Rule(rule.clone()), seed.clone()];
                    Intrinsic::Through(index).of(first.into_iter().chain(numbers))
                }
                _ => Intrinsic::Select.of([seed.clone(), Local::Partial(self.id, index).into()]),
            };
            self.add(operand, term);
        }
    }

    fn is_negative_literal(&self, value: ValueId) -> bool {
        let is_negative = |text: String| text.trim_start_matches(['(', ' ']).starts_with('-');
        matches!(&self.graph.values[value].kind, Kind::Literal(it) if is_negative(it.to_string()))
    }

    /// Whether a partial can underflow where the result does not, as that of a negative power can.
    fn may_underflow(&self, rule: &str, index: usize, operands: &[ValueId]) -> bool {
        let is_unsigned = |value: ValueId| match &self.graph.values[value].kind {
            Kind::Literal(tokens) => tokens.to_string().starts_with(|c: char| c.is_ascii_digit()),
            _ => false,
        };
        rule == "atan2"
            || matches!((rule, index), ("powi" | "powf", 0) if !is_unsigned(operands[1]))
    }

    fn arithmetic(&mut self, kind: Arithmetic, operands: &[ValueId], seed: &Expr) {
        let number = |index: usize| saved(operands[index]).into_number(self.graph, operands[index]);
        let terms = match kind {
            Arithmetic::Neg => vec![signed(kind, seed.clone())],
            Arithmetic::Add | Arithmetic::Sub => vec![seed.clone(), signed(kind, seed.clone())],
            Arithmetic::Mul => [1, 0]
                .map(|other| {
                    self.product(operands[other])
                        .of([seed.clone(), number(other)])
                })
                .into(),
            Arithmetic::Div => {
                let share = Intrinsic::Over.of([seed.clone(), number(1)]);
                let quotient = self.instruction.result.map(saved);
                let product = Intrinsic::Scale.of([share.clone()].into_iter().chain(quotient));
                vec![share, Intrinsic::Neg.of([product])]
            }
        };
        for (&operand, term) in operands.iter().zip(terms) {
            self.add(operand, term);
        }
    }

    /// A zero cotangent must give zero. A number that is written out is finite, and needs no test.
    fn product(&self, factor: ValueId) -> Intrinsic {
        let is_digit = |first: char| first.is_ascii_digit() || first == '(';
        match &self.graph.values[factor].kind {
            Kind::Literal(tokens) if tokens.to_string().starts_with(is_digit) => Intrinsic::Mul,
            _ => Intrinsic::Scale,
        }
    }
}
