//! The typed variables through which a speculative loop sees the places outside it.
//!
//! A view is ours alone: the user's code goes on naming the place itself. The view of a variable
//! hides it under its own name. That of a field has a name which emission replaces by the field.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::Expr;
use syn::visit_mut::{self, VisitMut};

use super::roles::{Outer, Role, Roles, Usage, path_of};
use crate::ir::{End, Input, Op, Repr, Ty, VariableId, Width};
use crate::lower::Lowerer;
use crate::lower::expr::place::Purpose;
use crate::lower::state::operand::Operand;
use crate::lower::state::variables::{Mutability, Storage};
use crate::lower::syntax::{self, as_name, last_segment, span_of};

#[derive(Default)]
pub struct Views {
    /// The paths that have been given a name.
    aliases: Vec<(Vec<String>, Ident)>,
    /// The variables that the loop assigns: each with its view, and the guard on its shadow.
    assigned: Vec<(VariableId, VariableId, TokenStream)>,
}

impl Views {
    /// `expr`, with each alias in place of its path.
    pub fn rewrite(&self, expr: &Expr) -> Expr {
        struct Renamer<'v>(&'v Views);
        impl VisitMut for Renamer<'_> {
            fn visit_expr_mut(&mut self, expr: &mut Expr) {
                let path = path_of(expr);
                match (self.0.aliases.iter()).find(|alias| Some(&alias.0) == path.as_ref()) {
                    Some((_, name)) => *expr = syn::parse_quote!(#name),
                    None => visit_mut::visit_expr_mut(self, expr),
                }
            }
        }
        let mut expr = expr.clone();
        Renamer(self).visit_expr_mut(&mut expr);
        expr
    }
}

/// The type and the shadow of a float, or of slices of them to any depth.
fn floats(role: &Role) -> Option<(Ty, TokenStream)> {
    match role {
        Role::Open | Role::Float => Some((Ty::Float(Width::Speculative), quote!(__rt::Real<__M>))),
        Role::Sequence(element) => {
            let (ty, shadow) = floats(element)?;
            Some((Ty::Slice(Box::new(ty)), quote!(__rt::Seq<#shadow>)))
        }
        Role::Matrix => floats(&Role::Sequence(Box::new(Role::Float))),
        Role::Other | Role::Tuple(_) => None,
    }
}

/// Whether the macro knows all that it needs to of a type.
fn is_known(ty: &Ty) -> bool {
    match ty.peeled() {
        Ty::Unknown | Ty::Struct(_) | Ty::Scaled | Ty::Shifted => false,
        ty => ty.element().is_none_or(is_known),
    }
}

impl Lowerer<'_> {
    pub(super) fn open_views(&mut self, roles: &Roles) -> Views {
        // All are found before any is declared, since a view may hide the root of another.
        let found: Vec<_> = (roles.outer.iter())
            .filter_map(|outer| Some((outer, self.view(outer, roles)?)))
            .collect();
        let mut views = Views::default();
        for (outer, (view, guard)) in found {
            let (root, span) = (self.root_variable(&outer.place), span_of(&outer.place));
            let name = match as_name(&outer.place).filter(|_| root.is_some()) {
                Some(name) => name.clone(),
                None => {
                    let mut alias = format_ident!("__place_{}", self.temporary(span));
                    alias.set_span(Span::mixed_site().located_at(span));
                    (self.builder.graph.aliases)
                        .push((alias.clone(), outer.place.to_token_stream()));
                    views.aliases.push((outer.path.clone(), alias.clone()));
                    alias
                }
            };
            let rows = (outer.role == Role::Matrix).then(|| {
                let (place, int) = (&view.tokens, (Repr::Constant, Ty::Int));
                self.computed(
                    Op::Plain,
                    int,
                    &quote!(__rt::MaybeSlice(&#place).__rows()),
                    span,
                )
            });
            if let (Usage::Assigned, Some(root)) = (outer.usage, root) {
                let id = self.declare(&name, Mutability::Mutable, view);
                views.assigned.push((root, id, guard));
            } else {
                let id = self.declare(&name, Mutability::Immutable, view);
                self.speculation.rows.extend(rows.map(|rows| (id, rows)));
            }
        }
        views
    }

    /// Hands what the loop has assigned back to the variables themselves.
    pub(super) fn close_views(&mut self, views: Views) {
        for (variable, view, guard) in views.assigned {
            let name = self.variables[view].name.clone();
            let value = self.read_variable(view, &name, &Ty::Unknown);
            let input = self.input(&value);
            let shadow = self.recast(quote!(write_as), input, guard, Ty::Unknown, name.span());
            self.store(self.variables[variable].storage, shadow, name.span());
        }
    }

    /// Whether the loop also reaches `outer` by a longer or a shorter path, in a way that may
    /// change it, or declares another variable of its root's name.
    fn is_entangled(&self, outer: &Outer, roles: &Roles) -> bool {
        let overlaps = |other: &Outer| {
            other.path != outer.path
                && std::iter::zip(&other.path, &outer.path).all(|(a, b)| a == b)
        };
        let root = self
            .root_variable(&outer.place)
            .map(|id| &self.variables[id]);
        let is_written =
            |other: &Outer| other.path[0] == outer.path[0] && other.usage != Usage::Read;
        // A constant may hide a `DerefMut`, which borrows all its fields.
        let is_locked = root.is_some_and(|root| !root.active) && roles.outer.iter().any(is_written);
        is_locked
            || (root.is_some_and(|root| root.is_writable()) && roles.outer.iter().any(overlaps))
            || (outer.path.len() > 1 && roles.declared.contains(&outer.path[0]))
    }

    /// Whether lowering would do better with a view of `outer` than with the place itself.
    fn gains_by_view(&mut self, outer: &Outer) -> bool {
        let place = self.keep(outer.place.clone());
        let is_known = is_known(&self.type_of(&place));
        let Some(variable) = self.root_variable(&place).map(|id| &self.variables[id]) else {
            let is_constant = matches!(&*place, Expr::Path(path)
                if syntax::is_constant_name(last_segment(&path.path)));
            return is_constant && !is_known && outer.usage == Usage::Read;
        };
        // A float that a call has given, or that a closure captures, has a shadow and no number.
        let is_shadow = match variable.storage {
            Storage::Fixed(value) | Storage::Assigned(value) => {
                self.builder.graph.values[value].repr == Repr::Shadow
            }
            storage => matches!(storage, Storage::Slot(_)),
        };
        let is_hidden_float = variable.active && variable.ty.is_float() && is_shadow;
        (!is_known || is_hidden_float) && !variable.is_deferred
    }

    /// The value of the view, and the guard on its shadow.
    fn view(&mut self, outer: &Outer, roles: &Roles) -> Option<(Operand, TokenStream)> {
        if !self.gains_by_view(outer) || self.is_entangled(outer, roles) {
            return None;
        }
        let is_active = self.mentions_active(&outer.place);
        let (ty, shadow) = match floats(&outer.role) {
            Some(_) if outer.role == Role::Open && !is_active => return None,
            Some(floats) => floats,
            None if is_active && outer.usage == Usage::Read => (Ty::Unknown, quote!(__rt::Inert)),
            None => return None,
        };
        let is_sequence = ty.element().is_some();
        let is_flat = ty.element().is_some_and(Ty::is_float);
        let (verb, end, ty) = match outer.usage {
            Usage::Read if is_sequence => ("read", End::Receiver, ty.shared()),
            Usage::Read => ("read", End::Receiver, ty),
            Usage::Changed if is_sequence => ("borrow", End::Receiver, ty.unique()),
            Usage::Assigned if !is_sequence && outer.path.len() == 1 => ("read", End::Read, ty),
            Usage::Assigned | Usage::Changed => return None,
        };
        let expr = self.keep(outer.place.clone());
        let place = self.place(&expr, Purpose::Read);
        let mut view = Operand::constant(place.tokens.clone(), ty.clone(), place.span);
        view.lasting = place.lasting;
        let Some(own) = self.access(&place, end) else {
            return Some((view, TokenStream::new()));
        };
        let (guard, tokens) = (self.guard(place.span), &place.tokens);
        let function = if is_flat {
            let method = format_ident!("__{verb}_floats");
            quote!(MaybeSlice(&#tokens).#method::<__M, _>)
        } else {
            let function = format_ident!("{verb}_as");
            quote!(#function::<#shadow, _>)
        };
        let recast = self.recast(function, Input::Value(own), guard.clone(), ty, place.span);
        if view.ty != Ty::Unknown {
            (view.value, view.surely_active) = (recast.value(), true);
        }
        Some((view, guard))
    }

    fn recast(
        &mut self,
        function: TokenStream,
        input: Input,
        guard: TokenStream,
        ty: Ty,
        span: Span,
    ) -> Input {
        let (op, nothing) = (Op::Recast(function, input), TokenStream::new());
        Input::Value((self.builder).define(op, (Repr::Shadow, ty), nothing, guard, span))
    }
}
