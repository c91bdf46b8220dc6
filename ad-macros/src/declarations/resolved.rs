//! Declarations that a name all but surely means, from which lowering takes types.
//!
//! A wrong find here would refuse a program that compiles without it. So unlike
//! [`find`](super::find), this gives up on a name that is declared twice, or may be imported from
//! another crate.

use proc_macro2::Span;
use quote::ToTokens;
use syn::{FnArg, Ident, Item, ItemFn, ItemImpl, Pat, Signature};

use super::index::{Declaration, Index, is_glob, words};
use super::{Namespace, file_of, find, in_crate};

/// A type, a constant or a free function. It has `#[differentiate]` if it has that or the derive.
pub fn item(namespace: Namespace, name: &Ident) -> Option<Item> {
    free(namespace, name)?.parse()
}

/// Whether no attribute of the type `name` can be our derive under another name.
pub fn has_only_known_derives(name: &Ident) -> bool {
    const KNOWN: &str = "derive Clone Copy Debug Default PartialEq Eq PartialOrd Ord Hash serde \
                         Serialize Deserialize allow dead_code non_exhaustive pub crate super";
    free(Namespace::Types, name).is_some_and(|found| {
        let mut written = found.words_of_attributes().filter(|word| !word.is_empty());
        written.all(|word| KNOWN.split(' ').any(|known| known == word))
    })
}

/// For each parameter of the free function `name`, whether its attribute makes that a constant.
pub fn constant_parameters(name: &Ident) -> Option<Vec<bool>> {
    let found = free(Namespace::Functions, name).filter(|found| found.is_annotated)?;
    let Item::Fn(function) = found.parse()? else {
        return None;
    };
    let is_constant = |input: &FnArg| match input {
        FnArg::Typed(typed) if let Pat::Ident(it) = &*typed.pat => found.leaves_out(&it.ident),
        // A pattern has no name to be listed by.
        _ => found.has_wrt(),
    };
    Some(function.sig.inputs.iter().map(is_constant).collect())
}

fn free(namespace: Namespace, name: &Ident) -> Option<Declaration> {
    let is_free = |found: &Declaration| found.owner.is_none();
    let file = file_of(name)?;
    let index = Index::of(&file, &file);
    let mut near = index.named(namespace, name);
    near.retain(is_free);

    let mut imports = index.imports_of(name);
    if imports.is_empty() {
        imports = index.imports().filter(|it| is_glob(it)).collect();
        // One inside a module or a function may be out of sight, and then hides no glob's.
        if imports.is_empty() || near.iter().any(|found| !found.is_nested) {
            return only(near);
        }
    }
    let is_own =
        |import: &&str| index.is_relative(import) && !import.contains(&format!("as {name}"));
    if !imports.iter().all(is_own) {
        return None;
    }
    let mut all = in_crate(namespace, name);
    all.retain(is_free);
    only(all)
}

/// The float whose `consts` the file of `name` imports that from, if nothing else may give the name.
pub fn imported_float(name: &Ident) -> Option<&'static str> {
    let file = file_of(name)?;
    let index = Index::of(&file, &file);
    let imports = index.imports_of(name);
    let gives_all = |float: &&str| {
        let start = format!("std::{float}::consts::");
        imports.iter().all(|import| import.starts_with(&start))
    };
    let is_only_imported =
        !imports.is_empty() && index.named(Namespace::Constants, name).is_empty();
    ["f64", "f32"]
        .into_iter()
        .filter(|_| is_only_imported)
        .find(gives_all)
}

/// The method or associated function `name` of the struct `owner`, and whether it has a twin.
pub fn function(owner: &Ident, name: &Ident) -> Option<(Signature, bool)> {
    let mut found = beside(owner, Namespace::Functions, name);
    found.retain(|it| it.owner.as_ref().is_some_and(|it| owner == it));
    // Its arguments choose among the impls of a generic trait, of which some may be out of sight.
    let has_one_impl = |of: &String| {
        let declared = syn::parse_str::<Ident>(of).ok().and_then(|mut of| {
            of.set_span(owner.span());
            find(Namespace::Traits, &of)
        });
        matches!(declared, Some(Item::Trait(declared)) if declared.generics.params.is_empty())
    };
    let found = only(found).filter(|found| found.of_trait.as_ref().is_none_or(has_one_impl))?;
    match found.parse()? {
        Item::Fn(function) => Some((function.sig, found.is_annotated)),
        _ => None,
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Callee {
    Free(Ident),
    /// A struct, and its inherent method.
    Method(Ident, Ident),
    /// A struct, and a trait with one method that it implements once.
    OfTrait(Ident, &'static str),
}

impl Callee {
    pub fn owner(&self) -> Option<&Ident> {
        match self {
            Self::Free(_) => None,
            Self::Method(owner, _) | Self::OfTrait(owner, _) => Some(owner),
        }
    }
}

/// The function `callee`, if it stands in the same module as `call` and no attribute changes what
/// it or its derivative does. It has `#[differentiate]` if it has a twin.
pub fn in_same_module(callee: &Callee, call: Span) -> Option<ItemFn> {
    const HARMLESS: &str =
        "ad_runtime differentiate wrt self inline always must_use pub crate super";
    let here = Ident::new("here", call);
    let file = file_of(&here)?;
    let index = Index::of(&file, &file);
    let mut found = match callee {
        Callee::Free(name) => Vec::from_iter(free(Namespace::Functions, name)),
        Callee::Method(_, name) => index.named(Namespace::Functions, name),
        Callee::OfTrait(_, name) => {
            let method = if *name == "Index" {
                "index"
            } else {
                "index_mut"
            };
            index.named(Namespace::Functions, &Ident::new(method, call))
        }
    };
    found.retain(|it| it.owner == callee.owner().map(Ident::to_string));
    let (found, caller) = (only(found)?, index.last_before(call.unwrap().line())?);
    let of_trait = match callee {
        Callee::OfTrait(_, name) => Some(*name),
        _ => None,
    };
    let Item::Fn(function) = found.parse()? else {
        return None;
    };
    let is_harmless = |word: &str| {
        let is_parameter =
            || words(&function.sig.inputs.to_token_stream().to_string()).any(|it| it == word);
        HARMLESS.split(' ').any(|known| known == word) || found.has_wrt() && is_parameter()
    };
    let is_plain = found
        .words_of_attributes()
        .all(|word| word.is_empty() || is_harmless(word));
    (is_plain && found.is_beside(caller) && found.of_trait.as_deref() == of_trait)
        .then_some(function)
}

/// The impls of the trait `implemented` for `ty`, which stand beside the struct `owner`.
pub fn impls(implemented: &str, ty: &Ident, owner: &Ident) -> Vec<ItemImpl> {
    let found = beside(owner, Namespace::Impls, ty).into_iter();
    let found = found.filter(|it| it.implemented() == Some(implemented));
    let blocks = found.filter_map(|it| match it.parse()? {
        Item::Impl(block) => Some(block),
        _ => None,
    });
    blocks.collect()
}

/// What is called `name` in the file of `owner` if that declares it, and otherwise in the crate.
fn beside(owner: &Ident, namespace: Namespace, name: &Ident) -> Vec<Declaration> {
    let Some(index) = file_of(owner).map(|file| Index::of(&file, &file)) else {
        return Vec::new();
    };
    match index.named(Namespace::Types, owner).is_empty() {
        true => in_crate(namespace, &Ident::new(&name.to_string(), owner.span())),
        false => index.named(namespace, name),
    }
}

fn only(all: Vec<Declaration>) -> Option<Declaration> {
    let [only] = all.try_into().ok()?;
    Some(only)
}
