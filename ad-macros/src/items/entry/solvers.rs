//! The traits through which solver adapters call the entry points of a closure of one reference.

use proc_macro2::TokenStream;
use quote::quote;

use super::methods::Writer;
use super::table::method;
use crate::items::signature::Purpose;
use crate::names::local;
use crate::types;

/// `header` makes the start of an impl of a trait, up to and including its own `where` predicates.
pub fn impls(writer: &Writer, header: impl Fn(TokenStream) -> TokenStream) -> Option<TokenStream> {
    let (runtime, subject) = (&writer.runtime, writer.subject);
    let [parameter] = &subject.parameters[..] else {
        return None;
    };
    if parameter.purpose != Purpose::Wrt || !types::is_shared_reference(&parameter.ty) {
        return None;
    }
    let (input, payload, envelope) = (
        &parameter.key,
        &subject.output.payload,
        &subject.output.envelope,
    );
    let [at, into, value] = ["at", "into", "value"].map(local);
    let open = quote!(<#envelope as #runtime::Envelope>::unwrap);
    let (result, option, jacobian) = (
        quote!(::core::result::Result),
        quote!(::core::option::Option),
        quote!(::ad_runtime::Jacobian),
    );

    let scalar = ["value_and_grad_into", "hessian"].map(|name| writer.bounds(method(name)));
    let vector = writer.bounds(method("jacobian"));
    let objective = header(quote!(::ad_runtime::solvers::Objective));
    let residuals = header(quote!(::ad_runtime::solvers::Residuals));
    Some(quote! {
        #objective #(#scalar)* #payload: ::core::convert::Into<f64> {
            type Input = #input;
            type Error = <#envelope as #runtime::Envelope>::Failure;

            fn __value_and_grad(
                &self, #at: &#input, #into: &mut #runtime::View<#input>
            ) -> #result<f64, Self::Error> {
                #open::<#payload>(
                    self.value_and_grad_into(#at, #into)
                ).map(::core::convert::Into::into)
            }

            fn __hessian(&self, #at: &#input) -> #result<#jacobian, Self::Error> {
                #open::<#jacobian>(self.hessian(#at))
            }
        }

        #residuals #vector #input: ::ad_runtime::Differentiable, #payload: ::ad_runtime::Flatten {
            type Input = #input;

            fn __residuals(&self, #at: &#input) -> #option<::std::vec::Vec<f64>> {
                let #value = #open::<#payload>((self.0)(#at, #option::None).0).ok()?;
                #option::Some(::ad_runtime::Flatten::to_floats(&#value))
            }

            fn __jacobian(&self, #at: &#input) -> #option<#jacobian> {
                #open::<#jacobian>(self.jacobian(#at)).ok()
            }
        }
    })
}
