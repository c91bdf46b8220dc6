//! `differentiable!`: a closure with an arm for each mode, in a struct that has the entry points.
//!
//! The struct is an item, which cannot mention the generics around it. So it is generic over every
//! type that the closure has, and rustc infers them.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{Block, Error, Expr, ExprClosure, Generics, Pat, Result, ReturnType, Type, parse_quote};

use super::entry::{self, Form, Mode, Output, Parameter, Subject, Writer};
use super::long_chains::LongChains;
use super::options::Options;
use super::scope::Scope;
use super::shadow_type::ShadowType;
use super::signature::{Purpose, Signature};
use super::substitute::Parenthesise;
use super::{lifetimes, twin};
use crate::compile::{self, Source};
use crate::names::{self, local};
use crate::types;

pub fn expand(input: TokenStream) -> Result<TokenStream> {
    let (options, closure) = parse(input)?;
    let signature = signature(&closure, &options)?;
    let (arms, explanation) = arms(&closure, &signature, &options)?;
    let wrapper = wrapper(&signature, &explanation);
    let (runtime, allow) = (names::runtime(Span::call_site()), twin::allow_lints());
    let [request, result, envelope, payload, error, form] =
        ["request", "result", "envelope", "payload", "error", "form"].map(local);
    let (capture, declared) = (&closure.capture, signature.declared_inputs());
    let names = signature.inputs.iter().map(|input| &input.name);
    let plain = ExprClosure {
        capture: None,
        ..closure.clone()
    };
    let whole = local("whole");
    Ok(quote!({
        #allow
        let #whole = {
            use #runtime::{AboutBare as _, AboutExtra as _, AboutForeign as _};
            #wrapper
            __Differentiable::new(#capture |#(#declared,)* #request| {
                let #result = #runtime::Lane::NEW;
                let ::core::option::Option::Some(#request) = #request else {
                    let #result = #result.tie((#plain)(#(#names),*));
                    return #runtime::Reply(
                        #result, ::core::option::Option::None, ::core::marker::PhantomData
                    );
                };
                let (#envelope, #payload, #error) = #runtime::About(#result).__parts();
                let #form = #runtime::Form::new(
                    #envelope,
                    #payload,
                    (&#runtime::About(#payload)).__stand_in(),
                    (&#runtime::About(#error)).__stand_in(),
                );
                match #request { #arms }
            })
        };
        #whole
    }))
}

/// The options, which end at the closure's first token, and the closure.
fn parse(input: TokenStream) -> Result<(Options, ExprClosure)> {
    let tokens: Vec<_> = input.into_iter().collect();
    let is_start = |token: &TokenTree| match token {
        TokenTree::Punct(punct) => punct.as_char() == '|',
        TokenTree::Ident(ident) => ident == "move" || ident == "async",
        TokenTree::Group(group) => group.delimiter() == proc_macro2::Delimiter::None,
        TokenTree::Literal(_) => false,
    };
    let usage =
        "`differentiable!` takes a closure, after any options: `differentiable!(|x: &[f64]| f(x))`";
    let start = tokens
        .iter()
        .position(is_start)
        .ok_or_else(|| Error::new(Span::call_site(), usage))?;
    let options = Options::parse(tokens[..start].iter().cloned().collect())?;
    if options.skip || options.has_custom_rule() {
        let message = "`differentiable!` takes only `wrt(..)`, `scratch(..)` and `out(..)`; put a \
                       custom rule on a function";
        return Err(Error::new(tokens[0].span(), message));
    }
    let closure = |input: syn::parse::ParseStream| {
        let mut closure: ExprClosure = input.parse()?;
        LongChains::default().visit_expr_closure_mut(&mut closure);
        Parenthesise.visit_expr_closure_mut(&mut closure);
        input.parse::<Option<syn::Token![,]>>()?;
        Ok(closure)
    };
    Ok((
        options,
        syn::parse::Parser::parse2(closure, tokens[start..].iter().cloned().collect())?,
    ))
}

fn signature(closure: &ExprClosure, options: &Options) -> Result<Signature> {
    let untyped = closure
        .inputs
        .iter()
        .filter(|input| !matches!(input, Pat::Type(_)));
    super::combine(untyped.map(|input| {
        Error::new_spanned(
            input,
            "write the type of this parameter, so that it can be differentiated",
        )
    }))?;
    let (asyncness, inputs) = (&closure.asyncness, closure.inputs.iter());
    let output = match &closure.output {
        ReturnType::Default => quote!(-> _),
        written @ ReturnType::Type(..) => written.to_token_stream(),
    };
    let signature = Signature::new(
        &syn::parse2(quote!(#asyncness fn closure(#(#inputs),*) #output))?,
        options,
        &Scope::default(),
    )?;
    if signature.with_purpose(Purpose::Wrt).next().is_none() {
        return Err(Error::new_spanned(
            closure,
            "this closure has no parameter to differentiate; what it captures is constant",
        ));
    }
    Ok(signature)
}

/// The arms that answer a request in each mode, and the explanation.
fn arms(
    closure: &ExprClosure,
    signature: &Signature,
    options: &Options,
) -> Result<(TokenStream, TokenStream)> {
    let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
    let body: Block = match &*closure.body {
        Expr::Block(block) if block.label.is_none() => block.block.clone(),
        expression => parse_quote!({ #expression }),
    };
    // A name may be a generic parameter of the enclosing function, so only primitives are certain.
    let shadow_of = |ty: &Type| {
        let shape = Scope::default().shape(ty, &mut Vec::new());
        let is_certain = !shape.contains(|shape| matches!(shape, ShadowType::OfConcrete(_)))
            && !types::mentions(ty, &format_ident!("Self"));
        is_certain.then(|| shape.shadow(&mode))
    };
    let compiled = compile::compile(&Source {
        parameters: twin::parameters(signature),
        output: signature.output.clone(),
        output_shadow: Some(shadow_of(&signature.output).unwrap_or_else(|| quote!(_))),
        has_captures: true,
        self_type: None,
        body: &body,
        generics: &syn::Generics::default(),
        scalars: Vec::new(),
        has_generic_sequences: false,
        shadow_of: &shadow_of,
        without: options.without.clone(),
        checkpoint: options.checkpoint,
        find_nan: options.find_nan,
    })?;
    let ([call, form, shadow], body) = (["call", "form", "shadow"].map(local), compiled.body);
    let arms = Mode::ALL.map(|each| {
        let (variant, path) = (each.name(), each.path());
        quote! {
            #runtime::ByMode::#variant(#call) => {
                type #mode = #path;
                let #shadow = #form.shadow(&#call);
                #form.reply(#shadow, #runtime::ByMode::#variant, #body)
            }
        }
    });
    Ok((quote!(#(#arms)*), compiled.explanation))
}

/// The struct, whose entry points call the closure that it holds.
fn wrapper(signature: &Signature, explanation: &TokenStream) -> TokenStream {
    let runtime = names::runtime(Span::call_site());
    let (mut generics, mut captures) = (Generics::default(), Vec::new());
    let (mut parameters, mut declared, mut passed) = (Vec::new(), Vec::new(), Vec::new());
    let (mut types, mut modal) = (Vec::<Ident>::new(), Vec::new());
    for (position, input) in signature.inputs.iter().enumerate() {
        let (name, lifetime) = (
            format_ident!("__A{position}"),
            lifetimes::generated("a", position),
        );
        let reference = types::reference(&input.ty);
        let behind = |lifetime: &syn::Lifetime| -> Type {
            match reference.map(|reference| reference.mutability) {
                Some(unique) => parse_quote!(&#lifetime #unique #name),
                None => parse_quote!(#name),
            }
        };
        let of = ShadowType::Of(parse_quote!(#name));
        let shape = match input.purpose {
            Purpose::Constant => ShadowType::Constant,
            _ if types::is_unique_reference(&input.ty) => ShadowType::Mut(Box::new(of)),
            _ => of,
        };
        let relaxed = reference.map(|_| quote!(?::core::marker::Sized+));
        declared.push(quote!(#name: #relaxed));
        modal.extend((input.purpose != Purpose::Constant).then(|| name.clone()));
        passed.push(behind(&parse_quote!('_)));
        if reference.is_some() {
            generics.params.push(parse_quote!(#lifetime));
            if input.purpose == Purpose::Constant && types::is_shared_reference(&input.ty) {
                captures.push(quote!(#lifetime));
            }
        }
        parameters.push(Parameter {
            name: input.name.clone(),
            ty: behind(&lifetime),
            key: parse_quote!(#name),
            purpose: input.purpose,
            shape,
        });
        types.push(name);
    }

    let arguments = ShadowType::Tuple(
        parameters
            .iter()
            .map(|parameter| parameter.shape.clone())
            .collect(),
    );
    let requests = Mode::ALL.map(|mode| arguments.shadow(&mode.path()));
    let results = Mode::ALL.map(|mode| ShadowType::Of(parse_quote!(__W)).shadow(&mode.path()));
    let payloads = Mode::ALL.map(|mode| ShadowType::Of(parse_quote!(__D)).shadow(&mode.path()));
    let pullbacks = Mode::ALL.map(|mode| format_ident!("__P{}", mode.name().to_string()));
    let others = ["__F", "__E", "__Y", "__D", "__W"].map(|name| format_ident!("{name}"));
    let all: Vec<_> = types.iter().chain(&others).chain(&pullbacks).collect();
    captures.extend(all.iter().map(ToTokens::to_token_stream));

    let whole = quote!(<__E as #runtime::Envelope>::With<__Y>);
    let outer: Generics = parse_quote! {
        <#(#declared,)* __F, __E: #runtime::Envelope, __Y, __D, __W, #(#pullbacks),*>
    };
    let answers = quote! {
        __F: ::core::ops::Fn(#(#passed,)* #runtime::Request<#(#requests),*>) -> #runtime::Reply<
            #whole, #((#results, #pullbacks),)* #runtime::Form<__E, __Y, __D, __W>
        >,
        #(#modal: #runtime::Modal,)*
        __D: #runtime::Modal,
        __W: #runtime::Modal,
    };
    let pulls = |mode: Mode| {
        let index = Mode::ALL.iter().position(|&each| each == mode)?;
        let (pullback, result, request) = (&pullbacks[index], &results[index], &requests[index]);
        Some(quote! {
            #pullback: #runtime::Pullback<
                Seed = #runtime::Cot<#result>, Inputs = #runtime::Cot<#request>
            >,
        })
    };
    let subject = Subject {
        visibility: quote!(pub),
        generics,
        outer: outer.clone(),
        captures,
        parameters,
        output: output(),
        has_joint: false,
        bounds: &|mode| {
            let pulls = pulls(mode);
            let clause: syn::WhereClause = parse_quote!(where #answers #pulls);
            clause.predicates.into_iter().collect()
        },
        call: &|(Form::Twin(mode) | Form::Joint(mode)), values| {
            let (variant, callee) = (mode.name(), local("callee"));
            let (call, values) = values.split_last().expect("a twin takes a call");
            let method = format_ident!("{}", variant.to_string().to_lowercase());
            quote! {
                #callee(
                    #(#values,)* ::core::option::Option::Some(#runtime::ByMode::#variant(#call))
                ).#method()
            }
        },
    };
    let (writer, this) = (Writer::new(&subject), quote!(__Differentiable<#(#all),*>));
    let (description, entry_points) = (writer.description.define(), writer.methods());
    let header = |implemented| quote!(impl #outer #implemented for #this where #answers);
    let (solvers, pulls) = (entry::solvers::impls(&writer, header), Mode::ALL.map(pulls));
    quote! {
        struct __Differentiable<#(#types: ?::core::marker::Sized,)* #(#others,)* #(#pullbacks),*>(
            __F,
            ::core::marker::PhantomData<fn(#(&#all),*)>,
        );

        impl<#(#types: ?::core::marker::Sized,)* #(#others,)* #(#pullbacks),*> ::core::clone::Clone
            for __Differentiable<#(#all),*>
        where
            __F: ::core::clone::Clone,
        {
            fn clone(&self) -> Self {
                Self(self.0.clone(), self.1)
            }
        }

        #description
        #solvers

        impl #outer #this
        where
            #answers
            #(#pulls)*
            #(__E: #runtime::Opens<#whole, #results, Payload = __Y, Shadow = #payloads>,)*
        {
            fn new(closure: __F) -> Self {
                Self(closure, ::core::marker::PhantomData)
            }
        }

        impl #outer #this {
            #entry_points

            pub fn explain(&self) -> ::ad_runtime::Explanation {
                #explanation
            }
        }
    }
}

/// The result in terms of the struct's parameters: an envelope `__E` around a `__Y`. The shadow of
/// the whole is that of `__W`.
fn output() -> Output {
    let runtime = names::runtime(Span::call_site());
    Output {
        envelope: quote!(__E),
        payload: quote!(__Y),
        around: [quote!(#runtime::Within<__E,), quote!(>)],
        key: parse_quote!(__Y),
        shape: ShadowType::Of(parse_quote!(__W)),
    }
}
