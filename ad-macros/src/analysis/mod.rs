//! Facts about a graph that the passes share.

pub mod affine;
pub mod dominance;
pub mod enclosed;
pub mod plan;
pub mod saved;
pub mod useful;
