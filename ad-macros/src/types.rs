//! What the spelling of a type tells.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{GenericArgument, Ident, PathArguments, Type, TypeReference};

/// A generic type of the standard library whose shadow is built from those of its arguments.
pub enum Container<'a> {
    Vec(&'a Type),
    Box(&'a Type),
    Option(&'a Type),
    /// An alias such as `io::Result<T>` does not show its error.
    Result(&'a Type, Option<&'a Type>),
}

impl<'a> Container<'a> {
    pub fn of(ty: &'a Type) -> Option<Self> {
        let Type::Path(path) = bare(ty) else {
            return None;
        };
        let segments = &path.path.segments;
        let (first, last) = (segments.first()?, segments.last()?);
        let PathArguments::AngleBracketed(arguments) = &last.arguments else {
            return None;
        };
        let arguments = arguments.args.iter().map(|argument| match argument {
            GenericArgument::Type(ty) => Some(ty),
            _ => None,
        });
        let arguments: Vec<_> = arguments.collect::<Option<_>>()?;
        let standard = segments.len() == 1 || is_any(&first.ident, &["std", "core", "alloc"]);
        match (last.ident.to_string().as_str(), &arguments[..]) {
            _ if path.qself.is_some() => None,
            ("Vec", [element]) if standard => Some(Self::Vec(element)),
            ("Box", [contents]) if standard => Some(Self::Box(contents)),
            ("Option", [payload]) if standard => Some(Self::Option(payload)),
            ("Result", [payload]) => Some(Self::Result(payload, None)),
            ("Result", [payload, error]) => Some(Self::Result(payload, Some(error))),
            _ => None,
        }
    }
}

/// `ty` without parentheses, or the invisible ones of a `macro_rules!` fragment.
pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Paren(inner) => bare(&inner.elem),
        Type::Group(inner) => bare(&inner.elem),
        _ => ty,
    }
}

pub fn name(ty: &Type) -> Option<&Ident> {
    match bare(ty) {
        Type::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// The `B` and the `Number` of `B::Number` or `<B as Backend>::Number`.
pub fn projection(ty: &Type) -> Option<(&Ident, &Ident)> {
    let Type::Path(path) = bare(ty) else {
        return None;
    };
    let segments = &path.path.segments;
    let owner = match &path.qself {
        Some(qself) => name(&qself.ty)?,
        None if segments.len() == 2 => &segments[0].ident,
        None => return None,
    };
    let last = segments.last().filter(|last| last.arguments.is_none())?;
    Some((owner, &last.ident))
}

/// The associated type `name` of an impl.
pub fn associated<'a>(block: &'a syn::ItemImpl, name: &str) -> Option<&'a Type> {
    block.items.iter().find_map(|item| match item {
        syn::ImplItem::Type(item) if item.ident == name => Some(&item.ty),
        _ => None,
    })
}

/// Whether two types are spelled alike. They have no `==` without a slow feature of syn's.
pub fn same(a: &Type, b: &Type) -> bool {
    match (name(a), projection(a)) {
        (Some(own), _) => name(b) == Some(own),
        (_, Some(own)) => projection(b) == Some(own),
        _ => bare(a).to_token_stream().to_string() == bare(b).to_token_stream().to_string(),
    }
}

pub fn reference(ty: &Type) -> Option<&TypeReference> {
    match bare(ty) {
        Type::Reference(reference) => Some(reference),
        _ => None,
    }
}

/// What `ty` points to if it is a reference, and otherwise `ty`.
pub fn referent(ty: &Type) -> &Type {
    reference(ty).map_or(ty, |reference| &reference.elem)
}

pub fn is_unique_reference(ty: &Type) -> bool {
    reference(ty).is_some_and(|reference| reference.mutability.is_some())
}

pub fn takes_self_mutably(signature: &syn::Signature) -> bool {
    let kind = signature.receiver().map(|receiver| &receiver.kind);
    matches!(kind, Some(syn::ReceiverKind::Reference(_, _, Some(_))))
}

pub fn shares_self(signature: &syn::Signature) -> bool {
    let kind = signature.receiver().map(|receiver| &receiver.kind);
    matches!(kind, Some(syn::ReceiverKind::Reference(_, _, None)))
}

pub fn is_shared_reference(ty: &Type) -> bool {
    reference(ty).is_some_and(|reference| reference.mutability.is_none())
}

/// Whether `ty` is named like a view of ndarray's.
pub fn is_array_view(ty: &Type) -> bool {
    let is_named_so = |last: &syn::PathSegment| last.ident.to_string().starts_with("ArrayView");
    matches!(bare(ty), Type::Path(path) if path.path.segments.last().is_some_and(is_named_so))
}

pub fn is_unit(ty: &Type) -> bool {
    matches!(bare(ty), Type::Tuple(tuple) if tuple.elems.is_empty())
}

pub fn is_any(ident: &Ident, names: &[&str]) -> bool {
    names.iter().any(|name| ident == name)
}

pub fn is_float(ty: &Type) -> bool {
    name(ty).is_some_and(|name| is_any(name, &["f64", "f32"]))
}

pub fn is_primitive(ty: &Type) -> bool {
    const DISCRETE: &[&str] = &[
        "bool", "char", "str", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32",
        "u64", "u128", "usize",
    ];
    is_float(ty) || name(ty).is_some_and(|name| is_any(name, DISCRETE))
}

/// Whether `ty` is primitives in slices, arrays and `Vec`s, and so is sure to be differentiable.
pub fn is_plain_data(ty: &Type) -> bool {
    match (bare(ty), Container::of(ty)) {
        (Type::Slice(slice), _) => is_plain_data(&slice.elem),
        (Type::Array(array), _) => is_plain_data(&array.elem),
        (_, Some(Container::Vec(element))) => is_plain_data(element),
        _ => is_primitive(ty),
    }
}

pub fn mentions(syntax: &impl ToTokens, name: &Ident) -> bool {
    fn among(tokens: TokenStream, name: &Ident) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Ident(ident) => ident == *name,
            TokenTree::Group(group) => among(group.stream(), name),
            _ => false,
        })
    }
    among(syntax.to_token_stream(), name)
}

/// Whether `ty` or a type inside it passes `test`.
pub fn contains(ty: &Type, test: impl Fn(&Type) -> bool) -> bool {
    struct Search<F>(F, bool);

    impl<F: Fn(&Type) -> bool> Visit<'_> for Search<F> {
        fn visit_type(&mut self, ty: &Type) {
            self.1 |= self.0(ty);
            visit::visit_type(self, ty);
        }
    }

    let mut search = Search(test, false);
    search.visit_type(ty);
    search.1
}

pub fn contains_impl_trait(ty: &Type) -> bool {
    contains(ty, |ty| matches!(ty, Type::ImplTrait(_)))
}

/// Whether `ty` has a `name` among its parts, rather than being one or pointing to one.
pub fn holds(ty: &Type, part: &Ident) -> bool {
    match (reference(ty), Container::of(ty)) {
        (Some(to), _) => holds(&to.elem, part),
        (_, Some(Container::Box(contents))) => holds(contents, part),
        _ => name(ty) != Some(part) && mentions(ty, part),
    }
}

/// Whether `part` is a generic argument of a user's type somewhere in `output`.
pub fn is_argument_in(output: &syn::ReturnType, part: &Ident) -> bool {
    let is_users = |ty: &Type| matches!(ty, Type::Path(_)) && Container::of(ty).is_none();
    matches!(
        output, syn::ReturnType::Type(_, ty) if contains(ty, |ty| is_users(ty) && holds(ty, part))
    )
}

/// The name and the values of a deque or a map that holds tuples, which may be partly foreign.
pub fn collection_of_tuples(ty: &Type) -> Option<(&Ident, &Type)> {
    let Type::Path(path) = bare(ty) else {
        return None;
    };
    let last = path.path.segments.last()?;
    let (PathArguments::AngleBracketed(arguments), true) = (
        &last.arguments,
        is_any(&last.ident, &["VecDeque", "HashMap", "BTreeMap"]),
    ) else {
        return None;
    };
    match arguments.args.iter().take(2).next_back()? {
        GenericArgument::Type(values) if contains(values, |ty| matches!(ty, Type::Tuple(_))) => {
            Some((&last.ident, values))
        }
        _ => None,
    }
}
