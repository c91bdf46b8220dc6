//! Eigenvalues or singular values that are equal.
//!
//! Their vectors may turn freely in the space that they share, and the part of a change that would
//! turn them is missing from the derivatives of values and vectors alike. To first order the matrix is
//! `u * (diagonal(values) + ties) * transpose(v)`, where `ties` is zero and has that part as its slope.
//!
//! A forward pass picks the vectors for which `ties` has no slope. A reverse pass cannot. It gives
//! `ties` slots, which follow the values through `map` and into a diagonal matrix, and picks vectors
//! in general position. A loss then needs more than those slots only if what else reaches equal
//! values is uneven, and that is refused. The diagonal of `ties` counts what came through the slots.

use super::{Grid, Keeping, Place, Planes, PlanesMut, Saved, Sink, Values};
use crate::kernels::{self, Strided};
use crate::number::{Mode, Number};
use crate::workspace::Workspace;

/// Which values count as equal, and which as zero.
#[derive(Clone, Copy)]
pub struct Groups {
    /// For each value, the first index of its group, or [`ZERO`]. `None` if all are apart and not zero.
    labels: Option<Saved<f64>>,
    epsilon: f64,
}

const ZERO: f64 = -1.0;

impl Groups {
    /// For `values` and their `vectors`, computed in floats with this `epsilon`.
    pub fn new(ws: &Workspace, values: Values, vectors: &[Values], epsilon: f64) -> Self {
        let (size, value) = (values.rows(), |index| values.get(index, 0));
        let is_on_axes = |side: &Values| {
            (0..side.cols()).all(|col| {
                (0..side.rows()).all(|row| [0.0, 1.0].contains(&side.get(row, col).abs()))
            })
        };
        // The values of a diagonal matrix are exact, however small beside the others.
        let floor = match vectors.iter().all(is_on_axes) {
            true => 0.0,
            false => (0..size).fold(0.0, |largest, index| value(index).abs().max(largest)),
        };
        // A gap divides the rounding errors of a gradient, so one that would leave few digits is closed.
        let narrow = epsilon.sqrt() * epsilon.sqrt().sqrt();
        let is_close = |a: f64, b: f64| {
            (a - b).abs() <= (32.0 * epsilon * floor).max(narrow * a.abs().max(b.abs()))
        };
        let stands_apart =
            |i| !is_close(value(i), 0.0) && (0..i).all(|j| !is_close(value(i), value(j)));
        if (0..size).all(stands_apart) {
            return Self {
                labels: None,
                epsilon,
            };
        }
        let labels = PlanesMut::<f64>::zeros(ws, (size, 1));
        labels.set_each(|index, _| {
            if is_close(value(index), 0.0) {
                ZERO
            } else {
                index as f64
            }
        });
        for (i, j) in (0..size).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let (a, b) = (labels.get(i, 0), labels.get(j, 0));
            if a != b && is_close(value(i), value(j)) {
                labels.set_each(|index, _| match labels.get(index, 0) {
                    label if label == a || label == b => a.min(b),
                    label => label,
                });
            }
        }
        Self {
            labels: Some(labels.saved()),
            epsilon,
        }
    }

    fn label(self, ws: &Workspace, index: usize) -> f64 {
        self.labels
            .map_or(index as f64, |labels| labels.read(ws).get(index, 0))
    }

    pub fn are_equal(self, ws: &Workspace, i: usize, j: usize) -> bool {
        self.label(ws, i) == self.label(ws, j)
    }

    pub fn is_zero(self, ws: &Workspace, index: usize) -> bool {
        self.label(ws, index) == ZERO
    }

    /// The indices of each group that has several values or is zero.
    pub fn each(self, ws: &Workspace) -> impl Iterator<Item = impl Iterator<Item = usize> + Clone> {
        let size = self.labels.map_or(0, |labels| labels.read(ws).rows());
        (0..size).filter_map(move |first| {
            let members = (0..size).filter(move |&index| self.are_equal(ws, first, index));
            let is_special = self.is_zero(ws, first) || members.clone().count() > 1;
            (members.clone().next() == Some(first) && is_special).then_some(members)
        })
    }

    /// The second derivative at a tie depends on how the loss is curved, which no rule can see.
    pub(super) fn refuse_second_order(self, ws: &Workspace, matters: impl Fn(usize) -> bool) {
        assert!(
            !self
                .each(ws)
                .any(|mut members| members.clone().count() > 1 && members.any(&matters)),
            "cannot take a second derivative through equal eigenvalues or singular values"
        );
    }

    /// Whether `seeds`, which has the cotangents of the values and then of their ties, tells these apart.
    fn is_uneven<N: Number>(self, seeds: Planes<N>, mut parts: impl Iterator<Item = f64>) -> bool {
        let size = |index| {
            seeds
                .get(index, 0)
                .value()
                .abs()
                .max(seeds.get(index, index + 1).value().abs())
        };
        let noise = self.epsilon.sqrt() * (0..seeds.rows()).map(size).fold(0.0, f64::max);
        let first = parts.next().unwrap_or_default();
        parts.any(|part| (part - first).abs() > noise)
    }

    /// Adds the cotangent of the ties to `inner`, or panics if the gradient needs more. `vectors` are
    /// the cotangents of the vectors. `is_kink` says if so many zeros have vectors that can turn apart.
    pub(super) fn pull<N: Number>(
        self,
        ws: &Workspace,
        inner: PlanesMut<N>,
        (seeds, vectors): (Planes<N>, &[Planes<N>]),
        is_kink: impl Fn(usize) -> bool,
    ) {
        if seeds.cols() == 1 {
            return;
        }
        let (value, tie) = (
            |i| seeds.get(i, 0).value(),
            |i, j: usize| seeds.get(i, j + 1),
        );
        for members in self.each(ws) {
            let is_used = members
                .clone()
                .any(|col| vectors.iter().any(|side| is_touched(side.column(col))));
            if members.clone().any(|index| self.is_zero(ws, index))
                && is_kink(members.clone().count())
            {
                assert!(
                    !is_used || !self.is_uneven(seeds, members.map(value).chain([0.0])),
                    "cannot differentiate a matrix that is rebuilt from zero singular values and their vectors; \
                     replace those values by constants, or use `jvp`"
                );
                continue;
            }
            assert!(
                !is_used
                    || !self
                        .is_uneven(seeds, members.clone().map(|i| value(i) - tie(i, i).value())),
                "cannot differentiate a matrix that is rebuilt from equal eigenvalues or singular values in this way; \
                 change them with `map` or `apply`, and rebuild it with `from_diagonal` or `recompose`, or use `jvp`"
            );
            // Where the diagonal is even, the loss does not turn with the vectors, and never sees the ties.
            if is_used && self.is_uneven(seeds, members.clone().map(|i| tie(i, i).value())) {
                for i in members.clone() {
                    for j in members.clone().filter(|&j| j != i) {
                        inner.add(i, j, (tie(i, j) + tie(j, i)) * N::constant(0.5));
                    }
                }
            }
        }
    }
}

impl<M: Mode> Place<M> {
    /// Lets the reverse pass tell if these new slots are used at all: a vector times a value of zero
    /// has a cotangent of zero, but adding even that to `-0.0` changes its sign.
    pub fn watch(self, ws: &Workspace) {
        if let Some(adjoints) = self.adjoints(ws).and_then(|adjoints| adjoints.plane(0)) {
            kernels::fill(adjoints, -0.0);
        }
    }
}

fn is_touched<N: Number>(column: Planes<N>) -> bool {
    (0..column.rows()).any(|row| column.get(row, 0).value().to_bits() != (-0.0_f64).to_bits())
}

/// One function applied to each entry of a matrix, which carries ties along if it has any.
#[derive(Clone, Copy)]
pub struct Mapping<M> {
    /// Where the function finds each argument, and where it leaves the result. They may be the same.
    pub source: Place<M>,
    pub result: Place<M>,
    /// The results with their ties, and room for a copy of the results' cotangents.
    tied: Option<[Place<M>; 2]>,
}

impl<M: Mode> Mapping<M> {
    #[inline]
    pub fn begin(ws: &Workspace, grid: Grid<M>, shape: (usize, usize)) -> Self {
        let source = grid.place(shape);
        match grid.ties() {
            Some(ties) => Self::with_ties(ws, source, ties),
            None => Self {
                source,
                result: Place::fresh(ws, shape),
                tied: None,
            },
        }
    }

    /// Each row of ties is multiplied by the function's slope: what it gave back, over what it was given.
    #[cold]
    fn with_ties(ws: &Workspace, source: Place<M>, ties: Place<M>) -> Self {
        let size = ties.rows();
        let (block, given) = (
            Place::fresh(ws, (size, size + 1)),
            Place::<M>::fresh(ws, (size, 1)),
        );
        Sink::new(ws, block.column(0)).add(1.0, source);
        ws.defer(move |ws| {
            for row in 0..size {
                let (back, given) = (block.at(row, 0).withdraw(ws), given.at(row, 0).withdraw(ws));
                block.at(row, 0).deposit(back, ws);
                for col in (0..size).filter(|_| !given.is_zero()) {
                    ties.at(row, col)
                        .deposit(block.at(row, col + 1).withdraw(ws).select(back / given), ws);
                }
            }
        });
        Self {
            source: block.column(0),
            result: block.column(0),
            tied: Some([block, given]),
        }
    }

    /// The shadow of the results.
    #[inline]
    pub fn end(self, ws: &Workspace, keeping: Keeping) -> Grid<M> {
        let Some([block, given]) = self.tied else {
            return Grid::new(self.result, keeping);
        };
        Sink::new(ws, self.result).add(1.0, given);
        Grid::of_spectrum(block, keeping)
    }
}
