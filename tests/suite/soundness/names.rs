//! Names that do not mean what they usually do.

use ad_runtime::{Differentiable, differentiate};

use super::X;

crate::support::check!(
    capital_variables,
    raw_names,
    rebound_by_macro,
    constant_declared_by_macro,
    own_drop,
    named_like_standard_macros,
    annotated_clone,
    receivers_in_order,
);

#[differentiate]
#[allow(non_snake_case)]
fn capital_variables(x: &[f64]) -> f64 {
    let mut state = [x[0], x[1]];
    if let Some(KT) = state.first_mut() {
        *KT *= x[2];
    }
    match (x.get(3), x[4]) {
        (Some(&Re), T) => Re * T * state[0],
        _ => 0.0,
    }
}

#[derive(Clone, Copy, PartialEq, Differentiable)]
struct Point {
    x: f64,
}

#[test]
fn a_constant_in_a_pattern_stays_a_constant() {
    const O: Point = Point { x: 2.0 };
    #[differentiate]
    fn at_the_origin(x: f64) -> f64 {
        match (Point { x }) {
            O => O.x * x,
            _ => 0.0,
        }
    }
    assert_eq!(at_the_origin::value_and_grad(2.0), (4.0, 2.0));
}

mod vec {}
mod vector {}

#[differentiate]
fn named_like_standard_macros(x: &[f64]) -> f64 {
    use nalgebra::vector;
    let (vec, vector) = (x[0], x[1]);
    let vec = vec![vec * vector, x[2]];
    vector![vec[0], vector].norm()
}

#[differentiate]
fn raw_names(x: &[f64]) -> f64 {
    let y = x[0] * x[1];
    let square = |r#v: f64| v * r#y;
    square(r#y)
}

macro_rules! double {
    ($name:ident) => {
        let $name = 2 * $name;
    };
}

#[differentiate]
fn rebound_by_macro(x: &[f64]) -> f64 {
    let mut total = 0.0;
    for i in 0..3_usize {
        {
            double!(i);
            total += x[i] * x[i];
        }
        total += x[i].sin();
    }
    total
}

#[test]
#[should_panic(expected = "declares a variable again")]
fn a_macro_that_rebinds_a_slice_panics() {
    macro_rules! tail {
        ($name:ident) => {
            let $name = &$name[1..];
        };
    }
    #[differentiate(wrt(x))]
    fn weighted(x: &[f64], weights: &[f64]) -> f64 {
        tail!(weights);
        x[0] * weights[0]
    }
    weighted::grad(X, &[1.0, 2.0]);
}

#[allow(dead_code)]
const RATE: f64 = 1.0;

macro_rules! faster {
    () => {
        const RATE: f64 = 3.0;
    };
}

#[differentiate]
fn constant_declared_by_macro(x: &[f64]) -> f64 {
    let mut level = x[0];
    for _ in 0..2 {
        faster!();
        level = (level * RATE).sin();
    }
    level
}

mod falling {
    #[ad_runtime::differentiate]
    fn drop(height: &mut f64, t: f64) {
        *height -= 4.9 * t * t;
    }

    #[ad_runtime::differentiate]
    pub fn own_drop(x: &[f64]) -> f64 {
        let mut height = x[0];
        drop(&mut height, x[1]);
        height
    }
}
use falling::own_drop;

#[derive(Clone, Differentiable)]
struct Cell(f64);

#[differentiate]
impl Cell {
    fn clone(&self) -> Self {
        Self(self.0 * self.0)
    }
}

#[differentiate]
fn annotated_clone(x: &[f64]) -> f64 {
    Cell(x[0]).clone().0
}

#[derive(Clone, Differentiable)]
struct Gene<T>(T);

impl Gene<f64> {
    fn clone(&self) -> Self {
        Self(2.0 * self.0)
    }

    fn into(self) -> Option<Self> {
        None
    }
}

#[test]
#[should_panic(expected = "`clone` of")]
fn a_plain_method_that_hides_clone_panics() {
    #[differentiate]
    fn mutated(x: f64) -> f64 {
        let gene = &Gene(x);
        gene.clone().0
    }
    mutated::grad(1.0);
}

#[test]
#[should_panic(expected = "`into` of")]
fn a_plain_method_that_hides_into_panics() {
    #[differentiate]
    fn lost(x: f64) -> f64 {
        let gene: Option<Gene<f64>> = Gene(x).into();
        gene.map_or(0.0, |gene| gene.0)
    }
    lost::grad(1.0);
}

#[derive(Differentiable)]
struct Halving(f64);

#[differentiate]
impl Iterator for Halving {
    type Item = f64;

    fn next(&mut self) -> Option<f64> {
        self.0 *= 0.5;
        if self.0 > 0.1 { Some(self.0) } else { None }
    }
}

impl Halving {
    /// The whole series.
    fn sum(self) -> f64 {
        self.0
    }
}

#[differentiate]
impl Point {
    fn iter(&self) -> Halving {
        Halving(self.x)
    }
}

#[test]
#[should_panic(expected = "`sum` of")]
fn a_method_that_hides_an_iterators_panics() {
    #[differentiate]
    fn series(x: f64) -> f64 {
        Point { x }.iter().sum()
    }
    series::grad(1.0);
}

#[test]
fn the_other_methods_of_that_iterator_work() {
    #[differentiate]
    fn last_term(x: f64) -> f64 {
        Halving(x).last().unwrap()
    }
    assert_eq!(last_term::grad(1.0), 0.125);
}

#[test]
fn a_float_trait_of_a_library_is_accepted_by_its_path() {
    use nalgebra::{ComplexField, RealField};
    use num_traits::float::FloatCore;
    use num_traits::{Float, real::Real};
    #[differentiate]
    fn all(x: f64) -> f64 {
        Float::sin(x)
            + Real::sin(x)
            + FloatCore::abs(x)
            + ComplexField::sin(x)
            + RealField::max(x, 0.0)
    }
    crate::support::assert_close(&[all::grad(1.0)], &[3.0 * f64::cos(1.0) + 2.0], 1e-15);
}

#[differentiate]
trait Scaled<By> {
    fn level(&self) -> f64;

    fn doubled(&self) -> f64 {
        2.0 * self.level()
    }

    #[differentiate(wrt(self))]
    fn shifted<N: Into<f64>>(&self, by: N) -> f64 {
        self.level() + by.into()
    }
}

#[differentiate]
impl Scaled<u8> for Point {
    fn level(&self) -> f64 {
        self.x
    }
}

impl Point {
    fn doubled(&self) -> f64 {
        self.x * self.x
    }

    fn shifted(&self, by: u8) -> f64 {
        self.x * f64::from(by)
    }
}

#[test]
#[should_panic(expected = "Point::doubled` has no derivative")]
fn a_plain_method_that_hides_a_generic_traits_panics() {
    #[differentiate]
    fn squared(x: f64) -> f64 {
        Point { x }.doubled()
    }
    squared::grad(1.0);
}

#[test]
#[should_panic(expected = "Point::shifted` has no derivative")]
fn a_plain_method_that_hides_a_generic_method_panics() {
    #[differentiate]
    fn tripled(x: f64) -> f64 {
        Point { x }.shifted(3_u8)
    }
    tripled::grad(1.0);
}

#[derive(Clone, Differentiable)]
struct Chain<const N: usize>([f64; N]);

impl<const N: usize> Chain<N> {
    fn clone(&self) -> Self {
        Self(self.0.map(f64::abs))
    }
}

#[test]
#[should_panic(expected = "`clone` of")]
fn a_plain_method_that_hides_clone_at_any_size_panics() {
    #[differentiate]
    fn folded(x: f64) -> f64 {
        Chain([x, x]).clone().0[1]
    }
    folded::grad(-1.0);
}

#[derive(Differentiable)]
struct Vector(f64);

#[differentiate]
impl Scaled<u8> for Vector {
    fn level(&self) -> f64 {
        self.0
    }
}

impl Vector {
    fn level(&self) -> f64 {
        self.0.abs()
    }
}

#[test]
#[should_panic(expected = "Vector::level` has no derivative")]
fn a_plain_method_of_a_type_with_a_librarys_name_panics() {
    #[differentiate]
    fn magnitude(x: f64) -> f64 {
        Vector(x).level()
    }
    magnitude::grad(-1.0);
}

#[derive(Clone, Copy, Differentiable)]
struct Coil(f64);

#[differentiate]
impl Coil {
    fn stored_charge(&self) -> f64 {
        self.0 * self.0
    }
}

#[differentiate]
trait Drained {
    fn stored_charge(self) -> f64;
}

#[differentiate]
impl Drained for Coil {
    fn stored_charge(self) -> f64 {
        self.0.sin()
    }
}

#[differentiate]
fn receivers_in_order(x: &[f64]) -> f64 {
    let borrowed = &Coil(x[1]);
    Coil(x[0]).stored_charge() * borrowed.stored_charge()
}

#[test]
#[rustfmt::skip]
fn a_trait_that_takes_self_comes_first_however_the_lines_are_broken() {
    #[derive(ad_runtime::Differentiable)] struct Tile { side: f64 }
    #[differentiate] impl Tile { fn extent(&self) -> f64 { self.side } }
    #[differentiate] trait Covering { fn extent(self) -> f64; }
    #[differentiate] impl Covering for Tile { fn extent(self) -> f64 { self.side * self.side } }

    #[differentiate]
    fn f(side: f64) -> f64 {
        let tile = Tile { side };
        Tile::extent(&tile) + tile.extent()
    }
    assert_eq!(f::value_and_grad(3.0), (f(3.0), 7.0));
}
