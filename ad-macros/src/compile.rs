//! From a function's body to the body of its twin: lower, optimise, emit.

use std::collections::HashMap;

use proc_macro2::{Span, TokenStream};

pub use crate::source::{Parameter, Role, Source};

use crate::configurations;
use crate::emit::{self, Optimised};
use crate::ir::Graph;
use crate::lower::lower;
use crate::passes::{self, PASSES};

pub struct Compiled {
    /// An expression that needs the parameters, the mode `__M` and `names::local("call")`, a
    /// `Call<__M, _>` with one shadow for each parameter. It never returns early, and gives
    /// `(value, shadow, pullback)`, where the pullback is a closure that must be
    /// erased before it leaves a function that has type parameters other than `scalars`.
    pub body: TokenStream,
    /// A faster form of `body`, for a caller that will run the pullback at once with a seed of one.
    pub joint: Option<TokenStream>,
    /// An expression of type `ad_runtime::Explanation`.
    pub explanation: TokenStream,
}

pub fn compile(source: &Source) -> syn::Result<Compiled> {
    if let Some(compiled) = configurations::compile_each(source)? {
        return Ok(compiled);
    }
    if let Some(unknown) = source
        .without
        .iter()
        .find(|name| *name != "all" && PASSES.iter().all(|pass| *name != pass.0))
    {
        return Err(syn::Error::new(
            unknown.span(),
            "there is no pass of this name",
        ));
    }
    let graph = lower(source)?;
    if source.find_nan {
        // Without the other passes, each step of the source has reverse code of its own.
        let plain = optimise(graph, &|pass| pass == "no_pullback")?;
        return Ok(Compiled {
            body: emit::twin_finding_nan(&plain),
            joint: None,
            explanation: emit::explanation(&plain),
        });
    }
    let enabled = |pass: &str| {
        source
            .without
            .iter()
            .all(|name| name != "all" && name != pass)
    };
    let copy = (enabled("fusion") && graph.loops.len() > 0).then(|| graph.clone());
    let split = optimise(graph, &|pass| enabled(pass) && pass != "fusion")?;
    let joint = copy.map(|graph| optimise(graph, &enabled)).transpose()?;
    let joint = joint.filter(|joint| {
        joint
            .plan
            .loops
            .iter()
            .any(|(_, looping)| looping.fused.is_some())
    });
    Ok(Compiled {
        body: emit::twin(&split),
        joint: joint.as_ref().map(emit::twin),
        explanation: emit::explanation(&split),
    })
}

fn optimise(mut graph: Graph, enabled: &dyn Fn(&str) -> bool) -> syn::Result<Optimised> {
    let mut closures = HashMap::new();
    for id in graph.instructions.ids() {
        if let Some(inner) = graph.instructions[id].op.inner_graph() {
            closures.insert(
                id,
                optimise(std::mem::take(inner), &|pass| {
                    enabled(pass) && pass != "fusion"
                })?,
            );
        }
    }
    let plan = passes::optimise(&mut graph, enabled).map_err(|fault| {
        syn::Error::new(
            Span::call_site(),
            format!(
                "#[differentiate] has a fault, and gives no derivative for this function: {fault}"
            ),
        )
    })?;
    Ok(Optimised {
        graph,
        plan,
        closures,
    })
}
