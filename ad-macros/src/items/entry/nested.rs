//! The twins of the entry points, for a derivative inside a differentiated function.
//!
//! Each only forwards to the runtime, under one bound that is checked where it is called.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Type, parse_quote};

use super::table::{Given, Method, method};
use super::{Parameter, Writer, derived_name, one_or_tuple};
use crate::items::signature::Purpose;
use crate::names::{self, local};
use crate::types;

/// The impls that go beside the description, and the twins. There are none if the function has a
/// `&mut` parameter. `written` are the types of the parameters.
pub fn twins(writer: &Writer, written: &[Type]) -> [TokenStream; 2] {
    let parameters = &writer.subject.parameters;
    if (parameters.iter()).any(|parameter| types::is_unique_reference(&parameter.ty)) {
        return Default::default();
    }
    let nested = Nested::new(writer, written);
    let twins = names::NESTED_ENTRY_POINTS.map(|name| nested.twin(method(name)));
    let spreads = [&[][..], &nested.directions].map(|directions| nested.spread(directions));
    [quote!(#(#spreads)*), quote!(#(#twins)*)]
}

struct Nested<'a> {
    writer: &'a Writer<'a>,
    /// The runtime's module.
    entry: TokenStream,
    /// For each parameter: how it is declared, and its type, value and way to be kept in the tuple.
    declared: TokenStream,
    types: TokenStream,
    values: TokenStream,
    keeping: TokenStream,
    /// For each input, the name of its direction and of that one's type.
    directions: Vec<(Ident, Ident)>,
}

impl<'a> Nested<'a> {
    fn new(writer: &'a Writer<'a>, written: &[Type]) -> Self {
        let (runtime, subject) = (&writer.runtime, writer.subject);
        let entry = quote!(#runtime::entry);
        let [mut declared, mut types, mut values, mut keeping]: [TokenStream; 4] =
            Default::default();
        let all = subject.parameters.iter().zip(writer.description.types());
        for ((Parameter { name, purpose, .. }, ty), written) in all.zip(written) {
            let way = way_to_keep(written);
            declared.extend(quote!(#name: #ty,));
            if *purpose == Purpose::Wrt {
                types.extend(quote!(#ty,));
                values.extend(quote!(#name,));
                keeping.extend(quote!(#entry::#way,));
            } else {
                types.extend(quote!(#entry::Held<#ty>,));
                values.extend(quote!(#entry::Held(#name),));
                keeping.extend(quote!(#entry::Constantly<#entry::#way>,));
            }
        }
        let inputs = subject.with_purpose(Purpose::Wrt).enumerate();
        let direction =
            |(rank, input)| (derived_name("direction", input), format_ident!("__D{rank}"));
        Self {
            writer,
            entry,
            declared,
            types,
            values,
            keeping,
            directions: inputs.map(direction).collect(),
        }
    }

    fn spread(&self, directions: &[(Ident, Ident)]) -> TokenStream {
        let Self {
            entry,
            types,
            values,
            keeping,
            ..
        } = self;
        let description = &self.writer.description;
        let (this, arguments) = (description.ty(), description.arguments(TokenStream::new()));
        let more: Vec<_> = directions.iter().map(|direction| &direction.1).collect();
        let mut generics = description.generics().clone();
        (generics.params).extend(
            more.iter()
                .map(|ty| -> syn::GenericParam { parse_quote!(#ty) }),
        );
        let (generics, _, bounds) = generics.split_for_impl();
        // The runtime copies the floats of the directions.
        let ignored = more.iter().map(|_| quote!(#entry::Plain));
        quote! {
            impl #generics #entry::Spread<(#types #(#more,)*)> for #this #bounds {
                type Keeping = (#keeping #(#ignored,)*);

                #[inline]
                fn arguments((#values ..): (#types #(#more,)*)) -> #entry::Arguments<Self> {
                    #arguments
                }
            }
        }
    }

    fn twin(&self, method: &Method) -> TokenStream {
        let Self {
            entry,
            declared,
            types,
            values,
            ..
        } = self;
        let (description, visibility) = (&self.writer.description, &self.writer.subject.visibility);
        let directions = match method.given.contains(&Given::Directions) {
            true => &self.directions[..],
            false => &[],
        };
        let (names, more): (Vec<_>, Vec<_>) = directions.iter().map(|(a, b)| (a, b)).unzip();
        let given = |directions: &[&Ident]| {
            one_or_tuple(method.given.iter().map(|given| match given {
                Given::Directions => one_or_tuple(directions.iter().map(|each| quote!(#each))),
                _ => one_or_tuple(self.directions.iter().map(|_| quote!(#entry::Returned))),
            }))
        };
        let (given_type, given) = (given(&more), given(&names));
        let (this, call, kind) = (description.ty(), local("call"), method.kind(entry));
        let nested = quote!(#entry::Nested<#this, (#types #(#more,)*), #given_type, __C, __R>);

        let generics = description.generics();
        let (own, length) = (generics.params.iter(), method.length());
        let predicates = generics.where_clause.iter().flat_map(|all| &all.predicates);
        let name = names::twin(&Ident::new(method.name, Span::call_site()));
        quote! {
            #[doc(hidden)] #[track_caller]
            #visibility fn #name<#(#own,)* #length #(#more: ::core::marker::Copy,)* __C, __R>(
                #declared #(#names: #more,)* #call: __C
            ) -> __R
            where #(#predicates,)* #kind: #nested
            {
                unsafe { <#kind as #nested>::twin((#values #(#names,)*), #given, #call) }
            }
        }
    }
}

/// The runtime's way to keep an argument until the reverse pass.
fn way_to_keep(ty: &Type) -> TokenStream {
    let is_plain = types::is_plain_data(types::referent(ty));
    let is_static = |lifetime: &syn::Lifetime| lifetime.ident == "static";
    match types::reference(ty) {
        Some(to) if is_plain && !to.lifetime.as_ref().is_some_and(is_static) => quote!(Copied),
        Some(_) => quote!(Lasting),
        None if is_plain => quote!(Plain),
        None => quote!(Fleeting),
    }
}
