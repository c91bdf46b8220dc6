//! What confirms the assumptions of the macro, at compile time or with a panic.

pub(super) mod assumption;
mod companion;
pub mod decoy;
pub(super) mod hiding;
pub(super) mod inherent;
pub mod lookup;
pub(super) mod order;
mod report;
mod restated;

pub use assumption::*;
pub use companion::*;
pub use hiding::*;
pub use inherent::*;
pub use order::*;
pub use report::*;
pub use restated::*;
