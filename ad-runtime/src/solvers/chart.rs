//! Coordinates for valid values: one for each way in which they can move.
//!
//! Levenberg-Marquardt needs these. A coordinate that changes nothing, such as the length of a
//! quaternion, would leave its linear systems singular up to rounding.

use std::ops::Range;

use crate::number::{Dual, Number};
use crate::rules::float::on_numbers::{cos, sin, sqrt};
use crate::tangent::{Constraint, Constraints};
use crate::{Flatten, Jacobian};

/// A free float is its own coordinate. Those of a constrained run are zero at the origin.
pub(super) struct Chart {
    origin: Vec<f64>,
    pieces: Vec<Piece>,
}

struct Piece {
    floats: Range<usize>,
    coordinates: Range<usize>,
    constraint: Option<Constraint>,
}

impl Chart {
    pub fn around<T: Flatten + ?Sized>(value: &T) -> Self {
        let constraints = Constraints::of(value);
        let mut chart = Self {
            origin: constraints.projected(&value.to_floats()),
            pieces: Vec::new(),
        };
        for (run, constraint) in constraints.runs {
            chart.extend_to(run.start, None);
            chart.extend_to(run.end, Some(constraint));
        }
        chart.extend_to(constraints.float_count, None);
        chart
    }

    fn extend_to(&mut self, end: usize, constraint: Option<Constraint>) {
        let floats = self.pieces.last().map_or(0, |last| last.floats.end)..end;
        let freedoms = match constraint {
            None => floats.len(),
            Some(Constraint::Unit(len)) => len.saturating_sub(1),
            Some(Constraint::Rotation(size)) => size * size.saturating_sub(1) / 2,
            Some(Constraint::Affine(size)) => size * (size - 1),
        };
        self.pieces.push(Piece {
            floats,
            coordinates: self.dimension()..self.dimension() + freedoms,
            constraint,
        });
    }

    pub fn dimension(&self) -> usize {
        self.pieces.last().map_or(0, |last| last.coordinates.end)
    }

    /// The coordinates of the value that the chart is around.
    pub fn start(&self) -> Vec<f64> {
        let of_piece = |piece: &Piece| match piece.constraint {
            None => self.origin[piece.floats.clone()].to_vec(),
            Some(_) => vec![0.0; piece.coordinates.len()],
        };
        self.pieces.iter().flat_map(of_piece).collect()
    }

    pub fn floats(&self, coordinates: &[f64]) -> Vec<f64> {
        let of_piece = |piece: &Piece| self.moved(piece, &coordinates[piece.coordinates.clone()]);
        self.pieces.iter().flat_map(of_piece).collect()
    }

    /// The columns of a Jacobian by the coordinates `at`, from the one by the floats.
    pub fn pull(&self, at: &[f64], by_floats: &Jacobian) -> Vec<f64> {
        let rows = 0..by_floats.nrows();
        let mut columns = Vec::with_capacity(rows.len() * self.dimension());
        for piece in &self.pieces {
            for (moving, float) in piece.coordinates.clone().zip(piece.floats.clone()) {
                if piece.constraint.is_none() {
                    columns.extend(rows.clone().map(|row| by_floats[(row, float)]));
                    continue;
                }
                let dual = |index| Dual::new(at[index], f64::from(index == moving));
                let duals: Vec<_> = piece.coordinates.clone().map(dual).collect();
                let moved = self.moved(piece, &duals);
                columns.extend(rows.clone().map(|row| {
                    let terms = piece.floats.clone().zip(&moved);
                    let term =
                        |(float, by): (_, &Dual<f64>)| by.slope.select(by_floats[(row, float)]);
                    terms.map(term).sum::<f64>()
                }));
            }
        }
        columns
    }

    fn moved<N: Number>(&self, piece: &Piece, by: &[N]) -> Vec<N> {
        let origin = &self.origin[piece.floats.clone()];
        let constants = || origin.iter().copied().map(N::constant).collect::<Vec<_>>();
        match piece.constraint {
            None => by.to_vec(),
            Some(Constraint::Unit(_)) => along_great_circle(origin, by),
            Some(Constraint::Rotation(size)) => product(&constants(), &rotation(by, size), size),
            Some(Constraint::Affine(size)) => {
                let mut matrix = constants();
                let upper = matrix
                    .chunks_mut(size)
                    .flat_map(|column| &mut column[..size - 1]);
                upper.zip(by).for_each(|(entry, &by)| *entry = *entry + by);
                matrix
            }
        }
    }
}

/// `(by sin t / t, cos t)` for `t = |by|`, reflected so that the last axis goes to `origin`.
fn along_great_circle<N: Number>(origin: &[f64], by: &[N]) -> Vec<N> {
    let Some(&last) = origin.last() else {
        return Vec::new();
    };
    let (c, side) = (N::constant, last.signum());
    let square = by.iter().fold(N::ZERO, |sum, &x| sum + x * x);
    let (ratio, cosine) = match square.value() {
        ..1e-8 => (c(1.0) - square / c(6.0), c(1.0) - square / c(2.0)),
        _ => (sin(sqrt(square)) / sqrt(square), cos(sqrt(square))),
    };
    let point = by.iter().map(|&x| x * ratio).chain([cosine * c(-side)]);
    let normal = origin[..by.len()].iter().copied().chain([last + side]);
    let pairs = point.zip(normal.map(c));
    let height = pairs.clone().fold(N::ZERO, |sum, (x, n)| sum + x * n);
    let reflect = |(x, n)| x - n * height / c(1.0 + last.abs());
    pairs.map(reflect).collect()
}

fn product<N: Number>(a: &[N], b: &[N], size: usize) -> Vec<N> {
    let entry = |index: usize| {
        let (row, col) = (index % size, index / size);
        (0..size).fold(N::ZERO, |sum, k| {
            sum + a[row + k * size] * b[k + col * size]
        })
    };
    (0..size * size).map(entry).collect()
}

/// The exponential of the skew matrix with these entries above its diagonal, by scaling and
/// squaring.
fn rotation<N: Number>(angles: &[N], size: usize) -> Vec<N> {
    let bound: f64 = angles.iter().map(|angle| angle.value().abs()).sum();
    let halvings = (bound.log2() + 2.0).ceil().clamp(0.0, 64.0) as i32;
    let mut skew = vec![N::ZERO; size * size];
    let pairs = (0..size).flat_map(|col| (0..col).map(move |row| (row, col)));
    for ((row, col), &angle) in pairs.zip(angles) {
        let angle = angle * N::constant(0.5_f64.powi(halvings));
        (skew[row + col * size], skew[col + row * size]) = (angle, -angle);
    }
    let identity = |index: usize| N::constant(f64::from(index.is_multiple_of(size + 1)));
    let mut power: Vec<N> = (0..size * size).map(identity).collect();
    for degree in (1..=12).rev() {
        power = product(&skew, &power, size);
        for (index, entry) in power.iter_mut().enumerate() {
            *entry = identity(index) + *entry / N::constant(f64::from(degree));
        }
    }
    (0..halvings).fold(power, |power, _| product(&power, &power, size))
}
