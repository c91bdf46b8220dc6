//! Names that may not mean the variable that they seem to.
//!
//! A macro in the place of a statement may expand to a `let` of any name that it is given. A name
//! in a pattern may be a constant, and then declares nothing.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, Macro, PatIdent};

use crate::ir::{Kind, Op, Repr, Ty, VariableId};
use crate::lower::state::facts::Fact;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::state::variables::{Mutability, Origin};
use crate::lower::syntax::{self, last_segment};
use crate::lower::{Lowerer, vocabulary};
use crate::names;

/// Whether a pattern can fail to match, which it can if it holds a constant.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Refutability {
    #[default]
    Irrefutable,
    Refutable,
}

impl Lowerer<'_> {
    /// A macro statement that mentions nothing active. It may declare items, so it gets no braces.
    pub fn plain_macro_statement(&mut self, expr: &Expr, call: &Macro) {
        let (name, span) = (
            last_segment(&call.path).to_string(),
            last_segment(&call.path).span(),
        );
        self.note_changes_by(expr);
        // As an expression, it can declare nothing.
        if vocabulary::is_diverging_macro(&name) {
            self.builder
                .plain(quote_spanned!(span=> match #expr {}), span);
            return self.builder.diverge();
        }
        if vocabulary::is_standard_statement(&name) {
            self.builder
                .plain(quote_spanned!(span=> { (#expr); }), span);
            return;
        }
        let mut mentioned = self.mentioned(expr);
        mentioned.extend(&self.scopes.named_in_macros);
        mentioned.retain(|&id| self.resolve(&self.variables[id].name) == Some(id));
        let (watched, others): (Vec<_>, Vec<_>) = mentioned
            .into_iter()
            .partition(|&id| self.must_stay_bound(id));
        let (runtime, before) = (
            names::runtime(Span::call_site().located_at(span)),
            self.temporary(span),
        );
        let names: Vec<_> = watched.iter().map(|&id| &self.variables[id].name).collect();
        let addresses = quote!([#(#runtime::address(&#names)),*]);
        let code = match watched[..] {
            [] => quote!(#expr;),
            _ => quote_spanned! {span=>
                let #before = #addresses;
                #expr;
                #runtime::not_rebound(#before == #addresses, #name);
            },
        };
        self.builder.plain(code, span);
        others.into_iter().for_each(|id| self.declare_again(id));
    }

    /// Whether to panic if a macro rebinds the variable, since more is known of it than a new
    /// declaration would keep.
    fn must_stay_bound(&self, id: VariableId) -> bool {
        let variable = &self.variables[id];
        match variable.access {
            Mutability::Immutable => variable.ty.is_reference(),
            Mutability::Mutable => self.facts.holds(variable.key, Fact::Active),
            Mutability::Deferred => false,
        }
    }

    /// Forgets the value of a constant. A mutable one is read anew after any change.
    fn declare_again(&mut self, id: VariableId) {
        let old = self.variables[id].clone();
        if old.access != Mutability::Immutable || old.origin == Origin::Closure {
            return;
        }
        let value = Operand::constant(old.name.to_token_stream(), old.ty, old.name.span());
        let new = self.declare(&old.name, Mutability::Immutable, value);
        (self.variables[new].lenders, self.variables[new].origin) = (old.lenders, old.origin);
    }

    /// An item hides a variable from around its block, which lowering would go on reading.
    pub fn refuse_hiding_item(&mut self, item: &syn::Stmt) {
        let name = match item {
            syn::Stmt::Item(
                syn::Item::Const(syn::ItemConst { ident, .. })
                | syn::Item::Static(syn::ItemStatic { ident, .. })
                | syn::Item::Fn(syn::ItemFn {
                    sig: syn::Signature { ident, .. },
                    ..
                }),
            ) => ident,
            _ => return,
        };
        if self.resolve(name).is_some() {
            self.refuse(
                name,
                "cannot differentiate around an item that hides a variable; rename it",
            );
        }
    }

    /// So does an imported constant, which cannot stand before `@`.
    pub fn confirm_not_imported(&mut self, block: &syn::Block) {
        let is_import = |it: &syn::Stmt| matches!(it, syn::Stmt::Item(syn::Item::Use(_)));
        if !block.stmts.iter().any(is_import) {
            return;
        }
        let mut names = syntax::names_in(block.to_token_stream());
        let mut seen = std::collections::HashSet::new();
        names.retain(|name| name != "self" && self.resolve(name).is_some_and(|id| seen.insert(id)));
        let code = quote!({ #(let #names @ _: ();)* });
        self.builder.plain(code, block.brace_token.span.open());
    }

    /// The active `value` of a name in a refutable pattern, or a constant if the name is one's.
    pub fn unless_constant(&mut self, binding: &PatIdent, value: Operand) -> Operand {
        let (name, span) = (&binding.ident, value.span);
        if binding.by_ref.is_some() || binding.mutability.is_some() || binding.subpat.is_some() {
            return value;
        }
        if !syntax::is_capitalised(name) {
            // Only a variable can stand before `@`.
            self.builder
                .plain(quote_spanned!(span=> { let #name @ _: (); }), span);
            return value;
        }
        let input = self.input(&value);
        let shadow = self
            .builder
            .value(Repr::Shadow, value.ty.clone(), Kind::Assigned, span);
        // No shadow is canonical for this, so the input's is taken.
        let foreign = Operand::constant(quote!(__rt::Yes), Ty::Unknown, span);
        self.settle(shadow, input, &foreign);
        let assign = |op: Op| {
            move |this: &mut Self| {
                this.builder
                    .assign(op.clone(), shadow, TokenStream::new(), span);
                Operand::unit(span)
            }
        };
        let (mut bound, mut constant) = (assign(Op::Convert(input)), assign(Op::Blank(None)));
        let test = Operand::constant(is_variable(name), Ty::Bool, span);
        self.branch_on(test, &Expect::any(), &mut bound, &mut constant);
        let value = Operand {
            parts: Vec::new(),
            surely_active: false,
            ..value
        };
        Operand {
            value: Some(self.shadow(Op::Copy(shadow), value.ty.clone(), span)),
            ..value
        }
    }
}

/// A closure captures a variable, and not a constant.
fn is_variable(name: &Ident) -> TokenStream {
    quote!(::core::mem::size_of_val(&|| { let _ = &#name; }) > 0)
}
