//! Signatures of free functions and inherent methods.

use ad_runtime::{Differentiable, NoTangent, differentiate};
use num_traits::Float;

use super::check_all_modes;

struct Foreign(f64);

#[derive(Differentiable)]
struct Window<'a> {
    values: &'a [f64],
}

#[differentiate]
fn ends(window: &Window) -> f64 {
    window.values[0] * window.values[window.values.len() - 1]
}

#[test]
fn a_path_may_hide_a_lifetime() {
    let values = vec![2.0, 5.0, 3.0];
    assert_eq!(
        ends::grad(&Window { values: &values }).values,
        [3.0, 0.0, 2.0]
    );
}

#[differentiate]
fn larger<'a>(a: &'a f64, b: &'a f64) -> &'a f64 {
    if a > b { a } else { b }
}

#[differentiate]
fn last(x: &[f64]) -> &f64 {
    &x[x.len() - 1]
}

#[test]
fn a_result_may_borrow() {
    assert_eq!(larger::jvp(&1.0, &2.0, &10.0, &20.0), (&2.0, 20.0));
    assert_eq!(last::vjp(&[1.0, 2.0]).1(3.0), [0.0, 3.0]);
}

#[differentiate]
fn patterns((a, n): (f64, i32), [b, _]: [f64; 2], _: bool, mut c: f64) -> f64 {
    c *= b;
    a.powi(n) + c
}

#[test]
fn parameters_may_be_patterns() {
    let gradient = patterns::grad((2.0, 3), [5.0, 1.0], true, 7.0);
    assert_eq!(gradient, ((12.0, NoTangent), [7.0, 0.0], NoTangent, 5.0));
}

#[differentiate]
fn scaled(x: f64, by: &Foreign) -> f64 {
    x * by.0
}

#[differentiate]
fn through_foreign(x: &[f64]) -> f64 {
    scaled(x[0] * x[1], &Foreign(3.0))
}

#[test]
fn a_foreign_parameter_is_a_constant_without_wrt() {
    check_all_modes!(through_foreign, [0.5, -1.5]);
}

#[differentiate]
fn cubes<T: Float, const N: usize>(x: [T; N]) -> T {
    let mut sum = T::zero();
    for v in x {
        sum = sum + v * v * v;
    }
    sum
}

#[test]
fn generics_reach_the_entry_points() {
    assert_eq!(cubes::grad([1.0_f32, 2.0]), [3.0, 12.0]);
    assert_eq!(cubes::hvp::<f64, 1>([2.0], &[1.0]), [12.0]);
}

#[differentiate(wrt(x))]
fn weighted(x: f64, weight: impl Fn(usize) -> f64, log: &mut dyn std::fmt::Write) -> f64 {
    log.write_char('!').unwrap();
    x * x * weight(3)
}

#[test]
fn constants_may_be_closures_and_objects() {
    let mut log = String::new();
    assert_eq!(weighted::grad(2.0, |n| n as f64, &mut log), 12.0);
    assert_eq!(log, "!");
}

#[differentiate]
fn cube(t: f64) -> f64 {
    t * t * t
}

#[differentiate]
fn twice(f: impl Fn(f64) -> f64, t: f64) -> f64 {
    f(f(t))
}

#[differentiate]
fn function_as_argument(x: &[f64]) -> f64 {
    twice(cube, x[0]) * x[1]
}

#[test]
fn a_function_can_be_passed_to_another() {
    check_all_modes!(function_as_argument, [0.9, -0.6]);
}

#[differentiate]
fn outer(x: &[f64]) -> f64 {
    #[differentiate]
    fn inner(a: f64, b: f64) -> f64 {
        (a * b).sin()
    }
    inner(x[0], x[1]) * x[0]
}

#[test]
fn a_nested_function_takes_its_own_attribute() {
    check_all_modes!(outer, [0.9, -0.6]);
}

#[derive(Differentiable)]
struct Filter {
    level: f64,
    gain: f64,
}

#[differentiate]
impl Filter {
    fn new(gain: f64) -> Self {
        Self { level: 1.0, gain }
    }

    #[differentiate(wrt(self, input))]
    fn feed(&mut self, input: f64, weight: &Foreign) {
        self.level += self.gain * self.level * input * weight.0;
    }

    fn finish(self) -> f64 {
        self.level * self.gain
    }

    #[differentiate(skip)]
    fn bits(&self) -> f64 {
        f64::from_bits(self.level.to_bits())
    }
}

#[differentiate]
fn filtered(x: &[f64]) -> f64 {
    let mut filter = Filter::new(x[0]);
    filter.feed(x[1], &Foreign(0.5));
    filter.feed(x[0], &Foreign(2.0));
    filter.finish() + Filter::new(2.0).bits()
}

#[test]
fn methods_take_their_own_options() {
    check_all_modes!(filtered, [0.9, -0.6]);
}

#[differentiate]
fn times(factor: f64) -> impl Fn(f64) -> f64 {
    move |t| t * factor
}

#[differentiate]
fn closure_as_result(x: &[f64]) -> f64 {
    let scale = times(x[0]);
    scale(scale(x[1]))
}

#[test]
fn a_function_may_return_a_closure() {
    check_all_modes!(closure_as_result, [0.9, -0.6]);
}

/// None of its entry points applies, which must not matter until one is called.
#[differentiate]
fn tagged(x: f64, tag: Foreign) -> (f64, Foreign) {
    (x * tag.0, tag)
}

#[differentiate]
fn through_tagged(x: &[f64]) -> f64 {
    let (y, tag) = tagged(x[0] * x[1], Foreign(3.0));
    y * tag.0
}

#[test]
fn a_foreign_value_may_be_passed_and_returned() {
    check_all_modes!(through_tagged, [0.5, -1.5]);
}

#[differentiate]
fn root_mean_square<T: num_traits::Float + num_traits::FromPrimitive + std::iter::Sum>(
    x: &[T],
) -> T {
    let share = T::one() / T::from_usize(x.len()).unwrap();
    (share * x.iter().map(|x| x.powi(2)).sum()).sqrt()
}

#[test]
fn a_generic_float_tells_the_type_of_a_sum_beside_it() {
    crate::support::assert_close(
        &root_mean_square::grad(&[1.0_f64, 7.0][..]),
        &[0.1, 0.7],
        1e-15,
    );
    let explanation = root_mean_square::explain().to_string();
    assert!(explanation.contains("for v"), "{explanation}");
}
