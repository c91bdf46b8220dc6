//! A closure that is only called, or given to `map` and the like, stands in place of its name, where
//! lowering writes its body out.
//!
//! ```text
//! let at = |r: usize, c: usize| x[r * n + c];     at(r, c + 1) - at(r, c)
//! (|r: usize, c: usize| x[r * n + c])(r, c + 1) - (|r: usize, c: usize| x[r * n + c])(r, c)
//! ```
//!
//! The copies do what the closure did. It borrowed what it names, so nothing else changed that
//! between its calls, and no name of it is declared again.

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprClosure, Ident, Local, Pat, ReturnType, Stmt};

use crate::lower::syntax::{self, as_name, bare, last_segment};
use crate::lower::vocabulary;
use crate::types;

pub const NAME: &str = "local_closures";

/// How many tokens all the copies of one closure may have.
const MOST_TOKENS: usize = 600;

pub fn copy_closure(local: &Local, rest: &mut [Stmt]) -> Option<()> {
    let mut found = candidate(local).filter(|it| it.can_be_copied_into(rest))?;
    rest.iter_mut().for_each(|it| found.visit_stmt_mut(it));
    Some(())
}

struct Candidate<'a> {
    name: &'a Ident,
    closure: &'a ExprClosure,
    typed_by: TypedBy,
}

/// Each copy is inferred alone, so something must fix its types.
#[derive(PartialEq, Eq)]
enum TypedBy {
    Itself,
    /// It is arithmetic, and each call must be a subscript.
    Subscripts,
}

fn candidate(local: &Local) -> Option<Candidate<'_>> {
    let (Pat::Ident(binding), Expr::Closure(closure)) = (&local.pat, &*local.init.as_ref()?.expr)
    else {
        return None;
    };
    let is_written = |ty: &syn::Type| !types::contains(ty, |it| matches!(it, syn::Type::Infer(_)));
    let has_types = (closure.inputs.iter())
        .all(|it| matches!(it, Pat::Type(it) if is_written(&it.ty)))
        && match &closure.output {
            ReturnType::Type(_, ty) => is_written(ty),
            ReturnType::Default => fixes_its_type(&closure.body),
        };
    let is_plain = binding.by_ref.is_none()
        && closure.capture.is_none()
        && closure.asyncness.is_none()
        && closure.lifetimes.is_none();
    let typed_by = match bare(&closure.body) {
        _ if has_types => TypedBy::Itself,
        Expr::Binary(_) if !syntax::has_call(&closure.body) => TypedBy::Subscripts,
        _ => return None,
    };
    is_plain.then_some(Candidate {
        typed_by,
        name: &binding.ident,
        closure,
    })
}

/// Whether the type of `expr` follows from its parts, and not from its use.
fn fixes_its_type(expr: &Expr) -> bool {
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

impl Candidate<'_> {
    fn can_be_copied_into(&self, rest: &[Stmt]) -> bool {
        let parameters: Vec<_> = self
            .closure
            .inputs
            .iter()
            .flat_map(syntax::bindings)
            .collect();
        let mut names = syntax::names_in(self.closure.body.to_token_stream());
        names.retain(|name| parameters.iter().all(|it| it.ident != *name));
        names.push(self.name.clone());
        let mut uses = Uses {
            name: self.name,
            names: names.iter().map(syntax::spelling).collect(),
            calls: 0,
            subscripts: 0,
            repetitions: 0,
            is_repeated: false,
            is_unfit: false,
        };
        let is_use = |it: &Stmt| syntax::names_in(it.to_token_stream()).contains(self.name);
        let (used, _) = rest.split_at(rest.iter().rposition(is_use).map_or(0, |last| last + 1));
        used.iter().for_each(|it| uses.visit_stmt(it));
        let size = uses.calls * syntax::count_tokens(self.closure.to_token_stream());
        // A closure that is called just once may own what it names, and drop that if it is not.
        !uses.is_unfit
            && (self.typed_by == TypedBy::Itself || uses.subscripts == uses.calls)
            && (uses.calls == 1 && uses.is_repeated || uses.calls > 1 && size <= MOST_TOKENS)
    }
}

impl VisitMut for Candidate<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        for expr in syntax::terms_mut(expr) {
            if as_name(expr) != Some(self.name) {
                visit_mut::visit_expr_mut(self, expr);
                continue;
            }
            *expr = Expr::Paren(syn::ExprParen {
                attrs: Vec::new(),
                paren_token: syn::token::Paren(syntax::span_of(expr)),
                expr: Box::new(Expr::Closure(self.closure.clone())),
            });
        }
    }
}

fn repeats_closure(call: &syn::ExprMethodCall) -> bool {
    types::is_any(&call.method, &["map", "for_each", "fold"])
}

/// How the code after a closure uses its name.
struct Uses<'a> {
    name: &'a Ident,
    /// What must mean the same at each call.
    names: Vec<String>,
    calls: usize,
    /// How many of the calls are subscripts.
    subscripts: usize,
    /// The loops, and the closures of iterators, around this point.
    repetitions: usize,
    is_repeated: bool,
    is_unfit: bool,
}

impl Uses<'_> {
    fn visit_term(&mut self, expr: &Expr) {
        let repeats = match expr {
            Expr::Call(call) if as_name(&call.func) == Some(self.name) => {
                self.calls += 1;
                self.is_repeated |= self.repetitions > 0;
                return call.args.iter().for_each(|it| self.visit_expr(it));
            }
            Expr::MethodCall(call)
                if repeats_closure(call)
                    && call.args.last().and_then(as_name) == Some(self.name) =>
            {
                (self.calls, self.is_repeated) = (self.calls + 1, true);
                let others = call.args.iter().rev().skip(1).chain([&*call.receiver]);
                return others.for_each(|it| self.visit_expr(it));
            }
            Expr::Index(index) if let Expr::Call(call) = bare(&index.index) => {
                self.subscripts += usize::from(as_name(&call.func) == Some(self.name));
                false
            }
            Expr::Path(path) => return self.is_unfit |= path.path.is_ident(self.name),
            Expr::Closure(closure) if !types::mentions(closure, self.name) => return,
            Expr::Closure(closure) => {
                // It would take what the copy names, in place of the closure's references to that.
                self.is_unfit |= closure.capture.is_some();
                false
            }
            Expr::MethodCall(call) => repeats_closure(call),
            Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_) => true,
            _ => false,
        };
        self.repetitions += usize::from(repeats);
        visit::visit_expr(self, expr);
        self.repetitions -= usize::from(repeats);
    }
}

impl Visit<'_> for Uses<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        for term in syntax::terms(expr) {
            self.visit_term(term);
        }
    }

    fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
        self.is_unfit |= self.names.contains(&syntax::spelling(&binding.ident));
        visit::visit_pat_ident(self, binding);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let name = last_segment(&call.path).to_string();
        let is_standard = name == "vec"
            || vocabulary::is_standard_statement(&name)
            || vocabulary::is_diverging_macro(&name);
        self.is_unfit |= !is_standard || syntax::names_in(call.tokens.clone()).contains(self.name);
    }

    fn visit_item(&mut self, _: &syn::Item) {
        self.is_unfit = true;
    }
}
