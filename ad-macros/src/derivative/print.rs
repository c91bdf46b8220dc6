//! A derivative as text, for tests. The user's own code is left out.

use std::fmt::{self, Display, Formatter};

use super::{Code, Derivative, Expr, Form, Frame, Local, OfLoop, Order, Reversal, Statement};
use crate::ir::{Kind, LoopId};

impl Display for Derivative {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut printer = Printer {
            derivative: self,
            lines: Vec::new(),
            depth: 0,
        };
        printer.under("forward", &[&self.prologue, &self.forward]);
        let captures = list(self.record(None));
        printer.under(&format!("pullback, with {captures}"), &[&self.reverse]);
        printer.line(format!("  return {}", printer.expr(&self.cotangents)));
        f.write_str(&printer.lines.join("\n"))
    }
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    format!("({})", items.join(", "))
}

/// `ReadKept` as `read_kept`, and `OnWindow(Add)` as `on_window_add`.
fn snake_case(name: impl fmt::Debug) -> String {
    let mut text = String::new();
    for letter in format!("{name:?}").chars().filter(|c| c.is_alphanumeric()) {
        if letter.is_uppercase() && !text.is_empty() {
            text.push('_');
        }
        text.push(letter.to_ascii_lowercase());
    }
    text
}

struct Printer<'d> {
    derivative: &'d Derivative,
    lines: Vec<String>,
    depth: usize,
}

impl Printer<'_> {
    fn line(&mut self, text: String) {
        self.lines.push("  ".repeat(self.depth) + &text);
    }

    fn under(&mut self, heading: &str, parts: &[&Code]) {
        self.line(format!("{heading}:"));
        self.depth += 1;
        parts.iter().for_each(|code| self.code(code));
        self.depth -= 1;
    }

    fn code(&mut self, code: &Code) {
        code.iter().for_each(|statement| self.statement(statement));
    }

    fn contents(&self, local: Local) -> String {
        match local {
            Local::Loop(id, _) => list(self.derivative.record(Some(id))),
            other => other.to_string(),
        }
    }

    fn statement(&mut self, statement: &Statement) {
        let derivative = self.derivative;
        let value = statement
            .expr()
            .map_or_else(String::new, |it| self.expr(it));
        let record = |id| self.contents(Local::Loop(id, OfLoop::Record));
        let line = match *statement {
            Statement::User(_) | Statement::End(_) | Statement::Nothing => return,
            Statement::Control(ref control) => match control.form {
                Form::Loop(id) => return self.forward_loop(id),
                Form::Scope(_) => return self.code(&control.regions[0].0),
                _ => return (control.regions.iter()).for_each(|arm| self.under("arm", &[&arm.0])),
            },
            Statement::Break(_) => "break".into(),
            Statement::Operation(id, pullback) => {
                let instruction = &derivative.graph.instructions[id];
                let Some(text) = derivative.graph.describe(instruction) else {
                    return;
                };
                let results = instruction
                    .result
                    .map(Local::Value)
                    .into_iter()
                    .chain(pullback);
                format!("{} = {text}", list(results))
            }
            Statement::Forward(id) => return self.code(&derivative.steps[id].forward),
            Statement::Reverse(id) => return self.code(&derivative.steps[id].reverse),
            Statement::ReverseLoop(id) => return self.reverse_loop(id),
            Statement::ReverseIteration(id) => {
                return self.under("reverse the iteration", &[&derivative.loops[id].pullback]);
            }
            Statement::ReverseBatch(id, _) => {
                return self.under("reverse in batches", &[&derivative.loops[id].pullback]);
            }
            Statement::Declare(local, _) => format!("let mut {local} = {value}"),
            Statement::Let(local, _) => format!("let {local} = {value}"),
            Statement::Split(count, _) => {
                format!("let {} = {value}", list((0..count).map(Local::Cotangent)))
            }
            Statement::Set(local, _) => format!("{local} = {value}"),
            Statement::Add(to, _) => format!("{} += {value}", Local::Adjoint(to)),
            Statement::Do(_) => value,
            Statement::Push(local) => format!("push {}", self.contents(local)),
            Statement::Pop(local) => format!("pop {}", self.contents(local)),
            Statement::Write(id, _) => format!("write {} to {value}", record(id)),
            Statement::Read(id, _) => format!("read {} from {value}", record(id)),
            Statement::Pack(block) => {
                format!(
                    "{} = {}",
                    Local::Group(block),
                    list(derivative.group(block))
                )
            }
            Statement::Unpack(block) => {
                format!(
                    "let {} = {}",
                    list(derivative.group(block)),
                    Local::Group(block)
                )
            }
            Statement::If(Expr::Bool(true), ref code, _) | Statement::Serving(_, ref code) => {
                return self.code(code);
            }
            Statement::If(_, ref yes, ref no) => {
                self.under(&format!("if {value}"), &[yes]);
                if !no.is_empty() {
                    self.under("else", &[no]);
                }
                return;
            }
        };
        self.line(line);
    }

    fn framed(&mut self, heading: &str, frame: &Frame, body: &Code, latch: &Code) {
        self.code(&frame.setup);
        self.under(heading, &[&frame.prologue, body, &frame.epilogue, latch]);
        self.code(&frame.finish);
    }

    fn forward_loop(&mut self, id: LoopId) {
        let looping = &self.derivative.loops[id];
        let header = looping.header.as_ref();
        let over = header.map_or_else(String::new, |it| format!(" over {}", self.expr(&it.1)));
        self.framed(
            &format!("{id}{over}"),
            &looping.frame,
            &looping.body,
            &looping.latch,
        );
    }

    fn reverse_loop(&mut self, id: LoopId) {
        let looping = &self.derivative.loops[id];
        if let Reversal::Loop(frame, order) = &looping.reversal {
            let order = match order {
                Order::Backwards => "backwards",
                Order::Forwards => "forwards",
                Order::Vectorised { .. } => "on vectors",
            };
            self.framed(
                &format!("{id} {order}"),
                frame,
                &looping.pullback,
                &Vec::new(),
            );
        }
    }

    fn expr(&self, expr: &Expr) -> String {
        let operands = || expr.operands().iter().map(|operand| self.expr(operand));
        match expr {
            Expr::Local(local) | Expr::Place(local) => local.to_string(),
            &Expr::Literal(value) => match &self.derivative.graph.values[value].kind {
                Kind::Literal(tokens) => tokens.to_string(),
                _ => value.to_string(),
            },
            Expr::Bool(truth) => truth.to_string(),
            Expr::Index(index) => index.to_string(),
            Expr::Text(text) => format!("{text:?}"),
            Expr::Temporary(_) | Expr::User(_) => "..".into(),
            Expr::Rule(name) => name.to_string(),
            Expr::TypeOf(_) | Expr::EmptyGroup(_) => "_".into(),
            Expr::Apply(intrinsic, none) if none.is_empty() => snake_case(intrinsic),
            Expr::Apply(intrinsic, _) => snake_case(intrinsic) + &list(operands()),
            Expr::Pure(pure, _) => {
                let operands: Vec<_> = operands().filter_map(|text| text.parse().ok()).collect();
                pure.apply(&operands.iter().collect::<Vec<_>>()).to_string()
            }
            Expr::Block(code, value) => {
                let mut inner = Printer {
                    derivative: self.derivative,
                    lines: Vec::new(),
                    depth: 0,
                };
                inner.code(code);
                format!("{{ {}; {} }}", inner.lines.join("; "), self.expr(value))
            }
        }
    }
}
