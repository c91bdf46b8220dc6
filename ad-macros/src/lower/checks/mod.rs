//! What lowering takes from a name, and how rustc or a panic confirms it.

pub mod hiding;
pub mod identity;
pub mod observing;
pub mod rebinding;
pub mod text;
