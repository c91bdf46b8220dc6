//! The deriving type, with a struct seen as an enum of one variant.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Data, DeriveInput, Fields, GenericParam, Generics, Member, Type, Visibility};

use crate::names;

pub struct Model {
    pub visibility: Visibility,
    pub name: Ident,
    pub generics: Generics,
    /// `Name<'a, T, N>`.
    pub ty: Type,
    pub variants: Vec<Variant>,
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
    pub fn parse(input: DeriveInput) -> syn::Result<Self> {
        let name = input.ident;
        let (_, arguments, _) = input.generics.split_for_impl();
        let ty: Type = syn::parse_quote!(#name #arguments);
        let mut parser = Parser {
            ty: &ty,
            positions: 0..usize::MAX,
            errors: Vec::new(),
        };
        parser.refuse_options(&input.attrs);
        let variants = match input.data {
            Data::Struct(data) => vec![parser.variant(None, data.fields)],
            Data::Enum(data) => (data.variants.into_iter())
                .map(|variant| {
                    parser.refuse_options(&variant.attrs);
                    parser.variant(Some(variant.ident), variant.fields)
                })
                .collect(),
            Data::Union(data) => {
                let message = "a union cannot be differentiated, because nothing says which of \
                               its fields holds a value; use an enum";
                return Err(syn::Error::new_spanned(data.union_token, message));
            }
        };
        let mut errors = parser.errors.into_iter();
        if let Some(mut all) = errors.next() {
            all.extend(errors);
            return Err(all);
        }
        let mut generics = input.generics;
        SpellSelf(&ty).visit_generics_mut(&mut generics);
        Ok(Self {
            visibility: input.vis,
            name,
            generics,
            ty,
            variants,
        })
    }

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
        quote!(#path { #(#members: #bindings,)* .. })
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
    pub fn member_of(&self, side: Side) -> &Member {
        match (side, &self.tangent_member) {
            (Side::Tangent, Some(member)) => member,
            _ => &self.member,
        }
    }

    pub fn binding(&self, prefix: &str) -> Ident {
        names::local(&format!("{prefix}_{}", self.position))
    }
}

struct Parser<'a> {
    ty: &'a Type,
    positions: std::ops::Range<usize>,
    errors: Vec<syn::Error>,
}

impl Parser<'_> {
    fn variant(&mut self, name: Option<Ident>, declared: Fields) -> Variant {
        let style = match declared {
            Fields::Named(_) => Style::Named,
            Fields::Unnamed(_) => Style::Tuple,
            Fields::Unit => Style::Unit,
        };
        let (mut fields, mut kept) = (Vec::new(), 0);
        for (index, mut field) in declared.into_iter().enumerate() {
            let member = |index: usize| field.ident.clone().map_or(index.into(), Member::Named);
            let tangent_member = (!self.is_skipped(&field.attrs)).then(|| member(kept));
            kept += usize::from(tangent_member.is_some());
            SpellSelf(self.ty).visit_type_mut(&mut field.ty);
            fields.push(Field {
                member: member(index),
                visibility: field.vis,
                ty: field.ty,
                position: self.positions.next().unwrap_or_default(),
                tangent_member,
            });
        }
        Variant {
            name,
            style,
            fields,
        }
    }

    fn is_skipped(&mut self, attributes: &[Attribute]) -> bool {
        let mut skipped = false;
        for attribute in options(attributes) {
            let parsed = attribute.parse_nested_meta(|option| {
                skipped = true;
                if option.path.is_ident("skip") {
                    Ok(())
                } else {
                    Err(option.error("the only option of a field is `#[differentiable(skip)]`"))
                }
            });
            self.errors.extend(parsed.err());
        }
        skipped
    }

    fn refuse_options(&mut self, attributes: &[Attribute]) {
        let message = "`#[differentiable(skip)]` goes on each field that is a constant";
        let refuse = |attribute| syn::Error::new_spanned(attribute, message);
        self.errors.extend(options(attributes).map(refuse));
    }
}

fn options(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("differentiable"))
}

/// Replaces `Self`, which would mean something else in the tangent and the shadow.
struct SpellSelf<'a>(&'a Type);

impl VisitMut for SpellSelf<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(path) if path.qself.is_none() && path.path.is_ident("Self") => {
                *ty = self.0.clone();
            }
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}
