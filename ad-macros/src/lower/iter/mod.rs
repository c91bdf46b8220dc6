//! Iterator chains that become loops.

pub mod building;
pub mod chain;
pub mod held;
mod items;
pub mod sources;
