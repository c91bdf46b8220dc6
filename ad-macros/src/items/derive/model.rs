//! The deriving type, with a struct seen as an enum of one variant.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{GenericParam, Generics, Member, PathArguments, Type, TypePath, Visibility};

use crate::names;
use crate::types;

pub struct Model {
    pub visibility: Visibility,
    pub name: Ident,
    pub generics: Generics,
    /// `Name<'a, T, N>`.
    pub ty: Type,
    pub variants: Vec<Variant>,
    /// With `fields(..)`, the other crate's struct that this one wraps, and whose fields it has.
    pub wrapped: Option<TypePath>,
    /// Items that compile only if the fields that are taken for [labels](super::labels) are such.
    pub confirmations: TokenStream,
}

pub struct Variant {
    /// `None` for a struct.
    pub name: Option<Ident>,
    pub style: Style,
    pub fields: Vec<Field>,
}

#[derive(Clone, Copy)]
pub enum Style {
    Named,
    Tuple,
    Unit,
}

pub struct Field {
    pub visibility: Visibility,
    pub member: Member,
    /// With `Self` spelled out.
    pub ty: Type,
    /// Its place among the fields of all variants.
    pub position: usize,
    /// What the tangent calls it, or `None` if it is skipped.
    pub tangent_member: Option<Member>,
}

/// One of the two types that have the model's variants.
#[derive(Clone, Copy)]
pub enum Side {
    Value,
    Tangent,
}

impl Model {
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.variants.iter().flat_map(|variant| &variant.fields)
    }

    pub fn active_fields(&self) -> impl Iterator<Item = &Field> {
        self.variants.iter().flat_map(Variant::active_fields)
    }

    pub fn tangent_name(&self) -> Ident {
        format_ident!("{}Tangent", self.name.unraw(), span = self.name.span())
    }

    /// The generic parameters for an impl, each followed by a comma.
    pub fn parameters(&self) -> TokenStream {
        let parameters = self.generics.params.iter().cloned().map(|mut parameter| {
            match &mut parameter {
                GenericParam::Type(parameter) => parameter.default = None,
                GenericParam::Const(parameter) => parameter.default = None,
                GenericParam::Lifetime(_) => {}
            }
            parameter
        });
        quote!(#(#parameters,)*)
    }

    /// The predicates of the `where` clause, each followed by a comma.
    pub fn bounds(&self) -> TokenStream {
        let predicates = self
            .generics
            .where_clause
            .iter()
            .flat_map(|clause| &clause.predicates);
        quote!(#(#predicates,)*)
    }

    /// `Name` or `Name::Variant`.
    fn path(&self, side: Side, variant: &Variant) -> TokenStream {
        let name = match side {
            Side::Value => self.name.clone(),
            Side::Tangent => self.tangent_name(),
        };
        let suffix = variant.name.iter();
        quote!(#name #(::#suffix)*)
    }

    /// A pattern that binds each active field to its [`Field::binding`].
    pub fn pattern(&self, side: Side, variant: &Variant, prefix: &str) -> TokenStream {
        let path = self.path(side, variant);
        let members = variant.active_fields().map(|field| field.member_of(side));
        let bindings = variant.active_fields().map(|field| field.binding(prefix));
        let fields = quote!({ #(#members: #bindings,)* .. });
        match (side, &self.wrapped) {
            (Side::Value, Some(wrapped)) => {
                let mut inner = wrapped.path.clone();
                (inner.segments.iter_mut())
                    .for_each(|segment| segment.arguments = PathArguments::None);
                quote!(#path(#inner #fields))
            }
            _ => quote!(#path #fields),
        }
    }

    /// A pattern that binds the tangent of one field.
    pub fn tangent_pattern_for(&self, variant: &Variant, field: &Field) -> TokenStream {
        let path = self.path(Side::Tangent, variant);
        let (member, binding) = (field.member_of(Side::Tangent), field.binding("tangent"));
        quote!(#path { #member: #binding, .. })
    }

    pub fn tangent_literal(
        &self,
        variant: &Variant,
        each: impl Fn(&Field) -> TokenStream,
    ) -> TokenStream {
        let path = self.path(Side::Tangent, variant);
        let members = variant
            .active_fields()
            .map(|field| field.member_of(Side::Tangent));
        let contents = variant.active_fields().map(each);
        quote!(#path { #(#members: #contents,)* })
    }

    /// The last arm of a `match` on two values, which a single variant does not need.
    pub fn otherwise(&self, arm: TokenStream) -> Option<TokenStream> {
        (self.variants.len() > 1).then_some(arm)
    }
}

impl Variant {
    pub fn active_fields(&self) -> impl Iterator<Item = &Field> {
        self.fields
            .iter()
            .filter(|field| field.tangent_member.is_some())
    }
}

impl Field {
    pub fn holds_trait_object(&self) -> bool {
        types::contains(&self.ty, |part| matches!(part, Type::TraitObject(_)))
    }

    pub fn member_of(&self, side: Side) -> &Member {
        match (side, &self.tangent_member) {
            (Side::Tangent, Some(member)) => member,
            _ => &self.member,
        }
    }

    /// The field's name or position, as text.
    pub fn label(&self) -> String {
        match &self.member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        }
    }

    pub fn binding(&self, prefix: &str) -> Ident {
        names::local(&format!("{prefix}_{}", self.position))
    }
}
