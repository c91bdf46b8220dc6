//! Whether a borrow of a place may point at the place's own adjoints.
//!
//! A shared reference has the shadow of what it points to, so its slot holds a copy of that. A
//! borrow through the reference can outlast an assignment to it, and so needs a copy of its own.

use proc_macro2::{Span, TokenStream};
use quote::quote;

use super::place::Place;
use crate::ir::{Step, Ty};
use crate::lower::Lowerer;
use crate::lower::state::variables::{Mutability, Storage, Variable};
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

/// Which places of unknown type rustc is asked about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asked {
    WholePath,
    LastPlace,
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
    /// The step that must come before a range of `base`, if that may be a borrowed array.
    pub fn detachment(&self, base: &Place, asked: Asked, span: Span) -> Option<Step> {
        let access = base.access.as_ref()?;
        let is_copy = access.held().is_some() && access.steps.is_empty();
        if matches!(base.ty.peeled(), Ty::Vec(_) | Ty::Slice(_))
            || is_copy && matches!(base.ty, Ty::Shared(_))
        {
            return None;
        }
        let runtime = names::runtime(Span::call_site().located_at(span));
        let answer = match &base.tenure {
            Tenure::Own => return None,
            Tenure::Borrowed => quote!(#runtime::Yes),
            Tenure::Unsure(places) => {
                let is_asked = |place: &&TokenStream| {
                    asked == Asked::WholePath || place.to_string() == base.tokens.to_string()
                };
                let ask = |answer, place| quote!(#runtime::MaybeShared(&#place).__or(#answer));
                let answer = (places.iter().filter(is_asked)).fold(quote!(#runtime::No), ask);
                quote!(if false {
                    #runtime::No.enter_twin();
                    #answer
                } else {
                    #runtime::Answer::SELF
                })
            }
        };
        Some(Step::Detach(answer))
    }
}
