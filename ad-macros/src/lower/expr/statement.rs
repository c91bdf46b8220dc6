//! Blocks, statements and `let`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Block, Expr, Local, Pat, Stmt};

use super::alternatives::has_alternatives;
use super::temporaries::{extends, may_outlive_a_borrow};
use crate::ir::{Node, Ty};
use crate::lower::Lowerer;
use crate::lower::call::arguments::as_closure;
use crate::lower::call::closure::Arguments;
use crate::lower::call::spellings;
use crate::lower::control::join::{Join, Target};
use crate::lower::state::facts::{Fact, Key};
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::state::variables::{Mutability, Origin};
use crate::lower::syntax::{self, bare, span_of};

impl Lowerer<'_> {
    /// Lowers a block's statements into the current region.
    pub fn block(&mut self, block: &Block, expect: &Expect) -> Operand {
        self.scoped(|this| {
            // Items are visible throughout the block, also from before unreachable code.
            for statement in &this.with_annotated_functions(block) {
                if !matches!(statement, Stmt::Item(syn::Item::Macro(_))) {
                    this.refuse_hiding_item(statement);
                    this.builder
                        .plain(statement.to_token_stream(), block.brace_token.span.open());
                }
            }
            this.confirm_not_imported(block);
            let mut statements = block.stmts.iter().peekable();
            while let Some(statement) = statements.next() {
                match (statement, statements.peek()) {
                    (Stmt::Expr(tail, None), None) => return this.expr(tail, expect),
                    (Stmt::Macro(call), None) if call.semi_token.is_none() => {
                        let tail = this.keep(macro_expression(call));
                        return this.expr(&tail, expect);
                    }
                    _ => this.statement(statement),
                }
            }
            Operand::unit(block.brace_token.span.close())
        })
    }

    pub fn block_expression(&mut self, block: &syn::ExprBlock, expect: &Expect) -> Operand {
        let span = block.block.brace_token.span.open();
        match &block.label {
            None => self.in_scope(expect, span, |this| this.block(&block.block, expect)),
            Some(label) => {
                let target = Target::block(label.name.clone(), self.label(), Join::new(expect));
                self.breakable(target, span, |this| this.block(&block.block, expect))
            }
        }
    }

    /// Lowers code in braces of its own, where its temporaries die.
    pub fn in_scope(
        &mut self,
        expect: &Expect,
        span: Span,
        inside: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        self.builder.open_region();
        let result = self.scoped(inside);
        let tail = if self.builder.is_reachable() {
            result.tokens.clone()
        } else {
            quote!()
        };
        let scope = Node::Scope(None, self.builder.close_region(tail));
        if result.tokens.to_string() == "()" || !self.builder.is_reachable() {
            self.builder.node(scope);
            return Operand::unit(span);
        }
        let name = self.temporary(span);
        self.builder.node(Node::Let(
            expect.binding(&quote!(mut #name)),
            Box::new(scope),
        ));
        result.moved_to(name.into_token_stream())
    }

    pub fn statement(&mut self, statement: &Stmt) {
        self.builder.split_long_block(Span::call_site());
        // The region goes on after the statement, whose temporaries must not last as long.
        let nesting = self.builder.replace_nesting(0);
        match statement {
            _ if !self.builder.is_reachable() => {}
            Stmt::Local(local) => self.local(local),
            Stmt::Item(syn::Item::Macro(definition)) => self.macro_definition(definition),
            Stmt::Item(_) => {}
            Stmt::Expr(expr, _) => self.expression_statement(expr),
            Stmt::Macro(call) => {
                let expr = self.keep(macro_expression(call));
                self.expression_statement(&expr);
            }
        }
        self.builder.replace_nesting(nesting);
    }

    /// Lowers statements that stand for one of the user's.
    pub fn in_this_block(&mut self, statements: &TokenStream) {
        let block = self.keep(syn::parse_quote!({ #statements }));
        let Expr::Block(block) = &*block else {
            unreachable!("braces parse as a block")
        };
        block.block.stmts.iter().for_each(|it| self.statement(it));
    }

    pub fn expression_statement(&mut self, expr: &Expr) {
        let span = span_of(expr);
        self.enter_site(Key::of_site(span));
        let is_simple_update = matches!(
            bare(expr),
            Expr::Binary(_) | Expr::Assign(_) | Expr::Macro(_)
        );
        if self.must_take_apart(expr) || is_simple_update {
            if let (Expr::Macro(call), false) = (expr, self.must_take_apart(expr)) {
                return self.plain_macro_statement(expr, &call.mac);
            }
            if self.has_conditional_attribute(expr) {
                return;
            }
            if let Expr::MethodCall(call) = bare(expr) {
                self.context.discarded = call;
            }
            self.in_scope(&Expect::any(), span, |this| {
                let result = if let Expr::Assign(assign) = bare(expr) {
                    this.assign(assign)
                } else {
                    this.expr(expr, &Expect::any())
                };
                let tokens = result.tokens;
                if tokens.to_string() != "()" {
                    this.builder.plain(quote!(#tokens;), span);
                }
                Operand::unit(span)
            });
        } else {
            self.note_changes_by(expr);
            self.builder.plain(quote!(#expr;), span);
        }
    }

    /// Refuses `#[cfg_attr]`, or a macro's `#[cfg]`, on a statement that is taken apart, since its
    /// parts would lose it.
    fn has_conditional_attribute(&mut self, statement: &impl ToTokens) -> bool {
        let mut tokens = statement.to_token_stream().into_iter();
        let is_conditional = tokens.next().is_some_and(|token| token.to_string() == "#")
            && tokens.next().is_some_and(|token| {
                token
                    .to_string()
                    .trim_start_matches(['[', ' '])
                    .starts_with("cfg")
            });
        if is_conditional {
            self.refuse(
                statement,
                "cannot differentiate a statement with this attribute; write `if cfg!(..) { .. }`",
            );
        }
        is_conditional
    }

    fn local(&mut self, local: &Local) {
        let site = Key::of_site(local.let_token.span);
        self.enter_site(site);
        let (pattern, mut expect) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, self.expect_written(&typed.ty)),
            pattern => (pattern, Expect::any()),
        };
        let (whole, span) = (&local.pat, local.let_token.span);
        let Some(init) = &local.init else {
            self.builder.plain(local.to_token_stream(), span);
            for binding in syntax::bindings(pattern) {
                let ty = if matches!(pattern, Pat::Ident(_)) {
                    expect.ty.clone()
                } else {
                    Ty::Unknown
                };
                let id = self.declare(
                    &binding.ident,
                    Mutability::Deferred,
                    Operand::constant(quote!(), ty, binding.ident.span()),
                );
                if binding.mutability.is_some() {
                    self.variables[id].access = Mutability::Mutable;
                }
            }
            return;
        };
        if !local.attrs.is_empty() && self.has_conditional_attribute(local) {
            return;
        }
        let is_constant = !self.must_take_apart(&init.expr);
        if is_constant {
            self.note_cells(pattern, local);
        }
        // Even a tuple of constants is taken apart.
        if (!is_constant || matches!(bare(&init.expr), Expr::Tuple(_)))
            && (has_alternatives(pattern) || may_outlive_a_borrow(whole, &init.expr))
        {
            let otherwise = init.diverge.as_ref().map(|(_, otherwise)| &**otherwise);
            return self.let_by_match(whole, &init.expr, otherwise);
        }
        let is_whole = matches!(pattern, Pat::Ident(_)) && (is_constant || !extends(&init.expr));
        if !is_whole && let Some(statements) = self.with_kept_temporaries(local) {
            return self.in_this_block(&quote!(#(#statements)*));
        }
        let first = self.variables.next_id();
        let lenders = self.lenders_of_match(&init.expr, [pattern]);
        let is_in_closure = self.builder.graph.depth > 0 && lenders.is_empty();
        let given = is_in_closure.then(|| self.parameters_behind(&init.expr));
        let (writes, text) = (self.writes(&init.expr), self.text_of(&init.expr));
        if let (Pat::Ident(binding), Expr::Struct(_)) = (pattern, bare(&init.expr)) {
            self.facts
                .learn(Key::of_variable(&binding.ident), Fact::Record);
        }
        if let (Pat::Ident(binding), Expr::MethodCall(call)) = (pattern, bare(&init.expr))
            && !spellings::ends_iteration(&call.method)
            && self.is_parallel(&init.expr)
        {
            (self.facts).learn(Key::of_variable(&binding.ident), Fact::Parallel);
        }
        match (pattern, bare(&init.expr), &init.diverge) {
            (Pat::Ident(binding), _, None) if let Some(closure) = as_closure(&init.expr) => {
                self.named_closure(whole, binding, &init.expr, closure)
            }
            (Pat::Ident(binding), _, None)
                if expect.written.is_none()
                    && !self.source.has_captures
                    && self
                        .facts
                        .holds(Key::of_variable(&binding.ident), Fact::Called)
                    && binding.mutability.is_none()
                    && let Some(wrapped) = self.function_as_closure(&init.expr)
                    && let Some(closure) = as_closure(&wrapped) =>
            {
                self.named_closure(whole, binding, &wrapped, closure)
            }
            (_, _, Some((_, otherwise))) => {
                let value = self.with_operands_scoped(&init.expr);
                self.let_else(whole, pattern, &value, otherwise, &expect)
            }
            (Pat::Ident(binding), _, None)
                if binding.by_ref.is_none() && binding.subpat.is_none() =>
            {
                self.note_length(&binding.ident, expect.written.as_ref(), Some(&init.expr));
                if expect.ty == Ty::Unknown {
                    expect.ty = self.type_from_uses(&binding.ident);
                }
                let initial = self.initialiser(&init.expr, &expect);
                self.activate_borrowed_by(&init.expr, &initial, site);
                self.builder
                    .bind(whole.to_token_stream(), &initial.tokens, span);
                let initial =
                    self.coerced(initial.moved_to(binding.ident.to_token_stream()), &expect);
                self.context.written_shadow = expect
                    .written
                    .as_ref()
                    .filter(|_| binding.mutability.is_some())
                    .and_then(self.source.shadow_of);
                let access = if binding.mutability.is_some() {
                    Mutability::Mutable
                } else {
                    Mutability::Immutable
                };
                self.declare(&binding.ident, access, initial);
            }
            _ => {
                let value = self.with_operands_scoped(&init.expr);
                let mut scrutinee = self.scrutinee(&value, &[pattern], &expect);
                let tokens = &scrutinee.tokens;
                self.builder.plain(quote!(let #whole = #tokens;), span);
                if expect.written.is_some() && scrutinee.ty == Ty::Unknown {
                    scrutinee.ty = expect.ty;
                }
                self.bind(pattern, &scrutinee);
            }
        }
        self.lend(first, site, &lenders);
        self.note_provenance(first, pattern, &writes);
        self.note_text(first, text);
        for id in self.scopes.declared_since(first) {
            if self.variables[id].origin == Origin::Local {
                self.variables[id].given = given.flatten().unwrap_or(0);
            }
        }
    }

    fn named_closure(
        &mut self,
        pattern: &Pat,
        binding: &syn::PatIdent,
        expr: &Expr,
        (closure, wrapper): (&syn::ExprClosure, TokenStream),
    ) {
        let key = Key::of_variable(&binding.ident);
        let facts = (0..closure.inputs.len())
            .map(Fact::ActiveArgument)
            .chain([Fact::Escapes]);
        let meets_active = facts.into_iter().any(|fact| self.facts.holds(key, fact));
        self.enter_site(Key::of_site(closure.inputs_begin.span));
        let value = if meets_active || self.mentions_active(expr) {
            let only_shares = binding.mutability.is_none() && !self.facts.holds(key, Fact::Escapes);
            let outer = std::mem::replace(&mut self.context.only_shares, only_shares);
            let lowered = self.closure(closure, &Arguments::Canonical(Some(key)));
            self.context.only_shares = outer;
            lowered
        } else {
            self.note_changes_by(expr);
            Operand::constant(closure.to_token_stream(), Ty::Unknown, span_of(expr))
        };
        // A `move` closure may have state, of which the method would change only a copy.
        let lacks_mut = binding.mutability.is_none()
            && closure.capture.is_none()
            && self.facts.holds(key, Fact::Callback);
        let (tokens, mutable) = (&value.tokens, lacks_mut.then(|| quote!(mut)));
        self.builder.plain(
            quote!(let #mutable #pattern = #wrapper(#tokens);),
            value.span,
        );
        // Its shadow never changes, even if it is `mut`.
        let id = self.declare(&binding.ident, Mutability::Immutable, value);
        self.variables[id].origin = Origin::Closure;
    }
}

fn macro_expression(call: &syn::StmtMacro) -> Expr {
    Expr::Macro(syn::ExprMacro {
        attrs: call.attrs.clone(),
        mac: call.mac.clone(),
    })
}
