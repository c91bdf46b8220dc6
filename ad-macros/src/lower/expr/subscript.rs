//! The place `base[index]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Expr;

use super::place::{Element, Place, Purpose};
use super::tenure::Tenure;
use crate::ir::{Access, Op, Pure, Step, Ty, ValueId};
use crate::lower::infer::is_arithmetic;
use crate::lower::iter::items::ItemSite;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::state::variables::Storage;
use crate::lower::syntax::{self, bare, span_of};
use crate::lower::{Lowerer, vocabulary};

impl Lowerer<'_> {
    pub(super) fn subscript(
        &mut self,
        expr: &Expr,
        expr_index: &syn::ExprIndex,
        purpose: Purpose,
    ) -> Place {
        let (ty, span) = (self.type_of_place(expr), span_of(expr));
        let mut base = self.base(&expr_index.expr, purpose);
        let known = base.ty.element().is_some();
        if matches!(bare(&expr_index.index), Expr::Range(_)) {
            self.note_sliced(&expr_index.expr);
            self.find_original_row(&mut base);
        }
        let is_supposed = base.ty.is_speculative() && known;
        let watch = self.watch_address(&base, &[&expr_index.index]);
        let (mut index, mut subscript) = (self.supposed_entry(&expr_index.expr, &expr_index.index))
            .unwrap_or_else(|| self.index(&expr_index.index, is_supposed));
        self.end_watch(watch);
        let position = index.value.filter(|_| index.ty == Ty::Int);
        // As a formula, the subscript of a row can be found before a loop.
        let is_row = position.is_some() && known && !ty.is_primitive();
        let mut deciding = is_row.then(|| self.formula(&expr_index.index)).flatten();
        if let Some(values) = &mut deciding {
            subscript = expr_index.index.to_token_stream();
            index.tokens = match is_supposed {
                true => quote!(__rt::as_index(&(#subscript))),
                false => subscript.clone(),
            };
            // Without any, the place would seem to have no subscript.
            if values.is_empty() {
                values.extend(self.literal(subscript.clone(), Ty::Int, span).value);
            }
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

    /// Leads `place` to the row that it is a copy of, so that a range need not cost the whole row.
    fn find_original_row(&mut self, place: &mut Place) {
        match self.site_of(place) {
            Some(ItemSite::Row(original)) => {
                (place.access, place.tenure) = (Some(original), Tenure::Own);
            }
            Some(ItemSite::RowOf(rows)) => self.give_slot(rows),
            _ => {}
        }
    }

    /// Where `place` lies, if it is the whole of a loop's item.
    fn site_of(&self, place: &Place) -> Option<ItemSite> {
        let whole = (place.access.as_ref()).filter(|access| access.steps.is_empty());
        self.item_site(whole.and_then(Access::held))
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
                let values: Option<Vec<_>> = parts.map(|part| self.formula(part)).collect();
                Some(values?.concat())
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

    /// Puts a variable in place of each part of `item` that is not the same wherever it stands.
    pub fn evaluate_early(&mut self, item: &mut Expr) {
        if let Expr::Tuple(tuple) = item {
            return (tuple.elems.iter_mut()).for_each(|part| self.evaluate_early(part));
        }
        let whole = self.keep(item.clone());
        if self.formula(&whole).is_none() {
            let expect = Expect::of(self.type_of(&whole)).if_primitive();
            let value = self.expr(&whole, &expect);
            let name = self.named(value);
            *item = syn::parse_quote!(#name);
        }
    }

    /// The float at `index`, if `base` holds floats whose adjoints lie side by side in the arena.
    fn element_of(&mut self, base: &Place, step: &Step, mut index: Operand) -> Option<Element> {
        if let Some(ItemSite::Run { handle, start }) = self.site_of(base) {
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
}
