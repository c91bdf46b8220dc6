//! The body of a twin that follows the user's `derivative`, `vjp` or `jvp` rule.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Ident, Index, Path, Result, Type};

use super::entry::Mode;
use super::options::Options;
use super::shadow_type::ShadowType;
use super::signature::{Input, Purpose, Signature};
use super::{entry, lifetimes, root, twin};
use crate::compile::Compiled;
use crate::names::{self, local};
use crate::types;

pub fn compile(signature: &Signature, options: &Options) -> Result<Compiled> {
    let runtime = names::runtime(Span::call_site());
    for input in signature
        .inputs
        .iter()
        .filter(|input| input.purpose != Purpose::Constant)
    {
        if input.shape.contains(|shape| {
            matches!(
                shape,
                ShadowType::Mut(_) | ShadowType::Closure(_) | ShadowType::Opaque
            )
        }) {
            let message = "a custom rule cannot differentiate a `&mut`, a closure or a trait \
                           object; leave this parameter out of `wrt(..)`, and return what the \
                           function computes";
            return Err(Error::new_spanned(&input.pattern, message));
        }
    }
    if signature.with_purpose(Purpose::Wrt).next().is_none() {
        return Err(Error::new(
            signature.name().span(),
            "a custom rule needs a parameter to differentiate",
        ));
    }
    let body = match (&options.derivative, &options.root_of) {
        (Some(rule), _) => derivative(signature, rule)?,
        (_, Some(residual)) => root::body(signature, residual),
        _ => products(signature, options),
    };
    let explanation =
        quote!(#runtime::explanation("a custom rule, in place of the body", 0, &[], &[]));
    Ok(Compiled::written(body, explanation))
}

/// The differentiated parameters, with their positions among all.
fn differentiated(signature: &Signature) -> impl Iterator<Item = (Index, &Input)> {
    let numbered = (0..).map(Index::from).zip(&signature.inputs);
    numbered.filter(|(_, input)| input.purpose == Purpose::Wrt)
}

fn spelling(path: &Path) -> String {
    path.to_token_stream().to_string().replace(' ', "")
}

fn derivative(signature: &Signature, rule: &Path) -> Result<TokenStream> {
    let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
    let mut types = differentiated(signature).map(|(_, input)| (&input.ty, &input.shape));
    if let Some((ty, _)) =
        types.find(|(_, shape)| !matches!(shape, ShadowType::Real | ShadowType::OfConcrete(_)))
    {
        let message = "a `derivative` rule differentiates floats only; leave this parameter out of \
                       `wrt(..)`, or give the function `vjp` and `jvp` rules";
        return Err(Error::new_spanned(ty, message));
    }
    if !matches!(
        signature.result,
        ShadowType::Real | ShadowType::OfConcrete(_)
    ) {
        let message = "a `derivative` rule is for a function that returns a float; give this one \
                       `vjp` and `jvp` rules";
        return Err(Error::new_spanned(rule, message));
    }

    let [call, operands, partials, shadows, cx, passed] =
        ["call", "operands", "partials", "shadows", "cx", "passed"].map(local);
    let numbers = differentiated(signature)
        .map(|(index, Input { name, .. })| quote!(#call.shadows.#index.number(&#name)));
    let copies: Vec<_> = (signature.inputs.iter())
        .map(|Input { name, ty, .. }| match types::reference(ty) {
            Some(_) => quote!(#name),
            None => quote!(::core::clone::Clone::clone(&#name)),
        })
        .collect();
    let plain =
        quote_spanned!(rule.span()=> #runtime::plain_partials::<#mode, _>(&#rule(#(#copies),*)));
    let perturbed = signature.spread(
        |rank| quote!(#shadows[#rank]),
        |index| quote!(#call.shadows.#index),
    );
    let twins = [Mode::Tangential, Mode::Tracing].map(|mode| {
        let twin = twin_or_none(rule, &copies, &passed, mode);
        quote!(|#shadows, #cx| {
            let (#passed, _) = #runtime::pass(#perturbed, #cx);
            #twin
        })
    });
    let message = format!(
        "the second derivative of `{}` needs its `derivative` rule to be differentiated: put \
         #[differentiate] on `{}`",
        signature.name(),
        spelling(rule),
    );
    let (value, slopes) = (
        signature.plain_call(),
        signature.spread(|rank| quote!(#partials[#rank]), |_| quote!(())),
    );
    let result = local("result");
    Ok(quote!({
        let #operands = [#(#numbers),*];
        let #partials = if #runtime::is_beyond_first_order::<#mode>() {
            unsafe {
                #runtime::perturbed_partials::<#mode, _, _, _>(#operands, #message, #(#twins),*)
            }
        } else {
            #plain
        };
        let #result = #value;
        (
            #result,
            #runtime::chain::<#mode, _>(&#result, #operands, #partials),
            #runtime::Slopes(#slopes, ::core::marker::PhantomData)
        )
    }))
}

/// The arguments for one of several calls.
pub fn again(signature: &Signature) -> Vec<TokenStream> {
    let runtime = names::runtime(Span::call_site());
    let again = |Input { name, ty, .. }: &Input| match types::reference(ty) {
        Some(to) if to.mutability.is_some() => quote!(&mut *#name),
        None if !types::is_primitive(ty) => {
            quote!({ use #runtime::Uncloned as _; #runtime::Lent(&#name).__again() })
        }
        _ => quote!(#name),
    };
    signature.inputs.iter().map(again).collect()
}

/// The name of the twin of `rule`, and a call of it.
pub fn twin_of(rule: &Path, arguments: &[TokenStream], call: &Ident) -> (Ident, TokenStream) {
    let (root, segments) = (rule.leading_colon, Vec::from_iter(&rule.segments));
    let is_type = |name: &Ident| {
        name.to_string().starts_with(char::is_uppercase) || types::is_any(name, &["f64", "f32"])
    };
    let arguments_and_call = quote!(#(#arguments,)* #call);
    match &segments[..] {
        [owner @ .., last] if owner.last().is_some_and(|owner| is_type(&owner.ident)) => {
            let name = names::twin(&last.ident);
            (
                name.clone(),
                quote!(#root #(#owner::)* #name(#arguments_and_call)),
            )
        }
        _ => {
            let name = names::forward(arguments.len(), rule.span());
            let path = segments.iter().map(|segment| &segment.ident);
            let import = quote!(use #root #(#path)::* as __Rule;);
            let (runtime, plain) = (names::runtime(Span::call_site()), names::local("plain"));
            let call = quote!({
                use #runtime::Companion as _;
                #import
                let #plain = #root #(#segments)::*;
                if false { #plain(#(#arguments),*); loop {} }
                __Rule::__confirm(&#plain);
                __Rule::#name(#arguments_and_call)
            });
            (name, call)
        }
    }
}

/// Calls the twin of `rule`, or gives `NoTwin`: an inherent function beats a trait's, and an
/// imported companion hides an outer name.
fn twin_or_none(rule: &Path, arguments: &[TokenStream], call: &Ident, mode: Mode) -> TokenStream {
    let (runtime, mode) = (names::runtime(Span::call_site()), mode.path());
    let (name, found) = twin_of(rule, arguments, call);
    let parameters = arguments
        .iter()
        .map(|_| quote!(_: impl ::core::marker::Sized));
    quote! {
        struct __Rule {}
        impl __Rule { fn __confirm<F>(_: &F) {} }
        trait __Fallback {
            fn #name(
                #(#parameters,)* _: #runtime::Call<#mode, #runtime::Ignored>
            ) -> #runtime::NoTwin {
                #runtime::NoTwin
            }
        }
        impl<T: ?::core::marker::Sized> __Fallback for T {}
        #found
    }
}

fn products(signature: &Signature, options: &Options) -> TokenStream {
    let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
    let [
        call,
        cx,
        shadows,
        value,
        shadow,
        pullback,
        ws,
        seed,
        cotangents,
        directions,
    ] = [
        "call",
        "cx",
        "shadows",
        "value",
        "shadow",
        "pullback",
        "ws",
        "seed",
        "cotangents",
        "directions",
    ]
    .map(local);
    let (positions, inputs): (Vec<_>, Vec<_>) = differentiated(signature)
        .map(|(index, input)| (index, &input.name))
        .unzip();
    let inputs = quote!(&(#(&#inputs,)*));
    let (name, plain, envelope) = (
        signature.name(),
        signature.plain_call(),
        entry::envelope(&signature.output),
    );
    let missing =
        |message: String| quote!(#runtime::without_rule(#shadows, #message, || #plain, &#cx));
    let lacks = |rule| {
        missing(format!(
            "`{name}` has no `{rule}` rule, which this derivative needs: add `{rule} = ..` to its \
             #[differentiate(..)]"
        ))
    };

    let reverse = options
        .vjp
        .as_ref()
        .map_or_else(|| lacks("vjp"), |rule| vjp(signature, rule, &inputs));
    let forward = options.jvp.as_ref().map_or_else(
        || lacks("jvp"),
        |rule| {
            let (names, ranks) = (
                signature.inputs.iter().map(|input| &input.name),
                (0..positions.len()).map(Index::from),
            );
            let result = quote_spanned!(rule.span()=> #rule(#(#names,)* #(&#directions.#ranks),*));
            quote!({
                let #directions = #runtime::directions(#inputs, #shadows, #cx);
                #runtime::pushed_forward::<#envelope, _, _, _, _>(#shadows, #result, #cx)
            })
        },
    );
    let traced = traced(signature, options, &inputs);
    let (mut output, result) = (signature.output.clone(), signature.result.shadow(&mode));
    lifetimes::rename(&mut output, |_| syn::parse_quote!('_));
    let all = signature.spread(|rank| quote!(#cotangents.#rank), |_| quote!(()));
    quote!({
        let (#cx, #shadows) = (unsafe { #call.context() }, (#(#call.shadows.#positions,)*));
        let (#value, #shadow, #pullback): (#output, #result, _) =
            if const { #runtime::is_wide::<#mode>() && <#mode as #runtime::Mode>::RECORDS } {
                #runtime::give_up()
            } else if const { !#runtime::is_first_order::<#mode>() } {
                #traced
            } else if <#mode as #runtime::Mode>::RECORDS {
                #reverse
            } else {
                #forward
            };
        let #pullback = #runtime::backward(#cx, move |#ws, #seed| {
            let #cotangents = #runtime::Pullback::pull(#pullback, #ws, #seed);
            #all
        });
        (#value, #shadow, #pullback)
    })
}

/// What serves any mode but the first-order ones: the Jacobian as nodes of a graph.
fn traced(signature: &Signature, options: &Options, inputs: &TokenStream) -> TokenStream {
    let runtime = names::runtime(Span::call_site());
    let [cx, shadows, passed, back, product, trial, directions, found] = [
        "cx",
        "shadows",
        "passed",
        "back",
        "product",
        "trial",
        "directions",
        "found",
    ]
    .map(local);
    let (envelope, plain) = (entry::envelope(&signature.output), signature.plain_call());
    let ranks = || (0..differentiated(signature).count()).map(Index::from);
    let spread = signature.spread_items(|rank| quote!(#shadows.#rank), |_| quote!(#runtime::INERT));
    let arm = |rule: &Path, more: Vec<TokenStream>, [twin_trait, find]: [TokenStream; 2]| {
        let constants = more.iter().map(|_| quote!(#runtime::INERT));
        let arguments = [again(signature), more.clone()].concat();
        let twin = twin_or_none(rule, &arguments, &passed, Mode::Tracing);
        let result = quote_spanned!(rule.span()=> #rule(#(#arguments),*));
        quote! {
            if #trial.is_plain() {
                return #runtime::Trial::#find(#result);
            }
            let (#shadows, #cx) = unsafe { #trial.enter(#inputs) };
            let (#passed, #back) = #runtime::pass((#(#spread,)* #(#constants,)*), #cx);
            #runtime::#twin_trait({ #twin }, #cx)
        }
    };
    let vjp = options.vjp.iter().map(|rule| {
        let traits = [
            quote!(TracedVjp::<#envelope>::rows),
            quote!(rows::<#envelope, _, _>),
        ];
        arm(rule, Vec::new(), traits)
    });
    let jvp = options.jvp.iter().map(|rule| {
        let traits = [
            quote!(TracedJvp::<#envelope>::column),
            quote!(column::<#envelope, _>),
        ];
        arm(
            rule,
            ranks().map(|rank| quote!(&#directions.#rank)).collect(),
            traits,
        )
    });
    let rules = options.vjp.iter().chain(&options.jvp).map(spelling);
    let message = format!(
        "`{}` has no second derivative until its rule is differentiated: put #[differentiate] on \
         `{}`",
        signature.name(),
        rules.collect::<Vec<_>>().join("` or `")
    );
    quote! {
        let #found = #runtime::Splice::open(#inputs, #shadows, #cx);
        let #found = #runtime::Tabulated::new(#found, #message, |#product, #trial| match #product {
            #(#runtime::Product::Vjp => { #vjp })*
            #(#runtime::Product::Jvp => { let #directions = #trial.direction(#inputs); #jvp })*
            _ => ::core::option::Option::None,
        });
        #found.finish::<#envelope, _, _>(#plain)
    }
}

/// The rule's pullback may borrow the arguments, so it can be kept only if they can.
fn vjp(signature: &Signature, rule: &Path, inputs: &TokenStream) -> TokenStream {
    let runtime = names::runtime(Span::call_site());
    let [call, cx, shadows, entered, gradient] =
        ["call", "cx", "shadows", "entered", "gradient"].map(local);
    let envelope = entry::envelope(&signature.output);
    let regroup = match differentiated(signature).count() {
        1 => quote!(#runtime::Regroup(|#gradient| (#gradient,))),
        _ => quote!(#runtime::Regroup(|#gradient| #gradient)),
    };
    let apply = |arguments: &[TokenStream]| quote_spanned!(rule.span()=> #rule(#(#arguments),*));
    let names: Vec<_> = signature
        .inputs
        .iter()
        .map(|input| input.name.to_token_stream())
        .collect();
    let result = apply(&names);
    let mut finish = quote!(#entered.tabulate::<#envelope, _, _, _>(#regroup, #result));

    if can_be_held(signature) {
        let held: Vec<_> = (0..names.len())
            .map(|position| local(&format!("held{position}")).into_token_stream())
            .collect();
        let (mut holds, mut patterns, mut arguments, mut parameters) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (position, (Input { name, ty, .. }, held)) in
            signature.inputs.iter().zip(&held).enumerate()
        {
            let index = Index::from(position);
            if let Some(reference) = types::reference(ty) {
                let referent = &reference.elem;
                holds.push(
                    quote!(unsafe { #runtime::Borrowed(#name).__hold(#call.shadows.#index, &#cx) }),
                );
                patterns.push(quote!(::core::option::Option::Some(#held)));
                arguments.push(held.clone());
                parameters.push(quote!(#held: &#referent));
            } else {
                arguments.push(quote!(#name));
                parameters.push(quote!(#held: #ty));
            }
        }
        let (result, any_result) = (apply(&arguments), apply(&held));
        finish = quote!({
            use #runtime::Lasts as _;
            // Proves that nothing but the pullback can keep the references that the rule is lent.
            let _ = |#(#parameters),*| <#envelope as #runtime::Envelope>::unwrap(#any_result).map(
                #runtime::value_only
            );
            match (#(#holds,)*) {
                (#(#patterns,)*) => #entered.keep::<#envelope, _, _, _>(#regroup, #result),
                _ => #finish,
            }
        });
    }
    quote!({
        let #entered = #runtime::rule_inputs(#inputs, #shadows, #cx);
        #finish
    })
}

/// Whether the signature has no lifetimes but those of parameters passed by shared reference.
fn can_be_held(signature: &Signature) -> bool {
    let borrows = |ty: &Type| {
        let mut found = types::contains(ty, |ty| matches!(ty, Type::TraitObject(_)));
        lifetimes::rename(&mut ty.clone(), |lifetime| {
            found |= lifetime.ident != "static";
            lifetime.clone()
        });
        found
    };
    let is_held = |input: &Input| {
        !types::is_unique_reference(&input.ty) && !borrows(types::referent(&input.ty))
    };
    !signature.scope.is_trait()
        && !signature.has_unknown_types()
        && !borrows(&signature.output)
        && signature.inputs.iter().all(is_held)
}
