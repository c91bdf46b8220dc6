//! The error function and the normal distribution.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use crate::number::Number;
use crate::rules::float::{on_numbers as n, scalar_rules};

/// The density of the standard normal distribution at zero.
const PEAK: f64 = 0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2;

/// Below this, the continued fraction in [`density_over_cdf`] has converged.
const LEFT_TAIL: f64 = -5.0;

scalar_rules! {
    erf(x) -> _ = libm::erf(x), [N::constant(FRAC_2_SQRT_PI) * n::exp(-x * x)];
    erfc(x) -> _ = libm::erfc(x), [N::constant(-FRAC_2_SQRT_PI) * n::exp(-x * x)];
    normal_cdf(x) -> _ = cdf(x), [density(x)];
    ln_normal_cdf(x) -> _ = ln_cdf(x), [density_over_cdf(x)];
}

fn density<N: Number>(x: N) -> N {
    N::constant(PEAK) * n::exp(N::constant(-0.5) * x * x)
}

fn cdf(x: f64) -> f64 {
    0.5 * libm::erfc(-x * FRAC_1_SQRT_2)
}

fn ln_cdf(x: f64) -> f64 {
    if x > 0.0 {
        (-cdf(-x)).ln_1p()
    } else if x < LEFT_TAIL {
        -0.5 * x * x + PEAK.ln() - density_over_cdf(x).ln()
    } else {
        cdf(x).ln()
    }
}

/// In the left tail both underflow, and their ratio is `t + 1 / (t + 2 / (t + ..))` with `t = -x`.
fn density_over_cdf<N: Number>(x: N) -> N {
    if x.value() < LEFT_TAIL {
        (1..=40)
            .rev()
            .fold(-x, |rest, term| N::constant(term.into()) / rest - x)
    } else {
        density(x) / N::apply::<normal_cdf, 1>([x])
    }
}
