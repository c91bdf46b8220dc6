//! Small rewrites of the user's syntax.

use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprGroup, Ident, Path, Type, parse_quote};

/// Replaces each type for which the function has a replacement.
pub struct Substitute<F>(pub F);

impl<F: FnMut(&Type) -> Option<Type>> VisitMut for Substitute<F> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match self.0(ty) {
            Some(replacement) => *ty = replacement,
            None => visit_mut::visit_type_mut(self, ty),
        }
    }

    // A nested item has its own `Self`.
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

/// Replaces `Self::Name` with the type of that name.
pub struct AssociatedTypes<'a>(pub &'a [(Ident, Type)]);

impl AssociatedTypes<'_> {
    /// The type that `path` starts with.
    fn find(&self, path: &Path) -> Option<&Type> {
        let name = path
            .segments
            .get(1)
            .filter(|_| path.segments[0].ident == "Self")?;
        self.0
            .iter()
            .find(|(declared, _)| *declared == name.ident)
            .map(|(_, ty)| ty)
    }
}

impl VisitMut for AssociatedTypes<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        if let Type::Path(written) = ty
            && written.path.segments.len() == 2
            && let Some(found) = self.find(&written.path)
        {
            *ty = found.clone();
        }
        visit_mut::visit_type_mut(self, ty);
    }

    /// As in `Self::Output { x, y }` and `Self::Output::new()`.
    fn visit_path_mut(&mut self, path: &mut Path) {
        if let Some(Type::Path(found)) = self.find(path)
            && found.qself.is_none()
        {
            let rest = path.segments.iter().skip(2).cloned();
            let mut whole = found.path.clone();
            whole.segments.extend(rest);
            *path = whole;
        }
        visit_mut::visit_path_mut(self, path);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

/// Printing drops the invisible group around a `macro_rules!` `$e:expr`, which changes the value.
pub struct Parenthesise;

impl VisitMut for Parenthesise {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(ExprGroup { expr: inner, .. }) = expr
            && !matches!(**inner, Expr::Path(_) | Expr::Lit(_) | Expr::Block(_))
        {
            *expr = parse_quote!((#inner));
        }
    }
}
