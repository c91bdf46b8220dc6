//! Loops, forwards and in reverse.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::Lifetime;

use super::Emitter;
use super::reclaim::Reclamation;
use super::repeat::{Prelude, Side};
use super::windows::Opened;
use crate::analysis::plan::{Datum, Records};
use crate::ir::{BlockId, Direction, Header, LoopId, Range, Region, Terminator};

impl Emitter<'_> {
    /// How far the counter is from the start of its range.
    pub(super) fn position(&self, id: LoopId) -> TokenStream {
        if self.graph.loops[id]
            .range
            .is_some_and(|range| range.direction == Direction::Down)
        {
            let (turn, length) = (self.turn(id), self.local(format!("length{}", id.0)));
            return quote!((#length - 1 - #turn));
        }
        self.turn(id).into_token_stream()
    }

    fn record_lane(&mut self, id: LoopId) -> Ident {
        self.lane_named(format!("lt{}", id.0))
    }

    /// The length of a range whose ends are in scope.
    pub(super) fn length(&mut self, range: &Range) -> TokenStream {
        let (start, lane) = (self.operand(range.start), self.lane(range.counter));
        let end = self.operand(range.end.expect("only a range with an end is measured"));
        quote!(__rt::Counter::until(#lane.tie(#start), #end))
    }

    /// Brings into scope the number of turns, unless they are counted, and the length of the range.
    fn count_turns(&mut self, id: LoopId, side: Side) -> Option<TokenStream> {
        let (plan, range) = (&self.plan.loops[id], self.graph.loops[id].range?);
        let counts_down = range.direction == Direction::Down
            && (self.plan.repeated[range.counter] || !plan.windows.is_empty());
        let end = range.end.filter(|_| plan.turns_from_range || counts_down)?;
        let mut prelude = Prelude::first_turn(id, side);
        for value in [range.start, end] {
            self.fetch(&mut prelude, Datum::Value(value));
        }
        let (turns, length) = (self.turns(id), self.local(format!("length{}", id.0)));
        let (code, measured) = (prelude.code, self.length(&range));
        let turns = plan.turns_from_range.then(|| quote!(let #turns = #length;));
        Some(quote!(let #length = { #code #measured }; #turns))
    }

    /// The statements before a loop, and the loop.
    pub(super) fn forward_loop(
        &mut self,
        id: LoopId,
        header: &Header,
        [label, turn_label]: [&Lifetime; 2],
        body: &Region,
    ) -> (TokenStream, TokenStream) {
        let (plan, has_work) = (
            &self.plan.loops[id],
            self.plan.loop_has_work(self.graph, id),
        );
        let mut before = self.prepare_keeping(id);
        before.extend(self.find_perturbations(id));
        if has_work && plan.turns_from_range {
            before.extend(self.count_turns(id, Side::Forward));
            // Before the loop, so that its sums need not outlive a call, and can stay in registers.
            before.extend(self.keep_windows(id));
        }
        let opened = match &plan.fused {
            Some(seeds) => self.open_fused(id, seeds),
            None => Opened {
                before: if has_work {
                    self.reserve_records(id)
                } else {
                    TokenStream::new()
                },
                ..Opened::default()
            },
        };
        before.extend(opened.before.clone());
        self.opened.insert(id, opened);
        let body = self.nodes(&body.nodes);
        let repeats = self.graph.loops[id].blocks().any(|block| matches!(self.graph.blocks[block].terminator, Terminator::Repeat(of, _) if of == id));
        let end = repeats.then(|| self.end_turn(id));
        let Reclamation {
            before: watch,
            start: note,
            grew,
            end: reclaim,
        } = self.reclamation(id).unwrap_or_default();
        before.extend(watch);
        self.span = self.graph.loops[id].span;
        let (start, locals) = (
            plan.fused.is_some().then(|| self.start_fused_turn(id)),
            self.declarations(Some(id)),
        );
        // The label also makes an error of any `break` or `continue` that a macro hides.
        let body = quote!({ #start #note #locals #turn_label: { #body } #grew #end #reclaim });
        match header {
            Header::Forever => (before, quote!(#label: loop #body)),
            Header::For { pattern, iterator } => {
                let finished = self.finish_loop(id);
                let turns = self.turns(id);
                // The records and windows were sized by this count, and are used unchecked.
                let iterator = if has_work && plan.turns_from_range {
                    &quote!(__rt::exactly(#turns, #iterator))
                } else {
                    iterator
                };
                (
                    before,
                    quote!(#label: { for #pattern in #iterator #body #finished }),
                )
            }
        }
    }

    fn reserve_records(&mut self, id: LoopId) -> TokenStream {
        let records = self.plan.loops[id].records;
        if records == Records::Pushed || self.record(id).is_empty() {
            return TokenStream::new();
        }
        let (cx, turn, turns) = (self.cx(), self.turn(id), self.turns(id));
        let (run, lane) = (self.run(id), self.record_lane(id));
        let reserve = quote!(#cx.push_run(#lane, #turns));
        match records {
            Records::OnTop => quote!(let (#run, mut #turn) = (#reserve, 0_usize);),
            _ => quote!(#run = #cx.stack.mark(); #reserve; let mut #turn = 0_usize;),
        }
    }

    /// Records or reverses the turn that has just run.
    fn end_turn(&mut self, id: LoopId) -> TokenStream {
        let plan = &self.plan.loops[id];
        if !self.plan.loop_has_work(self.graph, id) {
            return TokenStream::new();
        }
        if plan.fused.is_some() {
            return self.end_fused_turn(id);
        }
        let (cx, turn, turns, record) = (self.cx(), self.turn(id), self.turns(id), self.record(id));
        let count = (!plan.turns_from_range).then(|| quote!(#turns += 1;));
        if record.is_empty() {
            return quote!(#count);
        }
        let (run, lane) = (self.run(id), self.record_lane(id));
        let run = match plan.records {
            Records::Pushed => return quote!(#cx.push(#lane, (#(#record,)*)); #count),
            Records::OnTop => quote!(#run),
            Records::Marked => quote!(#cx.stack.run_at(#lane, #run)),
        };
        quote!(unsafe { #cx.write_run(#run, #turn, (#(#record,)*)) }; #turn += 1;)
    }

    /// What a jump from the block `from` does on its way out of a loop.
    pub(super) fn leave_loop(&mut self, id: LoopId, from: BlockId) -> TokenStream {
        let end = (!self.plan.loops[id].idle_exits.contains(&from)).then(|| self.end_turn(id));
        let finished = self.finish_loop(id);
        quote!(#end #finished)
    }

    fn finish_loop(&mut self, id: LoopId) -> TokenStream {
        let windows = (!self.plan.loops[id].turns_from_range).then(|| self.keep_windows(id));
        let (spans, closed) = (self.keep_spans(id), &self.opened[&id].after);
        quote!(#closed #windows #spans)
    }

    /// The code around a reverse loop that gets each turn's record back.
    fn recall_records(&mut self, id: LoopId) -> Opened {
        let (ws, turn, turns, run, record) = (
            self.ws(),
            self.turn(id),
            self.turns(id),
            self.run(id),
            self.record(id),
        );
        let mut opened = Opened::default();
        if record.is_empty() {
            return opened;
        }
        let lane = Self::uncaptured(&self.record_lane(id));
        let read = match self.plan.loops[id].records {
            Records::Pushed => quote!(#ws.stack.pop(#lane)),
            Records::OnTop => {
                opened.before = quote!(let #run = #ws.stack.pop_run(#lane, #turns););
                quote!(#run.read(#turn))
            }
            Records::Marked => {
                opened.after = quote!(#ws.stack.forget_since(#run););
                quote!(#ws.stack.run_at(#lane, #run).read(#turn))
            }
        };
        opened.each_turn = quote!(let (#(#record,)*) = unsafe { #read };);
        opened
    }

    pub(super) fn reverse_loop(&mut self, id: LoopId) -> TokenStream {
        let (plan, turn, turns) = (&self.plan.loops[id], self.turn(id), self.turns(id));
        if plan.fused.is_some() {
            return self.reverse_fused(id);
        }
        let (counted, windows) = (
            self.count_turns(id, Side::Reverse),
            self.open_windows(id, Side::Reverse),
        );
        let (values, records) = (self.recall_values(id), self.recall_records(id));
        let (invariants, body) = self.with_invariants(id, |this| this.reverse_level(Some(id)));
        let before = TokenStream::from_iter([windows.before, values, records.before, invariants]);
        let body = TokenStream::from_iter([records.each_turn, body, windows.each_turn]);
        let after = TokenStream::from_iter([windows.after, records.after]);
        let order = if plan.forwards {
            quote!(0..#turns)
        } else {
            quote!(::core::iter::Iterator::rev(0..#turns))
        };
        let (watch, restore) = self.restoration(id, &turn).unzip();
        let plain = quote!(#watch for #turn in #order { #restore #body } #after);
        let Some(totals) = &plan.wide else {
            return quote!(#counted if #turns > 0 { #before #plain });
        };
        let stretch = self.local("stretch".into());
        let totals: Vec<_> = totals.iter().map(|&value| self.adjoint(value)).collect();
        let (all, each) = (quote!([#(#totals),*]), quote!([#(mut #totals),*]));
        let run = if totals.is_empty() {
            plain
        } else {
            quote!(#all = #stretch.sum(#turns, #all, #[inline(always)] |#turn, #each| { #body #all }); #after)
        };
        let windows = self
            .windows_with_adjoints(id)
            .into_iter()
            .map(|position| self.window('w', id, position));
        let mut run = quote!(#stretch.specialise(true #(&& #windows.is_active())*, #[inline(always)] || { #run }););
        if let Some(sum) = self.plan.sole_sum(self.graph, id) {
            // Beside the work, this test saves that of each product.
            let seed = self.adjoint(sum);
            run = quote!(if !__rt::Number::is_zero(#seed) { #run });
        }
        quote!(#counted if #turns > 0 { #all = __rt::widened::<__M, _>(#turns, #[inline(always)] move |#stretch, #turns| { #before #run #all }); })
    }
}
