//! The formulas of rotations. A quaternion's entries are `i, j, k, w`, and a matrix's go by columns.
//!
//! They agree with nalgebra's off the unit sphere too, except where it returns a constant at the
//! identity. A series takes over there, since that is where an optimiser starts.

use super::Operand;
use super::formula::formulas;
use crate::number::{Mode, Number};
use crate::rules::float::on_numbers::{abs, acos, asin, atan2, cos, exp, hypot, ln, sin, sqrt};
use crate::workspace::Workspace;

/// Below this square of an angle, four terms of a series are exact to rounding.
const SMALL: f64 = 1e-4;

#[inline]
fn series<N: Number>(x: N, coefficients: [f64; 4]) -> N {
    coefficients
        .into_iter()
        .rev()
        .fold(N::constant(0.0), |sum, term| sum * x + N::constant(term))
}

#[inline]
fn twice<N: Number>(x: N) -> N {
    x + x
}

#[inline]
fn half_angle<N: Number>(angle: N) -> (N, N) {
    let half = angle * N::constant(0.5);
    (sin(half), cos(half))
}

#[inline]
fn cross<N: Number>(a: [N; 3], b: [N; 3]) -> [N; 3] {
    [
        a[1] * b[2] - a[2] * b[1],
        a[2] * b[0] - a[0] * b[2],
        a[0] * b[1] - a[1] * b[0],
    ]
}

#[inline]
fn dot<N: Number>(a: [N; 3], b: [N; 3]) -> N {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline]
fn hamilton<N: Number>([ai, aj, ak, aw]: [N; 4], [bi, bj, bk, bw]: [N; 4]) -> [N; 4] {
    [
        aw * bi + ai * bw + aj * bk - ak * bj,
        aw * bj - ai * bk + aj * bw + ak * bi,
        aw * bk + ai * bj - aj * bi + ak * bw,
        aw * bw - ai * bi - aj * bj - ak * bk,
    ]
}

/// `vector`, turned by the quaternion with these parts.
#[inline]
fn turned<N: Number>(axis: [N; 3], w: N, vector: [N; 3]) -> [N; 3] {
    let first = cross(axis, vector);
    let second = cross(axis, first);
    let entry = |row: usize| twice(first[row] * w + second[row]) + vector[row];
    [entry(0), entry(1), entry(2)]
}

/// The cotangents of [`turned`]'s arguments.
#[inline]
fn turned_back<N: Number>(axis: [N; 3], w: N, vector: [N; 3], seed: [N; 3]) -> [N; 7] {
    let (first, across) = (cross(axis, vector), cross(seed, axis));
    let by_first = |row: usize| seed[row] * w + across[row];
    let by_first = [by_first(0), by_first(1), by_first(2)];
    let (direct, indirect, turning) = (
        cross(first, seed),
        cross(vector, by_first),
        cross(by_first, axis),
    );
    let by_axis = |row: usize| twice(direct[row] + indirect[row]);
    let by_vector = |row: usize| seed[row] + twice(turning[row]);
    [
        by_axis(0),
        by_axis(1),
        by_axis(2),
        twice(dot(seed, first)),
        by_vector(0),
        by_vector(1),
        by_vector(2),
    ]
}

/// For the `square` of an angle: the sine of half the angle over the angle, and the cosine of half.
#[inline]
fn half_turn<N: Number>(square: N) -> (N, N) {
    if square.value() < SMALL {
        (
            series(square, [0.5, -1.0 / 48.0, 1.0 / 3840.0, -1.0 / 645_120.0]),
            series(square, [1.0, -1.0 / 8.0, 1.0 / 384.0, -1.0 / 46080.0]),
        )
    } else {
        let (sine, cosine) = half_angle(sqrt(square));
        (sine / sqrt(square), cosine)
    }
}

/// The quaternion of a roll, a pitch and a yaw, from the sine and cosine of half of each.
#[inline]
fn of_half_angles<N: Number>([(sr, cr), (sp, cp), (sy, cy)]: [(N, N); 3]) -> [N; 4] {
    [
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
        cr * cp * cy + sr * sp * sy,
    ]
}

formulas! {
    fn cross_product(a, b) -> [3; 3] = |ax, ay, az, bx, by, bz| cross([ax, ay, az], [bx, by, bz]),
    pull |seed| {
        let (a, b) = (cross([bx, by, bz], seed), cross(seed, [ax, ay, az]));
        [a[0], a[1], a[2], b[0], b[1], b[2]]
    };

    fn quaternion_product(a, b) -> [4; 4] = |ai, aj, ak, aw, bi, bj, bk, bw| hamilton([ai, aj, ak, aw], [bi, bj, bk, bw]),
    pull |seed| {
        let (a, b) = (hamilton(seed, [-bi, -bj, -bk, bw]), hamilton([-ai, -aj, -ak, aw], seed));
        [a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]]
    };

    fn quaternion_conjugate(q) -> [4; 4] = |i, j, k, w| [-i, -j, -k, w],
    pull |seed| [-seed[0], -seed[1], -seed[2], seed[3]];

    fn quaternion_turning(q, vector) -> [3; 3] = |i, j, k, w, x, y, z| turned([i, j, k], w, [x, y, z]),
    pull |seed| turned_back([i, j, k], w, [x, y, z], seed);

    /// A turn and then a shift.
    fn quaternion_moving(q, point, offset) -> [3; 3] = |i, j, k, w, x, y, z, dx, dy, dz| {
        let [x, y, z] = turned([i, j, k], w, [x, y, z]);
        [x + dx, y + dy, z + dz]
    },
    pull |seed| {
        let [i, j, k, w, x, y, z] = turned_back([i, j, k], w, [x, y, z], seed);
        [i, j, k, w, x, y, z, seed[0], seed[1], seed[2]]
    };

    fn quaternion_about(axis, angle) -> [4; 4] = |x, y, z, angle| {
        let (sine, cosine) = half_angle(angle);
        [x * sine, y * sine, z * sine, cosine]
    },
    pull |[i, j, k, w]| {
        let (sine, cosine) = half_angle(angle);
        [i * sine, j * sine, k * sine, (dot([i, j, k], [x, y, z]) * cosine - w * sine) * N::constant(0.5)]
    };

    fn quaternion_of_scaled_axis(vector) -> [4; 4] = |x, y, z| {
        let (scale, w) = half_turn(x * x + y * y + z * z);
        [x * scale, y * scale, z * scale, w]
    },
    pull |[i, j, k, w]| {
        let square = x * x + y * y + z * z;
        let (scale, cosine) = half_turn(square);
        // Twice the slope of the scale along the square.
        let slope = if square.value() < SMALL {
            series(square, [-1.0 / 24.0, 1.0 / 960.0, -1.0 / 107_520.0, 1.0 / 23_224_320.0])
        } else {
            (cosine * N::constant(0.5) - scale) / square
        };
        let outward = slope * dot([i, j, k], [x, y, z]) - w * scale * N::constant(0.5);
        [i * scale + x * outward, j * scale + y * outward, k * scale + z * outward]
    };

    fn quaternion_inverse(q) -> [4; 4] = |i, j, k, w| [-i, -j, -k, w].map(|entry| entry / (i * i + j * j + k * k + w * w));

    fn quaternion_exponential(q) -> [4; 4] = |i, j, k, w| {
        let (scale, cosine) = half_turn(N::constant(4.0) * (i * i + j * j + k * k));
        [twice(i * scale), twice(j * scale), twice(k * scale), cosine].map(|entry| entry * exp(w))
    };

    fn quaternion_logarithm(q) -> [4; 4] = |i, j, k, w| {
        let length = hypot(hypot(i, j), k);
        let scale = atan2(length, w) / length;
        [i * scale, j * scale, k * scale, ln(hypot(length, w))]
    };

    fn quaternion_of_euler_angles(roll, pitch, yaw) -> [4; 4] = |roll, pitch, yaw| of_half_angles([roll, pitch, yaw].map(half_angle)),
    pull |seed| {
        let halves = [roll, pitch, yaw].map(half_angle);
        // The quaternion is linear in each angle's sine and cosine.
        [0, 1, 2].map(|angle| {
            let mut slopes = halves;
            slopes[angle] = (halves[angle].1, -halves[angle].0);
            let [i, j, k, w] = of_half_angles(slopes);
            (i * seed[0] + j * seed[1] + k * seed[2] + w * seed[3]) * N::constant(0.5)
        })
    };

    /// Starts from whichever entry of the quaternion is largest.
    fn quaternion_of_matrix(matrix) -> [4; 4] = |xx, yx, zx, xy, yy, zy, xz, yz, zz| {
        let one = N::constant(1.0);
        let (largest, scaled) = if (xx + yy + zz).value() > 0.0 {
            (3, [zy - yz, xz - zx, yx - xy, one + xx + yy + zz])
        } else if xx.value() > yy.value() && xx.value() > zz.value() {
            (0, [one + xx - yy - zz, xy + yx, xz + zx, zy - yz])
        } else if yy.value() > zz.value() {
            (1, [xy + yx, one + yy - xx - zz, yz + zy, xz - zx])
        } else {
            (2, [xz + zx, yz + zy, one + zz - xx - yy, yx - xy])
        };
        let scale = twice(sqrt(scaled[largest]));
        scaled.map(|entry| entry / scale)
    };

    fn quaternion_angle(q) -> [1; 1] = |i, j, k, w| [twice(atan2(hypot(hypot(i, j), k), abs(w)))],
    pull |[seed]| {
        let (square, size) = (i * i + j * j + k * k, abs(w));
        let (length, share) = (sqrt(square), twice(seed) / (square + w * w));
        let outward = share * size / length;
        [i * outward, j * outward, k * outward, -share * length * w / size]
    };

    fn quaternion_scaled_axis(q) -> [3; 3] = |i, j, k, w| {
        let square = i * i + j * j + k * k;
        let scale = if square.value() < SMALL * w.value() * w.value() {
            series(square / (w * w), [2.0, -2.0 / 3.0, 2.0 / 5.0, -2.0 / 7.0]) / w
        } else {
            atan2(sqrt(square), abs(w)) / sqrt(square) * N::constant(if w.value() < 0.0 { -2.0 } else { 2.0 })
        };
        [i * scale, j * scale, k * scale]
    };

    /// Along the shorter arc, whose weights tend to those of a straight line.
    fn quaternion_slerp(a, b, share) -> [4; 4] = |ai, aj, ak, aw, bi, bj, bk, bw, share| {
        let (one, dot) = (N::constant(1.0), ai * bi + aj * bj + ak * bk + aw * bw);
        let (sign, cosine) = (N::constant(if dot.value() < 0.0 { -1.0 } else { 1.0 }), abs(dot));
        let weight = |t: N| if 1.0 - cosine.value() < SMALL * SMALL {
            t * (one + (one - t * t) * (one - cosine) * N::constant(1.0 / 3.0))
        } else {
            sin(t * acos(cosine)) / sin(acos(cosine))
        };
        let (first, second) = (weight(one - share), weight(share) * sign);
        [(ai, bi), (aj, bj), (ak, bk), (aw, bw)].map(|(a, b)| a * first + b * second)
    };

    fn matrix_of_quaternion(q) -> [3; 9] = |i, j, k, w| [
        w * w + i * i - j * j - k * k, twice(i * j + w * k), twice(i * k - w * j),
        twice(i * j - w * k), w * w - i * i + j * j - k * k, twice(j * k + w * i),
        twice(i * k + w * j), twice(j * k - w * i), w * w - i * i - j * j + k * k,
    ],
    pull |[xx, yx, zx, xy, yy, zy, xz, yz, zz]| [
        i * (xx - yy - zz) + j * (yx + xy) + k * (zx + xz) + w * (zy - yz),
        j * (yy - xx - zz) + i * (yx + xy) + k * (zy + yz) + w * (xz - zx),
        k * (zz - xx - yy) + i * (zx + xz) + j * (zy + yz) + w * (yx - xy),
        w * (xx + yy + zz) + i * (zy - yz) + j * (xz - zx) + k * (yx - xy),
    ].map(twice);

    fn matrix_about(axis, angle) -> [3; 9] = |x, y, z, angle| {
        let (s, c) = (sin(angle), cos(angle));
        let rest = N::constant(1.0) - c;
        [
            x * x * rest + c, x * y * rest + z * s, x * z * rest - y * s,
            x * y * rest - z * s, y * y * rest + c, y * z * rest + x * s,
            x * z * rest + y * s, y * z * rest - x * s, z * z * rest + c,
        ]
    };

    fn matrix_angle(diagonal) -> [1; 1] = |xx, yy, zz| [acos((xx + yy + zz - N::constant(1.0)) * N::constant(0.5))];

    fn matrix_scaled_axis(matrix) -> [3; 3] = |xx, yx, zx, xy, yy, zy, xz, yz, zz| {
        let [x, y, z] = [zy - yz, xz - zx, yx - xy].map(|entry| entry * N::constant(0.5));
        let (square, cosine) = (x * x + y * y + z * z, (xx + yy + zz - N::constant(1.0)) * N::constant(0.5));
        let scale = if square.value() < SMALL && cosine.value() > 0.0 {
            series(square, [1.0, 1.0 / 6.0, 3.0 / 40.0, 15.0 / 336.0])
        } else {
            acos(cosine) / sqrt(square)
        };
        [x * scale, y * scale, z * scale]
    };

    /// Roll, pitch and yaw. At a pitch of a right angle only the roll varies.
    fn matrix_euler_angles(matrix) -> [3; 3] = |xx, yx, zx, xy, _yy, zy, xz, _yz, zz| {
        if zx.value().abs() < 1.0 {
            [atan2(zy, zz), -asin(zx), atan2(yx, xx)]
        } else {
            let (sign, pitch) = (N::constant(-zx.value().signum()), -std::f64::consts::FRAC_PI_2.copysign(zx.value()));
            [sign * atan2(xy, sign * xz), N::constant(pitch), N::constant(0.0)]
        }
    };

    /// Newton's step, as a scaled axis, from the identity to the rotation that is closest to a matrix.
    fn step_to_nearest(matrix) -> [3; 3] = |xx, yx, zx, xy, yy, zy, xz, yz, zz| {
        let [a, b, c] = [yz + zy, xz + zx, xy + yx].map(|sum| sum * N::constant(-0.5));
        let (rows, slope) = ([[yy + zz, c, b], [c, xx + zz, a], [b, a, xx + yy]], [zy - yz, xz - zx, yx - xy]);
        let cofactors = [cross(rows[1], rows[2]), cross(rows[2], rows[0]), cross(rows[0], rows[1])];
        cofactors.map(|row| dot(row, slope) / dot(rows[0], cofactors[0]))
    };

    fn nearest_angle(matrix) -> [1; 1] = |xx, yx, xy, yy| [atan2(yx - xy, xx + yy)];
    fn angle_between(a, b) -> [1; 1] = |ax, ay, bx, by| [atan2(ax * by - ay * bx, ax * bx + ay * by)];

    fn complex_product(a, b) -> [2; 2] = |a, b, c, d| [a * c - b * d, a * d + b * c],
    pull |[re, im]| [re * c + im * d, im * c - re * d, re * a + im * b, im * a - re * b];
    fn complex_conjugate(z) -> [2; 2] = |re, im| [re, -im];
    fn complex_of_angle(angle) -> [2; 2] = |angle| [cos(angle), sin(angle)];
    fn complex_angle(z) -> [1; 1] = |re, im| [atan2(im, re)];
    fn matrix_of_complex(z) -> [2; 4] = |re, im| [re, im, -im, re];
}
