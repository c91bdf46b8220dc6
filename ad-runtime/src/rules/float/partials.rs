//! The partials that take more than a line.

use super::{on_numbers as n, scalar_rules};
use crate::number::{Draw, Heading, Number, ranks, side};

#[inline]
pub fn c<N: Number>(value: f64) -> N {
    N::constant(value)
}

/// `1 / x`. A division of dual numbers never squares `x`, which could leave the range of floats.
#[inline]
pub fn inverse<N: Number>(x: N) -> N {
    c::<N>(1.0) / x
}

/// The share of `a` in the one of `a` and `b` that `wins`: half in a tie, and all if `b` is NaN.
#[inline]
pub fn share<N: Number>(a: N, b: N, wins: impl Fn(&f64, &f64) -> bool, draw: Draw) -> N {
    let (a, b) = ranks(a, b);
    c(if a == b {
        0.5 + N::waver(draw)
    } else {
        f64::from(wins(&a, &b) || (b.is_nan() && !a.is_nan()))
    })
}

/// A partial of `clamp`. On a bound `x` keeps the derivative, as in the `if` that it stands for.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn clamping<N: Number>(index: usize, x: N, low: N, high: N) -> N {
    let (at_low, at_high) = (ranks(x, low), ranks(high, x));
    let below = at_low.0 < at_low.1;
    let above = !below & (at_high.0 < at_high.1);
    let partial = f64::from([!(below | above), below, above][index]);
    let on_low = N::LEANS && at_low.0 == at_low.1;
    let on_high = N::LEANS && at_high.0 == at_high.1;
    c(match index {
        0 if on_low || on_high => partial + N::waver(Draw::Fresh),
        1 if on_low => partial + N::waver(Draw::Opposite),
        2 if on_high && !on_low => partial + N::waver(Draw::Opposite),
        _ => partial,
    })
}

/// The partial of `x.copysign(model)` by `x`.
#[inline]
pub fn signing<N: Number>(x: N, model: N) -> N {
    // Only at a zero `x` can the model's sign change without a jump.
    let leaning = if N::LEANS && x.value() == 0.0 {
        side(model)
    } else {
        0.0
    };
    let model = if leaning == 0.0 {
        model.value()
    } else {
        leaning
    };
    c(side(x) * 1.0_f64.copysign(model))
}

/// The partial of `hypot(a, b)` by `a`, where that gave `length`.
#[inline]
pub fn direction<N: Number>(a: N, b: N, length: N) -> N {
    let ratio = a.value() / length.value();
    if ratio.is_nan() {
        std::hint::cold_path();
        if length.value() == 0.0 {
            return Heading::of([a, b]).partial(a);
        } else if a.value().is_infinite() {
            return c(a.value().signum());
        }
    }
    N::lift_varying::<cosine, 3>(ratio, [a, b, length], 0b011)
}

scalar_rules! {
    // The quotient rule would subtract from 1 a square that is nearly 1.
    cosine(a, b, length) -> y = a / length,
        [(b / length) * (b / length) / length, -y * (b / length) / length, c(0.0)];
}

/// `part / (a * a + b * b)`. Dividing twice keeps the squares from overflowing.
#[inline]
pub fn over_squares<N: Number>(part: N, [a, b]: [N; 2]) -> N {
    let length = n::hypot(a, b);
    let quotient = part / length / length;
    if quotient.has_nan() {
        std::hint::cold_path();
        if length.value().is_infinite() {
            return c(0.0);
        }
    }
    quotient
}

/// The degrees of `atan2(a, b)`.
pub fn angle_degrees(a: f64, b: f64) -> [Option<f64>; 2] {
    let length = a.hypot(b);
    let degree = (a / length) * (b / length) / a.atan2(b);
    [degree, -degree].map(|degree| degree.is_finite().then_some(degree))
}
