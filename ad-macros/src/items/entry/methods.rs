//! The text of each entry point.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::Visibility;

use super::cores::{Core, Sink, Source};
use super::writer::{Writer, derived_name, one_or_tuple};
use super::{Form, Mode, Subject};
use crate::items::signature::{Purpose, Signature};
use crate::items::types;
use crate::names::{self, local};

pub fn all(subject: &Subject) -> TokenStream {
    let writer = Writer::new(subject);
    let mut methods = vec![
        writer.cores(Core::Vector),
        writer.vjp(),
        writer.jvp(),
        writer.jacobian(),
    ];
    if writer.with_purpose(Purpose::Out).next().is_none() {
        methods.extend([
            writer.cores(Core::Scalar),
            writer.gradient(),
            writer.hvp(),
            writer.hessian(),
        ]);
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

/// One half of a pair.
#[derive(Clone, Copy)]
enum Half {
    Value,
    Derivative,
}

impl Writer<'_> {
    /// A half of the value and the `derivative` that `call` returns.
    fn half(&self, half: Half, call: &TokenStream, derivative: &TokenStream) -> TokenStream {
        let (runtime, output) = (&self.runtime, &self.subject.output);
        let (envelope, payload) = (&output.envelope, &output.payload);
        let (index, function) = match half {
            Half::Value => (quote!(0), quote!(value_only)),
            Half::Derivative => (quote!(1), quote!(derivative_only)),
        };
        if output.is_bare {
            return quote!(#call.#index);
        }
        quote!(
            <#envelope as #runtime::Envelope>::map::<(#payload, #derivative), _>(
                #call, #runtime::#function
            )
        )
    }

    /// `call`, which returns the value and `derivative`, as a `Result`.
    fn open(&self, call: &TokenStream, derivative: &TokenStream) -> TokenStream {
        let (runtime, output) = (&self.runtime, &self.subject.output);
        let envelope = &output.envelope;
        // A function's payload may name the lifetime of an argument, which one run only reborrows.
        let payload = match self.is_closure() {
            true => output.payload.to_token_stream(),
            false => quote!(_),
        };
        quote!(<#envelope as #runtime::Envelope>::unwrap::<(#payload, #derivative)>(#call))
    }

    /// What stands for the gradient when that has gone to the sinks.
    fn no_gradient(&self) -> TokenStream {
        one_or_tuple(self.with_purpose(Purpose::Wrt).map(|_| quote!(())))
    }

    fn names(&self) -> Vec<TokenStream> {
        let parameters = self.subject.parameters.iter();
        parameters
            .map(|input| input.name.to_token_stream())
            .collect()
    }

    fn gradient(&self) -> TokenStream {
        let (payload, gradient) = (&self.subject.output.payload, self.gradient_type());
        let bounds = self.scalar_bounds(Mode::First);
        let run = |sink| self.scalar(Mode::First, self.names(), Source::Nowhere, sink);
        let methods = [
            self.method(
                "grad",
                "The gradient.",
                (quote!(), gradient.clone()),
                &bounds,
                &self.half(Half::Derivative, &run(Sink::Returned), &gradient),
            ),
            self.method(
                "value_and_grad",
                "The value and the gradient.",
                (quote!(), quote!((#payload, #gradient))),
                &bounds,
                &run(Sink::Returned),
            ),
            self.method(
                "value_and_grad_into",
                "Returns the value, and overwrites the trailing arguments with the gradient.",
                (self.destinations(), quote!(#payload)),
                &bounds,
                &self.half(Half::Value, &run(Sink::Parameters), &self.no_gradient()),
            ),
        ];
        quote!(#(#methods)*)
    }

    fn hvp(&self) -> TokenStream {
        let (payload, gradient) = (&self.subject.output.payload, self.gradient_type());
        let bounds = self.scalar_bounds(Mode::Second);
        let run = |sink| self.scalar(Mode::Second, self.names(), Source::Parameters, sink);
        let (directions, destinations) = (self.directions(), self.destinations());
        let owned = self.method(
            "hvp",
            "The product of the Hessian with a direction.",
            (directions.clone(), gradient.clone()),
            &bounds,
            &self.half(Half::Derivative, &run(Sink::Returned), &gradient),
        );
        let into = self.method(
            "hvp_into",
            "Returns the value, and overwrites the trailing arguments with the Hessian-vector \
             product.",
            (quote!(#directions #destinations), quote!(#payload)),
            &bounds,
            &self.half(Half::Value, &run(Sink::Parameters), &self.no_gradient()),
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
        // Left to inference, a result that is not differentiable would fail here rather than at a
        // call.
        let result = match self.with_purpose(Purpose::Out).next() {
            None => (output.wrap)(quote!(#payload)),
            Some(_) => quote!(_),
        };
        let pullback = quote!(
            impl ::core::ops::FnOnce(#runtime::Tangent<#key>) -> #gradient + use<#(#captures),*>
        );
        let owned = self.method(
            "vjp",
            "The value, and its pullback: a function from a tangent of the result to the gradient.",
            (quote!(), quote!((#payload, #pullback))),
            &bounds,
            &self.wrap(&quote! {
                unsafe {
                    #runtime::record::<#reading, #key, _, _, #result, _, _>(#operands)
                }.map(|(#value, #tape)| {
                    (#value, move |#seed| { let #all = #tape.pull(&#seed); #pick })
                })
            }),
        );
        let ends = quote!(#seed, #runtime::Nowhere);
        let run = self.vector(
            Mode::First,
            self.names(),
            (Source::Nowhere, Sink::Parameters),
            &ends,
        );
        let into = self.method(
            "vjp_into",
            "Returns the value, and overwrites the trailing arguments with the pullback of `seed`.",
            (
                quote!(#seed: &#runtime::View<#key>, #destinations),
                quote!(#payload),
            ),
            &bounds,
            &self.half(Half::Value, &run, &quote!(())),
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
        let run = |slope| {
            let (roles, ends) = (
                (Source::Parameters, Sink::Nowhere),
                quote!(#runtime::Nowhere, #slope),
            );
            self.vector(Mode::Tangential, self.names(), roles, &ends)
        };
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
            "Returns the value, and overwrites the last argument with its derivative along a \
             direction.",
            (
                quote!(#directions #slope: &mut #runtime::View<#key>),
                quote!(#payload),
            ),
            &bounds,
            &self.half(Half::Value, &run(quote!(#slope)), &quote!(())),
        );
        quote!(#owned #into)
    }

    fn jacobian(&self) -> TokenStream {
        let (runtime, payload) = (&self.runtime, &self.subject.output.payload);
        let (sweep, matrix) = (local("sweep"), quote!(::ad_runtime::Jacobian));
        let run = |mode, roles, slope| {
            let call = self.vector(mode, self.copies(), roles, &quote!(#sweep, #slope));
            if self.subject.output.is_bare {
                return quote!({ #call; true });
            }
            let result = self.open(&call, &quote!(()));
            quote!(#result.is_ok())
        };
        let columns = |mode| run(mode, (Source::Sweep, Sink::Nowhere), quote!(#sweep));
        let rows = run(
            Mode::First,
            (Source::Nowhere, Sink::Sweep),
            quote!(#runtime::Nowhere),
        );
        let mut bounds = [
            self.vector_bounds(Mode::Tangential),
            self.vector_bounds(Mode::First),
            self.repeat_bounds(),
        ]
        .concat();
        let (mut widest, mut bundle) = (quote!(#runtime::Way::Forward), None);
        if !self.is_closure() {
            let columns = columns(Mode::Bundled);
            widest = quote!(#runtime::Way::Bundled);
            bundle = Some(quote!(#widest => #columns,));
            bounds.extend(self.vector_bounds(Mode::Bundled));
        }
        let column = columns(Mode::Tangential);
        let step =
            quote!(match #sweep.way() { #runtime::Way::Reverse => #rows, #bundle _ => #column });
        let ((save, restore), found) = (self.save_and_restore(), local("found"));
        let (roles, ends) = ((Source::Sweep, Sink::Nowhere), quote!(#sweep, #sweep));
        let last = self.vector(Mode::Tangential, self.names(), roles, &ends);
        let (last, value) = (self.open(&last, &quote!(())), local("value"));
        let result = self.wrap(&quote!(#found.finish(#value)));
        let body = quote! {
            #save
            let #found = #runtime::jacobian(#widest, &mut |#sweep| { #restore #step });
            #restore
            let #sweep = #found.last_run();
            let #value = #last;
            #result
        };
        let both = self.method(
            "value_and_jacobian",
            "The value, and the derivative of each of its floats by each of the inputs'. Runs the \
             function several times.",
            (quote!(), quote!((#payload, #matrix))),
            &bounds,
            &body,
        );
        let call = self.call_own(&quote!(value_and_jacobian), &[], &self.names());
        let alone = self.method(
            "jacobian",
            "The derivative of each float of the result by each of the inputs'. Runs the function \
             several times.",
            (quote!(), matrix.clone()),
            &bounds,
            &self.half(Half::Derivative, &call, &matrix),
        );
        quote!(#both #alone)
    }

    fn hessian(&self) -> TokenStream {
        let (runtime, matrix) = (&self.runtime, quote!(::ad_runtime::Jacobian));
        let (output, sweep, found) = (&self.subject.output, local("sweep"), local("found"));
        let (payload, shadow) = (&output.payload, output.shape.shadow(&Mode::Second.path()));
        let (save, restore) = self.save_and_restore();
        let run = self.open(&self.swept_hvp(self.copies()), &self.no_gradient());
        let (envelope, plain) = (
            &output.envelope,
            (self.subject.call)(Form::Plain, &self.names()),
        );
        let result = self.wrap(&quote! {
            match #found {
                ::core::option::Option::Some(#found) => ::core::result::Result::Ok(#found),
                ::core::option::Option::None => {
                    #restore
                    #runtime::failed_again(
                        <#envelope as #runtime::Envelope>::unwrap::<#payload>(#plain),
                    )
                }
            }
        });
        let body = quote! {
            #save
            let #found = #runtime::hessian(&mut |#sweep| {
                #restore
                #sweep.scored::<#shadow, _, _, _>(#run)
            });
            #result
        };
        self.method(
            "hessian",
            "The second derivatives by each pair of the inputs' floats. Runs the function several \
             times.",
            (quote!(), matrix),
            &[self.scalar_bounds(Mode::Second), self.repeat_bounds()].concat(),
            &body,
        )
    }

    /// A run at second order, from and to the local `sweep`.
    pub fn swept_hvp(&self, arguments: Vec<TokenStream>) -> TokenStream {
        self.scalar(Mode::Second, arguments, Source::Sweep, Sink::Sweep)
    }

    /// The arguments for one of several calls.
    pub fn copies(&self) -> Vec<TokenStream> {
        let parameters = self.subject.parameters.iter();
        parameters.map(|input| self.again(input)).collect()
    }

    /// What notes the values of the `&mut` arguments on entry, and what puts them back.
    fn save_and_restore(&self) -> (TokenStream, TokenStream) {
        let runtime = &self.runtime;
        let changed = (self.subject.parameters.iter())
            .filter(|parameter| types::is_unique_reference(&parameter.ty));
        let steps = changed.map(|parameter| {
            let (name, saved) = (&parameter.name, derived_name("saved", parameter));
            (
                quote!(let #saved = #runtime::Restore::save(&*#name);),
                quote!(#runtime::Restore::restore(&mut *#name, &#saved);),
            )
        });
        steps.unzip()
    }
}
