//! The derivatives of the triangular and orthogonal factorisations.

use super::{Factorisation, Inverse, Planes, PlanesMut, Saved, scratch};
use crate::kernels::{self, Band, Pivots, Strided, View, ViewMut};
use crate::number::Number;
use crate::workspace::Workspace;

/// `x = x * inverse(a)`, for a triangle `a`.
fn divide_on_the_right<N: Number>(ws: &Workspace, x: PlanesMut<N>, a: Planes<N>, pivots: Pivots) {
    x.transposed().solve_triangular(ws, a.transposed(), pivots);
}

fn halve_diagonal<N: Number>(x: PlanesMut<N>) {
    let diagonal = x.diagonal();
    diagonal.set_each(|row, col| diagonal.get(row, col) * N::constant(0.5));
}

/// The inverse of a lower triangle, in panels that skip the zeros above them.
fn inverse_of_lower<'w>(ws: &'w Workspace, l: View) -> View<'w> {
    const PANEL: usize = 48;
    let (size, inverse) = (l.rows(), scratch(ws, l.shape(), 1));
    kernels::fill(inverse.diagonal(), 1.0);
    for first in (0..size).step_by(PANEL) {
        let (corner, rest) = ((first, first), size - first);
        let l = l.within(Band::LOWER).block(corner, (rest, rest));
        kernels::solve_triangular(
            l,
            Pivots::Stored,
            inverse.block(corner, (rest, PANEL.min(rest))),
        );
    }
    inverse.view().within(Band::LOWER)
}

/// `a = l * transpose(l)`.
#[derive(Clone, Copy)]
pub struct CholeskyRule;

impl Factorisation<1> for CholeskyRule {
    const IS_SYMMETRIC: bool = true;

    fn push<'w, N: Number>(
        self,
        ws: &'w Workspace,
        [l]: [Planes<N>; 1],
        slope: Planes<N>,
    ) -> [PlanesMut<'w, N>; 1] {
        let (l, inner) = (l.within(Band::LOWER), slope.to_scratch(ws));
        inner.solve_triangular(ws, l, Pivots::Stored);
        divide_on_the_right(ws, inner, l.transposed(), Pivots::Stored);
        halve_diagonal(inner);
        [l.times(ws, inner.read().within(Band::LOWER))]
    }

    fn pull<'w, N: Number>(
        self,
        ws: &'w Workspace,
        [l]: [Planes<N>; 1],
        [seed]: [Planes<N>; 1],
    ) -> PlanesMut<'w, N> {
        let (l, inner) = (l.within(Band::LOWER), PlanesMut::zeros(ws, l.shape()));
        inner
            .within(Band::LOWER)
            .add_product(ws, 1.0, l.transposed(), seed.within(Band::LOWER));
        halve_diagonal(inner);
        if N::WORDS == 1 {
            // Products of triangles do a third less work than two full solves, and do it faster.
            let (inverse, half) = (
                Planes::constant(inverse_of_lower(ws, l.value())),
                PlanesMut::zeros(ws, l.shape()),
            );
            half.add_product(ws, 1.0, inner.read().within(Band::LOWER), inverse);
            return inverse
                .transposed()
                .times(ws, half.read().within(Band::LOWER));
        }
        inner.solve_triangular(ws, l.transposed(), Pivots::Stored);
        divide_on_the_right(ws, inner, l, Pivots::Stored);
        inner
    }
}

/// The factor is the lower triangle.
impl Inverse for CholeskyRule {
    fn solve(self, _: &Workspace, factors: View, x: ViewMut) {
        let l = factors.within(Band::LOWER);
        kernels::solve_triangular(l, Pivots::Stored, x);
        kernels::solve_triangular(l.transposed(), Pivots::Stored, x);
    }

    fn solve_transposed(self, ws: &Workspace, factors: View, x: ViewMut) {
        self.solve(ws, factors, x);
    }

    /// The inverse of `l` is a triangle and the result is symmetric, which saves two thirds of the work.
    fn invert_transposed(self, ws: &Workspace, factors: View, identity: ViewMut) {
        let half = inverse_of_lower(ws, factors);
        kernels::fill(identity.diagonal(), 0.0);
        kernels::add_product(identity.within(Band::LOWER), 1.0, half.transposed(), half);
        kernels::assign(
            identity.within(Band::above(1)),
            identity.view().transposed(),
        );
    }
}

/// A permutation of rows: row `i` is the old row `self[i]`.
#[derive(Clone, Copy)]
pub struct Order(Saved<f64>);

impl Order {
    pub fn new(ws: &Workspace, sources: &[usize]) -> Self {
        let order = PlanesMut::zeros(ws, (sources.len(), 1));
        order.set_each(|row, _| sources[row] as f64);
        Self(order.saved())
    }

    fn source(self, ws: &Workspace, row: usize) -> usize {
        self.0.read(ws).get(row, 0) as usize
    }

    fn reorder(self, ws: &Workspace, x: ViewMut, copy: impl Fn(View, usize, usize, usize)) {
        let old = scratch(ws, x.shape(), 1);
        kernels::assign(old, x.view());
        x.layout()
            .for_each(|row, col| copy(old.view(), row, self.source(ws, row), col));
    }

    fn permute(self, ws: &Workspace, x: ViewMut) {
        self.reorder(ws, x, |old, row, source, col| {
            x.set(row, col, old.get(source, col))
        });
    }

    fn unpermute(self, ws: &Workspace, x: ViewMut) {
        self.reorder(ws, x, |old, row, source, col| {
            x.set(source, col, old.get(row, col))
        });
    }
}

/// The inverse of a matrix whose columns were reordered before it was factored.
#[derive(Clone, Copy)]
pub struct Pivoted<I>(pub I, pub Order);

impl<I: Inverse> Inverse for Pivoted<I> {
    fn solve(self, ws: &Workspace, factors: View, x: ViewMut) {
        self.0.solve(ws, factors, x);
        self.1.unpermute(ws, x);
    }

    fn solve_transposed(self, ws: &Workspace, factors: View, x: ViewMut) {
        self.1.permute(ws, x);
        self.0.solve_transposed(ws, factors, x);
    }
}

/// `l * u` is `a` with its rows reordered. Both factors are held in one matrix, without the ones on
/// the diagonal of `l`.
#[derive(Clone, Copy)]
pub struct LuRule(pub Order);

impl Inverse for LuRule {
    fn solve(self, ws: &Workspace, factors: View, x: ViewMut) {
        self.0.permute(ws, x);
        kernels::solve_triangular(factors.within(Band::LOWER), Pivots::Unit, x);
        kernels::solve_triangular(factors.within(Band::UPPER), Pivots::Stored, x);
    }

    fn solve_transposed(self, ws: &Workspace, factors: View, x: ViewMut) {
        kernels::solve_triangular(factors.within(Band::UPPER).transposed(), Pivots::Stored, x);
        kernels::solve_triangular(factors.within(Band::LOWER).transposed(), Pivots::Unit, x);
        self.0.unpermute(ws, x);
    }
}

impl Factorisation<1> for LuRule {
    fn push<'w, N: Number>(
        self,
        ws: &'w Workspace,
        [lu]: [Planes<N>; 1],
        slope: Planes<N>,
    ) -> [PlanesMut<'w, N>; 1] {
        let (l, u, inner) = (
            lu.within(Band::below(1)),
            lu.within(Band::UPPER),
            slope.to_scratch(ws),
        );
        (0..N::WORDS)
            .filter_map(|word| inner.plane(word))
            .for_each(|plane| self.0.permute(ws, plane));
        inner.solve_triangular(ws, l, Pivots::Unit);
        divide_on_the_right(ws, inner, u, Pivots::Stored);
        let below = inner.read().within(Band::below(1));
        let change = below.to_scratch(ws);
        change.add_product(ws, 1.0, l, below);
        change.add_product(ws, 1.0, inner.read().within(Band::UPPER), u);
        [change]
    }

    fn pull<'w, N: Number>(
        self,
        ws: &'w Workspace,
        [lu]: [Planes<N>; 1],
        [seed]: [Planes<N>; 1],
    ) -> PlanesMut<'w, N> {
        let (l, u, below) = (
            lu.within(Band::below(1)),
            lu.within(Band::UPPER),
            seed.within(Band::below(1)),
        );
        let inner = below.to_scratch(ws);
        inner
            .within(Band::below(1))
            .add_product(ws, 1.0, l.transposed(), below);
        inner
            .within(Band::UPPER)
            .add_product(ws, 1.0, seed.within(Band::UPPER), u.transposed());
        inner.solve_triangular(ws, l.transposed(), Pivots::Unit);
        divide_on_the_right(ws, inner, u.transposed(), Pivots::Stored);
        (0..N::WORDS)
            .filter_map(|word| inner.plane(word))
            .for_each(|plane| self.0.unpermute(ws, plane));
        inner
    }
}

/// `a = q * r`, where `a` has full rank and no more columns than rows.
#[derive(Clone, Copy)]
pub struct QrRule;

impl Factorisation<2> for QrRule {
    fn push<'w, N: Number>(
        self,
        ws: &'w Workspace,
        [q, r]: [Planes<N>; 2],
        slope: Planes<N>,
    ) -> [PlanesMut<'w, N>; 2] {
        let (r, q_change) = (r.within(Band::UPPER), slope.to_scratch(ws));
        divide_on_the_right(ws, q_change, r, Pivots::Stored);
        let inner = q.transposed().times(ws, q_change.read()).read();
        let upper = inner.within(Band::UPPER).to_scratch(ws);
        upper.add_scaled(1.0, inner.within(Band::below(1)).transposed());
        q_change.add_product(ws, -1.0, q, upper.read());
        [q_change, upper.read().times(ws, r)]
    }

    fn pull<'w, N: Number>(
        self,
        ws: &'w Workspace,
        [q, r]: [Planes<N>; 2],
        seeds: [Planes<N>; 2],
    ) -> PlanesMut<'w, N> {
        let (r, [q_seed, r_seed]) = (r.within(Band::UPPER), seeds);
        let inner = PlanesMut::zeros(ws, r.shape());
        inner
            .within(Band::LOWER)
            .add_product(ws, 1.0, r, r_seed.within(Band::UPPER).transposed());
        inner
            .within(Band::LOWER)
            .add_product(ws, -1.0, q_seed.transposed(), q);
        inner
            .within(Band::above(1))
            .add_scaled(1.0, inner.read().transposed());
        let pulled = q_seed.to_scratch(ws);
        pulled.add_product(ws, 1.0, q, inner.read());
        divide_on_the_right(ws, pulled, r.transposed(), Pivots::Stored);
        pulled
    }
}

/// For a square matrix, whose factors are held side by side.
impl Inverse for QrRule {
    fn solve(self, ws: &Workspace, factors: View, x: ViewMut) {
        let (q, r) = side_by_side(factors);
        super::Explicit.solve_transposed(ws, q, x);
        kernels::solve_triangular(r, Pivots::Stored, x);
    }

    fn solve_transposed(self, ws: &Workspace, factors: View, x: ViewMut) {
        let (q, r) = side_by_side(factors);
        kernels::solve_triangular(r.transposed(), Pivots::Stored, x);
        super::Explicit.solve(ws, q, x);
    }
}

fn side_by_side(factors: View) -> (View, View) {
    let size = factors.rows();
    (
        factors.column_range(0..size),
        factors.column_range(size..2 * size).within(Band::UPPER),
    )
}
