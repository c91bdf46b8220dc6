//! An impl of `Sum`, `Product` or `FromIterator`.
//!
//! The shadow of an iterator has no name, so the twin takes the items in a `Vec` and iterates that.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{FnArg, GenericArgument, ImplItemFn, ItemImpl, Path, PathArguments, Result, parse_quote};

use super::block::{self, Method};
use super::host::Host;
use super::shadow_type::ShadowType;
use super::twin;
use crate::names;
use crate::types::Container;

/// Makes `function`, of the trait `path`, take a `Vec` in place of its iterator.
pub fn take_vec(function: &mut ImplItemFn, path: &Path) {
    let item = match path.segments.last().map(|segment| &segment.arguments) {
        Some(PathArguments::AngleBracketed(arguments)) => arguments.args.first().cloned(),
        _ => None,
    };
    let item: GenericArgument = item.unwrap_or_else(|| parse_quote!(Self));
    let Some(FnArg::Typed(parameter)) = function.sig.inputs.first_mut() else {
        return;
    };
    let (pattern, items) = (&parameter.pat, names::local("items"));
    function
        .block
        .stmts
        .insert(0, parse_quote!(let #pattern = #items.into_iter();));
    *parameter = parse_quote!(#items: ::std::vec::Vec<#item>);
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
        .map(|input| (Container::of(&input.ty), &input.shape));
    let Some((Some(Container::Vec(item)), shape @ ShadowType::Seq(_))) = items else {
        // rustc reports the mismatch with the trait, and constant items need no twin.
        return Ok(TokenStream::new());
    };
    let how = match signature.name() {
        name if name == "sum" => quote!(Sum),
        name if name == "product" => quote!(Product),
        _ => quote!(Collect),
    };
    let (seq, result) = (shape.shadow(&mode), signature.result.shadow(&mode));
    let mut generics = block.generics.clone();
    generics
        .params
        .push(parse_quote!(__S: #runtime::gathering::Source));
    let mut generics = signature.with_mode(generics);
    let bounds = &mut generics.make_where_clause().predicates;
    bounds.push(parse_quote!(#runtime::Seq<__S::Shadow>: #runtime::Coerce<#seq>));
    let (generics, _, bounds) = generics.split_for_impl();

    let (self_type, twin, helpers) = (&block.self_ty, host.twin(&quote!(Self), &mode), &host.items);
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
                    #runtime::gathering::through_vec(#items, #cx, #twin)
                }
            }
        };
    })
}
