//! `log_sum_exp`, whose gradient is the softmax.

use super::{Callable, answer};
use crate::number::{Mode, Number};
use crate::protocol::{Call, Companion as _, Pullback};
use crate::rules::float::on_numbers as n;
use crate::shadow::{Real, Seq, Shadow};
use crate::workspace::{Kept, Lane, Workspace};

/// The logarithm of the sum of the exponentials, without overflow. It is minus infinity for an
/// empty slice. When the result is infinite, its gradient is zero.
#[must_use]
pub fn log_sum_exp(values: &[f64]) -> f64 {
    match largest(values) {
        Some(top) if values[top].is_finite() => {
            values[top] + others(top, values.len(), |index| values[index]).ln_1p()
        }
        Some(top) => values[top],
        None => f64::NEG_INFINITY,
    }
}

/// The index of the largest value, or of a NaN.
fn largest(values: &[f64]) -> Option<usize> {
    let larger = |best: usize, index: usize| {
        if values[index] > values[best] || values[index].is_nan() {
            index
        } else {
            best
        }
    };
    (0..values.len()).reduce(larger)
}

/// The sum of the exponentials relative to that of `top`, without its own 1, which would hide the
/// digits of the rest.
fn others<N: Number>(top: usize, len: usize, number: impl Fn(usize) -> N) -> N {
    let terms = (0..len).filter(|&index| index != top);
    terms.fold(N::constant(0.0), |sum, index| {
        sum + n::exp(number(index) - number(top))
    })
}

type Takes<M> = (Seq<Real<M>>,);

#[doc(hidden)]
#[allow(non_camel_case_types, reason = "a companion has its function's name")]
pub enum log_sum_exp {}

impl log_sum_exp {
    pub const __CONSTANT: u64 = 0;

    pub fn __callable<F, M: Mode>(
        function: F,
        _: Lane<M>,
    ) -> (impl Copy + Fn(&[f64]) -> f64, Callable<Takes<M>, M>) {
        Self::__confirm(&function);
        let closure = Callable::CONSTANT;
        (
            move |values: &[f64]| answer(closure, |call| Self::__forward1(values, call)),
            closure,
        )
    }

    pub fn __forward1<M: Mode>(
        values: &[f64],
        call: Call<M, Takes<M>>,
    ) -> (f64, Real<M>, Softmax<M>) {
        let (seq, cx) = (call.shadows.0, call.cx);
        let mut softmax = Softmax {
            seq,
            terms: Kept::EMPTY,
            total: M::Number::constant(1.0),
        };
        let Some(top) = largest(values).filter(|&top| !values[top].is_infinite()) else {
            return (log_sum_exp(values), Real::CONSTANT, softmax);
        };
        let number = |index: usize| seq.get(index, &cx).number(&values[index]);
        let rest = if M::RECORDS {
            let mut rest = M::Number::constant(0.0);
            softmax.terms = cx.store.keep(values.len(), |index| {
                let term = n::exp(number(index) - number(top));
                if index != top {
                    rest = rest + term;
                }
                term
            });
            rest
        } else {
            others(top, values.len(), number)
        };
        softmax.total = softmax.total + rest;
        let result = number(top) + n::ln_1p(rest);
        (result.value(), Real::of(result), softmax)
    }
}

/// The partials are `terms` over `total`.
#[derive(Clone, Copy)]
pub struct Softmax<M: Mode> {
    seq: Seq<Real<M>>,
    terms: Kept<M::Number>,
    total: M::Number,
}

impl<M: Mode> Pullback for Softmax<M> {
    type Seed = M::Number;
    type Inputs = ((),);

    fn pull(self, ws: &Workspace, seed: M::Number) -> ((),) {
        let share = seed.scale(n::recip(self.total));
        // SAFETY: a pullback runs on the workspace of its forward step.
        let terms = unsafe { self.terms.read(&ws.store) };
        for (index, &term) in terms.iter().enumerate() {
            self.seq.at(index).deposit(share.select(term), ws);
        }
        ((),)
    }
}
