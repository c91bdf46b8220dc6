//! Patterns. The user's code matches the value as written; each variable's shadow follows a path.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, Pat};

use super::alternatives::has_alternatives;
use super::place::Purpose;
use super::temporaries::leaves_temporaries;
use crate::ir::{Access, End, Extent, Input, Op, Root, Step, Ty, VariableId};
use crate::lower::Lowerer;
use crate::lower::checks::rebinding::Refutability;
use crate::lower::checks::text::Text;
use crate::lower::iter::items::ItemSite;
use crate::lower::state::facts::Key;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::state::variables::{Mutability, Origin};
use crate::lower::syntax::{self, bare, borrows_mutably, last_segment, span_of};
use crate::names;
use crate::source::{Parameter, Role};

/// What a pattern is matched against.
#[derive(Clone)]
pub struct Scrutinee {
    pub tokens: TokenStream,
    pub ty: Ty,
    pub is_active: bool,
    /// As for an [`Operand`].
    surely_active: bool,
    shadow: Found,
}

#[derive(Clone)]
enum Found {
    Nowhere,
    /// Lowered already: a tuple keeps its parts, and a variable can take it over as it is.
    Operand(Box<Operand>),
    Path(Access),
}

impl Scrutinee {
    pub fn constant(tokens: TokenStream, ty: Ty) -> Self {
        Self {
            tokens,
            ty,
            is_active: false,
            surely_active: false,
            shadow: Found::Nowhere,
        }
    }
}

/// How the default binding mode wraps the types of the parts of `ty`.
fn in_mode(ty: &Ty, part: Ty) -> Ty {
    match ty {
        _ if part == Ty::Unknown => part,
        Ty::Unique(inner) if !matches!(**inner, Ty::Shared(_)) => part.unique(),
        Ty::Shared(_) | Ty::Unique(_) => part.shared(),
        _ => part,
    }
}

impl Lowerer<'_> {
    /// The variables that the bindings of `patterns` may borrow mutably from `scrutinee`.
    pub fn lenders_of_match<'p>(
        &self,
        scrutinee: &Expr,
        patterns: impl IntoIterator<Item = &'p Pat>,
    ) -> Vec<VariableId> {
        if patterns.into_iter().any(borrows_mutably) {
            self.changed_through(scrutinee)
        } else {
            self.lenders(scrutinee)
        }
    }

    pub fn scrutinee(&mut self, expr: &Expr, patterns: &[&Pat], expect: &Expect) -> Scrutinee {
        let (expr, span) = (bare(expr), span_of(expr));
        let borrows = patterns.iter().copied().any(borrows_mutably);
        let is_place = self.is_local_place(expr);
        self.note_unread_by_patterns(expr, patterns);
        if borrows {
            self.note_lent(expr, Extent::Anything);
        }
        let mut scrutinee = if !self.must_take_apart(expr)
            && !matches!(expr, Expr::Tuple(_) | Expr::Path(_))
            && (syntax::is_place(expr) || !self.builder.can_nest() || !leaves_temporaries(expr))
        {
            self.note_changes_by(expr);

            return Scrutinee::constant(quote!((#expr)), self.type_of_place(expr));
        } else if borrows {
            let place = self.place(expr, Purpose::Write);
            place
                .variable
                .into_iter()
                .for_each(|id| self.note_addressed(id));
            let pointer = self.access(&place, End::Borrow);
            let access = pointer.map(|pointer| Access {
                root: Root::Held(Input::Value(pointer)),
                steps: vec![Step::Star],
            });
            Scrutinee {
                tokens: place.tokens,
                ty: place.ty,
                is_active: access.is_some(),
                surely_active: false,
                shadow: access.map_or(Found::Nowhere, Found::Path),
            }
        } else if is_place && !self.type_of_place(expr).is_primitive() {
            let place = self.place(expr, Purpose::Read);
            let operand = self.read(place, &Expect::any());
            self.note_used(expr, &operand);
            self.scrutinee_of(operand)
        } else {
            let mut operand = self.expr(expr, expect);
            if expect.written.is_some() && operand.parts.is_empty() {
                let held = self.hold(operand, expect);
                operand = self.coerced(held, expect);
            }
            self.scrutinee_of(operand)
        };
        if let (true, Found::Operand(operand)) = (
            patterns
                .iter()
                .any(|pattern| matches!(pattern, Pat::Slice(_))),
            &scrutinee.shadow,
        ) && operand.ty.may_hold_unique()
            && scrutinee.is_active
        {
            let (tokens, input) = (&scrutinee.tokens, self.input(&operand.clone()));
            let access = Access {
                root: Root::Held(input),
                steps: vec![Step::Open(quote!((#tokens).len()))],
            };
            self.shadow(Op::Access(access, End::Receiver), Ty::Unknown, span);
        }
        let tokens = &scrutinee.tokens;
        scrutinee.tokens = quote!((#tokens));
        scrutinee
    }

    pub fn scrutinee_of(&self, operand: Operand) -> Scrutinee {
        Scrutinee {
            tokens: operand.tokens.clone(),
            ty: operand.ty.clone(),
            is_active: self.is_active(&operand),
            surely_active: operand.surely_active,
            shadow: Found::Operand(Box::new(operand)),
        }
    }

    /// `let pattern = operand;`
    pub fn bind_operand(&mut self, pattern: &Pat, mut operand: Operand) {
        if self.is_active(&operand) && has_alternatives(pattern) {
            let whole = self.temporary(operand.span);
            self.bind_operand(&syn::parse_quote!(#whole), operand);
            return self.let_by_match(pattern, &syn::parse_quote!(#whole), None);
        }
        let tokens = &operand.tokens;
        self.builder
            .plain(quote!(let #pattern = #tokens;), operand.span);
        let pattern = match pattern {
            Pat::Type(typed) => {
                let written = self.written_type(&typed.ty);
                operand.ty = if operand.ty == Ty::Unknown {
                    written
                } else {
                    operand.ty
                };
                &*typed.pat
            }
            pattern => pattern,
        };
        let ty = operand.ty.clone();
        let operand = self.known_as(operand, &ty);
        self.bind(pattern, &self.scrutinee_of(operand));
    }

    pub fn bind_parameter(&mut self, parameter: &Parameter, operand: Operand) {
        let first = self.variables.next_id();
        let operand = Operand {
            surely_active: self.is_active(&operand) && !operand.ty.may_be_inert(),
            ..operand
        };
        match &parameter.pattern {
            Pat::Ident(binding) if binding.ident == parameter.name => {
                let access = if binding.mutability.is_some() {
                    Mutability::Mutable
                } else {
                    Mutability::Immutable
                };
                self.declare(&parameter.name, access, operand);
            }
            pattern => self.bind_operand(pattern, operand),
        }
        if parameter.role == Role::Constant {
            (first.0..self.variables.next_id().0)
                .for_each(|id| self.variables[VariableId(id)].origin = Origin::Constant);
        }
    }

    /// [`bind`](Self::bind) for a pattern that could have failed to match.
    pub fn bind_refutable(&mut self, pattern: &Pat, scrutinee: &Scrutinee) {
        self.context.refutability = Refutability::Refutable;
        self.bind(pattern, scrutinee);
        self.context.refutability = Refutability::Irrefutable;
    }

    /// Declares the variables of a pattern that has just matched.
    pub fn bind(&mut self, pattern: &Pat, scrutinee: &Scrutinee) {
        let ty = &scrutinee.ty;
        let position = |index: usize| Literal::u64_unsuffixed(index as u64);
        match pattern {
            // A unit variant or a constant is declared too: it has the scrutinee's value.
            Pat::Ident(binding) if binding.ident != "None" => {
                self.bind_variable(binding, scrutinee);
                binding
                    .subpat
                    .iter()
                    .for_each(|inner| self.bind(&inner.1, scrutinee));
            }
            Pat::Paren(syn::PatParen { pat, .. }) | Pat::Type(syn::PatType { pat, .. }) => {
                self.bind(pat, scrutinee)
            }
            Pat::Or(or)
                if scrutinee.is_active
                    && syntax::bindings(pattern).into_iter().any(syntax::binds) =>
            {
                self.refuse(
                    or,
                    "cannot differentiate through `|` in this pattern; use a `match`",
                );
            }
            Pat::Or(or) => self.bind(
                &or.cases[0],
                &Scrutinee::constant(TokenStream::new(), Ty::Unknown),
            ),
            Pat::Reference(reference) => {
                let inner = if let Ty::Shared(inner) | Ty::Unique(inner) = ty {
                    (**inner).clone()
                } else {
                    Ty::Unknown
                };
                // A shared reference has the shadow of what it points to.
                let part = match (&scrutinee.shadow, ty) {
                    (Found::Operand(operand), Ty::Shared(_)) => self.scrutinee_of(Operand {
                        ty: inner,
                        lasting: None,
                        ..(**operand).clone()
                    }),
                    _ => self.part(scrutinee, Step::Star, inner),
                };
                self.bind(&reference.pat, &part);
            }
            Pat::Tuple(tuple) => self.bind_tuple(tuple, scrutinee),
            Pat::TupleStruct(tuple) => {
                if scrutinee.is_active {
                    self.refuse_renamed_variant(&tuple.path);
                }
                let (variant, first) = (
                    syntax::spelling(last_segment(&tuple.path)),
                    self.variables.next_id(),
                );
                let elements = Vec::from_iter(&tuple.elems);
                for (index, element) in self.positions(&elements, None, scrutinee) {
                    let payload =
                        if let (Ty::Option(payload), "Some") = (ty.peeled(), variant.as_str()) {
                            (**payload).clone()
                        } else {
                            Ty::Unknown
                        };
                    let part = self.part(
                        scrutinee,
                        Step::Field(names::key(&variant), position(index)),
                        in_mode(ty, payload),
                    );
                    self.bind(element, &part);
                }
                if variant == "Err" && scrutinee.is_active {
                    self.note_text(first, Text::MayHold);
                }
            }
            Pat::Struct(record) => {
                if scrutinee.is_active {
                    self.refuse_renamed_variant(&record.path);
                }
                for field in &record.fields {
                    let step = Step::Field(
                        names::key(&last_segment(&record.path).to_string()),
                        names::member_key(&field.member),
                    );
                    let declared = Some(self.declared_field(ty, &field.member))
                        .filter(|it| it.is_primitive() || it.is_opaque() || !scrutinee.is_active);
                    let declared = in_mode(ty, declared.unwrap_or(Ty::Unknown));
                    let part = self.part(scrutinee, step, declared);
                    self.bind(&field.pat, &part);
                }
            }
            Pat::Slice(slice) => self.bind_slice(slice, scrutinee),
            Pat::Macro(_) if scrutinee.is_active => {
                self.refuse(
                    pattern,
                    "cannot differentiate through a macro in a pattern; write the pattern out",
                );
            }
            _ => {}
        }
    }

    fn part(&mut self, scrutinee: &Scrutinee, step: Step, ty: Ty) -> Scrutinee {
        let mut access = match &scrutinee.shadow {
            Found::Operand(operand) if scrutinee.is_active => Access {
                root: Root::Held(self.input(operand)),
                steps: Vec::new(),
            },
            Found::Path(access) => access.clone(),
            _ => return Scrutinee::constant(TokenStream::new(), ty),
        };
        access.steps.push(step);
        Scrutinee {
            tokens: TokenStream::new(),
            // A struct's fields have their canonical shadows, and a sequence's elements are all
            // alike. The parts of a tuple may be anything.
            surely_active: scrutinee.surely_active
                && (matches!(scrutinee.ty.peeled(), Ty::Struct(_))
                    || scrutinee.ty.element().is_some())
                && !ty.may_be_inert(),
            ty,
            is_active: true,
            shadow: Found::Path(access),
        }
    }

    /// The positions of a tuple pattern's elements. Those after `..` need the tuple's length.
    fn positions<'p>(
        &mut self,
        elements: &[&'p Pat],
        len: Option<usize>,
        scrutinee: &Scrutinee,
    ) -> Vec<(usize, &'p Pat)> {
        let rest = elements
            .iter()
            .position(|element| matches!(element, Pat::Rest(_)))
            .unwrap_or(elements.len());
        let mut placed = Vec::new();
        for (index, &element) in elements
            .iter()
            .enumerate()
            .filter(|(index, _)| *index != rest)
        {
            match len {
                Some(len) if index > rest => {
                    placed.push(((len + index).saturating_sub(elements.len()), element))
                }
                None if index > rest
                    && scrutinee.is_active
                    && !syntax::bindings(element).is_empty() =>
                {
                    let message = "cannot differentiate a field that follows `..` here; write `_` \
                                   for each field before it";
                    self.refuse(element, message);
                }
                _ => placed.push((index, element)),
            }
        }
        placed
    }

    fn bind_tuple(&mut self, tuple: &syn::PatTuple, scrutinee: &Scrutinee) {
        let types = if let Ty::Tuple(types) = scrutinee.ty.peeled() {
            Some(types)
        } else {
            None
        };
        // Without the length, the fields after `..` are counted from the end.
        let rest = tuple.elems.iter().position(|it| matches!(it, Pat::Rest(_)));
        let counted = rest.filter(|_| types.is_none()).unwrap_or(usize::MAX);
        let elements: Vec<_> = tuple.elems.iter().collect();
        let (from_start, from_end) = elements.split_at(counted.min(elements.len()));
        for (index, element) in self.positions(from_start, types.map(Vec::len), scrutinee) {
            let ty = in_mode(
                &scrutinee.ty,
                types
                    .and_then(|types| types.get(index).cloned())
                    .unwrap_or(Ty::Unknown),
            );
            let part = match &scrutinee.shadow {
                Found::Operand(operand) if index < operand.parts.len() => {
                    let part = operand.parts[index].clone();
                    self.scrutinee_of(Operand {
                        ty: if ty == Ty::Unknown {
                            part.ty.clone()
                        } else {
                            ty
                        },
                        ..part
                    })
                }
                _ => self.part(
                    scrutinee,
                    Step::Field(
                        Literal::u64_unsuffixed(0),
                        Literal::u64_unsuffixed(index as u64),
                    ),
                    ty,
                ),
            };
            self.bind(element, &part);
        }
        for (index, element) in from_end.iter().enumerate().skip(1) {
            let later = Literal::u64_unsuffixed((from_end.len() - 1 - index) as u64);
            let part = self.part(scrutinee, Step::Field(names::key(".."), later), Ty::Unknown);
            self.bind(element, &part);
        }
    }

    fn bind_slice(&mut self, slice: &syn::PatSlice, scrutinee: &Scrutinee) {
        let is_rest = |element: &Pat| match element {
            Pat::Ident(binding) => binding
                .subpat
                .as_ref()
                .is_some_and(|inner| matches!(*inner.1, Pat::Rest(_))),
            other => matches!(other, Pat::Rest(_)),
        };
        let (len, rest) = (slice.elems.len(), slice.elems.iter().position(is_rest));
        let element_type = scrutinee.ty.element().cloned().unwrap_or(Ty::Unknown);
        for (index, element) in slice.elems.iter().enumerate() {
            let (step, ty) = match rest {
                Some(rest) if index == rest => {
                    let ty = if matches!(scrutinee.ty.peeled(), Ty::Slice(_)) {
                        scrutinee.ty.peeled().clone()
                    } else {
                        Ty::Unknown
                    };
                    (
                        Step::Rest {
                            before: rest,
                            after: len - rest - 1,
                        },
                        ty,
                    )
                }
                Some(rest) if index > rest => (Step::FromEnd(len - index), element_type.clone()),
                _ => (Step::FromStart(index), element_type.clone()),
            };
            let part = self.part(scrutinee, step, in_mode(&scrutinee.ty, ty));
            self.bind(element, &part);
        }
    }

    fn bind_variable(&mut self, binding: &syn::PatIdent, scrutinee: &Scrutinee) {
        let (name, span) = (&binding.ident, binding.ident.span());
        let (ty, end, access) = match (binding.by_ref.is_some(), binding.mutability.is_some()) {
            (true, true) => (
                scrutinee.ty.clone().unique(),
                End::Borrow,
                Mutability::Immutable,
            ),
            (true, false) => (
                scrutinee.ty.clone().shared(),
                End::Read,
                Mutability::Immutable,
            ),
            (false, true) => (scrutinee.ty.clone(), End::Read, Mutability::Mutable),
            (false, false) => (scrutinee.ty.clone(), End::Bind, Mutability::Immutable),
        };
        let operand = Operand::constant(name.to_token_stream(), ty.clone(), span);
        let operand = match &scrutinee.shadow {
            Found::Nowhere => operand,
            Found::Operand(whole) => Operand {
                ty,
                span,
                ..(**whole).clone()
            },
            Found::Path(path) => {
                let shadow = self.bound_shadow(binding, path.clone(), end, ty);
                let surely_active = scrutinee.surely_active;
                self.with_shadow(
                    Operand {
                        surely_active,
                        ..operand
                    },
                    shadow,
                )
            }
        };
        let operand = match self.context.refutability {
            Refutability::Refutable if self.is_active(&operand) => {
                self.unless_constant(binding, operand)
            }
            _ => operand,
        };
        let site = self.item_site(operand.value);
        let id = self.declare(name, access, operand);
        if let (Some(ItemSite::Element(element)), Mutability::Immutable) = (site, access) {
            self.variables[id].storage = element;
        }
    }

    /// Binds the item of a loop, which may borrow `lenders`.
    pub fn bind_item(&mut self, pattern: &Pat, item: Operand, site: Key, lenders: &[VariableId]) {
        let first = self.variables.next_id();
        self.bind_operand(pattern, item);
        self.lend(first, site, lenders);
    }
}
