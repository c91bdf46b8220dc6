//! A call of an inherent method that has no twin would find a trait's twin of the same name. That
//! cannot be told from a call through the trait, so the impl refuses both, with a panic.
//!
//! An impl does not know the provided methods that it keeps. So the trait leaves their guards in a
//! macro of its own name, which is imported along with it inside its crate.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{ItemImpl, ItemTrait, Path, TraitItem};

use crate::items::signature::{self, Signature};
use crate::items::{block, host, inherent, twin};
use crate::names;
use crate::types;

/// Panics if `Self::name` is an inherent method without a twin. It leaves that function in `found`.
fn check(name: &Ident, generics: &[TokenStream], then: Option<TokenStream>) -> TokenStream {
    let (runtime, found, has_twin) = (
        names::runtime(Span::call_site()),
        names::local("found"),
        names::has_inherent_twin(name),
    );
    quote!({
        trait __Twinless { const #has_twin: bool = false; }
        impl<T: ?::core::marker::Sized> __Twinless for T {}
        let #found = Self::#name::<#(#generics),*>;
        if !Self::#has_twin {
            #runtime::not_hidden(&#found);
        }
        #then
    })
}

/// The guard of a method that `block` defines.
pub fn guard(block: &ItemImpl, path: &Path, signature: &Signature) -> Option<TokenStream> {
    let (runtime, found) = (names::runtime(Span::call_site()), names::local("found"));
    let arguments = signature.inputs.iter().map(|input| &input.name);
    let inference = (signature.is_generic() || !block::is_only_impl(path))
        .then(|| quote!(if false { #runtime::No.enter_twin(); return #found(#(#arguments),*); }));
    signature.written.receiver()?;
    if block::is_for_own_type(block) {
        return Some(check(
            signature.name(),
            &signature.generic_arguments(),
            inference,
        ));
    }
    // The type is named like another crate's, as `Point` is, and may be the user's all the same.
    is_nameable(block).then(|| {
        let (self_type, name) = (block.self_ty.to_token_stream(), signature.name());
        let lookup = inherent::lookup(
            [&self_type, &quote!(false)],
            std::slice::from_ref(name),
            &[],
        );
        let name = name.unraw().to_string();
        let key = names::key(&name);
        quote!({ #lookup __inherent::__Asked::hides(#key).assert_differentiated::<Self>(#name); })
    })
}

/// Whether an item inside the impl can name its type, which may be the user's.
fn is_nameable(block: &ItemImpl) -> bool {
    let is_plain_name = |ty: &syn::TypePath| ty.path.get_ident().is_some();
    block.generics.params.is_empty()
        && matches!(types::bare(&block.self_ty), syn::Type::Path(ty) if is_plain_name(ty))
        && !types::is_primitive(&block.self_ty)
}

/// The macro that guards the provided method whose key it is given, if the trait has any.
pub fn declare_guards(declaration: &ItemTrait) -> Option<TokenStream> {
    let guards = declaration.items.iter().filter_map(|item| {
        let TraitItem::Fn(function) = item else {
            return None;
        };
        let (written, bounds) = (&function.sig, &function.sig.generics.where_clause);
        let is_plain = signature::generic_arguments(&written.generics).is_empty()
            && !types::mentions(written, &format_ident!("impl"))
            && bounds
                .iter()
                .flat_map(|clause| &clause.predicates)
                .all(|bound| quote!(#bound).to_string().ends_with(": Sized"));
        let (key, attributes) = (
            names::key(&written.ident.unraw().to_string()),
            twin::inherited(&function.attrs),
        );
        let check = check(&written.ident, &[], None);
        (function.default.is_some() && written.receiver().is_some() && is_plain)
            .then(|| quote!(#attributes if $key == #key #check))
    });
    let (guards, name): (Vec<_>, _) = (guards.collect(), &declaration.ident);
    let provided = declaration.items.iter().filter_map(|item| match item {
        TraitItem::Fn(function) if function.default.is_some() => Some(&function.sig),
        _ => None,
    });
    let methods = provided.filter(|written| written.receiver().is_some());
    let methods: Vec<_> = methods.map(|written| written.ident.clone()).collect();
    let lookup = inherent::lookup([&quote!($type), &quote!($is_own)], &methods, &[]);
    let keys = methods
        .iter()
        .map(|method| names::key(&method.unraw().to_string()));
    let (hidden, inherited) = (
        format_ident!("__guards_of_{name}"),
        twin::inherited(&declaration.attrs),
    );
    (!methods.is_empty()).then(|| {
        quote! {
            #inherited
            #[allow(unused_macros)]
            macro_rules! #hidden {
                ($key:ident) => { #(#guards)* };
                ($key:ident, $type:ty, $is_own:literal) => {
                    #lookup
                    #(if $key == #keys {
                        __inherent::__Asked::hides($key).assert_differentiated::<$type>(
                            ::core::stringify!(#methods)
                        );
                    })*
                };
            }
            #inherited
            #[allow(unused_imports, clippy::all, clippy::pedantic, clippy::nursery)]
            pub(crate) use #hidden as #name;
        }
    })
}

/// Runs the trait's guard of the provided method whose key is `key`.
pub fn guard_provided(block: &ItemImpl, path: &Path, key: &Ident) -> Option<TokenStream> {
    let (self_type, is_own) = (&block.self_ty, block::is_for_own_type(block));
    let arguments = if is_nameable(block) {
        quote!(#key, #self_type, #is_own)
    } else if is_own && block::is_only_impl(path) && host::is_sized(block) {
        quote!(#key)
    } else {
        return None;
    };
    let path = names::importable(path);
    // The inner `use` hides the outer one only if the path also names a macro. The call has a block
    // of its own, or rustc would wait to see whether it defines that path.
    Some(quote!({
        use ::ad_runtime::__no_guards as __Guards;
        { use #path as __Guards; { __Guards!(#arguments); } }
    }))
}
