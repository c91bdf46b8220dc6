//! `if`, `match`, `let`-`else`, `&&`, `||` and `?`.

use proc_macro2::Span;
use quote::{ToTokens, quote, quote_spanned};
use syn::{BinOp, Expr, Pat};

use super::join::{Join, Target, TargetKind};
use crate::ir::{Arm, BlockId, End, Node, Op, Step, Terminator, Ty, Variant};
use crate::lower::Lowerer;
use crate::lower::expr::alternatives::{Split, alternatives};
use crate::lower::expr::pattern::Scrutinee;
use crate::lower::expr::temporaries::{has_inner_call, leaves_temporaries};
use crate::lower::state::facts::Key;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::syntax::{self, bare, span_of};
use crate::names;

/// The links of `a && let p = b && c`.
fn links(condition: &Expr) -> Vec<&Expr> {
    match condition {
        Expr::Binary(binary) if matches!(binary.op, BinOp::And(_)) => {
            [links(&binary.left), links(&binary.right)].concat()
        }
        Expr::Group(group) => links(&group.expr),
        link => vec![link],
    }
}

/// Whether some arm of a branch gives `&mut place`.
fn ends_in_borrow(expr: &Expr) -> bool {
    let in_tail = |block: &syn::Block| syntax::tail(block).is_some_and(ends_in_borrow);
    match bare(expr) {
        Expr::Reference(reference) => reference.mutability.is_some(),
        Expr::Block(block) => in_tail(&block.block),
        Expr::If(branch) => {
            in_tail(&branch.then_branch)
                || branch
                    .else_branch
                    .iter()
                    .any(|other| ends_in_borrow(&other.1))
        }
        Expr::Match(branch) => branch.arms.iter().any(|arm| ends_in_borrow(&arm.body)),
        _ => false,
    }
}

type Body<'f, 's> = &'f mut dyn FnMut(&mut Lowerer<'s>) -> Operand;

impl<'s> Lowerer<'s> {
    /// Lowers an `if` or a `match`. If it may give a `&mut` to an active variable, the others that
    /// it may borrow become active too, since all must have the same kind of shadow.
    pub fn choice(&mut self, expr: &Expr, lower: impl FnOnce(&mut Self) -> Operand) -> Operand {
        let site = Key::of_site(span_of(expr));
        self.enter_site(site);
        let chosen = lower(self);
        if (matches!(chosen.ty, Ty::Unique(_)) || ends_in_borrow(expr)) && self.is_active(&chosen) {
            for id in self.lenders(expr) {
                self.facts.learn_active_from(site, self.variables[id].key);
                self.activate_through(id);
            }
        }
        chosen
    }

    pub fn if_expression(&mut self, branch: &syn::ExprIf, expect: &Expect) -> Operand {
        let span = branch.if_token.span;
        let mut yes = |this: &mut Self| this.block(&branch.then_branch, expect);
        let mut no = |this: &mut Self| match &branch.else_branch {
            Some((_, otherwise)) => match &**otherwise {
                Expr::Block(block) => this.block(&block.block, expect),
                other => this.expr(other, expect),
            },
            None => Operand::unit(span),
        };
        self.conditional(&branch.cond, expect, span, &mut yes, &mut no)
    }

    /// `if condition { yes } else { no }`, where the condition may hold `let`s.
    pub fn conditional(
        &mut self,
        condition: &Expr,
        expect: &Expect,
        span: Span,
        yes: Body<'_, 's>,
        no: Body<'_, 's>,
    ) -> Operand {
        let links = links(condition);
        // The temporaries of an `if let` die before its `else`.
        let has_temporary = |value| {
            leaves_temporaries(value) || (self.must_take_apart(value) && has_inner_call(value))
        };
        let outlives = matches!(condition, Expr::Let(binding) if has_temporary(&binding.expr));
        let is_chain = links.len() > 1 && links.iter().any(|link| matches!(link, Expr::Let(_)));
        if !is_chain && !outlives {
            return self.link(condition, expect, yes, no);
        }
        // `no` is written once, after all the links, and `yes` jumps over it.
        let target = Target {
            kind: TargetKind::Block,
            name: None,
            label: self.label(),
            join: Join::new(expect),
            level: None,
        };
        let index = self.builder.targets.len();
        self.breakable(target, span, |this| {
            this.in_scope(&Expect::any(), span, |this| {
                this.chain(&links, &mut |this: &mut Self| {
                    let result = yes(this);
                    this.break_to(index, result)
                })
            });
            no(this)
        })
    }

    fn chain(&mut self, links: &[&Expr], all_hold: Body<'_, 's>) -> Operand {
        match links.split_first() {
            None => all_hold(self),
            Some((first, rest)) => {
                let span = span_of(first);
                self.link(
                    first,
                    &Expect::any(),
                    &mut |this| this.chain(rest, all_hold),
                    &mut |_| Operand::unit(span),
                )
            }
        }
    }

    fn link(
        &mut self,
        condition: &Expr,
        expect: &Expect,
        yes: Body<'_, 's>,
        no: Body<'_, 's>,
    ) -> Operand {
        if let Expr::Let(binding) = bare(condition) {
            let arms = [(&*binding.pat, None), (&syn::parse_quote!(_), None)];
            let mut body = |this: &mut Self, arm| if arm == 0 { yes(this) } else { no(this) };
            return self.switch(
                &binding.expr,
                &arms,
                expect,
                binding.let_token.span,
                &mut body,
            );
        }
        let span = span_of(condition);
        let test = self.in_scope(&Expect::any(), span, |this| {
            this.expr(condition, &Expect::of(Ty::Bool))
        });
        self.branch_on(test, expect, yes, no)
    }

    pub fn branch_on(
        &mut self,
        mut test: Operand,
        expect: &Expect,
        yes: Body<'_, 's>,
        no: Body<'_, 's>,
    ) -> Operand {
        let (condition, span) = (self.primitive(&mut test), test.span);
        let Some(origin) = self.builder.end() else {
            return Operand::unit(span);
        };
        let mut join = Join::new(expect);
        let first = self.builder.start(vec![origin], span);
        let yes = self.path_to(&mut join, yes);
        let second = self.builder.start(vec![origin], span);
        let no = self.path_to(&mut join, no);
        self.builder.graph.blocks[origin].terminator =
            Terminator::Branch(condition, [first, second]);
        self.resume(join, Node::If(test.tokens, yes, no), origin, span)
    }

    pub fn short_circuit(&mut self, binary: &syn::ExprBinary) -> Operand {
        let (expect, span) = (
            Expect::of(Ty::Bool),
            syn::spanned::Spanned::span(&binary.op),
        );
        let is_and = matches!(binary.op, BinOp::And(_));
        let mut right = |this: &mut Self| this.expr(&binary.right, &expect);
        let mut decided =
            |this: &mut Self| this.literal((!is_and).to_token_stream(), Ty::Bool, span);
        if is_and {
            self.link(&binary.left, &expect, &mut right, &mut decided)
        } else {
            self.link(&binary.left, &expect, &mut decided, &mut right)
        }
    }

    pub fn match_expression(&mut self, branch: &syn::ExprMatch, expect: &Expect) -> Operand {
        let split = |arm: &'_ syn::Arm| match &arm.pat {
            Pat::Guard(guarded) => (guarded.pat.as_ref().clone(), true),
            pattern => (pattern.clone(), false),
        };
        let patterns: Vec<_> = branch.arms.iter().map(split).collect();
        let guard = |index: usize| match &branch.arms[index].pat {
            Pat::Guard(guarded) => Some(&*guarded.guard),
            _ => None,
        };
        let arms: Vec<_> = patterns
            .iter()
            .enumerate()
            .map(|(index, pattern)| (&pattern.0, guard(index)))
            .collect();
        let mut body = |this: &mut Self, index: usize| this.expr(&branch.arms[index].body, expect);
        self.switch(
            &branch.expr,
            &arms,
            expect,
            branch.match_token.span,
            &mut body,
        )
    }

    fn switch(
        &mut self,
        scrutinee: &Expr,
        arms: &[(&Pat, Option<&Expr>)],
        expect: &Expect,
        span: Span,
        body: &mut dyn FnMut(&mut Self, usize) -> Operand,
    ) -> Operand {
        let site = Key::of_site(span);
        self.enter_site(site);
        let patterns: Vec<_> = arms.iter().map(|arm| arm.0).collect();
        let lenders = self.lenders_of_match(scrutinee, patterns.iter().copied());
        let text = self.text_of(scrutinee);
        let scrutinee = self.scrutinee(scrutinee, &patterns, &Expect::any());
        self.switch_on(&scrutinee, arms, expect, span, &mut |this, arm, first| {
            this.lend(first, site, &lenders);
            this.note_text(first, text);
            body(this, arm)
        })
    }

    /// A `match`. `body` gets the index of the arm, and the first variable that its pattern bound.
    pub fn switch_on(
        &mut self,
        scrutinee: &Scrutinee,
        arms: &[(&Pat, Option<&Expr>)],
        expect: &Expect,
        span: Span,
        body: &mut dyn FnMut(&mut Self, usize, crate::ir::VariableId) -> Operand,
    ) -> Operand {
        let Some(origin) = self.builder.end() else {
            return Operand::unit(span);
        };
        let (mut join, mut lowered) = (Join::new(expect), Vec::new());
        // The blocks from which the next arm can be tried: the start, and each guard that failed.
        let mut undecided = vec![(origin, Vec::new())];
        for (index, &(pattern, guard)) in arms.iter().enumerate() {
            let choices = if guard.is_some() {
                // A guard runs once for each alternative that matches.
                alternatives(pattern, Split::Every)
            } else if scrutinee.is_active {
                // Each alternative finds its variables' shadows by another path.
                alternatives(pattern, Split::ThoseThatBind)
            } else {
                vec![pattern.clone()]
            };
            for pattern in choices {
                let arm_span = syn::spanned::Spanned::span(&pattern);
                let entry = self
                    .builder
                    .start(undecided.iter().map(|source| source.0).collect(), arm_span);
                undecided.iter_mut().for_each(|source| source.1.push(entry));
                let guard = guard.map(|guard| {
                    self.builder.open_region();
                    let test = self.scoped(|this| {
                        this.bind_refutable(&pattern, scrutinee);
                        this.expr(guard, &Expect::of(Ty::Bool))
                    });
                    if let Some(tested) = self.builder.end() {
                        let passed = self.builder.start(vec![tested], span_of(guard));
                        undecided.push((tested, vec![passed]));
                    }
                    self.builder.close_region(test.tokens)
                });
                let body = self.path_to(&mut join, |this| {
                    let first = this.variables.next_id();
                    this.bind_refutable(&pattern, scrutinee);
                    body(this, index, first)
                });
                lowered.push(Arm {
                    pattern: pattern.to_token_stream(),
                    guard,
                    body,
                });
            }
        }
        for (block, targets) in undecided {
            self.builder.graph.blocks[block].terminator = Terminator::Switch(targets);
        }
        self.resume(
            join,
            Node::Match(scrutinee.tokens.clone(), lowered),
            origin,
            span,
        )
    }

    pub fn let_else(
        &mut self,
        whole: &Pat,
        pattern: &Pat,
        init: &Expr,
        otherwise: &Expr,
        expect: &Expect,
    ) {
        let scrutinee = self.scrutinee(init, &[pattern], expect);
        let span = span_of(init);
        let Some(origin) = self.builder.end() else {
            return;
        };
        let failed: BlockId = self.builder.start(vec![origin], span);
        self.builder.open_region();
        let result = self.scoped(|this| this.expr(otherwise, &Expect::any()));
        let tail = if self.builder.is_reachable() {
            quote!(::core::unreachable!())
        } else {
            quote!()
        };
        drop(result);
        self.builder.diverge();
        let (otherwise, tokens) = (self.builder.close_region(tail), &scrutinee.tokens);
        self.builder
            .node(Node::LetElse(quote!(let #whole = (#tokens)), otherwise));
        let matched = self.builder.start(vec![origin], span);
        self.builder.graph.blocks[origin].terminator = Terminator::Switch(vec![failed, matched]);
        self.bind_refutable(pattern, &scrutinee);
    }

    pub fn try_expression(&mut self, attempt: &syn::ExprTry, expect: &Expect) -> Operand {
        let span = attempt.question_token.span;
        let runtime = names::runtime(Span::call_site().located_at(span));
        let operand = self.expr(&attempt.expr, &Expect::any());
        let payload_type = if let Ty::Option(payload) = &operand.ty {
            (**payload).clone()
        } else {
            Ty::Unknown
        };
        let tokens = &operand.tokens;
        let branched = quote_spanned!(span=> #runtime::Attempt::branch(#tokens));
        let scrutinee = Scrutinee::constant(branched, Ty::Unknown);
        let (payload, residual) = (self.temporary(span), self.temporary(span));
        let patterns: [Pat; 2] = [
            syn::parse_quote!(::core::result::Result::Ok(#payload)),
            syn::parse_quote!(::core::result::Result::Err(#residual)),
        ];
        let input = self.input(&operand);
        let part = |this: &mut Self, variant: &str| {
            let steps = vec![Step::Field(
                names::key(variant),
                proc_macro2::Literal::u64_unsuffixed(0),
            )];
            input.value().map(|_| {
                this.shadow(
                    Op::Access(
                        crate::ir::Access {
                            root: crate::ir::Root::Held(input),
                            steps,
                        },
                        End::Read,
                    ),
                    Ty::Unknown,
                    span,
                )
            })
        };
        let result = self.switch_on(
            &scrutinee,
            &[(&patterns[0], None), (&patterns[1], None)],
            &Expect::any(),
            span,
            &mut |this, arm, _| {
                if arm == 0 {
                    let value = part(this, "Ok");
                    return Operand {
                        value,
                        ..Operand::constant(payload.to_token_stream(), payload_type.clone(), span)
                    };
                }
                let error = part(this, "Err");
                let value = error.map(|error| {
                    this.shadow(
                        Op::Wrap(Variant::Failure, crate::ir::Input::Value(error)),
                        Ty::Unknown,
                        span,
                    )
                });
                let returned =
                    quote_spanned!(span=> #runtime::FromResidual::from_residual(#residual));
                this.break_to(
                    this.return_target(),
                    Operand {
                        value,
                        ..Operand::constant(returned, Ty::Unknown, span)
                    },
                )
            },
        );
        self.known_as(result, &expect.ty)
    }
}
