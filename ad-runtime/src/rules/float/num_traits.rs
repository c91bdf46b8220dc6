//! What code that is generic over `num_traits::Float` calls besides the methods of `f64`.

use std::marker::PhantomData;

use ad_macros::rules;
use num_traits::{FromPrimitive, NumCast, ToPrimitive};

use super::discrete::{Decided, decided};
use super::methods::{Inverted, invert};
use super::{Partials, linearise, rule};
use crate::number::{Mode, Number};
use crate::protocol::{Call, Free, Ignored, Nothing, Pullback, only_computes};
use crate::shadow::{Float, Lost, Outcome, Real, Scalar};
use crate::workspace::Workspace;

/// The pullback of a conversion between floats that returns an `Option`.
#[derive(Clone, Copy)]
pub struct Recast<N>(PhantomData<N>);

impl<N: Number> Pullback for Recast<N> {
    type Seed = (N, ());
    type Inputs = (N,);
    only_computes!();

    #[inline]
    fn pull(self, _: &Workspace, (seed, ()): (N, ())) -> (N,) {
        (seed,)
    }
}

#[inline]
fn recast<Y, M: Mode>(
    value: Y,
    call: &Call<M, (Real<M>,)>,
) -> (Y, Outcome<Real<M>>, Recast<M::Number>) {
    (value, Outcome::success(call.shadows.0), Recast(PhantomData))
}

macro_rules! methods {
    ($($to_integer:ident $integer:ty),*) => {
        #[rules(NumTraitsRules)]
        impl<T: Float + num_traits::Float> T {
            fn to_f64<M: Mode>(
                &self, call: Call<M, (Real<M>,)>
            ) -> (Option<f64>, Outcome<Real<M>>, Recast<M::Number>) {
                recast(self.to_f64(), &call)
            }

            fn to_f32<M: Mode>(
                &self, call: Call<M, (Real<M>,)>
            ) -> (Option<f32>, Outcome<Real<M>>, Recast<M::Number>) {
                recast(self.to_f32(), &call)
            }

            $(fn $to_integer<M: Mode>(&self, _: Call<M, (Ignored,)>) -> Decided<Option<$integer>> {
                decided(self.$to_integer())
            })*

            fn is_zero<M: Mode>(&self, _: Call<M, (Ignored,)>) -> Decided<bool> {
                decided(self.is_zero())
            }

            fn is_one<M: Mode>(&self, _: Call<M, (Ignored,)>) -> Decided<bool> {
                decided(self.is_one())
            }

            fn integer_decode<M: Mode>(
                &self, _: Call<M, (Ignored,)>
            ) -> ((u64, i16, i8), Lost, Nothing<(), ((),)>) {
                (self.integer_decode(), Lost, Nothing::NEW)
            }

            fn abs_sub<M: Mode>(
                &self, other: T, call: Call<M, (Real<M>, Real<M>)>
            ) -> (T, Real<M>, Partials<M::Number, 2>) {
                let operands = [call.shadows.0.number(self), call.shadows.1.number(&other)];
                linearise::<rule::fdim, T, M, 2>(self.abs_sub(other), operands)
            }

            fn inv<M: Mode>(&self, call: Call<M, (Real<M>,)>) -> (T, Real<M>, Inverted<M::Number>) {
                invert(*self, call.shadows.0)
            }
        }
    };
}

methods!(
    to_i8 i8,
    to_i16 i16,
    to_i32 i32,
    to_i64 i64,
    to_isize isize,
    to_u8 u8,
    to_u16 u16,
    to_u32 u32,
    to_u64 u64,
    to_usize usize
);

#[rules]
impl<T: Float> T {
    fn from<X: Scalar + ToPrimitive, M: Mode>(
        x: X,
        call: Call<M, (Real<M>,)>,
    ) -> (Option<T>, Outcome<Real<M>>, Recast<M::Number>)
    where
        T: NumCast,
    {
        recast(<T as NumCast>::from(x), &call)
    }

    fn from_f64<M: Mode>(
        x: f64,
        call: Call<M, (Real<M>,)>,
    ) -> (Option<T>, Outcome<Real<M>>, Recast<M::Number>)
    where
        T: FromPrimitive,
    {
        recast(T::from_f64(x), &call)
    }

    fn from_f32<M: Mode>(
        x: f32,
        call: Call<M, (Real<M>,)>,
    ) -> (Option<T>, Outcome<Real<M>>, Recast<M::Number>)
    where
        T: FromPrimitive,
    {
        recast(T::from_f32(x), &call)
    }
}

#[rules(from(
    "<f64 as num_traits::cast::NumCast>::",
    "<f32 as num_traits::cast::NumCast>::"
))]
impl Free {
    fn from<X: Scalar + ToPrimitive, T: Float + NumCast, M: Mode>(
        x: X,
        call: Call<M, (Real<M>,)>,
    ) -> (Option<T>, Outcome<Real<M>>, Recast<M::Number>) {
        recast(NumCast::from(x), &call)
    }
}

#[rules(from("num_traits::cast::"))]
impl Free {
    fn cast<X: Float + NumCast, T: Float + NumCast, M: Mode>(
        x: X,
        call: Call<M, (Real<M>,)>,
    ) -> (Option<T>, Outcome<Real<M>>, Recast<M::Number>) {
        recast(num_traits::cast(x), &call)
    }
}
