//! What lowering keeps as it goes: the graph, the variables, and the facts of earlier rounds.

pub mod builder;
pub mod facts;
pub mod operand;
pub mod variables;

use std::collections::{HashMap, HashSet};

use proc_macro2::TokenStream;
use syn::ExprMethodCall;

use super::checks::rebinding::Refutability;
use super::control::margins::Axis;
use crate::ir::VariableId;
use facts::Key;

/// What the names mean at this point.
#[derive(Default)]
pub struct Scopes {
    /// The variables in scope, by name, innermost last.
    pub visible: HashMap<String, Vec<VariableId>>,
    /// The same in the order of their declarations, so that a scope can end.
    pub declared: Vec<VariableId>,
    /// The loops and closures around this point, each with the first variable declared inside it.
    pub repeating: Vec<(Key, VariableId)>,
    /// The loops over ranges around this point that may have edges.
    pub axes: Vec<Axis>,
    /// The names that items in the body declare, which the pullback cannot see.
    pub local_items: HashSet<String>,
    /// The names that the body calls.
    pub called: HashSet<proc_macro2::Ident>,
    /// The variables that a `macro_rules!` in the body names.
    pub named_in_macros: Vec<VariableId>,
}

impl Scopes {
    /// The variables in scope that were declared from `first` on.
    pub fn declared_since(&self, first: VariableId) -> impl Iterator<Item = VariableId> {
        let latest_first = self.declared.iter().rev().copied();
        latest_first.take_while(move |&id| id >= first)
    }
}

/// What the code around an expression says about it.
#[derive(Default)]
pub struct Context {
    /// The shadow of the type written for the variable that is about to be declared.
    pub written_shadow: Option<TokenStream>,
    /// Whether this is the body of a closure that is called through `&`, and so changes no capture.
    pub only_shares: bool,
    /// That of the pattern whose variables are being declared.
    pub refutability: Refutability,
    /// The call whose result its statement drops.
    pub discarded: *const ExprMethodCall,
    /// The call whose error, if it returns one, is dropped unread.
    pub unread: *const syn::Expr,
    pub destination: Destination,
    /// How many macros of the user's are being expanded.
    pub macro_depth: usize,
}

/// What an expression is on its way into.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Destination {
    #[default]
    Computation,
    /// A message, or an error that may not be needed. Text is harmless there.
    Message,
    /// An error that is being raised, which may also hold a float that loses its derivative.
    Error,
}
