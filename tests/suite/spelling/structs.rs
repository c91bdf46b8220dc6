//! The types that declarations give to fields, constants and results, and structs that change.

use std::f64::consts::TAU;
use std::ops::{AddAssign, Index, Mul, MulAssign, SubAssign};

use ad_runtime::{Differentiable, differentiate};

crate::support::check!(
    reads_what_it_has_written,
    changes_one_field_and_reads_another,
    updates_in_place,
    writes_fields,
    keeps_constants_constant,
    reads_through_an_index,
    has_a_namesake
);

use elsewhere::has_a_namesake;

type Real = f64;

const DRAG: Real = 0.25;

#[derive(Clone, Copy, Differentiable)]
struct Planar {
    x: Real,
    y: Real,
}

#[differentiate]
impl Planar {
    fn energy(&self) -> Real {
        DRAG * self.x * self.x + self.x * self.y
    }

    fn halve(&mut self) {
        self.x *= 0.5;
    }
}

#[differentiate]
impl Mul<f64> for Planar {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self {
            x: self.x * factor,
            y: self.y * factor,
        }
    }
}

#[differentiate]
impl AddAssign for Planar {
    fn add_assign(&mut self, other: Self) {
        self.x += other.x;
        if self.x > 1.0 {
            return;
        }
        self.y += other.y * self.x;
    }
}

#[differentiate]
impl MulAssign<f64> for Planar {
    fn mul_assign(&mut self, factor: f64) {
        *self = *self * factor;
    }
}

#[differentiate]
impl SubAssign for Planar {
    fn sub_assign(&mut self, other: Self) {
        self.halve();
        self.y -= other.energy();
    }
}

#[differentiate]
fn updates_in_place(x: &[f64]) -> f64 {
    let mut all = vec![Planar { x: x[0], y: 0.5 }; x.len()];
    let mut sum = Planar { x: 0.0, y: 0.0 };
    for (i, &step) in x.iter().enumerate() {
        let earlier = all[(i + 1) % 3];
        all[i % 3] += earlier * step;
        all[i % 2] *= step;
        sum -= all[0];
        sum += earlier;
    }
    sum.energy() + all[1].energy()
}

#[differentiate]
fn writes_fields(x: &[f64]) -> f64 {
    let mut state = Planar { x: 1.0, y: 2.0 };
    let mut total = 0.0;
    for &step in x {
        let before = state;
        state.x = state.y * step;
        state.y *= before.x.sin();
        if step > 0.5 {
            state.x = 0.75;
        }
        total += state.x * before.y;
    }
    total + state.energy()
}

#[derive(Differentiable)]
struct Table {
    values: Vec<f64>,
    width: usize,
    #[differentiable(skip)]
    scale: f64,
}

#[differentiate]
impl Index<(usize, usize)> for Table {
    type Output = f64;

    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.values[row * self.width + column]
    }
}

struct Settings {
    weights: Vec<f64>,
}

fn plain(value: f64) -> f64 {
    value.exp()
}

#[differentiate]
fn weighted(table: &Table, settings: &Settings) -> f64 {
    table.values[0] * plain(table.scale * 2.0) * plain(settings.weights[0] * 2.0)
}

#[differentiate]
fn table_of(x: &[f64]) -> Table {
    Table {
        values: x.to_vec(),
        width: 2,
        scale: 0.5,
    }
}

#[differentiate]
fn keeps_constants_constant(x: &[f64]) -> f64 {
    weighted(
        &table_of(x),
        &Settings {
            weights: vec![0.25],
        },
    )
}

#[differentiate]
fn reads_through_an_index(x: &[f64]) -> f64 {
    let table = table_of(x);
    table[(0, 1)] * table[(1, 0)].sin() + table.values[3] * table.values[3]
}

mod elsewhere {
    use ad_runtime::differentiate;
    use std::ops::Range as Settings;

    /// Its `Settings` is not the one that this file declares.
    #[differentiate]
    pub fn has_a_namesake(x: &[f64]) -> f64 {
        let settings: Settings<usize> = Settings { start: 1, end: 3 };
        x[settings.start] * x[settings.end]
    }
}

#[test]
fn declared_fields_save_no_pullbacks() {
    #[differentiate]
    fn drag(all: &[Planar]) -> f64 {
        let mut total = 1.0;
        for one in all {
            total += (DRAG * one.x * one.x).sin() * total;
        }
        total
    }
    let explanation = drag::explain();
    let is_opaque = |saved: &ad_runtime::Saved| saved.reason().contains("operator");
    assert!(!explanation.saved().iter().any(is_opaque), "{explanation}");
}

#[derive(Differentiable)]
struct Loan<'a> {
    cells: &'a mut [f64],
}

#[differentiate]
fn squares_twice(own: &mut [f64], lent: Loan<'_>) {
    for i in 0..own.len() {
        own[i] *= own[i];
        lent.cells[i] += own[i] * lent.cells[i];
        own[i] += own[i] * lent.cells[i];
    }
}

#[differentiate]
fn reads_what_it_has_written(x: &[f64]) -> f64 {
    let (mut own, mut cells) = (x.to_vec(), x.to_vec());
    squares_twice(&mut own, Loan { cells: &mut cells });
    own[1] * own[2] + cells[0]
}

#[derive(Differentiable)]
struct Rod {
    now: Vec<f64>,
    next: Vec<f64>,
    heat: f64,
}

#[differentiate]
impl Rod {
    fn step(&mut self) {
        for i in 1..self.now.len() {
            self.next[i] = self.now[i] * self.now[i - 1];
        }
        for i in 1..self.now.len() {
            self.heat += self.next[i] * self.now[i - 1];
            self.now[i] *= self.heat;
            if i == 3 {
                std::mem::swap(&mut self.now, &mut self.next);
            }
        }
    }
}

#[differentiate]
fn changes_one_field_and_reads_another(x: &[f64]) -> f64 {
    let mut rod = Rod {
        now: x.to_vec(),
        next: x.to_vec(),
        heat: x[0],
    };
    rod.step();
    rod.heat + rod.now[5] * rod.next[2]
}

#[differentiate]
fn products(rod: &mut Rod) {
    for i in 1..rod.now.len() {
        rod.next[i] = rod.now[i] * rod.now[i - 1];
    }
}

#[test]
fn a_write_to_one_field_leaves_the_others_alone() {
    let explanation = products::explain();
    assert!(explanation.saved().iter().all(|it| it.loop_depth() == 0));
}

#[test]
fn standard_constants_and_pairs_of_variables_have_their_types() {
    #[differentiate]
    fn spin(x: &[f64]) -> f64 {
        let (mut sums, mut products) = (vec![0.0; x.len()], x.to_vec());
        for i in 0..x.len() {
            sums[i] += TAU * x[i];
            products[i] *= sums[i];
        }
        products[0]
    }
    let explanation = spin::explain();
    let is_untyped = |reason: &str| reason.contains("cannot see") || reason.starts_with("only if");
    let mut in_loops = explanation.saved().iter().filter(|it| it.loop_depth() > 0);
    assert!(!in_loops.any(|it| is_untyped(it.reason())));
    assert_eq!(spin::grad(&[0.5]), [TAU]);
}
