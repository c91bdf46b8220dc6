//! The hidden methods of an impl of an annotated trait.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{ImplItem, ItemImpl, Path, ReceiverKind, WherePredicate, parse_quote};

use super::evidence::Witnesses;
use super::{dispatch, hidden_name, hiding, is_revealed, mask, vouchers};
use crate::items::block::Method;
use crate::items::host::{self, Host};
use crate::items::shadow_type::ShadowType;
use crate::items::signature::{Purpose, Signature};
use crate::items::{implied, twin};
use crate::names;
use crate::types;

/// Adds the answers of `methods` to an impl of an annotated trait.
pub fn implement(block: &mut ItemImpl, path: &Path, methods: Vec<Method>) {
    let mut added = vouch(block, path);
    let witnesses = Witnesses::of(block, path, &methods);
    for method in &methods {
        demand_shadows(block, path, &method.twin.signature, &witnesses);
    }
    added.extend(witnesses.reply(block));
    for Method {
        mut twin,
        attributes,
        ..
    } in methods
    {
        let (runtime, call_frame) = (
            names::runtime(Span::call_site()),
            names::local("call_frame"),
        );
        let signature = twin.signature.clone();
        let mut declared = twin::renamed(&signature, &hidden_name("answer", signature.name()));
        host::make_immutable(&mut declared);
        declared
            .inputs
            .push(parse_quote!(mut #call_frame: #runtime::CallFrame));

        declared
            .generics
            .make_where_clause()
            .predicates
            .extend(signature.modal_bounds());

        let (name, mask) = (signature.name(), mask(&signature));
        let varying = hidden_name("varying", name);
        let agreement = host::is_sized(block).then(|| {
            let runtime = names::runtime(name.span());
            quote_spanned!(name.span()=>
                #runtime::agree(<Self as #path>::#varying(), #runtime::Varying::<#mask>);
            )
        });
        let dispatch = dispatch(
            &Host::in_impl(block, &mut twin),
            &signature,
            &as_declared(&signature),
        );
        let dispatch = witnesses.answer(block, &signature, &mut declared, dispatch);
        let guard = hiding::guard(block, path, &signature);
        added.push(quote!(#attributes #declared { #agreement #guard #dispatch }));
    }
    let allow = twin::allow_lints();
    block.items.extend(
        added
            .iter()
            .map(|item| ImplItem::Verbatim(quote!(#allow #[inline(always)] #item))),
    );
}

/// The methods that tell, by the key of its name, whether `block` keeps a provided method.
fn vouch(block: &ItemImpl, path: &Path) -> Vec<TokenStream> {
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
    let guard = hiding::guard_provided(block, path, &key);
    let body = quote!({ #guard !(false #(|| #replaced)*) });
    let mut methods = vec![quote!(fn #by_value(&self, #key: u64) -> bool #body)];
    methods.extend(host::is_sized(block).then(|| quote!(fn #by_type(#key: u64) -> bool #body)));
    methods
}

/// A method cannot ask more of the impl's type parameters than the trait does, so where it
/// differentiates values of those types, the impl has to ask, unless they can be `asked`.
fn demand_shadows(block: &mut ItemImpl, path: &Path, signature: &Signature, asked: &Witnesses) {
    let is_of_impl = |bound: &WherePredicate| {
        let WherePredicate::Type(bound) = bound else {
            return false;
        };
        signature.scope.of_impl.iter().any(|name| {
            let is_traits_float = signature.is_scalar(name)
                && types::mentions(path, name)
                && !implied::unbounded_arguments(path)
                    .iter()
                    .any(|ty| types::mentions(ty, name));
            types::mentions(&bound.bounded_ty, name) && !is_traits_float
        })
    };
    let bounds = signature
        .modal_bounds()
        .into_iter()
        .filter(|it| is_of_impl(it) && !asked.cover(it));
    block.generics.make_where_clause().predicates.extend(bounds);
}

/// The shapes of an impl's parameters as the trait has them.
fn as_declared(signature: &Signature) -> ShadowType {
    let mut shapes: Vec<_> = signature
        .inputs
        .iter()
        .map(|input| input.shape.clone())
        .collect();
    if is_revealed(signature) {
        shapes[0] = match shapes[0] {
            ShadowType::Mut(_) => ShadowType::Mut(Box::new(ShadowType::Opaque)),
            _ => ShadowType::Opaque,
        };
    }
    ShadowType::Tuple(shapes)
}

/// A call site looks through pointers when it hides a receiver, so an impl gets what they point to.
pub fn peel_receiver(signature: &mut Signature) {
    fn peel(shape: ShadowType) -> ShadowType {
        match shape {
            ShadowType::Mut(target) | ShadowType::Boxed(target) => peel(*target),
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
            ShadowType::Mut(Box::new(core))
        } else {
            core
        };
    }
}
