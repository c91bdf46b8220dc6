//! Iterators over slices whose types are known, as counted loops.
//!
//! `for (a, b) in x.iter().zip(&y)` keeps the user's iterator and runs a counter beside it. The
//! counter says where each item's adjoint is, so the loop passes see `x[i]` and `y[i]`.

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, ExprMethodCall};

use super::items::{Item, Shape, Slice, purpose_of};
use crate::ir::{Direction, End, Extent, Header, Limits, Op, Pure, Repr, Ty};
use crate::lower::Lowerer;
use crate::lower::checks::hiding::Lowered;
use crate::lower::control::looping::{Head, Iteration, folds_a_zip};
use crate::lower::expr::place::Purpose;
use crate::lower::state::facts::Key;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::state::variables::Mutability;
use crate::lower::syntax::{self, bare, span_of};

enum Source<'e> {
    /// `iter`, `iter_mut`, `windows` or a kind of `chunks`.
    Slice {
        base: &'e Expr,
        method: &'static str,
        /// The call, or else `&base`, `&mut base` or `base`.
        whole: &'e Expr,
    },
    /// An array, or a `Vec` of floats, which the loop consumes.
    Owned(&'e Expr),
    /// An iterator of constants, whose length is not known.
    Constant(&'e Expr),
    Zip(Box<Self>, Box<Self>),
    Enumerate(Box<Self>),
    /// `copied`, `rev`, `skip`, `step_by` or `take`.
    Adapted(Box<Self>, &'e Ident, Option<&'e Expr>),
}

pub const SLICE_METHODS: [&str; 7] = [
    "iter",
    "iter_mut",
    "windows",
    "chunks",
    "chunks_exact",
    "chunks_mut",
    "chunks_exact_mut",
];

impl Source<'_> {
    fn has_slice(&self) -> bool {
        self.any(&|source| matches!(source, Self::Slice { .. } | Self::Owned(_)))
    }

    /// Whether its `size_hint` is its length.
    fn is_exact(&self) -> bool {
        !self.any(&|source| matches!(source, Self::Constant(_)))
    }

    fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Zip(a, b) => a.any(test) || b.any(test),
                Self::Enumerate(inner) | Self::Adapted(inner, ..) => inner.any(test),
                Self::Slice { .. } | Self::Owned(_) | Self::Constant(_) => false,
            }
    }
}

/// Hears the number of iterations of a loop that is about to start, if that is known.
pub type Before<'f, 's> = &'f mut dyn FnMut(&mut Lowerer<'s>, &TokenStream);

fn argument_of(source: &Expr) -> Option<&Expr> {
    match source {
        Expr::MethodCall(call) => call.args.first(),
        _ => None,
    }
}

fn is_consumable(ty: &Ty) -> bool {
    matches!(ty, Ty::Array(_)) || matches!(ty, Ty::Vec(_)) && ty.is_float_sequence()
}

impl<'s> Lowerer<'s> {
    fn source<'e>(&mut self, expr: &'e Expr) -> Option<Source<'e>> {
        let known = self.known_source(bare(expr)).filter(Source::has_slice);
        known.or_else(|| (!self.must_take_apart(expr)).then_some(Source::Constant(expr)))
    }

    fn known_source<'e>(&mut self, expr: &'e Expr) -> Option<Source<'e>> {
        let Expr::MethodCall(call) = expr else {
            let base = if let Expr::Reference(reference) = expr {
                &reference.expr
            } else {
                expr
            };
            return match self.type_of_place(expr) {
                Ty::Shared(inner) if inner.element().is_some() => Some(Source::Slice {
                    base,
                    method: "iter",
                    whole: expr,
                }),
                Ty::Unique(inner) if inner.element().is_some() => Some(Source::Slice {
                    base,
                    method: "iter_mut",
                    whole: expr,
                }),
                ty => is_consumable(&ty).then_some(Source::Owned(expr)),
            };
        };
        let (name, argument) = (call.method.to_string(), call.args.first());
        if let Some(&method) = SLICE_METHODS.iter().find(|method| **method == name) {
            self.type_of_place(&call.receiver).element()?;
            return Some(Source::Slice {
                base: &call.receiver,
                method,
                whole: expr,
            });
        }
        if name == "into_iter" && is_consumable(&self.type_of_place(&call.receiver)) {
            return Some(Source::Owned(&call.receiver));
        }
        if !self.is_iterator(&call.receiver) {
            return None;
        }
        let inner = Box::new(self.source(&call.receiver)?);
        match (name.as_str(), argument) {
            ("zip", Some(other)) => Some(Source::Zip(inner, Box::new(self.source(other)?))),
            ("enumerate", None) => Some(Source::Enumerate(inner)),
            ("copied", None) | ("skip" | "take", Some(_)) => {
                Some(Source::Adapted(inner, &call.method, argument))
            }
            ("rev", None) | ("step_by", Some(_)) if inner.is_exact() => {
                Some(Source::Adapted(inner, &call.method, argument))
            }
            ("cloned", None) if self.item_type(&call.receiver).is_float() => {
                Some(Source::Adapted(inner, &call.method, None))
            }
            _ => None,
        }
    }

    /// Lowers a loop over slices, if `iterator` is one.
    pub fn iterate_slices(
        &mut self,
        iterator: &Expr,
        head: &Head,
        before: Before<'_, 's>,
        iteration: Iteration<'_, 's>,
    ) -> Option<()> {
        let (forwards, direction) = match bare(iterator) {
            // A supposed iterator may not know its length, which reversing a `zip` asks for.
            Expr::MethodCall(call) if call.method == "rev" && !self.is_speculating() => {
                (&*call.receiver, Direction::Down)
            }
            other => (other, Direction::Up),
        };
        let source = self.source(forwards).filter(Source::has_slice)?;
        let is_exact = source.is_exact();
        if direction == Direction::Down && !is_exact {
            return None;
        }
        let span = head.span;
        let (tokens, shape) = self.evaluate(&source, Key::of_site(span));
        let iterator = self
            .hold(Operand::constant(tokens, Ty::Unknown, span), &Expect::any())
            .tokens;
        let start = self.literal(quote!(0_usize), Ty::Int, span).value?;
        let (counter, name) = (self.temporary(span), self.temporary(span));
        let length = quote!(::core::iter::Iterator::size_hint(&#iterator).0);
        let end = is_exact.then(|| {
            self.length_of_arrays(&source, span).unwrap_or_else(|| {
                self.computed(Op::Plain, (Repr::Constant, Ty::Int), &length, span)
            })
        });
        let iterations = end.clone().map(|end| self.named(end));
        if let (Some(iterations), Direction::Up) = (&iterations, direction) {
            before(self, &iterations.to_token_stream());
        }
        let iterator = match !is_exact && folds_a_zip(forwards, head) {
            true => quote!(__rt::Folded::new(#iterator)),
            false => iterator,
        };
        let mut iterator = quote!(::core::iter::zip(0_usize..#iterations, #iterator));
        if direction == Direction::Down {
            iterator = quote!(::core::iter::Iterator::rev(#iterator));
        }
        let header = Header::For {
            pattern: quote!((#counter, mut #name)),
            iterator,
        };
        self.build_loop(head, header, &Expect::any(), |this, id, target| {
            let position = this.counter(
                id,
                &counter.to_token_stream(),
                start,
                (end.and_then(|end| end.value), Limits::HalfOpen),
                direction,
            );
            this.declare(&counter, Mutability::Immutable, position);
            let item = this.item(
                &shape,
                name.to_token_stream(),
                &counter.to_token_stream(),
                span,
            );
            iteration(this, item, target);
        });
        Some(())
    }

    /// How many items there are, if they are those of whole arrays that are named or listed.
    fn length_of_arrays(&mut self, source: &Source, span: Span) -> Option<Operand> {
        match *source {
            Source::Slice {
                base: Expr::Array(listed),
                method: "iter",
                ..
            }
            | Source::Owned(Expr::Array(listed)) => {
                let length = Literal::usize_suffixed(listed.elems.len());
                Some(self.literal(length.into_token_stream(), Ty::Int, span))
            }
            Source::Slice {
                base: array,
                method: "iter" | "iter_mut",
                ..
            }
            | Source::Owned(array) => {
                let ty = self.type_of_place(array);
                let is_named = self.root_variable(array).is_some() && !syntax::jumps_out(array);
                (is_named && matches!(ty.peeled(), Ty::Array(_)) && !ty.is_speculative())
                    .then(|| self.fixed_length(&array.to_token_stream(), span))
            }
            Source::Zip(ref a, ref b) => {
                let both = vec![
                    self.length_of_arrays(a, span)?,
                    self.length_of_arrays(b, span)?,
                ];
                let least = Pure::Method(Ident::new("min", span));
                Some(self.constant_operation(least, both, Ty::Int, span))
            }
            Source::Enumerate(ref inner) | Source::Adapted(ref inner, _, None) => {
                self.length_of_arrays(inner, span)
            }
            _ => None,
        }
    }

    /// Puts a value in a variable of ours, which made-up syntax can mention.
    pub fn named(&mut self, operand: Operand) -> Ident {
        let (name, tokens) = (self.temporary(operand.span), &operand.tokens);
        self.builder
            .plain(quote!(let #name = #tokens;), operand.span);
        self.declare(&name, Mutability::Immutable, operand);
        name
    }

    pub fn made_up(&mut self, tokens: TokenStream, expect: &Expect) -> Operand {
        let expr = self.keep(syn::parse_quote!(#tokens));
        self.expr(&expr, expect)
    }

    fn named_count(&mut self, expr: &Expr) -> Ident {
        let count = self.expr(expr, &Expect::of(Ty::Int));
        let count = self.hold(
            count,
            &Expect {
                ty: Ty::Int,
                written: Some(syn::parse_quote!(::core::primitive::usize)),
            },
        );
        self.named(count)
    }

    /// Evaluates the sources in order, and returns the user's iterator.
    fn evaluate(&mut self, source: &Source, site: Key) -> (TokenStream, Item) {
        match source {
            Source::Slice {
                base,
                method,
                whole,
            } if self.type_of_place(base).is_speculative() => {
                self.evaluate_supposed(base, method, whole, site)
            }
            Source::Slice {
                base,
                method,
                whole,
            } => self.evaluate_slice(base, method, whole, site),
            Source::Owned(expr) => self.evaluate_owned(expr, site),
            Source::Constant(expr) => {
                let (ty, held) = (
                    self.item_type(expr),
                    self.verbatim(bare(expr), &Expect::any()).tokens,
                );
                (
                    quote!(::core::iter::IntoIterator::into_iter(#held)),
                    Item::Constant(ty),
                )
            }
            Source::Zip(a, b) => {
                let ((a, first), (b, second)) = (self.evaluate(a, site), self.evaluate(b, site));
                (
                    quote!(::core::iter::zip(#a, #b)),
                    Item::Pair(Box::new(first), Box::new(second)),
                )
            }
            Source::Enumerate(inner) => {
                let (tokens, item) = self.evaluate(inner, site);
                (
                    quote!(::core::iter::Iterator::enumerate(#tokens)),
                    Item::Enumerated(Box::new(item)),
                )
            }
            Source::Adapted(inner, method, argument) => {
                let (tokens, item) = self.evaluate(inner, site);
                let count = argument.map(|argument| self.named_count(argument));
                let tokens = quote!(::core::iter::Iterator::#method(#tokens, #count));
                match count {
                    Some(count) if *method == "skip" => {
                        (tokens, Item::Skipped(Box::new(item), count))
                    }
                    Some(step) if *method == "step_by" => {
                        (tokens, Item::Stepped(Box::new(item), step))
                    }
                    Some(_) => (tokens, item),
                    None if *method == "rev" => self.reversed(tokens, item, method.span()),
                    None => (tokens, Item::Copied(Box::new(item))),
                }
            }
        }
    }

    fn reversed(&mut self, iterator: TokenStream, item: Item, span: Span) -> (TokenStream, Item) {
        let iterator = Operand::constant(iterator, Ty::Unknown, span);
        let iterator = self.hold(iterator, &Expect::any()).tokens;
        let length = quote!(::core::iter::Iterator::size_hint(&#iterator).0);
        let length = self.computed(Op::Plain, (Repr::Constant, Ty::Int), &length, span);
        (iterator, Item::Reversed(Box::new(item), self.named(length)))
    }

    fn evaluate_owned(&mut self, expr: &Expr, site: Key) -> (TokenStream, Item) {
        let owned = self.expr(expr, &Expect::any());
        let element = owned.ty.element().cloned().unwrap_or(Ty::Unknown);
        let (shadow, name) = (self.input(&owned), self.named(owned));
        if matches!(element, Ty::Float(_)) {
            let held = self.keep(syn::parse_quote!(#name));
            let (tokens, item) = self.evaluate_slice(&held, "iter", &held, site);
            let tokens = quote!(::core::iter::Iterator::copied(#tokens));
            return (tokens, Item::Copied(Box::new(item)));
        }
        let slice = Slice {
            variable: self.resolve(&name).expect("declared above"),
            shadow,
            element,
            purpose: Purpose::Read,
            shape: Shape::Owned,
        };
        let tokens = quote!(::core::iter::IntoIterator::into_iter(#name));
        (tokens, Item::Copied(Box::new(Item::Slice(slice))))
    }

    fn evaluate_slice(
        &mut self,
        base: &Expr,
        method: &str,
        whole: &Expr,
        site: Key,
    ) -> (TokenStream, Item) {
        let (span, first) = (span_of(base), self.variables.next_id());
        let (borrow, lenders) = match purpose_of(method) {
            Purpose::Write => (quote!(&mut), self.changed_through(base)),
            Purpose::Read => (quote!(&), Vec::new()),
        };
        if let (Expr::MethodCall(call), Some(_)) = (whole, self.root_variable(base)) {
            self.guard_against_hiding(call, &quote!((#base)), Lowered::AsLoop);
        }
        let is_by_value = method == "iter" && self.is_short_array(base);
        let slice = match method {
            _ if is_by_value => self.made_up(quote!(&(#base)), &Expect::any()),
            "iter_mut" => self.elements_to_change(base),
            _ => self.made_up(quote!(#borrow (#base)[..]), &Expect::any()),
        };
        let name = self.named(slice);
        self.lend(first, site, &lenders);
        let size = argument_of(whole).map(|size| self.named_count(size));
        let original = (method == "iter" && self.stays_in_reach(base)).then_some(base);
        let mut item = self.items_of((&name, original), method, size.as_ref());
        if let (Item::Slice(slice), Some(root)) = (&mut item, self.root_variable(base))
            && is_by_value
            && matches!(slice.shape, Shape::Elements)
        {
            slice.shape = Shape::Rows(root);
        }
        let method = Ident::new(method, span);
        (quote!(<[_]>::#method(#borrow #name[..], #size)), item)
    }

    /// `&mut base[..]` with the shadow of the slice itself, which is enough to change its elements.
    fn elements_to_change(&mut self, base: &Expr) -> Operand {
        let whole = self.keep(syn::parse_quote!((#base)[..]));
        let place = self.place(&whole, Purpose::Write);
        if let Some(id) = place.variable {
            let holds_floats = matches!(place.ty.element(), Some(Ty::Float(_)));
            let extent = if holds_floats {
                Extent::Element
            } else {
                Extent::Anything
            };
            self.note_change_within(id, place.within, extent);
        }
        let (tokens, ty) = (&place.tokens, place.ty.clone().unique());
        Operand {
            value: self.access(&place, End::Read),
            surely_active: place.surely_active,
            ..Operand::constant(quote!((&mut #tokens)), ty, place.span)
        }
    }

    /// As [`evaluate_slice`](Self::evaluate_slice), where `base` may be anything, so that only the
    /// user's own call is sure to compile.
    fn evaluate_supposed(
        &mut self,
        base: &Expr,
        method: &str,
        whole: &Expr,
        site: Key,
    ) -> (TokenStream, Item) {
        let (purpose, first) = (purpose_of(method), self.variables.next_id());
        let lenders = match purpose {
            Purpose::Write => self.changed_through(base),
            Purpose::Read => Vec::new(),
        };
        let place = self.place(base, Purpose::Read);
        let (tokens, span) = (&place.tokens, place.span);
        let size = argument_of(whole).map(|size| self.named_count(size));
        let mut iterator = match whole {
            Expr::MethodCall(ExprMethodCall { method, .. }) => quote!(#tokens.#method(#size)),
            Expr::Reference(syn::ExprReference { mutability, .. }) => {
                quote!(::core::iter::IntoIterator::into_iter(&#mutability #tokens))
            }
            _ => quote!(::core::iter::IntoIterator::into_iter(#tokens)),
        };
        let elements = if method == "iter" {
            let made = Operand::constant(iterator, Ty::Unknown, span);
            iterator = self.hold(made, &Expect::any()).tokens;
            self.supposed_slice(&iterator, "__remaining", span)
        } else {
            if size.is_some() {
                self.supposed_slice(tokens, "__unless_matrix", span);
            }
            self.supposed_slice(tokens, "__elements", span)
        };
        let ty = place.ty.peeled().clone();
        let ty = if purpose == Purpose::Write {
            ty.unique()
        } else {
            ty.shared()
        };
        let slice = Operand {
            value: self.access(&place, End::Read),
            lasting: place.lasting,
            surely_active: place.surely_active,
            ..Operand::constant(elements, ty, span)
        };
        let name = self.named(slice);
        self.lend(first, site, &lenders);
        if purpose == Purpose::Write {
            self.note_lent(base, Extent::Element);
        }
        (
            iterator,
            self.items_of((&name, None), method, size.as_ref()),
        )
    }
}
