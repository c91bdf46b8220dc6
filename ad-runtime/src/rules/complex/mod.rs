//! Complex numbers, each a pair of reals.
//!
//! The cotangent of `z` is `(dL/d re, dL/d im)`, so a holomorphic `f` pulls it back by multiplying
//! with the conjugate of `f'(z)`.

mod gather;
mod holomorphic;
mod number;
mod planar;
mod shadow;

pub use holomorphic::HolomorphicRules;
pub use planar::PlanarRules;
