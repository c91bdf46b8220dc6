//! Spells out an alias of a boxed closure, whose shadow is made from the closure's signature.

use syn::visit_mut::VisitMut;
use syn::{GenericArgument, Item, PathArguments, Type, parse_quote};

use super::lifetimes;
use super::substitute::Substitute;
use crate::declarations;
use crate::types::{self, Container};

pub fn spelling_out() -> impl VisitMut {
    Substitute(boxed_closure)
}

fn boxed_closure(ty: &Type) -> Option<Type> {
    let Type::Path(path) = ty else { return None };
    let used = path.path.segments.last()?;
    let (Item::Type(alias), is_near) = declarations::alias_of_closure(&used.ident)? else {
        return None;
    };
    let Container::Box(Type::TraitObject(_)) = Container::of(&alias.ty)? else {
        return None;
    };
    // The names in another file may mean nothing here.
    let is_named = |ty: &Type| {
        matches!(ty, Type::Path(_)) && !types::is_primitive(ty) && Container::of(ty).is_none()
    };
    if !is_near && types::contains(&alias.ty, is_named) {
        return None;
    }

    let given = match &used.arguments {
        PathArguments::AngleBracketed(given) => Vec::from_iter(&given.args),
        _ => Vec::new(),
    };
    let arguments = given.iter().filter_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    });
    let arguments: Vec<_> = alias.generics.type_params().zip(arguments).collect();
    if arguments.len() + alias.generics.lifetimes().count() < alias.generics.params.len() {
        return None;
    }
    let mut whole = Type::clone(&alias.ty);
    lifetimes::rename(&mut whole, |lifetime| {
        let mut declared = alias.generics.lifetimes();
        let position = declared.position(|it| it.lifetime.ident == lifetime.ident);
        match position.map(|position| given.get(position)) {
            Some(Some(GenericArgument::Lifetime(given))) => given.clone(),
            Some(_) => parse_quote!('_),
            None => lifetime.clone(),
        }
    });
    Substitute(|ty: &Type| {
        let found = arguments
            .iter()
            .find(|it| types::name(ty) == Some(&it.0.ident));
        found.map(|it| it.1.clone())
    })
    .visit_type_mut(&mut whole);
    Some(whole)
}
