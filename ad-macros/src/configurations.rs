//! `#[cfg]` inside a body. A macro cannot evaluate a condition, so the body is compiled both ways
//! and rustc keeps one.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Meta, Stmt};

use crate::compile::{Compiled, Source, compile};

/// Each one doubles the work.
const MOST_CONDITIONS: usize = 4;

/// Compiles `source` with its first condition true and with it false, if it has a few.
pub fn compile_each(source: &Source) -> Option<Compiled> {
    let mut all = Configure::default();
    all.visit_block_mut(&mut source.body.clone());
    let first = all
        .open
        .first()
        .filter(|_| all.open.len() <= MOST_CONDITIONS)?;
    let [on, off] = [true, false].map(|holds| {
        let mut body = source.body.clone();
        let mut configure = Configure {
            decided: Some((first.to_string(), holds)),
            open: Vec::new(),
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
    let either = |on: &TokenStream, off: &TokenStream| quote!({ #[cfg(#first)] { #on } #[cfg(not(#first))] { #off } });
    let joints = on.joint.as_ref().zip(off.joint.as_ref());
    Some(Compiled {
        body: either(&on.body, &off.body),
        joint: joints.map(|(on, off)| either(on, off)),
        explanation: either(&on.explanation, &off.explanation),
    })
}

/// Applies one decided condition to the statements of a body, and lists the others.
#[derive(Default)]
struct Configure {
    decided: Option<(String, bool)>,
    open: Vec<TokenStream>,
}

impl Configure {
    /// Takes the decided condition off `statement`, and says whether it stays.
    fn keeps(&mut self, statement: &mut Stmt) -> bool {
        let split = |input: ParseStream| {
            Ok((
                Attribute::parse_outer(input)?,
                input.parse::<TokenStream>()?,
            ))
        };
        let Ok((mut attributes, rest)) = split.parse2(statement.to_token_stream()) else {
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
            if self.open.iter().all(|open| open.to_string() != text) {
                self.open.push(condition);
            }
            true
        });
        if attributes.len() < count
            && let Ok(mut parsed) = Block::parse_within.parse2(quote!(#(#attributes)* #rest))
        {
            *statement = parsed.remove(0);
        }
        stays
    }
}

impl VisitMut for Configure {
    fn visit_block_mut(&mut self, block: &mut Block) {
        block.stmts.retain_mut(|statement| self.keeps(statement));
        visit_mut::visit_block_mut(self, block);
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
