//! A long array is passed by address, which is cheap and changes no derivative.
//!
//! A copy for each call would take a gigabyte, or minutes.

#![allow(clippy::needless_range_loop, reason = "grids are indexed")]

use std::array::from_fn;
use std::rc::Rc;

use ad_runtime::{Differentiable, Flatten, checkpointed, differentiate};
use nalgebra::SMatrix;

use super::check_every_mode;
use crate::support::{assert_close, heap};

const POINT: [f64; 3] = [0.3, -0.7, 0.5];
const LONG: usize = 40;

#[differentiate]
fn by_value(table: [f64; LONG]) -> f64 {
    table[1] * table[2]
}

#[differentiate]
fn copying(table: &[f64; LONG]) -> f64 {
    let mut own = Vec::from(*table);
    own[0] *= own[3];
    own[0] * table[0] + by_value(*table)
}

#[differentiate]
fn walking(table: &[f64; LONG], scale: f64) -> f64 {
    let mut total = copying(table)
        + table[1..3]
            .iter()
            .zip(table)
            .map(|(a, b)| a * b)
            .sum::<f64>();
    for entry in table {
        total = (total + entry).sin();
    }
    scale * total + (0..table.len()).map(|i| table[i] * table[0]).sum::<f64>()
}

#[differentiate]
fn twice(function: impl Fn(&[f64; LONG], f64) -> f64, table: &[f64; LONG]) -> f64 {
    function(table, function(table, table[0]))
}

#[test]
fn a_long_array_has_one_derivative_however_it_is_passed() {
    #[differentiate]
    fn tabulated(x: &[f64]) -> f64 {
        let mut table: [f64; LONG] = std::array::from_fn(|i| x[i % 3] / (1 + i) as f64);
        let before = walking(&table, x[0]);
        table[0] = before;
        twice(walking, &table) + walking(&[0.5; LONG], x[1])
    }
    check_every_mode!(tabulated(&POINT));
}

#[test]
fn passing_a_long_array_takes_constant_time() {
    #[differentiate(wrt(table))]
    fn entry(table: &[f64; 4096], index: usize) -> f64 {
        table[index % 4096]
    }
    #[differentiate(wrt(table))]
    fn total(table: &[f64; 4096], count: usize) -> f64 {
        (0..count).map(|index| entry(table, index).powi(2)).sum()
    }
    let (table, count) = ([0.5; 4096], 10 * 4096);
    assert!(total::grad(&table, count) == [10.0; 4096]);
    assert!(total::hvp(&table, count, &table) == [10.0; 4096]);
}

#[derive(Differentiable)]
struct Model {
    table: [f64; 4096],
}

#[differentiate(wrt(table))]
fn looked_up<const N: usize>(table: &[f64; N], index: usize) -> f64 {
    table[index % N]
}

#[differentiate(wrt(table))]
fn in_slice(table: &[f64], index: usize) -> f64 {
    table[index % table.len()]
}

#[differentiate(wrt(table))]
fn passed_on<const N: usize>(table: &[f64; N], count: usize) -> f64 {
    (0..count).map(|index| looked_up(table, index)).sum()
}

#[test]
fn lending_a_local_a_field_or_a_generic_array_takes_constant_time() {
    #[differentiate(wrt(model))]
    fn total(model: &Model, count: usize) -> f64 {
        let (mut total, first) = (passed_on(&model.table, count), model.table[0]);
        let mut local = [first; 4096];
        for round in 0..2 {
            local[7] *= model.table[round];
            for index in 0..count {
                total += looked_up(&model.table, index) + in_slice(&local, index);
            }
        }
        total
    }
    let (model, count) = (Model { table: [1.0; 4096] }, 10 * 4096);
    let gradient = total::grad(&model, count).table;
    assert_eq!(gradient[..3], [30.0 + 20.0 * 4097.0, 40.0, 30.0]);
    assert!(heap::peak(|| total::grad(&model, count).table[0]) < 20_000_000);
}

const SIDE: usize = 4 * 4;

type Field = [[f64; SIDE]; SIDE];

#[differentiate]
fn field(x: &[f64]) -> Field {
    from_fn(|i| from_fn(|j| x[(i + j) % 3] / (1 + i + 2 * j) as f64))
}

#[differentiate]
fn neighbours(f: &Field, i: usize) -> f64 {
    f[(i + 1) % SIDE][i % SIDE] * f[i % SIDE][(i + 3) % SIDE] + f[0][1]
}

#[differentiate]
fn tail_of_row(f: &Field, i: usize) -> &[f64] {
    &f[i][1..]
}

#[differentiate]
fn diagonal(f: &Field) -> impl Iterator<Item = f64> {
    (0..3).map(move |i| f[i][i].sin())
}

#[derive(Clone, Differentiable)]
struct Grid {
    cells: Field,
    gains: Vec<f64>,
}

#[differentiate]
impl Grid {
    fn at(&self, i: usize) -> f64 {
        self.gains[i % 2] * neighbours(&self.cells, i)
    }

    fn beside(&self, other: &Self, i: usize) -> f64 {
        self.at(i) * other.at(i + 1)
    }

    fn relax(&mut self, count: usize) {
        for i in 0..count {
            self.cells[i % SIDE][1] += 0.1 * self.at(i).sin();
        }
    }
}

#[differentiate]
fn sweep(f: &mut Field, count: usize) {
    for i in 0..count {
        f[(i + 1) % SIDE][i % SIDE] += 0.1 * neighbours(f, i).sin();
    }
}

#[differentiate]
fn on_matrix(m: &SMatrix<f64, SIDE, SIDE>, i: usize) -> f64 {
    m[(i % SIDE, 1)] * m[(0, i % SIDE)]
}

#[differentiate(wrt(x))]
fn stepped(x: &[f64], count: usize) -> f64 {
    let (mut u, mut total) = (field(x), 0.0);
    let mut grid = Grid {
        cells: u,
        gains: x.to_vec(),
    };
    for _ in 0..2 {
        let (old, before) = (u, grid.clone());
        let (row, cells) = (old[1], &before.cells);
        let matrix = SMatrix::<f64, SIDE, SIDE>::from(old);
        for i in 0..count {
            u[i % SIDE][2] += 0.1 * (neighbours(&old, i) - neighbours(&u, i)).sin();
            total += before.beside(&grid, i) + neighbours(cells, i) * in_slice(&row, i);
            total += on_matrix(&matrix, i);
        }
        sweep(&mut u, count);
        grid.relax(count);
    }
    total + u[2][1] * grid.cells[1][1]
}

#[test]
fn a_grid_is_lent_in_constant_time_while_it_changes() {
    check_every_mode!(stepped(&POINT, 20));
    let peak = heap::peak(|| stepped::grad(&POINT, 5000));
    assert!(peak < 20_000_000, "{peak}");
}

#[differentiate]
#[allow(clippy::borrow_deref_ref, reason = "users write it")]
fn held_in_other_ways(x: &[f64]) -> f64 {
    let (boxed, shared) = (Box::new(field(x)), Rc::new(field(&x[..3])));
    let (many, constant) = (vec![field(x), [[x[1]; SIDE]; SIDE]], [[0.5; SIDE]; SIDE]);
    let (mut total, row) = (x[0], &many[0][1]);
    for i in checkpointed(0..4) {
        total = (total * neighbours(&many[i % 2], i) + neighbours(&boxed, i)).sin();
    }
    for (i, f) in many.iter().enumerate() {
        let local = *f;
        let entry = |j: usize| neighbours(&local, j) * neighbours(f, i);
        total += (0..3).map(entry).sum::<f64>() + diagonal(f).sum::<f64>();
        total += in_slice(&*row, i);
        total *= neighbours(&shared, i) + neighbours(&constant, i);
    }
    total
}

#[differentiate]
fn outliving(x: &[f64]) -> f64 {
    let (a, b) = (field(x), field(&[x[2], x[0] * x[1], x[1]]));
    let (mut rows, mut current) = (Vec::new(), &a);
    for next in [&b, &a, &b] {
        for i in 0..2 {
            rows.push(tail_of_row(next, i));
            rows.push(tail_of_row(current, i));
        }
        current = next;
    }
    (rows.iter()).fold(0.0, |total, row| (total + row[0] * row[2]).sin())
}

#[test]
fn a_grid_may_be_boxed_captured_or_outlived_by_its_rows() {
    check_every_mode!(held_in_other_ways(&POINT));
    check_every_mode!(outliving(&POINT));
}

#[test]
fn entry_points_take_a_grid_as_it_is() {
    let grid = Grid {
        cells: field(&POINT),
        gains: POINT.to_vec(),
    };
    let gradient = neighbours::grad(&grid.cells, 2).0;
    assert_eq!((gradient[3][2], gradient[0][1]), (grid.cells[2][5], 1.0));

    #[differentiate]
    fn first(grid: &Grid) -> f64 {
        grid.at(2)
    }
    let expected = gradient.map(|row| row.map(|entry| entry * POINT[0]));
    let found = first::grad(&grid).cells;
    assert_close(&found.to_floats(), &expected.to_floats(), 1e-15);
}
