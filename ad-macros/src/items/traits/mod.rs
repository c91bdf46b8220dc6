//! An annotated trait and its impls. `ad_runtime`'s `protocol/call/trait_object.rs` shows how they
//! talk.
//!
//! For each method, the trait gains the twin that call sites use, and an *answer* that impls
//! override. A provided method's answer holds its derivative, but uses it only if the impl vouches
//! that it kept the provided method: an impl without the attribute may have replaced it.

mod declaration;
mod evidence;
mod hiding;
mod implementation;
mod object;
mod provided;
pub mod relay;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;

use super::entry::Mode;
use super::host::Host;
use super::shadow_type::ShadowType;
use super::signature::{Purpose, Signature};
use crate::names;
use crate::types;

pub use declaration::expand;
pub use implementation::{implement, peel_receiver};

fn hidden_name(prefix: &str, method: &Ident) -> Ident {
    format_ident!("__{prefix}_{}", method.unraw(), span = method.span())
}

/// The two forms of the method by which an impl vouches. rustc quotes their names at an impl whose
/// trait lacks the attribute.
fn vouchers() -> [Ident; 2] {
    [
        "trait_has_differentiate_attribute",
        "trait_has_differentiate_attribute_too",
    ]
    .map(|name| format_ident!("__{name}"))
}

/// Opens the call frame and runs the twin of its mode. The trait passes shadows of the shape
/// `passed`.
fn dispatch(host: &Host, signature: &Signature, passed: &ShadowType) -> TokenStream {
    let runtime = names::runtime(Span::call_site());
    let [call_frame, stage, call, back] = ["call_frame", "stage", "call", "back"].map(names::local);
    let (arguments, result, items) = (passed.stand_in(), signature.result.stand_in(), &host.items);
    let open = if is_revealed(signature) {
        quote!(call_revealed)
    } else {
        quote!(call)
    };
    let names: Vec<_> = signature.inputs.iter().map(|input| &input.name).collect();
    let arms = Mode::ALL.map(|mode| {
        let (variant, twin) = (mode.name(), host.twin(&quote!(Self), &mode.path()));
        quote! {
            #runtime::ByMode::#variant(#stage) => {
                let (#call, #back) = #stage.#open();
                #stage.answer(#back, #twin(#(#names,)* #call))
            }
        }
    });
    quote! {
        #items
        match #call_frame.open::<#arguments, #result>() { #(#arms)* }
    }
}

/// Whether the twin knows more about `self` than the trait does.
fn is_revealed(signature: &Signature) -> bool {
    signature.written.receiver().is_some()
        && match &signature.inputs[0].shape {
            ShadowType::Mut(target) => !matches!(**target, ShadowType::Opaque),
            shape => !matches!(shape, ShadowType::Opaque | ShadowType::Constant),
        }
}

fn mask(signature: &Signature) -> u32 {
    let varying = signature
        .inputs
        .iter()
        .rev()
        .map(|input| input.purpose != Purpose::Constant);
    varying.fold(0, |mask, bit| mask << 1 | u32::from(bit))
}

/// The twin's value would have another type than the method's.
pub fn returns_impl_trait(signature: &syn::Signature) -> bool {
    matches!(&signature.output, syn::ReturnType::Type(_, ty) if types::contains_impl_trait(ty))
}
