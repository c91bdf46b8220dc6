//! The logistic function and its integral.

use crate::rules::float::scalar_rules;

scalar_rules! {
    // `y * (1 - y)` has no digits left once `y` rounds to one.
    logistic(x) -> y = if x < 0.0 { x.exp() / (1.0 + x.exp()) } else { 1.0 / (1.0 + (-x).exp()) },
        [y * N::apply::<logistic, 1>([-x])];
    softplus(x) -> _ = x.max(0.0) + (-x.abs()).exp().ln_1p(), [N::apply::<logistic, 1>([x])];
}
