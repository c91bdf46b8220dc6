//! Pairs of methods of one name, of which Rust may call one where lookup finds the other's twin.
//!
//! Rust tries each type that the receiver dereferences to: by value, then `&`, then `&mut`. A plain
//! method has no twin to stand in that line, and asking how a twin takes its receiver sees only the
//! types. So the crate's source is searched. For an annotated inherent method, rustc finds the
//! rivals that this misses, with a poorer message.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use quote::ToTokens;
use syn::{Ident, ItemImpl, Type};

use super::index::{Declaration, Index, words};
use super::{Namespace, crate_of, file_of};
use crate::names::Blanket;
use crate::types;

pub type Memo = RefCell<HashMap<String, Rc<[Rivalry]>>>;

/// How many impls of `Deref` are followed, since they may form a cycle.
const LONGEST_CHAIN: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Receiver {
    Value,
    Shared,
    Unique,
    /// `self: Box<Self>` and the like.
    Typed,
    Absent,
}

#[derive(Clone)]
pub struct Method {
    /// The outermost name in the type of its block, or `None` if that is a generic parameter.
    pub owner: Option<String>,
    /// That whole type.
    ty: String,
    pub of_trait: Option<String>,
    pub receiver: Receiver,
    /// Whether its file declares its owner.
    is_at_home: bool,
    /// The method's own, or for a trait's, that of the impl.
    declaration: Declaration,
}

#[derive(Clone)]
pub struct Rivalry {
    pub annotated: Method,
    pub rival: Method,
    /// If so, the twins are looked up as the methods are, as long as nothing is asked first.
    pub rival_has_twin: bool,
}

/// The rivalries among the methods called `name`, less those whose rival is out of scope there.
pub fn of(name: &Ident) -> Vec<Rivalry> {
    let (Some(index), Some(file)) = (crate_of(name), file_of(name)) else {
        return Vec::new();
    };
    let all = Rc::clone(
        (index.rivalries.borrow_mut().entry(name.to_string())).or_insert_with(|| {
            Search {
                index: &index,
                name,
            }
            .rivalries()
            .into()
        }),
    );
    if all.is_empty() {
        return Vec::new();
    }
    let near = Index::of(&file, &file);
    let is_in_scope = |of: &String| {
        let of = Ident::new(of, name.span());
        if is_own_trait(&near, &of) {
            let declares_it = |block: &str| words(block).take(2).eq(["trait", &of.to_string()]);
            let methods = near.named(Namespace::Functions, name);
            return methods
                .iter()
                .filter_map(Declaration::block)
                .any(declares_it);
        }
        let by_glob = match is_own_trait(&index, &of) {
            true => near.globs().any(|glob| index.is_relative(glob)),
            // It may be in the prelude.
            false => !is_operator(&of.to_string(), name) || near.globs().next().is_some(),
        };
        by_glob || !near.imports_of(&of).is_empty()
    };
    // A file that declares a type of the name means its own.
    let is_in_sight = |method: &Method| {
        near.is_of_file_with(&method.declaration)
            || !(method.is_at_home && method.homes(&near).next().is_some())
                && (method.of_trait.is_none()
                    || !method.declaration.is_restated()
                    || near.globs().next().is_some())
    };
    let applies = |it: &&Rivalry| {
        is_in_sight(&it.annotated)
            && is_in_sight(&it.rival)
            && it.rival.of_trait.as_ref().is_none_or(is_in_scope)
    };
    all.iter().filter(applies).cloned().collect()
}

/// Whether the crate's source has any function called `name`.
pub fn is_declared(name: &Ident) -> bool {
    crate_of(name).is_some_and(|index| !index.named(Namespace::Functions, name).is_empty())
}

impl Method {
    /// The declarations of its owner's name.
    fn homes(&self, index: &Index) -> impl Iterator<Item = Declaration> {
        let owner = self.owner.as_ref().and_then(|it| syn::parse_str(it).ok());
        (owner
            .map(|it| index.named(Namespace::Types, &it))
            .into_iter())
        .flatten()
    }
}

fn is_own_trait(index: &Index, name: &Ident) -> bool {
    !index.named(Namespace::Traits, name).is_empty()
}

fn is_operator(of: &str, method: &Ident) -> bool {
    ["Add", "Sub", "Mul", "Div", "Rem", "Neg"].contains(&of.trim_end_matches("Assign"))
        && *method == of.replace("Assign", "_assign").to_lowercase()
}

struct Search<'a> {
    index: &'a Index,
    name: &'a Ident,
}

impl Search<'_> {
    fn rivalries(&self) -> Vec<Rivalry> {
        let (methods, mut found) = (self.methods(), Vec::new());
        let annotated = methods.iter().filter(|it| it.declaration.is_annotated);
        for annotated in annotated.filter(|it| !self.is_operator(it)) {
            for rival in &methods {
                let rival_has_twin = rival.declaration.is_annotated
                    && (rival.of_trait.is_none() || self.is_of_own_trait(rival));
                if self.may_come_first(rival, rival_has_twin, annotated) {
                    let (annotated, rival) = (annotated.clone(), rival.clone());
                    found.push(Rivalry {
                        annotated,
                        rival,
                        rival_has_twin,
                    });
                }
            }
        }
        found
    }

    fn may_come_first(&self, rival: &Method, has_twin: bool, annotated: &Method) -> bool {
        let are_apart = rival.is_at_home
            && annotated.is_at_home
            && rival.owner == annotated.owner
            && !rival.declaration.shares_file_with(&annotated.declaration);
        if are_apart {
            return false;
        }
        let is_same_type = rival.owner == annotated.owner && !rival.ty.starts_with('&');
        let is_restated = annotated.of_trait.is_some() && annotated.declaration.is_restated();
        match (&rival.of_trait, &annotated.of_trait) {
            (Some(own), Some(other)) if own == other => {
                is_restated && is_same_type && !has_twin && self.traits_named(own) > 1
            }
            (Some(_), _) if is_same_type || annotated.owner.is_none() => {
                rival.receiver != annotated.receiver || is_restated && !has_twin
            }
            (Some(_), _) => rival.owner.is_none() || self.wraps(rival, annotated),
            (None, _) if has_twin => false,
            // The impl of a trait looks for such a method itself, if that is in its sight.
            (None, Some(_)) if is_same_type && self.is_of_own_trait(annotated) && !is_restated => {
                let hiding = &rival.declaration;
                !hiding.is_visible_in_crate() && !hiding.is_beside(&annotated.declaration)
            }
            (None, Some(_)) if is_same_type => Blanket::of_method(self.name).is_none(),
            (None, _) => !is_same_type && self.leads_to(rival, annotated),
        }
    }

    /// Whether a receiver may have the type of `outer` on its way to that of `inner`.
    fn wraps(&self, outer: &Method, inner: &Method) -> bool {
        let is_sequence = outer.owner.as_deref() == Some("Vec") || outer.ty.contains(';');
        let is_pointer = outer.ty.starts_with('&')
            || matches!(
                outer.owner.as_deref(),
                Some("Box" | "Rc" | "Arc" | "Cow" | "Pin")
            );
        let names_it = |word| {
            [&inner.owner, &inner.of_trait]
                .iter()
                .any(|it| it.as_deref() == Some(word))
        };
        is_pointer && words(&outer.ty).any(names_it)
            || is_sequence && inner.ty.starts_with('[')
            || self.leads_to(outer, inner)
    }

    /// Whether the crate's impls of `Deref` do so.
    fn leads_to(&self, outer: &Method, inner: &Method) -> bool {
        let target = |ty: &String| {
            let impls = self
                .index
                .named(Namespace::Impls, &syn::parse_str(ty).ok()?);
            let deref = impls.iter().find(|it| it.implemented() == Some("Deref"))?;
            let target = deref
                .text()
                .split_once("type Target =")?
                .1
                .split_once(';')?
                .0;
            owner(&syn::parse_str(target).ok()?)
        };
        let chain = std::iter::successors(outer.owner.clone(), target);
        (chain.skip(1).take(LONGEST_CHAIN)).any(|ty| Some(ty) == inner.owner)
    }

    fn is_of_own_trait(&self, method: &Method) -> bool {
        (method.of_trait.as_ref()).is_some_and(|of| self.traits_named(of) > 0)
    }

    fn traits_named(&self, name: &str) -> usize {
        syn::parse_str(name).map_or(0, |name| self.index.named(Namespace::Traits, &name).len())
    }

    fn is_operator(&self, method: &Method) -> bool {
        (method.of_trait.as_ref()).is_some_and(|of| is_operator(of, self.name))
    }

    fn methods(&self) -> Vec<Method> {
        let declared = self.index.named(Namespace::Functions, self.name);
        if declared.is_empty() {
            return Vec::new();
        }
        let of_impl = |block: &Declaration, receiver| method(block.text(), receiver, block);
        let impls = |is_it: &dyn Fn(&str) -> bool| {
            Vec::from_iter(
                self.index
                    .impls()
                    .filter(|it| it.implemented().is_some_and(is_it)),
            )
        };
        let operators = impls(&|of| is_operator(of, self.name)).into_iter();
        let takes = match self.name.to_string().ends_with("_assign") {
            true => Receiver::Unique,
            false => Receiver::Value,
        };
        let mut all = Vec::from_iter(operators.filter_map(|block| of_impl(block, takes)));
        for found in &declared {
            let (Some(block), receiver) = (found.block(), receiver(found.text())) else {
                continue;
            };
            // An impl has the methods that its trait provides too.
            match block.strip_prefix("trait ").and_then(|it| words(it).next()) {
                Some(name) => {
                    let blocks = impls(&|of| of == name).into_iter();
                    all.extend(blocks.filter_map(|block| of_impl(block, receiver)));
                }
                None => all.extend(method(block, receiver, found)),
            }
        }
        for method in &mut all {
            let is_at_home =
                (method.homes(self.index)).any(|it| it.shares_file_with(&method.declaration));
            method.is_at_home = is_at_home;
        }
        all
    }
}

/// A method of the `impl` block that `block` starts with.
fn method(block: &str, receiver: Receiver, declaration: &Declaration) -> Option<Method> {
    let block: ItemImpl = syn::parse_str(&format!("{}{{}}", block.split('{').next()?)).ok()?;
    // `self` of a `&P` stands in the same place as `&self` of a `P`.
    let (ty, receiver) = match (types::reference(&block.self_ty), receiver) {
        (Some(to), Receiver::Value) if to.mutability.is_some() => (&*to.elem, Receiver::Unique),
        (Some(to), Receiver::Value) => (&*to.elem, Receiver::Shared),
        _ => (&*block.self_ty, receiver),
    };
    let is_parameter = |name: &String| block.generics.type_params().any(|it| it.ident == name);
    let of_trait = block.trait_.as_ref().and_then(|it| it.0.segments.last());
    Some(Method {
        owner: owner(ty).filter(|name| !is_parameter(name)),
        ty: ty.to_token_stream().to_string(),
        of_trait: of_trait.map(|it| it.ident.to_string()),
        receiver,
        is_at_home: false,
        declaration: declaration.clone(),
    })
}

fn owner(ty: &Type) -> Option<String> {
    match types::bare(ty) {
        Type::Reference(to) => owner(&to.elem),
        Type::Path(path) => Some(path.path.segments.last()?.ident.to_string()),
        Type::TraitObject(object) => words(&object.bounds.to_token_stream().to_string())
            .next()
            .map(str::to_owned),
        other => Some(other.to_token_stream().to_string()),
    }
}

/// That of the function that `text` starts with.
fn receiver(text: &str) -> Receiver {
    let signature = text.split(['{', ';']).next().unwrap_or_default();
    let Some((before, after)) = signature.split_once("self") else {
        return Receiver::Absent;
    };
    match before.rsplit('(').next().unwrap_or_default().trim() {
        _ if !after.trim_start().starts_with([',', ')', ':']) => Receiver::Absent,
        _ if after.starts_with(':') => Receiver::Typed,
        "" | "mut" => Receiver::Value,
        borrow if borrow.ends_with("mut") => Receiver::Unique,
        _ => Receiver::Shared,
    }
}
