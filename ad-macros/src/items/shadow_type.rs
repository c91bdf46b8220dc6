//! The type of a shadow in a twin's signature, before a mode is chosen.
//!
//! It is only printed. What the macro knows of the user's types is a [`Ty`](crate::ir::Ty).

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Expr, Type};

use crate::names;

#[derive(Clone)]
pub enum ShadowType {
    Real,
    Inert,
    Constant,
    Opaque,
    /// The address of a [long array](super::long_arrays), which only a twin's parameter has.
    At(Box<ShadowType>),
    Mut(Box<ShadowType>),
    Boxed(Box<ShadowType>),
    Seq(Box<ShadowType>),
    /// A map, with the shape of its values.
    Table(Box<ShadowType>),
    Array(Box<ShadowType>, Box<Expr>),
    Tuple(Vec<ShadowType>),
    Outcome(Box<[ShadowType; 2]>),
    /// A tuple of arguments, and the result.
    Closure(Box<[ShadowType; 2]>),
    /// An iterator that is a whole parameter or result, with the shape of its items.
    Stream(Box<ShadowType>),
    /// Such a parameter of a trait's method, which is [relayed](super::traits::relay).
    Relayed(Box<ShadowType>),
    /// What is left of that, as a part of the result.
    Remainder,
    /// The shadow of a type that is known to have one.
    Of(Box<Type>),
    /// The same for a type that mentions no generic parameter.
    OfConcrete(Box<Type>),
}

impl ShadowType {
    /// The shadow's type in `mode`.
    pub fn shadow(&self, mode: &TokenStream) -> TokenStream {
        let runtime = names::runtime(Span::call_site());
        let parts: Vec<_> = self.parts().iter().map(|part| part.shadow(mode)).collect();
        match self {
            Self::Real => quote!(#runtime::Real<#mode>),
            Self::Inert | Self::Relayed(_) => quote!(#runtime::Inert),
            Self::Constant => quote!(#runtime::Constant),
            Self::Opaque => quote!(#runtime::Opaque),
            Self::Stream(_) | Self::Remainder => quote!(#runtime::Streaming),
            Self::At(_) => quote!(#runtime::At<#(#parts)*>),
            Self::Mut(_) => quote!(#runtime::Mut<#(#parts)*>),
            Self::Boxed(_) => quote!(#runtime::Boxed<#(#parts)*>),
            Self::Seq(_) => quote!(#runtime::Seq<#(#parts)*>),
            Self::Table(_) => quote!(#runtime::Table<#(#parts)*>),
            Self::Array(_, length) => quote!([#(#parts)*; #length]),
            Self::Tuple(_) => quote!((#(#parts,)*)),
            Self::Outcome(_) => quote!(#runtime::Outcome<#(#parts),*>),
            Self::Closure(_) => quote!(#runtime::Closure<#(#parts,)* #mode>),
            Self::Of(ty) | Self::OfConcrete(ty) => quote!(#runtime::ShadowOf<#ty, #mode>),
        }
    }

    /// A type whose canonical shadow is this one in every mode.
    pub fn stand_in(&self) -> TokenStream {
        let runtime = names::runtime(Span::call_site());
        let parts: Vec<_> = self.parts().iter().map(Self::stand_in).collect();
        match self {
            Self::Real => quote!(::core::primitive::f64),
            Self::Inert
            | Self::Constant
            | Self::Opaque
            | Self::Stream(_)
            | Self::Relayed(_)
            | Self::Remainder => {
                let shadow = self.shadow(&TokenStream::new());
                quote!(#runtime::Casting<#shadow>)
            }
            Self::At(_) => quote!(#(#parts)*),
            Self::Mut(_) => quote!(#runtime::Changes<#(#parts)*>),
            Self::Boxed(_) => quote!(::std::boxed::Box<#(#parts)*>),
            Self::Seq(_) => quote!(::std::vec::Vec<#(#parts)*>),
            Self::Table(_) => quote!(::std::collections::BTreeMap<(), #(#parts)*>),
            Self::Array(_, length) => quote!([#(#parts)*; #length]),
            Self::Tuple(_) => quote!((#(#parts,)*)),
            Self::Outcome(_) => quote!(::core::result::Result<#(#parts),*>),
            Self::Closure(_) => quote!(#runtime::Calls<#(#parts),*>),
            Self::Of(ty) | Self::OfConcrete(ty) => quote!(#runtime::Reads<#ty>),
        }
    }

    /// Whether this or a shape inside it passes `test`.
    pub fn contains(&self, test: fn(&Self) -> bool) -> bool {
        test(self) || self.parts().iter().any(|part| part.contains(test))
    }

    /// Moves the concrete types to `aliases`, so that rustc works each out once.
    pub fn hoist(&mut self, aliases: &mut Vec<TokenStream>) {
        match self {
            Self::OfConcrete(ty) => {
                let alias = format_ident!("__Written{}", aliases.len());
                aliases.push(quote!(type #alias = #ty;));
                **ty = syn::parse_quote!(#alias);
            }
            Self::At(part)
            | Self::Mut(part)
            | Self::Boxed(part)
            | Self::Seq(part)
            | Self::Table(part)
            | Self::Stream(part)
            | Self::Relayed(part)
            | Self::Array(part, _) => {
                part.hoist(aliases);
            }
            Self::Tuple(parts) => parts.iter_mut().for_each(|part| part.hoist(aliases)),
            Self::Outcome(parts) | Self::Closure(parts) => {
                parts.iter_mut().for_each(|part| part.hoist(aliases));
            }
            Self::Real
            | Self::Inert
            | Self::Constant
            | Self::Opaque
            | Self::Remainder
            | Self::Of(_) => {}
        }
    }

    fn parts(&self) -> &[Self] {
        match self {
            Self::At(part)
            | Self::Mut(part)
            | Self::Boxed(part)
            | Self::Seq(part)
            | Self::Table(part)
            | Self::Stream(part)
            | Self::Relayed(part)
            | Self::Array(part, _) => std::slice::from_ref(part),
            Self::Tuple(parts) => parts,
            Self::Outcome(parts) | Self::Closure(parts) => &parts[..],
            _ => &[],
        }
    }
}
