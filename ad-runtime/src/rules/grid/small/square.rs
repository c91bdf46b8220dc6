//! Inverses and determinants.

use super::bilinear::{Cross, Dot, Factors, Product};
use super::{Frame, Operation, Pair, PairMut};
use crate::number::Number;
use crate::shadow::{No, Yes};

const LARGEST: usize = 6;

#[cfg_attr(not(debug_assertions), inline(always))]
fn factors<N>(frame: &Frame<N, 1>, shape: (usize, usize), varies: [bool; 2]) -> Factors {
    Factors {
        shapes: [shape; 2],
        varies,
        care: frame.care,
    }
}

/// With `x` the inverse of the value of `a`, and `e` its perturbation, the inverse of `a` is the
/// fixed point of `y = x - x e y`. Each round makes one more order right.
#[derive(Clone, Copy, Default)]
pub struct Inverse;

impl Operation<1> for Inverse {
    const LARGEST: usize = LARGEST;
    const IS_CUBIC: bool = true;
    type SavesOperands = No;
    type SavesResult = Yes;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, 1>, [result, _]: PairMut<N>) {
        let (a, x, shape) = (frame.entries(0), frame.result, frame.shapes[0]);
        let [mut opposite, mut step] = [[N::ZERO; LARGEST * LARGEST]; 2];
        for index in 0..a.len() {
            opposite[index] = -N::join(0.0, a[index].perturbation());
        }
        factors(&frame, shape, [false, true]).add::<Product, N>(&mut step, x, &opposite);
        factors(&frame, shape, [true, false]).add::<Product, N>(result, &step, x);
        for _ in 1..N::order() {
            let mut y = [N::ZERO; LARGEST * LARGEST];
            for index in 0..a.len() {
                y[index] = x[index] + result[index].take();
            }
            factors(&frame, shape, [true; 2]).add::<Product, N>(result, &step, &y);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slope(self, frame: Frame<f64, 1>, [[a, _]]: [Pair<f64>; 1], [result, _]: PairMut<f64>) {
        let factors = factors(&frame, frame.shapes[0], [true; 2]);
        let mut half = [-0.0; LARGEST * LARGEST];
        factors.add::<Product, f64>(&mut half, frame.result, a);
        factors.add::<Product, f64>(result, &half, frame.result);
        for index in 0..result.len() {
            result[index] = -result[index];
        }
    }

    /// The change is `-y * change * y`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(self, frame: Frame<N, 1>, [seed, _]: Pair<N>, [[into, _]]: [PairMut<N>; 1]) {
        let factors = factors(&frame, frame.shapes[0], [true; 2]);
        let mut half = [N::ZERO; LARGEST * LARGEST];
        factors.add_left::<Product, N>(&mut half, seed, frame.result);
        factors.add_right::<Product, N>(into, &half, frame.result);
        for index in 0..into.len() {
            into[index] = -into[index];
        }
    }
}

/// By Laplace's expansion, which is exact for a singular matrix too.
#[derive(Clone, Copy, Default)]
pub struct Determinant;

impl Determinant {
    /// The cofactors of one column.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn cofactors<N: Number>(frame: &Frame<N, 1>, col: usize) -> [N; 3] {
        let (a, mut cofactors) = (frame.entries(0), [N::ZERO; 3]);
        match (frame.shapes[0].0, col) {
            (0 | 1, _) => cofactors[0] = N::constant(1.0),
            (2, 0) => (cofactors[0], cofactors[1]) = (a[3], -a[2]),
            (2, _) => (cofactors[0], cofactors[1]) = (-a[1], a[0]),
            _ => {
                let (next, last) = (&a[3 * ((col + 1) % 3)..], &a[3 * ((col + 2) % 3)..]);
                factors(frame, (3, 1), [true; 2]).add::<Cross, N>(&mut cofactors, next, last);
            }
        }
        cofactors
    }
}

impl Operation<1> for Determinant {
    const LARGEST: usize = 3;
    type SavesOperands = Yes;
    type SavesResult = No;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, 1>, [result, _]: PairMut<N>) {
        let (column, cofactors) = ((frame.shapes[0].0, 1), Self::cofactors(&frame, 0));
        factors(&frame, column, [true; 2]).add::<Dot, N>(result, frame.entries(0), &cofactors);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(self, frame: Frame<N, 1>, [seed, _]: Pair<N>, [[into, _]]: [PairMut<N>; 1]) {
        let size = frame.shapes[0].0;
        for col in 0..size {
            let cofactors = Self::cofactors(&frame, col);
            for row in 0..size {
                into[row + size * col] = frame.care.times(seed[0], cofactors[row]);
            }
        }
    }
}
