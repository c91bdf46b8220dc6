//! What was borrowed through a shared reference outlasts an assignment to that reference.

use ad_runtime::{Differentiable, differentiate};

use super::check_all_modes;

const POINT: [f64; 4] = [0.7, -1.3, 0.4, 2.1];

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

#[derive(Differentiable)]
struct Pair<T> {
    both: [T; 2],
}

#[differentiate]
fn untyped<T>(value: T) -> T {
    value
}

#[test]
fn so_does_one_whose_types_the_macro_cannot_see() {
    #[differentiate(wrt(a, b))]
    fn by_variable(a: [f64; 2], b: [f64; 2], range: std::ops::Range<usize>) -> f64 {
        let mut cursor = Cursor {
            on: &a,
            scale: b[0],
        };
        cursor.scale *= 2.0;
        let seen = &cursor.on[range];
        cursor.on = &b;
        3.0 * seen[0] + 5.0 * cursor.on[1]
    }
    #[differentiate]
    fn in_closure(a: [f64; 2], b: [f64; 2]) -> f64 {
        let (a, b) = (Pair { both: a }, Pair { both: b });
        let mut pair = untyped(&a);
        let mut switch = |weight: f64| {
            let seen = &pair.both[..];
            pair = &b;
            weight * seen[0] + 5.0 * pair.both[1]
        };
        switch(3.0)
    }
    #[differentiate]
    fn by_both(a: [f64; 2], b: [f64; 2]) -> f64 {
        let (a, b, range) = (Pair { both: a }, Pair { both: b }, untyped(0..2));
        let mut pair = untyped(&a);
        let pair = &mut pair;
        let mut switch = |weight: f64| {
            let seen = &pair.both[range.clone()];
            *pair = &b;
            weight * seen[0] + 5.0 * pair.both[1]
        };
        switch(3.0)
    }
    let expected = ([3.0, 0.0], [0.0, 5.0]);
    assert_eq!(by_both::grad([1.0, 2.0], [3.0, 4.0]), expected);
    assert_eq!(by_variable::grad([1.0, 2.0], [3.0, 4.0], 0..2), expected);
    assert_eq!(in_closure::grad([1.0, 2.0], [3.0, 4.0]), expected);
}

#[differentiate]
#[allow(non_snake_case)]
fn by_patterns(x: &[f64]) -> f64 {
    let (a, b) = ([x[0], x[1]], [x[2], x[3]]);
    let mut cursor = Cursor {
        on: &a,
        scale: x[0],
    };
    let Cursor {
        on: [first, rest @ ..],
        scale,
    } = &mut cursor;
    *scale *= x[1];
    cursor.on = &b;
    let Cursor {
        on: [start @ .., Last],
        scale: S,
    } = &mut cursor;
    *S += x[2];
    cursor.on = &a;

    let (near, far) = ((x[0], x[3]), (x[1], x[2]));
    let mut pair = &near;
    let (left, _) = &mut pair;
    pair = &far;
    first * rest[0].sin() + start[0] * Last.exp() + cursor.scale * cursor.on[1] + left * pair.1
}

#[test]
fn so_do_the_variables_of_a_pattern() {
    check_all_modes!(by_patterns, POINT);
}

#[derive(Differentiable)]
struct Weighted {
    pair: Pair<f64>,
}

#[differentiate]
impl Pair<f64> {
    fn times(&self, factor: f64) -> f64 {
        self.both[0] * factor
    }
}

#[differentiate]
impl Weighted {
    fn times(&self, factor: f64) -> f64 {
        self.pair.times(factor)
    }
}

#[differentiate]
fn weighted(first: f64) -> Weighted {
    let both = [first, 0.0];
    Weighted {
        pair: Pair { both },
    }
}

#[test]
fn a_receiver_is_read_before_an_argument_assigns_it() {
    #[differentiate]
    fn f(a: f64, b: f64) -> f64 {
        let (first, second) = (weighted(a), weighted(b));
        let mut current = &first;
        current.times({
            current = &second;
            3.0
        }) + current.times(5.0)
    }
    assert_eq!(f::grad(1.0, 2.0), (3.0, 5.0));
}

#[test]
#[should_panic = "assigns a reference on the way"]
fn a_field_of_it_is_refused() {
    #[differentiate]
    fn f(a: f64, b: f64) -> f64 {
        let (first, second) = (weighted(a), weighted(b));
        let mut current = &first;
        current.pair.times({
            current = &second;
            3.0
        }) + current.times(5.0)
    }
    f::grad(1.0, 2.0);
}

#[test]
#[should_panic = "assigns a reference on the way"]
fn and_so_is_a_subscript_that_does_so() {
    #[differentiate]
    fn f(a: &[f64], b: &[f64]) -> f64 {
        let (first, second) = (a.to_vec(), b.to_vec());
        let mut current = &first;
        current[{
            current = &second;
            0
        }] * current[0]
    }
    f::grad(&[1.0], &[2.0]);
}
