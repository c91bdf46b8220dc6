//! Whether a borrow of a place may point at the place's own adjoints.
//!
//! A shared reference has the shadow of what it points to, so its slot holds a copy of that. A
//! borrow through the reference can outlast an assignment to it, and so needs a copy of its own.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Expr, PatIdent};

use super::place::Place;
use crate::ir::{Access, End, Op, Repr, Step, Ty, ValueId};
use crate::lower::Lowerer;
use crate::lower::state::variables::{Mutability, Origin, Storage, Variable};
use crate::lower::syntax::{self, bare};
use crate::names;

#[derive(Clone)]
pub enum Tenure {
    /// Its slot stays as it is while it is borrowed.
    Own,
    /// It lies behind a shared reference.
    Borrowed,
    /// That is so if one of these places, on the way to it, is a shared reference.
    Unsure(Vec<TokenStream>),
}

impl Tenure {
    pub fn of_variable(variable: &Variable, name: &TokenStream) -> Self {
        match &variable.ty {
            Ty::Shared(target)
                if variable.has_settled_slot() && !matches!(**target, Ty::Unique(_)) =>
            {
                Self::Own
            }
            ty => Self::Own.behind(ty, name),
        }
    }

    /// That of a part of a value of type `whole`, whose own type is `ty`.
    pub fn of_part(self, whole: &Ty, ty: &Ty, place: &TokenStream) -> Self {
        match whole.peeled() {
            Ty::Vec(_) | Ty::Slice(_) => Self::Own.behind(ty, place),
            _ => self.behind(ty, place),
        }
    }

    /// That of what `place` holds or points to.
    pub fn behind(self, ty: &Ty, place: &TokenStream) -> Self {
        match (ty, self) {
            (Ty::Shared(_), _) => Self::Borrowed,
            (Ty::Unique(target), _) => Self::Own.behind(target, place),
            (Ty::Unknown, Self::Own) => Self::Unsure(vec![place.clone()]),
            (Ty::Unknown, Self::Unsure(places)) => {
                Self::Unsure([places, vec![place.clone()]].concat())
            }
            (_, tenure) => tenure,
        }
    }
}

impl Variable {
    /// Whether it has a slot that is written once.
    pub fn has_settled_slot(&self) -> bool {
        self.access == Mutability::Immutable && matches!(self.storage, Storage::Slot(_))
    }
}

impl Lowerer<'_> {
    /// The step that must come before `base[index]`, where the index has the type `ty`.
    pub fn subscript_detachment(
        &self,
        base: &Place,
        index: &Expr,
        ty: &Ty,
        span: Span,
    ) -> Option<Step> {
        let is_writable = (base.variable).is_some_and(|id| self.variables[id].is_writable());
        let may_be_range = match (bare(index), ty) {
            (Expr::Range(_), _) | (_, Ty::Discrete) => true,
            (Expr::Tuple(_) | Expr::Array(_), _) | (_, Ty::Int) => false,
            _ => is_writable || matches!(base.ty.peeled(), Ty::Array(_)),
        };
        may_be_range.then(|| self.detachment(base, span))?
    }

    /// The step that must come before a range of `base`, if that may be a borrowed array.
    pub fn detachment(&self, base: &Place, span: Span) -> Option<Step> {
        let access = base.access.as_ref()?;
        let is_copy = access.held().is_some() && access.steps.is_empty();
        if matches!(base.ty.peeled(), Ty::Vec(_) | Ty::Slice(_))
            || is_copy && matches!(base.ty, Ty::Shared(_))
        {
            return None;
        }
        let runtime = names::runtime(Span::call_site().located_at(span));
        let places = match &base.tenure {
            Tenure::Own => return None,
            Tenure::Borrowed => return Some(Step::Detach(quote!(#runtime::Yes))),
            Tenure::Unsure(places) => places,
        };
        // A closure captures the whole of a struct that even dead code names, so rustc is not
        // asked about that. A copy is always right.
        let captured = (base.variable.map(|id| &self.variables[id]))
            .filter(|root| matches!(root.origin, Origin::Borrowed(_) | Origin::Moved { .. }));
        let (asked, unasked): (Vec<_>, Vec<_>) = (places.iter())
            .partition(|place| captured.is_none() || place.to_string() == base.tokens.to_string());
        if !unasked.is_empty() && captured.is_some_and(Variable::is_writable) {
            return Some(Step::Detach(quote!(#runtime::Yes)));
        }
        let ask = |answer, place| quote!(#runtime::MaybeShared(&#place).__or(#answer));
        let answer = asked.into_iter().fold(quote!(#runtime::No), ask);
        Some(Step::Detach(quote!(if false {
            #runtime::No.enter_twin();
            #answer
        } else {
            #runtime::Answer::SELF
        })))
    }

    /// The shadow of a pattern's variable. A pattern that has gone through a `&mut` binds by
    /// shared reference again once it goes through one, which only the variable's type tells.
    pub fn bound_shadow(
        &mut self,
        binding: &PatIdent,
        mut path: Access,
        end: End,
        ty: Ty,
    ) -> ValueId {
        let (name, span) = (&binding.ident, binding.ident.span());
        let runtime = names::runtime(Span::call_site().located_at(span));
        let is_shared = quote!(#runtime::MaybeShared(&#name).__is_shared());
        if let Some(rest) = (path.steps).pop_if(|step| matches!(step, Step::Rest { .. })) {
            path.steps.extend([Step::Detach(is_shared.clone()), rest]);
        }
        // A capital may be a constant, of any type. Another name's type may not be inferred yet.
        let witness = match syntax::is_capitalised(name) {
            true => is_shared,
            false => quote!(#runtime::type_of(&#name)),
        };
        let (op, nothing) = (Op::Access(path, end), TokenStream::new());
        (self.builder).define(op, (Repr::Shadow, ty), nothing, witness, span)
    }
}
