//! Signatures and calls whose types rustc learns late, or that the macro must guess from bounds.

use std::collections::HashMap;
use std::ops::{Add, Index, IndexMut, Mul, Neg};

use ad_runtime::{Differentiable, differentiate};

use super::check_all_modes;

const POINT: [f64; 4] = [0.9, -0.6, 1.3, 0.2];

#[derive(Clone, Copy, Default, Differentiable)]
struct Pair(f64, f64);

#[differentiate]
mod operators {
    use super::*;

    impl Add for Pair {
        type Output = Pair;

        fn add(self, other: Pair) -> Pair {
            Pair(self.0 + other.0, self.1 + other.1)
        }
    }

    impl Mul<f64> for Pair {
        type Output = Pair;

        fn mul(self, by: f64) -> Pair {
            Pair(self.0 * by, self.1 * by)
        }
    }

    impl Neg for Pair {
        type Output = Pair;

        fn neg(self) -> Pair {
            Pair(-self.0, -self.1)
        }
    }
}

#[differentiate]
impl From<Pair> for f64 {
    fn from(pair: Pair) -> f64 {
        pair.0 * pair.1
    }
}

#[differentiate]
fn decay<V>(state: V, rate: impl Into<f64>) -> V
where
    V: Copy + Add<Output = V> + Neg<Output = V> + Mul<f64, Output = V>,
{
    state + -state * rate.into()
}

#[differentiate]
fn repeated<T: Clone>(values: &[T]) -> Vec<T> {
    vec![values[0].clone(); 2]
}

#[differentiate]
fn generic_values(x: &[f64]) -> f64 {
    let pair = repeated(&[decay(Pair(x[0], x[1]), x[2])])[1];
    f64::from(pair) * decay(x[3], 2_u8)
}

#[test]
fn a_generic_type_may_be_a_vector_and_be_cloned() {
    check_all_modes!(generic_values, POINT);
}

#[differentiate]
impl Pair {
    fn gain(&mut self, gain: f64) -> &mut Self {
        self.0 = gain;
        self
    }

    fn tick(&mut self, input: f64) -> f64 {
        self.1 = (self.0 * input + self.1).sin();
        self.1
    }

    #[differentiate(wrt(input))]
    fn count(&mut self, input: f64) -> f64 {
        self.0 += 1.0;
        self.0 * input
    }
}

#[differentiate]
fn temporaries(x: &[f64]) -> f64 {
    Pair(x[0], x[1]).tick(x[2]) * Pair::default().gain(x[3]).tick(2.0) + Pair(1.0, 0.0).count(x[0])
}

#[test]
fn a_temporary_may_be_changed_by_its_method() {
    check_all_modes!(temporaries, POINT);
}

#[differentiate]
trait Stage {
    fn apply(&self, input: f64) -> f64;
}

#[differentiate]
impl Stage for Pair {
    fn apply(&self, input: f64) -> f64 {
        (self.0 * input + self.1).tanh()
    }
}

#[derive(Differentiable)]
struct Pipeline {
    stages: Vec<Box<dyn Stage>>,
    gain: f64,
}

#[differentiate]
fn piped(x: &[f64]) -> f64 {
    let pipeline = Pipeline {
        stages: vec![Box::new(Pair(x[0], x[1])), Box::new(Pair(0.5, 0.1))],
        gain: x[2],
    };
    let stages = pipeline.stages.iter();
    pipeline.gain * stages.fold(x[3], |value, stage| stage.apply(value))
}

#[test]
fn a_field_may_hold_trait_objects() {
    check_all_modes!(piped, POINT);
}

#[derive(Differentiable)]
struct Rows {
    cells: Vec<f64>,
    #[differentiable(skip)]
    names: HashMap<char, usize>,
}

#[differentiate]
impl Index<usize> for Rows {
    type Output = [f64];

    fn index(&self, row: usize) -> &[f64] {
        &self.cells[2 * row..][..2]
    }
}

#[differentiate]
impl IndexMut<usize> for Rows {
    fn index_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.cells[2 * row..][..2]
    }
}

#[differentiate]
trait Stretch {
    fn stretch(&mut self, by: f64);
}

#[differentiate]
impl Stretch for [f64] {
    fn stretch(&mut self, by: f64) {
        self[0] *= by;
    }
}

#[differentiate]
fn changes_a_row(x: &[f64]) -> f64 {
    let mut rows = Rows {
        cells: x.to_vec(),
        names: HashMap::new(),
    };
    let row = *rows.names.entry('a').or_insert(1);
    rows[row].swap(0, 1);
    rows[row].stretch(x[0]);
    rows[row][0] * rows.cells[1 << row].exp() * rows[0][0]
}

#[test]
fn a_row_is_changed_through_index_mut() {
    check_all_modes!(changes_a_row, POINT);
}

#[derive(Debug)]
struct Negative;

type Root = Result<f64, Negative>;

#[differentiate]
fn root(value: f64) -> Root {
    if value < 0.0 {
        Err(Negative)
    } else {
        Ok(value.sqrt())
    }
}

#[differentiate]
fn roots(x: &[f64]) -> Result<f64, Negative> {
    let mut total = 0.0;
    x.iter().try_for_each(|x| {
        total += root(x + 1.0)?;
        Ok(())
    })?;
    x.iter().map(|x| Ok(root(x * x + total)? * x)).sum()
}

#[differentiate]
fn fails_late(x: &[f64]) -> f64 {
    roots(x).unwrap()
}

#[test]
fn the_error_of_a_closure_may_be_inferred_after_it() {
    check_all_modes!(fails_late, POINT);
}

#[differentiate]
fn weighted(weights: Option<&[f64]>, f: &dyn Fn(f64, f64) -> f64) -> f64 {
    weights.map_or(0.0, |weights| f(weights[0], weights[1]))
}

#[differentiate]
fn with_two(x: &[f64], f: impl Fn(f64, f64) -> f64) -> f64 {
    f(x[2], x[3])
}

#[differentiate]
fn coerces_arguments(x: &[f64]) -> f64 {
    weighted(Some(&[1.0, 2.0]), &|a, b| a * x[0] + b * x[1]) * with_two(x, Add::add)
}

#[test]
fn an_argument_coerces_to_its_parameter() {
    check_all_modes!(coerces_arguments, POINT);
}

enum Regime {
    Slow,
    Fast,
}

impl Regime {
    fn drag(&self) -> f64 {
        if matches!(self, Self::Slow) { 1.0 } else { 0.5 }
    }
}

#[differentiate]
fn regime(speed: f64) -> Regime {
    if speed < 0.5 {
        Regime::Slow
    } else {
        Regime::Fast
    }
}

#[differentiate]
fn classified(speed: f64) -> (f64, Regime) {
    (speed * speed, regime(speed))
}

#[differentiate]
fn each(x: &[f64], visit: &mut dyn FnMut(f64)) {
    for &x in x {
        visit(x);
    }
}

#[differentiate]
fn collects_anything(x: &[f64]) -> f64 {
    let flows: Vec<_> = x.iter().map(|&x| classified(x)).collect();
    let drags: Vec<_> = flows
        .iter()
        .map(|flow| move |t: f64| t * flow.0 * flow.1.drag())
        .collect();
    let at = |f: &dyn Fn(f64) -> f64, t: f64| f(t).sin();
    let mut total = 0.0;
    each(x, &mut |t| total += at(&drags[1], t) * drags[2](t));
    total
}

#[test]
fn foreign_results_and_closures_may_be_collected() {
    check_all_modes!(collects_anything, POINT);
}

struct Counter(f64);

impl Counter {
    fn draw(&mut self) -> f64 {
        self.0 += 0.3;
        self.0
    }
}

#[derive(Differentiable)]
struct Noise {
    scale: f64,
    #[differentiable(skip)]
    rng: Counter,
    #[differentiable(skip)]
    regime: Regime,
}

#[differentiate]
fn calls_skipped_fields(x: &[f64]) -> f64 {
    let mut noise = Noise {
        scale: x[0],
        rng: Counter(0.0),
        regime: Regime::Fast,
    };
    let [a, b] = std::array::from_fn(|i| noise.rng.draw() * noise.scale * x[i]);
    let damped = |t: f64| t * noise.regime.drag() * noise.scale;
    damped(a) * damped(b)
}

#[test]
fn a_closure_may_call_plain_methods_of_skipped_fields() {
    check_all_modes!(calls_skipped_fields, POINT);
}
