//! The pullback: blocks from last to first, and the reverse code of each instruction.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};

use super::Emitter;
use super::repeat::Prelude;
use crate::analysis::plan::Datum;
use crate::analysis::saved::reads;
use crate::ir::{
    Arithmetic, BlockId, Input, Instruction, InstructionId, LoopId, Op, Repr, ValueId, Variant,
};

impl Emitter<'_> {
    pub(super) fn pullback(&mut self) -> TokenStream {
        let (ws, seed, body) = (
            self.ws(),
            self.local("seed".into()),
            self.reverse_level(None),
        );
        let cotangent = |&parameter: &ValueId| match self.graph.values[parameter].repr {
            Repr::Shadow if self.plan.useful[parameter] => {
                self.adjoint(parameter).into_token_stream()
            }
            _ => quote!(__rt::Cotangent::ZERO),
        };
        let cotangents = self.graph.parameters.iter().map(cotangent);
        let body = self.searched(quote!({ #body (#(#cotangents,)*) }));
        quote!(__rt::backward(move |#ws, #seed| #body))
    }

    /// Whether a value's adjoint is a sum. If it has one use, next to its definition, it is that use's term.
    pub(super) fn has_accumulator(&self, value: ValueId) -> bool {
        !self.single_uses[value]
    }

    /// Declares adjoints that start at zero, all in one `let`.
    pub(super) fn zero_adjoints(&mut self, values: &[ValueId]) -> TokenStream {
        let zero = |&value: &ValueId| {
            self.span = self.graph.values[value].span;
            let zero = if self.graph.values[value].repr == Repr::Number {
                quote!(__rt::nought::<__M>())
            } else {
                let lane = self.lane(value);
                quote!(__rt::zero(#lane))
            };
            (self.adjoint(value), zero)
        };
        let (adjoints, zeros): (Vec<_>, Vec<_>) = values.iter().map(zero).unzip();
        quote!(let (#(mut #adjoints,)*) = (#(#zeros,)*);)
    }

    /// The reverse of a function or of one turn of a loop.
    pub(super) fn reverse_level(&mut self, level: Option<LoopId>) -> TokenStream {
        let (decisions, blocks) = (self.decisions(level), self.reverse_blocks(level));
        quote!(#decisions #blocks)
    }

    /// The same, once the decisions are in scope.
    pub(super) fn reverse_blocks(&mut self, level: Option<LoopId>) -> TokenStream {
        let graph = self.graph;
        let adjoints = self.adjoints.get(&level).cloned().unwrap_or_default();
        let mut code = self.zero_adjoints(&adjoints);
        if let (None, Some((result, _))) = (level, graph.exit) {
            let (adjoint, seed) = (self.adjoint(result), self.local("seed".into()));
            code.extend(quote!(#adjoint = #seed;));
        }
        for block in self
            .blocks_of(level)
            .into_iter()
            .rev()
            .filter(|&block| self.plan.has_work(graph, block))
        {
            let (ran, body) = (self.condition(block), self.reverse_block(block));
            code.extend(if ran.to_string() == "true" {
                quote!({ #body })
            } else {
                quote!(if #ran { #body })
            });
        }
        code
    }

    fn reverse_block(&mut self, block: BlockId) -> TokenStream {
        let (graph, plan) = (self.graph, self.plan);
        let inner = graph
            .entered_by(block)
            .filter(|&id| plan.loop_has_work(graph, id))
            .map(|id| self.reverse_loop(id));
        let (mut prelude, mut code) = (Prelude::default(), TokenStream::new());
        for &id in graph.blocks[block]
            .instructions
            .iter()
            .rev()
            .filter(|&&id| plan.live[id])
        {
            self.span = graph.instructions[id].span;
            for datum in reads(graph, plan, id) {
                if self.layout.stacked.contains(&id) {
                    let (name, ws, lane) = (
                        self.datum(datum),
                        self.ws(),
                        Self::uncaptured(&self.lane_named(format!("lp{}", id.0))),
                    );
                    code.extend(quote!(let #name = unsafe { #ws.stack.pop(#lane) };));
                } else {
                    self.fetch(&mut prelude, datum);
                }
            }
            let reverse = self.reverse_instruction(id, &graph.instructions[id]);
            code.extend(self.watched(&graph.instructions[id], reverse));
        }
        let prelude = prelude.code;
        quote!({ #inner } #prelude #code)
    }

    /// Adds `term` to the adjoint of `value`, if it has one.
    pub(super) fn contribute(&self, value: ValueId, term: &TokenStream) -> TokenStream {
        let adjoint = self.adjoint(value);
        match self.graph.is_active(value) && self.plan.useful[value] {
            false => TokenStream::new(),
            true if self.has_accumulator(value) => {
                quote_spanned!(self.here()=> __rt::Cotangent::accumulate(&mut #adjoint, #term);)
            }
            true => quote!(let #adjoint = #term;),
        }
    }

    /// Hands out a tuple of cotangents, one for each input.
    fn distribute(&self, inputs: &[Input], cotangents: &TokenStream) -> TokenStream {
        let parts: Vec<_> = (0..inputs.len())
            .map(|index| self.local(format!("part{index}")))
            .collect();
        let terms = inputs.iter().zip(&parts).filter_map(|(input, part)| {
            Some(self.contribute(input.value()?, &part.to_token_stream()))
        });
        quote_spanned!(self.here()=> let (#(#parts,)*) = #cotangents; #(#terms)*)
    }

    /// Hands `cotangent` to the only input, and evaluates it even if that is a constant.
    fn hand_over(&self, input: Option<ValueId>, cotangent: &TokenStream) -> TokenStream {
        self.distribute(
            &[input.map_or(Input::Inert, Input::Value)],
            &quote!((#cotangent,)),
        )
    }

    /// The cotangent of an instruction's result. An assignment also clears it.
    fn result_cotangent(&self, instruction: &Instruction) -> TokenStream {
        match instruction
            .result
            .filter(|&result| self.graph.is_active(result) && self.plan.useful[result])
        {
            None => quote!(__rt::Cotangent::ZERO),
            Some(result) => {
                let adjoint = self.adjoint(result);
                let is_assignment = self.graph.definition(result).is_none()
                    && !matches!(instruction.op, Op::Accumulate(..) | Op::Fill(..));
                if is_assignment {
                    quote!(__rt::Cotangent::take(&mut #adjoint))
                } else {
                    adjoint.into_token_stream()
                }
            }
        }
    }

    fn reverse_instruction(&mut self, id: InstructionId, instruction: &Instruction) -> TokenStream {
        let (ws, here, seed, inputs) = (
            self.ws(),
            self.here(),
            self.result_cotangent(instruction),
            instruction.op.inputs(),
        );
        let (pullback, first) = (
            self.datum(Datum::Pullback(id)),
            inputs.first().and_then(|input| input.value()),
        );
        let pulled = quote_spanned!(here=> __rt::Pullback::pull(#pullback, #ws, #seed));
        let signed = |sign: &Arithmetic, term: TokenStream| {
            if *sign == Arithmetic::Sub {
                quote!(-#term)
            } else {
                term
            }
        };
        match &instruction.op {
            Op::Arithmetic(Arithmetic::Mul, operands) if self.plan.unmasked.contains(&id) => {
                let term = |index: usize| {
                    let factor = self.number(operands[1 - index]);
                    self.contribute(operands[index], &quote!(#seed * #factor))
                };
                (0..2).map(term).collect()
            }
            Op::Arithmetic(kind, operands) => {
                self.reverse_arithmetic(*kind, operands, instruction, &seed)
            }
            Op::Rule(..) => self.reverse_rule(id, instruction, &seed),
            Op::Copy(source)
            | Op::Read {
                source: Some(source),
                ..
            }
            | Op::Merge {
                source: Some(source),
                ..
            } => self.hand_over(Some(*source), &seed),
            Op::Accumulate(sign, source) => self.contribute(*source, &signed(sign, seed)),
            Op::LoadElement { .. } => self.on_element(id, "add", &Some(seed)),
            Op::StoreElement { source, .. } => {
                self.hand_over(Some(*source), &self.on_element(id, "take", &None))
            }
            Op::AccumulateElement { sign, source, .. } => {
                self.contribute(*source, &signed(sign, self.on_element(id, "get", &None)))
            }
            Op::Blank(_) | Op::Convert(Input::Inert | Input::Lasting(_))
                if instruction
                    .result
                    .is_some_and(|result| self.plan.useful[result]) =>
            {
                quote!(let _ = #seed;)
            }
            Op::Blank(_) | Op::Convert(Input::Inert | Input::Lasting(_)) => TokenStream::new(),
            Op::Convert(_) | Op::Write(..) | Op::IntoStream(..) => self.hand_over(first, &pulled),
            Op::Fill(..) => {
                let whole = if instruction
                    .result
                    .is_some_and(|result| self.plan.useful[result])
                {
                    seed
                } else {
                    quote!(__rt::nothing())
                };
                self.hand_over(
                    first,
                    &quote_spanned!(here=> __rt::Filled::drain(#pullback, #ws, &mut #whole)),
                )
            }
            Op::Tuple(_) => self.distribute(&inputs, &seed),
            Op::Wrap(Variant::Success, input) => self.distribute(&[*input, Input::Inert], &seed),
            Op::Wrap(Variant::Failure, input) => self.distribute(&[Input::Inert, *input], &seed),
            Op::Access(access, _) => {
                let root = access
                    .held()
                    .filter(|&root| self.graph.is_active(root) && self.plan.useful[root]);
                let root = root.map_or_else(
                    || quote!(__rt::nothing()),
                    |root| self.adjoint(root).into_token_stream(),
                );
                quote_spanned!(here=> __rt::pull_into(#pullback, #ws, &mut #root, #seed);)
            }
            Op::Load(slot) => {
                let slot = self.name(*slot);
                quote!(__rt::At::deposit(#slot, #seed, #ws);)
            }
            Op::Store(slot, source) => {
                let slot = self.name(*slot);
                self.hand_over(Some(*source), &quote!(__rt::At::withdraw(#slot, #ws)))
            }
            Op::Spill(_) => {
                let slot = instruction.result.map(|slot| self.name(slot));
                self.hand_over(first, &quote!(__rt::At::withdraw(#slot, #ws)))
            }
            Op::Operate { .. } | Op::Call(_) => self.distribute(&inputs, &pulled),
            Op::Advance(_) => quote!(#pulled;),
            _ => TokenStream::new(),
        }
    }

    fn reverse_arithmetic(
        &self,
        kind: Arithmetic,
        operands: &[ValueId],
        instruction: &Instruction,
        seed: &TokenStream,
    ) -> TokenStream {
        let number = |index: usize| self.number(operands[index]);
        let terms = match kind {
            Arithmetic::Neg => vec![quote!(-#seed)],
            Arithmetic::Add => vec![seed.clone(), seed.clone()],
            Arithmetic::Sub => vec![seed.clone(), quote!(-#seed)],
            Arithmetic::Mul => [1, 0]
                .map(|other| self.scaled(instruction, seed, operands[other]))
                .into(),
            Arithmetic::Div => {
                let (divisor, quotient) = (
                    number(1),
                    instruction.result.map(|result| self.name(result)),
                );
                vec![
                    quote!(__rt::over(#seed, #divisor)),
                    quote!(-__rt::Number::scale(__rt::over(#seed, #divisor), #quotient)),
                ]
            }
        };
        operands
            .iter()
            .zip(terms)
            .map(|(&operand, term)| self.contribute(operand, &term))
            .collect()
    }

    /// `seed * factor`, where a zero seed gives zero. A literal is finite, and needs no test.
    fn scaled(
        &self,
        instruction: &Instruction,
        seed: &TokenStream,
        factor: ValueId,
    ) -> TokenStream {
        let number = self.number(factor);
        match &self.graph.values[factor].kind {
            crate::ir::Kind::Literal(tokens)
                if tokens
                    .to_string()
                    .starts_with(|c: char| c.is_ascii_digit() || c == '(') =>
            {
                quote!(#seed * #number)
            }
            _ => match self.graph.blocks[instruction.block]
                .level
                .and_then(|id| self.plan.loops[id].wide.as_deref())
            {
                Some([]) => quote!(__rt::Number::mask(#seed, #number)),
                Some(_) => {
                    let stretch = self.local("stretch".into());
                    quote!(#stretch.scale(#seed, #number))
                }
                None => quote!(__rt::Number::scale(#seed, #number)),
            },
        }
    }

    fn reverse_rule(
        &self,
        id: InstructionId,
        instruction: &Instruction,
        seed: &TokenStream,
    ) -> TokenStream {
        let (Op::Rule(rule, operands, _), Some(result)) = (&instruction.op, instruction.result)
        else {
            unreachable!("the caller matched it")
        };
        let (result, numbers) = (
            self.name(result),
            operands
                .iter()
                .map(|&operand| self.number(operand))
                .collect::<Vec<_>>(),
        );
        let term = |(index, &operand): (usize, &ValueId)| {
            if rule == "recip" {
                // The result's square may be out of range where this product is not.
                let half = quote!(__rt::Number::select(#seed, #result));
                return self.contribute(operand, &quote!(-__rt::Number::select(#half, #result)));
            }
            let partial = match () {
                () if self.plan.repeats_partials(self.graph, id) => {
                    quote!(__rt::partial(__rt::rule::#rule, #index, [#(#numbers),*], #result))
                }
                () if rule == "exp" => result.to_token_stream(),
                () => self.datum(Datum::Partial(id, index)).into_token_stream(),
            };
            let term = if self.plan.unmasked.contains(&id) {
                quote!(#seed * #partial)
            } else {
                quote!(__rt::Number::select(#seed, #partial))
            };
            self.contribute(operand, &term)
        };
        operands.iter().enumerate().map(term).collect()
    }

    /// Adds to, takes or gets the adjoint of the element that an instruction reads or writes.
    fn on_element(
        &self,
        id: InstructionId,
        action: &str,
        term: &Option<TokenStream>,
    ) -> TokenStream {
        let (ws, action) = (self.ws(), quote::format_ident!("{action}"));
        let end = term.as_ref().map(|_| quote!(;));
        let Some((of, window, offset)) = self.plan.window_of(self.graph, id) else {
            let (handle, index) = self.graph.instructions[id]
                .op
                .element()
                .expect("an element operation");
            let (handle, index) = (self.name(handle), self.operand(index));
            return quote!(#handle.adjoint(#index, #ws).#action(#term) #end);
        };
        if self.plan.loops[of].windows[window].carried {
            let carry = self.window('y', of, window);
            return quote!(__rt::Cotangent::accumulate(&mut #carry[#offset], #term););
        }
        let (adjoints, position) = (self.window('w', of, window), self.position(of));
        quote!(#adjoints.#action(#position + #offset, #term) #end)
    }
}
