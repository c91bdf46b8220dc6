//! Compares the body in a `foreign` block with the method that it restates, and the expansion of
//! a macro with the macro.

use crate::Flatten;
use crate::tangent::hidden::same_floats;

/// An argument or a result. Its inherent methods beat those of the traits below, where they apply.
pub struct Sample<'a, T: ?Sized>(pub &'a T);

impl<T: ToOwned + ?Sized> Sample<'_, T> {
    pub fn __owned(self) -> Option<T::Owned> {
        Some(self.0.to_owned())
    }
}

impl<T: Flatten + ?Sized> Sample<'_, T> {
    pub fn __floats(self) -> Option<Vec<f64>> {
        Some(self.0.to_floats())
    }
}

pub trait WithoutClone: Sized {
    type Value;

    fn __owned(self) -> Option<Self::Value> {
        None
    }
}

impl<T> WithoutClone for Sample<'_, T> {
    type Value = T;
}

pub trait WithoutFloats: Sized {
    fn __floats(self) -> Option<Vec<f64>> {
        None
    }
}

impl<T: ?Sized> WithoutFloats for Sample<'_, T> {}

/// The values of a macro, and of the expansion that was differentiated in its place.
#[inline]
#[track_caller]
pub fn assert_expands<T: Flatten>(real: &T, expanded: &T, name: &str) {
    assert!(
        same_floats(real, expanded),
        "cannot differentiate `{name}!`: it gives another value each time, or is not the macro of \
         that name in this crate; write its expansion out"
    );
}

#[inline]
#[allow(clippy::eq_op, reason = "only a NaN differs from itself")]
pub fn is_same_value<T: PartialEq>(real: &T, written: &T) -> bool {
    real == written || real != real && written != written
}

/// Whether the accessor `name` did what its declaration says, which was differentiated in its place.
#[inline]
#[track_caller]
pub fn assert_accessor(is_same: bool, name: &str) {
    assert!(
        is_same,
        "cannot differentiate `{name}`: it gives another result each time, or is not the function \
         of that name in this module; write its body out"
    );
}

/// Two formulas may round differently, so half of the digits must agree, and none within rounding
/// of zero.
#[track_caller]
pub fn assert_restates<T: ?Sized>(name: &str, real: Vec<f64>, restated: Option<Vec<f64>>) {
    let restated = restated.unwrap_or_default();
    let finite = || real.iter().chain(&restated).filter(|x| x.is_finite());
    let epsilon = match finite().all(|&x| f64::from(x as f32) == x) {
        true => f64::from(f32::EPSILON),
        false => f64::EPSILON,
    };
    let largest = finite().fold(0.0, |most, x| x.abs().max(most));
    let allowed = epsilon.sqrt() * largest + 16.0 * epsilon;
    let agree =
        |(a, b): (&f64, &f64)| a == b || (a - b).abs() <= allowed || a.is_nan() && b.is_nan();
    assert!(
        real.len() == restated.len() && std::iter::zip(&real, &restated).all(agree),
        "`{}::{name}` gives {real:?}, but its body under #[differentiate(foreign)] gives \
         {restated:?}, and so would give the wrong derivative",
        std::any::type_name::<T>()
    );
}
