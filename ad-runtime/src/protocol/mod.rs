//! How generated code and rules speak to each other: calls, conversions, places and pullbacks.

mod adaptor;
mod attempt;
mod call;
mod inference;
mod primitive;
mod window;
mod closure;
mod convert;
mod dynamic;
mod field;
mod gate;
mod operator;
mod packed;
mod path;
mod pullback;
mod subscript;

pub use adaptor::*;
pub use attempt::*;
pub use call::*;
pub use inference::*;
pub use primitive::*;
pub use window::*;
pub use closure::*;
pub use convert::*;
pub use dynamic::*;
pub use field::*;
pub use gate::*;
pub use operator::*;
pub use packed::*;
pub use path::*;
pub use pullback::*;
pub use subscript::*;
