//! Branches, loops and jumps.

pub mod branch;
pub mod checkpoint;
pub mod join;
pub mod looping;
