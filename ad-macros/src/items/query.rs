//! A function marked `skip` that only looks at its arguments. It may be given active values, if
//! rustc finds that its result holds no float.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{Item, Type, parse_quote};

use super::options::Options;
use super::scope::Scope;
use super::signature::{Purpose, Signature};
use super::{host, lifetimes, streams, twin};
use crate::names;
use crate::types::{self, Container};

/// Whether the form of `signature` shows that only its result can carry anything away.
pub fn is_query(signature: &Signature) -> bool {
    let only_reads = |ty: &Type| {
        let is_named = |ty: &Type| matches!(ty, Type::Path(_)) && Container::of(ty).is_none();
        let may_write =
            |ty: &Type| types::is_unique_reference(ty) || types::contains_impl_trait(ty);
        let may_hide_a_loan = |ty: &Type| is_named(ty) && !types::is_primitive(ty);
        !types::contains(ty, may_write)
            && (types::is_shared_reference(ty) || !types::contains(ty, may_hide_a_loan))
    };
    signature.inputs.iter().all(|input| only_reads(&input.ty))
        && !types::is_unit(&signature.output)
        && !matches!(signature.output, Type::Never(_))
        && !types::contains_impl_trait(answer(signature).as_ref().unwrap_or(&signature.output))
}

/// The items of the result, if it is an `impl Iterator`.
fn answer(signature: &Signature) -> Option<Type> {
    let is_hidden = matches!(signature.output, Type::ImplTrait(_));
    streams::item(&signature.output, &signature.scope).filter(|_| is_hidden)
}

/// The twin under `name`, which runs the function as it is. It is not generic over the mode, so
/// that it can stand in a vtable.
pub fn twin(signature: &Signature, name: &Ident) -> TokenStream {
    let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
    let mut declared = twin::renamed(signature, name);
    host::make_immutable(&mut declared);
    let answer = lifetimes::forever(&answer(signature).unwrap_or(signature.output.clone()));
    let mut call = quote!(#runtime::Looking<#answer>);
    if !signature.generic_arguments().is_empty() {
        declared.generics.params.push(parse_quote!(#mode));
        call = quote!((#call, ::core::marker::PhantomData<#mode>));
    }
    declared.inputs.push(parse_quote!(_: #call));
    let (value, plain) = (twin::value_type(&signature.written), signature.plain_call());
    declared.output = parse_quote!(-> #runtime::Looked<#value>);
    quote!(#declared { #runtime::Looked(#plain) })
}

/// No parameter of the twin is a constant, to which an active value would be lost.
pub fn how(signature: &Signature) -> Option<TokenStream> {
    let mut signature = signature.clone();
    for input in &mut signature.inputs {
        input.purpose = Purpose::Wrt;
    }
    twin::how(&signature)
}

/// What differentiated code calls for a free function that is marked `skip`.
pub fn companion(item: &Item) -> Option<TokenStream> {
    let Item::Fn(function) = item else {
        return None;
    };
    // A method of a block without the attribute is plain already, and no item can stand beside it.
    if function.sig.receiver().is_some() {
        return None;
    }
    let signature = Signature::new(&function.sig, &Options::all_constant(), &Scope::default());
    let is_float = |ty: &Type| types::contains(ty, types::is_float);
    let signature = (signature.ok()).filter(|it| is_query(it) && !is_float(&it.output))?;
    let (runtime, name, visibility) = (
        names::runtime(Span::call_site()),
        signature.name(),
        &function.vis,
    );
    let twin = twin(
        &signature,
        &names::forward(signature.inputs.len(), Span::call_site()),
    );
    let (allow, inherited) = (twin::allow_lints(), twin::inherited(&function.attrs));
    Some(quote! {
        #inherited
        #allow
        #[allow(missing_debug_implementations, missing_copy_implementations)]
        #[doc(hidden)]
        #visibility enum #name {}

        #inherited
        #allow
        impl #name {
            #visibility const __DIFFERENTIATED: u64 = 0;
            #visibility const __CONSTANT: u64 = 0;

            #[inline]
            #visibility #twin

            #[inline]
            #visibility fn __callable<F, C>(function: F, _: C) -> (F, #runtime::Inert) {
                (function, #runtime::INERT)
            }
        }
    })
}
