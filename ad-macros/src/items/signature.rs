//! A function's parameters and result, each with its role and the shape of its shadow.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::visit_mut::VisitMut;
use syn::{
    Error, FnArg, Generics, Ident, Index, Pat, ReceiverKind, Result, ReturnType, Safety, Type,
    WherePredicate, parse_quote,
};

use super::entry::Mode;
use super::options::Options;
use super::scope::Scope;
use super::shadow_type::ShadowType;
use super::traits::relay;
use super::{aliases, bounds, conversions, generic_operators, revealed, storages, streams};
use crate::names;
use crate::types;

/// The longest tuple that the runtime has impls for.
const MOST_PARAMETERS: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Wrt,
    Scratch,
    Out,
    Constant,
}

#[derive(Clone)]
pub struct Input {
    /// `self`, the user's name, or a local that stands for the pattern.
    pub name: Ident,
    pub pattern: Pat,
    /// With `Self` spelled out where it is known.
    pub ty: Type,
    /// The slice or the float that the twin turns it into, if it is `AsRef` or `Into` one.
    pub converted: Option<Type>,
    pub purpose: Purpose,
    pub shape: ShadowType,
}

#[derive(Clone)]
pub struct Signature {
    pub written: syn::Signature,
    /// With the function's own generics.
    pub scope: Scope,
    pub inputs: Vec<Input>,
    pub output: Type,
    pub result: ShadowType,
    /// The generic types that stand for differentiated floats.
    pub scalars: Vec<Type>,
    /// The other generic types that must have a shadow.
    pub needs: Vec<Type>,
    /// The variable that stands for `*self`, if the twin [takes that by value](super::in_place).
    pub target: Option<Ident>,
}

impl Signature {
    pub fn new(written: &syn::Signature, options: &Options, outer: &Scope) -> Result<Self> {
        check_kind(written)?;
        let mut written = storages::name_storages(written);
        conversions::name_sources(&mut written, options);
        spell_out_aliases(&mut written, options);
        if !outer.is_virtual && !options.has_custom_rule() {
            streams::hide_standard_iterator(&mut written.output);
        }
        let written = &written;
        let (mut scope, mut needs) = (outer.with(&written.generics), Vec::new());
        scope.revealed = revealed::revealed(written, options, &scope);
        let item_of = |ty: &Type| streams::item(ty, &scope).filter(|_| !options.has_custom_rule());
        let (mut inputs, mut varying, mut remainders) = (Vec::new(), Vec::new(), Vec::new());
        for (position, input) in written.inputs.iter().enumerate() {
            let (name, pattern, ty) = parts(input, position);
            let (ty, purpose) = (scope.resolve(&ty), purpose(&name, options));
            let relayed = relay::item(&ty, written, &scope)
                .filter(|_| purpose != Purpose::Constant && !options.has_custom_rule());
            remainders.extend(types::name(&ty).filter(|_| relayed.is_some()).cloned());
            let item = item_of(&ty).filter(streams::may_hold_floats).or(relayed);
            let converted = streams::converted(&ty, &scope)
                .filter(|_| purpose != Purpose::Constant && !options.has_custom_rule());
            let shape = match (purpose, &item) {
                (Purpose::Constant, _) => ShadowType::Constant,
                (_, Some(item)) if scope.is_virtual => {
                    ShadowType::Relayed(Box::new(scope.shape(item, &mut needs)))
                }
                (_, Some(item)) => behind_mut(
                    &ty,
                    ShadowType::Stream(Box::new(scope.shape(item, &mut needs))),
                ),
                _ if name == "self" && scope.is_trait() => behind_mut(&ty, ShadowType::Opaque),
                _ => scope.shape(converted.as_ref().unwrap_or(&ty), &mut needs),
            };
            if purpose != Purpose::Constant {
                varying.push(item.or(converted.clone()).unwrap_or_else(|| ty.clone()));
            }
            inputs.push(Input {
                name,
                pattern,
                ty,
                converted,
                purpose,
                shape,
            });
        }
        check_names(&inputs, options)?;

        let output = match &written.output {
            ReturnType::Default => parse_quote!(()),
            ReturnType::Type(_, ty) => scope.resolve(ty),
        };
        let item = item_of(&output).filter(|_| matches!(output, Type::ImplTrait(_)));
        scope.relayed = remainders;
        let result = match item {
            Some(item) => ShadowType::Stream(Box::new(scope.shape(&item, &mut needs))),
            None => scope.shape(&output, &mut needs),
        };

        varying.push(output.clone());
        for ty in scope.passed_types() {
            scope.shape(ty, &mut needs);
            varying.push(ty.clone());
        }
        let this: Type = parse_quote!(Self);
        let targets = |ty| (scope.bounds_of(ty).into_iter()).filter_map(conversions::target);
        let takes_self = |input: &Input| input.name == "self" && input.purpose != Purpose::Constant;
        if inputs.iter().any(takes_self) && targets(&this).next().is_some() {
            needs.push(this.clone());
        }
        let sources = needs.clone();
        for target in sources.iter().flat_map(targets) {
            scope.shape(target, &mut needs);
            varying.push(target.clone());
        }
        let mut scalars = scope.floats();
        scalars.retain(|float| {
            let owner = types::projection(float).map(|(owner, _)| owner);
            let is_mentioned = |name| varying.iter().any(|ty| types::mentions(ty, name));
            types::name(float).or(owner).is_some_and(is_mentioned)
        });
        Ok(Self {
            written: written.clone(),
            scope,
            inputs,
            output,
            result,
            scalars,
            needs,
            target: None,
        })
    }

    pub fn name(&self) -> &Ident {
        &self.written.ident
    }

    /// A twin calls the closure of `map(f)` where it stands, so it needs the `mut` that `map` would
    /// give it. One that is `Copy` must not keep its state.
    pub fn make_closures_mutable(&mut self) {
        for (input, written) in self.inputs.iter_mut().zip(&mut self.written.inputs) {
            let bounds = self.scope.bounds_of(&input.ty);
            let has = |name| {
                (bounds.iter())
                    .any(|it| bounds::last_segment(it).is_some_and(|it| it.ident == name))
            };
            if let (Pat::Ident(binding), FnArg::Typed(typed)) = (&mut input.pattern, written)
                && binding.ident == input.name
                && has("FnMut")
                && !has("Copy")
            {
                binding.mutability.get_or_insert_default();
                *typed.pat = input.pattern.clone();
            }
        }
    }

    pub fn is_scalar(&self, name: &Ident) -> bool {
        self.scalars.iter().any(|ty| types::name(ty) == Some(name))
    }

    /// The shapes of all the parameters, as a tuple.
    pub fn arguments(&self) -> ShadowType {
        ShadowType::Tuple(
            self.inputs
                .iter()
                .map(|input| input.shape.clone())
                .collect(),
        )
    }

    pub fn with_purpose(&self, purpose: Purpose) -> impl Iterator<Item = &Input> + Clone {
        self.inputs
            .iter()
            .filter(move |input| input.purpose == purpose)
    }

    /// A tuple with an item for each parameter: `varying` of its rank among those that are
    /// differentiated, or `constant` of its position.
    pub fn spread(
        &self,
        varying: impl Fn(Index) -> TokenStream,
        constant: impl Fn(Index) -> TokenStream,
    ) -> TokenStream {
        let items = self.spread_items(varying, constant);
        quote!((#(#items,)*))
    }

    /// The items of that tuple.
    pub fn spread_items(
        &self,
        varying: impl Fn(Index) -> TokenStream,
        constant: impl Fn(Index) -> TokenStream,
    ) -> Vec<TokenStream> {
        let mut ranks = (0..).map(Index::from);
        let items = self
            .inputs
            .iter()
            .enumerate()
            .filter_map(|(position, input)| match input.purpose {
                Purpose::Constant => Some(constant(Index::from(position))),
                _ => ranks.next().map(&varying),
            });
        items.collect()
    }

    /// The bounds that differentiating in `mode` adds to the function's.
    pub fn bounds(&self, mode: &TokenStream) -> Vec<WherePredicate> {
        let runtime = names::runtime(Span::call_site());
        let floats = (self.scalars.iter())
            .map(|ty| parse_quote!(#ty: #runtime::Shadowed<#mode, Shadow = #runtime::Real<#mode>>));
        let others = self.needs.iter().map(|ty| match self.demand(ty) {
            Some(demand) => parse_quote!(#ty: #runtime::Shadowed<#mode, Shadow: #runtime::#demand>),
            None => parse_quote!(#ty: #runtime::Shadowed<#mode>),
        });
        floats
            .chain(others)
            .chain(generic_operators::bounds(self, mode))
            .chain(conversions::bounds(self, mode))
            .chain(self.modal_bounds())
            .collect()
    }

    /// `generics` with the mode as a further parameter, and the bounds that the twin needs in it.
    pub fn with_mode(&self, mut generics: Generics) -> Generics {
        let (runtime, mode) = (names::runtime(Span::call_site()), super::twin::mode());
        generics.params.push(parse_quote!(#mode: #runtime::Mode));
        generics
            .make_where_clause()
            .predicates
            .extend(self.bounds(&mode));
        generics
    }

    /// The bounds that let its generic types pass through a trait's method, in any mode.
    pub fn modal_bounds(&self) -> Vec<WherePredicate> {
        let runtime = names::runtime(Span::call_site());
        let floats = self
            .scalars
            .iter()
            .map(|ty| match self.scope.is_wider_than_real(ty) {
                true => parse_quote!(#ty: #runtime::ModalFloat + #runtime::KnownReal),
                false => parse_quote!(#ty: #runtime::ModalFloat),
            });
        let others = self.needs.iter().map(|ty| {
            let modal = format_ident!(
                "Modal{}",
                self.demand(ty)
                    .map(|name| name.to_string())
                    .unwrap_or_default()
            );
            parse_quote!(#ty: #runtime::#modal)
        });
        let matrices = storages::bounds(&self.scope, &self.scalars, &self.written);
        let rules = Mode::ALL.map(Mode::path).into_iter().flat_map(|mode| {
            let operators = (self.scope.is_virtual).then(|| generic_operators::bounds(self, &mode));
            (operators.into_iter().flatten()).chain(conversions::bounds(self, &mode))
        });
        floats.chain(others).chain(matrices).chain(rules).collect()
    }

    /// The runtime's trait that says what a twin may do with the shadow of the generic type `ty`.
    /// A trait's required method asks nothing of the types that its impls choose.
    fn demand(&self, ty: &Type) -> Option<Ident> {
        let (scope, name) = (&self.scope, types::name(ty));
        let is_own =
            name.is_some_and(|name| scope.revealed.contains(name) || scope.of_impl.contains(name));
        match name {
            _ if scope.is_provided => Some(format_ident!("Implementor")),
            _ if scope.is_virtual && !is_own => None,
            Some(name) if scope.has_methods(name) => Some(format_ident!("Implementor")),
            _ => Some(format_ident!("Cargo")),
        }
    }

    /// A call of the original on the twin's parameters.
    pub fn plain_call(&self) -> TokenStream {
        self.call_on(&Vec::from_iter(self.inputs.iter().map(|input| &input.name)))
    }

    /// A call of the original.
    pub fn call_on(&self, arguments: &[impl ToTokens]) -> TokenStream {
        let (qualifier, name, generics) = (
            &self.scope.qualifier,
            self.name(),
            self.original_arguments(),
        );
        quote!(#qualifier #name::<#(#generics),*>(#(#arguments),*))
    }

    /// Whether a closure in the twin has type parameters that may hold lifetimes.
    pub fn has_unknown_types(&self) -> bool {
        let mut parameters = self.scope.generics.type_params();
        parameters.any(|parameter| !self.is_scalar(&parameter.ident))
            || self
                .inputs
                .iter()
                .any(|input| types::contains_impl_trait(&input.ty))
    }

    /// Whether the function itself has type or const parameters, named or not.
    pub fn is_generic(&self) -> bool {
        !self.generic_arguments().is_empty()
            || self
                .inputs
                .iter()
                .any(|input| types::contains_impl_trait(&input.ty))
    }

    /// The parameters as a twin declares them: each has a name, and no other pattern.
    pub fn declared_inputs(&self) -> Vec<FnArg> {
        let mut declared: Vec<_> = self.written.inputs.iter().cloned().collect();
        for (declared, input) in declared.iter_mut().zip(&self.inputs) {
            if let FnArg::Typed(typed) = declared
                && simple_name(&typed.pat).is_none()
            {
                let name = &input.name;
                *typed.pat = parse_quote!(#name);
            }
        }
        declared
    }

    /// The function's own type and const parameters, as the arguments of a turbofish.
    pub fn generic_arguments(&self) -> Vec<TokenStream> {
        generic_arguments(&self.written.generics)
    }

    /// Those of them that the original has too.
    pub fn original_arguments(&self) -> Vec<TokenStream> {
        let mut arguments = self.generic_arguments();
        arguments.retain(|parameter| !parameter.to_string().starts_with("__"));
        arguments
    }

    /// Moves the concrete types of all shapes to type aliases, which it returns.
    pub fn hoist(&mut self) -> TokenStream {
        let mut aliases = Vec::new();
        let shapes = self.inputs.iter_mut().map(|input| &mut input.shape);
        shapes
            .chain([&mut self.result])
            .for_each(|shape| shape.hoist(&mut aliases));
        quote!(#(#aliases)*)
    }
}

/// The names of the type and const parameters.
pub fn generic_arguments(generics: &syn::Generics) -> Vec<TokenStream> {
    let names = generics
        .params
        .iter()
        .filter_map(|parameter| match parameter {
            syn::GenericParam::Lifetime(_) => None,
            syn::GenericParam::Type(parameter) => Some(parameter.ident.to_token_stream()),
            syn::GenericParam::Const(parameter) => Some(parameter.ident.to_token_stream()),
        });
    names.collect()
}

/// Refuses the kinds of function that have no twin.
pub fn check_kind(signature: &syn::Signature) -> Result<()> {
    if let Some(keyword) = &signature.asyncness {
        let message =
            "an `async fn` cannot be differentiated; move the numerical part to a plain function";
        return Err(Error::new_spanned(keyword, message));
    }
    if let Safety::Unsafe(keyword) = &signature.safety {
        let message =
            "an `unsafe fn` cannot be differentiated; make it safe, with `unsafe` blocks inside";
        return Err(Error::new_spanned(keyword, message));
    }
    if let Some(extra) = signature.inputs.iter().nth(MOST_PARAMETERS) {
        let message = format!(
            "a differentiated function takes at most {MOST_PARAMETERS} parameters; group some in a \
             struct"
        );
        return Err(Error::new_spanned(extra, message));
    }
    Ok(())
}

/// Does so in the result and the differentiated parameters.
fn spell_out_aliases(written: &mut syn::Signature, options: &Options) {
    aliases::spelling_out().visit_return_type_mut(&mut written.output);
    for (position, input) in written.inputs.iter_mut().enumerate() {
        if purpose(&parts(input, position).0, options) != Purpose::Constant {
            aliases::spelling_out().visit_fn_arg_mut(input);
        }
    }
}

fn simple_name(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Ident(binding) if binding.by_ref.is_none() && binding.subpat.is_none() => {
            Some(&binding.ident)
        }
        _ => None,
    }
}

pub fn parts(input: &FnArg, position: usize) -> (Ident, Pat, Type) {
    match input {
        FnArg::Typed(typed) => {
            let name = simple_name(&typed.pat).cloned();
            let name = name.unwrap_or_else(|| names::local(&format!("argument{position}")));
            (name, Pat::clone(&typed.pat), Type::clone(&typed.ty))
        }
        FnArg::Receiver(receiver) => {
            let name = Ident::new("self", receiver.self_token.span);
            let pattern = Pat::Ident(syn::PatIdent {
                attrs: Vec::new(),
                by_ref: None,
                mutability: receiver.mutability,
                ident: name.clone(),
                subpat: None,
            });
            let ty = match &receiver.kind {
                ReceiverKind::Reference(_, lifetime, unique) => {
                    parse_quote!(&#lifetime #unique Self)
                }
                ReceiverKind::Typed(_, ty) => Type::clone(ty),
                _ => parse_quote!(Self),
            };
            (name, pattern, ty)
        }
    }
}

/// The shape of a `ty` that is, or refers to, something of the shape `target`.
pub fn behind_mut(ty: &Type, target: ShadowType) -> ShadowType {
    if types::is_unique_reference(ty) {
        ShadowType::Mut(Box::new(target))
    } else {
        target
    }
}

pub fn purpose(name: &Ident, options: &Options) -> Purpose {
    let among = |names: &[Ident]| names.iter().any(|listed| listed.unraw() == name.unraw());
    if among(&options.scratch) {
        Purpose::Scratch
    } else if among(&options.out) {
        Purpose::Out
    } else if options.wrt.as_deref().is_none_or(among) {
        Purpose::Wrt
    } else {
        Purpose::Constant
    }
}

fn check_names(inputs: &[Input], options: &Options) -> Result<()> {
    let errors = options.names().filter_map(|name| {
        let Some(input) = inputs
            .iter()
            .find(|input| input.name.unraw() == name.unraw())
        else {
            return Some(Error::new(name.span(), unknown_name(name, inputs)));
        };
        let is_buffer = matches!(input.purpose, Purpose::Scratch | Purpose::Out);
        (is_buffer && !types::is_unique_reference(&input.ty)).then(|| {
            let message = format!(
                "`{name}` is not a `&mut` buffer, so differentiated values cannot be written there"
            );
            Error::new(name.span(), message)
        })
    });
    super::combine(errors)
}

fn unknown_name(name: &Ident, inputs: &[Input]) -> String {
    let start = format!("there is no parameter `{name}` to differentiate");
    if inputs
        .iter()
        .any(|input| types::mentions(&input.pattern, name))
    {
        return format!("{start}; name the whole parameter, and take it apart in the body");
    }
    let known: Vec<_> = (inputs.iter())
        .filter_map(|input| simple_name(&input.pattern))
        .map(|name| format!("`{name}`"))
        .collect();
    if known.is_empty() {
        start
    } else {
        format!("{start}; the function has {}", known.join(", "))
    }
}
