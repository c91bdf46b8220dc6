//! The methods that forward to the runtime's entry points.
//!
//! A function has some twenty, so what they share is put together once.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Type, Visibility};

use super::description::{Description, spare_lifetime};
use super::table::{Given, Method, OF_SCORES, OF_TARGETS, Part};
use super::{Output, Parameter, Subject, derived_name, one_or_tuple};
use crate::items::lifetimes;
use crate::items::signature::{Purpose, Signature};
use crate::names::{self, local};
use crate::types::{self, Container};

pub struct Writer<'a> {
    pub subject: &'a Subject<'a>,
    pub description: Description<'a>,
    pub runtime: TokenStream,
    module: TokenStream,
    /// A type with the tangent of the result, or of the `out` buffers.
    pub target: TokenStream,
    inputs: Vec<TokenStream>,
    /// The generics and the function's parameters, as each method declares them.
    generics: TokenStream,
    parameters: TokenStream,
    predicates: TokenStream,
    /// The description and the arguments, as a body names them.
    inferred: TokenStream,
    arguments: TokenStream,
    /// `for<..>`, and the description and the result in terms of its lifetimes.
    binder: TokenStream,
    described: TokenStream,
    quantified: Output,
    /// Those of the inputs, and of the target's parts, that may have no tangent.
    doubtful: [Vec<&'a Type>; 2],
}

/// How a bound writes the types of a signature.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Spelling {
    Direct,
    /// For the runtime's `SpelledEntry`, where a tangent may not exist.
    Deferred,
}

/// One of the things that an entry point is given.
struct Extra {
    declared: TokenStream,
    /// As its bound writes it.
    ty: TokenStream,
    value: TokenStream,
}

impl<'a> Writer<'a> {
    pub fn new(subject: &'a Subject<'a>) -> Self {
        let (runtime, description) = (names::runtime(Span::call_site()), Description::new(subject));
        let keys = |purpose| Vec::from_iter(subject.with_purpose(purpose).map(|each| &each.key));
        let (inputs, mut targets) = (keys(Purpose::Wrt), keys(Purpose::Out));
        if targets.is_empty() {
            targets.push(&subject.output.key);
        }
        let target = match targets[..] {
            [only] => quote!(#only),
            _ => quote!((#(&'static #targets),*)),
        };
        let doubtful = [&inputs, &targets].map(|keys| {
            Vec::from_iter(keys.iter().copied().filter(|it| !types::is_plain_data(it)))
        });

        let unbounded = description.unbounded_lifetimes();
        let quantify = |tokens: &TokenStream| lifetimes::quantified(tokens.clone(), &unbounded);
        let bound =
            (unbounded.iter()).map(|name| syn::Lifetime::new(&format!("'{name}"), name.span()));
        let binder = quantify(&quote!(for<#(#bound),*>));
        let (generics, clause) = (
            subject.generics.params.iter(),
            &subject.generics.where_clause,
        );
        let predicates = clause.iter().flat_map(|clause| &clause.predicates);
        let receiver = subject.is_closure().then(|| quote!(&self,));
        let parameters = subject.parameters.iter();
        let parameters = parameters.map(|Parameter { name, ty, .. }| quote!(#name: #ty));
        Self {
            target,
            inputs: inputs.iter().map(|key| quote!(#key)).collect(),
            generics: quote!(#(#generics,)*),
            parameters: quote!(#receiver #(#parameters,)*),
            predicates: quote!(#(#predicates,)*),
            inferred: description.inferred(),
            arguments: description.arguments(quote!(&self.0)),
            binder,
            described: quantify(&description.ty()),
            quantified: subject.output.map(quantify),
            doubtful,
            subject,
            description,
            module: quote!(#runtime::entry::),
            runtime,
        }
    }

    pub fn methods(&self) -> TokenStream {
        let of_scores = OF_SCORES.iter().filter(|_| !self.subject.has_buffers());
        let methods = OF_TARGETS.iter().chain(of_scores);
        methods.map(|method| self.method(method)).collect()
    }

    fn method(&self, method: &Method) -> TokenStream {
        let Self {
            subject,
            generics,
            parameters,
            predicates,
            ..
        } = self;
        let (visibility, output, summary) = (&subject.visibility, &subject.output, method.summary);
        let (name, length) = (Ident::new(method.name, Span::call_site()), method.length());
        let (spelling, doubts) = self.doubts(method);
        let extras = self.extras(method, spelling);
        let declared = extras.iter().map(|extra| &extra.declared);
        let more = one_or_tuple(extras.iter().map(|extra| extra.value.clone()));
        let parts = method.returns.iter().map(|&part| match part {
            Part::Pullback => {
                let [seed, gradient] = [Part::Slope, Part::Gradient].map(|part| self.written(part));
                let captures = &subject.captures;
                quote!(impl ::core::ops::FnOnce(#seed) -> #gradient + use<#(#captures),*>)
            }
            _ => self.written(part),
        });
        let result = output.wrap(&one_or_tuple(parts));
        let (applies, mut call) = match self.refusal(method) {
            Some(bound) => (bound, quote!(::core::unreachable!())),
            None => (
                self.applies_with(method, spelling, &extras),
                self.call(spelling, method, &self.arguments, &more),
            ),
        };
        if method.returns.contains(&Part::Pullback) {
            let (module, envelope, payload) = (&self.module, &output.envelope, &output.payload);
            call = quote! {
                #module map_beside::<#envelope, #payload, _, _>(
                    #call, #module Suspended::into_closure
                )
            };
        }
        quote! {
            #[doc = #summary] #[inline] #[track_caller]
            #visibility fn #name<#generics #length>(#parameters #(#declared)*) -> #result
            where #predicates #doubts #applies
            {
                #call
            }
        }
    }

    /// A bound that fails with a short message, if `method` needs a float and the result is plainly
    /// a sequence.
    fn refusal(&self, method: &Method) -> Option<TokenStream> {
        let (runtime, key, spare) = (&self.runtime, &self.subject.output.key, spare_lifetime());
        let is_sequence = matches!(types::bare(key), Type::Array(_))
            || matches!(Container::of(key), Some(Container::Vec(_)));
        (is_sequence && OF_SCORES.iter().any(|it| it.name == method.name))
            .then(|| quote!(for<#spare> #key: #runtime::Objective<#runtime::Inert>,))
    }

    fn call(
        &self,
        spelling: Spelling,
        method: &Method,
        arguments: &TokenStream,
        more: &TokenStream,
    ) -> TokenStream {
        let (entry, inferred) = (self.kind(method), &self.inferred);
        let kind = self.entry_trait(spelling, method, inferred, &quote!(_, _));
        quote!(unsafe { <#entry as #kind>::enter(#arguments, #more) })
    }

    fn applies_as(
        &self,
        spelling: Spelling,
        method: &Method,
        more: &TokenStream,
        result: &TokenStream,
    ) -> TokenStream {
        let (binder, described) = (&self.binder, &self.described);
        let kind = self.entry_trait(spelling, method, described, &quote!(#more, #result));
        let entry = self.kind(method);
        quote!(#binder #entry: #kind,)
    }

    fn entry_trait(
        &self,
        spelling: Spelling,
        method: &Method,
        function: &TokenStream,
        signature: &TokenStream,
    ) -> TokenStream {
        if spelling == Spelling::Direct {
            return self.generic("Entry", &quote!(#function, #signature));
        }
        let doubts = self.doubted(method).fold(quote!(()), |rest, key| {
            let element = element(key);
            let tangent = self.generic("TangentOf", &quote!(#element));
            quote!((#tangent, #rest))
        });
        self.generic("SpelledEntry", &quote!(#function, #doubts, #signature))
    }

    fn applies_with(&self, method: &Method, spelling: Spelling, extras: &[Extra]) -> TokenStream {
        let more = one_or_tuple(extras.iter().map(|extra| extra.ty.clone()));
        let parts =
            (method.returns.iter()).map(|&part| self.part(part, spelling, &self.quantified));
        let (parts, envelope) = (one_or_tuple(parts), &self.quantified.envelope);
        let result = match spelling {
            Spelling::Direct => self.quantified.wrap(&parts),
            Spelling::Deferred => self.generic("Inside", &quote!(#envelope, #parts)),
        };
        self.applies_as(spelling, method, &more, &result)
    }

    /// One of those that the bounds are quantified over.
    pub fn lifetime() -> syn::Lifetime {
        lifetimes::bound_for(&spare_lifetime().ident)
    }

    /// What a caller of the method must show, each with its comma.
    pub fn bounds(&self, method: &Method) -> TokenStream {
        let (spelling, doubts) = self.doubts(method);
        let applies = self.applies_with(method, spelling, &self.extras(method, spelling));
        quote!(#doubts #applies)
    }

    /// The types that need a tangent for the method to apply, unless they are sure to have one.
    fn doubted(&self, method: &Method) -> impl Iterator<Item = &'a Type> {
        let takes = |any: &[Given]| any.iter().any(|given| method.given.contains(given));
        let gives = |any: &[Part]| any.iter().any(|part| method.returns.contains(part));
        let [inputs, target] = &self.doubtful;
        let names_target = takes(&[Given::Seed, Given::Slope])
            || gives(&[Part::Slope, Part::Slopes, Part::Pullback]);
        let target = target.iter().filter(move |_| names_target);
        inputs.iter().chain(target).copied()
    }

    /// That those tangents exist.
    fn doubts(&self, method: &Method) -> (Spelling, TokenStream) {
        let (spare, keys) = (spare_lifetime(), self.doubted(method));
        let bound = |key: &Type| quote!(for<#spare> #key: ::ad_runtime::Differentiable,);
        let doubts: TokenStream = keys.map(bound).collect();
        // A closure's types are generic parameters, which need no working out.
        match doubts.is_empty() || self.subject.is_closure() {
            true => (Spelling::Direct, doubts),
            false => (Spelling::Deferred, doubts),
        }
    }

    /// The type of a part of a method's result.
    pub fn written(&self, part: Part) -> TokenStream {
        self.part(part, Spelling::Direct, &self.subject.output)
    }

    fn part(&self, part: Part, spelling: Spelling, output: &Output) -> TokenStream {
        let (tangent, pullback) = match spelling {
            Spelling::Direct => ("Tangent", "Suspended"),
            Spelling::Deferred => ("TangentOf", "PullbackOf"),
        };
        match part {
            Part::Value => self.just(output.payload.clone(), spelling),
            Part::Gradient => {
                one_or_tuple(self.inputs.iter().map(|key| self.generic(tangent, key)))
            }
            Part::Slope => self.generic(tangent, &self.target),
            Part::Slopes => {
                let slope = self.part(Part::Slope, spelling, output);
                quote!([#slope; __N])
            }
            Part::Pullback => {
                let ends =
                    [Part::Slope, Part::Gradient].map(|end| self.part(end, spelling, output));
                self.generic(pullback, &quote!(#(#ends),*))
            }
            Part::Matrix(name) => self.just(exported(name), spelling),
        }
    }

    fn extras(&self, method: &Method, spelling: Spelling) -> Vec<Extra> {
        let (lifetime, unique) = (Self::lifetime(), Some(quote!(mut)));
        let view = |name: Ident, unique: &Option<TokenStream>, key: &TokenStream| {
            let written = self.generic("View", key);
            let spelled = match spelling {
                Spelling::Direct => written.clone(),
                Spelling::Deferred => self.generic("ViewOf", key),
            };
            Extra {
                declared: quote!(#name: &#unique #written,),
                ty: quote!(&#lifetime #unique #spelled),
                value: quote!(#name),
            }
        };
        let for_each_input = |prefix, unique| {
            let inputs = self.subject.with_purpose(Purpose::Wrt).zip(&self.inputs);
            let extras = inputs.map(|(input, key)| view(derived_name(prefix, input), unique, key));
            let extras: Vec<_> = extras.collect();
            Extra {
                declared: extras.iter().map(|each| each.declared.clone()).collect(),
                ty: one_or_tuple(extras.iter().map(|each| each.ty.clone())),
                value: one_or_tuple(extras.into_iter().map(|each| each.value)),
            }
        };
        let extras = method.given.iter().map(|given| match given {
            Given::Directions => for_each_input("direction", &None),
            Given::Destinations => for_each_input("into", &unique),
            Given::Returned => {
                let value = one_or_tuple(self.inputs.iter().map(|_| self.item("Returned")));
                Extra {
                    declared: TokenStream::new(),
                    ty: self.just(value.clone(), spelling),
                    value,
                }
            }
            Given::Seed => view(local("seed"), &None, &self.target),
            Given::Slope => view(local("slope"), &unique, &self.target),
            Given::Matrix(name) => {
                let (ty, name) = (exported(name), local("matrix"));
                Extra {
                    declared: quote!(#name: &mut #ty,),
                    ty: self.just(quote!(&#lifetime mut #ty), spelling),
                    value: quote!(#name),
                }
            }
        });
        extras.collect()
    }

    /// A type that needs no working out.
    fn just(&self, ty: TokenStream, spelling: Spelling) -> TokenStream {
        match spelling {
            Spelling::Direct => ty,
            Spelling::Deferred => self.generic("Just", &ty),
        }
    }

    fn kind(&self, method: &Method) -> TokenStream {
        let runtime = &self.runtime;
        method.kind(&quote!(#runtime::entry))
    }

    /// An item of the runtime's `entry`.
    fn item(&self, name: &str) -> TokenStream {
        let (module, name) = (&self.module, Ident::new(name, Span::call_site()));
        quote!(#module #name)
    }

    fn generic(&self, name: &str, arguments: &TokenStream) -> TokenStream {
        let item = self.item(name);
        quote!(#item<#arguments>)
    }
}

/// What sequences and options of `key` hold.
fn element(key: &Type) -> &Type {
    match (types::bare(key), Container::of(key)) {
        (Type::Slice(slice), _) => element(&slice.elem),
        (Type::Array(array), _) => element(&array.elem),
        (_, Some(Container::Vec(inner) | Container::Option(inner))) => element(inner),
        _ => key,
    }
}

fn exported(name: &str) -> TokenStream {
    let name = Ident::new(name, Span::call_site());
    quote!(::ad_runtime::#name)
}

/// Entry points that only say, when called, that the function is no `obstacle`.
pub fn unavailable(
    signature: &Signature,
    obstacle: &TokenStream,
    visibility: &Visibility,
) -> TokenStream {
    let runtime = names::runtime(Span::call_site());
    let (arity, wrt) = (
        signature.inputs.len(),
        signature.with_purpose(Purpose::Wrt).count(),
    );
    let entry_points = [
        ("grad", 0),
        ("value_and_grad", 0),
        ("vjp", 0),
        ("jvp", wrt),
        ("jacobian", 0),
    ];
    let methods = entry_points.map(|(name, directions)| {
        let (name, parameters) = (
            format_ident!("{name}"),
            (0..arity + directions).map(|_| quote!(_: impl Sized)),
        );
        quote! {
            #[doc(hidden)]
            #visibility fn #name(#(#parameters),*) -> Self where for<'a> Self: #runtime::#obstacle {
                ::core::unreachable!()
            }
        }
    });
    quote!(#(#methods)*)
}
