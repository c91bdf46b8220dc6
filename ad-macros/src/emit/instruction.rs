//! The forward code of one instruction.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use super::Emitter;
use crate::analysis::plan::Datum;
use crate::ir::{
    Access, Arithmetic, End, Input, Instruction, InstructionId, Op, Receiver, Repr, Root, Sequence,
    Step, ValueId, Variant,
};

pub fn rule_of(kind: Arithmetic) -> TokenStream {
    match kind {
        Arithmetic::Add => quote!(add),
        Arithmetic::Sub => quote!(sub),
        Arithmetic::Mul => quote!(mul),
        Arithmetic::Div => quote!(div),
        Arithmetic::Neg => quote!(neg),
    }
}

impl Emitter<'_> {
    pub(super) fn instruction(&mut self, id: InstructionId) -> TokenStream {
        let instruction = &self.graph.instructions[id];
        self.span = instruction.span;
        let code = &instruction.code;
        if self.plan.hoisted.contains(&id) {
            return code.clone();
        }
        let own = match instruction
            .result
            .map(|result| (result, self.graph.values[result].repr))
        {
            _ if matches!(instruction.op, Op::IntoStream(..)) => {
                self.shadow_operation(id, instruction)
            }
            Some((result, Repr::Constant)) => {
                self.constant(instruction, result, &instruction.value)
            }
            Some((result, Repr::Number)) if !matches!(instruction.op, Op::Convert(_)) => {
                self.number_operation(id, instruction, result, &instruction.value)
            }
            _ => self.shadow_operation(id, instruction),
        };
        let covered = self.cover_load(id);
        quote!(#code #own #covered)
    }

    /// An instruction that was moved before a loop, where it reads the user's variable itself.
    pub(super) fn hoisted(&mut self, id: InstructionId) -> TokenStream {
        let instruction = &self.graph.instructions[id];
        self.span = instruction.span;
        match (&instruction.op, instruction.result) {
            (
                Op::Read {
                    expression,
                    source: None,
                    ..
                },
                Some(result),
            ) => self.constant(instruction, result, expression),
            (Op::Induction { .. }, Some(result)) => {
                self.constant(instruction, result, &instruction.value)
            }
            (Op::Read { expression, .. }, Some(result)) => {
                self.number_operation(id, instruction, result, expression)
            }
            (Op::Handle(sequence), Some(handle))
                if sequence
                    .indices
                    .as_ref()
                    .is_some_and(|indices| !indices.is_empty()) =>
            {
                let range = self
                    .graph
                    .entered_by(instruction.block)
                    .and_then(|entered| self.graph.loops[entered].range);
                let ends = range
                    .and_then(|range| Some([range.start, range.end?]))
                    .expect("checked when it was hoisted");
                let ([start, end], found, name) = (
                    ends.map(|end| self.operand(end)),
                    self.handle(sequence),
                    self.target(Datum::Value(handle)),
                );
                quote!(#name = if #start < #end { #found } else { __rt::Shadow::CONSTANT };)
            }
            _ => self.shadow_operation(id, instruction),
        }
    }

    fn constant(
        &mut self,
        instruction: &Instruction,
        result: ValueId,
        value: &TokenStream,
    ) -> TokenStream {
        if !self.plan.needs.tracked.contains(&result) {
            return TokenStream::new();
        }
        let name = self.target(Datum::Value(result));
        let copy = match instruction.op {
            _ if self.graph.values[result].ty.peeled().is_float() => self.copy_of(result, value),
            Op::Counter(_) | Op::Induction { .. } => {
                let lane = self.lane(result);
                quote!(#lane.tie(#value))
            }
            // It may be a reference to an integer.
            Op::Plain | Op::Observe | Op::Read { .. } => {
                quote_spanned!(self.here()=> __rt::Discrete::copied(&#value))
            }
            _ => value.clone(),
        };
        quote!(#name = #copy;)
    }

    fn number_operation(
        &mut self,
        id: InstructionId,
        instruction: &Instruction,
        result: ValueId,
        value: &TokenStream,
    ) -> TokenStream {
        let (cx, name, here) = (self.cx(), self.target(Datum::Value(result)), self.here());
        let numbers = |operands: &[ValueId]| {
            operands
                .iter()
                .map(|&operand| self.number(operand))
                .collect::<Vec<_>>()
        };
        let number = match &instruction.op {
            Op::Arithmetic(kind, operands) => {
                let (rule, varying, operands) =
                    (rule_of(*kind), self.varying(operands), numbers(operands));
                quote_spanned!(here=> __rt::lift(__rt::rule::#rule, &#value, [#(#operands),*], #varying))
            }
            Op::Rule(rule, operands, receiver) => {
                let (text, varying, operands) =
                    (rule.to_string(), self.varying(operands), numbers(operands));
                let operands = quote!([#(#operands),*]);
                let mut code = quote_spanned!(here=> #name = __rt::lift(__rt::rule::#rule, &#value, #operands, #varying););
                if *receiver == Receiver::Uncertain {
                    code.extend(quote_spanned!(here=> __rt::confirm(__rt::rule::#rule, #operands, #name, #text);));
                }
                for index in (0..3_usize)
                    .filter(|&index| self.plan.needs.saved.contains(&Datum::Partial(id, index)))
                {
                    let partial = self.target(Datum::Partial(id, index));
                    code.extend(quote!(#partial = __rt::partial(__rt::rule::#rule, #index, #operands, #name);));
                }
                return code;
            }
            Op::Copy(source) => self.name(*source).into_token_stream(),
            Op::Read {
                source: Some(source),
                ..
            }
            | Op::Merge {
                source: Some(source),
                ..
            } => {
                let source = self.name(*source);
                quote_spanned!(here=> __rt::with_value(&#value, #source))
            }
            Op::Accumulate(sign, source) => {
                let (source, sign) = (
                    self.number(*source),
                    if *sign == Arithmetic::Add {
                        quote!(+)
                    } else {
                        quote!(-)
                    },
                );
                quote!(#name #sign #source)
            }
            Op::LoadElement { handle, index } => {
                let (handle, index) = (self.elements(id, *handle), self.operand(*index));
                quote_spanned!(here=> #handle.load_element(#index, &#value, &#cx))
            }
            _ => quote!(__rt::nought::<__M>()),
        };
        quote!(#name = #number;)
    }

    /// A bit for each operand that is active.
    fn varying(&self, operands: &[ValueId]) -> u8 {
        let bits = operands
            .iter()
            .map(|&operand| u8::from(self.graph.is_active(operand)));
        bits.rfold(0, |higher, bit| higher << 1 | bit)
    }

    fn handle(&self, sequence: &Sequence) -> TokenStream {
        let (cx, path, place) = (self.cx(), self.path(&sequence.access), &sequence.place);
        let find = if sequence.written {
            quote!(handle_to_write)
        } else {
            quote!(handle)
        };
        quote_spanned!(self.here()=> __rt::#find(#path, <[_]>::len(&#place), #cx))
    }

    fn path(&self, access: &Access) -> TokenStream {
        let (cx, here) = (self.cx(), self.here());
        let root = match access.root {
            Root::Held(input) => {
                let shadow = self.input(input);
                quote_spanned!(here=> __rt::Held(#shadow))
            }
            Root::Slot(slot) => self.name(slot).into_token_stream(),
        };
        access.steps.iter().fold(quote_spanned!(here=> __rt::root(#root)), |path, step| {
            let key = match step {
                Step::Star => return quote_spanned!(here=> __rt::star(#path, &#cx)),
                Step::Field(variant, name) => quote_spanned!(here=> __rt::Name::<#variant, #name>),
                Step::Subscript { base, index, .. } => quote_spanned!(here=> __rt::Subscript { base: #base, index: #index, cx: #cx }),
                Step::FromStart(index) => { let index = syn::Index::from(*index); quote_spanned!(here=> __rt::Nth::<#index>) }
                Step::FromEnd(index) => { let index = syn::Index::from(*index); quote_spanned!(here=> __rt::Nth::<-#index>) }
                Step::Rest { before, after } => quote_spanned!(here=> __rt::Rest { before: #before, after: #after }),
                Step::Open(len) => quote_spanned!(here=> __rt::Open(#len)),
            };
            quote_spanned!(here=> __rt::step(#path, #key, &#cx))
        })
    }

    /// Where to put an instruction's pullback, and what to do with it then.
    pub(super) fn pullback_target(&mut self, id: InstructionId) -> (TokenStream, TokenStream) {
        if !self.plan.needs.saved.contains(&Datum::Pullback(id)) {
            return (quote!(_), TokenStream::new());
        }
        let (name, cx) = (self.target(Datum::Pullback(id)), self.cx());
        let lane = self
            .layout
            .stacked
            .contains(&id)
            .then(|| self.lane_named(format!("lp{}", id.0)));
        (
            name.to_token_stream(),
            lane.map(|lane| quote!(#cx.push(#lane, #name);))
                .unwrap_or_default(),
        )
    }

    /// Names the type of a shadow that has just been assigned, if its adjoint will need that.
    pub(super) fn tie(&mut self, result: ValueId) -> TokenStream {
        let is_named = (self.plan.useful[result] && self.has_accumulator(result))
            || self.fallbacks.contains(&result);
        if !is_named && self.graph.definition(result).is_some() {
            return TokenStream::new();
        }
        let (lane, name) = (self.lane(result), self.name(result));
        quote_spanned!(self.here()=> #lane.tie(#name);)
    }

    fn shadow_operation(&mut self, id: InstructionId, instruction: &Instruction) -> TokenStream {
        let (cx, here, value) = (self.cx(), self.here(), &instruction.value);
        let inputs: Vec<_> = instruction
            .op
            .inputs()
            .into_iter()
            .map(|input| self.input(input))
            .collect();
        let Some(result) = instruction.result else {
            return self.effect(id, instruction);
        };
        let (pullback, after) = self.pullback_target(id);
        let traced = |code: TokenStream, name: &Ident| {
            let (shadow, made) = (self.local("shadow".into()), self.local("made".into()));
            quote_spanned!(here=> let (mut #value, #shadow, #made) = #code; (#name, #pullback) = (#shadow, #made);)
        };
        match &instruction.op {
            Op::Settle(fallback) => {
                let lane = self.lane(result);
                // The fallback may come from one arm of a branch, so only its type can be named.
                let fallback = match fallback
                    .value()
                    .map(|value| (value, self.graph.values[value].repr))
                {
                    Some((value, Repr::Shadow)) => self.lane(value).into_token_stream(),
                    Some(_) => quote!(__rt::Lane::<__rt::Real<__M>>::NEW),
                    None => quote!(__rt::Lane::<__rt::Inert>::NEW),
                };
                return quote_spanned!(here=> (&__rt::Probe::of(&#value, #cx)).__settle(#lane, #fallback););
            }
            Op::SettleIfWritten(callees) => {
                let lane = self.lane(result);
                let written = callees.iter().map(|(path, position)| {
                    super::path_call::on_companion(
                        path,
                        &quote!(__DIFFERENTIATED >> #position & 1 == 1),
                        here,
                    )
                });
                return quote_spanned!(here=> (&__rt::IfWritten::<{ false #(|| #written)* }>::of(&#value, #cx)).__settle(#lane, __rt::Lane::<__rt::Inert>::NEW););
            }
            Op::Declare(ty) => {
                let lane = self.lane(result);
                return quote_spanned!(here=> let _: __rt::Lane<#ty> = #lane;);
            }
            Op::IntoStream(iterator, _) => {
                let made = self.local("made".into());
                return quote_spanned!(here=> let (mut #value, #made) = __rt::into_stream(#iterator, #(#inputs)*, #cx); #pullback = #made; #after);
            }

            _ => {}
        }
        let name = self.name(result);
        let code = match &instruction.op {
            Op::Convert(_) if self.graph.values[result].repr == Repr::Number => {
                let value = if value.is_empty() {
                    quote!(0.0_f64)
                } else {
                    value.clone()
                };
                quote_spanned!(here=> (#name, #pullback) = __rt::to_number(&#value, #(#inputs)*, #cx);)
            }
            Op::Convert(_) => {
                quote_spanned!(here=> (#name, #pullback) = __rt::coerce(#(#inputs)*, &#cx);)
            }
            Op::Copy(source) => {
                let source = self.input(Input::Value(*source));
                quote!(#name = #source;)
            }
            Op::Blank(None) => quote_spanned!(here=> #name = __rt::Shadow::CONSTANT;),
            Op::Blank(Some(len)) => quote_spanned!(here=> #name = __rt::Seq::fresh(#len, &#cx);),
            Op::Fill(variant, field, _) => {
                quote_spanned!(here=> #pullback = __rt::fill(&mut #name, __rt::Name::<#variant, #field>, #(#inputs)*, &#cx);)
            }
            Op::Tuple(_) => quote_spanned!(here=> #name = (#(#inputs,)*);),
            Op::Wrap(Variant::Success, _) => {
                quote_spanned!(here=> #name = __rt::Outcome(#(#inputs)*, __rt::INERT);)
            }
            Op::Wrap(Variant::Failure, _) => {
                quote_spanned!(here=> #name = __rt::Outcome(__rt::INERT, #(#inputs)*);)
            }
            Op::Lose => quote!(#name = __rt::Lost;),
            Op::Handle(sequence) => {
                let handle = self.handle(sequence);
                quote!(#name = #handle;)
            }
            Op::Access(access, end) => {
                let end = match end {
                    End::Read => quote_spanned!(here=> read),
                    End::Receiver => quote_spanned!(here=> receiver),
                    End::Borrow => quote_spanned!(here=> borrow),
                    End::Bind => quote_spanned!(here=> bind),
                };
                let path = self.path(access);
                quote_spanned!(here=> (#name, #pullback) = __rt::#end(#path, &#cx);)
            }
            Op::Load(slot) => {
                let slot = self.name(*slot);
                quote_spanned!(here=> #name = __rt::At::get(#slot, &#cx);)
            }
            Op::Spill(_) => quote_spanned!(here=> #name = __rt::At::holding(#(#inputs)*, &#cx);),
            Op::Operate {
                operator,
                operands: [(left, _), (right, _)],
            } => traced(
                quote_spanned!(here=> __rt::operate(__rt::op::#operator, #left, #right, (#(#inputs,)*), #cx)),
                &name,
            ),
            Op::Advance(stream) => {
                let advance = quote_spanned!(here=> __rt::advance(&mut #stream, #cx));
                let (advance, after) = (
                    traced(advance, &name),
                    self.after_advance(instruction.block),
                );
                quote!(#advance #after)
            }
            Op::Callable(path) => {
                let [shadow, held] = ["shadow", "function"].map(|name| self.local(name.into()));
                let function = super::path_call::on_companion_of_value(
                    path,
                    &quote_spanned!(here=> __callable(#held, #cx)),
                    here,
                );
                quote!(let #held = #path; let (#value, #shadow) = #function; #name = #shadow;)
            }
            Op::Call(call) => {
                let (shadow, made, code) = (
                    self.local("shadow".into()),
                    self.local("made".into()),
                    self.call(id, call),
                );
                quote_spanned!(here=> let (mut #value, #shadow, #made) = #code; (#name, #pullback) = (#shadow, #made);)
            }
            Op::Closure(closure) => self.closure(id, closure, &name),
            _ => unreachable!("an operation on primitives"),
        };
        self.target(Datum::Value(result));
        let tie = (self.graph.values[result].repr == Repr::Shadow).then(|| self.tie(result));
        let lasts = self
            .plan
            .lasting_parts
            .contains(&result)
            .then(|| quote!(#name = __rt::Shadow::with_lasting(#name, true);));
        quote!(#code #lasts #tie #after)
    }

    /// An instruction without a result.
    fn effect(&mut self, id: InstructionId, instruction: &Instruction) -> TokenStream {
        let (cx, here) = (self.cx(), self.here());
        match &instruction.op {
            Op::Holds(sequence, element) => {
                let (sequence, element) = (self.name(*sequence), self.name(*element));
                quote_spanned!(here=> __rt::holds(#sequence, #element);)
            }
            Op::AssertConstant(input) => {
                let shadow = self.input(*input);
                quote_spanned!(here=> __rt::assert_constant(#shadow);)
            }
            Op::StoreElement {
                handle,
                index,
                source,
            } => {
                let (handle, index, source) = (
                    self.elements(id, *handle),
                    self.operand(*index),
                    self.number(*source),
                );
                quote!(#handle.store_element(#index, #source, &#cx);)
            }
            Op::AccumulateElement {
                handle,
                index,
                sign,
                source,
            } => {
                let (handle, index, source) = (
                    self.elements(id, *handle),
                    self.operand(*index),
                    self.number(*source),
                );
                let sign = (*sign == Arithmetic::Sub).then(|| quote!(-));
                quote!(#handle.add_to_element(#index, #sign #source, &#cx);)
            }
            Op::Store(slot, source) => {
                let (slot, source) = (self.name(*slot), self.name(*source));
                quote_spanned!(here=> __rt::At::set(#slot, #source, &#cx);)
            }
            Op::Write(access, input) => {
                let (path, shadow, (pullback, after)) = (
                    self.path(access),
                    self.input(*input),
                    self.pullback_target(id),
                );
                quote_spanned!(here=> #pullback = __rt::write(#path, #shadow, &#cx); #after)
            }
            _ => TokenStream::new(),
        }
    }
}
