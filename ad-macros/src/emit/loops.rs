//! Loops, forwards and in reverse.

use proc_macro2::TokenStream;
use quote::quote;

use super::Emitter;
use super::names::Owner;
use crate::derivative::{Code, Expr, Frame, Local, OfLoop, OfSlice, Order, Reversal, Statement};
use crate::ir::{Jump, LoopId};

impl Emitter<'_> {
    /// The statements before a loop, and the loop.
    pub(super) fn forward_loop(&mut self, id: LoopId) -> (TokenStream, TokenStream) {
        let (looping, cx, ws) = (&self.derivative.loops[id], self.cx(), self.ws());
        let body = self.code(&looping.body);
        self.span = self.graph.loops[id].span;
        let workspace = (self.derivative.is_fused(id)).then(|| quote!(let #ws = &*#cx;));
        let (setup, prologue) = (
            self.code(&looping.frame.setup),
            self.code(&looping.frame.prologue),
        );
        let end = self.graph.repeats(id).then(|| {
            let (epilogue, latch) = (
                self.code(&looping.frame.epilogue),
                self.code(&looping.latch),
            );
            quote!(#epilogue #latch)
        });
        let locals = self.declarations(Owner::Level(Some(id)));
        let (label, body_label) = (&looping.label, &looping.body_label);
        // The label also makes an error of any `break` or `continue` that a macro hides.
        let body = quote!({ #locals #prologue #body_label: { #body } #end });
        let code = match &looping.header {
            None => quote!(#label: loop #body),
            Some((pattern, iterator)) => {
                let (iterator, finish) = (self.expr(iterator), self.code(&looping.frame.finish));
                quote!(#label: { for #pattern in #iterator #body #finish })
            }
        };
        (quote!(#workspace #setup), code)
    }

    pub(super) fn jump(&mut self, jump: &Jump) -> TokenStream {
        let mut code = TokenStream::new();
        for &id in &jump.leaves {
            let looping = &self.derivative.loops[id];
            if !looping.idle_exits.contains(&jump.from) {
                code.extend(self.code(&looping.frame.epilogue));
            }
            code.extend(self.code(&looping.frame.finish));
        }
        let Jump { label, value, .. } = jump;
        quote!(#code break #label #value;)
    }

    pub(super) fn reverse_batch(&mut self, id: LoopId, is_due: &TokenStream) -> TokenStream {
        let [record, count, iteration, reversed] = [
            OfLoop::Record,
            OfLoop::Count,
            OfLoop::Iteration,
            OfLoop::Reversed,
        ]
        .map(|role| Local::Loop(id, role));
        let [push, pop] = [Statement::Push, Statement::Pop].map(|it| self.statement(&it(record)));
        let [count, iteration, reversed] = [count, iteration, reversed].map(|it| self.spell(it));
        let pullback = self.code(&self.derivative.loops[id].pullback);
        let waiting = quote!(::core::iter::Iterator::rev(#reversed..#count + 1));
        quote!(#push if #is_due {
            for #iteration in #waiting { #pop #pullback }
            #reversed = #count + 1;
        })
    }

    pub(super) fn reverse_loop(&mut self, id: LoopId) -> TokenStream {
        let looping = &self.derivative.loops[id];
        let Reversal::Loop(frame, order) = &looping.reversal else {
            unreachable!("the verifier has seen to it")
        };
        self.span = self.graph.loops[id].span;
        let Frame {
            setup,
            prologue,
            epilogue,
            finish,
        } = frame;
        // An idle loop still pops its records, but need not open its slices.
        let (opening, setup): (Code, Code) = setup.iter().cloned().partition(|statement| {
            matches!(order, Order::Vectorised { .. })
                && matches!(*statement, Statement::Let(Local::Slice(of, _, role), _)
                    if of == id && role != OfSlice::Seed)
        });
        let pullback = &looping.pullback;
        let [setup, opening, prologue, pullback, epilogue, finish] =
            [&setup, &opening, prologue, pullback, epilogue, finish].map(|code| self.code(code));
        let [count, iteration] =
            [OfLoop::Count, OfLoop::Iteration].map(|role| self.spell(Local::Loop(id, role)));
        let body = quote!(#prologue #pullback #epilogue);
        let over = |range| quote!(for #iteration in #range { #body } #finish);
        let code = match order {
            Order::Backwards => {
                let code = over(quote!(::core::iter::Iterator::rev(0..#count)));
                quote!(#setup #code)
            }
            Order::Forwards => {
                let code = over(quote!(0..#count));
                quote!(#setup #code)
            }
            Order::Vectorised {
                totals,
                gathered,
                windows,
                seeds,
            } => {
                let stretch = self.local("stretch".into());
                let inline = super::inlined();
                let adjoints = totals
                    .iter()
                    .map(|&total| self.spell(Local::Adjoint(total)));
                let adjoints: Vec<_> = adjoints.collect();
                let gathered = gathered.iter().map(|&total| self.spell(total));
                let sums = Vec::from_iter(adjoints.iter().cloned().chain(gathered));
                let all = quote!([#(#adjoints),*]);
                let mut code = if sums.is_empty() {
                    over(quote!(0..#count))
                } else {
                    let (list, each) = (quote!([#(#sums),*]), quote!([#(mut #sums),*]));
                    let add = quote!(#inline |#iteration, #each| { #body #list });
                    quote!(#list = #stretch.sum(#count, #list, #add); #finish)
                };
                let windows = windows.iter().map(|&window| self.spell(window));
                let seeds = seeds.iter().map(|&seed| self.spell(seed));
                let zeros = Vec::from_iter(seeds.map(|it| quote!(__rt::Number::is_zero(#it))));
                let is_usual = quote!(true #(&& #windows.is_active())* #(&& !#zeros)*);
                let (given, taken) = self.kept_values(frame);
                code = quote! {
                    #opening
                    <__M as __rt::Mode>::specialise(#is_usual, #given #inline |#taken| { #code });
                };
                if !zeros.is_empty() {
                    code = quote!(if !(#(#zeros)&&*) { #code });
                }
                let run = quote!(#inline move |#stretch, #count| { #setup #code #all });
                quote!(#all = __rt::widened::<__M, _>(#count, #run);)
            }
        };
        quote!(if #count > 0 { #code })
    }

    /// Such a window is as long as its reverse loop counts, and its overhang. So no index can leave
    /// it, whatever the user's code did.
    pub(super) fn is_vectorised_window(&self, window: &Expr) -> bool {
        matches!(*window, Expr::Local(Local::Slice(of, _, OfSlice::Adjoints | OfSlice::Values))
            if matches!(self.derivative.order(of), Some(Order::Vectorised { .. })))
    }

    /// The three slices that `specialise` passes to a loop, as arguments and as parameters.
    fn kept_values(&self, frame: &Frame) -> (TokenStream, TokenStream) {
        let kept = frame.setup.iter().filter_map(|statement| match *statement {
            Statement::Let(local @ Local::Slice(.., OfSlice::Values), _) => Some(self.spell(local)),
            _ => None,
        });
        let kept = kept.map(|name| (quote!(#name,), quote!(#name,)));
        let unused = std::iter::repeat((quote!(__rt::Numbers::none(),), quote!(_,)));
        kept.chain(unused).take(3).unzip()
    }
}
