//! Restating a free function's signature for its entry points, which add parameters and bounds
//! and so cannot leave lifetimes to elision.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{Generics, Ident, Lifetime, PathArguments, Type, Visibility, parse_quote};

use super::{Form, Output, Parameter, Subject, Writer, methods, nested};
use crate::items::lifetimes;
use crate::items::shadow_type::ShadowType;
use crate::items::signature::{self, Purpose, Signature};
use crate::items::substitute::Substitute;
use crate::items::twin::Twin;
use crate::names;
use crate::types::{self, Container};

/// The entry points of a function whose twins are called `forward` and `joint`: the items beside
/// its companion, and those in it.
pub fn of_companion(
    twin: &Twin,
    forward: &Ident,
    joint: &Ident,
    visibility: &Visibility,
) -> [TokenStream; 2] {
    let signature = &twin.signature;
    if let Some(obstacle) = obstacle(signature) {
        let methods = methods::unavailable(signature, &obstacle, visibility);
        return [TokenStream::new(), methods];
    }

    let mut generics = signature.written.generics.clone();
    let mut inputs: Vec<_> = signature
        .inputs
        .iter()
        .map(|input| input.ty.clone())
        .collect();
    let mut result = signature.output.clone();
    inputs
        .iter_mut()
        .for_each(|ty| name_impl_traits(ty, &mut generics));
    let written = inputs.clone();
    // A key such as `(&'static T, f64)` needs this, which the twin asks anyway.
    for ty in signature.scalars.iter().chain(&signature.needs) {
        let predicates = &mut generics.make_where_clause().predicates;
        predicates.push(parse_quote!(#ty: 'static));
    }
    name_lifetimes(&mut inputs, &mut result, &mut generics);

    let parameters: Vec<_> = (signature.inputs.iter().zip(inputs).zip(&written))
        .map(|((input, ty), written)| Parameter {
            name: input.name.clone(),
            ty,
            key: lifetimes::forever(types::referent(written)),
            purpose: input.purpose,
            shape: input.shape.clone(),
        })
        .collect();
    let mut captures: Vec<_> = borrowed_constants(&parameters)
        .iter()
        .map(ToTokens::to_token_stream)
        .collect();
    captures.extend(signature::generic_arguments(&generics));

    let (name, arguments) = (signature.name(), signature.generic_arguments());
    let subject = Subject {
        visibility: visibility.to_token_stream(),
        generics,
        outer: Generics::default(),
        captures,
        parameters,
        output: output(&result, signature),
        has_joint: forward != joint,
        bounds: &|mode| signature.bounds(&mode.path()),
        call: &|form, values| {
            let (callee, mode) = match form {
                Form::Twin(mode) => (forward, mode),
                Form::Joint(mode) => (joint, mode),
            };
            let run = quote!(#name::#callee::<#(#arguments,)* _>(#(#values),*));
            twin.long_arrays.adapt(signature, &mode.path(), run)
        },
    };
    let writer = Writer::new(&subject);
    let (description, methods) = (writer.description.define(), writer.methods());
    let [spreads, twins] = nested::twins(&writer, &written);
    [quote!(#description #spreads), quote!(#methods #twins)]
}

/// The runtime's trait whose message says why the function has no entry points, if it has none.
fn obstacle(signature: &Signature) -> Option<TokenStream> {
    let has_no_tangent = |shape: &ShadowType| {
        matches!(
            shape,
            ShadowType::Closure(_) | ShadowType::Opaque | ShadowType::Stream(_)
        )
    };
    let is_unnamed =
        |ty: &Type| types::contains(ty, |ty| matches!(ty, Type::ImplTrait(_) | Type::Never(_)));
    let mut wrt = signature.with_purpose(Purpose::Wrt);
    if wrt.clone().next().is_none() {
        Some(quote!(HasInput))
    } else if wrt.any(|input| input.shape.contains(has_no_tangent) || is_unnamed(&input.ty))
        || is_unnamed(&signature.output)
    {
        Some(quote!(HasTangents))
    } else if types::is_unit(payload(&signature.output))
        && signature.with_purpose(Purpose::Out).next().is_none()
    {
        Some(quote!(HasResult))
    } else {
        None
    }
}

fn name_impl_traits(ty: &mut Type, generics: &mut Generics) {
    Substitute(|ty: &Type| {
        let Type::ImplTrait(hidden) = ty else {
            return None;
        };
        let mut hidden = hidden.clone();
        for bound in &mut hidden.bounds {
            Substitute(|ty: &Type| {
                let mut ty = ty.clone();
                name_impl_traits(&mut ty, generics);
                Some(ty)
            })
            .visit_type_param_bound_mut(bound);
        }
        let bounds = hidden.bounds.iter().filter(|bound| {
            !matches!(
                bound, syn::TypeParamBound::Lifetime(lifetime) if lifetimes::is_elided(lifetime)
            )
        });
        let name = format_ident!("__A{}", generics.params.len());
        generics.params.push(parse_quote!(#name: #(#bounds)+*));
        Some(parse_quote!(#name))
    })
    .visit_type_mut(ty);
}

/// Names the elided lifetimes of `inputs`, and does for `result` what elision would.
fn name_lifetimes(inputs: &mut [Type], result: &mut Type, generics: &mut Generics) {
    let mut declare = || {
        let lifetime = lifetimes::generated("a", generics.params.len());
        generics.params.insert(0, parse_quote!(#lifetime));
        lifetime
    };
    let mut seen: Vec<Lifetime> = Vec::new();
    for ty in inputs.iter_mut() {
        lifetimes::rename(ty, |lifetime| {
            let named = if lifetimes::is_elided(lifetime) {
                declare()
            } else {
                lifetime.clone()
            };
            if !seen.contains(&named) {
                seen.push(named.clone());
            }
            named
        });
    }
    if types::is_primitive(result) {
        return;
    }
    let source = match &seen[..] {
        [only] => only.clone(),
        [] => {
            let hidden = declare();
            inputs
                .iter_mut()
                .for_each(|ty| lifetimes::fill_hidden(ty, &hidden));
            hidden
        }
        _ => return,
    };
    lifetimes::fill_elided(result, &source);
}

fn borrowed_constants(parameters: &[Parameter]) -> Vec<Lifetime> {
    let mut borrowed = Vec::new();
    for parameter in parameters {
        if parameter.purpose == Purpose::Constant
            && types::is_shared_reference(&parameter.ty)
            && let Some(lifetime) =
                types::reference(&parameter.ty).and_then(|to| to.lifetime.clone())
            && lifetime.ident != "static"
            && !borrowed.contains(&lifetime)
        {
            borrowed.push(lifetime);
        }
    }
    borrowed
}

fn payload(result: &Type) -> &Type {
    match Container::of(result) {
        Some(Container::Option(payload) | Container::Result(payload, _)) => payload,
        _ => result,
    }
}

/// The runtime's `Envelope` of a written result.
pub fn envelope(result: &Type) -> TokenStream {
    let runtime = names::runtime(Span::call_site());
    match Container::of(result) {
        Some(Container::Option(_)) => quote!(#runtime::Optional),
        Some(Container::Result(..)) => quote!(#runtime::Fallible<_>),
        _ => quote!(#runtime::Bare),
    }
}

fn output(result: &Type, signature: &Signature) -> Output {
    let runtime = names::runtime(Span::call_site());
    let envelope = match Container::of(result) {
        Some(Container::Result(..)) => quote!(<#result as #runtime::Fails>::Envelope),
        _ => envelope(result),
    };
    Output {
        envelope,
        payload: payload(result).to_token_stream(),
        around: around_payload(result),
        key: lifetimes::forever(types::referent(payload(&signature.output))),
        shape: signature.result.clone(),
    }
}

/// What `result` has before its payload and after it.
fn around_payload(result: &Type) -> [TokenStream; 2] {
    if let Some(Container::Option(_) | Container::Result(..)) = Container::of(result)
        && let Type::Path(mut path) = types::bare(result).clone()
        && let Some(last) = path.path.segments.last_mut()
        && let PathArguments::AngleBracketed(arguments) = std::mem::take(&mut last.arguments)
    {
        let rest = arguments.args.iter().skip(1);
        return [quote!(#path <), quote!(#(, #rest)* >)];
    }
    Default::default()
}
