//! The forward pass's control flow.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

use super::Emitter;
use super::names::spelled;
use super::record::Owner;
use crate::analysis::plan::Datum;
use crate::ir::{BlockId, Jump, Kind, Node, Region, Repr};

impl Emitter<'_> {
    /// Names the parameters' shadows, and makes the slots of the variables that live in the arena.
    pub(super) fn parameters(&mut self) -> TokenStream {
        let (graph, cx, shadows) = (self.graph, self.cx(), self.local("shadows".into()));
        let names: Vec<_> = graph
            .parameters
            .iter()
            .map(|parameter| self.local(format!("s{}", parameter.0)))
            .collect();
        let mut code = quote!(let (#(#names,)*) = #shadows;);
        for (id, value) in graph.values.iter() {
            self.span = value.span;
            code.extend(match (&value.kind, value.repr) {
                (Kind::Parameter, Repr::Shadow) => {
                    let (lane, name) = (self.lane(id), self.name(id));
                    quote_spanned!(self.here()=> #lane.tie(#name);)
                }
                (Kind::Assigned, Repr::Slot) if self.is_settled(id) => {
                    let (lane, name) = (self.lane(id), self.target(Datum::Value(id)));
                    quote_spanned!(self.here()=> #name = __rt::fresh_slot(#lane, &#cx);)
                }
                (Kind::Captured(outer), _) => {
                    let outer = Ident::new(
                        &spelled(&format!("s{}", outer.0), graph.depth - 1),
                        Span::mixed_site(),
                    );
                    let (lane, name) = (self.lane(id), self.target(Datum::Value(id)));
                    quote!(#name = __rt::slot_of(#lane, #outer);)
                }
                _ => TokenStream::new(),
            });
        }
        code
    }

    /// Whether any code gives the slot a type; that of unreachable code has none.
    fn is_settled(&self, slot: crate::ir::ValueId) -> bool {
        self.graph
            .instructions
            .iter()
            .any(|(_, instruction)| instruction.result == Some(slot))
    }

    pub(super) fn nodes(&mut self, nodes: &[Node]) -> TokenStream {
        let stretch = |nodes: &[Node]| {
            let code = self.statements(nodes);
            let locals = match nodes.last() {
                Some(&Node::Leave(block)) => self.deferred(Owner::Block(block)),
                _ => None,
            };
            quote!(#locals #code)
        };
        nodes
            .split_inclusive(|node| matches!(node, Node::Leave(_)))
            .map(stretch)
            .collect()
    }

    fn statements(&mut self, nodes: &[Node]) -> TokenStream {
        let statement = |node| match node {
            &Node::Instruction(id) => self.instruction(id),
            &Node::Leave(block) => self.leave(block),
            Node::Let(binding, inner) => {
                let (before, value) = self.expression(inner);
                quote!(#before let #binding = #value;)
            }
            Node::LetElse(statement, otherwise) => {
                let otherwise = self.region(otherwise);
                quote!(#statement else #otherwise;)
            }
            Node::Jump(jump) => self.jump(jump),
            other => {
                let (before, value) = self.expression(other);
                quote!(#before #value;)
            }
        };
        nodes.iter().map(statement).collect()
    }

    pub(super) fn region(&mut self, region: &Region) -> TokenStream {
        let (nodes, tail) = (self.nodes(&region.nodes), &region.tail);
        quote!({ #nodes #tail })
    }

    /// A node that has a value, and the statements that come before it.
    fn expression(&mut self, node: &Node) -> (TokenStream, TokenStream) {
        let value = match node {
            Node::Scope(label, body) => {
                let (label, body) = (label.iter(), self.region(body));
                quote!(#(#label:)* #body)
            }
            Node::If(condition, yes, no) => {
                let (yes, no) = (self.region(yes), self.region(no));
                quote!(if #condition #yes else #no)
            }
            Node::Match(scrutinee, arms) => {
                let arms: Vec<_> = arms
                    .iter()
                    .map(|arm| {
                        let (pattern, guard) = (
                            &arm.pattern,
                            arm.guard
                                .as_ref()
                                .map(|guard| self.region(guard))
                                .into_iter(),
                        );
                        let body = self.region(&arm.body);
                        quote!(#pattern #(if #guard)* => #body)
                    })
                    .collect();
                quote!(match #scrutinee { #(#arms)* })
            }
            Node::Loop {
                id,
                header,
                label,
                turn,
                body,
            } => return self.forward_loop(*id, header, [label, turn], body),
            _ => unreachable!("only blocks, branches and loops have values"),
        };
        (TokenStream::new(), value)
    }

    fn leave(&mut self, block: BlockId) -> TokenStream {
        let hoisted = self.graph.blocks[block]
            .instructions
            .iter()
            .filter(|id| self.plan.hoisted.contains(id));
        let mut code: TokenStream = hoisted.map(|&id| self.hoisted(id)).collect();
        code.extend(self.remember(block));
        code
    }

    fn jump(&mut self, jump: &Jump) -> TokenStream {
        let Jump {
            from,
            leaves,
            label,
            value,
        } = jump;
        let ends: TokenStream = leaves
            .iter()
            .map(|&id| self.leave_loop(id, *from))
            .collect();
        quote!(#ends break #label #value;)
    }
}
