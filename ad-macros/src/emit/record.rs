//! Where saved data waits for the reverse pass.
//!
//! A function's are locals that the pullback captures, and a turn's are pushed as one tuple. Those
//! of a block that may not run are grouped in a union, which is read only if it did, and so are those
//! of a block that declares its own.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::Emitter;
use crate::analysis::enclosed::Enclosed;
use crate::analysis::plan::{Datum, Plan, Records, Visit};
use crate::analysis::saved::home;
use crate::ir::{BlockId, Graph, InstructionId, Kind, LoopId};

/// The type that a local is declared with. Checking a function takes time in proportion to its
/// length times the number of types yet to be inferred.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Written {
    Number,
    Handle,
    Inferred,
}

impl ToTokens for Written {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::Number => quote!(__rt::Num<__M>),
            Self::Handle => quote!(__rt::Seq<__rt::Real<__M>>),
            Self::Inferred => quote!(_),
        });
    }
}

/// What declares a local.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    /// The function, or each turn of a loop.
    Level(Option<LoopId>),
    Block(BlockId),
}

pub struct Layout {
    pub enclosed: Enclosed,
    by_block: BTreeMap<BlockId, Vec<Datum>>,
    /// Pullbacks that are pushed as soon as they are made. Every recursive call is among them, since
    /// it is conditional, and a pullback that captured it would contain its own type.
    pub stacked: BTreeSet<InstructionId>,
}

impl Layout {
    pub fn new(graph: &Graph, plan: &Plan) -> Self {
        let mut layout = Self {
            enclosed: Enclosed::find(graph),
            by_block: BTreeMap::new(),
            stacked: BTreeSet::new(),
        };
        for &datum in &plan.needs.saved {
            let block = home(graph, datum);
            match datum {
                Datum::Pullback(call)
                    if graph.blocks[block].level.is_none()
                        && !plan.always(block)
                        && graph.instructions[call].op.has_effect() =>
                {
                    layout.stacked.insert(call);
                }
                _ => layout.by_block.entry(block).or_default().push(datum),
            }
        }
        layout
    }

    fn data(&self, block: BlockId) -> &[Datum] {
        self.by_block.get(&block).map_or(&[], Vec::as_slice)
    }
}

impl Emitter<'_> {
    pub(super) fn blocks_of(&self, level: Option<LoopId>) -> Vec<BlockId> {
        let all = level.map_or_else(
            || BlockId::ENTRY.until(self.graph.blocks.next_id()),
            |id| self.graph.loops[id].first.until(self.graph.loops[id].end),
        );
        all.filter(|&block| self.graph.blocks[block].level == level)
            .collect()
    }

    fn is_flagged(&self, block: BlockId) -> bool {
        self.plan.visits[block] == Visit::Recorded && self.plan.needs.asked.contains(&block)
    }

    fn group(&self, block: BlockId) -> Option<Ident> {
        let is_grouped = !self.plan.always(block) || self.layout.enclosed.contains(block);
        (is_grouped && !self.layout.data(block).is_empty())
            .then(|| self.local(format!("r{}", block.0)))
    }

    fn names(&self, block: BlockId) -> Vec<Ident> {
        self.layout
            .data(block)
            .iter()
            .map(|&datum| self.datum(datum))
            .collect()
    }

    /// What a loop leaves for the level around it, each with its value if the loop does not run.
    fn outcomes(&self, block: BlockId) -> Vec<(Ident, TokenStream)> {
        let Some(id) = self
            .graph
            .entered_by(block)
            .filter(|&id| self.plan.loop_has_work(self.graph, id))
        else {
            return Vec::new();
        };
        let is_counted =
            !self.plan.loops[id].turns_from_range && self.plan.loops[id].fused.is_none();
        let kept = self
            .kept_windows(id)
            .into_iter()
            .filter(|&position| self.plan.span_of_window(id, position).is_none());
        let kept = kept.map(|position| (self.window('x', id, position), quote!(__rt::Kept::EMPTY)));
        let spans = self
            .spans_of(id)
            .into_iter()
            .map(|span| (self.span_name('z', span), quote!(__rt::Span::EMPTY)));
        let is_marked =
            self.plan.loops[id].records == Records::Marked && !self.record(id).is_empty();
        is_counted
            .then(|| (self.turns(id), quote!(0_usize)))
            .into_iter()
            .chain(kept)
            .chain(
                self.latest_compaction(id)
                    .map(|name| (name, quote!(0_usize))),
            )
            .chain(spans)
            .chain(is_marked.then(|| (self.run(id), quote!(__rt::Mark::BOTTOM))))
            .collect()
    }

    /// Literals are saved only when the pass that writes them into the pullback is left out.
    fn literals(&self, block: BlockId) -> impl Iterator<Item = (Ident, TokenStream)> {
        self.layout.data(block).iter().filter_map(|&datum| {
            let Datum::Value(value) = datum else {
                return None;
            };
            let Kind::Literal(tokens) = &self.graph.values[value].kind else {
                return None;
            };
            Some((self.name(value), self.copy_of(value, tokens)))
        })
    }

    /// Declares the locals that get their values later, in one `let`: thousands would overflow LLVM's
    /// stack in a debug build.
    pub(super) fn deferred(&self, owner: Owner) -> Option<TokenStream> {
        let locals = self.locals.get(&owner)?;
        let (names, types) = (
            locals.keys().map(|name| self.local(name.clone())),
            locals.values(),
        );
        Some(quote!(let (#(mut #names,)*): (#(#types,)*);))
    }

    /// The locals of a function or of one turn.
    pub(super) fn declarations(&self, level: Option<LoopId>) -> TokenStream {
        let (names, values): (Vec<_>, Vec<_>) = self
            .blocks_of(level)
            .into_iter()
            .flat_map(|block| {
                let flag = self
                    .is_flagged(block)
                    .then(|| (self.flag(block), quote!(false)));
                let group = self.group(block).map(|group| {
                    let types = self
                        .layout
                        .data(block)
                        .iter()
                        .map(|&datum| self.written(datum));
                    let record = if self.layout.enclosed.contains(block) {
                        quote!(_)
                    } else {
                        quote!((#(#types,)*))
                    };
                    (group, quote!(__rt::Perhaps::<#record> { nothing: () }))
                });
                flag.into_iter()
                    .chain(group)
                    .chain(self.outcomes(block))
                    .chain(self.literals(block))
            })
            .unzip();
        let deferred = self.deferred(Owner::Level(level));
        let initialised =
            (!names.is_empty()).then(|| quote!(let (#(mut #names,)*) = (#(#values,)*);));
        quote!(#deferred #initialised)
    }

    /// Notes that `block` has run.
    pub(super) fn remember(&self, block: BlockId) -> TokenStream {
        let (flag, names) = (
            self.is_flagged(block).then(|| self.flag(block)).into_iter(),
            self.names(block),
        );
        let group = self
            .group(block)
            .map(|group| quote!(#group = __rt::Perhaps { record: (#(#names,)*) };));
        quote!(#(#flag = true;)* #group)
    }

    /// The locals that make up a turn's record.
    pub(super) fn record(&self, id: LoopId) -> Vec<Ident> {
        let parts = |block| {
            let data = if self.plan.always(block) {
                self.names(block)
            } else {
                self.group(block).into_iter().collect()
            };
            let flag = self.is_flagged(block).then(|| self.flag(block));
            data.into_iter()
                .chain(flag)
                .chain(self.outcomes(block).into_iter().map(|outcome| outcome.0))
        };
        self.blocks_of(Some(id))
            .into_iter()
            .flat_map(parts)
            .collect()
    }

    /// Opens the group of a block that is known to have run.
    pub(super) fn recall(&self, block: BlockId) -> Option<TokenStream> {
        let names = self.names(block);
        self.group(block)
            .map(|group| quote!(let (#(#names,)*) = unsafe { #group.record };))
    }
}
