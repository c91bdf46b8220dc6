//! Tells the runtime which constant arrays last, so that it copies no view of them.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::{Expr, Ident};

use super::Lowerer;
use super::syntax::{as_name, bare, terms};
use crate::ir::{Op, Ty, ValueId};

/// The paths of fields from one name that a body has, by their text.
struct Paths<'a>(&'a Ident, BTreeMap<String, &'a Expr>);

impl<'a> Visit<'a> for Paths<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        for expr in terms(expr) {
            let mut root = expr;
            while let Expr::Field(field) = bare(root) {
                root = &field.base;
            }
            if as_name(root) == Some(self.0) {
                self.1.insert(expr.to_token_stream().to_string(), expr);
            } else {
                visit::visit_expr(self, expr);
            }
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

impl Lowerer<'_> {
    /// Offers the constant parameter `name`, and those fields of it that the body uses, where they
    /// may be arrays.
    pub(super) fn lend_arrays(&mut self, name: &Ident, ty: &Ty, shadow: ValueId) {
        let mut paths = Paths(name, BTreeMap::new());
        paths.visit_block(self.source.body);
        for path in paths.1.into_values() {
            let lender = match bare(path) {
                Expr::Field(_) if !matches!(ty, Ty::Shared(_)) => continue,
                Expr::Field(_) => quote!(&#path),
                _ => quote!(#name),
            };
            if self
                .shared_part(path, ty)
                .is_some_and(|ty| *ty.peeled() == Ty::Unknown)
            {
                let lend = Op::Lend(lender, shadow);
                self.builder.effect(lend, TokenStream::new(), name.span());
            }
        }
    }

    /// The type of `path`, if each of its steps is a declared field.
    fn shared_part(&self, path: &Expr, root: &Ty) -> Option<Ty> {
        let Expr::Field(field) = bare(path) else {
            return Some(root.clone());
        };
        let base = self.shared_part(&field.base, root)?;
        let Ty::Struct(record) = base.peeled() else {
            return None;
        };
        let is_configured = |it: &syn::Field| it.attrs.iter().any(|it| it.path().is_ident("cfg"));
        record
            .field(&field.member)
            .filter(|it| !is_configured(it))?;
        Some(self.declared_field(&base, &field.member))
    }
}
