//! An impl of `Deref` or `DerefMut` that gives a field. It is differentiated as the `Index` or
//! `IndexMut` impl that it amounts to.

use crate::types::{self, Container};
use quote::quote;
use syn::{Error, Expr, ImplItem, ItemImpl, Path, Result, Stmt, Type, parse_quote};

pub fn as_index(block: &ItemImpl, path: &Path) -> Result<ItemImpl> {
    let borrowed = block.items.iter().find_map(|item| match item {
        ImplItem::Fn(function) => match &function.block.stmts[..] {
            [Stmt::Expr(Expr::Reference(reference), None)] => {
                Some((function.sig.receiver()?, reference))
            }
            _ => None,
        },
        _ => None,
    });
    let self_type = &block.self_ty;
    let target = block.items.iter().find_map(|item| match item {
        ImplItem::Type(target) => Some(&target.ty),
        _ => None,
    });
    let inherited = parse_quote!(
        <<#self_type as ::core::ops::Deref>::Target as ::core::ops::Index<usize>>::Output
    );
    let element = target.map_or(Some(&inherited), element_of);
    let (Some((receiver, reference)), Some(element)) = (borrowed, element) else {
        let message = "this impl is followed only to a field that is an array, a slice or a `Vec`; \
                       name the field, or write a method";
        return Err(Error::new_spanned(path, message));
    };
    let (field, unique, this) = (&reference.expr, reference.mutability, receiver.self_token);
    let (implemented, method) = match unique {
        Some(_) => (quote!(IndexMut), quote!(index_mut)),
        None => (quote!(Index), quote!(index)),
    };
    let (attributes, (generics, _, bounds)) = (&block.attrs, block.generics.split_for_impl());
    Ok(parse_quote! {
        #(#attributes)*
        impl #generics ::core::ops::#implemented<usize> for #self_type #bounds {
            fn #method(&#unique #this, index: usize) -> &#unique #element {
                assert!(
                    ::core::ptr::eq(&#this[index], &#field[index]),
                    "this type has an `Index` impl of its own: put #[differentiate] on that, and \
                     not on its `Deref`"
                );
                &#unique #field[index]
            }
        }
    })
}

fn element_of(sequence: &Type) -> Option<&Type> {
    match (Container::of(sequence), types::bare(sequence)) {
        (Some(Container::Vec(element)), _) => Some(element),
        (_, Type::Array(array)) => Some(&array.elem),
        (_, Type::Slice(slice)) => Some(&slice.elem),
        _ => None,
    }
}
