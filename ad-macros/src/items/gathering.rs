//! An impl of `Sum`, `Product` or `FromIterator`.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{FnArg, GenericArgument, ImplItemFn, ItemImpl, Path, PathArguments, Result, parse_quote};

use super::block::{self, Method};
use super::host::Host;
use super::shadow_type::ShadowType;
use super::{streams, twin};
use crate::names;

/// Makes `function`, of the trait `path`, take an `impl Iterator`, as any twin can.
pub fn take_iterator(function: &mut ImplItemFn, path: &Path) {
    let item = match path.segments.last().map(|segment| &segment.arguments) {
        Some(PathArguments::AngleBracketed(arguments)) => arguments.args.first().cloned(),
        _ => None,
    };
    let item: GenericArgument = item.unwrap_or_else(|| parse_quote!(Self));
    let Some(FnArg::Typed(parameter)) = function.sig.inputs.first_mut() else {
        return;
    };
    *parameter.ty = parse_quote!(impl ::core::iter::Iterator<Item = #item>);
    function.sig.generics = syn::Generics::default();
}

pub fn expand(block: &ItemImpl, method: &mut Method) -> Result<TokenStream> {
    block::check_own_type(block)?;
    let host = Host::in_impl(block, &mut method.twin);
    let (runtime, mode, signature) = (
        names::runtime(Span::call_site()),
        twin::mode(),
        &method.twin.signature,
    );
    let items = signature
        .inputs
        .first()
        .map(|input| (streams::item(&input.ty, &signature.scope), &input.shape));
    let Some((Some(item), ShadowType::Stream(shape))) = items else {
        // rustc reports the mismatch with the trait, and constant items need no twin.
        return Ok(TokenStream::new());
    };
    let how = match signature.name() {
        name if name == "sum" => quote!(Sum),
        name if name == "product" => quote!(Product),
        _ => quote!(Collect),
    };
    let (taken, result) = (shape.shadow(&mode), signature.result.shadow(&mode));
    let mut generics = block.generics.clone();
    generics
        .params
        .push(parse_quote!(__S: #runtime::gathering::Source));
    let mut generics = signature.with_mode(generics);
    let bounds = &mut generics.make_where_clause().predicates;
    bounds.push(parse_quote!(__S::Shadow: #runtime::Coerce<#taken>));
    let (generics, _, bounds) = generics.split_for_impl();

    let (self_type, twin, helpers) = (&block.self_ty, host.path(&quote!(Self)), &host.items);
    let (allow, inherited, [items, cx]) = (
        twin::allow_lints(),
        twin::inherited(&block.attrs),
        ["items", "cx"].map(names::local),
    );
    Ok(quote! {
        #inherited
        #allow
        const _: () = {
            #helpers
            ::ad_runtime::__generated!();

            impl #generics #runtime::gathering::Consume<#runtime::gathering::#how, #item, __S, #mode> for #self_type #bounds {
                type Shadow = #result;
                type Pullback = #runtime::Recorded<#runtime::Cot<#result>, ()>;

                #[inline]
                fn __consume(
                    #items: impl ::core::iter::Iterator<Item = (#item, __S)>,
                    #cx: __Cx<#mode>
                )
                    -> (Self, #result, Self::Pullback)
                {
                    #runtime::gathering::through_twin(#items, #cx, #twin)
                }
            }
        };
    })
}
