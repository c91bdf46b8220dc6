//! Reading the deriving item and its options, and refusing what cannot be differentiated.

use proc_macro2::{Ident, TokenStream};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Data, DeriveInput, Fields, Member, Token, Type, TypePath};

use super::constants;
use super::model::{Field, Model, Style, Variant};

impl Model {
    pub fn parse(input: DeriveInput) -> syn::Result<Self> {
        let name = input.ident;
        let (_, arguments, _) = input.generics.split_for_impl();
        let ty: Type = syn::parse_quote!(#name #arguments);
        let mut parser = Parser {
            ty: &ty,
            positions: 0..usize::MAX,
            generics: &input.generics,
            confirmations: TokenStream::new(),
            errors: Vec::new(),
        };
        let listed = listed_fields(&input.attrs)?;
        let wrapped = listed
            .as_ref()
            .map(|_| wrapped_type(&name, &input.data))
            .transpose()?;
        let variants = match input.data {
            Data::Struct(data) => vec![parser.variant(None, listed.unwrap_or(data.fields))],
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
        let (mut errors, confirmations) = (parser.errors.into_iter(), parser.confirmations);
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
            wrapped,
            confirmations,
        })
    }
}

struct Parser<'a> {
    ty: &'a Type,
    positions: std::ops::Range<usize>,
    generics: &'a syn::Generics,
    confirmations: TokenStream,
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
            let is_constant = self.is_skipped(&field.attrs) || self.needs_no_derive(&field.ty);
            let tangent_member = (!is_constant).then(|| member(kept));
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

    fn needs_no_derive(&mut self, ty: &Type) -> bool {
        let confirmation = constants::confirmation(ty, self.generics);
        self.confirmations.extend(confirmation.clone());
        confirmation.is_some()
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
        let refuse = |attribute| syn::Error::new_spanned(attribute, SKIP_GOES_ON_FIELDS);
        self.errors.extend(options(attributes).map(refuse));
    }
}

const SKIP_GOES_ON_FIELDS: &str = "`#[differentiable(skip)]` goes on each field that is a constant";

/// What the type's own `#[differentiable(fields(x: f64, y: f64))]` lists.
fn listed_fields(attributes: &[Attribute]) -> syn::Result<Option<Fields>> {
    let mut listed = None;
    for attribute in options(attributes) {
        attribute.parse_nested_meta(|option| {
            if option.path.is_ident("skip") {
                return Err(option.error(SKIP_GOES_ON_FIELDS));
            }
            if !option.path.is_ident("fields") || listed.is_some() {
                return Err(option.error(
                    "the only option of a type is one `#[differentiable(fields(name: Type, ..))]`",
                ));
            }
            let list;
            syn::parenthesized!(list in option.input);
            let mut named = list.parse_terminated(syn::Field::parse_named, Token![,])?;
            named
                .iter_mut()
                .for_each(|field| field.vis = syn::parse_quote!(pub));
            listed = Some(Fields::Named(syn::parse_quote!({ #named })));
            Ok(())
        })?;
    }
    Ok(listed)
}

fn wrapped_type(name: &Ident, data: &Data) -> syn::Result<TypePath> {
    if let Data::Struct(syn::DataStruct {
        fields: Fields::Unnamed(fields),
        ..
    }) = data
        && let [
            syn::Field {
                ty: Type::Path(path),
                ..
            },
        ] = fields.unnamed.iter().collect::<Vec<_>>()[..]
    {
        return Ok(path.clone());
    }
    let message = format!(
        "`fields(..)` makes another crate's struct differentiable through a wrapper; \
         write `struct {name}(TheirStruct);`"
    );
    Err(syn::Error::new(name.span(), message))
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
