//! Loops, forwards and in reverse.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::Lifetime;

use super::Emitter;
use super::repeat::Prelude;
use crate::analysis::plan::{Datum, Seed, Window};
use crate::ir::{Arithmetic, BlockId, Direction, Header, LoopId, Op, Region, ValueId};

impl Emitter<'_> {
    /// How many turns came before the one in hand.
    fn turn(&self, id: LoopId) -> Ident {
        self.local(format!("turn{}", id.0))
    }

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

    /// Brings into scope the number of turns, unless they are counted, and the length of the range.
    fn count_turns(&mut self, id: LoopId, is_forward: bool) -> TokenStream {
        let mut prelude = Prelude::first_turn(id, is_forward);
        let Some(range) = self.graph.loops[id].range else {
            return prelude.code;
        };
        let (turns, length) = (self.turns(id), self.local(format!("length{}", id.0)));
        let counts_down = range.direction == Direction::Down
            && (self.plan.repeated[range.counter] || !self.plan.loops[id].windows.is_empty());
        if let Some(end) = range
            .end
            .filter(|_| self.plan.loops[id].turns_from_range || counts_down)
        {
            [range.start, end]
                .into_iter()
                .for_each(|value| self.fetch(&mut prelude, Datum::Value(value)));
            let (code, start, end, lane) = (
                std::mem::take(&mut prelude.code),
                self.operand(range.start),
                self.operand(end),
                self.lane(range.counter),
            );
            prelude.code =
                quote!(let #length = { #code __rt::Counter::until(#lane.tie(#start), #end) };);
            prelude.code.extend(
                self.plan.loops[id]
                    .turns_from_range
                    .then(|| quote!(let #turns = #length;)),
            );
        }
        prelude.code
    }

    /// The index of a window's first element, which exists if the loop has a turn.
    fn window_start(&mut self, id: LoopId, window: &Window, is_forward: bool) -> TokenStream {
        let mut prelude = Prelude::first_turn(id, is_forward);
        self.fetch(&mut prelude, Datum::Value(window.first));
        let (code, first) = (prelude.code, self.operand(window.first));
        quote!({ #code #first })
    }

    fn windows_with_adjoints(&self, id: LoopId) -> Vec<(usize, &'_ Window)> {
        let is_used = |window: &Window| {
            window
                .accesses
                .iter()
                .any(|access| self.plan.live[access.0])
        };
        self.plan.loops[id]
            .windows
            .iter()
            .enumerate()
            .filter(|found| is_used(found.1))
            .collect()
    }

    /// Opens a loop's windows. Returns that code, what ends each turn, and what ends the loop.
    fn open_windows(&mut self, id: LoopId, is_forward: bool) -> [TokenStream; 3] {
        let (ws, turns, turn) = (self.ws(), self.turns(id), self.turn(id));
        let [mut before, mut each, mut after] = std::array::from_fn(|_| TokenStream::new());
        let windows: Vec<_> = self
            .windows_with_adjoints(id)
            .into_iter()
            .map(|(position, window)| (position, window.clone()))
            .collect();
        for (position, window) in windows {
            let mut prelude = Prelude::first_turn(id, is_forward);
            self.fetch(&mut prelude, Datum::Value(window.handle));
            let (recall, handle, start, overhang) = (
                prelude.code,
                self.name(window.handle),
                self.window_start(id, &window, is_forward),
                window.overhang(),
            );
            let (adjoints, carry) = (
                self.window('w', id, position),
                self.window('y', id, position),
            );
            before.extend(quote!(let #adjoints = { #recall #handle.adjoints(if #turns > 0 { #start } else { 0 }, #turns + #overhang, #ws) };));
            if window.carried {
                before.extend(quote!(let mut #carry = [__rt::nought::<__M>(); #overhang + 1];));
                each.extend(quote!(#adjoints.add(#turn, __rt::shift(&mut #carry));));
                after.extend(
                    (0..overhang)
                        .map(|index| quote!(#adjoints.add(#turns + #index, #carry[#index]);)),
                );
            }
        }
        [before, each, after]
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
        let (cx, turn, turns) = (self.cx(), self.turn(id), self.turns(id));
        let [mut before, mut after] = std::array::from_fn(|_| TokenStream::new());
        if has_work && plan.turns_from_range {
            before.extend(self.count_turns(id, true));
        }
        let mut each = TokenStream::new();
        if let Some(seeds) = plan.fused.as_ref() {
            let (ws, early) = (self.ws(), self.early_adjoints(id));
            let (zeros, seeds): (Vec<_>, TokenStream) = (
                early
                    .iter()
                    .map(|&value| self.zero_adjoint(value))
                    .collect(),
                seeds.iter().map(|seed| self.seed(id, seed)).collect(),
            );
            let [opened, shifted, flushed] = self.open_windows(id, true);
            let names: Vec<_> = early.iter().map(|&value| self.adjoint(value)).collect();
            let (total, sums) = (self.local(format!("e{}", id.0)), self.released_sums(id));
            self.locals
                .entry(self.graph.blocks[self.graph.loops[id].preheader].level)
                .or_default()
                .insert(format!("e{}", id.0));
            let mark = self.local(format!("kept{}", id.0));
            before.extend(quote!(let #ws = &*#cx; let #mark = #cx.store.mark(); let mut #turn = 0_usize; #(#zeros)* #seeds #opened));
            (each, after) = (shifted, quote!(#flushed #(#sums)* #total = (#(#names,)*);));
        } else if has_work && plan.reserved && !self.record(id).is_empty() {
            let (run, lane) = (self.local(format!("run{}", id.0)), self.record_lane(id));
            before.extend(quote!(let (#run, mut #turn) = (#cx.push_run(#lane, #turns), 0_usize);));
        }
        self.turn_ends.insert(id, (each, after.clone()));
        let body = self.nodes(&body.nodes);
        let repeats = self.graph.loops[id].blocks().any(|block| matches!(self.graph.blocks[block].terminator, crate::ir::Terminator::Repeat(of, _) if of == id));
        let end = repeats.then(|| self.end_turn(id));
        let (watch, reclaim) = self.reclamation(id).filter(|_| repeats).unzip();
        before.extend(watch);
        self.span = self.graph.loops[id].span;
        let locals = self.declarations(Some(id));
        // The label also makes an error of any `break` or `continue` that a macro hides.
        let body = quote!({ #locals #turn_label: { #body } #end #reclaim });
        match header {
            Header::Forever => (before, quote!(#label: loop #body)),
            Header::For { pattern, iterator } => {
                let finished = self.finish_loop(id);
                (
                    before,
                    quote!(#label: { for #pattern in #iterator #body #finished }),
                )
            }
        }
    }

    /// Records or reverses the turn that has just run.
    fn end_turn(&mut self, id: LoopId) -> TokenStream {
        let plan = &self.plan.loops[id];
        if !self.plan.loop_has_work(self.graph, id) {
            return TokenStream::new();
        }
        let (cx, turn, turns, record) = (self.cx(), self.turn(id), self.turns(id), self.record(id));
        if plan.fused.is_some() {
            let (reverse, shifted) = (self.reverse_level(Some(id)), &self.turn_ends[&id].0);
            let reclaim = (!self.graph.is_innermost(id) || !self.graph.is_scalar(id)).then(|| {
                let mark = self.local(format!("kept{}", id.0));
                quote!(#cx.store.forget_since(#mark);)
            });
            return quote!({ #reverse } #shifted #reclaim #turn += 1;);
        }
        let count = (!plan.turns_from_range).then(|| quote!(#turns += 1;));
        match (record.is_empty(), plan.reserved) {
            (true, _) => quote!(#count),
            (false, true) => {
                let run = self.local(format!("run{}", id.0));
                quote!(unsafe { #cx.write_run(#run, #turn, (#(#record,)*)) }; #turn += 1;)
            }
            (false, false) => {
                let lane = self.record_lane(id);
                quote!(#cx.push(#lane, (#(#record,)*)); #count)
            }
        }
    }

    /// What a jump from the block `from` does on its way out of a loop.
    pub(super) fn leave_loop(&mut self, id: LoopId, from: BlockId) -> TokenStream {
        let end = (!self.plan.loops[id].idle_exits.contains(&from)).then(|| self.end_turn(id));
        let finished = self.finish_loop(id);
        quote!(#end #finished)
    }

    /// Keeps the windows that the reverse pass will read, now that their extent is known.
    fn finish_loop(&mut self, id: LoopId) -> TokenStream {
        let (cx, turns) = (self.cx(), self.turns(id));
        let mut code = self.turn_ends[&id].1.clone();
        for &(_, position) in self.plan.needs.kept.range((id, 0)..=(id, usize::MAX)) {
            let window = &self.plan.loops[id].windows[position];
            let Some(Op::Handle(sequence)) = self
                .graph
                .definition(window.handle)
                .map(|definition| &definition.op)
            else {
                continue;
            };
            let (values, handle, place, overhang) = (
                self.window('x', id, position),
                self.name(window.handle),
                &sequence.place,
                window.overhang(),
            );
            let start = self.window_start(id, window, true);
            code.extend(quote!(if #turns > 0 { #values = #handle.keep(&#place[..], #start, #turns + #overhang, #cx); }));
        }
        code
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

    /// The values from before a fused loop that its turns add cotangents to.
    pub(super) fn early_adjoints(&self, id: LoopId) -> Vec<ValueId> {
        let live = self
            .graph
            .instructions_in(id)
            .filter(|found| self.plan.live[found.0]);
        let mut values: Vec<_> = live.flat_map(|found| found.1.op.sources()).collect();
        values.retain(|&value| {
            self.graph.is_active(value)
                && !self.graph.loops[id].contains(self.graph.values[value].block)
        });
        values.sort_unstable();
        values.dedup();
        values
    }

    fn seed(&mut self, id: LoopId, seed: &Seed) -> TokenStream {
        let mut prelude = Prelude::first_turn(id, true);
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

    pub(super) fn reverse_loop(&mut self, id: LoopId) -> TokenStream {
        let (plan, ws, turn, turns) = (
            &self.plan.loops[id],
            self.ws(),
            self.turn(id),
            self.turns(id),
        );
        if plan.fused.is_some() {
            let (total, early) = (self.local(format!("e{}", id.0)), self.early_adjoints(id));
            let add = |(index, value)| {
                let index = syn::Index::from(index);
                self.contribute(value, &quote!(#total.#index))
            };
            return early.into_iter().enumerate().map(add).collect();
        }
        let (counted, [opened, shifted, flushed]) =
            (self.count_turns(id, false), self.open_windows(id, false));
        let kept = self
            .plan
            .needs
            .kept
            .range((id, 0)..=(id, usize::MAX))
            .map(|&(_, position)| {
                let (values, overhang) = (
                    self.window('x', id, position),
                    plan.windows[position].overhang(),
                );
                quote!(let #values = &unsafe { #values.read(&#ws.store) }[..#turns + #overhang];)
            });
        let kept: TokenStream = kept.collect();
        let (record, run) = (self.record(id), self.local(format!("run{}", id.0)));
        let lane = (!record.is_empty()).then(|| Self::uncaptured(&self.record_lane(id)));
        let (taken, popped) = match lane {
            None => (quote!(), quote!()),
            Some(lane) if plan.reserved => (
                quote!(let #run = #ws.stack.pop_run(#lane, #turns);),
                quote!(let (#(#record,)*) = unsafe { #run.read(#turn) };),
            ),
            Some(lane) => (
                quote!(),
                quote!(let (#(#record,)*) = unsafe { #ws.stack.pop(#lane) };),
            ),
        };
        let order = if plan.forwards {
            quote!(0..#turns)
        } else {
            quote!(::core::iter::Iterator::rev(0..#turns))
        };
        let (watch, restore) = self.restoration(id, &turn).unzip();
        let body = self.reverse_level(Some(id));
        quote!(#counted if #turns > 0 { #opened #kept #taken #watch for #turn in #order { #restore #popped #body #shifted } #flushed })
    }
}
