//! Operands that a later operand changes.

use std::cell::Cell;
use std::ops::AddAssign;

use ad_runtime::{Differentiable, differentiate};

crate::support::check!(
    argument_from_the_receiver,
    earlier_argument,
    earlier_operand,
    earlier_comparand,
    reborrow_beside_its_length,
    update_of_a_record,
    update_through_a_cell,
    update_of_a_field,
    initial_value_of_a_fold,
);

#[derive(Clone, Copy, Differentiable)]
struct Mass(f64);

#[differentiate]
impl AddAssign for Mass {
    fn add_assign(&mut self, other: Mass) {
        self.0 += other.0 * other.0;
    }
}

#[derive(Differentiable)]
struct State {
    mass: Mass,
    level: f64,
}

#[differentiate]
impl State {
    fn norm(&mut self) -> f64 {
        self.mass.0 *= self.level;
        self.level = self.level * self.level + 1.0;
        self.level
    }
}

#[differentiate]
fn weigh(mass: Mass, by: f64) -> f64 {
    mass.0 * by.sin()
}

#[differentiate]
fn earlier_argument(x: &[f64]) -> f64 {
    let mut state = State {
        mass: Mass(x[0]),
        level: x[1],
    };
    weigh(state.mass, state.norm())
}

#[differentiate]
fn earlier_operand(x: &[f64]) -> f64 {
    let mut state = State {
        mass: Mass(x[0]),
        level: x[1],
    };
    state.level * state.norm()
}

#[differentiate]
fn earlier_comparand(x: &[f64]) -> f64 {
    let mut state = State {
        mass: Mass(x[0]),
        level: x[1],
    };
    if state.level < state.norm() {
        x[2] * x[2]
    } else {
        x[3] * x[3]
    }
}

#[derive(Differentiable)]
struct Work<'a> {
    cells: &'a mut [f64],
}

#[differentiate]
fn square_last(cells: &mut [f64], len: usize) {
    cells[len - 1] *= cells[len - 1];
}

#[differentiate]
fn reborrow_beside_its_length(x: &[f64]) -> f64 {
    let mut cells = x.to_vec();
    let work = Work { cells: &mut cells };
    square_last(work.cells, work.cells.iter().count());
    square_last(work.cells, work.cells.len());
    cells[5]
}

struct Cursor(usize);

impl Cursor {
    fn index(&mut self) -> usize {
        self.0 += 1;
        self.0 - 1
    }
}

#[differentiate]
fn update_of_a_record(x: &[f64]) -> f64 {
    let (mut masses, mut cursor) = ([Mass(x[2]), Mass(x[3])], Cursor(0));
    masses[cursor.index()] += Mass(x[cursor.index()]);
    masses[0].0 * masses[1].0.sin()
}

fn next(counter: &Cell<usize>) -> usize {
    counter.replace(counter.get() + 1)
}

#[differentiate]
fn update_through_a_cell(x: &[f64]) -> f64 {
    let (mut masses, counter) = (vec![Mass(x[2]), Mass(x[3])], Cell::new(0));
    masses[next(&counter)] += Mass(x[next(&counter)]);
    masses[0].0 * masses[1].0.sin()
}

#[differentiate]
fn update_of_a_field(x: &[f64]) -> f64 {
    let (mut masses, mut cursor) = ([Mass(x[2]), Mass(x[3])], Cursor(0));
    masses[cursor.index()].0 += x[cursor.index()];
    masses[0].0 * masses[1].0.sin()
}

#[differentiate]
fn initial_value_of_a_fold(x: &[f64]) -> f64 {
    let mut cursor = Cursor(1);
    x.iter()
        .skip(cursor.index())
        .fold(x[cursor.index()], |total, v| total * v + 1.0)
}

#[derive(Clone, Copy, Differentiable)]
struct Bead {
    mass: f64,
}

#[derive(Differentiable)]
struct Necklace {
    clasp: Bead,
    beads: Vec<Bead>,
}

#[differentiate]
impl Necklace {
    fn thread(&mut self, bead: Bead) {
        self.clasp.mass *= bead.mass;
        self.beads.push(bead);
    }
}

#[differentiate]
fn argument_from_the_receiver(x: &[f64]) -> f64 {
    let mut beads = vec![Bead { mass: x[0] }, Bead { mass: x[1] }];
    beads.insert(0, beads[1]);
    let clasp = Bead { mass: x[2] };
    let mut necklace = Necklace { clasp, beads };
    necklace.thread(necklace.clasp);
    necklace.thread(necklace.beads[0]);
    necklace.clasp.mass * necklace.beads[3].mass + necklace.beads[1].mass
}
