//! What a first program leaves out, since plain Rust does not ask for it.

use std::collections::HashMap;
use std::ops::{AddAssign, Index};

use ad_runtime::{Differentiable, differentiate};

crate::support::check!(
    declares_its_helpers,
    passes_closures_on,
    borrows_plain_data,
    adds_to_an_entry,
    indexes_by_a_variant,
    lends_constants_in_a_tuple,
    lends_a_constant_in_a_struct,
    fills_with_a_count,
    names_a_type_for_its_functions
);

fn table(row: usize) -> f64 {
    [0.5, 1.5][row]
}

#[differentiate]
fn declares_its_helpers(x: &[f64]) -> f64 {
    fn square(t: f64) -> f64 {
        t * t
    }
    fn soften(t: f64) -> f64 {
        square(t).ln_1p()
    }
    fn on_constants(t: f64) -> f64 {
        f64::from_bits(t.to_bits()) * table(1)
    }
    let [a, b] = [x[0], x[1]].map(soften);
    a * b + soften(x[2]) * on_constants(2.0)
}

#[differentiate]
fn total_of(x: &[f64], term: impl FnMut(&f64) -> f64) -> f64 {
    x.iter().map(term).sum()
}

#[differentiate]
fn passes_closures_on(x: &[f64]) -> f64 {
    let (mut level, mut decay) = (x[0], x[1]);
    let running = |t: &f64| {
        level = 0.5 * level + t;
        level
    };
    let first: f64 = x.iter().map(running).sum();
    let second = total_of(x, |t| {
        decay *= t;
        decay
    });
    first * second + level
}

struct Vehicle {
    mass: f64,
}

#[derive(Differentiable)]
struct Ascent<'a> {
    vehicle: &'a Vehicle,
    stages: &'a [Vehicle],
    thrust: &'a [f64],
}

#[differentiate]
impl Ascent<'_> {
    fn speed(&self) -> f64 {
        self.thrust[0] * self.thrust[1] / (self.vehicle.mass + self.stages[0].mass)
    }
}

#[differentiate]
fn borrows_plain_data(x: &[f64]) -> f64 {
    let (vehicle, stages) = (Vehicle { mass: 2.0 }, [Vehicle { mass: 0.5 }]);
    let ascent = Ascent {
        vehicle: &vehicle,
        stages: &stages,
        thrust: x,
    };
    ascent.speed()
}

#[derive(Clone, Copy, Default, Differentiable)]
struct Power(f64);

#[differentiate]
impl AddAssign for Power {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

#[differentiate]
fn adds_to_an_entry(x: &[f64]) -> f64 {
    let levels = HashMap::from([('a', x[0]), ('b', x[1])]);
    let mut totals: HashMap<char, Power> = HashMap::new();
    for bus in "aba".chars() {
        *totals.entry(bus).or_default() += Power(levels[&bus] * x[2]);
    }
    totals[&'a'].0 * totals[&'b'].0
}

enum Organ {
    Leaf,
    Stem,
}

#[derive(Differentiable)]
struct Biomass([f64; 2]);

#[differentiate]
impl Index<Organ> for Biomass {
    type Output = f64;

    fn index(&self, organ: Organ) -> &f64 {
        &self.0[organ as usize]
    }
}

#[differentiate]
fn indexes_by_a_variant(x: &[f64]) -> f64 {
    let crop = Biomass([x[0], x[1].exp()]);
    crop[Organ::Leaf] * crop[Organ::Stem]
}

#[differentiate(wrt(x))]
fn draw(x: &[f64], (position, gain): (&mut usize, &mut f64)) -> f64 {
    (*position, *gain) = (*position + 1, *gain * 0.5);
    x[*position] * *gain
}

#[differentiate]
fn record(x: &[f64], (position, total): (&mut usize, &mut f64)) {
    *total += x[*position].sin();
}

#[differentiate]
fn lends_constants_in_a_tuple(x: &[f64]) -> f64 {
    let (mut position, mut gain, mut total) = (0, 3.0, 0.5);
    let first = draw(x, (&mut position, &mut gain));
    record(x, (&mut position, &mut total));
    first * draw(x, (&mut position, &mut gain)) * total * gain
}

type Real = f64;

#[differentiate]
trait Easing<T> {
    fn ease_in(t: T) -> T;
    fn ease_out(t: T) -> T;
}

struct Bounce;

#[differentiate]
impl Easing<f64> for Bounce {
    fn ease_in(t: f64) -> f64 {
        t - Self::ease_out(t)
    }

    fn ease_out(t: f64) -> f64 {
        t * Real::sin(t)
    }
}

impl Bounce {
    #[differentiate(skip)]
    fn count(&self) -> usize {
        2
    }
}

#[differentiate]
fn names_a_type_for_its_functions(x: &[f64]) -> f64 {
    Bounce::ease_in(x[0]) * Real::max(x[Bounce.count()], Real::EPSILON)
}

#[derive(Differentiable)]
struct Work<'a> {
    cells: &'a mut [f64],
    gain: &'a mut f64,
}

#[differentiate]
fn lends_a_constant_in_a_struct(x: &[f64]) -> f64 {
    let (mut cells, mut gain) = (x.to_vec(), 0.5);
    let work = Work {
        cells: &mut cells,
        gain: &mut gain,
    };
    *work.gain += 2.0;
    work.cells[0].sin() * *work.gain
}

fn advance(count: &mut usize) -> f64 {
    *count += 1;
    *count as f64
}

#[differentiate]
fn fills_with_a_count(x: &[f64]) -> f64 {
    let (mut count, mut total): (usize, f64) = (0, 1.0);
    for _ in 0..3 {
        let weights = vec![advance(&mut count); x.len() + count];
        total = (total * x[count % 2]).sin() + weights[0] * weights.len() as f64;
    }
    total
}
