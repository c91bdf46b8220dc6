//! What the loops of generated code call.

pub(super) mod kept;
pub(super) mod reclaim;
pub(super) mod span;
pub(super) mod speculation;
pub(super) mod total;
pub(super) mod wide;
pub(super) mod window;

pub use kept::{KeptFloats, Numbers};
pub use reclaim::*;
pub use span::{Hull, Span};
pub use speculation::*;
pub use total::*;
pub use wide::{Stretch, widened};
pub use window::*;
