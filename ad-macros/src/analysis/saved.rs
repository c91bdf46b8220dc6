//! What the reverse pass reads, and therefore what the forward pass must save.

use super::plan::{Datum, Needs, Plan, Visit};
use crate::ir::{
    Arithmetic, BlockId, Graph, InstructionId, Kind, LoopId, Op, Repr, Terminator, ValueId, Width,
};

/// The block whose record holds a datum.
pub fn home(graph: &Graph, datum: Datum) -> BlockId {
    match datum {
        Datum::Value(value)
            if graph.definition(value).is_none() && graph.values[value].repr == Repr::Slot =>
        {
            BlockId::ENTRY
        }
        Datum::Value(value) => graph.values[value].block,
        Datum::Partial(instruction, _) | Datum::Pullback(instruction) => {
            graph.instructions[instruction].block
        }
    }
}

/// The values from which `value` is computed, if that is cheap and gives the same bits again.
pub fn cheap_operands(graph: &Graph, value: ValueId) -> Option<Vec<ValueId>> {
    let is_double = |value: ValueId| graph.values[value].ty.width() == Some(Width::Double);
    let is_exact = |operands: &[ValueId]| {
        operands.iter().any(|&operand| is_double(operand))
            || !operands
                .iter()
                .any(|&operand| graph.values[operand].ty.is_float())
    };
    match &graph.definition(value)?.op {
        Op::Arithmetic(_, operands) if is_double(value) => Some(operands.clone()),
        Op::Rule(name, operands, _) if is_double(value) && is_cheap(&name.to_string()) => {
            Some(operands.clone())
        }
        Op::Pure(_, operands)
            if is_exact(operands) && (is_double(value) || !graph.values[value].ty.is_float()) =>
        {
            Some(operands.clone())
        }
        Op::Copy(source) if graph.values[value].repr == Repr::Number => Some(vec![*source]),
        _ => None,
    }
}

/// Whether a float method and its partials cost about as much as saving them.
fn is_cheap(name: &str) -> bool {
    matches!(
        name,
        "abs" | "max" | "min" | "clamp" | "powi" | "recip" | "midpoint" | "copysign" | "signum"
    )
}

/// What the reverse code of a live instruction reads.
pub fn reads(graph: &Graph, plan: &Plan, id: InstructionId) -> Vec<Datum> {
    let instruction = &graph.instructions[id];
    let result = instruction.result.into_iter();
    let values = |values: Vec<ValueId>| values.into_iter().map(Datum::Value).collect();
    match &instruction.op {
        Op::Arithmetic(Arithmetic::Mul, operands) => values(
            (0..2)
                .filter(|&index| graph.is_active(operands[1 - index]))
                .map(|index| operands[index])
                .collect(),
        ),
        Op::Arithmetic(Arithmetic::Div, operands) => values(
            result
                .filter(|_| graph.is_active(operands[1]))
                .chain([operands[1]])
                .collect(),
        ),
        Op::Rule(_, operands, _) if plan.repeats_partials(graph, id) => {
            values(operands.iter().copied().chain(result).collect())
        }
        Op::Rule(name, ..) if name == "exp" || name == "recip" => values(result.collect()),
        Op::Rule(_, operands, _) => (0..operands.len())
            .filter(|&index| graph.is_active(operands[index]))
            .map(|index| Datum::Partial(id, index))
            .collect(),
        Op::Load(slot) | Op::Store(slot, _) => values(vec![*slot]),
        Op::Spill(_) => values(result.collect()),
        Op::Convert(input) if input.value().is_none() => Vec::new(),
        op if op.has_pullback() => vec![Datum::Pullback(id)],
        op => match op.element() {
            Some((handle, index)) if plan.window_of(graph, id).is_none() => {
                values(vec![handle, index])
            }
            _ => Vec::new(),
        },
    }
}

/// What repeating `value` reads, besides a kept window.
pub fn repetition_reads(graph: &Graph, value: ValueId) -> Vec<ValueId> {
    let start = |id: &LoopId| graph.loops[*id].range.map(|range| range.start);
    match graph.definition(value).map(|definition| &definition.op) {
        Some(Op::Counter(id)) => start(id).into_iter().collect(),
        Some(Op::Induction {
            initial, ranges, ..
        }) => {
            let ends = ranges
                .iter()
                .flat_map(|range| range.end.into_iter().chain([range.start]));
            ends.chain([*initial]).collect()
        }
        Some(Op::Merge { choices, .. }) => choices.iter().map(|choice| choice.1).collect(),
        _ => cheap_operands(graph, value).unwrap_or_default(),
    }
}

/// The values from which a window's first index is computed, none of which is in the loop.
pub fn window_reads(graph: &Graph, id: LoopId, index: ValueId) -> Vec<ValueId> {
    if graph.loops[id].contains(graph.values[index].block) && graph.definition(index).is_some() {
        return repetition_reads(graph, index)
            .into_iter()
            .flat_map(|operand| window_reads(graph, id, operand))
            .collect();
    }
    vec![index]
}

struct Search<'a> {
    graph: &'a Graph,
    plan: &'a Plan,
    needs: Needs,
    seen: std::collections::HashSet<ValueId>,
}

impl Search<'_> {
    fn datum(&mut self, datum: Datum) {
        let mut pending = vec![datum];
        while let Some(datum) = pending.pop() {
            match datum {
                Datum::Value(value) if !self.seen.insert(value) => {}
                Datum::Value(value) if self.plan.repeated[value] => {
                    self.needs.tracked.insert(value);
                    pending.extend(
                        repetition_reads(self.graph, value)
                            .into_iter()
                            .map(Datum::Value),
                    );
                    match (
                        &self.graph.values[value].kind,
                        self.graph
                            .definition(value)
                            .map(|definition| &definition.op),
                    ) {
                        (&Kind::Defined(load), Some(&Op::LoadElement { index, .. })) => {
                            match self.plan.window_of(self.graph, load) {
                                Some((id, position, _)) => {
                                    self.needs.kept.insert((id, position));
                                    self.needs
                                        .spans
                                        .extend(self.plan.span_of_window(id, position));
                                }
                                None => {
                                    self.needs.spans.extend(self.plan.span_of(load));
                                    pending.push(Datum::Value(index));
                                }
                            }
                        }
                        (_, Some(Op::Merge { choices, .. })) => choices
                            .iter()
                            .skip(1)
                            .for_each(|choice| self.visit(choice.0)),
                        _ => {}
                    }
                }
                saved => {
                    if let Datum::Value(value) = saved {
                        self.needs.tracked.insert(value);
                    }
                    self.needs.saved.insert(saved);
                }
            }
        }
    }

    fn value(&mut self, value: ValueId) {
        self.datum(Datum::Value(value));
    }

    fn visit(&mut self, block: BlockId) {
        if !self.needs.asked.insert(block) {
            return;
        }
        match &self.plan.visits[block] {
            Visit::Recorded | Visit::Always => {}
            Visit::Like(other) => self.visit(*other),
            Visit::Otherwise { branch, others } => others
                .iter()
                .chain([branch])
                .for_each(|&other| self.visit(other)),
            Visit::Decided => {
                for &predecessor in &self.graph.blocks[block].predecessors {
                    self.visit(predecessor);
                    if let Terminator::Branch(condition, _) =
                        self.graph.blocks[predecessor].terminator
                    {
                        self.value(condition);
                    }
                }
            }
        }
    }

    fn looping(&mut self, id: LoopId) {
        let (graph, plan) = (self.graph, &self.plan.loops[id]);
        if let (Some(range), true) = (
            graph.loops[id].range,
            plan.turns_from_range || !plan.windows.is_empty(),
        ) {
            self.value(range.start);
            range
                .end
                .into_iter()
                .filter(|_| plan.turns_from_range)
                .for_each(|end| self.value(end));
        }
        if let Some(range) = graph.loops[id].range.filter(|range| {
            range.direction == crate::ir::Direction::Down
                && (self.plan.repeated[range.counter] || !plan.windows.is_empty())
        }) {
            range
                .end
                .into_iter()
                .chain([range.start])
                .for_each(|end| self.value(end));
        }
        for window in &plan.windows {
            if window
                .accesses
                .iter()
                .any(|access| self.plan.live[access.0])
            {
                self.value(window.handle);
            }
            window_reads(graph, id, window.first)
                .into_iter()
                .for_each(|value| self.value(value));
        }
        plan.fused
            .iter()
            .flatten()
            .flat_map(|seed| &seed.factors)
            .filter_map(|factor| factor.1)
            .for_each(|factor| self.value(factor));
    }
}

fn search(graph: &Graph, plan: &Plan) -> Needs {
    let mut search = Search {
        graph,
        plan,
        needs: Needs::default(),
        seen: std::collections::HashSet::new(),
    };
    for (id, instruction) in graph.instructions.iter() {
        if plan.live[id] {
            reads(graph, plan, id)
                .into_iter()
                .for_each(|datum| search.datum(datum));
        }
        // The forward pass reads these to carry perturbations.
        if instruction
            .result
            .is_none_or(|result| graph.is_active(result))
        {
            search.needs.tracked.extend(
                instruction
                    .op
                    .sources()
                    .into_iter()
                    .chain(instruction.op.element().map(|element| element.1)),
            );
        }
    }
    let ranges = graph.loops.iter().filter_map(|(_, looping)| looping.range);
    search
        .needs
        .tracked
        .extend(ranges.flat_map(|range| range.end.into_iter().chain([range.start, range.counter])));
    graph
        .blocks
        .ids()
        .filter(|&block| plan.has_work(graph, block))
        .for_each(|block| search.visit(block));
    graph
        .loops
        .ids()
        .filter(|&id| plan.loop_has_work(graph, id))
        .for_each(|id| search.looping(id));
    search.needs
}

/// Completes the plan.
pub fn find_needs(graph: &Graph, plan: &mut Plan) {
    plan.needs = search(graph, plan);
    if !plan.shares_saves {
        return;
    }
    let level = |value: ValueId| graph.blocks[graph.values[value].block].level;
    let mut is_at_hand = graph.values.map(|_| false);
    for value in graph.values.ids() {
        let operands_at_hand = cheap_operands(graph, value).is_some_and(|operands| {
            operands.into_iter().all(|operand| {
                is_at_hand[operand] || plan.repeated[operand] || level(operand) != level(value)
            })
        });
        let is_fused = level(value).is_none_or(|id| plan.loops[id].fused.is_some());
        plan.repeated[value] |= operands_at_hand && !is_fused;
        is_at_hand[value] = plan.repeated[value] || plan.needs.saved.contains(&Datum::Value(value));
    }
    plan.needs = search(graph, plan);
}
