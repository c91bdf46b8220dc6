//! Method calls.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, ExprMethodCall};

use super::addresses::Taker;
use super::arguments::as_closure;
use super::closure::Arguments;
use super::predicate::ClosureRole;
use crate::declarations::{self, Namespace};
use crate::ir::{Callee, End, Extent, Hidden, Op, Passing, Pure, Ty};
use crate::lower::checks::hiding::Lowered;
use crate::lower::expr::place::Purpose;
use crate::lower::infer::turbofish_type;
use crate::lower::state::facts::{Fact, Key};
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::state::variables::{Mutability, Origin};
use crate::lower::syntax::{self, as_name, bare};
use crate::lower::{Lowerer, vocabulary};
use crate::{names, types};

impl Lowerer<'_> {
    pub fn method_call(&mut self, expr: &Expr, call: &ExprMethodCall, expect: &Expect) -> Operand {
        let is_unread = std::ptr::eq(expr, self.context.unread);
        self.note_unread_by_method(call);
        if let Some(result) = self.rewritten_method(expr, call, expect) {
            return result;
        }
        let (method, ty) = (&call.method, self.type_of(expr));
        let name = method.to_string();
        let site = Key::of_site(method.span());
        self.enter_site(site);
        if let Some(Expr::Closure(handler)) = call
            .args
            .first()
            .filter(|_| vocabulary::handles_error(&name))
        {
            self.facts
                .learn(Key::of_site(handler.inputs_begin.span), Fact::HandlesError);
        }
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
        let mut lenders = if float.is_some() {
            Vec::new()
        } else {
            self.lenders(expr)
        };
        let is_lowered_as_float = float.is_some();
        let mut operands = match float {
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
            None => self.receiver_and_arguments(call, &exprs, &receiver_type, expect),
        };
        let is_active = operands.iter().any(|operand| self.is_active(operand));
        let shared = (self.shared_by(call, &receiver_type)).filter(|_| is_active);
        if shared.is_none() && !is_lowered_as_float && !self.takes_a_copy(call) {
            self.note_lent(&call.receiver, Extent::Anything);
        }
        if !is_active {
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
            return self.hold(Operand::constant(tokens, ty, method.span()), expect);
        }
        if let Some(id) = as_name(&call.receiver).and_then(|name| self.resolve(name))
            && name == "push"
        {
            if let [_, pushed] = &operands[..]
                && matches!(pushed.ty, Ty::Float(_))
            {
                self.facts
                    .learn_element(self.variables[id].key, pushed.ty.clone());
            }
            self.push_mixed(id, &mut operands);
        }
        if let ([_, initial, _], "fold" | "try_fold") = (&mut operands[..], name.as_str())
            // rayon's starts from a closure.
            && as_closure(&call.args[0]).is_none()
        {
            *initial = self.made_canonical(initial.clone());
        }
        let result_infers = vocabulary::infers_result(&name)
            || (call.turbofish.is_none() && (name.starts_with("as_view") || name == "cast"));
        let generics = call
            .turbofish
            .iter()
            .flat_map(|turbofish| &turbofish.args)
            .filter(|_| !result_infers);
        let passing = (self.passing_among_rivals(method, &receiver_type)).unwrap_or_else(|| {
            self.rule_out_unseen_rivals(method, &operands[0]);
            self.passing(&call.receiver, &name, &operands)
        });
        let has_slot = vocabulary::changes_receiver(&name) && self.is_active(&operands[0]);
        let is_lent = passing == Passing::Asked
            && self.is_temporary(&call.receiver)
            && !matches!(bare(&call.receiver), Expr::Path(_) | Expr::Reference(_))
            && !vocabulary::only_reads(&name)
            && !has_slot;
        // Whether `clamp` panics at crossed bounds depends on the trait that it comes from.
        let is_clamp = is_float_method && name == "clamp";
        let may_be_hidden = if is_clamp || vocabulary::is_loosely_named(&name, call.args.len()) {
            Some(Hidden::Anywhere)
        } else {
            (is_float_method && !is_computed(&call.receiver)).then_some(Hidden::BehindReference)
        };
        let callee = Callee::Method {
            name: method.clone(),
            turbofish: generics.map(ToTokens::to_token_stream).collect(),
            result_infers,
            by_path: None,
            passing,
            is_lent,
            may_be_hidden,
            offered: self.offer_to_method(call, site, &mut lenders),
        };
        let mut op = self.twin_call(callee, &operands, site, &lenders, method.span());
        if let (Op::Call(twin), Some(id)) = (&mut op, self.root_variable(&call.receiver)) {
            twin.reads_only &= !self.variables[id].is_writable() || self.takes_a_copy(call);
            if shared.is_some()
                && let Some(receiver) = twin.arguments[0].1.value()
                && let Some(position) = twin.surrendered.iter().position(|&it| it == receiver)
            {
                twin.surrendered.remove(position);
            }
        }
        if let (Op::Call(twin), false) = (&mut op, vocabulary::is_standard(&name)) {
            let all: Vec<_> = [&*call.receiver].into_iter().chain(&call.args).collect();
            twin.given = self.given_to_closure(&all, &operands);
            twin.given
                .retain(|given| (1..names::MOST_OFFERED).contains(&given.0));
        }
        let is_unread = is_unread && !vocabulary::only_reads(&name);
        let declared = self.declared_method(&operands[0].ty, call);
        let watch =
            shared.map(|place| self.watch_borrowed(&place.to_token_stream(), method.span()));
        let mut result = self.called(op, is_unread, (ty, expect), &declared, method.span());
        if let Some(watch) = watch {
            self.end_watch(watch);
        }
        if declared.is_none() {
            result.surely_active =
                self.is_active(&result) && operands[0].surely_active && !result.ty.may_be_inert();
        }
        result.has_open_error = name.starts_with("try_fo") && ends_in_ok(call.args.last());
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
            (Some(written), "parse") => {
                let written = Some(syn::parse_quote!(::core::result::Result<#written, _>));
                self.hold(
                    result,
                    &Expect {
                        ty: Ty::Unknown,
                        written,
                    },
                )
            }
            _ => result,
        }
    }

    /// Asking a twin spells out all three ways to pass a receiver, and a closure would capture it
    /// by the strongest, dead code or not. So for a captured one the macro must choose.
    fn passing(&self, receiver: &Expr, name: &str, operands: &[Operand]) -> Passing {
        // What a local map holds may not be inferred until its entry is filled.
        if name == "entry" && !matches!(bare(receiver), Expr::Field(_)) {
            return Passing::Direct;
        }
        let root = self.root_variable(receiver).map(|id| &self.variables[id]);
        // What `differentiable!` captures is no variable of its body, and can only be shared.
        let base = std::iter::successors(Some(receiver), |place| syntax::place_base(place)).last();
        let is_users = |name: &syn::Ident| {
            syntax::hygiene(name.span()) != syntax::hygiene(proc_macro2::Span::mixed_site())
        };
        if root.is_none() && base.and_then(as_name).is_some_and(is_users) {
            return Passing::Shared;
        }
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
        // A field of a captured value may be a constant, whose method has no twin to ask.
        let field = match bare(receiver) {
            Expr::Field(field) => field.member.to_token_stream().to_string(),
            _ => String::new(),
        };
        let changes =
            vocabulary::changes_receiver(name) || vocabulary::changes_sequence(name) == Some(true);
        // A method of this crate that is named like a standard one need not change its receiver.
        let is_namesake = root.active
            && changes
            && as_name(receiver).is_some_and(|variable| {
                let method = syn::Ident::new(name, variable.span());
                matches!(declarations::find(Namespace::Functions, &method),
                    Some(syn::Item::Fn(own)) if !types::takes_self_mutably(&own.sig))
            });
        if may_consume || is_namesake || operands.iter().any(|operand| operand.surely_active) {
            Passing::Direct
        } else if !may_change
            || vocabulary::only_reads(name)
            || self.context.only_shares && !field.is_empty()
        {
            Passing::Shared
        } else if changes || field.contains("rng") {
            Passing::Unique
        } else {
            Passing::Direct
        }
    }

    pub fn is_declared_mutable(&self, place: &Expr) -> bool {
        self.root_variable(place)
            .map(|id| &self.variables[id])
            .is_some_and(|root| {
                root.access == Mutability::Mutable || matches!(root.ty, Ty::Unique(_))
            })
    }

    fn is_temporary(&self, expr: &Expr) -> bool {
        syntax::place_base(expr).is_none() && self.root_variable(expr).is_none()
    }

    fn receiver_and_arguments(
        &mut self,
        call: &ExprMethodCall,
        exprs: &[&Expr],
        receiver_type: &Ty,
        expect: &Expect,
    ) -> Vec<Operand> {
        let name = call.method.to_string();
        let role = ClosureRole::in_method(call, receiver_type, expect);
        if matches!(receiver_type, Ty::Vec(_)) && (name == "push" || name == "iter_mut") {
            self.note_needs_mut(&call.receiver);
        }
        if matches!(receiver_type, Ty::Array(_)) && !["map", "clone"].contains(&name.as_str()) {
            self.note_sliced(&call.receiver);
        }
        // Only `IndexMut` gives a part that can be changed, as a call without a result surely does.
        let changes_a_part = matches!(bare(&call.receiver), Expr::Index(_))
            && receiver_type.is_opaque()
            && (vocabulary::changes_slice(&name)
                || std::ptr::eq(call, self.context.discarded)
                    && self.is_declared_mutable(&call.receiver));
        let purpose = if changes_a_part
            || self.is_temporary(&call.receiver) && vocabulary::changes_receiver(&name)
        {
            Purpose::Write
        } else {
            Purpose::Read
        };
        let is_known_copy = receiver_type.is_primitive() || matches!(receiver_type, Ty::Shared(_));
        let is_copied = is_known_copy || vocabulary::float_method_arity(&name) == Some(exprs.len());
        let is_changed_later = is_copied
            && self.root_variable(&call.receiver).is_some_and(|id| {
                let changes = |expr: &&Expr| match is_known_copy {
                    true => self.changed_by(expr).contains(&id),
                    false => self.likely_writes(expr).contains(&id),
                };
                exprs
                    .iter()
                    .filter(|expr| as_closure(expr).is_none())
                    .any(changes)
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
        let guard = (place.as_ref()).map(|place| self.guard_receiver(place, exprs));
        if let Some(id) = place.as_ref().and_then(|place| place.variable)
            && (receiver_type.is_opaque() || !vocabulary::only_reads(&name))
            && self.shared_by(call, receiver_type).is_none()
        {
            self.note_addressed(id);
        }
        if let Some(place) = place.as_ref().filter(|place| place.access.is_some()) {
            self.guard_against_hiding(call, &place.tokens, Lowered::AsTwin);
            if receiver_type.peeled().is_opaque() {
                self.guard_against_inherent(&call.method, &place.tokens, Lowered::AsTwin);
            }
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
        let arguments = self.towards(vocabulary::destination(&name), |this| {
            this.arguments(
                exprs,
                Taker::Method(receiver_type, &call.method),
                is_active,
                role,
                &hints,
            )
        });
        guard.into_iter().for_each(|guard| self.end_watch(guard));
        let arguments: Vec<_> = std::iter::zip(exprs, arguments)
            .map(|(expr, operand)| self.free_of_receiver(expr, operand, &call.receiver))
            .collect();
        let receiver = early.or_else(|| {
            let place = place?;
            let value = (self.address_of_receiver(call, &place))
                .or_else(|| self.access(&place, End::Receiver));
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
    pub fn callback(&mut self, call: &ExprMethodCall) -> Option<std::rc::Rc<Expr>> {
        let (name, last) = (call.method.to_string(), call.args.last()?);
        let inner = if let Expr::Reference(reference) = bare(last) {
            &reference.expr
        } else {
            last
        };
        let is_active_closure = self.root_variable(inner).is_some_and(|id| {
            self.variables[id].origin == Origin::Closure && self.variables[id].active
        });
        let arity = vocabulary::callback_arity(&name)
            .or(vocabulary::predicate_arity(&name).filter(|_| is_active_closure))?;
        let is_other_variable = self.root_variable(inner).is_some_and(|id| {
            let variable = &self.variables[id];
            let takes_any = ["map", "for_each", "fold", "flat_map", "filter_map"].contains(&&*name);
            variable.origin != Origin::Closure && !(takes_any && variable.ty.peeled().is_opaque())
        });
        if let Some(id) = self.root_variable(inner)
            && self.variables[id].origin == Origin::Closure
        {
            self.facts.learn(self.variables[id].key, Fact::Callback);
        }
        (matches!(bare(inner), Expr::Path(_)) && !is_other_variable)
            .then(|| self.wrapped_in_closure(inner, arity))
    }
}

/// Whether this is a closure whose last expression is `Ok(..)`.
fn ends_in_ok(closure: Option<&Expr>) -> bool {
    match closure.map(bare) {
        Some(Expr::Closure(closure)) => ends_in_ok(Some(&closure.body)),
        Some(Expr::Block(block)) => ends_in_ok(syntax::tail(&block.block)),
        Some(Expr::Call(call)) => syntax::callee(call).is_some_and(|path| path.is_ident("Ok")),
        _ => false,
    }
}

/// Whether an expression is arithmetic, whose result is no reference.
fn is_computed(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Binary(_) | Expr::Cast(_))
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
