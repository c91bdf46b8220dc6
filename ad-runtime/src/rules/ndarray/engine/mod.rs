//! The machinery under the rules of arrays.
//!
//! An array has the shadow [`Block`]: a slot for each element, laid out by strides of its own.
//! Nearly always these *mirror* the value's, so that whatever borrows from the array, be it an
//! element, a row or a window, finds its slots from its address, through a [`Lens`].
//!
//! Other rules get their value from the original method, and describe it by statements on
//! [`Slots`]. Each updates the perturbations now and defers its reverse, in any mode. Products are
//! the statements of [`grid`](crate::rules::grid).

mod arithmetic;
mod array;
mod axes;
mod block;
mod calls;
mod lending;
mod lens;
mod product;
mod reductions;
mod slots;
mod strips;
mod subscript;
mod term;

pub use arithmetic::{Operation, Side, add_products, assigned, mapped, operated};
pub use array::{Array, ArrayMut, Holder, Owning};
pub use axes::{Axes, Major};
pub use block::{Block, Target};
#[cfg(feature = "rayon")]
pub use calls::visit;
pub use calls::{Entries, Entry, InSlot, Mapper, Partials, Results, Visits};
pub use lending::{Lender, LendsNothing, SharesElements};
pub use lens::{Borrows, Finder, Item, Lens, overlapping};
pub use product::{add_inner_product, add_product};
pub use reductions::{Statistic, reduce};
pub use slots::{Slots, perturbs};
pub use subscript::Indexed;
pub use term::Term;
