//! Which variables an expression mentions, borrows mutably and may change.

use super::syntax::{
    as_name, bare, bindings, hygiene, is_compound_assignment, names_in, place_base,
};

use proc_macro2::Ident;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Macro, Pat};

use super::{Lowerer, vocabulary};
use crate::ir::VariableId;

/// Calls `found` with the names that an expression mentions and does not itself bind, until it
/// returns true.
struct Mentions<'a, F> {
    bound: Vec<&'a Ident>,
    found: F,
    done: bool,
}

impl<'a, F: FnMut(&Ident) -> bool> Mentions<'a, F> {
    fn mention(&mut self, name: &Ident) {
        let is_bound = self
            .bound
            .iter()
            .any(|bound| *bound == name && hygiene(bound.span()) == hygiene(name.span()));
        self.done = self.done || (!is_bound && (self.found)(name));
    }

    fn bind(&mut self, pattern: &'a Pat) {
        self.bound
            .extend(bindings(pattern).into_iter().map(|binding| &binding.ident));
    }
}

impl<'a, F: FnMut(&Ident) -> bool> Visit<'a> for Mentions<'a, F> {
    fn visit_expr(&mut self, mut expr: &'a Expr) {
        // Sums are long on their left, so look right first and do not recurse leftwards.
        while let (Expr::Binary(binary), false) = (expr, self.done) {
            self.visit_expr(&binary.right);
            expr = &binary.left;
        }
        let outer = self.bound.len();
        match expr {
            _ if self.done => {}
            Expr::Path(_) => as_name(expr)
                .into_iter()
                .for_each(|name| self.mention(name)),
            Expr::Closure(closure) => {
                closure.inputs.iter().for_each(|input| self.bind(input));
                self.visit_expr(&closure.body);
            }
            Expr::ForLoop(looping) => {
                self.visit_expr(&looping.expr);
                self.bind(&looping.pat);
                self.visit_block(&looping.body);
            }
            _ => visit::visit_expr(self, expr),
        }
        self.bound.truncate(outer);
    }

    fn visit_block(&mut self, block: &'a Block) {
        let outer = self.bound.len();
        for statement in &block.stmts {
            self.visit_stmt(statement);
            if let syn::Stmt::Local(local) = statement {
                self.bind(&local.pat);
            }
        }
        self.bound.truncate(outer);
    }

    fn visit_macro(&mut self, call: &'a Macro) {
        names_in(call.tokens.clone())
            .iter()
            .for_each(|name| self.mention(name));
    }

    fn visit_item(&mut self, item: &'a syn::Item) {
        if let syn::Item::Macro(definition) = item {
            self.visit_macro(&definition.mac);
        }
    }
}

impl Lowerer<'_> {
    fn find_mention(&self, expr: &Expr, mut found: impl FnMut(VariableId) -> bool) -> bool {
        let found = |name: &Ident| self.resolve(name).is_some_and(&mut found);
        let mut mentions = Mentions {
            bound: Vec::new(),
            found,
            done: false,
        };
        mentions.visit_expr(expr);
        mentions.done
    }

    pub(super) fn mentions_active(&self, expr: &Expr) -> bool {
        self.find_mention(expr, |id| self.variables[id].active)
    }

    pub(super) fn mentioned(&self, expr: &Expr) -> Vec<VariableId> {
        let mut all = Vec::new();
        self.find_mention(expr, |id| {
            if !all.contains(&id) {
                all.push(id);
            }
            false
        });
        all
    }

    /// The variable that a place starts from.
    pub(super) fn root_variable(&self, mut expr: &Expr) -> Option<VariableId> {
        while let Some(base) = place_base(expr) {
            expr = base;
        }
        self.resolve(as_name(expr)?)
    }

    /// The variables that the value of `expr` may borrow mutably.
    pub(super) fn lenders(&self, expr: &Expr) -> Vec<VariableId> {
        let all = |exprs: &mut dyn Iterator<Item = &Expr>| {
            exprs.flat_map(|expr| self.lenders(expr)).collect()
        };
        let tail = |block: &Block| match block.stmts.last() {
            Some(syn::Stmt::Expr(tail, None)) => self.lenders(tail),
            _ => Vec::new(),
        };
        match bare(expr) {
            Expr::Reference(reference) if reference.mutability.is_some() => {
                self.changed_through(&reference.expr)
            }
            Expr::MethodCall(call) => {
                let name = call.method.to_string();
                let borrows =
                    name.contains("mut") || name == "entry" || !vocabulary::only_reads(&name);
                let mut lenders: Vec<_> = all(&mut call.args.iter());
                lenders.extend(if borrows {
                    self.changed_through(&call.receiver)
                } else {
                    self.lenders(&call.receiver)
                });
                lenders
            }
            Expr::Call(call) => all(&mut call.args.iter()),
            Expr::Tuple(tuple) => all(&mut tuple.elems.iter()),
            Expr::Array(array) => all(&mut array.elems.iter()),
            Expr::Struct(literal) => all(&mut literal.fields.iter().map(|field| &field.expr)),
            Expr::Match(branch) => all(&mut branch
                .arms
                .iter()
                .map(|arm| &*arm.body)
                .chain([&*branch.expr])),
            Expr::If(branch) => [
                tail(&branch.then_branch),
                all(&mut branch.else_branch.iter().map(|other| &*other.1)),
            ]
            .concat(),
            Expr::Block(block) => tail(&block.block),
            Expr::Try(attempt) => self.lenders(&attempt.expr),
            Expr::Closure(closure) => self.changed_by(&closure.body),
            other => {
                let holds_borrow = |&id: &VariableId| {
                    let variable = &self.variables[id];
                    variable.ty.may_hold_unique()
                        && (!variable.lenders.is_empty()
                            || variable.ty != crate::ir::Ty::Unknown
                                && variable.ty.element().is_none_or(|_| {
                                    matches!(variable.ty, crate::ir::Ty::Unique(_))
                                }))
                };
                let is_whole = as_name(other).is_some() || matches!(other, Expr::Field(_));
                self.root_variable(other)
                    .filter(|id| is_whole && holds_borrow(id))
                    .into_iter()
                    .collect()
            }
        }
    }

    /// The variables that change when the place `expr` is written.
    pub(super) fn changed_through(&self, mut expr: &Expr) -> Vec<VariableId> {
        while let Some(base) = place_base(expr) {
            expr = base;
        }
        match as_name(expr).and_then(|name| self.resolve(name)) {
            Some(id) => Some(id)
                .filter(|&id| self.variables[id].is_writable())
                .into_iter()
                .collect(),
            None => self.lenders(expr),
        }
    }

    /// The variables that evaluating `expr` may change.
    pub(super) fn changed_by(&self, expr: &Expr) -> Vec<VariableId> {
        struct Finder<'l, 's>(&'l Lowerer<'s>, Vec<VariableId>);
        impl Visit<'_> for Finder<'_, '_> {
            fn visit_expr(&mut self, expr: &Expr) {
                let lowerer = self.0;
                match expr {
                    Expr::Assign(assign) => self.1.extend(lowerer.assigned_by(&assign.left)),
                    Expr::Binary(binary) if is_compound_assignment(binary.op) => {
                        self.1.extend(lowerer.changed_through(&binary.left))
                    }
                    Expr::Reference(reference) if reference.mutability.is_some() => {
                        self.1.extend(lowerer.changed_through(&reference.expr))
                    }
                    Expr::MethodCall(_) => self.1.extend(lowerer.lenders(expr)),
                    Expr::Call(call) => self.1.extend(
                        [lowerer.lenders(expr), lowerer.changed_through(&call.func)].concat(),
                    ),
                    Expr::Match(syn::ExprMatch {
                        expr: scrutinee, ..
                    })
                    | Expr::Let(syn::ExprLet {
                        expr: scrutinee, ..
                    }) => {
                        self.1.extend(lowerer.changed_through(scrutinee));
                    }
                    _ => {}
                }
                visit::visit_expr(self, expr);
            }

            fn visit_local(&mut self, local: &syn::Local) {
                if let (Some(init), true) = (
                    &local.init,
                    bindings(&local.pat)
                        .iter()
                        .any(|binding| binding.by_ref.is_some()),
                ) {
                    self.1.extend(self.0.changed_through(&init.expr));
                }
                visit::visit_local(self, local);
            }

            fn visit_macro(&mut self, call: &Macro) {
                match super::macros::arguments(call) {
                    Some(arguments) => arguments
                        .iter()
                        .for_each(|argument| self.visit_expr(super::macros::unnamed(argument))),
                    None => {
                        let names = names_in(call.tokens.clone());
                        let variables = names.iter().filter_map(|name| self.0.resolve(name));
                        self.1
                            .extend(variables.filter(|&id| self.0.variables[id].is_writable()));
                    }
                }
            }

            fn visit_item(&mut self, _: &syn::Item) {}
        }
        let mut finder = Finder(self, Vec::new());
        finder.visit_expr(expr);
        finder.1
    }

    /// The variables that an assignment to `left`, which may be a pattern, changes.
    fn assigned_by(&self, left: &Expr) -> Vec<VariableId> {
        match bare(left) {
            Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_) | Expr::Path(_) => {
                self.mentioned(left)
            }
            place => self.changed_through(place),
        }
    }
}
