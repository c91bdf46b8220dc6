//! `Option` and `Result`.

use super::boundary::{Boundary, Gather, Life};
use super::flatten::Reader;
use super::{Differentiable, Flatten, view, view_mut};
use crate::number::{Cotangent, Mode};
use crate::shadow::{Cot, Outcome, Shadow, Sharing};
use crate::workspace::Workspace;

/// `$index` is the place of a variant's payload in an [`Outcome`].
macro_rules! variants {
    ($name:ident: $($variant:ident($payload:ident) $index:tt),* $(; $empty:ident)?) => {
        impl<$($payload: Flatten),*> Flatten for $name<$($payload),*> {
            const __HAS_FLOATS: bool = $($payload::__HAS_FLOATS)||*;
            const __CLONES_EXACTLY: bool = $($payload::__CLONES_EXACTLY)&&*;
            const __SHARING: Sharing = Sharing::Parts(|position| match position {
                $($index => $payload::__SHARING,)*
                _ => Sharing::Nothing,
            });

            #[inline]
            fn __read(&self, reader: &mut impl Reader) {
                match self {
                    $($variant(payload) => {
                        reader.extent($index);
                        payload.__read(reader);
                    })*
                    $($empty => reader.extent(1),)?
                }
            }

            #[inline]
            fn __write(&mut self, source: &mut &[f64]) {
                $(if let $variant(payload) = self {
                    payload.__write(source);
                })*
            }
        }

        impl<$($payload: Differentiable),*> Differentiable for $name<$($payload),*> {
            type Tangent = $name<$($payload::Tangent),*>;
            crate::__viewed_whole!();

            #[inline]
            fn zero_tangent(&self) -> Self::Tangent {
                match self {
                    $($variant(payload) => $variant(payload.zero_tangent()),)*
                    $($empty => $empty,)?
                }
            }

            #[inline]
            fn __step(&mut self, direction: &Self::Tangent, scale: f64) {
                $(if let ($variant(payload), $variant(direction)) = (&mut *self, direction) {
                    payload.__step(view::<$payload>(direction), scale);
                })*
            }

            #[inline]
            fn __reshape(&self, tangent: &mut Self::Tangent) {
                match (self, tangent) {
                    $(($variant(payload), $variant(tangent)) => payload.__reshape(tangent),)*
                    (_, tangent) => *tangent = self.zero_tangent(),
                }
            }
        }

        impl<M: Mode, $($payload: Boundary<M>),*> Boundary<M> for $name<$($payload),*> {
            #[inline]
            fn __enter(
                &self, direction: Option<&Self::Tangent>, life: Life, ws: &Workspace
            ) -> Self::Shadow {
                let mut shadow: Self::Shadow = Outcome::CONSTANT;
                $(if let $variant(payload) = self {
                    let direction = match direction {
                        Some($variant(direction)) => Some(view::<$payload>(direction)),
                        _ => None,
                    };
                    shadow.$index = payload.__enter(direction, life, ws);
                })*
                shadow
            }

            #[inline]
            fn __gather(cot: Cot<Self::Shadow>, into: &mut Self::Tangent, from: &mut Gather<'_>) {
                $(if let $variant(into) = into {
                    $payload::__gather(cot.$index, view_mut::<$payload>(into), from);
                })*
            }

            #[inline]
            fn __slope(shadow: Self::Shadow, into: &mut Self::Tangent, ws: &Workspace) {
                $(if let $variant(into) = into {
                    $payload::__slope(shadow.$index, view_mut::<$payload>(into), ws);
                })*
            }

            #[inline]
            fn __seed(
                shadow: Self::Shadow, seed: &Self::Tangent, ws: &Workspace
            ) -> Cot<Self::Shadow> {
                let mut cot = <Cot<Self::Shadow>>::ZERO;
                $(if let $variant(seed) = seed {
                    cot.$index = $payload::__seed(shadow.$index, view::<$payload>(seed), ws);
                })*
                cot
            }
        }
    };
}

variants!(Option: Some(T) 0; None);
variants!(Result: Ok(T) 0, Err(E) 1);
