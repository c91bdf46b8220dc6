//! The derivatives of the gamma function's logarithm, of every order.

use std::f64::consts::PI;

use crate::rules::float::scalar_rules;

/// The Bernoulli numbers B2, B4, and so on.
pub(super) const BERNOULLI: [f64; 8] = [
    1.0 / 6.0,
    -1.0 / 30.0,
    1.0 / 42.0,
    -1.0 / 30.0,
    5.0 / 66.0,
    -691.0 / 2730.0,
    7.0 / 6.0,
    -3617.0 / 510.0,
];

/// From here on, those are enough for Stirling's series to reach full precision.
pub(super) const LARGE: f64 = 12.0;

#[cfg(feature = "libm")]
scalar_rules! {
    ln_gamma(x) -> _ = libm::lgamma(x), [N::apply::<digamma, 1>([x])];
}

scalar_rules! {
    digamma(x) -> _ = polygamma_value(0, x), [N::apply::<polygamma, 2>([N::constant(1.0), x])]
        where degrees = [Some(-pole_or_tail(0.0, x))];
    polygamma(order, x) -> _ = polygamma_value(order as i32, x),
        [N::constant(0.0), N::apply::<polygamma, 2>([order + N::constant(1.0), x])]
        where degrees = [None, Some(-pole_or_tail(order, x))];
}

/// The power of `1 / x` that the polygamma function tends to, at whichever end `x` is.
pub(super) fn pole_or_tail(order: f64, x: f64) -> f64 {
    order + f64::from(x.abs() < 1.0)
}

pub(super) fn polygamma_value(order: i32, x: f64) -> f64 {
    if x > 0.0 {
        return polygamma_series(
            order,
            x,
            |z, k| if k == 0 { -z.ln() } else { z.recip().powi(k) },
        );
    }
    if x.is_nan() || x == x.floor() {
        return f64::NAN;
    }
    // The reflection formula. Reducing `x` first keeps the digits of the angle.
    let turn = x - x.round();
    let cotangent = if turn.abs() <= 0.25 {
        (PI * turn).tan().recip()
    } else {
        (PI * (0.5_f64.copysign(turn) - turn)).tan()
    };
    (-1.0_f64).powi(order) * polygamma_value(order, 1.0 - x)
        - PI.powi(order + 1) * cotangent_derivative(order, cotangent)
}

/// A derivative of the cotangent, from its value `c`, by Leibniz's rule on `c' = -1 - c * c`.
fn cotangent_derivative(order: i32, c: f64) -> f64 {
    if order == 0 {
        return c;
    }
    let (mut sum, mut binomial) = (f64::from(order == 1), 1.0);
    for k in 0..order {
        sum += binomial * cotangent_derivative(k, c) * cotangent_derivative(order - 1 - k, c);
        binomial *= f64::from(order - 1 - k) / f64::from(k + 1);
    }
    -sum
}

/// The polygamma function at a positive `x`, by its recurrence and then its asymptotic series.
///
/// It is linear in `power(z, k)`, which stands for `z` to the `-k`, and for `-ln(z)` if `k` is
/// zero.
pub(super) fn polygamma_series(order: i32, x: f64, power: impl Fn(f64, i32) -> f64) -> f64 {
    let n = f64::from(order);
    let (mut z, mut sum) = (x, 0.0);
    while z < LARGE + 2.0 * n {
        sum += power(z, order + 1);
        z += 1.0;
    }
    // The terms are those of the series over `order` factorial.
    let (mut tail, mut coefficient) = (0.0, 0.5 * (n + 1.0));
    for (k, bernoulli) in (2..).step_by(2).zip(BERNOULLI) {
        tail += bernoulli * coefficient * power(z, order + k);
        let k = f64::from(k);
        coefficient *= (n + k) * (n + k + 1.0) / ((k + 1.0) * (k + 2.0));
    }
    sum += tail + 0.5 * power(z, order + 1) + power(z, order) / n.max(1.0);
    let signed_factorial: f64 = (1..=order).map(|factor| -f64::from(factor)).product();
    -signed_factorial * sum
}
