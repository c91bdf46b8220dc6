//! Eigenvalues or singular values that are close, but not [equal](super::ties).
//!
//! Vectors turn by a change over the gap between their values. In a smooth loss that cancels, and
//! leaves the rounding of the cotangents over the gap, or at second order over its square. The
//! reverse pass estimates that error. It takes the term from the ties where they have it, and
//! panics rather than return a derivative with less than a third of its digits.

use super::{Groups, Planes, PlanesMut, scratch};
use crate::kernels::{Strided, View};
use crate::number::Number;
use crate::workspace::Workspace;

/// A decomposition in the reverse pass. Each set of vectors is held as columns.
#[derive(Clone, Copy)]
pub(super) struct Seeded<'a, N> {
    pub values: Planes<'a, N>,
    /// The cotangents of the values, and then of their ties if they have slots.
    pub value_seeds: Planes<'a, N>,
    pub vectors: &'a [Planes<'a, N>],
    pub vector_seeds: &'a [Planes<'a, N>],
}

/// The largest absolute value in one word of a matrix.
pub(super) fn largest<N: Number>(matrix: Planes<N>, word: usize) -> f64 {
    let mut most = 0.0;
    if let Some(plane) = (word < N::WORDS).then(|| matrix.plane(word)).flatten() {
        plane
            .layout()
            .for_each(|row, col| most = plane.get(row, col).abs().max(most));
    }
    most
}

/// The same for each column, over all `sides`.
fn largest_by_column<'w, N: Number>(
    ws: &'w Workspace,
    sides: &[Planes<N>],
    word: usize,
) -> impl Fn((usize, usize)) -> f64 + use<'w, N> {
    let sizes = scratch(ws, (sides[0].cols(), 1), 1);
    for col in 0..sizes.rows() {
        let each = sides.iter().map(|side| largest(side.column(col), word));
        sizes.set(col, 0, each.fold(0.0, f64::max));
    }
    let sizes: View = sizes.view();
    move |(i, j)| sizes.get(i, 0).max(sizes.get(j, 0))
}

/// How far rounding may have moved a derivative.
#[must_use]
#[derive(Default)]
pub(super) struct Doubt {
    error: f64,
    /// The speed of the matrix along a second derivative's direction, over its size.
    rate: f64,
    /// The share of the derivative that the error may be.
    allowed: f64,
}

impl Doubt {
    /// Panics unless the matrix's `cotangent` stands well clear of the error.
    pub fn vouch_for<N: Number>(self, cotangent: Planes<N>) {
        if self.error == 0.0 {
            return;
        }
        let size = largest(cotangent, N::WORDS - 1) + self.rate * largest(cotangent, 0);
        let is_swamped = self.error > self.allowed * size;
        assert!(
            !is_swamped || N::WORDS > 1,
            "cannot differentiate a matrix that is rebuilt from nearly equal eigenvalues or \
             singular values in this way, since rounding would swamp the gradient; change them \
             with `map` or `apply`, and rebuild it with `from_diagonal` or `recompose`"
        );
        assert!(
            !is_swamped,
            "cannot take a second derivative through the vectors of nearly equal eigenvalues or \
             singular values, since rounding would swamp it"
        );
    }
}

impl Groups {
    /// Each pair of values that are close, with its gap.
    fn close_pairs(
        self,
        ws: &Workspace,
        values: View,
    ) -> impl Iterator<Item = ((usize, usize), f64)> {
        let pairs = (0..values.rows()).flat_map(|i| (0..i).map(move |j| (i, j)));
        pairs
            .map(move |(i, j)| ((i, j), (values.get(i, 0) - values.get(j, 0)).abs()))
            .filter(move |&((i, j), gap)| gap < self.close && !self.are_equal(ws, i, j))
    }

    pub fn has_close_pair(self, ws: &Workspace, values: View) -> bool {
        self.close_pairs(ws, values).next().is_some()
    }

    /// Mends what it can of `inner`, the matrix's cotangent in the basis of its vectors.
    pub(super) fn steady<N: Number>(
        self,
        ws: &Workspace,
        inner: PlanesMut<N>,
        seeded: Seeded<N>,
    ) -> Doubt {
        if !self.has_close_pair(ws, seeded.values.value()) {
            return Doubt::default();
        }
        let (error, speed) = match N::WORDS {
            1 => (self.take_from_ties(ws, inner, seeded), 0.0),
            _ => self.second_order_error(ws, seeded),
        };
        Doubt {
            error,
            rate: speed / largest(seeded.values.column(0), 0),
            allowed: self.epsilon.cbrt(),
        }
    }

    /// A matrix rebuilt from `f` of the values has `(f(a) - f(b)) / (a - b)` as a factor of each
    /// term, and the ties have the mean of the slopes of `f`, which nothing cancels in. Where the
    /// first has lost half its digits, and the two agree to rounding, this takes the second. It
    /// returns the largest error that is left.
    fn take_from_ties<N: Number>(
        self,
        ws: &Workspace,
        inner: PlanesMut<N>,
        seeded: Seeded<N>,
    ) -> f64 {
        let seeds = seeded.value_seeds;
        if seeds.cols() == 1 {
            return 0.0;
        }
        let (size, noise) = (
            largest_by_column(ws, seeded.vector_seeds, 0),
            self.noise(seeds),
        );
        let tie = |i, j: usize| seeds.get(i, j + 1).value();
        let past_ties = |i| seeds.get(i, 0).value() - tie(i, i);
        let mut worst = 0.0;
        for ((i, j), gap) in self.close_pairs(ws, seeded.values.value()) {
            let error = self.epsilon * size((i, j)) / gap;
            let by_vectors = (inner.get(i, j) + inner.get(j, i)).value() / 2.0;
            let excess = by_vectors - (tie(i, j) + tie(j, i)) / 2.0;
            let is_rough = error > self.epsilon.sqrt() * by_vectors.abs();
            let is_followed = (past_ties(i) - past_ties(j)).abs() <= noise;
            if is_rough && is_followed && excess.abs() <= 32.0 * error {
                inner.add(i, j, N::constant(-excess));
                inner.add(j, i, N::constant(-excess));
            } else {
                worst = error.max(worst);
            }
        }
        worst
    }

    /// The rounding in the slope of `vector seeds / gap` and of `value seeds * vectors`, and about
    /// how fast the matrix moves.
    fn second_order_error<N: Number>(self, ws: &Workspace, seeded: Seeded<N>) -> (f64, f64) {
        let [seed, seed_slope] =
            [0, 1].map(|word| largest_by_column(ws, seeded.vector_seeds, word));
        let turning = largest_by_column(ws, seeded.vectors, 1);
        let (mut worst, mut speed) = (0.0, largest(seeded.values, 1));
        for (pair @ (i, j), gap) in self.close_pairs(ws, seeded.values.value()) {
            let parting = (seeded.values.get(i, 0) - seeded.values.get(j, 0)).word(1);
            let [a, b] = [i, j].map(|index| seeded.value_seeds.get(index, 0).value());
            let by_values = if a == b { 0.0 } else { a.abs() * turning(pair) };
            let by_vectors = seed(pair) * (turning(pair) + parting.abs() / gap) + seed_slope(pair);
            worst = (self.epsilon * (by_values + by_vectors / gap)).max(worst);
            speed = speed.max(turning(pair) * gap);
        }
        (worst, speed)
    }
}
