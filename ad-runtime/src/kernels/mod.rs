//! Linear algebra on strided views of `f64`, with vector instructions chosen at run time.
//!
//! Nothing here knows of nalgebra or of derivatives. Every kernel adds to its destination, and
//! skips the entries outside a view's [`Band`], which is how triangles cost half.

mod blocked;
mod entrywise;
mod layout;
mod lu;
mod medium;
mod panels;
mod product;
mod small;
mod solve;
mod threads;
mod vectors;
mod view;

pub use entrywise::{
    add_entrywise, add_scaled, assign, fill, is_finite, strong_dot, strong_product,
};
pub use layout::{Band, Layout, Strided};
pub use lu::factor_lu;
#[cfg(any(feature = "ndarray", feature = "ndarray_v0_16"))]
pub(crate) use panels::load;
pub use product::{SMALL_PRODUCT, add_product, add_strong_product, suits_strong_product};
pub use small::add_small_product;
pub use solve::{Pivots, solve_triangular};
pub use vectors::vectorised;
pub use view::{View, ViewMut};
