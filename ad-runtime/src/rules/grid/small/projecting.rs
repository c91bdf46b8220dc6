//! Maps in homogeneous coordinates.

use super::bilinear::{Factors, Product};
use super::lengths::{divide, pull_quotient};
use super::turning::add;
use super::{Frame, Operation, Pair, PairMut};
use crate::number::Number;
use crate::rules::grid::algebra::Homogeneous;
use crate::shadow::{No, Yes};

const LARGEST: usize = 4;

/// As [`image`](crate::rules::grid::algebra::image), of a map and a point or a vector.
#[derive(Clone, Copy)]
pub struct Image {
    kind: Homogeneous,
    is_projective: bool,
}

impl Image {
    #[inline]
    pub fn new(kind: Homogeneous, is_projective: bool) -> Self {
        Self {
            kind,
            is_projective,
        }
    }

    /// The product, its right operand, its result, and what that is to be divided by.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn product<N: Number>(self, frame: &Frame<N, 2>) -> (Factors, [[N; LARGEST]; 2], Option<N>) {
        let (size, [mut x, mut whole]) = (frame.entries(1).len(), [[N::ZERO; LARGEST]; 2]);
        add(&mut x, frame.entries(1));
        x[size] = N::constant(f64::from(self.kind as u8));
        let factors = Factors {
            shapes: [frame.shapes[0], (size + 1, 1)],
            ..frame.factors()
        };
        factors.add::<Product, N>(&mut whole, frame.entries(0), &x);
        let divides = self.is_projective && whole[size].value() != 0.0;
        (factors, [x, whole], divides.then_some(whole[size]))
    }
}

impl Operation<2> for Image {
    const LARGEST: usize = LARGEST;
    type SavesOperands = Yes;
    type SavesResult = No;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, 2>, [result, _]: PairMut<N>) {
        match self.product(&frame) {
            (_, [_, whole], Some(last)) => divide(frame.care, result, (&whole, last), [true; 2]),
            (_, [_, whole], None) => add(result, &whole),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(self, frame: Frame<N, 2>, [seed, _]: Pair<N>, [map, into]: [PairMut<N>; 2]) {
        let (factors, [x, whole], divisor) = self.product(&frame);
        let [mut by_whole, mut by_x] = [[N::ZERO; LARGEST]; 2];
        match divisor {
            Some(last) => {
                by_whole[seed.len()] =
                    pull_quotient(frame.care, &mut by_whole, (&whole, last), seed);
            }
            None => add(&mut by_whole, seed),
        }
        factors.add_left::<Product, N>(map[0], &by_whole, &x);
        factors.add_right::<Product, N>(&mut by_x, &by_whole, frame.entries(0));
        add(into[0], &by_x);
    }
}
