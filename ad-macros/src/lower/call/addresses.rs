//! Passing a [long array](crate::long) by the address of its adjoints, so that a call need not
//! cost its length. A variable that a loop passes in this way lives in a slot.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Expr, ExprMethodCall, FnArg, Ident, Type, parse_quote};

use crate::ir::{Access, End, Input, Op, Repr, Root, Step, Ty, ValueId, VariableId};
use crate::long::Borrower;
use crate::lower::Lowerer;
use crate::lower::expr::place::{Place, Purpose};
use crate::lower::expr::tenure::Tenure;
use crate::lower::state::facts::Fact;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::state::variables::Storage;
use crate::lower::syntax::{self, bare};
use crate::types;

/// The callee of some arguments, as far as its declaration can be looked up.
#[derive(Clone, Copy)]
pub enum Taker<'a> {
    Unknown,
    Function(&'a Ident),
    Method(&'a Ty, &'a Ident),
}

impl Taker<'_> {
    /// The type of its argument, if it is the `push` of a `Vec` whose elements are known.
    pub fn pushed_type(self) -> Ty {
        match self {
            Self::Method(receiver, name) if name == "push" && !receiver.has_unknown_part() => {
                receiver.element().cloned().unwrap_or(Ty::Unknown)
            }
            _ => Ty::Unknown,
        }
    }
}

#[derive(PartialEq, Eq)]
enum Takes {
    Address,
    Slice,
}

impl Lowerer<'_> {
    /// Lowers an argument, if it is a place that `taker` can have without a copy.
    pub fn by_address(&mut self, expr: &Expr, taker: Taker, position: usize) -> Option<Operand> {
        let place = match bare(expr) {
            Expr::Reference(reference) if reference.mutability.is_none() => &*reference.expr,
            Expr::Reference(_) => return None,
            place => place,
        };
        let root = self.root_variable(place)?;
        if !syntax::is_place(place) || !self.variables[root].active || self.is_speculating() {
            return None;
        }
        let ty = self.type_of_place(place);
        let is_borrowed = matches!(bare(expr), Expr::Reference(_));
        if !(is_borrowed || ty.is_reference())
            || !matches!(ty.peeled(), Ty::Array(_) | Ty::Struct(_) | Ty::Unknown)
        {
            return None;
        }
        if self.takes(taker, position)? == Takes::Slice {
            let has_slot = matches!(ty.peeled(), Ty::Array(_)) && self.keep_in_slot(place, root);
            return has_slot.then(|| self.made_up(quote!(&(#place)[..]), &Expect::any()));
        }
        self.keep_in_slot(place, root);
        let place = self.place(place, Purpose::Read);
        let tokens = &place.tokens;
        let (tokens, ty) = match ty {
            ty if is_borrowed => (quote!((&#tokens)), ty.shared()),
            Ty::Unique(target) => (quote!((&*#tokens)), target.shared()),
            ty => (tokens.clone(), ty),
        };
        let (address, span) = (self.address(&place), place.span);
        let operand = match address {
            Some(_) => Operand {
                value: address,
                surely_active: place.surely_active,
                reads: Vec::from_iter(self.variables[root].is_writable().then_some(root)),
                ..Operand::constant(TokenStream::new(), Ty::Unknown, span)
            },
            None => self.read(place, &Expect::any()),
        };
        Some(Operand {
            tokens,
            ty,
            ..operand
        })
    }

    /// The address for the receiver of `call`, which is at `place`, if its twin takes one.
    pub fn address_of_receiver(&mut self, call: &ExprMethodCall, place: &Place) -> Option<ValueId> {
        let root = place.variable.filter(|_| place.access.is_some())?;
        self.takes(Taker::Method(&place.ty, &call.method), 0)?;
        self.keep_in_slot(&call.receiver, root);
        self.address(place)
    }

    fn takes(&self, taker: Taker, position: usize) -> Option<Takes> {
        let takes = |borrower: Borrower| match borrower.takes_slice() {
            true => Some(Takes::Slice),
            false => borrower.takes_address().then_some(Takes::Address),
        };
        match taker {
            Taker::Unknown => None,
            Taker::Function(name) => match &*self.declaration_of_function(name)? {
                syn::Item::Fn(function) => takes(Borrower::at(function, position)?),
                _ => None,
            },
            Taker::Method(receiver, name) => {
                let (Ty::Struct(record), Some(signature)) =
                    (receiver.peeled(), self.declared_signature(receiver, name))
                else {
                    return None;
                };
                let own = &record.item.ident;
                let is_own = |ty: &Type| {
                    let name = types::name(types::referent(ty));
                    types::is_shared_reference(ty) && name.is_some_and(|name| name == "Self")
                };
                let ty = match signature.inputs.iter().nth(position)? {
                    FnArg::Typed(typed) if !is_own(&typed.ty) => (*typed.ty).clone(),
                    FnArg::Receiver(_) if !types::shares_self(&signature) => return None,
                    _ => parse_quote!(&#own),
                };
                takes(Borrower {
                    ty: &ty,
                    generics: &signature.generics,
                    uses: None,
                })
            }
        }
    }

    /// Gives `root` a slot, if it holds `place` itself and this code runs more often than it is
    /// declared. Returns whether the place then lies in the arena.
    fn keep_in_slot(&mut self, place: &Expr, root: VariableId) -> bool {
        let mut wholes = std::iter::successors(Some(place), |part| syntax::place_base(part));
        let is_in_arena = wholes.any(|whole| {
            let ty = self.type_of_place(whole);
            matches!(ty, Ty::Unique(_)) || matches!(ty.peeled(), Ty::Vec(_) | Ty::Slice(_))
        });
        let is_repeated = (self.scopes.repeating.last()).is_some_and(|&(_, first)| root < first);
        if is_repeated && !is_in_arena {
            self.give_slot(root);
        }
        is_in_arena || matches!(self.variables[root].storage, Storage::Slot(_))
    }

    /// Makes the variable `id` live in a slot, from the next round of lowering on.
    pub fn give_slot(&mut self, id: VariableId) {
        self.facts.learn(self.variables[id].key, Fact::Lent);
        self.note_addressed(id);
    }

    /// The slot of what `place` holds or points to, if it stays as it is during a borrow.
    fn address(&mut self, place: &Place) -> Option<ValueId> {
        let mut access = place.access.clone()?;
        let is_settled = |id| self.variables[id].has_settled_slot();
        let is_own = matches!(place.tenure, Tenure::Own) && place.is_in_arena
            || access.steps.is_empty() && place.variable.is_some_and(is_settled);
        if let Ty::Unique(_) = place.ty {
            access.steps.push(Step::Star);
        }
        let ty = place.ty.peeled().clone().shared();
        is_own.then(|| self.shadow(Op::Access(access, End::Slot), ty, place.span))
    }

    /// Makes the variable `id` live at `address`, which its caller has given.
    pub fn live_at(&mut self, id: VariableId, address: ValueId) {
        let access = Access {
            root: Root::Held(Input::Value(address)),
            steps: vec![Step::Star],
        };
        let (variable, nothing) = (&self.variables[id], TokenStream::new);
        let (kept, span) = ((Repr::Slot, variable.ty.clone()), variable.name.span());
        let op = Op::Access(access, End::Slot);
        let slot = self.builder.define(op, kept, nothing(), nothing(), span);
        self.variables[id].storage = Storage::Slot(slot);
    }
}
