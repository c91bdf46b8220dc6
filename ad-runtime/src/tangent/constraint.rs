//! Floats that are valid only together, such as those of a unit vector or a rotation.

use std::ops::Range;

use super::Flatten;
use super::flatten::Reader;
use crate::number::Number;
use crate::rules::float::on_numbers::hypot;

/// What a run of floats must be. Matrices go column after column.
#[derive(Clone, Copy, Debug)]
pub enum Constraint {
    /// A vector of length one, with this many entries.
    Unit(usize),
    /// A rotation matrix with this many rows.
    Rotation(usize),
    /// A square matrix with this many rows, the last of which is that of the identity.
    Affine(usize),
}

impl Constraint {
    pub(crate) fn float_count(self) -> usize {
        match self {
            Self::Unit(len) => len,
            Self::Rotation(size) | Self::Affine(size) => size * size,
        }
    }

    /// Makes `floats` valid by a smooth map that leaves valid ones alone. A vector of zeros, or
    /// dependent columns, become NaN.
    pub(crate) fn project<N: Number>(self, floats: &mut [N]) {
        match self {
            Self::Unit(_) => normalise(floats),
            Self::Rotation(size) => orthonormalise(floats, size),
            Self::Affine(size) => {
                for (col, column) in floats.chunks_mut(size).enumerate() {
                    column[size - 1] = N::constant(f64::from(col == size - 1));
                }
            }
        }
    }
}

fn normalise<N: Number>(vector: &mut [N]) {
    // Starting from the largest entry keeps `hypot` away from its kink.
    let size = |index: &usize| vector[*index].value().abs();
    let Some(largest) = (0..vector.len()).max_by(|a, b| size(a).total_cmp(&size(b))) else {
        return;
    };
    let others = (0..vector.len()).filter(|&index| index != largest);
    let start = hypot(vector[largest], N::constant(0.0));
    let length = others.fold(start, |length, index| hypot(length, vector[index]));
    vector.iter_mut().for_each(|entry| *entry = *entry / length);
}

/// Takes from `vector` its parts along `basis`, whose columns are orthonormal.
fn reject<N: Number>(vector: &mut [N], basis: &[N]) {
    for axis in basis.chunks(vector.len()) {
        let terms = axis.iter().zip(&*vector);
        let along = terms.fold(N::ZERO, |sum, (&a, &b)| sum + a * b);
        for (entry, &axis) in vector.iter_mut().zip(axis) {
            *entry = *entry - along * axis;
        }
    }
}

/// Gram-Schmidt. The last column follows from the others, so its own floats are not read.
fn orthonormalise<N: Number>(matrix: &mut [N], size: usize) {
    for col in 0..size {
        let (basis, rest) = matrix.split_at_mut(col * size);
        let column = &mut rest[..size];
        if col == size - 1 {
            let covered = |row: &usize| -> f64 {
                let entries = basis.iter().skip(*row).step_by(size);
                entries.map(|entry| entry.value().powi(2)).sum()
            };
            let freest = (0..size).min_by(|a, b| covered(a).total_cmp(&covered(b)));
            for (row, entry) in column.iter_mut().enumerate() {
                *entry = N::constant(f64::from(Some(row) == freest));
            }
        }
        // The first pass leaves its own rounding along the basis.
        reject(column, basis);
        reject(column, basis);
        normalise(column);
    }
    if is_mirror(matrix.iter().map(|entry| entry.value()).collect(), size) {
        let last = matrix.iter_mut().rev().take(size);
        last.for_each(|entry| *entry = -*entry);
    }
}

/// Whether the determinant is negative, by elimination on the columns.
fn is_mirror(mut matrix: Vec<f64>, size: usize) -> bool {
    let mut is_mirror = false;
    for step in 0..size {
        let weight = |col: &usize| matrix[step + col * size].abs();
        let best = (step..size).max_by(|a, b| weight(a).total_cmp(&weight(b)));
        let best = best.unwrap_or(step);
        (0..size).for_each(|row| matrix.swap(row + step * size, row + best * size));
        let pivot = matrix[step + step * size];
        is_mirror ^= (best != step) ^ (pivot < 0.0);
        for col in step + 1..size {
            let factor = matrix[step + col * size] / pivot;
            (0..size)
                .for_each(|row| matrix[row + col * size] -= factor * matrix[row + step * size]);
        }
    }
    is_mirror
}

/// The constraints among the floats of a value.
#[derive(Default)]
pub(crate) struct Constraints {
    pub runs: Vec<(Range<usize>, Constraint)>,
    pub float_count: usize,
}

impl Constraints {
    pub fn of<T: Flatten + ?Sized>(value: &T) -> Self {
        let mut constraints = Self::default();
        value.__read(&mut constraints);
        constraints
    }

    /// A valid copy of `floats`. Runs that are valid to rounding keep their bits.
    pub fn projected(&self, floats: &[f64]) -> Vec<f64> {
        let mut valid = floats.to_vec();
        for (run, constraint) in &self.runs {
            let (old, new) = (&floats[run.clone()], &mut valid[run.clone()]);
            constraint.project(new);
            let is_kept = |(old, new): (&f64, &f64)| (old - new).abs() <= 4.0 * f64::EPSILON;
            if old.iter().zip(&*new).all(is_kept) {
                new.copy_from_slice(old);
            }
        }
        valid
    }
}

impl Reader for Constraints {
    #[inline]
    fn floats(&mut self, floats: &[f64]) {
        self.float_count += floats.len();
    }

    fn constraint(&mut self, constraint: Constraint) {
        let run = self.float_count..self.float_count + constraint.float_count();
        self.runs.push((run, constraint));
    }
}
