//! An impl of `Deref` or `DerefMut` that gives a field. It is differentiated as a method, which
//! `lower/expr/deref.rs` calls, and as the `Index` or `IndexMut` impl that it may amount to.

use proc_macro2::Span;
use quote::quote;
use syn::{Error, Expr, Ident, ImplItem, ItemImpl, Path, Result, Stmt, Type, parse_quote};

use crate::declarations::resolved;
use crate::names;
use crate::types::{self, Container};

/// The block of that method, and the impl for subscripts if the target is a sequence.
pub fn restate(block: &ItemImpl, path: &Path) -> Result<(ItemImpl, Option<ItemImpl>)> {
    let borrowed = block.items.iter().find_map(|item| match item {
        ImplItem::Fn(function) => match &function.block.stmts[..] {
            [Stmt::Expr(Expr::Reference(reference), None)] => {
                Some((function.sig.receiver()?, reference))
            }
            _ => None,
        },
        _ => None,
    });
    let Some((receiver, reference)) = borrowed else {
        let message = "this impl is followed only if its body borrows a field, as `&self.0` does; \
                       write a method instead";
        return Err(Error::new_spanned(path, message));
    };
    let (field, unique, this) = (&reference.expr, reference.mutability, receiver.self_token);
    let (attributes, (generics, _, bounds)) = (&block.attrs, block.generics.split_for_impl());
    let self_type = &block.self_ty;
    let (target, element) = target_and_element(block);
    let (name, implemented, method) = match unique {
        Some(_) => (names::TARGET_MUT, quote!(IndexMut), quote!(index_mut)),
        None => (names::TARGET, quote!(Index), quote!(index)),
    };
    let name = Ident::new(name, Span::call_site());
    let inherent = parse_quote! {
        #(#attributes)*
        impl #generics #self_type #bounds {
            #[doc(hidden)]
            #[inline]
            pub fn #name(&#unique #this) -> &#unique #target { #reference }
        }
    };
    let subscript = element.map(|element| parse_quote! {
        #(#attributes)*
        impl #generics ::core::ops::#implemented<usize> for #self_type #bounds {
            fn #method(&#unique #this, index: usize) -> &#unique #element {
                assert!(
                    ::core::ptr::eq(&#this[index], &#field[index]),
                    "a subscript of this type reaches another element than this impl gives: put \
                     #[differentiate] on its own `Index` impl, or borrow one field in both \
                     `Deref` and `DerefMut`"
                );
                &#unique #field[index]
            }
        }
    });
    Ok((inherent, subscript))
}

/// A `DerefMut` impl does not spell its target, which is a sequence unless the `Deref` impl is in
/// sight and says otherwise.
fn target_and_element(block: &ItemImpl) -> (Type, Option<Type>) {
    if let Some(target) = types::associated(block, "Target") {
        return (target.clone(), element_of(target).cloned());
    }
    let self_type = &block.self_ty;
    let target: Type = parse_quote!(<#self_type as ::core::ops::Deref>::Target);
    let name = match types::bare(self_type) {
        Type::Path(path) => path.path.segments.last().map(|last| &last.ident),
        _ => None,
    };
    let shared = name.map_or(Vec::new(), |name| resolved::impls("Deref", name, name));
    let mut declared = (shared.iter()).filter_map(|block| types::associated(block, "Target"));
    let element = (declared.all(|target| element_of(target).is_some()))
        .then(|| parse_quote!(<#target as ::core::ops::Index<usize>>::Output));
    (target, element)
}

fn element_of(sequence: &Type) -> Option<&Type> {
    match (Container::of(sequence), types::bare(sequence)) {
        (Some(Container::Vec(element)), _) => Some(element),
        (_, Type::Array(array)) => Some(&array.elem),
        (_, Type::Slice(slice)) => Some(&slice.elem),
        _ => None,
    }
}
