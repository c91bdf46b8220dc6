//! Tuples that may mix differentiable parts with foreign ones, such as `(mass, label)`.
//!
//! Such a tuple has no canonical shadow, and neither has a sequence of them. Where the tuple is
//! written out, each part is asked for its own.

use proc_macro2::TokenStream;
use quote::quote;

use crate::ir::{Input, Kind, Op, Repr, Ty, ValueId, VariableId};
use crate::lower::Lowerer;
use crate::lower::state::facts::{Fact, Key};
use crate::lower::state::operand::{Expect, Operand};

impl Operand {
    /// An integer counts too, since rustc finds no shadow for a literal whose type is still open.
    pub fn may_be_mixed(&self) -> bool {
        self.parts.iter().any(|part| !is_made_of_floats(&part.ty))
    }
}

fn is_made_of_floats(ty: &Ty) -> bool {
    match ty.peeled() {
        Ty::Tuple(parts) => parts.iter().all(is_made_of_floats),
        ty => ty.is_float() || ty.element().is_some_and(is_made_of_floats),
    }
}

impl Lowerer<'_> {
    /// A constant whose shadow has the type for `value`, which must be a place.
    pub fn template(&mut self, value: &Operand) -> Input {
        let (ty, span) = (value.ty.clone(), value.span);
        if !value.parts.is_empty() {
            let parts = value.parts.iter().map(|part| self.template(part)).collect();
            return Input::Value(self.shadow(Op::Tuple(parts), ty, span));
        }
        if ty.is_discrete() {
            return Input::Inert;
        }
        let (shadow, own) = (
            self.builder.value(Repr::Shadow, ty, Kind::Assigned, span),
            self.input(value),
        );
        self.settle(shadow, own, value);
        self.builder
            .assign(Op::Blank(None), shadow, TokenStream::new(), span);
        Input::Value(shadow)
    }

    /// `value` with a shadow that any other value of its type converts to, as an accumulator needs.
    pub fn made_canonical(&mut self, value: Operand) -> Operand {
        let value = self.hold(value, &Expect::any());
        let (own, template) = (self.input(&value), self.template(&value));
        let shadow = self
            .builder
            .value(Repr::Shadow, value.ty.clone(), Kind::Assigned, value.span);
        self.settle(shadow, template, &value);
        self.builder
            .assign(Op::Convert(own), shadow, TokenStream::new(), value.span);
        Operand {
            value: Some(shadow),
            parts: Vec::new(),
            surely_active: false,
            ..value
        }
    }

    /// Chooses the shadow of the `Result` in `place` without asking for the type of its error.
    /// `success` and `failure` are the shadows of results that it may hold.
    pub fn settle_result(
        &mut self,
        shadow: ValueId,
        [success, failure]: [Input; 2],
        place: &Operand,
    ) {
        let tokens = &place.tokens;
        for (probed, fallback) in [
            (quote!(__rt::Succeeding::of(&#tokens)), success),
            (quote!(__rt::Failing), failure),
        ] {
            self.builder
                .assign(Op::Settle(fallback), shadow, probed, place.span);
        }
    }

    /// Says that the elements of `sequence` have shadows like that of the place `element`.
    pub fn holds_like(&mut self, sequence: ValueId, element: &Operand) {
        if let Input::Value(template) = self.template(element) {
            self.builder.effect(
                Op::Holds(sequence, template),
                TokenStream::new(),
                element.span,
            );
        }
    }

    /// The shadow of a `Vec` that starts empty, if its elements' is left to what is pushed.
    pub fn open_sequence(&mut self, key: Key, initial: &Operand) -> Option<TokenStream> {
        let is_empty = !self.is_active(initial) && initial.ty == Ty::Vec(Box::new(Ty::Unknown));
        is_empty.then(|| self.facts.learn(key, Fact::StartsEmpty))?;
        self.facts
            .holds(key, Fact::HoldsMixed)
            .then(|| quote!(__rt::Seq<_>))
    }

    /// Lets the tuple of `vec.push(tuple)` choose the shadow of a `Vec` that starts empty.
    pub fn push_mixed(&mut self, vec: VariableId, operands: &mut [Operand]) {
        let key = self.variables[vec].key;
        let [receiver, pushed] = operands else { return };
        let is_collected = pushed.ty == Ty::Unknown && self.facts.holds(key, Fact::Collects);
        if (pushed.may_be_mixed() || is_collected) && self.facts.holds(key, Fact::StartsEmpty) {
            self.facts.learn(key, Fact::HoldsMixed);
            *pushed = self.hold(pushed.clone(), &Expect::any());
            if let Input::Value(sequence) = self.input(receiver) {
                self.holds_like(sequence, pushed);
            }
        }
    }
}
