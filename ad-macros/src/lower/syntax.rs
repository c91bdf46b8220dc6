//! Questions about syntax that need no lowering.

use std::collections::HashSet;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Lifetime, Macro, Pat, PatIdent, UnOp};

use super::{Lowerer, vocabulary};
use crate::ir::VariableId;

/// Deeper code would overflow the compiler's stack, in the macro or after it.
const MOST_NESTING: usize = 100;

pub fn check_nesting(body: &Block) -> syn::Result<()> {
    let mut pending = vec![(body.to_token_stream(), 0)];
    while let Some((tokens, depth)) = pending.pop() {
        for token in tokens {
            match token {
                TokenTree::Group(group) if depth == MOST_NESTING => {
                    let message = format!(
                        "cannot differentiate code nested more than {MOST_NESTING} brackets deep; bind parts of it with `let`"
                    );
                    return Err(syn::Error::new(group.span_open(), message));
                }
                TokenTree::Group(group) => pending.push((group.stream(), depth + 1)),
                _ => {}
            }
        }
    }
    Ok(())
}

/// Identifies the macro expansion that a token comes from. Stable Rust shows it only as text.
pub fn hygiene(span: Span) -> String {
    format!("{span:?}")
        .split(' ')
        .next()
        .filter(|context| context.starts_with('#'))
        .unwrap_or_default()
        .into()
}

/// The expression inside any parentheses.
pub fn bare(mut expr: &Expr) -> &Expr {
    loop {
        expr = match expr {
            Expr::Paren(inner) => &inner.expr,
            Expr::Group(inner) => &inner.expr,
            _ => return expr,
        }
    }
}

/// The token that errors about `expr` point to. Unlike `Spanned::span`, it does not print `expr`.
pub fn span_of(expr: &Expr) -> Span {
    match bare(expr) {
        Expr::Binary(binary) => syn::spanned::Spanned::span(&binary.op),
        Expr::MethodCall(call) => call.method.span(),
        Expr::Call(call) => span_of(&call.func),
        Expr::Path(path) => last_segment(&path.path).span(),
        Expr::Field(field) => syn::spanned::Spanned::span(&field.member),
        Expr::Index(index) => span_of(&index.expr),
        Expr::Reference(reference) => span_of(&reference.expr),
        Expr::Assign(assign) => assign.eq_token.span,
        Expr::If(branch) => branch.if_token.span,
        Expr::Match(branch) => branch.match_token.span,
        Expr::ForLoop(looping) => looping.for_token.span,
        Expr::While(looping) => looping.while_token.span,
        Expr::Loop(looping) => looping.loop_token.span,
        Expr::Block(block) => block.block.brace_token.span.open(),
        Expr::Closure(closure) => closure.inputs_begin.span,
        other => syn::spanned::Spanned::span(other),
    }
}

pub fn last_segment(path: &syn::Path) -> &Ident {
    &path.segments.last().expect("a path has a segment").ident
}

/// Whether a name is spelled as a type, a variant or a constant is.
pub fn is_capitalised(name: &Ident) -> bool {
    name.to_string()
        .trim_start_matches('_')
        .starts_with(char::is_uppercase)
}

pub fn is_constant_name(name: &Ident) -> bool {
    is_capitalised(name) && !name.to_string().contains(char::is_lowercase)
}

pub fn as_name(expr: &Expr) -> Option<&Ident> {
    match bare(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// The base of a field, a subscript or a `*`.
pub fn place_base(expr: &Expr) -> Option<&Expr> {
    match bare(expr) {
        Expr::Field(field) => Some(&field.base),
        Expr::Index(index) => Some(&index.expr),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => Some(&unary.expr),
        _ => None,
    }
}

pub fn is_compound_assignment(op: BinOp) -> bool {
    let text = op.to_token_stream().to_string();
    text.ends_with('=')
        && !matches!(
            op,
            BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Le(_) | BinOp::Ge(_)
        )
}

/// Whether an identifier pattern binds a variable, rather than naming a constant or a variant.
pub fn binds(pattern: &PatIdent) -> bool {
    let name = pattern.ident.to_string();
    let is_short_capital = is_constant_name(&pattern.ident) && name.len() == 1;
    !is_capitalised(&pattern.ident)
        || is_short_capital
        || pattern.mutability.is_some()
        || pattern.by_ref.is_some()
}

pub fn bindings(pattern: &Pat) -> Vec<&PatIdent> {
    struct Finder<'a>(Vec<&'a PatIdent>);
    impl<'a> Visit<'a> for Finder<'a> {
        fn visit_pat_ident(&mut self, pattern: &'a PatIdent) {
            self.0.push(pattern);
            visit::visit_pat_ident(self, pattern);
        }

        fn visit_expr(&mut self, _: &'a Expr) {}
    }
    let mut finder = Finder(Vec::new());
    finder.visit_pat(pattern);
    finder.0
}

/// The names that items inside `body` may declare, or `*` for a glob import.
pub fn item_names(body: &Block) -> HashSet<String> {
    struct Finder(HashSet<String>);
    impl Visit<'_> for Finder {
        fn visit_item(&mut self, item: &syn::Item) {
            self.0.extend(
                names_in(item.to_token_stream())
                    .iter()
                    .map(Ident::to_string),
            );
            if matches!(item, syn::Item::Use(_) | syn::Item::Macro(_))
                && item.to_token_stream().to_string().contains('*')
            {
                self.0.insert("*".into());
            }
        }
    }
    let mut finder = Finder(HashSet::new());
    finder.visit_block(body);
    finder.0
}

/// The identifiers in a macro's input that may be variables, those in format strings too.
pub fn names_in(tokens: TokenStream) -> Vec<Ident> {
    let (mut names, mut dots) = (Vec::new(), 0);
    for token in tokens {
        match &token {
            TokenTree::Ident(name) if dots != 1 => names.push(name.clone()),
            TokenTree::Group(group) => names.extend(names_in(group.stream())),
            TokenTree::Literal(literal) => {
                let text = literal.to_string();
                let fields = text
                    .split('{')
                    .skip(1)
                    .filter_map(|field| field.split(['}', ':']).next());
                let parsed = fields.filter_map(|field| syn::parse_str::<Ident>(field).ok());
                names.extend(parsed.map(|name| Ident::new(&name.to_string(), literal.span())));
            }
            _ => {}
        }
        dots = if matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '.') {
            dots + 1
        } else {
            0
        };
    }
    names
}

/// Whether control can leave `expr` other than by finishing it.
pub fn jumps_out(expr: &Expr) -> bool {
    #[derive(Default)]
    struct Finder<'a> {
        labels: Vec<&'a Lifetime>,
        loops: usize,
        found: bool,
    }
    impl<'a> Visit<'a> for Finder<'a> {
        fn visit_expr(&mut self, expr: &'a Expr) {
            let (label, is_loop) = match expr {
                Expr::Closure(_) => return,
                Expr::Return(_) | Expr::Try(_) => return self.found = true,
                Expr::Macro(call) if returns_early(&call.mac) => return self.found = true,
                Expr::Break(syn::ExprBreak { label, .. })
                | Expr::Continue(syn::ExprContinue { label, .. }) => {
                    self.found |= label
                        .as_ref()
                        .map_or(self.loops == 0, |label| !self.labels.contains(&label));
                    (&None, false)
                }
                Expr::Block(block) => (&block.label, false),
                Expr::ForLoop(syn::ExprForLoop { label, .. })
                | Expr::While(syn::ExprWhile { label, .. })
                | Expr::Loop(syn::ExprLoop { label, .. }) => (label, true),
                _ => (&None, false),
            };
            let outer = (self.labels.len(), self.loops);
            self.labels.extend(label.iter().map(|label| &label.name));
            self.loops += usize::from(is_loop);
            if !self.found {
                visit::visit_expr(self, expr);
            }
            self.labels.truncate(outer.0);
            self.loops = outer.1;
        }

        fn visit_stmt_macro(&mut self, call: &'a syn::StmtMacro) {
            self.found |= returns_early(&call.mac);
        }

        fn visit_item(&mut self, _: &'a syn::Item) {}
    }
    let mut finder = Finder::default();
    finder.visit_expr(expr);
    finder.found
}

fn returns_early(call: &Macro) -> bool {
    let name = last_segment(&call.path);
    name == "bail" || name == "ensure" || (name == "vec" && call.tokens.to_string().contains('?'))
}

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

    /// Whether `expr` can run as written although it mentions active values, given that nothing
    /// comes of it but a decision or a message: it changes nothing that could keep one.
    pub(super) fn only_observes(&self, expr: &Expr) -> bool {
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
        !finder.0
            && self
                .changed_by(expr)
                .iter()
                .all(|&id| self.variables[id].ty.is_discrete())
    }
}
