//! Questions about syntax that need no lowering.

use std::collections::HashSet;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Lifetime, Macro, Pat, PatIdent, UnOp};

use super::vocabulary;

/// Deeper code would overflow the compiler's stack, in the macro or after it.
const MOST_NESTING: usize = 100;

pub fn check_nesting(body: &Block) -> syn::Result<()> {
    let mut pending = vec![(body.to_token_stream(), 0)];
    while let Some((tokens, depth)) = pending.pop() {
        for token in tokens {
            match token {
                TokenTree::Group(group) if depth == MOST_NESTING => {
                    let message = format!(
                        "cannot differentiate code nested more than {MOST_NESTING} brackets deep; \
                         bind parts of it with `let`"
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

pub fn count_tokens(tokens: TokenStream) -> usize {
    let count = |token| match token {
        TokenTree::Group(group) => 1 + count_tokens(group.stream()),
        _ => 1,
    };
    tokens.into_iter().map(count).sum()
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

/// A name without its `r#`, which makes no difference to Rust.
pub fn spelling(name: &Ident) -> String {
    name.unraw().to_string()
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

/// What the operators of `expr` join, from the left. A long sum is too deep for recursion.
pub fn terms(expr: &Expr) -> Vec<&Expr> {
    let (mut pending, mut found) = (vec![expr], Vec::new());
    while let Some(expr) = pending.pop() {
        match expr {
            Expr::Binary(binary) => pending.extend([&*binary.right, &*binary.left]),
            term => found.push(term),
        }
    }
    found
}

pub fn terms_mut(expr: &mut Expr) -> Vec<&mut Expr> {
    let (mut pending, mut found) = (vec![expr], Vec::new());
    while let Some(expr) = pending.pop() {
        match expr {
            Expr::Binary(binary) => pending.extend([&mut *binary.right, &mut *binary.left]),
            term => found.push(term),
        }
    }
    found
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

/// The value of a small integer literal.
pub fn as_position(expr: &Expr) -> Option<usize> {
    match bare(expr) {
        Expr::Lit(syn::ExprLit {
            lit: syn::Lit::Int(literal),
            ..
        }) => literal.base10_parse::<u16>().ok().map(usize::from),
        _ => None,
    }
}

/// The name before the last `::`.
pub fn qualifier(path: &syn::Path) -> Option<&Ident> {
    Some(&path.segments.iter().nth_back(1)?.ident)
}

/// Whether a name is spelled as a type, a variant or a constant is.
pub fn is_capitalised(name: &Ident) -> bool {
    spelling(name)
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

/// The expression that gives a block its value.
pub fn tail(block: &Block) -> Option<&Expr> {
    match block.stmts.last()? {
        syn::Stmt::Expr(tail, None) => Some(tail),
        _ => None,
    }
}

/// The path of the function that `call` calls, if it is written as one.
pub fn callee(call: &syn::ExprCall) -> Option<&syn::Path> {
    match bare(&call.func) {
        Expr::Path(function) => Some(&function.path),
        _ => None,
    }
}

/// Whether `call` is spelled as that of a tuple struct or a variant.
pub fn constructs(call: &syn::ExprCall) -> bool {
    callee(call).is_some_and(|path| is_capitalised(last_segment(path)))
}

/// Whether `expr` calls a method whose name passes `test`.
pub fn calls_method(expr: &Expr, test: impl FnOnce(&str) -> bool) -> bool {
    matches!(expr, Expr::MethodCall(call) if test(&call.method.to_string()))
}

/// The contents of `Box::new(..)`, and that path.
pub fn boxed(expr: &Expr) -> Option<(&Expr, &syn::ExprPath)> {
    let Expr::Call(call) = bare(expr) else {
        return None;
    };
    let Expr::Path(function) = bare(&call.func) else {
        return None;
    };
    let (owner, contents) = (qualifier(&function.path)?, call.args.first()?);
    (owner == "Box" && last_segment(&function.path) == "new").then(|| (bare(contents), function))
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

/// Whether `expr` is a name or a part of something.
pub fn is_place(expr: &Expr) -> bool {
    as_name(expr).is_some() || place_base(expr).is_some()
}

pub fn borrows_mutably(pattern: &Pat) -> bool {
    bindings(pattern)
        .iter()
        .any(|binding| binding.by_ref.is_some() && binding.mutability.is_some())
}

pub fn is_compound_assignment(op: BinOp) -> bool {
    matches!(
        op,
        BinOp::AddAssign(_)
            | BinOp::SubAssign(_)
            | BinOp::MulAssign(_)
            | BinOp::DivAssign(_)
            | BinOp::RemAssign(_)
            | BinOp::BitXorAssign(_)
            | BinOp::BitAndAssign(_)
            | BinOp::BitOrAssign(_)
            | BinOp::ShlAssign(_)
            | BinOp::ShrAssign(_)
    )
}

/// Whether `test` holds for `expr` or an expression inside it. A macro is not looked into.
pub fn contains(expr: &Expr, test: impl Fn(&Expr) -> bool) -> bool {
    struct Finder<F>(F, bool);
    impl<F: Fn(&Expr) -> bool> Visit<'_> for Finder<F> {
        fn visit_expr(&mut self, expr: &Expr) {
            self.1 = self.1 || (self.0)(expr);
            if !self.1 {
                visit::visit_expr(self, expr);
            }
        }
    }
    let mut finder = Finder(test, false);
    finder.visit_expr(expr);
    finder.1
}

/// Whether `expr` runs code that cannot be seen, other than an operator's.
pub fn has_call(expr: &Expr) -> bool {
    contains(expr, |part| {
        matches!(part, Expr::Call(_) | Expr::MethodCall(_) | Expr::Macro(_))
    })
}

pub fn assigns(expr: &Expr) -> bool {
    contains(expr, |part| match part {
        Expr::Assign(_) => true,
        Expr::Binary(binary) => is_compound_assignment(binary.op),
        _ => false,
    })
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

/// Each variable of `pattern`, with its part of `item`, if that is spelled in as many parts.
pub fn matched<'e>(pattern: &'e Pat, item: &'e Expr) -> Option<Vec<(&'e Ident, &'e Expr)>> {
    match (pattern, bare(item)) {
        (Pat::Ident(it), _) if it.by_ref.is_none() && it.mutability.is_none() => {
            (it.subpat.is_none() && binds(it)).then(|| vec![(&it.ident, item)])
        }
        (Pat::Tuple(names), Expr::Tuple(parts)) if names.elems.len() == parts.elems.len() => {
            let pairs = std::iter::zip(&names.elems, &parts.elems);
            Some(
                pairs
                    .map(|(name, part)| matched(name, part))
                    .collect::<Option<Vec<_>>>()?
                    .concat(),
            )
        }
        _ => None,
    }
}

/// The names that `body` calls as functions.
pub fn called_names(body: &Block) -> HashSet<Ident> {
    struct Finder(HashSet<Ident>);
    impl Visit<'_> for Finder {
        fn visit_expr(&mut self, expr: &Expr) {
            for term in terms(expr) {
                if let Expr::Call(call) = term {
                    self.0.extend(as_name(&call.func).cloned());
                }
                visit::visit_expr(self, term);
            }
        }
    }
    let mut finder = Finder(HashSet::new());
    finder.visit_block(body);
    finder.0
}

/// Stands among the [`item_names`] for those that a macro may declare.
pub const UNSEEN: &str = "!";

/// The names that items inside `body` may declare, or `*` for a glob import.
pub fn item_names(body: &Block) -> HashSet<String> {
    struct Finder(HashSet<String>);
    impl Visit<'_> for Finder {
        fn visit_item(&mut self, item: &syn::Item) {
            self.0
                .extend(names_in(item.to_token_stream()).iter().map(spelling));
            if matches!(item, syn::Item::Use(_) | syn::Item::Macro(_))
                && item.to_token_stream().to_string().contains('*')
            {
                self.0.insert("*".into());
            }
        }

        fn visit_stmt_macro(&mut self, call: &syn::StmtMacro) {
            let name = last_segment(&call.mac.path).to_string();
            if !vocabulary::is_standard_statement(&name) && !vocabulary::is_diverging_macro(&name) {
                self.0.insert(UNSEEN.into());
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
                let parsed = fields.filter_map(|field| Ident::parse_any.parse_str(field).ok());
                names.extend(parsed.map(|name| Ident::new(&spelling(&name), literal.span())));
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
