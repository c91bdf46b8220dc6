//! Lets a generic impl differentiate values of its type parameters, and gain no bound by that.
//!
//! A parameter that is bounded by an annotated trait is asked, through that trait, whether it has a
//! shadow. The runtime's `entry/evidence.rs` shows how it replies.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{GenericParam, Item, ItemImpl, Path, Type, TypeParamBound, WherePredicate, parse_quote};

use crate::declarations::{self, Namespace};
use crate::items::block::Method;
use crate::items::scope::Scope;
use crate::items::signature::{self, Signature};
use crate::items::{host, lifetimes};
use crate::names;
use crate::types;

/// The header of the method by which a trait's impl replies.
fn header() -> TokenStream {
    let runtime = names::runtime(Span::call_site());
    quote! {
        fn __with_shadow<__Code: #runtime::Assumes<Self>>() -> ::core::option::Option<__Code::Output>
        where
            Self: ::core::marker::Sized
    }
}

/// That method in the trait, for the impls without the attribute.
pub fn declare() -> TokenStream {
    let header = header();
    quote!(#header { ::core::option::Option::None })
}

/// The parameters of an impl that can be asked, each with the trait to ask through.
pub struct Witnesses(Vec<(Ident, Path)>);

impl Witnesses {
    pub fn of(block: &ItemImpl, implemented: &Path, methods: &[Method]) -> Self {
        let scope = Scope::of_impl(block).with(&syn::Generics::default());
        let is_annotated = |path: &Path| {
            let [name, own] =
                [path, implemented].map(|it| &it.segments[it.segments.len() - 1].ident);
            let declared = || declarations::find(Namespace::Traits, name);
            name == own || matches!(declared(), Some(Item::Trait(it)) if !it.attrs.is_empty())
        };
        let witness = |parameter: &syn::TypeParam| {
            let name = &parameter.ident;
            let ty: Type = parse_quote!(#name);
            let bounds = scope.bounds_of(&ty);
            let may_be_unsized = types::mentions(&quote!(#(#bounds)*), &format_ident!("Sized"));
            let path = bounds.iter().find_map(|bound| match bound {
                TypeParamBound::Trait(bound) if bound.lifetimes.is_none() => {
                    Some(&bound.path).filter(|path| has_no_bindings(path) && is_annotated(path))
                }
                _ => None,
            })?;
            (scope.has_methods(name) && !may_be_unsized).then(|| (name.clone(), path.clone()))
        };
        let mut signatures = methods.iter().map(|method| &method.twin.signature);
        if !can_be_restated(block) || !signatures.all(has_pointer_type) {
            return Self(Vec::new());
        }
        Self(block.generics.type_params().filter_map(witness).collect())
    }

    /// Whether `bound` is on one of them, and so need not be the impl's.
    pub fn cover(&self, bound: &WherePredicate) -> bool {
        let WherePredicate::Type(bound) = bound else {
            return false;
        };
        let name = types::name(&bound.bounded_ty);
        self.0.iter().any(|(own, _)| name == Some(own))
    }

    /// The impl's own reply.
    pub fn reply(&self, block: &ItemImpl) -> Option<TokenStream> {
        let (runtime, header) = (names::runtime(Span::call_site()), header());
        let self_type = &block.self_ty;
        let ty = if self.0.is_empty() {
            quote!(Self)
        } else {
            quote!(#self_type)
        };
        let run = quote!({
            use #runtime::NoEvidence as _;
            #runtime::Evidence::<#ty>::OF.__run::<__Code>()
        });
        let code = parse_quote!(__Code: #runtime::Assumes<#ty>);
        let body = assuming(&self.0, block, Some(code), &quote!(__Code::Output), run);
        host::is_sized(block).then(|| quote!(#header { #body }))
    }

    /// The body of the answer `declared`: `dispatch` if the parameters that its bounds are on have
    /// shadows, and otherwise the plain call. Those bounds are taken off it.
    pub fn answer(
        &self,
        block: &ItemImpl,
        signature: &Signature,
        declared: &mut syn::Signature,
        dispatch: TokenStream,
    ) -> TokenStream {
        let bounds = &mut declared.generics.make_where_clause().predicates;
        let (covered, kept): (Vec<_>, _) = bounds.iter().cloned().partition(|it| self.cover(it));
        *bounds = kept.into_iter().collect();
        let is_needed =
            |(name, _): &&(Ident, _)| covered.iter().any(|it| types::mentions(it, name));
        let needed: Vec<_> = self.0.iter().filter(is_needed).cloned().collect();
        if needed.is_empty() {
            return dispatch;
        }

        let self_type = &block.self_ty;
        let (generics, arguments, own_bounds) = block.generics.split_for_impl();
        let mut proved = block.generics.clone();
        let bounds = needed.iter().map(|(name, _)| has_shadow(name));
        proved.make_where_clause().predicates.extend(bounds);
        let (proved, name) = (&proved.where_clause, &declared.ident);
        let mut bodiless = declared.clone();
        host::make_immutable(&mut bodiless);

        let lifetimes = block.generics.lifetimes().map(|it| &it.lifetime);
        let given = signature::generic_arguments(&block.generics);
        let function = quote!(<#self_type as __Proved<#(#lifetimes,)* #(#given),*>>::#name);
        let found = quote!(::core::option::Option::Some(#function));
        let found = assuming(&needed, block, None, &pointer_type(signature), found);
        let ([answer, call_frame], plain) = (
            ["answer", "call_frame"].map(names::local),
            signature.plain_call(),
        );
        let names = signature.inputs.iter().map(|input| &input.name);
        quote! {
            trait __Proved #generics: ::core::marker::Sized #own_bounds { #bodiless; }
            impl #generics __Proved #arguments for #self_type #proved {
                #[inline(always)]
                #declared { #dispatch }
            }
            match #found {
                ::core::option::Option::Some(#answer) => #answer(#(#names,)* #call_frame),
                ::core::option::Option::None => #plain,
            }
        }
    }
}

fn has_shadow(parameter: &Ident) -> WherePredicate {
    let runtime = names::runtime(Span::call_site());
    parse_quote!(#parameter: #runtime::ModalImplementor)
}

/// `last`, an `Option` of `output`, in code that knows each of `asked` to have a shadow. It may
/// name the generics of `block`, and `extra`.
fn assuming(
    asked: &[(Ident, Path)],
    block: &ItemImpl,
    extra: Option<GenericParam>,
    output: &TokenStream,
    last: TokenStream,
) -> TokenStream {
    let (runtime, self_type) = (names::runtime(Span::call_site()), &block.self_ty);
    let mut generics = block.generics.clone();
    generics.params.extend(extra);
    let names = generics.type_params().map(|parameter| &parameter.ident);
    let captured = quote!((#self_type, #(::core::marker::PhantomData<#names>,)*));
    let step = |next: TokenStream, (position, (name, path)): (usize, &(Ident, Path))| {
        let (mut generics, bound) = (generics.clone(), has_shadow(name));
        let earlier = asked[..position].iter().map(|(name, _)| has_shadow(name));
        generics.make_where_clause().predicates.extend(earlier);
        let (generics, _, bounds) = generics.split_for_impl();
        quote!({
            struct __Step<T>(::core::marker::PhantomData<T>);
            impl #generics #runtime::Assumes<#name> for __Step<#captured> #bounds {
                type Output = #output;

                #[inline(always)]
                fn run() -> ::core::option::Option<Self::Output> where #bound { #next }
            }
            <#name as #path>::__with_shadow::<__Step<#captured>>()
        })
    };
    asked.iter().enumerate().rev().fold(last, step)
}

fn has_no_bindings(path: &Path) -> bool {
    !path.to_token_stream().to_string().contains(['=', '('])
}

/// Whether the header of `block` means the same on an impl for another type.
fn can_be_restated(block: &ItemImpl) -> bool {
    let (generics, self_type) = (&block.generics, &block.self_ty);
    let sizes = generics.const_params().map(|it| &it.ident);
    let mut others = sizes.chain(generics.lifetimes().map(|it| &it.lifetime.ident));
    let bounds = &generics.where_clause;
    host::is_sized(block)
        && others.all(|name| types::mentions(self_type, name))
        && !self_type.to_token_stream().to_string().contains(['_', '&'])
        && !types::mentions(&quote!(#generics #bounds), &format_ident!("Self"))
}

fn has_pointer_type(signature: &Signature) -> bool {
    let mut types = signature
        .inputs
        .iter()
        .map(|it| &it.ty)
        .chain([&signature.output]);
    signature.written.generics.params.is_empty()
        && !signature.is_generic()
        && !types.any(|ty| types::mentions(ty, &format_ident!("Self")))
}

/// That of a pointer to the method's answer.
fn pointer_type(signature: &Signature) -> TokenStream {
    let runtime = names::runtime(Span::call_site());
    let mut types: Vec<_> = signature.inputs.iter().map(|it| it.ty.clone()).collect();
    let (mut output, lifetime) = (signature.output.clone(), lifetimes::generated("self", 0));
    if signature.written.receiver().is_some()
        && let Type::Reference(receiver) = &mut types[0]
        && receiver.lifetime.is_none()
    {
        receiver.lifetime = Some(lifetime.clone());
        lifetimes::fill_elided(&mut output, &lifetime);
    }
    quote!(for<#lifetime> fn(#(#types,)* #runtime::CallFrame) -> #output)
}
