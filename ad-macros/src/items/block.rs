//! An `impl` block. What its methods become depends on the trait, if there is one.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::visit_mut::VisitMut;
use syn::{
    Attribute, Error, Ident, ImplItem, ImplItemFn, ItemImpl, Path, ReceiverKind, Result, Type,
    Visibility,
};

use super::long_arrays::LongArrays;
use super::options::Options;
use super::scope::Scope;
use super::signature::Signature;
use super::standard::Standard;
use super::twin::{self, Twin};
use super::{deref, foreign, gathering, host, iterator, operator, signature, traits};
use crate::types::{self, Container};
use crate::{declarations, names};

/// A function of the block that is differentiated.
pub struct Method {
    pub twin: Twin,
    /// The attributes that its twins share.
    pub attributes: TokenStream,
    pub visibility: Visibility,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Inherent,
    /// A `foreign` block, unless its trait is a standard one.
    Restated,
    Standard(Standard),
    /// An impl of a trait that has the attribute.
    Annotated,
}

pub fn expand(
    block: &mut ItemImpl,
    options: &Options,
    errors: &mut Vec<Error>,
) -> Result<TokenStream> {
    errors.extend(options.check_for_block("`impl` block").err());
    let Some((path, _)) = block.trait_.clone() else {
        let methods = methods(block, Kind::Inherent, options, errors);
        let mut generated = inherent(block, methods.iter(), None);
        generated.extend(methods.iter().filter_map(|it| declared_receiver(block, it)));
        return Ok(generated);
    };
    let Some(standard) = Standard::of(&path) else {
        let methods = methods(block, Kind::Annotated, options, errors);
        if let Some(name) = path
            .get_ident()
            .filter(|it| declarations::is_plain_trait(it))
        {
            let message = format!(
                "to differentiate this impl, put `#[differentiate]` on the trait `{name}` too"
            );
            return Err(Error::new(name.span(), message));
        }
        let shortcuts = constructors(block, &path, &methods);
        traits::implement(block, &path, methods);
        return Ok(shortcuts);
    };
    if standard == Standard::Deref {
        let (mut method, subscript) = deref::restate(block, &path)?;
        let mut generated = expand(&mut method, options, errors)?;
        generated.extend(quote!(#method));
        if let Some(mut subscript) = subscript {
            generated.extend(expand(&mut subscript, options, errors)?);
        }
        return Ok(generated);
    }
    let mut methods = methods(block, Kind::Standard(standard), options, errors);
    match standard {
        Standard::Plain => Ok(TokenStream::new()),
        Standard::Unsupported(advice) => Err(Error::new_spanned(
            path,
            format!("an impl of this trait cannot be differentiated; {advice}"),
        )),
        Standard::Gathering => methods
            .iter_mut()
            .map(|method| gathering::expand(block, method))
            .collect(),
        Standard::Methods => {
            check_own_type(block)?;
            let mut generated = inherent(block, methods.iter(), Some(&path));
            generated.extend(
                methods
                    .iter()
                    .filter_map(|method| iterator::expand(block, method)),
            );
            Ok(generated)
        }
        _ => methods
            .iter_mut()
            .map(|method| operator::expand(block, &path, standard, method))
            .collect(),
    }
}

/// Tells a call how `method` takes `self`, so that it can look for one that comes first.
fn declared_receiver(block: &ItemImpl, method: &Method) -> Option<TokenStream> {
    let signature = &method.twin.signature;
    let taken = match &signature.written.receiver()?.kind {
        ReceiverKind::Value => quote!(ByValue),
        ReceiverKind::Reference(.., None) => quote!(ByShared),
        ReceiverKind::Reference(..) => quote!(ByUnique),
        _ => return None,
    };
    let runtime = names::runtime(Span::call_site());
    let key = names::key(&signature.name().unraw().to_string());
    let (generics, _, bounds) = block.generics.split_for_impl();
    let (inherited, own) = (twin::inherited(&block.attrs), &method.attributes);
    let (allow, owner) = (twin::allow_lints(), &block.self_ty);
    Some(quote! {
        #inherited #own #allow #[doc(hidden)]
        impl #generics #runtime::lookup::Declares<#runtime::lookup::Named<#key>> for #owner #bounds {
            type Owner = Self;
            type Given = #runtime::ByValue;
            type Taken = #runtime::#taken;
        }
    })
}

/// The options of a function inside an annotated block, or `None` if it stays plain.
pub fn options_within(
    attributes: &mut Vec<Attribute>,
    signature: &syn::Signature,
    outer: &Options,
    errors: &mut Vec<Error>,
) -> Option<Options> {
    let own = Options::take(attributes).unwrap_or_else(|error| {
        errors.push(error);
        None
    });
    if own.is_none() && signature::check_kind(signature).is_err() {
        return None;
    }
    let mut options = own.unwrap_or_default();
    if let Some(span) = options.foreign {
        errors.push(Error::new(span, "`foreign` goes on the whole `impl` block"));
    }
    options.without.extend(outer.without.iter().cloned());
    options.find_nan |= outer.find_nan;
    (!options.skip).then_some(options)
}

/// Refuses a block for a type that is plainly another crate's, where no twin can be attached.
pub fn check_own_type(block: &ItemImpl) -> Result<()> {
    let ty = types::bare(&block.self_ty);
    if matches!(ty, Type::Path(_)) && !types::is_primitive(ty) && Container::of(ty).is_none() {
        return Ok(());
    }
    let message =
        "this impl can be differentiated only for a type of this crate; write a method instead";
    Err(Error::new_spanned(ty, message))
}

pub fn methods(
    block: &mut ItemImpl,
    kind: Kind,
    outer: &Options,
    errors: &mut Vec<Error>,
) -> Vec<Method> {
    let (mut scope, mut methods) = (Scope::of_impl(block), Vec::new());
    scope.is_virtual &= kind != Kind::Restated;
    let rules = rule_names(block);
    for item in &mut block.items {
        let ImplItem::Fn(function) = item else {
            continue;
        };
        let is_rule = rules.contains(&function.sig.ident);
        let stays_plain = is_rule && !function.attrs.iter().any(super::options::is_ours);
        let options = options_within(&mut function.attrs, &function.sig, outer, errors);
        let Some(mut options) = options.filter(|_| !stays_plain) else {
            // A twin that takes only constants would pass for a rule's own.
            methods.extend(
                (kind == Kind::Inherent && !is_rule)
                    .then(|| plain(function, &scope))
                    .flatten(),
            );
            continue;
        };
        match kind {
            Kind::Standard(Standard::Plain | Standard::Unsupported(_)) => continue,
            Kind::Annotated if traits::returns_impl_trait(&function.sig) => continue,

            Kind::Standard(Standard::Index | Standard::IndexMut) => {
                options.wrt = Some(vec![Ident::new("self", function.sig.ident.span())]);
                errors.extend(super::subscript::refuse_repeated_changes(&function.block));
            }
            Kind::Standard(Standard::Methods)
                if let Some(error) =
                    iterator::refuse_override(block.trait_.as_ref().map(|it| &it.0), function) =>
            {
                errors.push(error);
            }
            _ => {}
        }
        // The twin lives outside the block, where `Self::Output` means nothing.
        let mut moved = function.clone();
        scope.associated_types().visit_impl_item_fn_mut(&mut moved);
        if let (Kind::Standard(Standard::Gathering), Some((path, _))) = (kind, &block.trait_) {
            gathering::take_iterator(&mut moved, path);
        }
        let scope = scope.around(&moved.sig, &moved.block);
        match super::signature_or_default(&moved.sig, &options, &scope, errors) {
            Err(error) => errors.push(error),
            Ok(mut signature) => {
                if kind == Kind::Annotated {
                    traits::peel_receiver(&mut signature);
                }
                if kind == Kind::Standard(Standard::Assign) {
                    super::in_place::take_by_value(&mut signature, &mut moved.block, &options);
                }
                let long_arrays = match kind == Kind::Inherent && outer.foreign.is_none() {
                    true => LongArrays::of(&signature, &moved.block, &options),
                    false => LongArrays::default(),
                };
                let mut twin = Twin::new(signature, long_arrays, &moved.block, &options, errors);
                if matches!(kind, Kind::Inherent | Kind::Restated) {
                    twin.tie_result();
                }
                if outer.foreign.is_some() && !options.has_custom_rule() {
                    foreign::check_against_real(&mut twin);
                }
                methods.push(Method {
                    twin,
                    attributes: twin::inherited(&function.attrs),
                    visibility: function.vis.clone(),
                });
            }
        }
    }
    methods
}

/// A twin that takes only constants, so that a call cannot reach a trait's twin of the same name.
fn plain(function: &ImplItemFn, scope: &Scope) -> Option<Method> {
    let signature = Signature::new(&function.sig, &Options::all_constant(), scope).ok()?;
    Some(Method {
        twin: Twin::plain(signature),
        attributes: twin::inherited(&function.attrs),
        visibility: function.vis.clone(),
    })
}

/// The methods of `block` that are the `vjp` or `jvp` rule of another, and so stay plain
/// unless they have the attribute themselves.
fn rule_names(block: &ItemImpl) -> Vec<Ident> {
    let rules = block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(function) => Some(Options::product_rules(&function.attrs)),
        _ => None,
    });
    let own = rules
        .flatten()
        .filter(|path| path.segments.len() == 2 && path.segments[0].ident == "Self");
    own.map(|path| path.segments[1].ident.clone()).collect()
}

/// Whether `block` seems to be for a type of this crate.
pub fn is_for_own_type(block: &ItemImpl) -> bool {
    const FOREIGN: &[&str] = &[
        "Matrix", "Vector", "Point", "Complex", "Map", "Deque", "Rc", "Arc", "String",
    ];
    let Type::Path(self_type) = types::bare(&block.self_ty) else {
        return false;
    };
    let name = &self_type.path.segments[0].ident;
    check_own_type(block).is_ok()
        && self_type.path.segments.len() == 1
        && block
            .generics
            .type_params()
            .all(|parameter| parameter.ident != *name)
        && !FOREIGN.iter().any(|part| name.to_string().contains(part))
}

/// Whether a type can implement the trait only once.
pub fn is_only_impl(path: &Path) -> bool {
    let mut segments = path.segments.iter();
    segments.all(|segment| segment.arguments.is_none())
}

/// Inherent twins for a trait's functions without `self`. At `Type::name(..)`, the trait's own twin
/// would be ambiguous with the fallback that call sites declare.
fn constructors(block: &ItemImpl, path: &Path, methods: &[Method]) -> TokenStream {
    let functions = methods.iter().filter(|method| {
        let Signature {
            written, inputs, ..
        } = &method.twin.signature;
        written.receiver().is_none() && !inputs.is_empty() && !method.twin.signature.is_generic()
    });
    if is_for_own_type(block) && is_only_impl(path) && functions.clone().next().is_some() {
        inherent(block, functions, Some(path))
    } else {
        TokenStream::new()
    }
}

/// The twins of `methods`, in an inherent `impl` block of their own. They may come from an impl of
/// the trait `origin`.
pub fn inherent<'a>(
    block: &ItemImpl,
    methods: impl Iterator<Item = &'a Method>,
    origin: Option<&Path>,
) -> TokenStream {
    let twins = methods.map(
        |Method {
             twin,
             attributes,
             visibility,
         }| {
            let visibility = origin.map_or(quote!(#visibility), |_| quote!(pub));
            let (runtime, name, body) = (
                names::runtime(Span::call_site()),
                twin.signature.name(),
                &twin.compiled.body,
            );
            let check = origin.filter(|_| twin.signature.written.receiver().is_none());
            let check = check.map(|_| quote!(#runtime::not_hidden(&Self::#name);));
            let definition = twin.define_with(&names::twin(name), &quote!({ #check #body }));
            let items = [definition].into_iter().chain(twin.how());
            let (has_twin, inline) = (
                names::has_inherent_twin(name),
                twin.compiled.inlining.attribute(),
            );
            quote! {
                #(#attributes #[doc(hidden)] #inline #visibility #items)*
                #attributes #[doc(hidden)] #visibility const #has_twin: bool = true;
            }
        },
    );
    let (generics, _, bounds) = block.generics.split_for_impl();
    let (allow, inherited, self_type) = (
        twin::allow_lints(),
        twin::inherited(&block.attrs),
        &block.self_ty,
    );
    let import = origin.map(host::import);
    quote! {
        #inherited
        #allow
        const _: () = {
            #import
            impl #generics #self_type #bounds { #(#twins)* }
        };
    }
}
