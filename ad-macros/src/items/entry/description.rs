//! The private type `__Function`, which tells the runtime's entry points about one function.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{GenericParam, Generics, Index, Lifetime, Type, parse_quote};

use super::{Form, Mode, Parameter, Subject, one_or_tuple};
use crate::items::shadow_type::ShadowType;
use crate::items::signature::{self, Purpose};
use crate::items::{lifetimes, twin};
use crate::names::{self, local};
use crate::types::{self, Container};

pub struct Description<'a> {
    subject: &'a Subject<'a>,
    runtime: TokenStream,
    /// The subject's, a lifetime for each parameter that may hide one, and [`spare_lifetime`].
    generics: Generics,
    /// The type of each parameter, with no lifetime left out.
    types: Vec<Type>,
}

/// A lifetime that every bound names. Without one, rustc would check the bound where it is written.
pub fn spare_lifetime() -> Lifetime {
    lifetimes::generated("y", 0)
}

/// `(a, (b, c))`.
fn nested(parts: impl DoubleEndedIterator<Item = TokenStream>) -> TokenStream {
    let pairs = parts.rev().reduce(|rest, part| quote!((#part, #rest)));
    pairs.unwrap_or_else(|| quote!(()))
}

impl<'a> Description<'a> {
    pub fn new(subject: &'a Subject<'a>) -> Self {
        let mut generics = subject.generics.clone();
        generics.params.extend(subject.outer.params.clone());
        let mut declared = vec![spare_lifetime()];
        let types = subject.parameters.iter().map(|Parameter { ty, .. }| {
            if !may_hide_lifetime(ty, &generics) {
                return ty.clone();
            }
            declared.push(lifetimes::generated("h", declared.len()));
            lifetimes::unelided(ty, &declared[declared.len() - 1])
        });
        let types = types.collect();
        for lifetime in declared {
            let lifetime = GenericParam::Lifetime(syn::LifetimeParam::new(lifetime));
            generics.params.insert(0, lifetime);
        }
        Self {
            subject,
            runtime: names::runtime(Span::call_site()),
            generics,
            types,
        }
    }

    /// The type in an expression, where its lifetimes are inferred.
    pub fn inferred(&self) -> TokenStream {
        let arguments = signature::generic_arguments(&self.generics);
        quote!(__Function<#(#arguments),*>)
    }

    pub fn generics(&self) -> &Generics {
        &self.generics
    }

    pub fn types(&self) -> &[Type] {
        &self.types
    }

    /// The type with all its arguments.
    pub fn ty(&self) -> TokenStream {
        let (_, arguments, _) = self.generics.split_for_impl();
        quote!(__Function #arguments)
    }

    /// The lifetimes that no bound mentions. A method must not mention them in its own bounds
    /// either, or it could not be passed where any lifetime must do.
    pub fn unbounded_lifetimes(&self) -> Vec<Ident> {
        let generics = &self.generics;
        let bounded = generics.params.iter().filter(|parameter| match parameter {
            GenericParam::Lifetime(lifetime) => !lifetime.bounds.is_empty(),
            _ => true,
        });
        let predicates = &generics.where_clause;
        let bounds = lifetimes::mentioned(quote!(#(#bounded)* #predicates));
        let names = generics.lifetimes().map(|each| each.lifetime.ident.clone());
        names.filter(|name| !bounds.contains(name)).collect()
    }

    /// `of` each parameter and its position, grouped as the runtime's `Arguments`. A closure comes
    /// first among the constants, as `callee`.
    fn grouped(
        &self,
        callee: TokenStream,
        of: impl Fn(usize, &Parameter) -> TokenStream,
    ) -> [TokenStream; 2] {
        let callee = self.subject.is_closure().then_some(callee);
        let (mut inputs, mut others) = (Vec::new(), Vec::from_iter(callee));
        for (position, parameter) in self.subject.parameters.iter().enumerate() {
            match parameter.purpose {
                Purpose::Wrt => inputs.push(of(position, parameter)),
                _ => others.push(of(position, parameter)),
            }
        }
        [inputs, others].map(|group| nested(group.into_iter()))
    }

    /// The runtime's `Arguments`, as a value or a pattern.
    pub fn arguments(&self, callee: TokenStream) -> TokenStream {
        let [inputs, others] = self.grouped(callee, |_, Parameter { name, .. }| quote!(#name));
        quote!((#inputs, #others))
    }

    /// The struct and its impls.
    pub fn define(&self) -> TokenStream {
        let (runtime, subject, this) = (&self.runtime, self.subject, self.ty());
        let (generics, _, bounds) = self.generics.split_for_impl();
        let (spare, output) = (spare_lifetime(), &subject.output);
        let [inputs, others] = self.grouped(quote!(&#spare __F), |position, _| {
            let ty = &self.types[position];
            quote!(#ty)
        });
        let passing = self.grouped(quote!(#runtime::entry::Cloned), |_, parameter| {
            let way = self.passing(parameter);
            quote!(#runtime::entry::#way)
        });
        let (envelope, value) = (&output.envelope, &output.payload);
        let whole = output.wrap(value);
        let (target, reading) = match self.buffer_types() {
            Some(buffers) => (buffers, quote!(OfBuffers)),
            None => (value.clone(), quote!(OfResult)),
        };
        let (modes, runs) = match subject.is_closure() {
            true => (quote!(FewModes), &Mode::ALL[..]),
            false => (quote!(AnyMode), &[Mode::Any][..]),
        };
        let runs = runs.iter().map(|&mode| self.runs(mode, &this, &whole));
        let lifetimes = self.generics.lifetimes().map(|each| &each.lifetime);
        let types = self.generics.type_params().map(|each| &each.ident);
        let arguments = local("arguments");
        // The signature's types are here for the bounds that they imply.
        quote! {
            struct __Function #generics #bounds {
                uses: ::core::marker::PhantomData<(
                    #(&#lifetimes (),)* #(*const #types,)* #inputs, #others, #whole
                )>,
            }

            impl #generics #runtime::entry::Described for #this #bounds {
                type Inputs = #inputs;
                type Others = #others;
                type Passing = (#(#passing),*);
                type Envelope = #envelope;
                type Value = #value;
                type Target = #target;
                type Reading = #runtime::#reading<#envelope>;
                type Modes = #runtime::entry::#modes;

                #[inline]
                fn supply(
                    #arguments: (Self::Inputs, Self::Others),
                ) -> impl #runtime::entry::Supply<(Self::Inputs, Self::Others)> {
                    use #runtime::entry::SuppliesOnce as _;
                    #runtime::entry::Supplier::<Self>(::core::marker::PhantomData)
                        .__supply(#arguments)
                }
            }

            #(#runs)*
        }
    }

    fn buffer_types(&self) -> Option<TokenStream> {
        let buffers = self.subject.positions(Purpose::Out);
        let types = buffers.map(|(position, _)| &self.types[position]);
        (self.subject.has_buffers()).then(|| one_or_tuple(types.map(|ty| quote!(#ty))))
    }

    /// How the argument goes to each of several runs.
    fn passing(&self, parameter: &Parameter) -> TokenStream {
        let unique = types::reference(&parameter.ty).filter(|to| to.mutability.is_some());
        let Some((Some(lifetime), referent)) = unique.map(|to| (&to.lifetime, &to.elem)) else {
            return quote!(Cloned);
        };
        // The function could keep the reference in anything else that names its lifetime.
        let referents = (self.subject.parameters.iter()).map(|each| types::referent(&each.ty));
        let could_keep = lifetimes::mentioned(quote!(#(#referents)*)).contains(&lifetime.ident)
            || !self.unbounded_lifetimes().contains(&lifetime.ident);
        match could_keep {
            true => quote!(Cloned),
            false if types::is_plain_data(referent) => quote!(RestoredBuffer),
            false => quote!(Restored),
        }
    }

    /// The impl that calls the twins in `mode`.
    fn runs(&self, mode: Mode, this: &TokenStream, whole: &TokenStream) -> TokenStream {
        let (runtime, subject, path) = (&self.runtime, self.subject, mode.path());
        let mut generics = self.generics.clone();
        if mode == Mode::Any {
            let mode = twin::mode();
            generics.params.push(parse_quote!(#mode: #runtime::Mode));
        }
        let predicates = &mut generics.make_where_clause().predicates;
        predicates.extend((subject.bounds)(mode));
        let (generics, _, bounds) = generics.split_for_impl();

        let shadows_of = |purpose| {
            let parameters = subject.with_purpose(purpose);
            Vec::from_iter(parameters.map(|each| each.shape.shadow(&path)))
        };
        let shadows = nested(shadows_of(Purpose::Wrt).into_iter());
        let all = subject.parameters.iter().map(|each| each.shape.clone());
        let all = ShadowType::Tuple(all.collect()).shadow(&path);
        let shadow = subject.output.shape.shadow(&path);
        let result = match self.buffer_types() {
            Some(buffers) => {
                let slots = one_or_tuple(shadows_of(Purpose::Out).into_iter());
                quote!((#whole, #buffers, #slots))
            }
            None => whole.clone(),
        };
        let twin = self.twin(&quote!(twin), Form::Twin(mode), &all);
        let joint = (subject.has_joint).then(|| self.twin(&quote!(joint), Form::Joint(mode), &all));
        let cotangents = local("all");
        let chosen = subject.positions(Purpose::Wrt).map(|(position, _)| {
            let index = Index::from(position);
            quote!(#cotangents.#index)
        });
        let chosen = nested(Vec::from_iter(chosen).into_iter());
        quote! {
            impl #generics #runtime::entry::Runs<#path> for #this #bounds {
                type Shadows = #shadows;
                type Result = #result;
                type Shadow = #shadow;
                type Cotangents = #runtime::Cot<#all>;

                #twin
                #joint

                #[inline]
                fn of_inputs(#cotangents: Self::Cotangents) -> #runtime::Cot<Self::Shadows> {
                    #chosen
                }
            }
        }
    }

    /// The method that gives each argument its shadow, and calls a twin. `all` is their type.
    fn twin(&self, name: &TokenStream, form: Form, all: &TokenStream) -> TokenStream {
        let (runtime, subject) = (&self.runtime, self.subject);
        let (Form::Twin(mode) | Form::Joint(mode)) = form;
        let (path, [callee, cx, call, result, slots]) = (
            mode.path(),
            ["callee", "cx", "call", "result", "slots"].map(local),
        );
        let shadow = |position: usize, parameter: &Parameter| match parameter.purpose {
            Purpose::Wrt => {
                let name = local(&format!("shadow{position}"));
                quote!(#name)
            }
            Purpose::Scratch | Purpose::Out => quote!(#runtime::entry::scratch(&#cx)),
            Purpose::Constant
                if types::is_shared_reference(&parameter.ty)
                    || types::is_array_view(&parameter.ty) =>
            {
                quote!(#runtime::entry::lent())
            }
            Purpose::Constant => quote!(#runtime::Shadow::CONSTANT),
        };
        let [entered, _] = self.grouped(TokenStream::new(), shadow);
        let numbered = subject.parameters.iter().enumerate();
        let shadows = numbered.map(|(position, parameter)| shadow(position, parameter));
        let values = (subject.parameters.iter()).map(|Parameter { name, purpose, .. }| {
            let reborrow = (*purpose == Purpose::Out).then(|| quote!(&mut *));
            quote!(#reborrow #name)
        });
        let values: Vec<_> = values.chain([quote!(#call)]).collect();
        let mut body = (subject.call)(form, &values);
        if subject.has_buffers() {
            let buffers = || subject.positions(Purpose::Out);
            let indices = buffers().map(|(position, _)| Index::from(position));
            let chosen = one_or_tuple(indices.map(|index| quote!(#call.shadows.#index)));
            let names = one_or_tuple(buffers().map(|(_, Parameter { name, .. })| quote!(#name)));
            body = quote! {
                let #call: #runtime::Call<#path, #all> = #call;
                let #slots = #chosen;
                let #result = #body;
                ((#result.0, #names, #slots), #result.1, #result.2)
            };
        }
        let arguments = self.arguments(quote!(#callee));
        quote! {
            #[inline]
            fn #name(
                #arguments: (Self::Inputs, Self::Others),
                #call: #runtime::Call<#path, Self::Shadows>,
            ) -> (
                Self::Result,
                Self::Shadow,
                impl #runtime::Pullback<
                    Seed = #runtime::Cot<Self::Shadow>, Inputs = Self::Cotangents
                >,
            ) {
                let (#cx, #entered) = (unsafe { #call.context() }, #call.shadows);
                let #call = #runtime::Call::new(#cx, (#(#shadows,)*));
                #body
            }
        }
    }
}

/// Whether a name in `ty` may stand for a type with a lifetime that is not written.
fn may_hide_lifetime(ty: &Type, generics: &Generics) -> bool {
    let is_generic = |name: &Ident| generics.type_params().any(|each| each.ident == *name);
    let may_hide = |ty: &Type| match ty {
        Type::Path(_) if types::is_primitive(ty) || Container::of(ty).is_some() => false,
        Type::Path(_) => !types::name(ty).is_some_and(is_generic),
        _ => matches!(ty, Type::Macro(_) | Type::TraitObject(_)),
    };
    types::contains(ty, may_hide) && !types::mentions(ty, &format_ident!("Unelided"))
}
