//! Places: variables, fields and `*`, and borrowing them.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, UnOp};

use super::tenure::Tenure;
use crate::ir::{
    Access, End, Entry, Extent, Input, Kind, Op, Repr, Root, Step, Ty, ValueId, VariableId, Within,
};
use crate::lower::Lowerer;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::state::variables::{Mutability, Origin, Storage};
use crate::lower::syntax::{as_name, bare, span_of};
use crate::names;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Read,
    Write,
}

/// A place whose subscripts have been evaluated, so that `tokens` can be repeated.
#[derive(Clone)]
pub struct Place {
    pub tokens: TokenStream,
    pub ty: Ty,
    /// `None` for a constant.
    pub access: Option<Access>,
    pub variable: Option<VariableId>,
    pub within: Within,
    /// Set if the place is one float of a slice or an array.
    pub element: Option<Element>,
    /// The keys of a float that is about to be written, in a struct that travels by value.
    pub field: Option<(Literal, Literal)>,
    /// Whether it is the same place, with the same value, wherever its variable is in scope.
    pub(super) is_frozen: bool,
    /// The way here, if the place is an array of floats that travels by value.
    pub(super) array: Option<Entry>,
    /// Whether its adjoints surely lie in the arena.
    pub is_in_arena: bool,
    pub tenure: Tenure,
    /// The value, if the place is a whole temporary.
    pub(super) whole: Option<Operand>,
    pub indices: Option<Vec<ValueId>>,
    pub lasting: Option<ValueId>,
    pub surely_active: bool,
    pub span: Span,
}

#[derive(Clone)]
pub enum Element {
    Of(Box<Place>, ValueId),
    /// Reached through the item of an iterator, whose handle is found already.
    Known {
        handle: ValueId,
        index: ValueId,
    },
    Entry(Entry),
}

impl Place {
    /// A part of this place.
    pub(super) fn part(self, tokens: TokenStream, ty: Ty, step: Option<Step>, span: Span) -> Self {
        let surely_active = self.surely_active && !ty.may_be_inert();
        let is_own_part = matches!(self.ty, Ty::Shared(_) | Ty::Struct(_) | Ty::Tuple(_));
        let is_frozen = self.is_frozen
            && is_own_part
            && !self.ty.has_unknown_part()
            && matches!(step, None | Some(Step::Field(..)));
        let mut access = self.access;
        access
            .iter_mut()
            .for_each(|access| access.steps.extend(step.clone()));
        let tenure = match step {
            Some(_) => self.tenure.of_part(&self.ty, &ty, &tokens),
            None => self.tenure.behind(&ty, &tokens),
        };
        Self {
            tenure,
            tokens,
            ty,
            access,
            is_frozen,
            element: None,
            array: None,
            is_in_arena: false,
            whole: None,
            surely_active,
            span,
            ..self
        }
    }
}

impl Lowerer<'_> {
    pub fn place(&mut self, expr: &Expr, purpose: Purpose) -> Place {
        let (expr, span) = (bare(expr), span_of(expr));
        if let Some(spelled_out) = self.place_in_target(expr, purpose) {
            return self.place(&spelled_out, purpose);
        }
        match expr {
            _ if let Some(place) = self.accessor_place(expr, purpose) => place,
            Expr::Field(field) => {
                let (ty, member) = (self.type_of(expr), &field.member);
                let base = self.base(&field.base, purpose);
                let (tokens, step) = (
                    &base.tokens,
                    Step::Field(Literal::u64_unsuffixed(0), names::member_key(member)),
                );
                let tokens = quote!(#tokens.#member);
                let is_declared = matches!(base.ty.peeled(), Ty::Struct(_) | Ty::Tuple(_));
                let place = Place {
                    within: self.within(expr),
                    is_in_arena: base.is_in_arena && is_declared,
                    ..base.part(tokens, ty, Some(step), span)
                };
                Place {
                    array: self.array_in_field(field, &place),
                    ..place
                }
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.dereference(expr, &unary.expr, purpose)
            }
            Expr::Index(index) => self.subscript(expr, index, purpose),
            _ => match as_name(expr).and_then(|name| Some((name, self.resolve(name)?))) {
                Some((name, id)) => self.variable_place(id, name),
                None => self.temporary_place(expr, purpose),
            },
        }
    }

    /// The base of a part. Writing the part changes the variable in place.
    pub(super) fn base(&mut self, expr: &Expr, purpose: Purpose) -> Place {
        let base = self.place(expr, purpose);
        if let (Some(id), Purpose::Write) = (base.variable, purpose) {
            self.note_addressed(id);
        }
        base
    }

    fn variable_place(&mut self, id: VariableId, name: &syn::Ident) -> Place {
        let variable = self.variables[id].clone();
        let root = match variable.storage {
            _ if !variable.active => None,
            Storage::Slot(slot) => Some(Root::Slot(slot)),
            Storage::Assigned(value) if self.builder.graph.values[value].repr == Repr::Shadow => {
                Some(Root::Held(Input::Value(value)))
            }
            Storage::Element { handle, index, .. } => Some(Root::Held(Input::Value(
                self.element_pointer(handle, index, name.span()),
            ))),
            _ => self
                .read_variable(id, name, &Ty::Unknown)
                .value
                .map(|value| Root::Held(Input::Value(value))),
        };
        Place {
            tokens: name.to_token_stream(),
            array: self.whole_array(id, name),
            is_in_arena: matches!(root, Some(Root::Slot(_)))
                || matches!(variable.ty, Ty::Unique(_)),
            tenure: Tenure::of_variable(&variable, &name.to_token_stream()),
            ty: variable.ty,
            access: root.map(|root| Access {
                root,
                steps: Vec::new(),
            }),
            variable: Some(id),
            within: Within::Whole,
            field: None,
            is_frozen: variable.access == Mutability::Immutable
                && matches!(variable.storage, Storage::Fixed(_)),
            element: None,
            whole: None,
            indices: Some(Vec::new()),
            lasting: variable.lasting,
            surely_active: variable.active && variable.surely_active,
            span: name.span(),
        }
    }

    fn temporary_place(&mut self, expr: &Expr, purpose: Purpose) -> Place {
        let operand = self.expr(expr, &Expect::any());
        let is_name =
            operand.tokens.clone().into_iter().count() == 1 || matches!(expr, Expr::Path(_));
        let operand = if is_name {
            operand
        } else {
            self.hold(operand, &Expect::any())
        };
        let root = match self.input(&operand) {
            input @ Input::Value(_) if purpose == Purpose::Write => {
                Some(Root::Slot(self.slot_for(input, &operand)))
            }
            input @ Input::Value(_) => Some(Root::Held(input)),
            _ => None,
        };
        Place {
            tokens: operand.tokens.clone(),
            tenure: Tenure::Own.behind(&operand.ty, &operand.tokens),
            ty: operand.ty.clone(),
            access: root.map(|root| Access {
                root,
                steps: Vec::new(),
            }),
            variable: None,
            within: Within::Whole,
            field: None,
            is_frozen: false,
            element: None,
            array: None,
            is_in_arena: false,
            indices: None,
            lasting: operand
                .lasting
                .filter(|_| matches!(operand.ty, Ty::Shared(_))),
            surely_active: operand.surely_active,
            span: operand.span,
            whole: Some(operand),
        }
    }

    /// Gives a temporary a slot in the arena, so that it can be borrowed mutably.
    pub fn slot_for(&mut self, input: Input, operand: &Operand) -> ValueId {
        let slot = self
            .builder
            .value(Repr::Slot, operand.ty.clone(), Kind::Assigned, operand.span);
        self.settle(slot, input, operand);
        self.store(Storage::Slot(slot), input, operand.span);
        slot
    }

    fn dereference(&mut self, expr: &Expr, pointer: &Expr, purpose: Purpose) -> Place {
        let ty = self.type_of(expr);
        let base = self.place(pointer, purpose);
        let element = match base.variable.map(|id| self.variables[id].storage) {
            Some(Storage::Element { handle, index, .. }) if as_name(pointer).is_some() => {
                Some(Element::Known { handle, index })
            }
            _ => None,
        };
        // A shared reference has the shadow of what it points to.
        let step = (!matches!(base.ty, Ty::Shared(_) | Ty::Float(_))).then_some(Step::Star);
        if let (Some(id), Purpose::Write, false) =
            (base.variable, purpose, matches!(base.ty, Ty::Unique(_)))
        {
            self.note_addressed(id);
        }
        let (tokens, span) = (&base.tokens, base.span);
        let tokens = quote!((*#tokens));
        Place {
            element,
            array: base.array.clone(),
            is_in_arena: matches!(base.ty, Ty::Unique(_)),
            ..base.part(tokens, ty, step, span)
        }
    }

    /// Whether `place` is a variable or a field of one.
    pub fn is_path(&self, place: &Expr) -> bool {
        match bare(place) {
            Expr::Field(field) => self.is_path(&field.base),
            other => as_name(other).is_some_and(|name| self.resolve(name).is_some()),
        }
    }

    /// The shadow at the end of the place's path, unless the place is a constant.
    pub fn access(&mut self, place: &Place, end: End) -> Option<ValueId> {
        let access = place.access.clone()?;
        let op = match (access.root, end) {
            (Root::Held(Input::Value(value)), End::Read | End::Receiver)
                if access.steps.is_empty() =>
            {
                match self.builder.graph.values[value].kind {
                    Kind::Assigned => Op::Copy(value),
                    _ => return Some(value),
                }
            }
            (Root::Slot(slot), End::Read) if access.steps.is_empty() => Op::Load(slot),
            _ => Op::Access(access, end),
        };
        Some(self.shadow(op, place.ty.clone(), place.span))
    }

    pub fn reference(&mut self, expr: &Expr, reference: &syn::ExprReference) -> Operand {
        let ty = self.type_of(expr);
        let is_closure = self
            .root_variable(&reference.expr)
            .is_some_and(|id| self.variables[id].origin == Origin::Closure);
        let mutability = reference.mutability;
        if let Some(id) = self
            .root_variable(&reference.expr)
            .filter(|_| is_closure && mutability.is_some())
        {
            self.note_change(id, Extent::Anything);
        }
        let operand = if mutability.is_some() && !is_closure {
            let place = self.place(&reference.expr, Purpose::Write);
            if let Some(id) = place.variable {
                self.note_addressed(id);
                self.note_change_within(id, place.within, Extent::Anything);
            }
            let value = self.access(&place, End::Borrow);
            Operand {
                value,
                surely_active: place.surely_active,
                ..Operand::constant(place.tokens, ty.clone(), place.span)
            }
        } else if as_name(&reference.expr).is_some_and(|name| self.resolve(name).is_some()) {
            let tokens = bare(&reference.expr).to_token_stream();
            Operand {
                tokens,
                ..self.shared(&reference.expr, &Expect::any())
            }
        } else {
            let place = self.place(&reference.expr, Purpose::Read);
            let (tokens, lasting) = (place.tokens.clone(), place.lasting);
            Operand {
                tokens,
                lasting,
                ..self.read(place, &Expect::any())
            }
        };
        let ty = if mutability.is_none()
            && ty == Ty::Unknown.shared()
            && matches!(operand.ty, Ty::Float(_))
        {
            operand.ty.clone().shared()
        } else {
            ty
        };
        let tokens = &operand.tokens;
        let value = operand
            .value
            .filter(|_| self.is_active(&operand) || ty.is_float());
        let input = if operand.parts.is_empty() {
            value
        } else {
            self.input(&operand).value()
        };
        Operand {
            tokens: quote!((&#mutability #tokens)),
            ty,
            value: input,
            parts: Vec::new(),
            reads: Vec::new(),
            ..operand
        }
    }
}
