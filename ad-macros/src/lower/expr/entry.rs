//! Arrays of floats, which travel by value even where loops index them.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, Type};

use super::place::{Element, Place, Purpose};
use crate::ir::{
    Access, Arithmetic, End, Entry, Input, Op, Repr, Root, Step, Ty, ValueId, VariableId,
};
use crate::long::MOST_BY_VALUE;
use crate::lower::Lowerer;
use crate::lower::state::facts::{Fact, Key};
use crate::lower::state::operand::Operand;
use crate::lower::state::variables::{Mutability, Origin, Storage};
use crate::lower::syntax::{self, as_name, bare};
use crate::names;

/// How many elements nested arrays have, as far as literals say.
fn written_size(ty: &Type) -> usize {
    match ty {
        Type::Reference(reference) => written_size(&reference.elem),
        Type::Array(array) => repeated(&array.len, written_size(&array.elem)),
        _ => 1,
    }
}

fn repeated_size(expr: &Expr) -> usize {
    match bare(expr) {
        Expr::Repeat(repeat) => repeated(&repeat.len, repeated_size(&repeat.expr)),
        _ => 1,
    }
}

fn repeated(length: &Expr, size: usize) -> usize {
    let is_literal = matches!(bare(length), Expr::Lit(_));
    let unknown = if is_literal { usize::MAX } else { 1 };
    size.saturating_mul(syntax::as_position(length).unwrap_or(unknown))
}

impl Lowerer<'_> {
    /// Notes whether the variable `name` is a long array, by its type or its first value.
    pub fn note_length(&mut self, name: &syn::Ident, ty: Option<&Type>, value: Option<&Expr>) {
        let sizes = ty.map(written_size).into_iter();
        if (sizes.chain(value.map(repeated_size))).any(|size| size > MOST_BY_VALUE) {
            self.facts.learn(Key::of_variable(name), Fact::Sliced);
        }
    }

    /// The length of `array`, which the reverse pass knows from its type, so that LLVM can unroll
    /// that too. The expression does not run.
    pub fn fixed_length(&mut self, array: &TokenStream, span: Span) -> Operand {
        let runtime = names::runtime(Span::call_site().located_at(span));
        let measure = quote!(if false {
            #runtime::No.enter_twin();
            (#array).__fixed_length()
        } else {
            #runtime::FixedLength
        });
        let length = quote!(#runtime::FixedLength::get(#measure));
        self.computed(
            Op::Length(measure),
            (Repr::Constant, Ty::Int),
            &length,
            span,
        )
    }

    /// Notes that `place` is used as a slice. Doing that to a copy would cost its whole length.
    pub fn note_sliced(&mut self, place: &Expr) {
        if let Some(variable) = self.root_variable(place).map(|id| &self.variables[id])
            && variable.access == Mutability::Mutable
            && matches!(variable.ty, Ty::Array(_))
        {
            self.facts.learn(variable.key, Fact::Sliced);
        }
    }

    /// The start of a path to an entry, if the variable is such an array.
    pub fn whole_array(&self, id: VariableId, name: &syn::Ident) -> Option<Entry> {
        let variable = &self.variables[id];
        let (Storage::Fixed(array) | Storage::Assigned(array)) = variable.storage else {
            return None;
        };
        let has_shadow = variable.active && self.builder.graph.values[array].repr == Repr::Shadow;
        (has_shadow && variable.ty.unshared().is_float_array()).then(|| Entry {
            array,
            indices: Vec::new(),
            place: name.to_token_stream(),
            variable: id,
            declared: variable.block,
        })
    }

    /// The same for a field of a struct that never changes, inside a loop. Its shadow is read once,
    /// where the variable is declared.
    pub fn array_in_field(&mut self, field: &syn::ExprField, place: &Place) -> Option<Entry> {
        let id = self.resolve(as_name(&field.base)?)?;
        let variable = &self.variables[id];
        let is_repeated = self.builder.level != self.builder.graph.blocks[variable.block].level;
        if !(is_repeated && place.ty.is_float_array() && place.is_frozen) || self.is_speculating() {
            return None;
        }
        let mut members = variable.ty.unshared().members().into_iter();
        let position = members.position(|it| names::are_same_member(&it, &field.member))?;
        self.facts.learn(variable.key, Fact::ArrayField(position));
        Some(Entry {
            array: *variable.arrays.get(&position)?,
            indices: Vec::new(),
            place: place.tokens.clone(),
            variable: id,
            declared: variable.block,
        })
    }

    /// Reads the shadows of those fields of the new variable `id`.
    pub fn read_array_fields(&mut self, id: VariableId) {
        let variable = self.variables[id].clone();
        let (Storage::Fixed(whole), true) = (variable.storage, variable.active) else {
            return;
        };
        for (position, member) in variable.ty.unshared().members().into_iter().enumerate() {
            if self.facts.holds(variable.key, Fact::ArrayField(position)) {
                let field = Step::Field(Literal::u64_unsuffixed(0), names::member_key(&member));
                let access = Access {
                    root: Root::Held(Input::Value(whole)),
                    steps: vec![field],
                };
                let ty = self.declared_field(&variable.ty, &member);
                let array = self.shadow(Op::Access(access, End::Read), ty, variable.name.span());
                self.variables[id].arrays.insert(position, array);
            }
        }
    }

    /// Whether a loop over the array `expr` should take its elements by value.
    pub fn is_short_array(&mut self, expr: &Expr) -> bool {
        let is_by_value = |id: VariableId| {
            let variable = &self.variables[id];
            matches!(variable.ty.unshared(), Ty::Array(_))
                && !matches!(variable.storage, Storage::Slot(_))
                && !self.facts.holds(variable.key, Fact::Sliced)
        };
        self.root_variable(expr).is_none_or(is_by_value)
            && self.mentions_active(expr)
            && matches!(self.type_of_place(expr).unshared(), Ty::Array(_))
    }

    /// What a write to `left` needs of its place. An entry is written without an address.
    pub fn purpose_of_write(&mut self, left: &Expr) -> Purpose {
        if self.field_by_value(left).is_some() {
            return Purpose::Read;
        }
        let mut root = bare(left);
        while let Expr::Index(index) = root
            && !matches!(bare(&index.index), Expr::Range(_))
        {
            self.assume_sized(root);
            root = bare(&index.expr);
        }
        let is_entry = (as_name(root).and_then(|name| self.resolve(name))).is_some_and(|id| {
            let variable = &self.variables[id];
            variable.ty.is_float_array()
                && variable.access == Mutability::Mutable
                && !matches!(variable.storage, Storage::Slot(_))
                && !self.facts.holds(variable.key, Fact::Sliced)
        });
        if is_entry && self.type_of(left).is_float() {
            Purpose::Read
        } else {
            Purpose::Write
        }
    }

    /// The keys of `place`, if it is a float of a struct whose shadow travels by value.
    pub fn field_by_value(&mut self, place: &Expr) -> Option<(Literal, Literal)> {
        let Expr::Field(field) = bare(place) else {
            return None;
        };
        let is_float = matches!(self.type_of(place), Ty::Float(_));
        let variable = &self.variables[self.resolve(as_name(&field.base)?)?];
        let Ty::Struct(record) = &variable.ty else {
            return None;
        };
        let is_by_value = variable.access == Mutability::Mutable
            && record.field(&field.member).is_some()
            && variable.origin == Origin::Local
            && !variable.is_deferred
            && !matches!(variable.storage, Storage::Slot(_));
        let name = syntax::spelling(&record.item.ident);
        (is_float && is_by_value && record.holds_floats)
            .then(|| (names::key(&name), names::member_key(&field.member)))
    }

    /// The entry that the user's code has at `tokens`.
    pub fn load_entry(&mut self, entry: Entry, place: Operand) -> Operand {
        self.found(Op::LoadEntry { entry, copy: None }, Repr::Number, place)
    }

    /// Writes the float `place`, or with a sign adds to it.
    pub fn store_float(&mut self, place: &Place, sign: Option<Arithmetic>, source: ValueId) {
        let nothing = TokenStream::new();
        if let Some(Element::Entry(entry)) = &place.element {
            let store = Op::StoreEntry {
                indices: entry.indices.clone(),
                sign,
                source,
            };
            return self.builder.assign(store, entry.array, nothing, place.span);
        }
        // A constant may go into a constant.
        let purpose = match self.builder.graph.is_active(source) {
            true => Purpose::Write,
            false => Purpose::Read,
        };
        let (handle, index) = (self.element(place, purpose)).expect("the place is one float");
        let store = match sign {
            Some(sign) => Op::AccumulateElement {
                handle,
                index,
                sign,
                source,
            },
            None => Op::StoreElement {
                handle,
                index,
                source,
            },
        };
        self.builder.effect(store, nothing, place.span);
    }
}
