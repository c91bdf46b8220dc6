//! The bounds by which a twin asks that the operators and subscripts of a generic type have
//! derivatives.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Type, TypeParamBound, WherePredicate, parse_quote};

use super::bounds::{self, Operation, Subscript};
use super::signature::Signature;
use super::standard::Standard;
use crate::names;
use crate::types;

/// Whether a type with these bounds is a vector or a sequence.
pub fn has_any(own: &[&TypeParamBound]) -> bool {
    bounds::is_vector(own) || element(own).is_some()
}

/// Whether the function may index a value of a generic type.
pub fn has_sequences(signature: &Signature) -> bool {
    generic_types(signature).any(|ty| element(&signature.scope.bounds_of(ty)).is_some())
}

/// An impl of a trait can ask this of its own parameters, in each mode. The trait's methods ask
/// nothing of the types that impls choose.
fn generic_types(signature: &Signature) -> impl Iterator<Item = &Type> {
    let scope = &signature.scope;
    let is_of_impl = |ty| types::name(ty).is_some_and(|name| scope.of_impl.contains(name));
    (signature.needs.iter()).filter(move |ty| !scope.is_virtual || is_of_impl(ty))
}

fn element<'a>(own: &[&'a TypeParamBound]) -> Option<&'a Type> {
    own.iter()
        .find_map(|bound| match bounds::subscript(bound)? {
            Subscript::Reads(element) => Some(element),
            Subscript::Writes(element) => element,
        })
}

pub fn bounds(signature: &Signature, mode: &TokenStream) -> Vec<WherePredicate> {
    let (runtime, scope) = (names::runtime(Span::call_site()), &signature.scope);
    let shadow = |ty: &Type| scope.shape(ty, &mut Vec::new()).shadow(mode);
    let mut predicates = Vec::new();
    for ty in generic_types(signature) {
        let (own, whole) = (scope.bounds_of(ty), shadow(ty));
        let operations = own.iter().filter_map(|bound| bounds::operation(bound));
        for operation in operations.filter(|_| bounds::is_vector(&own)) {
            let Operation {
                name,
                kind,
                right,
                output: Some(output),
            } = operation
            else {
                continue;
            };
            let (unit, right) = (parse_quote!(()), right.unwrap_or(ty));
            let (right, right_shadow) = match kind {
                Standard::Unary => (&unit, quote!(#runtime::Inert)),
                _ => (right, shadow(right)),
            };
            let result = shadow(output);
            predicates.push(parse_quote! {
                #ty: #runtime::Operator<
                    #runtime::op::#name, #right, #output, #mode,
                    Takes = (#whole, #right_shadow),
                    Shadow = #result,
                    Pullback: #runtime::Pullback<Inputs = (
                        #runtime::Cot<#whole>, #runtime::Cot<#right_shadow>
                    )>,
                >
            });
        }

        let Some(element) = element(&own).map(shadow) else {
            continue;
        };
        predicates.push(parse_quote! {
            #ty: #runtime::IndexRule<usize, #mode, Receiver = #whole, Shadow = #element>
        });
        let writes = |bound: &&_| matches!(bounds::subscript(bound), Some(Subscript::Writes(_)));
        if own.iter().any(writes) {
            predicates.push(parse_quote! {
                #ty: #runtime::IndexMutRule<usize, #mode, Receiver = #whole, Element = #element>
            });
        }
    }
    predicates
}
