//! The twin of `add_assign` and its relatives, which takes the shadow of `*self` by value and
//! returns the new one. Its body is lowered as if `*self` were a local variable, so a small struct
//! needs no slot in the arena.

use proc_macro2::Span;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Ident, UnOp, parse_quote};

use super::options::Options;
use super::shadow_type::ShadowType;
use super::signature::Signature;
use crate::types;

/// Rewrites the signature and the body, unless `self` is used where that cannot be followed.
pub fn take_by_value(signature: &mut Signature, body: &mut Block, options: &Options) {
    let Some(receiver) = signature.inputs.first_mut() else {
        return;
    };
    let ShadowType::Mut(target) = &receiver.shape else {
        return;
    };
    let span = Span::mixed_site().located_at(receiver.name.span());
    let mut renamer = Renamer {
        variable: Ident::new("__target", span),
        receiver: receiver.name.clone(),
        is_hidden: false,
    };
    let mut renamed = body.clone();
    renamer.visit_block_mut(&mut renamed);
    if renamer.is_hidden || options.has_custom_rule() || options.checkpoint.is_some() {
        return;
    }
    *body = renamed;
    signature.result = ShadowType::clone(target);
    receiver.shape = signature.result.clone();
    signature.target = Some(renamer.variable);
}

struct Renamer {
    variable: Ident,
    receiver: Ident,
    /// Whether the reference itself is used, or a macro or a closure names it.
    is_hidden: bool,
}

impl Renamer {
    fn is_receiver(&self, expr: &Expr) -> bool {
        matches!(expr, Expr::Path(path) if path.path.is_ident(&self.receiver))
    }
}

impl VisitMut for Renamer {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let variable = &self.variable;
        match expr {
            Expr::Unary(unary)
                if matches!(unary.op, UnOp::Deref(_)) && self.is_receiver(&unary.expr) =>
            {
                *expr = parse_quote!(#variable);
            }
            Expr::Field(field) if self.is_receiver(&field.base) => {
                *field.base = parse_quote!(#variable)
            }
            Expr::Index(index) if self.is_receiver(&index.expr) => {
                *index.expr = parse_quote!(#variable);
                self.visit_expr_mut(&mut index.index);
            }
            Expr::Closure(closure) => self.is_hidden |= types::mentions(closure, &self.receiver),
            _ if self.is_receiver(expr) => self.is_hidden = true,
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        self.is_hidden |= types::mentions(&call.tokens, &self.receiver);
    }

    fn visit_item_mut(&mut self, item: &mut syn::Item) {
        self.is_hidden |= matches!(item, syn::Item::Macro(_));
    }
}
