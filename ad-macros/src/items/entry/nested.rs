//! The twins of `grad` and `value_and_grad`, for a gradient taken inside a differentiated function.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse_quote;

use super::writer::Writer;
use super::{Mode, Parameter, Quantified, Subject};
use crate::items::shape::Shape;
use crate::items::signature::{self, Purpose, Signature};
use crate::items::{twin, types};
use crate::names::local;

/// A longer tuple of gradients cannot be flattened.
const LONGEST_TANGENT_TUPLE: usize = 12;

/// Nothing, unless the function returns a bare float and has no `&mut` parameter.
pub fn twins(subject: &Subject, signature: &Signature) -> TokenStream {
    let Subject {
        visibility,
        parameters,
        output,
        ..
    } = subject;
    let is_float =
        matches!(signature.result, Shape::Real) && types::reference(&signature.output).is_none();
    if !is_float
        || signature.with_purpose(Purpose::Wrt).count() > LONGEST_TANGENT_TUPLE
        || parameters
            .iter()
            .any(|parameter| types::is_unique_reference(&parameter.ty))
    {
        return TokenStream::new();
    }
    let writer = Writer::new(subject);
    let (runtime, mode) = (&writer.runtime, twin::mode());
    let [
        call,
        cx,
        hessian,
        value,
        floats,
        shadow,
        pullback,
        ws,
        seed,
        cotangents,
    ] = [
        "call",
        "cx",
        "hessian",
        "value",
        "floats",
        "shadow",
        "pullback",
        "ws",
        "seed",
        "cotangents",
    ]
    .map(local);
    let (positions, varying): (Vec<_>, Vec<_>) = writer.positions(Purpose::Wrt).unzip();
    let Quantified {
        binder, ty: inputs, ..
    } = Quantified::tuple(varying.iter().map(|input| &input.quantified));
    let shadows =
        Shape::Tuple(varying.iter().map(|input| input.shape.clone()).collect()).shadow(&mode);

    let mut generics = subject.generics.clone();
    let arguments = signature::generic_arguments(&generics);
    generics.params.push(parse_quote!(#mode: #runtime::Mode));
    let bounds = &mut generics.make_where_clause().predicates;
    for inner in [Mode::First, Mode::Second] {
        bounds.extend(
            writer
                .input_bounds(inner)
                .into_iter()
                .chain(writer.scalar_bound(inner)),
        );
    }
    bounds.extend(
        writer
            .repeat_bounds()
            .into_iter()
            .chain(signature.bounds(&mode)),
    );
    bounds.push(parse_quote!(for<#(#binder),*> #inputs: #runtime::Nests<#mode, #shadows>));
    let (generics, _, bounds) = generics.split_for_impl();

    // The runtime has a tuple even for one parameter, and the gradient does not.
    let (gradient_shadow, unwrap, wrap) = match &varying[..] {
        [only] => (only.shape.shadow(&mode), quote!(.0), quote!((#seed.1,))),
        _ => (shadows.clone(), quote!(), quote!(#seed.1)),
    };
    let (payload, gradient, all) = (
        &output.payload,
        writer.gradient_type(),
        signature.arguments().shadow(&mode),
    );
    let declared: Vec<_> = parameters
        .iter()
        .map(|Parameter { name, ty, .. }| quote!(#name: #ty))
        .collect();
    let declare = |name, result, shadow| {
        quote! {
            #[doc(hidden)]
            #[inline]
            #[track_caller]
            #visibility fn #name #generics(#(#declared,)* #call: #runtime::Call<#mode, #all>)
                -> (#result, #shadow, #runtime::Recorded<#runtime::Cot<#shadow>, #runtime::Cot<#all>>)
            #bounds
        }
    };
    let both = declare(
        quote!(__ad_value_and_grad),
        quote!((#payload, #gradient)),
        quote!((#runtime::Real<#mode>, #gradient_shadow)),
    );
    let alone = declare(quote!(__ad_grad), gradient.clone(), gradient_shadow.clone());
    let again: Vec<_> = (parameters.iter())
        .map(|Parameter { name, ty, .. }| match types::reference(ty) {
            Some(_) => quote!(#name),
            None => quote!(#runtime::Repeat::again(&#name)),
        })
        .collect();
    let (names, varying) = (
        parameters.iter().map(|input| &input.name),
        varying.iter().map(|input| &input.name),
    );
    let spread = signature.spread(|rank| quote!(#cotangents.#rank), |_| quote!(()));
    quote! {
        #both {
            let #hessian = Self::hessian::<#(#arguments),*>(#(#again),*);
            let #value = Self::value_and_grad::<#(#arguments),*>(#(#again),*);
            let (#cx, #floats) = (#call.cx, ::ad_runtime::Flatten::to_floats(&#value.1));
            let (#shadow, #pullback) =
                #runtime::Nests::<#mode, #shadows>::nest(&(#(#varying,)*), (#(#call.shadows.#positions,)*), #floats, &#hessian, #cx);
            let #pullback = #cx.record(move |#ws, #seed: (_, _)| {
                let #cotangents = #runtime::Pullback::pull(#pullback, #ws, (#seed.0, #wrap));
                #spread
            });
            (#value, (#shadow.0, #shadow.1 #unwrap), #pullback)
        }

        #alone {
            let #cx = #call.cx;
            let (#value, #shadow, #pullback) = Self::__ad_value_and_grad::<#(#arguments,)* #mode>(#(#names,)* #call);
            let #pullback = #cx.record(move |#ws, #seed| {
                #runtime::Pullback::pull(#pullback, #ws, (#runtime::Cotangent::ZERO, #seed))
            });
            (#value.1, #shadow.1, #pullback)
        }
    }
}
