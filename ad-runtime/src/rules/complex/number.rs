//! Complex arithmetic on the numbers of any mode, for writing derivatives.

use std::marker::PhantomData;
use std::ops::{Add, Div, Mul, Neg, Sub};

use num_complex::Complex64;

use crate::number::{Number, Rule};

#[derive(Clone, Copy)]
pub struct Z<N> {
    pub re: N,
    pub im: N,
}

/// A holomorphic function of two operands. One of a single operand ignores the second.
pub trait Holomorphic: Sized {
    fn value(a: Complex64, b: Complex64) -> Complex64;

    /// The complex derivative by each operand, where the function gave `result`.
    fn derivatives<N: Number>(a: Z<N>, b: Z<N>, result: Z<N>) -> [Z<N>; 2];

    /// The result, whose plain `value` is already known.
    #[inline]
    fn lift<N: Number>([re, im]: [f64; 2], a: Z<N>, b: Z<N>) -> Z<N> {
        let operands = [a.re, a.im, b.re, b.im];
        Z::new(
            N::lift::<Coordinate<Self, 0>, 4>(re, operands),
            N::lift::<Coordinate<Self, 1>, 4>(im, operands),
        )
    }

    #[inline]
    fn apply<N: Number>(a: Z<N>, b: Z<N>) -> Z<N> {
        let value = Self::value(a.value(), b.value());
        Self::lift([value.re, value.im], a, b)
    }

    #[inline]
    fn of<N: Number>(z: Z<N>) -> Z<N> {
        Self::apply(z, Z::real(0.0))
    }
}

/// The real (0) or imaginary (1) part of `F`, as a function of four reals. As a [`Rule`] it has
/// derivatives of every order.
struct Coordinate<F, const PART: usize>(PhantomData<F>);

impl<F: Holomorphic, const PART: usize> Rule<4> for Coordinate<F, PART> {
    #[inline]
    fn value([a, b, c, d]: [f64; 4]) -> f64 {
        let value = F::value(Complex64::new(a, b), Complex64::new(c, d));
        [value.re, value.im][PART]
    }

    #[inline]
    fn partial<N: Number>(index: usize, [a, b, c, d]: [N; 4], _: N) -> N {
        let (first, second) = (Z::new(a, b), Z::new(c, d));
        let slope = F::derivatives(first, second, F::apply(first, second))[index / 2];
        // The Cauchy-Riemann equations.
        [[slope.re, -slope.im], [slope.im, slope.re]][PART][index % 2]
    }
}

impl<N: Number> Z<N> {
    #[inline]
    pub fn new(re: N, im: N) -> Self {
        Self { re, im }
    }

    #[inline]
    pub fn real(re: f64) -> Self {
        Self::new(N::constant(re), N::constant(0.0))
    }

    #[inline]
    pub fn value(self) -> Complex64 {
        Complex64::new(self.re.value(), self.im.value())
    }

    #[inline]
    pub fn is_zero(self) -> bool {
        self.re.is_zero() && self.im.is_zero()
    }

    #[inline]
    pub fn times_i(self) -> Self {
        Self::new(-self.im, self.re)
    }

    /// Pulls this cotangent back through a function whose derivative is `slope`.
    #[inline]
    pub fn pull(self, slope: Self) -> [N; 2] {
        [
            self.re.select(slope.re) + self.im.select(slope.im),
            self.im.select(slope.re) - self.re.select(slope.im),
        ]
    }
}

impl<N: Number> Add for Z<N> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(self.re + other.re, self.im + other.im)
    }
}

impl<N: Number> Sub for Z<N> {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(self.re - other.re, self.im - other.im)
    }
}

impl<N: Number> Neg for Z<N> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::new(-self.re, -self.im)
    }
}

impl<N: Number> Mul for Z<N> {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self::new(
            self.re * other.re - self.im * other.im,
            self.re * other.im + self.im * other.re,
        )
    }
}

/// Smith's method, in which no square can overflow.
impl<N: Number> Div for Z<N> {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        let (top, bottom) = if other.re.value().abs() < other.im.value().abs() {
            (self.times_i(), other.times_i())
        } else {
            (self, other)
        };
        let ratio = bottom.im / bottom.re;
        let size = bottom.re + bottom.im * ratio;
        Self::new(
            (top.re + top.im * ratio) / size,
            (top.im - top.re * ratio) / size,
        )
    }
}
