//! Prints a derivative as Rust: the forward pass, and a closure that is the pullback.
//!
//! All that it decides is what Rust asks for: where a local is declared, and how its type is named.

mod call;
mod checkpoint;
mod explain;
mod expression;
mod haste;
mod loops;
mod names;
mod operation;
mod path_call;
mod statement;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::quote;

pub use explain::explanation;

use crate::derivative::{Derivative, Local, Statement};
use crate::ir::{Closure, Graph, Input, InstructionId, Op, Table, ValueId};
use names::Owner;

struct Emitter<'a> {
    derivative: &'a Derivative,
    graph: &'a Graph,
    shared: &'a mut Shared,
    /// The user's expression that errors in the code being emitted point to.
    span: Span,
    /// The locals that have been assigned, and are still to be declared.
    undeclared: BTreeMap<Owner, BTreeSet<Local>>,
    /// The names of types that have been mentioned.
    lanes: BTreeSet<String>,
    /// The shadows whose types other code names.
    is_type_named: Table<ValueId, bool>,
}

/// What a function has in common with its closures.
#[derive(Default)]
struct Shared {
    /// Items that method calls need, by name.
    items: BTreeMap<String, TokenStream>,
    /// The code that each name stands for: a closure, or a place in a speculative loop.
    placeholders: HashMap<String, TokenStream>,
}

/// The body of a twin.
pub fn twin(derivative: &Derivative) -> TokenStream {
    let mut shared = Shared::default();
    let mut emitter = Emitter::new(derivative, &mut shared);
    let (cx, shadows) = (emitter.cx(), emitter.local("shadows".into()));
    let (forward, (value, shadow, pullback)) = emitter.body();
    let (call, items) = (crate::names::local("call"), shared.items.values());
    let (runtime, checks) = (
        crate::names::runtime(Span::call_site()),
        &derivative.graph.checks,
    );
    let body = quote!({
        use #runtime as __rt;
        use #runtime::rules::*;
        #(#items)*
        #checks
        // Without the mode, one mistake in the signature would give an error at each use.
        let (#cx, #shadows) = (unsafe { __rt::Call::<__M, _>::context(&#call) }, #call.shadows);
        #forward
        (#value, #shadow, #pullback)
    });
    if shared.placeholders.is_empty() {
        body
    } else {
        filled_in(body, &shared.placeholders)
    }
}

/// Whether a twin and its pullback are copied to their callers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inlining {
    /// It has the hint, but is too long for LLVM to take it.
    Seldom,
    Hinted,
    /// For a short function that calls no other, such as a dot product. LLVM finds its twin too
    /// long, though what a call passes and returns takes longer than its arithmetic does.
    Always,
}

impl Inlining {
    pub fn of(graph: &Graph) -> Self {
        const FEW_INSTRUCTIONS: usize = 8;
        const MOST_INSTRUCTIONS: usize = 60;
        let ops = || graph.instructions.iter().map(|(_, it)| &it.op);
        let length = ops().filter(|op| !matches!(op, Op::Plain)).count();
        let calls = ops().any(|op| matches!(op, Op::Call(_) | Op::Closure(_) | Op::Operate { .. }));
        match length {
            ..=MOST_INSTRUCTIONS if !calls && graph.loops.len() <= 1 => Self::Always,
            ..=FEW_INSTRUCTIONS => Self::Hinted,
            _ => Self::Seldom,
        }
    }

    pub fn attribute(self) -> TokenStream {
        match self {
            Self::Seldom | Self::Hinted => quote!(#[inline]),
            Self::Always => inlined(),
        }
    }
}

/// The attribute of a closure that is copied to each of its calls. An unoptimised build would keep
/// all the copies.
fn inlined() -> TokenStream {
    quote!(#[cfg_attr(not(debug_assertions), inline(always))])
}

/// The shadows that an adjoint starts as the zero of, or that a join or a variable falls back on.
fn named_types(derivative: &Derivative) -> Table<ValueId, bool> {
    let mut is_named = derivative.graph.values.map(|_| false);
    let loops = derivative.loops.iter().map(|found| &found.1.pullback);
    let mut pending: Vec<_> = loops.chain([&derivative.reverse]).flatten().collect();
    while let Some(statement) = pending.pop() {
        match statement {
            Statement::Declare(Local::Adjoint(value), _) => is_named[*value] = true,
            Statement::If(_, code, _) => pending.extend(code),
            _ => {}
        }
    }
    for (_, instruction) in derivative.graph.instructions.iter() {
        if let Op::Settle(Input::Value(fallback)) = instruction.op {
            is_named[fallback] = true;
        }
    }
    is_named
}

fn filled_in(tokens: TokenStream, placeholders: &HashMap<String, TokenStream>) -> TokenStream {
    let mut filled = Vec::new();
    for token in tokens {
        match &token {
            TokenTree::Ident(name) if let Some(code) = placeholders.get(&name.to_string()) => {
                filled.extend(filled_in(code.clone(), placeholders));
            }
            TokenTree::Group(group) => {
                let mut replaced =
                    Group::new(group.delimiter(), filled_in(group.stream(), placeholders));
                replaced.set_span(group.span());
                filled.push(replaced.into());
            }
            _ => filled.push(token),
        }
    }
    TokenStream::from_iter(filled)
}

impl<'a> Emitter<'a> {
    fn new(derivative: &'a Derivative, shared: &'a mut Shared) -> Self {
        let aliases = derivative.graph.aliases.iter();
        (shared.placeholders)
            .extend(aliases.map(|(name, place)| (name.to_string(), place.clone())));
        Self {
            derivative,
            graph: &derivative.graph,
            shared,
            span: Span::call_site(),
            undeclared: BTreeMap::new(),
            lanes: BTreeSet::new(),
            is_type_named: named_types(derivative),
        }
    }

    /// The forward pass, and after it the user's value, its shadow and the pullback.
    fn body(&mut self) -> (TokenStream, (TokenStream, TokenStream, TokenStream)) {
        let (derivative, cx) = (self.derivative, self.cx());
        let (prologue, parameters) = (self.code(&derivative.prologue), self.parameters());
        let forward = self.code(&derivative.forward);
        self.span = Span::call_site();
        let results = match self.graph.exit {
            Some((result, _)) => (
                derivative.value.clone(),
                self.input(Input::Value(result)),
                self.pullback(),
            ),
            None => (
                quote!(::core::unreachable!()),
                quote!(__rt::Shadow::CONSTANT),
                quote!(__rt::backward(#cx, |_, _| __rt::Cotangent::ZERO)),
            ),
        };
        let locals = self.declarations(Owner::Level(None));
        let lanes = self.lanes.iter().map(|lane| self.local(lane.clone()));
        let new = self.lanes.iter().map(|_| quote!(__rt::Lane::NEW));
        let lanes = quote!(let (#(#lanes,)*) = (#(#new,)*););
        (
            quote!(#lanes #locals #prologue #parameters #forward),
            results,
        )
    }

    fn pullback(&mut self) -> TokenStream {
        let (ws, seed, derivative) = (self.ws(), self.spell(Local::Seed), self.derivative);
        let (code, cotangents) = (
            self.code(&derivative.reverse),
            self.expr(&derivative.cotangents),
        );
        let cx = self.cx();
        match &derivative.tally {
            Some(tally) => self.paced(tally, &quote!({ #code #cotangents })),
            None => {
                let inline = Inlining::of(self.graph).attribute();
                quote!(__rt::backward(#cx, #inline move |#ws, #seed| { #code #cotangents }))
            }
        }
    }

    /// Registers the code of a closure, whose shadow is `shadow`.
    fn closure(&mut self, id: InstructionId, closure: &Closure, shadow: &Ident) -> TokenStream {
        let (arguments, result) = (
            self.lane_named(format!("la{}", id.0)),
            self.lane_named(format!("lr{}", id.0)),
        );
        let (cx, frame, unique) = (
            self.cx(),
            self.local("frame".into()),
            self.local(format!("unique{}", id.0)),
        );
        let (function, lodging) = (&self.derivative.inner[&id], self.local("lodging".into()));
        let mut inner = Emitter::new(function, self.shared);
        let shadows = inner.local("shadows".into());
        let (forward, (value, result_shadow, pullback)) = inner.body();
        let (signature, keeps_unique) = (
            &closure.signature,
            closure.owns_state.then(|| quote!(let _ = &#unique;)),
        );
        let code = quote!(#signature {
            #keeps_unique
            let (#frame, #lodging) = unsafe { #shadow.enter() };
            let (#cx, #shadows) = #frame.open();
            #forward
            #frame.leave(#result_shadow, #pullback);
            #value
        });
        self.shared
            .placeholders
            .insert(closure.placeholder.to_string(), code);
        let captures = if closure.captures_active {
            quote!(Yes)
        } else {
            quote!(No)
        };
        let declares_unique = closure
            .owns_state
            .then(|| quote!(let #unique = __rt::Unique;));
        // Without a path that returns, nothing else would choose the result's shadow.
        let never_returns = function
            .graph
            .exit
            .is_none()
            .then(|| quote!(let _: __rt::Lane<__rt::Inert> = #result;));
        quote! {
            #declares_unique
            #never_returns
            #shadow = __rt::Closure::new(#arguments, #result, __rt::#captures, #cx);
        }
    }
}
