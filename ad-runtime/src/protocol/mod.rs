//! How generated code and rules speak to each other: calls, conversions, places and pullbacks.

mod attempt;
mod call;
mod checks;
mod convert;
mod inference;
mod loops;
mod place;
mod primitive;
mod pullback;

pub use attempt::*;
pub use call::*;
pub use checks::*;
pub use convert::*;
pub use inference::*;
pub use loops::*;
pub use place::*;
pub use primitive::*;
pub use pullback::*;
