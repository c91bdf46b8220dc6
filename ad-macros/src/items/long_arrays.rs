//! A long array that a function borrows, and whose shadow it takes as a slice's.
//!
//! An array's shadow and cotangent travel by value, which is fast for a few floats, but makes each
//! call cost the whole length. A slice's shadow is an address. It must not come to stand for a copy
//! of the array, so only a parameter that is indexed, iterated or passed on gets one.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::visit::{self, Visit};
use syn::{Block, Expr, ExprLit, Ident, Index, Lit, parse_quote};

use super::shape::Shape;
use super::signature::{Input, Signature};
use super::types;
use crate::names;

/// Up to this length, passing by value is as fast.
const SHORT: usize = 32;

/// The positions of such parameters, each with the shape that the twin takes.
#[derive(Default)]
pub struct LongArrays(Vec<(usize, Shape)>);

impl LongArrays {
    pub fn of(signature: &Signature, body: &Block) -> Self {
        let inputs = signature.inputs.iter().enumerate();
        let shapes = inputs.filter_map(|(position, input)| {
            let shape = passed_shape(signature, input)?;
            is_only_borrowed(&input.name, body).then_some((position, shape))
        });
        Self(shapes.collect())
    }

    /// `signature`, with the shapes that its twin takes.
    pub fn apply(&self, signature: &Signature) -> Signature {
        let mut signature = signature.clone();
        for (position, shape) in &self.0 {
            signature.inputs[*position].shape = shape.clone();
        }
        signature
    }

    /// Wraps `twin`, an expression that hands `call` to the twin, for a caller that has the
    /// shadows and cotangents of `signature` itself.
    pub fn adapt(
        &self,
        signature: &Signature,
        mode: &TokenStream,
        twin: TokenStream,
    ) -> TokenStream {
        if self.0.is_empty() {
            return twin;
        }
        let runtime = names::runtime(Span::call_site());
        let [call, result, ws, seed, inputs] =
            ["call", "result", "ws", "seed", "inputs"].map(names::local);
        let (mut conversions, mut shadows, mut cotangents) = (Vec::new(), Vec::new(), Vec::new());
        for position in 0..signature.inputs.len() {
            let index = Index::from(position);
            let (mut shadow, mut cotangent) =
                (quote!(#call.shadows.#index), quote!(#inputs.#index));
            if let Some((_, shape)) = self.0.iter().find(|(long, _)| *long == position) {
                let (name, target) = (names::local(&format!("long{position}")), shape.shadow(mode));
                conversions.push(quote! {
                    let #name = #runtime::coerce::<_, #target>(#shadow, &#call.cx);
                });
                shadow = quote!(#name.0);
                cotangent = quote!(#runtime::Pullback::pull(#name.1, #ws, #cotangent));
            }
            shadows.push(shadow);
            cotangents.push(cotangent);
        }
        let all = signature.arguments().shadow(mode);
        let pullback = names::local("pullback");
        quote!({
            let #call: #runtime::Call<#mode, #all> = #call;
            #(#conversions)*
            let #call = #runtime::Call { cx: #call.cx, shadows: (#(#shadows,)*) };
            let #result = #twin;
            let #pullback = #result.2;
            (#result.0, #result.1, #runtime::backward(move |#ws, #seed| {
                let #inputs = #runtime::Pullback::pull(#pullback, #ws, #seed);
                (#(#cotangents,)*)
            }))
        })
    }
}

/// The shape of `input`, if it borrows an array of floats that may be long. Only rustc knows the
/// value of a constant, and not even it can choose a type by a generic one.
fn passed_shape(signature: &Signature, input: &Input) -> Option<Shape> {
    let Shape::Array(element, length) = &input.shape else {
        return None;
    };
    let is_short = matches!(&**length, Expr::Lit(ExprLit { lit: Lit::Int(length), .. })
        if length.base10_parse().is_ok_and(|length: usize| length <= SHORT));
    let generics = &signature.scope.generics;
    let names = generics.const_params().map(|parameter| &parameter.ident);
    let names = names.chain(generics.type_params().map(|parameter| &parameter.ident));
    let is_generic =
        (names.chain([&format_ident!("Self")])).any(|name| types::mentions(length, name));
    let is_opaque =
        |shape: &Shape| !matches!(shape, Shape::Real | Shape::Array(..) | Shape::Tuple(_));
    let is_plain = matches!(input.pattern, syn::Pat::Ident(_)) && !element.contains(is_opaque);
    if is_short || is_generic || !is_plain || !types::is_shared_reference(&input.ty) {
        return None;
    }
    let (runtime, element) = (names::runtime(Span::call_site()), element.stand_in());
    Some(Shape::Of(parse_quote! {
        <#runtime::IsLong<{
            (#length) > #SHORT
        }> as #runtime::PassedAs<#element, { #length }>>::Type
    }))
}

fn is_only_borrowed(name: &Ident, body: &Block) -> bool {
    fn count(tokens: TokenStream, name: &Ident) -> usize {
        let among = |token| match token {
            TokenTree::Ident(ident) => usize::from(ident == *name),
            TokenTree::Group(group) => count(group.stream(), name),
            _ => 0,
        };
        tokens.into_iter().map(among).sum()
    }
    let mut borrows = Borrows { name, count: 0 };
    borrows.visit_block(body);
    borrows.count == count(body.to_token_stream(), name)
}

/// Counts the uses of a variable that cannot copy what it points to.
struct Borrows<'a> {
    name: &'a Ident,
    count: usize,
}

/// The methods that an array has from its slice, and whose results are not arrays.
const OF_SLICES: &[&str] = &[
    "len",
    "iter",
    "get",
    "first",
    "last",
    "windows",
    "chunks",
    "chunks_exact",
    "split_at",
    "as_slice",
    "to_vec",
    "partition_point",
    "binary_search_by",
];

/// The standard functions and methods that give an argument's shadow back as it is.
const TRANSPARENT: &[&str] = &[
    "new",
    "from",
    "into",
    "clone",
    "to_owned",
    "identity",
    "black_box",
    "once",
    "repeat",
    "repeat_n",
    "unwrap_or",
    "map_or",
    "then_some",
    "ok_or",
    "fold",
    "rfold",
    "try_fold",
    "scan",
];

impl Borrows<'_> {
    fn note<'e>(&mut self, uses: impl IntoIterator<Item = &'e Expr>) {
        let is_it =
            |expr: &&Expr| matches!(expr, Expr::Path(path) if path.path.is_ident(self.name));
        self.count += uses.into_iter().filter(is_it).count();
    }
}

impl Visit<'_> for Borrows<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        let converts = |callee: &Ident| {
            !types::is_any(callee, TRANSPARENT)
                && !callee.to_string().starts_with(char::is_uppercase)
        };
        match expr {
            Expr::Index(index) => self.note([&*index.expr]),
            Expr::ForLoop(looping) => self.note([&*looping.expr]),
            Expr::MethodCall(call) => {
                self.note(types::is_any(&call.method, OF_SLICES).then_some(&*call.receiver));
                self.note(call.args.iter().filter(|_| converts(&call.method)));
            }
            Expr::Call(call) => {
                if let Expr::Path(path) = &*call.func
                    && path
                        .path
                        .segments
                        .last()
                        .is_some_and(|last| converts(&last.ident))
                {
                    self.note(&call.args);
                }
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }
}
