//! Branches, loops and jumps.

pub mod branch;
pub mod checkpoint;
pub mod counting;
pub mod edges;
pub mod join;
pub mod looping;
pub mod margins;
pub mod neighbours;
