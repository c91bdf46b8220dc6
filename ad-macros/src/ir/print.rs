//! The graph as text, for `explain` and for tests.

use std::fmt::{self, Display, Formatter};

use quote::ToTokens;

use super::{
    Access, Callee, Direction, Graph, Input, Instruction, Kind, Limits, Op, Pure, Root, Step,
    Terminator, ValueId,
};

impl Display for Graph {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (id, block) in self.blocks.iter() {
            let indent = "  ".repeat(self.loops_around(id).count());
            writeln!(f, "{indent}{id}:")?;
            for &instruction in &block.instructions {
                let instruction = &self.instructions[instruction];
                let Some(operation) = self.describe(instruction) else {
                    continue;
                };
                match instruction.result {
                    Some(result) => writeln!(f, "{indent}  {result} = {operation}")?,
                    None if matches!(instruction.op, Op::Plain | Op::Hold(_)) => {}
                    None => writeln!(f, "{indent}  {operation}")?,
                }
            }
            writeln!(f, "{indent}  {}", self.describe_end(&block.terminator))?;
        }
        Ok(())
    }
}

impl Graph {
    fn operand(&self, value: ValueId) -> String {
        match &self.values[value].kind {
            Kind::Literal(tokens) => tokens.to_string(),
            _ => value.to_string(),
        }
    }

    fn operands(&self, values: &[ValueId]) -> String {
        values
            .iter()
            .map(|&value| self.operand(value))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn shadows(&self, inputs: &[Input]) -> String {
        let shadow = |input: &Input| {
            input
                .value()
                .map_or("_".into(), |value| self.operand(value))
        };
        inputs.iter().map(shadow).collect::<Vec<_>>().join(", ")
    }

    fn path(&self, access: &Access) -> String {
        let root = match access.root {
            Root::Held(input) => self.shadows(&[input]),
            Root::Slot(slot) => format!("*{slot}"),
        };
        access.steps.iter().fold(root, |path, step| match step {
            Step::Field(..) => path + ".field",
            Step::Star => format!("(*{path})"),
            _ => path + "[_]",
        })
    }

    /// `None` for an instruction that only checks, or guides type inference.
    pub fn describe(&self, instruction: &Instruction) -> Option<String> {
        let Instruction { op, value, .. } = instruction;
        let inputs = self.shadows(&op.inputs());
        Some(match op {
            Op::Settle(_)
            | Op::SettleIfWritten(_)
            | Op::Declare(_)
            | Op::AssertConstant(_)
            | Op::Unchanged(_)
            | Op::Lend(..)
            | Op::Holds(..) => {
                return None;
            }
            Op::Observe => "observe".into(),
            Op::Plain | Op::Hold(_) => format!("constant {}", value.to_token_stream()),
            Op::Arithmetic(kind, operands) => {
                format!("{kind:?} {}", self.operands(operands)).to_lowercase()
            }
            Op::Rule(name, operands, _) | Op::Pure(Pure::Method(name), operands) => {
                format!("{name} {}", self.operands(operands))
            }
            Op::Pure(Pure::Binary(operator), operands) => {
                format!(
                    "{} {} {}",
                    self.operand(operands[0]),
                    operator.to_token_stream(),
                    self.operand(operands[1])
                )
            }
            Op::Pure(Pure::Unary(operator), operands) => {
                format!("{}{}", operator.to_token_stream(), self.operands(operands))
            }
            Op::Pure(Pure::Index, operands) => self.operands(operands),
            Op::Pure(Pure::Cast(ty), operands) => format!("{} as {ty}", self.operands(operands)),
            Op::Copy(source) => self.operand(*source),
            Op::Length(_) => "length of an array".into(),
            Op::Counter(_) => return None,
            Op::Induction {
                initial, offset, ..
            } => format!("{initial} + iteration + {offset}"),
            Op::Merge { source, .. } => {
                source.map_or("constant".into(), |source| source.to_string())
            }
            Op::Read { expression, .. } => format!("read {expression}"),
            Op::Accumulate(sign, source) => {
                format!("{sign:?} itself, {}", self.operand(*source)).to_lowercase()
            }
            Op::Increment(variable) => format!("increment {variable}"),
            Op::Handle(sequence) => format!("slice {}", sequence.place),
            Op::LoadElement { handle, index } => format!("{handle}[{}]", self.operand(*index)),
            Op::StoreElement {
                handle,
                index,
                source,
            } => {
                format!(
                    "{handle}[{}] = {}",
                    self.operand(*index),
                    self.operand(*source)
                )
            }
            Op::AccumulateElement {
                handle,
                index,
                sign,
                source,
            } => format!(
                "{sign:?} into {handle}[{}], {}",
                self.operand(*index),
                self.operand(*source)
            )
            .to_lowercase(),
            Op::LoadEntry { entry, .. } => {
                format!("{}[{}]", entry.array, self.operands(&entry.indices))
            }
            Op::StoreEntry {
                indices,
                sign,
                source,
            } => {
                let verb = sign.map_or("set".into(), |sign| format!("{sign:?} into"));
                let (indices, source) = (self.operands(indices), self.operand(*source));
                format!("{} itself[{indices}], {source}", verb.to_lowercase())
            }
            Op::CopyEntries { array, .. } => format!("copy of {array}"),
            Op::Put(index, _) => format!("set itself[{}], {inputs}", self.operand(*index)),
            Op::Convert(_) | Op::Recast(..) => format!("convert {inputs}"),
            Op::Blank(_) | Op::BlankArray => "blank".into(),
            Op::Fill(..) => format!("fill {inputs}"),
            Op::Tuple(_) => format!("({inputs})"),
            Op::Wrap(variant, _) => format!("{variant:?} {inputs}").to_lowercase(),
            Op::Lose => "bits or text".into(),
            Op::Access(access, end) => format!("{end:?} {}", self.path(access)).to_lowercase(),
            Op::Write(access, _) => format!("{} = {inputs}", self.path(access)),
            Op::Load(slot) => format!("*{slot}"),
            Op::Store(slot, source) => format!("*{slot} = {}", self.operand(*source)),
            Op::Spill(_) => format!("spill {inputs}"),
            Op::Operate { operator, .. } => format!("operator {operator} {inputs}"),
            Op::Call(call) => {
                let name = match &call.callee {
                    Callee::Method { name, .. } => format!(".{name}"),
                    Callee::Free(path, _) => path.to_token_stream().to_string(),
                    Callee::Associated(path, _) => path.to_token_stream().to_string(),
                    Callee::Value(tokens, _) => tokens.to_string(),
                    Callee::Checkpoint(_) => "checkpoint".into(),
                };
                format!("call {}({inputs})", name.replace(' ', ""))
            }
            Op::Closure(_) => "closure".into(),
            Op::Callable(path) => format!("function {}", path.to_token_stream()),
            Op::IntoStream(..) => format!("iterate {inputs}"),
            Op::Advance(_) => "next".into(),
        })
    }

    fn describe_end(&self, terminator: &Terminator) -> String {
        let then =
            |after: &Option<_>| after.map_or(String::new(), |after| format!(", then {after}"));
        match terminator {
            Terminator::Diverge => "panic".into(),
            Terminator::Return => self
                .exit
                .map_or("return".into(), |exit| format!("return {}", exit.0)),
            Terminator::Goto(target) => format!("goto {target}"),
            Terminator::Branch(condition, [yes, no]) => {
                format!("if {} {yes} else {no}", self.operand(*condition))
            }
            Terminator::Switch(targets) => {
                format!(
                    "match {}",
                    targets
                        .iter()
                        .map(ToString::to_string)
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
            Terminator::Enter(id, after) => {
                let header = self.loops[*id].range.map_or("loop".into(), |range| {
                    let reversed = if range.direction == Direction::Down {
                        " reversed"
                    } else {
                        ""
                    };
                    let dots = if range.limits == Limits::Closed {
                        "..="
                    } else {
                        ".."
                    };
                    format!(
                        "for {} in {}{dots}{}{reversed}",
                        range.counter,
                        self.operand(range.start),
                        range.end.map_or(String::new(), |end| self.operand(end))
                    )
                });
                format!("{header}: {}{}", self.loops[*id].first, then(after))
            }
            Terminator::Repeat(id, after) => {
                format!("repeat {}{}", self.loops[*id].first, then(after))
            }
        }
    }
}
