//! Where paths meet: the ends of branches, and the targets of `break`, `continue` and `return`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, Lifetime};

use crate::ir::{
    BlockId, Input, InstructionId, Jump, Kind, LoopId, Node, Op, Region, Repr, Ty, VariableId,
    Variant,
};
use crate::lower::Lowerer;
use crate::lower::state::operand::{Expect, Operand};

/// The paths that have arrived so far.
pub struct Join {
    pub expect: Expect,
    arrivals: Vec<Arrival>,
}

struct Arrival {
    block: BlockId,
    operand: Operand,
    input: Input,
    /// Becomes the assignment to the join's shadow, once all paths have shown if it needs one.
    placeholder: InstructionId,
}

impl Join {
    pub fn new(expect: &Expect) -> Self {
        Self {
            expect: expect.clone(),
            arrivals: Vec::new(),
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = BlockId> {
        self.arrivals.iter().map(|arrival| arrival.block)
    }
}

pub struct Target {
    pub kind: TargetKind,
    /// The user's label.
    pub name: Option<Lifetime>,
    pub label: Lifetime,
    pub join: Join,
    /// The loop that the target is in.
    pub level: Option<LoopId>,
}

pub enum TargetKind {
    Block,
    Return,
    /// `iteration` is the label of the loop's body, and `continued` the blocks that jump to its
    /// end.
    Loop {
        id: LoopId,
        iteration: Lifetime,
        continued: Vec<BlockId>,
    },
}

impl Target {
    pub fn block(name: Lifetime, label: Lifetime, join: Join) -> Self {
        Self {
            kind: TargetKind::Block,
            name: Some(name),
            label,
            join,
            level: None,
        }
    }
}

impl Lowerer<'_> {
    pub fn label(&mut self) -> Lifetime {
        self.temporaries += 1;
        Lifetime::new(&format!("'l{}", self.temporaries), Span::mixed_site())
    }

    /// Ends the current path at `join`, and returns the user's value that it brings.
    pub fn arrive(&mut self, join: &mut Join, operand: Operand) -> TokenStream {
        let input = self.input(&operand);
        let Some(placeholder) = self.builder.plain(TokenStream::new(), operand.span) else {
            return TokenStream::new();
        };
        let tokens = operand.tokens.clone();
        let block = self.builder.end().expect("the placeholder was reachable");
        join.arrivals.push(Arrival {
            block,
            operand,
            input,
            placeholder,
        });
        tokens
    }

    /// Lowers one path to `join`, in braces of its own.
    pub fn path_to(
        &mut self,
        join: &mut Join,
        inside: impl FnOnce(&mut Self) -> Operand,
    ) -> Region {
        self.builder.open_region();
        let result = self.scoped(inside);
        let tail = self.arrive(join, result);
        self.builder.close_region(tail)
    }

    /// Adds `node`, whose paths all end at `join`, and goes on from there. `origin` is the block
    /// that it starts in.
    pub fn resume(&mut self, join: Join, node: Node, origin: BlockId, span: Span) -> Operand {
        let Join { expect, arrivals } = join;
        self.builder
            .merge(arrivals.iter().map(|arrival| arrival.block).collect(), span);
        let is_unit = |arrival: &Arrival| arrival.operand.ty == Ty::Tuple(Vec::new());
        if arrivals.is_empty() || arrivals.iter().any(is_unit) {
            self.builder.node(Node::Let(quote!(_), Box::new(node)));
            return Operand::unit(span);
        }
        let name = self.temporary(span);
        self.builder.node(Node::Let(
            expect.binding(&quote!(mut #name)),
            Box::new(node),
        ));
        let tokens = name.into_token_stream();
        if let [only] = &arrivals[..]
            && self.builder.graph.blocks[only.block].level == self.builder.level
        {
            return self.coerced(only.operand.clone().moved_to(tokens), &expect);
        }

        let merged = arrivals
            .iter()
            .map(|arrival| arrival.operand.ty.clone())
            .reduce(|a, b| a.merge(&b));
        let ty = if expect.written.is_some() || expect.ty.is_primitive() {
            expect.ty
        } else {
            merged.unwrap_or(Ty::Unknown)
        };
        let mut operand = Operand::constant(tokens, ty.clone(), span);
        // The failure of a `?` says nothing about the shadow of a success.
        let is_failure = |value| {
            let definition = self.builder.graph.definition(value);
            definition
                .is_some_and(|definition| matches!(definition.op, Op::Wrap(Variant::Failure, _)))
        };
        let active = arrivals
            .iter()
            .filter_map(|arrival| Some((arrival, arrival.input.value()?)));
        let failure = active
            .clone()
            .find(|(arrival, _)| !arrival.operand.has_open_error)
            .or(active.clone().next());
        let failure = failure.map_or(Input::Inert, |found| found.0.input);
        operand.has_open_error = expect.written.is_none()
            && arrivals
                .iter()
                .any(|arrival| arrival.operand.has_open_error);
        let model = active
            .min_by_key(|&(_, value)| is_failure(value))
            .map(|found| found.0);
        let choices: Option<Vec<_>> = arrivals
            .iter()
            .map(|arrival| Some((arrival.block, arrival.operand.value?)))
            .collect();
        let shadow = model.map(|model| {
            let repr = if matches!(ty, Ty::Float(_)) {
                Repr::Number
            } else {
                Repr::Shadow
            };
            let shadow = self.builder.value(repr, ty.clone(), Kind::Assigned, span);
            self.builder.graph.values[shadow].block = origin;
            for arrival in &arrivals {
                let op = self.assignment(shadow, arrival.input);
                let instruction = &mut self.builder.graph.instructions[arrival.placeholder];
                (instruction.op, instruction.result) = (op, Some(shadow));
            }
            let fallback = if model.operand.may_be_mixed() {
                self.template(&model.operand.clone().moved_to(operand.tokens.clone()))
            } else {
                model.input
            };
            if operand.has_open_error {
                self.settle_result(shadow, [fallback, failure], &operand);
            } else {
                self.settle(shadow, fallback, &operand);
            }
            shadow
        });
        if matches!(ty, Ty::Float(_)) || (ty == Ty::Bool && shadow.is_none()) {
            let read = Op::Merge {
                source: shadow,
                choices: choices.unwrap_or_default(),
            };
            let repr = if shadow.is_some() {
                Repr::Number
            } else {
                Repr::Constant
            };
            return self.computed(read, (repr, ty), &operand.tokens, span);
        }
        operand.surely_active = arrivals.iter().any(|arrival| arrival.operand.surely_active);
        match shadow {
            Some(shadow) => self.with_shadow(operand, shadow),
            None => operand,
        }
    }

    /// The operand after the user's value has coerced to a written type, as `&array` does to a
    /// slice.
    pub fn coerced(&mut self, mut operand: Operand, expect: &Expect) -> Operand {
        if expect.written.is_none() {
            return operand;
        }
        let changes = operand.ty != expect.ty || expect.ty.is_opaque();
        operand.ty = expect.ty.completed_by(&operand.ty);
        let mut operand = self.known_as(operand, &expect.ty);
        if changes && self.repr(&operand) == Repr::Shadow && !operand.ty.is_float() {
            let input = self.input(&operand);
            let shadow = self.builder.value(
                Repr::Shadow,
                operand.ty.clone(),
                Kind::Assigned,
                operand.span,
            );
            self.settle(shadow, input, &operand);
            self.builder
                .assign(Op::Convert(input), shadow, TokenStream::new(), operand.span);
            operand.value = Some(shadow);
        }
        operand
    }

    /// Lowers code that `target` can break out of.
    pub fn breakable(
        &mut self,
        target: Target,
        span: Span,
        inside: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        let origin = self.builder.block();
        self.builder.targets.push(Target {
            level: self.builder.level,
            ..target
        });
        self.builder.open_region();
        let result = self.scoped(inside);
        let Target {
            label, mut join, ..
        } = self.builder.targets.pop().expect("pushed above");
        if join.arrivals.is_empty() {
            let reachable = self.builder.is_reachable();
            let body = self.builder.close_region(if reachable {
                result.tokens.clone()
            } else {
                quote!()
            });
            let name = self.temporary(span);
            self.builder.node(Node::Let(
                join.expect.binding(&quote!(mut #name)),
                Box::new(Node::Scope(None, body)),
            ));
            return result.moved_to(name.into_token_stream());
        }
        let tail = self.arrive(&mut join, result);
        let body = self.builder.close_region(tail);
        self.resume(join, Node::Scope(Some(label), body), origin, span)
    }

    /// Lowers the body of a function or closure, which `return` leaves.
    pub fn returning(
        &mut self,
        expect: &Expect,
        span: Span,
        body: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        let target = Target {
            kind: TargetKind::Return,
            name: None,
            label: self.label(),
            join: Join::new(expect),
            level: None,
        };
        self.breakable(target, span, body)
    }

    pub fn return_target(&self) -> usize {
        let is_return = |target: &Target| matches!(target.kind, TargetKind::Return);
        self.builder
            .targets
            .iter()
            .rposition(is_return)
            .expect("a body is open")
    }

    fn find_target(&self, name: Option<&Lifetime>) -> Option<usize> {
        self.builder.targets.iter().rposition(|target| match name {
            Some(name) => target.name.as_ref() == Some(name),
            None => matches!(target.kind, TargetKind::Loop { .. }),
        })
    }

    /// Leaves the loops up to `level` and goes to `label`.
    fn jump(&mut self, from: BlockId, level: Option<LoopId>, label: Lifetime, value: TokenStream) {
        let leaves: Vec<_> = self
            .builder
            .graph
            .loops_around(from)
            .take_while(|&id| Some(id) != level)
            .collect();
        for &id in &leaves {
            self.builder.graph.loops[id].ends.push(from);
            self.builder.graph.loops[id].has_exit = true;
        }
        self.builder.node(Node::Jump(Jump {
            from,
            leaves,
            label,
            value,
        }));
    }

    /// Breaks out of the target at `index`, with `operand` as its value.
    pub fn break_to(&mut self, index: usize, operand: Operand) -> Operand {
        let (span, from) = (operand.span, self.builder.block());
        if self.builder.is_reachable() {
            let mut join = std::mem::replace(
                &mut self.builder.targets[index].join,
                Join::new(&Expect::any()),
            );
            let value = self.arrive(&mut join, operand);
            let target = &mut self.builder.targets[index];
            target.join = join;
            let (level, label) = (target.level, target.label.clone());
            self.jump(
                from,
                level,
                label,
                if value.to_string() == "()" {
                    quote!()
                } else {
                    value
                },
            );
        }
        Operand::unit(span)
    }

    fn break_with(&mut self, index: usize, value: Option<&Expr>, span: Span) -> Operand {
        let expect = self.builder.targets[index].join.expect.clone();
        let operand = value.map_or_else(|| Operand::unit(span), |value| self.expr(value, &expect));
        self.break_to(index, operand)
    }

    pub fn break_expression(&mut self, jump: &syn::ExprBreak) -> Operand {
        match self.find_target(jump.label.as_ref()) {
            Some(index) => self.break_with(index, jump.expr.as_deref(), jump.break_token.span),
            None => self.refuse(jump, "this `break` has no loop or label to leave"),
        }
    }

    pub fn return_expression(&mut self, jump: &syn::ExprReturn) -> Operand {
        self.break_with(
            self.return_target(),
            jump.expr.as_deref(),
            jump.return_token.span,
        )
    }

    pub fn continue_expression(&mut self, jump: &syn::ExprContinue) -> Operand {
        let target = self.find_target(jump.label.as_ref());
        match target
            .filter(|&index| matches!(self.builder.targets[index].kind, TargetKind::Loop { .. }))
        {
            Some(index) => self.continue_to(index, jump.continue_token.span),
            None => self.refuse(jump, "this `continue` has no loop to go on with"),
        }
    }

    pub fn continue_to(&mut self, index: usize, span: Span) -> Operand {
        if let (
            Some(from),
            TargetKind::Loop {
                id,
                iteration,
                continued,
            },
        ) = (self.builder.end(), &mut self.builder.targets[index].kind)
        {
            continued.push(from);
            let (level, label) = (Some(*id), iteration.clone());
            self.jump(from, level, label, TokenStream::new());
        }
        Operand::unit(span)
    }

    /// Records that the variables declared since `first` may borrow `lenders`, from `site` on.
    pub fn lend(
        &mut self,
        first: VariableId,
        site: crate::lower::state::facts::Key,
        lenders: &[VariableId],
    ) {
        for id in self.scopes.declared_since(first) {
            if self.variables[id].ty.may_hold_unique() {
                self.variables[id]
                    .lenders
                    .extend(lenders.iter().map(|&lender| (site, lender)));
            }
        }
    }
}
