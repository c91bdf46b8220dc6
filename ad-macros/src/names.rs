//! The names that separately generated pieces of code agree on.

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote_spanned};
use syn::ext::IdentExt;

/// How many parameters the answer of [`how`] describes: the longest tuple that has a `Default`.
pub const MOST_OFFERED: usize = 12;

/// The runtime's hidden module. Errors about what it holds are reported at `span`.
pub fn runtime(span: Span) -> TokenStream {
    quote_spanned!(span=> ::ad_runtime::__private)
}

/// A local of generated code, which no name of the user's can reach.
pub fn local(name: &str) -> Ident {
    local_at(name, Span::call_site())
}

/// The same, for errors to be shown at `span`. Hygiene does not keep a user's `const k1` out of a
/// pattern, so the name gets a suffix.
pub fn local_at(name: &str, span: Span) -> Ident {
    Ident::new(&format!("{name}_"), Span::mixed_site().located_at(span))
}

/// `path` as a `use` in generated code can name it. It loses its generic arguments, and the edition
/// of the user's crate: in that of 2015, an import would start at the crate's root.
pub fn importable(path: &syn::Path) -> syn::Path {
    let mut path = path.clone();
    for segment in &mut path.segments {
        segment.arguments = syn::PathArguments::None;
    }
    let first = &mut path.segments[0].ident;
    // A name that a macro wrote keeps its hygiene.
    if format!("{:?}", first.span()).starts_with("#0 ") {
        first.set_span(first.span().resolved_at(Span::call_site()));
    }
    path
}

/// The differentiated form of a method or associated function. rustc may quote the name.
pub fn twin(name: &Ident) -> Ident {
    format_ident!("_derivative_of_{}", name.unraw(), span = name.span())
}

/// The methods that an annotated `Deref` and `DerefMut` impl give their type.
pub const TARGET: &str = "__target";
pub const TARGET_MUT: &str = "__target_mut";

/// The entry points that have twins.
pub const NESTED_ENTRY_POINTS: [&str; 10] = [
    "grad",
    "value_and_grad",
    "vjp",
    "jvp",
    "hvp",
    "grad_and_hvp",
    "jacobian",
    "value_and_jacobian",
    "hessian",
    "derivatives",
];

/// Whether `path::name(..)` may be an entry point of a companion, which has a twin.
pub fn is_nested_entry_point(name: &Ident) -> bool {
    NESTED_ENTRY_POINTS
        .iter()
        .any(|entry_point| name == entry_point)
}

/// The method that says how a twin takes its receiver.
pub fn how(name: &Ident) -> Ident {
    format_ident!("_derivative_for_{}", name.unraw(), span = name.span())
}

/// The constant beside the twin of an inherent method.
pub fn has_inherent_twin(name: &Ident) -> Ident {
    format_ident!("__has_twin_{}", name.unraw())
}

/// The twin of a free function, on its companion.
pub fn forward(arity: usize, span: Span) -> Ident {
    format_ident!("__forward{}", arity, span = span)
}

/// A name as a constant generic argument: the same hash as the runtime's `key`.
pub fn key(name: &str) -> Literal {
    let hash = name.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    });
    Literal::u64_unsuffixed(hash | 1 << 63)
}

/// `r#a` and `a` are one field.
pub fn are_same_member(a: &syn::Member, b: &syn::Member) -> bool {
    match (a, b) {
        (syn::Member::Named(a), syn::Member::Named(b)) => a.unraw() == b.unraw(),
        _ => a == b,
    }
}

/// The key of a field: its position, or the hash of its name.
pub fn member_key(member: &syn::Member) -> Literal {
    match member {
        syn::Member::Named(name) => key(&name.unraw().to_string()),
        syn::Member::Unnamed(index) => Literal::u64_unsuffixed(index.index.into()),
    }
}

/// Standard methods whose rules apply to every type that has their trait, so that an inherent
/// method of the same name would be given their derivative. The runtime has a marker of each name.
#[derive(Clone, Copy, Debug)]
pub enum Blanket {
    OfValues,
    OfIterators,
}

impl Blanket {
    pub fn methods(self) -> impl Iterator<Item = &'static str> {
        match self {
            Self::OfValues => "clone clone_from to_owned into try_into",
            Self::OfIterators => {
                "all any by_ref chain cloned collect copied count cycle enumerate filter \
                 filter_map find find_map flat_map flatten fold for_each fuse inspect into_iter \
                 last map map_while max max_by max_by_key min min_by min_by_key next next_back \
                 nth nth_back partition peekable position product reduce rev rfind rposition scan \
                 skip skip_while step_by sum take take_while try_fold try_for_each unzip zip"
            }
        }
        .split_whitespace()
    }

    pub fn of_method(name: &Ident) -> Option<Self> {
        let has = |family: &Self| family.methods().any(|method| name == method);
        [Self::OfValues, Self::OfIterators].into_iter().find(has)
    }

    pub fn marker(self, span: Span) -> TokenStream {
        let (runtime, marker) = (runtime(span), Ident::new(&format!("{self:?}"), span));
        quote_spanned!(span=> #runtime::#marker)
    }
}

/// The line where `span` starts, or zero in a unit test, which runs without the compiler.
pub fn line_of(span: Span) -> usize {
    match proc_macro::is_available() {
        true => span.unwrap().line(),
        false => 0,
    }
}
