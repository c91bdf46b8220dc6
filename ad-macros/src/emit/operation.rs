//! The forward code of operations on shadows, each a call of the runtime's protocol.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use super::Emitter;
use super::names::spelled;
use crate::derivative::Local;
use crate::ir::{Access, End, Input, Instruction, InstructionId, Kind, Op, Repr, Root, Sequence};
use crate::ir::{Step, ValueId, Variant};

impl Emitter<'_> {
    /// Names the parameters' shadows, and makes the slots of the variables that live in the arena.
    pub(super) fn parameters(&mut self) -> TokenStream {
        let (graph, cx, shadows) = (self.graph, self.cx(), self.local("shadows".into()));
        let names = (graph.parameters.iter()).map(|&it| self.input(Input::Lasting(it)));
        let mut code = quote!(let (#(#names,)*) = #shadows;);
        // The slot of unreachable code gets no type.
        let mut is_settled = graph.values.map(|_| false);
        for result in graph.instructions.iter().filter_map(|found| found.1.result) {
            is_settled[result] = true;
        }
        for (id, value) in graph.values.iter() {
            self.span = value.span;
            code.extend(match (&value.kind, value.repr) {
                (Kind::Parameter, Repr::Shadow) => {
                    let (lane, name) = (self.lane(id), self.name(id));
                    quote_spanned!(self.here()=> #lane.tie(#name);)
                }
                (Kind::Assigned, Repr::Slot) if is_settled[id] => {
                    let (lane, name) = (self.lane(id), self.target(Local::Value(id)));
                    quote_spanned!(self.here()=> #name = __rt::fresh_slot(#lane, &#cx);)
                }
                (Kind::Captured(outer), _) => {
                    let outer = spelled(&format!("s{}", outer.0), graph.depth - 1);
                    let outer = crate::names::local(&outer);
                    let (lane, name) = (self.lane(id), self.target(Local::Value(id)));
                    quote!(#name = __rt::slot_of(#lane, #outer);)
                }
                _ => continue,
            });
        }
        code
    }

    fn handle(&self, sequence: &Sequence) -> TokenStream {
        let (cx, path, place) = (self.cx(), self.path(&sequence.access), &sequence.floats);
        let find = if sequence.written {
            quote!(handle_to_write)
        } else {
            quote!(handle)
        };
        quote_spanned!(self.here()=> __rt::#find(#path, <[_]>::len(&(#place)[..]), #cx))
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
        let mut path = quote_spanned!(here=> __rt::root(#root));
        for step in &access.steps {
            path = match self.key(step) {
                Some(key) => quote_spanned!(here=> __rt::step(#path, #key, &#cx)),
                None => quote_spanned!(here=> __rt::star(#path, &#cx)),
            };
        }
        path
    }

    /// What selects a part. A dereference has nothing of the kind.
    fn key(&self, step: &Step) -> Option<TokenStream> {
        let (cx, here) = (self.cx(), self.here());
        Some(match step {
            Step::Star => return None,
            Step::Field(variant, name) => quote_spanned!(here=> __rt::Name::<#variant, #name>),
            Step::Subscript {
                base,
                index,
                may_be_generic,
                ..
            } => {
                let fields = quote_spanned!(here=> base: #base, index: #index, cx: #cx);
                let choice = may_be_generic.then(|| quote_spanned!(here=> .__by_rule()));
                quote_spanned!(here=> __rt::Subscript { #fields } #choice)
            }
            Step::FromStart(index) => {
                let index = syn::Index::from(*index);
                quote_spanned!(here=> __rt::Nth::<#index>)
            }
            Step::FromEnd(index) => {
                let index = syn::Index::from(*index);
                quote_spanned!(here=> __rt::Nth::<-#index>)
            }
            Step::Rest { before, after } => {
                quote_spanned!(here=> __rt::Rest { before: #before, after: #after })
            }
            Step::Detach(answer) => quote_spanned!(here=> __rt::Detach(#answer)),
            Step::Open(len) => quote_spanned!(here=> __rt::Open(#len)),
        })
    }

    /// Names the type of a shadow that has just been assigned, if other code needs that.
    fn tie(&mut self, result: ValueId) -> TokenStream {
        if !self.is_type_named[result] && self.graph.definition(result).is_some() {
            return TokenStream::new();
        }
        let (lane, name) = (self.lane(result), self.name(result));
        quote_spanned!(self.here()=> #lane.tie(#name);)
    }

    /// `kept` is the local that takes the operation's pullback.
    pub(super) fn operation(&mut self, id: InstructionId, kept: Option<Local>) -> TokenStream {
        let instruction = &self.graph.instructions[id];
        let (cx, here, value) = (self.cx(), self.here(), &instruction.value);
        let inputs: Vec<_> = instruction
            .op
            .inputs()
            .into_iter()
            .map(|input| self.input(input))
            .collect();
        let pullback = kept.map_or(quote!(_), |local| self.target(local).into_token_stream());
        let Some(result) = instruction.result else {
            return self.effect(instruction, &pullback);
        };
        let (shadow, made) = (self.local("shadow".into()), self.local("made".into()));
        let traced = |code: TokenStream, name: &Ident| {
            quote_spanned! {here=>
                let (mut #value, #shadow, #made) = #code;
                (#name, #pullback) = (#shadow, #made);
            }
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
                let probe = quote_spanned!(here=> __rt::Probe::of(&#value, #cx));
                return quote_spanned!(here=> (&#probe).__settle(#lane, #fallback););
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
                return quote_spanned! {here=>
                    (&__rt::IfWritten::<{ false #(|| #written)* }>::of(&#value, #cx))
                        .__settle(#lane, __rt::Lane::<__rt::Inert>::NEW);
                };
            }
            Op::Declare(ty) => {
                let lane = self.lane(result);
                return quote_spanned!(here=> let _: __rt::Lane<#ty> = #lane;);
            }
            Op::IntoStream(iterator, _) => {
                return quote_spanned! {here=>
                    let (mut #value, #made) = __rt::into_stream(#iterator, #(#inputs)*, #cx);
                    #pullback = #made;
                };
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
                quote_spanned! {here=>
                    (#name, #pullback) = __rt::to_number(&#value, #(#inputs)*, #cx);
                }
            }
            Op::Convert(_) => {
                quote_spanned!(here=> (#name, #pullback) = __rt::coerce(#(#inputs)*, &#cx);)
            }
            Op::Recast(function, _) => {
                quote!((#name, #pullback) = __rt::#function(#value, #(#inputs)*, &#cx);)
            }
            Op::Copy(source) => {
                let source = self.input(Input::Value(*source));
                quote!(#name = #source;)
            }
            Op::Blank(None) => quote_spanned!(here=> #name = __rt::Shadow::CONSTANT;),
            Op::BlankArray => quote_spanned!(here=> #name = #value.blank();),
            Op::Blank(Some(len)) => quote_spanned!(here=> #name = __rt::Seq::fresh(#len, &#cx);),
            Op::Fill(variant, field, _) => {
                let key =
                    quote_spanned!(here=> (__rt::Name::<#variant, #field>, __rt::type_of(&#value)));
                quote_spanned!(here=> #pullback = __rt::fill(&mut #name, #key, #(#inputs)*, &#cx);)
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
                let witness = (*end == End::Bind).then(|| quote!(#value,));
                let end = match end {
                    End::Read => quote_spanned!(here=> read),
                    End::Receiver => quote_spanned!(here=> receiver),
                    End::Borrow => quote_spanned!(here=> borrow),
                    End::Slot => quote_spanned!(here=> slot),
                    End::Bind => quote_spanned!(here=> bind),
                };
                let path = self.path(access);
                quote_spanned!(here=> (#name, #pullback) = __rt::#end(#path, #witness &#cx);)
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
                quote_spanned! {here=>
                    __rt::operate(__rt::op::#operator, #left, #right, (#(#inputs,)*), #cx)
                },
                &name,
            ),
            Op::Advance(stream) => traced(
                quote_spanned!(here=> __rt::advance(&mut #stream, #cx)),
                &name,
            ),
            Op::Callable(path) => {
                let [shadow, held] = ["shadow", "function"].map(|name| self.local(name.into()));
                let function = super::path_call::on_companion_of_value(
                    path,
                    &quote_spanned!(here=> __callable),
                    here,
                );
                quote! {
                    let #held = #path;
                    let (#value, #shadow) = (#function)(#held, __rt::Lane::<__M>::NEW);
                    #name = #shadow;
                }
            }
            Op::Call(call) => traced(self.call(id, call, kept), &name),
            Op::Closure(closure) => self.closure(id, closure, &name),
            _ => unreachable!("an operation on primitives"),
        };
        self.target(Local::Value(result));
        let tie = (self.graph.values[result].repr == Repr::Shadow).then(|| self.tie(result));
        quote!(#code #tie)
    }

    /// An instruction without a result.
    fn effect(&self, instruction: &Instruction, pullback: &TokenStream) -> TokenStream {
        let (cx, here) = (self.cx(), self.here());
        match &instruction.op {
            Op::Holds(sequence, element) => {
                let (sequence, element) = (self.name(*sequence), self.name(*element));
                quote_spanned!(here=> __rt::holds(#sequence, #element);)
            }
            Op::Lend(array, parameter) => {
                let parameter = self.input(Input::Lasting(*parameter));
                quote!(__rt::Lender(&#array).__lend(#parameter, &#cx);)
            }
            Op::AssertConstant(input) => {
                let shadow = self.input(*input);
                quote_spanned!(here=> __rt::assert_constant(#shadow);)
            }
            Op::Store(slot, source) => {
                let (slot, source) = (self.name(*slot), self.name(*source));
                quote_spanned!(here=> __rt::At::set(#slot, #source, &#cx);)
            }
            Op::Write(access, input) => {
                let (path, shadow) = (self.path(access), self.input(*input));
                quote_spanned!(here=> #pullback = __rt::write(#path, #shadow, &#cx);)
            }
            _ => TokenStream::new(),
        }
    }
}
