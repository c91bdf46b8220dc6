//! The entry points: `grad`, `vjp` and the rest.
//!
//! They are generic code in the runtime. Each function gets a [`description`], and [`methods`] that
//! only forward. Whether one applies (`grad` needs a scalar result) is a `where for<'a>` bound,
//! which rustc checks only when the method is called.

mod companion;
mod description;
mod methods;
mod nested;
pub mod solvers;
mod table;

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{Generics, Ident, Type, WherePredicate};

use super::shadow_type::ShadowType;
use super::signature::Purpose;
use crate::names;

pub use companion::{envelope, of_companion};
pub use methods::Writer;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    First,
    Tangential,
    Second,
    Tracing,
    /// The generic parameter of a method that serves several modes.
    Any,
}

impl Mode {
    pub const ALL: [Self; 4] = [Self::First, Self::Tangential, Self::Second, Self::Tracing];

    pub fn name(self) -> TokenStream {
        match self {
            Self::First => quote!(First),
            Self::Tangential => quote!(Tangential),
            Self::Second => quote!(Second),
            Self::Tracing => quote!(Tracing),
            Self::Any => super::twin::mode(),
        }
    }

    pub fn path(self) -> TokenStream {
        let (runtime, name) = (names::runtime(Span::call_site()), self.name());
        if self == Self::Any {
            name
        } else {
            quote!(#runtime::#name)
        }
    }
}

/// Which form of the function an entry point calls.
#[derive(Clone, Copy)]
pub enum Form {
    Twin(Mode),
    /// A twin whose pullback runs at once, with a seed of one.
    Joint(Mode),
}

pub struct Parameter {
    pub name: Ident,
    /// As the entry points declare it.
    pub ty: Type,
    /// A type with the same tangent that borrows nothing.
    pub key: Type,
    pub purpose: Purpose,
    pub shape: ShadowType,
}

/// The function's result.
pub struct Output {
    /// The runtime's `Envelope` that takes off an outer `Result` or `Option`.
    pub envelope: TokenStream,
    /// What that holds, and what is written before and after it.
    pub payload: TokenStream,
    pub around: [TokenStream; 2],
    /// A type with the tangent of the payload that borrows nothing.
    pub key: Type,
    /// That of the whole result.
    pub shape: ShadowType,
}

impl Output {
    /// The result with `contents` in place of its payload.
    fn wrap(&self, contents: &TokenStream) -> TokenStream {
        let [before, after] = &self.around;
        quote!(#before #contents #after)
    }

    /// The same result, written differently.
    fn map(&self, rewrite: impl Fn(&TokenStream) -> TokenStream) -> Self {
        Self {
            envelope: rewrite(&self.envelope),
            payload: rewrite(&self.payload),
            around: self.around.each_ref().map(rewrite),
            key: self.key.clone(),
            shape: self.shape.clone(),
        }
    }
}

/// What entry points are generated for: a companion or a closure.
pub struct Subject<'a> {
    pub visibility: TokenStream,
    /// Those of each method.
    pub generics: Generics,
    /// Those of the struct that holds a closure, whose type is `__F`.
    pub outer: Generics,
    /// The generic parameters that the pullback of `vjp` may hold on to.
    pub captures: Vec<TokenStream>,
    pub parameters: Vec<Parameter>,
    pub output: Output,
    pub has_joint: bool,
    /// What calling a twin in the mode requires.
    pub bounds: &'a dyn Fn(Mode) -> Vec<WherePredicate>,
    /// A call of a twin. A closure is in the local `callee`.
    pub call: &'a dyn Fn(Form, &[TokenStream]) -> TokenStream,
}

impl Subject<'_> {
    fn is_closure(&self) -> bool {
        !self.outer.params.is_empty()
    }

    fn has_buffers(&self) -> bool {
        self.with_purpose(Purpose::Out).next().is_some()
    }

    fn with_purpose(&self, purpose: Purpose) -> impl Iterator<Item = &Parameter> {
        self.positions(purpose).map(|(_, parameter)| parameter)
    }

    fn positions(&self, purpose: Purpose) -> impl Iterator<Item = (usize, &Parameter)> {
        let numbered = self.parameters.iter().enumerate();
        numbered.filter(move |(_, parameter)| parameter.purpose == purpose)
    }
}

fn one_or_tuple(parts: impl Iterator<Item = TokenStream>) -> TokenStream {
    match &parts.collect::<Vec<_>>()[..] {
        [only] => only.clone(),
        parts => quote!((#(#parts),*)),
    }
}

fn derived_name(prefix: &str, parameter: &Parameter) -> Ident {
    names::local(&format!("{prefix}_{}", parameter.name.unraw()))
}
