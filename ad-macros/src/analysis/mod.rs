//! Facts about a graph or a derivative that the passes share.

pub mod activity;
pub mod dominance;
pub mod exactness;
pub mod iterations;
pub mod liveness;
pub mod subscripts;
pub mod windows;
