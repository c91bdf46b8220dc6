//! The functions of `libm`.

rules! { |x|
    circular: libm::sin(x[0]) + libm::cos(x[1]) + libm::tan(x[2]), [0.7, -0.3, 0.5];
    inverse_circular: libm::asin(x[0]) + libm::acos(x[1]) + libm::atan(x[2]), [0.7, -0.3, 0.5];
    hyperbolic: libm::sinh(x[0]) + libm::cosh(x[1]) + libm::tanh(x[2]), [0.7, -0.3, 0.5];
    inverse_hyperbolic: libm::asinh(x[0]) + libm::acosh(x[1]) + libm::atanh(x[2]), [0.7, 1.3, 0.5];
    exponentials: libm::exp(x[0]) + libm::exp2(x[1]) + libm::exp10(x[2]) + libm::expm1(x[3]), [0.7, 1.3, 0.5, -0.2];
    logarithms: libm::log(x[0]) + libm::log2(x[1]) + libm::log10(x[2]) + libm::log1p(x[3]), [0.7, 1.3, 0.5, -0.2];
    roots: libm::sqrt(x[0]) + libm::cbrt(x[1]) + libm::fabs(x[2]), [0.7, -1.3, -0.5];
    rounding: x[0] * (libm::floor(x[0]) + libm::ceil(x[0]) + libm::trunc(x[0]) + libm::round(x[0])), [2.3];
    rounding_to_even: x[0] * (libm::rint(x[0]) + libm::roundeven(x[0]) + f64::from(libm::ilogb(x[0]))), [2.3];
    error_functions: libm::erf(x[0]) + libm::erfc(x[1]), [0.7, -1.3];
    gamma: libm::lgamma(x[0]) + libm::tgamma(x[1]) + libm::lgamma_r(x[2]).0, [0.7, 3.3, 2.1], [-1.4, -0.6, 20.0];
    bessel_j: libm::j0(x[0]) + libm::j1(x[1]) + libm::jn(3, x[2]), [0.7, 3.3, 2.1], [0.0, 0.0, -2.0];
    bessel_y: libm::y0(x[0]) + libm::y1(x[1]) + libm::yn(-2, x[2]), [0.7, 3.3, 2.1];
    pow_and_atan2: libm::pow(x[0], x[1]) + libm::atan2(x[2], x[3]), [0.7, 1.3, 0.5, -0.2];
    hypot_and_copysign: libm::hypot(x[0], x[1]) + libm::copysign(x[2], x[3]), [0.7, 1.3, 0.5, -0.2];
    remainders: libm::fmod(x[0], x[1]) * libm::remainder(x[0], x[1]) * libm::remquo(x[0], x[1]).0, [7.3, 2.0];
    fdim_and_nextafter: libm::fdim(x[0], x[1]) * libm::nextafter(x[0], x[1]), [0.7, -1.3], [0.7, 1.3];
    maxima: libm::fmax(x[0], x[1]) * libm::fmaximum(x[0], x[1]) * libm::fmaximum_num(x[0], x[1]), [0.7, 1.3], [0.7, -1.3];
    minima: libm::fmin(x[0], x[1]) * libm::fminimum(x[0], x[1]) * libm::fminimum_num(x[0], x[1]), [0.7, 1.3], [0.7, -1.3];
    fma: libm::fma(x[0], x[1], x[2]), [0.7, 1.3, 0.5];
    exponents: libm::ldexp(x[0], 3) * libm::scalbn(x[1], -2) * libm::frexp(x[2]).0, [0.7, 1.3, 5.5];
    pairs: {
        let ((sin, cos), (fraction, whole)) = (libm::sincos(x[0]), libm::modf(x[1]));
        sin * fraction + cos * whole
    }, [0.7, 2.3];
}

#[test]
#[should_panic = "is given a differentiated value, but has no derivative"]
fn a_namesake_does_not_get_the_rule() {
    fn erf(x: f64) -> f64 {
        2.0 * x
    }
    #[ad_runtime::differentiate]
    fn caller(x: f64) -> f64 {
        erf(x)
    }
    caller::grad(1.0);
}
