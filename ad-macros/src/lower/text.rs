//! Text that `write!` makes of an active value. It may be shown or returned, but nothing may be
//! computed from it: that could be the float again, without its derivative.

use std::collections::HashSet;

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Expr, Stmt};

use super::syntax::{self, bare, is_capitalised, last_segment};
use super::{Lowerer, vocabulary};
use crate::source::Parameter;

impl Lowerer<'_> {
    pub(super) fn note_text_in(&mut self, sink: &Expr) {
        let lenders = self
            .root_variable(sink)
            .into_iter()
            .flat_map(|id| &self.variables[id].lenders);
        let lenders = lenders.map(|&(_, lender)| self.variables[lender].name.to_string());
        let sink = if let Expr::Reference(reference) = bare(sink) {
            &reference.expr
        } else {
            sink
        };
        self.text_sinks
            .extend(lenders.chain([spelling(sink)]).collect::<Vec<_>>());
    }

    pub(super) fn refuse_reading_text_back(&mut self) {
        let mut readers = Readers {
            sinks: std::mem::take(&mut self.text_sinks),
            parameters: &self.source.parameters,
            found: Vec::new(),
        };
        if !readers.sinks.is_empty() {
            readers.visit_block(self.source.body);
        }
        for reader in readers.found {
            self.refuse(
                reader,
                "this reads back the text of a differentiated value, which has lost its derivative; \
                 compute with the float itself, or write `stop_gradient(value)` into the text",
            );
        }
    }
}

fn spelling(place: &Expr) -> String {
    bare(place).to_token_stream().to_string()
}

/// Finds the calls that are given one of the sinks and whose result is used.
struct Readers<'a> {
    sinks: HashSet<String>,
    parameters: &'a [Parameter],
    found: Vec<&'a Expr>,
}

impl Readers<'_> {
    /// Whether `expr` is a sink, a part of one or a shared reference to one.
    fn shows_text(&self, expr: &Expr) -> bool {
        match (bare(expr), syntax::place_base(expr)) {
            (Expr::Path(_) | Expr::Field(_), _) => self.sinks.contains(&spelling(expr)),
            (_, Some(base)) => self.shows_text(base),
            (Expr::Reference(reference), _) => {
                reference.mutability.is_none() && self.shows_text(&reference.expr)
            }
            (Expr::MethodCall(call), _) => {
                vocabulary::keeps_text(&call.method.to_string()) && self.shows_text(&call.receiver)
            }
            _ => false,
        }
    }

    fn reads_text(&self, expr: &Expr) -> bool {
        // Beside other arguments, a bare parameter is taken for a log that is passed on.
        let is_given = |arguments: &syn::punctuated::Punctuated<Expr, _>| {
            let is_parameter = |name: &syn::Ident| {
                self.parameters
                    .iter()
                    .any(|parameter| parameter.name == *name)
            };
            let is_read = |argument| {
                arguments.len() == 1 || !syntax::as_name(argument).is_some_and(is_parameter)
            };
            arguments
                .iter()
                .any(|argument| is_read(argument) && self.shows_text(argument))
        };
        match expr {
            Expr::Call(call) => {
                let constructs = matches!(bare(&call.func), Expr::Path(path) if is_capitalised(last_segment(&path.path)));
                !constructs && is_given(&call.args)
            }
            Expr::MethodCall(call) => {
                let name = call.method.to_string();
                let is_harmless = vocabulary::keeps_text(&name)
                    || vocabulary::ignores_text(&name)
                    || vocabulary::reports(&name);
                !is_harmless && (self.shows_text(&call.receiver) || is_given(&call.args))
            }
            _ => false,
        }
    }
}

/// `call` less the `?`, `unwrap` or `ok` that follows it.
fn unchecked(call: &Expr) -> &Expr {
    match bare(call) {
        Expr::Try(attempt) => unchecked(&attempt.expr),
        Expr::MethodCall(call)
            if ["unwrap", "expect", "ok"]
                .iter()
                .any(|name| call.method == name) =>
        {
            unchecked(&call.receiver)
        }
        other => other,
    }
}

impl<'a> Visit<'a> for Readers<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Expr(expr, Some(_)) if !expr.to_token_stream().to_string().contains("& mut") => {
                visit::visit_expr(self, unchecked(expr));
            }
            Stmt::Local(local)
                if local
                    .init
                    .as_ref()
                    .is_some_and(|init| self.shows_text(&init.expr)) =>
            {
                let names = syntax::bindings(&local.pat).into_iter();
                self.sinks
                    .extend(names.map(|binding| binding.ident.to_string()));
            }
            Stmt::Item(_) => {}
            _ => visit::visit_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        if self.reads_text(expr) {
            self.found.push(expr);
        } else {
            visit::visit_expr(self, expr);
        }
    }
}
