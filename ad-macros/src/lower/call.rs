//! Calls of functions, methods and closures.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, ExprCall, ExprMethodCall};

use super::closure::Arguments;
use super::facts::{Fact, Key};
use super::infer::turbofish_type;
use super::operand::{Expect, Operand};
use super::place::Purpose;
use super::syntax::{self, as_name, bare, is_capitalised, last_segment, span_of};
use super::variables::{Mutability, Origin};
use super::{Lowerer, vocabulary};
use crate::ir::{
    Access, Call, Callee, End, Extent, Input, Op, Passing, Pure, Receiver, Repr, Root, Ty,
    VariableId, Width,
};

/// The most arguments that the runtime's calling convention takes.
const MOST_ARGUMENTS: usize = 16;

/// A closure written as an argument, perhaps behind a `&`.
fn as_closure(argument: &Expr) -> Option<(&syn::ExprClosure, TokenStream)> {
    match bare(argument) {
        Expr::Closure(closure) => Some((closure, TokenStream::new())),
        Expr::Reference(reference) => match (bare(&reference.expr), reference.mutability) {
            (Expr::Closure(closure), mutability) => Some((closure, quote!(&#mutability))),
            _ => None,
        },
        _ => None,
    }
}

impl Lowerer<'_> {
    pub(super) fn call(&mut self, expr: &Expr, call: &ExprCall, expect: &Expect) -> Operand {
        let arguments: Vec<_> = call.args.iter().collect();
        let path = match bare(&call.func) {
            Expr::Path(path) if self.root_variable(&call.func).is_none() => path,
            _ => return self.call_value(expr, call, expect),
        };
        let (name, ty) = (last_segment(&path.path), self.type_of(expr));
        if is_capitalised(name) {
            return self.construct(path, call, expect);
        }
        if let Some(result) = self.float_function(path, &arguments, &ty, expect) {
            return result;
        }
        let of = match (&path.qself, path.path.segments.iter().nth_back(1)) {
            (Some(qself), None) if matches!(*qself.ty, syn::Type::Slice(_)) => "slice".to_owned(),
            (_, of) => of.map(|of| of.ident.to_string()).unwrap_or_default(),
        };
        if let Some((receiver, rest)) = arguments.split_first()
            && vocabulary::is_method_by_path(&of, &name.to_string())
        {
            let receiver = match bare(receiver) {
                Expr::Reference(reference) if of != "Clone" && of != "IntoIterator" => {
                    &*reference.expr
                }
                _ => receiver,
            };
            return self.made_up(quote!((#receiver).#name(#(#rest),*)), expect);
        }
        let site = Key::of_site(name.span());
        self.enter_site(site);
        let lenders = self.lenders(expr);
        let operands = self.arguments(&arguments, false, name, &Arguments::Canonical(None));
        if path.path.is_ident("drop") || !operands.iter().any(|operand| self.is_active(operand)) {
            let tokens = operands.iter().map(|operand| &operand.tokens);
            return self.plain_call(
                quote!(#path(#(#tokens),*)),
                ty,
                &lenders,
                expect,
                name.span(),
            );
        }
        // A companion is a type, though it is spelled like a module.
        let is_entry_point = name == "grad" || name == "value_and_grad";
        let is_associated = path.qself.is_some()
            || path.path.segments.iter().nth_back(1).is_some_and(|of| {
                is_capitalised(&of.ident)
                    || self.named_type(&of.ident) != Ty::Unknown
                    || is_entry_point
            });
        let callee = if is_associated {
            Callee::Associated(path.clone())
        } else {
            Callee::Free(path.path.clone())
        };
        let lenders = if is_associated {
            lenders
        } else {
            self.leave_to_callee(&path.path, &arguments, site, lenders)
        };
        let op = self.twin_call(callee, &operands, site, &lenders, name.span());
        self.traced(op, ty, expect, name.span())
    }

    fn plain_call(
        &mut self,
        tokens: TokenStream,
        ty: Ty,
        lenders: &[VariableId],
        expect: &Expect,
        span: Span,
    ) -> Operand {
        lenders
            .iter()
            .for_each(|&id| self.note_change(id, Extent::Anything));
        self.hold(Operand::constant(tokens, ty, span), expect)
    }

    /// Lets a free function's `wrt` decide whether a variable passed as `&mut name` becomes active.
    /// Returns the other lenders.
    fn leave_to_callee(
        &mut self,
        function: &syn::Path,
        arguments: &[&Expr],
        site: Key,
        mut lenders: Vec<VariableId>,
    ) -> Vec<VariableId> {
        // The variable's declaration has to name the function too.
        if self.is_declared_in_body(function) {
            return lenders;
        }
        for (position, argument) in arguments.iter().enumerate() {
            if let Expr::Reference(reference) = bare(argument)
                && let Some(id) = as_name(&reference.expr).and_then(|name| self.resolve(name))
                && let Some(found) = lenders.iter().position(|&lender| lender == id)
                && self.variables[id].origin == Origin::Local
                && self.variables[id].lenders.is_empty()
                && !matches!(self.variables[id].ty, Ty::Unique(_))
            {
                lenders.remove(found);
                let key = self.variables[id].key;
                self.facts
                    .learn_borrower(key, Key::of_site(span_of(argument)), function, position);
                self.facts.learn_active_from(site, key);
                self.note_change(id, Extent::Anything);
                self.activate(id);
            }
        }
        lenders
    }

    /// A call with an active argument, which may write it into whatever the others borrow mutably.
    fn twin_call(
        &mut self,
        callee: Callee,
        operands: &[Operand],
        site: Key,
        lenders: &[VariableId],
        span: Span,
    ) -> Op {
        for &id in lenders {
            self.note_change(id, Extent::Anything);
            self.facts.learn_active_from(site, self.variables[id].key);
            self.activate_through(id);
        }
        if operands.len() > MOST_ARGUMENTS {
            let message = format!(
                "cannot differentiate a call with more than {MOST_ARGUMENTS} arguments; group them in a struct"
            );
            self.errors.push(syn::Error::new(span, message));
        }
        let can_write = |operand: &Operand| self.is_active(operand) && operand.ty.may_hold_unique();
        let is_direct = matches!(
            callee,
            Callee::Method {
                passing: Passing::Direct,
                ..
            }
        );
        Op::Call(Box::new(Call {
            gated: !matches!(callee, Callee::Value(..))
                && !is_direct
                && !operands.iter().any(|operand| operand.surely_active),
            reads_only: !matches!(callee, Callee::Value(..))
                && lenders.is_empty()
                && !operands.iter().any(can_write),
            arguments: operands
                .iter()
                .map(|operand| (operand.tokens.clone(), self.argument_input(operand)))
                .collect(),
            callee,
        }))
    }

    /// Lowers a call's arguments. Once one is active, the others may meet active values: closures
    /// and functions need their derivatives, and a `&mut` temporary needs a slot.
    fn arguments(
        &mut self,
        exprs: &[&Expr],
        receiver_is_active: bool,
        callee: &Ident,
        shadows: &Arguments,
    ) -> Vec<Operand> {
        let lower = |(index, &expr): (usize, &&Expr)| {
            if as_closure(expr).is_some() {
                return Operand::constant(expr.to_token_stream(), Ty::Unknown, span_of(expr));
            }
            let operand = self.expr(expr, &Expect::any());
            self.protect(
                operand,
                exprs[index + 1..]
                    .iter()
                    .copied()
                    .filter(|later| as_closure(later).is_none()),
            )
        };
        let mut operands: Vec<_> = exprs.iter().enumerate().map(lower).collect();
        for (closure, _) in exprs.iter().filter_map(|expr| as_closure(expr)) {
            self.enter_site(Key::of_site(closure.inputs_begin.span));
        }
        let is_active = receiver_is_active
            || operands.iter().any(|operand| self.is_active(operand))
            || exprs
                .iter()
                .any(|expr| as_closure(expr).is_some() && self.mentions_active(expr));
        let decides = matches!(shadows, Arguments::Inferred(_))
            && vocabulary::takes_decision(&callee.to_string());
        for (operand, &expr) in operands.iter_mut().zip(exprs) {
            match as_closure(expr) {
                Some((closure, _)) if decides && self.only_observes(&closure.body) => {
                    self.note_changes_by(expr)
                }
                Some((closure, _)) if decides && is_active => {
                    self.refuse(closure, "cannot differentiate a closure that both decides and changes something; use a `for` loop");
                }
                Some((closure, borrow)) if is_active => {
                    let lowered = self.closure(closure, shadows);
                    let tokens = &lowered.tokens;
                    *operand = Operand {
                        tokens: quote!(#borrow #tokens),
                        ..lowered
                    };
                }
                Some(_) => self.note_changes_by(expr),
                None if is_active && !decides && !self.is_active(operand) => {
                    self.ready_constant(expr, operand)
                }
                None => {}
            }
            // A closure cannot stand in a branch that gives it no signature.
            operand.surely_active |=
                as_closure(expr).is_some() && matches!(shadows, Arguments::Inferred(_));
        }
        operands
    }

    /// Prepares a constant argument for a callee that has active ones.
    fn ready_constant(&mut self, expr: &Expr, operand: &mut Operand) {
        let inner = if let Expr::Reference(reference) = bare(expr) {
            &reference.expr
        } else {
            expr
        };
        if let Some(id) = as_name(inner).and_then(|name| self.resolve(name)) {
            if self.variables[id].origin == Origin::Closure {
                self.facts.learn(self.variables[id].key, Fact::Escapes);
            }
            return;
        }
        match bare(expr) {
            Expr::Reference(reference)
                if reference.mutability.is_some()
                    && syntax::place_base(inner).is_none()
                    && self.lenders(inner).is_empty() =>
            {
                let (tokens, span) = (&operand.tokens, operand.span);
                let slot = self.slot_for(
                    Input::Inert,
                    &Operand::constant(quote!(*#tokens), Ty::Unknown, span),
                );
                let access = Access {
                    root: Root::Slot(slot),
                    steps: Vec::new(),
                };
                operand.value =
                    Some(self.shadow(Op::Access(access, End::Borrow), Ty::Unknown, span));
            }
            Expr::Path(path) if !is_capitalised(last_segment(&path.path)) => {
                let name = last_segment(&path.path);
                if let (Ty::Float(_), Some(arity)) = (
                    self.qualifier_type(path),
                    vocabulary::float_method_arity(&name.to_string()),
                ) {
                    let wrapped = self.wrapped_in_closure(expr, arity + 1);
                    *operand = self.expr_as_closure(&wrapped, &Arguments::Canonical(None));
                } else if path.qself.is_none()
                    && path
                        .path
                        .segments
                        .iter()
                        .all(|segment| !is_capitalised(&segment.ident))
                {
                    *operand = self.traced(
                        Op::Callable(path.path.clone()),
                        Ty::Unknown,
                        &Expect::any(),
                        name.span(),
                    );
                }
            }
            _ => {}
        }
    }

    fn call_value(&mut self, expr: &Expr, call: &ExprCall, expect: &Expect) -> Operand {
        let span = span_of(&call.func);
        let site = Key::of_site(span);
        self.enter_site(site);
        let lenders = self.lenders(expr);
        let place = self.place(&call.func, Purpose::Read);
        let shadow = self
            .access(&place, End::Read)
            .map_or(Input::Inert, Input::Value);
        let exprs: Vec<_> = call.args.iter().collect();
        let operands = self.arguments(
            &exprs,
            shadow != Input::Inert,
            &Ident::new("call", span),
            &Arguments::Canonical(None),
        );
        // The arguments run before the closure's mailbox is opened.
        let operands: Vec<_> = operands
            .into_iter()
            .map(|operand| {
                if operand.reads.is_empty() || !operand.ty.is_primitive() {
                    operand
                } else {
                    self.hold(operand, &Expect::any())
                }
            })
            .collect();
        if let Some(id) = place
            .variable
            .filter(|&id| self.variables[id].origin == Origin::Closure)
        {
            for index in (0..operands.len())
                .filter(|&index| self.is_active(&operands[index]))
                .collect::<Vec<_>>()
            {
                self.facts
                    .learn(self.variables[id].key, Fact::ActiveArgument(index));
            }
            self.note_change(id, Extent::Anything);
            self.variables[id]
                .lenders
                .clone()
                .into_iter()
                .for_each(|(_, lender)| self.note_change(lender, Extent::Anything));
        }
        let function = &place.tokens;
        if shadow == Input::Inert && !operands.iter().any(|operand| self.is_active(operand)) {
            let tokens = operands.iter().map(|operand| &operand.tokens);
            return self.plain_call(
                quote!((#function)(#(#tokens),*)),
                Ty::Unknown,
                &lenders,
                expect,
                span,
            );
        }
        let op = self.twin_call(
            Callee::Value(place.tokens, shadow),
            &operands,
            site,
            &lenders,
            span,
        );
        self.traced(op, Ty::Unknown, expect, span)
    }

    /// `f64::sin(x)`, `Float::abs(x)` and `f64::from(x)`.
    fn float_function(
        &mut self,
        path: &syn::ExprPath,
        arguments: &[&Expr],
        ty: &Ty,
        expect: &Expect,
    ) -> Option<Operand> {
        let (name, qualifier) = (last_segment(&path.path), self.qualifier_type(path));
        let (first, rest) = arguments.split_first()?;
        if name == "from" && matches!(ty, Ty::Float(_)) && self.type_of(first).is_primitive() {
            let operand = self.expr(first, &Expect::any());
            let tokens = &operand.tokens;
            let expression = quote!(#path(#tokens));
            return Some(self.float_conversion(operand, ty.clone(), &expression));
        }
        let of = path
            .path
            .segments
            .iter()
            .nth_back(1)
            .map(|of| of.ident.to_string());
        let is_of_floats = qualifier.is_float()
            || matches!(
                of.as_deref(),
                Some("Float" | "Real" | "RealField" | "ComplexField" | "FloatCore")
            );
        let is_method = vocabulary::float_method_arity(&name.to_string()) == Some(rest.len())
            || name == "sin_cos";
        if !(is_of_floats && is_method) {
            return None;
        }
        let mut operands = self.operands(arguments, |index| {
            if name == "powi" && index == 1 {
                Expect::of(Ty::Int)
            } else {
                Expect::of(qualifier.clone()).if_primitive()
            }
        });
        let plain = |tokens: &[&TokenStream]| quote!(#path(#(#tokens),*));
        if let Some(result) = self.float_rule(name, &mut operands, plain) {
            return Some(result);
        }
        let callee = Callee::Method {
            name: name.clone(),
            turbofish: Vec::new(),
            result_infers: false,
            passing: Passing::Standard,
        };
        let op = self.twin_call(
            callee,
            &operands,
            Key::of_site(name.span()),
            &[],
            name.span(),
        );
        Some(self.traced(op, ty.clone(), expect, name.span()))
    }

    /// A float method whose operands are known to be floats. `plain` writes the user's call.
    fn float_rule(
        &mut self,
        name: &Ident,
        operands: &mut [Operand],
        plain: impl FnOnce(&[&TokenStream]) -> TokenStream,
    ) -> Option<Operand> {
        let floats: Vec<&Operand> = operands
            .iter()
            .take(if name == "powi" { 1 } else { operands.len() })
            .collect();
        let repr = self.float_repr(&floats).filter(|_| name != "sin_cos")?;
        // A trait can give a reference or a generic type a method of the same name.
        let receiver = if matches!(operands[0].ty, Ty::Float(Width::Double | Width::Single)) {
            Receiver::Exact
        } else {
            Receiver::Uncertain
        };
        let ty = operands[0].ty.peeled().clone();
        let values = operands
            .iter_mut()
            .map(|operand| self.primitive(operand))
            .collect();
        let expression = plain(
            &operands
                .iter()
                .map(|operand| &operand.tokens)
                .collect::<Vec<_>>(),
        );
        let op = if repr == Repr::Constant && receiver == Receiver::Uncertain {
            Op::Plain
        } else {
            Op::Rule(name.clone(), values, receiver)
        };
        Some(self.computed(op, (repr, ty), &expression, name.span()))
    }

    pub(super) fn method_call(
        &mut self,
        expr: &Expr,
        call: &ExprMethodCall,
        expect: &Expect,
    ) -> Operand {
        if let Some(result) = self
            .consume_chain(call, expect)
            .or_else(|| self.query(expr, call, expect))
        {
            return result;
        }
        let (method, ty) = (&call.method, self.type_of(expr));
        let name = method.to_string();
        let site = Key::of_site(method.span());
        self.enter_site(site);
        let callback = self.callback(call);
        let mut exprs: Vec<&Expr> = call.args.iter().collect();
        if let (Some(callback), Some(last)) = (&callback, exprs.last_mut()) {
            *last = callback;
        }

        let receiver_type = self.type_of(&call.receiver);
        let is_float_method = vocabulary::float_method_arity(&name) == Some(exprs.len());
        let float = match receiver_type.peeled() {
            float @ Ty::Float(_) if is_float_method => Some(float.clone()),
            Ty::Scaled | Ty::Shifted
                if is_float_method && name != "abs" && expect.ty.is_float() =>
            {
                Some(expect.ty.clone())
            }
            _ => None,
        };
        let lenders = if float.is_some() {
            Vec::new()
        } else {
            self.lenders(expr)
        };
        let operands = match float {
            Some(float) => {
                let all: Vec<&Expr> = std::iter::once(&*call.receiver).chain(exprs).collect();
                let mut operands = self.operands(&all, |index| {
                    Expect::of(if name == "powi" && index == 1 {
                        Ty::Int
                    } else {
                        float.clone()
                    })
                });
                if let Some(result) =
                    self.float_rule(method, &mut operands, |tokens| method_tokens(call, tokens))
                {
                    return result;
                }
                operands
            }
            None => self.receiver_and_arguments(call, &exprs, &receiver_type),
        };
        if !operands.iter().any(|operand| self.is_active(operand)) {
            if ty == Ty::Int && operands[0].ty == Ty::Int {
                return self.constant_operation(
                    Pure::Method(method.clone()),
                    operands,
                    ty,
                    method.span(),
                );
            }
            let tokens = method_tokens(
                call,
                &operands
                    .iter()
                    .map(|operand| &operand.tokens)
                    .collect::<Vec<_>>(),
            );
            return self.plain_call(tokens, ty, &lenders, expect, method.span());
        }
        if let (Some(id), "push", Some(pushed)) = (
            as_name(&call.receiver).and_then(|name| self.resolve(name)),
            name.as_str(),
            operands.get(1),
        ) && matches!(pushed.ty, Ty::Float(_))
        {
            self.facts
                .learn_element(self.variables[id].key, pushed.ty.clone());
        }
        let result_infers = vocabulary::infers_result(&name);
        let generics = call
            .turbofish
            .iter()
            .flat_map(|turbofish| &turbofish.args)
            .filter(|_| !result_infers);
        let callee = Callee::Method {
            name: method.clone(),
            turbofish: generics.map(ToTokens::to_token_stream).collect(),
            result_infers,
            passing: self.passing(&call.receiver, &name, &operands),
        };
        let op = self.twin_call(callee, &operands, site, &lenders, method.span());
        let mut result = self.traced(op, ty, expect, method.span());
        result.surely_active =
            self.is_active(&result) && operands[0].surely_active && result.ty != Ty::Unknown;
        match (
            turbofish_type(call).filter(|_| result_infers),
            name.as_str(),
        ) {
            (Some(written), "sum" | "product" | "collect") => self.hold(
                result,
                &Expect {
                    ty: Ty::Unknown,
                    written: Some(written.clone()),
                },
            ),
            _ => result,
        }
    }

    /// Asking a twin spells out all three ways to pass a receiver, and a closure would capture it
    /// by the strongest, dead code or not. So for a captured one the macro must choose.
    fn passing(&self, receiver: &Expr, name: &str, operands: &[Operand]) -> Passing {
        // What a map holds may not be inferred until its entry is filled.
        if name == "entry" {
            return Passing::Direct;
        }
        let root = self.root_variable(receiver).map(|id| &self.variables[id]);
        let Some(root) =
            root.filter(|root| self.builder.graph.depth > 0 && root.origin != Origin::Local)
        else {
            return if vocabulary::is_standard(name) {
                Passing::Standard
            } else {
                Passing::Asked
            };
        };
        let may_change = root.access == Mutability::Mutable
            || matches!(root.ty, Ty::Unique(_))
            || !root.lenders.is_empty();
        let may_consume = name.starts_with("into")
            || (as_name(receiver).is_some() && vocabulary::consumes_receiver(name));
        if may_consume || operands.iter().any(|operand| operand.surely_active) {
            Passing::Direct
        } else if !may_change || vocabulary::only_reads(name) {
            Passing::Shared
        } else if vocabulary::changes_receiver(name) {
            Passing::Unique
        } else {
            Passing::Direct
        }
    }

    fn receiver_and_arguments(
        &mut self,
        call: &ExprMethodCall,
        exprs: &[&Expr],
        receiver_type: &Ty,
    ) -> Vec<Operand> {
        let name = call.method.to_string();
        let is_temporary = syntax::place_base(&call.receiver).is_none()
            && self.root_variable(&call.receiver).is_none();
        let purpose = if is_temporary && vocabulary::changes_receiver(&name) {
            Purpose::Write
        } else {
            Purpose::Read
        };
        let is_copied = receiver_type.is_primitive()
            || vocabulary::float_method_arity(&name) == Some(exprs.len());
        let is_changed_later = is_copied
            && self.root_variable(&call.receiver).is_some_and(|id| {
                exprs
                    .iter()
                    .any(|expr| as_closure(expr).is_none() && self.changed_by(expr).contains(&id))
            });
        // Only a receiver that is copied can be changed by an argument.
        let early = (is_changed_later || *receiver_type == Ty::Int).then(|| {
            let operand = self.expr(&call.receiver, &Expect::any());
            if is_changed_later {
                self.hold(operand, &Expect::any())
            } else {
                operand
            }
        });
        let place = early.is_none().then(|| self.place(&call.receiver, purpose));
        if let Some(id) = place.as_ref().and_then(|place| place.variable)
            && (*receiver_type == Ty::Unknown || !vocabulary::only_reads(&name))
        {
            self.note_addressed(id);
        }
        let is_active = place.as_ref().is_some_and(|place| place.access.is_some())
            || early
                .as_ref()
                .is_some_and(|operand| self.is_active(operand));
        let hints = Arguments::Inferred(match (receiver_type.peeled(), name.as_str()) {
            (Ty::Option(payload), "map" | "and_then" | "map_or") | (Ty::Array(payload), "map") => {
                vec![(**payload).clone()]
            }
            _ => Vec::new(),
        });
        let arguments = self.reporting_if(vocabulary::reports(&name), |this| {
            this.arguments(exprs, is_active, &call.method, &hints)
        });
        let receiver = early.or_else(|| {
            let place = place?;
            let value = self.access(&place, End::Receiver);
            Some(Operand {
                value,
                lasting: place.lasting,
                surely_active: place.surely_active,
                ..Operand::constant(place.tokens, place.ty, place.span)
            })
        });
        receiver.into_iter().chain(arguments).collect()
    }

    /// The last argument as a closure, if it names a function that a standard method will call.
    pub(super) fn callback(&mut self, call: &ExprMethodCall) -> Option<std::rc::Rc<Expr>> {
        let (arity, last) = (
            vocabulary::callback_arity(&call.method.to_string())?,
            call.args.last()?,
        );
        let inner = if let Expr::Reference(reference) = bare(last) {
            &reference.expr
        } else {
            last
        };
        let is_other_variable = self.root_variable(inner).is_some_and(|id| {
            let variable = &self.variables[id];
            variable.origin != Origin::Closure
                && !matches!(
                    call.method.to_string().as_str(),
                    "map" | "for_each" | "fold" | "flat_map" | "filter_map"
                )
        });
        (matches!(bare(inner), Expr::Path(_)) && !is_other_variable)
            .then(|| self.wrapped_in_closure(inner, arity))
    }

    /// A method that only asks about its receiver, and can run as it is written.
    fn query(&mut self, expr: &Expr, call: &ExprMethodCall, expect: &Expect) -> Option<Operand> {
        let (method, name) = (&call.method, call.method.to_string());
        let ty = match (self.type_of(expr), name.as_str()) {
            _ if !call.args.is_empty() => return None,
            (Ty::Int, "len" | "nrows" | "ncols") => Ty::Int,
            (_, "len") if expect.ty == Ty::Int => Ty::Int,
            (_, "is_empty" | "is_some" | "is_none" | "is_ok" | "is_err") => Ty::Bool,
            (_, name) if vocabulary::is_float_predicate(name) => Ty::Bool,
            _ => return None,
        };
        let receiver = self.place(&call.receiver, Purpose::Read);
        let tokens = &receiver.tokens;
        // The shared borrow and the type keep a user's method of the same name from hiding anything.
        let expression = match (&ty, receiver.ty.element()) {
            (Ty::Bool, _) => quote!(::core::convert::identity::<bool>((&#tokens).#method())),
            (_, Some(_)) => quote!(#tokens.#method()),
            (_, None) => quote!(::core::convert::identity::<usize>((&#tokens).#method())),
        };
        let op = match as_name(&call.receiver)
            .and_then(|name| self.resolve(name))
            .filter(|_| receiver.ty.element().is_some())
        {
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

    pub(super) fn reporting_if<T>(
        &mut self,
        reports: bool,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.reporting;
        self.reporting |= reports;
        let result = inside(self);
        self.reporting = outer;
        result
    }
}

fn method_tokens(call: &ExprMethodCall, operands: &[&TokenStream]) -> TokenStream {
    let (
        ExprMethodCall {
            method, turbofish, ..
        },
        receiver,
        arguments,
    ) = (call, operands[0], &operands[1..]);
    quote!(#receiver.#method #turbofish(#(#arguments),*))
}
