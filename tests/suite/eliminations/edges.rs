//! A loop is split into its edges and its interior, and computes the same at every length.

#![allow(
    clippy::needless_range_loop,
    clippy::int_plus_one,
    clippy::mut_range_bound,
    reason = "these are the spellings under test"
)]

use ad_runtime::{Explanation, differentiate};

use crate::support::{assert_close, finite_differences, wave};

fn loops(explanation: &Explanation) -> usize {
    explanation.to_string().matches(" for v").count()
}

macro_rules! check_at_each_length {
    ($function:ident, $lengths:expr) => {
        for length in $lengths {
            let x = wave(length);
            let (value, gradient) = $function::value_and_grad(&x);
            assert_eq!(value, $function(&x), "at length {length}");
            assert_close(&gradient, &finite_differences($function, &x), 1e-8);
        }
    };
}

/// One function with a loop for each condition. Their tokens share their spans.
macro_rules! conditions {
    ($test:ident |$i:ident, $n:ident| in $range:expr, $pieces:literal: $($condition:expr),*) => {
        #[test]
        fn $test() {
            #[differentiate]
            fn f(x: &[f64]) -> f64 {
                let ($n, mut y) = (x.len() - 1, 0.5);
                $(for $i in $range {
                    y = if $condition { y * x[$i] } else { y.sin() + x[$i] };
                })*
                y
            }
            check_at_each_length!(f, 1..9);
            let conditions = [$(stringify!($condition)),*].len();
            assert_eq!(loops(&f::explain()), $pieces * conditions);
        }
    };
}

conditions!(at_the_start |i, n| in 0..n, 3: i == 0, i != 1, i < 2, i <= 1, 1 < i, i >= 2);
conditions!(at_the_end |i, n| in 0..n, 2: i + 1 == n, i != n - 1, i + 2 < n, i + 2 <= n, n - 1 > i);
conditions!(at_a_closed_end |i, n| in 1..=n, 2: i == n, i >= n, i + 1 > n);
conditions!(at_both |i, n| in 0..n, 3: i == 0 || i == n - 1, !(i > 0 && i + 1 < n));
conditions!(far_from_both |i, n| in 0..n, 1: i == 6, i == n / 2, i % 2 == 0);

#[test]
fn clamps_and_rings() {
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let n = x.len();
        let next: Vec<f64> = (0..n)
            .map(|i| {
                let before = if i == 0 { n - 1 } else { i - 1 };
                let clamped = x[i.saturating_sub(2)] * x[(i + 1).min(n - 1)] - x[i.max(1) - 1];
                clamped + x[(i + 2) % n] * x[(i + n - 1) % n].sin() * x[before]
            })
            .collect();
        next.iter().fold(0.0, |sum, y| sum * 0.5 + y)
    }
    check_at_each_length!(f, 0..9);
    let explanation = f::explain();
    assert_eq!(loops(&explanation), 4, "{explanation}");
    assert_eq!(explanation.to_string().matches(" % ").count(), 2 * 2);
}

#[test]
fn the_rows_of_a_grid_have_edges_too() {
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let (width, mut next) = (5, Vec::new());
        let height = x.len() / width;
        for row in 0..height {
            for column in 0..width {
                let at = row * width + column;
                if row == height - 1 || column == 0 {
                    continue;
                }
                let above = if row > 0 { x[at - width] } else { 1.0 };
                next.push(above * x[at + width] + x[at - 1]);
            }
        }
        let mut total = 0.0;
        for row in 0..height {
            for column in 0..width {
                let at = row * width + column;
                if row > 0 && row + 1 < height && column + 1 < width {
                    total += x[at - width] * x[at + width] * x[at + 1];
                }
            }
        }
        next.iter().fold(total, |sum, y| sum * 0.5 + y)
    }
    check_at_each_length!(f, [0, 5, 10, 15, 25]);
    assert!(loops(&f::explain()) > 5);
}

#[test]
fn the_arm_that_the_interior_skips_still_gives_its_type() {
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let (half, mut total) = (0.3_f32, 0.0);
        for i in 0..x.len() {
            let weight = if i == 0 { half } else { 0.1 };
            total += x[i] * x[i] * f64::from(weight.sqrt());
        }
        total
    }
    check_at_each_length!(f, 0..4);
}

#[test]
fn a_name_that_changes_its_meaning_decides_nothing() {
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let (n, mut m, mut y) = (x.len(), x.len(), 0.5);
        for i in 0..n {
            let n = 3;
            y = if i == n - 1 { y * x[i] } else { y + x[i] };
        }
        for i in 0..m {
            y = if i + 1 == m { y * x[i] } else { y - x[i] };
            m = 4;
        }
        for i in 0..n {
            let i = i / 2;
            y = if i == 0 { y * x[i] } else { y + x[i] };
        }
        for i in 0..n {
            if i == 0 && x[1] < 2.0 || i == 1 {
                break;
            }
            y *= x[i];
        }
        y
    }
    check_at_each_length!(f, 2..9);
    assert_eq!(loops(&f::explain()), 4);
}
