//! Products and inverses of rotations in each form, and their effect on vectors.

use super::bilinear::{Complex, Cross, Factors, Hamilton, Multiple, Product};
use super::{Care, Pair, PairMut};
use crate::number::Number;
use crate::rules::grid::Form;

/// How to compute with one rotation.
#[derive(Clone, Copy)]
pub struct Turning {
    pub form: Form,
    /// The rows of its entries.
    pub rows: usize,
    pub care: Care,
}

impl Turning {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn factors<N>(self, other: &[N], varies: [bool; 2]) -> Factors {
        let (rows, care) = (self.rows, self.care);
        let shapes = [(rows, rows), (rows, other.len() / rows)];
        Factors {
            shapes,
            varies,
            care,
        }
    }

    /// `result += a * b`, for another rotation of this form. A matrix or a complex number turns
    /// vectors in the same way.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add_product<N: Number>(self, result: &mut [N], [a, b]: Pair<N>, varies: [bool; 2]) {
        let factors = self.factors(b, varies);
        match self.form {
            Form::Matrix => factors.add::<Product, N>(result, a, b),
            Form::Quaternion => factors.add::<Hamilton, N>(result, a, b),
            Form::Complex => factors.add::<Complex, N>(result, a, b),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn pull_product<N: Number>(self, [left, right]: PairMut<N>, [a, b]: Pair<N>, seed: &[N]) {
        macro_rules! both {
            ($product:ty) => {{
                let factors = self.factors(b, [true; 2]);
                factors.add_left::<$product, N>(left, seed, b);
                factors.add_right::<$product, N>(right, seed, a);
            }};
        }
        match self.form {
            Form::Matrix => both!(Product),
            Form::Quaternion => both!(Hamilton),
            Form::Complex => both!(Complex),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn in_space(self, varies: [bool; 2]) -> Factors {
        let (shapes, care) = ([(3, 1), (1, 1)], self.care);
        Factors {
            shapes,
            varies,
            care,
        }
    }

    /// `2 v × x`, for the quaternion `(v, w)`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn twist<N: Number>(self, [q, x]: Pair<N>, varies: [bool; 2]) -> [N; 3] {
        let mut t = [N::ZERO; 3];
        self.in_space(varies).add::<Cross, N>(&mut t, q, x);
        [t[0] + t[0], t[1] + t[1], t[2] + t[2]]
    }

    /// `result += a * x`. For a quaternion that is `x + w t + v × t`, where `t` is the twist.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add_turned<N: Number>(self, result: &mut [N], [a, x]: Pair<N>, varies: [bool; 2]) {
        if !matches!(self.form, Form::Quaternion) {
            return self.add_product(result, [a, x], varies);
        }
        let t = self.twist([a, x], varies);
        (self.in_space([true, varies[0]])).add::<Multiple, N>(result, &t, &a[3..]);
        (self.in_space([varies[0], true])).add::<Cross, N>(result, a, &t);
        add(result, x);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn pull_turned<N: Number>(self, [by_turn, by_x]: PairMut<N>, [a, x]: Pair<N>, seed: &[N]) {
        if !matches!(self.form, Form::Quaternion) {
            return self.pull_product([by_turn, by_x], [a, x], seed);
        }
        let (t, mut by_t) = (self.twist([a, x], [true; 2]), [N::ZERO; 3]);
        let factors = self.in_space([true; 2]);
        factors.add_left::<Multiple, N>(&mut by_t, seed, &a[3..]);
        factors.add_right::<Multiple, N>(&mut by_turn[3..], seed, &t);
        factors.add_left::<Cross, N>(by_turn, seed, &t);
        factors.add_right::<Cross, N>(&mut by_t, seed, a);
        let twice = [by_t[0] + by_t[0], by_t[1] + by_t[1], by_t[2] + by_t[2]];
        factors.add_left::<Cross, N>(by_turn, &twice, x);
        factors.add_right::<Cross, N>(by_x, &twice, a);
        add(by_x, seed);
    }

    /// `result += inverse(a)`, which is linear and its own reverse.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add_inverse<N: Number>(self, result: &mut [N], a: &[N]) {
        for index in 0..a.len() {
            result[index].accumulate(match self.form {
                Form::Matrix => a[index / self.rows + index % self.rows * self.rows],
                Form::Quaternion if index == 3 => a[index],
                Form::Complex if index == 0 => a[index],
                _ => -a[index],
            });
        }
    }
}

/// Adds as many terms as there is room for.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn add<N: Number>(result: &mut [N], terms: &[N]) {
    for index in 0..terms.len().min(result.len()) {
        result[index].accumulate(terms[index]);
    }
}
