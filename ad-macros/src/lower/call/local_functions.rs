//! A function that the body declares gets the attribute if it is given an active value.

use syn::{Block, Item, ItemFn, Stmt, parse_quote};

use crate::lower::Lowerer;
use crate::lower::state::facts::{Fact, Key};
use crate::lower::syntax::last_segment;
use crate::types;

impl Lowerer<'_> {
    /// The items of `block`, with the attribute on such functions and on those that they name.
    pub fn with_annotated_functions(&self, block: &Block) -> Vec<Stmt> {
        let items = block.stmts.iter().filter(|it| matches!(it, Stmt::Item(_)));
        let mut items: Vec<_> = items.cloned().collect();
        let mut plain: Vec<_> = items.iter_mut().filter_map(plain_function).collect();
        let is_called = |function: &mut &mut ItemFn| {
            (self.facts).holds(Key::of_function(&function.sig.ident), Fact::Called)
        };
        let mut wanted: Vec<_> = plain.extract_if(.., is_called).collect();
        while let Some(function) = wanted.pop() {
            wanted
                .extend(plain.extract_if(.., |it| types::mentions(&function.block, &it.sig.ident)));
            function
                .attrs
                .insert(0, parse_quote!(#[::ad_runtime::differentiate]));
        }
        items
    }
}

fn plain_function(statement: &mut Stmt) -> Option<&mut ItemFn> {
    let Stmt::Item(Item::Fn(function)) = statement else {
        return None;
    };
    let may_be_ours = |attribute: &syn::Attribute| {
        types::is_any(
            last_segment(attribute.path()),
            &["differentiate", "cfg_attr"],
        )
    };
    (!function.attrs.iter().any(may_be_ours) && !function.sig.inputs.is_empty()).then_some(function)
}
