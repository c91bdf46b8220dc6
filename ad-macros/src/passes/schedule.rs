//! Puts a statement before each read of a recomputed or grouped local, which fetches it.
//!
//! A local is fetched at the start of the braces that read it, since it may be computed only if its
//! block ran. Flags come at the start of their iteration. What a reverse loop reads from outside it
//! is fetched once, before the loop: LLVM cannot move a load past the writes to adjoints.

use std::mem::take;

use crate::derivative::{Code, Derivative, Expr, Intrinsic, Local, LocalMap, OfLoop};
use crate::derivative::{Reversal, Statement};
use crate::ir::LoopId;

pub fn run(derivative: &mut Derivative) {
    let mut scheduler = Scheduler {
        derivative,
        scopes: Vec::new(),
        opened: 0,
        fetched_in: LocalMap::default(),
    };
    let mut reverse = take(&mut scheduler.derivative.reverse);
    scheduler.pullback(None, &mut reverse);
    scheduler.derivative.reverse = reverse;
    for id in scheduler.derivative.loops.ids() {
        if scheduler.derivative.is_fused(id) {
            scheduler.iteration(id);
        }
    }
    derivative.recomputed = LocalMap::default();
}

/// A pair of braces that is open.
struct Scope {
    /// Tells it from the others that have been at its depth.
    number: usize,
    /// The loop whose setup it is.
    before: Option<LoopId>,
    /// Its statements, up to where a local can be fetched.
    code: Code,
}

struct Scheduler<'d> {
    derivative: &'d mut Derivative,
    /// Innermost last.
    scopes: Vec<Scope>,
    opened: usize,
    /// The depth and the number of the scope that has last fetched each local.
    fetched_in: LocalMap<(usize, usize)>,
}

impl Scheduler<'_> {
    /// The code that `fill` leaves in a new scope.
    fn scope(&mut self, before: Option<LoopId>, fill: impl FnOnce(&mut Self)) -> Code {
        self.opened += 1;
        self.scopes.push(Scope {
            number: self.opened,
            before,
            code: Vec::new(),
        });
        fill(self);
        self.scopes.pop().map_or_else(Vec::new, |scope| scope.code)
    }

    fn append(&mut self, code: impl IntoIterator<Item = Statement>) {
        let scope = self.scopes.last_mut().expect("a scope is open");
        scope.code.extend(code);
    }

    fn braces(&mut self, code: &mut Code) {
        *code = self.scope(None, |this| this.statements(take(code)));
    }

    fn pullback(&mut self, level: Option<LoopId>, code: &mut Code) {
        let graph = self.derivative.graph.clone();
        *code = self.scope(None, |this| {
            for block in graph.blocks_of(level) {
                this.expr(&mut Local::Ran(block).into());
            }
            this.statements(take(code));
        });
    }

    fn iteration(&mut self, id: LoopId) {
        let mut code = take(&mut self.derivative.loops[id].pullback);
        self.pullback(Some(id), &mut code);
        self.derivative.loops[id].pullback = code;
    }

    /// What a run of instructions reads is fetched before them all, and so before their writes.
    fn statements(&mut self, code: Code) {
        let mut run = Vec::new();
        for mut statement in code {
            self.statement(&mut statement);
            let joins_run = matches!(statement, Statement::Reverse(_));
            run.push(statement);
            if !joins_run {
                self.append(take(&mut run));
            }
        }
        self.append(run);
    }

    fn statement(&mut self, statement: &mut Statement) {
        if let Some(expr) = statement.expr_mut() {
            self.expr(expr);
        }
        match statement {
            &mut Statement::Reverse(id) => {
                let mut code = take(&mut self.derivative.steps[id].reverse);
                code.iter_mut().for_each(|inner| self.statement(inner));
                self.derivative.steps[id].reverse = code;
            }
            &mut Statement::ReverseLoop(id) => self.reverse_loop(id),
            Statement::Serving(_, code) => code.iter_mut().for_each(|inner| self.statement(inner)),
            other => other.each_inner(&mut |code| self.braces(code)),
        }
    }

    fn reverse_loop(&mut self, id: LoopId) {
        self.fetch(Local::Loop(id, OfLoop::Count));
        let mut frame = take(self.derivative.pullback_frame(id));
        frame.setup = self.scope(Some(id), |this| {
            this.statements(take(&mut frame.setup));
            this.braces(&mut frame.prologue);
            this.iteration(id);
            this.braces(&mut frame.epilogue);
            this.braces(&mut frame.finish);
        });
        if let Reversal::Loop(slot, _) = &mut self.derivative.loops[id].reversal {
            *slot = frame;
        }
    }

    fn expr(&mut self, expr: &mut Expr) {
        match expr {
            &mut Expr::Local(local) => match (local, self.derivative.definition(local)) {
                (_, Some(alias @ (Expr::Bool(_) | Expr::Literal(_))))
                | (Local::Ran(_), Some(alias @ Expr::Local(Local::Ran(_)))) => {
                    *expr = alias.clone();
                    self.expr(expr);
                    // The next reader of a long chain of aliases then takes one step.
                    if let Some(found) = self.derivative.recomputed.entry(local) {
                        found.expr = expr.clone();
                    }
                }
                _ => self.fetch(local),
            },
            Expr::Apply(intrinsic, operands) if intrinsic.is_lazy() => {
                self.expr(&mut operands[0]);
                for operand in &mut operands[1..] {
                    let code = self.scope(None, |this| this.expr(operand));
                    if !code.is_empty() {
                        let value = std::mem::replace(operand, Expr::Bool(false));
                        *operand = Expr::Block(code, Box::new(value));
                    }
                }
                if *intrinsic == Intrinsic::And {
                    operands.retain(|operand| !matches!(operand, Expr::Bool(true)));
                }
                if operands.len() < 2 {
                    *expr = operands.pop().unwrap_or(Expr::Bool(true));
                }
            }
            other => (other.operands_mut().iter_mut()).for_each(|operand| self.expr(operand)),
        }
    }

    fn is_fetched(&self, local: Local) -> bool {
        self.fetched_in.get(local).is_some_and(|&(depth, number)| {
            (self.scopes.get(depth)).is_some_and(|scope| scope.number == number)
        })
    }

    fn fetch(&mut self, local: Local) {
        let (derivative, graph) = (&*self.derivative, &*self.derivative.graph);
        let group = derivative.group_of(local);
        let fetched = group.map_or(local, Local::Group);
        if self.is_fetched(fetched) {
            return;
        }
        let mut statement = match (group, derivative.definition(local)) {
            (Some(block), _) => Statement::Unpack(block),
            (None, Some(expr)) => Statement::Let(local, expr.clone()),
            (None, None) => return,
        };
        let home = local.home(graph);
        let is_invariant = |scope: &Scope| {
            scope
                .before
                .is_some_and(|id| !graph.loops[id].contains(home))
        };
        let depth = (self.scopes.iter().position(is_invariant)).unwrap_or(self.scopes.len() - 1);
        let inner = self.scopes.split_off(depth + 1);
        self.statement(&mut statement);
        self.append([statement]);
        (self.fetched_in).insert(fetched, (depth, self.scopes[depth].number));
        self.scopes.extend(inner);
    }
}
