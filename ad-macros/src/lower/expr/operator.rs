//! Operators and casts.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, UnOp};

use super::place::Purpose;
use crate::ir::{Arithmetic, Input, Kind, Op, Pure, Receiver, Repr, Ty, ValueId, Width};
use crate::lower::Lowerer;
use crate::lower::infer::{is_additive, is_arithmetic, is_comparison};
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::syntax::{self, bare, span_of};
use crate::names;

/// The name of the operator's trait, less any `Assign`.
pub fn trait_name(op: BinOp) -> &'static str {
    match op {
        BinOp::Add(_) | BinOp::AddAssign(_) => "Add",
        BinOp::Sub(_) | BinOp::SubAssign(_) => "Sub",
        BinOp::Mul(_) | BinOp::MulAssign(_) => "Mul",
        BinOp::Div(_) | BinOp::DivAssign(_) => "Div",
        BinOp::Rem(_) | BinOp::RemAssign(_) => "Rem",
        BinOp::BitAnd(_) | BinOp::BitAndAssign(_) => "BitAnd",
        BinOp::BitOr(_) | BinOp::BitOrAssign(_) => "BitOr",
        BinOp::BitXor(_) | BinOp::BitXorAssign(_) => "BitXor",
        BinOp::Shl(_) | BinOp::ShlAssign(_) => "Shl",
        _ => "Shr",
    }
}

/// An operator on two floats, with or without an assignment.
pub fn on_floats(op: BinOp, operands: [ValueId; 2]) -> Op {
    let operands = operands.to_vec();
    match trait_name(op) {
        "Add" => Op::Arithmetic(Arithmetic::Add, operands),
        "Sub" => Op::Arithmetic(Arithmetic::Sub, operands),
        "Mul" => Op::Arithmetic(Arithmetic::Mul, operands),
        "Div" => Op::Arithmetic(Arithmetic::Div, operands),
        _ => Op::Rule(Ident::new("rem", op.span()), operands, Receiver::Exact),
    }
}

impl Lowerer<'_> {
    pub fn binary(&mut self, expr: &Expr, binary: &syn::ExprBinary, expect: &Expect) -> Operand {
        match binary.op {
            BinOp::And(_) | BinOp::Or(_) => return self.short_circuit(binary),
            op if is_comparison(op) => return self.comparison(binary),
            op if syntax::is_compound_assignment(op) => return self.compound_assignment(binary),
            _ => {}
        }
        let operands = self.operand_type(expr, binary, &expect.ty);
        let left = self.consumed(&binary.left, &Expect::of(operands.clone()));
        let left = self.protect(left, [&*binary.right]);
        let right = self.consumed(&binary.right, &Expect::of(operands));
        self.combine(binary.op, left, right, &expect.ty)
    }

    /// What both operands must be, given what the result is.
    ///
    /// A float comes of a float and something else only if that is a float too. A user's operator
    /// could break this rule; the `Scalar` bound in generated code then refuses it.
    fn operand_type(&mut self, expr: &Expr, binary: &syn::ExprBinary, result: &Ty) -> Ty {
        let types = [self.type_of(&binary.left), self.type_of(&binary.right)];
        let forces_float = |ty: &Ty| {
            ty.is_float() || *ty == Ty::Shifted || (*ty == Ty::Scaled && is_additive(binary.op))
        };
        match result {
            _ if self.is_total_beside_generic(binary) => Ty::Float(Width::Generic),
            Ty::Float(width) if is_arithmetic(binary.op) && types.iter().any(forces_float) => {
                Ty::Float(*width)
            }
            Ty::Int
                if is_arithmetic(binary.op)
                    && (types.contains(&Ty::Int) || !self.mentions_active(expr)) =>
            {
                Ty::Int
            }
            // Only rustc's own shift lets the use of `1 << n` choose the type of the literal.
            _ if matches!(binary.op, BinOp::Shl(_) | BinOp::Shr(_)) && types[0] == Ty::Int => {
                Ty::Int
            }
            _ if is_arithmetic(binary.op) && self.type_of(expr) == Ty::Int => Ty::Int,
            _ => Ty::Unknown,
        }
    }

    pub fn combine(
        &mut self,
        op: BinOp,
        mut left: Operand,
        mut right: Operand,
        expected: &Ty,
    ) -> Operand {
        self.suppose_beside(&mut left, &right.ty);
        self.suppose_beside(&mut right, &left.ty);
        let (ty, span) = (self.binary_type(op, &left.ty, &right.ty), op.span());
        let name = trait_name(op);
        if let Some(repr) = self.float_repr(&[&left, &right]) {
            let kind = on_floats(op, [&mut left, &mut right].map(|it| self.primitive(it)));
            let (left, right) = (&left.tokens, &right.tokens);
            return self.computed(kind, (repr, ty), &quote!(#left #op #right), span);
        }
        if self.is_active(&left) || self.is_active(&right) {
            let surely_active = left.surely_active || right.surely_active;
            let operands = [&left, &right]
                .map(|operand| (operand.tokens.clone(), self.argument_input(operand)));
            let operate = Op::Operate {
                operator: Ident::new(name, span),
                operands,
            };
            return Operand {
                surely_active,
                ..self.traced(operate, ty, &Expect::of(expected.clone()), span)
            };
        }
        self.constant_operation(Pure::Binary(op), vec![left, right], ty, span)
    }

    /// How an operation on these operands is kept, if all are floats and the macro knows if any is
    /// active. Otherwise only the types of their shadows can tell.
    pub fn float_repr(&self, operands: &[&Operand]) -> Option<Repr> {
        let is_number = |operand: &&Operand| {
            self.repr(operand) == Repr::Number || (operand.surely_active && self.is_active(operand))
        };
        match operands {
            _ if !operands
                .iter()
                .all(|operand| operand.ty.peeled().is_float()) =>
            {
                None
            }
            _ if operands.iter().any(is_number) => Some(Repr::Number),
            _ if operands.iter().any(|operand| self.is_active(operand)) => None,
            _ => Some(Repr::Constant),
        }
    }

    /// An operation with a constant result, which the pullback can repeat if its types are known.
    pub fn constant_operation(
        &mut self,
        pure: Pure,
        mut operands: Vec<Operand>,
        ty: Ty,
        span: Span,
    ) -> Operand {
        let is_literal = |operand: &Operand| {
            let kind = operand.value.map(|it| &self.builder.graph.values[it].kind);
            matches!(kind, Some(Kind::Literal(it)) if syntax::names_in(it.clone()).is_empty())
        };
        let is_known =
            |operand: &Operand| operand.ty.is_primitive() && self.repr(operand) != Repr::Shadow;
        // Literals without a named constant would not keep their type when written a second time.
        let takes_type_from_first = matches!(
            pure,
            Pure::Method(_) | Pure::Binary(BinOp::Shl(_) | BinOp::Shr(_))
        );
        let loses_type = (operands.iter().all(is_literal) && !pure.is_arithmetic_on(&ty))
            || (takes_type_from_first && is_literal(&operands[0]));
        let values =
            (ty.is_primitive() && operands.iter().all(is_known) && !loses_type).then(|| {
                operands
                    .iter_mut()
                    .map(|operand| self.primitive(operand))
                    .collect()
            });
        let tokens: Vec<_> = operands.iter().map(|operand| &operand.tokens).collect();
        let expression = pure.apply(&tokens);
        match values {
            Some(values) => self.computed(
                Op::Pure(pure, values),
                (Repr::Constant, ty),
                &expression,
                span,
            ),
            None => self.hold(Operand::constant(expression, ty, span), &Expect::any()),
        }
    }

    fn comparison(&mut self, binary: &syn::ExprBinary) -> Operand {
        let types = [self.type_of(&binary.left), self.type_of(&binary.right)];
        let common = types
            .into_iter()
            .find(|ty| matches!(ty, Ty::Float(_) | Ty::Int))
            .unwrap_or(Ty::Unknown);
        let left = self.observed(&binary.left, &common);
        let left = self.protect_compared(left, binary);
        let right = self.observed(&binary.right, &common);
        self.constant_operation(
            Pure::Binary(binary.op),
            vec![left, right],
            Ty::Bool,
            binary.op.span(),
        )
    }

    /// Lowers an expression that is only looked at. A place then needs no shadow, and is not moved.
    pub fn observed(&mut self, expr: &Expr, ty: &Ty) -> Operand {
        if self.is_local_place(expr) && !self.type_of(expr).is_primitive() {
            let place = self.place(expr, Purpose::Read);
            let operand = Operand::constant(place.tokens, place.ty, place.span);
            return if matches!(ty, Ty::Int) || place.access.is_none() {
                self.known_as(operand, ty)
            } else {
                operand
            };
        }
        self.shared(expr, &Expect::of(ty.clone()))
    }

    pub fn unary(&mut self, unary: &syn::ExprUnary, expect: &Expect) -> Operand {
        let (op, span) = (unary.op, unary.op.span());
        if let Expr::Lit(literal) = bare(&unary.expr) {
            let ty = self.type_of(&unary.expr);
            return self.literal(quote!((#op #literal)), ty, span);
        }
        let mut operand = self.consumed(&unary.expr, &Expect::of(expect.ty.clone()).if_primitive());
        let ty = if operand.ty.peeled().is_primitive()
            || matches!(operand.ty, Ty::Scaled | Ty::Shifted)
        {
            operand.ty.peeled().clone()
        } else {
            Ty::Unknown
        };
        if let Some(repr) = self.float_repr(&[&operand]) {
            let negation = Op::Arithmetic(Arithmetic::Neg, vec![self.primitive(&mut operand)]);
            let tokens = &operand.tokens;
            return self.computed(negation, (repr, ty), &quote!(#op #tokens), span);
        }
        if !self.is_active(&operand) {
            return self.constant_operation(Pure::Unary(op), vec![operand], ty, span);
        }
        self.operate_on_one(
            if matches!(op, UnOp::Neg(_)) {
                "Neg"
            } else {
                "Not"
            },
            &operand,
            ty,
            span,
        )
    }

    fn operate_on_one(&mut self, operator: &str, operand: &Operand, ty: Ty, span: Span) -> Operand {
        let operands = [
            (operand.tokens.clone(), self.input(operand)),
            (quote!(()), Input::Inert),
        ];
        let operate = Op::Operate {
            operator: Ident::new(operator, span),
            operands,
        };
        Operand {
            surely_active: operand.surely_active && operator != "Cast",
            ..self.traced(operate, ty, &Expect::any(), span)
        }
    }

    pub fn cast(&mut self, cast: &syn::ExprCast) -> Operand {
        let (target, span) = (&cast.ty, span_of(&cast.expr));
        let (ty, operand) = (
            self.written_type(target),
            self.expr(&cast.expr, &Expect::any()),
        );
        let tokens = &operand.tokens;
        let expression = quote!(#tokens as #target);
        if ty.is_float() && (operand.ty.is_float() || self.is_active(&operand)) {
            return self.float_conversion(operand, ty, &expression);
        }
        if !self.is_active(&operand) {
            return self.constant_operation(
                Pure::Cast(target.to_token_stream()),
                vec![operand],
                ty,
                span,
            );
        }
        let converted = self.hold(
            Operand {
                tokens: expression,
                ty: ty.clone(),
                parts: Vec::new(),
                ..operand
            },
            &Expect::any(),
        );
        match &**target {
            _ if ty == Ty::Int => {
                let runtime = names::runtime(Span::call_site().located_at(span));
                let tokens = &converted.tokens;
                self.builder.plain(
                    quote_spanned!(span=> #runtime::assert_integer(&#tokens);), span
                );
                Operand::constant(converted.tokens, ty, span)
            }
            syn::Type::Path(path) if path.path.segments.iter().all(
                |segment| segment.arguments.is_none()
            ) => {
                self.operate_on_one("Cast", &converted, ty, span)
            }
            syn::Type::Ptr(_) => self.refuse(
cast,
"a raw pointer to a differentiated value would lose its derivative; use a reference",
),
            _ => self.coerced(
                Operand { ty: Ty::Unknown, ..converted }, &self.expect_written(target)
            ),
        }
    }

    /// `expression` changes the width of `operand`, if that is a float at all.
    pub fn float_conversion(
        &mut self,
        operand: Operand,
        ty: Ty,
        expression: &TokenStream,
    ) -> Operand {
        match (operand.value, self.repr(&operand)) {
            (Some(source), Repr::Number) => {
                // Rounding to a narrower float changes the value, so that cannot be repeated.
                let exact = if ty == Ty::Float(Width::Double) {
                    Op::Copy(source)
                } else {
                    Op::Merge {
                        source: Some(source),
                        choices: Vec::new(),
                    }
                };
                self.computed(exact, (Repr::Number, ty), expression, operand.span)
            }
            (value, repr) => {
                let value = value.filter(|_| repr == Repr::Shadow);
                self.hold(
                    Operand {
                        tokens: expression.clone(),
                        ty,
                        value,
                        ..operand
                    },
                    &Expect::any(),
                )
            }
        }
    }
}
