//! Reading a place, and finding the adjoints of a float that lies in a slice.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::Expr;

use super::place::{Element, Place, Purpose};
use crate::ir::{Access, End, Input, Op, Repr, Root, Sequence, Step, Ty, ValueId, Width};
use crate::lower::Lowerer;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::syntax::span_of;

impl Lowerer<'_> {
    pub fn read_place(&mut self, expr: &Expr, expect: &Expect) -> Operand {
        if let Some(ty) = self.constant_entry(expr) {
            return self.literal(expr.to_token_stream(), ty, span_of(expr));
        }
        self.assume_sized(expr);
        let place = self.place(expr, Purpose::Read);
        self.read(place, expect)
    }

    pub fn read(&mut self, mut place: Place, expect: &Expect) -> Operand {
        let mut operand = Operand::constant(place.tokens.clone(), place.ty.clone(), place.span);
        operand.reads.extend(
            place
                .variable
                .filter(|&id| self.variables[id].is_writable()),
        );
        (operand.lasting, operand.surely_active) = (place.lasting, place.surely_active);
        if let Some(Element::Entry(entry)) = place.element {
            return self.load_entry(entry, operand);
        }
        if let Some((handle, index)) = self.element(&place, Purpose::Read) {
            let repr = if place.access.is_some() {
                Repr::Number
            } else {
                Repr::Constant
            };
            let load = |this: &mut Self| {
                this.found(Op::LoadElement { handle, index }, repr, operand.clone())
            };
            let Some(Element::Of(sequence, _)) = &place.element else {
                return load(self);
            };
            let mut loaded = None;
            let value = self.once_in_block(sequence, Some(index), |this| {
                loaded
                    .insert(load(this))
                    .value
                    .expect("it has just been loaded")
            });
            return loaded.unwrap_or_else(|| {
                let again = Operand {
                    value: Some(value),
                    surely_active: repr == Repr::Number,
                    ..operand
                };
                self.hold(again, &Expect::any())
            });
        }
        if let Some(whole) = place.whole {
            return whole;
        }
        if matches!(place.ty, Ty::Float(Width::Double | Width::Single))
            && place.surely_active
            && place.is_frozen
            && place.access.as_ref().is_some_and(|it| !it.steps.is_empty())
        {
            let number = self.once_in_block(&place, None, |this| {
                let value = this.access(&place, End::Read);
                this.primitive(&mut Operand {
                    value,
                    ..operand.clone()
                })
            });
            return Operand {
                value: Some(number),
                ..operand
            };
        }
        if place.ty == Ty::Int && place.indices.as_ref().is_some_and(Vec::is_empty) {
            place.access = None;
        }
        let operand = match self.access(&place, End::Read) {
            Some(shadow) => self.with_shadow(operand, shadow),
            None => operand,
        };
        let operand = self.known_as(operand, &expect.ty);
        // A constant's field can be read before a loop, if the loop leaves the variable alone.
        match place.variable.filter(|_| {
            place.access.is_none()
                && operand.ty.is_primitive()
                && place.indices.is_some_and(|indices| indices.is_empty())
        }) {
            Some(variable) => {
                let read = Op::Read {
                    variable,
                    declared: self.variables[variable].block,
                    source: None,
                    expression: place.tokens.clone(),
                };
                self.found(read, Repr::Constant, operand)
            }
            None => operand,
        }
    }

    /// What `find` gives for a frozen place or an element of it, which a block then saves once.
    fn once_in_block(
        &mut self,
        place: &Place,
        index: Option<ValueId>,
        find: impl FnOnce(&mut Self) -> ValueId,
    ) -> ValueId {
        let is_frozen = place.is_frozen && !place.ty.may_hold_unique() && !self.is_speculating();
        let Some(variable) = place.variable.filter(|_| is_frozen) else {
            return find(self);
        };
        let key = (self.builder.block(), place.tokens.to_string(), index);
        let found = (self.builder.frozen.get(&variable)).and_then(|all| all.get(&key).copied());
        let found = found.unwrap_or_else(|| find(self));
        self.builder
            .frozen
            .entry(variable)
            .or_default()
            .insert(key, found);
        found
    }

    /// The handle and the index, if the place is one float of a slice.
    pub fn element(&mut self, place: &Place, purpose: Purpose) -> Option<(ValueId, ValueId)> {
        Some(match place.element.as_ref()? {
            Element::Known { handle, index } => (*handle, *index),
            Element::Of(sequence, index)
                if matches!(sequence.ty, Ty::Shared(_) | Ty::Vec(_))
                    && purpose == Purpose::Read =>
            {
                (
                    self.once_in_block(sequence, None, |this| this.handle(sequence, purpose)),
                    *index,
                )
            }
            Element::Of(sequence, index) => (self.handle(sequence, purpose), *index),
            Element::Entry(_) => return None,
        })
    }

    pub fn handle(&mut self, sequence: &Place, purpose: Purpose) -> ValueId {
        let constant = Access {
            root: Root::Held(sequence.lasting.map_or(Input::Inert, Input::Lasting)),
            steps: Vec::new(),
        };
        let mut floats = sequence.tokens.clone();
        if sequence.ty.is_speculative() {
            floats = quote!((*__rt::as_floats(__rt::MaybeSlice(&#floats).__elements())));
        } else if matches!(sequence.ty.peeled(), Ty::Array(_)) {
            // A reference to a reference to an array does not coerce to a slice.
            floats = quote!((#floats[..]));
        }
        let op = Op::Handle(Sequence {
            floats,
            access: sequence.access.clone().unwrap_or(constant),
            place: sequence.tokens.clone(),
            within: sequence.within,
            variable: sequence.variable.map(|id| (id, self.variables[id].block)),
            indices: sequence.indices.clone(),
            written: purpose == Purpose::Write,
        });
        self.builder.define(
            op,
            (Repr::Handle, sequence.ty.clone()),
            TokenStream::new(),
            TokenStream::new(),
            sequence.span,
        )
    }

    /// The shadow of `&mut slice[index]`.
    pub fn element_pointer(&mut self, handle: ValueId, index: ValueId, span: Span) -> ValueId {
        let index = self
            .builder
            .graph
            .definition(index)
            .map(|definition| definition.value.clone())
            .unwrap_or_default();
        let steps = vec![Step::Subscript {
            base: quote!(()),
            index,
            known: true,
            may_be_generic: false,
        }];
        self.shadow(
            Op::Access(
                Access {
                    root: Root::Held(Input::Value(handle)),
                    steps,
                },
                End::Borrow,
            ),
            Ty::Unknown,
            span,
        )
    }
}
