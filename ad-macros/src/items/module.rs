//! An inline module: each item that can be differentiated gets the attribute, unless it has its
//! own.

use proc_macro2::Span;
use syn::{
    Attribute, Error, Ident, Item, ItemMod, Meta, MetaList, Path, Result, UseTree, parse_quote,
};

use super::options::{self, Options};
use super::signature;
use super::standard::Standard;
use crate::types;

pub fn expand(module: &mut ItemMod, options: &Options) -> Result<()> {
    let Some((_, items)) = &mut module.content else {
        let message =
            "`#[differentiate]` cannot see into a module's file; put it on the items there";
        return Err(Error::new(Span::call_site(), message));
    };
    let without = &options.without;
    let find_nan = options.find_nan.then(|| quote::quote!(find_nan));
    let attribute: Attribute =
        parse_quote!(#[::ad_runtime::differentiate(__without(#(#without),*), #find_nan)]);
    let wanted: Vec<_> = items.iter().map(|item| is_wanted(item, items)).collect();
    let name = Ident::new("differentiate", Span::call_site());
    let imports = |item: &Item| matches!(item, Item::Use(import) if brings(&import.tree, &name));
    let is_imported = items.iter().any(imports);
    for (item, is_wanted) in items.iter_mut().zip(wanted) {
        let attributes = match item {
            Item::Fn(item) => &mut item.attrs,
            Item::Impl(item) => &mut item.attrs,
            Item::Trait(item) => &mut item.attrs,
            Item::Mod(item) => &mut item.attrs,
            _ => continue,
        };
        match attributes.iter_mut().find(|own| options::is_ours(own)) {
            Some(own) if !is_imported && own.path().is_ident(&name) => {
                let (Meta::Path(path) | Meta::List(MetaList { path, .. })) = &mut own.meta else {
                    continue;
                };
                *path = parse_quote!(::ad_runtime::#path);
            }
            None if is_wanted => attributes.insert(0, attribute.clone()),
            _ => {}
        }
    }
    options.check_for_block("module")
}

fn is_wanted(item: &Item, siblings: &[Item]) -> bool {
    match item {
        Item::Fn(function) => {
            let is_its_rule = |item: &Item| {
                matches!(
                    item,
                    Item::Fn(other) if Options::product_rules(&other.attrs).any(
                        |rule| rule.is_ident(&function.sig.ident)
                    )
                )
            };
            signature::check_kind(&function.sig).is_ok()
                && !is_test(&function.attrs)
                && !siblings.iter().any(is_its_rule)
        }
        Item::Impl(block) => block
            .trait_
            .as_ref()
            .is_none_or(|(path, _)| is_differentiated(path, siblings)),
        Item::Mod(module) => module.content.is_some() && !is_test(&module.attrs),
        _ => true,
    }
}

fn is_test(attributes: &[Attribute]) -> bool {
    let (test, not) = (
        Ident::new("test", Span::call_site()),
        Ident::new("not", Span::call_site()),
    );
    attributes.iter().any(|attribute| {
        let is_condition = attribute.path().is_ident("cfg") && !types::mentions(attribute, &not);
        attribute.path().is_ident("test") || is_condition && types::mentions(attribute, &test)
    })
}

/// Whether `path` is an operator, or seems to be a trait of this crate that is not skipped.
fn is_differentiated(path: &Path, siblings: &[Item]) -> bool {
    if let Some(standard) = Standard::of(path) {
        return standard.is_operator();
    }
    let first = &path.segments[0].ident;
    let is_local_root = |root: &Ident| {
        types::is_any(root, &["crate", "self", "super"])
            || siblings
                .iter()
                .any(|item| matches!(item, Item::Mod(module) if module.ident == *root))
    };
    let known = siblings.iter().find_map(|item| match item {
        Item::Trait(declaration) if declaration.ident == *first => {
            let own = Options::take(&mut declaration.attrs.clone());
            Some(!own.is_ok_and(|own| own.is_some_and(|own| own.skip)))
        }
        Item::Use(import) if brings(&import.tree, first) => match &import.tree {
            UseTree::Path(root) => {
                Some(import.leading_colon.is_none() && is_local_root(&root.ident))
            }
            _ => Some(false),
        },
        _ => None,
    });
    known.unwrap_or(
        path.leading_colon.is_none() && (path.segments.len() == 1 || is_local_root(first)),
    )
}

fn brings(tree: &UseTree, name: &Ident) -> bool {
    match tree {
        UseTree::Path(path) => brings(&path.tree, name),
        UseTree::Name(leaf) => leaf.ident == *name,
        UseTree::Rename(leaf) => leaf.rename == *name,
        UseTree::Group(group) => group.items.iter().any(|tree| brings(tree, name)),
        UseTree::Glob(_) => false,
    }
}
