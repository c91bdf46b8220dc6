//! The shadow and the tangent of a complex number.

use num_complex::Complex;

use super::number::Z;
use crate::number::{Cotangent, Mode, Number};
use crate::protocol::{Field, key};
use crate::shadow::{Cot, Inert, Real, Scalar, Shadow, Shadowed};
use crate::tangent::hidden::{Boundary, Gather, Life, Reader};
use crate::workspace::Workspace;
use crate::{Differentiable, Flatten};

type Parts<M> = [Real<M>; 2];
crate::__generated!();
crate::__derived_shadow!(ComplexShadow ComplexCotangent Parts [M: Mode] [M,] false);

impl<T: Scalar, M: Mode> Shadowed<M> for Complex<T> {
    type Shadow = ComplexShadow<M>;
}

impl<M: Mode> ComplexShadow<M> {
    #[inline]
    pub fn of(number: Z<M::Number>) -> Self {
        Self::new([Real::of(number.re), Real::of(number.im)])
    }
}

macro_rules! fields {
    ($($name:literal $index:literal)*) => {$(
        impl<M: Mode, const V: u64> Field<V, { key($name) }> for ComplexShadow<M> {
            type Part = Real<M>;
            const OFFSET: usize = $index * Real::<M>::WORDS;

            #[inline]
            fn part(&mut self) -> &mut Real<M> {
                &mut self.0[$index]
            }

            #[inline]
            fn cotangent(whole: &mut Self::Cot) -> &mut M::Number {
                &mut whole.0[$index]
            }
        }
    )*};
}
fields!("re" 0 "im" 1);

/// A shadow of at most two floats, seen as a point of the plane.
pub trait Planar<M: Mode>: Shadow {
    fn split(self) -> [Real<M>; 2];
    fn join(parts: [Real<M>; 2]) -> Self;
    fn split_cot(cot: Self::Cot) -> [M::Number; 2];
    fn join_cot(parts: [M::Number; 2]) -> Self::Cot;

    #[inline]
    fn point(self, value: &impl Operand) -> Z<M::Number> {
        let ([re, im], [x, y]) = (self.split(), value.coordinates());
        Z::new(re.number(&x), im.number(&y))
    }
}

macro_rules! planar {
    ($([$($generics:tt)*] $shadow:ty, $parts:pat_param,
       |$whole:pat_param| $split:expr, $join:expr, |$cot:pat_param| $split_cot:expr, $join_cot:expr;)*) => {$(
        impl<M: Mode, $($generics)*> Planar<M> for $shadow {
            #[inline]
            fn split(self) -> [Real<M>; 2] {
                let $whole = self;
                $split
            }

            #[inline]
            fn join($parts: [Real<M>; 2]) -> Self {
                $join
            }

            #[inline]
            fn split_cot($cot: Self::Cot) -> [M::Number; 2] {
                $split_cot
            }

            #[inline]
            fn join_cot($parts: [M::Number; 2]) -> Self::Cot {
                $join_cot
            }
        }
    )*};
}

planar! {
    [] ComplexShadow<M>, parts,
        |z| z.0, Self::new(parts), |cot| cot.0, ComplexCotangent::new(parts);
    [] (Real<M>, Real<M>), parts, |pair| pair.into(), parts.into(), |cot| cot.into(), parts.into();
    [] Real<M>, [re, _], |re| [re, Real::CONSTANT], re, |cot| [cot, Cotangent::ZERO], re;
    [] Inert, _, |_| Shadow::CONSTANT, Self::CONSTANT, |()| Cotangent::ZERO, ();
    [S: Planar<M>] (S,), parts,
        |(only,)| only.split(), (S::join(parts),),
            |(cot,)| S::split_cot(cot), (S::join_cot(parts),);
}

/// A value that such a shadow stands beside.
pub trait Operand {
    type Shadow<M: Mode>: Planar<M>;

    fn coordinates(&self) -> [f64; 2];
}

macro_rules! operands {
    ($([$($generics:tt)*] $value:ty, $shadow:ty, |$this:ident| $coordinates:expr;)*) => {$(
        impl<$($generics)*> Operand for $value {
            type Shadow<M: Mode> = $shadow;

            #[inline]
            fn coordinates(&self) -> [f64; 2] {
                let $this = self;
                $coordinates
            }
        }
    )*};
}

operands! {
    [T: Scalar] T, Real<M>, |x| [x.wide(), 0.0];
    [T: Scalar] Complex<T>, ComplexShadow<M>, |z| [z.re.wide(), z.im.wide()];
    [T: Scalar] &Complex<T>, ComplexShadow<M>, |z| [z.re.wide(), z.im.wide()];
    [T: Scalar] (T, T), (Real<M>, Real<M>), |pair| [pair.0.wide(), pair.1.wide()];
    [] i32, Inert, |n| [f64::from(*n), 0.0];
    [] u32, Inert, |n| [f64::from(*n), 0.0];
}

impl<T: Flatten> Flatten for Complex<T> {
    const __CLONES_EXACTLY: bool = T::__CLONES_EXACTLY;

    #[inline]
    fn __read(&self, reader: &mut impl Reader) {
        reader.part("re", &self.re);
        reader.part("im", &self.im);
    }

    #[inline]
    fn __write(&mut self, source: &mut &[f64]) {
        self.re.__write(source);
        self.im.__write(source);
    }
}

macro_rules! tangents {
    ($($float:ident)*) => {$(
        impl Differentiable for Complex<$float> {
            type Tangent = Self;
            crate::__viewed_whole!();

            #[inline]
            fn zero_tangent(&self) -> Self {
                Self::new(0.0, 0.0)
            }

            #[inline]
            fn __step(&mut self, direction: &Self, scale: f64) {
                self.re.__step(&direction.re, scale);
                self.im.__step(&direction.im, scale);
            }

            #[inline]
            fn __reshape(&self, _: &mut Self) {}
        }

        impl<M: Mode> Boundary<M> for Complex<$float> {
            #[inline]
            fn __enter(
                &self, direction: Option<&Self>, life: Life, ws: &Workspace
            ) -> ComplexShadow<M> {
                let direction = direction.map(|z| [z.re, z.im]);
                ComplexShadow::new(
                    Boundary::<M>::__enter(&[self.re, self.im], direction.as_ref(), life, ws)
                )
            }

            #[inline]
            fn __gather(cot: Cot<ComplexShadow<M>>, into: &mut Self, from: &mut Gather<'_>) {
                <$float as Boundary<M>>::__gather(cot.0[0], &mut into.re, from);
                <$float as Boundary<M>>::__gather(cot.0[1], &mut into.im, from);
            }

            #[inline]
            fn __slope(shadow: ComplexShadow<M>, into: &mut Self, ws: &Workspace) {
                <$float as Boundary<M>>::__slope(shadow.0[0], &mut into.re, ws);
                <$float as Boundary<M>>::__slope(shadow.0[1], &mut into.im, ws);
            }

            #[inline]
            fn __seed(_: ComplexShadow<M>, seed: &Self, _: &Workspace) -> Cot<ComplexShadow<M>> {
                ComplexCotangent::new(seed.coordinates().map(M::Number::constant))
            }
        }
    )*};
}
tangents!(f64 f32);
