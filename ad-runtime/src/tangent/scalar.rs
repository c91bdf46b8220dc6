//! Floats, and the types that hold none.

use std::marker::PhantomData;

use super::boundary::{Boundary, Flat, Gather, Life};
use super::flatten::Reader;
use super::{Differentiable, Flatten};
use crate::number::{Mode, Number};
use crate::shadow::{Float, Inert, Real, Scalar, Seq, Shadow, Shadowed};
use crate::workspace::Workspace;

impl Flatten for f64 {
    const __CLONES_EXACTLY: bool = true;

    #[inline]
    fn __read(&self, reader: &mut impl Reader) {
        reader.floats(&[*self]);
    }

    #[inline]
    fn __write(&mut self, source: &mut &[f64]) {
        Self::__write_all(std::slice::from_mut(self), source);
    }

    #[inline]
    fn __read_all(values: &[f64], reader: &mut impl Reader) {
        reader.floats(values);
    }

    #[inline]
    fn __write_all(values: &mut [f64], source: &mut &[f64]) {
        let (front, rest) = source.split_at(values.len());
        values.copy_from_slice(front);
        *source = rest;
    }
}

impl Flatten for f32 {
    const __CLONES_EXACTLY: bool = true;

    #[inline]
    fn __read(&self, reader: &mut impl Reader) {
        self.wide().__read(reader);
    }

    #[inline]
    fn __write(&mut self, source: &mut &[f64]) {
        let mut wide = 0.0_f64;
        wide.__write(source);
        *self = wide as f32;
    }
}

/// The word of a number that holds its derivative along the direction that is wanted.
#[inline]
fn slope_word<M: Mode>(ws: &Workspace) -> usize {
    let first = M::Number::WORDS - M::Number::DIRECTIONS;
    first + ws.direction.get() % M::Number::DIRECTIONS
}

/// The word of an adjoint that is being seeded.
#[inline]
fn seed_word<M: Mode>(ws: &Workspace) -> usize {
    ws.direction.get() % M::Number::WORDS
}

/// Where the word of the slope lies in the slot of a float, which does not hold the value itself.
#[inline]
fn slope_offset<M: Mode>(ws: &Workspace) -> usize {
    (Real::<M>::ADJOINT_WORDS + slope_word::<M>(ws)).saturating_sub(1)
}

/// Calls `visit` with each tangent and the word at `offset` in its slot, unless `seq` is null.
#[inline]
fn each_word<M: Mode, T>(
    seq: Seq<Real<M>>,
    offset: usize,
    tangents: impl ExactSizeIterator<Item = T>,
    ws: &Workspace,
    visit: impl Fn(T, &std::cell::Cell<f64>),
) {
    let stride = Real::<M>::WORDS;
    if let Some(words) = ws.arena.window(seq.start, tangents.len() * stride) {
        let slots = words.chunks_exact(stride);
        (tangents.zip(slots)).for_each(|(tangent, slot)| visit(tangent, &slot[offset]));
    }
}

/// Writes the float that each number leaves as.
#[inline]
fn write_leaving<N: Number, T: Float>(
    numbers: impl Iterator<Item = N>,
    word: usize,
    into: &mut [T],
) {
    for (into, float) in into.iter_mut().zip(N::leaving_all(numbers, word)) {
        *into = T::__narrow(float + 0.0);
    }
}

macro_rules! floats {
    ($($float:ty)*) => {$(
        impl Differentiable for $float {
            type Tangent = Self;
            crate::__viewed_whole!();

            #[inline]
            fn zero_tangent(&self) -> Self {
                0.0
            }

            #[inline]
            fn __step(&mut self, direction: &Self, scale: f64) {
                *self = Self::__narrow(self.wide() + scale * direction.wide());
            }

            #[inline]
            fn __reshape(&self, _: &mut Self) {}
        }

        impl<M: Mode> Boundary<M> for $float {
            const __FLAT_ALL: Option<Flat<Vec<Self>>> = match Real::<M>::HAS_DATA {
                true => None,
                false => Some(
                    |adjoints| adjoints.iter().map(|word| Self::__narrow(word.get())).collect()
                ),
            };

            #[inline]
            fn __enter(&self, direction: Option<&Self>, _: Life, _: &Workspace) -> Real<M> {
                let perturbation = M::Number::entering(direction.map_or(0.0, Scalar::wide));
                Real::of(M::Number::join(0.0, perturbation))
            }

            #[inline]
            fn __gather(cot: M::Number, into: &mut Self, from: &mut Gather<'_>) {
                // Cotangents start at -0.0, which nobody wants to see in a gradient.
                *into = Self::__narrow(cot.leaving(from.word) + 0.0);
            }

            #[inline]
            fn __slope(shadow: Real<M>, into: &mut Self, ws: &Workspace) {
                *into = Self::__narrow(shadow.number(&0.0_f64).leaving(slope_word::<M>(ws)) + 0.0);
            }

            #[inline]
            fn __seed(_: Real<M>, seed: &Self, ws: &Workspace) -> M::Number {
                let word = |index| if index == seed_word::<M>(ws) { seed.wide() } else { 0.0 };
                M::Number::from_words(&word, 0)
            }

            #[inline]
            fn __enter_all(
                _: &[Self],
                directions: Option<&[Self]>,
                seq: Seq<Real<M>>,
                life: Life,
                ws: &Workspace
            ) {
                if let (Some(directions), true) = (directions, Real::<M>::HAS_DATA) {
                    let slots = seq.perturbations(ws);
                    for (index, direction) in directions.iter().enumerate() {
                        let shadow = Boundary::<M>::__enter(direction, Some(direction), life, ws);
                        slots.store_element(index, shadow.number(direction), ws);
                    }
                }
            }

            #[inline]
            fn __gather_all(seq: Seq<Real<M>>, into: &mut [Self], from: &mut Gather<'_>) {
                if !M::Number::HAS_PLANES {
                    let cots = (0..into.len()).map(|index| seq.at(index).withdraw(from.ws));
                    return write_leaving(cots, from.word, into);
                }
                // A literal offset lets the first-order loop become a copy.
                let offset = if M::Number::WORDS == 1 { 0 } else { from.word };
                each_word(seq, offset, into.iter_mut(), from.ws, |into, word| {
                    *into = Self::__narrow(word.get());
                });
            }

            #[inline]
            fn __slope_all(seq: Seq<Real<M>>, into: &mut [Self], ws: &Workspace) {
                if !M::Number::HAS_PLANES {
                    let numbers = (0..into.len()).map(|index| seq.get(index, ws).number(&0.0_f64));
                    return write_leaving(numbers, slope_word::<M>(ws), into);
                }
                if seq.is_null() {
                    into.fill(0.0);
                }
                each_word(seq, slope_offset::<M>(ws),into.iter_mut(), ws, |into, word| {
                    *into = Self::__narrow(word.get() + 0.0);
                });
            }

            #[inline]
            fn __seed_all(seq: Seq<Real<M>>, seeds: &[Self], ws: &Workspace) {
                each_word(seq, seed_word::<M>(ws), seeds.iter(), ws, |seed, word| {
                    word.set(word.get() + seed.wide());
                });
            }
        }
    )*};
}
floats!(f64 f32);

/// The tangent of a value that holds no float, such as an integer or a string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NoTangent;

impl<M: Mode> Shadowed<M> for NoTangent {
    type Shadow = Inert;
}

/// Implements the three traits for a type that holds no float and already has a shadow.
#[doc(hidden)]
#[macro_export]
macro_rules! __no_tangent {
    ([$($generics:tt)*] $value:ty $(where $($bounds:tt)*)?) => {
        impl<$($generics)*> $crate::Flatten for $value $(where $($bounds)*)? {
            const __HAS_FLOATS: bool = false;

            #[inline]
            fn __read(&self, _: &mut impl $crate::__private::Reader) {}

            #[inline]
            fn __write(&mut self, _: &mut &[f64]) {}
        }

        impl<$($generics)*> $crate::Differentiable for $value $(where $($bounds)*)? {
            type Tangent = $crate::NoTangent;
            $crate::__viewed_whole!();

            #[inline]
            fn zero_tangent(&self) -> $crate::NoTangent {
                $crate::NoTangent
            }

            #[inline]
            fn __step(&mut self, _: &$crate::NoTangent, _: f64) {}

            #[inline]
            fn __reshape(&self, _: &mut $crate::NoTangent) {}
        }

        const _: () = {
            $crate::__generated!();

            impl<$($generics)* __M: $crate::__private::Mode> $crate::__private::Boundary<__M> for $value
            $(where $($bounds)*)?
            {
                #[inline]
                fn __enter(
                    &self,
                    _: ::core::option::Option<&$crate::NoTangent>,
                    _: $crate::__private::Life,
                    _: &__Workspace,
                ) -> Self::Shadow {
                    $crate::__private::Shadow::CONSTANT
                }

                #[inline]
                fn __gather(
                    (): (), _: &mut $crate::NoTangent, _: &mut $crate::__private::Gather<'_>
                ) {}

                #[inline]
                fn __slope(_: Self::Shadow, _: &mut $crate::NoTangent, _: &__Workspace) {}

                #[inline]
                fn __seed(_: Self::Shadow, _: &$crate::NoTangent, _: &__Workspace) {}
            }
        };
    };
}

macro_rules! discrete {
    ($($value:ty)*) => { $(crate::__no_tangent!([] $value);)* };
}

discrete!(bool char str String i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);
discrete!(NoTangent std::cmp::Ordering std::convert::Infallible);
crate::__no_tangent!([]());
crate::__no_tangent!([T: ?Sized,] PhantomData<T>);
