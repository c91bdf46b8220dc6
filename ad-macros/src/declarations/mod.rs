//! Finds the declaration of a name in the source of the crate that is being compiled.
//!
//! An attribute is given one item, and so cannot tell that the `Measure` in `T: Measure` extends
//! `Float`. This search goes by spelling, without following imports, so what it finds only
//! proposes. Each use of it ends in a bound or a path that rustc checks, or in a comparison at run
//! time: a wrong find, or none, costs an error and never a derivative. The exceptions are the
//! searches for a name with two meanings, as in [`rivals`], which no check could replace.

mod index;
mod lines;
pub mod resolved;
pub mod rivals;

use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use syn::{Ident, Item, TraitItem};

use index::{Declaration, Index, is_build_output, words};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Namespace {
    Traits,
    /// Structs, enums and aliases.
    Types,
    Constants,
    /// Methods too, except those of operators.
    Functions,
    /// Impls of traits, by the name of their type.
    Impls,
    Macros,
}

/// The declaration that is nearest to `name` in its file, or else the only one in the crate.
pub fn find(namespace: Namespace, name: &Ident) -> Option<Item> {
    nearest(namespace, name)?.parse()
}

fn nearest(namespace: Namespace, name: &Ident) -> Option<Declaration> {
    let (file, line) = (file_of(name)?, name.span().unwrap().line());
    let near = Index::of(&file, &file).named(namespace, name).into_iter();
    near.min_by_key(|found| found.line.abs_diff(line))
        .or_else(|| {
            let [only] = in_crate(namespace, name).try_into().ok()?;
            Some(only)
        })
}

fn in_crate(namespace: Namespace, name: &Ident) -> Vec<Declaration> {
    crate_of(name).map_or_else(Vec::new, |index| index.named(namespace, name))
}

/// Whether each of the crate's methods of this name takes `&self`.
pub fn all_share_self(name: &Ident) -> bool {
    let shares = |found: &Declaration| match found.parse() {
        Some(Item::Fn(it)) => it.sig.receiver().is_none() || crate::types::shares_self(&it.sig),
        _ => false,
    };
    in_crate(Namespace::Functions, name).iter().all(shares)
}

/// Whether the crate in which `name` is written imports anything of nalgebra or ndarray.
pub fn imports_matrices(name: &Ident) -> bool {
    let is_of_matrices = |import: &str| words(import).any(|it| it == "nalgebra" || it == "ndarray");
    crate_of(name).is_some_and(|index| index.imports().any(is_of_matrices))
}

fn crate_of(name: &Ident) -> Option<Rc<Index>> {
    let file = file_of(name)?;
    Some(Index::of(source_folder(&file).unwrap_or(&file), &file))
}

/// Whether the crate imports an enum's variant under `name`, as `use Shape::Disc as name` does.
pub fn is_renamed_variant(name: &Ident) -> bool {
    let renaming = format!(" as {name}");
    let renames = |import: &str| {
        let Some((before, after)) = import.split_once(&renaming) else {
            return false;
        };
        let mut qualifiers = before
            .rsplit("::")
            .skip(1)
            .filter_map(|it| words(it).last());
        words(after).next() == Some("") && qualifiers.any(|it| it.starts_with(char::is_uppercase))
    };
    crate_of(name).is_some_and(|index| index.imports().any(renames))
}

fn file_of(name: &Ident) -> Option<PathBuf> {
    let span = proc_macro::is_available().then(|| name.span().unwrap())?;
    fs::canonicalize(span.local_file()?).ok()
}

/// Whether `name` is spelled like a function, or else is one of this crate and no type.
pub fn may_be_function(name: &Ident) -> bool {
    !name.to_string().starts_with(char::is_uppercase)
        || nearest(Namespace::Functions, name).is_some()
            && nearest(Namespace::Types, name).is_none()
}

/// Whether the type `name` derives `Differentiable`.
pub fn is_derived(name: &Ident) -> bool {
    nearest(Namespace::Types, name).is_some_and(|found| found.is_annotated)
}

/// The declaration of `name` if it is an alias that mentions a closure, and whether that is in the
/// same file.
pub fn alias_of_closure(name: &Ident) -> Option<(Item, bool)> {
    let is_named_so = name.to_string().starts_with(char::is_uppercase);
    let found = is_named_so.then(|| nearest(Namespace::Types, name))??;
    let alias = found.is_alias_of_closure().then(|| found.parse())??;
    let file = file_of(name)?;
    let near = Index::of(&file, &file).named(Namespace::Types, name);
    Some((alias, !near.is_empty()))
}

/// Whether `name` is a trait of this crate without the attribute, whichever is meant by it.
pub fn is_plain_trait(name: &Ident) -> bool {
    let all = in_crate(Namespace::Traits, name);
    !all.is_empty()
        && all
            .iter()
            .all(|found| !found.is_annotated && !found.has_attributes)
}

/// Whether `name`, such as `Cell`, is a type of this crate in a file that names no standard cell.
pub fn is_own_cell(name: &Ident) -> bool {
    let text = || fs::read_to_string(file_of(name)?).ok();
    matches!(
        find(Namespace::Types, name),
        Some(Item::Struct(_) | Item::Enum(_))
    ) && text().is_some_and(|text| !text.contains("cell::") && !text.contains("sync::"))
}

/// Whether `method` can only be that of the operator `of`: its file imports the trait, and no
/// other function of this crate has the name.
pub fn is_operator(of: &str, method: &Ident) -> bool {
    let imports = |statement: &str| {
        let listed = statement
            .rsplit_once("use ")
            .and_then(|it| it.1.split_once("ops::"));
        listed.is_some_and(|it| it.1.starts_with('*') || words(it.1).any(|word| word == of))
    };
    let text = || fs::read_to_string(file_of(method)?).ok();
    in_crate(Namespace::Functions, method).is_empty()
        && text().is_some_and(|text| text.split(';').any(imports))
}

/// How a type has an item from an annotated impl of a trait of this crate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OfTrait {
    Method,
    /// It has no `self`, and the trait has parameters.
    GenericFunction,
}

pub fn item_of_trait(of: &Ident, name: &Ident) -> Option<OfTrait> {
    let is_inherent = |found: &Declaration| {
        found.of_trait.is_none() && found.owner.as_ref().is_some_and(|owner| of == owner)
    };
    let impls = in_crate(Namespace::Impls, of).into_iter();
    impls.filter(|found| found.is_annotated).find_map(|found| {
        let mut implemented: Ident = syn::parse_str(found.implemented()?).ok()?;
        implemented.set_span(name.span());
        let Item::Trait(declared) = find(Namespace::Traits, &implemented)? else {
            return None;
        };
        let signature = declared.items.iter().find_map(|item| match item {
            TraitItem::Fn(function) if function.sig.ident == *name => Some(&function.sig),
            _ => None,
        })?;
        if signature.receiver().is_some() {
            return Some(OfTrait::Method);
        }
        let is_hidden = in_crate(Namespace::Functions, name).iter().any(is_inherent);
        (!declared.generics.params.is_empty() && !is_hidden).then_some(OfTrait::GenericFunction)
    })
}

/// The number of parameters of the function `name`, if it stands in an annotated block.
pub fn arity_in_annotated_block(name: &Ident) -> Option<usize> {
    let found = nearest(Namespace::Functions, name).filter(|found| found.is_annotated)?;
    match found.parse()? {
        Item::Fn(function) => Some(function.sig.inputs.len()),
        _ => None,
    }
}

/// The signature of the free function of this crate that `path` seems to name.
pub fn function(path: &syn::Path) -> Option<syn::Signature> {
    let (first, last) = (&path.segments.first()?.ident, &path.segments.last()?.ident);
    let is_local =
        path.segments.len() == 1 || first == "crate" || first == "self" || first == "super";
    match is_local.then(|| find(Namespace::Functions, last))?? {
        Item::Fn(function) if function.sig.receiver().is_none() => Some(function.sig),
        _ => None,
    }
}

/// Whether `path` seems to name an entry point of a function, and not a module's function that has
/// the name of one.
pub fn is_entry_point(path: &syn::Path) -> bool {
    let mut names = path.segments.iter().rev().map(|segment| &segment.ident);
    let (Some(name), Some(owner)) = (names.next(), names.next()) else {
        return false;
    };
    let is_function = |name: &syn::Ident| function(&name.clone().into()).is_some();
    let is_relative = owner == "self" || owner == "super" || owner == "crate";
    crate::names::is_nested_entry_point(name)
        && !is_relative
        && (is_function(owner) || !is_function(name))
}

/// The folder beside a `Cargo.toml` that holds `file`, such as `src`.
fn source_folder(file: &Path) -> Option<&Path> {
    let package = file
        .ancestors()
        .position(|it| it.join("Cargo.toml").is_file())?;
    let folder = file.ancestors().nth(package.checked_sub(1)?)?;
    (!is_build_output(folder)).then_some(folder)
}
