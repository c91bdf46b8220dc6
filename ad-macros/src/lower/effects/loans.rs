//! The variables that an expression is likely to borrow mutably or write, judged by its spelling.
//!
//! These are proposals, and decide only which constants become active. One that is missed keeps the
//! shadow of a constant, and a write through that panics. Whatever must be true asks `writes`.

use syn::visit::{self, Visit};
use syn::{Block, Expr, Macro};

use crate::ir::{Ty, VariableId};
use crate::lower::state::facts::Fact;
use crate::lower::syntax::{
    as_name, bare, bindings, is_compound_assignment, last_segment, names_in, place_base,
};
use crate::lower::{Lowerer, vocabulary};

/// A walk that reaches every closure anyway skips them, or nested ones would take exponential time.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Closures {
    Entered,
    Skipped,
}

impl Lowerer<'_> {
    /// The variables that the value of `expr` may borrow mutably.
    pub fn lenders(&self, expr: &Expr) -> Vec<VariableId> {
        self.lenders_in(expr, Closures::Entered)
    }

    /// The same, but none for a call whose declared result cannot borrow.
    pub fn lenders_of_value(&self, expr: &Expr) -> Vec<VariableId> {
        self.lenders_of_operand(expr, Closures::Entered)
    }

    fn lenders_of_operand(&self, expr: &Expr, closures: Closures) -> Vec<VariableId> {
        let lenders = self.lenders_in(expr, closures);
        let returned = match bare(expr) {
            _ if lenders.is_empty() => None,
            Expr::Call(call) => self.declared_call(call),
            Expr::MethodCall(call) => {
                self.declared_method(&self.declared_type(&call.receiver), call)
            }
            _ => None,
        };
        match returned {
            Some(returned) if !returned.ty.may_hold_unique() => Vec::new(),
            _ => lenders,
        }
    }

    fn lenders_in(&self, expr: &Expr, closures: Closures) -> Vec<VariableId> {
        let all = |exprs: &mut dyn Iterator<Item = &Expr>| {
            exprs
                .flat_map(|expr| self.lenders_of_operand(expr, closures))
                .collect()
        };
        let tail = |block: &Block| match block.stmts.last() {
            Some(syn::Stmt::Expr(tail, None)) => self.lenders_in(tail, closures),
            _ => Vec::new(),
        };
        match bare(expr) {
            Expr::Reference(reference) if reference.mutability.is_some() => {
                self.changed_in(&reference.expr, closures)
            }
            Expr::MethodCall(call) => {
                let borrows = !self.likely_only_reads(call);
                let mut lenders: Vec<_> = all(&mut call.args.iter());
                lenders.extend(if borrows {
                    self.changed_in(&call.receiver, closures)
                } else {
                    self.lenders_of_operand(&call.receiver, closures)
                });
                lenders
            }
            Expr::Call(call) => all(&mut call.args.iter()),
            Expr::Macro(call) if last_segment(&call.mac.path) == "vec" => {
                all(&mut crate::lower::macros::as_array(&call.mac).iter())
            }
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
            Expr::Field(field) if matches!(bare(&field.base), Expr::Tuple(_)) => {
                self.lenders_in(&field.base, closures)
            }
            Expr::Try(attempt) => self.lenders_in(&attempt.expr, closures),
            Expr::Closure(_) if closures == Closures::Skipped => Vec::new(),
            Expr::Closure(closure) => self.likely_writes(&closure.body),
            other => {
                let holds_borrow = |&id: &VariableId| {
                    let variable = &self.variables[id];
                    variable.ty.may_hold_unique()
                        && (!variable.lenders.is_empty()
                            || !variable.ty.is_opaque()
                                && variable
                                    .ty
                                    .element()
                                    .is_none_or(|_| matches!(variable.ty, Ty::Unique(_))))
                };
                let is_in_list = matches!(other, Expr::Index(index)
                    if matches!(self.declared_type(&index.expr), Ty::Vec(_) | Ty::Array(_)));
                let is_whole = as_name(other).is_some()
                    || matches!(other, Expr::Field(_))
                    || matches!(self.declared_type(other), Ty::Unique(_))
                    || is_in_list;
                self.root_variable(other)
                    .filter(|id| is_whole && holds_borrow(id))
                    .into_iter()
                    .collect()
            }
        }
    }

    /// Whether the call looks like that of a standard method which leaves its receiver alone.
    fn likely_only_reads(&self, call: &syn::ExprMethodCall) -> bool {
        let name = call.method.to_string();
        let is_record = as_name(&call.receiver)
            .and_then(|name| self.resolve(name))
            .is_some_and(|id| self.facts.holds(self.variables[id].key, Fact::Record));
        let takes_active = || {
            call.args
                .iter()
                .any(|argument| self.mentions_active(argument))
        };
        let fits = !is_record && vocabulary::reads_with_floats(&name, call.args.len());
        vocabulary::only_reads(&name) && !name.contains("mut") && (fits || !takes_active())
    }

    /// The variables that change when the place `expr` is written.
    pub fn changed_through(&self, expr: &Expr) -> Vec<VariableId> {
        self.changed_in(expr, Closures::Entered)
    }

    fn changed_in(&self, mut expr: &Expr, closures: Closures) -> Vec<VariableId> {
        while let Some(base) = place_base(expr) {
            expr = base;
        }
        match as_name(expr).and_then(|name| self.resolve(name)) {
            Some(id) => Some(id)
                .filter(|&id| self.variables[id].is_likely_writable())
                .into_iter()
                .collect(),
            None => self.lenders_of_operand(expr, closures),
        }
    }

    /// The variables that evaluating `expr` is likely to change.
    pub fn likely_writes(&self, expr: &Expr) -> Vec<VariableId> {
        struct Finder<'l, 's>(&'l Lowerer<'s>, Vec<VariableId>);
        impl Visit<'_> for Finder<'_, '_> {
            fn visit_expr(&mut self, expr: &Expr) {
                let lowerer = self.0;
                match expr {
                    Expr::Assign(assign) => self.1.extend(lowerer.assigned_by(&assign.left)),
                    Expr::Binary(binary) if is_compound_assignment(binary.op) => self
                        .1
                        .extend(lowerer.changed_in(&binary.left, Closures::Skipped)),
                    Expr::Reference(reference) if reference.mutability.is_some() => self
                        .1
                        .extend(lowerer.changed_in(&reference.expr, Closures::Skipped)),
                    Expr::MethodCall(_) => {
                        self.1.extend(lowerer.lenders_in(expr, Closures::Skipped))
                    }
                    Expr::Call(call) => self.1.extend(
                        [
                            lowerer.lenders_in(expr, Closures::Skipped),
                            lowerer.changed_in(&call.func, Closures::Skipped),
                        ]
                        .concat(),
                    ),
                    Expr::Match(syn::ExprMatch {
                        expr: scrutinee, ..
                    })
                    | Expr::Let(syn::ExprLet {
                        expr: scrutinee, ..
                    }) => {
                        self.1
                            .extend(lowerer.changed_in(scrutinee, Closures::Skipped));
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
                    self.1
                        .extend(self.0.changed_in(&init.expr, Closures::Skipped));
                }
                visit::visit_local(self, local);
            }

            fn visit_macro(&mut self, call: &Macro) {
                match crate::lower::macros::arguments(call) {
                    Some(arguments) => arguments.iter().for_each(|argument| {
                        self.visit_expr(crate::lower::macros::unnamed(argument))
                    }),
                    None => {
                        let names = names_in(call.tokens.clone());
                        let variables = names.iter().filter_map(|name| self.0.resolve(name));
                        self.1.extend(
                            variables.filter(|&id| self.0.variables[id].is_likely_writable()),
                        );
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
