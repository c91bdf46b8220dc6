//! An impl of `Iterator`, whose `next` also serves `for` loops and the adaptors.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Error, ImplItemFn, ItemImpl};

use super::block::Method;
use super::shadow_type::ShadowType;
use super::{inherent, twin};
use crate::names::{self, Blanket};

/// Adaptors and loops take the twin of `next`, and would pass over any other method that moves on.
pub fn refuse_override(implemented: Option<&syn::Path>, function: &ImplItemFn) -> Option<Error> {
    let (of, name) = (&implemented?.segments.last()?.ident, &function.sig.ident);
    let message = format!(
        "a differentiated iterator is advanced by `next` alone; if `{name}` does only what `next` \
         would, mark it `#[differentiate(skip)]`"
    );
    let is_passed_over = of == "Iterator" && name != "next" && name != "size_hint";
    is_passed_over.then(|| Error::new(name.span(), message))
}

/// Tells the runtime of the inherent twin of `method`, if that is `next`.
pub fn expand(block: &ItemImpl, method: &Method) -> Option<TokenStream> {
    let (runtime, mode, signature) = (
        names::runtime(Span::call_site()),
        twin::mode(),
        &method.twin.signature,
    );
    let (ShadowType::Mut(state), ShadowType::Outcome(item), true) = (
        &signature.inputs.first()?.shape,
        &signature.result,
        signature.name() == "next",
    ) else {
        return None;
    };
    let (state, item, next) = (
        state.shadow(&mode),
        item[0].shadow(&mode),
        names::twin(signature.name()),
    );
    let generics = signature.with_mode(block.generics.clone());
    let ((own, _, own_bounds), (generics, _, bounds)) =
        (block.generics.split_for_impl(), generics.split_for_impl());
    let (self_type, allow, inherited) = (
        &block.self_ty,
        twin::allow_lints(),
        twin::inherited(&block.attrs),
    );
    let [call, cx, value, shadow, pullback] =
        ["call", "cx", "value", "shadow", "pullback"].map(names::local);
    let defined = block.items.iter().filter_map(|item| match item {
        syn::ImplItem::Fn(function) => Some(&function.sig.ident),
        _ => None,
    });
    let defined: Vec<_> = defined.collect();
    let hidden = inherent::report(self_type, &block.generics, Blanket::OfIterators, &defined);
    Some(quote! {
        #inherited
        #allow
        const _: () = {
            #hidden
            impl #own #runtime::OwnIterator for #self_type #own_bounds {}

            impl #generics #runtime::NextTwin<#mode> for #self_type #bounds {
                type State = #state;
                type Yield = #item;

                #[inline]
                fn __step(&mut self, #call: #runtime::Call<#mode, (#runtime::Mut<#state>,)>)
                    -> #runtime::Stepped<Self::Item, #item>
                {
                    let #cx = unsafe { #call.context() };
                    let (#value, #shadow, #pullback) = Self::#next(self, #call);
                    (#value, #shadow, #cx.erase(#pullback))
                }
            }
        };
    })
}
