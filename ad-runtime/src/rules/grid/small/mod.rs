//! Rules that compute on the numbers of [small](super::Small) matrices, with nothing in the arena.
//!
//! An [`Operation`] is a function on slices of numbers, and its reverse. [`apply`] makes a rule of
//! it. The lengths of the slices come from types, so the loops unroll once they are inlined. Where
//! an operand is not small, the same rule runs statements instead.

mod arguments;
mod bilinear;
mod blending;
mod formulas;
mod lengths;
mod linear;
mod listing;
mod making;
mod motions;
mod operation;
mod projecting;
mod rule;
mod square;
mod turning;

pub use arguments::{Argument, Known, Multiplier};
pub use bilinear::{Cross, Dot, Entrywise, Hamilton, Multiple, Product, TransposedProduct};
pub use blending::{AngleBetween, Blend};
pub use formulas::{Chain, Completed, Flipped, Placed, Shifted};
pub use lengths::{Angle, Length, Normalized, OverLast, Quotient, Squares};
pub use linear::*;
pub use listing::{Kinded, Listed, Listing};
pub use making::{ByRows, Swapped, Unchanged, unchanged};
pub use motions::{Composed, Figure, Homogenised, Inverted, Role, figure};
pub use operation::{Care, Frame, Operation, Pair, PairMut};
pub use projecting::Image;
pub use rule::{Applied, apply, never};
pub use square::{Determinant, Inverse};
