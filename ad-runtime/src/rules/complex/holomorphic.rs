//! The operators, and the methods that have a complex derivative.

use std::f64::consts::{LN_2, LN_10};
use std::marker::PhantomData;

use ad_macros::rules;
use num_complex::{Complex, Complex64};
use num_traits::FloatConst;

use super::number::{Holomorphic, Z};
use super::shadow::{ComplexShadow, Operand, Planar};
use crate::inlined;
use crate::number::{Mode, Number};
use crate::protocol::{Call, Evaluate, Operator, Pullback, only_computes, op};
use crate::shadow::{Cot, Float, Inert, Real, Scalar};
use crate::workspace::Workspace;

/// Declares rules: `Name(operands) -> result = value, [derivatives];`.
macro_rules! holomorphic {
    (
        $($name:ident($a:ident $(, $b:ident)?) -> $y:pat_param = $value:expr, [$first:expr $(, $second:expr)?];)*
    ) => {$(
        struct $name;

        #[allow(unused_variables, reason = "a derivative need not read every operand")]
        impl Holomorphic for $name {
            #[inline]
            fn value($a: Complex64, second: Complex64) -> Complex64 {
                $(let $b = second;)?
                $value
            }

            #[inline]
            fn derivatives<N: Number>($a: Z<N>, second: Z<N>, $y: Z<N>) -> [Z<N>; 2] {
                $(let $b = second;)?
                [$first, [$($second,)? Z::real(0.0)][0]]
            }
        }
    )*};
}

#[inline]
fn one<N: Number>() -> Z<N> {
    Z::real(1.0)
}

/// The derivative of `base^exponent` by the base, with the conventions of `powf` at zero.
#[inline]
fn by_base<F: Holomorphic, N: Number>(base: Z<N>, exponent: Z<N>, result: Z<N>) -> Z<N> {
    let (p, size) = (exponent.value(), result.value().l1_norm());
    if exponent.is_zero() || (p.is_infinite() && size == 0.0) {
        Z::real(0.0)
    } else if p.re < 0.75 && size.is_normal() {
        // A lower power would leave the range of floats before the derivatives do.
        exponent * result / base
    } else {
        exponent * F::apply(base, exponent - one())
    }
}

#[inline]
fn by_exponent<N: Number>(base: Z<N>, result: Z<N>) -> Z<N> {
    if base.value() == Complex64::ZERO || result.is_zero() {
        Z::real(0.0)
    } else {
        result * Ln::of(base)
    }
}

/// `z`, which if it is real, gets a zero whose sign says that it lies on the `side` of a cut.
///
/// The sign that it came with does not: num-complex's formulas lose it. So `side` is from the
/// result.
#[inline]
fn beside<N: Number>(z: Z<N>, side: N) -> Z<N> {
    if z.im.value() == 0.0 {
        let zero = 0.0_f64.copysign(side.value());
        Z::new(z.re, N::join(zero, z.im.perturbation()))
    } else {
        z
    }
}

/// The root of `z * z - 1`, as a product of roots whose cut is that of `acosh`.
#[inline]
fn root_of_excess<N: Number>(z: Z<N>) -> Z<N> {
    Sqrt::of(Z::new(z.re - N::constant(1.0), z.im))
        * Sqrt::of(Z::new(z.re + N::constant(1.0), z.im))
}

/// The root of `1 - z * z`, as a product of roots whose cuts are those of `asin` and `acos`.
#[inline]
fn root_of_complement<N: Number>(z: Z<N>) -> Z<N> {
    Sqrt::of(Z::new(N::constant(1.0) - z.re, -z.im))
        * Sqrt::of(Z::new(N::constant(1.0) + z.re, z.im))
}

#[inline]
fn inverse_square<N: Number>(z: Z<N>) -> Z<N> {
    one() / z / z
}

holomorphic! {
    Add(a, b) -> _ = a + b, [one(), one()];
    Sub(a, b) -> _ = a - b, [one(), -one()];
    Mul(a, b) -> _ = a * b, [b, a];
    Div(a, b) -> y = a.fdiv(b), [one() / b, -y / b];
    Neg(z) -> _ = -z, [-one()];
    Inv(z) -> y = z.finv(), [-y * y];
    Exp(z) -> y = z.exp(), [y];
    Exp2(z) -> y = z.exp2(), [y * Z::real(LN_2)];
    Ln(z) -> _ = z.ln(), [one() / z];
    Log2(z) -> _ = z.log2(), [Z::real(LN_2.recip()) / z];
    Log10(z) -> _ = z.log10(), [Z::real(LN_10.recip()) / z];
    Log(z, base) -> y = z.ln() / base.ln(), [one() / z / Ln::of(base), -y / base / Ln::of(base)];
    Sqrt(z) -> y = z.sqrt(), [Z::real(0.5) / y];
    Cbrt(z) -> y = z.cbrt(), [one() / (Z::real(3.0) * y * y)];
    Powi(z, n) -> y = z.powi(n.re as i32), [by_base::<Powi, N>(z, n, y), Z::real(0.0)];
    Pow(z, p) -> y = if p.im == 0.0 { z.powf(p.re) } else { z.powc(p) },
        [by_base::<Pow, N>(z, p, y), by_exponent(z, y)];
    Expf(p, base) -> y = base.powc(p), [by_exponent(base, y), by_base::<Pow, N>(base, p, y)];
    Sin(z) -> _ = z.sin(), [Cos::of(z)];
    Cos(z) -> _ = z.cos(), [-Sin::of(z)];
    Tan(z) -> _ = z.tan(), [inverse_square(Cos::of(z))];
    Sinh(z) -> _ = z.sinh(), [Cosh::of(z)];
    Cosh(z) -> _ = z.cosh(), [Sinh::of(z)];
    Tanh(z) -> _ = z.tanh(), [inverse_square(Cosh::of(z))];
    Asin(z) -> y = z.asin(), [one() / root_of_complement(beside(z, y.im))];
    Acos(z) -> y = z.acos(), [-one() / root_of_complement(beside(z, -y.im))];
    Atan(z) -> _ = z.atan(), [one() / (one() - z.times_i()) / (one() + z.times_i())];
    Asinh(z) -> y = z.asinh(), [one() / root_of_complement(beside(z.times_i(), y.re))];
    Acosh(z) -> y = z.acosh(), [one() / root_of_excess(beside(z, y.im))];
    Atanh(z) -> _ = z.atanh(), [one() / (one() - z) / (one() + z)];
}

/// The pullback of a holomorphic function, whose operands have the shadows `S`.
#[derive(Clone, Copy)]
pub struct Slopes<M: Mode, S, const K: usize>([Z<M::Number>; K], PhantomData<S>);

macro_rules! slopes {
    ($($count:literal: $($part:ident $index:literal)*;)*) => {$(
        impl<M: Mode, $($part: Planar<M>),*> Pullback for Slopes<M, ($($part,)*), $count> {
            type Seed = Cot<ComplexShadow<M>>;
            type Inputs = ($($part::Cot,)*);
            only_computes!();

            #[inline]
            fn pull(self, _: &Workspace, seed: Self::Seed) -> Self::Inputs {
                let [re, im] = ComplexShadow::<M>::split_cot(seed);
                ($($part::join_cot(Z::new(re, im).pull(self.0[$index])),)*)
            }
        }
    )*};
}
slopes!(1: A 0; 2: A 0 B 1;);

type Twin<T, M, S, const K: usize> = (Complex<T>, ComplexShadow<M>, Slopes<M, S, K>);

#[inline]
fn linearise<F: Holomorphic, T: Scalar, M: Mode, S, const K: usize>(
    value: Complex<T>,
    [a, b]: [Z<M::Number>; 2],
) -> Twin<T, M, S, K> {
    let result = F::lift(value.coordinates(), a, b);
    let slopes = F::derivatives(a, b, result);
    let shadow = ComplexShadow::of(result);
    (
        value,
        shadow,
        Slopes(inlined::from_fn(|index| slopes[index]), PhantomData),
    )
}

macro_rules! operator {
    ($name:ident: $([$($generics:tt)*] $left:ty, $right:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*, T: Scalar, M: Mode> Operator<op::$name, $right, Complex<T>, M> for $left
        where
            op::$name: Evaluate<Self, $right, Output = Complex<T>>,
        {
            type Takes = (<Self as Operand>::Shadow<M>, <$right as Operand>::Shadow<M>);
            type Shadow = ComplexShadow<M>;
            type Pullback = Slopes<M, Self::Takes, 2>;

            #[inline]
            fn __operate(
                self, right: $right, call: Call<M, Self::Takes>
            ) -> Twin<T, M, Self::Takes, 2> {
                let operands = [call.shadows.0.point(&self), call.shadows.1.point(&right)];
                linearise::<$name, _, _, _, _>(op::$name::evaluate(self, right), operands)
            }
        }
    )*};
}

macro_rules! operators {
    ($($name:ident $assign:ident)*) => {$(
        operator! { $name:
            [B: Operand] Complex<T>, B;
            ['a, B: Operand] &'a Complex<T>, B;
            [A: Scalar] A, Complex<T>;
            ['a, A: Scalar] A, &'a Complex<T>;
        }

        #[diagnostic::do_not_recommend]
        impl<T: Float, B: Operand, M: Mode> Operator<op::$assign, B, (), M> for &mut Complex<T>
        where
            Complex<T>: std::ops::$assign<B>,
        {
            type Takes = (ComplexShadow<M>, B::Shadow<M>);
            type Shadow = ComplexShadow<M>;
            type Pullback = Slopes<M, Self::Takes, 2>;

            #[inline]
            fn __operate(
                self, right: B, call: Call<M, Self::Takes>
            ) -> ((), Self::Shadow, Self::Pullback) {
                let operands = [call.shadows.0.point(self), call.shadows.1.point(&right)];
                op::$assign::evaluate(&mut *self, right);
                let (_, shadow, pullback) = linearise::<$name, _, _, _, _>(*self, operands);
                ((), shadow, pullback)
            }
        }
    )*};
}
operators!(Add AddAssign Sub SubAssign Mul MulAssign Div DivAssign);

macro_rules! negation {
    ($($operand:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Scalar, M: Mode> Operator<op::Neg, (), Complex<T>, M> for $operand
        where
            Self: std::ops::Neg<Output = Complex<T>>,
        {
            type Takes = (ComplexShadow<M>, Inert);
            type Shadow = ComplexShadow<M>;
            type Pullback = Slopes<M, Self::Takes, 2>;

            #[inline]
            fn __operate(self, (): (), call: Call<M, Self::Takes>) -> Twin<T, M, Self::Takes, 2> {
                let operands = [call.shadows.0.point(&self), Z::real(0.0)];
                linearise::<Neg, _, _, _, _>(-self, operands)
            }
        }
    )*};
}
negation!(Complex<T>, &Complex<T>);

macro_rules! methods {
    (
        $($unary:ident $unary_rule:ident $(if $bound:path)?),*;
        $($binary:ident($type:ty, $shadow:ty) $binary_rule:ident),*
    ) => {
        #[rules(HolomorphicRules)]
        impl<T: Float + num_traits::Float> Complex<T> {
            $(fn $unary<M: Mode>(
                &self, call: Call<M, (ComplexShadow<M>,)>
            ) -> Twin<T, M, (ComplexShadow<M>,), 1>
            $(where T: $bound)? {
                let operands = [call.shadows.0.point(self), Z::real(0.0)];
                linearise::<$unary_rule, _, _, _, _>(self.$unary(), operands)
            })*

            $(fn $binary<M: Mode>(
                &self,
                other: $type,
                call: Call<M, (ComplexShadow<M>, $shadow)>,
            ) -> Twin<T, M, (ComplexShadow<M>, $shadow), 2> {
                let operands =
                    [call.shadows.0.point(self), Planar::<M>::point(call.shadows.1, &other)];
                linearise::<$binary_rule, _, _, _, _>(self.$binary(other), operands)
            })*
        }
    };
}

methods! {
    inv Inv, finv Inv, exp Exp, ln Ln, sqrt Sqrt, cbrt Cbrt,
    exp2 Exp2 if FloatConst, log2 Log2 if FloatConst, log10 Log10 if FloatConst,
    sin Sin, cos Cos, tan Tan, sinh Sinh, cosh Cosh, tanh Tanh,
    asin Asin, acos Acos, atan Atan, asinh Asinh, acosh Acosh, atanh Atanh;
    scale(T, Real<M>) Mul, unscale(T, Real<M>) Div, fdiv(Complex<T>, ComplexShadow<M>) Div,
    powi(i32, Inert) Powi, powu(u32, Inert) Powi, powf(T, Real<M>) Pow,
    powc(Complex<T>, ComplexShadow<M>) Pow, expf(T, Real<M>) Expf, log(T, Real<M>) Log
}
