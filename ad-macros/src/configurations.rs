//! `#[cfg]` inside a body. A macro cannot evaluate a condition, so the body is compiled both ways
//! and rustc keeps one.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Error, Expr, Meta, Result};

use crate::compile::{Compiled, Source, compile};

/// Each one doubles the work.
const MOST_CONDITIONS: usize = 4;

/// Compiles `source` with its first condition true and with it false, if it has a few. With more,
/// those on whole statements are left to lowering, which keeps the constant ones and refuses
/// others.
pub fn compile_each(source: &Source) -> Result<Option<Compiled>> {
    if !mentions_cfg(source.body.to_token_stream()) {
        return Ok(None);
    }
    let mut all = Configure::default();
    all.visit_block_mut(&mut source.body.clone());
    let first = match (&all.open[..], all.within_statement) {
        ([first, ..], _) if all.open.len() <= MOST_CONDITIONS => first,
        (_, Some(condition)) => {
            let message = "cannot differentiate a function with so many `#[cfg]` conditions; write \
                           `if cfg!(..) { .. }`";
            return Err(Error::new_spanned(condition, message));
        }
        _ => return Ok(None),
    };
    let [on, off] = [true, false].map(|holds| {
        let mut body = source.body.clone();
        let mut configure = Configure {
            decided: Some((first.to_string(), holds)),
            ..Configure::default()
        };
        configure.visit_block_mut(&mut body);
        let configured = Source {
            body: &body,
            ..source.clone()
        };
        // An error counts only in the configuration that is built.
        compile(&configured).unwrap_or_else(|error| {
            let errors = error.into_compile_error();
            Compiled {
                body: quote!({ #errors }),
                joint: None,
                explanation: quote!(::core::unreachable!()),
            }
        })
    });
    let either = |on: &TokenStream, off: &TokenStream| {
        quote!(
            { #[cfg(#first)] { #on } #[cfg(not(#first))] { #off } }
        )
    };
    let joints = on.joint.as_ref().zip(off.joint.as_ref());
    Ok(Some(Compiled {
        body: either(&on.body, &off.body),
        joint: joints.map(|(on, off)| either(on, off)),
        explanation: either(&on.explanation, &off.explanation),
    }))
}

fn mentions_cfg(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions_cfg(group.stream()),
        TokenTree::Ident(name) => name == "cfg",
        _ => false,
    })
}

/// Applies one decided condition to a body, and lists the others.
#[derive(Default)]
struct Configure {
    decided: Option<(String, bool)>,
    open: Vec<TokenStream>,
    /// An open condition that is on something else than a statement.
    within_statement: Option<TokenStream>,
}

#[derive(Clone, Copy, PartialEq)]
enum Position {
    Statement,
    Part,
}

impl Configure {
    /// Takes the decided condition off `node`, and says whether it stays.
    fn keeps<T: ToTokens>(
        &mut self,
        node: &mut T,
        position: Position,
        parse: fn(ParseStream) -> Result<T>,
    ) -> bool {
        let split = |input: ParseStream| {
            Ok((
                Attribute::parse_outer(input)?,
                input.parse::<TokenStream>()?,
            ))
        };
        let Ok((mut attributes, rest)) = split.parse2(node.to_token_stream()) else {
            return true;
        };
        let (count, mut stays) = (attributes.len(), true);
        attributes.retain(|attribute| {
            let Some((condition, wanted)) = condition(attribute) else {
                return true;
            };
            let text = condition.to_string();
            if let Some((_, holds)) = self.decided.as_ref().filter(|decided| decided.0 == text) {
                stays &= *holds == wanted;
                return false;
            }
            if position == Position::Part {
                self.within_statement = Some(condition.clone());
            }
            if self.open.iter().all(|open| open.to_string() != text) {
                self.open.push(condition);
            }
            true
        });
        if attributes.len() < count
            && let Ok(parsed) = parse.parse2(quote!(#(#attributes)* #rest))
        {
            *node = parsed;
        }
        stays
    }

    fn filter<T: ToTokens + Parse, P>(&mut self, list: &mut Punctuated<T, P>) {
        let pairs = std::mem::take(list).into_pairs();
        let kept = pairs.filter_map(|mut pair| {
            self.keeps(pair.value_mut(), Position::Part, T::parse)
                .then_some(pair)
        });
        *list = kept.collect();
    }
}

impl VisitMut for Configure {
    fn visit_block_mut(&mut self, block: &mut Block) {
        let mut left = block.stmts.len();
        block.stmts.retain_mut(|statement| {
            left -= 1;
            let is_tail = left == 0 && matches!(statement, syn::Stmt::Expr(_, None));
            let position = if is_tail {
                Position::Part
            } else {
                Position::Statement
            };
            self.keeps(statement, position, |input| {
                Ok(Block::parse_within(input)?.remove(0))
            })
        });
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Match(branch) => branch
                .arms
                .retain_mut(|arm| self.keeps(arm, Position::Part, syn::Arm::parse)),
            Expr::Struct(literal) => self.filter(&mut literal.fields),
            Expr::Array(array) => self.filter(&mut array.elems),
            Expr::Tuple(tuple) => self.filter(&mut tuple.elems),
            Expr::Call(call) => self.filter(&mut call.args),
            Expr::MethodCall(call) => self.filter(&mut call.args),
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

/// The condition of a `#[cfg]` less any `not`, and whether it must hold.
fn condition(attribute: &Attribute) -> Option<(TokenStream, bool)> {
    let list = attribute.meta.require_list().ok();
    let tokens = &list.filter(|list| list.path.is_ident("cfg"))?.tokens;
    Some(match syn::parse2(tokens.clone()) {
        Ok(Meta::List(inner)) if inner.path.is_ident("not") => (inner.tokens, false),
        _ => (tokens.clone(), true),
    })
}
