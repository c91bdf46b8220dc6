//! Patterns with `|` or `..`, rewritten to forms in which each variable has one way to its value.

use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, Pat};

use crate::declarations::{self, Namespace};
use crate::lower::Lowerer;
use crate::lower::syntax::{self, bare, last_segment};

/// Which `|` of a pattern are taken apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Split {
    Every,
    ThoseThatBind,
}

/// The patterns that together make up `pattern`, in the order in which they are tried.
pub fn alternatives(pattern: &Pat, split: Split) -> Vec<Pat> {
    struct Chooser {
        split: Split,

        choice: usize,
        count: Option<usize>,
    }
    impl VisitMut for Chooser {
        fn visit_pat_mut(&mut self, pattern: &mut Pat) {
            let binds = syntax::bindings(pattern).into_iter().any(syntax::binds);
            match pattern {
                _ if self.count.is_some() => {}
                Pat::Or(or) if binds || self.split == Split::Every => {
                    self.count = Some(or.cases.len());
                    *pattern = or.cases[self.choice].clone();
                }
                _ => visit_mut::visit_pat_mut(self, pattern),
            }
        }
    }
    let choose = |choice| {
        let (mut chosen, mut chooser) = (
            pattern.clone(),
            Chooser {
                split,
                choice,
                count: None,
            },
        );
        chooser.visit_pat_mut(&mut chosen);
        (chosen, chooser.count)
    };
    match choose(0).1 {
        None => vec![pattern.clone()],
        Some(count) => (0..count)
            .flat_map(|choice| alternatives(&choose(choice).0, split))
            .collect(),
    }
}

/// Whether a variable of `pattern` is bound in several places.
pub fn has_alternatives(pattern: &Pat) -> bool {
    alternatives(pattern, Split::ThoseThatBind).len() > 1
}

impl Lowerer<'_> {
    /// `let pattern = value`, as a `let` of the variables from a `match`.
    pub fn let_by_match(&mut self, pattern: &Pat, value: &Expr, otherwise: Option<&Expr>) {
        /// `mut` belongs to the variables of the `let`.
        struct Immutable;

        impl VisitMut for Immutable {
            fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
                binding.mutability = binding.mutability.filter(|_| binding.by_ref.is_some());
                visit_mut::visit_pat_ident_mut(self, binding);
            }
        }

        let span = pattern.span();
        let (mut matched, ty) = match pattern {
            Pat::Type(typed) => (Pat::clone(&typed.pat), Some(&typed.ty)),
            _ => (pattern.clone(), None),
        };
        let first = alternatives(&matched, Split::ThoseThatBind).swap_remove(0);
        let mut bindings = syntax::bindings(&first);
        bindings.retain(|binding| syntax::binds(binding));
        let names = bindings.iter().map(|binding| &binding.ident);
        let declared = bindings.iter().map(|binding| {
            let (mutability, name) = (binding.mutability, &binding.ident);
            let mutability = mutability.filter(|_| binding.by_ref.is_none());
            quote!(#mutability #name)
        });
        Immutable.visit_pat_mut(&mut matched);

        // Only a `let` coerces the value, and keeps alive a temporary that it borrows.
        let borrows = matches!(bare(value), Expr::Reference(_));
        let (mut held, mut value) = (None, value.to_token_stream());
        if ty.is_some() || borrows {
            let (name, ty) = (self.temporary(span), ty.iter());
            held = Some(quote_spanned!(span=> let #name #(: #ty)* = #value;));
            value = name.into_token_stream();
        }
        let otherwise = otherwise.iter();
        self.in_this_block(&quote_spanned! {span=>
            #held
            let (#(#declared,)*) = match (#value) { #matched => (#(#names,)*), #(_ => #otherwise)* };
        });
    }
}

/// Writes `_` for the fields that `..` leaves out before a variable, in the pattern of a tuple
/// struct or a variant of this crate. rustc then checks their number.
pub struct CountFields;

impl VisitMut for CountFields {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        for expr in syntax::terms_mut(expr) {
            visit_mut::visit_expr_mut(self, expr);
        }
    }

    fn visit_pat_tuple_struct_mut(&mut self, pattern: &mut syn::PatTupleStruct) {
        visit_mut::visit_pat_tuple_struct_mut(self, pattern);
        let elements = &pattern.elems;
        if let Some(rest) = elements.iter().position(|it| matches!(it, Pat::Rest(_)))
            && rest + 1 < elements.len()
            && let Some(count) = field_count(&pattern.path)
        {
            let mut elements: Vec<_> = elements.iter().cloned().collect();
            let left_out = (count + 1).saturating_sub(elements.len());
            elements.splice(rest..=rest, vec![syn::parse_quote!(_); left_out]);
            pattern.elems = elements.into_iter().collect();
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

fn field_count(path: &syn::Path) -> Option<usize> {
    let find = |name| declarations::find(Namespace::Types, name);
    match syntax::qualifier(path).and_then(find) {
        Some(Item::Enum(item)) => {
            let mut variants = item.variants.iter();
            Some(
                variants
                    .find(|it| it.ident == *last_segment(path))?
                    .fields
                    .len(),
            )
        }
        _ => match find(last_segment(path))? {
            Item::Struct(item) => Some(item.fields.len()),
            _ => None,
        },
    }
}
