//! A predicate that also changes something cannot run as it is written. So it becomes the closure
//! of a `map`, which is differentiated, and the method that took it only reads the answer.

use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;
use syn::{Expr, ExprClosure, ExprMethodCall};

use crate::ir::Ty;
use crate::lower::state::facts::Key;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::syntax::{self, bare};
use crate::lower::{Lowerer, vocabulary};

/// Whether the items of `chain` plainly hold a `&mut`.
fn yields_unique(chain: &Expr) -> bool {
    match bare(chain) {
        Expr::MethodCall(call) if call.method != "map" => {
            call.method.to_string().ends_with("_mut")
                || yields_unique(&call.receiver)
                || call.args.iter().any(yields_unique)
        }
        Expr::Reference(reference) => reference.mutability.is_some(),
        _ => false,
    }
}

/// The body of `closure` on these arguments, unless it could leave the closure around it.
fn applied(closure: &ExprClosure, arguments: &[TokenStream], span: Span) -> Option<TokenStream> {
    let (patterns, body) = (closure.inputs.iter(), &closure.body);
    (patterns.len() == arguments.len() && !syntax::jumps_out(body))
        .then(|| quote_spanned!(span=> { #(let #patterns = #arguments;)* #body }))
}

impl Lowerer<'_> {
    pub fn changing_predicate(
        &mut self,
        call: &ExprMethodCall,
        expect: &Expect,
    ) -> Option<Operand> {
        let restated = (self.search_by_value(call)).or_else(|| self.decision_by_reference(call))?;
        let site = Key::of_site(call.method.span());
        self.checks.restated.insert(site, call.method.clone());
        Some(self.made_up(restated, expect))
    }

    /// `all`, `any` or `position`, whose predicate takes the item itself.
    fn search_by_value(&mut self, call: &ExprMethodCall) -> Option<TokenStream> {
        let (chain, method, predicate) = (&call.receiver, &call.method, call.args.first()?);
        let searches = ["all", "any", "position"].iter().any(|name| method == name);
        let changes = || {
            yields_unique(chain)
                || matches!(
                    bare(predicate), Expr::Closure(closure) if !self.likely_observes(&closure.body)
                )
        };
        (searches && self.is_iterator(chain) && changes()).then(|| {
            let (span, holds) = (method.span(), self.temporary(method.span()));
            quote_spanned!(span=> #chain.map(#predicate).#method(|#holds| #holds))
        })
    }

    /// What only may change something is better left as written, where it can call plain functions.
    fn surely_changes(&self, body: &Expr) -> bool {
        let grows = |part: &Expr| {
            matches!(part, Expr::MethodCall(call)
                if vocabulary::changes_sequence(&call.method.to_string()) == Some(true)
                    && self.is_declared_mutable(&call.receiver))
        };
        self.observer(body, []).is_none() || syntax::contains(body, grows)
    }

    fn decision_by_reference(&mut self, call: &ExprMethodCall) -> Option<TokenStream> {
        let (chain, method, span) = (&call.receiver, &call.method, call.method.span());
        let (name, predicate) = (method.to_string(), call.args.first()?);
        let Expr::Closure(closure) = bare(predicate) else {
            return None;
        };
        let is_retain =
            name == "retain" && matches!(self.type_of_place(chain).peeled(), Ty::Vec(_));
        let decides = vocabulary::takes_decision(&name);
        if !(is_retain || decides && self.is_iterator(chain))
            || !(self.mentions_active(chain) || self.mentions_active(predicate))
            || !self.surely_changes(&closure.body)
        {
            return None;
        }
        let [item, other] = [(); 2].map(|()| self.temporary(span));
        // Facts about a closure are kept by the place of its first bar.
        let (capture, bar) = (&closure.capture, &closure.inputs_begin);
        if is_retain {
            let keeps = applied(closure, &[quote_spanned!(span=> &*#item)], span)?;
            return Some(quote_spanned!(span=> #chain.retain_mut(#capture #bar #item| #keeps)));
        }
        let answer = applied(closure, &[quote_spanned!(span=> &#item)], span)?;
        let asked = match name.as_str() {
            // It asks no more after the first no.
            "skip_while" => quote_spanned!(span=> #chain.scan(true, #capture #bar #other, #item| {
                *#other = *#other && #answer;
                Some((*#other, #item))
            })),
            _ => quote_spanned!(span=> #chain.map(#capture #bar #item| (#answer, #item))),
        };
        let decided = match name.as_str() {
            "filter" | "take_while" | "skip_while" | "find" | "rfind" | "inspect" => {
                quote_spanned!(span=> #asked.#method(|#item| #item.0))
            }
            "min_by_key" | "max_by_key" => {
                let by = syn::Ident::new(name.trim_end_matches("_key"), span);
                quote_spanned!(span=> #asked.#by(|#item, #other| ::core::cmp::Ord::cmp(&#item.0, &#other.0)))
            }
            _ => return None,
        };
        let last = syn::Token![|](Span::mixed_site().located_at(span));
        Some(quote_spanned!(span=> #decided.map(#last #item| #item.1)))
    }
}
