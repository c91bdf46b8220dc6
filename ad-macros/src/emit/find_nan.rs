//! The checks of the option `find_nan`. The runtime's `protocol::find_nan` gathers what they see.

use proc_macro2::TokenStream;
use quote::quote;

use super::Emitter;
use crate::ir::{Instruction, ValueId};

impl Emitter<'_> {
    /// The reverse `code` of an instruction, which is blamed if it spoils finite cotangents.
    pub(super) fn watched(&self, instruction: &Instruction, code: TokenStream) -> TokenStream {
        if !self.shared.finds_nan {
            return code;
        }
        let has_adjoint = |&value: &ValueId| self.graph.is_active(value) && self.plan.useful[value];
        let sources: Vec<_> = instruction
            .op
            .sources()
            .into_iter()
            .filter(has_adjoint)
            .collect();
        let sums = sources.iter().filter(|&&value| self.has_accumulator(value));
        let before = instruction
            .result
            .iter()
            .filter(|value| has_adjoint(value))
            .chain(sums);
        let arena = instruction.op.has_pullback();
        let (before, after) = (
            self.are_finite(before, arena),
            self.are_finite(sources.iter(), arena),
        );
        let (span, was_finite) = (instruction.span.unwrap(), self.local("was_finite".into()));
        let step = format!(
            "`{}` at {}:{}:{}",
            span.source_text().unwrap_or_default(),
            span.file(),
            span.line(),
            span.column()
        );
        quote!(let #was_finite = #before; #code if #was_finite && !(#after) { __rt::blame(#step); })
    }

    /// Whether the adjoints of `values` are finite, and if asked, all those in the arena.
    fn are_finite<'v>(
        &self,
        values: impl Iterator<Item = &'v ValueId>,
        arena: bool,
    ) -> TokenStream {
        let (adjoints, ws) = (values.map(|&value| self.adjoint(value)), self.ws());
        let arena = arena.then(|| quote!(&& __rt::spoilt_words(#ws) == 0));
        quote!(true #(&& __rt::Cotangent::all_finite(#adjoints))* #arena)
    }

    /// The body of a pullback, which reports what its steps and those of its closures have seen.
    pub(super) fn searched(&self, body: TokenStream) -> TokenStream {
        if !self.shared.finds_nan || self.graph.depth > 0 {
            return body;
        }
        let ws = self.ws();
        quote!({ __rt::NanSearch::begin(#ws).end(#body, #ws) })
    }
}
