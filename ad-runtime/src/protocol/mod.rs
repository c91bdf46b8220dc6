//! How generated code and rules speak to each other: calls, conversions, places and pullbacks.

mod adaptor;
mod attempt;
mod call;
mod closure;
mod convert;
mod dynamic;
mod field;
mod gate;
mod hiding;
mod inference;
mod operator;
mod packed;
mod path;
mod primitive;
mod pullback;
mod reclaim;
mod subscript;
mod window;

pub use adaptor::*;
pub use attempt::*;
pub use call::*;
pub use closure::*;
pub use convert::*;
pub use dynamic::*;
pub use field::*;
pub use gate::*;
pub use hiding::*;
pub use inference::*;
pub use operator::*;
pub use packed::*;
pub use path::*;
pub use primitive::*;
pub use pullback::*;
pub use reclaim::*;
pub use subscript::*;
pub use window::*;
