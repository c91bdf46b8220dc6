//! The accumulator of a `sum` or `product` that has become a loop, for a generic float.

use std::ops::{AddAssign, Mul, MulAssign};

use crate::shadow::Float;
use crate::shadow::Scalar;

/// A `T` with arithmetic that the user's bounds may not give. Rounding each `f64` step to `f32`
/// gives the same bits as working in `f32`.
#[derive(Clone, Copy)]
pub struct Total<T>(pub T);

impl<T: Float> Total<T> {
    #[inline]
    pub fn new(start: f64) -> Self {
        Self(T::__narrow(start))
    }
}

impl<T: Scalar> Scalar for Total<T> {
    #[inline]
    fn wide(&self) -> f64 {
        self.0.wide()
    }
}

impl<T: Float, Item: Scalar> AddAssign<Item> for Total<T> {
    #[inline]
    fn add_assign(&mut self, item: Item) {
        *self = Self::new(self.wide() + item.wide());
    }
}

impl<T: Float, Item: Scalar> MulAssign<Item> for Total<T> {
    #[inline]
    fn mul_assign(&mut self, item: Item) {
        *self = *self * item;
    }
}

impl<T: Float, Item: Scalar> Mul<Item> for Total<T> {
    type Output = Self;

    #[inline]
    fn mul(self, item: Item) -> Self {
        Self::new(self.wide() * item.wide())
    }
}
