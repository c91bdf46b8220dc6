//! The floats that can be differentiated.

use super::Scalar;

/// `f64` or `f32`. Twins of generic functions add this bound to their float parameters.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be differentiated: only `f64` and `f32` can"
)]
pub trait Float: Scalar + crate::Flatten + Copy + 'static {
    fn __narrow(wide: f64) -> Self;

    /// Evaluates whichever function has this width.
    fn __evaluate<const K: usize>(
        operands: [Self; K],
        double: impl FnOnce([f64; K]) -> f64,
        single: impl FnOnce([f32; K]) -> f32,
    ) -> Self;
}

impl Float for f64 {
    #[inline]
    fn __narrow(wide: f64) -> f64 {
        wide
    }

    #[inline]
    fn __evaluate<const K: usize>(
        operands: [f64; K],
        double: impl FnOnce([f64; K]) -> f64,
        _: impl FnOnce([f32; K]) -> f32,
    ) -> f64 {
        double(operands)
    }
}

impl Float for f32 {
    #[inline]
    fn __narrow(wide: f64) -> f32 {
        wide as f32
    }

    #[inline]
    fn __evaluate<const K: usize>(
        operands: [f32; K],
        _: impl FnOnce([f64; K]) -> f64,
        single: impl FnOnce([f32; K]) -> f32,
    ) -> f32 {
        single(operands)
    }
}
