//! The hidden methods of an impl of an annotated trait.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Error, ImplItem, ItemImpl, Path, ReceiverKind, Result, parse_quote};

use super::{dispatch, hidden_name, is_revealed, mask, vouchers};
use crate::items::block::{self, Method};
use crate::items::host::{self, Host};
use crate::items::shape::Shape;
use crate::items::signature::{Purpose, Signature};
use crate::items::{twin, types};
use crate::names;

/// Adds the answers of `methods` to an impl of an annotated trait.
pub fn implement(block: &mut ItemImpl, path: &Path, methods: Vec<Method>, errors: &mut Vec<Error>) {
    let mut added = vouch(block);
    for Method {
        mut twin,
        attributes,
        ..
    } in methods
    {
        let (runtime, letter) = (names::runtime(Span::call_site()), names::local("letter"));
        let signature = twin.signature.clone();
        let mut declared = twin::renamed(&signature, &hidden_name("answer", signature.name()));
        host::make_immutable(&mut declared);
        declared
            .inputs
            .push(parse_quote!(mut #letter: #runtime::Letter));
        if let Err(error) = check_generics(block, path, &signature) {
            errors.push(error);
            continue;
        }
        declared
            .generics
            .make_where_clause()
            .predicates
            .extend(signature.modal_bounds());

        let (name, mask) = (signature.name(), mask(&signature));
        let varying = hidden_name("varying", name);
        let agreement = host::is_sized(block).then(|| {
            let runtime = names::runtime(name.span());
            quote_spanned!(name.span()=> #runtime::agree(<Self as #path>::#varying(), #runtime::Varying::<#mask>);)
        });
        let dispatch = dispatch(
            &Host::in_impl(block, &mut twin),
            &signature,
            &as_declared(&signature),
        );
        let guard = guard(block, path, &signature);
        added.push(quote!(#attributes #declared { #agreement #guard #dispatch }));
    }
    let allow = twin::allow_lints();
    block.items.extend(
        added
            .iter()
            .map(|item| ImplItem::Verbatim(quote!(#allow #[inline(always)] #item))),
    );
}

/// A call of an inherent method that has no twin would find the trait's twin of the same name.
/// That cannot be told from a call through the trait, so both are refused.
fn guard(block: &ItemImpl, path: &Path, signature: &Signature) -> Option<TokenStream> {
    let (runtime, name) = (names::runtime(Span::call_site()), signature.name());
    let (how, is_method) = (names::how(name), signature.written.receiver().is_some());
    (is_method && !signature.is_generic() && block::is_own_impl(block, path)).then(|| {
        quote! {
            if #runtime::same_function(&Self::#how, &<Self as #path>::#how) {
                #runtime::not_hidden(&Self::#name, &<Self as #path>::#name);
            }
        }
    })
}

/// The methods that tell, by the key of its name, whether `block` keeps a provided method.
fn vouch(block: &ItemImpl) -> Vec<TokenStream> {
    let ([by_value, by_type], key) = (vouchers(), names::local("key"));
    let replaced = block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(function) => {
            let own = names::key(&function.sig.ident.unraw().to_string());
            Some(quote!(#key == #own))
        }
        // A macro may define any method.
        ImplItem::Macro(_) => Some(quote!(true)),
        _ => None,
    });
    let body = quote!({ !(false #(|| #replaced)*) });
    let mut methods = vec![quote!(fn #by_value(&self, #key: u64) -> bool #body)];
    methods.extend(host::is_sized(block).then(|| quote!(fn #by_type(#key: u64) -> bool #body)));
    methods
}

/// An impl cannot ask more of its generic parameters than the trait does.
fn check_generics(block: &ItemImpl, path: &Path, signature: &Signature) -> Result<()> {
    let mut parameters = block
        .generics
        .type_params()
        .map(|parameter| &parameter.ident);
    let unknown = parameters.find(|name| {
        let is_differentiated = signature.scalars.contains(name)
            || signature.needs.iter().any(|ty| types::mentions(ty, name));
        is_differentiated && !types::mentions(path, name)
    });
    match unknown {
        None => Ok(()),
        Some(name) => Err(Error::new(
            signature.name().span(),
            format!(
                "this method differentiates a value that holds a `{name}`, which the trait knows \
                 nothing about; leave that value out of `wrt(..)`, or write the impl for a concrete type"
            ),
        )),
    }
}

/// The shapes of an impl's parameters as the trait has them.
fn as_declared(signature: &Signature) -> Shape {
    let mut shapes: Vec<_> = signature
        .inputs
        .iter()
        .map(|input| input.shape.clone())
        .collect();
    if is_revealed(signature) {
        shapes[0] = match shapes[0] {
            Shape::Mut(_) => Shape::Mut(Box::new(Shape::Opaque)),
            _ => Shape::Opaque,
        };
    }
    Shape::Tuple(shapes)
}

/// A call site looks through pointers when it hides a receiver, so an impl gets what they point to.
pub fn peel_receiver(signature: &mut Signature) {
    fn peel(shape: Shape) -> Shape {
        match shape {
            Shape::Mut(target) | Shape::Boxed(target) => peel(*target),
            other => other,
        }
    }
    let Some(receiver) = signature.written.receiver() else {
        return;
    };
    let is_unique = match &receiver.kind {
        ReceiverKind::Reference(_, _, unique) => unique.is_some(),
        ReceiverKind::Typed(_, ty) => types::is_unique_reference(ty),
        _ => false,
    };
    let input = &mut signature.inputs[0];
    if input.purpose != Purpose::Constant {
        let core = peel(input.shape.clone());
        input.shape = if is_unique {
            Shape::Mut(Box::new(core))
        } else {
            core
        };
    }
}
