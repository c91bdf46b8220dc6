//! The programs that have a hand-written gradient.

#![allow(
    dead_code,
    clippy::all,
    reason = "they are shared with the tests, and written as users write"
)]

pub use cases::*;

#[path = "../../tests/corpus/speed"]
mod cases {
    pub mod affine;
    pub mod dense_layer;
    pub mod dynamic_dispatch;
    pub mod kron;
    pub mod log_sum_exp;
    pub mod logistic;
    pub mod pair_potential;
    pub mod rosenbrock;
    pub mod small_union;
    pub mod time_stepping;
}
