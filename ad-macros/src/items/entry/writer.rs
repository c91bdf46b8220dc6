//! The pieces that entry points are put together from: parameters and bounds.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{GenericParam, Ident, Index, WherePredicate, parse_quote};

use super::{Mode, Output, Parameter, Quantified, Subject};
use crate::items::shape::Shape;
use crate::items::signature::Purpose;
use crate::items::types;
use crate::names::{self, local};

pub struct Writer<'a> {
    pub subject: &'a Subject<'a>,
    pub runtime: TokenStream,
    /// What `vjp`, `jvp` and `jacobian` differentiate: the result, or the `out` buffers.
    pub target: Quantified,
    target_shape: Shape,
}

pub fn one_or_tuple(parts: impl Iterator<Item = TokenStream>) -> TokenStream {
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

    /// A method that takes the function's parameters and some more, and returns `contents` in the
    /// function's own kind of result.
    pub fn method(
        &self,
        name: &str,
        summary: &str,
        (more, contents): (TokenStream, TokenStream),
        bounds: &[WherePredicate],
        body: &TokenStream,
    ) -> TokenStream {
        let (name, visibility) = (format_ident!("{name}"), &self.subject.visibility);
        let signature = self.signature(&[], (more, contents), bounds);
        quote!(
            #[doc = #summary] #[inline] #[track_caller] #visibility fn #name #signature { #body }
        )
    }

    /// What follows the name of such a method, which may have generic parameters of its own.
    pub fn signature(
        &self,
        own: &[GenericParam],
        (more, contents): (TokenStream, TokenStream),
        bounds: &[WherePredicate],
    ) -> TokenStream {
        let Subject {
            receiver,
            output,
            parameters,
            ..
        } = self.subject;
        let mut generics = self.subject.generics.clone();
        generics.params.extend(own.iter().cloned());
        (generics.make_where_clause().predicates).extend(bounds.iter().cloned());
        let (generics, _, bounds) = generics.split_for_impl();
        let parameters = (parameters.iter()).map(|Parameter { name, ty, .. }| quote!(#name: #ty));
        let result = (output.wrap)(contents);
        quote!(#generics(#receiver #(#parameters,)* #more) -> #result #bounds)
    }

    /// Makes the function's own kind of result out of a `Result`.
    pub fn wrap(&self, result: &TokenStream) -> TokenStream {
        let (runtime, envelope) = (&self.runtime, &self.subject.output.envelope);
        quote!(<#envelope as #runtime::Envelope>::wrap(#result))
    }

    /// The argument for one of several calls.
    pub fn again(&self, Parameter { name, ty, .. }: &Parameter) -> TokenStream {
        let runtime = &self.runtime;
        match types::reference(ty) {
            Some(to) if to.mutability.is_some() => quote!(&mut *#name),
            None if !types::is_primitive(ty) => quote!(#runtime::Repeat::again(&#name)),
            _ => quote!(#name),
        }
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
        // A bare name may be an alias of another bound's type, and two bounds that differ only in
        // their lifetimes' names are ambiguous.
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

    pub fn scalar_bounds(&self, mode: Mode) -> Vec<WherePredicate> {
        let mut bounds = self.crossing_bounds(None, mode);
        bounds.extend(self.objective_bound(mode));
        bounds
    }

    pub fn vector_bounds(&self, mode: Mode) -> Vec<WherePredicate> {
        self.crossing_bounds(Some((&self.target, &self.target_shape)), mode)
    }

    fn objective_bound(&self, mode: Mode) -> Option<WherePredicate> {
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
