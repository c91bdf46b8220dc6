//! What lowering keeps as it goes: the graph, the variables, and the facts of earlier rounds.

pub mod builder;
pub mod facts;
pub mod operand;
pub mod variables;
