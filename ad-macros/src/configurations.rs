//! `#[cfg]` inside what is differentiated. A macro cannot evaluate a condition, so it calls itself
//! once for each answer, and rustc keeps one of the calls:
//!
//! ```text
//! #[cfg(unix)]      #[differentiate] fn f() { #[cfg(true)] .. }
//! #[cfg(not(unix))] #[differentiate] fn f() { #[cfg(false)] .. }
//! ```

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, LitBool, Result};

/// What `call` makes of `input` under each answer to its first open condition, if it has one.
pub fn each_way(
    input: &TokenStream,
    call: impl Fn(TokenStream) -> TokenStream,
) -> Option<TokenStream> {
    let open = first_condition(input.clone(), &|it| answer(it).is_none())?;
    let [on, off] =
        [true, false].map(|holds| call(answered(input.clone(), &open.to_string(), holds)));
    Some(quote!(#[cfg(#open)] #on #[cfg(not(#open))] #off))
}

/// `body` without what its answered conditions leave out, if it has any.
pub fn configured(body: &Block) -> Option<Block> {
    first_condition(body.to_token_stream(), &|it| answer(it).is_some())?;
    let mut body = body.clone();
    Configure.visit_block_mut(&mut body);
    Some(body)
}

/// The condition, if `brackets` are those of a `#[cfg(..)]`. One of a `macro_rules!` is left alone.
fn condition(brackets: &Group) -> Option<TokenStream> {
    let mut tokens = brackets.stream().into_iter();
    let (TokenTree::Ident(name), TokenTree::Group(list)) = (tokens.next()?, tokens.next()?) else {
        return None;
    };
    let is_cfg = name == "cfg" && brackets.delimiter() == Delimiter::Bracket;
    (is_cfg && !list.to_string().contains('$')).then(|| list.stream())
}

fn answer(condition: &TokenStream) -> Option<bool> {
    Some(syn::parse2::<LitBool>(condition.clone()).ok()?.value)
}

/// Each token, and whether a `#` comes before it.
fn after_hash(tokens: TokenStream) -> impl Iterator<Item = (TokenTree, bool)> {
    tokens.into_iter().scan(false, |was_hash, token| {
        let is_hash = matches!(&token, TokenTree::Punct(it) if it.as_char() == '#');
        Some((token, std::mem::replace(was_hash, is_hash)))
    })
}

fn first_condition(
    tokens: TokenStream,
    test: &dyn Fn(&TokenStream) -> bool,
) -> Option<TokenStream> {
    after_hash(tokens).find_map(|token| match token {
        (TokenTree::Group(group), true) => condition(&group).filter(test),
        (TokenTree::Group(group), false) => first_condition(group.stream(), test),
        _ => None,
    })
}

fn answered(tokens: TokenStream, open: &str, holds: bool) -> TokenStream {
    let is_open = |condition: &TokenStream| condition.to_string() == open;
    let rewrite = |(token, is_attribute)| {
        let TokenTree::Group(group) = &token else {
            return token;
        };
        let inside = match is_attribute {
            true if condition(group).is_some_and(|it| is_open(&it)) => quote!(cfg(#holds)),
            // A new group would lose the places of its own brackets.
            false if first_condition(group.stream(), &is_open).is_some() => {
                answered(group.stream(), open, holds)
            }
            _ => return token,
        };
        let mut rewritten = Group::new(group.delimiter(), inside);
        rewritten.set_span(group.span());
        rewritten.into()
    };
    after_hash(tokens).map(rewrite).collect()
}

struct Configure;

/// Takes the answered conditions off `node`, and says whether it stays.
fn keeps<T: ToTokens>(node: &mut T, parse: fn(ParseStream) -> Result<T>) -> bool {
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
        let list = attribute.meta.require_list().ok();
        let holds = list
            .filter(|it| it.path.is_ident("cfg"))
            .and_then(|it| answer(&it.tokens));
        stays &= holds != Some(false);
        holds.is_none()
    });
    if attributes.len() < count
        && let Ok(parsed) = parse.parse2(quote!(#(#attributes)* #rest))
    {
        *node = parsed;
    }
    stays
}

fn filter<T: ToTokens + Parse, P>(list: &mut Punctuated<T, P>) {
    let pairs = std::mem::take(list).into_pairs();
    let kept = pairs.filter_map(|mut pair| keeps(pair.value_mut(), T::parse).then_some(pair));
    *list = kept.collect();
}

impl VisitMut for Configure {
    fn visit_block_mut(&mut self, block: &mut Block) {
        let parse = |input: ParseStream| Ok(Block::parse_within(input)?.remove(0));
        block.stmts.retain_mut(|statement| keeps(statement, parse));
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Match(branch) => branch.arms.retain_mut(|arm| keeps(arm, syn::Arm::parse)),
            Expr::Struct(literal) => filter(&mut literal.fields),
            Expr::Array(array) => filter(&mut array.elems),
            Expr::Tuple(tuple) => filter(&mut tuple.elems),
            Expr::Call(call) => filter(&mut call.args),
            Expr::MethodCall(call) => filter(&mut call.args),
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}
