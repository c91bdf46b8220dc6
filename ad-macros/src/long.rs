//! Which parameters borrow a long array, and so take the address of its adjoints.
//!
//! An array's shadow and cotangent travel by value, which is fast for a few floats, but makes each
//! call cost the whole length. A function and its callers both ask here. Only speed depends on the
//! answer, since each kind of shadow converts to the other.

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, FnArg, GenericArgument, Generics, Ident, Item, Lit, Pat, Type};

use crate::declarations::{Namespace, resolved};
use crate::types;

/// An array of more floats than this is faster in the arena, where loops over it vectorise.
pub const MOST_BY_VALUE: usize = 36;

/// Through how many declarations a type, a length or an argument is followed.
const DEEPEST: usize = 4;

/// A parameter, with what is known of its function.
#[derive(Clone, Copy)]
pub struct Borrower<'a> {
    pub ty: &'a Type,
    pub generics: &'a Generics,
    /// Its name, and the function's body.
    pub uses: Option<(&'a Ident, &'a Block)>,
}

impl<'a> Borrower<'a> {
    pub fn at(function: &'a syn::ItemFn, position: usize) -> Option<Self> {
        let FnArg::Typed(parameter) = function.sig.inputs.iter().nth(position)? else {
            return None;
        };
        let Pat::Ident(binding) = &*parameter.pat else {
            return None;
        };
        Some(Self {
            ty: &parameter.ty,
            generics: &function.sig.generics,
            uses: Some((&binding.ident, &function.block)),
        })
    }

    pub fn takes_slice(self) -> bool {
        let is_slice = matches!(types::bare(types::referent(self.ty)), Type::Slice(_));
        is_slice && types::is_shared_reference(self.ty)
    }

    pub fn takes_address(self) -> bool {
        self.takes_address_within(DEEPEST)
    }

    fn takes_address_within(self, depth: usize) -> bool {
        let (generics, referent) = (self.generics, types::referent(self.ty));
        types::is_shared_reference(self.ty)
            && match (Sizes { generics, depth }).length(referent) {
                Length::Short => false,
                Length::Open => (self.uses).is_some_and(|(name, body)| is_table(name, body, depth)),
                Length::Long => true,
            }
    }
}

/// What the crate's declarations make of an expression of constants.
pub fn value_of(expr: &Expr, generics: &Generics) -> Option<usize> {
    let depth = DEEPEST;
    Sizes { generics, depth }.value(expr)
}

#[derive(PartialEq, Eq)]
enum Length {
    Short,
    /// It is generic or out of sight, or that of a matrix, whose own operations work by value.
    Open,
    Long,
}

/// Reads sizes from the crate's declarations.
#[derive(Clone, Copy)]
struct Sizes<'a> {
    generics: &'a Generics,
    depth: usize,
}

impl Sizes<'_> {
    /// That of an array, or of the longest that a struct holds in place.
    fn length(self, ty: &Type) -> Length {
        if let Type::Array(_) = types::bare(ty) {
            return match self.floats(ty) {
                Some(..=MOST_BY_VALUE) => Length::Short,
                Some(_) => Length::Long,
                None => Length::Open,
            };
        }
        match self.declaration(Namespace::Types, types::name(ty)) {
            Some((Item::Type(alias), inner)) => inner.length(&alias.ty),
            Some((Item::Struct(item), inner))
                if fields(&item).any(|ty| inner.length(ty) == Length::Long) =>
            {
                Length::Long
            }
            None if self.entries(ty).is_some_and(|count| count > MOST_BY_VALUE) => Length::Open,
            _ => Length::Short,
        }
    }

    /// Roughly how many floats a value holds in place.
    fn floats(self, ty: &Type) -> Option<usize> {
        match types::bare(ty) {
            Type::Array(array) => match self.floats(&array.elem)? {
                0 => Some(0),
                each => self.value(&array.len)?.checked_mul(each),
            },
            Type::Tuple(tuple) => self.total(&tuple.elems),
            ty if types::is_primitive(ty) => Some(types::is_float(ty).into()),
            ty => match self.declaration(Namespace::Types, types::name(ty)) {
                Some((Item::Type(alias), inner)) => inner.floats(&alias.ty),
                Some((Item::Struct(item), inner)) => inner.total(fields(&item)),
                _ => self.entries(ty).or(Some(1)),
            },
        }
    }

    fn total<'t>(self, parts: impl IntoIterator<Item = &'t Type>) -> Option<usize> {
        let add = |total: usize, ty| total.checked_add(self.floats(ty)?);
        parts.into_iter().try_fold(0, add)
    }

    /// Those of a matrix with its sizes written out.
    fn entries(self, ty: &Type) -> Option<usize> {
        let Type::Path(path) = types::bare(ty) else {
            return None;
        };
        let last = (path.path.segments.last())
            .filter(|last| types::is_any(&last.ident, &["SMatrix", "SVector"]))?;
        let syn::PathArguments::AngleBracketed(given) = &last.arguments else {
            return None;
        };
        let times = |count: usize, size: &GenericArgument| {
            count.checked_mul(self.value(&syn::parse2(size.to_token_stream()).ok()?)?)
        };
        given.args.iter().skip(1).try_fold(1, times)
    }

    fn value(self, expr: &Expr) -> Option<usize> {
        match expr {
            Expr::Lit(literal) if let Lit::Int(number) = &literal.lit => number.base10_parse().ok(),
            Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Group(syn::ExprGroup { expr, .. })
            | Expr::Cast(syn::ExprCast { expr, .. }) => self.value(expr),
            Expr::Block(block) if let [syn::Stmt::Expr(tail, None)] = &block.block.stmts[..] => {
                self.value(tail)
            }
            Expr::Binary(binary) => {
                let (left, right) = (self.value(&binary.left)?, self.value(&binary.right)?);
                match binary.op {
                    BinOp::Add(_) => left.checked_add(right),
                    BinOp::Sub(_) => left.checked_sub(right),
                    BinOp::Mul(_) => left.checked_mul(right),
                    BinOp::Div(_) => left.checked_div(right),
                    BinOp::Shl(_) => left.checked_shl(right.try_into().ok()?),
                    _ => None,
                }
            }
            Expr::Path(path) => {
                match self.declaration(Namespace::Constants, path.path.get_ident())? {
                    (Item::Const(constant), inner) => inner.value(&constant.expr),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// What `name` means, and what reads on from there.
    fn declaration(self, namespace: Namespace, name: Option<&Ident>) -> Option<(Item, Self)> {
        let (name, depth) = (name?, self.depth.checked_sub(1)?);
        let is_generic = self.generics.const_params().any(|it| it.ident == *name)
            || self.generics.type_params().any(|it| it.ident == *name);
        let item = (!is_generic).then(|| resolved::item(namespace, name))??;
        Some((item, Self { depth, ..self }))
    }
}

/// The types of the fields that have shadows.
fn fields(item: &syn::ItemStruct) -> impl Iterator<Item = &Type> {
    let is_option = |attribute: &syn::Attribute| attribute.path().is_ident("differentiable");
    let has_derive = !item.attrs.is_empty();
    let fields = item.fields.iter();
    (fields.filter(move |field| has_derive && !field.attrs.iter().any(is_option))).map(|it| &it.ty)
}

/// Whether an address would serve `body` about as well if the array `name` were short: it only looks
/// entries up, or lends the array to a function that does.
fn is_table(name: &Ident, body: &Block, depth: usize) -> bool {
    let mut uses = Uses {
        name,
        repetition: Repetition::Once,
        is_walked: false,
        is_looked_up: false,
        calls: Vec::new(),
    };
    uses.visit_block(body);
    let is_taken = |callee: &Ident, position| match resolved::item(Namespace::Functions, callee) {
        Some(Item::Fn(function)) => Borrower::at(&function, position)
            .is_some_and(|it| it.takes_slice() || depth > 0 && it.takes_address_within(depth - 1)),
        _ => false,
    };
    uses.is_looked_up && !uses.is_walked
        || uses.calls.iter().any(|&(callee, position, repetition)| {
            (repetition != Repetition::Once || !uses.is_walked) && is_taken(callee, position)
        })
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Repetition {
    Once,
    /// In a `while` or a `loop`, as a search is.
    Searching,
    /// In a `for` or a closure, which likely visits every entry.
    Walking,
}

struct Uses<'a> {
    name: &'a Ident,
    repetition: Repetition,
    is_walked: bool,
    is_looked_up: bool,
    /// The functions that it is passed to, and at which position.
    calls: Vec<(&'a Ident, usize, Repetition)>,
}

impl Uses<'_> {
    fn is_it(&self, expr: &Expr) -> bool {
        matches!(expr, Expr::Path(path) if path.path.is_ident(self.name))
    }

    fn note_lookup(&mut self) {
        self.is_walked |= self.repetition == Repetition::Walking;
        self.is_looked_up = true;
    }
}

impl<'a> Visit<'a> for Uses<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        let outer = self.repetition;
        match expr {
            Expr::Index(index) if self.is_it(&index.expr) => {
                if !matches!(*index.index, Expr::Lit(_)) {
                    self.note_lookup();
                }
                return self.visit_expr(&index.index);
            }
            Expr::MethodCall(call) if self.is_it(&call.receiver) => {
                match call.method.to_string().as_str() {
                    "len" | "first" | "last" => {}
                    "get" | "partition_point" | "binary_search_by" => self.note_lookup(),
                    _ => self.is_walked = true,
                }
                return call.args.iter().for_each(|it| self.visit_expr(it));
            }
            Expr::Call(call)
                if let Expr::Path(path) = &*call.func
                    && let Some(callee) = path.path.get_ident() =>
            {
                for (position, argument) in call.args.iter().enumerate() {
                    match self.is_it(argument) {
                        true => self.calls.push((callee, position, outer)),
                        false => self.visit_expr(argument),
                    }
                }
                return;
            }
            Expr::ForLoop(_) | Expr::Closure(_) => self.repetition = Repetition::Walking,
            Expr::While(_) | Expr::Loop(_) => self.repetition = outer.max(Repetition::Searching),
            _ => self.is_walked |= self.is_it(expr),
        }
        visit::visit_expr(self, expr);
        self.repetition = outer;
    }
}
