//! The derivatives of eigenvalues and singular values, and of their vectors.
//!
//! Where two values are equal their vectors may turn freely in the plane they span, and have no
//! derivative within it. The part of a change that would turn them goes to a last factor, `ties`,
//! whose value is zero: to first order the matrix is `u * (diagonal(values) + ties) * transpose(v)`.

use super::{Factorisation, Planes, PlanesMut};
use crate::kernels::Strided;
use crate::number::Number;
use crate::workspace::Workspace;

/// Values that are this close count as equal.
#[derive(Clone, Copy)]
pub struct Tolerance(f64);

impl Tolerance {
    /// For values up to `largest`, computed in floats with this `epsilon`.
    pub fn new(largest: f64, epsilon: f64) -> Self {
        Self(32.0 * epsilon * largest)
    }

    fn separates<N: Number>(self, gap: N) -> bool {
        gap.value().abs() > self.0
    }

    /// `part / gap`, or zero at a tie.
    fn over<N: Number>(self, part: N, gap: N) -> N {
        if self.separates(gap) {
            part.select(N::constant(1.0) / gap)
        } else {
            N::constant(0.0)
        }
    }

    /// `part` at a tie, and otherwise zero.
    fn at_tie<N: Number>(self, part: N, gap: N) -> N {
        if self.separates(gap) {
            N::constant(0.0)
        } else {
            part
        }
    }

    /// A loss that reads equal values and also mixes their vectors, as a matrix square root does, has
    /// a term in the slope of its function of the values, which the cotangents do not hold. Our own
    /// rules supply it, as the cotangent of `ties`.
    fn refuse_mixing<N: Number>(self, values: Planes<N>, value_seeds: Planes<N>, turn: Planes<N>) {
        let pairs = || (0..values.rows()).flat_map(|i| (0..values.rows()).map(move |j| (i, j)));
        let size = |(i, j)| turn.get(i, j).value().abs();
        let negligible = 1e-7 * pairs().map(size).fold(0.0, f64::max);
        let is_read = |i| !value_seeds.get(i, 0).is_zero();
        let mixes = |(i, j)| {
            i != j
                && !self.separates(values.get(i, 0) - values.get(j, 0))
                && (is_read(i) || is_read(j))
                && size((i, j)) > negligible
        };
        assert!(
            !pairs().any(mixes),
            "cannot differentiate a matrix that is rebuilt from equal eigenvalues or singular values and their vectors"
        );
    }

    /// The second derivative at a tie depends on how the loss is curved, which no rule can see.
    fn refuse_ties<N: Number>(self, values: Planes<N>, matters: impl Fn(usize) -> bool) {
        let value = |index| values.get(index, 0);
        for index in (0..values.rows()).filter(|&index| matters(index)) {
            assert!(
                (0..values.rows())
                    .all(|other| other == index || self.separates(value(index) - value(other))),
                "cannot take a second derivative through equal eigenvalues or singular values"
            );
        }
    }
}

fn half<N: Number>(number: N) -> N {
    number * N::constant(0.5)
}

fn matrix_of<N: Number>(
    ws: &Workspace,
    size: usize,
    entry: impl FnMut(usize, usize) -> N,
) -> PlanesMut<'_, N> {
    let matrix = PlanesMut::zeros(ws, (size, size));
    matrix.set_each(entry);
    matrix
}

/// The factors are the vectors, the values and the ties.
#[derive(Clone, Copy)]
pub struct EigenRule(pub Tolerance);

impl Factorisation<3> for EigenRule {
    const IS_SYMMETRIC: bool = true;

    fn push<'w, N: Number>(
        self,
        ws: &'w Workspace,
        factors: [Planes<N>; 3],
        slope: Planes<N>,
    ) -> [PlanesMut<'w, N>; 3] {
        let [v, values, _] = factors;
        self.0.refuse_ties(values, |_| N::WORDS > 2);
        let gap = |i, j| values.get(j, 0) - values.get(i, 0);
        let inner = v.transposed().times(ws, slope.times(ws, v).read()).read();
        let turn = matrix_of(ws, v.rows(), |i, j| self.0.over(inner.get(i, j), gap(i, j)));
        let ties = matrix_of(ws, v.rows(), |i, j| {
            self.0.at_tie(inner.get(i, j), gap(i, j))
        });
        ties.diagonal().clear();
        [
            v.times(ws, turn.read()),
            inner.diagonal().to_scratch(ws),
            ties,
        ]
    }

    fn pull<'w, N: Number>(
        self,
        ws: &'w Workspace,
        factors: [Planes<N>; 3],
        seeds: [Planes<N>; 3],
    ) -> PlanesMut<'w, N> {
        let ([v, values, _], [v_seed, value_seeds, tie_seeds]) = (factors, seeds);
        self.0.refuse_ties(values, |i| {
            N::WORDS > 1 && !(v_seed.column(i).is_zero() && value_seeds.row(i).is_zero())
        });
        let gap = |i, j| values.get(j, 0) - values.get(i, 0);
        let turn = v.transposed().times(ws, v_seed);
        if tie_seeds.is_zero() {
            self.0.refuse_mixing(values, value_seeds, turn.read());
        }
        let inner = matrix_of(ws, v.rows(), |i, j| match i == j {
            true => value_seeds.get(i, 0),
            false => {
                self.0
                    .over(half(turn.get(i, j) - turn.get(j, i)), gap(i, j))
                    + self.0.at_tie(tie_seeds.get(i, j), gap(i, j))
            }
        });
        v.times(ws, inner.read().times(ws, v.transposed()).read())
    }
}

/// The factors are `u`, the values, the transpose of `v`, and the ties.
#[derive(Clone, Copy)]
pub struct SvdRule(pub Tolerance);

impl SvdRule {
    /// The part of `x` that `basis` does not span, with each column over its singular value.
    /// `inside` is `transpose(basis) * x`.
    fn outside<'w, N: Number>(
        self,
        ws: &'w Workspace,
        [x, basis, inside, values]: [Planes<N>; 4],
    ) -> PlanesMut<'w, N> {
        let rest = PlanesMut::zeros(ws, x.shape());
        if basis.rows() > basis.cols() {
            rest.add_scaled(1.0, x);
            rest.add_product(ws, -1.0, basis, inside);
            rest.set_each(|row, col| self.0.over(rest.get(row, col), values.get(col, 0)));
        }
        rest
    }

    /// The symmetric and the antisymmetric part of an entry, each with the gap that divides it.
    fn split<N: Number>(x: Planes<N>, values: Planes<N>, i: usize, j: usize) -> [(N, N); 2] {
        let (first, second) = (values.get(i, 0), values.get(j, 0));
        [
            (half(x.get(i, j) + x.get(j, i)), second - first),
            (half(x.get(i, j) - x.get(j, i)), second + first),
        ]
    }

    fn tied<N: Number>(self, x: Planes<N>, values: Planes<N>, i: usize, j: usize) -> N {
        let [even, odd] = Self::split(x, values, i, j).map(|(part, gap)| self.0.at_tie(part, gap));
        even + odd
    }
}

impl Factorisation<4> for SvdRule {
    fn push<'w, N: Number>(
        self,
        ws: &'w Workspace,
        factors: [Planes<N>; 4],
        slope: Planes<N>,
    ) -> [PlanesMut<'w, N>; 4] {
        let [u, values, v_t, _] = factors;
        self.0.refuse_ties(values, |_| N::WORDS > 2);
        let (v, size) = (v_t.transposed(), values.rows());
        let (along_v, along_u) = (
            slope.times(ws, v).read(),
            slope.transposed().times(ws, u).read(),
        );
        let inner = u.transposed().times(ws, along_v).read();
        let turn = |sign: f64| {
            matrix_of(ws, size, |i, j| {
                let [even, odd] =
                    Self::split(inner, values, i, j).map(|(part, gap)| self.0.over(part, gap));
                even + odd * N::constant(sign)
            })
        };
        let u_change = self.outside(ws, [along_v, u, inner, values]);
        u_change.add_product(ws, 1.0, u, turn(1.0).read());
        let v_change = self.outside(ws, [along_u, v, inner.transposed(), values]);
        v_change.add_product(ws, 1.0, v, turn(-1.0).read());
        let ties = matrix_of(ws, size, |i, j| self.tied(inner, values, i, j));
        ties.diagonal().clear();
        [
            u_change,
            inner.diagonal().to_scratch(ws),
            v_change.transposed(),
            ties,
        ]
    }

    fn pull<'w, N: Number>(
        self,
        ws: &'w Workspace,
        factors: [Planes<N>; 4],
        seeds: [Planes<N>; 4],
    ) -> PlanesMut<'w, N> {
        let ([u, values, v_t, _], [u_seed, value_seeds, v_t_seed, tie_seeds]) = (factors, seeds);
        let (v, v_seed) = (v_t.transposed(), v_t_seed.transposed());
        let is_unused = |i| {
            [u_seed.column(i), v_seed.column(i), value_seeds.row(i)]
                .iter()
                .all(|seed| seed.is_zero())
        };
        self.0
            .refuse_ties(values, |i| N::WORDS > 1 && !is_unused(i));
        let (u_turn, v_turn) = (
            u.transposed().times(ws, u_seed).read(),
            v_t.times(ws, v_seed).read(),
        );
        if tie_seeds.is_zero() {
            self.0.refuse_mixing(values, value_seeds, u_turn);
            self.0.refuse_mixing(values, value_seeds, v_turn);
        }
        let inner = matrix_of(ws, values.rows(), |i, j| {
            if i == j {
                return value_seeds.get(i, 0);
            }
            let [left, right] = [u_turn, v_turn].map(|turn| half(turn.get(i, j) - turn.get(j, i)));
            let (first, second) = (values.get(i, 0), values.get(j, 0));
            self.0.over(left + right, second - first)
                + self.0.over(left - right, second + first)
                + self.tied(tie_seeds, values, i, j)
        });
        let left = self.outside(ws, [u_seed, u, u_turn, values]);
        left.add_product(ws, 1.0, u, inner.read());
        let pulled = left.read().times(ws, v_t);
        pulled.add_product(
            ws,
            1.0,
            u,
            self.outside(ws, [v_seed, v, v_turn, values])
                .read()
                .transposed(),
        );
        pulled
    }
}
