//! What lies between two vectors: a blend of them, and their angle.

use std::f64::consts::PI;

use super::formulas::only;
use super::lengths::{length, pull_length, stretch};
use super::operation::FEW;
use super::{Frame, Normalized, Operation, Pair, PairMut};
use crate::number::Number;
use crate::rules::float::on_numbers::atan2;
use crate::shadow::{No, Yes};

/// `a + share * (b - a)`, of two columns.
#[derive(Clone, Copy, Default)]
pub struct Blend;

impl Operation<3> for Blend {
    const LARGEST: usize = FEW;
    type SavesOperands = Yes;
    type SavesResult = No;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, 3>, [result, _]: PairMut<N>) {
        let ([[a, _], [b, _], [share, _]], varies) = (frame.operands, [true, frame.varies[2]]);
        for index in 0..result.len() {
            result[index] = a[index] + frame.care.product(b[index] - a[index], share[0], varies);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(self, frame: Frame<N, 3>, [seed, _]: Pair<N>, into: [PairMut<N>; 3]) {
        let [[a, _], [b, _], [share, _]] = frame.operands;
        let [[by_a, _], [by_b, _], [by_share, _]] = into;
        for index in 0..seed.len() {
            by_b[index] = frame.care.times(seed[index], share[0]);
            by_a[index] = seed[index] - by_b[index];
            by_share[0].accumulate(frame.care.times(seed[index], b[index] - a[index]));
        }
    }
}

/// As [`add_angle`](crate::rules::grid::algebra::add_angle).
#[derive(Clone, Copy, Default)]
pub struct AngleBetween;

impl AngleBetween {
    /// The difference and the sum of the two directions, each with its length.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn diagonals<N: Number>(frame: &Frame<N, 2>) -> Option<[([N; FEW], N); 2]> {
        let ([[a, _], [b, _]], returned) = (frame.operands, frame.result[0].value());
        let is_zero = |side: &[N]| {
            side.iter()
                .all(|entry| entry.value() * entry.value() == 0.0)
        };
        if is_zero(a) || is_zero(b) {
            return None;
        }
        let ([mut difference, mut sum], len) = ([[N::ZERO; FEW]; 2], a.len());
        Normalized.evaluate(only(frame, a), [&mut difference[..len], &mut []]);
        Normalized.evaluate(only(frame, b), [&mut sum[..len], &mut []]);
        for index in 0..len {
            let (a, b) = (difference[index], sum[index]);
            (difference[index], sum[index]) = (a - b, a + b);
        }
        Some([
            Self::measured(frame, difference, returned),
            Self::measured(frame, sum, PI - returned),
        ])
    }

    /// A diagonal that lies opposite this angle.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn measured<N: Number>(frame: &Frame<N, 2>, mut v: [N; FEW], angle: f64) -> ([N; FEW], N) {
        let len = frame.entries(0).len();
        let wanted = (angle < 0.1).then(|| 2.0 * (angle.max(0.0) / 2.0).sin());
        let size = stretch(&mut v[..len], wanted);
        (v, length(frame.care, len, |row| v[row], size))
    }
}

impl Operation<2> for AngleBetween {
    const LARGEST: usize = FEW.isqrt();
    const HAS_SLOPE: bool = false;
    type SavesOperands = Yes;
    type SavesResult = Yes;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, 2>, [result, _]: PairMut<N>) {
        if let Some([(_, across), (_, along)]) = Self::diagonals(&frame) {
            let half = atan2(across, along);
            result[0] = half + half;
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(
        self,
        frame: Frame<N, 2>,
        [seed, _]: Pair<N>,
        [left, right]: [PairMut<N>; 2],
    ) {
        let Some([(difference, across), (sum, along)]) = Self::diagonals(&frame) else {
            return;
        };
        let ([[a, _], [b, _]], care) = (frame.operands, frame.care);
        let ([mut by_a, mut by_b], len) = ([[N::ZERO; FEW]; 2], a.len());
        let share = care.times(
            seed[0],
            N::constant(2.0) / (across * across + along * along),
        );
        let (by_across, by_along) = (care.times(share, along), -care.times(share, across));
        pull_length(
            care,
            (len, |row| difference[row]),
            (across, by_across),
            |row, term| {
                (by_a[row], by_b[row]) = (term, -term);
            },
        );
        pull_length(
            care,
            (len, |row| sum[row]),
            (along, by_along),
            |row, term| {
                by_a[row].accumulate(term);
                by_b[row].accumulate(term);
            },
        );
        Normalized.pull(only(&frame, a), [&by_a[..len], &[]], [left]);
        Normalized.pull(only(&frame, b), [&by_b[..len], &[]], [right]);
    }
}
