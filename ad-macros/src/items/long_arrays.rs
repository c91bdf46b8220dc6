//! The signature of a twin that takes [long arrays](crate::long) by address.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Block, Index, Pat};

use super::options::Options;
use super::shadow_type::ShadowType;
use super::signature::{Input, Purpose, Signature};
use crate::long::Borrower;
use crate::names;

/// The positions of such parameters.
#[derive(Default)]
pub struct LongArrays(Vec<usize>);

impl LongArrays {
    /// A caller that is no differentiated code must then [adapt](Self::adapt) its call.
    pub fn of(signature: &Signature, body: &Block, options: &Options) -> Self {
        if options.has_custom_rule() || options.foreign.is_some() {
            return Self::default();
        }
        let takes_address = |input: &Input| {
            let borrower = Borrower {
                ty: &input.ty,
                generics: &signature.scope.generics,
                uses: Some((&input.name, body)),
            };
            let is_plain = matches!(&input.pattern, Pat::Ident(it)
                if it.ident == input.name && it.mutability.is_none());
            is_plain && input.purpose == Purpose::Wrt && borrower.takes_address()
        };
        let inputs = &signature.inputs;
        Self(Vec::from_iter(
            (0..inputs.len()).filter(|&position| takes_address(&inputs[position])),
        ))
    }

    pub fn positions(&self) -> &[usize] {
        &self.0
    }

    /// `signature`, with the shapes that its twin takes.
    pub fn apply(&self, signature: &Signature) -> Signature {
        let mut signature = signature.clone();
        for &position in &self.0 {
            let shape = &mut signature.inputs[position].shape;
            *shape = ShadowType::At(Box::new(shape.clone()));
        }
        signature
    }

    /// Wraps `twin`, an expression that hands `call` to the twin, for a caller that has the
    /// shadows and cotangents of `signature` itself.
    pub fn adapt(
        &self,
        signature: &Signature,
        mode: &TokenStream,
        twin: TokenStream,
    ) -> TokenStream {
        let cx = names::local("cx");
        if self.0.is_empty() {
            return twin;
        }
        let runtime = names::runtime(Span::call_site());
        let [call, result, ws, seed, inputs] =
            ["call", "result", "ws", "seed", "inputs"].map(names::local);
        let (mut conversions, mut shadows, mut cotangents) = (Vec::new(), Vec::new(), Vec::new());
        for position in 0..signature.inputs.len() {
            let index = Index::from(position);
            let (mut shadow, mut cotangent) =
                (quote!(#call.shadows.#index), quote!(#inputs.#index));
            if self.0.contains(&position) {
                let name = names::local(&format!("long{position}"));
                let target = signature.inputs[position].shape.shadow(mode);
                conversions.push(quote! {
                    let #name = #runtime::coerce::<_, #runtime::At<#target>>(#shadow, &#cx);
                });
                shadow = quote!(#name.0);
                cotangent = quote!(#runtime::Pullback::pull(#name.1, #ws, #cotangent));
            }
            shadows.push(shadow);
            cotangents.push(cotangent);
        }
        let all = signature.arguments().shadow(mode);
        let pullback = names::local("pullback");
        quote!({
            let #call: #runtime::Call<#mode, #all> = #call;
            let #cx = unsafe { #call.context() };
            #(#conversions)*
            let #call = #runtime::Call::new(#cx, (#(#shadows,)*));
            let #result = #twin;
            let #pullback = #result.2;
            (#result.0, #result.1, #runtime::backward(#cx, move |#ws, #seed| {
                let #inputs = #runtime::Pullback::pull(#pullback, #ws, #seed);
                (#(#cotangents,)*)
            }))
        })
    }
}
