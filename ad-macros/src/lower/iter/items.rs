//! The items of a counted loop over slices, and where each one's shadow is.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::Expr;

use crate::ir::{Access, End, Entry, Extent, Input, Op, Repr, Root, Step, Ty, ValueId, VariableId};
use crate::lower::Lowerer;
use crate::lower::expr::place::Purpose;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::state::variables::{Mutability, Storage};
use crate::lower::syntax::{as_name, bare};

/// How to find the shadow of an item, once the sources have been evaluated.
pub(super) enum Item {
    Slice(Slice),
    Constant(Ty),
    Pair(Box<Self>, Box<Self>),
    Enumerated(Box<Self>),
    Copied(Box<Self>),
    Skipped(Box<Self>, Ident),
    Stepped(Box<Self>, Ident),
    /// With the number of items.
    Reversed(Box<Self>, Ident),
}

pub(super) struct Slice {
    pub variable: VariableId,
    pub shadow: Input,
    pub element: Ty,
    pub purpose: Purpose,
    pub shape: Shape,
}

pub(super) enum Shape {
    Floats(ValueId),
    /// The floats of an array that travels by value.
    Entries(Entry),
    Elements,
    /// The rows of this variable's array, which travels by value.
    Rows(VariableId),
    /// The elements of an array that the loop consumes.
    Owned,
    /// Sub-slices, this far apart, of a slice of this length.
    Runs {
        stride: Option<Ident>,
        len: TokenStream,
        /// The slice's, if it holds floats.
        handle: Option<ValueId>,
    },
}

/// Where an item lies in what the loop runs over, which its shadow alone does not tell the passes.
#[derive(Clone)]
pub enum ItemSite {
    /// That of `iter_mut` over floats.
    Element(Storage),
    /// That of `windows` or `chunks` over floats: the slice, and where the item starts.
    Run { handle: ValueId, start: Operand },
    /// An array, whose shadow is a copy: the way to the original.
    Row(Access),
    /// An array that is part of this variable, which has no slot yet.
    RowOf(VariableId),
}

pub(super) fn purpose_of(method: &str) -> Purpose {
    if method.ends_with("_mut") {
        Purpose::Write
    } else {
        Purpose::Read
    }
}

impl Lowerer<'_> {
    /// Where the item lies whose shadow is `shadow`.
    pub fn item_site(&self, shadow: Option<ValueId>) -> Option<ItemSite> {
        let key = (self.builder.graph.depth, shadow?);
        self.item_sites.get(&key).cloned()
    }

    /// Whether `base` is a sequence of floats that its own name reaches for as long as it is
    /// borrowed: no reference on the way can be assigned, and no subscript or `Deref` runs.
    pub(super) fn stays_in_reach(&mut self, base: &Expr) -> bool {
        let (Some(root), ty) = (self.root_variable(base), self.type_of_place(base)) else {
            return false;
        };
        let (mut part, mut has_reference) = (base, false);
        while let Expr::Field(field) = bare(part) {
            has_reference |= self.type_of_place(part).is_reference();
            match self.type_of_place(&field.base).peeled() {
                Ty::Struct(record) if record.field(&field.member).is_some() => part = &field.base,
                _ => return false,
            }
        }
        let root = &self.variables[root];
        has_reference |= root.ty.is_reference() && root.access != Mutability::Immutable;
        as_name(part).is_some()
            && matches!(ty.peeled(), Ty::Slice(_) | Ty::Vec(_))
            && ty.is_float_sequence()
            && !(has_reference && root.is_writable())
    }

    /// How to find the items that `method` gives of the slice in the variable `name`. If that
    /// borrows all of `original`, the loops around see the latter, and so keep it only once.
    pub(super) fn items_of(
        &mut self,
        (name, original): (&Ident, Option<&Expr>),
        method: &str,
        size: Option<&Ident>,
    ) -> Item {
        let (as_expr, purpose) = (self.keep(syn::parse_quote!(#name)), purpose_of(method));
        let place = self.place(&as_expr, Purpose::Read);
        let variable = place.variable.expect("it has just been declared");
        let element = place.ty.element().cloned().unwrap_or(Ty::Unknown);
        let shadow = (self.access(&place, End::Read)).map_or(Input::Inert, Input::Value);
        let array = (self.whole_array(variable, name)).filter(|_| element.is_float());
        let has_handle = matches!(element, Ty::Float(_)) && array.is_none();
        let place = original.map_or(place, |original| self.place(original, Purpose::Read));
        let handle = has_handle.then(|| match shadow {
            Input::Inert => self.handle(&place, Purpose::Read),
            _ => self.handle(&place, purpose),
        });
        let shape = match (size, array, handle) {
            (Some(size), ..) => {
                let len = Operand::constant(quote!(#name.len()), Ty::Int, place.span);
                Shape::Runs {
                    stride: (method != "windows").then(|| size.clone()),
                    len: self.hold(len, &Expect::any()).tokens,
                    handle,
                }
            }
            (None, Some(array), _) => Shape::Entries(array),
            (None, None, Some(handle)) => Shape::Floats(handle),
            (None, None, None) => Shape::Elements,
        };
        Item::Slice(Slice {
            variable,
            shadow,
            element,
            purpose,
            shape,
        })
    }

    /// The item that the user's iterator gave as `tokens`, at position `index`.
    pub(super) fn item(
        &mut self,
        item: &Item,
        tokens: TokenStream,
        index: &TokenStream,
        span: Span,
    ) -> Operand {
        let pair = |parts| Operand {
            tokens: tokens.clone(),
            ..Operand::tuple(parts, span)
        };
        match item {
            Item::Constant(ty) => Operand::constant(tokens, ty.clone(), span),
            Item::Pair(a, b) => pair(vec![
                self.item(a, quote!(#tokens.0), index, span),
                self.item(b, quote!(#tokens.1), index, span),
            ]),
            Item::Enumerated(inner) => {
                let position = self.made_up(index.clone(), &Expect::of(Ty::Int));
                pair(vec![
                    position.moved_to(quote!(#tokens.0)),
                    self.item(inner, quote!(#tokens.1), index, span),
                ])
            }
            Item::Skipped(inner, count) => self.item(inner, tokens, &quote!(#index + #count), span),
            Item::Stepped(inner, step) => self.item(inner, tokens, &quote!((#index) * #step), span),
            Item::Reversed(inner, count) => {
                self.item(inner, tokens, &quote!(#count - 1 - (#index)), span)
            }
            Item::Copied(inner) => {
                let borrowed = self.item(inner, quote!((&#tokens)), index, span);
                let ty = if let Ty::Shared(inner) = borrowed.ty {
                    *inner
                } else {
                    Ty::Unknown
                };
                Operand {
                    tokens,
                    ty,
                    lasting: None,
                    ..borrowed
                }
            }
            Item::Slice(slice) => self.slice_item(slice, tokens, index, span),
        }
    }

    fn slice_item(
        &mut self,
        slice: &Slice,
        tokens: TokenStream,
        index: &TokenStream,
        span: Span,
    ) -> Operand {
        let (counter, mut site) = (quote!((#index)), None);
        let mut position = self.made_up(index.clone(), &Expect::of(Ty::Int));
        let index = self.primitive(&mut position);
        let (at, is_active) = (&position.tokens, slice.shadow != Input::Inert);
        let target = if matches!(slice.shape, Shape::Runs { .. }) {
            Ty::Slice(Box::new(slice.element.clone()))
        } else {
            slice.element.clone()
        };
        let (ty, end) = if slice.purpose == Purpose::Write {
            (target.unique(), End::Borrow)
        } else {
            (target.shared(), End::Read)
        };
        let mut item = Operand::constant(tokens.clone(), ty.clone(), span);
        item.lasting = self.variables[slice.variable].lasting;
        item.surely_active = is_active
            && self.variables[slice.variable].surely_active
            && !slice.element.may_be_inert();
        if slice.purpose == Purpose::Write {
            self.note_change(slice.variable, Extent::Element);
        } else if matches!(slice.shape, Shape::Owned) && slice.element.may_hold_unique() {
            self.note_change(slice.variable, Extent::Anything);
        }
        let step = match (&slice.shape, slice.purpose) {
            (&Shape::Floats(handle), Purpose::Read) => {
                let repr = if is_active {
                    Repr::Number
                } else {
                    Repr::Constant
                };
                // A supposed reference may be something that cannot be dereferenced.
                let star = (!slice.element.is_speculative()).then(|| quote!(*));
                let place = Operand::constant(quote!(#star #tokens), slice.element.clone(), span);
                let load = self.found(Op::LoadElement { handle, index }, repr, place);
                return Operand {
                    value: load.value,
                    surely_active: is_active,
                    ..item
                };
            }
            _ if !is_active => return item,
            (Shape::Entries(array), _) => {
                let entry = Entry {
                    indices: vec![index],
                    ..array.clone()
                };
                let place = Operand::constant(quote!(*#tokens), slice.element.clone(), span);
                return Operand {
                    value: self.load_entry(entry, place).value,
                    surely_active: true,
                    ..item
                };
            }
            (&Shape::Floats(handle), Purpose::Write) => {
                let pointer = self.element_pointer(handle, index, span);
                let element = Storage::Element {
                    handle,
                    index,
                    sequence: slice.variable,
                };
                let key = (self.builder.graph.depth, pointer);
                self.item_sites.insert(key, ItemSite::Element(element));
                return Operand {
                    value: Some(pointer),
                    surely_active: true,
                    ..item
                };
            }
            (Shape::Elements | Shape::Rows(_) | Shape::Owned, _) => Step::Subscript {
                base: quote!(0_usize),
                index: at.clone(),
                known: true,
                may_be_generic: false,
            },
            (
                Shape::Runs {
                    stride,
                    len,
                    handle,
                },
                _,
            ) => {
                let start = match stride {
                    Some(stride) => self.made_up(quote!(#counter * #stride), &Expect::of(Ty::Int)),
                    None => position.clone(),
                };
                let first = start.tokens.clone();
                let length = match slice.element.is_speculative() {
                    true => quote!(__rt::MaybeSlice(&#tokens).__elements().len()),
                    false => quote!(#tokens.len()),
                };
                site = handle.map(|handle| ItemSite::Run { handle, start });
                Step::Subscript {
                    base: len.clone(),
                    index: quote!(#first..#first + #length),
                    known: true,
                    may_be_generic: false,
                }
            }
        };
        let access = Access {
            root: Root::Held(slice.shadow),
            steps: vec![step],
        };
        let is_row = slice.purpose == Purpose::Read && slice.element.is_float_array();
        let site = match (&slice.shape, self.variables[slice.variable].ty.unshared()) {
            (Shape::Elements, Ty::Slice(_)) if is_row => Some(ItemSite::Row(access.clone())),
            (&Shape::Rows(rows), _) if is_row => Some(ItemSite::RowOf(rows)),
            _ => site,
        };
        let shadow = self.shadow(Op::Access(access, end), ty, span);
        let key = (self.builder.graph.depth, shadow);
        self.item_sites.extend(site.map(|site| (key, site)));
        self.with_shadow(item, shadow)
    }
}
