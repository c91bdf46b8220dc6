//! Iterator chains that become loops.

pub mod building;
pub mod chain;
mod deciding;
pub mod held;
pub mod items;
pub mod sources;
