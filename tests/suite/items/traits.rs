//! Annotated traits: static calls, generic callers and trait objects.

use ad_runtime::{Differentiable, differentiate};
use num_traits::Float;

use super::check_all_modes;
use crate::support::{heap, wave};

#[differentiate]
trait Curve {
    fn at(&self, t: f64) -> f64;

    fn twice(&self, t: f64) -> f64 {
        self.at(self.at(t))
    }

    #[differentiate(skip)]
    fn name(&self) -> &'static str {
        "curve"
    }
}

#[derive(Differentiable)]
struct Wave(f64);

#[differentiate]
impl Curve for Wave {
    fn at(&self, t: f64) -> f64 {
        (self.0 * t).sin()
    }
}

#[differentiate]
impl Curve for [f64; 2] {
    fn at(&self, t: f64) -> f64 {
        self[0] * t * t + self[1]
    }

    fn twice(&self, t: f64) -> f64 {
        self.at(2.0 * t)
    }
}

#[differentiate]
fn any_curve<C: Curve>(curve: &C, t: f64) -> f64 {
    curve.twice(t) * t
}

#[differentiate]
fn object(curve: &dyn Curve, t: f64) -> f64 {
    curve.twice(t) + curve.at(0.5)
}

#[differentiate]
fn curves(x: &[f64]) -> f64 {
    let (wave, parabola) = (Wave(x[0]), [x[1], x[0]]);
    wave.twice(x[2]) * any_curve(&wave, x[1]) + object(&parabola, x[2]) * object(&Wave(0.3), x[0])
}

#[test]
fn calls_reach_the_right_impl() {
    check_all_modes!(curves, [0.9, -0.6, 1.3]);
    assert_eq!(Wave(1.0).name(), "curve");
}

struct Unannotated;

impl Curve for Unannotated {
    fn at(&self, t: f64) -> f64 {
        t * t
    }

    fn twice(&self, t: f64) -> f64 {
        3.0 * t
    }
}

#[differentiate(wrt(t))]
fn twice_of(curve: &dyn Curve, t: f64) -> f64 {
    curve.twice(t)
}

#[test]
#[should_panic(expected = "the method `twice` of `")]
fn an_override_without_the_attribute_is_refused() {
    twice_of::grad(&Unannotated, 1.0);
}

#[differentiate]
fn at_a_constant(curve: &dyn Curve, t: f64) -> f64 {
    curve.twice(0.5) * t
}

#[differentiate]
fn constant_object(t: f64) -> f64 {
    at_a_constant(&Unannotated, t)
}

#[test]
fn an_impl_without_the_attribute_takes_constants() {
    assert_eq!(constant_object::grad(2.0), 1.5);
}

struct Skipping;

#[differentiate]
impl Curve for Skipping {
    fn at(&self, t: f64) -> f64 {
        t
    }

    #[differentiate(skip)]
    fn twice(&self, t: f64) -> f64 {
        3.0 * t
    }
}

#[test]
#[should_panic(expected = "has no derivative")]
fn a_skipped_override_does_not_inherit_a_derivative() {
    twice_of::grad(&Skipping, 1.0);
}

#[differentiate]
trait Cell {
    type Output;

    fn start(level: f64) -> Self;
    fn feed(&mut self, inputs: &[f64]);
    fn output(self) -> Self::Output;
}

#[differentiate]
impl Cell for Wave {
    type Output = Vec<f64>;

    fn start(level: f64) -> Self {
        Self(level * level)
    }

    fn feed(&mut self, inputs: &[f64]) {
        self.0 = (self.0 * inputs[0]).cos() * inputs[1];
    }

    fn output(self) -> Self::Output {
        vec![self.0, self.0 * self.0]
    }
}

#[differentiate]
fn cells(x: &[f64]) -> f64 {
    let mut cell = Wave::start(x[2]);
    cell.feed(x);
    cell.feed(&x[1..]);
    let output = cell.output();
    output[0] + output[1]
}

#[test]
fn methods_may_have_any_receiver() {
    check_all_modes!(cells, [0.9, -0.6, 1.3]);
}

#[differentiate]
trait Activation<T: Float> {
    #[differentiate(wrt(z))]
    fn apply(&self, z: T) -> T;
}

struct Square;

#[differentiate]
impl<T: Float> Activation<T> for Square {
    #[differentiate(wrt(z))]
    fn apply(&self, z: T) -> T {
        z * z
    }
}

#[differentiate(wrt(z))]
fn activate<T: Float>(activation: &dyn Activation<T>, z: T) -> T {
    activation.apply(activation.apply(z))
}

#[test]
fn a_trait_may_be_generic_over_floats() {
    assert_eq!(activate::grad(&Square, 2.0_f32), 32.0);
    assert_eq!(activate::hvp(&Square, 2.0_f64, &1.0), 48.0);
    assert_eq!(activate::jvp(&Square, 2.0_f64, &0.5), (16.0, 16.0));
}

#[differentiate(wrt(x))]
fn many_calls(x: &[f64], curve: &dyn Curve) -> f64 {
    let mut sum = 0.0;
    for &t in x {
        sum += curve.at(t);
    }
    sum
}

#[test]
fn a_dynamic_call_allocates_nothing() {
    let (x, mut gradient) = (wave(100), vec![0.0; 100]);
    let usage = heap::once_warm(|| many_calls::value_and_grad_into(&x, &Wave(2.0), &mut gradient));
    assert_eq!(usage, heap::Usage::NONE);
    assert_eq!(gradient[7], 2.0 * (2.0 * x[7]).cos());
}

#[differentiate]
trait Kernel {
    fn profile(r: f64) -> f64;

    fn weight(r: f64, width: f64) -> f64 {
        Self::profile(r / width) / width
    }
}

struct Bell;

#[differentiate]
impl Kernel for Bell {
    fn profile(r: f64) -> f64 {
        (-r * r).exp()
    }
}

#[differentiate]
fn smoothed(x: &[f64]) -> f64 {
    <Bell as Kernel>::weight(x[0], x[1]) * x[2]
}

#[test]
fn a_provided_function_without_a_receiver_calls_another() {
    check_all_modes!(smoothed, [0.4, 1.3, -0.7]);
}
