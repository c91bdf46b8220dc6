//! The variables that code may change, for every type that they could have.
//!
//! A variable may change wherever it is assigned, borrowed mutably, named in a macro, called, or
//! the receiver of a method. It may also change wherever it is used by value and may hold a `&mut`,
//! which Rust reborrows unseen. Only its declaration or a known type rules a change out: the name
//! of a method or a macro never does. Hoisting, fusion and the order of evaluation rest on this.

use syn::visit::{self, Visit};
use syn::{Expr, Macro, Pat, UnOp};

use crate::ir::{BlockId, Change, Extent, Ty, VariableId, Within};
use crate::lower::state::operand::Operand;
use crate::lower::state::variables::{Holds, Mutability};
use crate::lower::syntax::{self, as_name, bare, is_compound_assignment, names_in, place_base};
use crate::lower::{Lowerer, vocabulary};

/// What an expression may do to the variables around it.
#[derive(Default)]
pub struct Writes {
    pub variables: Vec<VariableId>,
    /// Every name in a position that could write, since a closure's parameter is no variable yet.
    pub names: Vec<syn::Ident>,
    /// Whether it has a `&mut` or a `ref mut`.
    pub borrows_mutably: bool,
}

struct Finder<'l, 's>(&'l Lowerer<'s>, Writes);

impl Finder<'_, '_> {
    fn name(&mut self, name: &syn::Ident) {
        match self.0.resolve(name) {
            Some(id) if self.0.variables[id].is_writable() => self.1.variables.push(id),
            _ => {}
        }
        self.1.names.push(name.clone());
    }

    /// Visits the subscripts of a place and the temporary that it starts from, or gives its root.
    fn root<'e>(&mut self, mut place: &'e Expr) -> Option<&'e syn::Ident> {
        while let Some(base) = place_base(place) {
            if let Expr::Index(index) = bare(place) {
                self.looked_at(&index.index);
            }
            place = base;
        }
        let name = as_name(place);
        if name.is_none() {
            self.visit_expr(place);
        }
        name
    }

    fn written(&mut self, place: &Expr) {
        if let Some(name) = self.root(place) {
            self.name(name);
        }
    }

    /// A place that is shared, copied or moved, and never reborrowed.
    fn looked_at(&mut self, expr: &Expr) {
        self.root(expr);
    }

    fn used(&mut self, place: &Expr) {
        let may_hold_unique = self.0.declared_type(place).may_hold_unique();
        match self.root(place) {
            Some(name) if may_hold_unique => self.name(name),
            Some(name) => self.1.names.push(name.clone()),
            None => {}
        }
    }

    fn assigned(&mut self, left: &Expr) {
        match bare(left) {
            Expr::Tuple(tuple) => tuple.elems.iter().for_each(|part| self.assigned(part)),
            Expr::Array(array) => array.elems.iter().for_each(|part| self.assigned(part)),
            Expr::Call(call) => call.args.iter().for_each(|part| self.assigned(part)),
            Expr::Struct(record) => {
                (record.fields.iter()).for_each(|field| self.assigned(&field.expr));
            }
            place => self.written(place),
        }
    }

    fn matched<'p>(&mut self, scrutinee: &Expr, patterns: impl IntoIterator<Item = &'p Pat>) {
        if patterns.into_iter().any(syntax::borrows_mutably) {
            self.1.borrows_mutably = true;
            self.written(scrutinee);
        }
    }
}

impl Visit<'_> for Finder<'_, '_> {
    fn visit_expr(&mut self, expr: &Expr) {
        let expr = bare(expr);
        match expr {
            Expr::Binary(binary) => {
                self.looked_at(&binary.right);
                return match is_compound_assignment(binary.op) {
                    true => self.written(&binary.left),
                    false => self.looked_at(&binary.left),
                };
            }
            Expr::MethodCall(call) => {
                call.args
                    .iter()
                    .for_each(|argument| self.visit_expr(argument));
                return match self.0.takes_a_copy(call) {
                    true => self.looked_at(&call.receiver),
                    false => self.written(&call.receiver),
                };
            }
            _ if syntax::is_place(expr) => return self.used(expr),
            Expr::Assign(assign) => {
                self.assigned(&assign.left);
                return self.visit_expr(&assign.right);
            }
            Expr::Reference(syn::ExprReference {
                expr,
                mutability: None,
                ..
            })
            | Expr::Unary(syn::ExprUnary { expr, .. }) => return self.looked_at(expr),
            Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::RawAddr(syn::ExprRawAddr { expr, .. }) => {
                self.1.borrows_mutably = true;
                return self.written(expr);
            }
            Expr::Match(branch) => {
                self.matched(&branch.expr, branch.arms.iter().map(|arm| &arm.pat));
            }
            Expr::Let(binding) => self.matched(&binding.expr, [&*binding.pat]),
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        if let Some(init) = &local.init {
            self.matched(&init.expr, [&local.pat]);
        }
        visit::visit_local(self, local);
    }

    fn visit_macro(&mut self, call: &Macro) {
        self.1.borrows_mutably = true;
        names_in(call.tokens.clone())
            .iter()
            .for_each(|name| self.name(name));
        let named = self.0.scopes.named_in_macros.iter().copied();
        (self.1.variables).extend(named.filter(|&id| self.0.variables[id].is_writable()));
    }

    fn visit_item(&mut self, item: &syn::Item) {
        if let syn::Item::Macro(definition) = item {
            self.visit_macro(&definition.mac);
        }
    }
}

impl Lowerer<'_> {
    pub fn writes(&self, expr: &Expr) -> Writes {
        let mut finder = Finder(self, Writes::default());
        finder.visit_expr(expr);
        finder.1
    }

    /// The variables that evaluating `expr` may change.
    pub fn changed_by(&self, expr: &Expr) -> Vec<VariableId> {
        self.writes(expr).variables
    }

    /// Notes the changes of an expression that runs as it is written.
    pub fn note_changes_by(&mut self, expr: &Expr) {
        for id in self.changed_by(expr) {
            self.note_change(id, Extent::Anything);
        }
    }

    /// The part of its variable that `place` lies in. A field that the struct does not declare is
    /// reached through `Deref`, and so may be any.
    pub fn within(&self, place: &Expr) -> Within {
        let position = |step: &Expr| {
            let Expr::Field(field) = bare(step) else {
                return None;
            };
            let root = self.resolve(as_name(&field.base)?)?;
            let Ty::Struct(record) = self.variables[root].ty.peeled() else {
                return None;
            };
            record
                .item
                .fields
                .members()
                .position(|it| it == field.member)
        };
        let mut steps = std::iter::successors(Some(place), |it| place_base(it));
        steps
            .find_map(position)
            .map_or(Within::Whole, Within::Field)
    }

    /// Notes that `place` is the receiver of a method, is called, or is written.
    pub fn note_lent(&mut self, place: &Expr, extent: Extent) {
        match self.root_variable(place) {
            Some(id) if self.variables[id].is_writable() => {
                self.note_change_within(id, self.within(place), extent)
            }
            Some(id) => self.note_moved(id),
            None => {}
        }
    }

    /// Notes that `expr`, if it is a place, is used by value where Rust may reborrow it.
    pub fn note_used(&mut self, expr: &Expr, value: &Operand) {
        match self.root_variable(expr) {
            Some(_) if value.ty.may_hold_unique() => self.note_lent(expr, Extent::Anything),
            Some(id) if !value.ty.is_primitive() => self.note_moved(id),
            _ => {}
        }
    }

    /// Notes that a variable may have given its memory away, to code that may overwrite it.
    pub fn note_moved(&mut self, id: VariableId) {
        let variable = &self.variables[id];
        if variable.active && !matches!(variable.ty, Ty::Shared(_) | Ty::Float(_)) {
            self.builder.moves.push(id);
        }
    }

    /// A loop that starts at `block` can move a variable from before it, on its way out. `earlier`
    /// counts the moves before the loop.
    pub fn note_moves_at_exit(&mut self, earlier: usize, block: BlockId) {
        let mut moved = self.builder.moves[earlier..].to_vec();
        moved.sort_unstable();
        moved.dedup();
        for variable in moved {
            self.builder.graph.changes.push(Change {
                variable,
                declared: self.variables[variable].block,
                block,
                within: Within::Whole,
                extent: Extent::Element,
            });
        }
    }

    /// What the variables that a `let` has just declared, from `first` on, may hold. A `&mut` has
    /// to come from somewhere, and the borrow checker keeps it from coming out of a shared borrow.
    pub fn note_provenance(&mut self, first: VariableId, pattern: &Pat, writes: &Writes) {
        let lends = |&id: &VariableId| {
            let variable = &self.variables[id];
            variable.access != Mutability::Immutable || variable.holds == Holds::Anything
        };
        if writes.borrows_mutably
            || syntax::borrows_mutably(pattern)
            || writes.variables.iter().any(lends)
        {
            return;
        }
        for id in self.scopes.declared_since(first) {
            self.variables[id].holds = Holds::NoLoan;
        }
    }

    /// Whether the method is a primitive's own, which lookup finds before any that could borrow it.
    pub fn takes_a_copy(&self, call: &syn::ExprMethodCall) -> bool {
        let name = call.method.to_string();
        match self.declared_type(&call.receiver) {
            Ty::Float(_) => {
                vocabulary::float_method_arity(&name).is_some()
                    || vocabulary::is_float_predicate(&name)
            }
            Ty::Int => vocabulary::is_integer_method(&name),
            _ => false,
        }
    }

    /// The type of a place, as far as the declaration of its variable gives it.
    pub fn declared_type(&self, place: &Expr) -> Ty {
        match bare(place) {
            Expr::Index(index) if !matches!(bare(&index.index), Expr::Range(_)) => {
                let sequence = self.declared_type(&index.expr);
                sequence.element().cloned().unwrap_or(Ty::Unknown)
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                match self.declared_type(&unary.expr) {
                    Ty::Shared(inner) | Ty::Unique(inner) => *inner,
                    _ => Ty::Unknown,
                }
            }
            other => as_name(other)
                .and_then(|name| self.resolve(name))
                .map_or(Ty::Unknown, |id| self.variables[id].ty.clone()),
        }
    }
}
