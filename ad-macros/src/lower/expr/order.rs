//! Keeps Rust's order of evaluation.
//!
//! An operand that is a place is only named, and is read where it is used, after the operands to
//! its right. That is wrong if one of those changes it, as in `f(clock.t, clock.tick())`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprBinary};

use super::place::Place;
use super::tenure::Tenure;
use crate::ir::{Ty, VariableId};
use crate::lower::Lowerer;
use crate::lower::call::arguments::as_closure;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::state::variables::Mutability;
use crate::lower::syntax::{self, as_name, bare, span_of};
use crate::names;

/// The subscripts of a `+=`, each with the local that has its value if it ran before the right
/// side.
pub struct EarlySubscripts {
    /// Names the type that says which side runs first.
    order: Ident,
    values: Vec<Option<Ident>>,
    /// The variables without `mut` through which one side may disturb the other, if it has no other
    /// way. If they are `Copy` they hold no `&mut`, and the order does not matter.
    suspects: Vec<Ident>,
}

/// What confirms that the operands after a place have left it alone.
pub struct Watch {
    check: TokenStream,
    span: Span,
}

fn runtime_at(span: Span) -> TokenStream {
    names::runtime(Span::call_site().located_at(span))
}

/// The subscripts of a place, from its root outwards, and that root.
pub fn subscripts(place: &mut Expr) -> (Vec<&mut Expr>, &mut Expr) {
    match place {
        Expr::Index(index) => {
            let (mut found, root) = subscripts(&mut index.expr);
            found.push(&mut index.index);
            (found, root)
        }
        _ if syntax::place_base(place).is_none() => (Vec::new(), place),
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, .. })
        | Expr::Paren(syn::ExprParen { expr: inner, .. })
        | Expr::Group(syn::ExprGroup { expr: inner, .. }) => subscripts(inner),
        _ => unreachable!("no other place has a base"),
    }
}

impl Lowerer<'_> {
    pub fn any_changes<'e>(
        &self,
        later: impl IntoIterator<Item = &'e Expr>,
        read: &[VariableId],
    ) -> bool {
        let changes = |expr| self.changed_by(expr).iter().any(|id| read.contains(id));
        !read.is_empty() && later.into_iter().any(changes)
    }

    /// Whether one of the two may change a variable that the other names.
    pub fn disturb_each_other(&self, first: &Expr, second: &Expr) -> bool {
        self.any_changes([first], &self.mentioned(second))
            || self.any_changes([second], &self.mentioned(first))
    }

    /// Holds `operand` if one of the expressions evaluated after it may change what it reads.
    pub fn protect<'e>(
        &mut self,
        operand: Operand,
        later: impl IntoIterator<Item = &'e Expr> + Clone,
    ) -> Operand {
        // Nothing but an assignment can change a `&mut` that has been reborrowed.
        let is_reborrowed =
            matches!(operand.ty, Ty::Unique(_)) && !later.clone().into_iter().any(syntax::assigns);
        if !is_reborrowed && self.any_changes(later, &operand.reads) {
            return self.hold(operand, &Expect::any());
        }
        operand
    }

    /// The same for what is assigned to `left`, whose `DerefMut` would borrow the whole variable.
    pub fn protect_assigned(&mut self, right: Operand, left: &Expr) -> Operand {
        let mut steps = std::iter::successors(Some(left), |it| syntax::place_base(it));
        if right.ty.is_primitive() && steps.any(|step| self.is_in_target(syntax::bare(step))) {
            return self.hold(right, &Expect::any());
        }
        self.protect(right, [left])
    }

    /// The same for the argument `expr`, which a `let` would move if it is a `&mut`. Only a place
    /// that is `Copy` can be both passed and then changed, so only that is copied.
    pub fn protect_argument(&mut self, expr: &Expr, operand: Operand, later: &[&Expr]) -> Operand {
        let later = later
            .iter()
            .copied()
            .filter(|later| as_closure(later).is_none());
        if !self.any_changes(later.clone(), &operand.reads) {
            return operand;
        }
        let assigns = later.clone().any(syntax::assigns);
        if assigns || !syntax::is_place(expr) || !operand.ty.may_hold_unique() {
            return self.hold(operand, &Expect::any());
        }
        self.copied_if_copy(operand)
    }

    /// An argument that is part of the `receiver`, as in `v.insert(0, v[1])`. Rust lets it be read
    /// after an implicit `&mut` of the receiver, but not after one that is spelled out.
    pub fn free_of_receiver(&mut self, expr: &Expr, operand: Operand, receiver: &Expr) -> Operand {
        let text = |place: &Expr| syntax::bare(place).to_token_stream().to_string();
        let mut wholes =
            std::iter::successors(syntax::place_base(expr), |it| syntax::place_base(it));
        let is_part = !operand.ty.is_primitive()
            && self.is_declared_mutable(receiver)
            && wholes.any(|whole| text(whole) == text(receiver));
        if is_part {
            self.copied_if_copy(operand)
        } else {
            operand
        }
    }

    fn copied_if_copy(&mut self, operand: Operand) -> Operand {
        let (copy, place) = (self.early_copy(&operand), &operand.tokens);
        let tokens = quote! {
            (if #copy.is_copy() { #copy.get() } else { #copy.enter_place(); #place })
        };
        Operand {
            tokens,
            reads: Vec::new(),
            ..operand
        }
    }

    /// The same for the left side of a comparison, which Rust copies if it is a primitive and
    /// borrows otherwise.
    pub fn protect_compared(&mut self, left: Operand, binary: &ExprBinary) -> Operand {
        let root = self.root_variable(&binary.left);
        if left.ty.is_primitive() || root.is_none() {
            return self.protect(left, [&*binary.right]);
        }
        if !self.any_changes([&*binary.right], root.as_slice()) {
            return left;
        }
        let (copy, place) = (self.early_copy(&left), &left.tokens);
        Operand {
            tokens: quote!((*#copy.or(&#place))),
            ..left
        }
    }

    fn early_copy(&mut self, operand: &Operand) -> Ident {
        let (copy, place) = (self.temporary(operand.span), &operand.tokens);
        let runtime = runtime_at(operand.span);
        let code = quote!(let #copy = (&#runtime::Early(&#place)).__copy(););
        self.builder.plain(code, operand.span);
        copy
    }

    /// Borrows a receiver while arguments run that may change it, so that rustc refuses if they do.
    /// Whether it would have been copied before them depends on the method.
    pub fn guard_receiver(&mut self, receiver: &Place, later: &[&Expr]) -> Watch {
        let later = Vec::from_iter(later.iter().copied().filter(|it| as_closure(it).is_none()));
        let mut watch = self.watch_address(receiver, &later);
        if let Ty::Unknown | Ty::Struct(_) | Ty::Array(_) | Ty::Option(_) = receiver.ty
            && self.any_changes(later, receiver.variable.as_slice())
        {
            let borrow = self.watch_borrowed(&receiver.tokens, receiver.span);
            watch.check.extend(borrow.check);
        }
        watch
    }

    /// Borrows a place, so that rustc refuses whatever changes or moves it before the watch ends.
    pub fn watch_borrowed(&mut self, place: &TokenStream, span: Span) -> Watch {
        let guard = self.temporary(span);
        (self.builder).plain(quote!(let #guard = &#place;), span);
        let check = quote!(let _ = &*#guard;);
        Watch { check, span }
    }

    /// Notes where `place` lies, if one of `later` may assign a reference on the way to it.
    pub fn watch_address(&mut self, place: &Place, later: &[&Expr]) -> Watch {
        let (tokens, span, mut check) = (&place.tokens, place.span, TokenStream::new());
        if (!matches!(place.tenure, Tenure::Own) || later.iter().copied().any(syntax::assigns))
            && self.any_changes(later.iter().copied(), place.variable.as_slice())
        {
            let star = place.ty.is_reference().then(|| quote!(*));
            let (before, address) = (self.temporary(span), quote!(&raw const #star #tokens));
            self.builder.plain(quote!(let #before = #address;), span);
            let runtime = runtime_at(span);
            check = quote_spanned!(span=> #runtime::assert_same_place(#before, #address););
        }
        Watch { check, span }
    }

    pub fn end_watch(&mut self, watch: Watch) {
        if !watch.check.is_empty() {
            self.builder.plain(watch.check, watch.span);
        }
    }

    /// Rust runs the right side of a `+=` first on primitives, and the left side first on any other
    /// type. Where that could matter, this runs the subscripts now if the types turn out to ask it.
    pub fn early_subscripts(&mut self, update: &ExprBinary) -> Option<EarlySubscripts> {
        let (mut left, span) = (Expr::clone(&update.left), update.op.span());
        let are_primitive = self.type_of(&update.left).is_primitive()
            && !matches!(bare(&update.right), Expr::Reference(_))
            && !matches!(self.type_of(&update.right), Ty::Shared(_));
        let right = &*update.right;
        let depends = |subscript: &Expr| {
            self.disturb_each_other(subscript, right)
                || (syntax::has_call(subscript) && syntax::has_call(right))
        };
        let (subscripts, root) = subscripts(&mut left);
        let is_root_late = as_name(root).is_none() && self.disturb_each_other(root, right);
        let is_late = |subscript: &Expr| self.must_take_apart(subscript);
        let has_late_subscript =
            (subscripts.iter()).any(|part| is_late(part) && self.likely_disturb(part, right));
        let has_late = is_root_late || has_late_subscript;
        let suspects = (!has_late_subscript && !subscripts.iter().any(|part| depends(part)))
            .then(|| self.immutable_suspects(root, right))
            .flatten();
        if !has_late && (are_primitive || !subscripts.iter().any(|part| depends(part))) {
            return None;
        }
        let early: Vec<_> = (subscripts.into_iter())
            .map(|part| (!is_late(part) && depends(part)).then_some(&*part))
            .collect();
        let (order, runtime) = (self.temporary(span), runtime_at(span));
        let lane = match has_late {
            true => quote!(#runtime::Lane::<#runtime::RightSideFirst>::NEW),
            false => quote!(#runtime::Lane::NEW),
        };
        self.builder.plain(quote!(let #order = #lane;), span);
        let evaluate = |subscript: Option<&Expr>| {
            let (subscript, value) = (subscript?, self.temporary(span));
            self.note_changes_by(subscript);
            let code = quote! {
                let #value = if #runtime::is_left_first(#order) {
                    ::core::option::Option::Some(#subscript)
                } else {
                    ::core::option::Option::None
                };
            };
            self.builder.plain(code, span);
            Some(value)
        };
        let values = early.into_iter().map(evaluate).collect();
        Some(EarlySubscripts {
            order,
            values,
            suspects: suspects.unwrap_or_default(),
        })
    }

    /// The variables that one of the two may change and the other names, unless one is `mut`.
    fn immutable_suspects(&self, first: &Expr, second: &Expr) -> Option<Vec<Ident>> {
        let shared = [(first, second), (second, first)].map(|(writer, reader)| {
            let read = self.mentioned(reader);
            let changed = self.changed_by(writer).into_iter();
            changed.filter(move |id| read.contains(id))
        });
        let name = |id: VariableId| {
            let variable = &self.variables[id];
            (variable.access == Mutability::Immutable && self.resolve(&variable.name) == Some(id))
                .then(|| variable.name.clone())
        };
        shared.into_iter().flatten().map(name).collect()
    }

    fn likely_disturb(&self, first: &Expr, second: &Expr) -> bool {
        let disturbs = |first, second| {
            let read = self.mentioned(second);
            self.likely_writes(first).iter().any(|id| read.contains(id))
        };
        disturbs(first, second) || disturbs(second, first)
    }

    /// The left side of `update`, whose subscripts run now unless they have run already.
    pub fn late_subscripts(&mut self, update: &ExprBinary, early: &EarlySubscripts) -> Expr {
        let mut left = Expr::clone(&update.left);
        for (subscript, value) in subscripts(&mut left).0.into_iter().zip(&early.values) {
            let Some(value) = value else { continue };
            let span = span_of(subscript);
            self.note_changes_by(subscript);
            let either = quote! {
                match #value {
                    ::core::option::Option::Some(#value) => #value,
                    ::core::option::Option::None => #subscript,
                }
            };
            let name = self.named(Operand::constant(either, Ty::Unknown, span));
            *subscript = syn::parse_quote!(#name);
        }
        left
    }

    /// Tells the types of both sides, which are now places, to the code that ran the subscripts.
    pub fn settle_order(&mut self, early: &EarlySubscripts, place: &Place, right: &Operand) {
        let (order, here) = (
            &early.order,
            Span::call_site().located_at(early.order.span()),
        );
        let (runtime, left, right) = (
            names::runtime(here),
            &place.tokens,
            right.tokens.to_token_stream(),
        );
        let mut found = quote_spanned!(here=> (&#runtime::Sides(&#left, &#right)).__order());
        if !early.suspects.is_empty() {
            let suspects = &early.suspects;
            found = quote_spanned! {here=>
                (&#runtime::Early(&(#(#suspects,)*))).__copy().excuse(#found)
            };
        }
        let code = quote_spanned!(here=> #runtime::settle_order(#order, #found););
        self.check_only(&code, here);
    }
}
