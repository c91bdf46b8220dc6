//! The shadow of a derived type.
//!
//! It is a nominal struct, so that a type can contain itself, around a tuple with one part for each
//! field. Its parameters are the mode and the *shadows* of the generic leaves, never the user's
//! types. So `Name<f32>`, `Name<f64>` and a generic `Name<T>` share one, and it has no lifetime.

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Index, Type};

use super::generics::{Borrowing, Part, same_type};
use super::model::{Field, Model, Variant};
use crate::names;
use crate::types::{self, Container};

/// The longest tuple that is a shadow. A type with more fields gets tuples of tuples.
const WIDTH: usize = 16;

fn nest(parts: Vec<TokenStream>, group: &dyn Fn(&[TokenStream]) -> TokenStream) -> TokenStream {
    if parts.len() <= WIDTH {
        return group(&parts);
    }
    nest(parts.chunks(WIDTH).map(group).collect(), group)
}

/// The `Sharing` of the type, whose parts nest as those of its shadow do.
pub fn sharing(model: &Model) -> TokenStream {
    let (runtime, position) = (names::runtime(Span::call_site()), names::local("position"));
    let leaves = model.fields().map(
        |Field {
             ty, tangent_member, ..
         }| match tangent_member {
            Some(_) => quote!(<#ty as ::ad_runtime::Flatten>::__SHARING),
            None => quote!(#runtime::Sharing::Nothing),
        },
    );
    nest(
        leaves.collect(),
        &|parts| quote!(#runtime::Sharing::Parts(|#position| [#(#parts),*][#position])),
    )
}

/// The tuple indices that lead to the part of `field`, outermost first.
fn route(model: &Model, field: &Field) -> Vec<usize> {
    let (mut count, mut position) = (model.fields().count(), field.position);
    let mut route = Vec::new();
    while count > WIDTH {
        route.insert(0, position % WIDTH);
        (count, position) = (count.div_ceil(WIDTH), position / WIDTH);
    }
    route.insert(0, position);
    route
}

/// What follows a shadow or its cotangent to reach the part of `field`.
pub fn access(model: &Model, field: &Field) -> TokenStream {
    let indices = route(model, field).into_iter().map(Index::from);
    quote!(.0 #(.#indices)*)
}

struct Layout<'a> {
    model: &'a Model,
    leaves: Vec<Type>,
    /// The parameter that stands for the shadow of each leaf.
    stand_ins: Vec<Ident>,
    parameters: TokenStream,
    arguments: TokenStream,
}

pub fn items(model: &Model) -> TokenStream {
    let runtime = names::runtime(Span::call_site());
    let layout = Layout::new(model);
    let Layout {
        leaves,
        stand_ins,
        parameters,
        arguments,
        ..
    } = &layout;
    let [shadow, cotangent, parts] = ["Shadow", "Cotangent", "Parts"].map(|role| layout.name(role));
    let shadows = model.fields().map(|field| layout.shadow_of(field));
    let tuple = nest(shadows.collect(), &|parts| quote!((#(#parts,)*)));
    let fields = model.variants.iter().flat_map(|variant| {
        let layout = &layout;
        variant
            .fields
            .iter()
            .map(move |field| layout.field_impl(variant, field))
    });
    let lends = model
        .active_fields()
        .any(|field| may_lend(model, &field.ty));
    let (ty, own_parameters, bounds) = (&model.ty, model.parameters(), model.bounds());
    quote! {
        #[allow(type_alias_bounds)]
        type #parts<#parameters> = #tuple;
        ::ad_runtime::__derived_shadow!(
            #shadow #cotangent #parts [#parameters] [#arguments] #lends #(|| <#stand_ins as #runtime::Shadow>::LENDS_MUTABLY)*
        );

        impl<#own_parameters __M: #runtime::Mode, #(#stand_ins: #runtime::Shadow,)*> #runtime::Shadowed<__M> for #ty
        where #bounds #(#leaves: #runtime::Shadowed<__M, Shadow = #stand_ins>,)*
        {
            type Shadow = #shadow<#arguments>;
        }
        impl<#own_parameters> #runtime::Derived for #ty where #bounds {}
        #(#fields)*
    }
}

/// Whether a field may hold a `&mut`. Asking its shadow would not end for types that hold each
/// other.
fn may_lend(model: &Model, ty: &Type) -> bool {
    types::contains(ty, |part| {
        let borrows = !same_type(part, &model.without_lifetimes(part));
        let hides_how = matches!(part, Type::Path(_)) && Container::of(part).is_none();
        types::is_unique_reference(part) || borrows && hides_how
    })
}

impl<'a> Layout<'a> {
    fn new(model: &'a Model) -> Self {
        let runtime = names::runtime(Span::call_site());
        let leaves = model.leaves(Borrowing::IsLeaf);
        let stand_ins: Vec<_> = (0..leaves.len())
            .map(|index| format_ident!("__S{index}"))
            .collect();
        let constants = model.generics.const_params();
        let (constants, types): (Vec<_>, Vec<_>) = constants
            .map(|parameter| (&parameter.ident, &parameter.ty))
            .unzip();
        Self {
            parameters: quote! {
                __M: #runtime::Mode, #(#stand_ins: #runtime::Shadow,)* #(const #constants: #types,)*
            },
            arguments: quote!(__M, #(#stand_ins,)* #(#constants,)*),
            model,
            leaves,
            stand_ins,
        }
    }

    fn name(&self, role: &str) -> Ident {
        format_ident!(
            "{role}Of{}",
            self.model.name.unraw(),
            span = Span::call_site()
        )
    }

    /// A type that has the shadow of `field` and mentions only the shadow's own parameters.
    fn proxy(&self, field: &Field) -> Type {
        let runtime = names::runtime(field.ty.span());
        if field.tangent_member.is_none() {
            return syn::parse_quote!(::ad_runtime::NoTangent);
        }
        let proxy = self
            .model
            .map_parts(&field.ty, Borrowing::IsLeaf, |part, ty| {
                let shadow = match part {
                    Part::Leaf => {
                        let mut pairs = self.leaves.iter().zip(&self.stand_ins);
                        let stand_in = pairs
                            .find(|(leaf, _)| same_type(leaf, ty))
                            .map(|pair| pair.1);
                        quote!(#stand_in)
                    }
                    Part::Recursion => {
                        let (shadow, arguments) = (self.name("Shadow"), &self.arguments);
                        quote!(#shadow<#arguments>)
                    }
                };
                *ty = syn::parse_quote!(#runtime::Casting<#shadow>);
            });
        self.model.without_lifetimes(&proxy)
    }

    fn shadow_of(&self, field: &Field) -> TokenStream {
        let (runtime, proxy) = (names::runtime(field.ty.span()), self.proxy(field));
        quote_spanned!(field.ty.span()=> <#proxy as #runtime::Shadowed<__M>>::Shadow)
    }

    fn field_impl(&self, variant: &Variant, field: &Field) -> TokenStream {
        let runtime = names::runtime(Span::call_site());
        let (parameters, arguments) = (&self.parameters, &self.arguments);
        let (shadow, parts) = (self.name("Shadow"), self.name("Parts"));
        let (any_variant, variant_key) = match &variant.name {
            Some(name) => {
                let key = names::key(&name.unraw().to_string());
                (None, quote!(#key))
            }
            None => (Some(quote!(const __V: u64,)), quote!(__V)),
        };
        let (mut tuple, mut offsets) = (quote!(#parts<#arguments>), Vec::new());
        for index in route(self.model, field)
            .into_iter()
            .map(Literal::usize_unsuffixed)
        {
            let part = quote!(<#tuple as #runtime::Field<0, #index>>);
            offsets.push(quote!(#part::OFFSET));
            tuple = quote!(#part::Part);
        }
        let (key, proxy) = (names::member_key(&field.member), self.proxy(field));
        let (access, whole) = (access(self.model, field), names::local("whole"));
        // Naming the part through a bound lets a public type have a field of a private one.
        quote! {
            impl<#parameters #any_variant __Part: #runtime::Shadow> #runtime::Field<#variant_key, #key> for #shadow<#arguments>
            where #proxy: #runtime::Shadowed<__M, Shadow = __Part>
            {
                type Part = __Part;
                const OFFSET: usize = #(#offsets)+*;

                #[inline]
                fn part(&mut self) -> &mut __Part { &mut self #access }
                #[inline]
                fn cotangent(#whole: &mut Self::Cot) -> &mut #runtime::Cot<__Part> {
                    &mut #whole #access
                }
            }
        }
    }
}
