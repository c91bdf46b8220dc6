//! What the twin of a provided method must know of the types that an impl chooses.
//!
//! It needs the shadows that the trait's other methods take and return, if it calls them. And
//! `self` is usually hidden in an `Opaque`, which can be a receiver but cannot become an argument
//! or a result of the type `Self` again, as in `self.distance(self)`.

use quote::format_ident;
use syn::visit::{self, Visit};
use syn::{Block, Ident, ItemTrait, TraitItem, TraitItemFn, Type};

use crate::items::block;
use crate::items::options::Options;
use crate::items::scope::Scope;
use crate::items::signature::{self, Purpose, Signature};
use crate::types;

/// For each item of the trait, the types whose shadows the methods that it calls need.
pub fn needs_of_callees(declaration: &ItemTrait, scope: &Scope) -> Vec<Vec<Type>> {
    fn function(item: &TraitItem) -> Option<&TraitItemFn> {
        match item {
            TraitItem::Fn(function) => Some(function),
            _ => None,
        }
    }
    let functions: Vec<_> = declaration.items.iter().filter_map(function).collect();
    let of_item = |item| {
        let (mut reached, mut needs) = (Vec::new(), Vec::new());
        let mut callers = Vec::from_iter(function(item));
        while let Some(caller) = callers.pop() {
            for &callee in &functions {
                if may_call(caller, callee) && !reached.contains(&&callee.sig.ident) {
                    reached.push(&callee.sig.ident);
                    needs.extend(shared_needs(callee, scope));
                    callers.push(callee);
                }
            }
        }
        needs
    };
    declaration.items.iter().map(of_item).collect()
}

/// The needs of `function` that mean the same in the trait's other methods.
fn shared_needs(function: &TraitItemFn, scope: &Scope) -> Vec<Type> {
    // Mistakes in the options are reported where the method itself is expanded.
    let options = block::options_within(
        &mut function.attrs.clone(),
        &function.sig,
        &Options::default(),
        &mut Vec::new(),
    );
    let signature = options.and_then(|options| Signature::new(&function.sig, &options, scope).ok());
    let mut needs = signature
        .map(|signature| signature.needs)
        .unwrap_or_default();
    let own = &function.sig.generics;
    needs.retain(|ty| {
        !own.type_params()
            .any(|parameter| types::mentions(ty, &parameter.ident))
    });
    needs
}

fn may_call(caller: &TraitItemFn, callee: &TraitItemFn) -> bool {
    let asks_sized = |function: &TraitItemFn| {
        types::mentions(&function.sig.generics.where_clause, &format_ident!("Sized"))
    };
    let body = caller.default.as_ref();
    (asks_sized(caller) || !asks_sized(callee))
        && body.is_some_and(|body| names_method(body, &callee.sig.ident))
}

/// Whether `body` has `.name(..)` or `Self::name`.
fn names_method(body: &Block, name: &Ident) -> bool {
    struct Finder<'a>(&'a Ident, bool);

    impl Visit<'_> for Finder<'_> {
        fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
            self.1 |= call.method == *self.0;
            visit::visit_expr_method_call(self, call);
        }

        fn visit_path(&mut self, path: &syn::Path) {
            let segments = &path.segments;
            self.1 |=
                segments.len() == 2 && segments[0].ident == "Self" && segments[1].ident == *self.0;
        }
    }

    let mut finder = Finder(name, false);
    finder.visit_block(body);
    finder.1
}

/// Adds `needs` to `declared`, and returns the signature as the provided body sees it.
pub fn complete(declared: &mut Signature, needs: Vec<Type>) -> Signature {
    let is_scalar = |need: &Type| declared.scalars.iter().any(|it| types::same(it, need));
    let needs: Vec<_> = needs.into_iter().filter(|it| !is_scalar(it)).collect();
    declared.needs.extend(needs);
    let mut within = declared.clone();
    let is_self = |ty: &&Type| types::name(ty).is_some_and(|name| name == "Self");
    if let Some(this) = declared.needs.iter().chain(&declared.scalars).find(is_self)
        && let Some(receiver) = within.inputs.first_mut()
        && receiver.name == "self"
        && receiver.purpose != Purpose::Constant
    {
        let shape = declared.scope.shape(this, &mut Vec::new());
        receiver.shape = signature::behind_mut(&receiver.ty, shape);
    }
    within
}
