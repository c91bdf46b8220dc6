//! What the form of a local closure guarantees, whatever the types.

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, ExprClosure, Ident, Pat, PatIdent};

use crate::lower::syntax::{self, as_name, bare};
use crate::lower::vocabulary;
use crate::source::Source;
use crate::types;

/// Whether the type of `expr` follows from its parts, and not from its use.
pub fn fixes_its_type(expr: &Expr) -> bool {
    let of_block = |block: &Block| syntax::tail(block).is_none_or(fixes_its_type);
    match bare(expr) {
        Expr::Binary(binary) => fixes_its_type(&binary.right) || fixes_its_type(&binary.left),
        Expr::Unary(unary) => fixes_its_type(&unary.expr),
        Expr::Array(array) => array.elems.iter().any(fixes_its_type),
        Expr::Tuple(tuple) => tuple.elems.iter().all(fixes_its_type),
        Expr::Struct(literal) => literal.fields.iter().all(|it| fixes_its_type(&it.expr)),
        Expr::Block(block) => of_block(&block.block),
        Expr::If(branch) => {
            of_block(&branch.then_branch)
                || branch.else_branch.iter().any(|it| fixes_its_type(&it.1))
        }
        Expr::MethodCall(call) => {
            call.turbofish.is_some() || !vocabulary::infers_result(&call.method.to_string())
        }
        Expr::Call(call) => call.args.iter().any(fixes_its_type),
        Expr::Assign(_) | Expr::Cast(_) | Expr::Field(_) | Expr::Index(_) | Expr::Path(_) => true,
        _ => false,
    }
}

/// Whether `body` makes a `usize` of the parameter `name`, by arithmetic alone.
pub fn is_part_of_subscript(name: &Ident, body: &Expr) -> bool {
    let survey = Survey::of(|it| it.visit_expr(body));
    survey.in_subscripts.contains(&name) && survey.bindings_of(name).next().is_none()
}

/// Whether all that a `move` closure captures is `Copy` and never changes, if it is called twice.
pub fn only_moves_copies(closure: &ExprClosure, source: &Source) -> bool {
    let (function, own) = (
        Survey::of(|it| it.visit_block(source.body)),
        Survey::of(|it| it.visit_expr_closure(closure)),
    );
    let is_steady = |name: &Ident| {
        let mut bindings = Vec::from_iter(function.bindings_of(name));
        let mut has_plain_type = bindings.len() == own.bindings_of(name).count();
        for parameter in &source.parameters {
            let mut declared = syntax::bindings(&parameter.pattern);
            declared.retain(|it| it.ident == *name);
            let is_shared =
                types::reference(&parameter.ty).is_some_and(|it| it.mutability.is_none());
            has_plain_type &= declared.is_empty()
                || parameter.name == *name && (is_shared || types::is_primitive(&parameter.ty));
            bindings.extend(declared);
        }
        // An operator takes its operand, which a second call would find gone unless it is `Copy`.
        let is_copy = has_plain_type
            || own.operands.contains(&name) && own.bindings_of(name).next().is_none();
        is_copy && bindings.iter().all(|it| it.mutability.is_none())
    };
    let mut names = syntax::names_in(closure.body.to_token_stream());
    let parameters = Vec::from_iter(closure.inputs.iter().flat_map(syntax::bindings));
    names.retain(|name| parameters.iter().all(|it| it.ident != *name));
    !source.has_captures && !function.may_declare_unseen && names.iter().all(is_steady)
}

#[derive(Default)]
struct Survey<'a> {
    bindings: Vec<&'a PatIdent>,
    /// The names that an arithmetic operator takes.
    operands: Vec<&'a Ident>,
    /// Those of which a subscript or a `let` of a `usize` is made.
    in_subscripts: Vec<&'a Ident>,
    may_declare_unseen: bool,
}

impl<'a> Survey<'a> {
    fn of(visit: impl FnOnce(&mut Self)) -> Self {
        let mut survey = Self::default();
        visit(&mut survey);
        survey
    }

    fn bindings_of(&self, name: &Ident) -> impl Iterator<Item = &'a PatIdent> {
        let spelling = syntax::spelling(name);
        (self.bindings.iter().copied()).filter(move |it| syntax::spelling(&it.ident) == spelling)
    }

    fn note_subscript(&mut self, subscript: &'a Expr) {
        let mut parts = vec![subscript];
        while let Some(part) = parts.pop() {
            match bare(part) {
                Expr::Binary(binary) if is_arithmetic(binary.op) => {
                    parts.extend([&*binary.left, &*binary.right]);
                }
                Expr::Range(range) => parts.extend(
                    [&range.start, &range.end]
                        .into_iter()
                        .flatten()
                        .map(|it| &**it),
                ),
                other => self.in_subscripts.extend(as_name(other)),
            }
        }
    }
}

fn is_arithmetic(operator: BinOp) -> bool {
    use BinOp::{Add, Div, Mul, Rem, Sub};
    matches!(operator, Add(_) | Sub(_) | Mul(_) | Div(_) | Rem(_))
}

impl<'a> Visit<'a> for Survey<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        // A long sum would nest too deeply for a recursion.
        let mut parts = vec![expr];
        while let Some(part) = parts.pop() {
            match part {
                Expr::Binary(binary) => {
                    let sides = [&*binary.left, &*binary.right];
                    let taken = sides.into_iter().filter(|_| is_arithmetic(binary.op));
                    self.operands.extend(taken.filter_map(as_name));
                    parts.extend(sides);
                }
                Expr::Index(index) => {
                    // A bare name may be a key of any type.
                    if as_name(&index.index).is_none() {
                        self.note_subscript(&index.index);
                    }
                    parts.extend([&*index.expr, &*index.index]);
                }
                other => visit::visit_expr(self, other),
            }
        }
    }

    fn visit_local(&mut self, local: &'a syn::Local) {
        if let (Pat::Type(typed), Some(init)) = (&local.pat, &local.init)
            && types::name(&typed.ty).is_some_and(|it| it == "usize")
        {
            self.note_subscript(&init.expr);
        }
        visit::visit_local(self, local);
    }

    fn visit_pat_ident(&mut self, binding: &'a PatIdent) {
        self.bindings.push(binding);
        visit::visit_pat_ident(self, binding);
    }

    fn visit_stmt_macro(&mut self, call: &'a syn::StmtMacro) {
        let name = syntax::last_segment(&call.mac.path).to_string();
        self.may_declare_unseen |= !vocabulary::is_standard_statement(&name);
    }
}
