//! The text of each entry point.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::Visibility;

use super::writer::{Sink, Source, Writer, derived_name};
use super::{Form, Mode, Output, Subject};
use crate::items::signature::{Purpose, Signature};
use crate::items::types;
use crate::names::{self, local};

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
            #visibility fn #name(#(#parameters),*) -> Self where for<'a> Self: #runtime::#obstacle {
                ::core::unreachable!()
            }
        }
    });
    quote!(#(#methods)*)
}

impl Writer<'_> {
    fn gradient(&self) -> TokenStream {
        let (runtime, payload, gradient) = (
            &self.runtime,
            &self.subject.output.payload,
            self.gradient_type(),
        );
        let bounds = [
            self.input_bounds(Mode::First),
            Vec::from_iter(self.scalar_bound(Mode::First)),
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
            Vec::from_iter(self.scalar_bound(Mode::Second)),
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
            &[self.input_bounds(Mode::Second), Vec::from_iter(self.scalar_bound(Mode::Second)), self.repeat_bounds()].concat(),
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
}
