//! Checkpointed code, which is written twice: in place, and in a function for the reverse pass.
//! The runtime's `checkpoint` explains the pieces.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

use super::{Emitter, filled_in};
use crate::ir::{Checkpoint, Input, InstructionId, Kept, Lifespan};
use crate::names::local;

impl Emitter<'_> {
    /// An expression that gives the user's value, its shadow and a pullback.
    pub(super) fn checkpoint(&mut self, id: InstructionId, code: &Checkpoint) -> TokenStream {
        let (cx, segment, span) = (self.cx(), self.segment(id), self.span.unwrap());
        let place = format!("{}:{}", span.file(), span.line());
        let [points, addresses, value, shadow, pullback, ending] = [
            "points",
            "addresses",
            "value",
            "shadow",
            "pullback",
            "ending",
        ]
        .map(local);
        let (changing, fixed): (Vec<_>, Vec<_>) =
            code.variables.iter().partition(|kept| kept.changes);
        let slots = code.variables.iter().filter_map(|kept| kept.slot);
        let slots: Vec<_> = slots.map(|slot| self.name(slot)).collect();
        let (all_turns, iterations) = (code.iterations.clone())
            .unwrap_or_else(|| (quote!(::core::iter::empty::<()>()), local("iterations")));
        let (save_fixed, save_changing) = (self.save(&fixed), self.save(&changing));
        let watch = self.watch(&changing);

        let mut first = quote!({
            #points.begin(|| #save_changing);
            let #iterations = &mut #points.iterations;
            let (#value, #shadow, _) = #segment;
            let #shadow = #points.end(#shadow, |#ending| { #watch });
            (#value, #shadow)
        });
        if code.iterations.is_some() {
            first = quote!(loop { let #value = #first; if !#points.is_paused() { break #value; } });
        }

        let [fixed_copies, changing_copies] = ["fixed", "changing"].map(local);
        let reopened = [
            reopen(&fixed, &fixed_copies),
            reopen(&changing, &changing_copies),
        ];
        // As a function pointer it captures nothing, so it cannot reach a variable that is gone.
        let second = without_self(
            quote!(|#fixed_copies, #changing_copies, (#(#slots,)*), #iterations, #cx| {
                #(#reopened)*
                let (#value, #shadow, #pullback) = #segment;
                let mut #points = __rt::Ending::default();
                let #ending = &mut #points;
                #watch
                (#points, #cx.erase(#pullback))
            }),
        );
        quote!({
            use __rt::{SaveReference as _, SaveValue as _, WatchedForeign as _, WatchedResult as _};
            let #addresses = [#(#slots.0),*];
            let mut #points = __rt::Checkpoints::new(#all_turns, &#addresses, || #save_fixed, #cx);
            let (#value, #shadow) = #first;
            let #pullback = #points.with_replay(#shadow, (#(#slots,)*), #second);
            (#value, #shadow, unsafe { #points.finish(#pullback, #place) })
        })
    }

    /// One run of a segment, as an expression like a call of a twin.
    fn segment(&mut self, id: InstructionId) -> TokenStream {
        let mut inner = Emitter::new(&self.derivative.inner[&id], self.shared);
        let shadows = inner.local("shadows".into());
        let (forward, (value, shadow, pullback)) = inner.body();
        let code = quote!({ let #shadows = (); #forward (#value, #shadow, #pullback) });
        filled_in(code, &self.shared.placeholders)
    }

    /// A tuple of copies.
    fn save(&self, variables: &[&Kept]) -> TokenStream {
        let copies = variables.iter().map(|Kept { name, lifespan, .. }| {
            let (here, text) = (Span::call_site().located_at(name.span()), name.to_string());
            let variable = quote_spanned!(here=> &__rt::Variable(&#name));
            let shadow = match *lifespan {
                Lifespan::Brief => quote_spanned!(here=> __rt::INERT),
                Lifespan::Parameter(of) | Lifespan::OnlyParameter(of) => {
                    self.input(Input::Lasting(of))
                }
            };
            let copy = match lifespan {
                Lifespan::OnlyParameter(_) => {
                    quote_spanned!(here=> __rt::SaveReference::__save(#variable, #shadow, #text))
                }
                _ => quote_spanned!(here=> (#variable).__save(#shadow, #text)),
            };
            quote!(unsafe { #copy })
        });
        quote!((#(#copies,)*))
    }

    /// Statements that show the local `ending` these variables, and the result.
    fn watch(&self, variables: &[&Kept]) -> TokenStream {
        let [value, shadow, ending] = ["value", "shadow", "ending"].map(local);
        let absorb = |span: Span, value: &Ident, shadow: TokenStream| {
            let here = Span::call_site().located_at(span);
            quote_spanned!(here=> (&__rt::Watched(&#value)).__absorb(#shadow, #ending);)
        };
        let variables = variables.iter().map(|Kept { name, slot, .. }| {
            let shadow = self.input(slot.map_or(Input::Inert, Input::Value));
            absorb(name.span(), name, shadow)
        });
        let result = absorb(self.span, &value, quote!(#shadow));
        variables.chain([result]).collect()
    }
}

/// Declares the variables again, from the tuple `copies`.
fn reopen(variables: &[&Kept], copies: &Ident) -> TokenStream {
    let copy = local("copy");
    let each = (0..).map(syn::Index::from).zip(variables);
    each.map(|(index, Kept { name, .. })| {
        quote!(let mut #copy = #copies.#index.reopen(); let mut #name = #copy.lend();)
    })
    .collect()
}

/// Renames the variable `self`, which no `let` can declare.
fn without_self(tokens: TokenStream) -> TokenStream {
    let (mut tokens, mut is_in_item) = (tokens.into_iter().peekable(), false);
    let renamed = std::iter::from_fn(|| {
        let token = tokens.next()?;
        let starts_path =
            matches!(tokens.peek(), Some(TokenTree::Punct(next)) if next.as_char() == ':');
        is_in_item |= matches!(&token, TokenTree::Ident(word) if word == "trait" || word == "impl");
        Some(match token {
            // Its methods have a `self` of their own.
            TokenTree::Group(group) if is_in_item => {
                is_in_item = group.delimiter() != proc_macro2::Delimiter::Brace;
                group.into()
            }
            TokenTree::Ident(name) if name == "self" && !starts_path => {
                Ident::new("this", Span::mixed_site().located_at(name.span())).into()
            }
            TokenTree::Group(group) => {
                let mut renamed = Group::new(group.delimiter(), without_self(group.stream()));
                renamed.set_span(group.span());
                renamed.into()
            }
            other => other,
        })
    });
    renamed.collect()
}
