//! A loop pushes a record in each iteration and counts them. Its reverse pops as many.

use std::collections::BTreeSet;

use proc_macro2::Span;
use syn::Lifetime;

use super::Translator;
use crate::derivative::expressions::length;
use crate::derivative::{Expr, Frame, Intrinsic, Local, Loop, OfLoop, Order, Reversal, Statement};
use crate::ir::{BlockId, Header, LoopId, Region, Repr, ValueId};

/// Stands for a loop until the translation gets there.
pub fn unreached() -> Loop {
    let label = Lifetime::new("'unreached", Span::mixed_site());
    Loop {
        header: None,
        label: label.clone(),
        body_label: label,
        frame: Frame::default(),
        body: Vec::new(),
        latch: Vec::new(),
        idle_exits: Vec::new(),
        pullback: Vec::new(),
        reversal: Reversal::Loop(Frame::default(), Order::Backwards),
    }
}

impl Translator<'_> {
    pub(super) fn looping(
        &mut self,
        id: LoopId,
        header: Header,
        labels: [Lifetime; 2],
        body: Region,
    ) {
        let [count, record] = [OfLoop::Count, OfLoop::Record].map(|role| Local::Loop(id, role));
        self.derivative.declare_saved(count, Expr::Index(0));
        let range = self.graph.loops[id].range;
        if let Some(length) = range.and_then(|range| length(self.graph, &range)) {
            let local = Local::Loop(id, OfLoop::Length);
            self.derivative.recompute(local, length.clone());
            let setup = &mut self.derivative.loops[id].frame.setup;
            setup.push(Statement::Let(local, length));
        }
        let body = self.nodes(body.nodes);
        if self.graph.repeats(id) && !self.graph.is_scalar(id) {
            self.reclaim(id);
        }
        let looping = &mut self.derivative.loops[id];
        ([looping.label, looping.body_label], looping.body) = (labels, body);
        if let Header::For { pattern, iterator } = header {
            looping.header = Some((pattern, Expr::User(iterator)));
        }
        looping.frame.epilogue.extend([
            Statement::Push(record),
            Statement::Set(count, Expr::from(count).plus(1)),
        ]);
        let reverse = self.derivative.pullback_frame(id);
        reverse.prologue.push(Statement::Pop(record));
    }

    /// Lets a long loop reuse the arena. The runtime's `Reclaimer` explains how.
    fn reclaim(&mut self, id: LoopId) {
        let local = |role| Local::Loop(id, role);
        let [reclaimer, latest] = [OfLoop::Reclaimer, OfLoop::Compaction].map(local);
        let [used, grew] = [OfLoop::ArenaUsed, OfLoop::ArenaGrew].map(local);
        self.derivative.declare_saved(latest, Expr::Index(0));
        // An iterator may keep what it has allocated from one iteration to the next.
        for advance in self.graph.advances(id) {
            let spare = Intrinsic::Spare.of([Expr::Place(reclaimer), used.into()]);
            let spare = Statement::Serving(grew, vec![Statement::Do(spare)]);
            self.derivative.steps[advance].forward.push(spare);
        }
        let shadows = self.carried_shadows(id).into_iter();
        let mut operands = vec![Expr::Place(reclaimer), grew.into(), Expr::Place(latest)];
        operands.extend(shadows.map(|shadow| Expr::Place(Local::Value(shadow))));

        let looping = &mut self.derivative.loops[id];
        let (frame, size) = (&mut looping.frame, Intrinsic::ArenaUsed.of([]));
        (frame.setup).push(Statement::Declare(
            reclaimer,
            Intrinsic::NewReclaimer.of([]),
        ));
        frame.prologue.push(Statement::Let(used, size.clone()));
        // Before anything is pushed, so that LLVM sees when an iteration cannot allocate.
        (frame.epilogue).push(Statement::Let(
            grew,
            Intrinsic::Differs.of([size, used.into()]),
        ));
        (looping.latch).push(Statement::Do(Intrinsic::Reclaim.of(operands)));

        let restore = Intrinsic::Restore.of([Expr::Place(latest), local(OfLoop::Iteration).into()]);
        let reverse = self.derivative.pullback_frame(id);
        reverse
            .setup
            .push(Statement::Declare(latest, latest.into()));
        reverse.prologue.push(Statement::Do(restore));
    }

    /// The shadows that one iteration may assign for the next.
    fn carried_shadows(&self, id: LoopId) -> BTreeSet<ValueId> {
        let (graph, looping) = (self.graph, &self.graph.loops[id]);
        // What is assigned on the way out may be the result of a branch, which has no value yet.
        let leaves = |block: BlockId| looping.ends.contains(&block) && !graph.goes_round(id, block);
        let instructions = graph.instructions_in(id).map(|found| found.1);
        instructions
            .filter(|instruction| !leaves(instruction.block))
            .filter_map(|instruction| instruction.result)
            .filter(|&value| graph.values[value].repr == Repr::Shadow)
            .filter(|&value| !looping.contains(graph.values[value].block))
            .collect()
    }
}
