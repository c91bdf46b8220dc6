//! The names of generated locals, and the smallest expressions made of them.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

use super::Emitter;
use super::record::{Owner, Written};
use crate::analysis::plan::Datum;
use crate::analysis::saved::home;
use crate::ir::{BlockId, Input, Kind, LoopId, Repr, Ty, ValueId};

/// A graph's names end in its depth, if it is a closure's.
pub fn spelled(name: &str, depth: usize) -> String {
    if depth == 0 {
        name.into()
    } else {
        format!("{name}_{depth}")
    }
}

impl Emitter<'_> {
    /// For generated tokens, so that errors in them are shown at the user's expression.
    pub(super) fn here(&self) -> Span {
        Span::call_site().located_at(self.span)
    }

    pub(super) fn local(&self, name: String) -> Ident {
        Ident::new(
            &spelled(&name, self.graph.depth),
            Span::mixed_site().located_at(self.span),
        )
    }

    pub(super) fn cx(&self) -> Ident {
        Ident::new("cx", Span::mixed_site().located_at(self.span))
    }

    pub(super) fn ws(&self) -> Ident {
        Ident::new("ws", Span::mixed_site().located_at(self.span))
    }

    fn spelling(&self, datum: Datum) -> String {
        match datum {
            Datum::Value(value) => match self.graph.values[value].repr {
                Repr::Constant => format!("k{}", value.0),
                Repr::Number => format!("n{}", value.0),
                Repr::Shadow | Repr::Slot | Repr::Handle => format!("s{}", value.0),
            },
            Datum::Partial(instruction, index) => format!("q{}x{index}", instruction.0),
            Datum::Pullback(instruction) => format!("p{}", instruction.0),
        }
    }

    pub(super) fn datum(&self, datum: Datum) -> Ident {
        self.local(self.spelling(datum))
    }

    pub(super) fn name(&self, value: ValueId) -> Ident {
        self.datum(Datum::Value(value))
    }

    /// The name of a datum that the forward pass is about to assign, which declares it.
    pub(super) fn target(&mut self, datum: Datum) -> Ident {
        let (level, spelling) = (
            self.graph.blocks[home(self.graph, datum)].level,
            self.spelling(datum),
        );
        let ty = self.written(datum);
        let owner = self
            .layout
            .enclosed
            .owner(self.graph, datum)
            .map_or(Owner::Level(level), Owner::Block);
        self.locals.entry(owner).or_default().insert(spelling, ty);
        self.datum(datum)
    }

    pub(super) fn written(&self, datum: Datum) -> Written {
        let value = match datum {
            Datum::Value(value) => &self.graph.values[value],
            Datum::Partial(..) => return Written::Number,
            Datum::Pullback(_) => return Written::Inferred,
        };
        match (value.repr, value.ty.peeled()) {
            (Repr::Number, _) | (Repr::Constant, Ty::Float(_)) => Written::Number,
            (Repr::Handle, _) => Written::Handle,
            _ => Written::Inferred,
        }
    }

    pub(super) fn adjoint(&self, value: ValueId) -> Ident {
        self.local(format!("d{}", value.0))
    }

    pub(super) fn lane_named(&mut self, name: String) -> Ident {
        self.lanes.insert(name.clone());
        self.local(name)
    }

    /// Names the type of a value's shadow, or of a counter.
    pub(super) fn lane(&mut self, value: ValueId) -> Ident {
        self.lane_named(format!("l{}", value.0))
    }

    /// Mentions a lane without capturing it, so that the pullback's type does not contain it: it may
    /// name the pullback of a recursive call, or one that holds a lifetime.
    pub(super) fn uncaptured(lane: &Ident) -> TokenStream {
        quote!(__rt::Lane { 0: ::core::marker::PhantomData, ..#lane })
    }

    pub(super) fn flag(&self, block: BlockId) -> Ident {
        self.local(format!("f{}", block.0))
    }

    pub(super) fn turns(&self, id: LoopId) -> Ident {
        self.local(format!("c{}", id.0))
    }

    pub(super) fn window(&self, letter: char, id: LoopId, position: usize) -> Ident {
        self.local(format!("{letter}{}x{position}", id.0))
    }

    pub(super) fn span_name(&self, letter: char, span: usize) -> Ident {
        self.local(format!("{letter}{span}"))
    }

    /// Where a loop's reserved records lie.
    pub(super) fn run(&self, id: LoopId) -> Ident {
        self.local(format!("run{}", id.0))
    }

    /// How many turns came before the one in hand.
    pub(super) fn turn(&self, id: LoopId) -> Ident {
        self.local(format!("turn{}", id.0))
    }

    /// A constant as generated code has it: a float as a number, and anything else as it is.
    pub(super) fn copy_of(&self, value: ValueId, tokens: &TokenStream) -> TokenStream {
        if !self.graph.values[value].ty.peeled().is_float() {
            return tokens.clone();
        }
        // A literal whose type is left open would be looked at again after every later expression.
        let text = tokens.to_string().replace(['(', ')', ' '], "");
        if text.ends_with(|c: char| c.is_ascii_digit() || c == '.') && text.parse::<f64>().is_ok() {
            return quote::quote_spanned!(self.here()=> __rt::literal::<__M>(#tokens));
        }
        quote::quote_spanned!(self.here()=> __rt::constant::<__M>(&#tokens))
    }

    /// A primitive as an operand.
    pub(super) fn operand(&self, value: ValueId) -> TokenStream {
        match &self.graph.values[value].kind {
            Kind::Literal(tokens)
                if self.plan.repeated[value]
                    || !self.plan.needs.saved.contains(&Datum::Value(value)) =>
            {
                self.copy_of(value, tokens)
            }
            _ => self.name(value).into_token_stream(),
        }
    }

    /// An operand of a float method, which may be the exponent of `powi`.
    pub(super) fn number(&self, value: ValueId) -> TokenStream {
        let operand = self.operand(value);
        if self.graph.values[value].ty.peeled().is_float() {
            operand
        } else {
            quote!(__rt::exponent::<__M>(#operand))
        }
    }

    /// An operand's shadow.
    pub(super) fn input(&self, input: Input) -> TokenStream {
        match input {
            Input::Inert => quote::quote_spanned!(self.here()=> __rt::INERT),
            Input::Lasting(parameter) => {
                self.local(format!("s{}", parameter.0)).into_token_stream()
            }
            Input::Value(value) if self.graph.values[value].repr == Repr::Number => {
                let number = self.name(value);
                quote::quote_spanned!(self.here()=> __rt::Real::<__M>::of(#number))
            }
            Input::Value(value) => self.name(value).into_token_stream(),
        }
    }
}
