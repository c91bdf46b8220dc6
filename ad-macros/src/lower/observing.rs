//! Code that runs as written although it mentions active values: predicates, and the arguments of
//! macros that assert or print.

use std::collections::HashSet;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::Expr;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};

use super::syntax::{self, as_name, is_compound_assignment};
use super::{Lowerer, vocabulary};
use crate::ir::{Ty, VariableId};
use crate::names;

impl Lowerer<'_> {
    /// Whether `expr` can run as written although it mentions active values, given that nothing
    /// comes of it but a decision or a message: it changes nothing that could keep one.
    pub(super) fn only_observes(&self, expr: &Expr) -> bool {
        let is_discrete = |&id: &VariableId| self.variables[id].ty.is_discrete();
        !self.plainly_writes(expr) && self.changed_by(expr).iter().all(is_discrete)
    }

    /// The same, provided that the methods and closures that it calls take `&self`. [`observed`]
    /// has rustc check that.
    pub(super) fn may_only_observe(&self, expr: &Expr) -> bool {
        struct Finder<'l, 's>(&'l Lowerer<'s>, bool);
        impl Visit<'_> for Finder<'_, '_> {
            fn visit_expr(&mut self, expr: &Expr) {
                self.1 |= match expr {
                    Expr::Assign(assign) => self.0.root_variable(&assign.left).is_some(),
                    Expr::Binary(binary) if is_compound_assignment(binary.op) => {
                        self.0.root_variable(&binary.left).is_some()
                    }
                    _ => false,
                };
                visit::visit_expr(self, expr);
            }
        }
        let mut assigns = Finder(self, false);
        assigns.visit_expr(expr);
        !assigns.1 && !self.plainly_writes(expr)
    }

    /// Whether `expr` may write to something that no variable's name gives away.
    fn plainly_writes(&self, expr: &Expr) -> bool {
        struct Finder(bool);
        impl Visit<'_> for Finder {
            fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
                let name = call.method.to_string();
                self.0 |= vocabulary::writes_through_shared(&name)
                    || (vocabulary::changes_receiver(&name) && as_name(&call.receiver).is_some());
                visit::visit_expr_method_call(self, call);
            }

            // A closure's parameter may be a `&mut`, which no variable's name gives away.
            fn visit_expr(&mut self, expr: &Expr) {
                self.0 |= match expr {
                    Expr::Assign(assign) => as_name(&assign.left).is_none(),
                    Expr::Binary(binary) => {
                        is_compound_assignment(binary.op) && as_name(&binary.left).is_none()
                    }
                    Expr::Reference(reference) => reference.mutability.is_some(),
                    _ => false,
                };
                visit::visit_expr(self, expr);
            }

            fn visit_expr_unsafe(&mut self, _: &syn::ExprUnsafe) {
                self.0 = true;
            }
        }
        let mut finder = Finder(false);
        finder.visit_expr(expr);
        finder.0 || self.may_fill_a_cell(expr)
    }

    /// Whether `expr` does more than read a variable that is declared as a cell.
    fn may_fill_a_cell(&self, expr: &Expr) -> bool {
        struct Finder<'a>(&'a HashSet<String>, bool);

        impl Visit<'_> for Finder<'_> {
            fn visit_expr(&mut self, expr: &Expr) {
                match expr {
                    Expr::MethodCall(call)
                        if ["get", "borrow", "load"]
                            .iter()
                            .any(|name| call.method == name) => {}
                    Expr::Path(_) => {
                        self.1 |=
                            as_name(expr).is_some_and(|name| self.0.contains(&name.to_string()))
                    }
                    _ => visit::visit_expr(self, expr),
                }
            }
        }

        let mut finder = Finder(&self.cells, false);
        finder.visit_expr(expr);
        finder.1 && self.mentions_active(expr)
    }

    /// Notes the variables of `pattern`, if the text of their `declaration` shows a cell.
    pub(super) fn note_cells(&mut self, pattern: &syn::Pat, declaration: &impl ToTokens) {
        let is_cell = |name: &syn::Ident| vocabulary::is_cell(&name.to_string());
        if syntax::names_in(declaration.to_token_stream())
            .iter()
            .any(is_cell)
        {
            let names = syntax::bindings(pattern).into_iter();
            self.cells
                .extend(names.map(|binding| binding.ident.to_string()));
        }
    }

    /// `expr`, in which a method that only its name says to be harmless cannot change its receiver.
    /// There is none to check if this is `None`.
    pub(super) fn checked_observer(&self, expr: &Expr) -> Option<Expr> {
        struct Checker<'l, 's>(&'l Lowerer<'s>, bool);

        impl VisitMut for Checker<'_, '_> {
            fn visit_expr_mut(&mut self, expr: &mut Expr) {
                visit_mut::visit_expr_mut(self, expr);
                if let Expr::MethodCall(call) = &*expr
                    && vocabulary::only_borrows(&call.method.to_string())
                    && let Some(variable) = self
                        .0
                        .root_variable(&call.receiver)
                        .map(|id| &self.0.variables[id])
                    && variable.is_writable()
                    && *variable.ty.peeled() == Ty::Unknown
                {
                    (*expr, self.1) = (Expr::Verbatim(observing(&*expr, call.method.span())), true);
                }
            }
        }

        let (mut checked, mut checker) = (expr.clone(), Checker(self, false));
        checker.visit_expr_mut(&mut checked);
        checker.1.then_some(checked)
    }

    /// The tokens of a predicate that [only observes](Self::only_observes).
    pub(super) fn predicate(&mut self, closure: &Expr) -> TokenStream {
        self.note_changes_by(closure);
        self.checked_observer(closure)
            .as_ref()
            .unwrap_or(closure)
            .to_token_stream()
    }

    /// The tokens of a predicate that [may only observe](Self::may_only_observe).
    pub(super) fn observed_predicate(&self, closure: &syn::ExprClosure) -> TokenStream {
        let (mut checked, span) = (closure.clone(), syntax::span_of(&closure.body));
        let body = observed(&closure.body, span);
        checked.body = syn::parse_quote!({ #body });
        checked.into_token_stream()
    }

    /// Has rustc check `code` without running it.
    pub(super) fn check_only(&mut self, code: &TokenStream, span: Span) {
        let runtime = names::runtime(Span::call_site().located_at(span));
        self.builder.plain(
            quote_spanned!(span=> if false { #runtime::No.enter_twin(); #code }),
            span,
        );
    }
}

/// `code` in a closure that compiles only if it borrows nothing mutably.
pub fn observing(code: &impl ToTokens, span: Span) -> TokenStream {
    let runtime = names::runtime(Span::call_site().located_at(span));
    quote_spanned!(span=> #runtime::observing(|| #code))
}

/// The same, for code that may call differentiated closures.
pub fn observed(code: &impl ToTokens, span: Span) -> TokenStream {
    let (runtime, cx) = (
        names::runtime(Span::call_site().located_at(span)),
        names::local("cx"),
    );
    quote_spanned!(span=> #runtime::observe(#cx, || #code))
}

/// `value`, passed through the runtime's `check` so that an error points at `span`.
pub fn checked_by(check: &str, value: &TokenStream, span: Span) -> TokenStream {
    let here = Span::mixed_site().located_at(span);
    let (runtime, check) = (names::runtime(here), syn::Ident::new(check, here));
    quote_spanned!(here=> (match #value { value => #runtime::#check(value) }))
}
