//! Which variables an expression mentions.

use proc_macro2::Ident;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Macro, Pat};

use crate::ir::VariableId;
use crate::lower::Lowerer;
use crate::lower::syntax::{as_name, bindings, hygiene, names_in, place_base, spelling};

/// Calls `found` with the names that an expression mentions and does not itself bind, until it
/// returns true.
struct Mentions<'a, F> {
    bound: Vec<&'a Ident>,
    found: F,
    done: bool,
}

impl<'a, F: FnMut(&Ident) -> bool> Mentions<'a, F> {
    fn mention(&mut self, name: &Ident) {
        let is_bound = self.bound.iter().any(|bound| {
            spelling(bound) == spelling(name) && hygiene(bound.span()) == hygiene(name.span())
        });
        self.done = self.done || (!is_bound && (self.found)(name));
    }

    fn bind(&mut self, pattern: &'a Pat) {
        self.bound
            .extend(bindings(pattern).into_iter().map(|binding| &binding.ident));
    }
}

impl<'a, F: FnMut(&Ident) -> bool> Visit<'a> for Mentions<'a, F> {
    fn visit_expr(&mut self, expr: &'a Expr) {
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

    pub fn mentions_active(&self, expr: &Expr) -> bool {
        self.find_mention(expr, |id| self.variables[id].active)
    }

    pub fn mentioned(&self, expr: &Expr) -> Vec<VariableId> {
        let mut all = Vec::new();
        self.find_mention(expr, |id| {
            if !all.contains(&id) {
                all.push(id);
            }
            false
        });
        all
    }

    /// Whether `expr` is a variable or a part of something.
    pub fn is_local_place(&self, expr: &Expr) -> bool {
        place_base(expr).is_some() || self.root_variable(expr).is_some()
    }

    /// The variable that a place starts from.
    pub fn root_variable(&self, mut expr: &Expr) -> Option<VariableId> {
        while let Some(base) = place_base(expr) {
            expr = base;
        }
        self.resolve(as_name(expr)?)
    }
}
