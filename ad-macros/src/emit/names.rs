//! The names of generated locals, their declarations and their types.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

use super::Emitter;
use crate::derivative::Local;
use crate::ir::{BlockId, Input, LoopId, Repr, Ty, ValueId};
use crate::names;

/// A debug build recurses once for each `let` in sight, and rustc checks the pattern of one in
/// memory that grows with the square of its length.
pub const LOCALS_IN_A_LET: usize = 256;

/// What declares a local that is assigned later.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    /// The function, or each iteration of a loop.
    Level(Option<LoopId>),
    /// A block that is enclosed.
    Block(BlockId),
}

/// A graph's names end in its depth, if it is a closure's.
pub fn spelled(name: &str, depth: usize) -> String {
    if depth == 0 {
        name.into()
    } else {
        format!("{name}_{depth}")
    }
}

impl Emitter<'_> {
    /// For generated tokens, so that errors in them are shown at the user's expression.
    pub(super) fn here(&self) -> Span {
        Span::call_site().located_at(self.span)
    }

    pub(super) fn local(&self, name: String) -> Ident {
        names::local_at(&spelled(&name, self.graph.depth), self.span)
    }

    pub(super) fn cx(&self) -> Ident {
        names::local_at("cx", self.span)
    }

    pub(super) fn ws(&self) -> Ident {
        names::local_at("ws", self.span)
    }

    /// A value is named by what is kept of it: a constant's copy `k`, a number `n` or a shadow `s`.
    pub(super) fn spell(&self, local: Local) -> Ident {
        self.local(match local {
            Local::Value(value) => match self.graph.values[value].repr {
                Repr::Constant => format!("k{}", value.0),
                Repr::Number => format!("n{}", value.0),
                Repr::Shadow | Repr::Slot | Repr::Handle => format!("s{}", value.0),
            },
            other => other.to_string(),
        })
    }

    pub(super) fn name(&self, value: ValueId) -> Ident {
        self.spell(Local::Value(value))
    }

    /// The name of a local that is about to be assigned, which has it declared if no statement
    /// does.
    pub(super) fn target(&mut self, local: Local) -> Ident {
        let (home, enclosed) = (local.home(self.graph), &self.derivative.enclosed);
        let is_private = match local {
            Local::Value(value) => enclosed.is_private(self.graph, value),
            Local::Partial(..) | Local::Pullback(_) | Local::Address(_) => true,
            _ => return self.spell(local),
        };
        let owner = if is_private && enclosed.contains(home) {
            Owner::Block(home)
        } else {
            Owner::Level(self.graph.blocks[home].level)
        };
        self.undeclared.entry(owner).or_default().insert(local);
        self.spell(local)
    }

    /// Declares the locals that get their values later.
    pub(super) fn declarations(&mut self, owner: Owner) -> Option<TokenStream> {
        let locals = self.undeclared.remove(&owner)?;
        let locals = Vec::from_iter(locals);
        let declare = |locals: &[Local]| {
            let names = locals.iter().map(|&local| self.spell(local));
            let types = locals.iter().map(|&local| self.type_of(local));
            quote!(let (#(mut #names,)*): (#(#types,)*);)
        };
        Some(locals.chunks(LOCALS_IN_A_LET).map(declare).collect())
    }

    /// As much of a local's type as is known. Checking a function takes time in proportion to its
    /// length times the number of types yet to be inferred.
    pub(super) fn type_of(&self, local: Local) -> TokenStream {
        let value = match local {
            Local::Value(value) => &self.graph.values[value],
            Local::Partial(..) => return quote!(__rt::Num<__M>),
            Local::Address(_) => return quote!(__rt::At<__rt::Real<__M>>),
            _ => return quote!(_),
        };
        match (value.repr, value.ty.peeled()) {
            (Repr::Number, _) | (Repr::Constant, Ty::Float(_)) => quote!(__rt::Num<__M>),
            (Repr::Handle, _) => quote!(__rt::Seq<__rt::Real<__M>>),
            _ => quote!(_),
        }
    }

    pub(super) fn lane_named(&mut self, name: String) -> Ident {
        self.lanes.insert(name.clone());
        self.local(name)
    }

    /// A value that stands for the type of a local.
    pub(super) fn lane_of(&mut self, local: Local) -> Ident {
        self.lane_named(format!("type_{local}"))
    }

    pub(super) fn lane(&mut self, value: ValueId) -> Ident {
        self.lane_of(Local::Value(value))
    }

    /// Mentions a lane without capturing it, so that the pullback's type does not contain it: it
    /// may name the pullback of a recursive call, or one that holds a lifetime.
    pub(super) fn uncaptured_lane(&mut self, local: Local) -> TokenStream {
        let lane = self.lane_of(local);
        quote::quote_spanned!(self.here()=> __rt::Lane { 0: ::core::marker::PhantomData, ..#lane })
    }

    /// An operand's shadow.
    pub(super) fn input(&self, input: Input) -> TokenStream {
        match input {
            Input::Inert => quote::quote_spanned!(self.here()=> __rt::INERT),
            Input::Lasting(parameter) => {
                self.local(format!("s{}", parameter.0)).into_token_stream()
            }
            Input::Value(value) if self.graph.values[value].repr == Repr::Number => {
                let number = self.name(value);
                quote::quote_spanned!(self.here()=> __rt::Real::<__M>::of(#number))
            }
            Input::Value(value) => self.name(value).into_token_stream(),
        }
    }
}
