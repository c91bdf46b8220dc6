//! From syntax to the control-flow graph.
//!
//! Code that mentions nothing active stays as it is written, in one instruction. The rest is taken
//! apart, in the order of evaluation, until each instruction is one operation.
//!
//! What is active depends on code further down: a loop may feed a variable back to its top. So
//! lowering runs in rounds. Each round records [`Facts`] that the next one assumes from the start,
//! and the first round to learn nothing new gives the graph. This is the forward half of activity
//! analysis; `analysis::useful` is the backward half.

mod accessors;
mod call;
mod checks;
mod control;
mod dissolving;
mod effects;
mod expr;
mod infer;
mod iter;
mod lending;
mod macros;
mod speculate;
mod state;
mod syntax;
mod vocabulary;

use std::collections::HashMap;
use std::rc::Rc;

use proc_macro2::{Ident, Span};
use quote::ToTokens;
use syn::Expr;
use syn::ext::IdentExt;
use syn::visit_mut::VisitMut;

use crate::ir::{Graph, Input, Kind, Op, Repr, Table, Ty, ValueId, VariableId};
use crate::source::{Parameter, Role, Source};
use checks::Checks;
use dissolving::Dissolve;
use infer::declared::Declared;
use iter::items::ItemSite;
use speculate::Speculation;
use state::builder::Builder;
use state::facts::Facts;
use state::operand::{Expect, Operand};
use state::variables::{Storage, Variable};
use state::{Context, Scopes};
pub use syntax::{is_compound_assignment, terms};

/// What `__without` can leave out of lowering, beside the passes.
pub const OPTIONAL: &[&str] = &[
    speculate::NAME,
    infer::declared::NAME,
    call::local_closures::NAME,
    iter::held::NAME,
    control::counting::NAME,
    control::edges::NAME,
    control::neighbours::NAME,
    accessors::NAME,
];

pub fn lower(source: &Source) -> syn::Result<Graph> {
    syntax::check_nesting(source.body)?;
    let mut body = source.body.clone();
    infer::closure_types::write_closure_types(&mut body, &source.output);
    expr::alternatives::CountFields.visit_block_mut(&mut body);
    if !source.leaves_out(call::local_closures::NAME) {
        Dissolve(|local: &_, rest: &mut _| call::local_closures::copy_closure(local, rest, source))
            .visit_block_mut(&mut body);
    }
    if !source.leaves_out(iter::held::NAME) {
        Dissolve(iter::held::move_chain).visit_block_mut(&mut body);
    }
    let source = &Source {
        body: &body,
        ..source.clone()
    };
    let (mut facts, declared) = (Facts::default(), Declared::default());
    loop {
        let known = facts.count();
        let mut lowerer = Lowerer::new(source, &mut facts, &declared);
        let graph = lowerer.function();
        let (errors, verdicts) = (lowerer.errors, lowerer.speculation.verdicts);
        if facts.count() == known && errors.is_empty() {
            (verdicts.into_iter()).for_each(|(site, verdict)| facts.learn(site, verdict));
        }
        if facts.count() == known {
            let all = errors.into_iter().reduce(|mut all, error| {
                all.combine(error);
                all
            });
            let checks = declared.checks();
            return all.map_or(Ok(Graph { checks, ..graph }), Err);
        }
    }
}

struct Lowerer<'a> {
    source: &'a Source<'a>,
    facts: &'a mut Facts,
    declared: &'a Declared,
    errors: Vec<syn::Error>,
    /// The graph being built: the function's, or that of the innermost closure.
    builder: Builder,
    variables: Table<VariableId, Variable>,
    scopes: Scopes,
    checks: Checks,
    context: Context,
    speculation: Speculation,
    types: HashMap<*const Expr, Ty>,
    /// Syntax made during lowering, kept alive so that `types` can go by address.
    made: Vec<Rc<Expr>>,
    /// Where the items of loops lie, by the depth of their graph and their shadow.
    item_sites: HashMap<(usize, ValueId), ItemSite>,
    temporaries: usize,
}

impl<'a> Lowerer<'a> {
    fn new(source: &'a Source<'a>, facts: &'a mut Facts, declared: &'a Declared) -> Self {
        Self {
            source,
            facts,
            declared,
            errors: Vec::new(),
            builder: Builder::new(0),
            variables: Table::default(),
            scopes: Scopes {
                local_items: syntax::item_names(source.body),
                called: syntax::called_names(source.body),
                ..Scopes::default()
            },
            checks: Checks::default(),
            context: Context::default(),
            speculation: Speculation::default(),
            types: HashMap::new(),
            made: Vec::new(),
            item_sites: HashMap::new(),
            temporaries: 0,
        }
    }

    fn function(&mut self) -> Graph {
        let source = self.source;
        for parameter in &source.parameters {
            let (span, ty) = (parameter.name.span(), self.written_type(&parameter.ty));
            let repr = if parameter.role == Role::Constant {
                Repr::Constant
            } else {
                Repr::Shadow
            };
            let shadow = self.builder.value(repr, ty.clone(), Kind::Parameter, span);
            self.builder.graph.parameters.push(shadow);
            let mut operand = Operand::constant(parameter.name.to_token_stream(), ty, span);
            match &parameter.role {
                Role::Differentiated if self.is_declared_constant(&parameter.ty) => {
                    let check = Op::AssertConstant(Input::Value(shadow));
                    self.builder.effect(check, Default::default(), span);
                }
                Role::Differentiated | Role::Addressed => {
                    operand = self.with_shadow(operand, shadow)
                }
                Role::Target(reference) => {
                    let alias = (parameter.name.clone(), quote::quote!((*#reference)));
                    self.builder.graph.aliases.push(alias);
                    operand = self.with_shadow(operand, shadow);
                }
                Role::Constant if matches!(operand.ty, Ty::Shared(_)) => {
                    operand.lasting = Some(shadow)
                }
                Role::Constant => {}
            }
            let is_named =
                matches!(&parameter.pattern, syn::Pat::Ident(it) if it.ident == parameter.name);
            if cfg!(feature = "ndarray") && parameter.role == Role::Constant && is_named {
                self.lend_arrays(&parameter.name, &operand.ty, shadow);
            }
            self.note_length(&parameter.name, Some(&parameter.ty), None);
            self.note_cells(&parameter.pattern, &parameter.ty);
            let id = self.variables.next_id();
            self.bind_parameter(parameter, operand);
            if parameter.role == Role::Addressed {
                self.live_at(id, shadow);
            }
        }
        let parameters = self.variables.len();
        let expect = self.expect_written(&source.output);
        let span = source.body.brace_token.span.close();
        let mut result = match source.checkpoint {
            Some(span) => self.checkpointed_body(span, &expect),
            None => self.returning(&expect, span, |this| this.block(source.body, &expect)),
        };
        if let [
            Parameter {
                name,
                role: Role::Target(_),
                ..
            },
            ..,
        ] = &source.parameters[..]
            && self.builder.is_reachable()
        {
            let target = self.made_up(name.to_token_stream(), &Expect::any());
            (result.value, result.ty) = (self.input(&target).value(), Ty::Unknown);
        }
        self.refuse_reading_text_back();
        let mut graph = self.finish(result, source.output_shadow.clone().map(Op::Declare));
        let is_number = |storage| match storage {
            Storage::Assigned(value) if value < graph.values.next_id() => {
                graph.values[value].repr == Repr::Number
            }
            _ => false,
        };
        let is_unique = |variable: &Variable| {
            self.variables
                .iter()
                .filter(|other| other.1.name.unraw() == variable.name.unraw())
                .count()
                == 1
        };
        let (arena, unhidden): (Vec<_>, Vec<_>) = (
            self.variables
                .iter()
                .filter(|(_, variable)| variable.active && !is_number(variable.storage))
                .map(|found| found.0)
                .collect(),
            self.variables
                .iter()
                .take(parameters)
                .filter(|found| is_unique(found.1))
                .map(|found| found.0)
                .collect(),
        );
        (graph.arena_variables, graph.unhidden_parameters) = (arena, unhidden);
        graph
    }

    /// Ends the current graph by returning `result`, whose shadow `anchor` chooses if it is given.
    fn finish(&mut self, result: Operand, anchor: Option<Op>) -> Graph {
        if self.builder.is_reachable() {
            let result = self.hold(result, &Expect::any());
            let input: Input = self.input(&result);
            let shadow =
                self.builder
                    .value(Repr::Shadow, result.ty.clone(), Kind::Assigned, result.span);
            match anchor {
                Some(anchor) => {
                    self.builder
                        .assign(anchor, shadow, result.tokens.clone(), result.span)
                }
                None if result.has_open_error => self.settle_result(shadow, [input; 2], &result),
                None => self.settle(shadow, input, &result),
            }
            self.builder.assign(
                Op::Convert(input),
                shadow,
                result.tokens.clone(),
                result.span,
            );
            self.builder.leave_function(shadow, result.tokens);
        }
        self.builder.take_graph()
    }

    fn temporary(&mut self, span: Span) -> Ident {
        self.temporaries += 1;
        crate::names::local_at(&format!("t{}", self.temporaries), span)
    }

    /// Keeps syntax that stands for the user's.
    fn keep(&mut self, expr: Expr) -> Rc<Expr> {
        let expr = Rc::new(expr);
        self.made.push(Rc::clone(&expr));
        expr
    }

    fn refuse(&mut self, at: impl ToTokens, message: &str) -> Operand {
        let error = syn::Error::new_spanned(&at, message);
        let operand = Operand::constant(at.to_token_stream(), Ty::Unknown, error.span());
        self.errors.push(error);
        operand
    }
}
