//! The stack as the verifier sees it: each place in the code that pushes stands for all it pushes.

use super::Checked;
use crate::derivative::{Expr, Intrinsic, Local, OfLoop, Order};
use crate::ir::{Graph, InstructionId, LoopId, Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Local(Local),
    /// Whatever an operation has pushed for its pullback.
    Callee(InstructionId),
    /// The room for a loop's records.
    Room(LoopId),
    Compaction(LoopId),
    /// What all the iterations of a loop have pushed.
    Iterations(LoopId),
}

pub struct Stack {
    /// What the innermost open iteration, or else the call, has pushed.
    items: Vec<Item>,
    /// The same, for those around it.
    outer: Vec<Vec<Item>>,
    /// What one iteration of each loop leaves.
    iterations: Table<LoopId, Vec<Item>>,
    /// Whether a loop's records have been written to their room, and not yet read.
    is_written: Table<LoopId, bool>,
}

impl Stack {
    pub fn new(graph: &Graph) -> Self {
        Self {
            items: Vec::new(),
            outer: Vec::new(),
            iterations: graph.loops.map(|_| Vec::new()),
            is_written: graph.loops.map(|_| false),
        }
    }

    pub fn push(&mut self, item: Item) {
        self.items.push(item);
    }

    pub fn pop(&mut self, item: Item) -> Checked {
        match self.items.pop() {
            Some(top) if top == item => Ok(()),
            top => Err(format!("{item:?} is popped when {top:?} is on top")),
        }
    }

    pub fn expect_empty(&self) -> Checked {
        match self.items.last() {
            Some(top) => Err(format!("{top:?} is pushed and never popped")),
            None => Ok(()),
        }
    }

    pub fn apply(&mut self, intrinsic: Intrinsic, operands: &[Expr]) -> Checked {
        use Intrinsic::{Drain, ForgetStack, Pull, PullInto, Reclaim, Release, Reserve, Restore};
        match (intrinsic, operands) {
            (Pull | PullInto | Drain, &[Expr::Local(Local::Pullback(id)), ..]) => {
                self.pop(Item::Callee(id))?;
            }
            (Reserve, &[Expr::TypeOf(Local::Loop(id, _)), _]) => self.push(Item::Room(id)),
            (Release, &[Expr::TypeOf(Local::Loop(id, _)), _])
            | (ForgetStack, &[Expr::Local(Local::Loop(id, OfLoop::Base))]) => {
                self.pop(Item::Room(id))?;
            }
            (Reclaim, &[_, _, Expr::Place(Local::Loop(id, _)), ..]) => {
                self.push(Item::Compaction(id));
            }
            (Restore, &[Expr::Place(Local::Loop(id, _)), _]) => self.pop(Item::Compaction(id))?,
            _ => {}
        }
        Ok(())
    }

    pub fn write(&mut self, id: LoopId) -> Checked {
        self.is_written[id] = true;
        match self.outer.last().and_then(|items| items.last()) {
            Some(&Item::Room(of)) if of == id => Ok(()),
            _ => Err(format!("{id} writes its records where it has no room")),
        }
    }

    pub fn read(&mut self, id: LoopId) -> Checked {
        if std::mem::take(&mut self.is_written[id]) {
            return Ok(());
        }
        Err(format!("{id} reads records that it has not written"))
    }

    pub fn begin_loop(&mut self) {
        self.outer.push(std::mem::take(&mut self.items));
    }

    pub fn end_loop(&mut self, id: LoopId) {
        let outer = self.outer.pop().unwrap_or_default();
        self.iterations[id] = std::mem::replace(&mut self.items, outer);
        if !self.iterations[id].is_empty() {
            self.push(Item::Iterations(id));
        }
    }

    pub fn begin_reverse_loop(&mut self, id: LoopId, order: &Order) -> Checked {
        let iteration = std::mem::take(&mut self.iterations[id]);
        if !iteration.is_empty() {
            self.pop(Item::Iterations(id))?;
            if !matches!(order, Order::Backwards) {
                return Err(format!("{id} pops its iterations oldest first"));
            }
        }
        self.outer
            .push(std::mem::replace(&mut self.items, iteration));
        Ok(())
    }

    pub fn end_reverse_loop(&mut self, id: LoopId) -> Checked {
        self.expect_empty()?;
        self.items = self.outer.pop().unwrap_or_default();
        if self.is_written[id] {
            return Err(format!("{id} never reads the records that it writes"));
        }
        Ok(())
    }
}
