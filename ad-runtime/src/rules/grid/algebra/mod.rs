//! The statements of matrix operations, which every version of a matrix crate shares.

mod determinant;
mod frames;
mod moves;
mod norms;
mod powers;
mod products;
mod reductions;
mod solves;
mod spectral;

pub use determinant::*;
pub use frames::*;
pub use moves::*;
pub use norms::*;
pub use powers::*;
pub use products::*;
pub use reductions::*;
pub use solves::*;
pub use spectral::*;
