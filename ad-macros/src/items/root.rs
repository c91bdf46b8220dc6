//! The body of a twin whose function returns a root of a residual.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Index, Path};

use super::custom::{again, twin_of};
use super::shadow_type::ShadowType;
use super::signature::Signature;
use super::{entry, lifetimes, twin};
use crate::names::{self, local};

pub fn body(signature: &Signature, residual: &Path) -> TokenStream {
    let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
    let [
        call,
        cx,
        root,
        shadow,
        shadows,
        passed,
        back,
        system,
        result,
        failure,
    ] = [
        "call", "cx", "root", "shadow", "shadows", "passed", "back", "system", "result", "failure",
    ]
    .map(local);
    let [ws, seed, all] = ["ws", "seed", "all"].map(local);
    let (name, envelope) = (
        signature.name().to_string(),
        entry::envelope(&signature.output),
    );
    let arguments = again(signature);
    let plain = signature.call_on(&arguments);

    // A method's residual is one too, and has the root after its receiver.
    let is_method = signature.written.receiver().is_some() && residual.segments[0].ident == "Self";
    let place = usize::from(is_method);
    let with_root = |root: TokenStream, mut others: Vec<TokenStream>| {
        others.insert(place, root);
        others
    };
    let is_float = match &signature.result {
        ShadowType::Outcome(parts) => matches!(parts[0], ShadowType::Real),
        shape => matches!(shape, ShadowType::Real),
    };
    let lent = match is_float {
        true => quote!(#root),
        false => quote_spanned!(residual.span()=> #runtime::Lends::lend(&#root)),
    };
    let (_, twin) = twin_of(residual, &with_root(lent, arguments), &passed);
    let run = |parameters: Vec<TokenStream>| {
        let shadows = with_root(quote!(#shadow), parameters);
        quote_spanned! {residual.span()=>
            let (#passed, #back) = #runtime::pass((#(#shadows,)*), #cx);
            let #result = #runtime::finish(#runtime::MethodSite::ALONE, #twin, #back, #cx);
        }
    };
    let positions = || (0..signature.inputs.len()).map(Index::from);
    let on_constants = run(positions().map(|_| quote!(#runtime::INERT)).collect());
    let on_shadows = run(positions().map(|at| quote!(#shadows.#at)).collect());
    let of_root = Index::from(place);
    let others = (0..=signature.inputs.len()).filter(|&position| position != place);
    let others = others.map(Index::from);

    let (mut output, result_shadow) = (signature.output.clone(), signature.result.shadow(&mode));
    lifetimes::rename(&mut output, |_| syn::parse_quote!('_));
    let parameters = signature.arguments().shadow(&mode);
    quote!({
        if const { #runtime::is_wide::<#mode>() } {
            #runtime::give_up();
        }
        let #result: #runtime::Ruled<#output, #result_shadow, #parameters> =
            match <#envelope as #runtime::Envelope>::unwrap(#plain) {
                ::core::result::Result::Err(#failure) => {
                    #runtime::failed::<#envelope, _, _, #parameters>(#failure, &*unsafe { #call.context() })
                }
                ::core::result::Result::Ok(#root) => {
                    let #system = unsafe {
                        #runtime::Linearised::at(#name, &#root, |#shadow, #cx| {
                            #on_constants
                            #result
                        })
                    };
                    let #cx = unsafe { #call.context() };
                    let #shadow = #system.follow(&#root, #call.shadows, #cx, |#shadow, #shadows| {
                        #on_shadows
                        let #back = #result.2;
                        (#result.0, #result.1, #cx.record(move |#ws, #seed| {
                            let #all = #runtime::Pullback::pull(#back, #ws, #seed);
                            (#all.#of_root, (#(#all.#others,)*))
                        }))
                    });
                    #runtime::enclosed::<#envelope, _, _, #parameters, _>(#shadow, #root, #cx)
                }
            };
        #result
    })
}
