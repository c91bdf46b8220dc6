//! `loop`, `while` and `for`.

use std::cell::OnceCell;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, Lifetime, Pat};

use super::edges::{Copies, Interval};
use super::join::{Join, Target, TargetKind};
use crate::ir::{
    Access, BlockId, Direction, End, Header, Input, Limits, Loop, LoopId, Node, Op, Range, Repr,
    Root, Step, Terminator, Ty, ValueId,
};
use crate::lower::Lowerer;
use crate::lower::checks::hiding::Lowered;
use crate::lower::expr::pattern::Scrutinee;
use crate::lower::iter::sources::Before;
use crate::lower::state::facts::Key;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::syntax::{self, bare, last_segment, span_of};
use crate::lower::vocabulary;
use crate::names;

/// What a loop over an iterator does with each item. It also gets the index of the loop's target.
pub type Iteration<'f, 's> = &'f mut dyn FnMut(&mut Lowerer<'s>, Operand, usize);

/// A loop's name and place in the source.
#[derive(Clone)]
pub struct Head {
    pub name: Option<Lifetime>,
    pub span: Span,
    /// For a loop that stands for a chain of methods, the one that is called on its source.
    pub first_method: Option<Ident>,
    pub pulling: Pulling,
    pub copies: Copies,
}

/// How the user's code takes the items, which decides how many a `zip` draws.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pulling {
    ByNext,
    ByFold,
}

impl Head {
    pub fn new(label: Option<&syn::Label>, span: Span) -> Self {
        Self {
            name: label.map(|label| label.name.clone()),
            first_method: None,
            pulling: Pulling::ByNext,
            copies: Copies::One,
            span,
        }
    }

    /// For a loop that stands for the consumer of a chain.
    pub fn of_chain(consumer: &syn::ExprMethodCall) -> Self {
        Self {
            name: None,
            span: consumer.method.span(),
            first_method: Some(consumer.method.clone()),
            copies: Copies::of_chain(consumer),
            pulling: Pulling::ByFold,
        }
    }
}

/// Whether the loop stands for a `fold` of a `zip` whose left side may do something when drawn
/// from.
pub fn folds_a_zip(chain: &Expr, head: &Head) -> bool {
    let zips = |part: &Expr| match part {
        Expr::MethodCall(call) if call.method == "zip" => !only_walks(&call.receiver),
        Expr::Call(call)
            if syntax::callee(call).is_some_and(|path| last_segment(path) == "zip") =>
        {
            !call.args.first().is_some_and(only_walks)
        }
        _ => false,
    };
    head.pulling == Pulling::ByFold && syntax::contains(chain, zips)
}

/// Whether `chain` is spelled as a walk over collections or ranges, with no code of the user's.
fn only_walks(chain: &Expr) -> bool {
    match bare(chain) {
        Expr::Range(_)
        | Expr::Reference(syn::ExprReference {
            mutability: None, ..
        }) => true,
        Expr::MethodCall(call) => match call.method.to_string().as_str() {
            "rev" | "skip" | "take" | "step_by" | "enumerate" | "copied" => {
                only_walks(&call.receiver)
            }
            "zip" => only_walks(&call.receiver) && call.args.iter().all(only_walks),
            name => name != "into_iter" && vocabulary::starts_iteration(name),
        },
        _ => false,
    }
}

impl<'s> Lowerer<'s> {
    /// Lowers a loop. `body` gets its id and the index of its target.
    pub fn build_loop(
        &mut self,
        head: &Head,
        header: Header,
        expect: &Expect,
        body: impl FnOnce(&mut Self, LoopId, usize),
    ) -> Operand {
        let span = head.span;
        let Some(preheader) = self.builder.end() else {
            return Operand::unit(span);
        };
        let (first, outer) = (self.builder.graph.blocks.next_id(), self.builder.level);
        let first_instruction = self.builder.graph.instructions.next_id();
        let id = self.builder.graph.loops.push(Loop {
            preheader,
            first,
            first_instruction,
            end: first,
            ends: Vec::new(),
            has_exit: false,
            range: None,
            span,
        });
        let (label, iteration, index) = (self.label(), self.label(), self.builder.targets.len());
        let kind = TargetKind::Loop {
            id,
            iteration: iteration.clone(),
            continued: Vec::new(),
        };
        self.builder.targets.push(Target {
            kind,
            name: head.name.clone(),
            label: label.clone(),
            join: Join::new(expect),
            level: outer,
        });
        self.builder.level = Some(id);
        self.builder.start(vec![preheader], span);
        self.builder.open_region();
        let moves = self.builder.moves.len();
        self.repeatedly(Key::of_site(span), |this| {
            this.scoped(|this| body(this, id, index))
        });
        if self.builder.graph.loops[id].has_exit {
            self.note_moves_at_exit(moves, first);
        }
        let last = self.builder.end();
        let body = self.builder.close_region(TokenStream::new());
        self.builder.level = outer;

        let Some(Target {
            kind: TargetKind::Loop { mut continued, .. },
            join,
            ..
        }) = self.builder.targets.pop()
        else {
            unreachable!("the loop's target was pushed above");
        };
        continued.extend(last);
        let after = self.builder.graph.blocks.next_id();
        let runs_out = matches!(header, Header::For { .. }).then_some(after);
        let graph = &mut self.builder.graph;
        graph.loops[id].end = after;
        graph.loops[id].ends.extend(&continued);
        graph.blocks[preheader].terminator = Terminator::Enter(id, runs_out);
        continued
            .iter()
            .for_each(|&block| graph.blocks[block].terminator = Terminator::Repeat(id, runs_out));
        let node = Node::Loop {
            id,
            header,
            label,
            body_label: iteration,
            body,
        };
        if runs_out.is_none() {
            return self.resume(join, node, preheader, span);
        }
        let broken: Vec<BlockId> = join.blocks().collect();
        broken.iter().for_each(|&block| {
            self.builder.graph.blocks[block].terminator = Terminator::Goto(after)
        });
        self.builder.node(node);
        self.builder
            .start([vec![preheader], continued, broken].concat(), span);
        Operand::unit(span)
    }

    fn loop_body(&mut self, body: &syn::Block) {
        let result = self.block(body, &Expect::any());
        let tokens = &result.tokens;
        if tokens.to_string() != "()" {
            self.builder.plain(quote!(#tokens;), result.span);
        }
    }

    pub fn endless_loop(&mut self, looping: &syn::ExprLoop, expect: &Expect) -> Operand {
        let head = Head::new(looping.label.as_ref(), looping.loop_token.span);
        self.enter_site(Key::of_site(head.span));
        self.build_loop(&head, Header::Forever, expect, |this, _, _| {
            this.loop_body(&looping.body)
        })
    }

    pub fn while_loop(&mut self, looping: &syn::ExprWhile) -> Operand {
        if let Some(result) = self.counting_loop(looping) {
            return result;
        }
        let head = Head::new(looping.label.as_ref(), looping.while_token.span);
        self.enter_site(Key::of_site(head.span));
        self.build_loop(&head, Header::Forever, &Expect::any(), |this, _, target| {
            let mut iteration = |this: &mut Self| {
                this.loop_body(&looping.body);
                this.continue_to(target, head.span)
            };
            this.conditional(
                &looping.cond,
                &Expect::any(),
                head.span,
                &mut iteration,
                &mut |this| this.break_to(target, Operand::unit(head.span)),
            );
        })
    }

    pub fn for_loop(&mut self, expr: &Expr, looping: &syn::ExprForLoop) -> Operand {
        if let Some(result) = self.checkpointed_loop(looping) {
            return result;
        }
        let span = looping.for_token.span;
        if self.unrolled(looping).is_some() {
            return Operand::unit(span);
        }
        self.enter_site(Key::of_site(span));
        self.in_scope(&Expect::any(), span, |this| {
            this.versioned(expr, None, span, &mut |this, expr| match expr {
                Expr::ForLoop(looping) => this.iterate_for(looping),
                _ => unreachable!("only names are rewritten"),
            });
            Operand::unit(span)
        })
    }

    fn iterate_for(&mut self, looping: &syn::ExprForLoop) {
        let head = Head {
            copies: Copies::of_body(&looping.body),
            ..Head::new(looping.label.as_ref(), looping.for_token.span)
        };
        let (site, lenders) = (Key::of_site(head.span), self.lenders(&looping.expr));
        let rewritten = OnceCell::new();
        self.iterate_chain(
            &looping.expr,
            &head,
            &mut |this, iterations| {
                _ = rewritten.set(this.push_by_index(&looping.body, iterations))
            },
            &mut |this, item, _| {
                this.bind_item(&looping.pat, item, site, &lenders);
                match rewritten.get().and_then(Option::as_deref) {
                    Some(Expr::Block(body)) => this.loop_body(&body.block),
                    _ => this.loop_body(&looping.body),
                }
            },
        );
    }

    /// A loop over a range or its `rev()`, whose counter can be found
    /// again.
    pub fn iterate_range(
        &mut self,
        iterator: &Expr,
        head: &Head,
        before: Before<'_, 's>,
        iteration: Iteration<'_, 's>,
    ) -> Option<()> {
        let (range, direction) = match bare(iterator) {
            Expr::MethodCall(call) if call.method == "rev" => {
                (bare(&call.receiver), Direction::Down)
            }
            other => (other, Direction::Up),
        };
        let Expr::Range(range) = range else {
            return None;
        };
        if direction == Direction::Down && range.end.is_none() {
            return None;
        }
        let exprs: Vec<&Expr> = std::iter::once(range.start.as_deref()?)
            .chain(range.end.as_deref())
            .collect();
        let mut ends = self.operands(&exprs, |_| Expect::of(Ty::Int));
        for end in &mut ends {
            end.value = Some(self.primitive(end));
        }
        let whole = Interval {
            start: ends.remove(0),
            end: ends.pop(),
            limits: match range.limits {
                syn::RangeLimits::HalfOpen(_) => Limits::HalfOpen,
                syn::RangeLimits::Closed(_) => Limits::Closed,
            },
        };
        let mut axis = None;
        if let (Some(length), Direction::Up) = (whole.length(head.span), direction) {
            before(self, &length);
            axis = self.axis(range, head.span);
        }
        match axis {
            Some(axis) => self.split_at_edges(axis, &whole, head.copies, &mut |this, piece| {
                this.count(piece, direction, head, &mut |this, counter, target| {
                    this.enter_iteration(&counter, piece);
                    iteration(this, counter, target);
                });
            }),
            None => self.count(&whole, direction, head, iteration),
        }
        Some(())
    }

    fn count(
        &mut self,
        over: &Interval,
        direction: Direction,
        head: &Head,
        iteration: Iteration<'_, 's>,
    ) {
        let (start, end) = (&over.start.tokens, over.end.as_ref().map(|end| &end.tokens));
        let mut iterator = match over.limits {
            Limits::HalfOpen => quote!(#start..#end),
            Limits::Closed => quote!(#start..=#end),
        };
        if direction == Direction::Down {
            iterator = quote!(::core::iter::Iterator::rev(#iterator));
        }
        let name = self.temporary(head.span).into_token_stream();
        let header = Header::For {
            pattern: name.clone(),
            iterator,
        };
        let start = over.start.value.expect("it is a primitive");
        let end = (over.end.as_ref().and_then(|end| end.value), over.limits);
        self.build_loop(head, header, &Expect::any(), |this, id, target| {
            let counter = this.counter(id, &name, start, end, direction);
            iteration(this, counter, target);
        });
    }

    /// The counter of a loop, which the user's code has as `name`.
    pub fn counter(
        &mut self,
        id: LoopId,
        name: &TokenStream,
        start: ValueId,
        (end, limits): (Option<ValueId>, Limits),
        direction: Direction,
    ) -> Operand {
        let span = self.builder.graph.loops[id].span;
        let counter = self.builder.define(
            Op::Counter(id),
            (Repr::Constant, Ty::Int),
            quote!(),
            name.clone(),
            span,
        );
        self.builder.graph.loops[id].range = Some(Range {
            counter,
            start,
            end,
            limits,
            direction,
        });
        Operand {
            value: Some(counter),
            ..Operand::constant(name.clone(), Ty::Int, span)
        }
    }

    /// A loop over any iterator: as it is if it is a constant, and otherwise as a stream.
    pub fn iterate_any(&mut self, iterator: &Expr, head: &Head, iteration: Iteration<'_, 's>) {
        let (ty, span) = (self.item_type(iterator), span_of(iterator));
        let operand = if self.must_take_apart(iterator) {
            self.expr(iterator, &Expect::any())
        } else {
            self.note_changes_by(iterator);
            Operand::constant(quote!((#iterator)), Ty::Unknown, span)
        };
        let mut operand = self.confirmed_iterator(operand, head);
        let name = self.temporary(span);
        let item = Operand::constant(name.to_token_stream(), ty, span);
        let input = self.input(&operand);
        let is_folded = folds_a_zip(iterator, head);
        if input == Input::Inert {
            if is_folded {
                let tokens = &operand.tokens;
                operand.tokens = quote!(__rt::Folded::new(#tokens));
            }
            let header = Header::For {
                pattern: quote!(mut #name),
                iterator: operand.tokens,
            };
            self.build_loop(head, header, &Expect::any(), |this, _, target| {
                iteration(this, item, target)
            });
            return;
        }
        // The iterator dies with the loop, ahead of the temporaries that it borrows.
        self.in_scope(&Expect::any(), span, |this| {
            let stream = this.open_stream(operand.tokens, input, span);
            if is_folded {
                let code = quote!(let mut #stream = __rt::Stream(__rt::Folded::new(#stream.0)););
                this.builder.plain(code, span);
            }
            this.drain_stream(stream, item, head, iteration);
            Operand::unit(span)
        });
    }

    fn open_stream(&mut self, iterator: TokenStream, input: Input, span: Span) -> TokenStream {
        let stream = self.temporary(span).into_token_stream();
        self.builder.define(
            Op::IntoStream(iterator, input),
            (Repr::Constant, Ty::Unknown),
            quote!(),
            stream.clone(),
            span,
        );
        stream
    }

    /// Lowers a loop that gives each item of `stream` the name in `item`.
    fn drain_stream(
        &mut self,
        stream: TokenStream,
        item: Operand,
        head: &Head,
        iteration: Iteration<'_, 's>,
    ) {
        let (name, span) = (item.tokens.clone(), item.span);
        self.build_loop(head, Header::Forever, &Expect::any(), |this, _, target| {
            let next = this.traced(Op::Advance(stream), Ty::Unknown, &Expect::any(), span);
            let patterns: [Pat; 2] = [
                syn::parse_quote!(::core::option::Option::Some(mut #name)),
                syn::parse_quote!(_),
            ];
            let scrutinee = Scrutinee::constant(next.tokens.clone(), Ty::Unknown);
            this.switch_on(
                &scrutinee,
                &[(&patterns[0], None), (&patterns[1], None)],
                &Expect::any(),
                span,
                &mut |this, arm, _| {
                    if arm == 1 {
                        return this.break_to(target, Operand::unit(span));
                    }
                    let steps = vec![Step::Field(
                        names::key("Some"),
                        proc_macro2::Literal::u64_unsuffixed(0),
                    )];
                    let access = Access {
                        root: Root::Held(this.input(&next)),
                        steps,
                    };
                    let shadow = this.shadow(Op::Access(access, End::Read), item.ty.clone(), span);
                    let item = this.with_shadow(item.clone(), shadow);
                    iteration(this, item, target);
                    this.continue_to(target, span)
                },
            );
        });
    }

    /// The source of a chain, which only the name of its method has shown to be an iterator.
    fn confirmed_iterator(&mut self, source: Operand, head: &Head) -> Operand {
        let Some(method) = &head.first_method else {
            return source;
        };
        let is_name = source
            .tokens
            .clone()
            .into_iter()
            .all(|token| matches!(token, TokenTree::Ident(_)));
        let here = Span::call_site().located_at(source.span);
        let (runtime, tokens) = (names::runtime(here), &source.tokens);
        if !is_name {
            let tokens = quote_spanned!(here=> #runtime::iterator(#tokens));
            return Operand { tokens, ..source };
        }
        self.check_only(&quote_spanned!(here=> #runtime::iterator(#tokens);), here);
        self.guard_against_inherent(method, tokens, Lowered::AsLoop);
        source
    }

    /// What the macro knows of the items of `iterator`.
    pub fn item_type(&mut self, iterator: &Expr) -> Ty {
        let Expr::MethodCall(call) = bare(iterator) else {
            return match (bare(iterator), self.type_of_place(iterator)) {
                (Expr::Range(_), _) => Ty::Int,
                (_, Ty::Shared(sequence)) => sequence
                    .element()
                    .map_or(Ty::Unknown, |element| element.clone().shared()),
                (_, Ty::Unique(sequence)) => sequence
                    .element()
                    .map_or(Ty::Unknown, |element| element.clone().unique()),
                (_, sequence) => sequence.element().cloned().unwrap_or(Ty::Unknown),
            };
        };
        let element = self.type_of_place(&call.receiver).element().cloned();
        let continues = self.is_iterator(&call.receiver);
        match (call.method.to_string().as_str(), element, call.args.first()) {
            ("iter", Some(element), _) => element.shared(),
            ("iter_mut", Some(element), _) => element.unique(),
            ("windows" | "chunks" | "chunks_exact" | "chunk_by" | "rchunks", Some(element), _) => {
                Ty::Slice(Box::new(element)).shared()
            }
            ("enumerate", ..) => Ty::Tuple(vec![Ty::Int, self.item_type(&call.receiver)]),
            ("zip", _, Some(other)) if continues => {
                Ty::Tuple(vec![self.item_type(&call.receiver), self.item_type(other)])
            }
            ("into_iter", Some(_), _) => self.item_type(&call.receiver),
            (
                "rev" | "skip" | "take" | "step_by" | "filter" | "chain" | "take_while"
                | "skip_while",
                ..,
            ) if continues => self.item_type(&call.receiver),
            ("copied" | "cloned", ..) if continues => match self.item_type(&call.receiver) {
                Ty::Shared(inner) => *inner,
                _ => Ty::Unknown,
            },
            _ => match self.type_of(iterator) {
                Ty::Vec(element) | Ty::Array(element) => *element,
                _ => Ty::Unknown,
            },
        }
    }
}
