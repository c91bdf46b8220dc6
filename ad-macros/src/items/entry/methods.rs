//! The text of each entry point.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Ident, Index, Visibility, WherePredicate, parse_quote};

use super::{Form, Mode, Output, Parameter, Quantified, Subject};
use crate::items::shape::Shape;
use crate::items::signature::{Purpose, Signature};
use crate::items::types;
use crate::names::{self, local};

/// Where the direction of each input, or the seed of the result, comes from.
#[derive(Clone, Copy)]
enum Source {
    Nowhere,
    Parameters,
    Sweep,
}

/// Where each derivative goes.
#[derive(Clone, Copy)]
enum Sink {
    Nowhere,
    Returned,
    Parameters,
    Sweep,
}

struct Writer<'a> {
    subject: &'a Subject<'a>,
    runtime: TokenStream,
    /// What `vjp`, `jvp` and `jacobian` differentiate: the result, or the `out` buffers.
    target: Quantified,
    target_shape: Shape,
}

pub fn all(subject: &Subject) -> TokenStream {
    let writer = Writer::new(subject);
    let mut methods = vec![writer.vjp(), writer.jvp(), writer.jacobian()];
    if writer.with_purpose(Purpose::Out).next().is_none() {
        methods.extend([writer.gradient(), writer.hvp(), writer.hessian()]);
    }
    quote!(#(#methods)*)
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
            #visibility fn #name(#(#parameters),*) -> ! where for<'a> Self: #runtime::#obstacle {
                ::core::unreachable!()
            }
        }
    });
    quote!(#(#methods)*)
}

fn one_or_tuple(parts: impl Iterator<Item = TokenStream>) -> TokenStream {
    match &parts.collect::<Vec<_>>()[..] {
        [only] => only.clone(),
        parts => quote!((#(#parts),*)),
    }
}

fn derived_name(prefix: &str, parameter: &Parameter) -> Ident {
    local(&format!("{prefix}_{}", parameter.name.unraw()))
}

impl<'a> Writer<'a> {
    fn new(subject: &'a Subject<'a>) -> Self {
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

    fn gradient(&self) -> TokenStream {
        let (runtime, payload, gradient) = (
            &self.runtime,
            &self.subject.output.payload,
            self.gradient_type(),
        );
        let bounds = [
            self.input_bounds(Mode::First),
            vec![self.scalar_bound(Mode::First)],
        ]
        .concat();
        let run = |sink| {
            let operands = self.operands(Form::Joint(Mode::First), Source::Nowhere, sink);
            let envelope = &self.subject.output.envelope;
            quote!(unsafe { #runtime::gradient::<#envelope, #runtime::First, _, _, _, _, _>(#operands) })
        };
        let (returned, written, pick) = (run(Sink::Returned), run(Sink::Parameters), self.pick());
        let [value, all] = ["value", "all"].map(local);
        let methods = [
            self.method(
                "grad",
                "The gradient.",
                (quote!(), gradient.clone()),
                &bounds,
                &quote!(#returned.map(|(_, #all)| #pick)),
            ),
            self.method(
                "value_and_grad",
                "The value and the gradient.",
                (quote!(), quote!((#payload, #gradient))),
                &bounds,
                &quote!(#returned.map(|(#value, #all)| (#value, #pick))),
            ),
            self.method(
                "value_and_grad_into",
                "Returns the value, and overwrites the trailing arguments with the gradient.",
                (self.destinations(), quote!(#payload)),
                &bounds,
                &quote!(#written.map(#runtime::value_only)),
            ),
        ];
        quote!(#(#methods)*)
    }

    fn hvp(&self) -> TokenStream {
        let (runtime, payload) = (&self.runtime, &self.subject.output.payload);
        let bounds = [
            self.input_bounds(Mode::Second),
            vec![self.scalar_bound(Mode::Second)],
        ]
        .concat();
        let run = |sink| {
            let operands = self.operands(Form::Joint(Mode::Second), Source::Parameters, sink);
            let envelope = &self.subject.output.envelope;
            quote!(unsafe { #runtime::gradient::<#envelope, #runtime::Second, _, _, _, _, _>(#operands) })
        };
        let (returned, written) = (run(Sink::Returned), run(Sink::Parameters));
        let (all, pick, directions, destinations) = (
            local("all"),
            self.pick(),
            self.directions(),
            self.destinations(),
        );
        let owned = self.method(
            "hvp",
            "The product of the Hessian with a direction.",
            (directions.clone(), self.gradient_type()),
            &bounds,
            &quote!(#returned.map(|(_, #all)| #pick)),
        );
        let into = self.method(
            "hvp_into",
            "Returns the value, and overwrites the trailing arguments with the Hessian-vector product.",
            (quote!(#directions #destinations), quote!(#payload)),
            &bounds,
            &quote!(#written.map(#runtime::value_only)),
        );
        quote!(#owned #into)
    }

    fn vjp(&self) -> TokenStream {
        let (
            runtime,
            Subject {
                output, captures, ..
            },
        ) = (&self.runtime, self.subject);
        let (payload, key, reading) = (&output.payload, &self.target.key, self.reading());
        let [value, tape, seed, all] = ["value", "tape", "seed", "all"].map(local);
        let (gradient, pick, destinations) =
            (self.gradient_type(), self.pick(), self.destinations());
        let bounds = self.vector_bounds(Mode::First);

        let operands = self.operands(Form::Twin(Mode::First), Source::Nowhere, Sink::Returned);
        let pullback = quote!(impl ::core::ops::FnOnce(#runtime::Tangent<#key>) -> #gradient + use<#(#captures),*>);
        let owned = self.method(
            "vjp",
            "The value, and its pullback: a function from a tangent of the result to the gradient.",
            (quote!(), quote!((#payload, #pullback))),
            &bounds,
            &quote! {
                unsafe { #runtime::record::<#reading, #key, _, _, _, _, _>(#operands) }.map(|(#value, #tape)| {
                    (#value, move |#seed| { let #all = #tape.pull(&#seed); #pick })
                })
            },
        );
        let operands = self.operands(Form::Twin(Mode::First), Source::Nowhere, Sink::Parameters);
        let into = self.method(
            "vjp_into",
            "Returns the value, and overwrites the trailing arguments with the pullback of `seed`.",
            (quote!(#seed: &#runtime::View<#key>, #destinations), quote!(#payload)),
            &bounds,
            &quote!(unsafe { #runtime::reverse::<#reading, #key, _, _, _, _, _>(#operands, #seed) }),
        );
        quote!(#owned #into)
    }

    fn jvp(&self) -> TokenStream {
        let (runtime, payload, key) = (
            &self.runtime,
            &self.subject.output.payload,
            &self.target.key,
        );
        let (bounds, directions, slope) = (
            self.vector_bounds(Mode::Tangential),
            self.directions(),
            local("slope"),
        );
        let operands = self.operands(
            Form::Twin(Mode::Tangential),
            Source::Parameters,
            Sink::Nowhere,
        );
        let reading = self.reading();
        let run = |sink| quote!(unsafe { #runtime::forward::<#reading, #key, _, _, _, _, _, _>(#operands, #sink) });
        let written = run(quote!(#slope));
        let owned = self.method(
            "jvp",
            "The value, and its derivative along a direction.",
            (
                directions.clone(),
                quote!((#payload, #runtime::Tangent<#key>)),
            ),
            &bounds,
            &run(quote!(#runtime::Returned)),
        );
        let into = self.method(
            "jvp_into",
            "Returns the value, and overwrites the last argument with its derivative along a direction.",
            (quote!(#directions #slope: &mut #runtime::View<#key>), quote!(#payload)),
            &bounds,
            &quote!(#written.map(#runtime::value_only)),
        );
        quote!(#owned #into)
    }

    fn jacobian(&self) -> TokenStream {
        let (runtime, payload, key) = (
            &self.runtime,
            &self.subject.output.payload,
            &self.target.key,
        );
        let (sweep, reading) = (local("sweep"), self.reading());
        let column = self.operands(Form::Twin(Mode::Tangential), Source::Sweep, Sink::Nowhere);
        let row = self.operands(Form::Twin(Mode::First), Source::Nowhere, Sink::Sweep);
        let swept = self.sweeps(&quote!(jacobian), &quote! {
            if #sweep.is_forward() {
                unsafe { #runtime::forward::<#reading, #key, _, _, _, _, _, _>(#column, #sweep) }.is_ok()
            } else {
                unsafe { #runtime::reverse::<#reading, #key, _, _, _, _, _>(#row, #sweep) }.is_ok()
            }
        });
        let bounds = [
            self.vector_bounds(Mode::Tangential),
            self.vector_bounds(Mode::First),
            self.repeat_bounds(),
        ]
        .concat();
        let both = self.method(
            "value_and_jacobian",
            "The value, and the derivative of each of its floats by each of the inputs'. Runs the function several times.",
            (quote!(), quote!((#payload, ::ad_runtime::Jacobian))),
            &bounds,
            &swept,
        );

        let (envelope, matrix) = (&self.subject.output.envelope, local("matrix"));
        let names = self
            .subject
            .parameters
            .iter()
            .map(|parameter| &parameter.name);
        let this = (!self.subject.receiver.is_empty()).then(|| quote!(self,));
        let generics = crate::items::signature::generic_arguments(&self.subject.generics);
        let alone = self.method(
            "jacobian",
            "The derivative of each float of the result by each of the inputs'. Runs the function several times.",
            (quote!(), quote!(::ad_runtime::Jacobian)),
            &bounds,
            &quote! {
                <#envelope as #runtime::Envelope>::unwrap::<(#payload, ::ad_runtime::Jacobian)>(
                    Self::value_and_jacobian::<#(#generics),*>(#this #(#names),*)
                ).map(|(_, #matrix)| #matrix)
            },
        );
        quote!(#both #alone)
    }

    fn hessian(&self) -> TokenStream {
        let (runtime, envelope, matrix) = (
            &self.runtime,
            &self.subject.output.envelope,
            local("matrix"),
        );
        let operands = self.operands(Form::Joint(Mode::Second), Source::Sweep, Sink::Sweep);
        let swept = self.sweeps(&quote!(hessian), &quote! {
            unsafe { #runtime::gradient::<#envelope, #runtime::Second, _, _, _, _, _>(#operands) }.is_ok()
        });
        self.method(
            "hessian",
            "The second derivatives by each pair of the inputs' floats. Runs the function several times.",
            (quote!(), quote!(::ad_runtime::Jacobian)),
            &[self.input_bounds(Mode::Second), vec![self.scalar_bound(Mode::Second)], self.repeat_bounds()].concat(),
            &quote!({ #swept }.map(|(_, #matrix)| #matrix)),
        )
    }

    /// Runs `step` on the arguments' values on entry as often as `driver` asks, and then the
    /// function itself, for its value or its error.
    fn sweeps(&self, driver: &TokenStream, step: &TokenStream) -> TokenStream {
        let (
            runtime,
            Output {
                envelope, payload, ..
            },
        ) = (&self.runtime, &self.subject.output);
        let [sweep, matrix, value] = ["sweep", "matrix", "value"].map(local);
        let (mut save, mut restore, mut again) = (Vec::new(), Vec::new(), Vec::new());
        for parameter in &self.subject.parameters {
            let (name, saved) = (&parameter.name, derived_name("saved", parameter));
            if types::is_unique_reference(&parameter.ty) {
                save.push(quote!(let #saved = #runtime::Restore::save(&*#name);));
                restore.push(quote!(#runtime::Restore::restore(&mut *#name, &#saved);));
                again.push(quote!(let #name = &mut *#name;));
            } else if !types::is_shared_reference(&parameter.ty) {
                again.push(quote!(let #name = #runtime::Repeat::again(&#name);));
            }
        }
        let names = self
            .subject
            .parameters
            .iter()
            .map(|parameter| parameter.name.to_token_stream());
        let plain = (self.subject.call)(Form::Plain, &names.collect::<Vec<_>>());
        quote! {
            #(#save)*
            let #matrix = #runtime::#driver(&mut |#sweep| { #(#restore)* #(#again)* #step });
            #(#restore)*
            <#envelope as #runtime::Envelope>::unwrap::<#payload>(#plain).map(|#value| (#value, #runtime::swept(#matrix)))
        }
    }

    /// A method that takes the function's parameters and some more. `body` gives a `Result` of
    /// `contents`, which becomes the function's own kind of result.
    fn method(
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
    fn operands(&self, form: Form, source: Source, sink: Sink) -> TokenStream {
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
    fn reading(&self) -> TokenStream {
        let (runtime, envelope) = (&self.runtime, &self.subject.output.envelope);
        match self.with_purpose(Purpose::Out).next() {
            None => quote!(#runtime::OfResult<#envelope>),
            Some(_) => quote!(#runtime::OfBuffers<#envelope>),
        }
    }

    fn with_purpose(&self, purpose: Purpose) -> impl Iterator<Item = &Parameter> {
        self.positions(purpose).map(|(_, parameter)| parameter)
    }

    fn positions(&self, purpose: Purpose) -> impl Iterator<Item = (Index, &Parameter)> {
        let numbered = self.subject.parameters.iter().enumerate();
        let matching = numbered.filter(move |(_, parameter)| parameter.purpose == purpose);
        matching.map(|(index, parameter)| (Index::from(index), parameter))
    }

    /// The gradient, out of the local `all`, which has an item for every parameter.
    fn pick(&self) -> TokenStream {
        let all = local("all");
        one_or_tuple(
            self.positions(Purpose::Wrt)
                .map(|(index, _)| quote!(#all.#index)),
        )
    }

    fn gradient_type(&self) -> TokenStream {
        let runtime = &self.runtime;
        let keys = self
            .with_purpose(Purpose::Wrt)
            .map(|parameter| &parameter.quantified.key);
        one_or_tuple(keys.map(|key| quote!(#runtime::Tangent<#key>)))
    }

    fn directions(&self) -> TokenStream {
        self.views("direction", &quote!(&))
    }

    fn destinations(&self) -> TokenStream {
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
        parse_quote!(for<#(#binder),*> #key: #runtime::Crosses<#ty, #mode, #shadow>)
    }

    fn input_bounds(&self, mode: Mode) -> Vec<WherePredicate> {
        let inputs = self.with_purpose(Purpose::Wrt);
        let crossings =
            inputs.map(|input| self.crossing_bound(&input.quantified, &input.shape, mode));
        crossings.chain((self.subject.bounds)(mode)).collect()
    }

    fn vector_bounds(&self, mode: Mode) -> Vec<WherePredicate> {
        let mut bounds = self.input_bounds(mode);
        bounds.push(self.crossing_bound(&self.target, &self.target_shape, mode));
        bounds
    }

    fn scalar_bound(&self, mode: Mode) -> WherePredicate {
        let (
            runtime,
            Output {
                quantified, shape, ..
            },
            mode,
        ) = (&self.runtime, &self.subject.output, mode.path());
        let (Quantified { binder, ty, .. }, shadow) = (quantified, shape.shadow(&mode));
        parse_quote!(for<#(#binder),*> #ty: #runtime::Objective<#shadow>)
    }

    fn repeat_bounds(&self) -> Vec<WherePredicate> {
        let runtime = &self.runtime;
        let bounds = self.subject.parameters.iter().filter_map(|parameter| {
            let Quantified { binder, ty, .. } = &parameter.quantified;
            match types::reference(ty) {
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
