//! Declarations that a name all but surely means, from which lowering takes types.
//!
//! A wrong find here would refuse a program that compiles without it. So unlike
//! [`find`](super::find), this gives up on a name that is declared twice, or may be imported from
//! another crate.

use syn::{FnArg, Ident, Item, ItemImpl, Pat, Signature};

use super::index::{Declaration, Index, is_glob};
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
