//! An impl of an operator or of `From`, which becomes an impl of the runtime's trait for its rule.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Error, GenericParam, Generics, ItemImpl, Path, Result, Type, parse_quote};

use super::block::Method;
use super::host::Host;
use super::shadow_type::ShadowType;
use super::signature::{self, Signature};
use super::standard::Standard;
use super::twin::{self, Pullback};
use super::{conversions, lifetimes};
use crate::names;
use crate::types;

/// What the impls of all the runtime's traits are written from.
struct Parts<'a> {
    signature: &'a Signature,
    /// `impl<..>` and `where ..`, with the mode.
    header: (TokenStream, TokenStream),
    /// The path of the twin.
    twin: TokenStream,
    /// A type for its pullback that can be written.
    pullback: TokenStream,
    /// The local `pullback` as that type.
    named: TokenStream,
}

pub fn expand(
    block: &ItemImpl,
    path: &Path,
    kind: Standard,
    method: &mut Method,
) -> Result<TokenStream> {
    let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
    let arity = if matches!(kind, Standard::Unary | Standard::Conversion) {
        1
    } else {
        2
    };
    if method.twin.signature.inputs.len() != arity {
        // rustc reports the mismatch with the trait.
        return Ok(TokenStream::new());
    }
    let tag = without_lifetimes(&block.generics);
    if tag.is_none() {
        method.twin.pullback = Pullback::Erased;
    }
    let host = Host::in_impl(block, &mut method.twin);
    let signature = &method.twin.signature;
    let mut self_type = Type::clone(&block.self_ty);
    lifetimes::rename(&mut self_type, |_| parse_quote!('_));
    let twin = host.twin(&self_type.to_token_stream(), &mode);

    let [cx, local] = ["cx", "pullback"].map(names::local);
    let (seed, inputs) = cotangents(signature);
    let (unpack, pullback, named) = match tag {
        Some(generics) if method.twin.pullback != Pullback::Erased => {
            let (arguments, room) = (signature::generic_arguments(&generics), room(path));
            let packed =
                quote!(#runtime::Packed<__Tag<#(#arguments),*>, #mode, #seed, #inputs, #room>);
            (
                unpack(&generics, signature, &twin),
                packed,
                quote!(unsafe { #runtime::Packed::new(#local, #cx) }),
            )
        }
        _ => (
            TokenStream::new(),
            quote!(#runtime::Recorded<#seed, #inputs>),
            quote!(#local),
        ),
    };
    let parts = Parts {
        signature,
        header: header(&block.generics, signature),
        twin,
        pullback,
        named,
    };
    let rule = match kind {
        Standard::Index | Standard::IndexMut => parts.index(block, path, kind)?,
        Standard::Conversion => parts.conversion(block)?,
        _ => parts.operator(block, path, kind)?,
    };
    let (allow, inherited, own, items) = (
        twin::allow_lints(),
        twin::inherited(&block.attrs),
        &method.attributes,
        host.items,
    );
    Ok(quote!(#inherited #own #allow const _: () = { #items #unpack #rule };))
}

/// How many numbers the pullback of an operator on a small struct usually saves.
fn room(path: &Path) -> usize {
    let name = path
        .segments
        .last()
        .map(|segment| segment.ident.to_string());
    match name.as_deref().unwrap_or_default() {
        "Add" | "Sub" | "Neg" | "From" | "AddAssign" | "SubAssign" => 0,
        "Index" | "IndexMut" => 1,
        "Mul" | "MulAssign" => 4,
        _ => 8,
    }
}

/// The generics less their lifetimes, unless a bound mentions one or `Self`.
fn without_lifetimes(generics: &Generics) -> Option<Generics> {
    let mut kept = generics.clone();
    let others = generics
        .params
        .iter()
        .filter(|parameter| !matches!(parameter, GenericParam::Lifetime(_)));
    kept.params = others.cloned().collect();
    let this = quote::format_ident!("Self");
    let mut lost = generics
        .lifetimes()
        .map(|parameter| &parameter.lifetime.ident)
        .chain([&this]);
    let is_needed =
        lost.any(|name| types::mentions(&kept, name) || types::mentions(&kept.where_clause, name));
    (!is_needed).then_some(kept)
}

fn header(generics: &Generics, signature: &Signature) -> (TokenStream, TokenStream) {
    let generics = signature.with_mode(generics.clone());
    let (generics, _, bounds) = generics.split_for_impl();
    (quote!(impl #generics), quote!(#bounds))
}

fn cotangents(signature: &Signature) -> (TokenStream, TokenStream) {
    let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
    let (result, arguments) = (
        signature.result.shadow(&mode),
        signature.arguments().shadow(&mode),
    );
    (
        quote!(#runtime::Cot<#result>),
        quote!(#runtime::Cot<#arguments>),
    )
}

/// The tag that finds the type of the pullback again, from the signature of `twin`.
fn unpack(generics: &Generics, signature: &Signature, twin: &TokenStream) -> TokenStream {
    let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
    let declared = generics.params.iter().map(|parameter| match parameter {
        GenericParam::Type(parameter) => parameter.ident.to_token_stream(),
        other => other.to_token_stream(),
    });
    let (types, arguments) = (
        generics.type_params().map(|parameter| &parameter.ident),
        signature::generic_arguments(generics),
    );
    let ((opening, bounds), (seed, inputs)) = (header(generics, signature), cotangents(signature));
    let pullback_of = quote::format_ident!("pullback_of{}", signature.inputs.len());
    let [parcel, ws, cot, pace, tally] =
        ["parcel", "ws", "seed", "pace", "tally"].map(names::local);
    quote! {
        ::ad_runtime::__generated!();
        pub struct __Tag<#(#declared),*>(::core::marker::PhantomData<(#(#types,)*)>);

        #opening #runtime::Unpack<#mode, #seed, #inputs> for __Tag<#(#arguments),*> #bounds {
            #[cfg_attr(not(debug_assertions), inline(always))]
            unsafe fn pull<const __K: usize>(
                #parcel: #runtime::Parcel<#mode, __K>,
                #ws: &__Workspace,
                #cot: #seed,
                #pace: #runtime::Pace,
            ) -> #inputs {
                unsafe { #parcel.pull(#runtime::#pullback_of(#twin), #ws, #cot, #pace) }
            }

            #[inline(always)]
            fn tally(#tally: #runtime::Tally) -> #runtime::Tally {
                #tally.pullback(#runtime::#pullback_of(#twin))
            }
        }
    }
}

impl Parts<'_> {
    fn operator(&self, block: &ItemImpl, path: &Path, kind: Standard) -> Result<TokenStream> {
        let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
        let Self {
            signature,
            header: (opening, bounds),
            twin,
            pullback,
            named,
        } = self;
        let [call, cx, right, slot, value, shadow, local] =
            ["call", "cx", "right", "slot", "value", "shadow", "pullback"].map(names::local);
        let (operator, self_type) = (
            path.segments.last().map(|segment| &segment.ident),
            &block.self_ty,
        );
        let (left, output) = (&signature.inputs[0], &signature.output);
        let (right_type, right_shadow) = match signature.inputs.get(1) {
            Some(input) => (input.ty.to_token_stream(), input.shape.shadow(&mode)),
            None => (quote!(()), ShadowType::Inert.shadow(&mode)),
        };
        let (mut implementor, mut left_shadow) = (quote!(#self_type), left.shape.shadow(&mode));
        let mut result = signature.result.shadow(&mode);

        if kind == Standard::Assign {
            implementor = quote!(&mut #self_type);
        }
        let (pullback, body) = match (kind, &left.shape) {
            (Standard::Assign, ShadowType::Mut(target)) if signature.target.is_none() => {
                left_shadow = target.shadow(&mode);
                result = left_shadow.clone();
                let body = quote! {
                    let #slot = #runtime::At::holding(#call.shadows.0, &#cx);
                    let #call = #runtime::Call::new(#cx, (#slot.borrow(), #call.shadows.1));
                    let ((), (), #local) = #twin(self, #right, #call);
                    ((), #slot.get(&#cx), #runtime::Spilled(#slot, #named))
                };
                (quote!(#runtime::Spilled<#left_shadow, #pullback>), body)
            }
            (Standard::Assign, _) if signature.target.is_none() => return Err(self.needs_self()),
            (Standard::Unary, _) => {
                let body = quote! {
                    let (#value, #shadow, #local) = #twin(
                        self, #runtime::Call::new(#cx, (#call.shadows.0,))
                    );
                    (#value, #shadow, #runtime::Unary(#named))
                };
                (quote!(#runtime::Unary<#pullback>), body)
            }
            _ => {
                let body = quote! {
                    let (#value, #shadow, #local) = #twin(self, #right, #call);
                    (#value, #shadow, #named)
                };
                (pullback.clone(), body)
            }
        };
        Ok(quote! {
            #opening #runtime::Operator<#runtime::op::#operator, #right_type, #output, #mode>
                for #implementor #bounds {
                type Takes = (#left_shadow, #right_shadow);
                type Shadow = #result;
                type Pullback = #pullback;

                #[inline]
                fn __operate(
                    self,
                    #right: #right_type,
                    #call: #runtime::Call<#mode, (#left_shadow, #right_shadow)>
                )
                    -> (#output, #result, #pullback)
                {
                    let #cx = unsafe { #call.context() };
                    #body
                }
            }
        })
    }

    fn index(&self, block: &ItemImpl, path: &Path, kind: Standard) -> Result<TokenStream> {
        let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
        let Self {
            signature,
            header: (opening, bounds),
            twin,
            pullback,
            named,
        } = self;
        let [call, cx, index, shadow, local] =
            ["call", "cx", "index", "shadow", "pullback"].map(names::local);
        let (self_type, index_type) = (&block.self_ty, &signature.inputs[1].ty);
        let (arguments, result) = (
            signature.arguments().shadow(&mode),
            signature.result.shadow(&mode),
        );
        let (name, types, method) = match (kind, &signature.inputs[0].shape, &signature.result) {
            (_, ShadowType::Constant, _) => return Err(self.needs_self()),
            (Standard::Index, receiver, _) => {
                let receiver = receiver.shadow(&mode);
                (
                    quote!(IndexRule),
                    quote!(type Receiver = #receiver; type Shadow = #result;),
                    quote!(__index),
                )
            }
            (_, ShadowType::Mut(receiver), ShadowType::Mut(element)) => {
                let (receiver, element) = (receiver.shadow(&mode), element.shadow(&mode));
                (
                    quote!(IndexMutRule),
                    quote!(type Receiver = #receiver; type Element = #element;),
                    quote!(__index_mut),
                )
            }
            _ => {
                return Err(Error::new_spanned(
                    path,
                    "to differentiate `index_mut`, write its result as `&mut T`",
                ));
            }
        };
        let unique = (kind == Standard::IndexMut).then(|| quote!(mut));
        Ok(quote! {
            #opening #runtime::#name<#index_type, #mode> for #self_type #bounds {
                #types
                type Pullback = #pullback;

                #[inline]
                fn #method(
                    &#unique self, #index: #index_type, #call: #runtime::Call<#mode, #arguments>
                ) -> (#result, #pullback) {
                    let #cx = unsafe { #call.context() };
                    let (_, #shadow, #local) = #twin(self, #index, #call);
                    (#shadow, #named)
                }
            }
        })
    }

    fn conversion(&self, block: &ItemImpl) -> Result<TokenStream> {
        let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
        let Self {
            signature,
            header: (opening, bounds),
            twin,
            pullback,
            named,
        } = self;
        let [call, cx, value, shadow, local] =
            ["call", "cx", "value", "shadow", "pullback"].map(names::local);
        let (self_type, source, output) =
            (&block.self_ty, &signature.inputs[0].ty, &signature.output);
        let (arguments, result) = (
            signature.arguments().shadow(&mode),
            signature.result.shadow(&mode),
        );
        let (key, call_type) = (
            names::key(&signature.name().to_string()),
            quote!(#runtime::Call<#mode, #arguments>),
        );
        let body = quote! {
            let #cx = unsafe { #call.context() };
            let (#value, #shadow, #local) = #twin(#value, #call);
            (#value, #shadow, #named)
        };
        if let Err(error) = super::block::check_own_type(block) {
            let is_supported =
                signature.name() == "from" && matches!(types::bare(source), Type::Path(_));
            return is_supported
                .then(|| {
                    quote! {
                        #opening #runtime::IntoForeign<#output, #mode> for #source #bounds {
                            type Takes = #arguments;
                            type Shadow = #result;
                            type Pullback = #pullback;

                            #[inline]
                            fn __convert(self, #call: #call_type) -> (#output, #result, #pullback) {
                                let #value = self;
                                #body
                            }
                        }
                    }
                })
                .ok_or(error);
        }
        let is_derived = signature.name() == "from" && conversions::is_derived(self_type);
        let for_generic_code = is_derived.then(|| {
            quote! {
                #opening #runtime::FromRule<#source, #mode, #arguments> for #self_type #bounds {
                    type Back = #pullback;

                    #[inline]
                    fn __from(#value: #source, #call: #call_type) -> (Self, #result, #pullback) {
                        #body
                    }
                }
            }
        });
        Ok(quote! {
            #for_generic_code

            #opening #runtime::Function<#key, (#source,), #call_type, #output>
                for #self_type #bounds {
                type Value = #output;
                type Shadow = #result;
                type Pullback = #pullback;
                const ORIGINS: &'static [&'static str] = &[];

                #[inline]
                fn call(
                    (#value,): (#source,), #call: #call_type
                ) -> (#output, #result, #pullback) { #body }
            }
        })
    }

    fn needs_self(&self) -> Error {
        let message = "this operator is differentiated through `self`, so `wrt(..)` must name it";
        Error::new(self.signature.name().span(), message)
    }
}
