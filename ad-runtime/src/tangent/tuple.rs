//! Tuples. The empty one has no tangent, and is among the scalars.

use super::boundary::{Boundary, Gather, Life};
use super::flatten::Reader;
use super::{Differentiable, Flatten, view, view_mut};
use crate::number::Mode;
use crate::shadow::{Cot, Sharing};
use crate::workspace::Workspace;

macro_rules! tuple_tangent {
    () => {};
    ($($part:ident $other:ident $index:tt)*) => {
        impl<$($part: Flatten),*> Flatten for ($($part,)*) {
            const __HAS_FLOATS: bool = $($part::__HAS_FLOATS)||*;
            const __CLONES_EXACTLY: bool = $($part::__CLONES_EXACTLY)&&*;
            const __SHARING: Sharing = Sharing::Parts(|position| match position {
                $($index => $part::__SHARING,)*
                _ => Sharing::Nothing,
            });

            #[inline]
            fn __read(&self, reader: &mut impl Reader) {
                $(reader.part(stringify!($index), &self.$index);)*
            }

            #[inline]
            fn __write(&mut self, source: &mut &[f64]) {
                $(self.$index.__write(source);)*
            }
        }

        impl<$($part: Differentiable),*> Differentiable for ($($part,)*) {
            type Tangent = ($($part::Tangent,)*);
            crate::__viewed_whole!();

            #[inline]
            fn zero_tangent(&self) -> Self::Tangent {
                ($(self.$index.zero_tangent(),)*)
            }

            #[inline]
            fn __step(&mut self, direction: &Self::Tangent, scale: f64) {
                $(self.$index.__step(view::<$part>(&direction.$index), scale);)*
            }

            #[inline]
            fn __reshape(&self, tangent: &mut Self::Tangent) {
                $(self.$index.__reshape(&mut tangent.$index);)*
            }
        }

        impl<M: Mode, $($part: Boundary<M>),*> Boundary<M> for ($($part,)*) {
            #[inline]
            fn __enter(
                &self, direction: Option<&Self::Tangent>, life: Life, ws: &Workspace
            ) -> Self::Shadow {
                (
                    $(self.$index.__enter(direction.map(|all| view::<$part>(&all.$index)), life, ws),)*
                )
            }

            #[inline]
            fn __gather(cot: Cot<Self::Shadow>, into: &mut Self::Tangent, from: &mut Gather<'_>) {
                $($part::__gather(cot.$index, view_mut::<$part>(&mut into.$index), from);)*
            }

            #[inline]
            fn __slope(shadow: Self::Shadow, into: &mut Self::Tangent, ws: &Workspace) {
                $($part::__slope(shadow.$index, view_mut::<$part>(&mut into.$index), ws);)*
            }

            #[inline]
            fn __seed(
                shadow: Self::Shadow, seed: &Self::Tangent, ws: &Workspace
            ) -> Cot<Self::Shadow> {
                ($($part::__seed(shadow.$index, view::<$part>(&seed.$index), ws),)*)
            }
        }
    };
}

// The standard library has `Debug` and `PartialEq` for tuples of up to 12.
for_each_tuple!(tuple_tangent []
    A0 B0 0 A1 B1 1 A2 B2 2 A3 B3 3 A4 B4 4 A5 B5 5 A6 B6 6 A7 B7 7 A8 B8 8 A9 B9 9
    A10 B10 10 A11 B11 11
);
