//! Loops whose turns are each reversed as soon as they have run.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::Emitter;
use super::record::{Owner, Written};
use super::repeat::{Prelude, Side};
use super::windows::Opened;
use crate::analysis::plan::{Datum, Seed};
use crate::ir::{Arithmetic, LoopId};

impl Emitter<'_> {
    /// The cotangents that the loop has gathered for values from before it.
    fn gathered(&self, id: LoopId) -> Ident {
        self.local(format!("e{}", id.0))
    }

    /// If a turn can add to the stack and the store: how full they were before it, and the store's mark
    /// before the loop. The first two are read anew each turn, which lets LLVM see when nothing was added.
    fn marks(&self, id: LoopId) -> Option<[Ident; 3]> {
        (!self.graph.is_innermost(id) || !self.graph.is_scalar(id))
            .then(|| ["pushed", "kept", "mark"].map(|name| self.local(format!("{name}{}", id.0))))
    }

    pub(super) fn open_fused(&mut self, id: LoopId, seeds: &[Seed]) -> Opened {
        let (cx, ws, turn) = (self.cx(), self.ws(), self.turn(id));
        let sources = self.plan.outer_sources(self.graph, id);
        let zeros = self.zero_adjoints(&sources);
        let seeds: TokenStream = seeds.iter().map(|seed| self.seed(id, seed)).collect();
        let Opened {
            before,
            each_turn,
            after,
        } = self.open_windows(id, Side::Forward);
        let level = self.graph.blocks[self.graph.loops[id].preheader].level;
        self.locals
            .entry(Owner::Level(level))
            .or_default()
            .insert(format!("e{}", id.0), Written::Inferred);

        let (gathered, released) = (self.gathered(id), self.released_sums(id));
        let adjoints = sources.iter().map(|&value| self.adjoint(value));
        let mark = self
            .marks(id)
            .map(|[.., mark]| quote!(let #mark = #cx.store.mark();));
        Opened {
            before: quote!(let #ws = &*#cx; let mut #turn = 0_usize; #zeros #seeds #before #mark),
            each_turn,
            after: quote!(#after #(#released)* #gathered = (#(#adjoints,)*);),
        }
    }

    /// Takes the marks, and hides the shadows from before the loop behind ones that are lasting.
    pub(super) fn start_fused_turn(&self, id: LoopId) -> TokenStream {
        let cx = self.cx();
        let marks = self.marks(id).map(
            |[pushed, kept, _]| quote!(let (#pushed, #kept) = (#cx.stack.mark(), #cx.store.used());),
        );
        let names = self.plan.loops[id]
            .lasting
            .iter()
            .map(|&value| self.name(value));
        quote!(#marks #(let #names = __rt::Shadow::with_lasting(#names, true);)*)
    }

    /// Reverses the turn that has just run.
    pub(super) fn end_fused_turn(&mut self, id: LoopId) -> TokenStream {
        let (cx, turn, marks) = (self.cx(), self.turn(id), self.marks(id));
        let (decisions, mut reverse) = (self.decisions(Some(id)), self.reverse_blocks(Some(id)));
        let adding = &self.plan.loops[id].reversed_after;
        if !adding.is_empty() {
            let ran = adding.iter().map(|&block| self.condition(block));
            let dropped = marks
                .as_ref()
                .map(|[pushed, ..]| quote!(#cx.stack.forget_since(#pushed);));
            reverse = quote!(if #(#ran)||* { #reverse } else { #dropped });
        }
        if let Some([_, kept, mark]) = marks {
            let grew = self.local("grew".into());
            reverse = quote!(let #grew = #cx.store.used() != #kept; { #reverse } if #grew { #cx.store.forget_since(#mark); });
        }
        let shifted = &self.opened[&id].each_turn;
        quote!({ #decisions #reverse } #shifted #turn += 1;)
    }

    /// All that is left for the reverse pass: to hand on what the turns gathered.
    pub(super) fn reverse_fused(&self, id: LoopId) -> TokenStream {
        let gathered = self.gathered(id);
        let add = |(index, value)| {
            let index = syn::Index::from(index);
            self.contribute(value, &quote!(#gathered.#index))
        };
        let sources = self.plan.outer_sources(self.graph, id);
        sources.into_iter().enumerate().map(add).collect()
    }

    /// Ends the live range of each sum with its loop. Otherwise it lasts through the calls of the
    /// reverse pass, and LLVM keeps it in memory even while the loop adds to it.
    fn released_sums(&self, id: LoopId) -> Vec<TokenStream> {
        let release = |seed: &Seed| {
            let mut updates = self
                .graph
                .instructions_in(id)
                .filter(|found| found.1.result == Some(seed.sum));
            updates.next().map(|(_, update)| {
                let sum = &update.value;
                quote!(#sum = ::core::hint::black_box(#sum);)
            })
        };
        // At an exit, the name may be hidden.
        let seeds = self.plan.loops[id].fused.iter().flatten().filter(|_| {
            !self.graph.loops[id].has_exit
                && self
                    .graph
                    .loops_around(self.graph.loops[id].preheader)
                    .next()
                    .is_none()
        });
        seeds.filter_map(release).collect()
    }

    fn seed(&mut self, id: LoopId, seed: &Seed) -> TokenStream {
        let mut prelude = Prelude::first_turn(id, Side::Forward);
        let mut weight = quote!(__rt::constant::<__M>(&1.0_f64));
        for &(kind, factor) in seed.factors.iter().rev() {
            factor
                .into_iter()
                .for_each(|factor| self.fetch(&mut prelude, Datum::Value(factor)));
            let factor = factor.map(|factor| self.number(factor));
            weight = match kind {
                Arithmetic::Mul => quote!(__rt::Number::scale(#weight, #factor)),
                Arithmetic::Div => quote!(__rt::over(#weight, #factor)),
                _ => quote!(-#weight),
            };
        }
        let (code, adjoint) = (prelude.code, self.adjoint(seed.sum));
        quote!(let #adjoint = { #code #weight };)
    }
}
