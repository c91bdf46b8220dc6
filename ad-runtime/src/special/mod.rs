//! Special functions that keep their digits far into the tails, as do their derivatives.
//!
//! They can be called in differentiated code like any annotated function, in every mode. Those
//! built on the error function or on the gamma function's logarithm need the feature `libm`.

#[cfg(feature = "libm")]
mod beta;
pub(crate) mod gamma;
#[cfg(feature = "libm")]
pub(crate) mod normal;
mod sigmoid;
mod softmax;

pub use softmax::log_sum_exp;

use crate::inlined;
use crate::number::{Mode, Rule};
use crate::protocol::{Call, Closure, Companion as _, Pullback};
use crate::rules::float::{Partials, linearise};
use crate::shadow::{No, Real, Shadow};
use crate::workspace::Lane;

macro_rules! real_for {
    ($operand:ident) => {
        Real<M>
    };
}

macro_rules! float_for {
    ($operand:ident) => {
        f64
    };
}

/// The shadow of one of these functions when it is passed to another.
type Callable<A, M> = Closure<A, Real<M>, M, No>;

/// The body of the closure that stands in for it there.
#[inline]
fn answer<A: Shadow, M: Mode, P: Pullback<Seed = M::Number, Inputs = A::Cot>>(
    closure: Callable<A, M>,
    twin: impl FnOnce(Call<M, A>) -> (f64, Real<M>, P),
) -> f64 {
    // SAFETY: the frame is left below, and the twin does not keep its context.
    let (frame, _lodging) = unsafe { closure.enter() };
    let (cx, shadows) = frame.open();
    let (value, shadow, pullback) = twin(Call { cx, shadows });
    frame.leave(shadow, pullback);
    value
}

/// Declares each function, and a companion through which generated code finds its rule.
macro_rules! functions {
    ($($(#[doc = $doc:literal])* $(#[cfg($condition:meta)])?
       $module:ident::$name:ident($($x:ident),+), $forward:ident, $arity:literal;)*) => {$(
        $(#[doc = $doc])*
        $(#[cfg($condition)])?
        #[inline]
        #[must_use]
        pub fn $name($($x: f64),+) -> f64 {
            $module::$name::value([$($x),+])
        }

        $(#[cfg($condition)])?
        #[doc(hidden)]
        #[allow(non_camel_case_types, reason = "a companion has its function's name")]
        pub enum $name {}

        $(#[cfg($condition)])?
        impl $name {
            pub const __CONSTANT: u64 = 0;

            #[inline]
            pub fn $forward<M: Mode>(
                $($x: f64,)+
                call: Call<M, ($(real_for!($x),)+)>,
            ) -> (f64, Real<M>, Partials<M::Number, $arity>) {
                let (operands, shadows): (_, [Real<M>; $arity]) = ([$($x),+], call.shadows.into());
                let numbers = inlined::from_fn(|index| shadows[index].number(&operands[index]));
                linearise::<$module::$name, _, M, $arity>($name($($x),+), numbers)
            }

            #[inline]
            pub fn __callable<F, M: Mode>(
                function: F,
                _: Lane<M>,
            ) -> (impl Copy + Fn($(float_for!($x)),+) -> f64, Callable<($(real_for!($x),)+), M>) {
                Self::__confirm(&function);
                let closure = Callable::CONSTANT;
                (move |$($x),+| answer(closure, |call| Self::$forward($($x,)+ call)), closure)
            }
        }
    )*};
}

functions! {
    /// The error function.
    #[cfg(feature = "libm")]
    normal::erf(x), __forward1, 1;

    /// `1 - erf(x)`.
    #[cfg(feature = "libm")]
    normal::erfc(x), __forward1, 1;

    /// The probability that a standard normal variable is below `x`.
    #[cfg(feature = "libm")]
    normal::normal_cdf(x), __forward1, 1;

    /// The logarithm of [`normal_cdf()`], which stays finite where that underflows.
    #[cfg(feature = "libm")]
    normal::ln_normal_cdf(x), __forward1, 1;

    /// The logarithm of the absolute value of the gamma function.
    #[cfg(feature = "libm")]
    gamma::ln_gamma(x), __forward1, 1;

    /// The derivative of the gamma function's logarithm. It is NaN at zero and the negative
    /// integers.
    gamma::digamma(x), __forward1, 1;

    /// The logarithm of the beta function. It is NaN if `a` or `b` is negative.
    #[cfg(feature = "libm")]
    beta::ln_beta(a, b), __forward2, 2;

    /// `1 / (1 + exp(-x))`.
    sigmoid::logistic(x), __forward1, 1;

    /// `ln(1 + exp(x))`.
    sigmoid::softplus(x), __forward1, 1;
}
