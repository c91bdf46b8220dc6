//! Tuples, arrays, struct literals and constructors.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Member};

use crate::ir::{Access, Input, Kind, Op, Repr, Root, Step, Ty, ValueId, Variant};
use crate::lower::Lowerer;
use crate::lower::state::Destination;
use crate::lower::state::facts::Key;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::syntax::{bare, last_segment, qualifier, span_of};
use crate::names;

fn position(index: usize) -> Literal {
    Literal::u64_unsuffixed(index as u64)
}

impl Lowerer<'_> {
    pub fn tuple(&mut self, tuple: &syn::ExprTuple, expect: &Expect) -> Operand {
        let part = |(index, value): (usize, _)| match &expect.ty {
            Ty::Tuple(types) if let Some(ty) = types.get(index) => (self
                .expect_built(value, |_| ty.clone()))
            .unwrap_or_else(|| Expect::of(ty.clone()).if_primitive()),
            _ => Expect::any(),
        };
        let expects = Vec::from_iter(tuple.elems.iter().enumerate().map(part));
        let parts = self.operands(&Vec::from_iter(&tuple.elems), |index| {
            expects[index].clone()
        });
        Operand::tuple(parts, tuple.paren_token.span.open())
    }

    fn elements(&mut self, whole: &Expr, exprs: &[&Expr], expect: &Expect) -> (Vec<Operand>, Ty) {
        let known = self
            .type_of(whole)
            .element()
            .cloned()
            .unwrap_or(Ty::Unknown);
        let known = expect
            .ty
            .element()
            .filter(|ty| **ty != Ty::Unknown)
            .cloned()
            .unwrap_or(known);
        let site = exprs.first().map(|first| Key::of_site(span_of(first)));
        site.inspect(|&site| self.enter_site(site));
        let mut elements = self.operands(exprs, |_| Expect::of(known.clone()).if_primitive());
        // All have one kind of shadow, so a `&mut` to a constant cannot stay one.
        if let Some(site) = site
            && elements
                .iter()
                .any(|it| self.is_active(it) && matches!(it.ty, Ty::Unique(_)))
        {
            self.activate_from(site, &self.lenders(whole));
        }
        // Beside a differentiated closure, one that captures nothing active is called the same way.
        for (element, expr) in elements.iter_mut().zip(exprs) {
            if !self.is_active(element)
                && let Some(boxed) = self.boxed_closure(expr)
            {
                *element = boxed;
            }
            if expect.is_open() {
                let tokens = &element.tokens;
                (element.tokens, element.ty) = (quote!((#tokens as _)), Ty::Unknown);
            }
        }
        let found = elements
            .iter()
            .map(|element| element.ty.clone())
            .reduce(|a, b| a.merge(&b));
        let ty = found
            .filter(|ty| known == Ty::Unknown && !matches!(ty, Ty::Scaled | Ty::Shifted))
            .unwrap_or(known);
        (elements, ty)
    }

    /// Builds the user's value, and if a part is active, a blank shadow for it.
    fn blank(
        &mut self,
        tokens: TokenStream,
        ty: Ty,
        parts: &[Operand],
        blank: Op,
        expect: &Expect,
        span: Span,
    ) -> (Operand, Option<ValueId>) {
        let mut operand = self.hold(Operand::constant(tokens, ty.clone(), span), expect);
        if !parts.iter().any(|part| self.is_active(part)) {
            return (operand, None);
        }
        let shadow = self.builder.value(Repr::Shadow, ty, Kind::Assigned, span);
        let written = expect.written.as_ref().and_then(self.source.shadow_of);
        let (len, mixed) = (
            parts.len(),
            parts.first().filter(|first| first.may_be_mixed()),
        );
        let (anchor, mixed) = match (&operand.ty, written, mixed) {
            (Ty::Unknown, ..) | (_, None, None) => (Op::Settle(Input::Inert), None),
            (_, Some(written), _) => (Op::Declare(written), None),
            (Ty::Array(_), ..) => (Op::Declare(quote!([_; #len])), mixed),
            _ => (Op::Declare(quote!(__rt::Seq<_>)), mixed),
        };
        let tokens = &operand.tokens;
        self.builder.assign(anchor, shadow, tokens.clone(), span);
        self.builder.assign(blank, shadow, TokenStream::new(), span);
        if let Some(first) = mixed {
            self.holds_like(shadow, &first.clone().moved_to(quote!(#tokens[0])));
        }
        operand.value = Some(shadow);
        operand.surely_active = parts.iter().any(|part| part.surely_active);
        (operand, Some(shadow))
    }

    fn fill(&mut self, whole: &Operand, keys: (Literal, Literal), part: &Operand) {
        let (input, Some(shadow)) = (self.input(part), whole.value) else {
            return;
        };
        let whole = match self.context.destination {
            Destination::Error => quote!(__rt::InError),
            _ => whole.tokens.clone(),
        };
        self.builder
            .assign(Op::Fill(keys.0, keys.1, input), shadow, whole, part.span);
    }

    pub fn array(&mut self, expr: &Expr, array: &syn::ExprArray, expect: &Expect) -> Operand {
        let (elements, ty) = self.elements(expr, &array.elems.iter().collect::<Vec<_>>(), expect);
        let (tokens, span) = (
            elements.iter().map(|element| &element.tokens),
            array.bracket_token.span.open(),
        );
        let (operand, shadow) = self.blank(
            quote!([#(#tokens),*]),
            Ty::Array(Box::new(ty)),
            &elements,
            Op::Blank(None),
            expect,
            span,
        );
        for (index, element) in elements.iter().enumerate() {
            if shadow.is_some() && self.is_active(element) {
                self.fill(&operand, (names::key("[]"), position(index)), element);
            }
        }
        operand
    }

    /// `vec![a, b]`, whose contents are given as an array.
    pub fn vec_of(
        &mut self,
        expr: &Expr,
        array: &syn::ExprArray,
        expect: &Expect,
        span: Span,
    ) -> Operand {
        let (elements, ty) = self.elements(expr, &array.elems.iter().collect::<Vec<_>>(), expect);
        let tokens = elements.iter().map(|element| &element.tokens);
        let blank = Op::Blank(Some(elements.len()));
        let (operand, shadow) = self.blank(
            quote!(::std::vec![#(#tokens),*]),
            Ty::Vec(Box::new(ty)),
            &elements,
            blank,
            expect,
            span,
        );
        for (index, element) in elements.iter().enumerate() {
            if let (Some(shadow), input @ Input::Value(_)) = (shadow, self.input(element)) {
                let access = Access {
                    root: Root::Held(Input::Value(shadow)),
                    steps: vec![Step::FromStart(index)],
                };
                self.builder
                    .effect(Op::Write(access, input), TokenStream::new(), element.span);
            }
        }
        operand
    }

    pub fn repeat(&mut self, expr: &Expr, repeat: &syn::ExprRepeat, expect: &Expect) -> Operand {
        let (element, len, span) = (&repeat.expr, &repeat.len, repeat.bracket_token.span.open());
        let runtime = names::runtime(Span::call_site().located_at(span));
        let call = self.keep(syn::parse_quote_spanned!(span=> #runtime::repeat_array(#element)));
        let operand = self.expr(&call, &Expect::any());
        let sized = Expect {
            ty: Ty::Unknown,
            written: Some(syn::parse_quote!([_; #len])),
        };
        let ty = if expect.ty.element().is_some() {
            expect.ty.clone()
        } else {
            self.type_of(expr)
        };
        Operand {
            ty,
            ..self.hold(operand, &sized)
        }
    }

    /// `vec![element; len]`
    pub fn vec_repeating(&mut self, expr: &Expr, repeat: &syn::ExprRepeat, span: Span) -> Operand {
        let (element, len, ty) = (&repeat.expr, &repeat.len, self.type_of(expr));
        if !self.must_take_apart(element) {
            let element = match bare(element) {
                Expr::Lit(_) => element.to_token_stream(),
                _ => {
                    let value = self.expr(element, &Expect::any());
                    self.protect(value, [&**len]).tokens
                }
            };
            let len = self.expr(len, &Expect::of(Ty::Int)).tokens;
            let ty = Ty::Vec(Box::new(ty.element().cloned().unwrap_or(Ty::Unknown)));
            return self.hold_with_temporaries(
                Operand::constant(quote_spanned!(span=> ::std::vec![#element; #len]), ty, span),
                &Expect::any(),
            );
        }
        let call =
            self.keep(syn::parse_quote_spanned!(span=> ::std::vec::from_elem(#element, #len)));
        let operand = self.expr(&call, &Expect::any());
        Operand {
            ty: Ty::Vec(Box::new(ty.element().cloned().unwrap_or(Ty::Unknown))),
            ..operand
        }
    }

    pub fn struct_literal(&mut self, literal: &syn::ExprStruct, expect: &Expect) -> Operand {
        let exprs: Vec<&Expr> = literal
            .fields
            .iter()
            .map(|field| &field.expr)
            .chain(literal.rest.as_deref())
            .collect();
        let lower = |(index, &expr): (usize, &&Expr)| {
            let field = literal.fields.iter().nth(index);
            let expect = field.and_then(|it| self.expect_of_field(&literal.path, &it.member, expr));
            let operand = self.expr(
                expr,
                &expect.unwrap_or_else(|| Expect::of_typed_place(expr)),
            );
            self.protect_argument(expr, operand, &exprs[index + 1..])
        };
        let parts: Vec<_> = exprs.iter().enumerate().map(lower).collect();
        let (fields, rest) = parts.split_at(literal.fields.len());
        let (path, span) = (&literal.path, last_segment(&literal.path).span());
        let (members, values) = (
            literal.fields.iter().map(|field| &field.member),
            fields.iter().map(|field| &field.tokens),
        );
        let base = rest.iter().map(|rest| &rest.tokens);
        let start = rest
            .first()
            .map_or(Op::Blank(None), |rest| Op::Convert(self.input(rest)));
        let tokens = quote!(#path { #(#members: #values,)* #(..#base)* });
        let (operand, shadow) = self.blank(tokens, Ty::Unknown, &parts, start, expect, span);
        if shadow.is_some() {
            self.refuse_renamed_variant(path);
        }
        for (field, part) in literal.fields.iter().zip(fields) {
            if shadow.is_some() && (self.is_active(part) || !rest.is_empty()) {
                self.fill(
                    &operand,
                    (
                        names::key(&last_segment(path).to_string()),
                        names::member_key(&field.member),
                    ),
                    part,
                );
            }
        }
        self.of_struct(operand, &literal.path)
    }

    fn expect_of_field(&mut self, of: &syn::Path, member: &Member, value: &Expr) -> Option<Expect> {
        let name = of.get_ident()?;
        self.expect_built(value, |this| {
            this.declared_field(&this.declared_as(name), member)
        })
        .filter(|expect| !expect.ty.has_unknown_part())
    }

    /// A literal that a variable takes is active as a whole, and so is whatever it borrows mutably.
    pub fn activate_borrowed_by(&mut self, literal: &Expr, value: &Operand, site: Key) {
        let has_shadow = |field: &&syn::FieldValue| {
            matches!(self.declared_field(&value.ty, &field.member), Ty::Unique(_))
        };
        let lenders = match bare(literal) {
            _ if !self.is_active(value) => return,
            Expr::Tuple(_) => self.lenders(literal),
            Expr::Struct(record) => {
                let fields = record.fields.iter().filter(has_shadow);
                fields.flat_map(|field| self.lenders(&field.expr)).collect()
            }
            _ => return,
        };
        self.activate_from(site, &lenders);
    }

    /// Gives a struct that has just been built by `path` its type.
    fn of_struct(&self, operand: Operand, path: &syn::Path) -> Operand {
        match path.get_ident().map(|name| self.declared_as(name)) {
            Some(ty @ Ty::Struct(_)) => Operand { ty, ..operand },
            _ => operand,
        }
    }

    /// A call of a tuple struct or a variant.
    pub fn construct(
        &mut self,
        path: &syn::ExprPath,
        call: &syn::ExprCall,
        expect: &Expect,
    ) -> Operand {
        let (name, span) = (last_segment(&path.path).to_string(), call.func.span());
        let payload = match (&expect.ty, name.as_str()) {
            (Ty::Option(payload), "Some") => Expect::of((**payload).clone()).if_primitive(),
            _ => Expect::any(),
        };
        let arguments: Vec<_> = call.args.iter().collect();
        let destination = if name == "Err" {
            Destination::Error
        } else {
            Destination::Computation
        };
        let expect_field = |(index, value)| {
            let declared = self.expect_of_field(&path.path, &Member::from(index), value);
            declared.unwrap_or_else(|| payload.clone())
        };
        let expects = Vec::from_iter(call.args.iter().enumerate().map(expect_field));
        let parts = self.towards(destination, |this| {
            this.operands(&arguments, |index| expects[index].clone())
        });
        if parts.iter().any(|part| self.is_active(part)) {
            self.refuse_renamed_variant(&path.path);
        }
        let values = parts.iter().map(|part| &part.tokens);
        let tokens = quote!(#path(#(#values),*));
        let is_standard = qualifier(&path.path).is_none_or(|of| of == "Option" || of == "Result");
        if let ([part], "Some" | "Ok" | "Err", true) = (&parts[..], name.as_str(), is_standard) {
            let variant = if name == "Err" {
                Variant::Failure
            } else {
                Variant::Success
            };
            let ty = if name == "Some" {
                Ty::Option(Box::new(part.ty.clone()))
            } else {
                Ty::Unknown
            };
            let input = self.input(part);
            let value = input
                .value()
                .map(|_| self.shadow(Op::Wrap(variant, input), ty.clone(), span));
            return Operand {
                tokens,
                ty,
                value,
                parts: Vec::new(),
                lasting: None,
                has_open_error: name == "Ok",
                ..part.clone()
            };
        }
        let (operand, shadow) =
            self.blank(tokens, Ty::Unknown, &parts, Op::Blank(None), expect, span);
        if shadow.is_some() {
            // A function whose name starts with a capital is no pattern, and must not pass for one.
            let tokens = &operand.tokens;
            self.check_only(&quote_spanned!(span=> if let #path(..) = #tokens {}), span);
        }
        for (index, part) in parts.iter().enumerate() {
            if shadow.is_some() && self.is_active(part) {
                self.fill(&operand, (names::key(&name), position(index)), part);
            }
        }
        self.of_struct(operand, &path.path)
    }
}
