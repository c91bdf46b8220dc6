//! The private methods that call the runtime's drivers, and the calls of those methods.
//!
//! Checking a call of a driver is most of an entry point's compile time. So there are two, each
//! generic over where directions come from and where derivatives go, and the rest call those.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{GenericParam, parse_quote};

use super::writer::{Writer, derived_name, one_or_tuple};
use super::{Form, Mode, Parameter};
use crate::items::shape::Shape;
use crate::items::signature::{self, Purpose};
use crate::items::types;
use crate::names::local;

#[derive(Clone, Copy)]
pub enum Core {
    /// Behind `grad` and `hvp`.
    Scalar,
    /// Behind `vjp_into` and `jvp`.
    Vector,
}

/// Where the direction of each input comes from.
#[derive(Clone, Copy)]
pub enum Source {
    Nowhere,
    Parameters,
    Sweep,
}

/// Where each input's derivative goes.
#[derive(Clone, Copy)]
pub enum Sink {
    Nowhere,
    Returned,
    Parameters,
    Sweep,
}

impl Writer<'_> {
    /// A closure has an arm for each mode, so what calls it cannot be generic over them.
    pub fn is_closure(&self) -> bool {
        !self.subject.receiver.is_empty()
    }

    fn core_name(&self, core: Core, mode: Mode) -> TokenStream {
        let name = match core {
            Core::Scalar => "scalar",
            Core::Vector => "vector",
        };
        let mode = if self.is_closure() {
            mode.name()
        } else {
            TokenStream::new()
        };
        format_ident!("__{name}{mode}").into_token_stream()
    }

    pub fn cores(&self, core: Core) -> TokenStream {
        let modes = match core {
            _ if !self.is_closure() => &[Mode::Any][..],
            Core::Scalar => &[Mode::First, Mode::Second],
            Core::Vector => &[Mode::First, Mode::Tangential],
        };
        modes.iter().map(|&mode| self.core(core, mode)).collect()
    }

    fn core(&self, core: Core, mode: Mode) -> TokenStream {
        let (runtime, output, path) = (&self.runtime, &self.subject.output, mode.path());
        let (payload, envelope) = (&output.payload, &output.envelope);
        let mut own: Vec<GenericParam> = Vec::new();
        own.extend((mode == Mode::Any).then(|| parse_quote!(#path: #runtime::Mode)));
        let (mut more, mut gradients) = (TokenStream::new(), Vec::new());
        for (rank, input) in self.with_purpose(Purpose::Wrt).enumerate() {
            let (key, sink) = (&input.quantified.key, format_ident!("__G{rank}"));
            let [direction, into] = ["direction", "into"].map(|role| derived_name(role, input));
            own.push(parse_quote!(#sink: #runtime::Sink<#key>));
            more.extend(quote!(#direction: impl #runtime::Source<#key>, #into: #sink,));
            gradients.push(quote!(#runtime::Drained<#key, #sink>));
        }
        let operands = |form| self.operands(form, Source::Parameters, Sink::Parameters);
        let [value, all, seeds, slope] = ["value", "all", "seeds", "slope"].map(local);
        let (derivative, bounds, run) = match core {
            Core::Scalar => {
                let (operands, pick) = (operands(Form::Joint(mode)), self.pick());
                let run = quote! {
                    unsafe { #runtime::gradient::<#envelope, #path, _, _, _, _, _>(#operands) }
                        .map(|(#value, #all)| (#value, #pick))
                };
                (
                    one_or_tuple(gradients.into_iter()),
                    self.scalar_bounds(mode),
                    run,
                )
            }
            Core::Vector => {
                let (operands, key, reading) =
                    (operands(Form::Twin(mode)), &self.target.key, self.reading());
                own.push(parse_quote!(__S: #runtime::Sink<#key>));
                more.extend(quote!(#seeds: impl #runtime::Source<#key>, #slope: __S));
                let run = quote! {
                    unsafe {
                        #runtime::product::<#reading, #key, #path, _, _, _, _, _, _>(
                            #operands, #seeds, #slope
                        )
                    }
                };
                (
                    quote!(#runtime::Drained<#key, __S>),
                    self.vector_bounds(mode),
                    run,
                )
            }
        };
        let signature = self.signature(&own, (more, quote!((#payload, #derivative))), &bounds);
        let (name, body) = (self.core_name(core, mode), self.wrap(&run));
        quote!(#[inline] #[track_caller] fn #name #signature { #body })
    }

    /// A call that gives the value and the gradient, or in the second-order mode its derivative.
    pub fn scalar(
        &self,
        mode: Mode,
        arguments: Vec<TokenStream>,
        source: Source,
        sink: Sink,
    ) -> TokenStream {
        self.call_core((Core::Scalar, mode), arguments, (source, sink), None)
    }

    /// A call that gives the value and its slope. `ends` are the result's source and sink.
    pub fn vector(
        &self,
        mode: Mode,
        arguments: Vec<TokenStream>,
        roles: (Source, Sink),
        ends: &TokenStream,
    ) -> TokenStream {
        self.call_core((Core::Vector, mode), arguments, roles, Some(ends))
    }

    fn call_core(
        &self,
        (core, mode): (Core, Mode),
        mut arguments: Vec<TokenStream>,
        (source, sink): (Source, Sink),
        ends: Option<&TokenStream>,
    ) -> TokenStream {
        let mut own = Vec::from_iter((!self.is_closure()).then(|| mode.path()));
        for input in self.with_purpose(Purpose::Wrt) {
            arguments.push(self.ends_of(input, source, sink));
            own.push(quote!(_));
        }
        arguments.extend(ends.cloned());
        own.extend(ends.map(|_| quote!(_)));
        self.call_own(&self.core_name(core, mode), &own, &arguments)
    }

    /// A call of another method, with these generic arguments after the function's.
    pub fn call_own(
        &self,
        name: &TokenStream,
        own: &[TokenStream],
        arguments: &[TokenStream],
    ) -> TokenStream {
        let this = self.is_closure().then(|| quote!(self,));
        let generics = signature::generic_arguments(&self.subject.generics);
        quote!(Self::#name::<#(#generics,)* #(#own),*>(#this #(#arguments),*))
    }

    /// The source and the sink of one input.
    fn ends_of(&self, input: &Parameter, source: Source, sink: Sink) -> TokenStream {
        let (runtime, sweep) = (&self.runtime, local("sweep"));
        let source = match source {
            Source::Nowhere => quote!(#runtime::Nowhere),
            Source::Parameters => derived_name("direction", input).into_token_stream(),
            Source::Sweep => quote!(#sweep),
        };
        let sink = match sink {
            Sink::Nowhere => quote!(#runtime::Nowhere),
            Sink::Returned => quote!(#runtime::Returned),
            Sink::Parameters => derived_name("into", input).into_token_stream(),
            Sink::Sweep => quote!(#sweep),
        };
        quote!(#source, #sink)
    }

    /// The first two operands of a driver: the arguments in their roles, and a call of the twin.
    pub fn operands(&self, form: Form, source: Source, sink: Sink) -> TokenStream {
        let (runtime, parameters) = (&self.runtime, &self.subject.parameters);
        let [call, result, shadows] = ["call", "result", "shadows"].map(local);
        let roles = parameters.iter().map(|parameter| {
            let (name, key) = (&parameter.name, &parameter.quantified.key);
            match parameter.purpose {
                Purpose::Wrt => {
                    let ends = self.ends_of(parameter, source, sink);
                    quote!(#runtime::Wrt::<#key, _, _, _>::new(#name, #ends))
                }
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

        let buffers = || self.positions(Purpose::Out);
        if buffers().next().is_some() {
            let slots = one_or_tuple(buffers().map(|(index, _)| quote!(#call.shadows.#index)));
            let buffers = one_or_tuple(buffers().map(|(_, Parameter { name, .. })| quote!(#name)));
            let (Form::Twin(mode) | Form::Joint(mode)) = form else {
                unreachable!("drivers call twins")
            };
            let mode = mode.path();
            let shapes = parameters.iter().map(|parameter| parameter.shape.clone());
            let all = Shape::Tuple(shapes.collect()).shadow(&mode);
            body = quote!({
                let #call: #runtime::Call<#mode, #all> = #call;
                let #shadows = #slots;
                let #result = #body;
                ((#result.0, #buffers, #shadows), #result.1, #result.2)
            });
        }
        quote!((#(#roles,)*), |(#(#names,)*), #call| #body)
    }
}
