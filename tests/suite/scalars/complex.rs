//! Complex numbers, as intermediate values and as parameters.

use ad_runtime::differentiate;
use num_complex::{Complex, Complex64};

/// Depends on both parts, and not linearly.
#[differentiate]
fn real(z: Complex64) -> f64 {
    z.re * z.im + 0.6 * z.re - 1.7 * z.im
}

/// A test for each function of `z` and `w`, in all four quadrants.
macro_rules! functions {
    (|$z:ident, $w:ident| $($name:ident: $body:expr;)*) => {
        rules! { |x| $(
            $name: {
                let ($z, $w) = (Complex64::new(x[0], x[1]), Complex::new(x[2], x[3]));
                real($body + $w)
            },
            [0.7, 0.4, 1.2, -0.3], [-1.3, 0.6, 0.5, 0.8], [-0.6, -1.4, 0.4, -0.9], [1.5, -0.5, 1.6, 0.7];
        )* }
    };
}

functions! { |z, w|
    arithmetic: -(z + w) * (z - w) / w;
    with_reals: (z * w.re + w.im) / w.re - 2.0 * z + w.re / z + (w.im - z);
    with_constants: z * Complex64::I + Complex64::new(1.0, 2.0) * w.re;
    by_reference: { let (a, b) = (&z, &w); a * b + -a + 2.0 * b };
    in_place: { let mut sum = z; sum *= w; sum += z; sum -= w.re; sum /= w; sum.im *= z.re; sum };
    inverses: z.inv() + z.finv() * z.fdiv(w);
    scaling: z.scale(w.re) + z.unscale(w.im);
    exponentials: z.exp() + w.exp2() + z.expf(w.re);
    logarithms: z.ln() + z.log2() * w.log10() + z.log(w.re + 1.0);
    roots: z.sqrt() * z.cbrt();
    powers: z.powi(-2) + z.powu(3) + z.powi(0) + z.powf(w.im) + z.powc(w);
    circular: z.sin() + w.cos() + z.tan();
    hyperbolic: z.sinh() + w.cosh() + w.tanh();
    inverse_circular: z.asin() + z.acos() * w + z.atan();
    inverse_hyperbolic: z.asinh() + z.acosh() * w + z.atanh();
    sizes: w * (z.norm() + z.norm_sqr() * z.l1_norm()) + z.arg();
    conjugate: z.conj() * w;
    polar: { let (r, angle) = z.to_polar(); Complex::from_polar(r * w.re, angle) + Complex::cis(w.im) };
    sums: [z, w, z * w].iter().sum::<Complex64>() * [z, w].iter().map(|term| term * z).sum::<Complex64>();
    products: [z, w, z + w].iter().product::<Complex64>() + [z, w - w].into_iter().product::<Complex64>();
    in_a_vec: { let mut all = vec![Complex64::ZERO; 2]; all[0] += z; all[1].re = w.im; all[0] * all[1] };
    literals: Complex { re: z.im, im: 2.0 } * Complex64::from(z.re);
}

#[test]
fn a_gradient_is_by_the_real_and_imaginary_parts() {
    #[differentiate]
    fn power(signal: &[Complex64]) -> f64 {
        let mut total = 0.0;
        for z in signal {
            total += z.norm_sqr();
        }
        total
    }
    let signal = [Complex::new(1.0, -2.0), Complex::new(0.0, 3.0)];
    assert_eq!(power::grad(&signal), signal.map(|z| 2.0 * z));
}

#[test]
fn a_holomorphic_function_has_its_derivative_forwards_and_the_conjugate_backwards() {
    #[differentiate]
    fn square(z: Complex<f32>) -> Complex<f32> {
        z * z
    }
    let (z, one) = (Complex::new(1.0, 2.0), Complex::ONE);
    assert_eq!(square::jvp(z, &one).1, 2.0 * z);
    assert_eq!(square::vjp(z).1(one), 2.0 * z.conj());
}

#[test]
fn the_norm_has_no_slope_at_the_origin() {
    #[differentiate]
    fn size(z: Complex64) -> f64 {
        z.norm() + z.powi(2).re
    }
    assert_eq!(size::grad(Complex::ZERO), Complex::ZERO);
}
