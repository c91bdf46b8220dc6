//! The account of a function that `explain()` returns.

use proc_macro2::{Span, TokenStream};
use quote::quote;

use crate::derivative::{Derivative, Local, OfLoop, Statement};
use crate::ir::{BlockId, Graph, Input, Kind, Op, Repr, Ty};

const FALLBACK: &str = "only if the loop's values turn out not to be floats";

#[derive(Default)]
struct Account {
    decisions: Vec<TokenStream>,
    saved: Vec<TokenStream>,
}

pub fn explanation(function: &Derivative) -> TokenStream {
    let mut account = Account::default();
    account.add(function, 0, None);
    let (runtime, Account { decisions, saved }) =
        (crate::names::runtime(Span::call_site()), account);
    let (graph, blocks) = (function.graph.to_string(), function.graph.blocks.len());
    quote!({
        use #runtime::saved;
        #runtime::explanation(
            #graph,
            #blocks,
            const { &[#(#decisions),*] },
            const { &[#(#saved),*] },
        )
    })
}

fn item(text: &str, span: Span, depth: usize, reason: &str) -> TokenStream {
    let line = u32::try_from(crate::names::line_of(span)).unwrap_or(0);
    quote!(saved(#text, #line, #depth, #reason))
}

impl Account {
    /// A closure may run any number of times, so it counts as one more loop. `outer_reason` stands
    /// for all of its own.
    fn add(&mut self, function: &Derivative, outer_depth: usize, outer_reason: Option<&str>) {
        let graph = &function.graph;
        let first_reason = |block: BlockId| {
            let is_fallback = graph.fallbacks.iter().any(|it| it.contains(&block));
            is_fallback.then_some(FALLBACK).or(outer_reason)
        };
        let depth = |block: BlockId| outer_depth + graph.loops_around(block).count();
        let pushed = function.steps.iter().flat_map(|found| &found.1.forward);
        let pushed = pushed.filter_map(|statement| match statement {
            Statement::Push(pullback) => Some(pullback),
            _ => None,
        });
        let saved = function.saved.iter().flat_map(|found| found.1);
        let mut locals: Vec<Local> = saved.chain(pushed).copied().collect();
        locals.sort_unstable();
        for local in locals {
            let (depth, first_reason) = (depth(local.home(graph)), first_reason(local.home(graph)));
            if let Local::Ran(block) = local {
                let span = graph.blocks[block].span;
                let text = format!("{block}, after {}", span.source_text().unwrap_or_default());
                let reason = match depth {
                    0 => "remembered in a local",
                    _ => "the branch cannot be decided again from what the reverse pass has",
                };
                self.decisions
                    .push(item(&text, span, depth, first_reason.unwrap_or(reason)));
            } else if let Some((text, span, reason)) = describe(graph, local) {
                self.saved
                    .push(item(&text, span, depth, first_reason.unwrap_or(reason)));
            }
        }
        for (&id, closure) in function.inner.iter() {
            let block = graph.instructions[id].block;
            self.add(closure, depth(block) + 1, first_reason(block));
        }
    }
}

/// `None` for what takes no room, or is only an address.
fn describe(graph: &Graph, local: Local) -> Option<(String, Span, &'static str)> {
    match local {
        Local::Value(value) => {
            let (repr, span) = (graph.values[value].repr, graph.values[value].span);
            let reason = match repr {
                Repr::Handle | Repr::Slot if graph.blocks[local.home(graph)].level.is_none() => {
                    return None;
                }
                Repr::Shadow => return None,
                _ if matches!(graph.values[value].ty, Ty::Array(_)) => {
                    "the reverse loop reads it again, from a copy"
                }
                Repr::Handle | Repr::Slot => "where its adjoints lie changes in each iteration",
                _ if graph.values[value].ty.is_float() => "a partial derivative needs it",
                _ => "it says which adjoint to add to, or how often",
            };
            Some((spelling(graph, value), span, reason))
        }
        Local::Partial(id, _) => {
            let instruction = &graph.instructions[id];
            Some((
                format!("slope of {}", spelling(graph, instruction.result?)),
                instruction.span,
                "computing it again would cost more",
            ))
        }
        Local::Address(id) if local.level(graph).is_some() => {
            let span = graph.instructions[id].span;
            let text = format!("the adjoint in {}", span.source_text().unwrap_or_default());
            Some((
                text,
                span,
                "where its adjoints lie changes in each iteration",
            ))
        }
        Local::Pullback(id) => {
            let instruction = &graph.instructions[id];
            let is_trivial = |input: &Input| {
                input.value().is_some_and(|value| {
                    graph.values[value].repr == Repr::Number || !graph.values[value].ty.is_opaque()
                })
            };
            let reason = match &instruction.op {
                Op::Convert(input)
                    if is_trivial(input) || graph.exit.map(|exit| exit.0) == instruction.result =>
                {
                    return None;
                }
                Op::Recast(..) => return None,
                Op::Call(_) => "the pullback of a call, which holds whatever the callee saves",
                Op::Operate { .. } => {
                    "the pullback of an operator whose types the macro cannot see"
                }
                _ => "the way back to a place whose type the macro cannot see",
            };
            Some((
                instruction.span.source_text().unwrap_or_default(),
                instruction.span,
                reason,
            ))
        }
        Local::Loop(id, OfLoop::Count) => {
            let reason = "it does not follow from a range";
            Some(("iterations".into(), graph.loops[id].span, reason))
        }
        Local::Slice(_, load, _) => {
            let (handle, _) = graph.instructions[load].op.element()?;
            let text = format!("{}[..]", graph.sequence(handle)?.place);
            let reason = "the reverse loop reads it again: by pointer if it is an argument of \
                          the entry point, and else from a copy";
            Some((text, graph.values[handle].span, reason))
        }
        _ => None,
    }
}

/// The value as the user might write it, two operations deep.
fn spelling(graph: &Graph, value: crate::ir::ValueId) -> String {
    fn spell(graph: &Graph, value: crate::ir::ValueId, depth: usize) -> String {
        let inner = |operand| {
            if depth == 0 {
                "..".into()
            } else {
                spell(graph, operand, depth - 1)
            }
        };
        match (
            &graph.values[value].kind,
            graph.definition(value).map(|definition| &definition.op),
        ) {
            (Kind::Literal(tokens), _) => tokens.to_string(),
            (_, Some(Op::Read { expression, .. })) => expression.to_string().replace(' ', ""),
            (_, Some(Op::Merge { .. })) => "the value of a branch or a cast".into(),
            (_, Some(Op::Handle(sequence))) => sequence.place.to_string().replace(' ', ""),
            (_, Some(Op::LoadElement { handle, .. })) => {
                format!("{}[..]", spell(graph, *handle, 0))
            }
            (_, Some(Op::LoadEntry { entry, .. })) => {
                format!("{}[..]", entry.place).replace(' ', "")
            }
            (_, Some(Op::Rule(name, operands, _))) => format!(
                "{name}({})",
                operands
                    .iter()
                    .map(|&operand| inner(operand))
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
            (_, Some(Op::Arithmetic(_, operands) | Op::Pure(_, operands)))
                if operands.len() == 2 =>
            {
                let text = format!(
                    "{} {} {}",
                    inner(operands[0]),
                    graph.values[value].span.source_text().unwrap_or_default(),
                    inner(operands[1])
                );
                if depth < 2 { format!("({text})") } else { text }
            }
            _ => graph.values[value]
                .span
                .source_text()
                .unwrap_or_else(|| value.to_string()),
        }
    }
    spell(graph, value, 2)
}
