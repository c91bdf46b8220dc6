//! The angles and axes of rotations of space.
//!
//! A rotation matrix has `cos t = (trace - 1) / 2`, and its skew part is `axis sin t`. Where
//! `epsilon` is asked for, it is that of the floats that nalgebra computes in.

use std::f64::consts::FRAC_PI_2;

use super::matrices::quaternion_of;
use super::quaternions::arc_over_length;
use super::{SMALL, c, dot, half, quaternion_of_matrix, reach, series, twice};
use crate::inlined;
use crate::kernels::Strided;
use crate::number::{Mode, Number, side};
use crate::rules::float::on_numbers::{abs, atan2, sin, sqrt};
use crate::rules::float::{rule, scalar_rules};
use crate::rules::grid::algebra::{multiple_of, norm, stretched};
use crate::rules::grid::{Operand, formulas};
use crate::workspace::Workspace;

scalar_rules! {
    arc(cosine) -> angle = cosine.acos(), [-c::<N>(1.0) / sin(angle)];
}

/// `acos(cosine)`. Its slope needs the sine, which `1 - cosine²` has lost near 0 and pi, so it is
/// taken from `sine` if the two belong together.
fn arc_cosine<N: Number>(cosine: N, sine: f64, epsilon: f64) -> N {
    let angle = match cosine.value() {
        cosine if (cosine.hypot(sine) - 1.0).abs() <= 128.0 * epsilon => sine.atan2(cosine),
        cosine => cosine.acos(),
    };
    N::lift::<arc, 1>(angle, [cosine])
}

/// `axis sin t` and `cos t`.
fn sine_and_cosine<N: Number>([xx, yx, zx, xy, yy, zy, xz, yz, zz]: [N; 9]) -> ([N; 3], N) {
    let skew = [zy - yz, xz - zx, yx - xy].map(half);
    (skew, half(xx + yy + zz - c(1.0)))
}

/// Whether this is a rotation whose sine is too small to divide by. A second derivative has the
/// rounding over its cube, and would keep less than half of its digits.
fn is_near_pole(squared_sine: f64, cosine: f64, epsilon: f64) -> bool {
    squared_sine.max((1.0 - cosine * cosine).abs()) < epsilon.cbrt()
}

/// `axis t` from a quaternion, going the way round that has this `sign`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn scaled_axis_of<N: Number>([i, j, k, w]: [N; 4], sign: f64) -> [N; 3] {
    let scale = arc_over_length(i * i + j * j + k * k, w * c(sign)) * c(2.0 * sign);
    [i * scale, j * scale, k * scale]
}

/// `UnitQuaternion::angle`, which has `returned` this: `2 atan2(|v|, |w|)`.
///
/// A small `v` may be mostly rounding. The curvature of the angle is about its reciprocal, and a
/// square cancels that only if both mean the same angle. So `v` takes the length that was returned.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn quaternion_angle<'a, M: Mode>(
    ws: &'a Workspace,
    q: Operand<M>,
    returned: f64,
) -> Operand<'a, M> {
    if returned < 0.1 {
        small_angle(ws, q, returned)
    } else {
        large_angle(ws, q)
    }
}

fn small_angle<'a, M: Mode>(ws: &'a Workspace, q: Operand<M>, returned: f64) -> Operand<'a, M> {
    let w = norm(ws, q.row(3));
    let v = stretched(ws, q.row_range(0..3), w.scalar() * (returned / 2.0).tan());
    let sides = [norm(ws, v), w];
    let half = Operand::computed(ws, (1, 1), |out| out.add_mapped::<rule::atan2, 2>(sides));
    multiple_of(ws, Operand::number(&2.0), half)
}

/// `Rotation3::angle`, which has `returned` this: `acos(cos t)`.
pub fn matrix_angle<'a, M: Mode>(
    ws: &'a Workspace,
    matrix: Operand<M>,
    returned: f64,
    epsilon: f64,
) -> Operand<'a, M> {
    let entries = inlined::from_fn(|index| matrix.values.get(index % 3, index / 3));
    let (skew, cosine) = sine_and_cosine(entries);
    let square = dot(skew, skew);
    if is_near_pole(square, cosine, epsilon) {
        return quaternion_angle(ws, quaternion_of_matrix(ws, matrix), returned);
    }
    let (sine, epsilon) = (&square.sqrt(), &epsilon);
    let diagonal = matrix.diagonal();
    angle_by_trace(
        ws,
        diagonal,
        Operand::number(sine),
        Operand::number(epsilon),
    )
}

formulas! {
    /// `UnitQuaternion::angle` away from the identity: `2 atan2(|v|, |w|)`.
    fn large_angle(q) -> [1; 1] = |i, j, k, w| [twice(atan2(sqrt(i * i + j * j + k * k), abs(w)))],
    pull |[seed]| {
        let square = i * i + j * j + k * k;
        let (length, share) = (sqrt(square), twice(seed) / (square + w * w));
        let outward = share * abs(w) / length;
        [i * outward, j * outward, k * outward, -share * length * c(side(w))]
    };

    /// `Rotation3::angle` away from the identity and the half turn: `acos((trace - 1) / 2)`.
    fn angle_by_trace(diagonal, sine, epsilon) -> [1; 1] = |xx, yy, zz, sine, epsilon| {
        [arc_cosine(half(xx + yy + zz - c(1.0)), sine.value(), epsilon.value())]
    };

    /// `UnitQuaternion::scaled_axis`: `2 v atan2(|v|, w) / |v|`, of `-q` if `w` is negative.
    fn quaternion_scaled_axis(q) -> [3; 3] = |i, j, k, w| {
        scaled_axis_of([i, j, k, w], if w.value() < 0.0 { -1.0 } else { 1.0 })
    },
    pull |seed| {
        let sign = c::<N>(if w.value() < 0.0 { -1.0 } else { 1.0 });
        let (square, w, along) = (i * i + j * j + k * k, w * sign, dot(seed, [i, j, k]));
        let (scale, whole) = (arc_over_length(square, w), c::<N>(1.0) / (square + w * w));
        // Twice the slope of the scale along the square.
        let slope = if square.value() < SMALL * w.value() * w.value() {
            let ratio = |k: f64| -(k + 1.0) * (2.0 * k + 1.0) / (k * (2.0 * k + 3.0));
            series(square / (w * w), -2.0 / 3.0, ratio) / (w * w * w)
        } else {
            (w * whole - scale) / square
        };
        let entry = |seed: N, v: N| twice(sign) * (seed * scale + v * (along * slope));
        [entry(seed[0], i), entry(seed[1], j), entry(seed[2], k), -twice(along * whole)]
    };

    /// `Rotation3::scaled_axis`: the skew part times `t / sin t`.
    fn matrix_scaled_axis(matrix, epsilon) -> [3; 3]
    = |xx, yx, zx, xy, yy, zy, xz, yz, zz, epsilon| {
        let (entries, epsilon) = ([xx, yx, zx, xy, yy, zy, xz, yz, zz], epsilon.value());
        let (skew, cosine) = sine_and_cosine(entries);
        let (square, sine) = (dot(skew, skew), dot(skew, skew).value().sqrt());
        let scale = if square.value() < reach::<N>(0.25) && cosine.value() > 0.0 {
            // The series of `asin(sine) / sine`.
            series(square, 1.0, |k| (2.0 * k - 1.0).powi(2) / (2.0 * k * (2.0 * k + 1.0)))
        } else if 2.0 * sine <= epsilon {
            // nalgebra finds no axis at a half turn, and jumps to zero.
            c(f64::NAN)
        } else if is_near_pole(square.value(), cosine.value(), epsilon) {
            let [i, j, k, w] = quaternion_of(entries);
            return scaled_axis_of([i, j, k, w], dot(skew, [i, j, k]).value().signum());
        } else {
            arc_cosine(cosine, sine, epsilon) / sqrt(square)
        };
        skew.map(|entry| entry * scale)
    };

    /// `Rotation3::euler_angles`: `atan2(zy, zz)`, `-asin(zx)` and `atan2(yx, xx)`. At a pitch of
    /// a right angle only the roll varies.
    fn matrix_euler_angles(matrix, epsilon) -> [3; 3]
    = |xx, yx, zx, xy, _yy, zy, xz, _yz, zz, epsilon| {
        if zx.value().abs() < 1.0 {
            let tilt = arc_cosine(zx, xx.value().hypot(yx.value()), epsilon.value());
            [atan2(zy, zz), tilt - c(FRAC_PI_2), atan2(yx, xx)]
        } else {
            let sign = c::<N>(-zx.value().signum());
            [sign * atan2(xy, sign * xz), sign * c(FRAC_PI_2), c(0.0)]
        }
    };
}
