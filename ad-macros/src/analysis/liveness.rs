//! Which locals each pass reads, and so which statements are wanted.
//!
//! Most statements are wanted whatever happens. One that only gives a local its value waits until
//! something wanted reads that local. Each statement is looked at once or twice.

use crate::derivative::{Code, Derivative, Expr, Form, Frame, Local, LocalMap, OfLoop};
use crate::derivative::{Order, Reversal, Statement};
use crate::ir::{Graph, Op, Repr};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Forward,
    Reverse,
}

/// When a statement is wanted.
enum Wanted {
    Always,
    /// If the value that statements give this local is read.
    ForValue(Local),
    /// If this local is read, be it recomputed.
    ForName(Local),
}

#[derive(Default)]
pub struct Liveness {
    /// The locals whose values, as statements give them, are read.
    assigned: LocalMap<()>,
    in_reverse: LocalMap<()>,
}

impl Liveness {
    pub fn of(derivative: &Derivative) -> Self {
        let mut search = Search {
            derivative,
            found: Self::default(),
            reads: Vec::new(),
            for_value: LocalMap::default(),
            for_name: LocalMap::default(),
        };
        search.code(Side::Forward, &derivative.prologue);
        search.code(Side::Forward, &derivative.forward);
        search.code(Side::Reverse, &derivative.reverse);
        search.expr(Side::Reverse, &derivative.cotangents);
        while let Some((side, local)) = search.reads.pop() {
            search.read(side, local);
        }
        search.found
    }

    pub fn is_read_in_reverse(&self, local: Local) -> bool {
        self.in_reverse.contains(local)
    }

    pub fn wants(&self, graph: &Graph, statement: &Statement) -> bool {
        self.holds(&wanted(graph, statement))
    }

    fn holds(&self, wanted: &Wanted) -> bool {
        match *wanted {
            Wanted::Always => true,
            Wanted::ForValue(local) => self.assigned.contains(local),
            Wanted::ForName(local) => {
                self.assigned.contains(local) || self.in_reverse.contains(local)
            }
        }
    }
}

fn wanted(graph: &Graph, statement: &Statement) -> Wanted {
    match *statement {
        Statement::Declare(local, _) | Statement::Let(local, _) | Statement::Set(local, _)
            if is_optional(graph, local) =>
        {
            Wanted::ForValue(local)
        }
        Statement::Push(record @ Local::Loop(..)) | Statement::Pop(record @ Local::Loop(..)) => {
            Wanted::ForValue(record)
        }
        Statement::Write(id, _) | Statement::Read(id, _) => {
            Wanted::ForValue(Local::Loop(id, OfLoop::Record))
        }
        Statement::Pack(block) => Wanted::ForValue(Local::Group(block)),
        Statement::Serving(local, _) => Wanted::ForName(local),
        _ => Wanted::Always,
    }
}

/// Whether assigning a local has no other purpose. Numbers and shadows also make rustc check the
/// user's types, and counters give the reverse code theirs.
fn is_optional(graph: &Graph, local: Local) -> bool {
    match local {
        Local::Value(value) => {
            let op = graph.definition(value).map(|definition| &definition.op);
            graph.values[value].repr == Repr::Constant
                && !matches!(op, Some(Op::Counter(_) | Op::Induction { .. }))
        }
        Local::Adjoint(_) | Local::Cotangent(_) => false,
        _ => true,
    }
}

type Waiting<'d> = LocalMap<Vec<(Side, &'d Statement)>>;

struct Search<'d> {
    derivative: &'d Derivative,
    found: Liveness,
    /// Those that have not been followed yet.
    reads: Vec<(Side, Local)>,
    for_value: Waiting<'d>,
    for_name: Waiting<'d>,
}

impl<'d> Search<'d> {
    fn read(&mut self, side: Side, local: Local) {
        let derivative = self.derivative;
        let mut woken = Vec::new();
        if side == Side::Forward {
            if self.found.assigned.insert(local, ()).is_some() {
                return;
            }
            woken.extend(self.for_value.entry(local).take());
        } else if self.found.in_reverse.insert(local, ()).is_some() {
            return;
        } else if let Some(expr) = derivative.definition(local) {
            self.expr(side, expr);
        } else {
            self.reads.push((Side::Forward, local));
            if let Some(block) = derivative.group_of(local) {
                self.reads.push((side, Local::Group(block)));
            } else if derivative.is_saved(local)
                && let Some(id) = local.level(&derivative.graph)
            {
                self.reads.push((side, Local::Loop(id, OfLoop::Record)));
            }
        }
        woken.extend(self.for_name.entry(local).take());
        for (side, statement) in woken.into_iter().flatten() {
            self.statement(side, statement);
        }
    }

    fn expr(&mut self, side: Side, expr: &Expr) {
        expr.visit(&mut |operand| {
            if let &Expr::Local(local) | &Expr::Place(local) = operand {
                self.reads.push((side, local));
            }
        });
    }

    fn code(&mut self, side: Side, code: &'d Code) {
        for statement in code {
            let wanted = wanted(&self.derivative.graph, statement);
            let waiting = match wanted {
                Wanted::ForValue(local) if !self.found.holds(&wanted) => {
                    self.for_value.entry(local)
                }
                Wanted::ForName(local) if !self.found.holds(&wanted) => self.for_name.entry(local),
                _ => {
                    self.statement(side, statement);
                    continue;
                }
            };
            waiting.get_or_insert_default().push((side, statement));
        }
    }

    fn frame(&mut self, side: Side, frame: &'d Frame) {
        for code in [
            &frame.setup,
            &frame.prologue,
            &frame.epilogue,
            &frame.finish,
        ] {
            self.code(side, code);
        }
    }

    fn statement(&mut self, side: Side, statement: &'d Statement) {
        let derivative = self.derivative;
        if let Some(expr) = statement.expr() {
            self.expr(side, expr);
        }
        match *statement {
            Statement::Control(ref control) => {
                for (code, _) in &control.regions {
                    self.code(side, code);
                }
                if let Form::Loop(id) = control.form {
                    let looping = &derivative.loops[id];
                    (looping.header.iter()).for_each(|header| self.expr(side, &header.1));
                    self.frame(side, &looping.frame);
                    self.code(side, &looping.body);
                    self.code(side, &looping.latch);
                }
            }
            Statement::Operation(id, _) => {
                let reached = derivative.graph.instructions[id].op.reached().into_iter();
                (self.reads).extend(reached.map(|value| (side, Local::Value(value))));
            }
            Statement::Forward(id) => self.code(side, &derivative.steps[id].forward),
            Statement::Reverse(id) => self.code(side, &derivative.steps[id].reverse),
            Statement::ReverseLoop(id) => {
                self.reads.push((side, Local::Loop(id, OfLoop::Count)));
                self.code(side, &derivative.loops[id].pullback);
                if let Reversal::Loop(frame, order) = &derivative.loops[id].reversal {
                    self.frame(side, frame);
                    if let Order::Vectorised { windows, .. } = order {
                        (self.reads).extend(windows.iter().map(|&window| (side, window)));
                    }
                }
            }
            Statement::ReverseIteration(id) | Statement::ReverseBatch(id, _) => {
                self.code(Side::Reverse, &derivative.loops[id].pullback);
            }
            Statement::Write(id, _) => self.reads.push((side, Local::Loop(id, OfLoop::Count))),
            Statement::If(_, ref yes, ref no) => {
                self.code(side, yes);
                self.code(side, no);
            }
            Statement::Serving(_, ref code) => self.code(side, code),
            _ => {}
        }
    }
}
