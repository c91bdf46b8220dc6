//! What nalgebra's `RealField` and `ComplexField` offer on a float beyond the standard library.

use ad_macros::rules;

use crate::inlined;
use crate::number::{Mode, Rule};
use crate::protocol::{Call, Free};
use crate::rules::float::rule::{abs, div, mul};
use crate::rules::float::{Partials, linearise};
use crate::shadow::Float;
use crate::shadow::Real;

/// Methods that are another float function under a new name.
macro_rules! renamed {
    ($($name:ident($($other:ident)?) = $rule:ident($count:literal);)*) => {
        #[rules(FieldRules)]
        impl<T: Float> T {$(
            fn $name<M: Mode>(
                &self,
                $($other: T,)?
                call: Call<M, (Real<M>, $(each!($other Real<M>),)?)>,
            ) -> (T, Real<M>, Partials<M::Number, $count>) {
                let (operands, shadows): (_, [Real<M>; $count]) =
                    ([*self $(, $other)?], call.shadows.into());
                let numbers = inlined::from_fn(|index| shadows[index].number(&operands[index]));
                // One operation on two `f32`s rounds the same way through `f64`.
                let value = T::__narrow($rule::value(operands.map(|operand| operand.wide())));
                linearise::<$rule, T, M, $count>(value, numbers)
            }
        )*}
    };
}

crate::rules::float::scalar_rules! {
    same(x) -> _ = x, [N::constant(1.0)];
    square(x) -> _ = x * x, [x + x];
    nothing(_x) -> _ = 0.0, [N::constant(0.0)];
}

renamed! {
    real() = same(1);
    imaginary() = nothing(1);
    conjugate() = same(1);
    modulus() = abs(1);
    norm1() = abs(1);
    modulus_squared() = square(1);
    scale(factor) = mul(2);
    unscale(divisor) = div(2);
}

#[rules(from("nalgebra::"))]
impl Free {
    fn convert<A: Float, B: Float, M: Mode>(
        x: A,
        call: Call<M, (Real<M>,)>,
    ) -> (B, Real<M>, Partials<M::Number, 1>) {
        linearise::<same, B, M, 1>(B::__narrow(x.wide()), [call.shadows.0.number(&x)])
    }
}

#[rules]
impl<T: Float> T {
    fn from_real<M: Mode>(x: T, call: Call<M, (Real<M>,)>) -> (T, Real<M>, Partials<M::Number, 1>) {
        linearise::<same, T, M, 1>(x, [call.shadows.0.number(&x)])
    }
}
