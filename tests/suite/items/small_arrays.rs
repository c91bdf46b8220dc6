//! Arrays that are built by `from_fn`, or read at literal positions.

use ad_runtime::{Differentiable, differentiate};

use super::check_all_modes;

const POINT: [f64; 4] = [0.9, -0.6, 1.3, 0.2];

#[differentiate]
fn blend<const N: usize>(a: &[f64; N], weight: f64) -> [f64; N] {
    std::array::from_fn(|i| a[i] * weight + a[N - 1 - i].sin())
}

#[differentiate]
fn built(x: &[f64]) -> f64 {
    let (mut array, index) = (1.0, 2);
    let running: [f64; 3] = std::array::from_fn(|_| {
        array *= x[index];
        array
    });
    let capped: [f64; 2] = core::array::from_fn(|i: usize| {
        if x[i] < 0.0 {
            return x[i] * x[3];
        }
        running[i]
    });
    let none: [f64; 0] = std::array::from_fn(|i| x[i]);
    blend(&running, x[0])[0] * blend(&capped, array)[1] + none.iter().sum::<f64>()
}

#[test]
fn from_fn_keeps_its_order_and_its_early_returns() {
    check_all_modes!(built, POINT);
}

#[test]
fn from_fn_of_floats_calls_no_closure() {
    let explanation = blend::explain().to_string();
    assert!(
        explanation.contains("for v") && !explanation.contains("closure"),
        "{explanation}"
    );
}

#[differentiate]
fn turn(v: &mut [f64; 3], grid: [[f64; 2]; 2]) {
    v[0] *= v[2] * grid[1][0];
    v[1] = v[0].exp() - grid[0][1];
}

#[differentiate]
fn by_literals(x: &[f64]) -> f64 {
    let (mut v, fixed) = ([x[0], x[1], x[2]], [2.0, 3.0]);
    turn(&mut v, [[x[1], x[3]], [x[0], fixed[1]]]);
    let [first, .., last] = v;
    let middle = &mut v[1];
    *middle *= last;
    first * v[1] * fixed[0]
}

#[test]
fn a_literal_position_reads_writes_and_borrows() {
    check_all_modes!(by_literals, POINT);
}

#[derive(Differentiable)]
struct Cursor<'a, T> {
    on: &'a [T; 2],
    scale: T,
}

#[differentiate]
fn point_at<'a>(from: &mut &'a [f64; 2], to: &'a [f64; 2]) -> &'a [f64] {
    let left = &from[1..];
    *from = to;
    left
}

#[differentiate]
fn through_references(x: &[f64]) -> f64 {
    let (a, b, range) = ([x[0], x[1]], [x[2], x[3]], 0..1);
    let mut plain = &b;
    let left = point_at(&mut plain, &a);
    let (whole, part) = (&plain[..], &plain[range]);
    plain = &b;

    let mut cursor = Cursor {
        on: &a,
        scale: x[0],
    };
    cursor.scale *= x[1];
    let (seen, mut total) = (&cursor.on[..], 0.0);
    for item in cursor.on.iter() {
        cursor.on = &b;
        total += item * cursor.scale;
    }
    total + left[0] * whole[1].sin() + part[0] * plain[0] + seen[0].exp() * cursor.on[1]
}

#[test]
fn a_range_outlasts_the_reference_that_it_was_taken_through() {
    check_all_modes!(through_references, POINT);
}
