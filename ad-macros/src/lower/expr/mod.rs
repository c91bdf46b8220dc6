//! Sends each kind of expression to its lowering, and leaves constant ones as they are.

pub mod aggregate;
pub mod alternatives;
pub mod assign;
mod deref;
pub mod entry;
mod extension;
pub mod mixed;
pub mod operator;
pub mod order;
pub mod pattern;
pub mod place;
mod reading;
pub mod statement;
mod subscript;
pub mod temporaries;
pub mod tenure;
pub mod unchecked;

use quote::{ToTokens, quote};
use syn::{Expr, UnOp};

use super::call::arguments::as_closure;
use super::call::closure::Arguments;
use super::call::spellings;
use super::infer::simple_tail;
use super::state::facts::Fact;
use super::state::operand::{Expect, Operand};
use super::state::variables::Origin;
use super::syntax::{self, as_name, bare, is_constant_name, last_segment, span_of};
use super::{Lowerer, vocabulary};
use crate::ir::Ty;
use temporaries::leaves_temporaries;

impl Lowerer<'_> {
    pub fn expr(&mut self, expr: &Expr, expect: &Expect) -> Operand {
        let value = self.shared(expr, expect);
        self.note_used(expr, &value);
        value
    }

    /// The operand of an operator, which is moved or copied and never reborrowed.
    pub fn consumed(&mut self, expr: &Expr, expect: &Expect) -> Operand {
        let value = self.shared(expr, expect);
        if let Some(id) = self
            .root_variable(expr)
            .filter(|_| !value.ty.is_primitive())
        {
            self.note_moved(id);
        }
        value
    }

    /// Lowers an expression that, if it is a place, is only looked at.
    pub fn shared(&mut self, expr: &Expr, expect: &Expect) -> Operand {
        let expr = bare(expr);
        if !self.builder.is_reachable() {
            return Operand::unit(span_of(expr));
        }
        let operand = if let Some(simpler) = self
            .in_interior(expr, expect)
            .or_else(|| self.accessor_call(expr))
        {
            simpler
        } else if self.must_take_apart(expr)
            || expect.is_open()
            || self.is_worth_taking_apart(expr, &expect.ty)
        {
            self.take_apart(expr, expect)
        } else {
            self.verbatim(expr, expect)
        };
        let operand = self.known_as(operand, &expect.ty);
        self.unless_from_text(expr, operand)
    }

    pub fn must_take_apart(&self, expr: &Expr) -> bool {
        self.mentions_active(expr) || syntax::jumps_out(expr)
    }

    /// Whether a constant expression has parts that the pullback could compute again.
    fn is_worth_taking_apart(&mut self, expr: &Expr, expected: &Ty) -> bool {
        let is_primitive = expected.is_primitive() || self.type_of(expr).is_primitive();
        match expr {
            Expr::Lit(_) | Expr::Path(_) | Expr::Tuple(_) => true,
            Expr::Binary(binary) if syntax::is_compound_assignment(binary.op) => {
                as_name(&binary.left).is_some()
            }
            Expr::Binary(_) | Expr::Unary(_) | Expr::Cast(_) => {
                is_primitive || self.reads_text(expr)
            }
            Expr::Index(index) => {
                self.type_of_place(&index.expr).is_float_sequence() && is_primitive
            }
            Expr::MethodCall(call) => {
                let receiver = self.type_of_place(&call.receiver);
                is_primitive
                    && (receiver.element().is_some() && call.method == "len" || receiver == Ty::Int)
            }
            Expr::If(branch) => {
                self.type_of(expr).is_float() && simple_tail(&branch.then_branch).is_some()
            }
            Expr::Call(call) if matches!(bare(&call.func), Expr::Closure(_)) => {
                *expected == Ty::Int
            }
            // What `Some(&[1.0])` holds coerces only where it is used.
            Expr::Call(call) => {
                as_name(&call.func).is_some_and(|name| name == "Some")
                    && matches!(call.args.first(), Some(Expr::Reference(_)))
            }
            Expr::Macro(call) => {
                vocabulary::is_diverging_macro(&last_segment(&call.mac.path).to_string())
            }
            _ => false,
        }
    }

    fn take_apart(&mut self, expr: &Expr, expect: &Expect) -> Operand {
        if let Some(spelled_out) = self.through_deref(expr, expect) {
            return self.expr(&spelled_out, expect);
        }
        match expr {
            Expr::Lit(_) => {
                let ty = self.type_of(expr);
                self.literal(expr.to_token_stream(), ty, span_of(expr))
            }
            Expr::Path(path) => self.path(expr, path, expect),
            Expr::Field(_) | Expr::Index(_) => self.read_place(expr, expect),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.read_place(expr, expect)
            }
            Expr::Unary(unary) => self.unary(unary, expect),
            Expr::Binary(binary) => self.binary(expr, binary, expect),
            Expr::Cast(cast) => self.cast(cast),
            Expr::Reference(reference) => self.reference(expr, reference),
            Expr::Assign(assign) => self.assign(assign),
            Expr::Tuple(tuple) => self.tuple(tuple, expect),
            Expr::Array(array) => self.array(expr, array, expect),
            Expr::Repeat(repeat) => self.repeat(expr, repeat, expect),
            Expr::Struct(literal) => self.struct_literal(literal, expect),
            Expr::Range(range) => self.range(range, &Expect::any()),
            _ if let Some(start) = spellings::use_of_rayon(expr)
                && !cfg!(feature = "rayon")
                && self.mentions_active(expr) =>
            {
                self.refuse(start, spellings::ABOUT_RAYON)
            }
            Expr::Call(call) => self.call(expr, call, expect),
            Expr::MethodCall(call) => self.method_call(expr, call, expect),
            Expr::Closure(closure) => self.closure(closure, &Arguments::Canonical(None)),
            Expr::Macro(call) => self.macro_call(&call.mac, expect),
            Expr::Block(block) => self.block_expression(block, expect),
            Expr::If(branch) => self.choice(expr, |this| this.if_expression(branch, expect)),
            Expr::Match(branch) => self.choice(expr, |this| this.match_expression(branch, expect)),
            Expr::Try(attempt) => self.try_expression(attempt, expect),
            Expr::ForLoop(looping) => self.for_loop(expr, looping),
            Expr::While(looping) => self.while_loop(looping),
            Expr::Loop(looping) => self.endless_loop(looping, expect),
            Expr::Break(jump) => self.break_expression(jump),
            Expr::Continue(jump) => self.continue_expression(jump),
            Expr::Return(jump) => self.return_expression(jump),
            Expr::Unsafe(block) => self.unsafe_block(block, expect),
            Expr::RawAddr(_) => self.refuse(
                expr,
                "a raw pointer to a differentiated value would lose its derivative; use a \
                 reference",
            ),
            _ => self.refuse(
                expr,
                "cannot differentiate this kind of expression; compute it outside the \
                 differentiated function",
            ),
        }
    }

    fn path(&mut self, expr: &Expr, path: &syn::ExprPath, expect: &Expect) -> Operand {
        if let Some((name, id)) = as_name(expr).and_then(|name| Some((name, self.resolve(name)?))) {
            if self.variables[id].origin == Origin::Closure && self.variables[id].active {
                self.facts.learn(self.variables[id].key, Fact::Escapes);
            }
            return self.read_variable(id, name, &expect.ty);
        }
        let name = last_segment(&path.path);
        let ty = self.type_of(expr);
        let ty = if ty == Ty::Unknown && expect.ty.is_primitive() {
            self.by_use(expect.ty.clone())
        } else {
            ty
        };

        let may_be_local = self.is_declared_in_body(&path.path)
            || (path.path.segments.len() == 1 && self.scopes.local_items.contains(syntax::UNSEEN));
        if is_constant_name(name) && ty.is_primitive() && !ty.is_speculative() && !may_be_local {
            return self.literal(expr.to_token_stream(), ty, name.span());
        }
        Operand::constant(expr.to_token_stream(), ty, name.span())
    }

    /// Whether `path` may start at an item inside the body, which other scopes cannot see.
    pub fn is_declared_in_body(&self, path: &syn::Path) -> bool {
        ["*", &syntax::spelling(&path.segments[0].ident)]
            .iter()
            .any(|name| self.scopes.local_items.contains(*name))
    }

    /// Evaluates a constant expression as it is written.
    pub fn verbatim(&mut self, expr: &Expr, expect: &Expect) -> Operand {
        let (ty, span) = (self.type_of(expr), span_of(expr));
        match expr {
            // Its use gives it a signature.
            Expr::Closure(_) | Expr::Call(_) if as_closure(expr).is_some() => {
                self.note_changes_by(expr);
                return Operand::constant(quote!(#expr), ty, span);
            }
            Expr::Field(_) | Expr::Index(_) => return self.read_place(expr, expect),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                return self.read_place(expr, expect);
            }
            Expr::Reference(reference) if self.root_variable(&reference.expr).is_some() => {
                return self.reference(expr, reference);
            }
            _ => self.note_changes_by(expr),
        }
        let hint = if matches!(expr, Expr::Reference(_)) {
            &Expect::any()
        } else {
            expect
        };
        let is_ok = |path: &syn::Path| path.is_ident("Ok");
        let has_open_error =
            matches!(expr, Expr::Call(call) if syntax::callee(call).is_some_and(is_ok));
        let operand = Operand {
            has_open_error,
            ..Operand::constant(quote!(#expr), ty, span)
        };
        match leaves_temporaries(expr) {
            true => self.hold_with_temporaries(operand, hint),
            false => self.hold(operand, hint),
        }
    }

    pub fn range(&mut self, range: &syn::ExprRange, expect: &Expect) -> Operand {
        let ends: Vec<&Expr> = range
            .start
            .iter()
            .chain(&range.end)
            .map(|end| &**end)
            .collect();
        let mut ends = self.operands(&ends, |_| expect.clone());
        let span = syn::spanned::Spanned::span(&range.limits);
        let inputs: Vec<_> = ends
            .iter()
            .filter(|end| self.is_active(end))
            .cloned()
            .collect();
        let end = range
            .end
            .as_ref()
            .and_then(|_| ends.pop())
            .map(|end| end.tokens);
        let (start, limits) = (ends.pop().map(|start| start.tokens), range.limits);
        let operand = self.hold(
            Operand::constant(quote!(#start #limits #end), Ty::Discrete, span),
            &Expect::any(),
        );
        for end in inputs {
            let input = self.input(&end);
            self.builder.effect(
                crate::ir::Op::AssertConstant(input),
                proc_macro2::TokenStream::new(),
                end.span,
            );
        }
        operand
    }
}
