//! Closures that are returned, that give generic values, or that a path stands for.

use ad_runtime::{Differentiable, differentiate};

use super::check_all_modes;

const POINT: [f64; 4] = [0.9, -0.6, 1.3, 0.2];

#[differentiate]
fn bump(centre: f64) -> impl Fn(f64) -> f64 {
    move |t| (t - centre).powi(2).recip()
}

#[differentiate]
fn ramp(slope: f64) -> Box<dyn Fn(f64) -> f64> {
    if slope < 0.0 {
        return Box::new(move |t| (t * slope).exp());
    }
    Box::new(move |t| (t + slope).sin())
}

#[differentiate]
fn untyped_parameters(x: &[f64]) -> f64 {
    let last: &dyn Fn(f64) -> f64 = &|t| (t * x[3]).cos();
    bump(x[0])(x[1]) * ramp(x[1])(x[2]) + ramp(x[2])(x[0]) * last(x[1])
}

#[test]
fn a_closure_takes_its_parameter_types_from_its_place() {
    check_all_modes!(untyped_parameters, POINT);
}

#[differentiate]
trait Shape {
    fn area(&self) -> f64;
}

#[derive(Differentiable)]
struct Square(f64);

#[differentiate]
impl Shape for Square {
    fn area(&self) -> f64 {
        self.0 * self.0
    }
}

#[differentiate]
fn mean_area<S: Shape>(section: impl Fn(f64) -> S) -> f64 {
    0.5 * (section(0.0).area() + section(1.0).area())
}

#[differentiate]
fn judged<S: Shape, F: Fn(&S) -> f64>(judge: F) -> impl Fn(S) -> f64 {
    move |shape| judge(&shape) * shape.area()
}

#[differentiate]
fn generic_results(x: &[f64]) -> f64 {
    let score = judged(|square: &Square| square.0 * x[2]);
    mean_area(|t: f64| Square(x[0] + t * x[1])) * score(Square(x[3]))
}

#[test]
fn a_closure_may_take_or_give_a_generic_type_with_methods() {
    check_all_modes!(generic_results, POINT);
}

#[differentiate]
fn nested_chains(x: &[f64]) -> f64 {
    let (rows, gain) = (vec![x[..1].to_vec(), x[1..].to_vec()], x[0] * x[1]);
    let shares = rows.iter().flat_map(|row| {
        row.iter()
            .map(|v| (gain * v / row.len() as f64 * row[0]).sin())
    });
    shares.sum()
}

#[test]
fn a_returned_chain_may_borrow_through_the_closures_parameter() {
    check_all_modes!(nested_chains, POINT);
}

#[differentiate]
trait Soft {
    fn soft_max(self, other: Self) -> Self;
}

#[differentiate]
impl Soft for f64 {
    fn soft_max(self, other: f64) -> f64 {
        (self.exp() + other.exp()).ln()
    }
}

#[differentiate]
fn by_path(x: &[f64]) -> f64 {
    x.iter().copied().reduce(f64::soft_max).unwrap() * f64::soft_max(x[0], 0.5)
}

#[test]
fn a_trait_method_of_a_float_may_be_named_by_path() {
    check_all_modes!(by_path, POINT);
}
