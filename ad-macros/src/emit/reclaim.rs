//! The calls that let a long loop reuse the arena. The runtime's `protocol::reclaim` explains them.

use std::collections::BTreeSet;

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::Emitter;
use crate::ir::{BlockId, LoopId, Repr, Terminator, ValueId};

/// What stands before a loop, and in each turn that goes round again.
#[derive(Default)]
pub struct Reclamation {
    pub before: TokenStream,
    pub start: TokenStream,
    /// Comes before anything is recorded, so that LLVM sees when a turn cannot allocate.
    pub grew: TokenStream,
    pub end: TokenStream,
}

impl Emitter<'_> {
    fn reclaims(&self, id: LoopId) -> bool {
        let graph = self.graph;
        let repeats = graph.loops[id].blocks().any(
            |block| matches!(graph.blocks[block].terminator, Terminator::Repeat(of, _) if of == id),
        );
        repeats && self.plan.loop_has_work(graph, id) && !graph.is_scalar(id)
    }

    /// What follows the step, in `block`, that takes an item from a loop's iterator.
    pub(super) fn after_advance(&self, block: BlockId) -> Option<TokenStream> {
        let id = (self.graph.blocks[block].level).filter(|&id| self.reclaims(id))?;
        let [reclaimer, used] =
            ["reclaimer", "used"].map(|name| self.local(format!("{name}{}", id.0)));
        let cx = self.cx();
        Some(quote!(#reclaimer.spare_since(#used, #cx);))
    }

    /// The local through which the reverse of a loop learns of its compactions.
    pub(super) fn latest_compaction(&self, id: LoopId) -> Option<Ident> {
        (self.reclaims(id) && self.plan.loops[id].fused.is_none())
            .then(|| self.local(format!("g{}", id.0)))
    }

    /// The shadows that one turn may assign for the next.
    fn carried_shadows(&self, id: LoopId) -> BTreeSet<ValueId> {
        let (graph, looping) = (self.graph, &self.graph.loops[id]);
        // What is assigned on the way out may be the result of a branch, which has no value yet.
        let leaves = |block: BlockId| {
            looping.ends.contains(&block)
                && !matches!(graph.blocks[block].terminator, Terminator::Repeat(of, _) if of == id)
        };
        let staying = graph
            .instructions_in(id)
            .filter(|found| !leaves(found.1.block));
        let assigned = staying.filter_map(|found| found.1.result);
        let carried = assigned.filter(|&value| {
            graph.values[value].repr == Repr::Shadow && !looping.contains(graph.values[value].block)
        });
        carried.collect()
    }

    pub(super) fn reclamation(&self, id: LoopId) -> Option<Reclamation> {
        if !self.reclaims(id) {
            return None;
        }
        let (cx, reclaimer) = (self.cx(), self.local(format!("reclaimer{}", id.0)));
        let shadows = self.carried_shadows(id).into_iter();
        // Pairs nest to any number, and tuples stop at sixteen.
        let shadows = shadows.fold(quote!(()), |rest, value| {
            let name = self.name(value);
            quote!((#name, #rest))
        });
        let latest = match self.latest_compaction(id) {
            Some(latest) => quote!(::core::option::Option::Some(&mut #latest)),
            None => quote!(::core::option::Option::None),
        };
        let [used, grew] = ["used", "allocated"].map(|name| self.local(format!("{name}{}", id.0)));
        Some(Reclamation {
            before: quote!(let mut #reclaimer = __rt::Reclaimer::new(&#cx);),
            start: quote!(let #used = #cx.arena.used();),
            grew: quote!(let #grew = #cx.arena.used() != #used;),
            end: quote!(#shadows = #reclaimer.end_turn(#grew, #shadows, #latest, #cx);),
        })
    }

    /// What stands before the reverse of a loop, and at the start of each of its turns.
    pub(super) fn restoration(
        &self,
        id: LoopId,
        turn: &Ident,
    ) -> Option<(TokenStream, TokenStream)> {
        let (ws, latest) = (self.ws(), self.latest_compaction(id)?);
        Some((
            quote!(let mut #latest = #latest;),
            quote!(unsafe { __rt::restore_arena(&mut #latest, #turn, #ws) };),
        ))
    }
}
