//! The twin of a function that is called by its path, and what stands in where it has none.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;

use crate::declarations::{self, OfTrait};
use crate::ir::{Callee, Generic};
use crate::names;

fn last_name(path: &syn::Path) -> &Ident {
    &path.segments.last().expect("a path has a segment").ident
}

/// Calls `item` on the companion of the free function `path`, or on a stand-in if it has none:
/// the `use` hides the alias only if the path also names a type.
pub fn on_companion(path: &syn::Path, item: &TokenStream, here: Span) -> TokenStream {
    let item = |companion| quote_spanned!(here=> #companion::#item);
    with_companion_or(path, &plain(path, here), item, here)
}

fn plain(path: &syn::Path, here: Span) -> TokenStream {
    let key = names::key(&last_name(path).unraw().to_string());
    quote_spanned!(here=> __rt::Plain::<#key>)
}

fn with_companion_or(
    path: &syn::Path,
    stand_in: &TokenStream,
    code: impl FnOnce(TokenStream) -> TokenStream,
    here: Span,
) -> TokenStream {
    // These have no companion, and `use` would fail or find a module of the same name.
    let of = path
        .segments
        .iter()
        .nth_back(1)
        .map(|of| of.ident.to_string());
    if matches!(of.as_deref(), Some("NumCast" | "num_traits" | "num")) {
        return code(stand_in.clone());
    }
    // The path may also name a module, which then holds the function and its companion. A glob
    // finds that one, and finds nothing in a companion.
    let (name, path) = (last_name(path), names::importable(path));
    let code = code(quote!(#name));
    quote_spanned!(here=> {
        type __Callee = #stand_in;
        use __rt::NoModule as __Module;
        {
            use {#path as __Callee, #path as __Module};
            { use __Callee as #name; { use __Module::*; #code } }
        }
    })
}

/// The `Answer` to whether a parameter of the free function `path` takes only constants.
pub fn is_constant(path: &syn::Path, position: usize, here: Span) -> TokenStream {
    // Another crate's function may have a rule in place of a companion.
    let is_own = declarations::function(path).is_some();
    let bit = quote!(__CONSTANT >> #position & 1 == 1);
    let stand_in = quote_spanned!(here=> __rt::Unannotated::<#is_own>);
    let bit = with_companion_or(path, &stand_in, |it| quote_spanned!(here=> #it::#bit), here);
    quote_spanned!(here=> __rt::Bit::<{ #bit }>::ANSWER)
}

/// [`on_companion`] for a path that may also be a variable which `differentiable!` captures.
/// Hygiene hides the variable from the `use`, and a dummy gives that something to import.
pub fn on_companion_of_value(path: &syn::Path, item: &TokenStream, here: Span) -> TokenStream {
    let Some(mut name) = path.get_ident().cloned() else {
        return on_companion(path, item, here);
    };
    name.set_span(name.span().resolved_at(Span::mixed_site()));
    let call = on_companion(&name.clone().into(), item, here);
    quote_spanned!(here=> { fn #name() {} #call })
}

/// A call of the twin of `callee`, which is a path. The local `original` holds that function.
pub fn twin(
    (callee, original): (&Callee, &Ident),
    arguments: &[TokenStream],
    passed: &Ident,
    here: Span,
) -> TokenStream {
    let (Callee::Free(_, generics) | Callee::Associated(_, generics)) = callee else {
        unreachable!("a call by path")
    };
    let given = generics.iter().map(|generic| match generic {
        Generic::Type(tokens) | Generic::Const(tokens, _) => tokens.clone(),
        Generic::Inferred => quote!(_),
    });
    // The twin's last parameter is its mode.
    let turbofish = (!generics.is_empty()).then(|| quote_spanned!(here=> ::<#(#given,)* _>));
    let call = quote_spanned!(here=> #turbofish(#(#arguments,)* #passed));
    let stand_in = StandIn {
        generics,
        arguments,
        passed,
        here,
    };
    match callee {
        Callee::Free(path, _) => {
            let forward = names::forward(arguments.len(), here);
            let item = |companion| quote_spanned!(here=> { #companion::__confirm(&#original); #companion::#forward #turbofish });
            // The arguments stay out of the reach of its imports.
            let call = |twin| quote_spanned!(here=> (#twin)(#(#arguments,)* #passed));
            if generics.is_empty() {
                return call(with_companion_or(path, &plain(path, here), item, here));
            }
            let rule = stand_in.declare(&forward, last_name(path), false);
            let free = quote_spanned!(here=> __rt::Free);
            let call = call(with_companion_or(path, &free, item, here));
            quote_spanned!(here=> { #rule #call })
        }
        Callee::Associated(path, _) => {
            let (mut twin, name) = (path.clone(), last_name(&path.path));
            let last = twin.path.segments.last_mut().expect("a path has a segment");
            *last = names::twin(name).into();
            let constructs = ["new", "from_", "with_", "zeros", "identity", "repeat"]
                .iter()
                .any(|start| name.unraw().to_string().starts_with(start))
                || crate::types::is_any(name, &["from", "indexed"]);
            // The stand-in would be ambiguous with the trait's twin.
            let of = path.path.segments.iter().nth_back(1);
            let before = match of.and_then(|of| declarations::item_of_trait(&of.ident, name)) {
                None => stand_in.declare(&last.ident, name, constructs),
                Some(OfTrait::Method) => TokenStream::new(),
                Some(OfTrait::GenericFunction) => {
                    quote_spanned!(here=> __rt::not_hidden(&#original);)
                }
            };
            quote_spanned!(here=> { #before #twin #call })
        }
        _ => unreachable!("matched above"),
    }
}

/// A method that every type has, which looks for a rule. An inherent twin, or one of a bound's
/// trait, is found before it.
struct StandIn<'a> {
    generics: &'a [Generic],
    arguments: &'a [TokenStream],
    passed: &'a Ident,
    here: Span,
}

impl StandIn<'_> {
    fn declare(&self, twin: &Ident, original: &Ident, constructs: bool) -> TokenStream {
        let Self {
            generics,
            arguments,
            passed,
            here,
        } = *self;
        let key = names::key(&original.unraw().to_string());
        let types: Vec<_> = (0..arguments.len())
            .map(|index| format_ident!("A{index}"))
            .collect();
        let (how, mut bounds) = if constructs {
            (quote!(How,), quote!(R: __rt::Makes<Self, How>,))
        } else {
            (quote!(), quote!())
        };
        let mut given = TokenStream::new();
        for (index, generic) in generics.iter().enumerate() {
            let name = format_ident!("G{index}");
            given.extend(match generic {
                Generic::Const(_, ty) => quote!(const #name: #ty,),
                Generic::Type(_) | Generic::Inferred => quote!(#name: ?Sized,),
            });
            if matches!(generic, Generic::Inferred) {
                bounds.extend(quote!((): __rt::Unspecified<#name>,));
            }
        }
        // A turbofish must list all of the method's parameters, so the rest go to the trait.
        let inferred = quote!(#(#types,)* R, #how);
        let (of_trait, of_method) = if generics.is_empty() {
            (quote!(), inferred)
        } else {
            (inferred, given)
        };
        quote_spanned! {here=>
            trait __Rule<#of_trait> {
                #[inline]
                fn #twin<#of_method C>(#(#arguments: #types,)* #passed: C)
                    -> __rt::Pending<Self, #key, (#(#types,)*), C, R>
                where #bounds
                {
                    __rt::Pending::new((#(#arguments,)*), #passed)
                }
            }
            impl<T: ?Sized, #of_trait> __Rule<#of_trait> for T {}
        }
    }
}
