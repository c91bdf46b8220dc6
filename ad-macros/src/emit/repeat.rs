//! Getting at values in the reverse pass: from a record, or by computing them again.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;

use super::Emitter;
use super::instruction::rule_of;
use crate::analysis::plan::{Datum, Visit};
use crate::analysis::saved::{home, repetition_reads};
use crate::ir::{Arithmetic, BlockId, Kind, LoopId, Op, Pure, Terminator, ValueId};

/// The pass that code is emitted for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Side {
    /// Every value from before is still at hand.
    Forward,
    #[default]
    Reverse,
}

/// Statements that bring data into scope, each once.
#[derive(Default)]
pub struct Prelude {
    pub code: TokenStream,
    blocks: HashSet<BlockId>,
    values: HashSet<ValueId>,
    /// Set to find the values of a loop's first turn, whether or not they are saved.
    pub first_turn_of: Option<LoopId>,
    pub side: Side,
}

impl Prelude {
    pub fn first_turn(id: LoopId, side: Side) -> Self {
        Self {
            first_turn_of: Some(id),
            side,
            ..Self::default()
        }
    }
}

impl Emitter<'_> {
    pub(super) fn fetch(&mut self, prelude: &mut Prelude, datum: Datum) {
        let block = home(self.graph, datum);
        let is_in_first_turn = prelude
            .first_turn_of
            .is_some_and(|id| self.graph.loops[id].contains(block));
        let is_ahead = prelude
            .first_turn_of
            .is_some_and(|id| block >= self.graph.loops[id].first);
        match datum {
            Datum::Value(value)
                if matches!(self.graph.values[value].kind, Kind::Literal(_))
                    && (self.plan.repeated[value]
                        || is_in_first_turn
                        || prelude.side == Side::Forward) =>
            {
                if let (Kind::Literal(tokens), false) =
                    (&self.graph.values[value].kind, self.plan.repeated[value])
                {
                    let (name, copy) = (self.name(value), self.copy_of(value, tokens));
                    prelude.code.extend(quote!(let #name = #copy;));
                }
            }
            _ if prelude.side == Side::Forward && !is_ahead => {}
            Datum::Value(value) if self.plan.repeated[value] || is_in_first_turn => {
                match &mut self.reversing {
                    Some((id, invariants)) if !self.graph.loops[*id].contains(block) => {
                        invariants.push(value)
                    }
                    _ => self.repeat(prelude, value),
                }
            }
            _ if prelude.blocks.insert(block) => prelude.code.extend(self.recall(block)),
            _ => {}
        }
    }

    /// Emits the body of a reverse loop. Returns first the code that computes, once, what the body
    /// needs again from outside the loop: LLVM cannot move a load past the writes to adjoints.
    pub(super) fn with_invariants(
        &mut self,
        id: LoopId,
        body: impl FnOnce(&mut Self) -> TokenStream,
    ) -> (TokenStream, TokenStream) {
        let outer = self.reversing.replace((id, Vec::new()));
        let body = body(self);
        let wanted = std::mem::replace(&mut self.reversing, outer);
        let mut prelude = Prelude::default();
        for value in wanted.into_iter().flat_map(|wanted| wanted.1) {
            self.fetch(&mut prelude, Datum::Value(value));
        }
        (prelude.code, body)
    }

    fn repeat(&mut self, prelude: &mut Prelude, value: ValueId) {
        if !prelude.values.insert(value) {
            return;
        }
        let Kind::Defined(id) = self.graph.values[value].kind else {
            unreachable!("only instructions are repeated")
        };
        let op = &self.graph.instructions[id].op;
        if !matches!(op, Op::Merge { .. }) {
            repetition_reads(self.graph, value)
                .into_iter()
                .for_each(|operand| self.fetch(prelude, Datum::Value(operand)));
        }
        let position = |of: LoopId| {
            if prelude.first_turn_of == Some(of) {
                quote!(0)
            } else {
                self.position(of)
            }
        };
        let expression = match op {
            Op::Counter(of) => {
                let (start, position) = (
                    self.operand(self.graph.loops[*of].range.expect("it has a counter").start),
                    position(*of),
                );
                let lane = self.lane(value);
                quote!(__rt::Counter::ahead(#lane.tie(#start), #position))
            }
            Op::Induction {
                of,
                initial,
                offset,
                ranges,
            } => {
                let (initial, position, offset) =
                    (self.operand(*initial), position(*of), usize::from(*offset));
                let lengths: Vec<_> = ranges.iter().map(|range| self.length(range)).collect();
                let lane = self.lane(value);
                quote!(__rt::Counter::ahead(#lane.tie(#initial), (#position + #offset) #(* #lengths)*))
            }
            Op::Pure(pure, operands) => {
                let plain = |&operand: &ValueId| {
                    let tokens = self.operand(operand);
                    if self.graph.values[operand].ty.is_float() {
                        quote!(__rt::Number::value(#tokens))
                    } else {
                        tokens
                    }
                };
                let operands: Vec<_> = operands.iter().map(plain).collect();
                let expression = pure.apply(&operands.iter().collect::<Vec<_>>());
                if matches!(pure, Pure::Cast(_)) {
                    self.copy_of(value, &quote!((#expression)))
                } else {
                    expression
                }
            }
            Op::Arithmetic(kind, operands) => {
                let operands: Vec<_> = operands
                    .iter()
                    .map(|&operand| self.number(operand))
                    .collect();
                let rule = rule_of(*kind);
                match (kind, &operands[..]) {
                    (Arithmetic::Add, [left, right]) => quote!(#left + #right),
                    (Arithmetic::Sub, [left, right]) => quote!(#left - #right),
                    (Arithmetic::Mul, [left, right]) => quote!(#left * #right),
                    _ => quote!(__rt::apply(__rt::rule::#rule, [#(#operands),*])),
                }
            }
            Op::Rule(rule, operands, _) => {
                let operands = operands.iter().map(|&operand| self.number(operand));
                quote!(__rt::apply(__rt::rule::#rule, [#(#operands),*]))
            }
            Op::Copy(source) => self.operand(*source),
            &Op::LoadElement { index, .. } => match self.plan.window_of(self.graph, id) {
                Some((of, window, offset)) => {
                    let (values, position) = (self.window('x', of, window), self.position(of));
                    quote!(#values[#position + #offset])
                }
                None => {
                    self.fetch(prelude, Datum::Value(index));
                    let span = self
                        .plan
                        .span_of(id)
                        .expect("a repeated load is in a window or a span");
                    let values = self.read_span(span, &self.operand(index));
                    quote!(#values[0])
                }
            },
            Op::Merge { choices, .. } => {
                let first = self.evaluated(choices[0].1);
                choices[1..]
                    .iter()
                    .fold(first, |otherwise, &(block, choice)| {
                        let (ran, choice) = (self.condition(block), self.evaluated(choice));
                        quote!(if #ran { #choice } else { #otherwise })
                    })
            }
            _ => unreachable!("no pass repeats this"),
        };
        let name = self.name(value);
        prelude.code.extend(quote!(let #name = #expression;));
    }

    /// A value as an expression of its own, for a place that is reached only if it was computed.
    fn evaluated(&mut self, value: ValueId) -> TokenStream {
        let mut prelude = Prelude::default();
        self.fetch(&mut prelude, Datum::Value(value));
        let (code, operand) = (prelude.code, self.operand(value));
        if code.is_empty() {
            operand
        } else {
            quote!({ #code #operand })
        }
    }

    /// Whether `block` ran, once [`decisions`](Self::decisions) are in scope.
    pub(super) fn condition(&self, block: BlockId) -> TokenStream {
        match self.plan.visits[block] {
            Visit::Always => quote!(true),
            Visit::Like(other) => self.condition(other),
            _ => quote::ToTokens::into_token_stream(self.flag(block)),
        }
    }

    /// Works out which of a level's blocks ran, where no flag was recorded.
    pub(super) fn decisions(&mut self, level: Option<LoopId>) -> TokenStream {
        let mut code = TokenStream::new();
        for block in self
            .blocks_of(level)
            .into_iter()
            .filter(|block| self.plan.needs.asked.contains(block))
        {
            let ran = match &self.plan.visits[block] {
                Visit::Otherwise { branch, others } => {
                    let (branch, others) = (
                        self.condition(*branch),
                        others.iter().map(|&other| self.condition(other)),
                    );
                    quote!(#branch #(&& !#others)*)
                }
                Visit::Decided => {
                    let edges: Vec<_> = self.graph.blocks[block]
                        .predecessors
                        .iter()
                        .map(|&from| self.edge(from, block))
                        .collect();
                    quote!(#((#edges))||*)
                }
                _ => continue,
            };
            let flag = self.flag(block);
            code.extend(quote!(let #flag = #ran;));
        }
        code
    }

    fn edge(&mut self, from: BlockId, to: BlockId) -> TokenStream {
        let ran = self.condition(from);
        match self.graph.blocks[from].terminator {
            Terminator::Branch(condition, [yes, _]) => {
                let (condition, negation) =
                    (self.evaluated(condition), (yes != to).then(|| quote!(!)));
                quote!(#ran && #negation #condition)
            }
            _ => ran,
        }
    }
}
