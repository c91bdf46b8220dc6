//! The steps of a speculative loop, which must compile whatever the types turn out to be.
//!
//! They read the user's values through functions that take any type, and name a guard on each. They
//! move nothing that the user's code does not move, since a supposed float may not be `Copy`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{BinOp, Expr};

use crate::ir::{Op, Pure, Repr, Ty, ValueId, Width};
use crate::lower::Lowerer;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::syntax::{as_name, bare, span_of};

const SUPPOSED: Ty = Ty::Float(Width::Speculative);

impl Lowerer<'_> {
    /// Mentions a new guard, in a way that keeps no borrow of the guarded value alive.
    pub(super) fn guard(&mut self, span: Span) -> TokenStream {
        let lane = self.temporary(span);
        self.speculation.guards.push(lane.clone());
        quote!(__rt::Lane { 0: ::core::marker::PhantomData, ..#lane })
    }

    /// `ty`, where nothing but its use has made a value a float.
    pub fn by_use(&self, ty: Ty) -> Ty {
        match ty {
            Ty::Float(_) | Ty::Scaled | Ty::Shifted if self.is_speculating() => SUPPOSED,
            ty => ty,
        }
    }

    /// Takes a constant of unknown type for a float, if it meets one in arithmetic.
    pub fn suppose_beside(&mut self, operand: &mut Operand, other: &Ty) {
        let is_unknown = matches!(
            operand.ty.unshared(),
            Ty::Unknown | Ty::Scaled | Ty::Shifted
        );
        if self.is_speculating() && is_unknown && other.is_float() && !self.is_active(operand) {
            operand.ty = SUPPOSED;
        }
    }

    /// Defines a primitive, which the user's code has at `place` once `code` has run.
    pub fn define_primitive(
        &mut self,
        mut op: Op,
        (repr, ty): (Repr, Ty),
        mut code: TokenStream,
        mut place: TokenStream,
        span: Span,
    ) -> ValueId {
        if self.is_speculating() && ty.peeled().is_float() {
            let is_leaf = match op {
                Op::Arithmetic(..) => false,
                Op::Read { .. } | Op::LoadElement { .. } | Op::LoadEntry { .. } => {
                    ty.is_speculative()
                }
                _ => true,
            };
            if is_leaf {
                let guard = self.guard(span);
                code.extend(quote!(__rt::expect_float(#guard, &#place);));
            }
            if let Op::Read { expression, .. } = &mut op {
                *expression = quote!(__rt::as_float(&#expression));
            }
            place = quote!(__rt::as_float(&#place));
        }
        self.builder.define(op, (repr, ty), code, place, span)
    }

    /// The primitive at the place `operand`. A supposed float stays there, and any other is copied.
    pub fn found(&mut self, op: Op, repr: Repr, operand: Operand) -> Operand {
        let (kind, span) = ((repr, operand.ty.clone()), operand.span);
        if !operand.ty.is_speculative() {
            return self.computed(op, kind, &operand.tokens, span);
        }
        let value = self.define_primitive(op, kind, quote!(), operand.tokens.clone(), span);
        Operand {
            value: Some(value),
            surely_active: repr == Repr::Number,
            lasting: None,
            ..operand
        }
    }

    /// The elements of a supposed sequence, as `method` finds them, under a guard that they are.
    pub fn supposed_slice(&mut self, place: &TokenStream, method: &str, span: Span) -> TokenStream {
        let (method, guard) = (syn::Ident::new(method, Span::call_site()), self.guard(span));
        let slice = quote!(__rt::MaybeSlice(&#place).#method());
        (self.builder).plain(quote!(__rt::expect_slice(#guard, #slice);), span);
        slice
    }

    /// The subscript of a supposed sequence, as a `usize` and as the user's code is to use it.
    pub fn supposed_index(&mut self, mut index: Operand) -> (Operand, TokenStream) {
        let (guard, span) = (self.guard(index.span), index.span);
        let (op, subscript) = if index.ty == Ty::Int {
            let value = self.primitive(&mut index);
            (Op::Pure(Pure::Index, vec![value]), index.tokens.clone())
        } else {
            index = self.hold(index, &Expect::any());
            let held = &index.tokens;
            (Op::Plain, quote!(::core::clone::Clone::clone(&#held)))
        };
        let tokens = index.tokens.to_token_stream();
        (self.builder).plain(quote!(__rt::expect_index(#guard, &#tokens);), span);
        let position = quote!(__rt::as_index(&#tokens));
        (
            self.computed(op, (Repr::Constant, Ty::Int), &position, span),
            subscript,
        )
    }

    /// The same for `matrix[(row, column)]`, whose entries lie column after column.
    pub fn supposed_entry(
        &mut self,
        matrix: &Expr,
        index: &Expr,
    ) -> Option<(Operand, TokenStream)> {
        let view = self.resolve(as_name(matrix)?)?;
        let (rows, Expr::Tuple(pair)) = (self.speculation.rows.get(&view)?.clone(), bare(index))
        else {
            return None;
        };
        let parts = self.operands(&Vec::from_iter(&pair.elems), |_| Expect::any());
        let [row, column] = <[_; 2]>::try_from(parts).ok()?.map(|part| {
            let part = self.constant_index(part);
            self.supposed_index(part)
        });
        let mut apply = |op: BinOp, operands| {
            self.constant_operation(Pure::Binary(op), operands, Ty::Int, span_of(index))
        };
        let before = apply(syn::parse_quote!(*), vec![column.0, rows]);
        let position = apply(syn::parse_quote!(+), vec![before, row.0]);
        let (row, column) = (row.1, column.1);
        Some((position, quote!((#row, #column))))
    }
}
