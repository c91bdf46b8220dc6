//! Follows the annotated `Deref` impl of a struct of the user's, where Rust would do so unseen:
//! `weights.iter()` becomes `weights.__target().iter()`. `items/deref.rs` writes that method.

use std::rc::Rc;

use proc_macro2::{Ident, Span};
use quote::{quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::{Expr, ExprCall, ExprMethodCall, FnArg, Signature, Token, Type, UnOp};

use super::place::Purpose;
use crate::ir::{Record, Ty};
use crate::lower::state::operand::Expect;
use crate::lower::syntax::{as_name, bare, span_of};
use crate::lower::{Lowerer, vocabulary};
use crate::{names, types};

type Arguments = Punctuated<Expr, Token![,]>;

fn referent(value: &Expr) -> &Expr {
    match bare(value) {
        Expr::Reference(reference) => &reference.expr,
        other => other,
    }
}

impl Lowerer<'_> {
    /// `expr` with the step spelled out, if it is coerced, or a call whose receiver or argument is.
    pub fn through_deref(&mut self, expr: &Expr, expect: &Expect) -> Option<Rc<Expr>> {
        let written = expect.written.as_ref();
        if let Some(target) = written.and_then(|wanted| self.coerced_to_target(expr, wanted)) {
            return Some(target);
        }
        let call = match expr {
            Expr::MethodCall(call) => {
                Expr::MethodCall(self.method_of_target(call).or_else(|| {
                    let args = self.coerced_arguments(&call.args, |this| {
                        let receiver = this.type_of_place(&call.receiver);
                        this.declared_signature(&receiver, &call.method)
                    })?;
                    Some(ExprMethodCall {
                        args,
                        ..call.clone()
                    })
                })?)
            }
            Expr::Call(call) => {
                let callee = |this: &mut Self| this.declared_function(as_name(&call.func)?);
                let args = self.coerced_arguments(&call.args, callee)?;
                Expr::Call(ExprCall {
                    args,
                    ..call.clone()
                })
            }
            _ => return None,
        };
        Some(self.keep(call))
    }

    /// The struct that the active `wrapper` is or points to, and what that dereferences to.
    fn wrapped(&mut self, wrapper: &Expr) -> Option<(Rc<Record>, Type)> {
        let ty = self.type_of_place(wrapper);
        let Ty::Struct(record) = ty.peeled() else {
            return None;
        };
        let target = self.declared_target(record)?;
        (self.mentions_active(wrapper)).then(|| (Rc::clone(record), target))
    }

    /// A reference to the target of `wrapper`.
    fn target(&mut self, wrapper: &Expr, purpose: Purpose) -> Rc<Expr> {
        let span = Span::call_site().located_at(span_of(wrapper));
        let method = match purpose {
            Purpose::Read => Ident::new(names::TARGET, span),
            Purpose::Write => Ident::new(names::TARGET_MUT, span),
        };
        self.keep(syn::parse_quote_spanned!(span=> (#wrapper).#method()))
    }

    /// `*wrapper`, or a field of the target, with the step spelled out.
    pub fn place_in_target(&mut self, place: &Expr, purpose: Purpose) -> Option<Rc<Expr>> {
        let (wrapper, member) = match place {
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => (&*unary.expr, None),
            Expr::Field(field) => (&*field.base, Some(&field.member)),
            _ => return None,
        };
        let (record, _) = self.wrapped(wrapper)?;
        let is_own = match member {
            Some(member) => record.field(member).is_some(),
            None => !matches!(self.type_of_place(wrapper), Ty::Struct(_)),
        };
        let target = (!is_own).then(|| self.target(wrapper, purpose))?;
        Some(self.keep(match member {
            Some(member) => syn::parse_quote!(#target.#member),
            None => syn::parse_quote!(*#target),
        }))
    }

    pub fn is_in_target(&mut self, place: &Expr) -> bool {
        self.place_in_target(place, Purpose::Read).is_some()
    }

    /// A method of the target. rustc confirms that the struct has none of that name.
    fn method_of_target(&mut self, call: &ExprMethodCall) -> Option<ExprMethodCall> {
        let (record, _) = self.wrapped(&call.receiver)?;
        let (method, name) = (&call.method, call.method.to_string());
        let declared = |it| self.declared_signature(&Ty::Struct(it), method);
        if declared(Rc::clone(&record)).is_some() {
            return None;
        }
        let changes = match self.targets(&record).find_map(declared) {
            Some(signature) => types::takes_self_mutably(&signature),
            None => {
                let last = self.targets(&record).last()?;
                match self.type_of_target(&last, &self.declared_target(&last)?) {
                    Ty::Float(_) => vocabulary::float_method_arity(&name).map(|_| false)?,
                    other => other.element().and(vocabulary::changes_sequence(&name))?,
                }
            }
        };
        self.confirm_not_own(&record, call);
        let purpose = if changes {
            Purpose::Write
        } else {
            Purpose::Read
        };
        let mut call = call.clone();
        *call.receiver = Expr::clone(&self.target(&call.receiver, purpose));
        Some(call)
    }

    /// Method lookup meets the decoy after all of the struct's methods, and before the target's.
    fn confirm_not_own(&mut self, record: &Record, call: &ExprMethodCall) {
        let (name, witness) = (&call.method, &record.witness);
        let here = Span::call_site().located_at(name.span());
        let runtime = names::runtime(here);
        let decoy = quote_spanned!(here=> #runtime::decoy);
        let parameters = call.args.iter().map(|_| quote!(_: ()));
        let arguments = call.args.iter().map(|_| quote!(#decoy::any()));
        let code = quote_spanned! {here=>
            trait __Decoy {
                fn #name(&mut self, #(#parameters),*) -> #decoy::Unhidden { #decoy::Unhidden }
            }
            impl<T> __Decoy for T {}
            #decoy::unhidden(#witness.#name(#(#arguments),*));
        };
        self.check_only(&code, here);
    }

    /// A reference to a wrapper where `wanted` is written, which makes it one to the target.
    fn coerced_to_target(&mut self, value: &Expr, wanted: &Type) -> Option<Rc<Expr>> {
        let (wanted, wrapper) = (types::reference(wanted)?, referent(value));
        let (_, target) = self.wrapped(wrapper)?;
        let fits = types::same(&wanted.elem, &target) || matches!(*wanted.elem, Type::Slice(_));
        let purpose = wanted.mutability.map_or(Purpose::Read, |_| Purpose::Write);
        fits.then(|| self.target(wrapper, purpose))
    }

    /// `arguments`, if the declaration of their callee makes any a reference to its target.
    fn coerced_arguments(
        &mut self,
        arguments: &Arguments,
        callee: impl FnOnce(&mut Self) -> Option<Signature>,
    ) -> Option<Arguments> {
        (arguments.iter()).find_map(|argument| self.wrapped(referent(argument)))?;
        let signature = callee(self)?;
        let parameters = signature.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(typed) => Some(&*typed.ty),
            FnArg::Receiver(_) => None,
        });
        let (mut coerced, mut is_any) = (arguments.clone(), false);
        for (position, wanted) in parameters.take(arguments.len()).enumerate() {
            if let Some(target) = self.coerced_to_target(&arguments[position], wanted) {
                (coerced[position], is_any) = (Expr::clone(&target), true);
            }
        }
        is_any.then_some(coerced)
    }
}
