//! The hidden methods of an annotated trait.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{Error, ItemTrait, Result, TraitItem, TraitItemFn, parse_quote};

use super::{
    dispatch, evidence, hidden_name, hiding, mask, object, provided, relay, returns_impl_trait,
    vouchers,
};
use crate::items::host::{self, Host};
use crate::items::long_arrays::LongArrays;
use crate::items::options::Options;
use crate::items::scope::Scope;
use crate::items::shadow_type::ShadowType;
use crate::items::signature::{self, Signature};
use crate::items::twin::{self, Twin};
use crate::items::{block, query};
use crate::names;
use crate::types;

/// The mask of a method that is not differentiated.
const SKIPPED: u32 = u32::MAX;

pub fn expand(
    declaration: &mut ItemTrait,
    outer: &Options,
    errors: &mut Vec<Error>,
) -> TokenStream {
    errors.extend(outer.check_for_block("trait").err());
    let (scope, beside) = (
        Scope::of_trait(declaration),
        [
            object::shadows(declaration),
            hiding::declare_guards(declaration).unwrap_or_default(),
        ],
    );
    let ([by_value, by_type], needs) =
        (vouchers(), provided::needs_of_callees(declaration, &scope));
    let mut added = vec![
        quote!(fn #by_value(&self, _: u64) -> bool { false }),
        quote!(fn #by_type(_: u64) -> bool where Self: ::core::marker::Sized { false }),
        evidence::declare(),
    ];
    for (item, needs) in declaration.items.iter_mut().zip(needs) {
        let TraitItem::Fn(function) = item else {
            continue;
        };
        let options = block::options_within(&mut function.attrs, &function.sig, outer, errors);
        let mut scope = scope.clone();
        scope.is_provided = function.default.is_some();
        let owner = Owner {
            name: &declaration.ident,
            generics: &declaration.generics,
            scope: &scope,
        };
        match owner.members(function, options.as_ref(), needs, errors) {
            Ok(members) => {
                let attributes = twin::inherited(&function.attrs);
                added.extend(members.iter().map(|member| quote!(#attributes #member)));
            }
            Err(error) => errors.push(error),
        }
    }
    let allow = twin::allow_lints();
    let added = added
        .iter()
        .map(|item| TraitItem::Verbatim(quote!(#[doc(hidden)] #allow #[inline(always)] #item)));
    declaration.items.extend(added);
    beside.into_iter().collect()
}

/// The trait that a method belongs to.
struct Owner<'a> {
    name: &'a Ident,
    generics: &'a syn::Generics,
    scope: &'a Scope,
}

impl Owner<'_> {
    /// The hidden methods that go with `function`.
    fn members(
        &self,
        function: &TraitItemFn,
        options: Option<&Options>,
        needs: Vec<syn::Type>,
        errors: &mut Vec<Error>,
    ) -> Result<Vec<TokenStream>> {
        if signature::check_kind(&function.sig).is_err() && options.is_none()
            || returns_impl_trait(&function.sig)
        {
            return Ok(Vec::new());
        }
        if options.is_some_and(Options::has_custom_rule) && function.default.is_none() {
            let message =
                "a custom rule differentiates one body, so it goes on the method in each impl";
            return Err(Error::new(function.sig.ident.span(), message));
        }
        let runtime = names::runtime(Span::call_site());
        let mut signature = crate::items::signature_or_default(
            &function.sig,
            options.unwrap_or(&Options::default()),
            self.scope,
            errors,
        )?;
        let within = provided::complete(&mut signature, needs);
        let (name, arguments) = (self.name, self.generics.split_for_impl().1);
        let this = quote!(<Self as #name #arguments>);

        let mask = if options.is_some() {
            mask(&signature)
        } else {
            SKIPPED
        };
        let varying = hidden_name("varying", signature.name());
        let mut members = vec![quote! {
            fn #varying() -> #runtime::Varying<#mask> where Self: ::core::marker::Sized {
                #runtime::Varying
            }
        }];
        let mut declared = self.declare(&signature, &hidden_name("answer", signature.name()));
        let (call_frame, plain) = (
            names::local("call_frame"),
            forward(&this, signature.name(), &signature, None),
        );
        declared
            .inputs
            .push(parse_quote!(mut #call_frame: #runtime::CallFrame));
        let provided = options
            .zip(function.default.as_ref())
            .map(|(options, body)| {
                let mut twin =
                    Twin::new(within.clone(), LongArrays::default(), body, options, errors);
                if needs_sized(&within) {
                    let generics = &mut twin.signature.written.generics;
                    let bounds = &mut generics.make_where_clause().predicates;
                    bounds.push(parse_quote!(Self: ::core::marker::Sized));
                }
                let host = Host::in_trait(self.name, self.generics, &mut twin);
                let (is_kept, dispatch) = (
                    vouches(&this, &signature),
                    dispatch(&host, &within, &signature.arguments()),
                );
                quote!(if #is_kept { return { #dispatch }; })
            });
        members.push(quote!(#declared { #provided #plain }));
        let answer = hidden_name("answer", signature.name());
        if let Some(twin) = options.and_then(|_| relay::twin(&signature, &this, &answer)) {
            members.push(twin);
            members.extend(twin::how(&signature));
        } else if options.is_some() {
            members.push(self.virtual_twin(&signature, &this));
            members.extend(twin::how_in_trait(&signature, self.generics));
        } else if query::is_query(&signature) && !needs_sized(&signature) {
            signature.scope.qualifier = Some(quote!(#this::));
            members.push(query::twin(&signature, &names::twin(signature.name())));
            members.extend(query::how(&signature));
        }
        Ok(members)
    }

    /// The method's signature under another name, with the bounds that differentiating it adds.
    fn declare(&self, signature: &Signature, name: &Ident) -> syn::Signature {
        let runtime = names::runtime(Span::call_site());
        let mut declared = twin::renamed(signature, name);
        host::make_immutable(&mut declared);
        let floats = self
            .generics
            .type_params()
            .map(|parameter| &parameter.ident);
        let floats = floats.filter(|name| self.scope.is_float(name));
        let bounds = &mut declared.generics.make_where_clause().predicates;
        bounds.extend(
            floats.map(|name| -> syn::WherePredicate { parse_quote!(#name: #runtime::ModalFloat) }),
        );
        bounds.extend(signature.modal_bounds());
        if needs_sized(signature) {
            bounds.push(parse_quote!(Self: ::core::marker::Sized));
        }
        declared
    }

    fn virtual_twin(&self, signature: &Signature, this: &TokenStream) -> TokenStream {
        let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
        let [call, call_frame] = ["call", "call_frame"].map(names::local);
        let (arguments, result) = (
            signature.arguments().stand_in(),
            signature.result.stand_in(),
        );
        let is_scalar =
            |shape: &ShadowType| matches!(shape, ShadowType::Real | ShadowType::Constant);
        let is_scalar = matches!(signature.result, ShadowType::Real)
            && !signature.inputs.is_empty()
            && signature.inputs.iter().all(|input| is_scalar(&input.shape));
        let output = twin::value_type(&signature.written);
        let (virtual_call, reply) = if is_scalar {
            (
                quote!(#runtime::Eager<#arguments>),
                quote!(#runtime::Sloped<#output, #arguments>),
            )
        } else {
            (
                quote!(#runtime::Virtual<#arguments, #result>),
                quote!(#runtime::Replied<#output, #arguments, #result>),
            )
        };

        let mut declared = self.declare(signature, &names::twin(signature.name()));
        let (mut pattern, mut virtual_call) = (quote!(#call), virtual_call);
        if let Some(instance) = twin::instance(self.generics) {
            pattern = quote!(#runtime::OfInstance(#call, _));
            virtual_call = quote!(#runtime::OfInstance<#virtual_call, #instance>);
        }
        if signature.generic_arguments().is_empty() {
            declared.inputs.push(parse_quote!(#pattern: #virtual_call));
        } else {
            declared.generics.params.push(parse_quote!(#mode));
            declared.inputs.push(
                parse_quote!((#pattern, _): (#virtual_call, ::core::marker::PhantomData<#mode>)),
            );
        }
        declared.output = parse_quote!(-> #reply);
        let answer = forward(
            this,
            &hidden_name("answer", signature.name()),
            signature,
            Some(&call_frame),
        );
        let name = signature.name().unraw().to_string();
        quote! {
            #declared {
                unsafe { #call.ask::<Self, _>(#name, #[inline(always)] move |#call_frame| #answer) }
            }
        }
    }
}

/// Asks the impl whether it keeps the provided method.
fn vouches(this: &TokenStream, signature: &Signature) -> TokenStream {
    let ([by_value, by_type], key) = (
        vouchers(),
        names::key(&signature.name().unraw().to_string()),
    );
    match signature.inputs.first() {
        Some(signature::Input { name, .. }) if !needs_sized(signature) => {
            quote!(#this::#by_value(&*#name, #key))
        }
        _ => quote!(#this::#by_type(#key)),
    }
}

/// A call of the trait's method `name` on the parameters of `signature`.
fn forward(
    this: &TokenStream,
    name: &Ident,
    signature: &Signature,
    last: Option<&Ident>,
) -> TokenStream {
    let generics = match last {
        Some(_) => signature.generic_arguments(),
        None => signature.original_arguments(),
    };
    let names = signature.inputs.iter().map(|input| &input.name);
    quote!(#this::#name::<#(#generics),*>(#(#names,)* #last))
}

/// Whether a body for the method needs `Self: Sized`.
pub fn needs_sized(signature: &Signature) -> bool {
    let is_self = |ty: &syn::Type| types::name(ty).is_some_and(|name| name == "Self");
    let inputs = signature.inputs.iter().map(|input| &input.ty);
    let mut owned = inputs
        .chain([&signature.output])
        .filter(|ty| types::reference(ty).is_none());
    signature.written.receiver().is_none() || owned.any(|ty| types::contains(ty, is_self))
}
