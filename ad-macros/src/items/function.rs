//! A free function, and its companion: the empty enum of the same name that holds its twin.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Error, Ident, ItemFn, Result, parse_quote};

use super::long_arrays::LongArrays;
use super::options::Options;
use super::scope::Scope;
use super::shadow_type::ShadowType;
use super::signature::Purpose;
use super::twin::{self, Twin};
use super::{entry, foreign, streams};
use crate::names;
use crate::types;

pub fn expand(
    function: &mut ItemFn,
    options: &Options,
    errors: &mut Vec<Error>,
) -> Result<TokenStream> {
    let this = Ident::new("Self", Span::call_site());
    if function.sig.receiver().is_some() || types::mentions(&function.sig, &this) {
        let message = "to differentiate a method, put `#[differentiate]` on its `impl` block too";
        return Err(Error::new(function.sig.ident.span(), message));
    }
    if function.sig.ident == "drop" && function.sig.inputs.len() == 1 {
        let message = "cannot differentiate a function that passes for the standard `drop`; \
                       give it another name";
        return Err(Error::new(function.sig.ident.span(), message));
    }
    let scope = Scope::default().around(&function.sig, &function.block);
    let mut signature = super::signature_or_default(&function.sig, options, &scope, errors)?;
    // A call of `module::grad` looks like one of an entry point, so it needs a twin beside it.
    let has_sibling = names::is_nested_entry_point(&function.sig.ident);
    let aliases = (!has_sibling).then(|| signature.hoist());
    let long_arrays = LongArrays::of(&signature, &function.block, options);
    let mut twin = Twin::new(signature, long_arrays, &function.block, options, errors);
    if options.foreign.is_some() && !options.has_custom_rule() {
        foreign::check_against_real(&mut twin);
    }

    let (name, visibility) = (&function.sig.ident, &function.vis);
    let forward = names::forward(function.sig.inputs.len(), Span::call_site());
    let mut hidden = vec![twin.define(&forward), callable(&twin, &forward)];
    hidden.extend(
        options
            .foreign
            .map(|_| foreign::confirmation(&twin.signature)),
    );
    let is_differentiated =
        |input: &super::signature::Input| input.purpose != super::signature::Purpose::Constant;
    let bits = twin
        .signature
        .inputs
        .iter()
        .rev()
        .fold(0_u64, |bits, input| {
            bits << 1 | u64::from(is_differentiated(input))
        });
    hidden.push(quote!(const __DIFFERENTIATED: u64 = #bits;));
    hidden.push(quote!(const __CONSTANT: u64 = !#bits;));
    let mut joint = forward.clone();
    if let Some(body) = &twin.compiled.joint {
        joint = format_ident!("__joint");
        hidden.push(twin.define_with(&joint, body));
    }
    let [description, entry_points] = entry::of_companion(&twin, &forward, &joint, visibility);

    let (allow, inherited) = (twin::allow_lints(), twin::inherited(&function.attrs));
    let summary = format!("The derivatives of [`{name}()`].");
    let (explanation, inline) = (
        &twin.compiled.explanation,
        twin.compiled.inlining.attribute(),
    );
    let sibling = has_sibling.then(|| {
        let sibling = twin.define(&names::twin(name));
        quote!(#[doc(hidden)] #inherited #allow #visibility #sibling)
    });
    let companion = quote! {
        #sibling

        #[doc = #summary]
        #inherited
        #[allow(dead_code, non_camel_case_types, missing_debug_implementations, missing_copy_implementations)]
        #[allow(clippy::pedantic, clippy::restriction)]
        #visibility enum #name {}

        #inherited
        #allow
        const _: () = {
            #aliases
            #description
            impl #name {
                #(#[doc(hidden)] #inline #visibility #hidden)*
                #entry_points

                /// What the gradient's code saves and records, and why.
                #visibility fn explain() -> ::ad_runtime::Explanation {
                    #explanation
                }
            }
        };
    };
    // A program may want only the derivatives.
    function.attrs.push(parse_quote!(#[allow(dead_code)]));
    Ok(companion)
}

/// `__callable`, which lets the function be passed to another as if it were a closure.
fn callable(twin: &Twin, forward: &Ident) -> TokenStream {
    let (runtime, mode, signature) = (
        names::runtime(Span::call_site()),
        twin::mode(),
        &twin.signature,
    );
    let [function, cx, frame, shadows, call, value, shadow, pullback] = [
        "function", "cx", "frame", "shadows", "call", "value", "shadow", "pullback",
    ]
    .map(names::local);
    let lodging = names::local("lodging");
    let takes_impl_trait = signature
        .inputs
        .iter()
        .any(|input| types::contains_impl_trait(&input.ty));
    if takes_impl_trait
        || streams::takes_any(signature)
        || twin.is_untied()
        || matches!(signature.output, syn::Type::Never(_))
    {
        return quote! {
            fn __callable<__F, #mode>(
                #function: __F, _: #runtime::Lane<#mode>
            ) -> (__F, #runtime::Inert) {
                (#function, #runtime::Shadow::CONSTANT)
            }
        };
    }

    let arguments = signature.inputs.iter().map(|input| match input.purpose {
        Purpose::Constant => ShadowType::Inert,
        _ => input.shape.clone(),
    });
    let (arguments, result) = (
        ShadowType::Tuple(arguments.collect()).shadow(&mode),
        signature.result.shadow(&mode),
    );
    let closure = quote!(#runtime::Closure<#arguments, #result, #mode, #runtime::No>);
    let (types, output) = (
        signature.inputs.iter().map(|input| &input.ty),
        &signature.written.output,
    );
    let shape = quote!((#(#types),*) #output);
    let names: Vec<_> = signature.inputs.iter().map(|input| &input.name).collect();
    let generic_arguments = signature.generic_arguments();
    let passed = (signature.inputs.iter().zip((0..).map(syn::Index::from))).map(
        |(input, index)| match input.purpose {
            Purpose::Constant => quote!(#runtime::Shadow::CONSTANT),
            _ => quote!(#shadows.#index),
        },
    );

    let mut generics = signature.written.generics.clone();
    generics
        .params
        .push(parse_quote!(__F: ::core::ops::FnOnce #shape));
    let generics = signature.with_mode(generics);
    let (generics, _, bounds) = generics.split_for_impl();
    let run = quote!(Self::#forward::<#(#generic_arguments,)* #mode>(#(#names,)* #call));
    let run = twin.long_arrays.adapt(signature, &mode, run);
    quote! {
        fn __callable #generics(#function: __F, _: #runtime::Lane<#mode>)
            -> (impl ::core::marker::Copy + ::core::ops::Fn #shape, #closure)
        #bounds
        {
            { use #runtime::Companion as _; Self::__confirm(&#function); }
            let #shadow = <#closure as #runtime::Shadow>::CONSTANT;
            (
                move |#(#names),*| {
                    let (#frame, #lodging) = unsafe { #shadow.enter() };
                    let (#cx, #shadows) = #frame.open();
                    let #call = #runtime::Call::new(#cx, (#(#passed,)*));
                    let (#value, #shadow, #pullback) = #run;
                    #frame.leave(#shadow, #pullback);
                    #value
                },
                #shadow,
            )
        }
    }
}
