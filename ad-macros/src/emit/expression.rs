//! Expressions, and the Rust for each intrinsic.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};

use super::Emitter;
use crate::derivative::{Action, Expr, Intrinsic};
use crate::ir::{BlockId, Kind, ValueId};

fn is_infix(intrinsic: Intrinsic) -> bool {
    use Intrinsic::{Add, And, Differs, If, Less, Mul, Neg, Not, Or, Sub};
    matches!(
        intrinsic,
        Add | Sub | Mul | Neg | Less | Not | And | Or | If | Differs
    )
}

impl Emitter<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> TokenStream {
        match expr {
            &Expr::Local(local) | &Expr::Place(local) => self.spell(local).into_token_stream(),
            &Expr::Literal(value) => self.literal(value),
            Expr::Bool(truth) => truth.into_token_stream(),
            &Expr::Index(index) => Literal::usize_suffixed(index).into_token_stream(),
            Expr::Text(text) => text.into_token_stream(),
            Expr::Temporary(tokens) | Expr::User(tokens) => tokens.clone(),
            Expr::Rule(name) => quote_spanned!(self.here()=> __rt::rule::#name),
            &Expr::TypeOf(local) => self.lane_of(local).into_token_stream(),
            &Expr::EmptyGroup(block) => self.empty_group(block),
            Expr::Apply(Intrinsic::Hasten, operands) => self.hasten(operands),
            Expr::Apply(Intrinsic::Tally, terms) => self.tally(terms),
            Expr::Apply(intrinsic, operands) => self.apply(*intrinsic, operands),
            Expr::Pure(pure, operands) => {
                let operands: Vec<_> = operands.iter().map(|it| self.operand(it)).collect();
                pure.apply(&operands.iter().collect::<Vec<_>>())
            }
            Expr::Block(code, value) => {
                let (code, value) = (self.code(code), self.expr(value));
                quote!({ #code #value })
            }
        }
    }

    /// An expression that an operator or a method can be applied to.
    fn operand(&mut self, expr: &Expr) -> TokenStream {
        let tokens = self.expr(expr);
        match *expr {
            Expr::Apply(intrinsic, _) if is_infix(intrinsic) => quote!((#tokens)),
            Expr::Pure(..) | Expr::Block(..) => quote!((#tokens)),
            _ => tokens,
        }
    }

    fn is_float_literal(&self, expr: &Expr) -> bool {
        matches!(*expr, Expr::Literal(value) if self.graph.values[value].ty.peeled().is_float())
    }

    /// A float as a number, and anything else as it is.
    fn literal(&self, value: ValueId) -> TokenStream {
        let value = &self.graph.values[value];
        let Kind::Literal(tokens) = &value.kind else {
            unreachable!("only a literal is written out")
        };
        if !value.ty.peeled().is_float() {
            return tokens.clone();
        }
        // A literal whose type is left open would be looked at again after every later expression.
        let text = tokens.to_string().replace(['(', ')', ' '], "");
        if text.ends_with(|c: char| c.is_ascii_digit() || c == '.') && text.parse::<f64>().is_ok() {
            return quote_spanned!(self.here()=> __rt::literal::<__M>(#tokens));
        }
        quote_spanned!(self.here()=> __rt::constant::<__M>(&#tokens))
    }

    fn empty_group(&self, block: BlockId) -> TokenStream {
        // The long list of an enclosed block's types would be open until that block is reached.
        if self.derivative.enclosed.contains(block) {
            return quote!(__rt::Perhaps::<_> { nothing: () });
        }
        let types = self.derivative.group(block).map(|it| self.type_of(it));
        quote!(__rt::Perhaps::<(#(#types,)*)> { nothing: () })
    }

    fn apply(&mut self, intrinsic: Intrinsic, operands: &[Expr]) -> TokenStream {
        use Intrinsic as I;
        let needs_parentheses =
            (is_infix(intrinsic) && intrinsic != I::If) || intrinsic == I::Number;
        let print = |operand: &Expr| match *operand {
            // These stand in the pullback.
            Expr::TypeOf(record) if matches!(intrinsic, I::Release | I::RunToRead) => {
                self.uncaptured_lane(record)
            }
            _ if needs_parentheses => self.operand(operand),
            _ => self.expr(operand),
        };
        let mut printed: Vec<_> = operands.iter().map(print).collect();
        if let (I::OnWindow(_) | I::Element, [window, index, ..]) = (intrinsic, &mut printed[..])
            && self.is_vectorised_window(&operands[0])
        {
            *window = quote!((unsafe { #window.reaching(#index) }));
        }
        let (here, cx, ws) = (self.here(), self.cx(), self.ws());
        let method = |action: Action| format_ident!("{}", format!("{action:?}").to_lowercase());
        match (intrinsic, &printed[..]) {
            (I::Add, [a, b]) => quote!(#a + #b),
            (I::Sub, [a, b]) => quote!(#a - #b),
            (I::Mul, [a, b, ..]) if self.is_float_literal(&operands[1]) => {
                quote!(__rt::by_literal(#a, #b))
            }
            (I::Mul, [a, b]) if self.is_float_literal(&operands[0]) => {
                quote!(__rt::by_literal(#b, #a))
            }
            (I::Mul, [a, b]) => quote!(#a * #b),
            (I::Neg, [a]) => quote!(-#a),
            (I::Less, [a, b]) => quote!(#a < #b),
            (I::Differs, [a, b]) => quote!(#a != #b),
            (I::Not, [a]) => quote!(!#a),
            (I::And, all) => quote!(#(#all)&&*),
            (I::Or, all) => quote!(#(#all)||*),
            (I::If, [holds, yes, no]) => quote!(if #holds { #yes } else { #no }),
            (I::Tuple, all) => quote!((#(#all,)*)),
            (I::Field(index), [tuple]) => {
                let index = syn::Index::from(index);
                quote!(#tuple.#index)
            }
            (I::None, []) => quote!(::core::option::Option::None),
            (I::Discard, [a]) => quote!(_ = #a),

            (I::Number, [float]) => quote_spanned!(here=> __rt::constant::<__M>(&#float)),
            (I::Float, [number]) => quote!(__rt::Number::value(#number)),
            (I::Bits, [number]) => quote!(__rt::Number::value(#number).to_bits()),
            (I::Exponent, [integer]) => quote!(__rt::exponent::<__M>(#integer)),
            (I::Copied, [user]) => quote_spanned!(here=> __rt::Discrete::copied(&#user)),
            (I::WithValue, [float, number]) => {
                quote_spanned!(here=> __rt::with_value(&#float, #number))
            }
            (I::Lift(varying), [rule, float, all @ ..]) => {
                quote_spanned!(here=> __rt::lift(#rule, &#float, [#(#all),*], #varying))
            }
            (I::Evaluate, [rule, all @ ..]) => quote!(__rt::apply(#rule, [#(#all),*])),
            (I::Partial(index), [rule, result, all @ ..]) => {
                quote!(__rt::partial(#rule, #index, [#(#all),*], #result))
            }
            (I::ConfirmRule, [name, rule, result, all @ ..]) => {
                quote_spanned!(here=> __rt::confirm(#rule, [#(#all),*], #result, #name))
            }
            (I::ConfirmSame, [a, b]) => quote_spanned!(here=> __rt::confirm_same(#a, #b)),
            (I::Nought, []) => quote!(__rt::nought::<__M>()),
            (I::One, []) => quote!(__rt::literal::<__M>(1.0)),

            (I::Scale, [seed, factor]) => quote!(__rt::Number::scale(#seed, #factor)),
            (I::Select, [seed, factor]) => quote!(__rt::Number::select(#seed, #factor)),
            (I::Through(index), [rule, seed, all @ ..]) => {
                quote!(__rt::through(#rule, #index, #seed, [#(#all),*]))
            }
            (I::Over, [seed, divisor]) => quote!(__rt::over(#seed, #divisor)),
            (I::Mul, [a, b, pace]) => quote!(#pace.times(#a, #b)),
            (I::Scale, [seed, factor, pace]) => quote!(#pace.scale(#seed, #factor)),
            (I::Select, [seed, factor, pace]) => quote!(#pace.select(#seed, #factor)),
            (I::Over, [seed, divisor, pace]) => quote!(#pace.over(#seed, #divisor)),
            (I::Pull, [pullback, seed, pace]) => {
                quote_spanned!(here=> __rt::Pullback::pull_at(#pullback, #ws, #seed, #pace))
            }
            (I::PullEarly, all) => quote!(__rt::pull_early(#ws, #(#all),*)),
            (I::PullLate, [is_hastened, path, place, seed]) => {
                quote!(__rt::pull_late(#ws, #is_hastened, #path, &mut #place, #seed))
            }
            (I::IsHastened, [tally]) => quote!(__rt::is_hastened::<__M>(#tally)),

            (I::Tie, [lane, value]) => quote!(#lane.tie(#value)),
            (I::FixedLength, [lane]) => quote!(__rt::fixed_length(#lane)),
            (I::Ahead, [counter, steps]) => quote!(__rt::Counter::ahead(#counter, #steps)),
            (I::Until, [start, end]) => quote!(__rt::Counter::until(#start, #end)),
            (I::UpTo, [start, last]) => quote!(__rt::Counter::up_to(#start, #last)),
            (I::Exactly, [count, iterator]) => quote!(__rt::exactly(#count, #iterator)),

            (I::ConstantShadow, []) => quote!(__rt::Shadow::CONSTANT),
            (I::Lasting, [shadow]) => quote!(__rt::Shadow::with_lasting(#shadow, true)),
            (I::NoCotangent, []) => quote!(__rt::Cotangent::ZERO),
            (I::ZeroOf, [lane]) => quote!(__rt::zero(#lane)),
            (I::Nowhere, []) => quote!(__rt::nothing()),
            (I::Take, [place]) => quote!(__rt::Cotangent::take(&mut #place)),
            (I::Pull, [pullback, seed]) => {
                quote_spanned!(here=> __rt::Pullback::pull(#pullback, #ws, #seed))
            }
            (I::PullInto, [pullback, place, seed]) => {
                quote_spanned!(here=> __rt::pull_into(#pullback, #ws, &mut #place, #seed))
            }
            (I::Drain, [pullback, place]) => {
                quote_spanned!(here=> __rt::Filled::drain(#pullback, #ws, &mut #place))
            }
            (I::Deposit, [slot, cotangent]) => quote!(__rt::At::deposit(#slot, #cotangent, #ws)),
            (I::Withdraw, [slot]) => quote!(__rt::At::withdraw(#slot, #ws)),

            (I::LoadElement, [handle, index, float]) => {
                quote_spanned!(here=> #handle.load_element(#index, &#float, &#cx))
            }
            (I::StoreElement, [handle, index, number]) => {
                quote!(#handle.store_element(#index, #number, &#cx))
            }
            (I::AddToElement, [handle, index, term]) => {
                quote!(#handle.add_to_element(#index, #term, &#cx))
            }
            (I::AddressOf, [handle, index]) => quote!(#handle.at(#index)),
            (I::OnElement(action), [handle, index, term @ ..]) => {
                let action = method(action);
                quote!(#handle.adjoint(#index, #ws).#action(#(#term)*))
            }
            (I::OnWindow(action), [window, all @ ..]) => {
                let action = method(action);
                quote!(#window.#action(#(#all),*))
            }
            (I::AddSingly, [window, index, term]) => quote!(#window.add_singly(#index, #term)),
            (I::Adjoints, [handle, start, length]) => {
                quote!(#handle.adjoints(#start, #length, #ws))
            }
            (I::Perturbations, [handle]) => quote!(#handle.perturbations(&#cx)),
            (I::Noughts(length), []) => quote!([__rt::nought::<__M>(); #length]),
            (I::Gather, [place, term]) => {
                quote_spanned!(here=> __rt::Cotangent::accumulate(&mut #place, #term))
            }
            (I::Carry(index), [array, term]) => {
                quote!(__rt::Cotangent::accumulate(&mut #array[#index], #term))
            }
            (I::Carried(index), [array]) => quote!(#array[#index]),
            (I::Shift, [array]) => quote!(__rt::shift(&mut #array)),

            (I::Subscripts, all) => quote!(&[#(#all),*]),
            (I::LoadEntry, [array, at, float]) => {
                quote_spanned!(here=> __rt::load_entry(&#array, #at, &#float, #cx))
            }
            (I::StoreEntry, [array, at, number]) => {
                quote!(__rt::NestedShadow::<__M>::set_entry(&mut #array, #at, #number))
            }
            (I::AddToEntry, [array, at, term]) => {
                quote!(__rt::add_to_entry::<__M>(&mut #array, #at, #term))
            }
            (I::OnEntry(Action::Add), [array, adjoint, at, term]) => {
                quote!(__rt::ArrayShadow::<__M>::add_to(&#array, &mut #adjoint, #at, #term, #ws))
            }
            (I::OnEntry(action), [array, adjoint, at]) => {
                let place = quote!(__rt::entry_adjoint::<__M, _>(#array, &mut #adjoint, #at));
                match action {
                    Action::Take => quote!(__rt::Cotangent::take(#place)),
                    _ => quote!((*#place)),
                }
            }
            (I::CopyEntries, [array, user, rows @ ..]) => {
                let rows = match rows {
                    [] => quote!(usize::MAX),
                    _ => quote!(0_usize #(.max(#rows))*.saturating_add(1)),
                };
                quote_spanned!(here=> __rt::ArrayShadow::copy(&#array, &#user, #rows, #cx))
            }
            (I::ReadCopy, [copy, at]) => {
                // A named constant of the user's stays out of the `unsafe` block.
                let held = self.local("at".into());
                let read = quote!(__rt::Snapshot::<__M>::read(&#copy, #held, #ws));
                quote!(({ let #held = #at; unsafe { #read } }))
            }
            (I::PutElement, [array, index, shadow]) => {
                quote_spanned!(here=> __rt::put_element(&mut #array, #index, #shadow))
            }
            (I::TakeElement, [adjoint, index]) => quote!(__rt::take_element(&mut #adjoint, #index)),
            (I::ShadowOf, [number]) => quote!(__rt::Real::<__M>::of(#number)),
            (I::Inert, []) => quote!(__rt::INERT),

            (I::Borrow, [place]) => quote!(&#place[..]),
            (I::NoSlice, []) => quote!(&[][..]),
            (I::Hold, [slice]) => quote!(_ = #slice.len()),
            (I::Keep, [handle, slice, start, length]) => {
                quote!(#handle.keep(#slice, #start, #length, #cx))
            }
            (I::NothingKept, []) => quote!(__rt::KeptFloats::<__rt::Num<__M>>::none()),
            (I::ReadKept, [kept]) => quote!((unsafe { #kept.read(&#ws.store) })),
            (I::Prefix, [kept, length]) => quote!(#kept.prefix(#length)),
            (I::Element, [kept, index]) => quote!(#kept.at(#index)),
            (I::EmptyHull, []) => quote!(__rt::Hull::EMPTY),
            (I::Cover, [hull, start, length]) => quote!(#hull.cover(#start, #length)),
            (I::CoverUpTo, [hull, end, length]) => quote!(#hull.cover_up_to(#end, #length)),
            (I::IsCovered, [hull]) => quote!(#hull.is_some()),
            (I::KeepSpan, [hull, handle, slice]) => quote!(#hull.keep(#handle, #slice, #cx)),
            (I::EmptySpan, []) => quote!(__rt::Span::<__rt::Num<__M>>::none()),
            (I::ReadSpan, [span, start]) => {
                // A named constant of the user's stays out of the `unsafe` block.
                let first = self.local("first".into());
                quote!(({ let #first = #start; unsafe { #span.read(#first, &#ws.store) } }))
            }

            (I::Lock(pinned) | I::Unlock(pinned), []) => {
                let pinned = format_ident!("{}", format!("{pinned:?}"));
                match intrinsic {
                    I::Lock(_) => quote!(#cx.lock(__rt::Pinned::#pinned)),
                    _ => quote!(#cx.unlock(__rt::Pinned::#pinned)),
                }
            }
            (I::Reserve, [lane, count]) => quote!(#cx.push_run(#lane, #count)),
            (I::Release, [lane, count]) => quote!(#ws.stack.pop_run(#lane, #count)),
            (I::RunToWrite, [lane, mark]) => quote!(#cx.stack.run_at(#lane, #mark)),
            (I::RunToRead, [lane, mark]) => quote!(#ws.stack.run_at(#lane, #mark)),
            (I::StackMark, []) => quote!(#cx.stack.mark()),
            (I::StackBottom, []) => quote!(__rt::Mark::BOTTOM),
            (I::ForgetStack, [mark]) => quote!(#ws.stack.forget_since(#mark)),
            (I::StoreMark, []) => quote!(#cx.store.mark()),
            (I::StoreUsed, []) => quote!(#cx.store.used()),
            (I::ForgetStore, [mark]) => quote!(#cx.store.forget_since(#mark)),
            (I::ArenaUsed, []) => quote!(#cx.arena.used()),
            (I::NewReclaimer, []) => quote!(__rt::Reclaimer::new(&#cx)),
            (I::Spare, [reclaimer, size]) => quote!(#reclaimer.spare_since(#size, #cx)),
            (I::Reclaim, [reclaimer, grew, latest, shadows @ ..]) => {
                // Pairs nest to any number, and tuples stop at sixteen.
                let shadows = shadows
                    .iter()
                    .fold(quote!(()), |rest, it| quote!((#it, #rest)));
                let latest = match operands[2] {
                    Expr::Place(_) => &quote!(::core::option::Option::Some(&mut #latest)),
                    _ => latest,
                };
                quote!(#shadows = #reclaimer.end_turn(#grew, #shadows, #latest, #cx))
            }
            (I::Restore, [latest, iteration]) => {
                quote!(unsafe { __rt::restore_arena(&mut #latest, #iteration, #ws) })
            }
            (I::Spill, [variable]) => quote!(#variable = ::core::hint::black_box(#variable)),

            (I::BeginSearch, []) => quote!(__rt::NanSearch::begin(#ws)),
            (I::EndSearch, [search, cotangents]) => quote!(#search.end(#cotangents, #ws)),
            (I::IsFinite, [adjoint]) => quote!(__rt::Cotangent::all_finite(#adjoint)),
            (I::IsArenaFinite, []) => quote!(__rt::spoilt_words(#ws) == 0),
            (I::Blame, [step]) => quote!(__rt::blame(#step)),
            _ => unreachable!("{intrinsic:?} does not take {} operands", operands.len()),
        }
    }
}
