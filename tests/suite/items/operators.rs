//! Impls of the standard library's traits.

use std::ops::{Add, AddAssign, Div, Index, IndexMut, Mul, MulAssign, Neg, Sub};

use ad_runtime::{Differentiable, differentiate};
use num_traits::Float;

use super::check_all_modes;
use crate::support::heap;

#[derive(Clone, Copy, Differentiable)]
struct Pair {
    a: f64,
    b: f64,
}

#[differentiate]
impl Add for Pair {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Self::Output {
            a: self.a + other.a,
            b: self.b + other.b,
        }
    }
}

#[differentiate]
impl<'a> Sub<&'a Pair> for &'a Pair {
    type Output = Pair;

    fn sub(self, other: Self) -> Pair {
        Pair {
            a: self.a - other.a,
            b: self.b - other.b,
        }
    }
}

#[differentiate]
impl Mul<Pair> for f64 {
    type Output = Pair;

    fn mul(self, Pair { a, b }: Pair) -> Pair {
        Pair {
            a: self * a,
            b: self * b,
        }
    }
}

/// Saves more than fits beside the call, so its pullback goes on the stack.
#[differentiate]
impl Mul for Pair {
    type Output = Pair;

    fn mul(self, other: Pair) -> Pair {
        let a = (self.a * other.a).sin() * (self.b * other.b).cos() * (self.a * other.b).exp();
        Pair {
            a,
            b: (a * self.b).tanh() * other.a,
        }
    }
}

#[differentiate]
impl Div<f64> for &Pair {
    type Output = Pair;

    fn div(self, by: f64) -> Pair {
        Pair {
            a: self.a / by,
            b: self.b / by,
        }
    }
}

#[differentiate]
impl Neg for Pair {
    type Output = Pair;

    fn neg(self) -> Pair {
        Pair {
            a: -self.b,
            b: -self.a * self.b,
        }
    }
}

#[differentiate]
impl AddAssign for Pair {
    fn add_assign(&mut self, other: Self) {
        self.a += other.a;
        self.b += other.b;
    }
}

#[differentiate]
impl MulAssign<f64> for Pair {
    fn mul_assign(&mut self, by: f64) {
        self.a *= by * self.b;
    }
}

#[differentiate]
impl From<f64> for Pair {
    fn from(t: f64) -> Self {
        Self {
            a: t.cos(),
            b: t.sin(),
        }
    }
}

#[differentiate]
impl From<(f64, f64)> for Pair {
    fn from((a, b): (f64, f64)) -> Self {
        Self { a, b }
    }
}

#[differentiate]
fn arithmetic(x: &[f64]) -> f64 {
    let (p, fixed) = (Pair { a: x[0], b: x[1] }, Pair { a: 0.3, b: 0.7 });
    let mut q = x[2] * p + fixed;
    for _ in 0..2 {
        q += -(&q - &p) * (2.0 * fixed);
        q *= x[0];
    }
    let r = &q / x[2];
    r.a * r.b
}

#[test]
fn operators_take_values_references_and_constants() {
    check_all_modes!(arithmetic, [0.9, -0.6, 1.3]);
}

#[differentiate]
fn scalar_only(s: f64, t: f64) -> f64 {
    let p = Pair { a: s, b: t };
    let q = s * p + p;
    q.a * q.b
}

#[test]
fn small_operators_keep_off_the_heap() {
    assert_eq!(scalar_only::grad(1.0, 2.0), (16.0, 4.0));
    assert_eq!(
        heap::first_call(|| scalar_only::grad(1.0, 2.0)),
        heap::Usage::NONE
    );
}

#[differentiate]
fn conversions(x: &[f64]) -> f64 {
    let (p, q): (Pair, Pair) = (Pair::from(x[0]), (x[1], x[0]).into());
    p.a * q.a + p.b * q.b
}

#[test]
fn a_type_may_have_several_conversions() {
    check_all_modes!(conversions, [0.9, -0.6]);
}

#[derive(Clone, Copy, Differentiable)]
struct Lanes<T, const N: usize>([T; N]);

#[differentiate]
impl<T: Float, const N: usize> Mul<T> for Lanes<T, N> {
    type Output = Self;

    fn mul(mut self, by: T) -> Self {
        for i in 0..N {
            self.0[i] = self.0[i] * by;
        }
        self
    }
}

#[differentiate]
fn generic(x: &[f64]) -> f64 {
    let lanes = Lanes([x[0], x[1]]) * x[0];
    lanes.0[0] * lanes.0[1]
}

#[test]
fn an_operator_may_be_generic() {
    check_all_modes!(generic, [0.9, -0.6]);
}

#[derive(Differentiable)]
struct Grid {
    cells: Vec<f64>,
    width: usize,
}

#[differentiate]
impl Index<(usize, usize)> for Grid {
    type Output = f64;

    fn index(&self, (i, j): (usize, usize)) -> &Self::Output {
        &self.cells[i * self.width + j]
    }
}

#[differentiate]
impl IndexMut<(usize, usize)> for Grid {
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut Self::Output {
        &mut self.cells[i * self.width + j]
    }
}

#[differentiate]
impl Clone for Grid {
    fn clone(&self) -> Self {
        Self {
            cells: vec![self.cells[0] * self.cells[3]; 4],
            width: self.width,
        }
    }
}

#[differentiate]
fn indexing(x: &[f64]) -> f64 {
    let mut grid = Grid {
        cells: x.to_vec(),
        width: 2,
    };
    grid[(0, 0)] = grid[(0, 1)] * grid[(1, 0)];
    grid[(1, 1)] *= grid[(0, 0)];
    let copy = grid.clone();
    grid[(1, 1)].sin() + copy[(0, 1)]
}

#[test]
fn indexing_and_cloning_follow_the_impls() {
    check_all_modes!(indexing, [0.9, -0.6, 1.3, 0.4]);
}

#[differentiate]
impl std::iter::Sum for Pair {
    fn sum<I: Iterator<Item = Self>>(pairs: I) -> Self {
        pairs.fold(Self { a: 0.5, b: 0.0 }, |sum, pair| -sum + pair)
    }
}

#[differentiate]
impl FromIterator<f64> for Pair {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let (mut a, mut b) = (0.0, 1.0);
        for value in values {
            a += value;
            b *= value;
        }
        Self { a, b }
    }
}

#[differentiate]
fn gathering(x: &[f64]) -> f64 {
    let sum = x.iter().map(|&t| Pair::from(t)).sum::<Pair>();
    let collected: Pair = x.iter().map(|t| t.sin()).collect();
    sum.a * collected.a + sum.b * collected.b
}

#[test]
fn iterators_gather_through_the_impls() {
    check_all_modes!(gathering, [0.9, -0.6, 1.3]);
}

/// It is read on one page, and written on the other.
#[derive(Differentiable)]
struct Pages {
    front: Vec<f64>,
    back: Vec<f64>,
}

#[differentiate]
impl Index<usize> for Pages {
    type Output = f64;

    fn index(&self, at: usize) -> &f64 {
        &self.front[at]
    }
}

#[differentiate]
impl IndexMut<usize> for Pages {
    fn index_mut(&mut self, at: usize) -> &mut f64 {
        &mut self.back[at]
    }
}

#[differentiate]
fn on_two_pages(x: &[f64]) -> f64 {
    let mut pages = Pages {
        front: x.to_vec(),
        back: vec![x[1].sin(), x[0].cos()],
    };
    pages[0] *= pages[1];
    pages[1] /= x[0];
    pages.back[0] * pages.back[1]
}

#[test]
fn an_update_reads_through_index_mut() {
    check_all_modes!(on_two_pages, [0.9, -0.6]);
}

/// It draws no item after one whose `b` is negative.
#[differentiate]
impl<'a> std::iter::Product<&'a Pair> for Pair {
    fn product<I: Iterator<Item = &'a Self>>(pairs: I) -> Self {
        let mut a = 1.0;
        for pair in pairs {
            a *= pair.a;
            if pair.b < 0.0 {
                break;
            }
        }
        Self { a, b: 0.0 }
    }
}

#[differentiate]
fn gathering_some(x: &[f64]) -> f64 {
    let pairs: Vec<_> = x.iter().map(|&b| Pair { a: b.cos(), b }).collect();
    let mut drawn = 0.0;
    let note = |at: usize| {
        drawn += x[at] * x[at];
        &pairs[at]
    };
    let product: Pair = (0..x.len()).map(note).product();
    product.a * drawn
}

#[test]
fn an_impl_draws_only_the_items_that_it_asks_for() {
    check_all_modes!(gathering_some, [0.9, -0.6, 1.3]);
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Differentiable)]
struct Height(f64);

#[differentiate]
fn compared_by_name(x: &[f64]) -> f64 {
    let (a, b) = (Height(x[0]), Height(x[1]));
    let higher = if a.gt(&b) { a } else { b };
    match (x[2], 1).partial_cmp(&(x[0], 2)) {
        Some(std::cmp::Ordering::Greater) if higher.eq(&a) => higher.0 * x[2].sin(),
        _ => 0.0,
    }
}

#[test]
fn a_struct_is_compared_by_the_names_of_the_operators() {
    check_all_modes!(compared_by_name, [0.9, -0.6, 1.3]);
}
