//! Every method of `f64` that has a derivative, and those that stop one.

use std::hint::black_box;

use ad_runtime::{differentiate, stop_gradient};
use num_traits::{Float, FromPrimitive};

rules! { |x|
    arithmetic: (x[0] + x[1]) * (x[0] - x[1]) / -x[2], [0.3, -1.2, 0.8];
    remainder: (x[0] % x[1]).powi(2), [7.3, 2.0], [-7.3, 2.0];
    sin: x[0].sin(), [0.7];
    cos: x[0].cos(), [0.7];
    tan: x[0].tan(), [0.7];
    sin_cos: { let (sin, cos) = x[0].sin_cos(); sin * cos + cos }, [0.7];
    asin: x[0].asin(), [-0.6];
    acos: x[0].acos(), [-0.6];
    atan: x[0].atan(), [-1.6];
    atan2: x[0].atan2(x[1]), [0.7, -1.1], [0.0, 2.0];
    sinh: x[0].sinh(), [0.7];
    cosh: x[0].cosh(), [0.7];
    tanh: x[0].tanh(), [0.0], [0.7], [-4.5];
    asinh: x[0].asinh(), [-0.7], [0.0];
    acosh: x[0].acosh(), [1.7];
    atanh: x[0].atanh(), [0.4];
    exp: x[0].exp(), [0.7];
    exp2: x[0].exp2(), [0.7];
    exp_m1: x[0].exp_m1(), [0.7], [-3.0];
    ln: x[0].ln(), [0.7];
    ln_1p: x[0].ln_1p(), [-0.3];
    log2: x[0].log2(), [0.7];
    log10: x[0].log10(), [0.7];
    log: x[0].log(x[1]), [0.7, 3.0];
    sqrt: x[0].sqrt(), [0.7];
    cbrt: x[0].cbrt(), [-0.7];
    recip: x[0].recip(), [-0.7];
    hypot: x[0].hypot(x[1]), [0.7, -1.1], [0.0, 1.0];
    powi: x[0].powi(3) + x[1].powi(-2) + x[0].powi(1) + x[0].powi(0), [-0.7, 1.1], [0.0, 1.1];
    powf: x[0].powf(x[1]), [0.7, -1.3], [1.0, 2.0], [0.7, 0.0], [0.7, 1.0];
    powf_of_a_negative_base: x[0].powf(3.0), [-0.7];
    mul_add: x[0].mul_add(x[1], x[2]), [0.7, -1.1, 0.2], [0.0, 0.0, 0.0];
    abs: x[0].abs() * x[0], [0.7], [-0.7];
    copysign: x[0].copysign(x[1]) * x[1], [0.7, -1.1], [-0.7, -1.1], [-0.7, 1.1];
    max: x[0].max(x[1]).powi(2), [0.7, -1.1], [-0.7, 1.1];
    min: x[0].min(x[1]).powi(2), [0.7, -1.1], [-0.7, 1.1];
    clamp: x[0].clamp(x[1], x[2]).powi(2), [0.5, 0.1, 1.0], [-0.5, 0.1, 1.0], [1.5, 0.1, 1.0];
    midpoint: x[0].midpoint(x[1]).powi(2), [0.7, -1.1];
    euclid: x[0].rem_euclid(x[1]) * x[0].div_euclid(x[1]), [7.3, 2.0], [-7.3, 2.0], [-7.3, -2.0];
    fract: x[0].fract().powi(2), [-2.3];
    rounding: x[0] * (x[0].floor() + x[0].ceil() + x[0].round() + x[0].round_ties_even()), [2.3];
    trunc_and_signum: x[0] * (x[0].trunc() + x[0].signum()), [-2.3];
    neighbours: x[0].next_up() * x[0].next_down(), [0.7];
    angles: x[0].to_degrees() * x[0].to_radians(), [0.7];
    opaque_to_the_optimiser: black_box(x[0]) * black_box(x)[1] * std::convert::identity(x[0]), [0.7, -1.1];
    questions: {
        let order = x[0].total_cmp(&x[1]);
        let class = x[0].classify();
        if order.is_lt() && class == std::num::FpCategory::Normal { x[0].sin() } else { x[1] }
    }, [0.7, 1.1], [0.7, -1.1];
    generic_casts: recast(x[0]) * x[1], [0.7, -1.1], [-0.7, -1.1];
}

#[differentiate]
fn recast<T: Float + FromPrimitive>(x: T) -> T {
    let wide: f64 = x.to_f64().unwrap();
    let whole = x.to_i32().unwrap();
    T::from(wide.sin()).unwrap() * T::from_f64(wide).unwrap() + x.abs_sub(T::from(whole).unwrap())
}

#[test]
fn a_stopped_value_is_a_constant() {
    #[differentiate]
    fn scaled(x: &[f64]) -> f64 {
        let size = stop_gradient(x[0] * x[1]);
        x[0] * size + stop_gradient(x)[1]
    }
    assert_eq!(scaled::value_and_grad(&[2.0, 3.0]), (15.0, vec![6.0, 0.0]));
    assert_eq!(scaled::hvp(&[2.0, 3.0], &[1.0, 1.0]), [0.0, 0.0]);
}

#[test]
fn single_precision_keeps_its_bits() {
    #[differentiate]
    fn wave(x: f32) -> f32 {
        x.sin() * libm::expf(x)
    }
    let (value, slope) = wave::value_and_grad(0.7);
    assert_eq!(value.to_bits(), wave(0.7).to_bits());
    assert!((slope - 0.7_f32.exp() * (0.7_f32.sin() + 0.7_f32.cos())).abs() < 1e-6);
}
