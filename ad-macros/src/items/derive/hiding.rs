//! Refuses a private field that hides one of the type's `Deref` target. Where it is out of sight,
//! `value.name` is the target's field, but its shadow would still be this one's.

use syn::{Error, Ident, Item, Result, Visibility};

use super::model::Model;
use crate::declarations::{Namespace, resolved};
use crate::{names, types};

/// How many impls of `Deref` are followed, since they may form a cycle.
const LONGEST_CHAIN: usize = 8;

pub fn check(model: &Model) -> Result<()> {
    let targets = std::iter::successors(target(&model.name), |it| target(&it.ident));
    for target in targets.take(LONGEST_CHAIN) {
        for (member, theirs) in std::iter::zip(target.fields.members(), &target.fields) {
            let mut own = model.fields();
            let Some(own) = own.find(|own| names::are_same_member(&own.member, &member)) else {
                continue;
            };
            // The field of a newtype has another type than the target's, which rustc would notice.
            let is_target = types::name(&own.ty) == Some(&target.ident);
            let is_public = matches!(own.visibility, Visibility::Public(_));
            if !is_target && !is_public && !matches!(theirs.vis, Visibility::Inherited) {
                let message = format!(
                    "where this field is private, its name means the field of `{}`, through \
                     `Deref`; make it `pub`, or rename it",
                    target.ident
                );
                return Err(Error::new_spanned(&own.ty, message));
            }
        }
    }
    Ok(())
}

fn target(name: &Ident) -> Option<syn::ItemStruct> {
    let block = resolved::impls("Deref", name, name).pop()?;
    let syn::Type::Path(target) = types::associated(&block, "Target")? else {
        return None;
    };
    // What was read from the source has no file to be looked up from.
    let mut target = target.path.segments.last()?.ident.clone();
    target.set_span(name.span());
    match resolved::item(Namespace::Types, &target)? {
        Item::Struct(item) => Some(syn::ItemStruct {
            ident: target,
            ..item
        }),
        _ => None,
    }
}
