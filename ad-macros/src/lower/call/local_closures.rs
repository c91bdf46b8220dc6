//! A closure that is only called, or given to `map` and the like, stands in place of its name, where
//! lowering writes its body out.
//!
//! ```text
//! let at = |r: usize, c: usize| x[r * n + c];     at(r, c + 1) - at(r, c)
//! (|r: usize, c: usize| x[r * n + c])(r, c + 1) - (|r: usize, c: usize| x[r * n + c])(r, c)
//! ```
//!
//! The copies do what the closure did. It borrowed what it names, or copied what never changes, so
//! nothing else changed that between its calls. And no name of it is declared again.

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprCall, ExprClosure, Ident, Local, Pat, ReturnType, Stmt};

use super::closure_forms::{fixes_its_type, is_part_of_subscript, only_moves_copies};
use crate::lower::syntax::{self, as_name, bare, last_segment};
use crate::lower::vocabulary;
use crate::source::Source;
use crate::types;

pub const NAME: &str = "local_closures";

/// How many tokens all the copies of one closure may have.
const MOST_TOKENS: usize = 600;

pub fn copy_closure(local: &Local, rest: &mut [Stmt], source: &Source) -> Option<()> {
    let mut found = candidate(local, source).filter(|it| it.can_be_copied_into(rest))?;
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
    /// Its parameters make subscripts, and each copy is given them before its body is inferred.
    Arguments,
    /// It is arithmetic, and each call must be a subscript.
    Subscripts,
}

fn candidate<'a>(local: &'a Local, source: &Source) -> Option<Candidate<'a>> {
    let (Pat::Ident(binding), Expr::Closure(closure)) = (&local.pat, &*local.init.as_ref()?.expr)
    else {
        return None;
    };
    let is_written = |ty: &syn::Type| !types::contains(ty, |it| matches!(it, syn::Type::Infer(_)));
    let is_typed = |it: &Pat| matches!(it, Pat::Type(it) if is_written(&it.ty));
    let is_index =
        |it: &Pat| matches!(it, Pat::Ident(it) if is_part_of_subscript(&it.ident, &closure.body));
    let has_written_types = closure.inputs.iter().all(is_typed);
    let has_types = (has_written_types || closure.inputs.iter().all(is_index))
        && match &closure.output {
            ReturnType::Type(_, ty) => is_written(ty),
            ReturnType::Default => fixes_its_type(&closure.body),
        };
    let is_plain = binding.by_ref.is_none()
        && (closure.capture.is_none() || only_moves_copies(closure, source))
        && closure.asyncness.is_none()
        && closure.lifetimes.is_none();
    let typed_by = match bare(&closure.body) {
        _ if has_types && has_written_types => TypedBy::Itself,
        _ if has_types => TypedBy::Arguments,
        Expr::Binary(_) if !syntax::has_call(&closure.body) => TypedBy::Subscripts,
        _ => return None,
    };
    is_plain.then_some(Candidate {
        typed_by,
        name: &binding.ident,
        closure,
    })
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
            && (self.typed_by != TypedBy::Subscripts || uses.subscripts == uses.calls)
            && (uses.calls == 1 && uses.is_repeated || uses.calls > 1 && size <= MOST_TOKENS)
    }

    /// What stands for a call. It is over at once, so it need not move anything.
    fn called(&self, call: &ExprCall) -> Expr {
        let closure = ExprClosure {
            capture: None,
            ..self.closure.clone()
        };
        if self.typed_by != TypedBy::Arguments {
            let func = Box::new(in_parentheses(closure, &call.func));
            return Expr::Call(ExprCall {
                func,
                ..call.clone()
            });
        }
        let ExprClosure { output, body, .. } = &closure;
        let (parameters, arguments) = (closure.inputs.iter(), call.args.iter());
        syn::parse_quote_spanned! {call.paren_token.span.join()=>
            ({ let (#(#parameters,)*) = (#(#arguments,)*); (|| #output #body)() })
        }
    }
}

fn in_parentheses(closure: ExprClosure, replaced: &Expr) -> Expr {
    Expr::Paren(syn::ExprParen {
        attrs: Vec::new(),
        paren_token: syn::token::Paren(syntax::span_of(replaced)),
        expr: Box::new(Expr::Closure(closure)),
    })
}

impl VisitMut for Candidate<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        for expr in syntax::terms_mut(expr) {
            match expr {
                Expr::Call(call) if as_name(&call.func) == Some(self.name) => {
                    call.args.iter_mut().for_each(|it| self.visit_expr_mut(it));
                    *expr = self.called(call);
                }
                _ if as_name(expr) == Some(self.name) => {
                    *expr = in_parentheses(self.closure.clone(), expr);
                }
                _ => visit_mut::visit_expr_mut(self, expr),
            }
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
