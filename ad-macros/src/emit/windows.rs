//! The parts of slices that a loop's reverse works on: their adjoints, and their kept values.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::Emitter;
use super::repeat::{Prelude, Side};
use crate::analysis::plan::{Datum, Window};
use crate::ir::{InstructionId, LoopId, Op, ValueId};

/// The code around a loop whose windows are open.
#[derive(Default, Clone)]
pub struct Opened {
    pub before: TokenStream,
    pub each_turn: TokenStream,
    pub after: TokenStream,
}

impl Emitter<'_> {
    /// The index of a window's first element, which exists if the loop has a turn.
    fn window_start(&mut self, id: LoopId, window: &Window, side: Side) -> TokenStream {
        let mut prelude = Prelude::first_turn(id, side);
        self.fetch(&mut prelude, Datum::Value(window.first));
        let (code, first) = (prelude.code, self.operand(window.first));
        quote!({ #code #first })
    }

    pub(super) fn windows_with_adjoints(&self, id: LoopId) -> Vec<usize> {
        let windows = &self.plan.loops[id].windows;
        let is_used = |&position: &usize| {
            windows[position]
                .accesses
                .iter()
                .any(|access| self.plan.live[access.0])
        };
        (0..windows.len()).filter(is_used).collect()
    }

    pub(super) fn open_windows(&mut self, id: LoopId, side: Side) -> Opened {
        let (plan, ws, turns, turn) = (self.plan, self.ws(), self.turns(id), self.turn(id));
        let mut opened = Opened::default();
        for position in self.windows_with_adjoints(id) {
            let window = &plan.loops[id].windows[position];
            let mut prelude = Prelude::first_turn(id, side);
            self.fetch(&mut prelude, Datum::Value(window.handle));
            let (recall, handle) = (prelude.code, self.name(window.handle));
            let (mut start, overhang) = (self.window_start(id, window, side), window.overhang());
            if side == Side::Forward {
                start = quote!(if #turns > 0 #start else { 0 });
            }
            let (adjoints, carry) = (
                self.window('w', id, position),
                self.window('y', id, position),
            );
            opened.before.extend(quote!(let #adjoints = { #recall #handle.adjoints(#start, #turns + #overhang, #ws) };));
            if window.carried {
                opened
                    .before
                    .extend(quote!(let mut #carry = [__rt::nought::<__M>(); #overhang + 1];));
                opened
                    .each_turn
                    .extend(quote!(#adjoints.add(#turn, __rt::shift(&mut #carry));));
                let flush = |index| quote!(#adjoints.add(#turns + #index, #carry[#index]););
                opened.after.extend((0..overhang).map(flush));
            }
        }
        opened
    }

    /// Finds the perturbations of the slices that a loop reads and writes, for `jvp` and `hvp`.
    pub(super) fn find_perturbations(&self, id: LoopId) -> TokenStream {
        let (cx, handles) = (self.cx(), &self.plan.loops[id].steady_handles);
        let find = |&handle: &ValueId| {
            let (found, handle) = (self.local(format!("u{}", handle.0)), self.name(handle));
            quote!(let #found = #handle.perturbations(&#cx);)
        };
        handles.iter().map(find).collect()
    }

    /// What the forward code of an element operation goes through.
    pub(super) fn elements(&self, access: InstructionId, handle: ValueId) -> Ident {
        let level = self.graph.blocks[self.graph.instructions[access].block].level;
        if level.is_some_and(|id| self.plan.loops[id].steady_handles.contains(&handle)) {
            return self.local(format!("u{}", handle.0));
        }
        self.name(handle)
    }

    /// The positions of the windows whose values the reverse loop reads.
    pub(super) fn kept_windows(&self, id: LoopId) -> Vec<usize> {
        let kept = self.plan.needs.kept.range((id, 0)..=(id, usize::MAX));
        kept.map(|kept| kept.1).collect()
    }

    /// The spans that are kept when this loop ends.
    pub(super) fn spans_of(&self, id: LoopId) -> Vec<usize> {
        let needed = self.plan.needs.spans.iter().copied();
        needed
            .filter(|&span| self.plan.spans[span].nest == id)
            .collect()
    }

    /// Readies what a loop keeps when it ends. By then a name of the user's may be hidden.
    pub(super) fn prepare_keeping(&self, id: LoopId) -> TokenStream {
        let borrow = |position: usize| {
            let slice = self.users_slice(self.plan.loops[id].windows[position].handle);
            let name = self.window('b', id, position);
            self.graph.loops[id]
                .has_exit
                .then(|| quote!(let #name = #slice;))
        };
        let borrows = self.kept_windows(id).into_iter().map(borrow);
        let hulls = self
            .spans_of(id)
            .into_iter()
            .map(|span| self.span_name('h', span));
        quote!(#(#borrows)* #(let mut #hulls = __rt::Hull::EMPTY;)*)
    }

    /// Adds the element that a load has read to its span, unless its window will.
    pub(super) fn cover_load(&self, load: InstructionId) -> Option<TokenStream> {
        let Op::LoadElement { index, .. } = self.graph.instructions[load].op else {
            return None;
        };
        // The reverse pass does not repeat a load whose index is not tracked.
        let is_tracked = self.plan.needs.tracked.contains(&index);
        let span = self.plan.span_of(load).filter(|_| is_tracked)?;

        let (hull, index) = (self.span_name('h', span), self.operand(index));
        (self.plan.needs.spans.contains(&span) && self.plan.window_of(self.graph, load).is_none())
            .then(|| quote!(#hull.cover(#index, 1);))
    }

    /// Keeps what the reverse of a loop will read, once its number of turns is known.
    pub(super) fn keep_windows(&mut self, id: LoopId) -> TokenStream {
        let (plan, cx, turns) = (self.plan, self.cx(), self.turns(id));
        let mut code = TokenStream::new();
        for position in self.kept_windows(id) {
            let window = &plan.loops[id].windows[position];
            let (start, overhang) = (
                self.window_start(id, window, Side::Forward),
                window.overhang(),
            );
            let keep = if let Some(span) = plan.span_of_window(id, position) {
                let hull = self.span_name('h', span);
                quote!(#hull.cover(#start, #turns + #overhang);)
            } else {
                let (kept, handle) = (self.window('x', id, position), self.name(window.handle));
                let values = if self.graph.loops[id].has_exit {
                    self.window('b', id, position).into_token_stream()
                } else {
                    self.users_slice(window.handle)
                };
                quote!(#kept = #handle.keep(#values, #start, #turns + #overhang, #cx);)
            };
            code.extend(quote!(if #turns > 0 { #keep }));
        }
        code
    }

    pub(super) fn keep_spans(&self, id: LoopId) -> TokenStream {
        let (plan, cx, mut code) = (self.plan, self.cx(), TokenStream::new());
        for span in self.spans_of(id) {
            let (hull, kept) = (self.span_name('h', span), self.span_name('z', span));
            let (handle, values) = (
                self.name(plan.spans[span].handle),
                self.users_slice(plan.spans[span].handle),
            );
            code.extend(quote!(if #hull.is_some() { #kept = #hull.keep(#handle, #values, #cx); }));
        }
        code
    }

    fn users_slice(&self, handle: ValueId) -> TokenStream {
        let place = &self
            .graph
            .sequence(handle)
            .expect("only a slice with a place is kept")
            .place;
        quote!(&#place[..])
    }

    /// The kept values of a span, from the slice's index `start` on.
    pub(super) fn read_span(&self, span: usize, start: &TokenStream) -> TokenStream {
        let (kept, ws, first) = (
            self.span_name('z', span),
            self.ws(),
            self.local("first".into()),
        );
        quote!(({ let #first = #start; unsafe { #kept.read(#first, &#ws.store) } }))
    }

    /// Brings the kept values of a loop's windows into scope, for its reverse.
    pub(super) fn recall_values(&mut self, id: LoopId) -> TokenStream {
        let (plan, ws, turns) = (self.plan, self.ws(), self.turns(id));
        let positions = self.kept_windows(id);
        let recall = |position| {
            let (kept, window) = (
                self.window('x', id, position),
                &plan.loops[id].windows[position],
            );
            let values = match plan.span_of_window(id, position) {
                Some(span) => {
                    let start = self.window_start(id, window, Side::Reverse);
                    self.read_span(span, &start)
                }
                None => quote!(unsafe { #kept.read(&#ws.store) }),
            };
            let overhang = window.overhang();
            quote!(let #kept = &#values[..#turns + #overhang];)
        };
        positions.into_iter().map(recall).collect()
    }
}
