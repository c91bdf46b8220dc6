//! A long array that a function borrows, and whose shadow it takes as a slice's.
//!
//! An array's shadow and cotangent travel by value, which is fast for a few floats, but makes each
//! call cost the whole length. A slice's shadow is an address. It must not come to stand for a copy
//! of the array, so only a parameter that is indexed, iterated or passed on gets one.
//!
//! No type can depend on whether a generic length is long. Such a parameter gets one if the
//! function only looks entries up in it, or in a loop lends it to one that does.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::visit::{self, Visit};
use syn::{Block, Expr, ExprCall, ExprLit, FnArg, Ident, Index, Item, Lit, Pat, Type, parse_quote};

use super::shadow_type::ShadowType;
use super::signature::{Input, Signature};
use crate::declarations::{self, Namespace};
use crate::names;
use crate::types;

/// Up to this length, passing by value is as fast.
const SHORT: usize = 32;

/// The positions of such parameters, each with the shape that the twin takes.
#[derive(Default)]
pub struct LongArrays(Vec<(usize, ShadowType)>);

impl LongArrays {
    pub fn of(signature: &Signature, body: &Block) -> Self {
        let inputs = signature.inputs.iter().enumerate();
        let shapes = inputs.filter_map(|(position, input)| {
            Some((position, passed_shape(signature, input, body)?))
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
        let cx = names::local("cx");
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
                    let #name = #runtime::coerce::<_, #target>(#shadow, &#cx);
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
            let #cx = unsafe { #call.context() };
            #(#conversions)*
            let #call = #runtime::Call::new(#cx, (#(#shadows,)*));
            let #result = #twin;
            let #pullback = #result.2;
            (#result.0, #result.1, #runtime::backward(#cx, move |#ws, #seed| {
                let #inputs = #runtime::Pullback::pull(#pullback, #ws, #seed);
                (#(#cotangents,)*)
            }))
        })
    }
}

/// The shape of `input`, if it only borrows an array of floats that may be long.
fn passed_shape(signature: &Signature, input: &Input, body: &Block) -> Option<ShadowType> {
    let ShadowType::Array(element, length) = &input.shape else {
        return None;
    };
    let is_opaque = |shape: &ShadowType| {
        !matches!(
            shape,
            ShadowType::Real | ShadowType::Array(..) | ShadowType::Tuple(_)
        )
    };
    let is_plain = matches!(input.pattern, Pat::Ident(_)) && !element.contains(is_opaque);
    let is_short = literal(length).is_some_and(|length| length <= SHORT);
    if is_short || !is_plain || !types::is_shared_reference(&input.ty) {
        return None;
    }
    let borrows = Borrows::of(&input.name, body, DEEPEST)?;
    if is_generic(length, &signature.scope.generics) {
        return borrows.is_table().then(|| ShadowType::Seq(element.clone()));
    }
    // Only rustc knows the value of a constant for certain.
    let (runtime, element) = (names::runtime(Span::call_site()), element.stand_in());
    Some(ShadowType::Of(parse_quote! {
        <#runtime::IsLong<{
            (#length) > #SHORT
        }> as #runtime::PassedAs<#element, { #length }>>::Type
    }))
}

fn literal(length: &Expr) -> Option<usize> {
    match length {
        Expr::Lit(ExprLit {
            lit: Lit::Int(length),
            ..
        }) => length.base10_parse().ok(),
        _ => None,
    }
}

fn is_generic(length: &Expr, generics: &syn::Generics) -> bool {
    let names = generics.const_params().map(|parameter| &parameter.ident);
    let names = names.chain(generics.type_params().map(|parameter| &parameter.ident));
    (names.chain([&format_ident!("Self")])).any(|name| types::mentions(length, name))
}

/// A parameter that borrows floats, and whose shadow is an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Borrower {
    Slice,
    Array,
}

/// Through how many calls an array is followed.
const DEEPEST: usize = 3;

/// How the function of `call` seems to take its argument at `position`. Only speed depends on it.
pub fn borrower(call: &ExprCall, position: usize) -> Option<Borrower> {
    borrower_within(call, position, DEEPEST)
}

fn borrower_within(call: &ExprCall, position: usize, depth: usize) -> Option<Borrower> {
    let Expr::Path(path) = &*call.func else {
        return None;
    };
    let Item::Fn(callee) = declarations::find(Namespace::Functions, path.path.get_ident()?)? else {
        return None;
    };
    let FnArg::Typed(parameter) = callee.sig.inputs.iter().nth(position)? else {
        return None;
    };
    if callee.sig.receiver().is_some() || !types::is_shared_reference(&parameter.ty) {
        return None;
    }
    match (types::bare(types::referent(&parameter.ty)), &*parameter.pat) {
        (Type::Slice(slice), _) => types::is_float(&slice.elem).then_some(Borrower::Slice),
        (Type::Array(array), Pat::Ident(name)) if types::is_float(&array.elem) => {
            let borrows = Borrows::of(&name.ident, &callee.block, depth.checked_sub(1)?)?;
            let is_taken = match is_generic(&array.len, &callee.sig.generics) {
                true => borrows.is_table(),
                false => seems_long(&array.len),
            };
            is_taken.then_some(Borrower::Array)
        }
        _ => None,
    }
}

fn seems_long(length: &Expr) -> bool {
    let declared = || match length {
        Expr::Path(path) => match declarations::find(Namespace::Constants, path.path.get_ident()?)?
        {
            Item::Const(constant) => literal(&constant.expr),
            _ => None,
        },
        _ => None,
    };
    literal(length)
        .or_else(declared)
        .is_some_and(|length| length > SHORT)
}

/// How often `name` is written in `tokens`.
pub fn count(tokens: TokenStream, name: &Ident) -> usize {
    let among = |token| match token {
        TokenTree::Ident(ident) => usize::from(ident == *name),
        TokenTree::Group(group) => count(group.stream(), name),
        _ => 0,
    };
    tokens.into_iter().map(among).sum()
}

/// The uses of a variable that cannot copy what it points to.
struct Borrows<'a> {
    name: &'a Ident,
    count: usize,
    /// How many more calls the variable may be followed through.
    depth: usize,
    /// Whether this is inside a `for` loop or a closure, and inside any loop.
    is_walking: bool,
    is_repeated: bool,
    /// Whether it is iterated, or indexed as if it were.
    is_walked: bool,
    is_looked_up: bool,
    /// The calls that it is passed to, with its position and whether they are repeated.
    calls: Vec<(ExprCall, usize, bool)>,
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

impl<'a> Borrows<'a> {
    /// `None` if `body` has any other use of it.
    fn of(name: &'a Ident, body: &Block, depth: usize) -> Option<Self> {
        let mut borrows = Self {
            name,
            count: 0,
            depth,
            is_walking: false,
            is_repeated: false,
            is_walked: false,
            is_looked_up: false,
            calls: Vec::new(),
        };
        borrows.visit_block(body);
        (borrows.count == count(body.to_token_stream(), name)).then_some(borrows)
    }

    /// Whether an address would serve about as well if the array were short.
    fn is_table(&self) -> bool {
        self.is_looked_up && !self.is_walked
            || self.calls.iter().any(|(call, position, is_repeated)| {
                (*is_repeated || !self.is_walked)
                    && borrower_within(call, *position, self.depth).is_some()
            })
    }

    /// Returns whether `expr` is the variable.
    fn note(&mut self, expr: &Expr) -> bool {
        let is_it = matches!(expr, Expr::Path(path) if path.path.is_ident(self.name));
        self.count += usize::from(is_it);
        is_it
    }

    fn note_lookup(&mut self) {
        self.is_walked |= self.is_walking;
        self.is_looked_up = true;
    }
}

impl Visit<'_> for Borrows<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        let converts = |callee: &Ident| {
            !types::is_any(callee, TRANSPARENT)
                && !callee.to_string().starts_with(char::is_uppercase)
        };
        match expr {
            Expr::Index(index) if self.note(&index.expr) && literal(&index.index).is_none() => {
                self.note_lookup();
            }
            Expr::ForLoop(looping) => self.is_walked |= self.note(&looping.expr),
            Expr::MethodCall(call) => {
                if types::is_any(&call.method, OF_SLICES) && self.note(&call.receiver) {
                    match call.method.to_string().as_str() {
                        "len" | "first" | "last" => {}
                        "get" | "partition_point" | "binary_search_by" => self.note_lookup(),
                        _ => self.is_walked = true,
                    }
                }
                for argument in call.args.iter().filter(|_| converts(&call.method)) {
                    self.is_walked |= self.note(argument);
                }
            }
            Expr::Call(call)
                if let Expr::Path(path) = &*call.func
                    && (path.path.segments.last()).is_some_and(|last| converts(&last.ident)) =>
            {
                for (position, argument) in call.args.iter().enumerate() {
                    if self.note(argument) {
                        self.calls.push((call.clone(), position, self.is_repeated));
                    }
                }
            }
            _ => {}
        }
        let outer = (self.is_walking, self.is_repeated);
        self.is_walking |= matches!(expr, Expr::ForLoop(_) | Expr::Closure(_));
        self.is_repeated |= repeats(expr);
        visit::visit_expr(self, expr);
        (self.is_walking, self.is_repeated) = outer;
    }
}

/// Whether the code inside `expr` may run many times.
pub fn repeats(expr: &Expr) -> bool {
    matches!(
        expr,
        Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_) | Expr::Closure(_)
    )
}
