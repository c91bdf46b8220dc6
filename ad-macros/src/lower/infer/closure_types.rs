//! Writes the types of a closure's parameters where a result's or a `let`'s type gives them.
//!
//! rustc would pass them down to the closure, but a twin binds the closure to a local first.

use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ParenthesizedGenericArguments, Pat, PatType, Stmt, Type};

use crate::lower::syntax::{self, last_segment};

pub fn write_closure_types(body: &mut Block, output: &Type) {
    let mut writer = Writer(parameters_in(output));
    writer.visit_block_mut(body);
    in_tail(body, &writer.0);
}

/// The parameters of the only closure type in `ty`, or none.
fn parameters_in(ty: &Type) -> Vec<Type> {
    struct Finder(Vec<Vec<Type>>);

    impl Visit<'_> for Finder {
        fn visit_parenthesized_generic_arguments(&mut self, of: &ParenthesizedGenericArguments) {
            self.0
                .push(of.inputs.iter().map(|input| input.ty.clone()).collect());
            visit::visit_parenthesized_generic_arguments(self, of);
        }

        // Its lifetimes cannot be named on a closure.
        fn visit_bound_lifetimes(&mut self, _: &syn::BoundLifetimes) {
            self.0.push(Vec::new());
        }
    }

    let mut finder = Finder(Vec::new());
    finder.visit_type(ty);
    <[_; 1]>::try_from(finder.0).map_or(Vec::new(), |[only]| only)
}

/// Holds the parameters of the closure that a `return` gives.
struct Writer(Vec<Type>);

impl VisitMut for Writer {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        for expr in crate::lower::syntax::terms_mut(expr) {
            match expr {
                Expr::Closure(closure) => Self(Vec::new()).visit_expr_mut(&mut closure.body),
                Expr::Return(syn::ExprReturn {
                    expr: Some(value), ..
                }) => in_value(value, &self.0),
                _ => visit_mut::visit_expr_mut(self, expr),
            }
        }
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        if let (Pat::Type(typed), Some(init)) = (&local.pat, &mut local.init) {
            in_value(&mut init.expr, &parameters_in(&typed.ty));
        }
        visit_mut::visit_local_mut(self, local);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

fn in_tail(block: &mut Block, types: &[Type]) {
    if let Some(Stmt::Expr(tail, None)) = block.stmts.last_mut() {
        in_value(tail, types);
    }
}

fn in_value(expr: &mut Expr, types: &[Type]) {
    match expr {
        Expr::Closure(closure) if closure.inputs.len() == types.len() => {
            for (input, ty) in closure.inputs.iter_mut().zip(types) {
                if !matches!(input, Pat::Type(_)) {
                    *input = Pat::Type(PatType {
                        attrs: Vec::new(),
                        pat: Box::new(input.clone()),
                        colon_token: Default::default(),
                        ty: Box::new(ty.clone()),
                    });
                }
            }
        }
        Expr::Call(call) if is_wrapper(&call.func) => {
            (call.args.iter_mut()).for_each(|contents| in_value(contents, types));
        }
        Expr::Array(array) => (array.elems.iter_mut()).for_each(|item| in_value(item, types)),
        Expr::Reference(reference) => in_value(&mut reference.expr, types),
        Expr::Paren(inner) => in_value(&mut inner.expr, types),
        Expr::Block(inner) => in_tail(&mut inner.block, types),
        Expr::Match(choice) => {
            (choice.arms.iter_mut()).for_each(|arm| in_value(&mut arm.body, types))
        }
        Expr::If(choice) => {
            in_tail(&mut choice.then_branch, types);
            if let Some((_, otherwise)) = &mut choice.else_branch {
                in_value(otherwise, types);
            }
        }
        _ => {}
    }
}

fn is_wrapper(function: &Expr) -> bool {
    let Expr::Path(function) = function else {
        return false;
    };
    let name = last_segment(&function.path);
    name == "Some"
        || name == "Ok"
        || syntax::qualifier(&function.path).is_some_and(|of| of == "Box")
}
