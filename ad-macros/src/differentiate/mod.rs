//! The plain translation of a graph into its derivative.
//!
//! It saves a flag for every block and every primitive value, pushes each iteration's record and
//! each call's pullback, and gives every active value an adjoint. The passes take most of that
//! away.

mod forward;
mod loops;
mod reverse;

use std::collections::BTreeMap;
use std::rc::Rc;

pub use reverse::zero_adjoint;

use crate::analysis::activity::has_reverse;
use crate::derivative::{
    Code, Control, Derivative, Expr, Form, Intrinsic, Local, LocalMap, Statement, Step,
};
use crate::ir::{
    BlockId, Enclosed, Graph, InstructionId, Kind, LoopId, Node, Region, Repr, Table, ValueId,
};

/// `inner` has the derivatives of the graph's closures and checkpoints.
pub fn differentiate(mut graph: Graph, inner: BTreeMap<InstructionId, Derivative>) -> Derivative {
    let enclosed = Rc::new(Enclosed::find(&graph));
    let body = std::mem::take(&mut graph.body);
    let graph = Rc::new(graph);
    let mut translator = Translator {
        graph: &graph,
        is_placed: graph.instructions.map(|_| false),
        derivative: Derivative {
            graph: graph.clone(),
            prologue: Vec::new(),
            forward: Vec::new(),
            value: body.tail,
            reverse: Vec::new(),
            cotangents: cotangents(&graph),
            tally: None,
            steps: graph.instructions.map(|_| Step::default()),
            loops: graph.loops.map(|_| loops::unreached()),
            saved: graph.blocks.map(|_| Default::default()),
            recomputed: LocalMap::default(),
            enclosed,
            inner: Rc::new(inner),
        },
    };
    translator.save_blocks_and_literals();
    translator.reverse_code();
    translator.derivative.forward = translator.nodes(body.nodes);
    translator.derivative.remove_empty_reversals();
    translator.derivative
}

fn cotangents(graph: &Graph) -> Expr {
    let cotangent = |&parameter: &ValueId| match graph.values[parameter].repr {
        Repr::Shadow => Local::Adjoint(parameter).into(),
        _ => Intrinsic::NoCotangent.of([]),
    };
    Intrinsic::Tuple.of(graph.parameters.iter().map(cotangent))
}

struct Translator<'g> {
    graph: &'g Graph,
    /// The instructions that are in the forward code so far.
    is_placed: Table<InstructionId, bool>,
    derivative: Derivative,
}

impl Translator<'_> {
    fn save_blocks_and_literals(&mut self) {
        let derivative = &mut self.derivative;
        for block in self.graph.blocks.ids() {
            derivative.declare_saved(Local::Ran(block), Expr::Bool(false));
            derivative.declare_saved(Local::Group(block), Expr::EmptyGroup(block));
        }
        for (id, value) in self.graph.values.iter() {
            match value.kind {
                Kind::Literal(_) => derivative.declare_saved(Local::Value(id), Expr::Literal(id)),
                Kind::Captured(_) => derivative.save(Local::Value(id)),
                _ => {}
            }
        }
    }

    fn pullback(&mut self, level: Option<LoopId>) -> &mut Code {
        match level {
            Some(id) => &mut self.derivative.loops[id].pullback,
            None => &mut self.derivative.reverse,
        }
    }

    fn reverse_code(&mut self) {
        let graph = self.graph;
        for (id, value) in graph.values.iter().filter(|found| graph.is_active(found.0)) {
            let declaration = reverse::zero_adjoint(graph, id);
            self.pullback(graph.blocks[value.block].level)
                .push(declaration);
        }
        if let Some((result, _)) = graph.exit {
            let seed = Statement::Set(Local::Adjoint(result), Local::Seed.into());
            self.derivative.reverse.push(seed);
        }
        let is_useful = graph.values.map(|value| value.repr != Repr::Constant);
        for (id, block) in graph.blocks.iter().rev() {
            let entered = graph.entered_by(id);
            let mut code: Code = entered.map(Statement::ReverseLoop).into_iter().collect();
            for &step in block.instructions.iter().rev() {
                if has_reverse(graph, &graph.instructions[step], &is_useful) {
                    self.derivative.steps[step].reverse = reverse::instruction(graph, step);
                    code.push(Statement::Reverse(step));
                }
            }
            self.pullback(block.level)
                .push(Statement::when(Local::Ran(id).into(), code));
        }
    }

    fn nodes(&mut self, nodes: Vec<Node>) -> Code {
        let mut code = Vec::new();
        for node in nodes {
            match node {
                Node::Instruction(id) => code.push(self.place(id, forward::Place::AsWritten)),
                Node::Leave(block) => self.leave(block, &mut code),
                Node::Jump(jump) => code.push(Statement::Break(jump)),
                other => code.push(Statement::Control(Box::new(self.control(other)))),
            }
        }
        code
    }

    fn place(&mut self, id: InstructionId, place: forward::Place) -> Statement {
        self.is_placed[id] = true;
        self.derivative.steps[id].forward = self.instruction(id, place);
        Statement::Forward(id)
    }

    /// The instructions that a pass has added to a block come after the source's.
    fn leave(&mut self, block: BlockId, code: &mut Code) {
        for &id in &self.graph.blocks[block].instructions {
            if !self.is_placed[id] {
                code.push(self.place(id, forward::Place::Hoisted));
            }
        }
        code.extend([
            Statement::Set(Local::Ran(block), Expr::Bool(true)),
            Statement::Pack(block),
            Statement::End(block),
        ]);
    }

    fn control(&mut self, node: Node) -> Control {
        let (form, regions) = match node {
            Node::Let(binding, inner) => {
                return Control {
                    binding: Some(binding),
                    ..self.control(*inner)
                };
            }
            Node::Scope(label, body) => (Form::Scope(label), vec![body]),
            Node::If(condition, yes, no) => (Form::If(condition), vec![yes, no]),
            Node::LetElse(statement, otherwise) => (Form::LetElse(statement), vec![otherwise]),
            Node::Match(scrutinee, arms) => {
                let (mut patterns, mut regions) = (Vec::new(), Vec::new());
                for arm in arms {
                    patterns.push((arm.pattern, 1 + usize::from(arm.guard.is_some())));
                    regions.extend(arm.guard.into_iter().chain([arm.body]));
                }
                (Form::Match(scrutinee, patterns), regions)
            }
            Node::Loop {
                id,
                header,
                label,
                body_label,
                body,
            } => {
                self.looping(id, header, [label, body_label], body);
                (Form::Loop(id), Vec::new())
            }
            Node::Instruction(_) | Node::Leave(_) | Node::Jump(_) => {
                unreachable!("only blocks, branches and loops have values")
            }
        };
        let translate = |region: Region| (self.nodes(region.nodes), region.tail);
        Control {
            binding: None,
            form,
            regions: regions.into_iter().map(translate).collect(),
        }
    }
}
