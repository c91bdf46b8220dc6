//! The easy types: from signatures, literals, casts, ranges and the standard methods of what is
//! known.

pub mod closure_types;
pub mod declared;
mod reader;
pub mod turbofish;

use quote::ToTokens;
use syn::{BinOp, Expr, ExprMethodCall, GenericArgument, Lit, Type, UnOp};

use super::state::operand::Expect;
use super::syntax::{self, as_name, bare, is_compound_assignment, is_constant_name, last_segment};
use super::{Lowerer, macros, vocabulary};
use crate::ir::{Ty, Width};
use crate::types::{self, Container};

pub fn is_comparison(op: BinOp) -> bool {
    matches!(
        op,
        BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_)
    )
}

pub fn is_additive(op: BinOp) -> bool {
    matches!(op, BinOp::Add(_) | BinOp::Sub(_))
}

pub fn is_arithmetic(op: BinOp) -> bool {
    is_additive(op) || matches!(op, BinOp::Mul(_) | BinOp::Div(_) | BinOp::Rem(_))
}

/// The type of `left op right`, where no struct decides it.
fn binary_type(op: BinOp, left: &Ty, right: &Ty) -> Ty {
    let is_floaty = |ty: &Ty| ty.is_float() || matches!(ty, Ty::Scaled | Ty::Shifted);
    match (left.peeled(), right.peeled()) {
        _ if is_comparison(op) || matches!(op, BinOp::And(_) | BinOp::Or(_)) => Ty::Bool,
        _ if is_compound_assignment(op) => Ty::Tuple(Vec::new()),
        (Ty::Float(a), Ty::Float(b)) => Ty::Float(a.or(*b)),
        (Ty::Bool, _) => Ty::Bool,
        (Ty::Int, Ty::Int | Ty::Unknown | Ty::Struct(_)) => Ty::Int,
        // A vector can be scaled by an integer, but not shifted by one.
        (Ty::Unknown | Ty::Struct(_), Ty::Int) if !matches!(op, BinOp::Mul(_) | BinOp::Div(_)) => {
            Ty::Int
        }
        (a, b) if *a == Ty::Shifted || *b == Ty::Shifted => Ty::Shifted,
        (a, b) if is_additive(op) && (a.is_float() || b.is_float()) => Ty::Shifted,
        (a, b) if is_floaty(a) || is_floaty(b) => Ty::Scaled,
        _ => Ty::Unknown,
    }
}

/// The first generic argument of a method call, if it is a type.
pub fn turbofish_type(call: &ExprMethodCall) -> Option<&Type> {
    match call.turbofish.as_ref()?.args.first()? {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    }
}

impl Lowerer<'_> {
    pub fn binary_type(&self, op: BinOp, left: &Ty, right: &Ty) -> Ty {
        let declared = is_arithmetic(op).then(|| self.declared_operator(op, left, right));
        (declared.flatten()).unwrap_or_else(|| binary_type(op, left, right))
    }

    pub fn expect_written(&self, ty: &Type) -> Expect {
        let text = ty.to_token_stream().to_string();
        let can_annotate = !text
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .any(|word| word == "impl")
            && text != "!"
            && text != "_";
        Expect {
            ty: self.written_type(ty),
            written: can_annotate.then(|| ty.clone()),
        }
    }

    pub fn written_type(&self, ty: &Type) -> Ty {
        let inner = |ty| Box::new(self.written_type(ty));
        match Container::of(ty) {
            Some(Container::Vec(element)) => return Ty::Vec(inner(element)),
            Some(Container::Option(payload)) => return Ty::Option(inner(payload)),
            _ => {}
        }
        match types::bare(ty) {
            Type::Reference(reference) if reference.mutability.is_some() => {
                Ty::Unique(inner(&reference.elem))
            }
            Type::Reference(reference) => Ty::Shared(inner(&reference.elem)),
            Type::Slice(slice) => Ty::Slice(inner(&slice.elem)),
            Type::Array(array) => Ty::Array(inner(&array.elem)),
            Type::Tuple(tuple) => Ty::Tuple(
                tuple
                    .elems
                    .iter()
                    .map(|part| self.written_type(part))
                    .collect(),
            ),
            ty if let Some(name) = reader::plain_name(ty) => match self.named_type(name) {
                Ty::Unknown => self.declared_as(name),
                known => known,
            },
            ty @ Type::Path(path) if path.qself.is_none() => match self.generic_type(&path.path) {
                Ty::Unknown => self.declared_with_sizes(ty),
                known => known,
            },
            _ => Ty::Unknown,
        }
    }

    pub fn named_type(&self, name: &syn::Ident) -> Ty {
        match name.to_string().as_str() {
            "f64" => Ty::Float(Width::Double),
            "f32" => Ty::Float(Width::Single),
            "bool" => Ty::Bool,
            "str" | "char" => Ty::Discrete,
            name if vocabulary::is_integer_type(name) => Ty::Int,
            _ => self.generic_type(&name.clone().into()),
        }
    }

    /// The type of a generic parameter, or of one of its associated types.
    fn generic_type(&self, path: &syn::Path) -> Ty {
        fn names(path: &syn::Path) -> impl Iterator<Item = &syn::Ident> {
            path.segments.iter().map(|segment| &segment.ident)
        }
        let is_it = |ty: &Type| matches!(ty, Type::Path(ty) if names(&ty.path).eq(names(path)));
        match self.source.scalars.iter().any(is_it) {
            true => Ty::Float(Width::Generic),
            false => Ty::Unknown,
        }
    }

    /// The type before the last `::` of a path, as in `f64::sin` and `<f64>::sin`.
    pub fn qualifier_type(&self, path: &syn::ExprPath) -> Ty {
        match (&path.qself, syntax::qualifier(&path.path)) {
            (Some(qself), _) => self.written_type(&qself.ty),
            (None, Some(name)) => match self.named_type(name) {
                Ty::Unknown => self.aliased_float(name).unwrap_or(Ty::Unknown),
                known => known,
            },
            (None, None) => Ty::Unknown,
        }
    }

    /// The type of `expr` where it may be unsized: a subscript of unknown type may be a range.
    pub fn type_of_place(&mut self, expr: &Expr) -> Ty {
        match bare(expr) {
            Expr::Index(index)
                if !matches!(bare(&index.index), Expr::Range(_))
                    && self.type_of(&index.index) != Ty::Int
                    && !self.type_of_place(&index.expr).is_speculative()
                    && !self.type_of_place(&index.expr).peeled().is_opaque() =>
            {
                Ty::Unknown
            }
            _ => self.type_of(expr),
        }
    }

    pub fn type_of(&mut self, expr: &Expr) -> Ty {
        let expr = bare(expr);
        if let Some(ty) = self.types.get(&std::ptr::from_ref(expr)) {
            return ty.clone();
        }
        let ty = self.infer(expr);
        self.types.insert(expr, ty.clone());
        ty
    }

    fn infer(&mut self, expr: &Expr) -> Ty {
        match expr {
            Expr::Lit(literal) => literal_type(&literal.lit),
            Expr::Path(path) => match as_name(expr).and_then(|name| self.resolve(name)) {
                Some(id) => self.variables[id].ty.clone(),
                None if path.path.is_ident("None") => Ty::Option(Box::new(Ty::Unknown)),
                None if path
                    .path
                    .segments
                    .iter()
                    .any(|segment| segment.ident == "consts") =>
                {
                    Ty::Float(Width::Open)
                }
                None => match (
                    self.qualifier_type(path),
                    last_segment(&path.path).to_string().as_str(),
                ) {
                    (
                        ty,
                        "MAX" | "MIN" | "INFINITY" | "NEG_INFINITY" | "EPSILON" | "NAN"
                        | "MIN_POSITIVE",
                    ) if path.path.segments.len() > 1 || path.qself.is_some() => ty,
                    _ => self.declared_constant(&path.path),
                },
            },
            Expr::Reference(reference) if reference.mutability.is_some() => {
                self.type_of_place(&reference.expr).unique()
            }
            Expr::Reference(reference) => self.type_of_place(&reference.expr).shared(),
            Expr::Unary(unary) => match (unary.op, self.type_of(&unary.expr)) {
                (UnOp::Deref(_), Ty::Shared(inner) | Ty::Unique(inner)) => *inner,
                (UnOp::Deref(_), ty @ (Ty::Float(_) | Ty::Int)) => ty,
                (UnOp::Deref(_), _) => Ty::Unknown,
                (_, ty) if ty.peeled().is_primitive() || matches!(ty, Ty::Scaled | Ty::Shifted) => {
                    ty.peeled().clone()
                }
                _ => Ty::Unknown,
            },
            Expr::Binary(binary) => {
                let (left, right) = (self.type_of(&binary.left), self.type_of(&binary.right));
                let is_named_constant = as_name(&binary.left).is_some_and(is_constant_name);
                let left = if left == Ty::Unknown && right == Ty::Int && is_named_constant {
                    Ty::Int
                } else {
                    left
                };
                if self.is_total_beside_generic(binary) {
                    return left;
                }
                match self.binary_type(binary.op, &left, &right) {
                    ty @ (Ty::Scaled | Ty::Shifted) => self.by_use(ty),
                    ty => ty,
                }
            }
            Expr::Cast(cast) => self.written_type(&cast.ty),
            Expr::Index(_) if let Some(ty) = self.constant_entry(expr) => ty,
            Expr::Index(index) => {
                let base = self.type_of_place(&index.expr);
                match base.element() {
                    Some(element) if matches!(bare(&index.index), Expr::Range(_)) => {
                        Ty::Slice(Box::new(element.clone()))
                    }
                    Some(element) => element.clone(),
                    None => self.struct_subscript(&base, index),
                }
            }
            Expr::Field(field) => match (self.type_of(&field.base).peeled(), &field.member) {
                (Ty::Tuple(parts), syn::Member::Unnamed(index)) => parts
                    .get(index.index as usize)
                    .cloned()
                    .unwrap_or(Ty::Unknown),
                (base, member) => {
                    self.unless_uncertain(self.declared_field(base, member), &field.base)
                }
            },
            Expr::Struct(literal) => match literal.path.get_ident() {
                Some(name) => self.declared_as(name),
                None => Ty::Unknown,
            },
            Expr::Tuple(tuple) => {
                Ty::Tuple(tuple.elems.iter().map(|part| self.type_of(part)).collect())
            }
            Expr::Array(array) => Ty::Array(Box::new(self.common_type(array.elems.iter()))),
            Expr::Repeat(repeat) => Ty::Array(Box::new(self.common_type([&*repeat.expr]))),
            Expr::Range(_) => Ty::Discrete,
            Expr::If(branch) => match (
                simple_tail(&branch.then_branch),
                &branch.else_branch,
                &*branch.cond,
            ) {
                (Some(yes @ Expr::Lit(_)), Some(_), _) => self.type_of(yes),
                _ => Ty::Unknown,
            },
            Expr::Block(block) if block.label.is_none() => {
                simple_tail(&block.block).map_or(Ty::Unknown, |tail| self.type_of(tail))
            }
            Expr::MethodCall(call) => self.method_type(call),
            Expr::Call(call) => self.call_type(call),
            Expr::Macro(call) if last_segment(&call.mac.path) == "vec" => {
                let contents = macros::as_array(&call.mac).map(|contents| self.keep(contents));
                let element =
                    contents.and_then(|contents| self.type_of(&contents).element().cloned());
                Ty::Vec(Box::new(element.unwrap_or(Ty::Unknown)))
            }
            _ => Ty::Unknown,
        }
    }

    fn struct_subscript(&mut self, base: &Ty, index: &syn::ExprIndex) -> Ty {
        if !matches!(base.peeled(), Ty::Struct(_)) {
            return Ty::Unknown;
        }
        let subscript = self.type_of(&index.index);
        let element = self.declared_subscript(base, &subscript);
        element.filter(Ty::is_primitive).unwrap_or(Ty::Unknown)
    }

    /// Whether this is `a * chain.sum()` for a generic float `a`, where only `a` can tell rustc the
    /// type of the sum.
    pub fn is_total_beside_generic(&mut self, binary: &syn::ExprBinary) -> bool {
        let Expr::MethodCall(call) = bare(&binary.right) else {
            return false;
        };
        (call.method == "sum" || call.method == "product")
            && call.turbofish.is_none()
            && self.is_iterator(&call.receiver)
            && is_arithmetic(binary.op)
            && !is_compound_assignment(binary.op)
            && self.type_of(&binary.left) == Ty::Float(Width::Generic)
    }

    /// Whether this is `T::from_f64(..)` or the like, for a generic float `T`.
    fn is_generic_conversion(&self, expr: &Expr) -> bool {
        let Expr::Call(call) = bare(expr) else {
            return false;
        };
        matches!(bare(&call.func), Expr::Path(path) if self.qualifier_type(path) == Ty::Float(
            Width::Generic
        )
        && last_segment(&path.path).to_string().starts_with("from"))
    }

    fn common_type<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Ty {
        match exprs
            .into_iter()
            .map(|expr| self.type_of(expr))
            .reduce(|a, b| a.merge(&b))
        {
            None | Some(Ty::Scaled | Ty::Shifted) => Ty::Unknown,
            Some(ty) => ty,
        }
    }

    fn call_type(&mut self, call: &syn::ExprCall) -> Ty {
        let path = match bare(&call.func) {
            Expr::Path(path) => path,
            Expr::Closure(closure) if let syn::ReturnType::Type(_, ty) = &closure.output => {
                return self.written_type(ty);
            }
            _ => return Ty::Unknown,
        };
        let name = last_segment(&path.path).to_string();
        let qualifier = syntax::qualifier(&path.path).map(ToString::to_string);
        match (
            self.qualifier_type(path),
            qualifier.as_deref(),
            name.as_str(),
        ) {
            (ty @ Ty::Float(_), _, name) if vocabulary::float_method_arity(name).is_some() => ty,
            (
                ty @ Ty::Float(Width::Generic),
                _,
                "zero" | "one" | "epsilon" | "infinity" | "neg_infinity",
            ) => ty,
            (ty @ (Ty::Float(Width::Double | Width::Single) | Ty::Int), _, "from") => ty,
            (_, Some("Vec"), "new" | "with_capacity") => Ty::Vec(Box::new(Ty::Unknown)),
            (_, None, "Some") => Ty::Option(Box::new(self.common_type(&call.args))),
            _ => self.declared_call(call).map_or(Ty::Unknown, |it| it.ty),
        }
    }

    fn method_type(&mut self, call: &ExprMethodCall) -> Ty {
        let name = call.method.to_string();
        if let (Some(written), "sum" | "product" | "collect") =
            (turbofish_type(call), name.as_str())
        {
            return self.written_type(written);
        }
        let is_float_method = vocabulary::float_method_arity(&name) == Some(call.args.len());
        let receiver = if is_float_method {
            self.type_of(&call.receiver)
        } else {
            self.type_of_place(&call.receiver)
        };
        if let Some(returned) = self.declared_method(&receiver, call) {
            return returned.ty;
        }
        let is_doubly_shared = matches!(&receiver, Ty::Shared(to) if matches!(**to, Ty::Shared(_)));
        let option = |payload| Ty::Option(Box::new(payload));
        let slice = |element: &Ty| Ty::Slice(Box::new(element.clone()));
        match (receiver.peeled(), receiver.element(), name.as_str()) {
            (Ty::Float(width), ..) if is_float_method => Ty::Float(*width),
            (ty @ (Ty::Scaled | Ty::Shifted), ..) if is_float_method && name != "abs" => ty.clone(),
            (ty @ Ty::Float(_), _, "sin_cos") => Ty::Tuple(vec![ty.clone(); 2]),
            (Ty::Float(_), _, name) if vocabulary::is_float_predicate(name) => Ty::Bool,
            (Ty::Int, _, name) if vocabulary::is_integer_method(name) => Ty::Int,
            (_, Some(_), "len") | (Ty::Unknown | Ty::Struct(_), _, "nrows" | "ncols")
                if call.args.is_empty() =>
            {
                Ty::Int
            }
            (_, Some(element), "nrows" | "ncols") if element.is_speculative() => Ty::Int,
            (_, Some(_), "is_empty") | (Ty::Option(_), _, "is_some" | "is_none") => Ty::Bool,
            (_, Some(Ty::Array(element)), "as_flattened") => Ty::Slice(element.clone()).shared(),
            (_, Some(element), "to_vec") => Ty::Vec(Box::new(element.clone())),
            (ty @ (Ty::Vec(_) | Ty::Array(_) | Ty::Float(_)), _, "clone") if !is_doubly_shared => {
                ty.clone()
            }
            (ty @ Ty::Struct(_), _, "clone") if *ty == receiver && call.args.is_empty() => {
                ty.clone()
            }
            (_, Some(element), "as_slice") | (Ty::Slice(_), Some(element), "as_ref") => {
                slice(element).shared()
            }
            (_, Some(element), "as_mut_slice") => slice(element).unique(),
            (_, Some(element), "split_at") => Ty::Tuple(vec![slice(element).shared(); 2]),
            (_, Some(element), "split_at_mut") => Ty::Tuple(vec![slice(element).unique(); 2]),
            (_, Some(element), "split_first" | "split_last") => option(Ty::Tuple(vec![
                element.clone().shared(),
                slice(element).shared(),
            ])),
            (_, Some(element), "first" | "last") => option(element.clone().shared()),
            (Ty::Vec(element), _, "pop") => option((**element).clone()),
            (Ty::Vec(element), _, "remove" | "swap_remove") => (**element).clone(),
            (Ty::Option(payload), _, "unwrap" | "expect" | "unwrap_or") => (**payload).clone(),
            (_, _, "unwrap" | "expect") if self.is_generic_conversion(&call.receiver) => {
                Ty::Float(Width::Generic)
            }
            _ => Ty::Unknown,
        }
    }
}

/// The only expression of a block.
pub fn simple_tail(block: &syn::Block) -> Option<&Expr> {
    match &block.stmts[..] {
        [syn::Stmt::Expr(tail, None)] => Some(tail),
        _ => None,
    }
}

fn literal_type(literal: &Lit) -> Ty {
    match (literal, literal.suffix()) {
        (_, "f64") => Ty::Float(Width::Double),
        (_, "f32") => Ty::Float(Width::Single),
        (Lit::Float(_), _) => Ty::Float(Width::Open),
        (Lit::Int(_), _) => Ty::Int,
        (Lit::Bool(_), _) => Ty::Bool,
        _ => Ty::Discrete,
    }
}
