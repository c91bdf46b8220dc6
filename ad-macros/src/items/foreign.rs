//! `#[differentiate(foreign)]`: an item that restates methods or functions which exist elsewhere.
//!
//! The item is not emitted, only its twins. Those of a block are inherent on a type of this crate.
//! For any other type they go in an extension trait, which is in scope in the block's module. A
//! function gets a companion, beside the import of the real one.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, GenericParam, Item, ItemImpl, Result, Type, TypeParam, parse_quote};

use super::block::{self, Kind, Method};
use super::options::Options;
use super::shadow_type::ShadowType;
use super::signature::{Input, Signature};
use super::standard::Standard;
use super::twin::{self, Pullback, Twin};
use super::{function, host};
use crate::declarations::{self, Namespace};
use crate::names::{self, local};
use crate::types;

pub fn expand(mut item: Item, options: &Options, option: Span) -> TokenStream {
    let mut errors = Vec::new();
    let twins = match &mut item {
        Item::Impl(block) => twins(block, options, &mut errors),
        Item::Fn(restated) => function::expand(restated, options, &mut errors),
        _ => {
            let message = "`foreign` goes on an `impl` block or a function";
            let error = Error::new(option, message).into_compile_error();
            return quote!(#item #error);
        }
    };
    let twins = twins.unwrap_or_else(Error::into_compile_error);
    let errors = errors.into_iter().map(Error::into_compile_error);
    quote!(#twins #(#errors)*)
}

fn twins(block: &mut ItemImpl, options: &Options, errors: &mut Vec<Error>) -> Result<TokenStream> {
    let path = block.trait_.as_ref().map(|(path, _)| path.clone());
    let has_rules = |it| !matches!(it, Standard::Plain | Standard::Unsupported(_));
    if path.as_ref().and_then(Standard::of).is_some_and(has_rules) {
        return block::expand(block, options, errors);
    }
    options.check_for_block("`impl` block")?;
    let methods = block::methods(block, Kind::Restated, options, errors);
    if is_of_this_crate(block) {
        return Ok(block::inherent(block, methods.iter(), path.as_ref()));
    }
    extension(block, methods)
}

fn is_of_this_crate(block: &ItemImpl) -> bool {
    let Type::Path(ty) = types::bare(&block.self_ty) else {
        return false;
    };
    let name = &ty.path.segments.last().expect("a path has a segment").ident;
    let found = declarations::find(Namespace::Types, name);
    matches!(found, Some(Item::Struct(_) | Item::Enum(_)))
        && block.generics.type_params().all(|it| it.ident != *name)
}

fn extension(block: &ItemImpl, methods: Vec<Method>) -> Result<TokenStream> {
    let (mut declarations, mut definitions, mut answers) = (Vec::new(), Vec::new(), Vec::new());
    // Two blocks of one module differ in their header or in a method.
    let mut spelling = block.self_ty.to_token_stream().to_string();
    for Method {
        mut twin,
        attributes,
        ..
    } in methods
    {
        let name = twin.signature.name().clone();
        if twin.signature.written.receiver().is_none() {
            let message = "on another crate's type, only a method with `self` can be restated for \
                           its derivative; call this from a function with a custom rule";
            return Err(Error::new(name.span(), message));
        }
        spelling += &format!(" {name}");
        twin.pullback = Pullback::Erased;
        let mut declared = twin.declare(&names::twin(&name));
        host::make_immutable(&mut declared);
        let (how, definition) = (twin::how(&twin.signature), twin.define(&declared.ident));
        answers.push(quote!(#attributes #[inline] #how));
        declarations.push(quote!(#attributes #declared;));
        definitions.push(quote!(#attributes #[inline] #definition));
    }
    let name = format_ident!("__Restated{}", names::key(&spelling).to_string());
    let (generics, arguments, bounds) = block.generics.split_for_impl();
    let (allow, inherited) = (twin::allow_lints(), twin::inherited(&block.attrs));
    let sized = host::is_sized(block).then(|| quote!(: ::core::marker::Sized));
    let import = block.trait_.as_ref().map(|(path, _)| host::import(path));
    let (self_type, runtime) = (&block.self_ty, names::runtime(Span::call_site()));
    // Method lookup meets this one first, so that a rule of the same name makes no ambiguity.
    let asked = format_ident!("{name}Asked");
    Ok(quote! {
        #inherited
        #allow
        #[doc(hidden)]
        pub trait #name #generics #sized #bounds { #(#declarations)* #(#answers)* }

        #inherited
        #allow
        #[doc(hidden)]
        pub trait #asked #generics { #(#answers)* }

        #inherited
        #allow
        const _: () = {
            #import
            impl #generics #asked #arguments for #runtime::Asked<&#self_type> #bounds {}
            impl #generics #name #arguments for #self_type #bounds { #(#definitions)* }
        };
    })
}

/// Makes `twin`, in a debug build, call the real method too, and compare their results.
pub fn check_against_real(twin: &mut Twin) {
    let (runtime, signature) = (names::runtime(Span::call_site()), &twin.signature);
    // Plain code can call neither, and a twin's iterator has another type than the real one.
    let is_unique =
        |shape: &ShadowType| matches!(shape, ShadowType::Closure(_) | ShadowType::Stream(_));
    if twin.is_untied() || signature.arguments().contains(is_unique) {
        return;
    }
    let [real, result] = ["real", "result"].map(local);
    let copies: Vec<_> = (0..signature.inputs.len())
        .map(|position| local(&format!("copy{position}")))
        .collect();
    let (sources, arguments): (Vec<_>, Vec<_>) =
        std::iter::zip(&signature.inputs, &copies).map(copy).unzip();
    let Signature { scope, .. } = signature;
    let (qualifier, generics) = (&scope.qualifier, signature.original_arguments());
    let (name, body) = (signature.name(), &twin.compiled.body);
    let some = quote!(::core::option::Option::Some);
    twin.compiled.joint = None;
    twin.compiled.body = quote!({
        use #runtime::{WithoutClone as _, WithoutFloats as _};
        let mut #real = ::core::option::Option::None;
        if ::core::cfg!(debug_assertions) {
            if let (#(#some(mut #copies),)*) = (#(#sources,)*) {
                let #result = #qualifier #name::<#(#generics),*>(#(#arguments),*);
                #real = #runtime::Sample(&#result).__floats();
            }
        }
        let #result = #body;
        if let #some(#real) = #real {
            let restated = #runtime::Sample(&#result.0).__floats();
            #runtime::assert_restates::<Self>(::core::stringify!(#name), #real, restated);
        }
        #result
    });
}

/// The method by which the companion of a restated function knows the real one.
pub fn confirmation(signature: &Signature) -> TokenStream {
    let (runtime, name) = (names::runtime(Span::call_site()), signature.name());
    let [called, real] = ["called", "real"].map(local);
    let (written, output) = (&signature.written, &signature.output);
    let types = Vec::from_iter(signature.inputs.iter().map(|input| &input.ty));
    let is_a_parameter_open = (written.generics.params.iter()).any(|parameter| match parameter {
        GenericParam::Type(TypeParam { ident, .. }) => !types::mentions(&written.inputs, ident),
        GenericParam::Const(parameter) => !types::mentions(&written.inputs, &parameter.ident),
        GenericParam::Lifetime(_) => false,
    });
    // The real function cannot be named without its generic arguments.
    if is_a_parameter_open
        || (types.iter().chain([&output])).any(|ty| types::contains_impl_trait(ty))
    {
        return quote!(
            fn __confirm<__F>(_: &__F) {}
        );
    }
    let (mut generics, arguments) = (written.generics.clone(), signature.original_arguments());
    generics.params.push(match generics.params.is_empty() {
        true => parse_quote!(__F),
        false => parse_quote!(__F: ::core::ops::FnOnce(#(#types),*) -> #output),
    });
    let (generics, _, bounds) = generics.split_for_impl();
    let name_of = quote!(::core::any::type_name_of_val);
    quote! {
        fn __confirm #generics(#called: &__F) #bounds {
            let #real = #name::<#(#arguments),*>;
            if false {
                let _: #output = #real(#(#runtime::any::<#types>()),*);
            }
            #runtime::assert_same_function(#name_of(#called), #name_of(&#real));
        }
    }
}

/// An `Option` of what the real method can have in place of `input`, and that as its argument.
fn copy((input, copy): (&Input, &syn::Ident)) -> (TokenStream, TokenStream) {
    let (runtime, name) = (names::runtime(Span::call_site()), &input.name);
    match types::reference(&input.ty) {
        Some(to) if to.mutability.is_some() => (
            quote!(#runtime::Sample(&*#name).__owned()),
            quote!(&mut #copy),
        ),
        Some(_) => (quote!(::core::option::Option::Some(#name)), quote!(#copy)),
        None => (quote!(#runtime::Sample(&#name).__owned()), quote!(#copy)),
    }
}
