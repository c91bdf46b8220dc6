//! An annotated trait and its impls. `ad_runtime`'s `protocol/dynamic.rs` shows how they talk.
//!
//! For each method, the trait gains the twin that call sites use, and an *answer* that impls
//! override. A provided method's answer holds its derivative, but uses it only if the impl vouches
//! that it kept the provided method: an impl without the attribute may have replaced it.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{
    Error, ImplItem, ItemImpl, ItemTrait, Path, ReceiverKind, Result, TraitItem, TraitItemFn,
    TypeParamBound, parse_quote,
};

use super::block::{self, Method};
use super::entry::Mode;
use super::host::{self, Host};
use super::options::Options;
use super::scope::Scope;
use super::shape::Shape;
use super::signature::{self, Purpose, Signature};
use super::twin::{self, Twin};
use super::types;
use crate::names;

/// The mask of a method that is not differentiated.
const SKIPPED: u32 = u32::MAX;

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

pub fn expand(
    declaration: &mut ItemTrait,
    outer: &Options,
    errors: &mut Vec<Error>,
) -> TokenStream {
    errors.extend(outer.check_for_block("trait").err());
    let (scope, shadowed) = (
        Scope::of_trait(&declaration.generics),
        object_shadows(declaration),
    );
    let [by_value, by_type] = vouchers();
    let mut added = vec![
        quote!(fn #by_value(&self, _: u64) -> bool { false }),
        quote!(fn #by_type(_: u64) -> bool where Self: ::core::marker::Sized { false }),
    ];
    for item in &mut declaration.items {
        let TraitItem::Fn(function) = item else {
            continue;
        };
        let options = block::options_within(&mut function.attrs, &function.sig, outer, errors);
        let owner = Owner {
            name: &declaration.ident,
            generics: &declaration.generics,
            scope: &scope,
        };
        match owner.members(function, options.as_ref(), errors) {
            Ok(members) => {
                let attributes = twin::inherited(&function.attrs);
                added.extend(members.iter().map(|member| quote!(#attributes #member)));
            }
            Err(error) => errors.push(error),
        }
    }
    let allow = twin::allow_lints();
    let added = added
        .iter()
        .map(|item| TraitItem::Verbatim(quote!(#[doc(hidden)] #allow #[inline] #item)));
    declaration.items.extend(added);
    shadowed
}

/// The trait that a method belongs to.
struct Owner<'a> {
    name: &'a Ident,
    generics: &'a syn::Generics,
    scope: &'a Scope,
}

impl Owner<'_> {
    /// The hidden methods that go with `function`.
    fn members(
        &self,
        function: &TraitItemFn,
        options: Option<&Options>,
        errors: &mut Vec<Error>,
    ) -> Result<Vec<TokenStream>> {
        if signature::check_kind(&function.sig).is_err() && options.is_none()
            || returns_impl_trait(&function.sig)
        {
            return Ok(Vec::new());
        }
        if options.is_some_and(Options::has_custom_rule) && function.default.is_none() {
            let message =
                "a custom rule differentiates one body, so it goes on the method in each impl";
            return Err(Error::new(function.sig.ident.span(), message));
        }
        let runtime = names::runtime(Span::call_site());
        let signature = super::signature_or_default(
            &function.sig,
            options.unwrap_or(&Options::default()),
            self.scope,
            errors,
        )?;
        let (name, arguments) = (self.name, self.generics.split_for_impl().1);
        let this = quote!(<Self as #name #arguments>);

        let mask = if options.is_some() {
            mask(&signature)
        } else {
            SKIPPED
        };
        let varying = hidden_name("varying", signature.name());
        let mut members = vec![quote! {
            fn #varying() -> #runtime::Varying<#mask> where Self: ::core::marker::Sized { #runtime::Varying }
        }];
        let mut declared = self.declare(&signature, "answer");
        let (letter, plain) = (
            names::local("letter"),
            forward(&this, signature.name(), &signature, None),
        );
        declared
            .inputs
            .push(parse_quote!(mut #letter: #runtime::Letter));
        let provided = options
            .zip(function.default.as_ref())
            .map(|(options, body)| {
                let mut twin = Twin::new(signature.clone(), body, options, errors);
                let host = Host::in_trait(self.name, self.generics, &mut twin);
                let (is_kept, dispatch) = (
                    vouches(&this, &signature),
                    dispatch(&host, &signature, &signature.arguments()),
                );
                quote!(if #is_kept { return { #dispatch }; })
            });
        members.push(quote!(#declared { #provided #plain }));
        if options.is_some() {
            members.push(self.virtual_twin(&signature, &this));
            members.extend(twin::how(&function.sig));
        }
        Ok(members)
    }

    /// The method's signature under another name, with the bounds that differentiating it adds.
    fn declare(&self, signature: &Signature, prefix: &str) -> syn::Signature {
        let runtime = names::runtime(Span::call_site());
        let mut declared = twin::renamed(signature, &hidden_name(prefix, signature.name()));
        host::make_immutable(&mut declared);
        let floats = self
            .generics
            .type_params()
            .map(|parameter| &parameter.ident);
        let floats = floats.filter(|name| self.scope.is_float(name));
        let bounds = &mut declared.generics.make_where_clause().predicates;
        bounds.extend(
            floats.map(|name| -> syn::WherePredicate { parse_quote!(#name: #runtime::ModalFloat) }),
        );
        bounds.extend(signature.modal_bounds());
        if needs_sized(signature) {
            bounds.push(parse_quote!(Self: ::core::marker::Sized));
        }
        declared
    }

    fn virtual_twin(&self, signature: &Signature, this: &TokenStream) -> TokenStream {
        let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
        let [call, letter, value] = ["call", "letter", "value"].map(names::local);
        let (arguments, result) = (
            signature.arguments().stand_in(),
            signature.result.stand_in(),
        );
        let is_scalar = |shape: &Shape| matches!(shape, Shape::Real | Shape::Constant);
        let is_scalar = matches!(signature.result, Shape::Real)
            && !signature.inputs.is_empty()
            && signature.inputs.iter().all(|input| is_scalar(&input.shape));
        let (when, hurry) = if is_scalar {
            (quote!(Already), quote!(#call.ask_for_partials();))
        } else {
            (quote!(Later), quote!())
        };

        let mut declared = self.declare(signature, "ad");
        let virtual_call = quote!(#runtime::Virtual<#arguments, #result>);
        if signature.generic_arguments().is_empty() {
            declared.inputs.push(parse_quote!(mut #call: #virtual_call));
        } else {
            declared.generics.params.push(parse_quote!(#mode));
            declared.inputs.push(
                parse_quote!((mut #call, _): (#virtual_call, ::core::marker::PhantomData<#mode>)),
            );
        }
        let output = twin::value_type(&signature.written);
        declared.output =
            parse_quote!(-> #runtime::Replied<#output, #arguments, #result, #runtime::#when>);
        let answer = forward(
            this,
            &hidden_name("answer", signature.name()),
            signature,
            Some(&letter),
        );
        let name = signature.name().unraw().to_string();
        quote! {
            #declared {
                #hurry
                let #letter = unsafe { #call.letter() };
                let #value = #answer;
                #call.reply::<Self, _, _>(#value, #name)
            }
        }
    }
}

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
        added.push(quote!(#attributes #declared { #agreement #dispatch }));
    }
    let allow = twin::allow_lints();
    block.items.extend(
        added
            .iter()
            .map(|item| ImplItem::Verbatim(quote!(#allow #[inline] #item))),
    );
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

/// Asks the impl whether it keeps the provided method.
fn vouches(this: &TokenStream, signature: &Signature) -> TokenStream {
    let ([by_value, by_type], key) = (
        vouchers(),
        names::key(&signature.name().unraw().to_string()),
    );
    match signature.inputs.first() {
        Some(signature::Input { name, .. }) if !needs_sized(signature) => {
            quote!(#this::#by_value(&*#name, #key))
        }
        _ => quote!(#this::#by_type(#key)),
    }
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

/// Opens the letter and runs the twin of its mode. The trait passes shadows of the shape `passed`.
fn dispatch(host: &Host, signature: &Signature, passed: &Shape) -> TokenStream {
    let runtime = names::runtime(Span::call_site());
    let [letter, stage, call, back] = ["letter", "stage", "call", "back"].map(names::local);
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
        match #letter.open::<#arguments, #result>() { #(#arms)* }
    }
}

/// Whether the twin knows more about `self` than the trait does.
fn is_revealed(signature: &Signature) -> bool {
    signature.written.receiver().is_some()
        && match &signature.inputs[0].shape {
            Shape::Mut(target) => !matches!(**target, Shape::Opaque),
            shape => !matches!(shape, Shape::Opaque | Shape::Constant),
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

/// A call of the trait's method `name` on the parameters of `signature`.
fn forward(
    this: &TokenStream,
    name: &Ident,
    signature: &Signature,
    last: Option<&Ident>,
) -> TokenStream {
    let (generics, names) = (
        signature.generic_arguments(),
        signature.inputs.iter().map(|input| &input.name),
    );
    quote!(#this::#name::<#(#generics),*>(#(#names,)* #last))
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

/// Whether a body for the method needs `Self: Sized`.
fn needs_sized(signature: &Signature) -> bool {
    let is_self = |ty: &syn::Type| types::name(ty).is_some_and(|name| name == "Self");
    signature.written.receiver().is_none()
        || signature.needs.iter().any(is_self)
        || signature.inputs.iter().any(|input| is_self(&input.ty))
}

/// Gives `dyn Trait` its shadow, if the trait is certain to allow such a type.
fn object_shadows(declaration: &ItemTrait) -> TokenStream {
    const HARMLESS: &[&str] = &["Send", "Sync", "Unpin", "Debug", "Display", "Any", "Error"];
    let [this, sized] = ["Self", "Sized"].map(|name| format_ident!("{name}"));
    let is_harmless = |bound: &TypeParamBound| match bound {
        TypeParamBound::Trait(bound) => bound
            .path
            .segments
            .last()
            .is_some_and(|last| types::is_any(&last.ident, HARMLESS)),
        _ => true,
    };
    let is_compatible = |item: &TraitItem| {
        let TraitItem::Fn(TraitItemFn { sig, .. }) = item else {
            return false;
        };
        let is_plain =
            |ty: &syn::Type| !types::mentions(ty, &this) && !types::contains_impl_trait(ty);
        let bounds = &sig.generics.where_clause;
        if types::mentions(bounds, &this) {
            return quote!(#bounds)
                .to_string()
                .contains(&quote!(#this: #sized).to_string());
        }
        sig.receiver().is_some()
            && sig.asyncness.is_none()
            && signature::generic_arguments(&sig.generics).is_empty()
            && sig
                .inputs
                .iter()
                .all(|input| !matches!(input, syn::FnArg::Typed(typed) if !is_plain(&typed.ty)))
            && !matches!(&sig.output, syn::ReturnType::Type(_, ty) if !is_plain(ty))
    };
    let ItemTrait {
        ident,
        generics,
        supertraits,
        items,
        attrs,
        ..
    } = declaration;
    if !supertraits.iter().all(is_harmless)
        || !items.iter().all(is_compatible)
        || types::mentions(&generics.where_clause, &this)
    {
        return TokenStream::new();
    }

    let (runtime, mode) = (names::runtime(Span::call_site()), twin::mode());
    let (arguments, mut generics) = (generics.split_for_impl().1, generics.clone());
    generics.params.push(parse_quote!(#mode: #runtime::Mode));
    let (generics, _, bounds) = generics.split_for_impl();
    let (send, sync) = (
        quote!(+ ::core::marker::Send),
        quote!(+ ::core::marker::Sync),
    );
    let (allow, inherited) = (twin::allow_lints(), twin::inherited(attrs));
    let impls = [quote!(), send.clone(), sync.clone(), quote!(#send #sync)].map(|markers| {
        quote! {
            #inherited
            #allow
            impl #generics #runtime::Shadowed<#mode> for dyn #ident #arguments #markers + '_ #bounds {
                type Shadow = #runtime::Opaque;
            }
        }
    });
    quote!(#(#impls)*)
}
