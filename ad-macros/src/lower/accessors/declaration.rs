//! The declaration of an accessor: a function that only finds an element, or computes a subscript.

use std::collections::HashMap;

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Expr, FnArg, ItemFn, Pat, Stmt, Type};

use crate::lower::infer::simple_tail;
use crate::lower::syntax::{self, as_name, bare};
use crate::lower::vocabulary;
use crate::types;

/// A longer one is called, like any function.
const MOST_PARTS: usize = 80;

/// What an accessor's names stand for where it is written out.
pub type Meanings = HashMap<String, TokenStream>;

pub struct Accessor {
    pub function: ItemFn,
    pub lets: Vec<syn::Local>,
    /// Its value, or the assignment that it makes.
    pub last: Expr,
    /// The names that it uses as values, and not only as the base of a field or a subscript.
    values: Vec<Ident>,
    /// The methods of `self` that it calls, which must be accessors too.
    pub methods: Vec<Ident>,
    pub has_subscript: bool,
}

/// The variables of a name or a tuple of names, which is an expression as well.
fn variables(pattern: &Pat) -> Option<Vec<&Ident>> {
    match pattern {
        Pat::Ident(it) if it.by_ref.is_none() && it.mutability.is_none() && it.subpat.is_none() => {
            (!syntax::is_capitalised(&it.ident)).then(|| vec![&it.ident])
        }
        Pat::Tuple(tuple) => {
            let parts = tuple.elems.iter().map(variables);
            Some(parts.collect::<Option<Vec<_>>>()?.concat())
        }
        _ => None,
    }
}

fn is_assertion(statement: &Stmt) -> bool {
    let name = |call: &syn::StmtMacro| call.mac.path.get_ident().map(Ident::to_string);
    matches!(statement, Stmt::Macro(call) if name(call).is_some_and(|it| it.ends_with("assert")))
}

impl Accessor {
    /// Its assertions are left out, since the real one is called too.
    pub fn of(function: ItemFn) -> Option<Self> {
        let signature = &function.sig;
        if !signature.generics.params.is_empty() || signature.asyncness.is_some() {
            return None;
        }
        let (Stmt::Expr(last, _), before) = function.block.stmts.split_last()? else {
            return None;
        };
        let local = |statement: &Stmt| match statement {
            Stmt::Local(local) if local.attrs.is_empty() => Some(local.clone()),
            _ => None,
        };
        let lets = before.iter().filter(|it| !is_assertion(it)).map(local);
        let mut accessor = Self {
            lets: lets.collect::<Option<_>>()?,
            last: last.clone(),
            values: Vec::new(),
            methods: Vec::new(),
            has_subscript: false,
            function,
        };
        let mut parts = match accessor.last.clone() {
            Expr::Assign(assign) => vec![*assign.left, *assign.right],
            Expr::Reference(reference) => vec![*reference.expr],
            value => vec![value],
        };
        for local in &accessor.lets {
            let init = local.init.as_ref().filter(|it| it.diverge.is_none())?;
            parts.push(Expr::clone(&init.expr));
        }
        accessor.variables()?;
        accessor.walk(parts.iter().collect())?;
        Some(accessor)
    }

    /// Fails unless each part gives the same whenever it is computed.
    fn walk(&mut self, mut parts: Vec<&Expr>) -> Option<()> {
        let unless_name = |base| as_name(base).is_none().then_some(base);
        for _ in 0..MOST_PARTS {
            let Some(part) = parts.pop() else {
                return Some(());
            };
            match bare(part) {
                Expr::Lit(_) => {}
                Expr::Path(_) => self.values.push(as_name(part)?.clone()),
                Expr::Field(field) => parts.extend(unless_name(&field.base)),
                Expr::Index(index) => {
                    self.has_subscript = true;
                    parts.extend(unless_name(&index.expr).into_iter().chain([&*index.index]));
                }
                Expr::Unary(unary) => parts.push(&unary.expr),
                Expr::Cast(cast) => parts.push(&cast.expr),
                Expr::Binary(binary) if !syntax::is_compound_assignment(binary.op) => {
                    parts.extend([&*binary.left, &*binary.right]);
                }
                Expr::Tuple(tuple) => parts.extend(&tuple.elems),
                Expr::Block(block) => parts.push(simple_tail(&block.block)?),
                Expr::If(branch) => parts.extend([
                    &*branch.cond,
                    simple_tail(&branch.then_branch)?,
                    &*branch.else_branch.as_ref()?.1,
                ]),
                Expr::MethodCall(call) => {
                    if as_name(&call.receiver).is_some_and(|name| name == "self") {
                        self.methods.push(call.method.clone());
                    } else if call.method == "len" {
                        parts.extend(unless_name(&call.receiver));
                    } else {
                        // Those of floats that have these names round alike each time.
                        vocabulary::is_integer_method(&call.method.to_string()).then_some(())?;
                        parts.push(&call.receiver);
                    }
                    parts.extend(&call.args);
                }
                _ => return None,
            }
        }
        None
    }

    /// The parameters after `self`.
    pub fn parameters(&self) -> impl Iterator<Item = (&Pat, &Type)> {
        (self.function.sig.inputs.iter()).filter_map(|input| match input {
            FnArg::Typed(typed) => Some((&*typed.pat, &*typed.ty)),
            FnArg::Receiver(_) => None,
        })
    }

    /// Whether it ends by assigning a float that it was given, which does no harm if done twice.
    pub fn stores_a_parameter(&self) -> bool {
        let Expr::Assign(assign) = &self.last else {
            return false;
        };
        let root = std::iter::successors(Some(&*assign.left), |it| syntax::place_base(it)).last();
        root.and_then(as_name).is_some()
            && self.parameters().any(|(pattern, ty)| {
                matches!(pattern, Pat::Ident(it) if Some(&it.ident) == as_name(&assign.right)
                && self.declares_once(&it.ident.to_string()))
                    && types::is_float(ty)
            })
    }

    /// Those of its parameters and its `let`s.
    pub fn variables(&self) -> Option<Vec<&Ident>> {
        let patterns = self.parameters().map(|it| it.0);
        let all = patterns.chain(self.lets.iter().map(|local| &local.pat));
        Some(all.map(variables).collect::<Option<Vec<_>>>()?.concat())
    }

    /// Whether a place can stand for `name`, which it does not move or pass on.
    pub fn only_looks_into(&self, name: &str) -> bool {
        !self.values.iter().any(|value| value == name) && self.declares_once(name)
    }

    /// Whether no `let` hides the parameter `name`.
    pub fn declares_once(&self, name: &str) -> bool {
        let variables = self.variables().into_iter().flatten();
        variables.filter(|other| *other == name).count() <= 1
    }

    /// The names in its code that are not its own.
    pub fn free_names(&self) -> Vec<Ident> {
        let (own, lets, last) = (self.variables().unwrap_or_default(), &self.lets, &self.last);
        let mut names = syntax::names_in(quote!(#(#lets)* #last));
        names.retain(|name| !own.contains(&name) && name != "self");
        names
    }
}

/// `code` as it is written out at `span`.
pub fn written_at(code: &impl ToTokens, meanings: &Meanings, span: Span) -> TokenStream {
    let (mut written, mut is_member) = (TokenStream::new(), false);
    for mut token in code.to_token_stream() {
        let meaning = match &token {
            TokenTree::Ident(name) if !is_member => meanings.get(&name.to_string()),
            TokenTree::Group(group) => {
                let inside = written_at(&group.stream(), meanings, span);
                token = Group::new(group.delimiter(), inside).into();
                None
            }
            _ => None,
        };
        is_member = matches!(&token, TokenTree::Punct(dot) if dot.as_char() == '.');
        token.set_span(span);
        written.extend(meaning.cloned().unwrap_or_else(|| token.into()));
    }
    written
}
