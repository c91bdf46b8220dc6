//! Generic types that are not floats.

use ad_runtime::{Differentiable, differentiate};

use super::check_all_modes;

#[differentiate]
fn pick<T: Copy>(first: bool, a: T, b: T) -> T {
    if first { a } else { b }
}

#[differentiate]
fn moved_about(x: &[f64]) -> f64 {
    let pair = pick(x[0] > 0.0, [x[1], x[0]], [x[2], x[2]]);
    pick(x[1] > 0.0, x[0], x[2]) * pair[0] * pair[1]
}

#[test]
fn a_generic_value_can_be_moved_and_copied() {
    check_all_modes!(moved_about, [0.9, -0.6, 1.3]);
}

#[differentiate]
trait Layer {
    fn forward(&self, x: f64) -> f64;
    fn scale(&mut self, by: f64);
}

#[differentiate]
trait Deep: Layer {
    fn deep(&self, x: f64) -> f64 {
        self.forward(self.forward(x))
    }
}

#[derive(Clone, Copy, Differentiable)]
struct Sine(f64);

#[differentiate]
impl Layer for Sine {
    fn forward(&self, x: f64) -> f64 {
        (self.0 * x).sin()
    }

    fn scale(&mut self, by: f64) {
        self.0 *= by;
    }
}

#[differentiate]
impl Deep for Sine {}

#[differentiate]
impl<L: Layer + ?Sized> Layer for Box<L> {
    fn forward(&self, x: f64) -> f64 {
        (**self).forward(x)
    }

    fn scale(&mut self, by: f64) {
        (**self).scale(by);
    }
}

#[derive(Differentiable)]
struct Amplified<L> {
    layer: L,
    gain: f64,
}

#[differentiate]
impl<L: Layer> Amplified<L> {
    fn run(&self, x: f64) -> f64 {
        self.layer.forward(x) * self.gain
    }
}

#[differentiate]
fn adjust(layer: &mut dyn Layer, x: f64) -> f64 {
    layer.scale(x);
    layer.forward(x)
}

#[differentiate]
fn stack<L: Layer>(layers: &[L], last: &impl Deep, mut x: f64) -> f64 {
    for layer in layers {
        x = layer.forward(x);
    }
    last.deep(x)
}

#[differentiate]
fn layers(x: &[f64]) -> f64 {
    let (mut active, mut constant) = (Sine(x[0]), Sine(0.4));
    let adjusted = adjust(&mut active, x[1]) + adjust(&mut constant, x[2]);
    let mut boxed: Box<dyn Layer> = Box::new(Sine(x[1]));
    boxed.scale(x[2]);
    let amplified = Amplified {
        layer: active,
        gain: x[1],
    };
    adjusted * stack(&[active, constant], &active, x[2]) + amplified.run(boxed.forward(x[0]))
}

#[test]
fn methods_are_reached_through_fields_slices_and_pointers() {
    check_all_modes!(layers, [0.9, -0.6, 1.3]);
}

#[differentiate]
trait Point {
    fn at(t: f64) -> Self;
    fn dot(&self, other: &Self) -> f64;
    fn map<F: Fn(f64) -> f64>(&self, f: F) -> f64;
}

#[differentiate]
impl Point for Sine {
    fn at(t: f64) -> Self {
        Self(t * t)
    }

    fn dot(&self, other: &Sine) -> f64 {
        self.0 * other.0
    }

    fn map<F: Fn(f64) -> f64>(&self, f: F) -> f64 {
        f(self.0)
    }
}

#[differentiate]
fn next<P: Point>(a: &P, b: &P) -> P {
    P::at(a.dot(b))
}

#[differentiate]
fn points(x: &[f64]) -> f64 {
    next(&Sine(x[0]), &Sine::at(x[1])).map(|t: f64| t * x[2])
}

#[test]
fn a_method_may_take_and_return_self() {
    check_all_modes!(points, [0.9, -0.6, 1.3]);
}

#[derive(Differentiable)]
struct Hidden(f64);

impl Hidden {
    fn at(t: f64) -> Self {
        Self(-t)
    }

    fn dot(&self, _: &Self) -> f64 {
        self.0
    }
}

#[differentiate]
impl Point for Hidden {
    fn at(t: f64) -> Self {
        Self(t)
    }

    fn dot(&self, other: &Self) -> f64 {
        self.0 * other.0
    }

    fn map<F: Fn(f64) -> f64>(&self, f: F) -> f64 {
        f(self.0)
    }
}

#[differentiate]
fn calls_the_inherent_function(t: f64) -> f64 {
    Hidden::at(t).0
}

#[test]
#[should_panic(expected = "Hidden::at` has no derivative")]
fn a_plain_function_does_not_borrow_the_derivative_of_one_that_it_hides() {
    calls_the_inherent_function::grad(1.0);
}

#[differentiate]
fn calls_the_inherent_method(t: f64) -> f64 {
    Hidden(t).dot(&Hidden(t))
}

#[test]
#[should_panic(expected = "Hidden::dot` has no derivative")]
fn nor_does_a_plain_method() {
    calls_the_inherent_method::grad(1.0);
}

#[differentiate]
impl Sine {
    fn dot(&self, other: &Self) -> f64 {
        self.0 + other.0
    }
}

#[differentiate]
fn calls_both(x: &[f64]) -> f64 {
    let (a, b) = (Sine(x[0]), Sine(x[1]));
    a.dot(&b) * next(&a, &b).0
}

#[test]
fn an_annotated_method_may_share_its_name_with_a_trait() {
    check_all_modes!(calls_both, [0.9, -0.6]);
}

#[differentiate]
trait Effect {
    fn tick(&mut self, input: f64) -> f64;
}

#[derive(Differentiable)]
struct Lag {
    gain: f64,
    level: f64,
}

#[differentiate]
impl Effect for Lag {
    fn tick(&mut self, input: f64) -> f64 {
        self.level += self.gain * input;
        self.level * input
    }
}

#[differentiate]
fn in_series<E: Effect>(effects: &mut [E], mut signal: f64) -> f64 {
    for effect in effects.iter_mut() {
        signal = effect.tick(signal);
    }
    effects.reverse();
    signal
}

#[differentiate]
fn there_and_back<E: Effect>(mut effects: Vec<E>, signal: f64) -> f64 {
    let signal = in_series(&mut effects, signal);
    in_series(&mut effects, signal)
}

#[differentiate]
fn filtered(x: &[f64]) -> f64 {
    let lag = |&gain: &f64| Lag { gain, level: x[0] };
    let mut lags: Vec<Lag> = x.iter().map(lag).collect();
    let first = in_series(&mut lags[..2], x[1]);
    first * there_and_back(lags, x[2])
}

#[test]
fn a_slice_of_generic_values_may_be_changed() {
    check_all_modes!(filtered, [0.9, -0.6, 0.3]);
}
