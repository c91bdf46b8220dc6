//! A function's parameters and result, each with its role and the shape of its shadow.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{
    Error, FnArg, Ident, Index, Pat, ReceiverKind, Result, ReturnType, Safety, Type,
    WherePredicate, parse_quote,
};

use super::options::Options;
use super::scope::Scope;
use super::shape::Shape;
use super::types;
use crate::names;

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
    pub purpose: Purpose,
    pub shape: Shape,
}

#[derive(Clone)]
pub struct Signature {
    pub written: syn::Signature,
    /// With the function's own generics.
    pub scope: Scope,
    pub inputs: Vec<Input>,
    pub output: Type,
    pub result: Shape,
    /// The generic parameters that stand for differentiated floats.
    pub scalars: Vec<Ident>,
    /// The other generic types that must have a shadow.
    pub needs: Vec<Type>,
}

impl Signature {
    pub fn new(written: &syn::Signature, options: &Options, outer: &Scope) -> Result<Self> {
        check_kind(written)?;
        let (mut scope, mut needs) = (outer.with(&written.generics), Vec::new());
        scope.revealed = revealed(written, options, &scope);
        let mut inputs = Vec::new();
        for (position, input) in written.inputs.iter().enumerate() {
            let (name, pattern, ty) = parts(input, position);
            let (ty, purpose) = (scope.resolve(&ty), purpose(&name, options));
            let shape = match purpose {
                Purpose::Constant => Shape::Constant,
                _ if name == "self" && scope.is_trait() => unknown_self(&ty),
                _ => scope.shape(&ty, &mut needs),
            };
            inputs.push(Input {
                name,
                pattern,
                ty,
                purpose,
                shape,
            });
        }
        check_names(&inputs, options)?;

        let output = match &written.output {
            ReturnType::Default => parse_quote!(()),
            ReturnType::Type(_, ty) => scope.resolve(ty),
        };
        let result = scope.shape(&output, &mut needs);

        let varying = inputs
            .iter()
            .filter(|input| input.purpose != Purpose::Constant);
        let varying: Vec<_> = varying.map(|input| &input.ty).chain([&output]).collect();
        let scalars = (scope.generics.type_params())
            .map(|parameter| parameter.ident.clone())
            .filter(|name| {
                scope.is_float(name) && varying.iter().any(|ty| types::mentions(ty, name))
            })
            .collect();
        Ok(Self {
            written: written.clone(),
            scope,
            inputs,
            output,
            result,
            scalars,
            needs,
        })
    }

    pub fn name(&self) -> &Ident {
        &self.written.ident
    }

    /// The shapes of all the parameters, as a tuple.
    pub fn arguments(&self) -> Shape {
        Shape::Tuple(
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
        let mut ranks = (0..).map(Index::from);
        let items = self
            .inputs
            .iter()
            .enumerate()
            .filter_map(|(position, input)| match input.purpose {
                Purpose::Constant => Some(constant(Index::from(position))),
                _ => ranks.next().map(&varying),
            });
        quote!((#(#items,)*))
    }

    /// The bounds that differentiating in `mode` adds to the function's.
    pub fn bounds(&self, mode: &TokenStream) -> Vec<WherePredicate> {
        let runtime = names::runtime(Span::call_site());
        let floats = (self.scalars.iter())
            .map(|ty| parse_quote!(#ty: #runtime::Shadowed<#mode, Shadow = #runtime::Real<#mode>>));
        let others = self.needs.iter().map(|ty| match types::name(ty) {
            _ if self.scope.is_virtual => parse_quote!(#ty: #runtime::Shadowed<#mode>),
            Some(name) if self.scope.has_methods(name) => {
                parse_quote!(#ty: #runtime::Shadowed<#mode, Shadow: #runtime::Implementor>)
            }
            _ => parse_quote!(#ty: #runtime::Shadowed<#mode, Shadow: #runtime::Cargo>),
        });
        floats.chain(others).chain(self.modal_bounds()).collect()
    }

    /// The bounds that let its generic types pass through a trait's method, in any mode.
    pub fn modal_bounds(&self) -> Vec<WherePredicate> {
        let runtime = names::runtime(Span::call_site());
        let floats = self
            .scalars
            .iter()
            .map(|ty| match self.scope.is_complex_field(ty) {
                true => parse_quote!(#ty: #runtime::ModalFloat + #runtime::KnownReal),
                false => parse_quote!(#ty: #runtime::ModalFloat),
            });
        let others = self
            .needs
            .iter()
            .map(|ty| parse_quote!(#ty: #runtime::Modal));
        floats.chain(others).collect()
    }

    /// A call of the original on the twin's parameters.
    pub fn plain_call(&self) -> TokenStream {
        let (qualifier, name, generics) =
            (&self.scope.qualifier, self.name(), self.generic_arguments());
        let arguments = self.inputs.iter().map(|input| &input.name);
        quote!(#qualifier #name::<#(#generics),*>(#(#arguments),*))
    }

    /// Whether a closure in the twin has type parameters that may hold lifetimes.
    pub fn has_unknown_types(&self) -> bool {
        let mut parameters = self.scope.generics.type_params();
        parameters.any(|parameter| !self.scalars.contains(&parameter.ident))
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
            "a differentiated function takes at most {MOST_PARAMETERS} parameters; group some in a struct"
        );
        return Err(Error::new_spanned(extra, message));
    }
    Ok(())
}

fn simple_name(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Ident(binding) if binding.by_ref.is_none() && binding.subpat.is_none() => {
            Some(&binding.ident)
        }
        _ => None,
    }
}

fn parts(input: &FnArg, position: usize) -> (Ident, Pat, Type) {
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

/// The generic types that an `Opaque` cannot stand for: it can be a receiver, but cannot become an
/// argument or a result of the type again.
fn revealed(written: &syn::Signature, options: &Options, scope: &Scope) -> Vec<Ident> {
    let inputs = written
        .inputs
        .iter()
        .enumerate()
        .map(|(position, input)| parts(input, position));
    let varying = inputs.filter(|(name, ..)| purpose(name, options) != Purpose::Constant);
    let varying: Vec<_> = varying.map(|(.., ty)| scope.resolve(&ty)).collect();
    let may_be_unsized = types::mentions(&scope.generics, &format_ident!("Sized"))
        || types::mentions(&scope.generics.where_clause, &format_ident!("Sized"));
    let names = scope
        .generics
        .type_params()
        .map(|parameter| parameter.ident.clone());
    let is_reused = |name: &Ident| {
        types::mentions(&written.output, name)
            || varying
                .iter()
                .filter(|ty| types::mentions(ty, name))
                .count()
                > 1
    };
    names
        .filter(|name| !scope.is_virtual && !may_be_unsized && is_reused(name))
        .collect()
}

/// The shape of the receiver of a trait's method.
fn unknown_self(ty: &Type) -> Shape {
    if types::is_unique_reference(ty) {
        Shape::Mut(Box::new(Shape::Opaque))
    } else {
        Shape::Opaque
    }
}

fn purpose(name: &Ident, options: &Options) -> Purpose {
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
