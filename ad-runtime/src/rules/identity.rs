//! The functions that return their argument.

use ad_macros::rules;

use crate::number::Mode;
use crate::protocol::{Call, Free, Ignored, Nothing, Pullback, Raw, only_computes};
use crate::shadow::{Inert, Shadow};
use crate::workspace::{Lane, Workspace};

/// Returns `value`, which differentiated code treats as a constant from here on.
#[inline]
pub fn stop_gradient<T>(value: T) -> T {
    value
}

#[doc(hidden)]
#[allow(non_camel_case_types, reason = "a companion has its function's name")]
pub enum stop_gradient {}

impl stop_gradient {
    pub const __CONSTANT: u64 = 0;

    #[inline]
    pub fn __callable<F, M>(function: F, _: Lane<M>) -> (F, Inert) {
        (function, Inert::CONSTANT)
    }

    #[inline]
    pub fn __forward1<T, M: Mode>(
        value: T,
        _: Call<M, (Ignored,)>,
    ) -> (T, Inert, Nothing<(), ((),)>) {
        (value, Inert::CONSTANT, Nothing::NEW)
    }
}

/// The pullback of a function that returns its only argument.
#[derive(Clone, Copy)]
pub struct Passed<S>(std::marker::PhantomData<S>);

impl<S: Shadow> Pullback for Passed<S> {
    type Seed = S::Cot;
    type Inputs = (S::Cot,);
    only_computes!();

    #[inline]
    fn pull(self, _: &Workspace, seed: S::Cot) -> (S::Cot,) {
        (seed,)
    }
}

#[rules(from("core::hint::", "core::convert::"))]
impl Free {
    fn black_box<T, S: Shadow, M: Mode>(value: T, call: Call<M, (Raw<S>,)>) -> (T, S, Passed<S>) {
        (
            std::hint::black_box(value),
            call.shadows.0.0,
            Passed(std::marker::PhantomData),
        )
    }

    fn identity<T, S: Shadow, M: Mode>(value: T, call: Call<M, (Raw<S>,)>) -> (T, S, Passed<S>) {
        (value, call.shadows.0.0, Passed(std::marker::PhantomData))
    }
}
