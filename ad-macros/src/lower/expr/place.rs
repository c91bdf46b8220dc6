//! Places: variables, fields, subscripts and `*`, and borrowing them.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, UnOp};

use super::tenure::Tenure;
use crate::ir::{
    Access, End, Entry, Extent, Input, Kind, Op, Pure, Repr, Root, Step, Ty, ValueId, VariableId,
    Within,
};
use crate::lower::infer::is_arithmetic;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::state::variables::{Mutability, Origin, Storage};
use crate::lower::syntax::{self, as_name, bare, span_of};
use crate::lower::{Lowerer, vocabulary};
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
    array: Option<Entry>,
    /// Whether its adjoints surely lie in the arena.
    pub is_in_arena: bool,
    pub tenure: Tenure,
    /// The value, if the place is a whole temporary.
    pub(super) whole: Option<Operand>,
    pub(super) indices: Option<Vec<ValueId>>,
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

/// The item of `windows` or `chunks` over floats: the slice that it lies in, and where it starts.
#[derive(Clone)]
pub struct Run {
    pub handle: ValueId,
    pub start: Operand,
}

impl Place {
    /// A part of this place.
    fn part(self, tokens: TokenStream, ty: Ty, step: Option<Step>, span: Span) -> Self {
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
    fn base(&mut self, expr: &Expr, purpose: Purpose) -> Place {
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

    /// Evaluates what stands in brackets. Also gives it as the user's code can repeat it.
    fn index(&mut self, expr: &Expr, is_supposed: bool) -> (Operand, TokenStream) {
        let index = match bare(expr) {
            Expr::Range(range) => self.range(range, &Expect::of(Ty::Int)),
            index => {
                let expect = Expect::of(self.type_of(index)).if_primitive();
                self.consumed(index, &expect)
            }
        };
        let mut index = self.constant_index(index);
        let subscript = match bare(expr) {
            other if is_supposed && !matches!(other, Expr::Range(_)) => {
                return self.supposed_index(index);
            }
            _ if index.ty == Ty::Int => {
                index.value = Some(self.primitive(&mut index));
                index.tokens.clone()
            }
            // A variant can be named twice, though its type may not be `Clone`.
            Expr::Path(path) if path.path.segments.len() > 1 => index.tokens.clone(),
            _ => {
                let held = self.hold(index.clone(), &Expect::any()).tokens;
                quote!(::core::clone::Clone::clone(&#held))
            }
        };
        (index, subscript)
    }

    /// `index`, which rustc confirms to have no derivative.
    pub fn constant_index(&mut self, mut index: Operand) -> Operand {
        if self.is_active(&index) {
            let check = Op::AssertConstant(self.input(&index));
            self.builder.effect(check, TokenStream::new(), index.span);
            (index.value, index.parts) = (None, Vec::new());
        }
        index
    }

    /// The values that decide a subscript, if the user's code for it is a formula of integers that
    /// never change. It can then stand before a loop that they are older than.
    pub fn formula(&mut self, index: &Expr) -> Option<Vec<ValueId>> {
        match bare(index) {
            Expr::Binary(binary) if is_arithmetic(binary.op) => {
                Some([self.formula(&binary.left)?, self.formula(&binary.right)?].concat())
            }
            Expr::Lit(_) => Some(Vec::new()),
            other if self.type_of(other) != Ty::Int => None,
            Expr::MethodCall(call) if vocabulary::is_integer_method(&call.method.to_string()) => {
                let parts = std::iter::once(&*call.receiver).chain(&call.args);
                Some(
                    parts
                        .map(|it| self.formula(it))
                        .collect::<Option<Vec<_>>>()?
                        .concat(),
                )
            }
            Expr::Path(path) => match self.root_variable(index).map(|id| &self.variables[id]) {
                None => (!self.is_declared_in_body(&path.path)).then(Vec::new),
                Some(variable) => {
                    let Storage::Fixed(value) = variable.storage else {
                        return None;
                    };
                    // A variable may be a newer name for an older value.
                    let graph = &self.builder.graph;
                    let level = |block| graph.blocks[block].level;
                    (level(variable.block) == level(graph.values[value].block)).then(|| vec![value])
                }
            },
            _ => None,
        }
    }

    fn subscript(&mut self, expr: &Expr, expr_index: &syn::ExprIndex, purpose: Purpose) -> Place {
        let (ty, span) = (self.type_of_place(expr), span_of(expr));
        let mut base = self.base(&expr_index.expr, purpose);
        let known = base.ty.element().is_some();
        if matches!(bare(&expr_index.index), Expr::Range(_)) {
            self.note_sliced(&expr_index.expr);
        }
        let is_supposed = base.ty.is_speculative() && known;
        let watch = self.watch_address(&base, &[&expr_index.index]);
        let (mut index, mut subscript) = (self.supposed_entry(&expr_index.expr, &expr_index.index))
            .unwrap_or_else(|| self.index(&expr_index.index, is_supposed));
        self.end_watch(watch);
        let position = index.value.filter(|_| index.ty == Ty::Int);
        let is_row = position.is_some() && known && !ty.is_primitive();
        let mut deciding = is_row.then(|| self.formula(&expr_index.index)).flatten();
        if let Some(values) = &mut deciding {
            subscript = expr_index.index.to_token_stream();
            index.tokens = match is_supposed {
                true => quote!(__rt::as_index(&(#subscript))),
                false => subscript.clone(),
            };
            // Without any, the place would seem to have no subscript.
            values.extend(
                self.literal(subscript.clone(), Ty::Int, span)
                    .value
                    .filter(|_| values.is_empty()),
            );
        }
        let tokens = &base.tokens;
        let borrowed = if is_supposed {
            self.supposed_slice(tokens, "__elements", span)
        } else if purpose == Purpose::Write && !known {
            quote!(#tokens.__unique())
        } else {
            quote!(&#tokens)
        };
        let spills = position.is_none() && matches!(base.ty.peeled(), Ty::Array(_));
        let detachment = (purpose == Purpose::Read && !is_supposed)
            .then(|| self.subscript_detachment(&base, &expr_index.index, &index.ty, span))
            .flatten();
        let step = match (base.ty.peeled(), syntax::as_position(&expr_index.index)) {
            (Ty::Array(_), Some(literal)) => Step::FromStart(literal),
            _ => Step::Subscript {
                base: borrowed,
                index: position.map_or(&subscript, |_| &index.tokens).clone(),
                known: known && !spills,
                may_be_generic: !known && self.source.has_generic_sequences,
            },
        };
        let array = (base.array.clone().zip(position)).map(|(mut entry, index)| {
            entry.indices.push(index);
            entry
        });
        let element = match (&array, position) {
            (Some(entry), _) => ty.is_float().then(|| Element::Entry(entry.clone())),
            (None, Some(_)) => self.element_of(&base, &step, index),
            (None, None) => None,
        };
        let is_in_arena = match base.ty.peeled() {
            Ty::Array(_) => base.is_in_arena,
            _ => known,
        };
        let indices =
            (base.indices.clone().zip(deciding)).map(|(before, last)| [before, last].concat());
        let tokens = quote!(#tokens[#subscript]);
        if let Some(access) = &mut base.access {
            access.steps.extend(detachment);
        }
        Place {
            element,
            array,
            is_in_arena,
            indices,
            ..base.part(tokens, ty, Some(step), span)
        }
    }

    /// The float at `index`, if `base` holds floats whose adjoints lie side by side in the arena.
    fn element_of(&mut self, base: &Place, step: &Step, mut index: Operand) -> Option<Element> {
        let whole = (base.access.as_ref()).filter(|access| access.steps.is_empty());
        let key = |shadow| (self.builder.graph.depth, shadow);
        let run = (whole.and_then(Access::held)).and_then(|it| self.runs.get(&key(it)).cloned());
        if let Some(Run { handle, start }) = run {
            let (add, span) = (Pure::Binary(syn::parse_quote!(+)), index.span);
            let mut sum = self.constant_operation(add, vec![start, index], Ty::Int, span);
            let index = self.primitive(&mut sum);
            return Some(Element::Known { handle, index });
        }
        // Outside a loop, or by a literal, an array's element is cheaper to find by its path.
        let is_as_slice = base.ty.peeled().is_float_array()
            && matches!(base.ty.element(), Some(Ty::Float(_)))
            && (base.is_in_arena || base.access.is_none())
            && self.builder.level.is_some()
            && matches!(step, Step::Subscript { .. });
        (is_as_slice || base.ty.is_float_sequence())
            .then(|| Element::Of(Box::new(base.clone()), self.primitive(&mut index)))
    }

    /// Tells the types of subscripts from their use: a value of a known sequence is not a slice.
    pub fn assume_sized(&mut self, expr: &Expr) {
        if let Expr::Index(index) = bare(expr)
            && (self.type_of_place(&index.expr).element()).is_some_and(|it| !it.is_speculative())
            && self.type_of(&index.index) == Ty::Unknown
        {
            self.types.insert(bare(&index.index), Ty::Int);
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
