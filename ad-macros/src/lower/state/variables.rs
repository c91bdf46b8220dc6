//! The user's variables: their scopes, their shadows, and when they become active.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;

use super::facts::{Fact, Key};
use super::operand::Operand;
use crate::ir::{
    BlockId, Change, Extent, Input, Kind, Op, Repr, Ty, ValueId, VariableId, Width, Within,
};
use crate::lower::Lowerer;
use crate::lower::checks::text::Text;
use crate::lower::syntax;
use crate::source::Role;

#[derive(Clone)]
pub struct Variable {
    pub name: Ident,
    pub key: Key,
    pub ty: Ty,
    pub access: Mutability,
    /// Whether it is declared without a value.
    pub is_deferred: bool,
    pub storage: Storage,
    /// Whether it is active at this point. Until then its shadow stays a constant's.
    pub active: bool,
    /// Whether its shadow is surely not a constant's, once it is active.
    pub surely_active: bool,
    pub block: BlockId,
    /// The variables that it may borrow mutably, each with the site of the borrow.
    pub lenders: Vec<(Key, VariableId)>,
    pub holds: Holds,
    pub text: Text,
    pub lasting: Option<ValueId>,
    pub origin: Origin,
    /// The number that was last read from it, if it has not changed since. A float that never
    /// changes and may be a constant keeps its shadow, and has this from the start.
    pub last_read: Option<ValueId>,
    /// The parameters of its closure that alone make it active, a bit for each, or zero.
    pub given: u32,
    /// The shadows of those of its fields that are read entry by entry, by their positions.
    pub arrays: BTreeMap<usize, ValueId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mutability {
    Immutable,
    /// Declared without a value, and assigned once on each path.
    Deferred,
    Mutable,
}

/// What the value of a variable is known not to be, whatever its type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Anything,
    /// It was made without a mutable borrow of anything.
    NoLoan,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Local,
    /// A closure, which must hear how it is called.
    Closure,
    /// A parameter that is a constant, and cannot become active through a `&mut`.
    Constant,
    /// A closure's view of a variable outside it.
    Borrowed(VariableId),
    /// A `move` closure's own copy, and whether the closure changes it.
    Moved {
        changed: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// A constant that no pullback has asked for.
    None,
    /// It never changes, and is this value.
    Fixed(ValueId),
    /// A number or a shadow that is assigned as the variable is.
    Assigned(ValueId),
    Slot(ValueId),
    /// A `&mut` to one float of the slice in `sequence`.
    Element {
        handle: ValueId,
        index: ValueId,
        sequence: VariableId,
    },
}

impl Variable {
    /// Whether it, or something that it borrows, could change through its name.
    pub fn is_writable(&self) -> bool {
        // A constant may hold a `&'static mut`, which is nobody's loan.
        self.access != Mutability::Immutable
            || (self.ty.may_hold_unique() && (self.holds == Holds::Anything || !self.active))
    }

    /// The same, where a constant of unknown type is given the benefit of the doubt.
    pub fn is_likely_writable(&self) -> bool {
        self.access == Mutability::Mutable
            || (self.ty.may_hold_unique()
                && (self.active || !self.lenders.is_empty() || !self.ty.is_opaque()))
    }
}

impl Lowerer<'_> {
    /// The variable that `name` means here.
    pub fn resolve(&self, name: &Ident) -> Option<VariableId> {
        let candidates = self.scopes.visible.get(&syntax::spelling(name))?;
        // A `macro_rules!` can bring together two variables that only hygiene tells apart.
        let same_hygiene = |id: &&VariableId| {
            syntax::hygiene(self.variables[**id].name.span()) == syntax::hygiene(name.span())
        };
        match candidates[..] {
            [only] => Some(only),
            _ => candidates
                .iter()
                .rev()
                .find(same_hygiene)
                .or(candidates.last())
                .copied(),
        }
    }

    pub fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scopes.declared.len();
        let result = inside(self);
        for id in self.scopes.declared.split_off(outer) {
            self.scopes
                .visible
                .get_mut(&syntax::spelling(&self.variables[id].name))
                .and_then(Vec::pop);
        }
        result
    }

    pub fn introduce(&mut self, variable: Variable) -> VariableId {
        let name = syntax::spelling(&variable.name);
        let id = self.variables.push(variable);
        self.scopes.visible.entry(name).or_default().push(id);
        self.scopes.declared.push(id);
        id
    }

    /// The type that the uses of the variable `name` have shown, if any.
    pub fn type_from_uses(&self, name: &Ident) -> Ty {
        let key = Key::of_variable(name);
        if self.facts.holds(key, Fact::Float) {
            self.by_use(Ty::Float(Width::Open))
        } else if self.facts.holds(key, Fact::Int) {
            Ty::Int
        } else if let (true, Some(element)) =
            (self.facts.holds(key, Fact::Vec), self.facts.element(key))
        {
            Ty::Vec(Box::new(element.clone()))
        } else {
            Ty::Unknown
        }
    }

    /// Declares a variable that the user's code has just bound, to `initial` if it has a value.
    pub fn declare(&mut self, name: &Ident, access: Mutability, initial: Operand) -> VariableId {
        let key = Key::of_variable(name);
        let access = if self.facts.holds(key, Fact::LacksMut) {
            Mutability::Mutable
        } else {
            access
        };
        let (from_uses, written) = (
            self.type_from_uses(name),
            self.context.written_shadow.take(),
        );
        let mut initial = self.known_as(initial.moved_to(name.to_token_stream()), &from_uses);
        if let (Ty::Vec(element), Some(learnt)) = (&mut initial.ty, self.facts.element(key)) {
            **element = element.merge(learnt);
        }
        if access != Mutability::Immutable && matches!(initial.ty, Ty::Scaled | Ty::Shifted) {
            initial.ty = Ty::Unknown;
        }
        let active = self.is_active(&initial);
        if active || access == Mutability::Deferred {
            self.facts.learn(key, Fact::Written);
        }
        let is_lent = active && self.facts.holds(key, Fact::Lent) && !self.is_address(&initial);
        let storage = if access == Mutability::Immutable && is_lent {
            Storage::Slot(self.spill(&initial))
        } else if access == Mutability::Immutable {
            self.fixed_storage(&mut initial)
        } else if active || self.facts.holds(key, Fact::Active) {
            self.changing_storage(key, access, &initial, written)
        } else {
            Storage::None
        };
        if let (Mutability::Mutable, Ty::Int, Some(value)) = (access, &initial.ty, initial.value)
            && matches!(self.builder.graph.values[value].kind, Kind::Literal(_))
        {
            let variable = self.variables.next_id();
            self.builder.graph.initial_literals.insert(variable, value);
        }
        let last_read = self.shared_number(storage, &initial);
        let is_canonical = !initial.ty.may_be_inert()
            && access != Mutability::Immutable
            && self.facts.deciding_borrowers(key).is_none();
        let id = self.introduce(Variable {
            name: name.clone(),
            key,
            access,
            is_deferred: access == Mutability::Deferred,
            storage,
            active,
            surely_active: initial.surely_active || is_canonical,
            block: self.builder.block(),
            lenders: Vec::new(),
            holds: Holds::Anything,
            text: Text::Nothing,
            lasting: initial
                .lasting
                .filter(|_| access == Mutability::Immutable && matches!(initial.ty, Ty::Shared(_))),
            origin: Origin::Local,
            last_read,
            given: 0,
            arrays: BTreeMap::new(),
            ty: initial.ty,
        });
        self.read_array_fields(id);
        id
    }

    /// Whether `operand` is a parameter that its caller passes by address.
    fn is_address(&self, operand: &Operand) -> bool {
        let graph = &self.builder.graph;
        let mut parameters = std::iter::zip(&graph.parameters, &self.source.parameters);
        graph.depth == 0
            && parameters.any(|(&id, it)| Some(id) == operand.value && it.role == Role::Addressed)
    }

    /// A new slot, which holds the shadow of `operand` for good.
    pub fn spill(&mut self, operand: &Operand) -> ValueId {
        let (op, nothing) = (Op::Spill(self.input(operand)), TokenStream::new);
        let kept = (Repr::Slot, operand.ty.clone());
        (self.builder).define(op, kept, nothing(), nothing(), operand.span)
    }

    /// The number for all arithmetic on a new variable, so that no loop converts its shadow again.
    fn shared_number(&mut self, storage: Storage, initial: &Operand) -> Option<ValueId> {
        let is_float = matches!(initial.ty, Ty::Float(width) if width != Width::Speculative);
        let is_shadow = matches!(storage, Storage::Fixed(_)) && self.repr(initial) == Repr::Shadow;
        (is_float && is_shadow).then(|| self.new_primitive(&mut initial.clone()))
    }

    /// That number, if `operand` is such a variable.
    pub(super) fn number_of_variable(&self, operand: &Operand) -> Option<ValueId> {
        let name = syn::parse2(operand.tokens.clone()).ok()?;
        let variable = &self.variables[self.resolve(&name)?];
        let is_it = variable.storage == Storage::Fixed(operand.value?) && variable.ty == operand.ty;
        variable.last_read.filter(|_| is_it)
    }

    fn fixed_storage(&mut self, initial: &mut Operand) -> Storage {
        let is_untyped_literal = |value: ValueId| {
            matches!(self.builder.graph.values[value].kind, Kind::Literal(_))
                && !initial.ty.is_float()
        };
        if initial.value.is_some_and(is_untyped_literal) {
            initial.value = None;
        }
        let is_parameter = initial
            .value
            .is_some_and(|value| matches!(self.builder.graph.values[value].kind, Kind::Parameter));
        let wants_number = initial.ty.is_float() && (is_parameter || initial.surely_active);
        if initial.ty.is_primitive() && (wants_number || !self.is_active(initial)) {
            return Storage::Fixed(self.primitive(initial));
        }
        self.input(initial)
            .value()
            .map_or(Storage::None, Storage::Fixed)
    }

    fn changing_storage(
        &mut self,
        key: Key,
        access: Mutability,
        initial: &Operand,
        written: Option<TokenStream>,
    ) -> Storage {
        let (ty, span) = (initial.ty.clone(), initial.span);
        let addressed = self.facts.holds(key, Fact::Addressed);
        let repr = match (addressed, &ty) {
            (true, _) => Repr::Slot,
            (false, Ty::Float(_)) => Repr::Number,
            (false, _) => Repr::Shadow,
        };
        let value = self.builder.value(repr, ty, Kind::Assigned, span);
        let storage = if addressed {
            Storage::Slot(value)
        } else {
            Storage::Assigned(value)
        };
        if access == Mutability::Deferred && !addressed {
            self.builder
                .assign(Op::Blank(None), value, TokenStream::new(), span);
        } else if access == Mutability::Deferred {
            // In a loop, the slot still holds the last iteration's shadow.
            self.store(storage, Input::Inert, span);
        } else {
            let input = self.input(initial);
            let borrowers = self.facts.deciding_borrowers(key).map(Op::SettleIfWritten);
            let written = written.or_else(|| self.open_sequence(key, initial));
            match borrowers
                .or(written.map(Op::Declare))
                .filter(|_| repr != Repr::Number)
            {
                Some(anchor) => self
                    .builder
                    .assign(anchor, value, initial.tokens.clone(), span),
                None if initial.may_be_mixed() => {
                    let template = self.template(initial);
                    self.settle(value, template, initial);
                }
                None => self.settle(value, input, initial),
            }
            self.store(storage, input, span);
        }
        storage
    }

    /// Chooses the shadow of a variable that may hold `operand`.
    pub fn settle(&mut self, value: ValueId, input: Input, operand: &Operand) {
        if self.builder.graph.values[value].repr != Repr::Number {
            self.builder.assign(
                Op::Settle(input),
                value,
                operand.tokens.clone(),
                operand.span,
            );
        }
    }

    /// Overwrites the shadow of a variable.
    pub fn store(&mut self, storage: Storage, input: Input, span: Span) {
        match storage {
            Storage::Assigned(target) => {
                let op = self.assignment(target, input);
                self.builder.assign(op, target, TokenStream::new(), span);
            }
            Storage::Slot(slot) => {
                let converted = self.shadow(Op::Convert(input), Ty::Unknown, span);
                self.builder
                    .effect(Op::Store(slot, converted), TokenStream::new(), span);
            }
            Storage::None | Storage::Fixed(_) | Storage::Element { .. } => {}
        }
    }

    /// The operation that assigns `input` to `target`.
    pub fn assignment(&self, target: ValueId, input: Input) -> Op {
        let values = &self.builder.graph.values;
        match (values[target].repr, input.value()) {
            (Repr::Number, None) => Op::Blank(None),
            (Repr::Number, Some(source)) if values[source].repr == Repr::Number => Op::Copy(source),
            _ => Op::Convert(input),
        }
    }

    /// Notes that an active value may be written into the variable.
    pub fn activate(&mut self, id: VariableId) {
        let variable = &self.variables[id];
        let key = variable.key;
        if variable.ty.is_discrete() || variable.access == Mutability::Immutable {
            return;
        }
        self.facts.learn(key, Fact::Active);
        let mut outermost = id;
        while let Origin::Borrowed(outer) = self.variables[outermost].origin {
            self.facts.learn(key, Fact::Addressed);
            outermost = outer;
        }
        let was_moved = matches!(self.variables[outermost].origin, Origin::Moved { .. });
        for &(site, first) in &self.scopes.repeating {
            if outermost < first || was_moved {
                self.facts.learn_active_from(site, key);
            }
        }
        if self.variables[id].storage == Storage::None {
            // The next round declares it properly; this lets the current one go on learning.
            let (ty, span) = (
                self.variables[id].ty.clone(),
                self.variables[id].name.span(),
            );
            let repr = if matches!(ty, Ty::Float(_)) {
                Repr::Number
            } else {
                Repr::Shadow
            };
            self.variables[id].storage =
                Storage::Assigned(self.builder.value(repr, ty, Kind::Assigned, span));
        }
        self.variables[id].active = true;
    }

    /// Notes that an active value may be written into the variable or into what it borrows.
    pub fn activate_through(&mut self, id: VariableId) {
        let mut pending = vec![id];
        let mut seen = Vec::new();
        while let Some(borrower) = pending.pop() {
            if seen.contains(&borrower) {
                continue;
            }
            seen.push(borrower);
            let variable = self.variables[borrower].clone();
            self.facts.learn(variable.key, Fact::Written);
            if !(variable.origin == Origin::Constant && matches!(variable.ty, Ty::Unique(_))) {
                self.activate(borrower);
            }
            for (site, lender) in variable.lenders {
                self.facts
                    .learn_active_from(site, self.variables[lender].key);
                pending.push(lender);
            }
        }
    }

    /// The same for each of `lenders`, from `site` on.
    pub fn activate_from(&mut self, site: Key, lenders: &[VariableId]) {
        for &id in lenders {
            self.facts.learn_active_from(site, self.variables[id].key);
            self.activate_through(id);
        }
    }

    /// Makes active the variables that an earlier round found to be so from `site` on.
    pub fn enter_site(&mut self, site: Key) {
        let Some(keys) = self.facts.active_from(site) else {
            return;
        };
        let due: Vec<_> = self
            .scopes
            .declared
            .iter()
            .copied()
            .filter(|&id| keys.contains(&self.variables[id].key))
            .collect();
        for id in due {
            self.activate(id);
        }
    }

    /// Runs `inside` as code that may run many times.
    pub fn repeatedly<T>(&mut self, site: Key, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.repeating.push((site, self.variables.next_id()));
        let result = inside(self);
        self.scopes.repeating.pop();
        result
    }

    pub fn note_change(&mut self, id: VariableId, extent: Extent) {
        self.note_change_within(id, Within::Whole, extent);
    }

    pub fn note_change_within(&mut self, id: VariableId, within: Within, extent: Extent) {
        self.builder.frozen.remove(&id);
        let variable = &mut self.variables[id];
        variable.last_read = None;
        if let Origin::Moved { changed } = &mut variable.origin {
            *changed = true;
        }
        let change = Change {
            variable: id,
            declared: variable.block,
            block: self.builder.block(),
            within,
            extent,
        };
        self.builder.graph.changes.push(change);
    }

    /// Notes that the user's code changes `place`, so that a forgotten `mut` raises no second
    /// error.
    pub fn note_needs_mut(&mut self, place: &syn::Expr) {
        let Some(variable) = self.root_variable(place).map(|id| &self.variables[id]) else {
            return;
        };
        let owns_all = matches!(variable.ty, Ty::Float(_) | Ty::Vec(_) | Ty::Array(_))
            && !variable.ty.may_hold_unique();
        if variable.access == Mutability::Immutable
            && (owns_all || syntax::as_name(place).is_some())
            && variable.origin != Origin::Closure
        {
            self.facts.learn(variable.key, Fact::LacksMut);
        }
    }

    /// Notes that the variable's shadow must live in the arena, if it is the variable's own.
    pub fn note_addressed(&mut self, id: VariableId) {
        if self.variables[id].access == Mutability::Mutable {
            self.facts.learn(self.variables[id].key, Fact::Addressed);
        }
    }

    pub fn read_variable(&mut self, id: VariableId, name: &Ident, ty: &Ty) -> Operand {
        let (variable, span) = (self.variables[id].clone(), name.span());
        if matches!(variable.ty, Ty::Unknown | Ty::Scaled | Ty::Shifted) {
            match ty {
                Ty::Float(_) => self.facts.learn(variable.key, Fact::Float),
                Ty::Int => self.facts.learn(variable.key, Fact::Int),
                Ty::Vec(element) if !ty.has_unknown_part() => {
                    self.facts.learn(variable.key, Fact::Vec);
                    (self.facts).learn_element(variable.key, (**element).clone());
                }
                _ => {}
            }
        }
        let mut operand = Operand::constant(name.to_token_stream(), variable.ty.clone(), span);
        operand.lasting = variable.lasting;
        operand.surely_active = variable.active && variable.surely_active;
        if variable.access == Mutability::Mutable {
            operand.reads.push(id);
        }
        let read = |source| Op::Read {
            variable: id,
            declared: variable.block,
            source,
            expression: name.to_token_stream(),
        };
        match variable.storage {
            Storage::Fixed(value) => Operand {
                value: Some(value),
                ..operand
            },
            Storage::Assigned(value)
                if variable.active
                    && variable.ty.is_float()
                    && self.builder.graph.values[value].repr == Repr::Number =>
            {
                // One number for both reads in `y * (1.0 - y)`, so that the pullback saves one.
                let is_fresh =
                    |&last: &ValueId| self.builder.graph.values[last].block == self.builder.block();
                if let Some(last) = variable.last_read.filter(is_fresh)
                    && !variable.ty.is_speculative()
                {
                    return self.hold(
                        Operand {
                            value: Some(last),
                            ..operand
                        },
                        &crate::lower::Expect::any(),
                    );
                }
                let number = self.found(read(Some(value)), Repr::Number, operand);
                self.variables[id].last_read = number.value;
                number
            }
            Storage::Assigned(value) if variable.active => {
                let copy = self.shadow(Op::Copy(value), variable.ty, span);
                Operand {
                    value: Some(copy),
                    ..operand
                }
            }
            Storage::Slot(slot) if variable.active => {
                let loaded = self.shadow(Op::Load(slot), variable.ty, span);
                Operand {
                    value: Some(loaded),
                    ..operand
                }
            }
            Storage::Element {
                handle,
                index,
                sequence,
            } => {
                self.note_change(sequence, Extent::Anything);
                Operand {
                    value: Some(self.element_pointer(handle, index, span)),
                    ..operand
                }
            }
            _ if variable.ty.is_primitive() => self.found(read(None), Repr::Constant, operand),
            _ => operand,
        }
    }
}
