//! The logarithm of the beta function, without the cancellation of three `ln_gamma`s.

use std::f64::consts::TAU;

use super::gamma::{BERNOULLI, LARGE, pole_or_tail, polygamma, polygamma_series};
use crate::rules::float::scalar_rules;

scalar_rules! {
    ln_beta(a, b) -> _ = ln_beta_value(a, b), [
        N::apply::<polygamma_gap, 3>([N::constant(0.0), a, b]),
        N::apply::<polygamma_gap, 3>([N::constant(0.0), b, a])
    ];
    polygamma_gap(order, a, b) -> _ = gap(order as i32, a, b), [
        N::constant(0.0),
        N::apply::<polygamma_gap, 3>([order + N::constant(1.0), a, b]),
        -N::apply::<polygamma, 2>([order + N::constant(1.0), a + b])
    ] where degrees = gap_degrees(pole_or_tail(order, a), a, b);
}

/// Those of `a^-k - (a + b)^-k`, or for `k = 0`, of the difference of the logarithms.
fn gap_degrees(k: f64, a: f64, b: f64) -> [Option<f64>; 3] {
    let growth = (b / a).ln_1p();
    let gap = |k: f64| -(-k * growth).exp_m1();
    let by_a = -gap(k + 1.0) / if k == 0.0 { growth } else { gap(k) / k };
    [None, Some(by_a), Some(-k - by_a)]
}

/// The polygamma function at `a` less that at `a + b`, subtracted term by term.
fn gap(order: i32, a: f64, b: f64) -> f64 {
    if !(a >= 0.0 && b >= 0.0) {
        return f64::NAN;
    }
    polygamma_series(order, a, |z, k| {
        let growth = (b / z).ln_1p();
        if k == 0 {
            growth
        } else {
            -z.recip().powi(k) * (-f64::from(k) * growth).exp_m1()
        }
    })
}

/// What Stirling's formula leaves out of `ln_gamma(x)`, for a large `x`.
fn stirling_error(x: f64) -> f64 {
    let term = |(k, bernoulli): (i32, f64)| bernoulli / f64::from(k * (k + 1)) * x.recip().powi(k);
    (1..).step_by(2).zip(BERNOULLI).map(term).sum()
}

fn ln_beta_value(a: f64, b: f64) -> f64 {
    if !(a >= 0.0 && b >= 0.0) {
        return f64::NAN;
    }
    let (small, large, sum) = (a.min(b), a.max(b), a + b);
    if small == 0.0 {
        return f64::INFINITY;
    }
    if large == f64::INFINITY {
        return f64::NEG_INFINITY;
    }
    if large < LARGE {
        return libm::lgamma(small) + (libm::lgamma(large) - libm::lgamma(sum));
    }
    let of_large =
        stirling_error(large) - stirling_error(sum) + (large - 0.5) * (-small / sum).ln_1p();
    if small < LARGE {
        of_large + libm::lgamma(small) + small * (1.0 - sum.ln())
    } else {
        of_large + stirling_error(small) + small * (small / sum).ln() + 0.5 * (TAU / small).ln()
    }
}
