//! Reverse code that has a pace. The runtime's `protocol::pullback::haste` explains it.

use proc_macro2::{Literal, TokenStream};
use quote::{quote, quote_spanned};

use super::Emitter;
use crate::derivative::{Expr, Intrinsic, Local};

impl Emitter<'_> {
    /// The pullback that runs `code`.
    pub(super) fn paced(&mut self, tally: &Expr, code: &TokenStream) -> TokenStream {
        let (tally, cx, ws) = (self.expr(tally), self.cx(), self.ws());
        let [seed, pace] = [Local::Seed, Local::Pace].map(|local| self.spell(local));
        let inline = super::inlined();
        quote!(__rt::paced(#cx, #tally, #inline move |#ws, #seed, #pace| #code))
    }

    pub(super) fn hasten(&mut self, operands: &[Expr]) -> TokenStream {
        let (is_hastened, code) = (self.expr(&operands[0]), self.expr(&operands[1]));
        let (ws, pace, inline) = (self.ws(), self.spell(Local::Pace), super::inlined());
        quote!(__rt::hasten::<__M, _>(#is_hastened, #ws, #inline move |#ws, #pace| #code))
    }

    /// A closure that captures nothing.
    pub(super) fn tally(&mut self, terms: &[Expr]) -> TokenStream {
        let tally = self.local("tally".into());
        let mut add = |term: &Expr| match (term, term.operands()) {
            (Expr::Apply(intrinsic, _), &[Expr::TypeOf(local)]) => {
                if let Local::Pullback(id) = local {
                    self.span = self.graph.instructions[id].span;
                }
                let (lane, here) = (self.uncaptured_lane(local), self.here());
                match intrinsic {
                    Intrinsic::TallyPullback => quote_spanned!(here=> pullback(#lane)),
                    Intrinsic::TallyPath => quote_spanned!(here=> path(#lane)),
                    Intrinsic::TallyField => quote_spanned!(here=> field(#lane)),
                    _ => quote!(array::<__M, _>(#lane)),
                }
            }
            (_, counts) => {
                let counts = counts.iter().map(|count| match *count {
                    Expr::Index(count) => Literal::usize_unsuffixed(count),
                    _ => unreachable!("products are counted"),
                });
                quote!(products::<__rt::Num<__M>>([#(#counts),*]))
            }
        };
        // A chain of calls would nest too deeply in a long function.
        let terms = Vec::from_iter(terms.iter().map(&mut add));
        let chains = terms.chunks(32).map(|terms| quote!(#tally #(.#terms)*));
        let inline = super::inlined();
        quote!(#inline |mut #tally| { #(#tally = #chains;)* #tally })
    }
}
