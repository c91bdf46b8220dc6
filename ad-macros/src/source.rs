//! What the compiler is given.

use proc_macro2::{Ident, Span, TokenStream};
use syn::{Block, Pat, Type};

/// A function, a method or the closure of `differentiable!`.
#[derive(Clone)]
pub struct Source<'a> {
    pub parameters: Vec<Parameter>,
    /// The written result type, or `()`.
    pub output: Type,
    /// The type of the result's shadow, in terms of the mode `__M`, unless the body chooses it.
    pub output_shadow: Option<TokenStream>,
    /// Whether the body may name variables from around it.
    pub has_captures: bool,
    pub body: &'a Block,
    /// What `Self` stands for, if that is known.
    pub self_type: Option<&'a Type>,
    /// The generic parameters in scope.
    pub generics: &'a syn::Generics,
    /// Those of them, and of their associated types, that stand for floats.
    pub scalars: Vec<Type>,
    /// Whether one of those types can be indexed.
    pub has_generic_sequences: bool,
    /// The canonical shadow of a type written in the body, if it can be named.
    pub shadow_of: &'a dyn Fn(&Type) -> Option<TokenStream>,
    /// The passes to leave out, by name; `all` leaves out every one.
    pub without: Vec<Ident>,
    /// The option `checkpoint`, if it is given.
    pub checkpoint: Option<Span>,
    pub find_nan: bool,
}

impl Source<'_> {
    /// Whether the hidden option `__without` names this transformation.
    pub fn leaves_out(&self, name: &str) -> bool {
        (self.without.iter()).any(|listed| listed == "all" || listed == name)
    }
}

#[derive(Clone)]
pub struct Parameter {
    /// What the twin's signature calls it: `self`, the user's name, or a local that stands for
    /// `pattern`. The signature declares it `mut` where the user did.
    pub name: Ident,
    /// The pattern as written. For a receiver, `self` or `mut self`.
    pub pattern: Pat,
    /// For a receiver, `Self`, `&Self` and so on, with `Self` spelled out where it is known.
    pub ty: Type,
    pub role: Role,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Role {
    /// In `wrt`, `scratch` or `out`. Its shadow is the canonical one of its type.
    Differentiated,
    /// Differentiated, and its shadow is the address of a slot that holds the canonical one.
    Addressed,
    /// Differentiated, and stands for what this `&mut` points to. Its last shadow is the result's.
    Target(Ident),
    /// Its shadow is `Constant`.
    Constant,
}
