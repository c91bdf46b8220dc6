//! Iterator chains that become loops.

pub mod chain;
pub mod sources;
