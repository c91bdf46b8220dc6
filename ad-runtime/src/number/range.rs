//! Products with a partial that is too small or too large for a float.
//!
//! At `x = 1e200` the partial of `1 / x` underflows, although a step of `1e200` in `x` changes the
//! result by `1e-200`. A rule's [degree](Rule::degree) gives the same product from other factors.

use super::{Number, Rule};
use crate::inlined;

/// Two factors whose product is `step * partial`, where `partial` is that of `R` by
/// `operands[index]`.
#[inline(always)]
pub fn factors<R: Rule<K>, N: Number, const K: usize>(
    index: usize,
    operands: [N; K],
    result: N,
    (step, partial): (N, N),
) -> (N, N) {
    match lost_degree::<R, K>(
        index,
        inlined::map(operands, N::value),
        result.value(),
        partial.value(),
    ) {
        Some(degree) => (step / operands[index], N::constant(degree) * result),
        None => (step, partial),
    }
}

/// The degree of `R`, if it must stand in for `partial`.
#[inline(always)]
pub(super) fn lost_degree<R: Rule<K>, const K: usize>(
    index: usize,
    operands: [f64; K],
    result: f64,
    partial: f64,
) -> Option<f64> {
    if !R::HAS_DEGREES || partial.is_normal() {
        return None;
    }
    std::hint::cold_path();
    // A degree of zero makes the partial zero, and that may still have a slope.
    let is_lost =
        |&degree: &f64| degree != 0.0 && operands[index].is_normal() && result.is_normal();
    R::degree(index, operands).filter(is_lost)
}
