//! A loop or a function's body that the reverse pass runs again.

use proc_macro2::{Ident, TokenStream};

use super::{Graph, ValueId};

#[derive(Clone)]
pub struct Checkpoint {
    /// One segment. Like a closure's graph, it reaches the active variables through slots.
    pub graph: Graph,
    /// For a loop, all its iterations, and what the graph calls those of one segment.
    pub iterations: Option<(TokenStream, Ident)>,
    pub variables: Vec<Kept>,
}

/// A variable from outside, of which the second run needs a copy.
#[derive(Clone)]
pub struct Kept {
    pub name: Ident,
    pub slot: Option<ValueId>,
    pub lifespan: Lifespan,
    /// Whether the code may change it in a way that outlasts the code.
    pub changes: bool,
}

#[derive(Clone, Copy)]
pub enum Lifespan {
    /// It may be gone by the reverse pass.
    Brief,
    /// A reference that lasts as long as this parameter does.
    Parameter(ValueId),
    /// The same, to a type that borrows, so that a copy would last no longer.
    OnlyParameter(ValueId),
}
