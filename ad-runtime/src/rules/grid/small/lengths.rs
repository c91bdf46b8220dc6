//! Lengths, distances, angles and quotients.

use super::{Care, Frame, Operation, Pair, PairMut};
use crate::number::{Heading, Number, side};
use crate::rules::float::on_numbers::{abs, atan2, sqrt};
use crate::rules::float::rule;
use crate::shadow::{No, Yes};

/// An entry of the only operand, or of the difference of two.
#[cfg_attr(not(debug_assertions), inline(always))]
fn gap<N: Number, const K: usize>(frame: &Frame<N, K>, index: usize) -> N {
    match K {
        1 => frame.entries(0)[index],
        _ => frame.entries(0)[index] - frame.entries(1)[index],
    }
}

/// The reverse of [`gap`].
#[cfg_attr(not(debug_assertions), inline(always))]
fn add_to_ends<N: Number, const K: usize>(ends: &mut [PairMut<N>; K], index: usize, term: N) {
    ends[0][0][index].accumulate(term);
    if K > 1 {
        ends[1][0][index].accumulate(-term);
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn squares<N: Number>(care: Care, len: usize, entry: impl Fn(usize) -> N) -> N {
    let mut sum = N::ZERO;
    for index in 0..len {
        sum.accumulate(care.times(entry(index), entry(index)));
    }
    sum
}

/// Half the slope of the sum of the squares of the [`gap`]s.
#[cfg_attr(not(debug_assertions), inline(always))]
fn outward<const K: usize>(frame: Frame<f64, K>, operands: [Pair<f64>; K]) -> f64 {
    let (slopes, mut sum) = (Frame { operands, ..frame }, -0.0);
    for index in 0..frame.entries(0).len() {
        sum += gap(&frame, index) * gap(&slopes, index);
    }
    sum
}

/// The length of a vector, whose `value` is known. At the origin it follows a [`Heading`].
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn length<N: Number>(
    care: Care,
    len: usize,
    entry: impl Fn(usize) -> N,
    value: f64,
) -> N {
    if const { N::WORDS == 1 } || (value == 0.0 && !N::LEANS && N::HAS_PLANES) {
        N::constant(value)
    } else if value == 0.0 {
        let (heading, mut sum) = (heading(len, &entry), N::ZERO);
        for index in 0..len {
            sum.accumulate(entry(index).select(heading.partial(entry(index))));
        }
        sum
    } else {
        N::lift::<rule::sqrt, 1>(value, [squares(care, len, entry)])
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn heading<N: Number>(len: usize, entry: impl Fn(usize) -> N) -> Heading<N> {
    Heading::of((0..len).map(entry))
}

/// Calls `add` with the cotangent of each entry of a vector, given that of its `length`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn pull_length<N: Number>(
    care: Care,
    (len, entry): (usize, impl Fn(usize) -> N),
    (length, seed): (N, N),
    mut add: impl FnMut(usize, N),
) {
    if (N::LEANS || !N::HAS_PLANES) && length.value() == 0.0 {
        let heading = heading(len, &entry);
        for index in 0..len {
            add(index, seed.select(heading.partial(entry(index))));
        }
        return;
    }
    let mut factor = care.times(seed, N::constant(1.0) / length);
    if length.value() == 0.0 {
        factor = N::constant(0.0);
    }
    for index in 0..len {
        add(index, care.times(factor, entry(index)));
    }
}

/// The sum of the squares of one operand, or of the difference of two.
#[derive(Clone, Copy, Default)]
pub struct Squares;

impl<const K: usize> Operation<K> for Squares {
    type SavesOperands = Yes;
    type SavesResult = No;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, K>, [result, _]: PairMut<N>) {
        result[0] = squares(frame.care, frame.entries(0).len(), |index| {
            gap(&frame, index)
        });
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slope(self, frame: Frame<f64, K>, slopes: [Pair<f64>; K], [result, _]: PairMut<f64>) {
        result[0] = 2.0 * outward(frame, slopes);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(self, frame: Frame<N, K>, [seed, _]: Pair<N>, mut into: [PairMut<N>; K]) {
        for index in 0..frame.entries(0).len() {
            let term = frame.care.times(seed[0] + seed[0], gap(&frame, index));
            add_to_ends(&mut into, index, term);
        }
    }
}

/// The root of [`Squares`]. Its gradient is the vector over its length.
#[derive(Clone, Copy, Default)]
pub struct Length;

impl<const K: usize> Operation<K> for Length {
    type SavesOperands = Yes;
    type SavesResult = Yes;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, K>, [result, _]: PairMut<N>) {
        let (len, value) = (frame.entries(0).len(), frame.result[0].value());
        result[0] = length(frame.care, len, |index| gap(&frame, index), value);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slope(self, frame: Frame<f64, K>, slopes: [Pair<f64>; K], [result, _]: PairMut<f64>) {
        // The origin is left to the careful run.
        let length = frame.result[0];
        result[0] = outward(frame, slopes)
            * if length == 0.0 {
                f64::NAN
            } else {
                length.recip()
            };
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(self, frame: Frame<N, K>, [seed, _]: Pair<N>, mut into: [PairMut<N>; K]) {
        let vector = (frame.entries(0).len(), |index| gap(&frame, index));
        pull_length(
            frame.care,
            vector,
            (frame.result[0], seed[0]),
            |index, term| {
                add_to_ends(&mut into, index, term);
            },
        );
    }
}

/// `result = a / divisor`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn divide<N: Number>(
    care: Care,
    result: &mut [N],
    (a, divisor): (&[N], N),
    varies: [bool; 2],
) {
    let factor = N::constant(1.0) / divisor;
    for index in 0..result.len() {
        result[index] = care.product(a[index], factor, varies);
    }
}

/// The slopes of `a / divisor`, where the divisor has the slope `rise` if it varies.
#[cfg_attr(not(debug_assertions), inline(always))]
fn quotient_slope(result: &mut [f64], [a, slopes]: Pair<f64>, divisor: f64, rise: Option<f64>) {
    let factor = divisor.recip();
    for index in 0..result.len() {
        let lost = rise.map_or(0.0, |rise| a[index] * factor * rise);
        result[index] = (slopes[index] - lost) * factor;
    }
}

/// Writes the cotangent of `a` in `a / divisor`, and returns that of the divisor.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn pull_quotient<N: Number>(
    care: Care,
    into: &mut [N],
    (a, divisor): (&[N], N),
    seed: &[N],
) -> N {
    let (factor, mut along) = (N::constant(1.0) / divisor, N::ZERO);
    for index in 0..seed.len() {
        into[index] = care.times(seed[index], factor);
        along.accumulate(care.times(into[index], a[index]));
    }
    -care.times(along, factor)
}

/// A matrix over a scalar.
#[derive(Clone, Copy, Default)]
pub struct Quotient;

impl Operation<2> for Quotient {
    type SavesOperands = Yes;
    type SavesResult = No;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, 2>, [result, _]: PairMut<N>) {
        let operands = (frame.entries(0), frame.entries(1)[0]);
        divide(frame.care, result, operands, frame.varies);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slope(self, frame: Frame<f64, 2>, slopes: [Pair<f64>; 2], [result, _]: PairMut<f64>) {
        let rise = frame.varies[1].then_some(slopes[1][0][0]);
        quotient_slope(
            result,
            [frame.entries(0), slopes[0][0]],
            frame.entries(1)[0],
            rise,
        );
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(self, frame: Frame<N, 2>, [seed, _]: Pair<N>, into: [PairMut<N>; 2]) {
        let ([[a, _], [divisor, _]], operands) = (into, (frame.entries(0), frame.entries(1)[0]));
        divisor[0] = pull_quotient(frame.care, a, operands, seed);
    }
}

/// The other entries of a column, over its last.
#[derive(Clone, Copy, Default)]
pub struct OverLast;

impl Operation<1> for OverLast {
    type SavesOperands = Yes;
    type SavesResult = No;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, 1>, [result, _]: PairMut<N>) {
        let (a, last) = (frame.entries(0), result.len());
        divide(frame.care, result, (a, a[last]), [true; 2]);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slope(self, frame: Frame<f64, 1>, slopes: [Pair<f64>; 1], [result, _]: PairMut<f64>) {
        let (a, slopes, last) = (frame.entries(0), slopes[0][0], result.len());
        quotient_slope(result, [a, slopes], a[last], Some(slopes[last]));
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(self, frame: Frame<N, 1>, [seed, _]: Pair<N>, [[into, _]]: [PairMut<N>; 1]) {
        let (a, last) = (frame.entries(0), seed.len());
        into[last] = pull_quotient(frame.care, into, (a, a[last]), seed);
    }
}

/// The first operand over its length. The result `u` changes by `(dx - u (u · dx)) / length`.
#[derive(Clone, Copy, Default)]
pub struct Normalized;

impl<const K: usize> Operation<K> for Normalized {
    type SavesOperands = Yes;
    type SavesResult = No;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, K>, [result, _]: PairMut<N>) {
        let a = frame.entries(0);
        let length = sqrt(squares(frame.care, a.len(), |index| a[index]));
        divide(frame.care, result, (a, length), [true; 2]);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slope(self, frame: Frame<f64, K>, slopes: [Pair<f64>; K], [result, _]: PairMut<f64>) {
        let (a, slopes, mut rise) = (frame.entries(0), slopes[0][0], -0.0);
        for index in 0..a.len() {
            rise += a[index] * slopes[index];
        }
        let length = squares(Care::Quick, a.len(), |index| a[index]).sqrt();
        quotient_slope(result, [a, slopes], length, Some(rise * length.recip()));
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(self, frame: Frame<N, K>, [seed, _]: Pair<N>, into: [PairMut<N>; K]) {
        let (a, care) = (frame.entries(0), frame.care);
        let length = sqrt(squares(care, a.len(), |index| a[index]));
        let by_length = pull_quotient(care, into[0][0], (a, length), seed);
        let factor = care.times(by_length, N::constant(1.0) / length);
        for index in 0..a.len() {
            into[0][0][index].accumulate(care.times(factor, a[index]));
        }
    }
}

/// The length of the values of `v`, after it has been given the one `wanted`, unless it has none.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn stretch<N: Number>(v: &mut [N], wanted: Option<f64>) -> f64 {
    let size = squares(Care::Quick, v.len(), |row| v[row].value()).sqrt();
    let Some(wanted) = wanted.filter(|_| size != 0.0) else {
        return size;
    };
    for entry in v {
        *entry = N::join(entry.value() * (wanted / size), entry.perturbation());
    }
    wanted
}

/// The angle of a unit quaternion: `2 atan2(|v|, |w|)`.
#[derive(Clone, Copy, Default)]
pub struct Angle;

impl Angle {
    /// `v` and its length. A short one is stretched as in
    /// [`quaternion_angle`](crate::rules::grid::rotations::quaternion_angle).
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn axis<N: Number>(frame: &Frame<N, 1>) -> ([N; 3], N) {
        let (q, returned) = (frame.entries(0), frame.result[0].value());
        let mut v = [q[0], q[1], q[2]];
        let wanted = (returned < 0.1).then(|| q[3].value().abs() * (returned / 2.0).tan());
        let size = stretch(&mut v, wanted);
        (v, length(frame.care, 3, |row| v[row], size))
    }
}

impl Operation<1> for Angle {
    const HAS_SLOPE: bool = false;
    type SavesOperands = Yes;
    type SavesResult = Yes;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, 1>, [result, _]: PairMut<N>) {
        let half = atan2(Self::axis(&frame).1, abs(frame.entries(0)[3]));
        result[0] = half + half;
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(self, frame: Frame<N, 1>, [seed, _]: Pair<N>, [[into, _]]: [PairMut<N>; 1]) {
        let ((v, size), w, care) = (Self::axis(&frame), frame.entries(0)[3], frame.care);
        let share = care.times(seed[0], N::constant(2.0) / (size * size + w * w));
        into[3] = -care.times(share, size * N::constant(side(w)));
        let by_size = care.times(share, abs(w));
        pull_length(care, (3, |row| v[row]), (size, by_size), |row, term| {
            into[row] = term;
        });
    }
}
