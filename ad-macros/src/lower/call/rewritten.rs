//! Method calls that are lowered as other code, and not as the call of a twin.

use quote::{quote, quote_spanned};
use syn::{Expr, ExprMethodCall};

use super::spellings;
use crate::ir::{Op, Repr, Ty, Width};
use crate::lower::checks::observing::{checked_by, observing};
use crate::lower::expr::place::Purpose;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::syntax::{self, as_name, bare};
use crate::lower::{Lowerer, vocabulary};

impl Lowerer<'_> {
    /// Lowers `call`, if it is one of those.
    pub(super) fn rewritten_method(
        &mut self,
        expr: &Expr,
        call: &ExprMethodCall,
        expect: &Expect,
    ) -> Option<Operand> {
        self.consume_chain(call, expect)
            .or_else(|| self.extend_by_loop(call))
            .or_else(|| self.map_of_array(call, expect))
            .or_else(|| self.changing_predicate(call, expect))
            .or_else(|| self.fold_from_back(call, expect))
            .or_else(|| self.query(expr, call, expect))
            .or_else(|| self.comparison_by_name(call))
            .or_else(|| self.membership(call))
            .or_else(|| self.float_into(call, expect))
            .or_else(|| self.sine_and_cosine(call, expect))
            .or_else(|| self.lazy_error(call, expect))
            .or_else(|| self.clone_of_target(call, expect))
            .or_else(|| self.operator_by_name(expr, call, expect))
    }

    /// `contains` on a range or a constant, which only compares.
    fn membership(&mut self, call: &ExprMethodCall) -> Option<Operand> {
        let method = &call.method;
        if method != "contains" || call.args.len() != 1 {
            return None;
        }
        let (receiver, item) = (bare(&call.receiver), &call.args[0]);
        let expression = match receiver {
            Expr::Range(range) => {
                let ends = range.start.iter().chain(&range.end).map(|end| &**end);
                let exprs: Vec<&Expr> = ends.chain([item]).collect();
                let operands = self.operands(&exprs, |_| Expect::any());
                let mut tokens = operands.iter().map(|operand| &operand.tokens);
                let [start, end] =
                    [&range.start, &range.end].map(|end| end.as_ref().and_then(|_| tokens.next()));
                let limits = range.limits;
                quote!((#start #limits #end).#method(#(#tokens)*))
            }
            _ if self.must_take_apart(receiver) || !self.changed_by(item).is_empty() => {
                return None;
            }
            _ => {
                let receiver = self.place(receiver, Purpose::Read).tokens;
                let item = self.expr(item, &Expect::any()).tokens;
                quote!(::core::convert::identity::<bool>((&#receiver).#method(#item)))
            }
        };
        let answer = (Repr::Constant, Ty::Bool);
        Some(self.computed(Op::Plain, answer, &expression, method.span()))
    }

    /// `clone` through a `&mut`. The twin would borrow that, and clone the shared reference.
    fn clone_of_target(&mut self, call: &ExprMethodCall, expect: &Expect) -> Option<Operand> {
        let (receiver, method) = (as_name(&call.receiver)?, &call.method);
        let is_clone = method == "clone" && call.args.is_empty();
        (is_clone && matches!(self.type_of(&call.receiver), Ty::Unique(_))).then(|| {
            self.made_up(
                quote_spanned!(method.span()=> (*#receiver).#method()),
                expect,
            )
        })
    }

    /// `ok_or(Failure(x))` as `ok_or_else`, since an error that is never returned reports nothing.
    fn lazy_error(&mut self, call: &ExprMethodCall, expect: &Expect) -> Option<Operand> {
        let (receiver, error) = (&call.receiver, call.args.first()?);
        let is_literal = matches!(bare(error), Expr::Call(_) | Expr::Struct(_));
        (call.method == "ok_or" && is_literal && only_gathers(error) && self.mentions_active(error))
            .then(|| {
                let span = call.method.span();
                self.made_up(
                    quote_spanned!(span=> #receiver.ok_or_else(|| #error)),
                    expect,
                )
            })
    }

    /// `a.add(b)` as `Add::add(a, b)`, which confirms that `Add` is the standard trait.
    fn operator_by_name(
        &mut self,
        expr: &Expr,
        call: &ExprMethodCall,
        expect: &Expect,
    ) -> Option<Operand> {
        let of = spellings::operator_of(call).filter(|_| self.mentions_active(expr))?;
        let (receiver, method, arguments) = (&call.receiver, &call.method, &call.args);
        let is_borrowed = method.to_string().ends_with("_assign")
            && !matches!(self.type_of_place(receiver), Ty::Unique(_));
        let borrow = is_borrowed.then(|| quote_spanned!(method.span()=> &mut));
        let call = quote_spanned!(method.span()=> #of::#method(#borrow #receiver, #arguments));
        Some(self.made_up(call, expect))
    }

    /// `sin_cos` of a primitive float, as the two calls that it makes, which the passes understand.
    fn sine_and_cosine(&mut self, call: &ExprMethodCall, expect: &Expect) -> Option<Operand> {
        (call.method == "sin_cos" && call.args.is_empty()).then_some(())?;
        let ty = self.type_of(&call.receiver);
        matches!(ty, Ty::Float(Width::Double | Width::Single)).then_some(())?;
        let angle = self.expr(&call.receiver, &Expect::of(ty));
        let angle = self.named(angle);
        let both = quote_spanned!(call.method.span()=> (#angle.sin(), #angle.cos()));
        Some(self.made_up(both, expect))
    }

    /// `x.into()` from one float to another, either of which may be generic.
    fn float_into(&mut self, call: &ExprMethodCall, expect: &Expect) -> Option<Operand> {
        let (method, ty) = (&call.method, &expect.ty);
        let is_conversion = method == "into"
            && matches!(ty, Ty::Float(_))
            && matches!(self.type_of(&call.receiver), Ty::Float(_));
        let target = expect.written.as_ref().filter(|_| is_conversion)?;
        let operand = self.expr(&call.receiver, &Expect::any());
        let tokens = &operand.tokens;
        let expression = quote!(::core::convert::identity::<#target>(#tokens.#method()));
        Some(self.float_conversion(operand, ty.clone(), &expression))
    }

    /// `a.le(&b)` or `a.partial_cmp(&b)` on a struct or a tuple. It runs as it is written, since it
    /// gets shared references and rustc checks that its result holds no float.
    fn comparison_by_name(&mut self, call: &ExprMethodCall) -> Option<Operand> {
        let (method, other) = (&call.method, call.args.first()?);
        let (ty, written) = match method.to_string().as_str() {
            "eq" | "ne" | "lt" | "le" | "gt" | "ge" => (Ty::Bool, quote!(bool)),
            "partial_cmp" => (
                Ty::Discrete,
                quote!(::core::option::Option<::core::cmp::Ordering>),
            ),
            _ => return None,
        };
        let receiver = self.type_of_place(&call.receiver);
        let is_own = self
            .declared_method(&receiver, call)
            .is_some_and(|it| it.has_twin);
        if is_own
            || !matches!(receiver.peeled(), Ty::Struct(_) | Ty::Tuple(_))
            || !matches!(self.type_of(other), Ty::Shared(_))
        {
            return None;
        }
        let left = self.place(&call.receiver, Purpose::Read).tokens;
        let left = self.hold(
            Operand::constant(quote!(&#left), Ty::Unknown, method.span()),
            &Expect::any(),
        );
        let (left, right) = (left.tokens, self.expr(other, &Expect::any()).tokens);
        let answer = quote!(::core::convert::identity::<#written>((*#left).#method(#right)));
        Some(self.hold(Operand::constant(answer, ty, method.span()), &Expect::any()))
    }

    /// A method that only asks about its receiver, and can run as it is written.
    fn query(&mut self, expr: &Expr, call: &ExprMethodCall, expect: &Expect) -> Option<Operand> {
        let (method, name) = (&call.method, call.method.to_string());
        let ty = match (self.type_of(expr), name.as_str()) {
            _ if !call.args.is_empty() => return None,
            (Ty::Float(_), _) => return None,
            (Ty::Int, "len" | "nrows" | "ncols") => Ty::Int,
            (_, "len") if expect.ty == Ty::Int => Ty::Int,
            (_, "is_empty" | "is_some" | "is_none" | "is_ok" | "is_err") => Ty::Bool,
            (_, name) if vocabulary::is_float_predicate(name) => Ty::Bool,
            _ => return None,
        };
        let receiver = self.place(&call.receiver, Purpose::Read);
        let tokens = &receiver.tokens;
        // The shared borrow and the type keep a user's method of the same name from hiding
        // anything.
        let expression = match (&ty, receiver.ty.element()) {
            (Ty::Bool, _) => quote!(::core::convert::identity::<bool>((&#tokens).#method())),
            (_, Some(_))
                if matches!(
                    &receiver.ty, Ty::Shared(inner) if matches!(**inner, Ty::Slice(_))
                ) =>
            {
                quote!(#tokens.#method())
            }
            (_, Some(element)) if element.is_speculative() => quote!((&#tokens).#method()),
            (_, Some(_)) => {
                let mut length = quote!(#tokens.#method());
                if receiver
                    .variable
                    .is_some_and(|id| self.variables[id].is_writable())
                {
                    length = observing(&length, method.span());
                }
                checked_by("counted", &length, method.span())
            }
            (_, None) => checked_by("counted", &quote!((&#tokens).#method()), method.span()),
        };
        let op = match receiver.variable.filter(|_| {
            receiver.ty.element().is_some() && receiver.indices.as_ref().is_some_and(Vec::is_empty)
        }) {
            Some(variable) => Op::Read {
                variable,
                declared: self.variables[variable].block,
                source: None,
                expression: expression.clone(),
            },
            None => Op::Plain,
        };
        Some(self.computed(op, (Repr::Constant, ty), &expression, method.span()))
    }
}

/// Whether an expression only puts variables and their fields together, and so has no effect.
fn only_gathers(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Field(field) => only_gathers(&field.base),
        Expr::Call(call) => syntax::constructs(call) && call.args.iter().all(only_gathers),
        Expr::Struct(it) => it.rest.is_none() && it.fields.iter().all(|it| only_gathers(&it.expr)),
        _ => false,
    }
}
