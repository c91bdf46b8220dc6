//! The passes that save fewer values, or save them more cheaply.

pub mod addresses;
pub mod counted_loops;
pub mod direct_adjoints;
pub mod haste;
pub mod inline_literals;
mod keeping;
pub mod no_pullback;
mod recomputing;
pub mod replay;
pub mod shared_indices;
pub mod shared_saves;
pub mod single_use;
pub mod spans;
