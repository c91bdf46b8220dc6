//! From a graph and its plan to Rust: the forward pass, and a closure that is the pullback.
//!
//! The forward pass nests as the source does. The reverse pass is flat: it takes each block of a
//! function, or of a loop's turn, from last to first, under the condition that the block ran.
//!
//! Generated locals are named by a letter and the id of what they belong to:
//!
//! | | | | |
//! | --- | --- | --- | --- |
//! | `t` a temporary of the user's | `n` a number | `s` a shadow or slot | `k` a constant's copy |
//! | `d` an adjoint | `p` a pullback | `q` a partial | `l` a lane, which names a type |
//! | `f` whether a block ran | `r` the block's record | `c` a loop's turns | `w`, `x` a window's adjoints, values |
//! | `h` a span's hull | `z` its values | `e` a fused loop's cotangents | `y` a window's waiting adjoints |
//! | `u` a slice's perturbations | | | |

mod call;
mod checkpoint;
mod explain;
mod find_nan;
mod forward;
mod fused;
mod instruction;
mod names;
mod path_call;
mod reclaim;
mod record;
mod repeat;
mod reverse;
mod turns;
mod windows;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::quote;

pub use explain::explanation;

use crate::analysis::plan::Plan;
use crate::ir::{Closure, Graph, InstructionId, LoopId, Table, ValueId};
use record::Layout;

/// A graph after the passes, with those of its closures.
pub struct Optimised {
    pub graph: Graph,
    pub plan: Plan,
    pub closures: HashMap<InstructionId, Optimised>,
}

struct Emitter<'a> {
    graph: &'a Graph,
    plan: &'a Plan,
    closures: &'a HashMap<InstructionId, Optimised>,
    layout: Layout,
    shared: &'a mut Shared,
    /// The user's expression that errors in the code being emitted point to.
    span: Span,
    /// The locals that are still to be declared.
    locals: BTreeMap<record::Owner, BTreeMap<String, record::Written>>,
    lanes: BTreeSet<String>,
    /// The values with one use, beside their definition.
    single_uses: Table<ValueId, bool>,
    /// The other useful values, whose adjoints are declared for each function or turn.
    adjoints: BTreeMap<Option<LoopId>, Vec<ValueId>>,
    /// The values whose shadows' types a join or a variable may fall back on.
    fallbacks: BTreeSet<ValueId>,
    /// What ends each turn of the loops that the forward pass has entered, and what ends them.
    opened: HashMap<LoopId, windows::Opened>,
    /// The reverse loop being emitted, and the values that it wants computed before it.
    reversing: Option<(LoopId, Vec<ValueId>)>,
}

/// What a function has in common with its closures.
#[derive(Default)]
struct Shared {
    /// Items that method calls need, by name.
    items: BTreeMap<String, TokenStream>,
    /// The code of each closure, by its placeholder.
    closures: HashMap<String, TokenStream>,
    finds_nan: bool,
}

/// The body of a twin.
pub fn twin(function: &Optimised) -> TokenStream {
    twin_with(function, Shared::default())
}

/// The same, with the checks of the option `find_nan`.
pub fn twin_finding_nan(function: &Optimised) -> TokenStream {
    let shared = Shared {
        finds_nan: true,
        ..Shared::default()
    };
    twin_with(function, shared)
}

fn twin_with(function: &Optimised, mut shared: Shared) -> TokenStream {
    let mut emitter = Emitter::new(function, &mut shared);
    let (cx, call, shadows) = (
        emitter.cx(),
        crate::names::local("call"),
        emitter.local("shadows".into()),
    );
    let (forward, (value, shadow, pullback)) = emitter.body();
    let (runtime, items) = (
        crate::names::runtime(Span::call_site()),
        shared.items.values(),
    );
    let body = quote!({
        use #runtime as __rt;
        use #runtime::rules::*;
        #(#items)*
        let (#cx, #shadows) = (#call.cx, #call.shadows);
        #forward
        (#value, #shadow, #pullback)
    });
    if shared.closures.is_empty() {
        body
    } else {
        with_closures(body, &shared.closures)
    }
}

fn with_closures(tokens: TokenStream, closures: &HashMap<String, TokenStream>) -> TokenStream {
    let replace = |token| match &token {
        TokenTree::Ident(name) => closures.get(&name.to_string()).map_or_else(
            || token.clone().into(),
            |code| with_closures(code.clone(), closures),
        ),
        TokenTree::Group(group) => {
            let mut replaced =
                Group::new(group.delimiter(), with_closures(group.stream(), closures));
            replaced.set_span(group.span());
            TokenTree::Group(replaced).into()
        }
        _ => token.into(),
    };
    tokens.into_iter().map(replace).collect()
}

impl<'a> Emitter<'a> {
    fn new(function: &'a Optimised, shared: &'a mut Shared) -> Self {
        let Optimised {
            graph,
            plan,
            closures,
        } = function;
        let single_uses = crate::analysis::useful::single_uses(graph, &plan.live);
        let mut adjoints = BTreeMap::<_, Vec<_>>::new();
        for (id, value) in graph.values.iter().filter(|found| {
            graph.is_active(found.0) && plan.useful[found.0] && !single_uses[found.0]
        }) {
            adjoints
                .entry(graph.blocks[value.block].level)
                .or_default()
                .push(id);
        }
        Self {
            graph,
            plan,
            closures,
            layout: Layout::new(graph, plan),
            shared,
            span: Span::call_site(),
            locals: BTreeMap::new(),
            lanes: BTreeSet::new(),
            single_uses,
            adjoints,
            fallbacks: graph
                .instructions
                .iter()
                .filter_map(|(_, instruction)| match instruction.op {
                    crate::ir::Op::Settle(fallback) => fallback.value(),
                    _ => None,
                })
                .collect(),
            opened: HashMap::new(),
            reversing: None,
        }
    }

    /// The forward pass, and after it the user's value, its shadow and the pullback.
    fn body(&mut self) -> (TokenStream, (TokenStream, TokenStream, TokenStream)) {
        let parameters = self.parameters();
        let forward = self.nodes(&self.graph.body.nodes);
        self.span = Span::call_site();
        let results = match self.graph.exit {
            Some((result, _)) => (
                self.graph.body.tail.clone(),
                self.input(crate::ir::Input::Value(result)),
                self.pullback(),
            ),
            None => (
                quote!(::core::unreachable!()),
                quote!(__rt::Shadow::CONSTANT),
                quote!(__rt::backward(|_, _| __rt::Cotangent::ZERO)),
            ),
        };
        let locals = self.declarations(None);
        let lanes: Vec<_> = self
            .lanes
            .iter()
            .map(|lane| self.local(lane.clone()))
            .collect();
        let new = lanes.iter().map(|_| quote!(__rt::Lane::NEW));
        (
            quote!(let (#(#lanes,)*) = (#(#new,)*); #locals #parameters #forward),
            results,
        )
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
        let function = &self.closures[&id];
        let mut inner = Emitter::new(function, self.shared);
        let shadows = inner.local("shadows".into());
        let (forward, (value, result_shadow, pullback)) = inner.body();
        let (signature, keeps_unique) = (
            &closure.signature,
            closure.owns_state.then(|| quote!(let _ = &#unique;)),
        );
        let code = quote!(#signature {
            #keeps_unique
            let #frame = unsafe { #shadow.enter() };
            let (#cx, #shadows) = #frame.open();
            #forward
            #frame.leave(#result_shadow, #pullback);
            #value
        });
        self.shared
            .closures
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
        quote!(#declares_unique #never_returns #shadow = __rt::Closure::new(#arguments, #result, __rt::#captures, #cx);)
    }
}
