//! `=`, `+=` and their relatives.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::{BinOp, Expr};

use super::operator::{on_floats, trait_name};
use crate::lower::Lowerer;
use crate::lower::state::facts::Key;
use crate::lower::state::operand::{Expect, Operand};

use super::place::Place;
use crate::ir::{
    Access, Arithmetic, End, Extent, Input, Kind, Op, Repr, Root, Step, Ty, ValueId, VariableId,
};
use crate::lower::state::variables::Storage;
use crate::lower::syntax::{as_name, bare, span_of};

impl Lowerer<'_> {
    pub fn assign(&mut self, assign: &syn::ExprAssign) -> Operand {
        let span = assign.eq_token.span;
        let site = Key::of_site(span);
        self.enter_site(site);
        let left = bare(&assign.left);
        self.note_needs_mut(left);
        self.assume_sized(left);
        let expect = (self.expect_built(&assign.right, |this| this.type_of(left)))
            .unwrap_or_else(|| Expect::of(self.type_of(left)).if_primitive());
        let lenders = self.lenders(&assign.right);
        let right = self.expr(&assign.right, &expect);
        self.activate_borrowed_by(&assign.right, &right, site);
        self.assign_to(left, right);
        if let Some(id) = self
            .root_variable(left)
            .filter(|&id| self.variables[id].ty.may_hold_unique())
        {
            self.variables[id]
                .lenders
                .extend(lenders.into_iter().map(|lender| (site, lender)));
        }
        Operand::unit(span)
    }

    pub fn assign_to(&mut self, left: &Expr, right: Operand) {
        let span = span_of(left);
        if matches!(
            left,
            Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_) | Expr::Infer(_)
        ) {
            return self.destructure(left, right);
        }
        if let Some((name, id)) = as_name(left).and_then(|name| Some((name, self.resolve(name)?))) {
            let tokens = &right.tokens;
            self.builder.plain(quote!(#name = #tokens;), span);
            return self.overwrite(id, &right.moved_to(name.to_token_stream()));
        }
        let right = self.protect_assigned(right, left);
        let place = self.written_place(left, &right);
        self.write(&place, right);
    }

    /// Updates the shadow of a variable that the user's code has just assigned.
    fn overwrite(&mut self, id: VariableId, value: &Operand) {
        if self.is_active(value) {
            self.facts.learn(
                self.variables[id].key,
                crate::lower::state::facts::Fact::Written,
            );
            self.activate(id);
        }
        self.note_change(id, Extent::Anything);
        let variable = self.variables[id].clone();
        let input = self.input(value);
        if let (Storage::Assigned(shadow) | Storage::Slot(shadow), true) =
            (variable.storage, variable.is_deferred)
        {
            self.settle(shadow, input, value);
        }
        if !variable.active {
            if input != Input::Inert {
                self.builder
                    .effect(Op::AssertConstant(input), TokenStream::new(), value.span);
            }
            return;
        }

        match (variable.storage, input.value()) {
            (Storage::Assigned(sum), Some(new)) if let Some(step) = self.as_step(sum, new) => {
                (self.builder).assign(step, sum, value.tokens.clone(), value.span);
            }
            _ => self.store(variable.storage, input, value.span),
        }
    }

    /// `sum = sum + term` as `sum += term`, which the loop passes know for a sum.
    fn as_step(&self, sum: ValueId, new: ValueId) -> Option<Op> {
        let graph = &self.builder.graph;
        let is_current = |read: ValueId| {
            let Kind::Defined(id) = graph.values[read].kind else {
                return false;
            };
            let mut since = graph.instructions.iter().skip(id.0 as usize);
            matches!(graph.instructions[id].op, Op::Read { source, .. } if source == Some(sum))
                && graph.blocks[graph.values[read].block].level == self.builder.level
                && since.all(|(_, later)| later.result != Some(sum))
        };
        let Op::Arithmetic(sign, ref operands) = graph.definition(new)?.op else {
            return None;
        };
        let term = match (sign, &operands[..]) {
            _ if self.builder.level.is_none() || graph.values[sum].repr != Repr::Number => None,
            (Arithmetic::Add | Arithmetic::Sub, &[old, term]) if is_current(old) => Some(term),
            (Arithmetic::Add, &[term, old]) if is_current(old) => Some(term),
            _ => None,
        };
        Some(Op::Accumulate(sign, term?))
    }

    /// `(a, b) = value` is `let (t, u) = value; a = t; b = u;`.
    fn destructure(&mut self, left: &Expr, right: Operand) {
        let mut targets = Vec::new();
        let pattern = self.as_pattern(left, &mut targets);
        let Ok(pattern) = syn::parse::Parser::parse2(syn::Pat::parse_single, pattern) else {
            self.refuse(
                left,
                "cannot differentiate this assignment; assign to each place in turn",
            );
            return;
        };
        self.bind_operand(&pattern, right);
        for (target, name) in targets {
            let value = self.keep(syn::parse_quote!(#name));
            let value = self.expr(&value, &Expect::any());
            self.assign_to(bare(target), value);
        }
    }

    fn as_pattern<'e>(
        &mut self,
        left: &'e Expr,
        targets: &mut Vec<(&'e Expr, Ident)>,
    ) -> TokenStream {
        let mut all = |exprs: &mut dyn Iterator<Item = &'e Expr>| {
            exprs
                .map(|expr| self.as_pattern(expr, targets))
                .collect::<Vec<_>>()
        };
        match bare(left) {
            Expr::Tuple(tuple) => {
                let parts = all(&mut tuple.elems.iter());
                quote!((#(#parts,)*))
            }
            Expr::Array(array) => {
                let parts = all(&mut array.elems.iter());
                quote!([#(#parts),*])
            }
            Expr::Call(call) => {
                let (path, parts) = (&call.func, all(&mut call.args.iter()));
                quote!(#path(#(#parts),*))
            }
            Expr::Struct(record) => {
                let (path, rest, members) = (
                    &record.path,
                    record.dot2_token,
                    record.fields.iter().map(|field| &field.member),
                );
                let parts = all(&mut record.fields.iter().map(|field| &field.expr));
                quote!(#path { #(#members: #parts,)* #rest })
            }
            ignored @ (Expr::Infer(_) | Expr::Range(_)) => ignored.to_token_stream(),
            place => {
                let name = self.temporary(span_of(place));
                targets.push((place, name.clone()));
                name.into_token_stream()
            }
        }
    }

    fn written_place(&mut self, left: &Expr, value: &Operand) -> Place {
        if self.is_active(value) {
            self.changed_through(left)
                .into_iter()
                .for_each(|id| self.activate_through(id));
        }
        self.assume_sized(left);
        let purpose = self.purpose_of_write(left);
        let mut place = self.place(left, purpose);
        place.field = self.field_by_value(left);
        let extent = if place.element.is_some() {
            Extent::Element
        } else {
            Extent::Anything
        };
        self.note_lent(left, extent);
        place
    }

    fn write(&mut self, place: &Place, mut value: Operand) {
        let target = &place.tokens;
        if place.access.is_some() && place.element.is_some() {
            let source = self.float(&mut value);
            let tokens = &value.tokens;
            self.builder.plain(quote!(#target = #tokens;), place.span);
            return self.store_float(place, None, source);
        }
        let (input, tokens) = (self.input(&value), &value.tokens);
        self.builder.plain(quote!(#target = #tokens;), place.span);
        self.write_shadow(place, input, value.span);
    }

    fn write_shadow(&mut self, place: &Place, input: Input, span: proc_macro2::Span) {
        match (&place.access, input) {
            (Some(access), _)
                if let (Some(whole), Some(keys)) = (access.held(), place.field.clone()) =>
            {
                let name = &self.variables[place.variable.expect("it is a variable's field")].name;
                let fill = Op::Fill(keys.0, keys.1, input);
                self.builder
                    .assign(fill, whole, name.to_token_stream(), span);
            }
            (
                Some(Access {
                    root: Root::Slot(slot),
                    steps,
                }),
                _,
            ) if steps.is_empty() => self.store(Storage::Slot(*slot), input, span),
            (Some(access), _) => drop(self.builder.effect(
                Op::Write(access.clone(), input),
                TokenStream::new(),
                span,
            )),
            (None, Input::Value(_)) => drop(self.builder.effect(
                Op::AssertConstant(input),
                TokenStream::new(),
                span,
            )),
            (None, _) => {}
        }
    }

    /// The value of an operand that must be a float.
    fn float(&mut self, operand: &mut Operand) -> ValueId {
        if !operand.ty.is_float() {
            operand.ty = self.by_use(Ty::Float(crate::ir::Width::Open));
        }
        self.primitive(operand)
    }

    pub fn compound_assignment(&mut self, binary: &syn::ExprBinary) -> Operand {
        let (left, op, span) = (bare(&binary.left), binary.op, binary.op.span());
        self.enter_site(Key::of_site(span));
        self.note_needs_mut(left);
        self.assume_sized(left);
        let ty = self.type_of(left);
        let is_shift = matches!(op, BinOp::ShlAssign(_) | BinOp::ShrAssign(_));
        let expect = if is_shift {
            Expect::any()
        } else {
            Expect::of(ty.clone()).if_primitive()
        };
        let early = self.early_subscripts(binary);
        let right = self.consumed(&binary.right, &expect);
        let right = if early.is_some() {
            self.hold(right, &expect)
        } else {
            self.protect_assigned(right, left)
        };
        match as_name(left).and_then(|name| Some((name, self.resolve(name)?))) {
            Some((name, id)) => self.update_variable(id, name, binary, right),
            None => {
                let late = early
                    .as_ref()
                    .map(|early| self.late_subscripts(binary, early));
                let late = late.map(|left| self.keep(left));
                let place = self.written_place(late.as_deref().unwrap_or(left), &right);
                if let Some(early) = &early {
                    self.settle_order(early, &place, &right);
                }
                self.update_place(&place, op, right);
            }
        }
        Operand::unit(span)
    }

    fn update_variable(
        &mut self,
        id: VariableId,
        name: &Ident,
        binary: &syn::ExprBinary,
        mut right: Operand,
    ) {
        let (op, span) = (binary.op, binary.op.span());
        if self.is_active(&right) {
            // A view is written through, and a float has nothing to lend.
            self.activate_through(id);
        }
        let variable = self.variables[id].clone();
        let sign = sign(op);
        self.note_change(
            id,
            if sign.is_some() && variable.ty.is_primitive() {
                Extent::Step
            } else {
                Extent::Anything
            },
        );
        let number = match variable.storage {
            Storage::Assigned(value) if self.builder.graph.values[value].repr == Repr::Number => {
                Some(value)
            }
            _ => None,
        };
        if let (Some(target), Some(sign), true) = (number, sign, variable.active) {
            let source = self.float(&mut right);
            let tokens = &right.tokens;
            self.builder.plain(quote!(#name #op #tokens;), span);
            self.builder.assign(
                Op::Accumulate(sign, source),
                target,
                name.to_token_stream(),
                span,
            );
        } else if !variable.active && !self.is_active(&right) {
            let (tokens, counts) = (
                &right.tokens,
                sign == Some(Arithmetic::Add) && right.tokens.to_string() == "1",
            );
            let kind = if counts && variable.ty == Ty::Int {
                Op::Increment(id)
            } else {
                Op::Plain
            };
            self.builder.effect(kind, quote!(#name #op #tokens;), span);
        } else {
            let old = self.read_variable(id, name, &Ty::Unknown);
            let new = self.updated(name.to_token_stream(), old, op, right);
            self.overwrite(id, &new);
        }
    }

    fn update_place(&mut self, place: &Place, op: BinOp, mut right: Operand) {
        let (target, span) = (&place.tokens, op.span());
        if place.access.is_none() {
            let (input, tokens) = (self.input(&right), &right.tokens);
            self.builder.plain(quote!(#target #op #tokens;), span);
            return self.write_shadow(place, input, right.span);
        }
        if place.element.is_none() {
            // The update reads through `IndexMut`, which need not agree with `Index`.
            let mut steps = place.access.iter().flat_map(|access| &access.steps);
            let target =
                match steps.any(|step| matches!(step, Step::Subscript { known: false, .. })) {
                    true => &quote!((*&mut #target)),
                    false => target,
                };
            let slot = self.slot_to_update(place);
            let value = match slot {
                Some(slot) => Some(self.shadow(Op::Load(slot), place.ty.clone(), place.span)),
                None => self.access(place, End::Read),
            };
            let old = Operand {
                value,
                surely_active: place.surely_active,
                ..Operand::constant(target.clone(), place.ty.clone(), span)
            };
            let old = self.known_as(old, &place.ty);
            let new = self.updated(target.clone(), old, op, right);
            let input = self.input(&new);
            return match slot {
                Some(slot) => self.store(Storage::Slot(slot), input, span),
                None => self.write_shadow(place, input, span),
            };
        }
        let source = self.float(&mut right);
        if let Some(sign) = sign(op) {
            let tokens = &right.tokens;
            self.builder.plain(quote!(#target #op #tokens;), span);
            return self.store_float(place, Some(sign), source);
        }
        let old = self.read(place.clone(), &Expect::any());
        let mut new = self.updated(target.clone(), old, op, right);
        let source = self.float(&mut new);
        self.store_float(place, None, source);
    }

    /// Finds a place in the arena once, so that its update saves one address and not two.
    fn slot_to_update(&mut self, place: &Place) -> Option<ValueId> {
        let access = place.access.clone()?;
        let is_plain_path = !access.steps.is_empty() && !access.may_call();
        (is_plain_path && place.field.is_none() && !self.is_speculating()).then(|| {
            let (op, kept) = (
                Op::Access(access, End::Slot),
                (Repr::Slot, place.ty.clone()),
            );
            (self.builder).define(op, kept, TokenStream::new(), TokenStream::new(), place.span)
        })
    }

    /// Runs the user's `target op= right`, and returns what the target then holds.
    fn updated(
        &mut self,
        target: TokenStream,
        mut old: Operand,
        op: BinOp,
        mut right: Operand,
    ) -> Operand {
        let span = op.span();
        self.suppose_beside(&mut right, &old.ty);
        if let Some(repr) = self.float_repr(&[&old, &right]) {
            let operation = on_floats(op, [&mut old, &mut right].map(|it| self.primitive(it)));
            let (ty, tokens) = (old.ty.peeled().merge(right.ty.peeled()), &right.tokens);
            self.builder.plain(quote!(#target #op #tokens;), span);
            return self.found(operation, repr, Operand::constant(target, ty, span));
        }
        if !self.is_active(&old) && !self.is_active(&right) {
            let tokens = &right.tokens;
            self.builder.plain(quote!(#target #op #tokens;), span);
            return Operand::constant(target, old.ty, span);
        }
        // The right side may read the target, which the rule borrows.
        let right = if right.reads.is_empty() {
            right
        } else {
            self.hold(right, &Expect::any())
        };
        let operands = [
            (quote!(&mut #target), self.input(&old)),
            (right.tokens.clone(), self.argument_input(&right)),
        ];
        let operator = format_ident!("{}Assign", trait_name(op), span = span);
        let new = self.traced(
            Op::Operate { operator, operands },
            Ty::Unknown,
            &Expect::any(),
            span,
        );
        Operand {
            tokens: target,
            ty: old.ty,
            ..new
        }
    }
}

fn sign(op: BinOp) -> Option<Arithmetic> {
    match op {
        BinOp::AddAssign(_) => Some(Arithmetic::Add),
        BinOp::SubAssign(_) => Some(Arithmetic::Sub),
        _ => None,
    }
}
