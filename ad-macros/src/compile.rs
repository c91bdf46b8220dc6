//! From a function's body to the body of its twin: lower, differentiate, optimise, emit.

use proc_macro2::{Span, TokenStream};

pub use crate::source::{Parameter, Role, Source};

use crate::configurations;
use crate::emit::{self, Inlining};
use crate::lower::{self, lower};
use crate::passes::{self, Pipeline};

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
    pub inlining: Inlining,
}

impl Compiled {
    /// A body that does not come from the compiler.
    pub fn written(body: TokenStream, explanation: TokenStream) -> Self {
        Self {
            body,
            joint: None,
            explanation,
            inlining: Inlining::Hinted,
        }
    }
}

pub fn compile(source: &Source) -> syn::Result<Compiled> {
    let configured = configurations::configured(source.body);
    let source = &Source {
        body: configured.as_ref().unwrap_or(source.body),
        ..source.clone()
    };
    if let Some(unknown) = source.without.iter().find(|name| {
        *name != "all"
            && passes::names()
                .chain(lower::OPTIONAL.iter().copied())
                .all(|pass| *name != pass)
    }) {
        return Err(syn::Error::new(
            unknown.span(),
            "there is no pass of this name",
        ));
    }
    let is_enabled = |pass: &str| (source.without.iter()).all(|name| name != "all" && name != pass);
    let pipeline = if source.find_nan {
        Pipeline::FindingNan
    } else {
        Pipeline::Optimising(&is_enabled)
    };
    let derivatives = pipeline.run(lower(source)?).map_err(|fault| {
        let message = "#[differentiate] has a fault, and gives no derivative for this function";
        syn::Error::new(Span::call_site(), format!("{message}: {fault}"))
    })?;
    Ok(Compiled {
        body: emit::twin(&derivatives.split),
        joint: derivatives.joint.as_ref().map(emit::twin),
        explanation: emit::explanation(&derivatives.split),
        inlining: Inlining::of(&derivatives.split.graph),
    })
}
