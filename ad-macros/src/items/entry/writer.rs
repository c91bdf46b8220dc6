//! The pieces that entry points are put together from: parameters, bounds and calls of drivers.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Ident, Index, WherePredicate, parse_quote};

use super::{Form, Mode, Output, Parameter, Quantified, Subject};
use crate::items::shape::Shape;
use crate::items::signature::Purpose;
use crate::items::types;
use crate::names::{self, local};

/// Where the direction of each input, or the seed of the result, comes from.
#[derive(Clone, Copy)]
pub enum Source {
    Nowhere,
    Parameters,
    Sweep,
}

/// Where each derivative goes.
#[derive(Clone, Copy)]
pub enum Sink {
    Nowhere,
    Returned,
    Parameters,
    Sweep,
}

pub struct Writer<'a> {
    pub subject: &'a Subject<'a>,
    pub runtime: TokenStream,
    /// What `vjp`, `jvp` and `jacobian` differentiate: the result, or the `out` buffers.
    pub target: Quantified,
    target_shape: Shape,
}

fn one_or_tuple(parts: impl Iterator<Item = TokenStream>) -> TokenStream {
    match &parts.collect::<Vec<_>>()[..] {
        [only] => only.clone(),
        parts => quote!((#(#parts),*)),
    }
}

pub fn derived_name(prefix: &str, parameter: &Parameter) -> Ident {
    local(&format!("{prefix}_{}", parameter.name.unraw()))
}

impl<'a> Writer<'a> {
    pub fn new(subject: &'a Subject<'a>) -> Self {
        let buffers = subject
            .parameters
            .iter()
            .filter(|parameter| parameter.purpose == Purpose::Out);
        let buffers: Vec<_> = buffers.collect();
        let (target, target_shape) = match buffers[..] {
            [] => (
                subject.output.quantified.clone(),
                subject.output.shape.clone(),
            ),
            [only] => (only.quantified.clone(), only.shape.clone()),
            _ => (
                Quantified::tuple(buffers.iter().map(|buffer| &buffer.quantified)),
                Shape::Tuple(buffers.iter().map(|buffer| buffer.shape.clone()).collect()),
            ),
        };
        Self {
            subject,
            runtime: names::runtime(Span::call_site()),
            target,
            target_shape,
        }
    }

    /// A method that takes the function's parameters and some more. `body` gives a `Result` of
    /// `contents`, which becomes the function's own kind of result.
    pub fn method(
        &self,
        name: &str,
        summary: &str,
        (more, contents): (TokenStream, TokenStream),
        bounds: &[WherePredicate],
        body: &TokenStream,
    ) -> TokenStream {
        let (
            runtime,
            Subject {
                visibility,
                receiver,
                output,
                ..
            },
        ) = (&self.runtime, self.subject);
        let mut generics = self.subject.generics.clone();
        generics
            .make_where_clause()
            .predicates
            .extend(bounds.iter().cloned());
        let (generics, _, bounds) = generics.split_for_impl();
        let parameters = self
            .subject
            .parameters
            .iter()
            .map(|Parameter { name, ty, .. }| quote!(#name: #ty));
        let (name, result, envelope) = (
            format_ident!("{name}"),
            (output.wrap)(contents),
            &output.envelope,
        );
        quote! {
            #[doc = #summary]
            #[inline]
            #[track_caller]
            #visibility fn #name #generics(#receiver #(#parameters,)* #more) -> #result #bounds {
                <#envelope as #runtime::Envelope>::wrap({ #body })
            }
        }
    }

    /// The first two operands of a driver: the arguments in their roles, and a call of the twin.
    pub fn operands(&self, form: Form, source: Source, sink: Sink) -> TokenStream {
        let (runtime, parameters) = (&self.runtime, &self.subject.parameters);
        let [call, sweep, result, shadows] = ["call", "sweep", "result", "shadows"].map(local);
        let roles = parameters.iter().map(|parameter| {
            let (name, key) = (&parameter.name, &parameter.quantified.key);
            let source = match source {
                Source::Nowhere => quote!(#runtime::Nowhere),
                Source::Parameters => derived_name("direction", parameter).into_token_stream(),
                Source::Sweep => quote!(#sweep),
            };
            let sink = match sink {
                Sink::Nowhere => quote!(#runtime::Nowhere),
                Sink::Returned => quote!(#runtime::Returned),
                Sink::Parameters => derived_name("into", parameter).into_token_stream(),
                Sink::Sweep => quote!(#sweep),
            };
            match parameter.purpose {
                Purpose::Wrt => quote!(#runtime::Wrt::<#key, _, _, _>::new(#name, #source, #sink)),
                Purpose::Scratch | Purpose::Out => quote!(#runtime::Scratch(#name)),
                Purpose::Constant if types::is_shared_reference(&parameter.ty) => {
                    quote!(#runtime::Lent(#name))
                }
                Purpose::Constant => quote!(#runtime::Given(#name)),
            }
        });
        let names: Vec<_> = parameters.iter().map(|parameter| &parameter.name).collect();
        let values = parameters
            .iter()
            .map(|Parameter { name, purpose, .. }| match purpose {
                Purpose::Out => quote!(&mut *#name),
                _ => quote!(#name),
            });
        let values: Vec<_> = values.chain([quote!(#call)]).collect();
        let mut body = (self.subject.call)(form, &values);
        if matches!(
            (source, sink),
            (Source::Sweep, Sink::Nowhere) | (Source::Nowhere, Sink::Sweep)
        ) {
            body = quote!({ #sweep.watch(&#call.cx); #body });
        }

        let buffers = || self.positions(Purpose::Out);
        if buffers().next().is_some() {
            let slots = one_or_tuple(buffers().map(|(index, _)| quote!(#call.shadows.#index)));
            let buffers = one_or_tuple(buffers().map(|(_, Parameter { name, .. })| quote!(#name)));
            let (Form::Twin(mode) | Form::Joint(mode)) = form else {
                unreachable!("drivers call twins")
            };
            let mode = mode.path();
            let all = Shape::Tuple(
                parameters
                    .iter()
                    .map(|parameter| parameter.shape.clone())
                    .collect(),
            )
            .shadow(&mode);
            body = quote!({
                let #call: #runtime::Call<#mode, #all> = #call;
                let #shadows = #slots;
                let #result = #body;
                ((#result.0, #buffers, #shadows), #result.1, #result.2)
            });
        }
        quote!((#(#roles,)*), |(#(#names,)*), #call| #body)
    }

    /// The runtime's `Reading` that finds the target of `vjp` and `jvp`.
    pub fn reading(&self) -> TokenStream {
        let (runtime, envelope) = (&self.runtime, &self.subject.output.envelope);
        match self.with_purpose(Purpose::Out).next() {
            None => quote!(#runtime::OfResult<#envelope>),
            Some(_) => quote!(#runtime::OfBuffers<#envelope>),
        }
    }

    pub fn with_purpose(&self, purpose: Purpose) -> impl Iterator<Item = &Parameter> {
        self.positions(purpose).map(|(_, parameter)| parameter)
    }

    pub fn positions(&self, purpose: Purpose) -> impl Iterator<Item = (Index, &Parameter)> {
        let numbered = self.subject.parameters.iter().enumerate();
        let matching = numbered.filter(move |(_, parameter)| parameter.purpose == purpose);
        matching.map(|(index, parameter)| (Index::from(index), parameter))
    }

    /// The gradient, out of the local `all`, which has an item for every parameter.
    pub fn pick(&self) -> TokenStream {
        let all = local("all");
        one_or_tuple(
            self.positions(Purpose::Wrt)
                .map(|(index, _)| quote!(#all.#index)),
        )
    }

    pub fn gradient_type(&self) -> TokenStream {
        let runtime = &self.runtime;
        let keys = self
            .with_purpose(Purpose::Wrt)
            .map(|parameter| &parameter.quantified.key);
        one_or_tuple(keys.map(|key| quote!(#runtime::Tangent<#key>)))
    }

    pub fn directions(&self) -> TokenStream {
        self.views("direction", &quote!(&))
    }

    pub fn destinations(&self) -> TokenStream {
        self.views("into", &quote!(&mut))
    }

    fn views(&self, prefix: &str, reference: &TokenStream) -> TokenStream {
        let runtime = &self.runtime;
        let views = self.with_purpose(Purpose::Wrt).map(|parameter| {
            let (name, key) = (derived_name(prefix, parameter), &parameter.quantified.key);
            quote!(#name: #reference #runtime::View<#key>,)
        });
        views.collect()
    }

    fn crossing_bound(&self, quantified: &Quantified, shape: &Shape, mode: Mode) -> WherePredicate {
        let (runtime, Quantified { binder, ty, key }, mode) =
            (&self.runtime, quantified, mode.path());
        let shadow = shape.shadow(&mode);
        // A bare name may be an alias of another bound's type, and two bounds that differ only in their
        // lifetimes' names are ambiguous.
        if quantified.is_bare_name() {
            return parse_quote!(for<#(#binder),*> #key: #runtime::Crosses<#ty, #mode, #shadow>);
        }
        parse_quote!(for<#(#binder,)* '__y> #key: #runtime::Crosses<#ty, #mode, #shadow, &'__y ()>)
    }

    /// Bounds that are sure to hold are left out: rustc can then share its proofs between methods,
    /// which is most of their compile time. It is all or none, since one would hide another's impl.
    fn crossing_bounds(
        &self,
        target: Option<(&Quantified, &Shape)>,
        mode: Mode,
    ) -> Vec<WherePredicate> {
        let inputs = self
            .with_purpose(Purpose::Wrt)
            .map(|input| (&input.quantified, &input.shape));
        let mut crossings: Vec<_> = inputs.chain(target).collect();
        if crossings
            .iter()
            .all(|(quantified, _)| types::is_plain_data(types::referent(&quantified.ty)))
        {
            crossings.clear();
        }
        let crossings = crossings
            .into_iter()
            .map(|(quantified, shape)| self.crossing_bound(quantified, shape, mode));
        crossings.chain((self.subject.bounds)(mode)).collect()
    }

    pub fn input_bounds(&self, mode: Mode) -> Vec<WherePredicate> {
        self.crossing_bounds(None, mode)
    }

    pub fn vector_bounds(&self, mode: Mode) -> Vec<WherePredicate> {
        self.crossing_bounds(Some((&self.target, &self.target_shape)), mode)
    }

    pub fn scalar_bound(&self, mode: Mode) -> Option<WherePredicate> {
        let (
            runtime,
            Output {
                quantified, shape, ..
            },
            mode,
        ) = (&self.runtime, &self.subject.output, mode.path());
        let (Quantified { binder, ty, .. }, shadow) = (quantified, shape.shadow(&mode));
        (!types::is_float(ty))
            .then(|| parse_quote!(for<#(#binder),*> #ty: #runtime::Objective<#shadow>))
    }

    pub fn repeat_bounds(&self) -> Vec<WherePredicate> {
        let runtime = &self.runtime;
        let bounds = self.subject.parameters.iter().filter_map(|parameter| {
            let Quantified { binder, ty, .. } = &parameter.quantified;
            match types::reference(ty) {
                _ if types::is_plain_data(types::referent(ty))
                    && types::name(types::referent(ty)).is_none_or(|name| name != "str") =>
                {
                    None
                }
                None => Some(parse_quote!(for<#(#binder),*> #ty: #runtime::Repeat)),
                Some(to) if to.mutability.is_some() => {
                    let mut referent = types::bare(&to.elem).clone();
                    if let syn::Type::TraitObject(object) = &mut referent
                        && !object
                            .bounds
                            .iter()
                            .any(|bound| matches!(bound, syn::TypeParamBound::Lifetime(_)))
                    {
                        // Behind the reference, the object had this bound by default.
                        object
                            .bounds
                            .push(syn::TypeParamBound::Lifetime(binder[0].clone()));
                    }
                    Some(parse_quote!(for<#(#binder),*> (#referent): #runtime::Restore))
                }
                Some(_) => None,
            }
        });
        bounds.collect()
    }
}
