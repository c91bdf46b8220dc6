//! Code that runs as written although it mentions active values: predicates, and the arguments of
//! macros that assert or print. It must change nothing that could keep one.

use std::collections::HashSet;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::visit::{self, Visit};
use syn::{Expr, Pat};

use crate::ir::{Op, VariableId};
use crate::lower::state::variables::Origin;
use crate::lower::syntax::{self, as_name, is_compound_assignment};
use crate::lower::{Lowerer, vocabulary};
use crate::{declarations, names};

/// Why code is known to change nothing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Observer {
    /// Its form shows that it changes at most integers and the like.
    AsWritten,
    /// It runs in a closure that rustc finds to be `Fn`.
    Checked,
    /// The same, and it may call differentiated closures.
    CallsClosures,
}

impl Lowerer<'_> {
    /// How `expr` can run as written, unless it plainly changes something. `parameters` are those
    /// of the closure around it that may be `&mut`.
    pub fn observer<'p>(
        &self,
        expr: &Expr,
        parameters: impl IntoIterator<Item = &'p Pat>,
    ) -> Option<Observer> {
        let writes = self.writes(expr);
        let is_discrete = |id: VariableId| self.variables[id].ty.is_discrete();
        let mut bindings = parameters.into_iter().flat_map(syntax::bindings);
        let changes_parameter = bindings.any(|binding| {
            let name = syntax::spelling(&binding.ident);
            writes
                .names
                .iter()
                .any(|written| syntax::spelling(written) == name)
        });
        let calls_closures = self.may_call_closures(expr);
        if self.plainly_writes(expr) {
            None
        } else if !changes_parameter
            && !calls_closures
            && writes.variables.into_iter().all(is_discrete)
        {
            Some(Observer::AsWritten)
        } else if self.assigns_variable(expr) {
            None
        } else if calls_closures {
            Some(Observer::CallsClosures)
        } else {
            Some(Observer::Checked)
        }
    }

    /// Whether nothing in the spelling of `expr` suggests that it changes more than integers.
    /// Otherwise it is better differentiated, where that can be done, than checked.
    pub fn likely_observes(&self, expr: &Expr) -> bool {
        let is_discrete = |&id: &VariableId| self.variables[id].ty.is_discrete();
        self.likely_writes(expr).iter().all(is_discrete) && self.observer(expr, []).is_some()
    }

    /// `code`, with the check that `observer` asks for.
    pub fn observation(
        &mut self,
        observer: Observer,
        code: &TokenStream,
        span: Span,
    ) -> TokenStream {
        match observer {
            Observer::AsWritten => code.clone(),
            Observer::Checked => observing(code, span),
            Observer::CallsClosures => {
                self.builder.effect(Op::Observe, TokenStream::new(), span);
                let (runtime, cx) = (
                    names::runtime(Span::call_site().located_at(span)),
                    names::local("cx"),
                );
                quote_spanned!(span=> #runtime::observe(#cx, || #code))
            }
        }
    }

    /// A closure that is missed here panics when it is called.
    fn may_call_closures(&self, expr: &Expr) -> bool {
        let likely = self.likely_writes(expr);
        self.mentioned(expr).into_iter().any(|id| {
            let variable = &self.variables[id];
            let is_called = |part: &Expr| {
                matches!(part, Expr::Call(call) if self.root_variable(&call.func) == Some(id))
            };
            variable.active
                && variable.ty.peeled().is_opaque()
                && (variable.origin == Origin::Closure
                    || likely.contains(&id)
                    || syntax::contains(expr, is_called))
        })
    }

    fn assigns_variable(&self, expr: &Expr) -> bool {
        syntax::contains(expr, |part| match part {
            Expr::Assign(assign) => self.root_variable(&assign.left).is_some(),
            Expr::Binary(binary) if is_compound_assignment(binary.op) => {
                self.root_variable(&binary.left).is_some()
            }
            _ => false,
        })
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

        let mut finder = Finder(&self.checks.cells, false);
        finder.visit_expr(expr);
        finder.1 && self.mentions_active(expr)
    }

    /// Notes the variables of `pattern`, if the text of their `declaration` shows a cell.
    pub fn note_cells(&mut self, pattern: &syn::Pat, declaration: &impl ToTokens) {
        let is_cell = |name: &syn::Ident| {
            vocabulary::is_cell(&name.to_string()) && !declarations::is_own_cell(name)
        };
        if syntax::names_in(declaration.to_token_stream())
            .iter()
            .any(is_cell)
        {
            let names = syntax::bindings(pattern).into_iter();
            self.checks
                .cells
                .extend(names.map(|binding| binding.ident.to_string()));
        }
    }

    /// Has rustc check `code` without running it.
    pub fn check_only(&mut self, code: &TokenStream, span: Span) {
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

/// `value`, passed through the runtime's `check` so that an error points at `span`.
pub fn checked_by(check: &str, value: &TokenStream, span: Span) -> TokenStream {
    let here = Span::mixed_site().located_at(span);
    let (runtime, check) = (names::runtime(here), syn::Ident::new(check, here));
    quote_spanned!(here=> (match #value { value => #runtime::#check(value) }))
}
